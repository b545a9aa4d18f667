"""Which positions can get where. Only the arrows of the table count here, and no chances."""

from functools import lru_cache

import numpy as np

from dicelab.engines import passes
from dicelab.jit import kernel
from dicelab.table import Array, Table


def attract(
    table: Table, wanted: Array, allowed: Array, mine: Array | None = None
) -> tuple[Array, Array]:
    """The positions that have some chance to get to `wanted`, and a move towards it for each group.

    In the groups that are `mine`, only `allowed` moves count. The others do their best to keep
    away, so that all of their moves must lead there.
    """
    need = np.ones(len(table.roll), np.int32)
    if mine is not None:
        allowed = allowed | ~mine[table.group]
        need = np.where(mine, need, table.rivals)
    inside = wanted.copy()
    choice = passes.first_allowed(table, allowed)
    _attract(table.group, table.owner, table.target, allowed, need, inside, choice)
    return inside, choice


def leading_to(table: Table, wanted: Array, allowed: Array) -> Array:
    """The positions from which `allowed` moves have some chance to get to `wanted`."""
    return attract(table, wanted, allowed)[0] if wanted.any() else wanted


def stuck(table: Table, made: Array, ends: Array) -> Array:
    """The positions from which the moves that are `made` never get to any of `ends`."""
    return np.zeros_like(ends) if always_ends(table) else ~leading_to(table, ends, made)


@lru_cache(maxsize=2)
def always_ends(table: Table) -> bool:
    """Whether the game is sure to end, however it is played."""
    if table.cuts is None:
        return True
    nobody = np.zeros(len(table.roll), np.bool_)
    any_move = np.ones(len(table.target), np.bool_)
    return bool(attract(table, table.ended, any_move, nobody)[0].all())


def sure_to_end(table: Table, mine: Array) -> Array:
    """The positions from which whoever has the groups `mine` can make sure that the game ends."""
    any_move = np.ones(len(table.target), np.bool_)
    doomed = np.zeros(len(table.won), np.bool_)
    while True:
        # A way to the end is no use if it risks a doomed position, and that may doom others.
        safe = ~doomed[table.target] & ~doomed[table.source]
        hopeful = attract(table, table.ended, safe, mine | doomed[table.owner])[0]
        if (hopeful | doomed).all():
            return hopeful
        doomed = attract(table, ~hopeful, any_move, ~mine)[0]


@kernel
def _attract(
    group: Array,
    owner: Array,
    target: Array,
    allowed: Array,
    need: Array,
    inside: Array,
    choice: Array,
) -> None:
    """Breadth first and backwards. A group draws its position in once `need` of its moves are."""
    entry = np.full(len(inside), -1, np.int32)
    following = np.empty(len(target), np.int32)
    for move in range(len(target) - 1, -1, -1):
        if allowed[move]:
            following[move] = entry[target[move]]
            entry[target[move]] = move
    queue = list(np.flatnonzero(inside))
    done = 0
    while done < len(queue):
        move = entry[queue[done]]
        done += 1
        while move >= 0:
            need[group[move]] -= 1
            if need[group[move]] == 0:
                choice[group[move]] = move
                position = owner[group[move]]
                if not inside[position]:
                    inside[position] = True
                    queue.append(np.int64(position))
            move = following[move]
