"""`dicelab sweep`: a run for each combination in a grid, gathered in results.csv.

A run's folder gets its name only once it is complete, so the folders themselves are the record
of what is done.
"""

import json
import shutil
import sys
from concurrent.futures import as_completed
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from dicelab.files.disk import write_json, write_sheet, write_whole
from dicelab.runner.grid import Job, read_grid
from dicelab.runner.workers import Result, workers
from dicelab.study import catalogue
from dicelab.study.folder import FORMAT, Folder

RESULTS, MARKER = "results.csv", "sweep.json"


def sweep_command(grid: Path, out: Path | None, scheduler: str | None) -> bool:
    """Whether every run succeeded."""
    study, jobs = read_grid(grid)
    folder = Folder(out or catalogue.project() / "runs" / grid.stem)
    home = folder.path
    _check_ours(folder, study)
    failures: dict[str, str] = {}
    with folder.writing():
        write_json(home / MARKER, {"format": FORMAT, "study": study})
        waiting = [job for job in jobs if not (home / job.name).is_dir()]
        print(f"{len(jobs)} runs in {home}; {len(jobs) - len(waiting)} already done.", flush=True)
        try:
            if waiting:
                _run(waiting, len(jobs), home, scheduler, failures)
        finally:
            rows = [_row(job, home, failures) for job in jobs]
            write_sheet(home / RESULTS, pd.DataFrame(rows, dtype=object))
    for job in jobs:
        if job.name in failures:
            settings = ", ".join(f"{name}={value}" for name, value in job.parameters.items())
            print(f"dicelab: {job.name}.failed ({settings}): {failures[job.name]}", file=sys.stderr)
    print(f"{len(jobs) - len(failures)} done, {len(failures)} failed. See {home / RESULTS}")
    return not failures


def _run(
    waiting: list[Job], total: int, home: Path, scheduler: str | None, failures: dict[str, str]
) -> None:
    with (
        workers(scheduler, len(waiting)) as submit,
        tqdm(total=total, initial=total - len(waiting), unit="run") as bar,
    ):
        names = {submit(job): job.name for job in waiting}
        for future in as_completed(names):
            name = names.pop(future)  # which also lets go of its files
            try:
                result = future.result()
            except Exception as error:  # the worker itself broke, not a notebook
                result = Result({}, f"{type(error).__name__}: {error}")
            _store(home, name, result)
            if result.failure:
                failures[name] = result.failure
            bar.update()


def _store(home: Path, name: str, result: Result) -> None:
    draft, failed = home / f"{name}.partial", home / f"{name}.failed"
    for leftover in draft, failed:
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    for file, content in result.files.items():
        write_whole(draft / file, content)
    draft.rename(failed if result.failure else home / name)


def _row(job: Job, home: Path, failures: dict[str, str]) -> dict[str, Any]:
    done = (home / job.name).is_dir()
    row = {
        "run": job.name,
        "status": "done" if done else "failed" if job.name in failures else "not run",
    }
    row |= {"error": failures.get(job.name, "")} | job.parameters
    if done:
        folder = Folder(home / job.name)
        for name in folder.steps():
            row |= folder.summary(name)["figures"]
    return row


def _check_ours(folder: Folder, study: str | None) -> None:
    home = folder.path
    if (home / MARKER).exists():
        other = json.loads((home / MARKER).read_bytes()).get("study")
        if other != study:
            raise ValueError(f"{home} holds a sweep of {other or 'both games'}. Use another --out.")
    elif not folder.is_vacant():
        raise ValueError(f"{home} holds something other than a sweep. Use a new or empty --out.")
