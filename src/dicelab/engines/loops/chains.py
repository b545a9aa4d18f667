"""What a fixed strategy is worth where positions can come back, and how often they do."""

from collections.abc import Callable
from decimal import Decimal, getcontext, localcontext
from typing import Any

import numpy as np

from dicelab.engines import passes
from dicelab.engines.loops import linear, reach
from dicelab.engines.loops.elimination import Chain
from dicelab.engines.passes import Worth
from dicelab.progress import progress
from dicelab.table import MOST_PYTHON_MOVES, Array, Table

# Where floats will not do, decimals stand in: short ones, whose equations floats can still help to
# solve, or else long ones.
SHORT_DIGITS, LONG_DIGITS = 40, 400
MOST_DECIMAL_WORK = 3e5  # for one component: a second or two


def values(table: Table, score: Array, odds: Array, must_end: bool) -> Array:
    """As `passes.values`. Endless play is worth 0, or is NaN if the game `must_end`."""
    made = odds > 0
    gaps = np.zeros(len(table.won), np.bool_)
    gaps[table.owner[table.group_sums(odds) == 0]] = True
    stuck = reach.stuck(table, made, table.ended | gaps)
    unknown = reach.leading_to(table, gaps | (stuck & must_end), made)
    over = table.ended | stuck | unknown
    with progress(None, "positions") as bar:
        value = _widening(table, score, lambda own: worth(table, own, odds, over, bar).value)
    value[unknown] = np.nan
    return value


def visits(table: Table, odds: Array, start: int, kind: type) -> Array:
    """How often a game passes through each position, on average, until it ends or is trapped."""
    over = table.ended | ~table.reached(odds > 0, start) | reach.stuck(table, odds > 0, table.ended)
    arrivals = passes.as_kind(np.arange(len(over)) == start, kind)
    with progress(None, "positions") as bar:
        return _widening(
            table, arrivals, lambda own: _solver(table, odds, over, own, bar)(own, True)
        )


def worth(table: Table, score: Array, odds: Array, over: Array, bar: Any) -> Worth:
    """For a strategy that is sure to get to a position that is `over`."""
    solve = _solver(table, odds, over, score, bar)
    # Gains and losses are added up apart, so that they cancel only once.
    gains, losses = (np.where(own > 0, own, 0 * score) for own in (score, -score))
    gains, losses = (solve(own, False) if own.any() else own for own in (gains, losses))
    return Worth(gains - losses, gains + losses)


def _solver(
    table: Table, odds: Array, over: Array, like: Array, bar: Any
) -> Callable[[Array, bool], Array]:
    assert table.cuts is not None
    kind = passes.kind_of(like)
    chain = Chain(
        table.first_exit, table.target, passes.chances(table, odds, kind), over, table.cuts
    )
    if kind is Decimal and getcontext().prec == SHORT_DIGITS:  # only ever asked for values
        return lambda known, _: linear.refine(chain, known, bar)
    most_work = MOST_DECIMAL_WORK if kind is Decimal else np.inf
    return lambda known, forwards: linear.solve(chain, known, forwards, bar, most_work)


def _widening(table: Table, known: Array, solve: Callable[[Array], Array]) -> Array:
    """Solve again in decimals, if floats would underflow."""
    try:
        return solve(known)
    except linear.TooLong:
        if len(table.target) > MOST_PYTHON_MOVES:
            raise
    with localcontext(prec=LONG_DIGITS):
        return solve(passes.as_kind(known, Decimal)).astype(float)
