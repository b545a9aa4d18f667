"""The backward and forward passes, for many payoffs at once.

Each position holds a row of values, one for each case. Each step is done for the whole row. That is
the same few operations on neighbouring numbers, so the compiler turns it into vector instructions.
Walking the table, with its unpredictable branches, is paid for once a row and not once a case.
"""

from functools import lru_cache
from math import ceil

import numpy as np

from dicelab.engines.passes import TIE
from dicelab.jit import inlined, kernel
from dicelab.table import Array, Table

LANES, VECTOR = 64, 8  # cases that go together; and that fill the widest vector register
# With this many moves to a position, the walk costs more than the memory, and more lanes pay.
BUSY, BUSY_LANES = 40, 256
MOST_BYTES = 250_000_000  # for each thread's rows


def solve(
    table: Table, column: Array, payoffs: Array, positions: Array, values: Array, chances: Array
) -> bool:
    """Whether all the payoffs are finite. End e is paid payoffs[case, column[e]].

    This fills in values[case, n] for each of the `positions`. Unless it has no columns, it also
    fills in `chances`, with the chance of each of those payoffs.
    """
    lanes = BUSY_LANES if len(table.target) > BUSY * len(table.won) else LANES
    passes = ceil(len(payoffs) / lanes) or 1
    width = VECTOR * ceil(len(payoffs) / passes / VECTOR)
    width = max(1, min(width, MOST_BYTES // (16 * len(table.won))))
    arrays = *_arrays(table), column, table.start, TIE
    return _solve(*arrays, width, np.ascontiguousarray(payoffs, float), positions, values, chances)


@lru_cache(maxsize=4)
def _arrays(table: Table) -> tuple[tuple[Array, ...], Array]:
    # Unsigned indices spare numba's test for negative ones.
    indices = table.first_group, table.first_move, table.target
    first_group, first_move, target = (array.astype(np.uint32) for array in indices)
    return (first_group, table.roll_chance, first_move, target), np.flatnonzero(table.ended)


@kernel
def _solve(
    table: tuple[Array, ...],
    ends: Array,
    column: Array,
    start: int,
    tie: float,  # an argument, as numba's cache would miss a change to another file's constant
    width: int,
    payoffs: Array,
    positions: Array,
    values: Array,
    chances: Array,
) -> bool:
    size = len(table[0]) - 1
    value, mass = _rows(size, width), _rows(size if chances.size else 0, width)
    for first in range(0, len(payoffs), width):
        cases = min(width, len(payoffs) - first)
        finite = True
        for end, position in enumerate(ends):
            for lane in range(width):  # any spare lanes repeat the last case
                value[position, lane] = paid = payoffs[first + min(lane, cases - 1), column[end]]
                finite &= paid - paid == 0
        if not finite:
            return False
        _backward(*table, value)
        for lane in range(cases):
            for n, position in enumerate(positions):
                values[first + lane, n] = value[position, lane]
        if chances.size:
            mass[:], mass[start] = 0, 1
            _forward(*table, tie, value, mass)
            chances[first : first + cases] = 0
            for lane in range(cases):
                for end, position in enumerate(ends):
                    chances[first + lane, column[end]] += mass[position, lane]
    return True


@kernel
def _rows(count: int, width: int) -> Array:
    """An array that begins on a cache line, so that no vector straddles two."""
    spare = np.empty(count * width + 8)
    skip = (64 - np.int64(spare.ctypes.data) % 64) % 64 // 8
    return spare[skip : skip + count * width].reshape((count, width))


@kernel
def _backward(
    first_group: Array, chance: Array, first_move: Array, target: Array, value: Array
) -> None:
    width = value.shape[1]
    total, best = _rows(1, width)[0], _rows(1, width)[0]
    for position in range(len(value)):
        group = np.int64(first_group[position])
        last = np.int64(first_group[position + 1])
        if group == last:
            continue
        total[:] = 0
        while group < last:
            move = np.int64(first_move[group])
            after = np.int64(first_move[group + 1])
            if group + 4 <= last and first_move[group + 4] == move + 4:
                # Four forced moves at a time, which saves most of the trips to `total`.
                a, b, c, d = target[move], target[move + 1], target[move + 2], target[move + 3]
                p, q, r, s = chance[group], chance[group + 1], chance[group + 2], chance[group + 3]
                for i in range(width):
                    total[i] += (p * value[a, i] + q * value[b, i]) + (
                        r * value[c, i] + s * value[d, i]
                    )
                group += 4
                continue
            a = target[move]
            p = chance[group]
            if after - move == 1:
                for i in range(width):
                    total[i] += p * value[a, i]
            else:
                _best_of(target, move, after, value, best)
                for i in range(width):
                    total[i] += p * best[i]
            group += 1
        for i in range(width):
            value[position, i] = total[i]


@inlined
def _best_of(target: Array, first: int, after: int, value: Array, best: Array) -> None:
    """Four rivals at a time. Looking at the last one twice does no harm."""
    for move in range(first, after, 4):
        a, b = target[move], target[min(move + 1, after - 1)]
        c, d = target[min(move + 2, after - 1)], target[min(move + 3, after - 1)]
        if move == first:
            for i in range(len(best)):
                best[i] = _max(_max(value[a, i], value[b, i]), _max(value[c, i], value[d, i]))
        else:
            for i in range(len(best)):
                one, other = _max(value[a, i], value[b, i]), _max(value[c, i], value[d, i])
                best[i] = _max(best[i], _max(one, other))


@kernel
def _max(a: float, b: float) -> float:
    """One instruction, which the built-in is not, since it looks out for NaN."""
    return a if a > b else b


@kernel
def _forward(
    first_group: Array,
    chance: Array,
    first_move: Array,
    target: Array,
    tie: float,
    value: Array,
    mass: Array,
) -> None:
    """Each group's games go to the first move that is good enough, and `waiting` are the rest."""
    width = value.shape[1]
    here, waiting, enough = _rows(1, width)[0], _rows(1, width)[0], _rows(1, width)[0]
    for position in range(len(value) - 1, -1, -1):
        is_reached = False
        for i in range(width):
            here[i] = mass[position, i]
            is_reached |= here[i] > 0
        if not is_reached:
            continue
        for group in range(first_group[position], first_group[position + 1]):
            first = np.int64(first_move[group])
            after = np.int64(first_move[group + 1])
            p = chance[group]
            if after - first == 1:
                a = target[first]
                for i in range(width):
                    mass[a, i] += p * here[i]
                continue
            _best_of(target, first, after, value, enough)
            for i in range(width):
                waiting[i] = p * here[i]
                enough[i] = enough[i] - tie * abs(enough[i])
            for move in range(first, after):
                a = target[move]
                is_any_left = False
                for i in range(width):
                    taken = waiting[i] if value[a, i] >= enough[i] else 0.0
                    mass[a, i] += taken
                    waiting[i] -= taken
                    is_any_left |= waiting[i] > 0
                if not is_any_left:
                    break
