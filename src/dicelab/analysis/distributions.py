"""Beyond the mean: how a game ends, and how long it takes. Nothing here is sampled."""

from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dicelab.analysis import goals
from dicelab.analysis.exact import origin_of
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy
from dicelab.engines import passes, totals
from dicelab.engines.totals import MOST_STEPS
from dicelab.refusals import Refusal, flag, proportion
from dicelab.rules import Objective, Rules, need_rules
from dicelab.table import Array

Scores = pd.Series  # the name by which a pickle from 1.3.0 asks for a distribution's class


def score_distribution(
    game: Rules,
    strategy: StrategyLike = "optimal",
    objective: Objective | None = None,
    start: Any = None,
    exact: bool = False,
    tail: float = 1e-15,
) -> pd.Series:
    """The chance of each final score, as a Series.

    Where the game is played to win, that is a box's open total, or an orchard's fruit left.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    objective: what to count, and what "optimal" plays for; by default it plays for the game's
        own
    start: a position; by default the opening one
    exact: whether to work in fractions
    tail: the chance that may be cut off, where there is no last value

    >>> print(dl.score_distribution(dl.ShutTheBox())[0].round(4))
    0.0714
    """
    exact = flag("exact", exact)
    need_rules(game)
    if exact:
        goals.check_exact(game)
    _check_tail(tail)
    played = as_strategy(game, strategy, objective)
    aim = goals.describe_aim(objective or game.objective)
    own = game.objective or "win"
    objective = objective or (game.scores[0] if own == "win" else own)
    origin = origin_of(game, start)
    played.check_ends(origin, "the final score")
    if objective == "rolls":
        if exact:
            raise Refusal("The number of rolls may have no last value. Leave out exact=True.")
        lengths = length_distribution(game, played, start, tail)
        chances = lengths.sum(axis=1)
        cut_off = lengths.attrs["tail"]
    else:
        chances, cut_off = _totals(played, objective, origin, exact, tail)
    scores = chances.rename_axis("Score").rename("Chance")
    scores.attrs.update(rules=repr(game), played=played.name, aim=aim, tail=cut_off)
    return scores


def _totals(
    played: Strategy, objective: Objective, origin: int, exact: bool, tail: float
) -> tuple[pd.Series, float]:
    """The chance of each total, and what was cut off."""
    game = played.rules
    table = game.table
    kind: type = Fraction if exact else float
    aim = goals.aim_for(game, objective, exact=exact)  # which checks the limits
    score = goals.scores(game, objective)
    if not aim.gains:  # only the end counts, so loops need no cutting off
        mass = goals.visits(table, played.odds, origin, kind)
        ends = table.ended & table.reached(played.odds > 0, origin)
        return pd.Series(mass[ends]).groupby(_labels(score[ends], kind)).sum(), 0.0
    if exact and table.cuts is not None:
        raise Refusal("With gains and loops, a score may have no last value. Leave out exact=True.")
    chance = passes.chances(table, played.odds, kind)
    chances, cut_off = totals.distribution(table, chance, score, origin, tail)
    return pd.Series(
        list(chances.values()), _labels(np.array(list(chances), object), kind)
    ), cut_off


def _check_tail(tail: float) -> None:
    if proportion("tail", tail) < 1e-300:
        raise Refusal("tail must be above 0, such as 1e-15: some games have no last roll.")


def _labels(score: Array, kind: type) -> Any:
    """Whole scores stay whole, with all their digits."""
    if score.dtype != object:
        return score.astype(np.int64)
    if (score % 1 == 0).all():
        return pd.Index([*map(int, score)])
    return passes.as_kind(score, kind)


def length_distribution(
    game: Rules, strategy: StrategyLike = "optimal", start: Any = None, tail: float = 1e-15
) -> pd.DataFrame:
    """The chance of a Win, and of a Loss, on each roll. Wasted rolls count.

    What was cut off is in `.attrs["tail"]`.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    start: a position; by default the opening one
    tail: the chance that may be cut off, where there is no last value

    >>> print(dl.length_distribution(dl.Orchard()).Win.sum().round(4))
    0.7685
    """
    _check_tail(tail)
    played = as_strategy(game, strategy)
    origin = origin_of(game, start)
    played.check_ends(origin, "its length")

    table = game.table
    size = len(table.won)
    chance = passes.chances(table, played.odds)
    made = np.flatnonzero(chance)
    move = sparse.csr_array((chance[made], (table.target[made], table.source[made])), (size, size))
    throws = np.maximum(table.wasted + table.ways, 1)
    stay, go = (passes.ratios(weight, throws, float) for weight in (table.wasted, table.ways))
    choosing = np.flatnonzero(~table.thrown & ~table.ended)
    choose = move[:, choosing]
    endings = np.flatnonzero(table.won), np.flatnonzero(table.ended & ~table.won)

    mass = np.zeros(size)
    rows = []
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
        mass = move @ (mass * go) + mass * stay
    else:
        raise Refusal(
            f"Games are still going after {MOST_STEPS:,} steps, which is the limit. "
            'Use a larger tail, or evaluate the objective "rolls".'
        )
    lengths = pd.DataFrame(rows, columns=["Win", "Loss"]).rename_axis("Rolls")
    lengths.attrs.update(
        rules=repr(game), aim=goals.describe_aim(game.objective), tail=float(mass.sum())
    )
    return lengths
