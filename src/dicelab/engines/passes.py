"""Exact passes over a table without loops, in floats or fractions.

Backwards, a position is worth its own score plus the average over its rolls of what the move
made is worth:

    value(p) = score(p) + sum over rolls r of weight(r) * value(move for r) / sum of the weights

A wasted roll is simply thrown again, so it drops out of both sums. Forwards, each position hands
the chance of reaching it on to its moves. Both passes are written once: compiled they run on
arrays of floats, and as plain Python on lists of fractions.
"""

from decimal import Decimal, getcontext
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from dicelab.jit import kernel
from dicelab.progress import Watch
from dicelab.reals import as_fraction
from dicelab.table import Array, Table

# Values this close, relative to their size, count as equal. Rounding errors are about 1e-15.
TIE = 1e-12
SWEEPS = 60


class Aim(NamedTuple):
    score: Array  # what each position adds to the result
    sign: int  # +1 if the first player wants it high
    finisher: int  # the sign of the side that has to end the game
    must_end: bool  # if not, endless play is worth 0
    gains: bool  # whether moves can score along the way


class Worth(NamedTuple):
    value: Array
    size: Array  # the mean absolute payoff, against which errors and ties are measured


def kind_of(numbers: Array) -> type:
    """float, Fraction or Decimal."""
    if numbers.dtype != object:
        return float
    return next((type(n) for n in numbers if n == n), Fraction)  # a NaN is a float among them


def tie_of(numbers: Array) -> Any:
    """How close two of these must be to count as equal. Decimals keep 20 digits to spare."""
    kind = kind_of(numbers)
    if kind is Decimal:
        return Decimal(10) ** (20 - getcontext().prec)
    return TIE if kind is float else 0


def as_kind(numbers: Array, kind: type) -> Array:
    if kind is float:
        return numbers.astype(float)
    exact = map(as_fraction, numbers.tolist())
    return np.array([kind(n.numerator) / n.denominator for n in exact], object)


def ratios(top: Array, bottom: Array, kind: type) -> Array:
    if kind is float:
        return (top / bottom).astype(float, copy=False)
    return np.frompyfunc(lambda a, b: kind(int(a)) / int(b), 2, 1)(top, bottom)


def values(table: Table, score: Array, play: Array | int) -> Array:
    """Each position's expected score from there on: in fractions, if `score` holds objects.

    `play` is a strategy's odds for each move, or +1 or -1 for the first player to maximise or
    minimise. A position is NaN if the strategy can get to a group for which it has no move.
    """
    sign, odds = (play, np.empty(0, np.int64)) if isinstance(play, int) else (0, play)
    if score.dtype == object:
        exact = score.tolist()
        arrays = (*_arrays(table, sign, table.weight), odds)
        _backward(0, len(exact), exact, exact, *(array.tolist() for array in arrays))
        return np.array(exact, object)
    floats = score.astype(np.float64)
    _compiled_backward(
        0, len(floats), floats, floats, *_arrays(table, sign, table.float_weight), odds
    )
    return floats


def with_size(table: Table, score: Array, value: Array, sign: int) -> Worth:
    """Add to the values under best play their size, which differs only if payoffs can cancel."""
    worth = Worth(value, abs(value))
    if score.dtype == object or score.min() >= 0 or score.max() <= 0:
        return worth
    odds = first_best(table, best_moves(table, worth, sign))
    return Worth(value, values(table, abs(score), odds))


def estimate(table: Table, score: Array, sign: int, value: Array, watch: Watch) -> None:
    """With loops, repeated passes bring a first guess `value` close to the best values."""
    _repeat(table.cuts, watch, value, score, *_arrays(table, sign, table.float_weight))


def _arrays(table: Table, sign: int, weight: Array) -> tuple[Array, ...]:
    return signs(table, sign), table.first_group, weight, table.first_move, table.target


def signs(table: Table, sign: int) -> Array:
    """For each position, +1 if whoever chooses there wants a high value, and -1 a low one."""
    by_position = np.full(len(table.won), sign, np.int8)
    if table.second is not None:
        by_position[table.second] = -sign
    return by_position


def chances(table: Table, odds: Array, kind: type = float) -> Array:
    """The chance that each move is the next one made from its position."""
    if kind is float:
        return _shares(table.first_move, table.roll_chance, odds)
    totals = np.maximum(table.group_sums(odds), 1)[table.group]
    rolls = ratios(table.weight, table.ways[table.owner], kind)
    return rolls[table.group] * ratios(odds, totals, kind)


def counting_chance(table: Table) -> Array:
    """For each position, the chance that a throw there is not wasted."""
    return ratios(np.maximum(table.ways, 1), np.maximum(table.ways + table.wasted, 1), float)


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


def best_moves(table: Table, worth: Worth, sign: int) -> Array:
    """Whether each move is the best of its group, or ties with it. A NaN is worse than any."""
    best = np.ones(len(table.target), np.bool_)
    arrays = (*worth, signs(table, sign), table.first_group, table.first_move, table.target)
    if worth.value.dtype == object:
        _best_moves(*(array.tolist() for array in arrays), tie_of(worth.value), best)  # type: ignore[call-arg]
    else:
        _compiled_best_moves(*arrays, TIE, best)
    return best


def first_best(table: Table, merit: Array) -> Array:
    """Odds that pick, in each group, the first move of the highest merit."""
    odds = np.zeros(len(merit), np.int64)
    odds[first_allowed(table, merit if merit.dtype == bool else merit.astype(float))] = 1
    return odds


def first_allowed(table: Table, allowed: Array) -> Array:
    """Each group's first allowed move, or just its first."""
    return first_highest(table.first_move, allowed)


@kernel
def first_highest(first_move: Array, merit: Array) -> Array:
    """Each group's first move of the highest merit."""
    choice = first_move[:-1].copy()
    for group in range(len(choice)):
        for move in range(first_move[group] + 1, first_move[group + 1]):
            if merit[move] > merit[choice[group]]:
                choice[group] = move
    return choice


def _best_moves(
    value: Any,
    size: Any,
    sign: Any,
    first_group: Any,
    first_move: Any,
    target: Any,
    tie: Any,
    best: Array,
) -> None:
    for position in range(len(value)):
        aim = sign[position]
        for group in range(first_group[position], first_group[position + 1]):
            top = -1  # the best position on offer
            for move in range(first_move[group], first_move[group + 1]):
                here = target[move]
                if value[here] == value[here] and (top < 0 or aim * value[here] > aim * value[top]):
                    top = here
            if top < 0:
                continue
            for move in range(first_move[group], first_move[group + 1]):
                here = target[move]
                best[move] = value[here] == value[here] and (
                    aim * (value[top] - value[here]) <= tie * max(size[top], size[here])
                )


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
        total = 0
        ways = 0
        aim = sign[position]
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
def _repeat(cuts: Array, watch: Watch, value: Array, score: Array, *arrays: Array) -> None:
    no_odds = np.empty(0, np.int64)
    for part in range(len(cuts) - 1):
        low, high = cuts[part], cuts[part + 1]
        watch.done += high - low
        for _ in range(SWEEPS):
            before = value[low:high].sum()
            _compiled_backward(low, high, value, score, *arrays, no_odds)
            if not abs(value[low:high].sum() - before) > 1e-7 * abs(before) or watch.stop:
                break


def _forward(mass: Array, first_exit: Array, target: Array, chance: Array) -> None:
    for position in range(len(mass) - 1, -1, -1):
        if mass[position]:
            for move in range(first_exit[position], first_exit[position + 1]):
                mass[target[move]] += mass[position] * chance[move]


_compiled_backward = kernel(_backward)
_compiled_best_moves = kernel(_best_moves)
_compiled_forward = kernel(_forward)
