"""How a notebook begins and ends: it checks its parameters, and saves its results."""

import json
import os
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import quote

from IPython.core.getipython import get_ipython

from dicelab.checks import Refusal, did_you_mean
from dicelab.files.disk import sha256
from dicelab.files.places import find_file, project
from dicelab.study import catalogue, parameters
from dicelab.study.catalogue import Notebook
from dicelab.study.folder import (
    FILE,
    LOCK_HELD,
    Folder,
    Json,
    rules_from_json,
    rules_to_json,
    stored,
)
from dicelab.study.guard import FROM_THE_TOP, OutOfDate, guard_of
from dicelab.study.record import BRIEF, DESK, plain


class Run:
    """One notebook's visit to a run folder.

    It reads the notebook's parameters from their variables, cleans them in place, and from then
    on refuses cells that would mix up results for different ones. Parameters that are `given`
    are only cleaned, into `.parameters`.
    """

    def __init__(self, notebook: str, **given: Any) -> None:
        self.notebook, self._shell, self._typed = notebook, get_ipython(), dict[str, Any]()
        self._source, needs = _locate(notebook)
        values = given or self._variables()
        check_cells(values, self._source)
        self.parameters = self._source.clean(values)
        cleaned = dict(self.parameters)
        if self.parameters.get(FILE):
            self.parameters[FILE] = cleaned[FILE] = str(find_file(self.parameters[FILE]))

        # The command chooses the folder, and its report should give no paths away.
        in_batch, run_dir = os.environ.get(LOCK_HELD), self.parameters.pop("run_dir", "")
        chosen = in_batch or run_dir or os.environ.get("DICELAB_RUN_DIR")
        self.folder = Folder(Path(chosen) if chosen else project() / "runs" / "lab")
        print("Run folder:", self.folder.path.name if in_batch else self.folder.path)

        if needs is None:
            needs = [need.saves_as or need.name for need in self._source.needs(self.parameters)]
        self.needs = tuple(needs)
        self._prepare()
        self._inputs = self._current_inputs()
        earlier = next((step["rules"] for step in self._inputs.values() if step["rules"]), None)
        self.rules: Any = self._source.rules(self.parameters, rules_from_json(earlier))
        self._recorded = {name: stored(value) for name, value in self.parameters.items()}
        if self.parameters.get(FILE):  # its contents, since a path would mean nothing later
            self._recorded[FILE] = sha256(Path(self.parameters[FILE]))

        if not given and self._shell:
            self._shell.user_ns.update(cleaned)
            self._typed = deepcopy(cleaned)
            basis = self._typed, self._recorded, self._inputs
            guard_of(self._shell).watch(basis, set(cleaned), self._check, self._source.code)

    def path(self, file: str) -> Path:
        return self.folder.path / file

    def link(self, file: str) -> str:
        """A Markdown link to a file that it has saved, from the notebook or from its page."""
        self._need_saved()
        path = Path("..", file) if LOCK_HELD in os.environ else os.path.relpath(self.path(file))
        return f"[{file}]({quote(Path(path).as_posix())})"

    def earlier(self, notebook: str) -> dict[str, Any]:
        """The parameters with which a notebook that this one needs was run."""
        return self._inputs[notebook]["parameters"]

    def save(
        self,
        figures: dict[str, Any],
        files: dict[str, Any] | None = None,
        timings: dict[str, float] | None = None,
        spread: dict[str, list[Any]] | None = None,
    ) -> None:
        """Write the files (bytes, or DataFrames as CSV), the summary and the manifest."""
        self._check()
        contents = {
            name: content if isinstance(content, bytes) else self._to_csv(name, content)
            for name, content in (files or {}).items()
        }
        summary = {
            "needs": self.needs,
            "figures": {key: plain(key, value) for key, value in figures.items()},
            "timings": timings or {},
            "spread": spread or {},
        }
        with self.folder.writing():
            if self._current_inputs() != self._inputs:
                raise Refusal(f"An earlier part was rerun meanwhile: {FROM_THE_TOP}")
            self.folder.save(self.notebook, self._step(), contents, summary)

    def _need_saved(self) -> None:
        self._check()
        step = self.folder.steps().get(self.notebook, {})
        if not self._step().items() <= step.items() or self._current_inputs() != self._inputs:
            raise OutOfDate(f"Nothing is saved for these parameters: {FROM_THE_TOP}")

    def _step(self) -> Json:
        inputs = {name: step["outputs"] for name, step in self._inputs.items()}
        return {"rules": rules_to_json(self.rules), "parameters": self._recorded, "inputs": inputs}

    def _prepare(self) -> None:
        """A chance to fill the folder, before what this notebook needs is looked for."""

    def _to_csv(self, name: str, rows: Any) -> bytes:
        return rows.to_csv(index=False, lineterminator="\n").encode()

    def _variables(self) -> dict[str, Any]:
        variables = self._shell.user_ns if self._shell else {}
        for name in self._source.parameters:
            if name not in variables:
                raise OutOfDate(f"The parameter {name} is not set: {FROM_THE_TOP}")
        return {name: variables[name] for name in self._source.parameters}

    def _check(self) -> None:
        for name, before in self._typed.items():
            with suppress(Refusal):
                now = self._source.clean({name: self._shell.user_ns.get(name)})[name]  # type: ignore[union-attr]
                now = str(find_file(now)) if name == FILE and now else now
                if now is before or repr(now) == repr(before):
                    continue
            raise OutOfDate(f"{name} has changed since these results were made: {FROM_THE_TOP}")

    def _current_inputs(self) -> dict[str, Json]:
        for name in self.needs:
            self.folder.check(name)
        return {name: self.folder.steps()[name] for name in self.needs}


def check_cells(values: dict[str, Any], notebook: Notebook | None = None) -> None:
    """Refuse the slips that only the text of the cells run so far can show."""
    shell = get_ipython()
    if not shell or DESK in os.environ:  # the command has looked already
        return
    latest: dict[str, str] = {}
    for cell in shell.user_ns.get("In", ()):
        with suppress(SyntaxError):
            latest |= {name: cell for name, *_ in parameters.assignments(cell)}
    for name, cell in latest.items():
        if name in values:
            parameters.check_commas(cell, [name])
        # papermill heads its cell like this, and only warns of a name that the notebook lacks.
        own = "JPY_SESSION_NAME" in os.environ or (notebook and cell in notebook.code)
        if own or not cell.startswith("# Parameters\n"):
            continue
        if name not in values:
            if catalogue.owners(name) or did_you_mean(name, values, cutoff=0.7):
                catalogue.refuse_unknown(name, values)
        elif notebook and name in notebook.parameters:
            value, usual = values[name], notebook.parameters[name].default
            if type(value) is float and value < 1000 and type(usual) is int and usual >= 1000:
                raise Refusal(
                    f"{name} came as {value}, which may have been {value:.0f}.000. "
                    "Write it without a point."
                )


def _locate(name: str) -> tuple[Notebook, list[str] | None]:
    """The notebook that is running, and what it needs, if the command has said so."""
    if DESK in os.environ:
        brief = json.loads(Path(os.environ[DESK], BRIEF).read_bytes())
        return Notebook(Path(brief["file"]), brief["text"]), brief["needs"]
    for path in Path(Path(os.environ.get("JPY_SESSION_NAME", "")).name), Path(f"{name}.ipynb"):
        if path.is_file() and catalogue.read(path).saves_as == name:
            return catalogue.read(path), None
    if name in catalogue.listed():
        return catalogue.read(catalogue.path_of(name)), None
    raise Refusal(f"There is no notebook {name}.ipynb here. Save this one, and give Run its name.")
