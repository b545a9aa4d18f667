"""Each figure of the articles beside ours, with a verdict computed from the summaries."""

from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.sampling import Z95, wilson
from dicelab.articles.figures import ARTICLE_SETTINGS, FIGURES, Figure, measured
from dicelab.games.orchard import Orchard
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.study.folder import Json, rules_from_json

ARTICLE_RULES = Orchard(), ShutTheBox(max_score_to_win=3)
EQUAL, WITHIN, FITS, DIFFERS = "equal", "within sampling error", "his fits our reruns", "differs"
UNJUDGED, TOO_FEW, OTHER_RULES = "not judged from one run", "too few games", "other rules"
EXTREME = "Reruns as extreme"
COLUMNS = [
    "Notebook",
    "Figure",
    "Article",
    "Ours",
    "Verdict",
    EXTREME,
    "95% range",
    "Note",
    "Source",
]
WIDEST_INTERVAL = 0.1  # any wider, and it could not tell best play from worst
FEWEST_RERUNS = 40  # with any fewer, a share of RARE means nothing
RARE = 0.025
EAGER = "he seems to have culled more readily; the notebook which_test tries two causes"


def scorecard(summaries: dict[str, Json]) -> pd.DataFrame:
    """A row for each article figure that these notebooks measure."""
    rows = []
    found = measured(summaries)
    for figure in FIGURES:
        if figure.key not in found or figure.article is None or figure.kind == "follows":
            continue
        name, ours = found[figure.key]
        row = {"Notebook": name, "Figure": figure.label, "Ours": figure.show(ours)}
        if rules_from_json(summaries[name]["rules"]) in ARTICLE_RULES:
            row |= {"Article": figure.show_article(), "Source": figure.source}
            row |= _judge(figure, ours, name, summaries)
            rounds_to_it = figure.rounding and abs(ours - figure.article) <= figure.rounding
            is_same = row["Article"] == row["Ours"] and figure.kind != "count"
            if is_same or (rounds_to_it and row["Verdict"] != TOO_FEW):
                row["Verdict"] = EQUAL
            row.setdefault("Note", _remark(figure, row["Verdict"], summaries[name]["figures"]))
        rows.append(dict.fromkeys(COLUMNS, "") | {"Verdict": OTHER_RULES} | row)
    return pd.DataFrame(rows, columns=COLUMNS)


def _judge(figure: Figure, ours: Any, name: str, summaries: dict[str, Json]) -> dict[str, str]:
    if figure.kind == "exact":
        return {"Verdict": DIFFERS}  # unless the two are equal
    if figure.kind == "timing":
        return {"Verdict": "depends on the machine"}
    if figure.kind == "rate":
        return _judge_rate(figure, ours, summaries[name]["parameters"]["games"])

    # What the figure rests on: its own notebook, and the parts that the reruns copy.
    changed = {
        setting: summaries[part]["parameters"][setting]
        for part in {name, "2_random_play", "3_culling"} & summaries.keys()
        for setting, value in ARTICLE_SETTINGS[part].items()
        if summaries[part]["parameters"][setting] != value
    }
    if changed.get("games", np.inf) < ARTICLE_SETTINGS["2_random_play"]["games"]:
        return {"Verdict": TOO_FEW}
    if changed:
        return {"Verdict": UNJUDGED, "Note": f"other {' and '.join(sorted(changed))}"}
    reruns = summaries.get("5_audit", {}).get("spread", {}).get(figure.key, [])
    if len(reruns) < FEWEST_RERUNS:
        return {"Verdict": UNJUDGED}
    share = _as_extreme(np.array(reruns), figure.article, figure.rounding)
    judged = {"Verdict": FITS if share >= RARE else DIFFERS, EXTREME: f"{share:.1%}"}
    if not isinstance(ours, str):
        middle = np.quantile(reruns, [RARE, 1 - RARE], method="nearest")
        judged["95% range"] = " to ".join(map(figure.show, middle))
        if not middle[0] <= ours <= middle[1]:
            judged["Note"] = "our own run lies outside that range"
    return judged


def _as_extreme(reruns: Any, his: Any, rounding: float) -> float:
    """The share of the reruns that give his figure, or one further out."""
    if isinstance(his, str):
        return np.mean(reruns == his)
    return min(np.mean(reruns >= his - rounding), np.mean(reruns <= his + rounding))


def _judge_rate(figure: Figure, ours: float, games: int) -> dict[str, str]:
    low, high = wilson(round(ours * games), games)
    # The article's figure was sampled too. If it is right, this is the error of the difference.
    both = 1 / games + 1 / ARTICLE_SETTINGS[figure.notebook]["games"]
    error = sqrt(figure.article * (1 - figure.article) * both)
    verdict = WITHIN if abs(ours - figure.article) <= Z95 * error + figure.rounding else DIFFERS
    return {
        "Verdict": TOO_FEW if high - low > WIDEST_INTERVAL else verdict,
        "95% range": f"{low:.2%} to {high:.2%}",
    }


def _remark(figure: Figure, verdict: str, figures: dict[str, Any]) -> str:
    if figure.key.startswith("uses_3569") and figures.get("reach_3569") == "unreachable":
        return "our strategy never goes there"
    if verdict == EQUAL and figure.is_rough:
        return "only as far as he rounds it"
    if verdict != DIFFERS:
        return ""
    if figure.key == "random_rate":
        return "no explanation that we tried fits"
    if figure.notebook == "3_culling" or figure.key == "final_rate":
        return EAGER if figures[figure.key] > figure.article else ""
    return ""
