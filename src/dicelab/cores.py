"""How many threads to use."""

import os
from functools import cache

from dicelab.refusals import whole


def cores(threads: int | None = None) -> int:
    """The number given; or by default NUMBA_NUM_THREADS, or else every core that we may use."""
    if threads is not None:
        return whole("threads", threads, 1, 1024)
    return int(os.environ.get("NUMBA_NUM_THREADS") or _usable_cores())


@cache
def _usable_cores() -> int:
    from loky import cpu_count  # which knows of a container's quota

    return cpu_count()
