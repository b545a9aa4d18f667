"""Where a sweep's jobs run: on this machine or a Dask cluster, behind one interface."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import dicelab
from dicelab.cores import cores
from dicelab.refusals import Refusal
from dicelab.report.index import write_report
from dicelab.runner import ctrl_c
from dicelab.runner.steps import NO_BARS, NotebookFailed, run_steps
from dicelab.runner.sweep.grid import Job
from dicelab.study.folder import Folder

Result = tuple[dict[str, bytes], str]  # the whole run folder; and why it failed, if it did
# One function starts a job, and returns its future. The other says how many to have out at once.
Pool = tuple[Callable[[Job], Any], Callable[[], int]]


class ClusterLost(Exception):
    pass


def results(pool: Pool, jobs: list[Job]) -> Iterator[tuple[Job, dict[str, bytes], str]]:
    """Each job as it ends. Only a few are out at a time, so no scheduler holds a whole grid."""
    submit, room = pool
    queue = jobs[::-1]
    out = dict[Any, Job]()
    while queue or out:
        for _ in range(min(room() - len(out), len(queue))):
            job = queue.pop()
            out[submit(job)] = job
        time.sleep(0.1)
        ctrl_c.check()
        for future in [future for future in out if future.done()]:
            try:
                files, failure = future.result()
            except (Exception, CancelledError) as error:  # not a notebook's fault
                room()  # if the whole cluster has gone, it is not this run's either
                files, failure = {}, f"{type(error).__name__}: {error}"
            yield out.pop(future), files, failure


def _work(job: Job, threads: int, abandoned: Callable[[], bool]) -> Result:
    if job.version != dicelab.__version__:
        return {}, f"This worker has dicelab {dicelab.__version__}. Install the same as here."
    with TemporaryDirectory(prefix="dicelab-") as scratch:
        folder = Folder(Path(scratch, "run"))
        failure = ""
        env = {f"{name}_NUM_THREADS": str(threads) for name in ("NUMBA", "OMP", "OPENBLAS", "MKL")}
        try:
            list(run_steps(job.plan, folder, threads, env | NO_BARS, abandoned))
            write_report(folder, [step.notebook for step in job.plan], in_a_sweep=True)
        except NotebookFailed as error:
            failure = str(error)
        paths = (path for path in folder.path.rglob("*") if path.is_file())
        return {p.relative_to(folder.path).as_posix(): p.read_bytes() for p in paths}, failure


@contextmanager
def local(jobs: int) -> Iterator[Pool]:
    """Threads will do, since each only waits on a kernel. On leaving, the kernels are ended."""
    lanes = min(cores(), jobs) or 1
    left = Event()
    with ThreadPoolExecutor(lanes) as threads:
        try:
            yield (
                lambda job: threads.submit(_work, job, cores() // lanes, left.is_set),
                lambda: lanes,
            )
        finally:
            left.set()


@contextmanager
def dask(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise Refusal(
            "--scheduler needs Dask. Install dicelab's dask extra, or: pip install distributed"
        ) from None
    for name in "distributed", "distributed.client":  # we say what matters, once
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise Refusal(f"No Dask scheduler answers at {address}. Check the address.") from None

    def room() -> int:
        with suppress(OSError, CancelledError):
            if client.status == "running":
                return 2 * sum(client.nthreads().values()) + 1
        raise ClusterLost(f"The Dask scheduler at {address} has gone")

    with client:
        if not client.nthreads():
            print("The scheduler has no workers yet. Waiting for one.", flush=True)
        yield partial(client.submit, _work_on_dask, pure=False), room


def _work_on_dask(job: Job) -> Result:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    # Dask starts a job for each of a worker's threads, so each job gets one.
    return _work(job, 1, lambda: task.state == "cancelled" or worker.status.name.startswith("clos"))
