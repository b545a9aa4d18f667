"""The package's check on what each notebook of the replication is about to save.

The notebooks get their numbers from their own cells and from the helper. Each function here works
them out again by another route, and stops the notebook if the two disagree. So a student who has
changed one of its functions does not save the result as the article's method.
"""

from typing import Any

import pandas as pd

from dicelab.analysis.audit import exact_tally
from dicelab.analysis.culling import cull_round, settle
from dicelab.analysis.exact import evaluate
from dicelab.analysis.space import game_space
from dicelab.analysis.strategy import read_strategy
from dicelab.articles import layout
from dicelab.articles.reruns import culling_figures, final_figures, opening_figures
from dicelab.study.checking import check
from dicelab.study.run import Run

Figures = dict[str, Any]


def orchard_rates(run: Run, figures: Figures) -> None:
    games = run.parameters["games"]
    wins = [round(figures[key] * games) for key in ("best_rate", "worst_rate")]
    chances = [evaluate(run.rules, name) for name in ("fullest", "emptiest")]
    check("The wins", wins, chances, games=games)


def orchard_chances(run: Run, figures: Figures) -> None:
    best, worst = evaluate(run.rules, "optimal"), evaluate(run.rules, "worst")
    check("The chances", figures, {"orchard_optimum": best, "orchard_pessimum": worst})
    if figures["all_between"]:  # floats could not confirm a "no", whose gap may be too small
        his_two = [evaluate(run.rules, name) for name in ("fullest", "emptiest")]
        check("The fullest and the emptiest tree", his_two, [best, worst])


def part_1(run: Run, figures: Figures, space: pd.DataFrame) -> None:
    theirs = game_space(run.rules)
    check("The number of rows", len(space), len(theirs))
    check("Cells that differ", (space != theirs[space.columns].astype(object)).sum(), 0)
    counts = theirs.StateNum.nunique(), len(theirs), theirs.RivalGroup.nunique()
    check("The counts", [figures[key] for key in ("states", "rows", "rival_groups")], counts)


def part_2(run: Run, figures: Figures, tally: pd.DataFrame) -> None:
    games = run.parameters["games"]
    truth = exact_tally(run.rules, "random")
    check("The games played", _games_in(tally), games)
    check("A row's uses", tally.Occurrences, truth.UsesPerGame, games=games)
    check("A row's wins", tally.TimesWin, truth.WinRate, games=tally.Occurrences)
    wins = round(figures["random_rate"] * games)
    check("The games won", wins, tally.Occurrences[tally.Outcome == "Win"].sum())


def part_3(run: Run, figures: Figures, stages: list[pd.DataFrame], chosen: pd.DataFrame) -> None:
    """Given each round's evidence, the package's own culling must cull the very same rows."""
    boosts, alpha, test = (run.parameters[name] for name in ("boosts", "alpha", "test"))
    check("The number of rounds", len(stages), 1 + len(boosts))
    check("Part 2's games", _games_in(stages[0]), run.earlier("2_random_play")["games"])
    before = stages[0].assign(InPlay=True)
    for to, after in zip([0, *boosts], stages, strict=True):
        added = _games_in(after) - _games_in(before)
        check("The games of a boost", added, _lacking(before[before.InPlay], to))
        theirs = cull_round(after.assign(InPlay=before.InPlay), alpha, test)
        check("Whether a row stays in play", after.InPlay, theirs.InPlay)
        before = after
    check("The chosen rows", chosen.index, settle(run.rules, stages[-1]).rows().index)
    check("The counts", figures, culling_figures(stages[-1]))


def part_4(run: Run, figures: Figures, tally: pd.DataFrame, boosted: pd.DataFrame) -> None:
    games = run.parameters["games"]
    file = run.parameters["strategy_file"] or run.path(layout.OPTIMISED)
    strategy = read_strategy(file, run.rules)
    truth = exact_tally(run.rules, strategy)
    check("The games played", _games_in(tally), games)
    check("A row's uses", tally.Occurrences, truth.UsesPerGame, games=games)
    check("The counts", figures, final_figures(strategy, tally))
    first_moves = tally[tally.InPlay & (tally.Open == run.rules.full)]
    check("The first moves", figures, opening_figures(first_moves))

    check("The boosted rows", boosted.index, strategy.rows().query("Reachable").index)
    lacking = _lacking(tally.loc[boosted.index], run.parameters["boost_to"])
    check("The games with the boost", _games_in(boosted), games + lacking)
    check("A row's wins", boosted.TimesWin, truth.WinRate[boosted.index], games=boosted.Occurrences)


def _games_in(tally: pd.DataFrame) -> int:
    """Every game ends on exactly one row that wins or loses."""
    return tally.Occurrences[tally.Outcome != "Undetermined"].sum()


def _lacking(rows: pd.DataFrame, to: int) -> int:
    return (to - rows.Occurrences).clip(lower=0).sum()
