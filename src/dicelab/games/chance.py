"""All chance belongs in a game's rolls, and none in the functions that a user writes."""

import pickle
import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from dicelab.refusals import Refusal


@contextmanager
def without_chance(culprit: str, remedy: str) -> Iterator[None]:
    """Refuse a user's function that draws from Python's or NumPy's global generator even once."""
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    yield
    if before != pickle.dumps((random.getstate(), np.random.get_state())):
        raise Refusal(f"{culprit} drew a random number, so no answer would be exact: {remedy}.")
