"""The figures that our notebooks report, and the articles' values for them, from figures.csv.

Corke's final win rate has two rows there: his own "about 17%", and the two further digits that
follow from his table of first rolls, which is in first_rolls.csv, as the notebook which_test shows.
"""

import csv
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

ARTICLE_SETTINGS: dict[str, dict[str, Any]] = {
    "1_strategies": {"games": 100_000},
    "2_random_play": {"games": 5_000_000},
    "3_culling": {"boosts": [50, 500, 1000]},
    "4_final_run": {"games": 5_000_000, "strategy_file": ""},
    "5_audit": {"strategy_file": ""},
}


class Figure(NamedTuple):
    key: str
    notebook: str
    label: str
    article: Any  # None for what the articles do not report
    source: str  # where the article's value stands
    # "exact"; "rate", one simulation's; "study", which varies with the whole study; "count", which
    # does too, and so much that it is luck if two runs agree; "timing"; or "follows", for one that
    # only restates another
    kind: str
    style: str
    rounding: float  # how far the article's own rounding may have moved its value
    headline: str  # "yes" for the few that are read at a glance

    @property
    def is_rate(self) -> bool:
        return self.style.endswith("%}")

    def show(self, value: Any) -> str:
        if value is None:
            return "none"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else self.style.format(value)

    @property
    def is_rough(self) -> bool:
        """Whether the article gives it only as "about" so much."""
        return self.rounding > 0.001

    def show_article(self) -> str:
        return f"about {100 * self.article:g}%" if self.is_rough else self.show(self.article)


def _figure(row: dict[str, Any]) -> Figure:
    with suppress(ValueError):  # words stay words
        row["article"] = json.loads(row["article"] or "null")
    row["rounding"] = float(row["rounding"] or 0)
    return Figure(**row)


_LINES = Path(__file__).with_suffix(".csv").read_text("utf-8").splitlines()
FIGURES = [_figure(row) for row in csv.DictReader(_LINES)]
BY_KEY = {figure.key: figure for figure in FIGURES}  # of two rows for one key, the later
NOTEBOOKS = dict.fromkeys(figure.notebook for figure in FIGURES)
HEADLINES = {figure.label for figure in FIGURES if figure.headline}


def measured(summaries: dict[str, Any]) -> dict[str, tuple[str, Any]]:
    """By key, each figure that our notebooks hold: the first to hold it, and its value."""
    found = dict[str, tuple[str, Any]]()
    for name in filter(summaries.get, NOTEBOOKS):
        if summaries[name]["rules"]:  # or else it is a user's, of the same name
            own = summaries[name]["figures"] | summaries[name]["timings"]
            found = {key: (name, own[key]) for key in own} | found
    return {key: found[key] for key in BY_KEY if key in found}


def reported(*keys: str) -> dict[str, Any]:
    """The articles' values for some headline figures, such as "rows_left"."""
    return {key: BY_KEY[key].article for key in keys}


def first_rolls() -> Any:
    """Corke's final run by its first roll, from the opening of his Part 5, which leaves out the 2.

    His wins are the rates that he prints times his games.
    """
    import pandas as pd  # which a report of a user's own notebook need not wait for

    return pd.read_csv(Path(__file__).with_name("first_rolls.csv"), index_col="TotalRolled")
