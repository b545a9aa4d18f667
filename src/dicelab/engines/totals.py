"""The distribution of a total that grows along the way.

The chance of each (position, total so far) is handed on to the position's moves, from the highest
position down. Without loops, one such sweep ends every game. With them, sweeps are repeated until
hardly any game is left. The code is written once: compiled it runs on floats and 64-bit totals,
and as plain Python on fractions and totals of any size.
"""

from fractions import Fraction
from functools import partial
from math import lcm
from typing import Any

import numpy as np
import pandas as pd

from dicelab.jit import kernel
from dicelab.progress import Watch, progress, watched
from dicelab.reals import as_fraction
from dicelab.refusals import Refusal
from dicelab.table import Array, Table

MOST_PAIRS = 5_000_000  # of a position and a total, held at one time
MOST_HANDED_ON = 1_000_000_000  # such pairs, along all their moves
MOST_STEPS = 1_000_000  # sweeps
OVER = -1  # the one position that stands for every end


def distribution(
    table: Table, chance: Array, score: Array, start: int, tail: float
) -> tuple[dict[Fraction, Any], float]:
    """The chance of each final total, and that of the games which were cut off."""
    # In whole units, totals that are equal always come out equal.
    exact = {own: as_fraction(own) for own in set(score.tolist())}
    unit = Fraction(1, lcm(*(own.denominator for own in exact.values())))
    whole = {own: int(exact[own] / unit) for own in exact}
    arrival = table.through_gains(np.array([whole[own] for own in score.tolist()], object))
    landing = np.where(table.ended[table.landing], OVER, table.landing).astype(np.int64)

    # Moves that go the same way are added up, and their gains stepped over.
    made = np.flatnonzero((chance > 0) & ~table.gains[table.source])
    target = table.target[made]
    keys = [table.source[made], landing[target], arrival[target]]
    moves = pd.Series(chance[made]).groupby(keys).sum()
    source, after, gain = (moves.index.get_level_values(n).to_numpy() for n in range(3))
    first = np.searchsorted(source, np.arange(len(score) + 1))

    if chance.dtype != object and abs(arrival).max() < 2**32:
        arrays = first, after.astype(np.int64), gain.astype(np.int64), moves.to_numpy(copy=True)
        push = partial(_compiled_push, *arrays)
    else:
        push = partial(_push, first.tolist(), after.tolist(), gain.tolist(), moves.tolist())
    one = Fraction(1) if chance.dtype == object else 1.0
    # Round a loop, totals spread without end. All that is dropped comes to half the tail at most.
    negligible = 0.0 if table.cuts is None else tail / 2 / MOST_HANDED_ON
    with progress(None, "steps") as bar:
        is_done, finals, left = watched(
            partial(push, int(landing[start]), one, tail, negligible), bar
        )
    if not is_done:
        raise Refusal(
            f"This distribution passes a limit: {MOST_PAIRS:,} pairs of a position and a score at "
            f"a time, {MOST_HANDED_ON:,} in all, or {MOST_STEPS:,} times round a loop. Use a "
            "larger tail or rounder scores, or simulate."
        )
    return {(arrival[start] + total) * unit: own for total, own in sorted(finals)}, float(left)


def _push(
    first: Any,
    after: Any,
    gain: Any,
    chance: Any,
    start: int,
    one: Any,
    tail: float,
    negligible: float,
    watch: Watch,
) -> tuple[bool, list[tuple[int, Any]], Any]:
    """Whether it kept within the limits; the final totals with their chances; and the chance left.

    `one` is 1 in the kind of number to work in: a float, or a fraction.
    """
    zero = 0 * one
    empty = {0: zero}  # which tells numba the type
    empty.clear()
    waiting = {OVER: empty.copy()}  # for each position, the chance of each total there
    waiting[start] = {0: one}
    held = 1
    left = one
    dropped = zero
    for _ in range(MOST_STEPS):
        watch.done += len(first)
        for position in range(len(first) - 2, -1, -1):
            if position not in waiting:
                continue
            totals = waiting.pop(position)
            for move in range(first[position], first[position + 1]):
                if after[move] not in waiting:
                    waiting[after[move]] = empty.copy()
                onward = waiting[after[move]]
                held -= len(onward)
                for total, share in totals.items():
                    if share < negligible:
                        dropped += share * chance[move]
                    else:
                        later = total + gain[move]
                        onward[later] = onward.get(later, zero) + share * chance[move]
                held += len(onward)
                watch.done += len(totals)
                if held > MOST_PAIRS or watch.stop:
                    return False, list(empty.items()), left
            held -= len(totals)
        left = dropped
        for position, totals in waiting.items():
            if position != OVER:
                for share in totals.values():
                    left += share
        if left <= tail or watch.done > MOST_HANDED_ON:
            break
    return left <= tail, list(waiting[OVER].items()), left


_compiled_push = kernel(_push)
