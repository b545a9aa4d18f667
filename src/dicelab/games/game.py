"""Any dice game, from plain functions."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import compress
from typing import Any
from zlib import crc32

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dicelab.checks import Refusal
from dicelab.games.walk import Walk, blame, show
from dicelab.rules import Rules
from dicelab.table import Array, Table, spans

Rolls = Iterable[Any] | Mapping[Any, Any]


class Game(Rules):
    """A game that begins at `start`. Positions, rolls and moves are any hashable values.

    `dice` lists the equally likely rolls, or maps each roll to a weight, or is a function of the
    position that returns either. A choice made without dice has the one roll None.

    `moves(position, roll)` returns the next position, an `End`, or a dict from moves to either.

    `player(position)` says who chooses: 0, or 1, who plays against 0.
    """

    strategies = ()
    scores = ("score",)
    columns = ("Position", "Roll", "Move", "After")

    def __init__(
        self,
        start: Hashable,
        dice: Rolls | Callable[[Any], Rolls],
        moves: Callable[[Any, Any], Any],
        player: Callable[[Any], int] | None = None,
    ) -> None:
        for name, function in ("moves", moves), ("player", player or moves):
            if not callable(function):
                raise Refusal(f"{name} must be a function, not {show(function)}.")
        self.start, self._name = start, getattr(moves, "__name__", "moves")
        walk = Walk(start, dice, moves)
        self._positions, self._labels = walk.positions, walk.number
        self._rolls, self._moves = list(walk.roll_code), list(walk.move_code)
        self._table = _arrange(walk, player)
        self._numbers = np.argsort(self._table.label)
        self._mark = crc32(self._table.target.data, crc32(self._table.weight.data))

    def __repr__(self) -> str:
        return f"Game({self._name}, {len(self._positions):,} positions, #{self._mark:08x})"

    @property
    def table(self) -> Table:
        return self._table

    def build(self) -> Table:
        return self._table

    def size(self) -> float:
        return len(self._table.target)

    def describe(self) -> str:
        table = self._table
        return (
            f"{'One player' if table.second is None else 'Two players'}, "
            f"{np.count_nonzero(~table.ended):,} positions and {len(table.target):,} moves, "
            f"{'without' if table.cuts is None else 'with'} loops."
        )

    def score(self, objective: str) -> Array:
        table = self._table
        score = np.zeros(len(table.won), object)
        score[table.ended] = [self._positions[end].score for end in table.label[table.ended]]
        return score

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
        return self._positions[label]

    def read_roll(self, roll: int) -> Any:
        return self._rolls[roll]

    def read_move(self, action: int) -> Any:
        return self._moves[action]


def _arrange(walk: Walk, player: Callable[[Any], int] | None) -> Table:
    """Take out the wasted rolls, and number the positions so that moves lead downwards."""
    groups, roll, weight, rivals, action, target = map(
        np.asarray, (walk.groups, walk.roll, walk.weight, walk.rivals, walk.action, walk.target)
    )
    size, first_move = len(groups), _starts(rivals)
    owner = np.repeat(np.arange(size, dtype=np.int32), groups)
    thrown = groups > 0
    thrown[owner[(groups[owner] == 1) & (roll == walk.roll_code.get(None, -1))]] = False

    idle = (rivals == 1) & (target[first_move[:-1]] == owner)
    idle &= (np.bincount(owner[~idle], minlength=size) > 0)[owner]  # else it is a trap, and stays
    wasted = np.zeros(size, np.int64)
    np.add.at(wasted, owner[idle], weight[idle])

    exits = first_move[_starts(groups)]
    graph = sparse.csr_array((np.ones(len(target), np.bool_), target, exits), (size, size))
    parts, part = connected_components(graph, connection="strong")
    # SciPy finishes a component only after all that it leads to, and the table checks this.
    # Within one, later finds come first, which speeds up the sweeps that solve it.
    label = np.lexsort((-np.arange(size), part)).astype(np.int32)
    number = np.argsort(label).astype(np.int32)

    kept = spans(_starts(groups)[label], groups[label])
    kept = kept[~idle[kept]]
    moves = spans(first_move[kept], rivals[kept])
    loops = parts < size or (target[moves] == np.repeat(owner[kept], rivals[kept])).any()
    won, second = np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    won[groups == 0] = [walk.positions[end].won for end in np.flatnonzero(groups == 0)]
    if player:
        second[groups > 0] = _seats(player, list(compress(walk.positions, groups.tolist())))
    return Table(
        start=int(number[0]),
        first_group=_starts(np.bincount(owner[kept], minlength=size)[label]),
        label=label,
        won=won[label],
        thrown=thrown[label],
        wasted=wasted[label],
        first_move=_starts(rivals[kept]),
        roll=roll[kept],
        weight=weight[kept],
        action=action[moves],
        target=number[target[moves]],
        cuts=_starts(np.bincount(part)).astype(np.int64) if loops else None,
        second=second[label] if second.any() else None,
    )


def _seats(player: Callable[[Any], int], positions: list[Any]) -> list[int]:
    seats: list[int] = []
    try:
        for position in positions:
            if (seat := player(position)) not in (0, 1):
                raise Refusal(f"it returned {show(seat)}, and the players are 0 and 1.")
            seats.append(seat)
    except Exception as error:
        raise blame(error, f"player({show(position)})") from error
    return seats


def _starts(lengths: Array) -> Array:
    return np.cumsum(np.append(np.int32(0), lengths), dtype=np.int32)
