"""One look for every figure, in Okabe and Ito's colour-blind-safe colours."""

from pathlib import Path
from textwrap import fill
from typing import Any, TypeVar

import matplotlib.pyplot as plt

from dicelab import pictures
from dicelab.plots.palette import BLUE, DARK_WOOD, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY

WIDTH = 6.2  # inches: narrow enough that the labels can be read on a phone
Drawing = TypeVar("Drawing")

_COLOURS = {
    "optimal": BLUE,
    "fullest": BLUE,
    "worst": RED,
    "emptiest": RED,
    "random": GREY,
    "culled": GREEN,
    "favourite": PURPLE,
    "highest": PURPLE,
    "fewest": ORANGE,
    "half-listening": ORANGE,
    "lowest": DARK_WOOD,
    "card": GREEN,
    "article": INK,
    "culling": GREEN,
    "pooling": PURPLE,
    "Monte Carlo control": RED,
    "Q-learning": BLUE,
    "fewest tiles": ORANGE,
    "perfect play": BLUE,
    "counting the dice": DARK_WOOD,
    "culling, more rounds": SKY,
    "in play": GREEN,
    "out of play": GREY,
    "greedy": ORANGE,
    "won": BLUE,
    "lost": GREY,
}


def colour(strategy: str) -> str:
    """The colour that a strategy keeps throughout.

    strategy: its name

    >>> plots.colour("optimal")
    '#0072b2'
    """
    return _COLOURS.get(strategy, SKY)


def colours_for(names: Any) -> list[str]:
    """As `colour`, but names that it does not know get different ones."""
    taken = {_COLOURS.get(name) for name in names}
    spare = [c for c in (SKY, ORANGE, GREEN, PURPLE, RED, BLUE, DARK_WOOD, GREY) if c not in taken]
    return [_COLOURS.get(name) or (spare.pop(0) if spare else INK) for name in names]


def titled(title: str, height: float, rows: int = 1, columns: int = 1, **options: Any) -> Any:
    """A figure and its axes. A long title is wrapped, and takes no room from them."""
    lines = fill(title, 56)
    size = WIDTH, height + 0.2 * lines.count("\n")
    figure, axes = plt.subplots(rows, columns, figsize=size, layout="constrained", **options)
    figure.suptitle(lines, x=0.01, ha="left", parse_math=False)
    return figure, axes


def quiet(drawing: Drawing) -> Drawing:
    """The figure shows when its cell ends, so what a helper returns should print nothing."""
    drawing._ipython_display_ = _nothing  # type: ignore[attr-defined]
    return drawing


def _nothing() -> None:
    pass


pictures.install()
plt.style.use(Path(__file__).with_name("look.mplstyle"))
