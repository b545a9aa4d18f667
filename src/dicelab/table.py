"""A game as a table, which is all that the engines ever see of it.

    position --(a roll, with an integer weight)--> rival group --(a move)--> position

Positions are numbered so that every move leads to a lower number. A position without groups
ends the game. A choice that follows no new roll (a pick from the basket, one die or two) is a
position of its own, with a single group.

Where positions can come back, those that lead to one another are numbered together, as one
component, and a move leads to a lower number or stays within its component.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dicelab.jit import kernel

Array = NDArray[Any]

MOST_MOVES = 25_000_000  # for the compiled engines
MOST_PYTHON_MOVES = 2_500_000  # for whatever makes a Python object a move


@dataclass(frozen=True, eq=False)
class Table:
    start: int
    # By position:
    first_group: Array  # its groups are first_group[p] up to first_group[p + 1]
    label: Array  # the game's own code for it
    won: Array
    thrown: Array  # whether dice are thrown here
    wasted: Array  # the weight of the rolls that change nothing
    # By rival group:
    first_move: Array  # its moves are first_move[g] up to first_move[g + 1]
    roll: Array  # the game's own code for it
    weight: Array  # 64-bit integers; or Python's own, if those are too small
    # By move:
    action: Array  # the game's own code for it
    target: Array
    # With loops: component c has the positions cuts[c] up to cuts[c + 1].
    cuts: Array | None = None
    # With two players: whether the second one chooses at each position.
    second: Array | None = None
    # With gains: whether each position is one. It throws no dice, scores, and has one move.
    gain: Array | None = None

    @cached_property
    def ended(self) -> Array:
        return np.diff(self.first_group) == 0

    @cached_property
    def rivals(self) -> Array:
        """The number of moves in each group."""
        return np.diff(self.first_move)

    @cached_property
    def owner(self) -> Array:
        """The position of each group."""
        return np.repeat(np.arange(len(self.won), dtype=np.int32), np.diff(self.first_group))

    @cached_property
    def group(self) -> Array:
        """The group of each move."""
        return np.repeat(np.arange(len(self.roll), dtype=np.int32), self.rivals)

    @cached_property
    def source(self) -> Array:
        """The position that each move leaves."""
        return self.owner[self.group]

    @cached_property
    def first_exit(self) -> Array:
        """The moves that leave position p are first_exit[p] up to first_exit[p + 1]."""
        return self.first_move[self.first_group]

    @cached_property
    def ways(self) -> Array:
        """The weight of each position's rolls, wasted ones aside."""
        ways = np.zeros(len(self.won), self.weight.dtype)
        np.add.at(ways, self.owner, self.weight)
        return ways

    @cached_property
    def depth(self) -> Array:
        """The most moves that a game can still take from each position, if it has no loops."""
        return _depth(self.first_exit, self.target)

    @cached_property
    def possible(self) -> Array:
        """Whether any game can reach each position."""
        return self.reached(np.ones(len(self.target), np.bool_), self.start)

    @cached_property
    def all_win(self) -> Array:
        """Whether every move of each group wins at once, which leaves nothing to choose."""
        return np.logical_and.reduceat(self.won[self.target], self.first_move[:-1])

    @cached_property
    def roll_chance(self) -> Array:
        """The chance of each group's roll, wasted ones aside."""
        return (self.weight / self.ways[self.owner]).astype(float, copy=False)

    @property
    def float_weight(self) -> Array:
        """Weights that compiled code can take."""
        return self.roll_chance if self.weight.dtype == object else self.weight

    @cached_property
    def seat(self) -> Array:
        """Who chooses at each position: False for player 0."""
        return np.zeros(len(self.won), np.bool_) if self.second is None else self.second

    @cached_property
    def gains(self) -> Array:
        return np.zeros(len(self.won), np.bool_) if self.gain is None else self.gain

    @cached_property
    def landing(self) -> Array:
        """Each position itself; but for a gain, the position that it leads on to."""
        landing = np.arange(len(self.won), dtype=np.int32)
        while len(passing := np.flatnonzero(self.gains[landing])):
            landing[passing] = self.target[self.first_exit[landing[passing]]]
        return landing

    def through_gains(self, score: Array) -> Array:
        """Each position's score, with all that is scored on the way to its landing."""
        total = score.copy()
        here = np.arange(len(self.won))
        while len(passing := np.flatnonzero(self.gains[here])):
            here[passing] = self.target[self.first_exit[here[passing]]]
            total[passing] += score[here[passing]]
        return total

    @property
    def on_loop(self) -> Array:
        sizes = np.ones(len(self.won), int) if self.cuts is None else np.diff(self.cuts)
        return np.repeat(sizes > 1, sizes)

    def keeping(self, odds: Array, held: Array) -> "Table":
        """With only the moves that have `odds`. In a `held` group, each is a roll of its own."""
        kept = np.flatnonzero(odds)
        group = self.group[kept]
        opens = np.flatnonzero(held[group] | (np.diff(group, prepend=-1) > 0))
        group = group[opens]
        totals = np.where(held, self.group_sums(odds), 1)
        scale = lcm(*np.unique(totals).tolist())
        whole = object if scale * int(self.ways.max()) >= 2**62 else np.int64
        share = np.where(held[group], odds[kept[opens]], 1) * (scale // totals[group].astype(whole))
        return replace(
            self,
            first_group=starts(np.bincount(self.owner[group], minlength=len(self.won))),
            first_move=np.append(opens, len(kept)).astype(np.int32),
            roll=self.roll[group],
            weight=self.weight[group].astype(whole) * share,
            action=self.action[kept],
            target=self.target[kept],
        )

    def at_ends(self, by_end: Array) -> Array:
        """Floats for the positions: these for the ends, and 0 elsewhere."""
        by_position = np.zeros(len(self.won))
        by_position[self.ended] = by_end
        return by_position

    def groups(self, position: int) -> range:
        return range(self.first_group[position], self.first_group[position + 1])

    def moves(self, group: int) -> range:
        return range(self.first_move[group], self.first_move[group + 1])

    def group_sums(self, by_move: Array) -> Array:
        return np.add.reduceat(by_move, self.first_move[:-1])

    def reached(self, allowed: Array, starts: Array | int) -> Array:
        """Which positions can come up from `starts`, when only `allowed` moves are made."""
        seen = np.zeros(len(self.won), np.bool_)
        seen[starts] = True
        _spread(self.first_exit, self.target, allowed, seen)
        return seen

    def gaps(self, odds: Array, starts: Array | int) -> Array:
        """The groups that can come up from `starts`, and in which no move has any `odds`."""
        silent = self.group_sums(odds) == 0
        if silent.any():
            silent &= self.reached(odds > 0, starts)[self.owner]
        return np.flatnonzero(silent)


def starts(lengths: Array) -> Array:
    """Where each of some stretches begins, if they lie end to end; and where the last ends."""
    return np.cumsum(np.append(np.int32(0), lengths), dtype=np.int32)


def spans(first: Array, lengths: Array) -> Array:
    """Many ranges, end to end."""
    ends = np.cumsum(lengths, dtype=np.int32)
    return np.repeat(first - ends + lengths, lengths) + np.arange(lengths.sum(), dtype=np.int32)


@kernel
def _depth(first_exit: Array, target: Array) -> Array:
    depth = np.zeros(len(first_exit) - 1, np.int32)
    for position in range(len(depth)):
        for move in range(first_exit[position], first_exit[position + 1]):
            depth[position] = max(depth[position], depth[target[move]] + 1)
    return depth


@kernel
def _spread(first_exit: Array, target: Array, allowed: Array, seen: Array) -> None:
    waiting = list(np.flatnonzero(seen))
    while waiting:
        position = waiting.pop()
        for move in range(first_exit[position], first_exit[position + 1]):
            if allowed[move] and not seen[target[move]]:
                seen[target[move]] = True
                waiting.append(np.int64(target[move]))


@lru_cache(maxsize=4)
def cached_table(rules: Any) -> Table:
    return rules.build()
