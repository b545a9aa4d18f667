"""Read a sweep's grid, and turn it into jobs that have all been checked."""

import json
import re
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml

from dicelab.checks import one_of
from dicelab.files.sheets import decode
from dicelab.runner.plan import Step, make_plan
from dicelab.study.parameters import clean

MOST_RUNS = 10_000
MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Job:
    """All that a worker needs, since it may share no disk with us."""

    name: str
    parameters: dict[str, Any]
    plan: list[Step]
    files: dict[str, bytes]


def read_grid(path: Path) -> tuple[str | None, list[Job]]:
    """The study, and a job for each combination of the parameters' values."""
    try:
        study, axes = _parse(path)
        runs = prod(map(len, axes.values()))
        if runs > MOST_RUNS:
            raise ValueError(f"it has {runs:,} runs, and the limit is {MOST_RUNS:,}. Split it up.")
        combinations = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        shared: dict[Any, Any] = {}
        jobs = {
            job.name: job for job in (_job(study, c, path.parent, shared) for c in combinations)
        }
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return study, list(jobs.values())


def _job(study: str | None, given: dict[str, Any], home: Path, shared: dict[Any, Any]) -> Job:
    """`shared` keeps one copy of each notebook and file, however many jobs carry it."""
    file = (
        home / Path(str(given["strategy_file"])).expanduser()
        if given.get("strategy_file")
        else None
    )
    plan = make_plan(study, given | ({"strategy_file": str(file)} if file else {}))
    files = {}
    if file:
        content = file.read_bytes()
        files[file.name] = shared.setdefault(content, content)
    plan = [replace(step, source=shared.setdefault(step.source, step.source)) for step in plan]
    for step in plan:
        if file and "strategy_file" in step.injected:
            step.injected["strategy_file"] = file.name
    # Named for what it is, so that a finished run is found again even if the grid has grown.
    identity = [
        [(s.name, s.injected) for s in plan],
        [sha256(f).hexdigest() for f in files.values()],
    ]
    name = "run-" + sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
    return Job(name, {name: clean(name, value) for name, value in given.items()}, plan, files)


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, to be read as -p would read it."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        for key in keys:
            if keys.count(key) > 1:
                raise ValueError(f"{key} is given twice. Put its values in one list.")
        return super().construct_mapping(node, deep)


def _parse(path: Path) -> tuple[str | None, dict[str, list[Any]]]:
    if not path.is_file():
        raise ValueError("there is no such file. Check its name and folder.")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"a grid may have {MOST_BYTES:,} bytes at most. Is this the right file?")
    try:
        grid = yaml.load(decode(path.read_bytes()).expandtabs(4), _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"it is not valid YAML: {error}") from None
    for key in grid if isinstance(grid, dict) else ():
        one_of("key", key, ("study", "parameters"))
    if not isinstance(grid, dict) or not isinstance(grid.get("parameters"), dict):
        raise ValueError('a grid needs "parameters:", and under it lines such as "tiles: [9, 10]".')
    if not isinstance(grid.get("study", ""), str):
        raise ValueError('"study" is one name, such as orchard or 3_culling.')
    return grid.get("study") or None, {n: _axis(n, v) for n, v in grid["parameters"].items()}


def _axis(name: str, values: Any) -> list[Any]:
    if not isinstance(values, list):
        return [values]
    if not values:
        raise ValueError(
            f"{name} has no values. Give at least one; an empty list of boosts is [[]]."
        )
    if name == "boosts" and len(values) > 1 and all(str(value).isdigit() for value in values):
        raise ValueError(
            "boosts is itself a list. Write [[50, 500]] for one run, or [[50], [500]] for two."
        )
    if re.search(r"'0\d+'", str(values)):
        raise ValueError(f"in {name}, commas split a number. Write 5000000 or 5e6, not 5,000,000.")
    return values
