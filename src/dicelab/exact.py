"""Exact answers: what a strategy is worth, and what the best one is."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dicelab.engines import passes
from dicelab.strategy import Strategy, StrategyLike, as_strategy, goal, table_for
from dicelab.table import Array, Game, table_of


@dataclass(frozen=True)
class Solution:
    rules: Game
    objective: str
    worst: bool
    start: Any
    value: float | Fraction
    _values: Array = field(repr=False, compare=False)

    @property
    def _sign(self) -> int:
        return goal(self.rules, self.objective, self.worst)[1]

    @property
    def _tie(self) -> float:
        return 0.0 if isinstance(self.value, Fraction) else passes.TIE

    @cached_property
    def strategy(self) -> Strategy:
        """Where moves tie, it takes the first."""
        table = self.rules.table
        odds = passes.first_best(table, (self._sign * self._values)[table.target], self._tie)
        return Strategy("worst" if self.worst else "optimal", self.rules, odds)

    def value_at(self, position: Any) -> float | Fraction:
        """What a position is worth before the dice are thrown."""
        return self._values.item(self.rules.locate(position))

    def advise(self, position: Any, roll: Any = None) -> pd.DataFrame:
        """The rival moves, ranked: each one's Value, its Cost against the first, and any Tie.

        Leave the roll out to ask whether to throw one die, where the rules allow that choice.
        """
        table, sign = self.rules.table, self._sign
        group = self.rules.find_group(position, roll)
        value = self._values[table.target[table.moves(group)]]
        tied = (abs(value[:, None] - value) <= self._tie * abs(value)).astype(bool)
        merit = sign * value[tied.argmax(axis=1)]  # rounding must not tell tied moves apart
        advice = pd.DataFrame(
            {
                "Move": pd.Series(self.rules.situation(group)[2], dtype=object),
                "Value": value,
                "Cost": merit.max() - merit,
                "Best": merit == merit.max(),
                "Tie": tied.sum(axis=1) > 1,
            }
        )
        advice.attrs["rules"] = repr(self.rules)
        return advice.sort_values("Cost", kind="stable", ignore_index=True)


def solve(
    game: Game, objective: str = "win", start: Any = None, exact: bool = False, worst: bool = False
) -> Solution:
    """Best play, or the worst, from every position. `.value` is that of `start`."""
    table, origin = table_for(game, "optimal", exact), origin_of(game, start)
    values = passes.values(table, *goal(game, objective, worst), exact)
    return Solution(game, objective, worst, start, values.item(origin), values)


def evaluate(
    game: Game,
    strategy: StrategyLike = "optimal",
    objective: str = "win",
    start: Any = None,
    exact: bool = False,
) -> float | Fraction:
    """A strategy's chance to win, or its expected final score: a Fraction if `exact`."""
    if strategy in ("optimal", "worst"):
        return solve(game, objective, start, exact, worst=strategy == "worst").value
    table, origin = table_for(game, strategy, exact), origin_of(game, start)
    score, _ = goal(game, objective)
    played = as_strategy(game, strategy)
    value = passes.values(table, score, played.odds, exact).item(origin)
    if np.isnan(float(value)):
        played.check(origin)
    return value


def origin_of(game: Game, start: Any) -> int:
    """The number of a user's `start`, where None is the usual opening position."""
    table = table_of(game)
    return table.start if start is None else game.locate(start)
