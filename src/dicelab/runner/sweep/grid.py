"""Read a sweep's grid, and turn it into jobs that have all been checked."""

import json
import re
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import yaml

import dicelab
from dicelab.files.disk import decode, sha256
from dicelab.refusals import Refusal, one_of
from dicelab.runner.plan import Chosen, Step, find, make_plan, with_needs
from dicelab.study.folder import stored
from dicelab.study.ipynb.values import Quoted, guess, refuse_split_number

MOST_RUNS = 10_000
MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Job:
    """All that a worker needs, since it may share no disk with us."""

    name: str
    parameters: dict[str, Any]
    plan: list[Step]
    version: str


def read_grid(path: Path) -> tuple[str | None, list[Job]]:
    """The study's name, without any path; and a job for each combination of the values."""
    try:
        study, nodes, text = _parse(path)
        asked = find(study, path.parent)
        chosen = cache(lambda *set_names: with_needs(asked, dict(set_names)))
        lists = {
            n for one in chosen() for n, p in one.parameters.items() if p.kind in (list, tuple)
        }
        axes = {name: _axis(name, node, text, name in lists) for name, node in nodes.items()}
        if (runs := prod(map(len, axes.values()))) > MOST_RUNS:
            raise Refusal(f"it has {runs:,} runs, and the limit is {MOST_RUNS:,}. Split it up.")
        jobs = {}
        for values in product(*axes.values()):
            given = dict(zip(axes, values, strict=True))
            notebooks = chosen(*((name, bool(value)) for name, value in given.items()))
            job = _job(notebooks, given, path.parent)
            jobs[job.name] = job
    except ValueError as error:
        raise Refusal(f"{path}: {error}") from None
    return study and Path(study).name.removesuffix(".ipynb"), list(jobs.values())


def _job(notebooks: Chosen, given: dict[str, Any], home: Path) -> Job:
    named = {name for notebook in notebooks for name in notebook.file_parameters}
    files = {name: Path(str(given[name])) for name in named if given.get(name)}
    found = {name: str(home.absolute() / path.expanduser()) for name, path in files.items()}
    plan = make_plan(notebooks, given | found)
    cleaned = {name: value for step in plan for name, value in step.injected.items()}
    cleaned |= {name: p.name if p.is_absolute() else p.as_posix() for name, p in files.items()}
    # Named for what it is given, so that a finished run is found again in a grid that has grown.
    inputs = [(step.name, stored(step.injected | _hashes(step))) for step in plan]
    digest = sha256(json.dumps(inputs, sort_keys=True).encode())
    return Job(
        f"run-{digest[:12]}", {name: cleaned[name] for name in given}, plan, dicelab.__version__
    )


def _hashes(step: Step) -> dict[str, str]:
    return {name: f"{file.name} {sha256(file.content)}" for name, file in step.files.items()}


def _parse(path: Path) -> tuple[str | None, dict[str, yaml.Node], str]:
    if not path.is_file():
        raise Refusal("there is no such file. Check its name and folder.")
    if path.stat().st_size > MOST_BYTES:
        raise Refusal(f"a grid may have {MOST_BYTES:,} bytes at most. Is this the right file?")
    # What word processors and web pages make of spaces and quotes
    text = re.sub(r"[\xa0\u2000-\u200a\u202f\u3000]", " ", decode(path.read_bytes()))
    text = re.sub(r"[\u200b\ufeff]", "", re.sub(r"\r\n?", "\n", text))
    text = re.sub(r"(?<!\w)[“„](.*?)[”“]", r'"\1"', text)
    text = re.sub(r"(?<!\w)\u2018(.*?)\u2019", r"'\1'", text)
    # A tab is one level, as wide as the file's other indents.
    level = min(map(len, re.findall(r"(?m)^ +(?=[^\s#])", text)), default=2)
    text = re.sub(r"(?m)^[ \t]+", lambda indent: indent[0].expandtabs(level), text)
    text = text.replace("\t", " ")
    try:
        grid = _mapping(yaml.compose(text, yaml.SafeLoader))
    except yaml.YAMLError as error:
        raise Refusal(f"it is not valid YAML: {error}") from None
    grid = {one_of("key", key.lower(), ("study", "parameters")): node for key, node in grid.items()}
    if not isinstance(grid.get("parameters"), yaml.MappingNode):
        raise Refusal('a grid needs "parameters:", and under it lines such as "tiles: [9, 10]".')
    study = _value("study", grid["study"], text) if "study" in grid else None
    if not isinstance(study, str | None):
        raise Refusal('"study" is one name or path, such as orchard, 3_culling or mine.ipynb.')
    return str(study) if study else None, _mapping(grid["parameters"]), text


def _mapping(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    keys = [str(key.value) for key, _ in pairs]
    for key in keys:
        if keys.count(key) > 1:
            raise Refusal(f"{key} is given twice. Put its values in one list.")
    return {key: value for key, (_, value) in zip(keys, pairs, strict=True)}


def _value(name: str, node: yaml.Node, text: str, digits: int = 1, depth: int = 0) -> Any:
    """A value stays text, to be read as -p would read it. In a dict, no type will tell more."""
    if depth > 5:
        raise Refusal(f"{name} is nested too deeply. Give a value, or a list of values.")
    if isinstance(node, yaml.MappingNode):
        _mapping(node)  # refuses a key that is given twice
        pairs = ([_value(name, part, text, 1, depth + 1) for part in pair] for pair in node.value)
        return {_key(name, key): guess(name, value) for key, value in pairs}
    if isinstance(node, yaml.SequenceNode):
        if node.flow_style and all(isinstance(item, yaml.ScalarNode) for item in node.value):
            refuse_split_number(name, text[node.start_mark.index : node.end_mark.index], digits)
        return [_value(name, item, text, 1, depth + 1) for item in node.value]
    if node.style:
        return Quoted(node.value)
    return None if node.tag.endswith(":null") else node.value


def _key(name: str, key: Any) -> Any:
    number = guess(name, key)
    return number if type(number) in (int, float) else str(key)


def _axis(name: str, node: yaml.Node, text: str, is_list: bool) -> list[Any]:
    values = _value(name, node, text, digits=1 if is_list else 2)
    if not isinstance(values, list):
        return [values]
    if not values:
        raise Refusal(
            f"{name} has no values. Give at least one; one that is an empty list is [[]]."
        )
    single = [
        v for v in values if isinstance(v, str) and re.fullmatch(r"(?i)(?!none$)[^\s,\[]+", v)
    ]
    if is_list and len(values) > 1 and len(single) == len(values):
        raise Refusal(
            f"{name} is itself a list. Write [[50, 500]] for one run, or [[50], [500]] for two."
        )
    return values
