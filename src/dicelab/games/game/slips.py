"""Catch the slips in a game's functions that raise no error, by asking them some things again."""

from copy import deepcopy
from typing import Any

from dicelab.games.game.walk import Walk
from dicelab.games.outcomes import End, Gain
from dicelab.refusals import Refusal, show

ASKED_AGAIN = 300  # rolls; or fewer, if they have over 100 moves each


def check(walk: Walk) -> None:
    """A function that is random, or changes its position, seldom answers alike twice."""
    asked = [one for one in walk.positions if not isinstance(one, End | Gain)]
    count = min(ASKED_AGAIN, 100 * ASKED_AGAIN // max(walk.rivals, default=1) + 1)
    for turn in range(count if asked else 0):
        position = asked[turn * len(asked) // count]
        inside = show(getattr(position, "__dict__", None))
        first = _answer(walk, position, turn)
        # An object that is equal only to itself may well be made afresh each time.
        differs = _answer(walk, position, turn) != first and deepcopy(first) == first
        if differs or inside != show(getattr(position, "__dict__", None)):
            raise Refusal(
                f"At {show(position)}, dice or moves gave two answers, or changed the position: "
                "leave all chance to the rolls, and return a new position in place of changing "
                "the old one."
            )


def _answer(walk: Walk, position: Any, turn: int) -> Any:
    dice = walk.dice_at(position)
    # The walk keeps one object for each set of dice.
    return walk.moves(position, dice.rolls[turn % len(dice.rolls)]), id(dice)
