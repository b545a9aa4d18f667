"""Exact answers: what a strategy is worth, and what the best one is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.exact.reply import best_reply
from dicelab.analysis.goals import Best, aim_for, defined
from dicelab.analysis.space import as_index
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy
from dicelab.engines import passes
from dicelab.refusals import fixed_seats, flag
from dicelab.rules import Objective, Pickled, Rules, table_of
from dicelab.table import Array


@dataclass(frozen=True)
class Solution(Pickled):
    """What `solve` returns: its `.value`, its `.strategy`, and advice for any position."""

    rules: Rules
    objective: Objective
    worst: bool
    start: Any
    value: float | Fraction
    _best: Best = field(compare=False)

    @property
    def aim(self) -> str:
        """What player 0 plays for, such as "the least mean score"."""
        return goals.describe_aim(self.objective, self.worst)

    def __repr__(self) -> str:
        start = "" if self.start is None else f" from {self.start!r}"
        return f"Solution of {self.rules}{start}: {self.aim} is {self.value}"

    @cached_property
    def strategy(self) -> Strategy:
        """Where moves tie, it takes the first; with loops, one that does not stall."""
        return Strategy("worst" if self.worst else "optimal", self.rules, self._best.odds())

    def value_at(self, position: Any) -> float | Fraction:
        """What a position is worth before the dice are thrown."""
        return defined(self.rules, self._best.value, self.rules.locate(position))

    def values(self) -> pd.Series:
        """`value_at` for every position; NaN where play might never end."""
        table_of(self.rules, "DataFrames and files")
        numbers = self.rules.named_positions()
        index = as_index(map(self.rules.position, numbers), self.rules.columns[0])
        values = pd.Series(self._best.value[numbers], index, name="Value")
        values.attrs.update(rules=repr(self.rules), aim=self.aim)
        return values

    def advise(self, position: Any, roll: Any = None) -> pd.DataFrame:
        """The rival moves, ranked: each one's Value, its Cost against the first, and any Tie.

        position: where the game stands
        roll: what was thrown; None for a choice without dice

        >>> dl.solve(dl.ShutTheBox()).advise((1, 2, 3, 4), roll=4).Move[0]
        (4,)
        """
        table = self.rules.table
        group = self.rules.find_group(position, roll)
        defined(self.rules, self._best.value, table.owner[group])
        moves = np.array(table.moves(group))
        if self._best.offered is not None:
            moves = moves[self._best.offered[moves]]
        if table.cuts is not None:  # of tied moves, one that makes progress comes first
            moves = moves[np.argsort(-self.strategy.odds[moves], kind="stable")]
        value, size = (part[table.target[moves]] for part in self._best.worth())
        known = np.flatnonzero(value == value)  # a move into a trap has no value
        sign = int(passes.signs(table, self._best.aim.sign)[table.owner[group]])
        cost = np.full(len(moves), np.inf, value.dtype)
        tie = np.zeros(len(moves), bool)
        cost[known], tie[known] = _costs(sign * value[known], size[known])
        named = pd.Series(map(self.rules.read_move, table.action[moves].tolist()), dtype=object)
        advice = pd.DataFrame(
            {"Move": named, "Value": value, "Cost": cost, "Best": cost == 0, "Tie": tie}
        )
        advice.attrs.update(rules=repr(self.rules), aim=self.aim)
        return advice.sort_values("Cost", kind="stable", ignore_index=True)


def solve(
    game: Rules,
    objective: Objective | None = None,
    start: Any = None,
    exact: bool = False,
    worst: bool = False,
    fixed: Mapping[int, StrategyLike] | None = None,
) -> Solution:
    """Perfect play from every position.

    Returns a solution with `.value`, `.strategy`, `.advise`, `.value_at` and `.values()`.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    objective: what is played for, such as "win" or "points"; by default the game's own
    start: a position; by default the opening one
    exact: whether to work in fractions
    worst: whether to play as badly as possible
    fixed: such as {1: strategy}, which holds that player to it, and finds the best reply

    >>> round(dl.solve(dl.ShutTheBox()).value, 4)
    0.0714
    """
    objective = goals.chosen(game, objective)
    worst = flag("worst", worst)
    aim = aim_for(game, objective, worst, flag("exact", exact))
    origin = origin_of(game, start)
    fixed = fixed_seats(fixed, 2)
    best = best_reply(game, objective, aim, fixed, origin) if fixed else goals.best_play(game, aim)
    return Solution(game, objective, worst, start, defined(game, best.value, origin), best)


def evaluate(
    game: Rules,
    strategy: StrategyLike = "optimal",
    objective: Objective | None = None,
    start: Any = None,
    exact: bool = False,
) -> float | Fraction:
    """A strategy's exact chance to win, or its mean by another objective.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    objective: what is played for, such as "win" or "points"; by default the game's own
    start: a position; by default the opening one
    exact: whether to work in fractions

    >>> dl.evaluate(dl.ShutTheBox(2, dice=1), "random", exact=True)
    Fraction(2, 9)
    """
    objective = goals.chosen(game, objective)
    if isinstance(strategy, str) and strategy in ("optimal", "worst"):
        return solve(game, objective, start, exact, worst=strategy == "worst").value
    if exact := flag("exact", exact):
        goals.check_exact(game)  # before a strategy is asked about millions of moves
    played = as_strategy(game, strategy, objective)
    origin = origin_of(game, start)
    aim = aim_for(game, objective, exact=exact)
    value = goals.values(game.table, aim, played.odds)
    if value[origin] != value[origin]:
        played.check_ends(origin, "this mean")
    return defined(game, value, origin)


def origin_of(game: Rules, start: Any) -> int:
    """The number of a user's `start`, where None is the usual opening position."""
    return game.table.start if start is None else game.locate(start)


def _costs(merit: Array, size: Array) -> tuple[Array, Array]:
    """How far each move is behind the best, and whether it ties. Rounding must not part them."""
    order = np.argsort(-merit, kind="stable")
    merit = merit[order]
    size = size[order]
    apart = merit[:-1] - merit[1:] > passes.tie_of(merit) * np.maximum(size[:-1], size[1:])
    leads = np.append(True, apart.astype(bool))
    rank = np.cumsum(leads) - 1
    back = np.argsort(order)
    return (merit[0] - merit[leads][rank])[back], (np.bincount(rank)[rank] > 1)[back]
