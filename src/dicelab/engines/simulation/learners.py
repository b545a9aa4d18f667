"""Learning from simulated games, compiled.

The learner keeps one estimate for each position that a move can lead to, or NaN if it has none
yet. It is shown the legal moves for each roll, and what it scores. The weights are used only to
throw the dice.
"""

import numpy as np

from dicelab.jit import kernel
from dicelab.progress import Watch
from dicelab.table import Array

EXPLORE = 0.1  # the share of choices made at random
FORGET = 0.9  # the n-th step is 1 / n^FORGET; below 1, the poor early games fade


@kernel
def _throw(rng: np.random.Generator, first: int, last: int, weight: Array, ways: float) -> int:
    left = rng.random() * ways
    while first < last and left >= weight[first]:
        left = left - weight[first]
        first += 1
    return first


@kernel
def play(
    rng: np.random.Generator,
    games: int,
    look_ahead: bool,
    estimate: Array,
    visits: Array,
    start: int,
    longest: int,
    table: tuple[Array, ...],
    watch: Watch,
) -> bool:
    """Play the games, counting them in `watch`. False if one lasts over `longest` moves.

    After each game, its positions are updated from the last to the first. Each moves towards what
    was scored there, plus what was scored later; or, to `look_ahead`, plus the best move on offer.
    """
    first_group, weight, ways, first_move, target, sign, score, patience = table
    path = np.empty(longest, np.int64)
    rolled = np.empty(longest, np.int64)
    while watch.done < games and not watch.stop:
        here = start
        turns = 0
        while ways[here]:
            if turns == longest:
                return False
            first = np.int64(first_group[here])
            last = first_group[here + 1] - 1
            group = _throw(rng, first, last, weight, ways[here])
            path[turns] = here
            rolled[turns] = group
            turns += 1
            rivals = first_move[group + 1] - first_move[group]
            if rivals > 1 and rng.random() < EXPLORE:
                here = target[first_move[group] + int(rng.random() * rivals)]
            else:
                here = _favourite(group, first_move, target, sign[here], estimate, np.inf)

        seen = estimate[here] = score[here]
        visits[here] += 1
        for turn in range(turns - 1, -1, -1):
            here = path[turn]
            if look_ahead:
                best = _favourite(rolled[turn], first_move, target, sign[here], estimate, -np.inf)
                seen = estimate[best]
            seen += score[here]
            if patience[here]:
                seen += np.floor(patience[here] * rng.exponential())  # the wasted rolls
            visits[here] += 1
            before = 0.0 if np.isnan(estimate[here]) else estimate[here]
            estimate[here] = before + (seen - before) / visits[here] ** FORGET
        watch.done += 1
    return True


@kernel
def _favourite(
    group: int, first_move: Array, target: Array, sign: int, estimate: Array, untried: float
) -> int:
    """The first position on offer of the highest merit. An untried one has the merit `untried`."""
    best = target[first_move[group]]
    top = -np.inf
    for move in range(first_move[group], first_move[group + 1]):
        merit = untried if np.isnan(estimate[target[move]]) else sign * estimate[target[move]]
        if merit > top:
            best = target[move]
            top = merit
    return best
