"""One look for every figure, in Okabe and Ito's colour-blind-safe colours."""

import matplotlib.pyplot as plt
from cycler import cycler

from dicelab.palette import BLUE, DARK_WOOD, GREEN, GREY, INK, ORANGE, PURPLE, RED, SKY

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
}


def colour(strategy: str) -> str:
    """Each strategy keeps its colour throughout."""
    return _COLOURS.get(strategy, SKY)


plt.rcParams.update(
    {
        "figure.figsize": (8, 3.8),
        "figure.dpi": 100,
        "figure.constrained_layout.use": True,
        "figure.titleweight": "bold",
        "figure.titlesize": 11.5,
        "font.size": 10,
        "axes.titlesize": 11.5,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.prop_cycle": cycler(color=[GREY, BLUE, GREEN, ORANGE, PURPLE, RED]),
        "axes.grid": True,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
    }
)
