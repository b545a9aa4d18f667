"""Catch the slips in a game's functions that raise no error, by asking them some things again."""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np

from dicelab.games.outcomes import Gain
from dicelab.games.walk import Walk
from dicelab.refusals import Refusal, show
from dicelab.table import starts

ASKED_AGAIN = 300  # rolls; or fewer, if they have over 100 moves each


@contextmanager
def without_chance(culprit: str, remedy: str) -> Iterator[None]:
    """Refuse a user's function that draws from Python's or NumPy's global generator even once."""
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    yield
    if before != pickle.dumps((random.getstate(), np.random.get_state())):
        raise Refusal(f"{culprit} drew a random number, so no answer would be exact: {remedy}.")


def check(walk: Walk) -> None:
    """A function that is random, or changes its position, seldom answers alike twice."""
    if not walk.roll:
        return
    first_move = starts(np.asarray(walk.rivals))
    first_group = starts(np.asarray(walk.groups))
    owners = np.repeat(np.arange(len(walk.groups)), walk.groups)
    count = min(ASKED_AGAIN, 100 * ASKED_AGAIN // int(np.max(walk.rivals)) + 1)
    rolls = list(walk.roll_code)
    moves = list(walk.move_code)
    for group in np.linspace(0, len(owners) - 1, count).astype(int).tolist():
        if isinstance(position := walk.positions[owners[group]], Gain):
            continue
        own = range(first_move[group], first_move[group + 1])
        first = {moves[walk.action[move]]: walk.positions[walk.target[move]] for move in own}
        _ask(walk, position, rolls[walk.roll[group]], first)
        if callable(walk.dice):
            dice = walk.dice_at(position)
            its = slice(*first_group[owners[group] :][:2])
            before = zip(walk.roll[its], walk.weight[its], strict=True)
            if dict(zip(dice.codes, dice.weights, strict=True)) != dict(before):
                raise _unsteady("dice", position)


def _ask(walk: Walk, position: Any, roll: Any, first: dict[Any, Any]) -> None:
    inside = show(getattr(position, "__dict__", None))
    try:
        answer = walk.moves(position, roll)
    except Exception as error:
        raise _unsteady("moves", position) from error
    again = answer if isinstance(answer, dict) else {None: answer}
    # An object that is equal only to itself may well be made afresh each time.
    differs = again != first and deepcopy(again) == again
    if differs or inside != show(getattr(position, "__dict__", None)):
        raise _unsteady("moves", position)


def _unsteady(function: str, position: Any) -> Refusal:
    return Refusal(
        f"At {show(position)}, {function} gave two answers, or changed the position: leave all "
        "chance to the rolls, and return a new position in place of changing the old one."
    )
