"""Where a strategy goes wrong, and how to mend it."""

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.goals import Objective, goal
from dicelab.analysis.space import describe_moves, space_of
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy
from dicelab.engines import passes
from dicelab.rules import Rules, need_solitaire, table_of
from dicelab.table import Array


def exact_tally(game: Rules, strategy: StrategyLike = "random") -> pd.DataFrame:
    """What `tally` tends to with unlimited games: each row's UsesPerGame and WinRate."""
    space, played, table = space_of(game), as_strategy(game, strategy), game.table
    return space.frame.assign(
        **players(game, space.move),
        UsesPerGame=space.total(flow(played)),
        WinRate=goals.values(table, goal(game, "win"), played.odds)[table.target[space.move]],
    )


def mistakes(game: Rules, strategy: StrategyLike, objective: Objective = "win") -> pd.DataFrame:
    """The moves it makes that are not the best, the costliest first.

    Cost is what a move gives away, with best play afterwards. Loss is that times its UsesPerGame.
    The losses add up to the gap between the strategy and the optimum, or with two players, player
    0's less player 1's do.
    """
    table = table_of(game, "DataFrames and files")
    played = as_strategy(game, strategy, objective)
    uses, made = flow(played), np.flatnonzero((played.odds > 0) & (table.rivals > 1)[table.group])
    best, cost, _ = judge(game, objective, made)
    wrong, best, cost = made[cost > 0], best[cost > 0], cost[cost > 0]
    position, roll, move, _ = game.columns
    columns, uses = describe_moves(game, wrong), uses[wrong]
    rows = pd.DataFrame(
        players(game, wrong)
        | {name: columns[name] for name in (position, roll, move)}
        | {"Best": describe_moves(game, best)[move], "Cost": cost}
        | {"UsesPerGame": uses, "Loss": uses * np.where(uses > 0, cost, 0)}
    )
    rows.attrs.update(rules=repr(game), aim=goals.describe_aim(objective))
    return rows.sort_values("Loss", ascending=False, kind="stable", ignore_index=True)


def improve(game: Rules, strategy: StrategyLike, objective: Objective = "win") -> Strategy:
    """One step of policy iteration: take the move that does best if `strategy` plays the rest."""
    need_solitaire(game, "improve")
    table, played, aim = game.table, as_strategy(game, strategy, objective), goal(game, objective)
    played.check(table.start)
    value, size = (passes.values(table, own, played.odds) for own in (aim.score, abs(aim.score)))
    best = passes.best_moves(table, passes.Worth(value, size), aim.sign)
    return Strategy("improved", game, passes.first_best(table, best))


def judge(game: Rules, objective: Objective, moves: Array) -> tuple[Array, Array, Array]:
    """For each of some moves, the best rival and the cost; and each position's value."""
    table, aim = game.table, goal(game, objective)
    play = goals.best_play(game, aim)
    goals.defined(game, play.value, table.start)
    best = np.flatnonzero(play.odds())[table.group[moves]]
    sign = passes.signs(table, aim.sign)[table.source[moves]]
    cost = sign * (play.value[table.target[best]] - play.value[table.target[moves]])
    is_best = passes.best_moves(table, play.worth(), aim.sign)[moves]
    # A move into a trap has no value, and no cost is greater.
    return best, np.where(is_best, 0, np.nan_to_num(cost, nan=np.inf).clip(0)), play.value


def players(game: Rules, moves: Array) -> dict[str, Array]:
    """A column that says who makes each move, if there are two who might."""
    table = game.table
    return {"Player": table.seat[table.source[moves]].astype(int)} if game.players > 1 else {}


def flow(played: Strategy) -> Array:
    """How often a game uses each move, on average."""
    table = played.rules.table
    played.check_ends(table.start, "the use of its moves")
    visits = goals.visits(table, played.odds, table.start)
    return visits[table.source] * passes.chances(table, played.odds)
