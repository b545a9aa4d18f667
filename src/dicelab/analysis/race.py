"""Several players, who take turns until somebody reaches a goal."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import multiplayer
from dicelab.analysis.exact import Solution
from dicelab.analysis.strategy import StrategyLike
from dicelab.engines import passes, races, rounds
from dicelab.engines.races import Course
from dicelab.engines.turns import chances_by
from dicelab.progress import progress
from dicelab.refusals import Refusal, one_of, whole
from dicelab.rules import Rules
from dicelab.table import Array, Table

FINISHES = "at once", "round", "last turn"
REPLIES = 4  # how often a standing is solved before it settles, about


@dataclass(frozen=True, eq=False)
class Race:
    rules: Rules
    goal: int
    players: int
    score: str
    finish: str
    shares: tuple[float, ...]  # each seat's share of the win
    regret: float  # the most that anyone could gain by playing any one turn otherwise
    _unit: int = field(repr=False)  # the scores' common factor
    _outcome: Array = field(repr=False)  # of each end
    _course: Course = field(repr=False)

    def shares_at(self, totals: Iterable[int], seat: int = 0) -> tuple[float, ...]:
        """Each seat's share, with these totals by seat, and this seat to play."""
        in_order, playing = self._read(totals, seat)
        return tuple(np.roll(self._course.shares_at(seat, in_order, playing), seat).tolist())

    def turn(self, totals: Iterable[int], seat: int = 0) -> Solution:
        """The best play for this seat, with these totals by seat."""
        in_order, playing = self._read(totals, seat)
        if not playing or in_order[0] >= self._course.goal:
            raise Refusal(f"With those totals, seat {seat} has no turn to play. Check them.")
        payoffs = self._course.payoffs(seat, in_order, playing)
        return multiplayer.played_for(self.rules, payoffs[self._outcome])

    def value_at(self, position: Any, totals: Iterable[int], seat: int = 0) -> float:
        """The share of the player whose turn it is, before the dice are thrown."""
        return float(self.turn(totals, seat).value_at(position))

    def advise(
        self, position: Any, roll: Any, totals: Iterable[int], seat: int = 0
    ) -> pd.DataFrame:
        """The rival moves, ranked by the share of the win that they leave."""
        return self.turn(totals, seat).advise(position, roll)

    def _read(self, totals: Iterable[int], seat: int) -> tuple[list[int], int]:
        """The totals in units, from the mover's on; and how many have a turn still to come.

        That is all the players while the race goes on, and none once it is over.
        """
        course = self._course
        seat = whole("seat", seat, 0, self.players - 1)
        totals = multiplayer.whole_numbers("totals", totals, "the seats' totals, such as (0, 200)")
        if len(totals) != self.players or any(own < 0 or own % self._unit for own in totals):
            raise Refusal(
                f"Give a total for each of the {self.players} seats, each a multiple of "
                f"{self._unit} and none negative, not {totals}."
            )
        in_order = [own // self._unit for own in (*totals[seat:], *totals[:seat])]
        reached = [place for place, own in enumerate(in_order) if own >= course.goal]
        if not reached:
            return in_order, self.players
        if course.drops_out:
            still_in = self.players - len(reached)
            is_possible = still_in > 0
            playing = self.players if still_in > 1 else 0
        else:
            # Whoever got there first is the next such player, and all between have their turn.
            playing = min(course.still_to_play(seat), reached[0])
            is_possible = self.finish != "round" or playing == course.still_to_play(seat)
            is_possible &= not playing or max(in_order) < course.shape[-1]
        if not is_possible:
            raise Refusal(f"No race has the totals {totals} with seat {seat} to play. Check them.")
        return in_order, playing


def race(
    turn: Rules,
    goal: int,
    players: int = 2,
    score: str | None = None,
    finish: str = "at once",
    opening: int = 0,
    fixed: Mapping[int, StrategyLike] | None = None,
) -> Race:
    """Players take turns until a total reaches the goal. For points that wins; for a penalty, it
    puts the player out.

    Returns `.shares`, `.shares_at`, `.advise`, `.value_at`, `.turn` and `.regret`.

    turn: a `ShutTheBox(...)`, or a `Game` for one player whose ends have whole scores. Any cap on
        its score is one of the rules, so let it go as far as the goal
    goal: the total to reach
    players: from 2 to 8
    score: what counts a turn; by default "sum" for a box, and a Game's own objective
    finish: for points: "at once"; "round", if the later seats finish that round; or "last turn",
        if everybody else has one more. After those two, the best total wins
    opening: for points, the least score that counts for a player whose total is 0
    fixed: such as {1: strategy}, which holds that seat to it until the goal is in its grasp

    >>> round(dl.race(dl.ShutTheBox(one_die="low_sum"), goal=45).shares[0], 4)
    0.4019
    """
    score = multiplayer.score_name(turn, score)
    goal = whole("goal", goal, 1)
    players = whole("players", players, 2, multiplayer.MOST_PLAYERS)
    one_of("finish", finish, FINISHES)
    opening = whole("opening", opening, 0, goal)
    drops_out = not multiplayer.is_for_points(score)
    if drops_out and (finish != "at once" or opening):
        raise Refusal(
            "finish and opening are for a race for points. For a penalty, leave them out."
        )
    scores = multiplayer.scores_of(turn, score)
    if scores.min() < 0:
        raise Refusal(
            f"This turn can score {scores.min()}, and in a race no score may be negative: give "
            "that end 0, or play a match."
        )

    unit = multiplayer.common_factor(scores)
    steps, least = -(-goal // unit), -(-opening // unit)  # rounded up
    scores //= unit
    if finish == "at once":  # how far past the goal makes no difference
        scores = np.minimum(scores, steps)
    scores, outcome = np.unique(scores, return_inverse=True)
    seats = players if fixed or finish == "round" else 1
    closing = [] if finish == "at once" else rounds.closing_stages(players, steps, scores.max())
    course = Course(players, steps, scores, least, drops_out, finish, seats, closing)

    played = multiplayer.as_turn(turn, outcome)
    standings = seats * (steps + drops_out) ** players
    last_turns = sum(stage.size for stage in closing[:-1])
    # Beside the shares, we hold a list of the standings, and a few copies of the last turns'.
    numbers = players * (prod(course.shape) + 5 * last_turns) + 2 * standings // seats
    remedy = "Lower the goal or the number of players, or use a smaller turn or rounder scores."
    multiplayer.check_size("race", played, REPLIES * standings + last_turns, numbers, remedy)
    course.scores = scores.astype(int)  # only now is it sure that they fit in 64 bits

    odds = multiplayer.fixed_odds(turn, score, players, fixed)
    habits = {seat: _habit(turn.table, outcome, course, own) for seat, own in odds.items()}
    _need_scoring(turn.table, outcome, course, habits)
    with progress(standings + last_turns, "standings") as bar:
        regret = races.solve(played, course, habits, bar)
    shares = tuple(course.shares_at(0, [0] * players, players).tolist())
    return Race(turn, goal, players, score, finish, shares, regret, unit, outcome, course)


def _at_ends(table: Table, by_end: Array) -> Array:
    by_position = np.zeros(len(table.won))
    by_position[table.ended] = by_end
    return by_position


def _habit(table: Table, outcome: Array, course: Course, odds: Array) -> Array:
    """[total, outcome]: its chance, for a fixed seat that never passes up a sure goal."""
    if course.drops_out:
        return np.tile(chances_by(table, outcome, odds), (course.goal + 1, 1))
    habit = np.empty((course.goal, len(course.scores)))
    for total in range(course.goal):
        falls_short = _at_ends(table, course.scores[outcome] < course.goal - total)
        is_sure = (passes.values(table, falls_short, -1) == 0)[table.target]
        # Of the sure moves, it takes its own if there is one, and otherwise the first.
        own_sure = odds * is_sure
        sure = np.where(_in_group(table, own_sure), own_sure, passes.first_best(table, is_sure))
        habit[total] = chances_by(table, outcome, np.where(_in_group(table, is_sure), sure, odds))
    return habit


def _in_group(table: Table, marked: Array) -> Array:
    """For each move, whether it or any rival is marked."""
    return (table.group_sums(marked) > 0)[table.group]


def _need_scoring(table: Table, outcome: Array, course: Course, habits: dict[int, Array]) -> None:
    counts = course.scores >= max(course.opening, 1)
    may_idle = passes.values(table, _at_ends(table, counts[outcome]), -1)[table.start] == 0
    idlers = sum(
        not habits[seat][0, counts].any() if seat in habits else may_idle
        for seat in range(course.players)
    )
    if idlers >= (2 if course.drops_out else course.players):
        raise Refusal(
            "In this race nobody need ever score, so it might never end: take away any way to play "
            "a turn that is sure to score nothing, such as stopping before the first roll"
            f"{', or below the opening' if course.opening else ''}."
        )
