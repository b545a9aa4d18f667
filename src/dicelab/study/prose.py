"""What a notebook says: sentences, tables and rates for reading, and checks that explain."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd
from IPython.display import Markdown, display
from scipy.special import betainc

from dicelab.analysis.sampling import wilson
from dicelab.games.orchard import Orchard, Position
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.rules import Rules
from dicelab.study.guard import GUARD
from dicelab.study.host import in_a_kernel

pd.options.display.max_colwidth = None  # a note cut short is no use


def say(text: str) -> None:
    """Show a computed sentence as prose.

    text: Markdown

    >>> study.say("It wins **7%**.")
    It wins **7%**.
    """
    if in_a_kernel():
        display(Markdown(text))
    else:
        print(text)


def tidy(rows: pd.DataFrame, percent: str = "", digits: int = 2) -> pd.DataFrame:
    """Rows for reading, in their game's own words.

    rows: a DataFrame
    percent: the columns to show as percentages, with spaces between their names
    digits: after the point, in those

    >>> study.tidy(pd.DataFrame({"Cost": [0.0123]}), "Cost", 1).Cost.tolist()
    ['1.2%']
    """
    shown = rows.astype(object)
    game = _game_of(rows)
    positions = (game.columns[0], game.columns[3]) if game else ()
    moves = (game.columns[2], "Move", "Shut", "Best") if game else ()
    for name in rows.columns:
        if name in percent.split():
            shown[name] = ["" if pd.isna(share) else f"{share:z.{digits}%}" for share in rows[name]]
        elif game and name in positions:
            shown[name] = [game.show_position(p) if isinstance(p, tuple) else p for p in rows[name]]
        elif game and name in moves and rows[name].dtype != bool:
            shown[name] = [m if isinstance(m, str) else game.show_move(m) for m in rows[name]]
    return shown.set_axis([""] * len(rows))


def rate(wins: int, games: int) -> str:
    """A sampled win rate and its 95% interval, to the digits that it has earned.

    wins: games won
    games: games played

    >>> study.rate(770, 1000)
    '77% (74% to 80%)'
    """
    if not games:
        return "no rate"
    low, high = map(float, wilson(wins, games))
    digits = max(0, int(-np.floor(np.log10(100 * (high - low) / 2))))
    return f"{wins / games:.{digits}%} ({low:.{digits}%} to {high:.{digits}%})"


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
    if change := GUARD.change():
        raise AssertionError(f"{said} Note that {change}")
    raise AssertionError(
        f"{said} If a cell of your own has reused one of the notebook's names, choose another "
        "name, and run the notebook from the top."
    )


def _misfits(wins: Any, games: Any, chance: Any) -> Any:
    wins = np.asarray(wins)
    games = np.asarray(games)
    chance = np.clip(chance, 0, 1)
    so_few = np.where(wins == games, 1, betainc(games - wins, wins + 1, 1 - chance))
    so_many = np.where(wins == 0, 1, betainc(wins, games - wins + 1, chance))
    return ~(np.minimum(so_few, so_many) > 0.5e-9 / so_few.size)


def _game_of(rows: pd.DataFrame) -> type[Rules] | None:
    """The kind of game that made these rows. pandas often drops that note, so their cells count."""
    for kind in Rules.__subclasses__():
        if rows.attrs.get("rules", "").startswith(f"{kind.__name__}("):
            return kind
    if rows.empty:
        return None
    for name, cell in rows.iloc[0].items():
        if isinstance(cell, Position):
            return Orchard
        if name in ShutTheBox.columns and isinstance(cell, tuple):
            return ShutTheBox
    return None
