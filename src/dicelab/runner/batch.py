"""`dicelab run`: the notebooks, into one folder, and then the scorecard."""

import sys
import time
from contextlib import suppress
from itertools import count
from pathlib import Path
from textwrap import fill
from typing import Any

from dicelab.cores import cores
from dicelab.files.places import project
from dicelab.refusals import Refusal
from dicelab.runner import ctrl_c
from dicelab.runner.plan import Step, find, make_plan, with_needs
from dicelab.study.folder import MANIFEST, Folder

WIDTH = 100  # of a terminal


def run_command(
    study: str | None, pairs: list[tuple[str, str]], out: Path | None, overwrite: bool
) -> bool:
    """Whether every notebook ran."""
    given = dict(pairs)
    if len(given) < len(pairs):
        raise Refusal("A parameter is set twice. Give each one once; a sweep tries several.")
    plan = make_plan(with_needs(find(study, Path()), given), given)
    folder = Folder(out or _new_folder())
    _check_vacant(folder, overwrite, plan)

    # These take seconds to import, which a refusal should not wait for.
    from dicelab.report.index import INDEX, clear_report, write_report
    from dicelab.report.pages import executed_path
    from dicelab.runner.steps import NO_BARS, NotebookFailed, run_steps

    with ctrl_c.put_off(), folder.writing():
        _check_vacant(folder, overwrite, plan)  # now that it cannot change
        ctrl_c.check()  # the last chance to stop before an earlier run is deleted
        folder.clear()
        clear_report(folder)
        print(f"Running into {folder.path}", flush=True)
        for step in plan:
            if step.notebook.had_injected:
                print(
                    f"{step.name} holds parameters that an earlier run injected. They are ignored."
                )
        try:
            bars = {} if sys.stderr.isatty() else NO_BARS
            for step, seconds in run_steps(plan, folder, cores(), bars):
                print(f"  {step.name:<14} {seconds:6.1f} s", flush=True)
        except NotebookFailed as failure:
            partial = executed_path(folder, failure.name)
            print(f"dicelab: {failure}\nThe partial notebook is {partial}", file=sys.stderr)
            return False
        described, headlines = write_report(folder, [step.notebook for step in plan])
    for rules, name in described.items():
        print(fill(f"Rules in {name}: {rules}", WIDTH, subsequent_indent="  "))
    for title, rows in headlines.items():
        _show(title, rows)
    print(f"\nThe report has the rest: {folder.path / INDEX}")
    return True


def _new_folder() -> Path:
    stamp = time.strftime("%Y-%m-%d_%H%M%S")
    runs = project() / "runs"
    runs.mkdir(exist_ok=True)
    for attempt in count(1):
        path = runs / (stamp if attempt == 1 else f"{stamp}_{attempt}")
        with suppress(FileExistsError):  # another run began in the same second
            path.mkdir()
            break
    return path


def _check_vacant(folder: Folder, overwrite: bool, plan: list[Step]) -> None:
    path = folder.path
    if path.is_file():
        raise Refusal(f"{path} is a file. Give --out a folder.")
    if folder.is_vacant():
        return
    if not (path / MANIFEST).exists():
        raise Refusal(f"{path} holds files that are not a run. Give --out a new or empty folder.")
    if not overwrite:
        raise Refusal(f"{path} holds an earlier run. Choose another folder, or add --overwrite.")
    made = {path / file for step in folder.steps().values() for file in step["outputs"]}
    for step in plan:
        for file in step.files.values():
            if Path(file.path).resolve() in made:
                raise Refusal(f"--overwrite would delete {file.path}. Choose another folder.")
        if step.notebook.path.parent == path / "notebooks":
            raise Refusal(f"--overwrite would replace {step.notebook.path}. Choose another folder.")


def _show(title: str, rows: list[dict[str, Any]]) -> None:
    names = "Figure", "Article", "Ours", "Verdict", "Value"
    columns = [name for name in names if any(row.get(name) for row in rows)]
    cells = ([" ".join(row[name].split())[: WIDTH // 2 - 1] for name in columns] for row in rows)
    lines = [[title, *columns[1:]], *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
