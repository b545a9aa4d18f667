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

from dicelab.table import Array, Table

MOST_GAMES = 10**9 - 1  # where NumPy's hypergeometric sampler stops


class Layer(NamedTuple):
    positions: Array
    exits: Array  # [position, i] -> a move out of it; -1 pads the short rows
    entries: Array  # the moves into the layer, sorted by position
    first_entry: Array  # position i has entries[first_entry[i] : first_entry[i + 1]]


def count_uses(
    table: Table, chance: Array, games: int, extra: Array, seed: SeedSequence
) -> tuple[Array, Array]:
    """Each move's uses and wins, over `games` whole games and `extra[m]` that begin with move m."""
    if games + extra.sum() > MOST_GAMES:
        raise ValueError(
            f"The counts engine draws at most {MOST_GAMES:,} games at a time, "
            f'not {games + extra.sum():,}. Use fewer, or engine="games".'
        )
    rng, layers = np.random.default_rng(seed), _layers(table)
    chance = np.append(chance, 0)  # for the padding

    present = np.zeros(len(table.won), np.int64)
    present[table.start] = games
    np.add.at(present, table.target, extra)
    flow = np.zeros(len(chance), np.int64)  # the games that came to a move from its position
    for layer in reversed(layers):
        exits = layer.exits[present[layer.positions] > 0]
        # NumPy gives the last column whatever rounding leaves over, so sort a real move there.
        exits = np.take_along_axis(exits, np.argsort(chance[exits] > 0, kind="stable"), axis=1)
        flow[exits] = rng.multinomial(present[table.source[exits[:, -1]]], chance[exits])
        moves = exits[exits >= 0]
        np.add.at(present, table.target[moves], flow[moves])

    uses = flow[:-1] + extra
    wins = uses * table.won[table.target]
    for layer in layers:
        # Extra games came in by an edge of their own: their winners stay with the move.
        winners = np.where(layer.exits >= 0, wins[layer.exits], 0)
        mixed = (extra[layer.exits] > 0) & (winners > 0)
        moves = layer.exits[mixed]
        winners[mixed] = rng.hypergeometric(flow[moves], extra[moves], winners[mixed])
        # Whole games enter at the start, which no move leads into.
        wins[layer.entries] = _share(
            rng, winners.sum(axis=1), uses[layer.entries], layer.first_entry
        )
    return uses, wins


def _share(rng: np.random.Generator, winners: Array, uses: Array, first: Array) -> Array:
    """Many multivariate hypergeometric draws at once, by halving each list of moves in turn."""
    before = np.concatenate([[0], np.cumsum(uses)])
    wins = np.zeros(len(uses), np.int64)
    low, high = first[:-1], first[1:]
    while len(low):
        single = high - low == 1
        wins[low[single]] = winners[single]
        shared = (high - low > 1) & (winners > 0)
        low, high, winners = low[shared], high[shared], winners[shared]
        mid = (low + high) // 2
        left = rng.hypergeometric(before[mid] - before[low], before[high] - before[mid], winners)
        low, high = np.concatenate([low, mid]), np.concatenate([mid, high])
        winners = np.concatenate([left, winners - left])
    return wins


@lru_cache(maxsize=2)
def _layers(table: Table) -> list[Layer]:
    """The positions at which the game goes on, those nearest the end first."""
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
