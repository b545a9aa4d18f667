"""Long work: one progress bar for all of it, and threads that Ctrl-C can stop."""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import reduce
from itertools import takewhile
from operator import add
from typing import Any, Protocol

import numpy as np
from tqdm import tqdm

# Set this variable, and a kernel's bars go to stderr, apart from what its cells print.
BARS_APART = "DICELAB_BARS_APART"


class Watch(Protocol):
    """What some work shares with the thread that waits for it. Compiled code can use it too."""

    stop: bool  # once this is set, the work should give up
    done: int  # the work counts here what it has done


def new_watch() -> Watch:
    """A NumPy record, which numba reads and writes in place."""
    fields = [("stop", np.bool_), ("done", np.int64)]
    return np.rec.array([(False, 0)], dtype=fields, aligned=True)[0]


def progress(total: int | None, unit: str) -> tqdm:
    """A bar that appears after two seconds, in a terminal or a notebook, and leaves no trace."""
    in_kernel = "ipykernel" in sys.modules
    options: dict[str, object] = {"miniters": 0}
    if in_kernel and BARS_APART not in os.environ:
        options["file"] = sys.stdout  # for stderr, JupyterLab would keep an empty pink strip
    # `disable` is left alone where a person may be watching, so that TQDM_DISABLE still counts.
    if not in_kernel and not (sys.stderr and sys.stderr.isatty()):
        options["disable"] = True
    return tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=2, leave=False, **options)


def watched(work: Callable[[Watch], Any], bar: tqdm, threads: int = 1) -> Any:
    """Do compiled work on other threads, so that this one can show progress and hear Ctrl-C.

    The results of several threads are added up.
    """
    watch = new_watch()
    before = bar.n
    pool = ThreadPoolExecutor(threads)
    try:
        jobs = [pool.submit(work, watch) for _ in range(threads)]
        while wait(jobs, timeout=0.1).not_done:
            bar.update(before + int(watch.done) - bar.n)
    finally:
        watch.stop = True
        pool.shutdown(wait=False)
    bar.update(before + int(watch.done) - bar.n)
    return reduce(add, (job.result() for job in jobs))


def share_out(
    work: Callable[[Iterator[range], Watch], Any], total: int, unit: str, size: int, threads: int
) -> Any:
    """Run `work` on each thread, all drawing batches of this `size` from one queue."""
    queue = iter(range(0, total, size))

    def batches(watch: Watch) -> Iterator[range]:
        for first in takewhile(lambda _: not watch.stop, queue):
            batch = range(first, min(first + size, total))
            yield batch
            watch.done += len(batch)

    threads = min(threads, total // size + 1)
    with progress(total, unit) as bar:
        return watched(lambda watch: work(batches(watch), watch), bar, threads)
