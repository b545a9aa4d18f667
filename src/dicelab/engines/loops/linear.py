"""Solve a chain that is sure to end, one component after another, rightly or not at all.

Backwards, x = known + P x gives each position's value. Forwards, x = known + x P gives the mean
number of visits to it. `known` is never negative in floats, so that errors are relative ones.

Each component gets the first of these that works:

1. Elimination in the table's own order, if that is quick: for small loops, and long thin ones.
2. A short iteration with a bound on its error: for large, well-mixed loops.
3. Elimination in an order that keeps the work down: for flat loops, such as grids.
4. Steps 2 and 3 again with more patience, and then a long iteration.

A component holds every move that the rules allow, and a strategy makes only a few of them. So a
large one often falls apart into small pieces. If step 1 fails, those are looked for first.
"""

from decimal import Decimal
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spilu

from dicelab.engines.loops.elimination import SOLVED, TOO_LONG, Chain, eliminate
from dicelab.engines.loops.iteration import Equations
from dicelab.progress import new_watch, watched
from dicelab.refusals import Refusal
from dicelab.table import Array

TOLERANCE = 4e-10  # shared among the components by size, since a game passes through each once
QUICK_WORK = 300_000.0, 8.0  # for a component, and for each of its moves
FAIR_WORK = 0.0, 4000.0  # enough for a flat grid of 300 by 300
MOST_WORK = 3e10, 0.0
SHORT, MIDDLING, LONG = 25, 200, 10_000  # steps of an iteration
MOST_CORRECTIONS = 8
LAST_CORRECTION = 1e-16  # and as that is itself right to nine digits, the result is to 25
LARGEST_PIECE = 0.8  # of a component; if one is larger, taking it apart gains too little


class BeyondFloats(Refusal):
    def __init__(self) -> None:
        super().__init__(
            "This game can stay in a loop for so long, and the loop is so large, that its answer "
            "cannot be made right to nine digits: use fewer positions, or a likelier way out."
        )


class TooLong(BeyondFloats):
    """Floats would underflow, but a wider kind of number may do."""


def solve(chain: Chain, known: Array, forwards: bool, bar: Any, most_work: float = np.inf) -> Array:
    """In the kind of number that `known` holds. `most_work` is for those other than floats."""
    x = known.copy()
    if x.dtype != object:
        _solve_in_floats(chain, x, forwards, TOLERANCE, bar)
        return x
    parts = _in_turn(chain, forwards)
    _, outcome = eliminate(chain, parts, x, forwards, (most_work, 0), new_watch())
    if outcome != SOLVED:
        raise BeyondFloats
    bar.update(len(x))
    return x


def refine(chain: Chain, known: Array, bar: Any) -> Array:
    """The values to 25 digits, for a chain in decimals, at little more than the cost of floats.

    Only the *residual* is worked out in decimals: by how much each equation still fails. That is a
    `known` like any other, and floats can solve for the correction that it calls for.
    """
    in_floats = chain._replace(chance=chain.chance.astype(float))
    source = np.repeat(np.arange(len(known)), np.diff(chain.first))
    made = np.flatnonzero((in_floats.chance > 0) & ~chain.over[source])
    x = 0 * known
    for _ in range(MOST_CORRECTIONS):
        residual = known - x
        np.add.at(residual, source[made], chain.chance[made] * x[chain.target[made]])
        rough = residual.astype(float)
        up, down = (solve(in_floats, own.clip(min=0), False, bar) for own in (rough, -rough))
        x = x + np.frompyfunc(Decimal, 1, 1)(up - down)
        if (up + down <= LAST_CORRECTION * x.astype(float)).all():
            return x
    raise BeyondFloats


def _in_turn(chain: Chain, forwards: bool) -> Array:
    parts = np.arange(len(chain.cuts) - 1)
    return parts[::-1].copy() if forwards else parts


def _solve_in_floats(chain: Chain, x: Array, forwards: bool, tolerance: float, bar: Any) -> None:
    parts = _in_turn(chain, forwards)
    sizes = np.diff(chain.cuts)
    shares = tolerance * sizes / max(1, sizes[sizes > 1].sum())
    while True:
        done = _eliminate(chain, parts, x, forwards, QUICK_WORK, bar)
        if done == len(parts):
            return
        large = parts[done]
        low, high = chain.cuts[large : large + 2]
        inner, outer = _split(chain, low, high)
        out = outer.sum(axis=1) + chain.over[low:high]
        b = x[low:high] if forwards else x[low:high] + outer @ x[:low]
        x[low:high] = _solve_large(inner, out, b, forwards, shares[large], bar)
        if forwards:
            x[:low] += x[low:high] @ outer
        parts = parts[done + 1 :]


def _eliminate(
    chain: Chain, parts: Array, x: Array, forwards: bool, work: tuple[float, float], bar: Any
) -> int:
    done, outcome = watched(partial(eliminate, chain, parts, x, forwards, work), bar)
    if outcome == TOO_LONG:
        raise TooLong
    return done


def _split(chain: Chain, low: int, high: int) -> tuple[Any, Any]:
    """A component's chances: between different positions of its own, and to those below it."""
    entries = slice(chain.first[low], chain.first[high])
    row = np.repeat(np.arange(high - low), np.diff(chain.first[low : high + 1]))
    target = chain.target[entries]
    chance = chain.chance[entries]
    made = (chance > 0) & ~chain.over[low:high][row] & (target != low + row)
    moves = sparse.csr_array((chance[made], (row[made], target[made])), (high - low, high))
    return moves[:, low:], moves[:, :low]


def _solve_large(
    inner: Any, out: Array, b: Array, forwards: bool, tolerance: float, bar: Any
) -> Array:
    if not b.any():
        return b
    if not (out + inner.sum(axis=1)).all():
        raise TooLong
    _, piece = connected_components(inner, connection="strong")  # numbered as in a table
    sizes = np.bincount(piece)
    if sizes.max() <= LARGEST_PIECE * len(b):
        order = np.argsort(piece, kind="stable")
        values = np.append(0, b[order])
        _solve_in_floats(_on_its_own(inner, out, order, sizes), values, forwards, tolerance, bar)
        return values[1:][np.argsort(order)]

    least_fill_first = cache(lambda: watched(lambda _: _least_fill_first(inner), bar))
    for steps, work in (SHORT, FAIR_WORK), (MIDDLING, MOST_WORK), (LONG, None):
        x = watched(partial(Equations(inner, out, forwards, steps).solve, b, tolerance), bar)
        if x is None and work:
            x = _eliminate_in_order(inner, out, b, least_fill_first(), forwards, work, bar)
        if x is not None:
            return x
    raise BeyondFloats


def _eliminate_in_order(
    inner: Any,
    out: Array,
    b: Array,
    order: Array,
    forwards: bool,
    work: tuple[float, float],
    bar: Any,
) -> Array | None:
    chain = _on_its_own(inner, out, order, np.array([len(b)]))
    x = np.append(0, b[order])
    solved = _eliminate(chain, np.array([1]), x, forwards, work, bar)
    return x[1:][np.argsort(order)] if solved else None


def _on_its_own(inner: Any, out: Array, order: Array, sizes: Array) -> Chain:
    """A component as a chain with pieces of these `sizes`. Position 0 stands for all outside it."""
    moves = sparse.hstack([sparse.csr_array(out[order, None]), inner[order][:, order]], "csr")
    first = np.append(0, moves.indptr).astype(np.int32)
    over = np.arange(len(out) + 1) == 0
    cuts = np.cumsum(np.append([0, 1], sizes))
    return Chain(first, moves.indices.astype(np.int32), moves.data, over, cuts)


def _least_fill_first(inner: Any) -> Array:
    """SciPy gives out its minimum-degree order only with a factorisation, so ask for a tiny one."""
    pattern = sparse.csc_matrix(inner * 1e-9 + sparse.eye_array(inner.shape[0]))
    pattern.indices = pattern.indices.astype(np.int32)
    pattern.indptr = pattern.indptr.astype(np.int32)
    factors = spilu(pattern, drop_tol=0.5, fill_factor=1)
    return np.argsort(factors.perm_c)
