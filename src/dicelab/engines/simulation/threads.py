"""The game-by-game engine: the kernels, spread over threads.

The games are cut into chunks of a fixed size, each with a random stream of its own, and the
results are sums of integers. So it does not matter which thread plays which chunk.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.random import SeedSequence

from dicelab.engines.simulation import strides, tracks
from dicelab.progress import Watch, share_out
from dicelab.table import Array, Table

CHUNK = 2**18
SPRINT = 4  # turns between two sweeps for finished games, when only wins are counted

Chunks = Iterator[tuple[int, int, Array]]  # first game, number of games, generator state


def count_wins(table: Table, chance: Array, games: int, seed: SeedSequence, threads: int) -> int:
    track, start, stride = strides.lay(table, chance, games)
    sprint = max(1, SPRINT // stride)

    def work(chunks: Chunks, watch: Watch) -> int:
        return sum(tracks.count_wins(track, start, n, dice, sprint, watch) for _, n, dice in chunks)

    return play_in_chunks(work, games, seed, threads)


def count_uses(
    table: Table, chance: Array, games: int, extra: Array, seed: SeedSequence, threads: int
) -> tuple[Array, Array]:
    """Each move's uses and wins, over `games` whole games and `extra[m]` that begin with move m."""
    track, place, move_at = tracks.lay_track(
        table.first_exit, table.target, chance, table.won, False
    )
    boosted = np.flatnonzero(extra)
    entrances = place[np.append(table.target[boosted], table.start)]
    edges = np.cumsum([0, *extra[boosted], games])  # entrance e has games edges[e] to edges[e + 1]
    depth = int(table.depth.max())

    def work(chunks: Chunks, watch: Watch) -> Array:
        """Losses and wins for each index of the track, and below those for each entrance."""
        counts = np.zeros((len(track) + len(entrances), 2), np.int64)
        for first, size, state in chunks:
            low, high = np.searchsorted(edges, [first, first + size - 1], side="right")
            cuts = np.clip(edges[low - 1 : high + 1] - first, 0, size)
            starts = np.repeat(entrances[low - 1 : high], np.diff(cuts))
            results = np.empty_like(starts)
            tracks.count_uses(track, starts, state, depth, counts, results, watch)
            wins = np.add.reduceat(results == tracks.WON, cuts[:-1], dtype=np.int64)
            counts[len(track) :][low - 1 : high] += np.column_stack([np.diff(cuts) - wins, wins])
        return counts

    counts = play_in_chunks(work, int(edges[-1]), seed, threads)
    move = np.concatenate([move_at, boosted, [-1]])
    by_move = np.zeros((len(chance), 2), np.int64)
    np.add.at(by_move, move[move >= 0], counts[move >= 0])
    return by_move.sum(axis=1), by_move[:, 1]


def play_in_chunks(work: Callable[..., Any], games: int, seed: SeedSequence, threads: int) -> Any:
    """Run `work` on each thread, and add up the results. Each chunk comes with its own dice."""

    def with_dice(batches: Iterator[range]) -> Chunks:
        for batch in batches:
            stream = SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, batch.start // CHUNK))
            yield batch.start, len(batch), tracks.new_state(stream)

    def play(batches: Iterator[range], watch: Watch) -> Any:
        return work(with_dice(batches), watch)

    return share_out(play, games, "games", CHUNK, threads)
