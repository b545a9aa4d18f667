"""Exact passes over a table without loops, in floats or fractions.

Backwards, a position is worth its own score plus the average over its rolls of what the move
made is worth:

    value(p) = score(p) + sum over rolls r of weight(r) * value(move for r) / sum of the weights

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
SWEEPS = 200

fractions: Any = np.frompyfunc(Fraction, 2, 1)


def values(table: Table, score: Array, play: Array | int) -> Array:
    """Each position's expected score from there on: in fractions, if `score` holds objects.

    `play` is a strategy's odds for each move, or +1 or -1 for the first player to maximise or
    minimise. A position is NaN if the strategy can get to a group for which it has no move.
    """
    sign, odds = (play, np.empty(0, np.int64)) if isinstance(play, int) else (0, play)
    arrays = signs(table, sign), table.first_group, table.weight, table.first_move, table.target
    if score.dtype == object:
        exact = score.tolist()
        _backward(0, len(exact), exact, exact, *(array.tolist() for array in (*arrays, odds)))
        return np.array(exact, object)
    floats = score.astype(np.float64)
    _compiled_backward(0, len(floats), floats, floats, *arrays, odds)
    return floats


def estimates(table: Table, score: Array, sign: int, value: Array) -> Array:
    """With loops, repeated passes from a first guess `value` come close to the best values."""
    arrays = signs(table, sign), table.first_group, table.weight, table.first_move, table.target
    _repeat(table.cuts, value, score, *arrays)
    return value


def signs(table: Table, sign: int) -> Array:
    """For each position, +1 if whoever chooses there wants a high value, and -1 a low one."""
    by_position = np.full(len(table.won), sign, np.int8)
    if table.second is not None:
        by_position[table.second] = -sign
    return by_position


def merits(table: Table, value: Array, sign: int) -> Array:
    """What each move is worth to the player who makes it."""
    return value[table.target] * (
        sign if table.second is None else signs(table, sign)[table.source]
    )


def chances(table: Table, odds: Array, exact: bool = False) -> Array:
    """The chance that each move is the next one made from its position."""
    if exact:
        totals = np.maximum(table.group_sums(odds), 1)[table.group]
        rolls = fractions(table.weight, table.ways[table.owner])
        return rolls[table.group] * fractions(odds, totals)
    return _shares(table.first_move, table.roll_chance, odds)


@kernel
def _shares(first_move: Array, roll_chance: Array, odds: Array) -> Array:
    chance = np.empty(len(odds))
    for group in range(len(roll_chance)):
        total = 0
        for move in range(first_move[group], first_move[group + 1]):
            total += odds[move]
        for move in range(first_move[group], first_move[group + 1]):
            chance[move] = roll_chance[group] * (odds[move] / max(total, 1))
    return chance


def visits(table: Table, chance: Array, start: int) -> Array:
    """The chance that a game passes through each position, in the number type of `chance`."""
    mass = np.zeros(len(table.won), chance.dtype)
    mass[start] = 1
    forward = _forward if chance.dtype == object else _compiled_forward
    forward(mass, table.first_exit, table.target, chance)
    return mass


def are_best(table: Table, merit: Array, tie: float = 0.0) -> Array:
    """Whether each move has the highest merit in its group."""
    best = np.maximum.reduceat(merit, table.first_move[:-1])
    return merit >= (best - tie * abs(best) if tie else best)[table.group]


def first_best(table: Table, merit: Array, tie: float = 0.0) -> Array:
    """Odds that pick, in each group, the first move of the highest merit."""
    odds = np.zeros(len(merit), np.int64)
    if merit.dtype == object:
        _first_best(table.first_move.tolist(), merit.tolist(), 0, odds)
    else:
        _compiled_first_best(table.first_move, merit.astype(np.float64, copy=False), tie, odds)
    return odds


def _first_best(first_move: Any, merit: Any, tie: float, odds: Array) -> None:
    for group in range(len(first_move) - 1):
        move = first_move[group]
        best = merit[move]
        for rival in range(move + 1, first_move[group + 1]):
            best = max(best, merit[rival])
        while merit[move] < best - tie * abs(best):
            move += 1
        odds[move] = 1


def _backward(
    low: int,
    high: int,
    value: Any,
    score: Any,
    sign: Any,
    first_group: Any,
    weight: Any,
    first_move: Any,
    target: Any,
    odds: Any,
) -> None:
    for position in range(low, high):
        total, ways, aim = 0, 0, sign[position]
        for group in range(first_group[position], first_group[position + 1]):
            first, last = first_move[group], first_move[group + 1]
            worth = value[target[first]]
            if aim:
                for move in range(first + 1, last):
                    rival = value[target[move]]
                    worth = max(worth, rival) if aim > 0 else min(worth, rival)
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
            value[position] = score[position] + total / ways


@kernel
def _repeat(cuts: Array, value: Array, score: Array, *arrays: Array) -> None:
    no_odds = np.empty(0, np.int64)
    for part in range(len(cuts) - 1):
        low, high = cuts[part], cuts[part + 1]
        for _ in range(SWEEPS):
            before = value[low:high].sum()
            _compiled_backward(low, high, value, score, *arrays, no_odds)
            if not abs(value[low:high].sum() - before) > 1e-14 * abs(before):
                break


def _forward(mass: Array, first_exit: Array, target: Array, chance: Array) -> None:
    for position in range(len(mass) - 1, -1, -1):
        if mass[position]:
            for move in range(first_exit[position], first_exit[position + 1]):
                mass[target[move]] += mass[position] * chance[move]


_compiled_backward = kernel(_backward)
_compiled_first_best = kernel(_first_best)
_compiled_forward = kernel(_forward)
