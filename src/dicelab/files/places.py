"""Where things are: what we ship, the user's project, and a file that a user names."""

import os
from pathlib import Path

from dicelab.refusals import Refusal

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = (_PACKAGE / "notebooks").is_dir()
SHIPPED = _PACKAGE if _IN_WHEEL else _PACKAGE.parents[1]  # holds notebooks/ and data/


def project() -> Path:
    """The folder that holds runs/: the nearest with a copy of the notebooks, or else this one."""
    here = Path.cwd()
    marks = [path.relative_to(SHIPPED) for path in SHIPPED.glob("notebooks/[!.]*/*.ipynb")]
    for folder in here, *here.parents:
        if folder != _PACKAGE and any((folder / mark).is_file() for mark in marks):
            return folder
    return here


def find_file(name: str | os.PathLike[str]) -> Path:
    """JupyterLab works in a notebook's own folder, so the project's top folder is tried too."""
    path = Path(name).expanduser()
    folders = list(dict.fromkeys([Path.cwd(), project()]))
    for folder in folders:
        if (folder / path).is_file():
            return folder / path
    where = "" if path.is_absolute() else f" in {' or '.join(map(str, folders))}"
    raise Refusal(f"{path}: there is no such file{where}. Check its name and folder.")
