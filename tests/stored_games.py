"""The games behind tests/stored/results_1, which release 1.3.0 wrote. Do not change their rules."""

from itertools import combinations

import dicelab as dl

COLOURS = "red", "green", "blue", "gold"


def golf(strokes_left, roll):
    if roll >= strokes_left:
        return dl.End(True, roll - strokes_left)
    return {"drive": dl.Gain(strokes_left - roll, 1), "give up": dl.End(False, strokes_left / 2)}


def colours(position, roll):
    """Take one of the two colours thrown, and have them all within five throws."""
    wanted, throws = position
    takes = {frozenset([colour]): wanted - {colour} for colour in sorted(wanted & roll)}
    if frozenset() in takes.values():
        return dl.WIN
    if throws == 1:
        return dl.LOSS
    return {take: (left, throws - 1) for take, left in takes.items()} or (wanted, throws - 1)


def games():
    pairs = {frozenset(pair): n for n, pair in enumerate(combinations(COLOURS, 2), 1)}
    return {
        "box": dl.ShutTheBox(5, dice=1),
        "orchard": dl.Orchard(2, 2, 2),
        "golf": dl.Game(7, range(1, 5), golf, objective="penalty"),
        "colours": dl.Game((frozenset(COLOURS), 5), pairs, colours),
    }
