"""`dicelab sweep`: a run for each combination in a grid, gathered in a table and a page.

A run's folder is named for its parameters, and gets that name only once it is complete. So the
folders themselves are the record of what is done. But we cannot know all that a notebook reads, so
none is reused unless the user asks.
"""

import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from tqdm import tqdm

import dicelab
from dicelab.files.disk import read_json, sha256, write_json, write_sheet, write_whole
from dicelab.files.places import project
from dicelab.refusals import Refusal
from dicelab.runner import ctrl_c
from dicelab.runner.sweep.grid import Job, read_grid
from dicelab.study.folder import FORMAT, Folder

RESULTS, MARKER = "results.csv", "sweep.json"


def sweep_command(grid: Path, out: Path | None, scheduler: str | None, resume: bool) -> bool:
    """Whether every run succeeded."""
    study, jobs = read_grid(grid)
    folder = Folder(out or project() / "runs" / grid.stem)
    home = folder.path
    marker = _marker(folder, study, jobs, resume)

    # These take seconds to import, which a refusal should not wait for.
    from dicelab.report.comparison import write_comparison
    from dicelab.report.index import INDEX
    from dicelab.runner.sweep import workers

    waiting = [job for job in jobs if not (home / job.name).exists()]
    done = len(jobs) - len(waiting)
    failures: dict[str, str] = {}
    place = workers.dask(scheduler) if scheduler else workers.local(len(waiting))
    with place as pool, ctrl_c.put_off(), folder.writing():
        write_json(home / MARKER, marker)
        print(f"{len(jobs)} runs in {home}; {done} already done.", flush=True)
        try:
            results = workers.results(pool, waiting)
            for job, files, failure in tqdm(results, total=len(waiting), unit="run", disable=None):
                _store(home, job, files, failure)
                if failure:
                    failures[job.name] = failure
        except workers.ClusterLost as error:
            print(f"dicelab: {error}. Add --resume to do what is not run.", file=sys.stderr)
        finally:
            rows = [_row(job, home, failures) for job in jobs]
            write_sheet(home / RESULTS, rows)
            write_comparison(home, study or "both games", rows, list(jobs[0].parameters))
    for job in jobs:
        if job.name in failures:
            settings = ", ".join(f"{name}={value}" for name, value in job.parameters.items())
            print(f"dicelab: {job.name}.failed ({settings}): {failures[job.name]}", file=sys.stderr)
    statuses = Counter(row["status"] for row in rows)
    left = f", {statuses['not run']} not run" if statuses["not run"] else ""
    print(f"{statuses['done']} done, {len(failures)} failed{left}. See {home / INDEX}")
    return statuses["done"] == len(jobs)


def _marker(folder: Folder, study: str | None, jobs: list[Job], resume: bool) -> dict[str, Any]:
    """What makes this sweep, once it is clear that the folder may take it."""
    home = folder.path
    sources = sorted(Path(dicelab.__file__).parent.rglob("*.py"))
    package = sha256(b"".join(map(Path.read_bytes, sources)))  # a checkout changes between versions
    used = {step.notebook for job in jobs for step in job.plan}
    notebooks = {one.name: sha256(one.text.encode()) for one in used}
    marker = {"format": FORMAT, "study": study, "package": package, "notebooks": notebooks}
    if folder.is_vacant():
        return marker
    if not (home / MARKER).exists():
        raise Refusal(f"{home} holds something other than a sweep. Use a new or empty --out.")
    if not resume:
        raise Refusal(
            f"{home} holds a sweep already. Add --resume to keep its finished runs, if nothing "
            "that it reads has changed; or use another --out."
        )
    earlier = read_json(home / MARKER, "Use another --out.")
    if earlier.get("package") != package:
        raise Refusal(f"Another dicelab made the sweep in {home}. Use another --out.")
    both = earlier["notebooks"] | notebooks  # added values may need further notebooks
    if earlier["study"] != study or not earlier["notebooks"].items() <= both.items():
        raise Refusal(f"Other or since edited notebooks made {home}. Use another --out.")
    return marker | {"notebooks": both}


def _store(home: Path, job: Job, files: dict[str, bytes], failure: str) -> None:
    draft = home / f"{job.name}.partial"
    failed = home / f"{job.name}.failed"
    for earlier_try in draft, failed:
        shutil.rmtree(earlier_try, ignore_errors=True)
    draft.mkdir()
    for file, content in files.items():
        write_whole(draft / file, content)
    draft.rename(failed if failure else home / job.name)


def _row(job: Job, home: Path, failures: dict[str, str]) -> dict[str, Any]:
    row = {"run": job.name, "status": "not run", "error": failures.get(job.name, "")}
    named = [("parameter", job.parameters)]
    if (home / job.name).is_dir():
        row["status"] = "done"
        folder = Folder(home / job.name)
        named += [(name, folder.summary(name)["figures"]) for name in folder.steps()]
    elif job.name in failures:
        row["status"] = "failed"
    for owner, values in named:  # a name that is taken gets its owner's in front
        row |= {f"{owner}.{key}" if key in row else key: value for key, value in values.items()}
    return row
