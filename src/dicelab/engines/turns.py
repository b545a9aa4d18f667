"""One turn of a game for the whole table, played from many standings at once.

A *standing* is all that matters between two turns, such as the players' totals. The rest of the
game only decides what each *outcome* of the turn is worth: the ends with one score are an outcome.
So a turn is always the same small table, and `lanes` solves it for thousands of payoffs together.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import ceil
from typing import TypeVar

import numpy as np

from dicelab.engines import lanes
from dicelab.engines.habits import Preferences
from dicelab.table import Array, Table, spans, starts

MOST_PAIRS = 250_000  # of a standing and an outcome, in one batch
LONGEST_BATCH, SHORTEST_BATCH = 1, 0.001  # seconds: to hear Ctrl-C, and to be worth a thread

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Turn:
    table: Table
    outcome: Array  # of each end, numbered from 0
    threads: int
    # If a race has an opening: whether a turn can still score that much from each position.
    can_open: Array | None = None

    @cached_property
    def outcomes(self) -> int:
        return int(self.outcome.max()) + 1

    @property
    def seconds(self) -> float:
        """Roughly what one standing takes on one core."""
        return 1e-9 * (len(self.table.target) + 2 * len(self.table.won) + 15 * self.outcomes + 200)

    def offered(self, table: Table) -> Array:
        """The moves left to a player on 0, who may not give up the opening if a rival keeps it."""
        if self.can_open is None:
            return np.ones(len(table.target), bool)
        keeps_it = self.can_open[table.target]
        return keeps_it | (table.group_sums(keeps_it) == 0)[table.group]

    @cached_property
    def opening_table(self) -> Table:
        no_group = np.zeros(len(self.table.roll), bool)
        return self.table.keeping(self.offered(self.table).astype(int), no_group)

    # These three take payoffs[case, outcome], and in a race whether each case's mover is on 0.

    def best_values(
        self, payoffs: Array, on_zero: Array | None, positions: Array | None = None
    ) -> Array:
        """[case, position]: its value, for these positions, or else for the start alone."""
        positions = np.array([self.table.start]) if positions is None else positions
        return self._solve(payoffs, on_zero, positions, 0)[0]

    def best_chances(self, payoffs: Array, on_zero: Array | None = None) -> Array:
        """[case, outcome]: its chance under best play."""
        return self._solve(payoffs, on_zero, np.empty(0, int), self.outcomes)[1]

    def best_preferences(
        self, table: Table, payoffs: Array, on_zero: Array | None = None
    ) -> Preferences:
        """On the game's own table, which has the same positions as ours."""
        merit = self.best_values(payoffs, on_zero, np.arange(len(table.won)))
        if self.can_open is not None and on_zero is not None:
            merit[np.ix_(on_zero, ~self.can_open)] = -np.inf
        no_strategy = np.zeros((1, len(table.target)), np.uint8)
        return Preferences(merit, np.zeros(len(merit), int), no_strategy)

    def _solve(
        self, payoffs: Array, on_zero: Array | None, positions: Array, outcomes: int
    ) -> tuple[Array, Array]:
        def on(table: Table, payoffs: Array) -> tuple[Array, Array]:
            values = np.empty((len(payoffs), len(positions)))
            chances = np.empty((len(payoffs), outcomes))
            lanes.solve(table, self.outcome, payoffs, positions, values, chances)
            return values, chances

        values, chances = on(self.table, payoffs)
        if self.can_open is not None and on_zero is not None and on_zero.any():
            values[on_zero], chances[on_zero] = on(self.opening_table, payoffs[on_zero])
        return values, chances

    def in_batches(
        self, work: Callable[[slice], Result], count: int, each: int = 1
    ) -> Iterator[tuple[int, Result]]:
        """Share out so many cases, of `each` standings. Yields each batch's size and result."""
        seconds = each * self.seconds
        most = min(MOST_PAIRS // (each * self.outcomes), int(LONGEST_BATCH / seconds))
        most = max(most, lanes.LANES // each)
        threads = self.threads if count * seconds > self.threads * SHORTEST_BATCH else 1
        parts = min(count, threads * ceil(count / most / threads))
        batches = [slice(count * n // parts, count * (n + 1) // parts) for n in range(parts)]
        with ThreadPoolExecutor(threads) as pool:
            results = pool.map(work, batches) if threads > 1 else map(work, batches)
            for batch, result in zip(batches, results, strict=True):
                yield batch.stop - batch.start, result


@lru_cache(maxsize=4)
def with_like_rolls_merged(table: Table) -> Table:
    """Rolls that offer a position the same moves become one, with their weights added up.

    In Farkle, where many throws score alike, that leaves about a quarter of the moves.
    """
    target, first_move = table.target.tolist(), table.first_move.tolist()
    first_like = dict[tuple[int, ...], int]()
    like = [
        first_like.setdefault((owner, *target[first_move[group] : first_move[group + 1]]), group)
        for group, owner in enumerate(table.owner.tolist())
    ]
    kept = np.unique(np.array(like, int))
    weight = np.zeros_like(table.weight)
    np.add.at(weight, np.array(like, int), table.weight)
    moves = spans(table.first_move[kept], table.rivals[kept])
    return replace(
        table,
        first_group=starts(np.bincount(table.owner[kept], minlength=len(table.won))),
        first_move=starts(table.rivals[kept]),
        roll=table.roll[kept],
        weight=weight[kept],
        action=table.action[moves],
        target=table.target[moves],
    )
