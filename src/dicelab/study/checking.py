"""Checks that hold one route to a number against another, and say what disagreed."""

from typing import Any, NoReturn

import numpy as np
from scipy.special import betainc

from dicelab.study.guard import GUARD


def agrees(wins: Any, games: Any, chance: Any) -> bool:
    """Whether sampled counts fit exact chances. Luck alone fails this once in a billion.

    wins: games won
    games: games played
    chance: the exact one

    >>> study.agrees(90, 100, 0.5)
    False
    """
    return not _misfits(wins, games, chance).any()


def check(what: str, ours: Any, exact: Any, games: Any = None) -> None:
    """Stop the notebook unless two routes give the same numbers.

    what: words for the message
    ours: one result, or several; or a dict of them, which may hold words too
    exact: what they should be
    games: if given, `ours` are wins in so many games, and `exact` their chance

    >>> study.check("The wins", 52, 0.5, games=100)
    """
    if isinstance(exact, dict):
        for name, value in exact.items():
            if not isinstance(value, str):
                check(f"{what}, {name}", ours[name], value)
            elif ours[name] != value:
                _fail(f"{what}, {name}: {ours[name]} is not {value}.")
        return
    if np.ndim(ours) and np.ndim(exact) and np.shape(ours) != np.shape(exact):
        _fail(f"{what}: there are {np.size(ours):,}, and there should be {np.size(exact):,}.")
    ours, exact, played = np.broadcast_arrays(*(np.array(x, float) for x in (ours, exact, games)))
    if games is None:
        wrong = ~np.isclose(ours, exact, rtol=1e-9, atol=1e-13)
    else:
        wrong = _misfits(ours, played, exact)
    if wrong.any():
        i = wrong.argmax()
        of = "" if games is None else f" in {played.flat[i]:,.0f}"
        _fail(f"{what}: {ours.flat[i]:,.10g}{of} does not fit {exact.flat[i]:.10g}.")


def _fail(said: str) -> NoReturn:
    if objection := GUARD.objection():
        raise AssertionError(f"{said} Note that {objection}")
    raise AssertionError(
        f"{said} If you have changed one of the notebook's functions, or a cell of your own has "
        "reused one of its names, undo that, and run the notebook from the top."
    )


def _misfits(wins: Any, games: Any, chance: Any) -> Any:
    wins = np.asarray(wins)
    games = np.asarray(games)
    chance = np.clip(chance, 0, 1)
    so_few = np.where(wins == games, 1, betainc(games - wins, wins + 1, 1 - chance))
    so_many = np.where(wins == 0, 1, betainc(wins, games - wins + 1, chance))
    return ~(np.minimum(so_few, so_many) > 0.5e-9 / so_few.size)
