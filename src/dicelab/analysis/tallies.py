"""A tally in two forms: the DataFrame that a user sees, and arrays with an entry for each row.

A tally of wins has `Counts`. One for any other objective has `Means`, and a column that names it.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.space import need_columns, need_distinct, read_flags
from dicelab.engines.simulation.scores import Moments
from dicelab.refusals import Refusal, one_of
from dicelab.rules import Objective
from dicelab.table import Array


class Counts(NamedTuple):
    uses: Array
    wins: Array
    in_play: Array

    @property
    def estimate(self) -> Array:
        """NaN for an unused row."""
        return self.wins / np.where(self.uses, self.uses, np.nan)

    def plus(self, more: "Counts") -> "Counts":
        return Counts(self.uses + more.uses, self.wins + more.wins, self.in_play)

    def columns(self) -> dict[str, Array]:
        return {"Occurrences": self.uses, "TimesWin": self.wins, "WinRate": self.estimate}


class _Means(NamedTuple):
    uses: Array
    mean: Array
    squares: Array
    least: Array  # that can be scored from the row on; NaN for an unused one
    most: Array
    in_play: Array


class Means(_Means):
    def __new__(cls, uses: Array, mean: Array, squares: Array, *rest: Array) -> "Means":
        if len(rest) == 1:  # a pickle from 1.3.0 has no least and most
            rest = *_guess_extremes(mean, Moments(uses, mean, squares).sd), *rest
        return super().__new__(cls, uses, mean, squares, *rest)

    @property
    def moments(self) -> Moments:
        return Moments(self.uses, self.mean, self.squares)

    @property
    def estimate(self) -> Array:
        """NaN for an unused row."""
        return np.where(self.uses, self.mean, np.nan)

    def plus(self, more: "Means") -> "Means":
        span = np.fmin(self.least, more.least), np.fmax(self.most, more.most)
        return Means(*self.moments.plus(more.moments), *span, self.in_play)

    def columns(self) -> dict[str, Array]:
        spread = {"SD": self.moments.sd, "Least": self.least, "Most": self.most}
        return {"Occurrences": self.uses, "Mean": self.estimate} | spread


Tally: TypeAlias = Counts | Means


def with_aim(rows: pd.DataFrame, objective: Objective) -> pd.DataFrame:
    """The rows, saying what was played for. It takes a column to survive a CSV file."""
    rows = rows.assign(**({} if objective == "win" else {"Objective": goals.name_of(objective)}))
    rows.attrs["aim"] = goals.describe_aim(objective)
    return rows


def objective_of(tally: pd.DataFrame) -> str:
    """The name of what a tally was played for."""
    need_columns(tally, "RivalGroup", "Occurrences")
    if "TimesWin" in tally or "Mean" not in tally:
        return "win"
    need_columns(tally, "Objective")
    # A stored tally may have "score" for "penalty".
    names = [{"score": "penalty"}.get(name, str(name)) for name in tally.Objective.unique()]
    if len(names) != 1:
        raise Refusal(f"A tally has rows for one Objective, and this has {names}. Keep just one.")
    (name,) = names
    return name if name.startswith("function") else one_of("Objective", name, goals.MEASURES)


def read_tally(tally: pd.DataFrame) -> Tally:
    is_of_wins = objective_of(tally) == "win"
    need_columns(tally, *(["TimesWin"] if is_of_wins else ["Mean", "SD"]))
    need_distinct(tally)

    def numbers(name: str) -> Array:
        return pd.to_numeric(tally[name], errors="coerce").to_numpy(float, na_value=np.nan)

    uses = numbers("Occurrences")
    sound = (uses >= 0) & (uses % 1 == 0) & (numbers("RivalGroup") % 1 == 0)
    in_play = read_flags(tally.InPlay) if "InPlay" in tally else np.ones(len(tally), bool)
    if is_of_wins:
        wins = numbers("TimesWin")
        if not (sound & (wins >= 0) & (wins <= uses) & (wins % 1 == 0)).all():
            raise Refusal("Every row needs whole numbers with 0 <= TimesWin <= Occurrences.")
        return Counts(uses.astype(np.int64), wins.astype(np.int64), in_play)
    mean = np.where(uses > 0, numbers("Mean"), 0)
    sd = np.where(uses > 1, numbers("SD"), 0)
    if not (sound & np.isfinite(mean) & (sd >= 0)).all():
        raise Refusal(
            "Every row needs a whole number of Occurrences, a Mean if it was used, and an SD of 0 "
            "or more if it was used twice."
        )
    if {"Least", "Most"} <= set(tally):
        least, most = numbers("Least"), numbers("Most")
    else:
        least, most = _guess_extremes(mean, sd)
    return Means(uses.astype(np.int64), mean, sd**2 * (uses - 1), least, most, in_play)


def _guess_extremes(mean: Array, sd: Array) -> tuple[Array, Array]:
    """The whole tally's range stands in; but of a score that never varied, nothing is known."""
    sd = np.nan_to_num(sd)
    return np.where(sd > 0, (mean - sd).min(), np.nan), np.where(sd > 0, (mean + sd).max(), np.nan)
