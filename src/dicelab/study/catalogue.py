"""The notebooks: where they are, what each one needs, and which parameters it has."""

import ast
import json
from pathlib import Path
from typing import Any

from dicelab.checks import one_of

STUDIES = {
    "orchard": ("1_strategies", "2_exact"),
    "shut-the-box": (
        "1_game_space",
        "2_random_play",
        "3_culling",
        "4_final_run",
        "5_audit",
        "6_house_rules",
    ),
}
NOTEBOOKS = (*STUDIES["orchard"], *STUDIES["shut-the-box"], "advisor", "speed")
PARTS = STUDIES["shut-the-box"][:4]  # the article's own, whose default run is shipped

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = (_PACKAGE / "notebooks").is_dir()
SHIPPED = _PACKAGE if _IN_WHEEL else _PACKAGE.parents[1]  # holds notebooks/ and data/


def project() -> Path:
    """The folder that holds runs/: the nearest with a copy of the notebooks, or the checkout."""
    here = Path.cwd()
    for folder in here, *here.parents:
        if folder != _PACKAGE and (folder / "notebooks/shut_the_box/1_game_space.ipynb").is_file():
            return folder
    return here if _IN_WHEEL else SHIPPED


def path_of(name: str) -> Path:
    """The project's own copy of a notebook, edits included, or else the one that we ship."""
    study = next((study for study, names in STUDIES.items() if name in names), "")
    relative = Path("notebooks", study.replace("-", "_"), f"{name}.ipynb")
    return (project() if (project() / relative).is_file() else SHIPPED) / relative


def needs(name: str, parameters: dict[str, Any]) -> tuple[str, ...]:
    """The notebooks whose files this one builds on, in order."""
    if name == "4_final_run" and parameters.get("strategy_file"):
        return PARTS[:1]
    if name == "5_audit":
        return PARTS[:3]
    return PARTS[: PARTS.index(name)] if name in PARTS else ()


def choose(study: str | None, parameters: dict[str, Any]) -> tuple[str, ...]:
    """The notebooks to run for a study, for one notebook's name, or for None: both games."""
    if study is None:
        return STUDIES["orchard"] + STUDIES["shut-the-box"]
    name = Path(study).name.removesuffix(".ipynb").replace("shut_the_box", "shut-the-box")
    one_of("study or notebook", name, (*STUDIES, *NOTEBOOKS))
    return STUDIES.get(name) or (*needs(name, parameters), name)


def defaults(name: str) -> dict[str, Any]:
    """A notebook's parameters and their defaults, read from its parameters cell."""
    return {name: ast.literal_eval(value) for name, value in assignments(parameters_cell(name))}


def parameters_cell(name: str) -> str:
    path = path_of(name)
    try:
        cells = json.loads(path.read_bytes())["cells"]
        cell = next(cell for cell in cells if "parameters" in cell["metadata"].get("tags", ()))
        source = "".join(cell["source"])
        for _, value in assignments(source):
            ast.literal_eval(value)
    except (ValueError, KeyError, StopIteration, SyntaxError):
        raise ValueError(
            f'{path} needs a cell tagged "parameters" that assigns plain values. Mend that cell.'
        ) from None
    return source


def assignments(source: str) -> list[tuple[str, ast.expr]]:
    found = []
    for line in ast.parse(source).body:
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
            target = line.targets[0] if isinstance(line, ast.Assign) else line.target
            found.append((ast.unparse(target), line.value))
    return found
