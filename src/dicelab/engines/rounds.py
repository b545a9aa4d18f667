"""A fixed number of turns, solved from the last back to the first. The highest total wins.

Only differences count, so every total is measured from that of whoever plays last. And of the
players who have finished, only the leaders still matter: their total, and how many they are. So a
standing is (the totals of the others who are still to finish, the best total, how many have it).
Its shares are those of the players still to finish, in order, and then the leaders' together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from dicelab.engines.turns import Turn
from dicelab.jit import kernel
from dicelab.table import Array


@dataclass
class Stage:
    """The standings before one turn: all that lie from `low` to `high`, in each coordinate."""

    low: list[int]
    high: list[int]
    playing: int  # how many players have still to finish
    mover: int = 0  # which of them is to play
    is_last: bool = True  # whether this is the mover's last turn. Then they are the first of those
    shares: Any = None  # [standing, player], once it is solved

    @property
    def shape(self) -> list[int]:
        return [high - low + 1 for low, high in zip(self.low, self.high, strict=True)]

    @property
    def size(self) -> int:
        return prod(self.shape)

    def number(self, standing: Sequence[Any]) -> Any:
        """A standing's row of `shares`. Each coordinate may be an array of many."""
        number = 0
        for own, low, length in zip(standing, self.low, self.shape, strict=True):
            number = number * length + (own - low)
        return number


def standing_of(playing: Sequence[Any], best: Any, tied: Any) -> list[Any]:
    """From the totals of those still to finish, and the best total of those who have."""
    return [*(total - playing[-1] for total in playing[:-1]), best - playing[-1], tied]


def match_stages(players: int, rounds: int, top: int) -> list[Stage]:
    """One for each turn of a match whose scores run from 0 to `top`, and one for its end."""
    stages = []
    for turn in range(players * rounds + 1):
        taken = [len(range(seat, turn, players)) for seat in range(players)]
        finished = taken.count(rounds)
        others = taken[finished:-1]
        least = -top * min(taken[-1], rounds - 1)
        # Until somebody has finished, the best total is a stand-in that any real one beats.
        best = (least, top * rounds) if finished else (-top * rounds - 1,) * 2
        low = [least] * len(others) + [best[0], 1]
        high = [top * turns for turns in others] + [best[1], max(finished, 1)]
        is_last = turn >= players * (rounds - 1)
        stages.append(
            Stage(low, high, players - finished, 0 if is_last else turn % players, is_last)
        )
    return stages


def closing_stages(players: int, goal: int, top: int) -> list[Stage]:
    """The last turns of a race, from when one player has reached the goal."""
    stages = []
    for playing in reversed(range(players)):
        others = max(playing - 1, 0)
        low = [1 - goal] * others + [1, 1]
        high = [goal - 1] * others + [goal - 1 + top, players - playing]
        stages.append(Stage(low, high, playing))
    return stages


def solve(
    turn: Turn, scores: Array, stages: list[Stage], habits: Mapping[int, Array | Stage], bar: Any
) -> None:
    """Fill in the stages' shares. The outcomes have these `scores`; any further one wins outright.

    For a turn that is fixed, `habits` has each outcome's chance. Or it has the stage that follows
    that turn in another match, which is solved, and then the turn is played as it is there.
    """
    stages[-1].shares = np.ones((stages[-1].size, 1))
    for number in reversed(range(len(stages) - 1)):
        stage, later = stages[number : number + 2]
        _solve_stage(turn, scores, stage, later, habits.get(number, later), bar)


def _solve_stage(
    turn: Turn, scores: Array, stage: Stage, later: Stage, habit: Array | Stage, bar: Any
) -> None:
    after = shares_after(stage, later)
    if isinstance(habit, Stage):
        wanted = (after if habit is later else shares_after(stage, habit))[:, stage.mover]
    stage.shares = np.empty((stage.size, stage.playing + 1))

    def solve_some(some: slice) -> None:
        places = np.unravel_index(np.arange(some.start, some.stop), stage.shape)
        standings = [place[:, None] + low for place, low in zip(places, stage.low, strict=True)]
        rows = rows_after(stage, later, standings, scores, turn.outcomes)
        if isinstance(habit, Stage):
            chances = turn.best_chances(wanted[rows])
        else:
            chances = np.tile(habit, (len(rows), 1))
        stage.shares[some] = _average(after, rows, chances)

    for done, _ in turn.in_batches(solve_some, stage.size):
        bar.update(done)


def shares_after(stage: Stage, later: Stage) -> Array:
    """The later shares, in this stage's columns. A last row is for an outright win.

    After a player's last turn, each standing comes twice: first with that player behind the
    leaders, and then with them among the leaders.
    """
    outright = np.eye(1, stage.playing + 1, stage.mover)
    if not stage.is_last:
        return np.vstack([later.shares, outright])
    playing, leaders = later.shares[:, :-1], later.shares[:, -1:]
    tied = (np.arange(later.size) % later.shape[-1] + 1)[:, None]
    behind = np.hstack([0 * leaders, playing, leaders])
    among = np.hstack([leaders / tied, playing, leaders * (tied - 1) / tied])
    return np.vstack([behind, among, outright])


def rows_after(
    stage: Stage, later: Stage, standing: list[Any], scores: Array, outcomes: int
) -> Array:
    """[case, outcome]: its row of `shares_after`. Each coordinate is a column, a row a case."""
    *others, best, tied = standing
    totals = [*others, 0 * best]
    totals[stage.mover] = own = totals[stage.mover] + scores
    if stage.is_last:
        leading = np.where(own > best, 1, tied + (own == best))
        rows = later.number([*others[1:], np.maximum(own, best), leading])
        rows += later.size * (own >= best)
    else:
        rows = later.number([*standing_of(totals, best, tied)[:-2], best, tied])
    outright = later.size * (2 if stage.is_last else 1)
    return np.pad(rows, [(0, 0), (0, outcomes - len(scores))], constant_values=outright)


def payoffs(stage: Stage, later: Stage, totals: Array, scores: Array, outcomes: int) -> Array:
    """[case, outcome]: what it is worth to the mover.

    In totals[case, player], those who are still to finish come first, and in their order.
    """
    playing, finished = totals[:, : stage.playing], totals[:, stage.playing :]
    stand_in = playing[:, -1:] + stage.low[-2]
    best = finished.max(axis=1, keepdims=True) if finished.size else stand_in
    tied = np.maximum((finished == best).sum(axis=1, keepdims=True), 1)
    standings = standing_of(np.hsplit(playing, stage.playing), best, tied)
    rows = rows_after(stage, later, standings, scores, outcomes)
    return shares_after(stage, later)[rows, stage.mover]


@kernel
def _average(after: Array, rows: Array, chances: Array) -> Array:
    """[case, column]: the rows of `after` that the outcomes lead to, weighted by their chances."""
    shares = np.zeros((len(rows), after.shape[1]))
    for case in range(len(rows)):
        for outcome, chance in enumerate(chances[case]):
            if chance > 0:
                for column in range(after.shape[1]):
                    shares[case, column] += chance * after[rows[case, outcome], column]
    return shares
