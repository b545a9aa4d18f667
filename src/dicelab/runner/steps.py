"""Carry out a plan in a run folder, whose lock the caller holds."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import nbformat

from dicelab import brief
from dicelab.brief import BRIEF
from dicelab.files.disk import LOCK, write_whole
from dicelab.progress import BARS_APART
from dicelab.report.pages import write_notebook
from dicelab.runner import ctrl_c
from dicelab.runner.execute import execute
from dicelab.runner.plan import Step
from dicelab.study.folder import Folder, stored
from dicelab.study.ipynb import catalogue

NO_BARS = {"TQDM_DISABLE": "1"}


class NotebookFailed(Exception):
    """Says which notebook failed, and why, in one line."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name} failed: {' '.join(cause.split())[:500]}")
        self.name = name


def run_steps(
    plan: list[Step],
    folder: Folder,
    lanes: int,
    env: dict[str, str],
    abandoned: Callable[[], bool] = lambda: False,
) -> Iterator[tuple[Step, float]]:
    """Yields each step as it ends, with its seconds. Those that can, run side by side."""
    stop = Event()
    names = [step.name for step in plan]
    needed = {name for step in plan for name in step.needs}
    # A chain takes longest, so its links go first.
    waiting = sorted(plan, key=lambda step: not (step.needs or step.saves_as in needed))
    running: dict[Future[float], Step] = {}

    def run(step: Step) -> float:
        began = time.perf_counter()
        _run(step, folder, names, env, lambda: stop.is_set() or abandoned())
        return time.perf_counter() - began

    try:
        with ThreadPoolExecutor(lanes) as pool:
            try:
                while waiting or running:
                    ctrl_c.check()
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
    step: Step, folder: Folder, names: list[str], env: dict[str, str], abandoned: Callable[[], bool]
) -> None:
    short = "/tmp" if os.access("/tmp", os.W_OK) else None  # a socket's path has 100 bytes at most
    with TemporaryDirectory(prefix="dicelab-", dir=short) as scratch:
        desk = Path(scratch)
        notebook = step.notebook
        given = dict(step.injected)
        told = {"file": notebook.path.name, "text": notebook.text, "needs": step.needs}
        brief.add(desk / "brief", told | {"folder": str(folder.path)})
        env = os.environ | env | {BRIEF: str(desk / "brief"), "DICELAB_RUN_DIR": str(folder.path)}
        env[BARS_APART] = "1"  # so that `execute` can pass them on to the terminal
        env.pop("MPLBACKEND", None)  # any other backend drops the figures
        if len(names) > 1:  # BLAS's spare threads would spin on the core of the next notebook
            env.setdefault("OPENBLAS_NUM_THREADS", "1")

        # A notebook from outside the project works in its own folder, as it does in JupyterLab.
        home = notebook.path.parent if notebook.path.parent.is_dir() else desk
        cwd = Path.cwd() if notebook.path in catalogue.listed().values() else home
        # It gets a copy of each file that it names, whose path tells nothing about the user.
        for name, file in step.files.items():
            if name in given or cwd / file.name != Path(file.path):
                write_whole(copy := desk / name / file.name, file.content)
                kind = PurePosixPath if notebook.parameters[name].kind is Path else str
                given[name] = kind(copy.as_posix())

        executed, failure = execute(notebook, given, desk, env, cwd, abandoned)
        figures = {
            name: value for line in brief.read(desk / "brief")[1:] for name, value in line.items()
        }
        for name in step.files:
            executed = _without(desk / name, executed)
            figures = _without(desk / name, figures)
        write_notebook(executed, notebook, folder, None if abandoned() else names)
        if failure:
            raise NotebookFailed(step.name, failure)
        with folder.taking_turns():
            folder.add_figures(step.saves_as, stored(step.settings), figures)


def _without(folder: Path, content: dict[str, Any]) -> Any:
    """The content, with each path into the folder cut down to the file's name."""
    separator = r"(?:/|\\)+"
    path = separator.join(re.escape(json.dumps(part)[1:-1]) for part in str(folder).split(os.sep))
    return nbformat.from_dict(json.loads(re.sub(path + separator, "", json.dumps(content))))
