"""Carry out a plan in a run folder, whose lock the caller holds."""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

from dicelab.files.disk import LOCK
from dicelab.files.places import FILES
from dicelab.runner.execute import execute, prepare
from dicelab.runner.pages import write_notebook
from dicelab.runner.plan import Step
from dicelab.study import catalogue
from dicelab.study.folder import LOCK_HELD, Folder, stored
from dicelab.study.record import BRIEF, DESK, recorded


class NotebookFailed(Exception):
    """Says which notebook failed, and why, in one line."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name} failed: {' '.join(cause.split())[:500]}")
        self.name = name


def cores() -> int:
    """As numba counts them, without the wait for importing it."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(os.environ.get("NUMBA_NUM_THREADS") or usable or 1)


def run_steps(
    plan: list[Step],
    folder: Folder,
    lanes: int,
    env: dict[str, str],
    abandoned: Callable[[], bool] = lambda: False,
    progress: bool = False,
) -> Iterator[tuple[Step, float]]:
    """Yields each step as it ends, with its seconds. Those that can, run side by side."""
    stop, names = Event(), [step.name for step in plan]
    # A chain takes longest, so its links go first.
    waiting = sorted(plan, key=lambda s: not (s.needs or any(s.saves_as in o.needs for o in plan)))
    running: dict[Future[float], Step] = {}

    def run(step: Step) -> float:
        began = time.perf_counter()
        _run(step, folder, names, env, lambda: stop.is_set() or abandoned(), progress)
        return time.perf_counter() - began

    try:
        with ThreadPoolExecutor(lanes) as pool:
            try:
                while waiting or running:
                    unfinished = {step.saves_as for step in (*waiting, *running.values())}
                    ready = [step for step in waiting if not unfinished & set(step.needs)]
                    for step in ready[: lanes - len(running)]:
                        waiting.remove(step)
                        running[pool.submit(run, step)] = step
                    for job in wait(running, 0.2, FIRST_COMPLETED).done:
                        yield running.pop(job), job.result()
            finally:
                stop.set()
    finally:
        (folder.path / "summaries" / LOCK).unlink(missing_ok=True)


def _run(
    step: Step,
    folder: Folder,
    names: list[str],
    env: dict[str, str],
    abandoned: Callable[[], bool],
    progress: bool,
) -> None:
    short = "/tmp" if os.access("/tmp", os.W_OK) else None  # a socket's path has 100 bytes at most
    with TemporaryDirectory(prefix="dicelab-", dir=short) as scratch:
        desk, home, notebook = Path(scratch), step.notebook.path.parent, prepare(step)
        brief = {"file": step.notebook.path.name, "text": step.notebook.text, "needs": step.needs}
        (desk / BRIEF).write_text(json.dumps(brief))
        env = (
            env | dict.fromkeys(["DICELAB_RUN_DIR", LOCK_HELD], str(folder.path)) | {DESK: scratch}
        )
        env |= {FILES: str(step.file.parent)} if step.file else {}
        # A notebook from outside the project works in its own folder, as it does in JupyterLab.
        listed = step.notebook.path in catalogue.listed().values()
        cwd = Path.cwd() if listed else home if home.is_dir() else desk
        failure = execute(notebook, desk, env, cwd, abandoned, progress)
        write_notebook(notebook, step.notebook, folder, None if abandoned() else names)
        if failure:
            raise NotebookFailed(step.name, failure)
        with folder.taking_turns():
            folder.add_figures(step.saves_as, stored(step.settings), recorded(desk))
