"""The headline figures, and what the two articles report for them."""

from typing import Any, NamedTuple

from dicelab.games.orchard import Orchard
from dicelab.games.shut_the_box import ShutTheBox

ARTICLE_RULES = Orchard(), ShutTheBox(max_score_to_win=3)
ARTICLE_SETTINGS: dict[str, dict[str, Any]] = {
    "1_strategies": {"games": 100_000},
    "2_random_play": {"games": 5_000_000},
    "3_culling": {"boosts": [50, 500, 1000]},
    "4_final_run": {"games": 5_000_000, "strategy_file": ""},
    "5_audit": {"strategy_file": ""},
}


class Figure(NamedTuple):
    notebook: str
    key: str
    label: str
    article: Any = None  # None for what the articles do not report
    # "exact"; "rate", one simulation's; "study", which varies with the whole study; "timing";
    # or "follows", for one that only restates another
    kind: str = "exact"
    style: str = "{:,}"
    rounding: float = 0  # how far the article's own rounding may have moved its value

    def show(self, value: Any) -> str:
        if value is None:
            return "none"
        if isinstance(value, bool):
            return "yes" if value else "no"
        return value if isinstance(value, str) else self.style.format(value)

    def show_article(self) -> str:
        return (
            f"about {100 * self.article:g}%" if self.rounding > 0.001 else self.show(self.article)
        )


_COUNT, _RATE, _EXACT = "{:,.0f}", "{:.1%}", "{:.4%}"


def _culled(notebook: str, key: str, label: str, article: Any) -> Figure:
    return Figure(notebook, key, label, article, "study", _COUNT)


FIGURES = [
    Figure("1_strategies", "best_rate", "Best play wins", 0.769, "rate", _RATE, 5e-4),
    Figure("1_strategies", "worst_rate", "Worst play wins", 0.701, "rate", _RATE, 5e-4),
    Figure("1_strategies", "jit_gain", "Speed gained by jit", 385 / 31, "timing", "{:.0f} times"),
    Figure("2_exact", "all_between", "All strategies lie between those two", True),
    Figure("2_exact", "orchard_optimum", "Orchard, best play", style=_EXACT),
    Figure("2_exact", "orchard_pessimum", "Orchard, worst play", style=_EXACT),
    Figure("2_exact", "mean_rolls", "Orchard, mean rolls a game", style="{:.2f}"),
    Figure("1_game_space", "states", "States", 506),
    Figure("1_game_space", "rows", "Rows", 8599),
    Figure("1_game_space", "rival_groups", "Rival groups", 5566),
    Figure("1_game_space", "state_3569", "Number of state 3569", "S229"),
    Figure("1_game_space", "rows_3569", "Its rows for rolls 2 and 12", "2699, 2710"),
    Figure("2_random_play", "random_rate", "Random play wins", 0.07, "rate", _RATE, 5e-3),
    Figure("2_random_play", "unused_rows", "Rows never used", 2, "study", _COUNT),
    Figure("2_random_play", "random_exact", "Shut the Box, random play", style=_EXACT),
    _culled("3_culling", "rows_left", "Rows left after the last cull", 5766),
    _culled("3_culling", "undecided", "Rivalries undecided", 194),
    _culled("3_culling", "undecided_pairs", "Undecided between two moves", 188),
    _culled("3_culling", "undecided_larger", "Undecided among more", 6),
    Figure("3_culling", "share_untested", "Rivalries settled without evidence", style=_RATE),
    Figure("3_culling", "culled_exact", "Shut the Box, culled strategy", style=_EXACT),
    # He says "about 17%". His table of first rolls gives two more digits, as which_test shows.
    Figure("4_final_run", "final_rate", "Chosen strategy wins", 0.1703, "study", "{:.2%}", 1e-4),
    _culled("4_final_run", "unreachable_states", "Unreachable states", 41),
    Figure("4_final_run", "missing_rows", "Rows that go with them", 451, "follows"),
    Figure("4_final_run", "reachable_rows", "Rows that remain", 5115, "follows"),
    _culled("4_final_run", "rows_with_rivals", "Reachable rows that had rivals", 1568),
    _culled("4_final_run", "state_2345679", "State 2345679", "unreachable"),
    _culled("4_final_run", "rare_rows", "Rows used under 1,000 times", 1259),
    Figure("4_final_run", "reach_3569", "State 3569", "reachable", "follows"),
    _culled("4_final_run", "uses_3569_2", "Uses of state 3569 with a 2", 11),
    _culled("4_final_run", "uses_3569_12", "Uses of state 3569 with a 12", 8),
    _culled("5_audit", "first_move_10", "First move on a 10", "1+9"),
    _culled("5_audit", "first_move_11", "First move on an 11", "5+6"),
    _culled("5_audit", "first_move_12", "First move on a 12", "4+8"),
    _culled("5_audit", "best_roll", "Best first roll", 9),
    Figure("5_audit", "best_roll_rate", "Win chance after it", 0.266, "study", _RATE, 5e-4),
    _culled("5_audit", "worst_roll", "Worst first roll", 2),
    Figure("5_audit", "worst_roll_rate", "Win chance after that", 0.085, "study", _RATE, 2.5e-3),
    Figure(
        "5_audit", "unlimited_exact", "Shut the Box, ranked by endless random play", style=_EXACT
    ),
    Figure("5_audit", "optimum", "Shut the Box, best play", style=_EXACT),
    Figure("5_audit", "file_exact", "Shut the Box, your strategy file", style=_EXACT),
    Figure("6_house_rules", "house_optimum", "House rules, best play", style=_EXACT),
    Figure("6_house_rules", "card_exact", "House rules, playing by the card", style=_EXACT),
    Figure("7_patterns", "prices_exact", "Shut the Box, by a price for each tile", style=_EXACT),
    Figure("7_patterns", "picture_exact", "Shut the Box, by a list for each roll", style=_EXACT),
]
BY_KEY = {figure.key: figure for figure in FIGURES}
NOTEBOOKS = dict.fromkeys(figure.notebook for figure in FIGURES)
_HEADLINES = """best_rate worst_rate jit_gain states rows random_rate rows_left undecided final_rate
    unreachable_states rows_with_rivals orchard_optimum culled_exact optimum file_exact house_optimum"""
HEADLINES = {BY_KEY[key].label for key in _HEADLINES.split()}


def reported(*keys: str) -> dict[str, Any]:
    """The articles' values for some headline figures, such as "rows_left"."""
    return {key: BY_KEY[key].article for key in keys}
