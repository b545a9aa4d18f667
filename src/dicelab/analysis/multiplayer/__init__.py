"""What `match` and `race` share: the checks on a user's turn and on the size of the work, and what
their results have in common. `seats` reads the seats that are fixed.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Set
from math import gcd
from typing import Any

import numpy as np

from dicelab.analysis import goals
from dicelab.analysis.exact import Solution
from dicelab.cores import cores
from dicelab.engines import passes
from dicelab.engines.habits import Preferences
from dicelab.engines.turns import Turn, with_like_rolls_merged
from dicelab.games.game import Game
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.refusals import Refusal, one_of, show, whole
from dicelab.rules import Rules
from dicelab.table import Array

MOST_PLAYERS = 8
MOST_SECONDS, MOST_BYTES = 600, 2e9
SITS_OUT = -1


class Contest(ABC):
    """A solved match or race.

    Its own methods take the `number` of a turn, from 0, and totals[case, seat] in points.
    """

    rules: Rules
    players: int
    score: str
    outright: bool | None = None
    # The name of each fixed seat's strategy. A result that was stored by 3.0.0 does not know.
    fixed: dict[int, str] | None = None
    aim = "the greatest share of the win"

    @abstractmethod
    def _playing(self, number: int, totals: Array) -> Array:
        """How many have a turn still to come: 0 if the game is over; SITS_OUT if the mover does."""

    @abstractmethod
    def _preferences(self, number: int, totals: Array, playing: int) -> Preferences:
        """How the mover plays."""

    @abstractmethod
    def _banked(self, total: Array, score: Array) -> Array:
        """The mover's total after the turn."""

    def _solution(
        self, preferences: Preferences, payoffs: Array, offered: Array | None = None
    ) -> Solution:
        """One case's turn, for a payoff at each end, valued as the mover plays it."""
        table = self.rules.table
        # A dict's own method can be pickled, unlike a lambda.
        objective = dict(zip(self.rules.ends, payoffs.tolist(), strict=True)).__getitem__
        aim = goals.aim_for(self.rules, objective)
        odds = preferences.odds_in(table, 0)
        value = passes.values(table, aim.score, odds)
        played = goals.Best(table, aim, value, None, odds, offered)
        return Solution(self.rules, objective, False, None, value.item(table.start), played)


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


def as_turn(rules: Rules, outcome: Array, can_open: Array | None = None) -> Turn:
    """Only a game that a user wrote is worth searching for rolls that play alike."""
    table = with_like_rolls_merged(rules.table) if rules.walked else rules.table
    return Turn(table, outcome, cores(), can_open)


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
    if isinstance(numbers, str | Mapping | Set) or not isinstance(numbers, Iterable):
        raise Refusal(f"{name} is a list of {example}, not {numbers!r}.")
    return tuple(whole(f"Each of {name}", number, -(10**300)) for number in numbers)
