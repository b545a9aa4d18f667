"""A sweep's page: what differs between its runs, with the headline figures first."""

from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

from dicelab.articles.figures import BY_KEY, NOTEBOOKS, Figure, measured
from dicelab.files.disk import write_whole
from dicelab.report.index import INDEX, Rows, shown
from dicelab.report.pages import TEMPLATES
from dicelab.study.folder import Folder

CHART = "comparison.png"
MOST_LINES = 6
MOST_DIGITS = 12  # numbers that agree so far differ only by rounding
NOT_RESULTS = "run", "status", "error"


class Column(NamedTuple):
    key: str
    label: str
    cells: list[str]
    is_rate: bool = False


def write_comparison(home: Path, study: str, rows: Rows, parameters: list[str]) -> None:
    """`rows` are those of results.csv, and `parameters` name its columns that the grid set."""
    ours = _our_figures(home, rows)
    keys = dict.fromkeys(key for row in rows for key in row if key not in NOT_RESULTS)
    done = [row for row in rows if row["status"] == "done"]
    varied = [_column(key, rows, None) for key in parameters if _differs(key, rows)]
    results = [key for key in keys if key not in parameters and _differs(key, done)]
    results.sort(key=lambda key: _importance(ours.get(key)))
    figures = [_column(key, rows, ours.get(key)) for key in results]

    chart = _draw(done, varied, figures) if len(done) > 1 else b""
    if chart:
        write_whole(home / CHART, chart)
    page = TEMPLATES.get_template("sweep.html").render(
        title=f"A sweep of {study}",
        rows=rows,
        varied=varied,
        figures=figures,
        chart=CHART if chart else "",
    )
    write_whole(home / INDEX, page.encode())


def _our_figures(home: Path, rows: Rows) -> dict[str, Figure]:
    """The figures that our own notebooks saved, which have a label and a style."""
    keys = set[str]()
    for folder in (Folder(home / row["run"]) for row in rows if row["status"] == "done"):
        keys |= measured({name: folder.summary(name) for name in folder.steps()}).keys()
    return {key: BY_KEY[key] for key in keys}


def _differs(key: str, rows: Rows) -> bool:
    """A figure that only some runs have differs too. A lone run shows all that it has."""
    return len(rows) == 1 or len({shown(row.get(key), MOST_DIGITS) for row in rows}) > 1


def _importance(figure: Figure | None) -> tuple[bool, int, bool]:
    """A user's figures come first. Then our headlines: the last notebook's, and rates, first."""
    if figure is None:
        return False, -len(NOTEBOOKS), False
    return not figure.headline, -list(NOTEBOOKS).index(figure.notebook), not figure.is_rate


def _column(key: str, rows: Rows, figure: Figure | None) -> Column:
    if figure:
        cells = [figure.show(row[key]) if key in row else "" for row in rows]
        return Column(key, figure.label, cells, figure.is_rate)

    def cells_with(digits: int) -> list[str]:
        return [shown(row[key], digits) if key in row else "" for row in rows]

    # Show as many digits as it takes to tell the runs apart.
    distinct = len(set(cells_with(MOST_DIGITS)))
    enough = next(n for n in range(6, MOST_DIGITS + 1) if len(set(cells_with(n))) >= distinct)
    return Column(key, key, cells_with(enough))


def _draw(done: Rows, varied: list[Column], figures: list[Column]) -> bytes:
    """The first figure against a numeric parameter, with a line for each setting of the rest."""

    def is_numeric(column: Column) -> bool:
        return all(type(row.get(column.key)) in (int, float) for row in done)

    across = max(filter(is_numeric, varied), key=lambda one: len(set(one.cells)), default=None)
    figure = next(filter(is_numeric, figures), None)
    if not across or not figure:
        return b""
    curves = dict[str, dict[float, Any]]()
    for row in done:
        others = (f"{one.key} {shown(row[one.key])}" for one in varied if one is not across)
        curves.setdefault(", ".join(others), {})[row[across.key]] = row[figure.key]
    if len(curves) > MOST_LINES:
        return b""

    import matplotlib.pyplot as plt  # slow to import, and many sweeps draw nothing
    import pandas as pd

    from dicelab import plots

    plt.switch_backend("agg")  # which opens no window
    places = [row[across.key] for row in done]
    spans_powers_of_ten = 0 < 100 * min(places) <= max(places)
    with plt.rc_context({"text.parse_math": False}):  # a user's $ is not mathematics
        ax = plots.lines(
            f"{figure.label}, by {across.label}",
            across.label,
            figure.label,
            {name: pd.Series(points) for name, points in curves.items()},
            percent="y" if figure.is_rate else "",
            log="x" if spans_powers_of_ten else "",
        )
        plt.savefig(picture := BytesIO(), format="png")
    plt.close(ax.figure)  # type: ignore[arg-type]
    return picture.getvalue()
