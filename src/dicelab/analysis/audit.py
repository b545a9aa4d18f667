"""Where a strategy goes wrong, and how to mend it."""

import numpy as np
import pandas as pd

from dicelab.analysis.goals import Objective, goal
from dicelab.analysis.space import describe_moves, space_of
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy
from dicelab.engines import passes
from dicelab.rules import Rules, need_solitaire, table_of
from dicelab.table import Array


def exact_tally(game: Rules, strategy: StrategyLike = "random") -> pd.DataFrame:
    """What `tally` tends to with unlimited games: each row's UsesPerGame and WinRate."""
    space = space_of(game)
    need_solitaire(game, "exact_tally")
    played = as_strategy(game, strategy)
    table = game.table
    return space.frame.assign(
        UsesPerGame=space.total(flow(played)),
        WinRate=passes.values(table, table.won, played.odds)[table.target[space.move]],
    )


def mistakes(game: Rules, strategy: StrategyLike, objective: Objective = "win") -> pd.DataFrame:
    """The moves it makes that are not the best, the costliest first.

    Cost is what a move gives away, with best play afterwards. Loss is that times its UsesPerGame.
    The losses add up to exactly the gap between the strategy and the optimum.
    """
    table = table_of(game, "DataFrames and files")
    need_solitaire(game, "mistakes")
    played, aim = as_strategy(game, strategy, objective), goal(game, objective)
    merit = passes.merits(table, aim.best()[0], aim.sign)
    best = np.flatnonzero(passes.first_best(table, merit, passes.TIE))[table.group]
    cost = merit[best] - merit
    wrong = np.flatnonzero((played.odds > 0) & (cost > passes.TIE * abs(merit[best])))
    position, roll, move, _ = game.columns
    columns, uses = describe_moves(game, wrong), flow(played)[wrong]
    rows = pd.DataFrame(
        {name: columns[name] for name in (position, roll, move)}
        | {"Best": describe_moves(game, best[wrong])[move], "Cost": cost[wrong]}
        | {"UsesPerGame": uses, "Loss": uses * cost[wrong]}
    )
    rows.attrs["rules"] = repr(game)
    return rows.sort_values("Loss", ascending=False, kind="stable", ignore_index=True)


def improve(game: Rules, strategy: StrategyLike, objective: Objective = "win") -> Strategy:
    """One step of policy iteration: take the move that does best if `strategy` plays the rest."""
    need_solitaire(game, "improve")
    table, played, aim = game.table, as_strategy(game, strategy, objective), goal(game, objective)
    played.check(table.start)
    merit = passes.merits(table, aim.values(played.odds), aim.sign)
    merit[np.isnan(merit)] = np.finfo(float).min / 2  # never lead it where it has no move
    return Strategy("improved", game, passes.first_best(table, merit, passes.TIE))


def flow(played: Strategy) -> Array:
    """The chance that a game uses each move."""
    table = played.rules.table
    played.check(table.start)
    chance = passes.chances(table, played.odds)
    return passes.visits(table, chance, table.start)[table.source] * chance
