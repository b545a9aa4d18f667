"""Finding notebooks, and reading what they declare. Ours get no other treatment than a user's.

A notebook's study is its folder. Its metadata may hold, under "dicelab":

    needs       the notebooks whose results it builds on
    needs_with  for a parameter, what it needs instead when that is set
    rules       the game class whose arguments are among its parameters
    limits      for a parameter, its least and most values, or the words that it may be
    checks      functions of (rules, parameters) that refuse what it cannot work with
"""

import json
import pkgutil
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import dicelab
from dicelab.checks import Refusal, did_you_mean, one_of
from dicelab.files.disk import decode
from dicelab.files.places import SHIPPED, project, shipped_notebooks
from dicelab.study import parameters

INJECTED = "injected-parameters"  # papermill's tag
_KEYS = ("needs", "needs_with", "rules", "limits", "checks")


@dataclass(frozen=True)
class Notebook:
    path: Path
    text: str  # its JSON, without outputs or any cell that an earlier run injected
    had_injected: bool = False

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def _json(self) -> dict[str, Any]:
        return json.loads(self.text)

    @property
    def title(self) -> str:
        texts = (cell["source"] for cell in self._json["cells"] if cell["cell_type"] == "markdown")
        return next((text.splitlines()[0][2:] for text in texts if text[:2] == "# "), self.name)

    @cached_property
    def code(self) -> str:
        return "\n".join(c["source"] for c in self._json["cells"] if c["cell_type"] == "code")

    @cached_property
    def saves_as(self) -> str | None:
        """The name that it gives to `Run`, which a renamed copy keeps."""
        found = re.search(r"""(?m)^[^#\n]*\bRun\(\s*["']([^"']+)["']""", self.code)
        return found[1] if found and "dicelab" in self.code else None

    @cached_property
    def declared(self) -> dict[str, Any]:
        """A copy that declares nothing, as those from 1.0.0 do not, follows its original."""
        if "dicelab" in self._json["metadata"]:
            own = self._json["metadata"]["dicelab"]
            for key in own:
                one_of(f"key in {self.path.name}'s metadata:", key, _KEYS)
            return own
        originals = [SHIPPED / p for p in shipped_notebooks() if p.stem == self.saves_as]
        return read(originals[0])._json["metadata"].get("dicelab", {}) if originals else {}

    @cached_property
    def cell(self) -> str:
        return "\n".join(c["source"] for c in self._json["cells"] if has_tag(c, "parameters"))

    @cached_property
    def parameters(self) -> dict[str, parameters.Parameter]:
        if not any(has_tag(cell, "parameters") for cell in self._json["cells"]):
            raise Refusal(
                f'{self.path} has no cell tagged "parameters". In JupyterLab, select the cell that '
                "sets them and add that tag in the Property Inspector."
            )
        try:
            return parameters.read_cell(self.cell, self.declared.get("limits", {}))
        except SyntaxError as error:
            hint = (
                " Write 5_000_000, without commas."
                if re.search(r"\d,0\d", error.text or "")
                else ""
            )
            raise Refusal(
                f"Line {error.lineno} of the parameters cell in {self.path} is not Python. "
                f"Mend it.{hint}"
            ) from None

    def clean(self, values: dict[str, Any]) -> dict[str, Any]:
        """A name that it does not list passes unchanged."""
        own = self.parameters
        return {n: parameters.clean(n, v, own[n]) if n in own else v for n, v in values.items()}

    def needs(self, given: dict[str, Any], above: tuple[Path, ...] = ()) -> list["Notebook"]:
        """All that it builds on, in order. One beside it comes before one of ours."""
        if self.path in above:
            raise Refusal(f"{self.name} needs itself, by way of {above[-1].stem}. Mend its needs.")
        names = self.declared.get("needs", [])
        for name, instead in self.declared.get("needs_with", {}).items():
            default = self.parameters[name].default if name in self.parameters else None
            names = instead if given.get(name, default) else names
        found = []
        for name in [names] if isinstance(names, str) else names:
            beside = self.path.with_name(f"{name.removesuffix('.ipynb')}.ipynb")
            earlier = read(beside if beside.is_file() else path_of(name))
            found += [*earlier.needs(given, (*above, self.path)), earlier]
        return list(dict.fromkeys(found))

    def rules(self, values: dict[str, Any], earlier: Any = None) -> Any:
        """Its own rules, or else the `earlier` ones, once they have passed its checks."""
        rules = earlier
        if "rules" in self.declared:
            kind = getattr(dicelab, self.declared["rules"])
            rules = kind(**{f.name: values[f.name] for f in fields(kind) if f.name in values})
        for check in self.declared.get("checks", ()):
            pkgutil.resolve_name(check)(rules, values)
        return rules


def has_tag(cell: dict[str, Any], tag: str) -> bool:
    return tag in cell.get("metadata", {}).get("tags", ())


def read(path: Path) -> Notebook:
    if not path.is_file():
        raise Refusal(f"{path}: there is no such notebook. Check its name and folder.")
    return _read(path.resolve(), path.stat().st_mtime_ns, path.stat().st_size)


@lru_cache(maxsize=64)
def _read(path: Path, *version: int) -> Notebook:
    try:
        stored = json.loads(decode(path.read_bytes()))
        language = stored["metadata"].get("kernelspec", {}).get("language", "python")
        cells = [
            {key: cell[key] for key in ("cell_type", "attachments") if key in cell}
            | {
                "source": "".join(cell["source"]),
                "metadata": {"tags": cell["metadata"].get("tags", [])},
            }
            for cell in stored["cells"]
            if not has_tag(cell, INJECTED)
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        raise Refusal(
            f"{path} is not a notebook, or is damaged. Save it again from Jupyter."
        ) from None
    if not language.lower().startswith("python"):
        raise Refusal(f"{path} is written in {language}, and dicelab runs only Python notebooks.")
    metadata = {key: value for key, value in stored["metadata"].items() if key == "dicelab"}
    text = json.dumps({"cells": cells, "metadata": metadata})
    return Notebook(path, text, len(cells) < len(stored["cells"]))


def listed() -> dict[str, Path]:
    """By name: the project's notebooks, edits and additions included, and the rest of ours."""
    home, paths = project(), dict[str, Path]()
    for path in shipped_notebooks():
        with suppress(Refusal):
            if (shipped := read(SHIPPED / path)).saves_as in (None, path.stem) and shipped.cell:
                paths.setdefault(
                    path.stem, home / path if (home / path).is_file() else shipped.path
                )
    for path in sorted([*home.glob("notebooks/*.ipynb"), *home.glob("notebooks/[!.]*/*.ipynb")]):
        # Drafts are passed over, and so are copies, which would save over their original's results.
        with suppress(Refusal):
            if (
                path.stem not in paths
                and read(path).cell
                and read(path).saves_as in (None, path.stem)
            ):
                paths[path.stem] = path
    return paths


def studies() -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for _, path in sorted(listed().items()):
        if path.parent.name != "notebooks":
            found.setdefault(path.parent.name.replace("_", "-"), []).append(path)
    return found


def path_of(name: str) -> Path:
    paths = listed()
    return paths[one_of("notebook", name, paths)]


def find(asked: str, home: Path) -> list[Notebook]:
    """The notebooks meant by a path, by a study, or by one notebook's name."""
    path, known, named = home / Path(asked).expanduser(), studies(), listed()
    is_path = len(Path(asked).parts) > 1
    if path.is_file() and (is_path or path.suffix):
        return [read(path)]
    name = Path(asked).name.removesuffix(".ipynb")
    ours = known.get(name.replace("_", "-")) or ([named[name]] if name in named else [])
    if not is_path and ours:
        return [read(one) for one in ours]
    if (suffixed := path.with_name(f"{path.name}.ipynb")).is_file():
        return [read(suffixed)]
    # A path such as notebooks/orchard means ours from anywhere; any other must be there.
    if ours and (
        path.resolve() == ours[0].parent or f"/{Path(asked).as_posix()}" in ours[0].as_posix()
    ):
        return [read(one) for one in ours]
    if not is_path and not path.suffix:
        one_of("study or notebook", name, [*known, *named])
    return [read(path)]


def refuse_unknown(name: str, known: Collection[str], elsewhere: bool = True) -> None:
    if name in known:
        return
    if elsewhere and (others := owners(name)):
        raise Refusal(
            f"{name!r} is not a parameter here: it belongs to {' and '.join(others)}. Set it there."
        )
    hint = did_you_mean(name, known) or f" The parameters are: {', '.join(known) or 'none'}."
    raise Refusal(f"Unknown parameter {name!r}.{hint}")


def owners(name: str) -> list[str]:
    shipped = sorted(shipped_notebooks(), key=lambda path: path.stem)
    return [
        path.stem
        for path in shipped
        if re.search(rf"(?m)^{re.escape(name)}\b", read(SHIPPED / path).cell)
    ]
