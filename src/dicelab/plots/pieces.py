"""Tiles drawn as tiles, and fruit as fruit."""

from collections.abc import Collection, Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Ellipse, FancyBboxPatch, Polygon, Rectangle

from dicelab import palette
from dicelab.games.orchard import Orchard, Position
from dicelab.games.shut_the_box import ShutTheBox, Tiles
from dicelab.palette import BLUE, DARK_WOOD, INK, LEAF, WOOD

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
    ax.add_patch(shape)
    ax.text(
        x, y, str(number), ha="center", va="center_baseline", color=ink, size=size, weight="bold"
    )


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


def box_rows(title: str, box: ShutTheBox, rows: Sequence[tuple[str, Tiles, Tiles, str]]) -> None:
    """A box for each row of (label, open tiles, tiles being shut, note). The move is in blue."""
    width = box.tiles + 14
    figure, ax = plt.subplots(figsize=(0.36 * width, 0.36 * len(rows) + 0.55))
    figure.suptitle(title, x=0.01, ha="left")
    for y, (label, is_open, move, note) in enumerate(rows):
        strip(ax, y, box.tiles, {"play": move, "open": is_open}, "shut")
        ax.text(0.2, y, label, ha="right", va="center")
        ax.text(box.tiles + 0.8, y, note, va="center")
    ax.set(xlim=(-3, width - 3), ylim=(len(rows) - 0.45, -0.55))
    ax.axis("off")
    plt.show()


def orchards(title: str, orchard: Orchard, positions: Mapping[str, Position]) -> None:
    """The board at a few moments: the fruit on the trees, and the raven on its path."""
    figure, axes = plt.subplots(1, len(positions), figsize=(9, 2.3), squeeze=False)
    figure.suptitle(title, x=0.01, ha="left")
    width = max(orchard.trees, 3)
    for ax, (label, position) in zip(axes.flat, positions.items(), strict=True):
        for tree, left in enumerate(position.fruit):
            _tree(ax, tree + (width - orchard.trees + 1) / 2, orchard.fruit, left, tree)
        steps = np.linspace(0.35, width - 0.35, orchard.raven + 1)
        ax.plot(steps[:-1], np.full(orchard.raven, -0.5), "o", color="#cccccc", markersize=5)
        ax.plot(steps[-1], -0.5, "s", color=DARK_WOOD, markersize=7)
        _raven(ax, steps[orchard.raven - position.raven], -0.27)
        ax.set(xlim=(-0.1, width + 0.1), ylim=(-0.65, 1.35), aspect="equal")
        ax.set_title(label, loc="center", size=10, weight="normal")
        ax.axis("off")
    plt.show()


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
