"""One progress bar for all long work."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from tqdm import tqdm

from dicelab.brief import BRIEF


def progress(total: int | None, unit: str) -> tqdm:
    """A bar that appears after two seconds, in a terminal or a notebook, and leaves no trace."""
    in_kernel = "ipykernel" in sys.modules
    # JupyterLab would keep an empty pink strip for stderr. The command looks for the bar there.
    options: dict[str, object] = {"miniters": 0}
    if in_kernel and BRIEF not in os.environ:
        options["file"] = sys.stdout
    # `disable` is left alone where a person may be watching, so that TQDM_DISABLE still counts.
    if not in_kernel and not (sys.stderr and sys.stderr.isatty()):
        options["disable"] = True
    return tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=2, leave=False, **options)


def watched(work: Callable[[Any], Any], bar: tqdm, threads: int = 1) -> Any:
    """Do compiled work on other threads, so that this one can show progress and hear Ctrl-C.

    The work is given an array: it should stop if [0] is set, and count what it has done in [1].
    The results of several threads are added up.
    """
    watch = np.zeros(2, np.int64)
    before = bar.n
    pool = ThreadPoolExecutor(threads)
    try:
        jobs = [pool.submit(work, watch) for _ in range(threads)]
        while wait(jobs, timeout=0.1).not_done:
            bar.update(before + int(watch[1]) - bar.n)
    finally:
        watch[0] = 1
        pool.shutdown(wait=False)
    bar.update(before + int(watch[1]) - bar.n)
    return reduce(add, (job.result() for job in jobs))
