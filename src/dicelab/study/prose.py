"""What a notebook says: sentences, tables and rates for reading."""

import numpy as np
import pandas as pd
from IPython.display import Markdown, display

from dicelab.analysis.sampling import wilson
from dicelab.games.orchard import Orchard, Position
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.refusals import Refusal
from dicelab.rules import Rules
from dicelab.study.host import in_a_kernel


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
    if not 0 <= wins <= games:
        raise Refusal(f"{wins:,} wins cannot come from {games:,} games. Give rate(wins, games).")
    if not games:
        return "no rate"
    low, high = map(float, wilson(wins, games))
    digits = max(0, int(-np.floor(np.log10(100 * (high - low) / 2))))
    return f"{wins / games:.{digits}%} ({low:.{digits}%} to {high:.{digits}%})"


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
