"""Exact values where positions can come back.

A fixed strategy gives a linear system. The best one comes from policy iteration, which must take
care over endless play. One side, the finisher, wants the game to end: whoever wants the win, for
instance, since endless play is no win. It starts from moves that make progress whatever the other
side does, and changes one only for a strictly better one, which can never make it stall.
"""

from zlib import crc32

import numpy as np

from dicelab.engines import linear, passes
from dicelab.jit import kernel
from dicelab.table import Array, Table


def values(table: Table, score: Array, odds: Array, endless: float) -> Array:
    """As `passes.values`. Endless play is worth `endless`, which is 0 or NaN."""
    made = odds > 0
    gaps = np.zeros(len(table.won), np.bool_)
    gaps[table.owner[table.group_sums(odds) == 0]] = True
    stuck = ~attract(table, table.ended | gaps, made)[0]
    unknown = attract(table, gaps | stuck if np.isnan(endless) else gaps, made)[0]
    moves = np.flatnonzero(made & ~(stuck | unknown)[table.source])
    chance = passes.chances(table, odds, score.dtype == object)[moves]
    assert table.cuts is not None
    value = linear.solve(table.source[moves], table.target[moves], chance, score, table.cuts)
    value[unknown] = np.nan
    return value


def visits(table: Table, chance: Array, start: int) -> Array:
    """How often a game that is sure to end passes through each position, on average."""
    assert table.cuts is not None
    moves = np.flatnonzero((chance > 0) & table.reached(chance > 0, start)[table.source])
    moves = moves[np.argsort(-table.target[moves], kind="stable")]
    # Numbered from the other end, the same components come in the order that this needs.
    last, known = len(table.won) - 1, np.zeros(len(table.won), chance.dtype)
    known[last - start] = 1
    row, column = last - table.target[moves], last - table.source[moves]
    return linear.solve(row, column, chance[moves], known, last + 1 - table.cuts[::-1])[::-1]


def best_play(
    table: Table, score: Array, sign: int, finisher: int, endless: float
) -> tuple[Array, Array]:
    """The values under best play, and odds that attain them. The finisher has that sign."""
    mine = (passes.signs(table, sign) == finisher)[table.owner]
    goal = table.ended if np.isnan(endless) else table.won
    inside, safe = _region(table, goal, mine, surely=np.isnan(endless))
    live = inside[table.owner]
    # Outside the region nothing is to be had: keep it so, but let the game end if it can.
    idle = ~inside[table.target] | mine[table.group]
    idle |= (table.group_sums(idle.astype(np.int32)) == 0)[table.group]
    resting = attract(table, table.ended | inside, idle)[1]

    def odds_of(choice: Array) -> Array:
        odds = np.zeros(len(table.target), np.int64)
        odds[np.where(live, choice, resting)] = 1
        return odds

    def worth(choice: Array, score: Array) -> Array:
        value = values(table, score, odds_of(choice), endless)
        value[~inside & np.isnan(endless)] = np.nan
        return value

    def best_moves(value: Array) -> Array:
        known = value == value
        tie = 0 if value.dtype == object else passes.TIE
        lowest = -1 - 2 * abs(value[known]).max(initial=0)
        merit = passes.merits(table, np.where(known, value, 0), sign)
        return passes.are_best(table, np.where(safe, merit, lowest), tie)

    def progressing(liked: Array, otherwise: Array) -> Array:
        """The finisher's liked moves where they make progress, and the other side's first."""
        return np.where(mine, _progress(table, goal, mine, liked, otherwise), _first(table, liked))

    floats = score.astype(np.float64)
    choice = progressing(safe, safe)
    guess = worth(choice, floats) if np.isnan(endless) else floats.copy()
    guess[np.isnan(guess)] = -finisher * np.inf
    guess = passes.estimates(table, floats, sign, guess)
    choice = progressing(best_moves(np.where(np.isfinite(guess), guess, np.nan)) & safe, safe)

    for scores in (floats, score) if score.dtype == object else (floats,):
        tried = set()  # rounding could make a few equal strategies take turns for ever
        while True:
            tried.add(crc32(choice.data))
            value = worth(choice, scores)
            best = best_moves(value)
            wrong = live & ~best[choice]
            if (wrong & ~mine).any():  # the finisher learns only from the best reply
                better = np.where(wrong & ~mine, _first(table, best), choice)
            elif wrong.any():
                switched = odds_of(np.where(wrong, _first(table, best), choice)) > 0
                better = np.where(mine, progressing(switched, odds_of(choice) > 0), choice)
            else:
                break
            if crc32(better.data) in tried:
                break
            choice = better
    return value, odds_of(choice)


def attract(
    table: Table,
    goal: Array,
    allowed: Array,
    mine: Array | None = None,
    barred: Array | None = None,
) -> tuple[Array, Array]:
    """The positions that have some chance to get to `goal`, and a move towards it for each group.

    Only `allowed` moves count, and the groups that are not `mine` do their best to keep away.
    No way leads through a `barred` position.
    """
    need = np.ones(len(table.roll), np.int32)
    if mine is not None:
        allowed, need = allowed | ~mine[table.group], np.where(mine, need, table.rivals)
    if barred is not None:
        allowed = allowed & ~barred[table.source]
    inside, choice = goal.copy(), _first(table, allowed)
    _attract(table.group, table.owner, table.target, allowed, need, inside, choice)
    return inside, choice


def _region(table: Table, goal: Array, mine: Array, surely: bool) -> tuple[Array, Array]:
    """Where the finisher can get to `goal`, surely or with some chance, and by which moves."""
    safe = np.ones(len(table.target), np.bool_)
    doomed = np.zeros(len(goal), np.bool_)
    while True:
        inside = attract(table, goal, safe, mine, doomed)[0]
        if not surely or (inside | doomed).all():
            return inside, safe
        doomed = attract(table, ~inside, np.ones_like(safe), ~mine)[0]
        safe = ~doomed[table.target]


def _progress(table: Table, goal: Array, mine: Array, liked: Array, otherwise: Array) -> Array:
    near, choice = attract(table, goal, liked, mine)
    return np.where(near[table.owner], choice, attract(table, near, otherwise, mine)[1])


def _first(table: Table, allowed: Array) -> Array:
    """Each group's first allowed move, or just its first."""
    return np.flatnonzero(passes.first_best(table, allowed))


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
    entry, following = np.full(len(inside), -1, np.int32), np.empty(len(target), np.int32)
    for move in range(len(target) - 1, -1, -1):
        if allowed[move]:
            following[move], entry[target[move]] = entry[target[move]], move
    queue, done = list(np.flatnonzero(inside)), 0
    while done < len(queue):
        move, done = entry[queue[done]], done + 1
        while move >= 0:
            need[group[move]] -= 1
            if need[group[move]] == 0:
                choice[group[move]], position = move, owner[group[move]]
                if not inside[position]:
                    inside[position] = True
                    queue.append(np.int64(position))
            move = following[move]
