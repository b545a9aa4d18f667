"""Several players, who take turns until somebody reaches a goal."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import multiplayer
from dicelab.analysis.exact import Solution
from dicelab.analysis.multiplayer import SITS_OUT, Contest, seats
from dicelab.analysis.race.plan import Plan, with_a_high_enough_cap
from dicelab.analysis.strategy import strategy_name
from dicelab.engines.habits import Habit, Preferences
from dicelab.engines.races import Course, banked
from dicelab.engines.turns import Turn
from dicelab.refusals import Refusal, fixed_seats, need_signature, one_of, whole
from dicelab.rules import Rules
from dicelab.table import Array

FINISHES = "at once", "round", "last turn"


@dataclass(frozen=True, eq=False)
class Race(Contest):
    """What `race` returns: each seat's `.shares`, and how to play from any totals."""

    rules: Rules
    goal: int
    players: int
    score: str
    finish: str
    opening: int = field(default=0, kw_only=True)
    fixed: dict[int, str] | None = field(default=None, kw_only=True)
    shares: tuple[float, ...]  # each seat's share of the win
    regret: float  # the most that a free seat could gain by playing any one turn otherwise
    _unit: int = field(repr=False)  # the scores' common factor
    _outcome: Array = field(repr=False)  # of each end
    _course: Course = field(repr=False)
    # For each fixed seat: its habit, or the course of the race with nobody fixed.
    _habits: dict[int, Habit | Course] | None = field(default=None, repr=False)
    _can_open: Array | None = field(default=None, repr=False)

    def shares_at(self, totals: Iterable[int], seat: int = 0) -> tuple[float, ...]:
        """Each seat's share, with these totals by seat, and this seat to play."""
        by_seat, playing = self._read(totals, seat)
        shares = self._course.shares_at(seat, self._in_order(seat, by_seat)[0], playing)
        return tuple(np.roll(shares, seat).tolist())

    def turn(self, totals: Iterable[int], seat: int = 0) -> Solution:
        """How this seat plays, with these totals by seat."""
        by_seat, playing = self._read(totals, seat)
        if self._playing(seat, by_seat)[0] in (0, SITS_OUT):
            raise Refusal(f"With those totals, seat {seat} has no turn to play. Check them.")
        (payoffs,) = self._course.payoffs(seat, self._in_order(seat, by_seat), playing)
        offered = self._turn().offered(self.rules.table) if by_seat[0, seat] == 0 else None
        preferences = self._preferences(seat, by_seat, playing)
        return self._solution(preferences, payoffs[self._outcome], offered)

    def value_at(self, position: Any, totals: Iterable[int], seat: int = 0) -> float:
        """The share of the player whose turn it is, before the dice are thrown."""
        return float(self.turn(totals, seat).value_at(position))

    def advise(
        self, position: Any, roll: Any, totals: Iterable[int], seat: int = 0
    ) -> pd.DataFrame:
        """The rival moves, ranked by the share of the win that they leave."""
        return self.turn(totals, seat).advise(position, roll)

    def _read(self, totals: Iterable[int], seat: int) -> tuple[Array, int]:
        """A user's totals, as one case; and how many have a turn still to come."""
        course = self._course
        whole("seat", seat, 0, self.players - 1)
        totals = multiplayer.whole_numbers("totals", totals, "the seats' totals, such as (0, 200)")
        if len(totals) != self.players or any(own < 0 or own % self._unit for own in totals):
            raise Refusal(
                f"Give a total for each of the {self.players} seats, each a multiple of "
                f"{self._unit} and none negative, not {totals}."
            )
        by_seat = np.array([totals], object)
        in_order = self._in_order(seat, by_seat)
        playing = int(course.playing(seat, in_order)[0])
        if course.drops_out:
            is_possible = in_order.min() < course.goal
        else:
            is_possible = self.finish != "round" or playing >= course.still_to_play(seat)
            is_possible &= not playing or in_order.max() < course.shape[-1]
        if not is_possible:
            raise Refusal(f"No race has the totals {totals} with seat {seat} to play. Check them.")
        return by_seat, playing

    def _in_order(self, seat: int, totals: Array) -> Array:
        """From points by seat, to the course's units from the mover's on."""
        most = self._course.goal if self._course.drops_out else 2**62
        return np.roll(np.minimum(totals // self._unit, most).astype(int), -seat, axis=1)

    def _turn(self) -> Turn:
        return multiplayer.as_turn(self.rules, self._outcome, self._can_open)

    def _playing(self, number: int, totals: Array) -> Array:
        seat = number % self.players
        in_order = self._in_order(seat, totals)
        playing = self._course.playing(seat, in_order)
        return np.where((playing > 0) & (in_order[:, 0] >= self._course.goal), SITS_OUT, playing)

    def _banked(self, total: Array, score: Array) -> Array:
        return banked(total, score, self.opening)

    def _preferences(self, number: int, totals: Array, playing: int) -> Preferences:
        seat = number % self.players
        in_order = self._in_order(seat, totals)
        habit = (self._habits or {}).get(seat, self._course)
        if playing < self.players:  # once somebody has reached the goal, everybody plays their best
            habit = self._course
        if isinstance(habit, Habit):
            return habit.preferences(habit.way_at(in_order))
        payoffs = habit.payoffs(seat, in_order, playing)
        return self._turn().best_preferences(self.rules.table, payoffs, in_order[:, 0] == 0)


def race(
    turn: Rules | Callable[[int], Rules],
    goal: int,
    players: int = 2,
    score: str | None = None,
    finish: str = "at once",
    opening: int = 0,
    fixed: seats.Fixed | None = None,
) -> Race:
    """Players take turns until a total reaches the goal. For points that wins; for a penalty, it
    puts the player out.

    Returns `.shares`, `.shares_at`, `.advise`, `.value_at`, `.turn` and `.regret`. `dl.play`
    plays it.

    turn: a function from a cap to a `Game` for one player, whose turn ends once it has scored that
        much; we choose the cap. Or the turn itself: such a `Game`, or a `ShutTheBox(...)`
    goal: the total to reach
    players: from 2 to 8
    score: what counts a turn; by default "sum" for a box, and a Game's own objective
    finish: for points: "at once"; "round", if the later seats finish that round; or "last turn",
        if everybody else has one more. After those two, the best total wins
    opening: for points, the least score with which a player whose total is 0 may stop
    fixed: such as {1: strategy}, which holds that seat to it until the goal is in its grasp. Or
        give a function of the totals that returns a strategy; or an objective's name, to play
        each turn for that; or "optimal", for perfect play

    >>> round(dl.race(dl.ShutTheBox(one_die="low_sum"), goal=45).shares[0], 4)
    0.4019
    """
    goal = whole("goal", goal, 1)
    players = whole("players", players, 2, multiplayer.MOST_PLAYERS)
    one_of("finish", finish, FINISHES)
    opening = whole("opening", opening, 0, goal)
    settings = goal, players, score, finish, opening, fixed_seats(fixed, players)
    if not callable(turn) or isinstance(turn, type):
        plan = Plan(turn, *settings)
    else:
        need_signature("The function for a turn", turn, "cap")
        plan = with_a_high_enough_cap(lambda cap: Plan(turn(cap), *settings), goal, finish)
    solved = plan.solved
    return Race(
        plan.rules,
        goal,
        players,
        plan.score,
        finish,
        solved.shares,
        solved.regret,
        plan.unit,
        plan.turn.outcome,
        plan.course,
        solved.habits,
        plan.turn.can_open,
        opening=opening,
        fixed={seat: strategy_name(given) for seat, given in plan.fixed.items()},
    )
