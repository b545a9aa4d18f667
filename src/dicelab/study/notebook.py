"""How a notebook begins and ends: it checks its parameters, and saves its results."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import Markdown, display
from scipy.stats import binom

from dicelab.files import article
from dicelab.files.disk import sha256
from dicelab.games.shut_the_box import spell
from dicelab.sampling import wilson
from dicelab.study import catalogue, parameters
from dicelab.study.figures import ARTICLE_RULES
from dicelab.study.folder import FORMAT, LOCK_HELD, Folder, Json
from dicelab.study.scorecard import OTHER_RULES, scorecard

pd.options.display.max_colwidth = None  # a note cut short is no use


def checked(**given: Any) -> dict[str, Any]:
    """A notebook's parameters, cleaned. Any other that papermill injected is refused."""
    shell = get_ipython()
    for cell in shell.user_ns.get("In", ()) if shell else ():
        if cell.startswith("# Parameters\n"):  # how papermill heads its cell
            for name, _ in catalogue.assignments(cell):
                parameters.refuse_unknown(name, given)
    return {name: parameters.clean(name, value) for name, value in given.items()}


class Run:
    """One notebook's visit to a run folder."""

    def __init__(self, notebook: str, **given: Any) -> None:
        self.notebook = notebook
        self.parameters = checked(**given)
        parameters.check_engine(self.parameters)
        run_dir = self.parameters.pop("run_dir") or os.environ.get("DICELAB_RUN_DIR")
        self.folder = Folder(Path(run_dir) if run_dir else catalogue.project() / "runs" / "lab")
        self.rules: Any = parameters.rules_of(notebook, self.parameters)
        self.needs = catalogue.needs(notebook, self.parameters)

        # The command's notebooks become a report to share, which should give no paths away.
        in_batch = LOCK_HELD in os.environ
        print("Run folder:", self.folder.path.name if in_batch else self.folder.path)
        if self.needs and not self.folder.steps().keys() & set(catalogue.PARTS):
            with self.folder.writing():
                self.folder.copy_parts(Folder(catalogue.SHIPPED / "data"))
            print("It held no earlier part, so the default run was copied in from data/.")
        self._inputs = self._current_inputs()
        if self.needs:
            self.rules = parameters.rules_from_json(self._inputs[self.needs[0]]["rules"])

    @property
    def article_rules(self) -> bool:
        return self.rules in ARTICLE_RULES

    def path(self, file: str) -> Path:
        return self.folder.path / file

    def earlier(self, notebook: str) -> dict[str, Any]:
        """The parameters with which an earlier part was run."""
        return self._inputs[notebook]["parameters"]

    def save(
        self,
        figures: dict[str, Any],
        files: dict[str, pd.DataFrame | bytes] | None = None,
        timings: dict[str, float] | None = None,
        spread: dict[str, list[Any]] | None = None,
    ) -> None:
        """Write the files (rows go into the article's layout), the summary and the manifest."""
        contents = {
            name: rows if isinstance(rows, bytes) else article.to_csv(name, self.rules, rows)
            for name, rows in (files or {}).items()
        }
        recorded = dict(self.parameters)
        if recorded.get("strategy_file"):  # its contents, since a path would mean nothing later
            recorded["strategy_file"] = sha256(Path(recorded["strategy_file"]).expanduser())
        rules = parameters.rules_to_json(self.rules) if self.rules else None
        inputs = {name: step["outputs"] for name, step in self._inputs.items()}
        summary = {
            "format": FORMAT,
            "rules": rules,
            "parameters": recorded,
            "needs": self.needs,
            "figures": {key: _plain(value) for key, value in figures.items()},
            "timings": timings or {},
            "spread": spread or {},
        }
        with self.folder.writing():
            if self._current_inputs() != self._inputs:
                raise ValueError(f"An earlier part was rerun meanwhile. Rerun {self.notebook}.")
            step = {"rules": rules, "parameters": recorded, "inputs": inputs}
            self.folder.save(self.notebook, step, contents, summary)

    def scorecard(self, *earlier: str) -> pd.DataFrame:
        """The article's figures beside this notebook's, and those of any earlier parts named."""
        summaries = {name: self.folder.summary(name) for name in (*self.needs, self.notebook)}
        summaries[self.notebook]["timings"] = {}  # they are shown in cells that nbval ignores
        card = scorecard(summaries)
        card = card[card.Notebook.isin([*earlier, self.notebook])]
        card = card.set_index("Figure").rename_axis(None).drop(columns="Notebook")
        if (card.Verdict == OTHER_RULES).any():
            return card[["Ours"]]
        return card if (card.Note != "").any() else card.drop(columns="Note")

    def _current_inputs(self) -> dict[str, Json]:
        for name in self.needs:
            self.folder.check(name)
        return {name: self.folder.steps()[name] for name in self.needs}


def say(text: str) -> None:
    """Show a computed sentence as prose."""
    display(Markdown(text))


def tidy(rows: pd.DataFrame, percent: str = "", digits: int = 2) -> pd.DataFrame:
    """Rows for reading: tiles as players write them, and the `percent` columns as percentages."""
    shown = rows.astype(object)
    for name in rows.columns:
        if name in percent.split():
            shown[name] = ["" if pd.isna(share) else f"{share:.{digits}%}" for share in rows[name]]
        elif name in ("Open", "Left"):
            shown[name] = [" ".join(map(str, tiles)) for tiles in rows[name]]
        elif name in ("Removed", "Best"):
            shown[name] = [spell(move) for move in rows[name]]
    return shown.set_axis([""] * len(rows))


def rate(wins: int, games: int) -> str:
    """A sampled win rate and its 95% interval, to the digits that it has earned."""
    if not games:
        return "no rate"
    low, high = map(float, wilson(wins, games))
    digits = max(0, int(-np.floor(np.log10(100 * (high - low) / 2))))
    return f"{wins / games:.{digits}%} ({low:.{digits}%} to {high:.{digits}%})"


def agrees(wins: Any, games: Any, chance: Any) -> bool:
    """Whether sampled counts fit exact chances. Luck alone fails this once in a billion."""
    chance = np.clip(chance, 0, 1)
    tail = np.minimum(binom.cdf(wins, games, chance), binom.sf(wins - 1, games, chance))
    return bool(np.all(tail > 0.5e-9 / np.size(tail)))


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
