"""Ties that may not be ties.

Say that one move stops with half a chance of winning, and another tries again, and wins once in
10^20 tries. One step ahead they agree to twenty digits, and yet trying for ever is sure to win. An
advantage too small to see matters only if it is taken very many times. So `doubts` poses a second
problem on the same table: with only the tied moves, how much can a player hide, who tries to stay?
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from dicelab.engines import passes
from dicelab.engines.passes import Aim, Worth
from dicelab.table import Array, Table

RIGHT = 1e-9
ROUNDING = 1e-15  # of a float. For decimals, the width of a tie is more than enough


def doubts(
    table: Table, aim: Aim, worth: Worth, choice: Array, is_open: Array
) -> tuple[Table, Array] | None:
    """The table of the chosen and tied moves, and what a step at each position may hide.

    None if no tie can be met twice.
    """
    assert table.cuts is not None
    allowed = passes.best_moves(table, worth, aim.sign)
    rivals = np.flatnonzero(allowed)
    source = table.source[rivals]
    target = table.target[rivals]
    chosen = table.target[choice[table.group[rivals]]]
    part = np.searchsorted(table.cuts, source, "right") - 1
    matters = is_open[table.group[rivals]] & (target >= table.cuts[part]) & (target != chosen)
    matters &= _has_room(table, aim, worth)[source]
    if not matters.any():
        return None
    allowed[rivals[~matters]] = False
    allowed[choice] = True
    in_doubt = np.repeat(
        np.isin(np.arange(len(table.cuts) - 1), part[matters]), np.diff(table.cuts)
    )
    allowed &= (is_open & in_doubt[table.owner])[table.group]  # anywhere else, the game is over
    tied = replace(table.keeping(allowed, np.zeros_like(is_open)), second=None)

    # A step hides its rounding, and whatever a tied move there is seen to gain on the chosen one.
    source = source[matters]
    gain = worth.value[target[matters]] - worth.value[chosen[matters]]
    gain = np.where(passes.signs(table, aim.sign)[source] > 0, gain, -gain)
    hidden = 0 * worth.size
    np.maximum.at(hidden, source, gain)
    hidden += worth.size * (ROUNDING if hidden.dtype == float else passes.tie_of(worth.size))
    return tied, np.where(tied.ended | _idling(tied), 0 * worth.size, hidden)


def _idling(table: Table) -> Array:
    """Where play can go round with no way out at all, as by passing. Such steps hide nothing."""
    inside = np.ones(len(table.target), np.bool_)
    while True:
        arrows = table.source[inside], table.target[inside]
        graph = sparse.csr_array((inside[inside], arrows), (len(table.won),) * 2)
        piece = connected_components(graph, connection="strong")[1]
        staying = inside & (piece[table.source] == piece[table.target])
        leaks = np.isin(np.arange(len(piece)), table.owner[table.group_sums(1 * staying) == 0])
        staying &= ~leaks[table.source]
        if (staying == inside).all():
            return ~leaks
        inside = staying


def _has_room(table: Table, aim: Aim, worth: Worth) -> Array:
    """Where the player could do better at all: not, for instance, where the win is sure."""
    if aim.score[~table.ended].any():
        return np.ones(len(table.won), np.bool_)
    paid = np.append(aim.score[table.ended], [] if aim.must_end else [0])
    signs = passes.signs(table, aim.sign)
    ideal = np.where(signs > 0, paid.max(initial=-np.inf), paid.min(initial=np.inf))
    return abs(ideal - worth.value.astype(float)) > RIGHT / 10 * worth.size.astype(float)
