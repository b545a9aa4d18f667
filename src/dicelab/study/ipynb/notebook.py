"""A notebook's file, and what it declares in its metadata, as docs/notebooks.md describes."""

import json
import pkgutil
import re
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from dicelab.refusals import Refusal, one_of
from dicelab.study.ipynb.parameters import read_cell
from dicelab.study.ipynb.values import Parameter, clean

INJECTED = "injected-parameters"  # papermill's tag
_KEYS = ("needs", "needs_with", "required_with", "rules", "limits", "checks")


@dataclass(frozen=True)
class Notebook:
    file: str  # text, which unlike a Path can go from Windows to a worker on Linux
    text: str  # its JSON, without outputs or any cell that an earlier run injected
    had_injected: bool = False

    @property
    def path(self) -> Path:
        return Path(self.file)

    @property
    def name(self) -> str:
        return self.path.stem

    def cells(self, kind: str) -> list[dict[str, Any]]:
        return [cell for cell in json.loads(self.text)["cells"] if cell["cell_type"] == kind]

    def sources(self, kind: str, tag: str = "") -> list[str]:
        return [cell["source"] for cell in self.cells(kind) if not tag or has_tag(cell, tag)]

    @property
    def title(self) -> str:
        headed = (text for text in self.sources("markdown") if text.startswith("# "))
        return next((text.splitlines()[0][2:] for text in headed), self.name)

    @cached_property
    def saves_as(self) -> str | None:
        """The name that it gives to `Run`, which a renamed copy keeps."""
        code = "\n".join(self.sources("code"))
        found = re.search(r"""(?m)^[^#\n]*\bRun\(\s*(["'])(.+?)\1""", code)
        return found[2] if found and "dicelab" in code else None

    @cached_property
    def declared(self) -> dict[str, Any]:
        own = json.loads(self.text)["metadata"].get("dicelab", {})
        return {one_of(f"key in {self.name}'s metadata:", key, _KEYS): own[key] for key in own}

    @property
    def file_parameters(self) -> list[str]:
        """The parameters that name a file to read. Without rules, a log may be one to write."""
        return ["strategy_file", "log_file"] if "rules" in self.declared else ["strategy_file"]

    @cached_property
    def cell(self) -> str:
        return "\n".join(self.sources("code", "parameters"))

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        if not self.sources("code", "parameters"):
            raise Refusal(
                f'{self.path} has no cell tagged "parameters". In JupyterLab, select the cell that '
                "sets them and add that tag in the Property Inspector."
            )
        try:
            return read_cell(self.cell, self.declared.get("limits", {}))
        except SyntaxError as error:
            line = (error.text or "").strip()
            raise Refusal(f"{self.path}: the parameters cell is not Python. Mend {line}") from None

    def clean(self, values: dict[str, Any]) -> dict[str, Any]:
        """The values that are its own, each read by its parameter's type."""
        own = self.parameters
        return {name: clean(name, values[name], own[name]) for name in values if name in own}

    def rules(self, values: dict[str, Any], earlier: Any = None) -> Any:
        """Its own rules, or else the `earlier` ones, once they have passed its checks."""
        rules = earlier
        if "rules" in self.declared:
            kind = self._resolve(f"dicelab:{self.declared['rules']}")
            rules = kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values})
        for check in self.declared.get("checks", ()):
            self._resolve(check)(rules, values)
        return rules

    def _resolve(self, name: str) -> Any:
        try:
            return pkgutil.resolve_name(name)
        except (AttributeError, ImportError, ValueError) as error:
            raise Refusal(
                f"{self.path} names {name} in its metadata, which cannot be loaded ({error}). If "
                "it is an old copy of one of ours, move it aside, and run `dicelab lab .` for a "
                "fresh one. Otherwise mend that name."
            ) from None


def has_tag(cell: dict[str, Any], tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", ())


def without_a_file(name: str) -> Notebook:
    """One that declares nothing."""
    cell = {"cell_type": "code", "source": "", "metadata": {"tags": ["parameters"]}}
    return Notebook(f"{name}.ipynb", json.dumps({"cells": [cell], "metadata": {}}))


def read(path: Path) -> Notebook:
    if not path.is_file():
        raise Refusal(f"{path}: there is no such notebook. Check its name and folder.")
    return _read(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(maxsize=64)
def _read(path: Path, *version: int) -> Notebook:
    try:
        stored = json.loads(path.read_bytes())
        metadata = {"dicelab": stored["metadata"].get("dicelab", {})}
        cells = [_bare(cell) for cell in stored["cells"] if not has_tag(cell, INJECTED)]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal(
            f"{path} is not a notebook, or is damaged. Save it again from Jupyter."
        ) from None
    text = json.dumps({"cells": cells, "metadata": metadata})
    return Notebook(path.as_posix(), text, len(cells) < len(stored["cells"]))


def _bare(cell: dict[str, Any]) -> dict[str, Any]:
    kept = {key: cell[key] for key in ("cell_type", "id", "attachments") if key in cell}
    tags = cell["metadata"].get("tags", [])
    return kept | {"source": "".join(cell["source"]), "metadata": {"tags": tags}}
