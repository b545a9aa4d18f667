"""Beyond the mean: how a game ends, and how long it takes. Nothing here is sampled."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dicelab.analysis.exact import origin_of
from dicelab.analysis.goals import Objective, goal
from dicelab.analysis.strategy import StrategyLike, as_strategy
from dicelab.checks import Refusal, flag, proportion
from dicelab.engines import loops, passes
from dicelab.rules import Rules, table_of

MOST_STEPS = 1_000_000


class Scores(pd.Series):
    """A Series that says how the game was played, since "optimal" depends on the objective."""

    def __repr__(self) -> str:
        return f"{super().__repr__()}\nPlayed: {self.attrs['played']}"


def score_distribution(
    game: Rules,
    strategy: StrategyLike = "optimal",
    objective: Objective | None = None,
    start: Any = None,
    exact: bool = False,
) -> pd.Series:
    """The chance of each final score: by default the game's first, such as "sum".

    "optimal" and "worst" play for that same objective, which is not the same as playing to win.
    """
    table = table_of(game, "fractions" if (exact := flag("exact", exact)) else None)
    objective = game.scores[0] if objective is None else objective
    played, origin = as_strategy(game, strategy, objective), origin_of(game, start)
    played.check_ends(origin, "the final score")
    if objective == "rolls":
        if exact:
            raise Refusal("The number of rolls may have no last value. Leave out exact=True.")
        chances = length_distribution(game, played, start).sum(axis=1)
    else:
        score = goal(game, objective, exact=exact).score
        visits = passes.visits if table.cuts is None else loops.visits
        mass = visits(table, passes.chances(table, played.odds, exact), origin)
        ends = table.ended & (mass > 0)
        index = score[ends].astype(np.int64) if (score[ends] % 1 == 0).all() else score[ends]
        chances = pd.Series(mass[ends]).groupby(index).sum()
    scores = Scores(chances.rename_axis("Score"), name="Chance")
    aimed = isinstance(strategy, str) and strategy in ("optimal", "worst")
    aim = f" for the objective {getattr(objective, '__name__', objective)!r}" if aimed else ""
    scores.attrs.update(rules=repr(game), played=played.name + aim)
    return scores


def length_distribution(
    game: Rules, strategy: StrategyLike = "optimal", start: Any = None, tail: float = 1e-15
) -> pd.DataFrame:
    """The chance of a Win, and of a Loss, on each roll. Wasted rolls count.

    They also let a game go on for ever, so the table stops once the chance that it is still
    going is at most `tail`. What was cut off is in `.attrs["tail"]`.
    """
    if proportion("tail", tail) < 1e-300:
        raise Refusal("tail must be above 0, such as 1e-15: some games have no last roll.")
    played, origin = as_strategy(game, strategy), origin_of(game, start)
    played.check_ends(origin, "its length")

    table = game.table
    size, chance = len(table.won), passes.chances(table, played.odds)
    made = np.flatnonzero(chance)
    move = sparse.csr_array((chance[made], (table.target[made], table.source[made])), (size, size))
    stay = table.wasted / np.maximum(table.wasted + table.ways, 1)
    choosing = np.flatnonzero(~table.thrown & ~table.ended)
    choose = move[:, choosing]
    endings = np.flatnonzero(table.won), np.flatnonzero(table.ended & ~table.won)

    mass, rows = np.zeros(size), []
    mass[origin] = 1
    negligible = 0 if table.cuts is None else tail * 1e-6  # choices too can go round in a loop
    for _ in range(MOST_STEPS):
        if (waiting := mass[choosing]).sum() > negligible:  # these choices take no roll
            mass[choosing] = 0
            mass += choose @ waiting
            continue
        rows.append([mass[ending].sum() for ending in endings])
        mass *= table.thrown
        if mass.sum() <= tail:
            break
        mass = move @ (mass * (1 - stay)) + mass * stay
    else:
        raise Refusal(
            f"Games are still going after {MOST_STEPS:,} steps, which is the limit. "
            'Use a larger tail, or evaluate the objective "rolls".'
        )
    lengths = pd.DataFrame(rows, columns=["Win", "Loss"]).rename_axis("Rolls")
    lengths.attrs.update(rules=repr(game), tail=float(mass.sum()))
    return lengths
