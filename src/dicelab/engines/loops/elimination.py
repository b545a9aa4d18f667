"""Solve a chain's loops by elimination, without ever subtracting (Grassmann, Taksar and Heyman).

The positions of a component are taken out one by one: a move to a position that is gone becomes
that position's own moves. The chance to leave a position is then the sum of its ways out, never
1 less the chance to stay. So no digits cancel, however seldom the loop is left.

The code is written once: compiled it runs on floats, and as plain Python on fractions or decimals.
"""

from heapq import heappop, heappush
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from dicelab.jit import kernel
from dicelab.progress import Watch
from dicelab.table import Array

SOLVED, TOO_MUCH_WORK, TOO_LONG = range(3)
LONGEST_STAY = 1e150  # steps; in a longer one, chances too small for a float could add up
MOST_ENTRIES = 100_000_000  # 1.2 GB, and more while the arrays grow


class Chain(NamedTuple):
    """A game with its strategy fixed. Position p has the entries first[p] up to first[p + 1]."""

    first: Array
    target: Array
    chance: Array  # 0 for a move that is not made
    over: Array  # the positions at which play stops, whatever their entries
    cuts: Array


class Factors(NamedTuple):
    """A component once it is eliminated. Each position has two runs of entries, end to end."""

    first_earlier: Array  # of the run for the earlier positions, whose moves replaced its own
    first_later: Array  # of the run for the later positions, at which it goes on once it is left
    place: Array  # each entry's position
    share: Array  # and its chance
    leave: Array  # each position's chance to get past itself, and not to come back first


def eliminate(
    chain: Chain,
    parts: Array,
    x: Array,
    forwards: bool,
    allowance: tuple[float, float],
    watch: Watch,
) -> tuple[int, int]:
    """Solve the components `parts` in turn, in `x`. Returns how many were, and why it stopped.

    Each may take allowance[0] steps of work, and allowance[1] more for each of its entries.
    """
    solve = _eliminate if x.dtype == object else _compiled_eliminate
    return solve(chain, parts, x, forwards, allowance, x.dtype != object, watch)


def _eliminate(
    chain: Chain,
    parts: Array,
    x: Array,
    forwards: bool,
    allowance: tuple[float, float],
    floats: bool,
    watch: Watch,
) -> tuple[int, int]:
    for done, part in enumerate(parts):
        low, high = chain.cuts[part], chain.cuts[part + 1]
        if high - low == 1 and chain.over[low]:
            continue
        most_work = allowance[0] + allowance[1] * (chain.first[high] - chain.first[low])
        outcome, factors = _factor(chain, low, high, most_work, floats, watch)
        if outcome != SOLVED:
            return done, outcome
        if forwards:
            _visits(chain, low, high, factors, x)
        else:
            _values(chain, low, high, factors, x)
    return len(parts), SOLVED


@register_jitable
def _factor(
    chain: Chain, low: int, high: int, most_work: float, floats: bool, watch: Watch
) -> tuple[int, Factors]:
    """Rewrite each position's moves until none leads to an earlier position of the component.

    The positions are numbered from 0 within it, and taken in order, in three steps each. Those
    are not functions of their own, as a call with so many arrays would cost more than the step.
    """
    size = high - low
    number = chain.chance.dtype
    # What is kept of each finished position. See `Factors` for the first five.
    first_earlier, first_later = np.zeros(size + 1, np.int64), np.zeros(size, np.int64)
    place = np.zeros(4 * size, np.uint32)  # unsigned, which spares numba's test for negative ones
    share = np.empty(4 * size, number)
    leave = np.ones(size, number)
    out = np.ones(size, number)  # the chance to leave the component, once the position is left
    stay = np.zeros(size)  # the mean number of steps that leaving it takes
    # The position in hand.
    row = np.zeros(size, number)  # its chances, by where they lead
    waiting = [0][:0]  # those places, as a heap. Cutting it from a list tells numba its type
    listed = np.zeros(size, np.bool_)  # whether each position is among them
    fresh = np.empty(size, np.int64)  # scratch for `_spread`

    outcome = SOLVED
    held = work = 0  # entries in `place` and `share`; and entries visited
    for i in range(size):
        first_later[i] = first_earlier[i + 1] = held
        if chain.over[low + i]:
            continue
        if held + size > len(place):  # make room for a full row
            place = np.concatenate((place, place))
            share = np.concatenate((share, share))

        # 1. Lay its moves out in `row`. Those that leave the component go into `out`.
        out[i] = 0
        steps = 1.0  # that this row covers
        for entry in range(chain.first[low + i], chain.first[low + i + 1]):
            j = chain.target[entry] - low
            if j < 0:
                out[i] += chain.chance[entry]
            elif chain.chance[entry]:
                row[j] += chain.chance[entry]
                if not listed[j]:
                    listed[j] = True
                    heappush(waiting, j)

        # 2. Replace each move to an earlier position j by the moves that go on from j. They all
        #    lead to later positions than j, so taking the lowest j first comes to an end.
        while waiting and waiting[0] < i:
            j = heappop(waiting)
            through = row[j]
            row[j] = 0
            listed[j] = False
            place[held] = j
            share[held] = through
            held += 1
            out[i] += through * out[j]
            if floats:
                steps += through * stay[j]
            onward = slice(first_later[j], first_earlier[j + 1])
            for n in range(_spread(through, place[onward], share[onward], row, listed, fresh)):
                heappush(waiting, fresh[n])
            work += 1 + first_earlier[j + 1] - first_later[j]

        # 3. What remains leads out, on to a later position, or back to i. Drop the way back, and
        #    scale the rest to add up to 1. Their sum is `leave`, found without subtracting.
        first_later[i] = held
        leave[i] = out[i]
        for k in waiting:
            if k != i:
                leave[i] += row[k]
        if floats and steps > LONGEST_STAY * leave[i]:
            outcome = TOO_LONG
            break
        while waiting:
            k = waiting.pop()
            if k != i:
                place[held] = k
                share[held] = row[k] / leave[i]
                held += 1
            row[k] = 0
            listed[k] = False
        first_earlier[i + 1] = held
        out[i] /= leave[i]
        if floats:
            stay[i] = steps / leave[i]

        watch.done += 1
        if work > most_work or held > MOST_ENTRIES or watch.stop:
            outcome = TOO_MUCH_WORK
            break
    return outcome, Factors(first_earlier, first_later, place, share, leave)


@register_jitable
def _spread(
    through: Any, place: Array, share: Array, row: Array, listed: Array, fresh: Array
) -> int:
    """Add a multiple of an earlier row. Positions new to `row` go into `fresh`, and are counted.

    Nearly all the time goes here, so the loop calls nothing.
    """
    count = 0
    for entry in range(len(place)):
        k = place[entry]
        row[k] += through * share[entry]
        if not listed[k]:
            listed[k] = True
            fresh[count] = k
            count += 1
    return count


@register_jitable
def _values(chain: Chain, low: int, high: int, factors: Factors, x: Array) -> None:
    """x comes in as each position's own score, and goes out as its value."""
    first_earlier, first_later, place, share, leave = factors
    for i in range(high - low):
        if not chain.over[low + i]:
            total = x[low + i]
            for entry in range(chain.first[low + i], chain.first[low + i + 1]):
                if chain.target[entry] < low and chain.chance[entry]:
                    total += chain.chance[entry] * x[chain.target[entry]]
            for entry in range(first_earlier[i], first_later[i]):
                total += share[entry] * x[low + place[entry]]
            x[low + i] = total / leave[i]
    for i in range(high - low - 1, -1, -1):
        for entry in range(first_later[i], first_earlier[i + 1]):
            x[low + i] += share[entry] * x[low + place[entry]]


@register_jitable
def _visits(chain: Chain, low: int, high: int, factors: Factors, x: Array) -> None:
    """The same in mirror image: x comes in as arrivals from outside, and goes out as visits."""
    first_earlier, first_later, place, share, leave = factors
    for i in range(high - low):
        for entry in range(first_later[i], first_earlier[i + 1]):
            x[low + place[entry]] += share[entry] * x[low + i]
    for i in range(high - low - 1, -1, -1):
        if not chain.over[low + i]:
            x[low + i] /= leave[i]
            for entry in range(first_earlier[i], first_later[i]):
                x[low + place[entry]] += share[entry] * x[low + i]
            for entry in range(chain.first[low + i], chain.first[low + i + 1]):
                if chain.target[entry] < low:
                    x[chain.target[entry]] += chain.chance[entry] * x[low + i]


_compiled_eliminate = kernel(_eliminate)
