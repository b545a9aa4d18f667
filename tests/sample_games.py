"""Games that several test files play."""

import random
from collections import Counter
from functools import cache
from itertools import combinations, product
from math import prod

from icepool import d6

import dicelab as dl

D6 = range(1, 7)


def random_rules(seed, size, players):
    """For each position: who chooses, and for each roll its weight and where its moves lead."""
    rng = random.Random(seed)

    def place():
        ends = rng.random() < 0.25
        return dl.End(rng.random() < 0.5, rng.randint(-3, 5)) if ends else rng.randrange(size)

    def rolls():
        faces = [None] if rng.random() < 0.3 else range(rng.randint(1, 2))
        return {r: (rng.randint(1, 3), [place() for _ in range(rng.randint(1, 2))]) for r in faces}

    return [(rng.randrange(players), rolls()) for _ in range(size)]


def as_game(rules):
    return dl.Game(
        0,
        lambda p: {roll: weight for roll, (weight, _) in rules[p][1].items()},
        lambda p, roll: dict(enumerate(rules[p][1][roll][1])),
        lambda p: rules[p][0],
        "win",
    )


def choices_of(strategy):
    """Of rivals that all win, the rows have the strategy's own."""
    return {(row.Position, row.Roll): row.Move for row in strategy.rows().itertuples()}


def pig_alone(goal, objective="penalty"):
    """Each turn scores 1."""

    def moves(position, roll):
        bank, turn = position
        if roll == 1:
            return dl.Gain((bank, 0), 1)
        if bank + turn + roll >= goal:
            return dl.Gain(dl.WIN, 1)
        return {"roll": (bank, turn + roll), "hold": dl.Gain((bank + turn + roll, 0), 1)}

    return dl.Game((0, 0), D6, moves, objective=objective)


def pig(goal):
    def moves(position, roll):
        who, mine, theirs, turn = position
        if roll == 1:
            return 1 - who, theirs, mine, 0
        if mine + turn + roll >= goal:
            return dl.End(who == 0)
        return {
            "roll": (who, mine, theirs, turn + roll),
            "hold": (1 - who, theirs, mine + turn + roll, 0),
        }

    return dl.Game((0, 0, 0, 0), D6, moves, lambda position: position[0])


def hold_at(total):
    return lambda position, roll, moves: "hold" if position[3] + roll >= total else "roll"


def pig_turn(objective="points"):
    def moves(total, roll):
        if roll == 1:
            return dl.End(False, 0)
        hold = {"hold": dl.End(True, total + roll)}
        return hold | {"roll": total + roll} if total + roll < 100 else hold

    return dl.Game(0, D6, moves, objective=objective)


def short_pig(most=50, order=1, name=int):
    def moves(total, roll):
        total = int(total) + roll
        if roll == 1 or total >= most:
            return dl.End(roll > 1, total * (roll > 1))
        return dict([("hold", dl.End(True, total)), ("roll", name(total))][::order])

    return dl.Game(name(0), D6, moves, objective="points")


def threes(dice):
    """A 3 counts 0. Keep the lowest few dice of each throw, and throw the rest again."""
    faces = 1, 2, 0, 4, 5, 6
    throws = [Counter(tuple(sorted(t)) for t in product(faces, repeat=n)) for n in range(dice + 1)]

    def moves(left, roll):
        return {n: dl.Gain(left - n or dl.WIN, sum(roll[:n])) for n in range(1, left + 1)}

    return dl.Game(dice, throws.__getitem__, moves, objective="penalty")


def exploding_die():
    def moves(position, roll):
        return dl.Gain(position if roll == 6 else dl.WIN, roll)

    return dl.Game("throw", D6, moves, objective="points")


def with_gains(seed, players, loops):
    """A random game for points, with gains inside gains, wasted rolls and an opening gain."""
    rng = random.Random(seed)

    def place(here):
        onward = range(6) if loops else range(here + 1, 6)
        ends = not onward or rng.random() < 0.3
        after = dl.End(rng.random() < 0.5, rng.randint(-3, 5)) if ends else rng.choice(onward)
        while rng.random() < 0.4:
            after = dl.Gain(after, rng.randint(-2, 3))
        return after

    def rivals(here):
        return {move: place(here) for move in range(rng.randint(1, 3))}

    rules = [[rivals(p), rivals(p), dl.End(p % 2, p), p] for p in range(6)]
    player = (lambda p: p % 2) if players == 2 else None
    return dl.Game(dl.Gain(0, 2), range(4), lambda p, roll: rules[p][roll], player, "points")


def duel(goal):
    """Pig for two, with the choice as a position of its own."""

    def moves(position, roll):
        who, mine, theirs, total, chooses = position
        if chooses:
            hold = 1 - who, theirs, mine + total, 0, False
            return {"roll": (who, mine, theirs, total, False), "hold": hold}
        if roll == 1:
            return 1 - who, theirs, mine, 0, False
        if mine + total + roll >= goal:
            return dl.End(who == 0)
        return who, mine, theirs, total + roll, True

    return dl.Game((0, 0, 0, 0, False), lambda p: [None] if p[4] else D6, moves, lambda p: p[0])


def zombie_dice():
    """One turn. A position is the dice in the cup, the brains, feet and shotguns, and the score."""
    faces = (3, 2, 1), (2, 2, 2), (1, 2, 3)  # of green, yellow and red: brains, feet, shotguns
    full, none = (6, 4, 3), (0, 0, 0)

    def plus(*counts):
        return tuple(map(sum, zip(*counts, strict=True)))

    def count(colours):
        return tuple(colours.count(colour) for colour in range(3))

    @cache
    def throws(cup, feet):
        ways = Counter()
        pool = [colour for colour in range(3) for _ in range(cup[colour])]
        kept = tuple(colour for colour in range(3) for _ in range(feet[colour]))
        for drawn, n in Counter(combinations(pool, 3 - len(kept))).items():
            for shown in product(range(3), repeat=3):
                dice = list(zip(kept + drawn, shown, strict=True))
                sides = (count([c for c, face in dice if face == side]) for side in range(3))
                ways[count(drawn), *sides] += n * prod(faces[c][face] for c, face in dice)
        return ways

    def moves(position, roll):
        cup, brains, feet, shots, score, chooses = position
        if chooses:
            if sum(cup) + sum(feet) < 3:
                cup, brains = plus(cup, brains), none
            return {"stop": dl.End(True, score), "go": (cup, brains, feet, shots, score, False)}
        drawn, eaten, feet, shot = roll
        shots, score = shots + sum(shot), score + sum(eaten)
        if shots >= 3 or score >= 13:
            return dl.End(shots < 3, score * (shots < 3))
        return plus(cup, [-n for n in drawn]), plus(brains, eaten), feet, shots, score, True

    start = full, none, none, 0, 0, False
    return dl.Game(start, lambda p: [None] if p[5] else throws(p[0], p[2]), moves, None, "points")


def one_throw(*scores):
    return dl.Game(0, scores, lambda _, roll: dl.End(False, roll), objective="points")


def small_turn(seed, scores):
    """A random turn, and its rules: for each position, each roll's weight and where it may lead."""
    rng = random.Random(seed)

    def place(here):
        if here == 3 or rng.random() < 0.5:
            return dl.End(rng.random() < 0.2, rng.choice(scores))
        return rng.randint(here + 1, 3)

    def rolls(here):
        sure_to_score = rng.randint(1, 9), [dl.End(False, rng.choice(scores[-2:]))]
        choices = [[place(here) for _ in range(rng.randint(1, 3))] for _ in range(3)]
        return [sure_to_score, *((rng.randint(1, 29), moves) for moves in choices)]

    rules = [rolls(here) for here in range(4)]
    return rules, dl.Game(
        0,
        lambda p: {roll: weight for roll, (weight, _) in enumerate(rules[p])},
        lambda p, roll: dict(enumerate(rules[p][roll][1])),
    )


def two_dice_pig(cap, loss):
    """One 1 loses the turn's total, and two 1s cost `loss` banked points as well."""

    def moves(total, roll):
        if roll < 0:
            return dl.End(False, -loss if roll == -2 else 0)
        hold = {"hold": dl.End(True, min(total + roll, cap))}
        return hold | {"roll": total + roll} if total + roll < cap else hold

    rolls = [-dice.count(1) or sum(dice) for dice in product(D6, D6)]
    return dl.Game(0, rolls, moves, objective="points")


@cache
def holds_at(limit):
    """For one turn of Pig."""
    return lambda total, roll, moves: "hold" if total + roll >= limit else "roll"


def keep_pace(totals):
    mine, theirs = totals
    return holds_at(100 - mine if max(totals) >= 71 else 21 + (theirs - mine + 4) // 8)


def pig_to(goal):
    """One turn of Pig, which may go as far as the goal."""

    def moves(total, roll):
        if roll == 1:
            return dl.End(False, 0)
        hold = {"hold": dl.End(True, min(total + roll, goal))}
        return hold | {"roll": total + roll} if total + roll < goal else hold

    return dl.Game(0, D6, moves, objective="points")


def busche_and_neller(dice):
    """What some dice score together; None, if any of them does not count."""
    score = 0
    for face, count in Counter(dice).items():
        threes, rest = divmod(count, 3)
        if rest and face not in (1, 5):
            return None
        score += threes * (1000 if face == 1 else 100 * face) + rest * (100 if face == 1 else 50)
    return score


def as_sold(dice):
    counts = Counter(dice)
    pattern = sorted(counts.values())
    if pattern in ([1] * 6, [2, 2, 2], [2, 4], [3, 3]):
        return 2500 if pattern == [3, 3] else 1500
    score = 0
    for face, count in counts.items():
        if count < 3 and face not in (1, 5):
            return None
        few = count * (100 if face == 1 else 50)
        score += few if count < 3 else 1000 * (count - 3) or (300 if face == 1 else 100 * face)
    return score


def farkle(score, goal=10_000):
    """One turn. A position is the dice to throw, the total, and whether to bank is the choice."""
    throws = [d6.pool(n).expand() for n in range(7)]

    @cache
    def keeps(throw):
        kept = {some for n in range(len(throw)) for some in combinations(throw, n + 1)}
        return {some: score(some) for some in sorted(kept) if score(some)}

    def moves(position, throw):
        dice, total, chooses = position
        if chooses:
            return {"bank": dl.End(True, total), "throw": (dice, total, False)}
        after = {
            kept: (dice - len(kept) or 6, total + points, True)
            if total + points < goal
            else dl.End(True, goal)
            for kept, points in keeps(throw).items()
        }
        return after or dl.End(False, 0)

    return dl.Game((6, 0, False), lambda p: [None] if p[2] else throws[p[0]], moves, None, "points")


def from_a_table(rules, objective=None):
    """For each position: a dict of moves, or a list of each roll's weight and where it leads."""

    def dice(position):
        own = rules[position]
        return [None] if isinstance(own, dict) else {n: ways for n, (ways, _) in enumerate(own)}

    def moves(position, roll):
        return rules[position] if roll is None else rules[position][roll][1]

    return dl.Game(next(iter(rules)), dice, moves, objective=objective)
