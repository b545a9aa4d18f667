"""The counts engine: each move's uses and wins, drawn without playing the games one by one.

Forwards, the games that reach a position are split over its moves by a multinomial draw.
Backwards, a position's winners are shared among the moves that led into it by a multivariate
hypergeometric draw. Games at one position are exchangeable, so the counts have exactly the joint
distribution that playing would give them, and no exact win chance goes in.

Positions of equal depth cannot lead to one another, so each such layer is drawn at once.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import SeedSequence

from dicelab.jit import kernel
from dicelab.refusals import Refusal
from dicelab.rules import need_short
from dicelab.table import Array, Table

MOST_DRAWN = 10**9 - 1  # where NumPy's hypergeometric sampler stops


class Layer(NamedTuple):
    positions: Array
    exits: Array  # [position, i] -> a move out of it; -1 pads the short rows
    entries: Array  # the moves into the layer, sorted by position
    first_entry: Array  # position i has entries[first_entry[i] : first_entry[i + 1]]


def count_uses(
    table: Table, chance: Array, games: int, extra: Array, seed: SeedSequence
) -> tuple[Array, Array]:
    """Each move's uses and wins, over `games` whole games and `extra[m]` that begin with move m."""
    if (in_all := games + int(extra.sum())) > MOST_DRAWN:
        raise Refusal(
            f"The counts engine draws at most {MOST_DRAWN:,} games at a time, "
            f'not {in_all:,}. Use fewer, or the engine "games".'
        )
    rng = np.random.default_rng(seed)
    layers = _layers(table)
    chance = np.append(chance, 0)  # for the padding

    present = np.zeros(len(table.won), np.int64)
    present[table.start] = games
    np.add.at(present, table.target, extra)
    flow = np.zeros(len(chance), np.int64)  # the games that came to a move from its position
    for layer in reversed(layers):
        arrived, exits = _occupied(layer.positions, layer.exits, present, chance)
        _pass_on(exits, rng.multinomial(arrived, chance[exits]), table.target, flow, present)

    uses = flow[:-1] + extra
    wins = uses * table.won[table.target]
    for layer in layers:
        # Extra games came in by an edge of their own: their winners stay with the move.
        winners, mixed, owners = _winners(layer.exits, wins, extra)
        if len(mixed):
            np.add.at(winners, owners, rng.hypergeometric(flow[mixed], extra[mixed], wins[mixed]))
        # Whole games enter at the start, which no move leads into.
        wins[layer.entries] = _share(rng, winners, uses[layer.entries], layer.first_entry)
    return uses, wins


def _share(rng: np.random.Generator, winners: Array, uses: Array, first: Array) -> Array:
    """Many multivariate hypergeometric draws at once, by halving each list of moves in turn."""
    wins = np.zeros(len(uses), np.int64)
    before = np.append(0, np.cumsum(uses))
    low, high = first[:-1], first[1:]
    while True:
        single = high - low == 1
        wins[low[single]] = winners[single]
        longer = (high - low > 1) & (winners > 0)
        low = low[longer]
        high = high[longer]
        winners = winners[longer]
        if not len(low):
            return wins
        middle = (low + high) // 2
        left_uses = before[middle] - before[low]
        right_uses = before[high] - before[middle]
        left = rng.hypergeometric(left_uses, right_uses, winners)
        low = np.concatenate([low, middle])
        high = np.concatenate([middle, high])
        winners = np.concatenate([left, winners - left])


# The draws are NumPy's. These kernels only keep the books between them.


@kernel
def _occupied(positions: Array, exits: Array, present: Array, chance: Array) -> tuple[Array, Array]:
    """The games at each position that has any, and its exits.

    NumPy gives the last column whatever rounding leaves over, so the real moves go to the right.
    """
    rows = np.flatnonzero(present[positions])
    packed = np.full((len(rows), exits.shape[1]), -1)
    for i, row in enumerate(rows):
        column = exits.shape[1]
        for move in exits[row, ::-1]:
            if chance[move] > 0:
                column -= 1
                packed[i, column] = move
    return present[positions[rows]], packed


@kernel
def _pass_on(exits: Array, drawn: Array, target: Array, flow: Array, present: Array) -> None:
    for at, games in np.ndenumerate(drawn):
        if games:
            flow[exits[at]] = games
            present[target[exits[at]]] += games


@kernel
def _winners(exits: Array, wins: Array, extra: Array) -> tuple[Array, Array, Array]:
    """Each position's winners, but for the moves that had extra games; those, and their rows."""
    winners = np.zeros(len(exits), np.int64)
    mixed = np.empty((2, exits.size), np.int64)
    n = 0
    for (row, _), move in np.ndenumerate(exits):
        if move >= 0 and wins[move] and extra[move]:
            mixed[0, n], mixed[1, n] = move, row
            n += 1
        elif move >= 0:
            winners[row] += wins[move]
    return winners, mixed[0, :n], mixed[1, :n]


@lru_cache(maxsize=2)
def _layers(table: Table) -> list[Layer]:
    """The positions at which the game goes on, those nearest the end first."""
    need_short(table, "the counts engine")
    cuts = np.arange(1, table.depth.max() + 1)
    by_depth = np.argsort(table.depth, kind="stable")
    into = np.lexsort((table.target, table.depth[table.target]))
    layers = []
    for positions, entries in zip(
        np.split(by_depth, np.searchsorted(table.depth[by_depth], cuts))[1:],
        np.split(into, np.searchsorted(table.depth[table.target[into]], cuts))[1:],
        strict=True,
    ):
        first, last = table.first_exit[positions, None], table.first_exit[positions + 1, None]
        exits = first + np.arange((last - first).max())
        first_entry = np.append(np.searchsorted(table.target[entries], positions), len(entries))
        layers.append(Layer(positions, np.where(exits < last, exits, -1), entries, first_entry))
    return layers
