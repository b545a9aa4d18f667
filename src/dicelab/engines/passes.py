"""Exact passes over a table, in floats or fractions.

Backwards, a position is worth the average over its rolls of what the move made is worth:

    value(p) = sum over rolls r of weight(r) * value(move for r) / sum of the weights

A wasted roll is simply thrown again, so it drops out of both sums. Forwards, each position hands
the chance of reaching it on to its moves. Both loops are written once: compiled they run on
arrays of floats, and as plain Python on lists of fractions.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from dicelab.jit import kernel
from dicelab.table import Array, Table

# Values this close, relative to their size, count as equal. Rounding errors are about 1e-15.
TIE = 1e-12

_fractions = np.frompyfunc(Fraction, 2, 1)


def values(table: Table, score: Array, play: Array | int, exact: bool = False) -> Array:
    """Each position's expected final score.

    `play` is a strategy's odds for each move, or +1 or -1 to maximise or minimise. A position is
    NaN if the strategy can get from there to a group for which it has no move.
    """
    sign, odds = (play, np.empty(0, np.int64)) if isinstance(play, int) else (0, play)
    arrays = table.first_group, table.weight, table.first_move, table.target, odds
    if exact:
        fractions = [Fraction(int(points)) for points in score]
        _backward(sign, fractions, *(array.tolist() for array in arrays))
        return np.array(fractions, object)
    floats = score.astype(np.float64)
    _compiled_backward(sign, floats, *arrays)
    return floats


def chances(table: Table, odds: Array, exact: bool = False) -> Array:
    """The chance that each move is the next one made from its position."""
    totals = np.maximum(table.group_sums(odds), 1)[table.group]
    divide: Any = _fractions if exact else np.divide
    return divide(table.weight, table.ways[table.owner])[table.group] * divide(odds, totals)


def visits(table: Table, chance: Array, start: int) -> Array:
    """The chance that a game passes through each position, in the number type of `chance`."""
    mass = np.zeros(len(table.won), chance.dtype)
    mass[start] = 1
    forward = _forward if chance.dtype == object else _compiled_forward
    forward(mass, table.first_exit, table.target, chance)
    return mass


def first_best(table: Table, merit: Array, tie: float = 0.0) -> Array:
    """Odds that pick, in each group, the first move of the highest merit."""
    best = np.maximum.reduceat(merit, table.first_move[:-1])
    good = np.flatnonzero(merit >= (best - tie * abs(best) if tie else best)[table.group])
    odds = np.zeros(len(merit), np.int64)
    odds[good[np.diff(table.group[good], prepend=-1) > 0]] = 1
    return odds


def _backward(
    sign: int, value: Any, first_group: Any, weight: Any, first_move: Any, target: Any, odds: Any
) -> None:
    for position in range(len(value)):
        total, ways = 0, 0
        for group in range(first_group[position], first_group[position + 1]):
            first, last = first_move[group], first_move[group + 1]
            worth = value[target[first]]
            if sign:
                for move in range(first + 1, last):
                    rival = value[target[move]]
                    worth = max(worth, rival) if sign > 0 else min(worth, rival)
            elif last - first > 1:
                worth, shares = 0, 0
                for move in range(first, last):
                    if odds[move]:
                        worth += odds[move] * value[target[move]]
                        shares += odds[move]
                worth = worth / shares if shares else np.nan
            total += weight[group] * worth
            ways += weight[group]
        if ways:
            value[position] = total / ways


def _forward(mass: Array, first_exit: Array, target: Array, chance: Array) -> None:
    for position in range(len(mass) - 1, -1, -1):
        if mass[position]:
            for move in range(first_exit[position], first_exit[position + 1]):
                mass[target[move]] += mass[position] * chance[move]


_compiled_backward = kernel(_backward)
_compiled_forward = kernel(_forward)
