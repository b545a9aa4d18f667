"""Charts that more than a line or two of a notebook would only clutter.

Each returns its axes, to restyle or save. The figure shows when the cell ends.
"""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from dicelab.analysis.sampling import wilson
from dicelab.analysis.thresholds import Rule
from dicelab.plots.palette import INK, RED
from dicelab.plots.style import WIDTH, colour, colours_for, quiet, titled

MOST_LABELS = 14  # along a side of a heatmap, or as a rule's bars; more do not fit
NEVER = "#061633"  # darker than any number, as it is beyond them all
SHADES = colormaps["Blues"].with_extremes(over=NEVER)


def _percent(share: float, _: Any) -> str:
    return f"{100 * share:.6g}%"


def _number(number: float, _: Any) -> str:
    return f"{number / 1e6:,.6g}m" if abs(number) >= 1e6 else f"{number:,.10g}"


def chart(
    title: str, xlabel: str, ylabel: str = "", percent: str = "", height: float = 3.6, log: str = ""
) -> Axes:
    """Labelled axes to draw on.

    title: the chart's one point
    xlabel: the words under it
    ylabel: the words beside it
    percent: "x", "y" or "xy": the axes that show percentages
    height: in inches
    log: "x", "y" or "xy": the axes that are logarithmic

    >>> ax = plots.chart("Skill matters", "games", "win rate", percent="y")
    """
    _, ax = titled(title, height)
    ax.set(xlabel=xlabel, ylabel=ylabel, **{f"{name}scale": "log" for name in log})
    for name, axis in ("x", ax.xaxis), ("y", ax.yaxis):
        axis.set_major_formatter(FuncFormatter(_percent if name in percent else _number))
        if name in log:
            axis.set_major_locator(LogLocator(numticks=7))
            axis.set_minor_locator(NullLocator())
        elif name == "x":
            axis.set_major_locator(MaxNLocator(5, integer="x" not in percent, steps=[1, 2, 5, 10]))
    return quiet(ax)


def bars(
    title: str,
    xlabel: str,
    values: Mapping[Any, float] | pd.Series,
    style: str = "{:.2%}",
    colours: Sequence[str] | None = None,
    log: bool = False,
    marks: Mapping[str, float] | None = None,
) -> Axes:
    """A labelled bar for each value.

    title: the chart's one point
    xlabel: the words under it
    values: a dict or a Series
    style: the format of the labels
    colours: a strategy's name for each bar; by default its own
    log: whether the axis is logarithmic
    marks: values by name, for dashed lines

    >>> ax = plots.bars("Skill matters", "win chance", {"optimal": 0.07, "random": 0.02})
    """
    series = pd.Series(values, dtype=float)
    ax = chart(
        title,
        xlabel,
        percent="x" if "%" in style else "",
        height=1.2 + 0.38 * len(series),
        log="x" if log else "",
    )
    fills = [colour(name) for name in (series.index if colours is None else colours)]
    drawn = ax.barh(range(len(series)), series, color=fills, height=0.7)
    backing = {"fc": "white", "ec": "none", "pad": 1} if marks else None  # to hide a dashed line
    ax.bar_label(drawn, [style.format(value) for value in series], padding=4, bbox=backing)
    for name, mark in (marks or {}).items():
        ax.axvline(mark, color=INK, ls="--", lw=1.3, label=name)
    _name_rows(ax, series.index)
    ax.margins(x=0.24)
    if log:
        ax.set_xlim(min(series.min(), 1) / 1.5, series.max() * 6)
    return _legend(ax)


def columns(
    title: str,
    xlabel: str,
    ylabel: str,
    shares: pd.DataFrame | pd.Series,
    stacked: bool | None = None,
) -> Axes:
    """A bar at each number of the index.

    title: the chart's one point
    xlabel: the words under it
    ylabel: the words beside it
    shares: a Series, or a DataFrame with a column for each kind
    stacked: by default, columns are stacked if they are parts of one whole

    >>> ax = plots.columns("Scores", "total", "share", dl.score_distribution(dl.ShutTheBox()))
    """
    shares = pd.DataFrame(shares).astype(float)
    if stacked is None:
        stacked = not shares.sum().max() <= 1.001 < shares.sum().sum()
    ax = chart(title, xlabel, ylabel, "y")
    below = 0.0
    is_numbered = not any(isinstance(label, str) for label in shares.index)
    places = np.asarray(shares.index, float) if is_numbered else np.arange(len(shares))
    width = 0.8 * min(np.diff(np.unique(places)), default=1) / (1 if stacked else shares.shape[1])
    for i, ((name, share), ink) in enumerate(zip(shares.items(), colours_for(shares), strict=True)):
        shift = 0 if stacked else (i - (shares.shape[1] - 1) / 2) * width
        ax.bar(places + shift, share, width, below, color=ink, label=name, in_layout=False)
        if stacked:
            below = below + share.fillna(0)
    ax.set_ylim(top=1.05 * ax.dataLim.y1)  # which an empty bar on top of the tallest would prevent
    if not is_numbered:
        ax.set_xticks(places, shares.index)
    return _legend(ax)


def histogram(title: str, xlabel: str, ylabel: str, counts: Any) -> Axes:
    """How counts are spread, on a log scale, which has no place for those of 0.

    title: the chart's one point
    xlabel: the words under it
    ylabel: the words beside it
    counts: whole numbers

    >>> ax = plots.histogram("Some rows are rare", "uses", "rows", [1, 2, 30, 400])
    """
    ax = chart(title, xlabel, ylabel, log="x")
    ax.hist(
        counts,
        np.unique(np.geomspace(1, max(counts) + 1, 45).round()).tolist(),
        color=colour("random"),
    )
    return ax


def lines(
    title: str,
    xlabel: str,
    ylabel: str,
    curves: Mapping[str, Any] | pd.DataFrame,
    levels: Mapping[str, float] | None = None,
    percent: str = "",
    log: str = "",
) -> Axes:
    """A line for each curve.

    title: the chart's one point
    xlabel: the words under it
    ylabel: the words beside it
    curves: Series by name. A DataFrame in place of one has a row for each x: its median is
        drawn, and a band from its lowest column to its highest
    levels: heights by name, for dashed lines
    percent: "x", "y" or "xy": the axes that show percentages
    log: "x", "y" or "xy": the axes that are logarithmic

    >>> ax = plots.lines("It rises", "games", "wins", {"mine": pd.Series([1, 3, 4])})
    """
    ax = chart(title, xlabel, ylabel, percent, 3.9, log)
    levels = levels or {}
    names = list(dict.fromkeys([*curves, *levels]))
    inks = dict(zip(names, colours_for(names), strict=True))
    for name, curve in curves.items():
        runs = pd.DataFrame(curve, dtype=float).sort_index()
        if runs.shape[1] > 1:
            ax.fill_between(
                runs.index, runs.min(axis=1), runs.max(axis=1), fc=inks[name], alpha=0.22
            )
        ax.plot(runs.median(axis=1), ".-" if len(runs) < 60 else "-", color=inks[name], label=name)
    for name, axis in ("x", ax.xaxis), ("y", ax.yaxis):
        if name in log and np.ptp(np.log10(axis.get_view_interval())) < 2:  # too few powers of ten
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    for name, level in levels.items():
        ax.axhline(level, color=inks[name], ls="--", lw=1.3, label=None if name in curves else name)
    return _legend(ax)


def intervals(
    title: str,
    labels: Sequence[str],
    wins: Any,
    games: Any,
    colours: Sequence[str],
    exact: Any = None,
) -> Axes:
    """Win rates with their 95% intervals. A row with no games gets none.

    title: the chart's one point
    labels: one for each row
    wins: games won
    games: games played
    colours: a strategy's name for each row
    exact: values to mark

    >>> ax = plots.intervals("A gap", ["a", "b"], [77, 70], [100, 100], ["optimal", "worst"])
    """
    ax = chart(
        title, "win rate, with its 95% interval", percent="x", height=1.7 + 0.25 * len(labels)
    )
    for row, (won, played, name) in enumerate(zip(wins, games, colours, strict=True)):
        if played:
            ax.plot(wilson(won, played), [row, row], color=colour(name), linewidth=3, alpha=0.6)
            ax.plot(won / played, row, "o", color=colour(name))
    if exact is not None:
        ax.plot(list(exact), range(len(labels)), "|", color=INK, markersize=16, label="exact value")
    _name_rows(ax, labels)
    return _legend(ax)


def heatmap(
    title: str,
    chances: pd.DataFrame,
    marks: Mapping[str, tuple[int, int]] | None = None,
    style: str = "",
    darkest: float = np.inf,
) -> Axes:
    """Numbers in a grid. A large one has a scale of colours in place of labels.

    title: the chart's one point
    chances: a DataFrame; shown as percentages if all lie from 0 to 1
    marks: up to two cells to frame, as {"words for the legend": (row, column)}
    style: another format for the labels, such as "{:.1f}"
    darkest: the number from which all cells get one shade, so that a few do not wash out the rest

    >>> ax = plots.heatmap("Two by two", pd.DataFrame([[0.1, 0.5], [0.4, 0.9]]))
    """
    chances = chances.astype(float)
    numbers = chances.values[np.isfinite(chances)]
    least, most = min(numbers, default=0), max(numbers, default=0)
    if not style and least >= 0 and most <= 1 + 1e-9:
        least, most = 0, 1
    else:
        style = style or ("{:,.0f}" if max(most, -least) >= 100 else "{:.3g}")
    height = np.clip(1.6 + 0.33 * len(chances), 2.6, WIDTH)
    ax = chart(title, chances.columns.name, chances.index.name, height=height)
    span = max(min(most, darkest) - least, 0) or 1
    top = least + 1.15 * span  # so that no cell gets the darkest blue, which would hide a frame
    # Matplotlib would leave an infinity blank. Just over the top, it gets the colour for never.
    shown = chances.clip(upper=least + span).mask(chances == np.inf, top + 1)
    image = ax.imshow(shown, SHADES, vmin=least, vmax=top, origin="lower", aspect="auto")
    for axis, labels in (ax.xaxis, chances.columns), (ax.yaxis, chances.index):
        places = _places_to_label(labels)
        axis.set_ticks(places, [str(label) for label in labels[places]])
    ax.grid(False)
    if max(chances.shape) > MOST_LABELS:
        scale = ax.figure.colorbar(image, format=lambda x, _: _cell_text(x, style))
        scale.ax.set_ylim(top=least + span)
    else:
        for (y, x), chance in np.ndenumerate(chances.to_numpy()):
            ink = "white" if chance > least + 0.66 * span else INK
            text = _cell_text(chance, style)
            ax.text(x, y, text, ha="center", va="center", color=ink, fontsize=10, in_layout=False)
    edges = INK, colour("fewest")
    for (label, (row, column)), edge in zip((marks or {}).items(), edges, strict=False):
        if row in chances.index and column in chances.columns:
            corner = chances.columns.get_loc(column) - 0.5, chances.index.get_loc(row) - 0.5
            ax.add_patch(Rectangle(corner, 1, 1, fill=False, ec=edge, lw=2.5, label=label))
    return _legend(ax)


def thresholds(title: str, rule: Rule) -> Axes:
    """A bar for each limit of a rule; or a map, if they go by two things or are many.

    title: the chart's one point
    rule: from `dl.thresholds`

    >>> rule = dl.thresholds(dl.Orchard(2, 2), 0, at=lambda position, roll: position.fruit[0])
    >>> ax = plots.thresholds("When to pick from the first tree", rule)
    """
    limits = rule.limits
    keys = limits.index.nlevels
    never = limits == np.inf
    if keys != 2 and len(limits) <= MOST_LABELS:
        # Never is beyond any limit, so its bar is the longest.
        beyond = 1.3 * max(limits[~never].abs(), default=0) or 1
        named = limits.mask(never, beyond).set_axis(_cell_names(limits.index))
        ax = bars(title, limits.name, named, "{:g}")
        for bar, text, limit in zip(ax.patches, ax.texts, limits, strict=True):
            text.set_text(rule.spell(limit))
            if limit == np.inf:
                bar.set(facecolor=NEVER, edgecolor="white", hatch="//")
        ax.set_ylabel(limits.index.name)
        return ax
    grid = limits.unstack(0) if keys > 1 else limits.to_frame("").T
    if keys > 2:
        grid.index = pd.Index(_cell_names(grid.index))
    ax = heatmap(title, grid, style="{:.10g}")
    if never.any():
        ax.fill([], fc=NEVER, label="never")
    ax.set_title(f"the limit on {limits.name}", weight="normal")
    return _legend(ax)


def _cell_names(index: pd.Index) -> list[Any]:
    """With several keys, each value needs its key's name beside it."""
    if index.nlevels == 1:
        return list(index)
    return [", ".join(map("{} {}".format, index.names, values)) for values in index]


def _places_to_label(labels: pd.Index) -> list[int]:
    """All of a few; or else some of them, at round numbers if they are numbers."""
    if len(labels) <= MOST_LABELS:
        return list(range(len(labels)))
    if labels.dtype.kind in "iuf":
        round_numbers = MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(min(labels), max(labels))
        if len(places := np.flatnonzero(labels.isin(round_numbers))) > 1:
            return places.tolist()
    return list(range(0, len(labels), ceil(len(labels) / 10)))


def _cell_text(chance: float, style: str) -> str:
    if pd.isna(chance):
        return ""
    if chance == np.inf:
        return "never"
    if style:
        return style.format(chance)
    if 0.995 <= chance < 1:
        return ">99%"
    if 0 < chance < 0.005:
        return "<1%"
    return f"{chance:.0%}"


def histograms(
    title: str,
    reruns: pd.DataFrame,
    article: Mapping[str, float],
    ours: Mapping[str, float] | None = None,
) -> Axes:
    """How each column varies over the reruns. Returns the first axes.

    title: the chart's one point
    reruns: a DataFrame with a row for each
    article: values to mark, by column
    ours: those of our own run, to mark in another colour

    >>> ax = plots.histograms("Reruns", pd.DataFrame({"rows": [5, 7, 7]}), {"rows": 6})
    """
    rows = (reruns.shape[1] + 1) // 2
    _, axes = titled(title, 0.8 + 1.7 * rows, rows, 2)
    for ax, (label, values) in zip(axes.flat, reruns.items(), strict=False):
        is_rate = values.dtype.kind == "f"
        width = max(1, np.ceil(np.ptp(values.to_numpy()) / 20))
        bins = 20 if is_rate else np.arange(values.min() - 0.5, values.max() + width, width)
        ax.hist(values, bins, histtype="stepfilled", color=colour("culled"))
        ax.set(xlabel=label, ylabel="reruns" if ax in axes.flat[::2] else "")
        ax.xaxis.set_major_locator(MaxNLocator(3, integer=not is_rate, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(FuncFormatter(_percent if is_rate else _number))
        if label in article:
            ax.axvline(article[label], color=colour("article"), ls="--", label="the article")
        if ours and label in ours:
            ax.axvline(ours[label], color=RED, label="our own run")
    return _legend(quiet(axes.flat[0]))


def ranges(
    title: str,
    xlabel: str,
    samples: pd.DataFrame,
    marks: Mapping[str, float],
    percent: bool = False,
) -> Axes:
    """For each column its median, its middle 95% and its extremes.

    title: the chart's one point
    xlabel: the words under it
    samples: a DataFrame with a row for each rerun
    marks: values by name, for dashed lines
    percent: whether they are percentages

    >>> ax = plots.ranges("Reruns", "rows", pd.DataFrame({"z": [5, 7, 8]}), {"article": 6})
    """
    ax = chart(title, xlabel, percent="x" if percent else "", height=1.6 + 0.33 * samples.shape[1])
    for y, (_, values) in enumerate(samples.items()):
        least, low, middle, high, most = values.quantile([0, 0.025, 0.5, 0.975, 1])
        ax.plot([least, most], [y, y], color=colour("culled"), lw=1)
        ax.plot(
            [low, high], [y, y], color=colour("culled"), lw=6, label=None if y else "95% of reruns"
        )
        ax.plot(middle, y, "|", color="white", markersize=6)
    for name, mark in marks.items():
        ax.axvline(mark, color=colour(name), ls="--", label=name)
    _name_rows(ax, samples.columns)
    return _legend(ax)


def spreads(title: str, xlabel: str, chances: pd.DataFrame, lines: Mapping[str, float]) -> Axes:
    """Win chances over reruns, against some setting on a log scale.

    title: the chart's one point
    xlabel: the words under it
    chances: a DataFrame with a column of reruns for each x
    lines: heights by name, for dashed lines

    >>> ax = plots.spreads("Games help", "games", pd.DataFrame({10: [0.1], 99: [0.2]}), {})
    """
    return _lines(title, xlabel, "exact win chance", {"culled": chances.T}, lines, "y", "x")


_lines = lines


def _legend(ax: Axes) -> Axes:
    handles, labels = ax.get_legend_handles_labels()
    if labels:
        across = int(np.clip(62 // (max(map(len, labels)) + 6), 1, 4))
        ax.figure.legend(handles, labels, loc="outside lower center", ncols=across)
        figure: Any = ax.figure  # further lines of the legend take no room from the axes
        figure.set_figheight(figure.get_figheight() + 0.25 * ((len(labels) - 1) // across))
    return ax


def _name_rows(ax: Axes, labels: Any) -> None:
    ax.set_yticks(range(len(labels)), [fill(str(label), 28) for label in labels], parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.grid(False, axis="y")
