"""From a user's race to the engine's: the checks, the units, and the choice of a cap."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from dicelab.analysis import multiplayer
from dicelab.analysis.multiplayer import seats
from dicelab.engines import passes, rounds
from dicelab.engines.habits import Habit
from dicelab.engines.loops import reach
from dicelab.engines.races import Course, sweeps
from dicelab.engines.turns import Turn
from dicelab.progress import progress
from dicelab.refusals import Refusal
from dicelab.table import Array, Table

# A cap is high enough if a turn has less than this chance to reach it, or if doubling it moves no
# share by this much.
OUT_OF_REACH, UNMOVED = 1e-6, 1e-9
PASSES = 2  # how often a standing is solved, about
FEWEST_SWEEPS = 30  # that a race with losses takes, about
SECONDS_A_SUM = 3e-4  # for the standings whose totals have one sum, however few they are


class Solved(NamedTuple):
    shares: tuple[float, ...]
    regret: float
    habits: dict[int, Habit | Course]


class Plan:
    """A race with one turn, which has been checked, and is not too large to solve."""

    def __init__(
        self,
        rules: Any,
        goal: int,
        players: int,
        score: str | None,
        finish: str,
        opening: int,
        fixed: dict[int, Any],
    ) -> None:
        self.rules = rules
        self.fixed = fixed
        self.score = multiplayer.score_name(rules, score)
        drops_out = not multiplayer.is_for_points(self.score)
        scores = multiplayer.scores_of(rules, self.score)
        _check_rules(scores.min(), players, drops_out, finish, opening)
        can_open = _can_score(rules.table, scores >= opening) if opening else None

        self.unit = multiplayer.common_factor(scores)
        steps, least = -(-goal // self.unit), -(-opening // self.unit)  # rounded up
        scores = np.maximum(scores // self.unit, -steps)  # nobody has more than that to lose
        if finish == "at once":
            scores = np.minimum(scores, steps)
        scores, outcome = np.unique(scores, return_inverse=True)
        told_apart = players if fixed or finish == "round" else 1
        closing = [] if finish == "at once" else rounds.closing_stages(players, steps, scores.max())
        self.course = Course(players, steps, scores, least, drops_out, finish, told_apart, closing)
        self.turn = multiplayer.as_turn(rules, outcome, can_open)
        self._check_size()
        self.course.scores = scores.astype(int)  # only now is it sure that they fit in 64 bits

    def _check_size(self) -> None:
        course = self.course
        standings, last_turns = _size(course)
        # Beside the shares, we hold a list of the standings, and a few copies of the last turns'.
        numbers = course.players * (prod(course.shape) + 5 * last_turns)
        numbers += 2 * standings // course.seats
        times = PASSES * (FEWEST_SWEEPS if course.scores.min() < 0 else 1)
        remedy = "Lower the goal or the number of players, or use a smaller turn or rounder scores."
        multiplayer.check_size("race", self.turn, times * standings + last_turns, numbers, remedy)

    @cached_property
    def can_reach_its_cap(self) -> bool:
        table = self.turn.table
        is_greatest = table.at_ends(self.turn.outcome == self.turn.outcomes - 1)
        return passes.values(table, is_greatest, 1)[table.start] >= OUT_OF_REACH

    @cached_property
    def solved(self) -> Solved:
        course, turn = self.course, self.turn
        habits: dict[int, Habit | Course] = {
            seat: seats.racing_habit(self.rules, self.score, given, turn, course, self.unit)
            for seat, given in self.fixed.items()
            if not seats.is_perfect(given)
        }
        if perfect := self.fixed.keys() - habits.keys():
            with_nobody_fixed = replace(
                course, seats=course.seats if course.finish == "round" else 1
            )
            _solve(turn, with_nobody_fixed, {})
            habits |= dict.fromkeys(perfect, with_nobody_fixed)
        regret = _solve(turn, course, habits)

        players = course.players
        shares = tuple(course.shares_at(0, np.zeros(players, int), players).tolist())
        return Solved(shares, regret, habits)


def with_a_high_enough_cap(plan_for: Callable[[int], Plan], goal: int, finish: str) -> Plan:
    if finish == "at once":  # how far past the goal makes no difference
        return plan_for(goal)
    # A player who trails must be able to pass a leader who is beyond the goal, however far.
    cap = 2 * goal
    plan = plan_for(cap)
    while plan.can_reach_its_cap:
        cap *= 2
        lower, plan = plan, plan_for(cap)
        if plan.can_reach_its_cap:
            moved = np.subtract(plan.solved.shares, lower.solved.shares)
            if abs(moved).max() < UNMOVED:
                break
    return plan


def _check_rules(least: int, players: int, drops_out: bool, finish: str, opening: int) -> None:
    if drops_out and (finish != "at once" or opening):
        raise Refusal(
            "finish and opening are for a race for points. For a penalty, leave them out."
        )
    if least < 0 and (players > 2 or drops_out or finish != "at once"):
        raise Refusal(
            f"This turn can score {least}, and points can be lost only between two players, in a "
            "race for points that ends at once: play such a race or a match, or give that end 0."
        )


def _can_score(table: Table, is_enough: Array) -> Array:
    """Whether any play and any dice lead from each position to an end that `is_enough`."""
    return reach.leading_to(table, table.at_ends(is_enough) > 0, np.ones(len(table.target), bool))


def _size(course: Course) -> tuple[int, int]:
    """How many standings it has before anybody reaches the goal, and how many after."""
    last_turns = sum(stage.size for stage in course.closing[:-1])
    return course.seats * course.totals**course.players, last_turns


def _solve(turn: Turn, course: Course, habits: dict[int, Habit | Course]) -> float:
    _need_scoring(turn, course, habits)
    standings, last_turns = _size(course)
    seconds = PASSES * standings * turn.seconds + course.players * course.goal * SECONDS_A_SUM
    with progress(standings + last_turns, "standings") as bar:
        return sweeps.solve(turn, course, habits, multiplayer.MOST_SECONDS / seconds, bar)


def _need_scoring(turn: Turn, course: Course, habits: dict[int, Habit | Course]) -> None:
    """Refuse a race in which enough players, at some totals, can make sure of scoring nothing."""
    rises = course.gained[: course.goal] > 0  # [own total, outcome]

    def may_idle(habit: Habit | Course) -> bool:
        if isinstance(habit, Habit):
            for own in range(course.goal):
                its_ways = np.unique(habit.ways[own])
                chances_to_rise = habit.chances[its_ways] @ rises[own]
                if not chances_to_rise.all():
                    return True
            return False
        # Let a free seat play for the least chance to rise. Only a total of 0 has rules of its
        # own, so the totals 0 and 1 stand for all.
        payoffs = -rises[:2].astype(float)
        on_zero = np.arange(len(payoffs)) == 0
        least_chances = -turn.best_values(payoffs, on_zero)
        return not least_chances.all()

    idlers = sum(may_idle(habits.get(seat, course)) for seat in range(course.players))
    if idlers >= (2 if course.drops_out else course.players):
        raise Refusal(
            "In this race nobody need ever score, so it might never end: take away any way to play "
            "a turn that is sure to score nothing, such as stopping before the first roll"
            f"{', and let a turn reach the opening' if course.opening else ''}."
        )
