"""Where a sweep's jobs run: local processes or a Dask cluster, behind one executor interface."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Lock, Thread
from typing import Any, NamedTuple

import numba

from dicelab.runner.execute import NotebookFailed
from dicelab.runner.grid import Job
from dicelab.runner.report import write_report
from dicelab.runner.run import run_step
from dicelab.study.folder import Folder


class Result(NamedTuple):
    files: dict[str, bytes]  # the whole run folder
    failure: str


Submit = Callable[[Job], Future[Result]]


def work(job: Job, threads: int, abandoned: Callable[[], bool]) -> Result:
    with TemporaryDirectory(prefix="dicelab-") as scratch:
        cwd, folder, failure = Path(scratch, "files"), Folder(Path(scratch, "run")), ""
        cwd.mkdir()
        for name, content in job.files.items():
            (cwd / name).write_bytes(content)
        try:
            for step in job.plan:
                run_step(step, folder, threads, cwd=cwd, abandoned=abandoned)
            write_report(folder, [step.name for step in job.plan])
        except NotebookFailed as error:
            failure = str(error)
        except KeyboardInterrupt:  # it must not reach the worker's own loop
            failure = "interrupted"
        paths = (path for path in folder.path.rglob("*") if path.is_file())
        return Result(
            {p.relative_to(folder.path).as_posix(): p.read_bytes() for p in paths}, failure
        )


@contextmanager
def workers(scheduler: str | None, jobs: int) -> Iterator[Submit]:
    """A way to submit jobs. On leaving, unfinished ones are abandoned and their kernels ended."""
    with _dask(scheduler) if scheduler else _local(jobs) as (executor, task, threads):
        yield lambda job: executor.submit(task, job, threads)


Pool = Iterator[tuple[Executor, Callable[[Job, int], Result], int]]

_abandoned, _busy = Event(), Lock()  # of a local worker process


@contextmanager
def _local(jobs: int) -> Pool:
    cores = numba.config.NUMBA_NUM_THREADS
    processes = max(1, min(cores, jobs))
    context = multiprocessing.get_context("spawn")
    # Nothing is ever sent down this pipe. It closes when we leave, or die, and the workers notice.
    lifeline, our_end = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(processes, context, initializer=_watch, initargs=(lifeline,))
    try:
        yield pool, _work_locally, cores // processes
    finally:
        our_end.close()
        pool.shutdown(cancel_futures=True)


def _watch(lifeline: Any) -> None:
    def leave_when_closed() -> None:
        with suppress(EOFError):
            lifeline.recv()
        _abandoned.set()
        # A living parent shuts its workers down itself, and would hang on a half-sent result.
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        with _busy:  # the job in hand first ends its kernel and clears up
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=leave_when_closed, daemon=True).start()


def _work_locally(job: Job, threads: int) -> Result:
    with _busy:
        if _abandoned.is_set():
            return Result({}, "interrupted")
        return work(job, threads, _abandoned.is_set)


@contextmanager
def _dask(address: str) -> Pool:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError(
            "--scheduler needs Dask. Install dicelab's dask extra, or: pip install distributed"
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise ValueError(f"No Dask scheduler answers at {address}. Check the address.") from None
    with client:
        if not client.nthreads():
            print("The scheduler has no workers yet. Waiting for one.", flush=True)
        # Dask starts a job for each of a worker's threads, so each job gets one.
        yield client.get_executor(pure=False), _work_on_dask, 1


def _work_on_dask(job: Job, threads: int) -> Result:
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return work(job, threads, lambda: task.state == "cancelled")
