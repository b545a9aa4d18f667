"""Beyond the mean: how a game ends, and how long it takes. Nothing here is sampled."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dicelab.checks import proportion
from dicelab.engines import passes
from dicelab.exact import origin_of
from dicelab.strategy import StrategyLike, as_strategy, goal, table_for
from dicelab.table import Game


def score_distribution(
    game: Game,
    strategy: StrategyLike = "optimal",
    objective: str = "sum",
    start: Any = None,
    exact: bool = False,
) -> pd.Series:
    """The chance of each final score. "optimal" and "worst" play for that same objective."""
    table, origin = table_for(game, strategy, exact), origin_of(game, start)
    played = as_strategy(game, strategy, objective)
    played.check(origin)
    mass = passes.visits(table, passes.chances(table, played.odds, exact), origin)
    ends = table.ended & (mass > 0)
    score = pd.Index(goal(game, objective)[0][ends].astype(np.int64), name="Score")
    chances = pd.Series(mass[ends], score, name="Chance").groupby("Score").sum()
    chances.attrs["rules"] = repr(game)
    return chances


def length_distribution(
    game: Game, strategy: StrategyLike = "optimal", start: Any = None, tail: float = 1e-15
) -> pd.DataFrame:
    """The chance of a Win, and of a Loss, on each roll. Wasted rolls count.

    They also let a game go on for ever, so the table stops once the chance that it is still
    going is at most `tail`. What was cut off is in `.attrs["tail"]`.
    """
    if proportion("tail", tail) < 1e-300:
        raise ValueError("tail must be above 0, such as 1e-15: some games have no last roll.")
    table, origin = table_for(game, strategy), origin_of(game, start)
    played = as_strategy(game, strategy)
    played.check(origin)

    size, chance = len(table.won), passes.chances(table, played.odds)
    made = np.flatnonzero(chance)
    move = sparse.csr_array((chance[made], (table.target[made], table.source[made])), (size, size))
    stay = table.wasted / np.maximum(table.wasted + table.ways, 1)
    choosing = np.flatnonzero(~table.thrown & ~table.ended)
    choose = move[:, choosing]
    endings = np.flatnonzero(table.won), np.flatnonzero(table.ended & ~table.won)

    mass, rows = np.zeros(size), []
    mass[origin] = 1
    while True:
        while (waiting := mass[choosing]).any():  # these choices take no roll
            mass[choosing] = 0
            mass += choose @ waiting
        rows.append([mass[ending].sum() for ending in endings])
        mass *= table.thrown
        if mass.sum() <= tail:
            break
        mass = move @ (mass * (1 - stay)) + mass * stay
    lengths = pd.DataFrame(rows, columns=["Win", "Loss"]).rename_axis("Rolls")
    lengths.attrs.update(rules=repr(game), tail=float(mass.sum()))
    return lengths
