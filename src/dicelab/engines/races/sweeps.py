"""Solve a race, from the standings with the greatest sum of totals down.

A turn that scores leads to a greater sum, which has been solved already. So one sweep down is
enough, unless a turn can lose points. Then it leads to a standing that this sweep has not come to,
and we take that standing's shares from the sweep before.

Before the first sweep, those shares are 0. So after n sweeps they count just the games that end
before the n-th loss, and they add up to less than 1. What is missing is the most that they can
still be wrong by. That is a surer guide than the last change, which is small whenever games are
long.
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from dicelab.engines import rounds
from dicelab.engines.races import Course
from dicelab.engines.races.rings import Habits, Rings, places_of
from dicelab.engines.turns import Turn
from dicelab.refusals import Refusal
from dicelab.table import Array

MOST_MISSING = 1e-10


def solve(turn: Turn, course: Course, habits: Habits, most_sweeps: float, bar: Any) -> float:
    """Fill in the course's shares, and return the most that anyone could gain in any one turn."""
    if course.closing:
        rounds.solve(turn, course.scores, course.closing, {}, bar)
    course.shares = np.zeros((*course.shape, course.players))
    _fill_in_the_ends(course)
    regret = _sweep(turn, course, habits, True, bar)
    if course.scores.min() >= 0:
        return regret

    for sweeps in count(1):
        counted = course.shares.sum(axis=-1, keepdims=True)
        missing = 1 - counted.min()
        if missing < MOST_MISSING:
            break
        # What is missing shrinks by about the same factor in each sweep, once it has begun to.
        if sweeps > most_sweeps / 50 and missing ** (most_sweeps / sweeps) > MOST_MISSING:
            raise Refusal(
                "Players lose points so often in this race that it would take over the limit of "
                "about ten minutes to solve. Lower the goal, or make the losses rarer or smaller."
            )
        bar.total += bar.total // sweeps  # one more sweep's worth
        regret = _sweep(turn, course, habits, False, bar)
    course.shares /= counted
    return regret


def _sweep(turn: Turn, course: Course, habits: Habits, is_first: bool, bar: Any) -> float:
    def settle(totals: Array, some: slice) -> float:
        rings = Rings(turn, course, habits, totals[some])
        if is_first:
            rings.guess()
        return rings.settle()

    regret = 0.0
    for standings, totals in _by_sum(course):
        batches = turn.in_batches(partial(settle, totals), len(totals), course.players)
        for size, own_regret in batches:
            regret = max(regret, own_regret)
            bar.update(standings * size // len(totals))
    return regret


def _by_sum(course: Course) -> Iterator[tuple[int, Array]]:
    """For each sum from the greatest: how many standings have it, and totals[ring, player]."""
    square = (course.totals,) * course.players
    sums = sum(np.indices(square, np.int32, sparse=True)).ravel()  # type: ignore[union-attr]
    by_sum = np.split(np.argsort(sums, kind="stable"), np.cumsum(np.bincount(sums))[:-1])
    for numbers in reversed(by_sum):
        totals = np.column_stack(np.unravel_index(numbers, square))
        if course.drops_out:
            totals = totals[course.playing(0, totals) > 0]
        if course.seats == 1:  # then a ring is listed once from each of its places, and one will do
            rows = course.row(0, places_of(totals))
            totals = totals[rows.argmin(axis=1) == 0]
        yield len(numbers) * course.seats, totals


def _fill_in_the_ends(course: Course) -> None:
    """The standings in which the race is over, or only last turns are left."""
    players, goal = course.players, course.goal
    if course.drops_out:
        for winner in range(players):
            totals = [slice(goal) if player == winner else goal for player in range(players)]
            course.shares[:, *totals] = np.eye(players)[winner]
        return
    *others, best = np.ix_(*map(range, course.shape[1:-1]), range(goal, course.shape[-1]))
    for seat in range(course.seats):
        reached = course.shares[seat, ..., goal:, :]
        reached[:] = np.eye(players)[-1]
        if playing := course.still_to_play(seat):
            stage = course.closing[-1 - playing]
            numbers = stage.number(rounds.standing_of(others[:playing], best, 1))
            reached[..., [*range(playing), -1]] = stage.shares[numbers]
