"""What `match` and `race` share: the checks on a user's turn, and on the size of the work."""

from collections.abc import Iterable, Mapping
from math import gcd
from typing import Any

import numpy as np

from dicelab.analysis import goals
from dicelab.analysis.exact import Solution, solve
from dicelab.analysis.strategy import StrategyLike, as_strategy
from dicelab.cores import cores
from dicelab.engines.turns import Turn, with_like_rolls_merged
from dicelab.games.game import Game
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.refusals import Refusal, one_of, show, whole
from dicelab.rules import Rules
from dicelab.table import Array

MOST_PLAYERS = 8
MOST_SECONDS, MOST_BYTES = 600, 2e9


def score_name(turn: Rules, score: str | None) -> str:
    """What counts a turn, once it is clear that this can be one."""
    if not isinstance(turn, ShutTheBox | Game) or turn.players > 1:
        raise Refusal(f"A turn is a ShutTheBox(), or a Game for one player, and not {show(turn)}.")
    table = turn.table
    if table.cuts is not None:
        looping = turn.position(table.on_loop.argmax() if table.on_loop.any() else table.start)
        raise Refusal(
            f"This turn has a loop, which it can enter from {show(looping)}: return the same "
            "position for a roll that changes nothing, and keep the turn's total in the position."
        )
    if table.gains.any():
        raise Refusal(
            "This turn has a Gain: keep the turn's total in the position, and give it to the End."
        )
    own = "sum" if isinstance(turn, ShutTheBox) else turn.objective
    if score is None and own not in turn.scores:
        raise Refusal(
            'This turn does not say which way its scores count: give score="points" if high ones '
            'are good, or score="penalty" if low ones are.'
        )
    return one_of("score", score or own, turn.scores)


def scores_of(turn: Rules, score: str) -> Array:
    """Of each end, as Python's own integers."""
    scores = turn.score(score)[turn.table.ended].tolist()
    for own in set(scores):
        if own % 1:
            raise Refusal(
                f"This turn can score {show(own)}, and scores must be whole: multiply them all by "
                "one number."
            )
    return np.array([int(own) for own in scores], object)


def common_factor(scores: Iterable[int]) -> int:
    return gcd(*scores) or 1


def is_for_points(score: str) -> bool:
    return goals.measure_of(score).sign == goals.GREATEST


def as_turn(rules: Rules, outcome: Array) -> Turn:
    """Only a game that a user wrote is worth searching for rolls that play alike."""
    table = with_like_rolls_merged(rules.table) if rules.walked else rules.table
    return Turn(table, outcome, cores())


def fixed_odds(
    turn: Rules, score: str, players: int, fixed: Mapping[int, StrategyLike] | None
) -> dict[int, Array]:
    """For each seat that follows a strategy, its odds."""
    if not isinstance(fixed, Mapping | None) or not set(fixed or ()) <= set(range(players)):
        raise Refusal(
            f"fixed gives a strategy for seats from 0 to {players - 1}, such as "
            "fixed={1: hold_at_20}."
        )
    played = {int(seat): as_strategy(turn, own, score) for seat, own in (fixed or {}).items()}
    for strategy in played.values():
        strategy.check(turn.table.start)
    return {seat: strategy.odds for seat, strategy in played.items()}


def check_size(what: str, turn: Turn, solved: int, numbers: int, remedy: str) -> None:
    """For work that solves the turn so many times, and holds so many numbers at once."""
    if solved > MOST_SECONDS / turn.seconds:
        excess = f"take more than about {MOST_SECONDS // 60} minutes"
    elif 8 * numbers > MOST_BYTES:
        excess = f"need more than {MOST_BYTES / 1e9:g} GB"
    else:
        return
    raise Refusal(f"This {what} would {excess}, which is the limit. {remedy}")


def whole_numbers(name: str, numbers: Any, example: str) -> tuple[int, ...]:
    if isinstance(numbers, str) or not isinstance(numbers, Iterable):
        raise Refusal(f"{name} is a list of {example}, not {numbers!r}.")
    return tuple(whole(f"Each of {name}", number, -(10**300)) for number in numbers)


def played_for(turn: Rules, payoffs: Array) -> Solution:
    """Best play for a payoff at each end. A dict's own method can be pickled, unlike a lambda."""
    return solve(turn, dict(zip(turn.ends, payoffs.tolist(), strict=True)).__getitem__)
