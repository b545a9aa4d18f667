"""One game, solved for many payoffs at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from dicelab.analysis.goals import refuse_gains
from dicelab.cores import cores
from dicelab.engines import lanes
from dicelab.progress import Watch, share_out
from dicelab.refusals import Refusal
from dicelab.rules import Rules, table_of
from dicelab.table import Array

BATCH = 5_000_000  # moves times cases, between two chances for Ctrl-C. Less is not worth a thread


@dataclass(frozen=True, eq=False)
class Many:
    """What `solve_many` returns: each case's `.values` and `.chances`."""

    rules: Rules
    values: Array  # each case's greatest mean payoff
    _payoffs: Array = field(repr=False)  # the caller's own array, which may be huge
    _threads: int = field(repr=False)

    aim = "the greatest mean payoff"

    @cached_property
    def chances(self) -> Array:
        """[case, end]: the chance of that end under best play, which takes the first of any tie."""
        chances = np.empty(self._payoffs.shape)
        if not np.array_equal(
            _solve(self.rules, self._payoffs, chances, self._threads), self.values
        ):
            raise Refusal("The payoffs have changed since they were solved. Solve them again.")
        return chances


def solve_many(game: Rules, payoffs: Any, threads: int | None = None) -> Many:
    """Best play for many sets of payoffs: each one's `.values`, and the `.chances` of each end.

    game: rules for one player, with no loops and no gains
    payoffs: a row for each case, with a column for each of `game.ends`
    threads: by default, one for each core

    >>> box = dl.ShutTheBox()
    >>> dl.solve_many(box, [[sum(left) == 0 for left in box.ends]]).values.round(4)
    array([0.0714])
    """
    if table_of(game).second is not None:
        raise Refusal("solve_many is for one player, and this game has two players: use solve.")
    if game.table.cuts is not None:
        raise Refusal("solve_many cannot take positions that come back: use solve for each case.")
    refuse_gains(game, "solve_many")
    ends = np.count_nonzero(game.table.ended)
    threads = cores(threads)
    payoffs = np.asarray(payoffs)
    if payoffs.ndim != 2 or payoffs.shape[1] != ends:
        raise Refusal(
            f"payoffs must be numbers of the shape (cases, {ends}), with a column for each of "
            f"game.ends, not of the shape {payoffs.shape}."
        )
    return Many(game, _solve(game, payoffs, np.empty((len(payoffs), 0)), threads), payoffs, threads)


def _solve(game: Rules, payoffs: Array, chances: Array, threads: int) -> Array:
    """The values. `chances` is filled in, unless it has no columns."""
    table = game.table
    column, start = np.arange(payoffs.shape[1]), np.array([table.start])
    values = np.empty((len(payoffs), 1))

    def fails(cases: range) -> bool:
        some = slice(cases.start, cases.stop)
        return not lanes.solve(table, column, payoffs[some], start, values[some], chances[some])

    def any_fails(batches: Iterator[range], watch: Watch) -> bool:
        if has_failed := any(map(fails, batches)):
            watch.stop = True
        return has_failed

    most = BATCH // (len(table.target) + len(table.won))
    if len(payoffs) < most:
        has_failed = fails(range(len(payoffs)))
    else:
        size = min(lanes.LANES * max(1, most // lanes.LANES), ceil(len(payoffs) / threads) or 1)
        has_failed = share_out(any_fails, len(payoffs), "cases", size, threads)
    if has_failed:
        case = next(n for n, row in enumerate(payoffs) if not np.isfinite(row.astype(float)).all())
        paid = payoffs[case].astype(float)
        end = np.isfinite(paid).argmin()
        raise Refusal(f"payoffs[{case}, {end}] is {paid[end]}: give a finite number.")
    return values[:, 0]
