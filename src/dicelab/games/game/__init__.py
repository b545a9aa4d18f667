"""Any dice game, from plain functions."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import fields
from functools import cached_property
from typing import Any
from zlib import crc32

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dicelab.games.chance import without_chance
from dicelab.games.game import slips
from dicelab.games.game.walk import Walk
from dicelab.games.outcomes import Gain
from dicelab.reals import as_fraction
from dicelab.refusals import Refusal, blame, show
from dicelab.rules import Objective, Rules
from dicelab.table import Array, Table, spans, starts

Rolls = Iterable[Any] | Mapping[Any, Any]


class Game(Rules):
    """Any dice game. Positions, rolls and moves are any hashable values.

    start: the opening position
    dice: the equally likely rolls; or a dict of their weights; or a function of the position
        that returns either. A choice without dice has the one roll None
    moves: a function of (position, roll) that returns the next position, an `End` or a `Gain`;
        or a dict from moves to any of those
    player: for two players, a function of the position that says who chooses: 0 or 1
    objective: what it is played for: "win", "points", "penalty", "rolls", or a function of the
        `End`. A game with scores must say, here or in each call

    >>> def race(square, roll):
    ...     return dl.End(square + roll == 3) if square + roll >= 3 else square + roll
    >>> dl.evaluate(dl.Game(0, [1, 2], race))
    0.625
    """

    strategies = ()
    scores = ("penalty", "points")
    walked = True
    columns = ("Position", "Roll", "Move", "After")

    def __init__(
        self,
        start: Hashable,
        dice: Rolls | Callable[[Any], Rolls],
        moves: Callable[[Any, Any], Any],
        player: Callable[[Any], int] | None = None,
        objective: Objective | None = None,
    ) -> None:
        for name, function in ("moves", moves), ("player", player or moves):
            if not callable(function):
                raise Refusal(f"{name} must be a function, not {show(function)}.")
        self.check_objective(objective)
        self.start = start
        self._name = getattr(moves, "__name__", "moves")
        with without_chance("A function of this game", "leave all chance to the rolls"):
            walk = Walk(start, dice, moves)
            self._table = _arrange(walk, player)
        slips.check(walk)
        self._positions = walk.positions
        self._labels = dict(walk.number)
        self._rolls, self._moves = list(walk.roll_code), list(walk.move_code)
        self._numbers = np.argsort(self._table.label)
        self.players = 2 if player else 1
        score = self.score("points")
        self._mark = _mark(self._table, score)
        self.objective = objective or (None if score.any() else "win")

    def __eq__(self, other: object) -> bool:
        """A game that is made again, as by rerunning its cell, is the same game.

        So is one with another objective, so that the two can share their strategies.
        """
        if not isinstance(other, Game) or self._mark != other._mark:
            return False
        mine, theirs = ((game._positions, game._rolls, game._moves) for game in (self, other))
        return mine == theirs or repr(mine) == repr(theirs)  # its classes may be new as well

    def __hash__(self) -> int:
        return self._mark

    def __repr__(self) -> str:
        return f"Game({self._name}, {len(self.named_positions()):,} positions, #{self._mark:08x})"

    @property
    def table(self) -> Table:
        return self._table

    def size(self) -> float:
        return len(self._table.target)

    def describe(self) -> str:
        table = self._table
        gains = np.count_nonzero(self._table.gains)
        return (
            f"{'One player' if table.second is None else 'Two players'}, "
            f"{len(self.named_positions()):,} positions and "
            f"{len(table.target) - gains:,} moves, "
            f"{'without' if table.cuts is None else 'with'} loops."
        )

    def score(self, objective: str) -> Array:
        table = self._table
        score = np.zeros(len(table.won), object)
        scoring = table.ended | table.gains
        score[scoring] = [self._positions[label].score for label in table.label[scoring]]
        return score

    def no_choice(self) -> Array:
        """Wins with different scores are a choice, so they must all be the same End."""
        table = self._table
        is_first = table.target == table.target[table.first_move[table.group]]
        return table.all_win & np.logical_and.reduceat(is_first, table.first_move[:-1])

    def named_positions(self) -> Array:
        return self._numbers[~(self._table.ended | self._table.gains)[self._numbers]]

    def locate(self, position: Any, roll: Any = None) -> int:
        try:
            label = self._labels.get(position)
        except TypeError:
            label = None
        if label is None:
            raise Refusal(
                f"No game reaches {show(position)}. Give a position like {show(self.start)}, "
                "or make a Game that starts there."
            )
        return int(self._numbers[label])

    def read_position(self, label: int) -> Any:
        position = self._positions[label]
        while isinstance(position, Gain):
            position = position.position
        return position

    def read_roll(self, roll: int) -> Any:
        return self._rolls[roll]

    def as_roll(self, dice: Any) -> Any:
        if not isinstance(dice, tuple | list | np.ndarray):
            return dice
        throw = tuple(dice.tolist() if isinstance(dice, np.ndarray) else dice)
        return self._throws.get(frozenset(Counter(throw).items()), throw)

    @cached_property
    def _throws(self) -> dict[Any, Any]:
        """Its throws, by how often they show each face; or none, if the order of dice counts."""
        throws = [roll for roll in self._rolls if isinstance(roll, tuple)]
        by_faces = {frozenset(Counter(throw).items()): throw for throw in throws}
        return by_faces if len(by_faces) == len(throws) else {}

    def read_move(self, action: int) -> Any:
        return self._moves[action]


def _arrange(walk: Walk, player: Callable[[Any], int] | None) -> Table:
    """Take out the wasted rolls, and number the positions so that moves lead downwards."""
    groups, roll, weight, rivals, action, target = map(
        np.asarray, (walk.groups, walk.roll, walk.weight, walk.rivals, walk.action, walk.target)
    )
    if walk.heavy:
        weight = np.where(
            weight < 0, np.array([0, *walk.heavy], object)[-weight.clip(max=0)], weight
        )
    size = len(groups)
    first_move = starts(rivals)
    owner = np.repeat(np.arange(size, dtype=np.int32), groups)
    thrown = groups > 0
    thrown[owner[(groups[owner] == 1) & (roll == walk.roll_code.get(None, -1))]] = False

    idle = (rivals == 1) & (target[first_move[:-1]] == owner)
    idle &= (np.bincount(owner[~idle], minlength=size) > 0)[owner]  # else it is a trap, and stays
    wasted = np.zeros(size, weight.dtype)
    np.add.at(wasted, owner[idle], weight[idle])

    exits = first_move[starts(groups)]
    graph = sparse.csr_array((np.ones(len(target), np.bool_), target.copy(), exits), (size, size))
    graph.sum_duplicates()  # on which SciPy 1.13 and 1.14 hang
    parts, part = connected_components(graph, connection="strong")
    # SciPy finishes a component only after all that it leads to, but does not promise to.
    assert (part[target] <= np.repeat(part[owner], rivals)).all(), "SciPy has changed its order"
    # Within one, later finds come first, which speeds up the sweeps that solve it.
    label = np.lexsort((-np.arange(size), part)).astype(np.int32)
    number = np.argsort(label).astype(np.int32)

    kept = spans(starts(groups)[label], groups[label])
    kept = kept[~idle[kept]]
    moves = spans(first_move[kept], rivals[kept])
    loops = parts < size or (target[moves] == np.repeat(owner[kept], rivals[kept])).any()
    won = np.zeros(size, np.bool_)
    second = np.zeros(size, np.bool_)
    won[groups == 0] = [walk.positions[end].won for end in np.flatnonzero(groups == 0)]
    gain = np.fromiter((isinstance(position, Gain) for position in walk.positions), np.bool_, size)
    if player:
        choosing = np.flatnonzero((groups > 0) & ~gain).tolist()
        second[choosing] = _seats(player, [walk.positions[number] for number in choosing])
    return Table(
        start=int(number[0]),
        first_group=starts(np.bincount(owner[kept], minlength=size)[label]),
        label=label,
        won=won[label],
        thrown=thrown[label],
        wasted=wasted[label],
        first_move=starts(rivals[kept]),
        roll=roll[kept],
        weight=weight[kept],
        action=action[moves],
        target=number[target[moves]],
        cuts=starts(np.bincount(part)).astype(np.int64) if loops else None,
        second=second[label] if second.any() else None,
        gain=gain[label] if gain.any() else None,
    )


def _mark(table: Table, score: Array) -> int:
    """A checksum of all that decides how the game goes."""
    arrays = [getattr(table, field.name) for field in fields(table)]
    mark = 0
    for array in *arrays, np.flatnonzero(score), score[score != 0]:
        if isinstance(array, np.ndarray) and array.dtype == object:
            parts = (part for number in array for part in as_fraction(number).as_integer_ratio())
            mark = crc32(" ".join(map(hex, parts)).encode(), mark)
        elif isinstance(array, np.ndarray):
            mark = crc32(array.data, mark)
    return mark


def _seats(player: Callable[[Any], int], positions: list[Any]) -> list[int]:
    seats: list[int] = []
    try:
        for position in positions:
            if (seat := player(position)) not in (0, 1):
                raise Refusal(
                    f"it returned {show(seat)}, and the players are 0 and 1. For more, write one "
                    "player's turn, and give it to dl.match or dl.race."
                )
            seats.append(seat)
    except Exception as error:
        raise blame(error, f"player({show(position)})") from error
    return seats
