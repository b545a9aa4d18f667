"""Decide what a run will do, and refuse it now if it cannot work."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from dicelab import articles
from dicelab.files.places import find_file
from dicelab.refusals import Refusal
from dicelab.study.ipynb import catalogue, parameters
from dicelab.study.ipynb.notebook import Notebook

Chosen = dict[Notebook, list[Notebook]]  # every notebook to run, in order, and all that it needs


class File(NamedTuple):
    """One that a parameter names."""

    path: str
    content: bytes  # as it was checked

    @property
    def name(self) -> str:
        return Path(self.path).name


@dataclass(frozen=True)
class Step:
    """Whole, and without a Path of this system, so that it can travel to another machine."""

    notebook: Notebook
    injected: dict[str, Any]
    settings: dict[str, Any]  # all its parameters that are known without running it
    needs: tuple[str, ...]  # by the names that they save as
    files: dict[str, File]  # by parameter

    @property
    def name(self) -> str:
        return self.notebook.name

    @property
    def saves_as(self) -> str:
        return self.notebook.saves_as or self.name


def find(study: str | None, home: Path) -> list[Notebook]:
    """None means the two articles' studies."""
    asked = articles.STUDIES if study is None else [study]
    return [notebook for one in asked for notebook in catalogue.find(one, home)]


def with_needs(asked: list[Notebook], given: dict[str, Any]) -> Chosen:
    chosen = (one for notebook in asked for one in (*catalogue.needs(notebook, given), notebook))
    return {one: catalogue.needs(one, given) for one in dict.fromkeys(chosen)}


def make_plan(chosen: Chosen, given: dict[str, Any]) -> list[Step]:
    if "run_dir" in given and any(notebook.saves_as for notebook in chosen):
        raise Refusal("The command chooses run_dir for all its notebooks. Use --out DIR.")
    known = list({name: None for notebook in chosen for name in notebook.parameters})
    for name in given:
        catalogue.refuse_unknown(name, known, elsewhere=any(n.declared for n in chosen))
    plan = [_step(notebook, needs, given) for notebook, needs in chosen.items()]
    _refuse_to_guess(plan)

    # Rules come last, as they load the solver, which a mistyped value need not wait for.
    rules = dict[Notebook, Any]()
    for step in plan:
        earlier = next((rules[need] for need in chosen[step.notebook] if rules[need]), None)
        paths = {name: file.path for name, file in step.files.items()}
        rules[step.notebook] = step.notebook.rules(step.settings | paths, earlier)
    return plan


def _refuse_to_guess(plan: list[Step]) -> None:
    """A notebook may declare that one of its defaults is not to be assumed for a user's file.

    A default that is 0 or empty stands for the ordinary rule, so it is still assumed.
    """
    files = {name for step in plan for name in step.files}
    for step in plan:
        required = step.notebook.declared.get("required_with", {})
        for file in files & required.keys():
            for name, why in required[file].items():
                if name not in step.injected and step.settings.get(name):
                    raise Refusal(why)


def _step(notebook: Notebook, needs: list[Notebook], given: dict[str, Any]) -> Step:
    try:
        injected = notebook.clean(given)
    except Refusal as refusal:  # the rest of its study may take that value
        raise Refusal(f"In {notebook.name}, {refusal}") from None
    settings = parameters.defaults(notebook.cell) | injected
    if notebook.saves_as:
        parameters.check_commas(notebook.cell, notebook.parameters.keys() - injected.keys())
    limited = settings.keys() & notebook.declared.get("limits", {})
    settings |= notebook.clean({name: settings[name] for name in limited})

    files = {}
    for name in filter(settings.get, notebook.file_parameters):
        path = find_file(settings[name]) if name in injected else _default(notebook, settings[name])
        if path:
            files[name] = File(path.as_posix(), _content(path, path.stat().st_mtime_ns))
            settings[name] = path.name
    names = tuple(need.saves_as or need.name for need in needs)
    return Step(notebook, _portable(injected), _portable(settings), names, files)


def _default(notebook: Notebook, value: Any) -> Path | None:
    """A default is first looked for beside its notebook, and need not name a file at all."""
    for path in notebook.path.parent / str(value), str(value):
        with suppress(Refusal):
            return find_file(path)
    return None


@lru_cache(maxsize=1024)
def _content(path: Path, version: int) -> bytes:
    """A grid asks again for each of its combinations."""
    return path.read_bytes()


def _portable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _portable(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_portable(item) for item in value]
    return PurePosixPath(value.as_posix()) if isinstance(value, Path) else value
