"""Finding notebooks, and those that they need."""

from collections.abc import Collection
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from dicelab.files.places import SHIPPED, project
from dicelab.refusals import Refusal, did_you_mean, one_of
from dicelab.study.ipynb.notebook import Notebook, read
from dicelab.study.ipynb.parameters import defaults


def listed() -> dict[str, Path]:
    """By name: the project's notebooks, edits and additions included, and the rest of ours."""
    return {path.stem: path for path in (*_held_by(SHIPPED), *_held_by(project()))}


def path_of(name: str) -> Path:
    own = [path for path in _held_by(project()) if path.stem == name]
    if len(own) > 1:
        raise Refusal(f"{own[0]} and {own[1]} have one name. Rename one, or give its path.")
    paths = listed()
    return paths[one_of("notebook", name, paths)]


def _held_by(home: Path) -> list[Path]:
    found = [*home.glob("notebooks/*.ipynb"), *home.glob("notebooks/[!.]*/*.ipynb")]
    return sorted(filter(_is_finished, found))


def _is_finished(path: Path) -> bool:
    """Not a draft; and not a copy that would save over its original's results."""
    with suppress(Refusal):
        return bool(read(path).cell) and read(path).saves_as in (None, path.stem)
    return False


def find(asked: str, home: Path) -> list[Notebook]:
    """The notebooks meant by a path, by a study (a folder's name), or by one notebook's name."""
    path = home / Path(asked).expanduser()
    if path.suffix and path.is_file():
        return [read(path)]
    is_study_folder = path.is_dir() and path.resolve().parent == project() / "notebooks"
    if len(Path(asked).parts) == 1 or is_study_folder:
        name = path.name.removesuffix(".ipynb")
        if study := _studies().get(name.replace("_", "-")):
            return [read(path_of(one)) for one in sorted(study)]
        if name in listed():
            return [read(path_of(name))]
        if not path.suffix and not path.with_suffix(".ipynb").is_file():
            one_of("study or notebook", name, [*_studies(), *listed()])
    return [read(path if path.suffix else path.with_suffix(".ipynb"))]


def _studies() -> dict[str, set[str]]:
    studies = dict[str, set[str]]()
    for path in *_held_by(SHIPPED), *_held_by(project()):
        if path.parent.name != "notebooks":
            studies.setdefault(path.parent.name.replace("_", "-"), set()).add(path.stem)
    return studies


def needs(notebook: Notebook, given: dict[str, Any]) -> list[Notebook]:
    """All that it builds on, in the order in which they can be run."""
    graph = dict[Notebook, list[Notebook]]()
    waiting = [notebook]
    while waiting:
        if (one := waiting.pop()) not in graph:
            graph[one] = _next_needs(one, given)
            waiting += graph[one]
    try:
        return list(TopologicalSorter(graph).static_order())[:-1]
    except CycleError as error:
        raise Refusal(f"{error.args[1][0].name} needs itself. Mend its needs.") from None


def _next_needs(notebook: Notebook, given: dict[str, Any]) -> list[Notebook]:
    """Those that it names. Each is looked for beside it, and then in the project."""
    names = notebook.declared.get("needs", [])
    for parameter, instead in notebook.declared.get("needs_with", {}).items():
        if (defaults(notebook.cell) | given).get(parameter):
            names = instead
    # One of ours, of which the project has no copy, must build on the copies that it does have.
    is_users = project() == SHIPPED or not notebook.path.is_relative_to(SHIPPED / "notebooks")
    found = []
    for name in [names] if isinstance(names, str) else names:
        beside = notebook.path.with_name(f"{name.removesuffix('.ipynb')}.ipynb")
        found.append(read(beside if is_users and beside.is_file() else path_of(name)))
    return found


def owners(name: str) -> list[Notebook]:
    """Those of our notebooks that have this parameter."""
    ours = map(read, sorted(_held_by(SHIPPED), key=lambda path: path.stem))
    return [notebook for notebook in ours if name in notebook.parameters]


def refuse_unknown(name: str, known: Collection[str], elsewhere: bool = True) -> None:
    if name in known:
        return
    if elsewhere and (others := " and ".join(owner.name for owner in owners(name))):
        raise Refusal(f"{name!r} is not a parameter here: it belongs to {others}. Set it there.")
    hint = did_you_mean(name, known) or f" The parameters are: {', '.join(known) or 'none'}."
    raise Refusal(f"Unknown parameter {name!r}.{hint}")
