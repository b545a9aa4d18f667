"""Charts that more than a line or two of a notebook would only clutter."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from dicelab.palette import INK
from dicelab.plots.style import colour
from dicelab.sampling import wilson

PERCENT = FuncFormatter(lambda share, _: f"{100 * share:.6g}%")
THOUSANDS = FuncFormatter(lambda number, _: f"{number:,.10g}")


def chart(
    title: str, xlabel: str, ylabel: str = "", percent: str = "", height: float = 3.8
) -> Axes:
    """Labelled axes to draw on. `percent` names those, "x" or "y", that show percentages."""
    _, ax = plt.subplots(figsize=(8, height))
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.figure.suptitle(title, x=0.01, ha="left", wrap=True)
    ax.xaxis.set_major_formatter(PERCENT if "x" in percent else THOUSANDS)
    ax.yaxis.set_major_formatter(PERCENT if "y" in percent else THOUSANDS)
    if "x" not in percent:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    return ax


def bars(
    title: str,
    xlabel: str,
    values: Mapping[Any, float] | pd.Series,
    style: str = "{:.2%}",
    colours: Sequence[str] | None = None,
    log: bool = False,
) -> None:
    """A labelled bar for each value, coloured by its name unless `colours` names others."""
    series = pd.Series(values, dtype=float)
    ax = chart(title, xlabel, percent="x" * ("%" in style), height=1.2 + 0.36 * len(series))
    fills = [colour(name) for name in (series.index if colours is None else colours)]
    drawn = ax.barh(range(len(series)), series, color=fills, log=log, height=0.7)
    ax.bar_label(drawn, [style.format(value) for value in series], padding=4)
    _name_rows(ax, series.index)
    ax.margins(x=0.13)
    if log:
        ax.set_xlim(left=min(series.min(), 1) / 1.5)
        ax.xaxis.set_major_formatter(THOUSANDS)
    plt.show()


def intervals(
    title: str,
    labels: Sequence[str],
    wins: Any,
    games: Any,
    colours: Sequence[str],
    exact: Any = None,
) -> None:
    """Win rates with their 95% intervals. A row with no games gets none."""
    ax = chart(
        title, "win rate, with its 95% interval", percent="x", height=1.7 + 0.25 * len(labels)
    )
    for row, (won, played, name) in enumerate(zip(wins, games, colours, strict=True)):
        if played:
            ax.plot(wilson(won, played), [row, row], color=colour(name), linewidth=3, alpha=0.6)
            ax.plot(won / played, row, "o", color=colour(name))
    if exact is not None:
        ax.plot(exact, range(len(labels)), "|", color=INK, markersize=16, label="exact value")
        ax.figure.legend(loc="outside lower right")
    _name_rows(ax, labels)
    plt.show()


def heatmap(title: str, chances: pd.DataFrame, marks: Mapping[str, tuple[int, int]]) -> None:
    """Win chances in a grid. `marks` are (row, column) labels of cells to frame."""
    ax = chart(title, chances.columns.name, chances.index.name, height=1.6 + 0.36 * len(chances))
    ax.imshow(chances, cmap="Blues", vmin=0, vmax=1.15, origin="lower", aspect="auto")
    ax.set_xticks(range(chances.shape[1]), chances.columns)
    ax.set_yticks(range(chances.shape[0]), chances.index)
    ax.grid(False)
    for (y, x), chance in np.ndenumerate(chances.to_numpy()):
        ink = "white" if chance > 0.65 else INK
        ax.text(x, y, f"{chance:.0%}", ha="center", va="center", color=ink, fontsize=9)
    for (label, (row, column)), edge in zip(marks.items(), (INK, colour("fewest")), strict=False):
        if row in chances.index and column in chances.columns:
            corner = chances.columns.get_loc(column) - 0.5, chances.index.get_loc(row) - 0.5
            ax.add_patch(plt.Rectangle(corner, 1, 1, fill=False, ec=edge, lw=2.5, label=label))
    if ax.patches:
        ax.figure.legend(loc="outside lower center", ncols=2)
    plt.show()


def histograms(title: str, reruns: pd.DataFrame, article: Mapping[str, float]) -> None:
    """How each column varies over the reruns, with the article's value where there is one."""
    key = "the article (which rounds its win rate to a whole percent)"
    figure, axes = plt.subplots(2, 3, figsize=(9, 5))
    figure.suptitle(title, x=0.01, ha="left")
    for ax, (label, values) in zip(axes.flat, reruns.items(), strict=True):
        is_rate = values.dtype.kind == "f"
        width = max(1, np.ceil(np.ptp(values.to_numpy()) / 20))
        bins = 20 if is_rate else np.arange(values.min() - 0.5, values.max() + width, width)
        ax.hist(values, bins, color=colour("culled"))
        ax.set(xlabel=label, ylabel="reruns")
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=not is_rate, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(PERCENT if is_rate else THOUSANDS)
        if label in article:
            ax.axvline(article[label], color=colour("article"), linestyle="--", label=key)
    if article:
        figure.legend(*axes.flat[0].get_legend_handles_labels(), loc="outside lower center")
    plt.show()


def spreads(title: str, xlabel: str, chances: pd.DataFrame, lines: Mapping[str, float]) -> None:
    """Win chances, a column of reruns for each x, under lines for the optimum and the like."""
    ax = chart(title, xlabel, "exact win chance", percent="y")
    x, green = chances.columns.to_numpy(float), colour("culled")
    ax.fill_between(x, chances.min(), chances.max(), color=green, alpha=0.25, label="all reruns")
    ax.plot(x, chances.mean(), "o-", color=green, label="their mean")
    for label, value in lines.items():
        ax.axhline(value, color=colour(label), linestyle="--", label=label)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter(THOUSANDS)
    ax.figure.legend(loc="outside lower center", ncols=4)
    plt.show()


def _name_rows(ax: Axes, labels: Any) -> None:
    ax.set_yticks(range(len(labels)), [str(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.grid(False, axis="y")
