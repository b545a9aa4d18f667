"""One turn of a game for the whole table, played from many standings at once.

A *standing* is all that matters between two turns, such as the players' totals. The rest of the
game only decides what each *outcome* of the turn is worth: the ends with one score are an outcome.
So a turn is always the same small table, and `lanes` solves it for thousands of payoffs together.

Whoever calls here has a table `after`, with a row of the players' shares for each standing that the
turn can lead to, and says by `rows[case, outcome]` which of those each outcome leads to.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dicelab.engines import lanes, passes
from dicelab.jit import kernel
from dicelab.table import Array, Table, spans, starts

MOST_PAIRS = 1_000_000  # of a standing and an outcome, at a time
MOST_STEPS = 2_000_000_000  # of a standing and a move, at a time: a second or so


@dataclass(frozen=True, eq=False)
class Turn:
    table: Table
    outcome: Array  # of each end, numbered from 0
    threads: int

    @cached_property
    def outcomes(self) -> int:
        return int(self.outcome.max()) + 1

    @property
    def batch(self) -> int:
        """How many standings to take at a time, to spare memory and to hear Ctrl-C."""
        steps = len(self.table.target) + 1
        return max(lanes.LANES, min(MOST_PAIRS // self.outcomes, MOST_STEPS // steps))

    @property
    def seconds(self) -> float:
        """Roughly what one standing takes on one core."""
        return 1e-9 * (len(self.table.target) + 2 * len(self.table.won) + 15 * self.outcomes + 200)

    def best_chances(self, after: Array, rows: Array, column: int) -> Array:
        """[case, outcome]: its chance, for a mover who wants the most of that column of `after`."""
        payoffs = after[:, column][rows]
        chances = np.empty(payoffs.shape)
        lanes.solve(self.table, self.outcome, payoffs, chances, self.threads)
        return chances


def chances_by(table: Table, outcome: Array, odds: Array) -> Array:
    """The chance of each outcome under one strategy."""
    visits = passes.visits(table, passes.chances(table, odds), table.start)
    return np.bincount(outcome, visits[table.ended])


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


@kernel
def average(after: Array, rows: Array, chances: Array) -> Array:
    """[case, column]: the rows of `after` that the outcomes lead to, weighted by their chances."""
    shares = np.zeros((len(rows), after.shape[1]))
    for case in range(len(rows)):
        for outcome, chance in enumerate(chances[case]):
            if chance > 0:
                for column in range(after.shape[1]):
                    shares[case, column] += chance * after[rows[case, outcome], column]
    return shares
