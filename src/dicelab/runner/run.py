"""`dicelab run`: the notebooks in order, into one folder, and then the scorecard."""

import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from dicelab.runner.execute import NotebookFailed, execute
from dicelab.runner.plan import Step, make_plan
from dicelab.runner.report import INDEX, clear_report, executed_path, write_report
from dicelab.study import catalogue
from dicelab.study.folder import LOCK_HELD, MANIFEST, Folder
from dicelab.study.scorecard import findings, scorecard


def run_command(
    study: str | None, pairs: list[tuple[str, str]], out: Path | None, overwrite: bool
) -> bool:
    """Whether every notebook ran."""
    given = dict(pairs)
    if len(given) < len(pairs):
        raise ValueError("A parameter is set twice. Give each one once; a sweep tries several.")
    plan = make_plan(study, given)
    folder = Folder(out or _new_folder())
    _check_vacant(folder, overwrite, given.get("strategy_file"))
    with folder.writing():
        _check_vacant(folder, overwrite, given.get("strategy_file"))  # now that it cannot change
        folder.clear()
        clear_report(folder)
        print(f"Running into {folder.path}")
        for step in plan:
            began = time.perf_counter()
            try:
                run_step(step, folder, progress=sys.stderr.isatty())
            except NotebookFailed as failure:
                partial = executed_path(folder, step.name)
                print(f"dicelab: {failure}\nThe partial notebook is {partial}", file=sys.stderr)
                return False
            print(f"  {step.name:<14} {time.perf_counter() - began:6.1f} s", flush=True)
        summaries = write_report(folder, [step.name for step in plan])
    _show("Scorecard", scorecard(summaries))
    _show("Beyond the articles", findings(summaries))
    print(f"\nThe report is {folder.path / INDEX}")
    return True


def run_step(step: Step, folder: Folder, threads: int | None = None, **options: Any) -> None:
    """Run a notebook in a folder whose lock the caller holds."""
    env = {"DICELAB_RUN_DIR": str(folder.path), LOCK_HELD: str(folder.path)}
    if threads:
        libraries = "NUMBA", "OMP", "OPENBLAS", "MKL"
        env |= {f"{library}_NUM_THREADS": str(threads) for library in libraries}
    execute(step, executed_path(folder, step.name), env, **options)


def _new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d_%H%M%S")
    runs = catalogue.project() / "runs"
    runs.mkdir(exist_ok=True)
    for attempt in count(1):
        path = runs / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        with suppress(FileExistsError):  # another run began in the same second
            path.mkdir()
            break
    return path


def _check_vacant(folder: Folder, overwrite: bool, strategy_file: str | None) -> None:
    path = folder.path
    if path.is_file():
        raise ValueError(f"{path} is a file. Give --out a folder.")
    if folder.is_vacant():
        return
    if not (path / MANIFEST).exists():
        raise ValueError(
            f"{path} holds files that are not a run. Give --out a new or empty folder."
        )
    if not overwrite:
        raise ValueError(f"{path} holds an earlier run. Choose another folder, or add --overwrite.")
    made = {path / file for step in folder.steps().values() for file in step["outputs"]}
    if strategy_file and Path(strategy_file).expanduser().resolve() in made:
        raise ValueError(f"--overwrite would delete {strategy_file}. Choose another folder.")


def _show(title: str, rows: pd.DataFrame) -> None:
    if rows.empty:
        return
    rows = rows.drop(columns="Notebook")
    rows = rows.loc[:, (rows != "").any()]
    lines = [[title, *rows.columns[1:]], *rows.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines[0], ["-" * width for width in widths], *lines[1:]:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
