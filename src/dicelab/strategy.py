"""A strategy: odds for each move against its rivals.

Names, functions, files and the optimum all become that one array, so all run at compiled speed.
The odds are integers, which keeps evaluation in fractions exact.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from dicelab.checks import one_of, proportion
from dicelab.engines import passes
from dicelab.space import moves_of, space_of
from dicelab.table import Array, Game, Table, table_of

Chooser = Callable[[Any, Any, tuple[Any, ...]], Any]


@dataclass(frozen=True, eq=False)
class Strategy:
    """It may have no move at all for a choice that it never reaches."""

    name: str
    rules: Game
    odds: Array = field(repr=False)

    def __post_init__(self) -> None:
        table = self.rules.table
        self.odds[table.first_move[:-1][table.rivals == 1]] = 1  # forced moves need no telling
        self.odds.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        """Strategies are equal when they play alike wherever the rules let a game go."""
        if not isinstance(other, Strategy) or self.rules != other.rules:
            return False
        table = self.rules.table
        return not (self.odds != other.odds)[table.possible[table.source]].any()

    def rows(self) -> pd.DataFrame:
        """The rows of the game space that it plays: how often, and whether a game can get there."""
        table, space = self.rules.table, space_of(self.rules)
        total = table.group_sums(self.odds)[table.group[space.move]]
        rows = space.frame.assign(
            Probability=space.total(self.odds) / np.maximum(total, 1),
            Reachable=table.reached(self.odds > 0, table.start)[table.source[space.move]],
        )
        return rows[rows.Probability > 0]

    def gaps(self, starts: Array | int) -> Array:
        """The groups that can come up from `starts` and for which it has no move."""
        table = self.rules.table
        reached = table.reached(self.odds > 0, starts)
        return np.flatnonzero(reached[table.owner] & (table.group_sums(self.odds) == 0))

    def check(self, starts: Array | int) -> None:
        for group in self.gaps(starts)[:1]:
            position, roll, moves = self.rules.situation(group)
            raise ValueError(
                f"The strategy {self.name!r} has no move at {position} for the roll {roll!r}, "
                f"which can come up. Give it one of: {_listed(moves)}."
            )


StrategyLike = Strategy | str | Chooser


def table_for(game: Game, strategy: StrategyLike, exact: bool = False) -> Table:
    """The game's table, held to the lower size limit if plain Python is to do the work."""
    if exact or callable(strategy):
        return table_of(game, "fractions" if exact else "a strategy written in Python")
    return table_of(game)


def as_strategy(game: Game, strategy: StrategyLike, objective: str = "win") -> Strategy:
    table = table_for(game, strategy)
    if isinstance(strategy, Strategy):
        if strategy.rules != game:
            raise ValueError(
                f"This strategy is for {strategy.rules}, not {game}. Pass the rules that made it."
            )
        return strategy
    if callable(strategy):
        return Strategy(getattr(strategy, "__name__", "function"), game, _ask(game, strategy))
    one_of("strategy", strategy, ("optimal", "worst", "random", *game.strategies))
    if strategy == "random":
        odds = np.ones(len(table.target), np.int64)
    elif strategy in game.strategies:
        odds = passes.first_best(table, game.preference(strategy))
    else:
        score, sign = goal(game, objective, worst=strategy == "worst")
        merit = sign * passes.values(table, score, sign)
        odds = passes.first_best(table, merit[table.target], passes.TIE)
    return Strategy(strategy, game, odds)


def goal(game: Game, objective: str, worst: bool = False) -> tuple[Array, int]:
    """What each final position scores, and +1 to seek a high score or -1 a low one."""
    table = table_of(game)
    one_of("objective", objective, ("win", *game.scores))
    sign = 1 if (objective == "win") != worst else -1
    return table.won if objective == "win" else game.score(objective), sign


def from_rows(game: Game, rows: pd.DataFrame, name: str) -> Strategy:
    """Play the given rows of the game space, at equal odds where they are rivals."""
    odds = np.zeros(len(game.table.target), np.int64)
    odds[moves_of(game, rows)] = 1
    return Strategy(name, game, odds)


def mix(game: Game, first: StrategyLike, second: StrategyLike, share: float = 0.5) -> Strategy:
    """At every choice, follow `first` with probability `share`, and `second` otherwise.

    `share` is taken as the nearest fraction whose denominator is at most a million.
    """
    top, bottom = Fraction(proportion("share", share)).limit_denominator(10**6).as_integer_ratio()
    one, other = as_strategy(game, first), as_strategy(game, second)
    table = game.table
    one_total, other_total = table.group_sums(one.odds), table.group_sums(other.odds)
    if (one_total.astype(float) * other_total).max(initial=0) * bottom > 2**62:
        raise ValueError("This mixture of mixtures is too fine to hold. Use rounder shares.")
    if top in (0, bottom):
        return one if top else other
    odds = top * one.odds * other_total[table.group]
    odds += (bottom - top) * other.odds * one_total[table.group]
    odds //= np.maximum(np.gcd.reduceat(odds, table.first_move[:-1]), 1)[table.group]
    return Strategy(f"{top}/{bottom} {one.name}, else {other.name}", game, odds)


def _ask(game: Game, choose: Chooser) -> Array:
    """Put every real choice to a user's function, once."""
    table = game.table
    odds = np.zeros(len(table.target), np.int64)
    for group in np.flatnonzero(table.rivals > 1).tolist():
        position, roll, moves = game.situation(group)
        move = choose(position, roll, moves)
        if isinstance(move, list | set | frozenset | tuple | np.ndarray):
            move = tuple(sorted(move))
        if move not in moves:
            raise ValueError(
                f"The strategy chose {move!r} at {position} for the roll {roll!r}. "
                f"The legal moves are: {_listed(moves)}."
            )
        odds[table.first_move[group] + moves.index(move)] = 1
    return odds


def _listed(moves: tuple[Any, ...]) -> str:
    return ", ".join(map(repr, moves))
