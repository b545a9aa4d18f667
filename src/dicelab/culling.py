"""Tony Corke's method: play at random, and cull the moves that do significantly worse.

The article does not say which test it used. Ours is a one-sided, pooled two-proportion z-test of
each rival against its group's leader, with no correction for the number of tests.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import ndtr

from dicelab import sampling
from dicelab.checks import MOST_GAMES, proportion, whole
from dicelab.sampling import read_counts
from dicelab.strategy import Strategy, from_rows
from dicelab.table import Array, Game


@dataclass(frozen=True, eq=False)
class Culling:
    rules: Game
    strategy: Strategy
    rounds: pd.DataFrame = field(repr=False)  # what was left after each
    tally: pd.DataFrame = field(repr=False)  # after the last


def cull_round(tally: pd.DataFrame, alpha: float = 0.05) -> pd.DataFrame:
    """The tally, with InPlay cleared for the rivals that their leader beats with p < alpha.

    Rounds counts the rounds that a row has faced: for a culled row, the one that culled it.
    """
    alpha = proportion("alpha", alpha)
    uses, wins, in_play = read_counts(tally)
    rate, leader = _leaders(tally)
    trailing = np.flatnonzero((rate >= 0) & (rate < rate[leader]))
    ahead = leader[trailing]
    pooled = (wins[ahead] + wins[trailing]) / (uses[ahead] + uses[trailing])
    error = np.sqrt(pooled * (1 - pooled) * (1 / uses[ahead] + 1 / uses[trailing]))
    survives = in_play.copy()
    survives[trailing] = ndtr((rate[trailing] - rate[ahead]) / error) >= alpha
    return tally.assign(InPlay=survives, Rounds=tally.get("Rounds", 0) + in_play.astype(int))


def settle(game: Game, tally: pd.DataFrame) -> Strategy:
    """The strategy that plays each group's leader.

    That is the row in play with the highest win rate. An unused row has no rate and comes last;
    a tie goes to the earlier row.
    """
    _, leader = _leaders(tally)
    leads = (leader == np.arange(len(tally))) & read_counts(tally)[2]
    return from_rows(game, tally[leads], "culled")


def standing(tally: pd.DataFrame) -> dict[str, int]:
    """The rows in play, the rivalries still Undecided, and those of them Tied for the lead."""
    in_play, group = read_counts(tally)[2], tally.RivalGroup.to_numpy()
    rate, leader = _leaders(tally)
    return {
        "Rows": int(in_play.sum()),
        "Undecided": int((np.bincount(group[in_play]) > 1).sum()),
        "Tied": int((np.bincount(group[in_play & (rate == rate[leader])]) > 1).sum()),
    }


def cull(
    game: Game,
    games: int = 5_000_000,
    boosts: Iterable[int] = (50, 500, 1000),
    alpha: float = 0.05,
    seed: int = 1,
    engine: str = "games",
) -> Culling:
    """Tally random play and cull; boost and cull again for each of `boosts`; settle the rest."""
    if isinstance(boosts, str) or not isinstance(boosts, Iterable):
        raise ValueError(f"boosts is a list of numbers, such as (50, 500), not {boosts!r}.")
    boosts = [whole("A boost", to, 0, MOST_GAMES) for to in boosts]
    alpha = proportion("alpha", alpha)
    tally = cull_round(sampling.tally(game, "random", games, seed, engine=engine), alpha)
    rounds = [{"BoostedTo": 0, **standing(tally)}]
    for to in boosts:
        tally = cull_round(sampling.boost(game, tally, to, seed, engine), alpha)
        rounds.append({"BoostedTo": to, **standing(tally)})
    index = pd.RangeIndex(1, len(rounds) + 1, name="Round")
    return Culling(game, settle(game, tally), pd.DataFrame(rounds, index), tally)


def _leaders(tally: pd.DataFrame) -> tuple[Array, Array]:
    """Each row's win rate (-1 if unused, -2 if out of play), and the row that leads its group."""
    uses, wins, in_play = read_counts(tally)
    rate = np.where(in_play, np.where(uses > 0, wins / np.maximum(uses, 1), -1), -2)
    group = tally.RivalGroup.to_numpy()
    number = tally.StrategyNum.to_numpy() if "StrategyNum" in tally else np.arange(len(tally))
    order = np.lexsort((number, -rate, group))
    opens = np.diff(group[order], prepend=-1) != 0
    leader = np.empty(len(tally), np.int64)
    leader[order] = order[opens][np.cumsum(opens) - 1]
    return rate, leader
