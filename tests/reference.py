"""Brute-force recursions, straight from the rules. They share no code with the package."""

from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import combinations, product

import numpy as np
from hypothesis import strategies as st
from numba import njit

import dicelab as dl

boxes = st.builds(
    dl.ShutTheBox,
    tiles=st.integers(1, 6),
    dice=st.integers(1, 3),
    sides=st.integers(1, 6),
    max_score_to_win=st.integers(0, 4),
    max_tiles_per_move=st.none() | st.integers(1, 3),
    one_die=st.sampled_from(["never", "low_sum", "high_shut", "last_tile"]),
    one_die_optional=st.booleans(),
)
orchards = st.builds(
    dl.Orchard,
    trees=st.integers(1, 3),
    fruit=st.integers(1, 3),
    raven=st.integers(1, 3),
    picks=st.integers(1, 4),
)
games = boxes | orchards

BOX_RULES = {
    "highest": lambda moves: max(moves, key=lambda move: move[::-1]),
    "fewest": lambda moves: max(moves, key=lambda move: (-len(move), move[::-1])),
    "lowest": min,
}
ORCHARD_RULES = {
    "fullest": lambda left, trees: max(trees, key=left.__getitem__),
    "emptiest": lambda left, trees: min(trees, key=left.__getitem__),
    "favourite": lambda left, trees: trees[0],
}


def decide(strategy, objective, values, rule):
    if strategy == "random":
        return sum(values.values()) / len(values)
    if strategy in ("optimal", "worst"):
        return (max if (strategy == "optimal") == (objective == "win") else min)(values.values())
    return values[rule()]


def dice_choices(box, tiles):
    single = {
        "never": False,
        "low_sum": sum(tiles) <= box.sides,
        "high_shut": max(tiles) <= box.sides,
        "last_tile": tiles == (1,),
    }[box.one_die]
    return [box.dice] if not single else [1, box.dice] if box.one_die_optional else [1]


def box_value(box, strategy, objective, start):
    def score(tiles):
        digits = int("".join(map(str, tiles)) or 0)
        won = sum(tiles) <= box.max_score_to_win
        scores = {"win": won, "sum": sum(tiles), "count": len(tiles), "digits": digits}
        return Fraction(scores[objective])

    def throw(tiles, dice):
        totals = Counter(map(sum, product(range(1, box.sides + 1), repeat=dice)))
        return sum(n * answer(tiles, roll) for roll, n in totals.items()) / box.sides**dice

    def answer(tiles, roll):
        sizes = range(1, (box.max_tiles_per_move or len(tiles)) + 1)
        moves = [move for n in sizes for move in combinations(tiles, n) if sum(move) == roll]
        if not moves:
            return score(tiles)
        values = {move: value(tuple(t for t in tiles if t not in move)) for move in moves}
        return decide(strategy, objective, values, lambda: BOX_RULES[strategy](moves))

    @cache
    def value(tiles):
        if sum(tiles) <= box.max_score_to_win:
            return score(tiles)
        choices = dice_choices(box, tiles)
        return decide(
            strategy, objective, {n: throw(tiles, n) for n in choices}, lambda: choices[0]
        )

    return value(start)


def orchard_value(orchard, strategy, objective, start):
    @cache
    def value(left, raven, picks):
        trees = [tree for tree, fruit in enumerate(left) if fruit]
        if not trees or not raven:
            return Fraction({"win": not trees, "sum": sum(left), "count": len(trees)}[objective])
        after = {t: tuple(n - (tree == t) for tree, n in enumerate(left)) for t in trees}
        if picks:
            values = {t: value(after[t], raven, picks - 1) for t in trees}
            return decide(strategy, objective, values, lambda: ORCHARD_RULES[strategy](left, trees))
        faces = [value(after[t], raven, 0) for t in trees]
        faces += [value(left, raven, orchard.picks), value(left, raven - 1, 0)]
        return sum(faces) / len(faces)

    return value(*start)


def count_moves(game):
    """Every move of every position, reachable or not. An unplayable roll counts as one."""
    if isinstance(game, dl.Orchard):
        laden = [sum(map(bool, left)) for left in product(range(game.fruit + 1), repeat=game.trees)]
        return game.raven * sum(n + 2 + n * game.picks for n in laden if n)
    moves = 0
    for up in (up for n in range(game.tiles + 1) for up in combinations(game.full, n)):
        if sum(up) <= game.max_score_to_win:
            continue
        sizes = range(1, (game.max_tiles_per_move or game.tiles) + 1)
        ways = Counter(sum(move) for n in sizes for move in combinations(up, n))
        throws = set(dice_choices(game, up))
        moves += 2 * (len(throws) > 1)
        moves += sum(ways[roll] or 1 for n in throws for roll in range(n, n * game.sides + 1))
    return moves


def iterate(rules, fixed, worst):
    """Plain value iteration for the win chance. `fixed` holds some choices."""
    value = [0.0] * len(rules)
    for _ in range(20_000):
        before = list(value)
        for p, (who, rolls) in enumerate(rules):
            total = 0
            for roll, (weight, places) in rolls.items():
                worths = [x.won if isinstance(x, dl.End) else value[x] for x in places]
                pick = min if who != worst else max
                total += weight * (worths[fixed[p, roll]] if (p, roll) in fixed else pick(worths))
            value[p] = total / sum(weight for weight, _ in rolls.values())
        if value == before:
            break
    return value[0]


def shared_among_leaders(totals):
    leads = np.array(totals) == max(totals)
    return leads / leads.sum()


def best_of_turn(rules, after, seat, habit=None):
    """Every seat's share, if one plays a `small_turn` and `after` gives the shares at its ends.

    It takes the first of its best moves; or the one whose place a habit gives, from their targets.
    """

    @cache
    def shares(here):
        if isinstance(here, dl.End):
            return after(here)
        total = 0
        for weight, targets in rules[here]:
            options = list(map(shares, targets))
            top = max(option[seat] for option in options)
            best = next(one for one in options if one[seat] >= top * (1 - 1e-11))
            total = total + weight * (options[habit(targets)] if habit else best)
        return total / sum(weight for weight, _ in rules[here])

    return shares(0)


def costs_of_holding(goal):
    """Pig for two: what holding at each total gives away to perfect play, over both seats."""
    shape = goal, goal, goal  # my score, theirs, and the turn's total
    perfect = np.zeros(shape, bool)
    _pig(perfect, perfect, True)
    total = np.indices(shape)[2]
    wins = {limit: _pig(total >= limit, perfect, False) for limit in range(2, goal + 1)}
    return {limit: (theirs - ours) / 2 for limit, (ours, theirs) in wins.items()}


@njit
def _pig(first_holds, second_holds, improve):
    """Each player's chance to win, going first. To `improve` is to make their holds the best."""
    goal = len(first_holds)
    one, other = np.zeros((goal, goal)), np.zeros((goal, goal))
    for both in range(2 * goal - 2, -1, -1):
        for i in range(max(0, both - goal + 1), min(both, goal - 1) + 1):
            j = both - i
            for _ in range(20 if improve else 1):
                a, p = _pig_turn(first_holds[i, j], i, 1 - other[j], improve)
                b, q = _pig_turn(second_holds[j, i], j, 1 - one[i], improve)
                one[i, j] = (a + p * (1 - b - q)) / (1 - p * q)
                other[j, i] = b + q * (1 - one[i, j])
    return one[0, 0], other[0, 0]


@njit
def _pig_turn(holds, mine, worth, improve):
    """What a turn wins by scoring, and its chance to score nothing. `worth` is by my new score."""
    goal = len(worth)
    wins, bust = np.ones(goal + 7), np.zeros(goal + 7)
    for total in range(goal - mine - 1, -1, -1):
        wins[total] = wins[total + 2 : total + 7].sum() / 6
        bust[total] = (1 + bust[total + 2 : total + 7].sum()) / 6
        if improve:
            rolling = wins[total] + bust[total] * worth[mine]
            holds[total] = total > 1 and worth[mine + total] > rolling
        if holds[total]:
            wins[total], bust[total] = worth[mine + total], 0
    return wins[0], bust[0]
