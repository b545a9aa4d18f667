"""A game as a table, which is all that the engines ever see of it.

    position --(a roll, with an integer weight)--> rival group --(a move)--> position

Positions are numbered so that every move leads to a lower number. A position without groups
ends the game. A choice that follows no new roll (a pick from the basket, one die or two) is a
position of its own, with a single group.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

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
    weight: Array
    # By move:
    action: Array  # the game's own code for it
    target: Array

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
        ways = np.zeros(len(self.won), np.int64)
        np.add.at(ways, self.owner, self.weight)
        return ways

    @cached_property
    def depth(self) -> Array:
        """The most moves that a game can still take from each position."""
        return _depth(self.first_exit, self.target)

    @cached_property
    def possible(self) -> Array:
        """Whether any game can reach each position."""
        return self.reached(np.ones(len(self.target), np.bool_), self.start)

    @cached_property
    def all_win(self) -> Array:
        """Whether every move of each group wins at once, which leaves nothing to choose."""
        return np.logical_and.reduceat(self.won[self.target], self.first_move[:-1])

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


@kernel
def _depth(first_exit: Array, target: Array) -> Array:
    depth = np.zeros(len(first_exit) - 1, np.int32)
    for position in range(len(depth)):
        for move in range(first_exit[position], first_exit[position + 1]):
            depth[position] = max(depth[position], depth[target[move]] + 1)
    return depth


@kernel
def _spread(first_exit: Array, target: Array, allowed: Array, seen: Array) -> None:
    for position in range(len(seen) - 1, -1, -1):
        if seen[position]:
            for move in range(first_exit[position], first_exit[position + 1]):
                seen[target[move]] |= allowed[move]


class Game(ABC):
    """A set of rules: it builds its table, and translates the table's codes for people."""

    strategies: ClassVar[tuple[str, ...]]  # its rules of thumb, by name
    scores: ClassVar[tuple[str, ...]]  # its objectives other than "win"
    columns: ClassVar[tuple[str, str, str, str]]  # headings: position, roll, move, next position

    @abstractmethod
    def size(self) -> float:
        """An upper bound on the number of moves, by formula."""

    @abstractmethod
    def build(self) -> Table: ...

    @abstractmethod
    def describe(self) -> str:
        """The rules in a sentence or two."""

    @abstractmethod
    def preference(self, strategy: str) -> Array:
        """A number for each move: the rule of thumb takes the first rival with the highest."""

    @abstractmethod
    def score(self, objective: str) -> Array:
        """An integer for each position: what it scores if the game ends there."""

    @abstractmethod
    def locate(self, position: Any, roll: Any = None) -> int:
        """The number of a position, or of the one in which `roll` is answered from it."""

    @abstractmethod
    def read_position(self, label: int) -> Any: ...

    @abstractmethod
    def read_roll(self, roll: int) -> Any: ...

    @abstractmethod
    def read_move(self, action: int) -> Any: ...

    @property
    def table(self) -> Table:
        return cached_table(self)

    def situation(self, group: int) -> tuple[Any, Any, tuple[Any, ...]]:
        """A group as a player meets it: position, roll and rival moves."""
        table = self.table
        return (
            self.read_position(int(table.label[table.owner[group]])),
            self.read_roll(int(table.roll[group])),
            tuple(self.read_move(int(table.action[move])) for move in table.moves(group)),
        )

    def find_group(self, position: Any, roll: Any) -> int:
        table = self.table
        groups = table.groups(self.locate(position, roll))
        if not groups:
            raise ValueError(f"The game is over at {position}, so there is no move to make.")
        by_roll = {self.read_roll(int(table.roll[group])): group for group in groups}
        if roll not in list(by_roll):
            raise ValueError(
                f"At {position} there is no move for the roll {roll!r}. "
                f"Give one of: {', '.join(map(repr, by_roll))}."
            )
        return by_roll[roll]

    def check_size(self, limit: int = MOST_MOVES, purpose: str = "dicelab") -> None:
        try:
            size = self.size()
        except OverflowError:
            size = np.inf
        if size > limit:
            count = f"{size:,.0f}" if size < 1e15 else f"{size:.1e}"
            count = f"up to {count}" if size < np.inf else "more than 1e+308"
            raise ValueError(
                f"{self} has {count} moves, and the limit for {purpose} is {limit:,}. "
                "Choose a smaller game."
            )


@lru_cache(maxsize=4)
def cached_table(game: Game) -> Table:
    return game.build()


def table_of(game: Any, purpose: str | None = None) -> Table:
    """The table behind a user's argument. A `purpose` holds it to the lower size limit."""
    if not isinstance(game, Game):
        raise ValueError(f"Expected rules, such as Orchard() or ShutTheBox(), not {game!r}.")
    if purpose:
        game.check_size(MOST_PYTHON_MOVES, purpose)
    return game.table
