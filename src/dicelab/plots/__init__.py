"""The notebooks' figures. Importing this sets one look for all of them."""

from dicelab.plots.charts import (
    bars,
    chart,
    columns,
    heatmap,
    histogram,
    histograms,
    intervals,
    lines,
    ranges,
    spreads,
    thresholds,
)
from dicelab.plots.palette import fruit
from dicelab.plots.pieces import box_rows, moves, orchards, preferences
from dicelab.plots.printable import card_files, card_page
from dicelab.plots.style import colour

__all__ = [
    "bars",
    "box_rows",
    "card_files",
    "card_page",
    "chart",
    "colour",
    "columns",
    "fruit",
    "heatmap",
    "histogram",
    "histograms",
    "intervals",
    "lines",
    "moves",
    "orchards",
    "preferences",
    "ranges",
    "spreads",
    "thresholds",
]
