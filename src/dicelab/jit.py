"""How every kernel is compiled.

numba's cache only notices edits to a kernel's own file, so a kernel must never call a
compiled function from another one.
"""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile."""
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # no folder that the cache can be written to
        return njit(nogil=True)(function)
