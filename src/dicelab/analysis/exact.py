"""Exact answers: what a strategy is worth, and what the best one is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.goals import Goal, Objective, goal, refuse_trap
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy
from dicelab.checks import flag
from dicelab.engines import passes
from dicelab.rules import Rules, table_of
from dicelab.table import Array


@dataclass(frozen=True)
class Solution:
    rules: Rules
    objective: Objective
    worst: bool
    start: Any
    value: float | Fraction
    _values: Array = field(repr=False, compare=False)
    _goal: Goal = field(repr=False, compare=False)
    _odds: Callable[[], Array] = field(repr=False, compare=False)

    @cached_property
    def strategy(self) -> Strategy:
        """Where moves tie, it takes the first; with loops, one that does not stall."""
        return Strategy("worst" if self.worst else "optimal", self.rules, self._odds())

    def value_at(self, position: Any) -> float | Fraction:
        """What a position is worth before the dice are thrown."""
        return _defined(self.rules, self._values, self.rules.locate(position))

    def advise(self, position: Any, roll: Any = None) -> pd.DataFrame:
        """The rival moves, ranked: each one's Value, its Cost against the first, and any Tie.

        Leave the roll out to ask whether to throw one die, where the rules allow that choice.
        """
        table, group = self.rules.table, self.rules.find_group(position, roll)
        _defined(self.rules, self._values, table.owner[group])
        moves = np.array(table.moves(group))
        if table.cuts is not None:  # of tied moves, one that makes progress comes first
            moves = moves[np.argsort(-self.strategy.odds[moves], kind="stable")]
        value = self._values[table.target[moves]]
        known = np.flatnonzero(value == value)  # a move into a trap has no value
        some = value[known]
        tied = (abs(some[:, None] - some) <= self._goal.tie * abs(some)).astype(bool)
        # Rounding must not tell tied moves apart.
        sign = int(passes.signs(table, self._goal.sign)[table.owner[group]])
        merit = sign * some[tied.argmax(axis=1)]
        cost, tie = np.full(len(moves), np.inf, value.dtype), np.zeros(len(moves), bool)
        cost[known], tie[known] = merit.max() - merit, tied.sum(axis=1) > 1
        named = pd.Series(map(self.rules.read_move, table.action[moves].tolist()), dtype=object)
        advice = pd.DataFrame(
            {"Move": named, "Value": value, "Cost": cost, "Best": cost == 0, "Tie": tie}
        )
        advice.attrs["rules"] = repr(self.rules)
        return advice.sort_values("Cost", kind="stable", ignore_index=True)


def solve(
    game: Rules,
    objective: Objective = "win",
    start: Any = None,
    exact: bool = False,
    worst: bool = False,
) -> Solution:
    """Best play, or the worst, from every position. `.value` is that of `start`.

    The objective is "win", "rolls", one of the game's scores, or a payoff function of its end.
    """
    worst = flag("worst", worst)
    aim = goal(game, objective, worst, flag("exact", exact))
    origin, (values, odds) = origin_of(game, start), aim.best()
    return Solution(
        game, objective, worst, start, _defined(game, values, origin), values, aim, odds
    )


def evaluate(
    game: Rules,
    strategy: StrategyLike = "optimal",
    objective: Objective = "win",
    start: Any = None,
    exact: bool = False,
) -> float | Fraction:
    """A strategy's chance to win, or its mean by another objective: a Fraction if `exact`."""
    if isinstance(strategy, str) and strategy in ("optimal", "worst"):
        return solve(game, objective, start, exact, worst=strategy == "worst").value
    if exact := flag("exact", exact):
        table_of(game, "fractions")
    played, origin = as_strategy(game, strategy), origin_of(game, start)
    value = goal(game, objective, exact=exact).values(played.odds).item(origin)
    if value != value:
        played.check_ends(origin, "this mean")
    return value


def _defined(game: Rules, values: Array, number: int) -> float | Fraction:
    if values[number] != values[number]:
        table, unknown = game.table, values != values
        refuse_trap(game, table.reached(unknown[table.target], number), "this mean")
    return values.item(number)


def origin_of(game: Rules, start: Any) -> int:
    """The number of a user's `start`, where None is the usual opening position."""
    table = table_of(game)
    return table.start if start is None else game.locate(start)
