"""How every kernel is compiled.

numba's cache only notices edits to a kernel's own file, so a kernel must never call a
compiled function from another one.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, keep the result on disk, and let other threads run meanwhile."""
    compiled = njit(nogil=True)(function)
    with suppress(RuntimeError):  # no folder that the cache can be written to
        compiled._cache = _Cache(function)
    return compiled


class _Cache(FunctionCache):
    """numba's cache, except that a damaged or unwritable file only costs a compilation."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            super().save_overload(*entry)
