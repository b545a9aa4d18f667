"""What is being played for, and what each position is worth by that measure."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from dicelab.checks import Refusal, as_fraction, is_finite, one_of
from dicelab.engines import loops, passes
from dicelab.games.walk import blame, show
from dicelab.rules import Rules, need_short, table_of
from dicelab.table import Array

Objective = str | Callable[[Any], Any]

LARGEST_EXACT_LOOP, MOST_EXACT_LOOPED = 200, 5_000  # positions


@dataclass(frozen=True, eq=False)
class Goal:
    rules: Rules
    score: Array  # what each position adds to the result; objects are fractions
    sign: int  # +1 if the first player wants it high
    finisher: int  # the sign of the side that has to end the game
    endless: float  # what endless play is worth

    @property
    def tie(self) -> float:
        return 0.0 if self.score.dtype == object else passes.TIE

    def values(self, odds: Array) -> Array:
        table = self.rules.table
        if table.cuts is None:
            return passes.values(table, self.score, odds)
        return loops.values(table, self.score, odds, self.endless)

    def best(self) -> tuple[Array, Callable[[], Array]]:
        """The values under best play, and a way to get its odds, which few callers need."""
        table = self.rules.table
        if table.cuts is not None:
            value, odds = loops.best_play(table, self.score, self.sign, self.finisher, self.endless)
            return value, odds.copy
        value = passes.values(table, self.score, self.sign)
        return value, partial(self._first_best, value)

    def _first_best(self, value: Array) -> Array:
        table = self.rules.table
        return passes.first_best(table, passes.merits(table, value, self.sign), self.tie)


def goal(game: Rules, objective: Objective, worst: bool = False, exact: bool = False) -> Goal:
    table = table_of(game, "fractions" if exact else None)
    if exact:
        _check_exact(game)
    if callable(objective):
        score = np.zeros(len(table.won), object)
        score[table.ended] = [
            _pay(objective, game.position(n)) for n in np.flatnonzero(table.ended)
        ]
    elif one_of("objective", objective, ("win", *game.scores, "rolls")) == "rolls":
        divide = passes.fractions if exact else np.divide
        score = divide(table.thrown * (table.ways + table.wasted), np.maximum(table.ways, 1))
    else:
        score = table.won if objective == "win" else game.score(objective) * table.ended
    sign = (1 if objective == "win" or callable(objective) else -1) * (-1 if worst else 1)
    score = np.array([*map(as_fraction, score.tolist())], object) if exact else score.astype(float)
    if objective == "win":
        return Goal(game, score, sign, 1, 0)
    return Goal(game, score, sign, -1 if objective == "rolls" else sign, np.nan)


def refuse_trap(game: Rules, trapped: Array, purpose: str) -> None:
    for number in np.flatnonzero(trapped)[:1]:
        raise Refusal(
            f"Play can go on for ever from {show(game.position(number))}, so {purpose} is "
            'undefined: give the game or the strategy a way out, or evaluate "win".'
        )


def _pay(payoff: Callable[[Any], Any], end: Any) -> Any:
    try:
        paid = payoff(end)
        if not is_finite(paid := paid.item() if isinstance(paid, np.generic) else paid):
            raise Refusal(f"it returned {show(paid)}, and a payoff is a finite number.")
    except Exception as error:
        raise blame(error, f"The payoff of {show(end)}") from error
    return paid


def _check_exact(game: Rules) -> None:
    if game.table.cuts is None:
        return need_short(game.table, "fractions")
    sizes = np.diff(game.table.cuts)
    if sizes.max() > LARGEST_EXACT_LOOP or sizes[sizes > 1].sum() > MOST_EXACT_LOOPED:
        raise Refusal(
            f"This game has {sizes[sizes > 1].sum():,} positions on loops, {sizes.max():,} in the "
            f"largest, and the limits for fractions are {MOST_EXACT_LOOPED:,} and "
            f"{LARGEST_EXACT_LOOP}. Leave out exact=True."
        )
