"""Play games for any objective, and keep the mean and the spread of what they score."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.random import SeedSequence

from dicelab.engines.simulation import tracks
from dicelab.engines.simulation.threads import CHUNK, Chunks, play_in_chunks
from dicelab.jit import kernel
from dicelab.progress import Watch
from dicelab.table import Array, Table


class Scoring(NamedTuple):
    """By position."""

    score: Array  # for arriving there
    patience: Array  # if wasted rolls score: -1 / log(the chance of one). Otherwise 0


class Moments(NamedTuple):
    uses: Array
    mean: Array  # 0 where there are no uses
    squares: Array  # the sum of the squared distances from the mean

    def plus(self, other: "Moments") -> "Moments":
        """As if both lots of games had been played together (Chan, Golub and LeVeque)."""
        uses = self.uses + other.uses
        share = other.uses / np.maximum(uses, 1)
        gap = other.mean - self.mean
        squares = self.squares + other.squares + self.uses * share * gap * gap
        return Moments(uses, self.mean + share * gap, squares)

    def doubting(self, least: Array, most: Array) -> "Moments":
        """With two made-up games at each extreme, as in Agresti and Coull's interval for a chance.

        Then a rare score that has not come up yet cannot pass for one that never does.
        """
        return self.plus(Moments(np.array(4), (least + most) / 2, (most - least) ** 2))

    @property
    def sd(self) -> Array:
        return np.sqrt(self.squares / np.where(self.uses > 1, self.uses - 1, np.nan))


def total_scores(
    table: Table, chance: Array, scoring: Scoring, games: int, seed: SeedSequence, threads: int
) -> tuple[int, Moments]:
    """The wins, and the moments of the games' totals."""
    course, _ = _lay(table, chance, scoring)
    opening = table.through_gains(scoring.score)[table.start]
    pool = _Pool(1)

    def work(chunks: Chunks, watch: Watch) -> int:
        wins = 0
        for first, size, state in chunks:
            totals = np.zeros(size)
            wins += tracks.add_scores(*course, state, totals, watch)
            mean = totals.mean(keepdims=True)
            pool.add(
                first, Moments(np.array([size]), opening + mean, size * totals.var(keepdims=True))
            )
        return wins

    wins = play_in_chunks(work, games, seed, threads)
    return wins, pool.moments


def tally_scores(
    table: Table,
    chance: Array,
    scoring: Scoring,
    row: Array,
    games: int,
    extra: Array,
    seed: SeedSequence,
    threads: int,
) -> Moments:
    """Each row's moments, over `games` whole games and `extra[m]` that begin with move m.

    `row` has the row that each move is credited to.
    """
    course, move_at = _lay(table, chance, scoring)
    row_at = np.append(row, -1)[move_at]
    at_of_move = np.zeros(len(chance) + 1, np.int64)
    at_of_move[move_at] = np.arange(len(move_at))
    boosted = np.flatnonzero(extra)
    entrances = np.append(at_of_move[boosted], 0)
    edges = np.cumsum([*extra[boosted], games])  # entrance e has the games below edges[e]
    rows = row.max(initial=-1) + 1
    pool = _Pool(rows)

    def work(chunks: Chunks, watch: Watch) -> int:
        for first, size, state in chunks:
            openings = entrances[np.searchsorted(edges, np.arange(first, first + size), "right")]
            moments = _no_games(rows)
            tracks.tally_scores(*course, row_at, openings, state, tuple(moments), watch)
            pool.add(first, moments)
        return 0

    play_in_chunks(work, int(edges[-1]), seed, threads)
    return pool.moments


def extremes(
    table: Table, chance: Array, scoring: Scoring, starts: Array | int
) -> tuple[Array, Array]:
    """The least and the most to be scored from each position that play from `starts` can reach.

    A loop or a wasted roll may score without bound, so each counts as its one most extreme step.
    """
    made = (chance > 0) & table.reached(chance > 0, starts)[table.source]
    cuts = np.arange(len(table.won) + 1) if table.cuts is None else table.cuts
    arrays = cuts, table.first_exit, table.target, made
    return -_most(*arrays, -scoring.score), _most(*arrays, scoring.score + (scoring.patience > 0))


@kernel
def _most(cuts: Array, first_exit: Array, target: Array, made: Array, score: Array) -> Array:
    most = np.empty(len(score))
    for part in range(len(cuts) - 1):
        low, high = cuts[part], cuts[part + 1]
        onward = 0.0 if first_exit[low] == first_exit[high] else -np.inf
        for move in range(first_exit[low], first_exit[high]):
            if made[move] and target[move] < low:
                onward = max(onward, most[target[move]])
        most[low:high] = onward + score[low:high].max()
    return most


def _lay(
    table: Table, chance: Array, scoring: Scoring
) -> tuple[tuple[Array, Array, Array, int], Array]:
    """The kernels' first four arguments, and the move behind each index of the track.

    The track steps over the gains, and gives their scores to the moves that lead to them.
    """
    chance = chance * ~table.gains[table.source]
    after = table.landing[table.target]
    track, place, move_at = tracks.lay_track(table.first_exit, after, chance, table.won, False)
    by_move = table.through_gains(scoring.score)[table.target]
    score = np.append(by_move, 0)[move_at]  # where there is no move, move_at is -1
    patience = np.zeros(len(track))
    playable = place > tracks.WON
    patience[place[playable]] = scoring.patience[playable]
    return (track, score, patience, int(place[table.landing[table.start]])), move_at


def _no_games(rows: int) -> Moments:
    return Moments(np.zeros(rows, np.int64), np.zeros(rows), np.zeros(rows))


class _Pool:
    """Adds the chunks up in their own order, so that rounding does not depend on the threads."""

    def __init__(self, rows: int) -> None:
        self.moments = _no_games(rows)
        self._waiting: dict[int, Moments] = {}
        self._next = 0
        self._lock = Lock()

    def add(self, first: int, moments: Moments) -> None:
        with self._lock:
            self._waiting[first] = moments
            while self._next in self._waiting:
                self.moments = self.moments.plus(self._waiting.pop(self._next))
                self._next += CHUNK
