"""What is being played for, and what each position is worth by that measure.

A user names an *objective*, and the engines get an `Aim`. Everywhere else, a *goal* is a race's
total to reach. This module keeps its name because stored solutions refer to it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from dicelab.engines import passes
from dicelab.engines.loops import chains, policy
from dicelab.engines.passes import Aim, Worth
from dicelab.engines.simulation.scores import Scoring
from dicelab.games.chance import without_chance
from dicelab.reals import is_finite
from dicelab.refusals import Refusal, blame, show
from dicelab.rules import Objective, Pickled, Rules, need_rules, need_short, table_of
from dicelab.table import MOST_PYTHON_MOVES, Array, Table

LARGEST_EXACT_LOOP, MOST_EXACT_LOOPED = 200, 5_000  # positions
WAY_OUT = 'give the game or the strategy a way out, or evaluate "win".'
LARGEST_SCORE = 1e280  # leaves room to multiply by a weight
GREATEST, LEAST = 1, -1


class Measure(NamedTuple):
    """What an objective measures, and which way a player wants it."""

    sign: int
    words: str


MEASURES = {
    "win": Measure(GREATEST, "chance to win"),
    "points": Measure(GREATEST, "mean score"),
    "penalty": Measure(LEAST, "mean score"),
    "sum": Measure(LEAST, "mean sum"),
    "count": Measure(LEAST, "mean count"),
    "digits": Measure(LEAST, "mean digits"),
    "rolls": Measure(LEAST, "mean number of rolls"),
}
PAYOFF = Measure(GREATEST, "mean payoff")


@dataclass(eq=False)
class Best:
    """Best play. Few callers need more than its values, so the rest is worked out on demand."""

    table: Table
    aim: Aim
    value: Array
    _worth: Worth | None = None
    _odds: Array | None = None
    offered: Array | None = None  # for each move, if some are not allowed

    def worth(self) -> Worth:
        if self._worth is None:
            self._worth = passes.with_size(self.table, self.aim.score, self.value, self.aim.sign)
        return self._worth

    def odds(self) -> Array:
        if self._odds is not None:
            return self._odds.copy()
        best = passes.best_moves(self.table, self.worth(), self.aim.sign)
        return passes.first_best(self.table, best)


class Aimed(Pickled):
    """A result that says what was played for."""

    objective: Objective

    @property
    def aim(self) -> str:
        """Such as "the least mean score"."""
        return describe_aim(self.objective)


def chosen(game: Rules, objective: Objective | None) -> Objective:
    """The objective that a call names, or else the game's own."""
    need_rules(game)
    game.check_objective(objective)
    if objective := objective or game.objective:
        return objective
    raise Refusal(
        "This game has scores, and does not say what it is played for. Give Game(objective=...), "
        'or this call, one of: "points" for the greatest mean score, "penalty" for the least, '
        '"win" or "rolls".'
    )


def aim_for(game: Rules, objective: Objective, worst: bool = False, exact: bool = False) -> Aim:
    if exact:
        check_exact(game)
    table = table_of(game)
    sign = measure_of(objective).sign * (-1 if worst else 1)
    kind = Fraction if exact else float
    try:
        score = passes.as_kind(scores(game, objective, kind), kind)
        too_large = not exact and abs(score).max() > LARGEST_SCORE
    except OverflowError:
        too_large = True
    if too_large:
        raise _too_large(game, "A score or a mean here")
    if objective in ("win", "rolls"):
        return Aim(score, sign, 1 if objective == "win" else -1, objective == "rolls", False)
    return Aim(score, sign, sign, True, bool(score[table.gains].any()))


def scores(game: Rules, objective: Objective, kind: type = float) -> Array:
    """What each position adds to the result, as the game or the user gave it."""
    table = game.table
    if callable(objective):
        refuse_gains(game, "A payoff function")
        score = np.zeros(len(table.won), object)
        with without_chance("The payoff function", "have it return a mean"):
            score[table.ended] = [_pay(objective, end) for end in game.ends]
        return score
    if objective == "rolls":
        throws = table.thrown * (table.ways + table.wasted)
        return passes.ratios(throws, np.maximum(table.ways, 1), kind)
    return table.won if objective == "win" else game.score(objective) * (table.ended | table.gains)


def scoring(game: Rules, objective: Objective) -> Scoring:
    """As `scores`, but for a played game, whose wasted rolls are drawn and not averaged."""
    table = game.table
    if objective != "rolls":
        return Scoring(aim_for(game, objective).score, np.zeros(len(table.won)))
    with np.errstate(divide="ignore"):
        return Scoring(table.thrown.astype(float), -1 / np.log1p(-passes.counting_chance(table)))


def name_of(objective: Objective) -> str:
    if callable(objective):
        return f"function {getattr(objective, '__name__', '')}"
    return objective


def measure_of(objective: Objective) -> Measure:
    """A payoff function may also come as `name_of` writes it, which is all that a file keeps."""
    return MEASURES.get(objective, PAYOFF) if isinstance(objective, str) else PAYOFF


def describe_aim(objective: Objective | None, worst: bool = False) -> str:
    """Such as "the least mean score"."""
    if objective is None:
        return ""
    sign, words = measure_of(objective)
    return f"the {'greatest' if (sign == GREATEST) != worst else 'least'} {words}"


def values(table: Table, aim: Aim, odds: Array) -> Array:
    """What each position is worth under a strategy."""
    if table.cuts is None:
        return passes.values(table, aim.score, odds)
    return chains.values(table, aim.score, odds, aim.must_end)


def visits(table: Table, odds: Array, start: int, kind: type = float) -> Array:
    if table.cuts is None:
        return passes.visits(table, passes.chances(table, odds, kind), start)
    return chains.visits(table, odds, start, kind)


def best_play(game: Rules, aim: Aim, table: Table | None = None) -> Best:
    """`table` is the game's own, or that with one player's moves fixed."""
    if table is None and aim.gains and game.table.second is not None:
        looping = game.table.gains & game.table.on_loop
        if looping.any():
            number = looping.argmax()
            raise Refusal(
                f"The gain on the way to {show(game.position(number))} lies on a loop, which two "
                "players could go round for ever: put the running score into the position."
            )
    own = table or game.table
    if own.cuts is not None:
        worth, odds = policy.best_play(own, aim)
        return Best(own, aim, worth.value, worth, odds)
    return Best(own, aim, passes.values(own, aim.score, aim.sign))


def defined(game: Rules, value: Array, number: int) -> Any:
    """One position's value, or a refusal that says why it has none."""
    table = game.table
    own = value.item(number)
    if own != own:
        refuse_trap(game, table.reached((value != value)[table.target], number), "this mean")
    if abs(own) == np.inf and not table.gains.any():
        raise _too_large(game, "This mean")
    if abs(own) == np.inf:
        source = np.flatnonzero(table.reached((value == own)[table.target], number))[0]
        raise Refusal(
            f"The best score has no bound, as play can go round and round through "
            f"{show(game.position(source))} and do better each time: limit the rounds, or give "
            "each a risk."
        )
    return own


def refuse_trap(game: Rules, trapped: Array, purpose: str, remedy: str = WAY_OUT) -> None:
    if trapped.any():
        number = trapped.argmax()
        raise Refusal(
            f"Play can go on for ever from {show(game.position(number))}, so {purpose} is "
            f"undefined: {remedy}"
        )


def refuse_gains(game: Rules, purpose: str) -> None:
    if game.table.gains.any():
        raise Refusal(
            f"{purpose} sees only how a game ends, and this one has gains on the way: put the "
            'running score into the position, or play for "points" or "penalty".'
        )


def _pay(payoff: Callable[[Any], Any], end: Any) -> Any:
    try:
        paid = payoff(end)
        if not is_finite(paid := paid.item() if isinstance(paid, np.generic) else paid):
            raise Refusal(f"it returned {show(paid)}, and a payoff is a finite number.")
    except Exception as error:
        raise blame(error, f"The payoff of {show(end)}") from error
    return paid


def _too_large(game: Rules, what: str) -> Refusal:
    remedy = "Pass exact=True."
    try:
        check_exact(game)
    except Refusal:
        remedy = "This game is too large for fractions, so make its scores or its length smaller."
    return Refusal(f"{what} is too large for a float. {remedy}")


def check_exact(game: Rules) -> None:
    """Refuse a game that is too large to solve in fractions."""
    game.check_size(MOST_PYTHON_MOVES, "fractions")
    if game.table.cuts is None:
        return need_short(game.table, "fractions")
    sizes = np.diff(game.table.cuts)
    if sizes.max() > LARGEST_EXACT_LOOP or sizes[sizes > 1].sum() > MOST_EXACT_LOOPED:
        raise Refusal(
            f"This game has {sizes[sizes > 1].sum():,} positions on loops, {sizes.max():,} in the "
            f"largest, and the limits for fractions are {MOST_EXACT_LOOPED:,} and "
            f"{LARGEST_EXACT_LOOP}. Leave out exact=True."
        )
