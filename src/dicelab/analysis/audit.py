"""Where a strategy goes wrong, and how to mend it."""

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.goals import aim_for
from dicelab.analysis.space import describe_moves, players, space_of
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy, from_moves
from dicelab.analysis.tallies import with_aim
from dicelab.engines import passes
from dicelab.engines.loops import reach
from dicelab.rules import Objective, Rules, table_of
from dicelab.table import Array


def exact_tally(
    game: Rules, strategy: StrategyLike = "random", objective: Objective | None = None
) -> pd.DataFrame:
    """What `tally` tends to with unlimited games: each row's UsesPerGame, and WinRate or Mean.

    On a loop, UsesPerGame counts every use, where a tally counts a game once.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> rows = dl.exact_tally(dl.ShutTheBox(), "random")
    >>> print(rows.UsesPerGame[rows.Outcome == "Win"].sum().round(4))
    0.0204
    """
    objective = goals.chosen(game, objective)
    space = space_of(game)
    played = as_strategy(game, strategy, objective)
    uses = flow(played)
    worth = goals.values(game.table, aim_for(game, objective), played.odds)[game.table.target]
    rows = space.frame.assign(**players(game, space.move), UsesPerGame=space.total(uses))
    if objective == "win":
        return with_aim(rows.assign(WinRate=worth[space.move]), objective)
    # A row may stand for several winning moves in a box, which can leave different scores.
    odds = space.total(played.odds)
    weighted = space.total(np.where(played.odds > 0, worth, 0) * played.odds)
    mean = np.where(odds > 0, weighted / np.maximum(odds, 1), worth[space.move])
    return with_aim(rows.assign(Mean=mean), objective)


def mistakes(
    game: Rules, strategy: StrategyLike, objective: Objective | None = None
) -> pd.DataFrame:
    """The moves that a strategy makes and that are not the best, the costliest first.

    Cost is what a move gives away, with best play afterwards. Loss is that times its UsesPerGame.
    The losses add up to the gap between the strategy and the optimum; or with two players, player
    0's less player 1's do.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> print(dl.mistakes(dl.ShutTheBox(), "fewest").Loss.sum().round(4))
    0.0014
    """
    objective = goals.chosen(game, objective)
    table = table_of(game, "DataFrames and files")
    played = as_strategy(game, strategy, objective)
    uses = flow(played)
    made = np.flatnonzero((played.odds > 0) & (table.rivals > 1)[table.group])
    best, cost, _ = judge(game, objective, made)
    wrong = made[cost > 0]
    best = best[cost > 0]
    cost = cost[cost > 0]
    position, roll, move, _ = game.columns
    columns = describe_moves(game, wrong)
    uses = uses[wrong]
    rows = pd.DataFrame(
        players(game, wrong)
        | {name: columns[name] for name in (position, roll, move)}
        | {"Best": describe_moves(game, best)[move], "Cost": cost}
        | {"UsesPerGame": uses, "Loss": uses * np.where(uses > 0, cost, 0)}
    )
    rows.attrs.update(rules=repr(game), aim=goals.describe_aim(objective))
    return rows.sort_values("Loss", ascending=False, kind="stable", ignore_index=True)


def improve(game: Rules, strategy: StrategyLike, objective: Objective | None = None) -> Strategy:
    """One step of policy iteration: take the move that does best if `strategy` plays the rest.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> box = dl.ShutTheBox()
    >>> dl.evaluate(box, dl.improve(box, "random")) > 3 * dl.evaluate(box, "random")
    True
    """
    objective = goals.chosen(game, objective)
    table = game.table
    played = as_strategy(game, strategy, objective)
    aim = aim_for(game, objective)
    played.check(table.start)
    if aim.must_end:
        played.check_ends(table.start, "this mean")
    value = goals.values(table, aim, played.odds)
    size = goals.values(table, aim._replace(score=abs(aim.score)), played.odds)
    best = passes.best_moves(table, passes.Worth(value, size), aim.sign)
    if table.cuts is None:
        return Strategy("improved", game, passes.first_best(table, best))
    # A move that stalls can tie with the best, so take one that leads towards the end.
    return from_moves(game, reach.attract(table, table.ended, best)[1], "improved")


def judge(game: Rules, objective: Objective, moves: Array) -> tuple[Array, Array, Array]:
    """For each of some moves, the best rival and the cost; and each position's value."""
    table = game.table
    aim = aim_for(game, objective)
    play = goals.best_play(game, aim)
    goals.defined(game, play.value, table.start)
    best = np.flatnonzero(play.odds())[table.group[moves]]
    sign = passes.signs(table, aim.sign)[table.source[moves]]
    cost = sign * (play.value[table.target[best]] - play.value[table.target[moves]])
    is_best = passes.best_moves(table, play.worth(), aim.sign)[moves]
    # A move into a trap has no value, and no cost is greater.
    return best, np.where(is_best, 0, np.nan_to_num(cost, nan=np.inf).clip(0)), play.value


def flow(played: Strategy) -> Array:
    """How often a game uses each move, on average."""
    table = played.rules.table
    played.check_ends(table.start, "the use of its moves")
    visits = goals.visits(table, played.odds, table.start)
    return visits[table.source] * passes.chances(table, played.odds)
