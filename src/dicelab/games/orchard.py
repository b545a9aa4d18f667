"""Orchard: pick all the fruit before the raven arrives.

The die has a face for each tree, a basket and a raven. Trees are never merged by symmetry,
which would misjudge any strategy that prefers a colour.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from dicelab.jit import kernel
from dicelab.refusals import Refusal, whole
from dicelab.rules import Rules
from dicelab.table import Array, Table

BASKET, RAVEN = -1, -2  # the codes of those rolls; a colour is its tree's index
NO_PICK = -1
LONGEST = 1000  # fruit, raven rolls and picks together; the full Orchard has 51


class Position(NamedTuple):
    fruit: tuple[int, ...]  # on each tree
    raven: int  # raven rolls left before the game is lost
    picks: int = 0  # picks left from a basket; 0 means that the die is thrown next


@dataclass(frozen=True)
class Orchard(Rules):
    """The rules of an Orchard. The defaults are First Orchard as David Walz plays it.

    trees: each has a face of the die
    fruit: on each tree
    raven: so many raven rolls lose
    picks: fruit taken on a basket

    >>> round(dl.evaluate(dl.Orchard(raven=5), "fullest"), 3)
    0.631
    """

    trees: int = 4
    fruit: int = 4
    raven: int = 6
    picks: int = 1

    strategies = ("fullest", "emptiest", "favourite")
    scores = ("sum", "count")
    columns = ("Position", "Roll", "Tree", "After")
    is_for_a_team = True

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, whole(field.name, getattr(self, field.name), 1))
        self.check_size()
        if (length := self.trees * self.fruit + self.raven + self.picks) > LONGEST:
            raise Refusal(
                f"{self} has {length:,} fruit, raven rolls and picks in all, and the limit is "
                f"{LONGEST:,}. Choose a shorter game."
            )

    def size(self) -> float:
        harvests = (self.fruit + 1.0) ** self.trees
        laden_trees = harvests * self.trees * self.fruit / (self.fruit + 1)
        return self.raven * (laden_trees * (1 + self.picks) + 2 * harvests)

    def describe(self) -> str:
        trees = "1 tree" if self.trees == 1 else f"{self.trees} trees"
        return (
            f"{trees} of {self.fruit} fruit. A basket takes {self.picks} fruit, "
            f"and raven roll number {self.raven} loses the game."
        )

    # A position's number has the digits (raven, fruit on each tree, stage), where the stage
    # counts down through a basket: `picks` before the roll, then the picks left less one.

    def build(self) -> Table:
        stages = self.picks + 1
        harvests = (self.fruit + 1) ** self.trees
        positions = (self.raven + 1) * harvests * stages
        arrays = _fill(self.trees, self.fruit, self.picks, positions, round(self.size()))
        return Table(positions - 1, arrays[0], np.arange(positions, dtype=np.int32), *arrays[1:])

    def _fruit_on(self, label: Any, tree: Any) -> Any:
        return label // (self.picks + 1) // (self.fruit + 1) ** tree % (self.fruit + 1)

    def preference(self, strategy: str) -> Array:
        table = self.table
        liking = np.zeros(len(table.target))
        choices = np.flatnonzero(table.rivals[table.group] > 1)
        fruit = self._fruit_on(table.source[choices], table.action[choices])
        liking[choices] = fruit * {"fullest": 1, "emptiest": -1, "favourite": 0}[strategy]
        return liking

    def score(self, objective: str) -> Array:
        trees = (self._fruit_on(self.table.label, tree) for tree in range(self.trees))
        return np.asarray(sum(left if objective == "sum" else left > 0 for left in trees))

    def locate(self, position: Any, roll: Any = None) -> int:
        try:
            fruit, raven, picks = Position(*position)
            fruit = tuple(fruit)
        except TypeError:
            fruit = ()
        if len(fruit) != self.trees:
            example = ((self.fruit,) * self.trees, self.raven, 0)
            raise Refusal(
                f"A position is (fruit on each of the {self.trees} trees, raven rolls left, "
                f"picks left), such as {example}, not {position!r}."
            )
        number = whole("raven rolls left", raven, 0, self.raven)
        for left in reversed(fruit):
            number = number * (self.fruit + 1) + whole("fruit on a tree", left, 0, self.fruit)
        picks = whole("picks left", picks, 0, self.picks)
        if roll == "basket" and not picks:
            picks = self.picks
        return number * (self.picks + 1) + (picks - 1) % (self.picks + 1)

    def read_position(self, label: int) -> Position:
        stages = self.picks + 1
        fruit = tuple(self._fruit_on(label, tree) for tree in range(self.trees))
        raven = label // stages // (self.fruit + 1) ** self.trees
        return Position(fruit, raven, (label + 1) % stages)

    def read_roll(self, roll: int) -> int | str:
        return {BASKET: "basket", RAVEN: "raven"}.get(roll, roll)

    def read_move(self, action: int) -> int | None:
        return None if action == NO_PICK else action

    @staticmethod
    def show_position(position: Position) -> str:
        fruit, raven, picks = Position(*position)
        text = f"{' '.join(map(str, fruit))}, raven {raven}"
        return f"{text}, {picks} to pick" if picks else text

    @staticmethod
    def show_move(move: int | None) -> str:
        return "" if move is None else f"tree {move}"


@kernel
def _fill(trees: int, fruit: int, picks: int, positions: int, size: int) -> tuple[Array, ...]:
    stages = picks + 1
    step = stages * (fruit + 1) ** np.arange(trees + 1)  # one fruit of each tree; then one raven
    first_group = np.zeros(positions + 1, np.int32)
    wasted = np.zeros(positions, np.int8)
    won = np.zeros(positions, np.bool_)
    thrown = np.zeros(positions, np.bool_)
    first_move = np.empty(size + 1, np.int32)
    roll = np.empty(size, np.int16)
    action = np.empty(size, np.int32)
    target = np.empty(size, np.int32)
    groups = moves = 0
    for base in range(0, positions, stages):
        left = 0  # a bit for each tree that still has fruit
        for tree in range(trees):
            left |= (base // step[tree] % (fruit + 1) > 0) << tree
        for stage in range(stages):
            here = base + stage
            won[here] = not left
            if left and base >= step[trees]:
                thrown[here] = stage == picks
                for tree in range(trees):
                    if not left >> tree & 1:
                        wasted[here] += thrown[here]
                        continue
                    # Each colour is a group of its own; the picks from a basket share one.
                    if thrown[here] or groups == first_group[here]:
                        first_move[groups] = moves
                        roll[groups] = tree if thrown[here] else BASKET
                        groups += 1
                    next_stage = picks if thrown[here] or stage == 0 else stage - 1
                    action[moves] = tree
                    target[moves] = base - step[tree] + next_stage
                    moves += 1
                if thrown[here]:
                    for face, after in (BASKET, here - 1), (RAVEN, here - step[trees]):
                        first_move[groups], roll[groups] = moves, face
                        action[moves], target[moves] = NO_PICK, after
                        groups, moves = groups + 1, moves + 1
            first_group[here + 1] = groups
    first_move[groups] = moves
    by_group = first_move[: groups + 1], roll[:groups], np.ones(groups, np.int64)
    return (first_group, won, thrown, wasted, *by_group, action[:moves], target[:moves])
