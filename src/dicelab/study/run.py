"""How a notebook begins and ends: it checks its parameters, and saves its results."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd
from IPython.core.getipython import get_ipython

from dicelab import brief
from dicelab.files.disk import sha256, unix_lines, write_whole
from dicelab.files.places import find_file, project
from dicelab.refusals import Refusal
from dicelab.study import host
from dicelab.study.folder import Folder, Json, rules_from_json, rules_to_json, stored
from dicelab.study.guard import FROM_THE_TOP, GUARD
from dicelab.study.ipynb import catalogue
from dicelab.study.ipynb.notebook import Notebook, without_a_file
from dicelab.study.record import as_figure


class Run:
    """One notebook's visit to a run folder.

    notebook: its name
    given: its parameters; by default, the variables that its parameters cell sets

    >>> study.Run("bedtime", nights=7).save({"all_won": 0.16})
    Run folder: ...
    """

    def __init__(self, notebook: str, **given: Any) -> None:
        pd.options.display.max_colwidth = None  # a scorecard's note is no use if it is cut short
        self.notebook = notebook
        self._brief = brief.current()
        source = _source(notebook, given)
        typed, cleaned = (given, source.clean(given)) if given else host.parameters(source)
        values = typed | cleaned
        self._files = {n: find_file(values[n]) for n in source.file_parameters if values.get(n)}
        for name, path in self._files.items():
            values[name] = path if isinstance(typed[name], Path) else str(path)
        self._hashes = self._current_hashes()
        self.parameters = {name: value for name, value in values.items() if name != "run_dir"}

        # The command chooses the folder, and its report should give no paths away.
        chosen = self._brief.get("folder") or values.get("run_dir")
        chosen = chosen or os.environ.get("DICELAB_RUN_DIR") or project() / "runs" / "lab"
        self.folder = Folder(Path(chosen), is_shared=True)
        print("Run folder:", self.folder.path.name if self._brief else self.folder.path)

        needs = [] if self._brief else catalogue.needs(source, self.parameters)
        self.needs = tuple(self._brief.get("needs", [one.saves_as or one.name for one in needs]))
        self._prepare()
        self._inputs = self._current_inputs()
        earlier = next((step["rules"] for step in self._inputs.values() if step["rules"]), None)
        self.rules: Any = source.rules(self.parameters, rules_from_json(earlier))

        # A file goes by its name and its hash, since its path would mean nothing to a reader.
        self._recorded = stored(self.parameters) | {n: p.name for n, p in self._files.items()}
        self._is_guarded = not given
        if self._is_guarded:
            host.variables().update(values)
            # Text is a copy that cannot change. The parameters cell may well be run again.
            self._copies = {name: (repr(values[name]), repr(typed[name])) for name in values}
            GUARD.look = self._difference
        if self._is_guarded and host.someone_is_typing():
            opened_with = self._step(), repr(values)
            GUARD.watch(get_ipython(), opened_with, source.cells("code"))

    def path(self, file: str) -> Path:
        return self.folder.path / file

    def link(self, file: str) -> str:
        """A Markdown link to a file that it has saved, from the notebook or from its page."""
        self._need_saved()
        if self._brief:
            return f"[{file}](../{quote(file)})"
        # JupyterLab would only go to the tab that shows an earlier file of the same path.
        content = self.path(file).read_bytes()
        write_whole(copy := self.path("linked") / sha256(content)[:8] / file, content)
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            copy = Path(os.path.relpath(copy))
        return f"[{file}]({quote(copy.as_posix(), safe='/:')})"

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
        self._need_fresh("saved")
        contents = {
            name: content if isinstance(content, bytes) else self._to_csv(name, content)
            for name, content in (files or {}).items()
        }
        summary = {
            "needs": self.needs,
            "figures": {key: as_figure(key, value) for key, value in figures.items()},
            "timings": timings or {},
            "spread": spread or {},
        }
        with self.folder.writing():
            if self._current_inputs() != self._inputs:
                raise Refusal(f"An earlier part was rerun meanwhile: {FROM_THE_TOP}.")
            self.folder.save(self.notebook, self._step(), contents, summary)

    def _difference(self) -> str:
        """A parameter that is no longer as it was, and the remedy."""
        for name, copies in self._copies.items():
            if (now := repr(host.variables().get(name))) not in copies:
                return (
                    f"the parameter {name} was {copies[0][:80]} when Run opened, and then "
                    f"{now[:80]}. If you meant to change it, {FROM_THE_TOP}. If a variable of "
                    "your own has that name, give it another first."
                )
        for name, digest in self._current_hashes().items():
            if digest != self._hashes[name]:
                return f"the {name} has changed since Run opened. Once it is ready, {FROM_THE_TOP}."
        return ""

    def _current_hashes(self) -> dict[str, str]:
        files = self._files.items()
        return {name: sha256(path.read_bytes()) if path.is_file() else "" for name, path in files}

    def _need_fresh(self, done: str) -> None:
        if self._is_guarded:
            GUARD.need_fresh(done)

    def _need_saved(self) -> None:
        self._need_fresh("shown")
        step = self.folder.steps().get(self.notebook, {})
        if not self._step().items() <= step.items() or self._current_inputs() != self._inputs:
            raise Refusal(f"Nothing is saved for these parameters: {FROM_THE_TOP}.")

    def _step(self) -> Json:
        inputs = {name: step["outputs"] for name, step in self._inputs.items()}
        step = {"rules": rules_to_json(self.rules), "parameters": self._recorded, "inputs": inputs}
        return step | ({"files": self._hashes} if self._hashes else {})

    def _prepare(self) -> None:
        """A chance to fill the folder, before what this notebook needs is looked for."""

    def _to_csv(self, name: str, rows: Any) -> bytes:
        return unix_lines(rows.to_csv(index=False, lineterminator="\r\n"))

    def _current_inputs(self) -> dict[str, Json]:
        for name in self.needs:
            self.folder.check(name)
        return {name: self.folder.steps()[name] for name in self.needs}


def _source(name: str, given: dict[str, Any]) -> Notebook:
    if found := host.running_notebook(name):
        return found
    if given:
        return without_a_file(name)
    raise Refusal(
        f"There is no file {name}.ipynb here, to say which variables are the parameters. "
        f"Name them yourself, as in Run({name!r}, goal=goal, seed=seed)."
    )
