"""Tiles drawn as tiles, and fruit as fruit."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Ellipse, FancyBboxPatch, Polygon, Rectangle

from dicelab.games.orchard import Orchard
from dicelab.games.shut_the_box import ShutTheBox, Tiles, spell
from dicelab.plots import palette
from dicelab.plots.palette import BLUE, DARK_WOOD, INK, LEAF, WOOD
from dicelab.plots.style import WIDTH, quiet, titled

# face, edge and number
LOOKS = {
    "open": (WOOD, DARK_WOOD, INK),
    "shut": ("#4a3828", "#4a3828", "#a8937c"),
    "play": (BLUE, BLUE, "white"),
    "any": ("white", "#cccccc", "#aaaaaa"),
}


def tile(ax: Axes, x: float, y: float, number: int | str, look: str, size: float = 10) -> None:
    face, edge, ink = LOOKS[look]
    shape = FancyBboxPatch((x - 0.33, y - 0.31), 0.66, 0.62, "round,pad=0.1", fc=face, ec=edge)
    shape.set_in_layout(False)  # measuring hundreds of tiles is slow, and changes nothing
    ax.add_artist(shape)
    ax.text(
        x, y, str(number), ha="center", va="center_baseline", color=ink, size=size, weight="bold"
    ).set_in_layout(False)


def strip(
    ax: Axes,
    y: float,
    tiles: int,
    looks: Mapping[str, Collection[int]],
    rest: str,
    size: float = 10,
) -> None:
    """A row of tiles at x = 1, 2, 3 and on. Each takes the first look that lists it."""
    for number in range(1, tiles + 1):
        look = next((look for look, numbers in looks.items() if number in numbers), rest)
        tile(ax, number, y, number, look, size)


def box_rows(title: str, box: ShutTheBox, rows: Sequence[tuple[str, Tiles, Tiles, str]]) -> Axes:
    """A box for each row, with its move in blue.

    title: the chart's one point
    box: the rules, a `ShutTheBox(...)`
    rows: each is (label, open tiles, tiles being shut, note)

    >>> ax = plots.box_rows("A 3", dl.ShutTheBox(4), [("roll 3", (1, 2, 3), (1, 2), "worse")])
    """
    left, right = (0.09 * max([len(row[n]) for row in rows], default=0) + 0.15 for n in (0, 3))
    unit = min(0.4, max(WIDTH - left - right - 0.1, 2) / box.tiles)  # inches a tile
    _, ax = titled(title, max(unit, 0.28) * len(rows) + 0.5)
    for y, (label, is_open, move, note) in enumerate(rows):
        strip(ax, y, box.tiles, {"play": move, "open": is_open}, "shut", min(12, 36 * unit))
        ax.text(0.3, y, label, ha="right", va="center", in_layout=False)
        ax.text(box.tiles + 0.75, y, note, va="center", in_layout=False)
    start = 0.5 - left / unit
    ax.set(xlim=(start, start + (WIDTH - 0.1) / unit), ylim=(len(rows) - 0.45, -0.55))
    ax.axis("off")
    return quiet(ax)


def moves(title: str, box: ShutTheBox, rows: Any, notes: Iterable[str] | None = None) -> Axes:
    """As `box_rows`, for the rows of a log or a tally.

    title: the chart's one point
    box: the rules, a `ShutTheBox(...)`
    rows: a DataFrame with Open, TotalRolled (or Roll) and Removed (or Shut)
    notes: words for each row; by default, its move

    >>> ax = plots.moves("One game", dl.ShutTheBox(), dl.play(dl.ShutTheBox()))
    """
    rows = rows.rename(columns={"Roll": "TotalRolled", "Shut": "Removed"})
    notes = map(_deed, rows.Removed) if notes is None else notes
    labels = ["" if roll is None else f"roll {roll}" for roll in rows.TotalRolled]
    shut = [move if isinstance(move, tuple) else () for move in rows.Removed]  # or a choice of dice
    return box_rows(title, box, list(zip(labels, rows.Open, shut, notes, strict=True)))


def preferences(title: str, orders: Mapping[int, Mapping[Tiles, float]]) -> Axes:
    """For each roll, its moves from left to right.

    title: the chart's one point
    orders: by roll, a dict from each move to how often it is right

    >>> ax = plots.preferences("In order", {3: {(3,): 1.0, (1, 2): 0.8}})
    """
    _, ax = titled(title, 0.7 + 0.42 * len(orders))
    for y, (roll, order) in enumerate(orders.items()):
        ax.text(-0.62, y, f"roll {roll}", ha="right", va="center", in_layout=False)
        for x, (move, share) in enumerate(order.items()):
            face, edge, ink = LOOKS["play" if share == 1 else "open"]
            ax.add_artist(Rectangle((x - 0.47, y - 0.45), 0.94, 0.9, fc=face, ec=edge, lw=0.6))
            write = partial(ax.text, x, ha="center", va="center", color=ink, in_layout=False)
            write(y - 0.15, spell(move), size=min(10, 62 / len(spell(move))), weight="bold")
            write(y + 0.25, "always" if share == 1 else f"{min(share, 0.99):.0%}", size=8)
    widest = max([6, *map(len, orders.values())])
    ax.set(xlim=(-0.6 - widest / 8, widest - 0.5), ylim=(len(orders) - 0.5, -0.5))
    ax.axis("off")
    return quiet(ax)


def orchards(title: str, orchard: Orchard, positions: Mapping[str, Sequence[Any]]) -> Axes:
    """The board at a few moments.

    title: the chart's one point
    orchard: the rules
    positions: by label, each as (fruit on each tree, raven rolls left)

    >>> ax = plots.orchards("Which tree?", dl.Orchard(), {"now": ((1, 3, 0, 2), 2)})
    """
    width = max(orchard.trees, 3)
    height = 0.9 + min(2 * WIDTH / len(positions) / width, 1.6)
    _, axes = titled(title, height, 1, len(positions), squeeze=False)
    for ax, (label, (fruit, raven, *_)) in zip(axes.flat, positions.items(), strict=True):
        for tree, left in enumerate(fruit):
            _tree(ax, tree + (width - orchard.trees + 1) / 2, orchard.fruit, left, tree)
        steps = np.linspace(0.35, width - 0.35, orchard.raven + 1)
        ax.plot(steps[:-1], np.full(orchard.raven, -0.5), "o", color="#cccccc", markersize=5)
        ax.plot(steps[-1], -0.5, "s", color=DARK_WOOD, markersize=7)
        _raven(ax, steps[orchard.raven - raven], -0.27)
        ax.set(xlim=(-0.1, width + 0.1), ylim=(-0.65, 1.35), aspect="equal")
        ax.set_title(label, loc="center", size=11, weight="normal")
        ax.axis("off")
    return quiet(axes.flat[0])


def _deed(move: Tiles | int) -> str:
    return f"{'shut' if isinstance(move, tuple) else 'throw'} {spell(move)}"


def _tree(ax: Axes, x: float, fruit: int, left: int, tree: int) -> None:
    ax.add_patch(Rectangle((x - 0.06, 0), 0.12, 0.5, color=DARK_WOOD))
    ax.add_patch(Circle((x, 0.8), 0.46, color=LEAF))
    side = int(np.ceil(np.sqrt(fruit)))
    gap = 0.62 / side
    for row, column in (divmod(one, side) for one in range(left)):
        centre = x + gap * (column - (side - 1) / 2), 0.8 - gap * (row - (side - 1) / 2)
        ax.add_patch(Circle(centre, 0.4 * gap, fc=palette.fruit(tree)[1], ec=INK, lw=0.4))


def _raven(ax: Axes, x: float, y: float) -> None:
    ax.add_patch(Ellipse((x, y), 0.34, 0.2, angle=20, color=INK))
    ax.add_patch(Circle((x + 0.15, y + 0.11), 0.07, color=INK))
    for points, ink in (
        ([(0.2, 0.14), (0.33, 0.1), (0.2, 0.08)], palette.ORANGE),
        ([(-0.1, 0.02), (-0.32, -0.1), (-0.08, -0.08)], INK),
    ):
        ax.add_patch(Polygon(np.add(points, (x, y)), color=ink))
