"""The notebooks' figures. Importing this sets one look for all of them."""

from dicelab.plots.card import card_files, card_page
from dicelab.plots.charts import bars, chart, heatmap, histograms, intervals, spreads
from dicelab.plots.pieces import box_rows, orchards
from dicelab.plots.style import colour

__all__ = [
    "bars",
    "box_rows",
    "card_files",
    "card_page",
    "chart",
    "colour",
    "heatmap",
    "histograms",
    "intervals",
    "orchards",
    "spreads",
]
