"""The best reply to a known strategy: to the replier, the other's choices are only more dice."""

from collections.abc import Mapping

import numpy as np

from dicelab.analysis.goals import Best, best_play
from dicelab.analysis.strategy import Strategy, StrategyLike, for_seat
from dicelab.engines.loops import reach
from dicelab.engines.passes import Aim
from dicelab.rules import Objective, Rules


def best_reply(
    game: Rules, objective: Objective, aim: Aim, fixed: Mapping[int, StrategyLike], origin: int
) -> Best:
    table = game.table
    held = np.isin(table.seat, list(fixed))[table.owner]
    odds = (~held[table.group]).astype(np.int64)
    for seat, strategy in fixed.items():
        odds += for_seat(game, strategy, objective, seat)
    Strategy("fixed", game, odds).check(origin)

    # Where the strategy has no move, which play from `origin` never meets, there is no value.
    gaps = table.group_sums(odds) == 0
    unknown = reach.leading_to(
        table, np.isin(np.arange(len(table.won)), table.owner[gaps]), odds > 0
    )
    kept = np.flatnonzero(odds + gaps[table.group])
    if aim.must_end and objective != "rolls" and 1 not in fixed:
        aim = aim._replace(finisher=-aim.sign)  # only player 1 has a say in whether it ends
    best = best_play(game, aim, table.keeping(odds + gaps[table.group], held))
    played = odds.copy()
    free = ~held[table.group[kept]]
    played[kept[free]] = best.odds()[free]
    worth = best.worth()
    worth.value[unknown] = np.nan
    return Best(table, aim, worth.value, worth, played)
