"""A run's front page, which needs no network: the scorecard, the figures, and links to the rest."""

from typing import Any

from dicelab import __version__, advisor
from dicelab.articles.figures import BY_KEY, HEADLINES, NOTEBOOKS, measured
from dicelab.files.disk import write_sheet, write_whole
from dicelab.report.pages import TEMPLATES, figures_of
from dicelab.study.folder import Folder, Json, rules_from_json
from dicelab.study.ipynb import catalogue
from dicelab.study.ipynb.notebook import Notebook

INDEX, SCORECARD, ADVISOR = "index.html", "scorecard.csv", "advisor.html"
MOST_HEADLINES = 12

Rows = list[dict[str, Any]]


def clear_report(folder: Folder) -> None:
    """Remove what an earlier run wrote beside its results, and nothing of the user's."""
    written = [folder.path / name for name in (INDEX, SCORECARD, ADVISOR)]
    for path in folder.path.glob("notebooks/*.ipynb"):
        if path.with_suffix(".html").exists() or path.stem in catalogue.listed():
            written += [path, path.with_suffix(".html"), *figures_of(folder, path.stem)]
    for path in written:
        path.unlink(missing_ok=True)


def write_report(
    folder: Folder, notebooks: list[Notebook], in_a_sweep: bool = False
) -> tuple[dict[str, str], dict[str, Rows]]:
    """Returns the rules in words, each with its first notebook; and each table's headline rows."""
    steps = folder.steps()
    named = {one.saves_as or one.name: one for one in notebooks}
    summaries = {name: folder.summary(name) for name in named}
    tables = _tables(summaries)
    if card := tables.get("Scorecard", []):
        write_sheet(folder.path / SCORECARD, card)
    rules = {s["rules"]["game"]: s["rules"] for s in summaries.values() if s["rules"]}
    house_rules = summaries.get("6_house_rules", {}).get("rules")
    first = advisor.link(house_rules) if house_rules else ""
    if rules:
        write_whole(folder.path / ADVISOR, advisor.page(*rules.values(), first=first).encode())
    about = {
        key: steps[key]
        | {"name": one.name, "title": one.title, "figures": figures_of(folder, one.name)}
        for key, one in named.items()
    }
    described = dict[str, str]()
    for name, summary in summaries.items():
        if summary["rules"]:
            described.setdefault(rules_from_json(summary["rules"]).describe(), name)
    headlines = {
        heading: ([row for row in rows if row["Figure"] in HEADLINES] or rows)[:MOST_HEADLINES]
        for heading, rows in tables.items()
    }
    index = TEMPLATES.get_template("index.html").render(
        version=__version__,
        notebooks=about,
        tables=tables,
        headlines=headlines,
        rules=described,
        measured=measured(summaries),
        advisor=rules and f"{ADVISOR}#{first}".removesuffix("#"),
        replicated={summaries[row["Notebook"]]["rules"]["game"] for row in card},
        in_a_sweep=in_a_sweep,
    )
    write_whole(folder.path / INDEX, index.encode())
    return described, headlines


def shown(value: Any, digits: int = 6) -> str:
    """A figure that a user recorded. A large number keeps all its digits before the point."""
    if not isinstance(value, float):
        return str(value)
    whole_digits = min(len(f"{abs(value):.0f}"), 15)
    return f"{value:.{max(digits, whole_digits)}g}"


def _tables(summaries: dict[str, Json]) -> dict[str, Rows]:
    card = []
    if ours := measured(summaries):  # other runs are spared the imports
        from dicelab.articles.scorecard import scorecard

        card = scorecard(summaries).to_dict("records")
    others = []
    for name, summary in summaries.items():
        for key, value in (summary["figures"] | summary["timings"]).items():
            figure = BY_KEY[key] if key in ours and name in NOTEBOOKS else None
            if figure is None:
                others.append({"Notebook": name, "Figure": key, "Value": shown(value)})
            elif figure.article is None:
                others.append(
                    {"Notebook": name, "Figure": figure.label, "Value": figure.show(value)}
                )
    tables = {"Scorecard": card, "Beyond the articles" if card else "Figures": others}
    return {heading: rows for heading, rows in tables.items() if rows}
