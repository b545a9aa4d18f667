"""How every kernel is compiled.

numba's cache only notices edits to a kernel's own file, so a kernel must never call a
compiled function from another one.
"""

from typing import Any

from numba import njit

# Compile on first use, keep the result on disk, and let other threads run meanwhile.
kernel: Any = njit(cache=True, nogil=True)
# A small part of a kernel, which is written into it. A call would cost more than its work.
inlined: Any = njit(inline="always")
