"""Answers by simulation: win rates and means, overall and for each row."""

from dataclasses import dataclass, field
from math import sqrt
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dicelab.analysis import goals
from dicelab.analysis.cells import moves_of
from dicelab.analysis.space import players, space_of
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy, from_moves
from dicelab.analysis.tallies import Counts, Means, Tally, objective_of, read_tally, with_aim
from dicelab.cores import cores
from dicelab.engines import passes
from dicelab.engines.simulation import counts, scores
from dicelab.engines.simulation import threads as by_game
from dicelab.refusals import MOST_GAMES, Refusal, one_of, whole
from dicelab.rules import Objective, Rules
from dicelab.table import Array

ENGINES = ("games", "counts")
Z95 = 1.959963984540054  # 95% of a normal distribution lies within this many deviations
STALLED = "take away any move that only stalls, cull with a lower alpha, or use solve."


@dataclass(frozen=True)
class Simulation(goals.Aimed):
    """What `simulate` returns: its `.wins`, its `.mean`, and an `.interval` for that."""

    rules: Rules
    strategy: str
    games: int
    wins: int
    objective: Objective
    mean: float  # of the objective
    sd: float = field(compare=False)  # of one game's result
    interval: tuple[float, float]  # for the mean, at 95%

    @property
    def win_rate(self) -> float:
        return self.wins / self.games

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "interval" in state:
            return
        # A pickle from 1.3.0, which worked its interval out on demand, and in this way.
        if self.objective == "win":
            low, high = wilson(self.wins, self.games)
        else:
            error = self.sd / sqrt(self.games)
            half = stdtrit(self.games - 1, 0.975) * error if self.games > 1 else np.inf
            low, high = self.mean - half, self.mean + half
        vars(self)["interval"] = float(low), float(high)


def wilson(wins: Any, games: Any) -> tuple[Any, Any]:
    """Wilson's 95% interval, which stays sensible with few games, or no wins."""
    half = Z95 * np.sqrt(wins * (1 - wins / games) + Z95**2 / 4)
    middle = wins + Z95**2 / 2
    scale = games + Z95**2
    low = (middle - half) / scale
    high = (middle + half) / scale
    return np.where(wins == 0, 0.0, low), np.where(wins == games, 1.0, high)


def simulate(
    game: Rules,
    strategy: StrategyLike = "random",
    games: int = 5_000_000,
    seed: int = 1,
    threads: int | None = None,
    objective: Objective | None = None,
) -> Simulation:
    """Play games, for their `.wins`, `.win_rate`, `.mean`, `.sd` and 95% `.interval`.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    games: how many to play
    seed: the same seed gives the same dice
    threads: by default, one for each core; any number gives the same result
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> round(dl.simulate(dl.Orchard(), "fullest", games=1_000_000).win_rate, 2)
    0.77
    """
    games = whole("games", games, 1, MOST_GAMES)
    threads = cores(threads)
    objective = goals.chosen(game, objective)
    played = as_strategy(game, strategy, objective)
    table = game.table
    played.check_ends(table.start, "a simulation")
    chance = passes.chances(table, played.odds)
    dice = stream(seed, played, "simulate")
    if objective == "win":
        wins = by_game.count_wins(table, chance, games, dice, threads)
        mean = wins / games
        sd = sqrt(wins * (1 - mean) / (games - 1)) if games > 1 else np.nan
        low, high = wilson(wins, games)
    else:
        scoring = goals.scoring(game, objective)
        wins, moments = scores.total_scores(table, chance, scoring, games, dice, threads)
        mean = moments.mean.item()
        sd = moments.sd.item()
        least, most = scores.extremes(table, chance, scoring, table.start)
        padded = moments.doubting(least[table.start], most[table.start])
        half = stdtrit(padded.uses - 1, 0.975) * padded.sd / np.sqrt(padded.uses)
        low, high = padded.mean - half, padded.mean + half
    return Simulation(
        game, played.name, games, wins, objective, mean, sd, (low.item(), high.item())
    )


def tally(
    game: Rules,
    strategy: StrategyLike = "random",
    games: int = 5_000_000,
    seed: int = 1,
    threads: int | None = None,
    engine: str = "games",
    objective: Objective | None = None,
) -> pd.DataFrame:
    """The game space, with how many games used each row, and how they did from there on.

    That is TimesWin and WinRate; or for another objective, Mean, SD, and the Least and the Most
    that can be scored. InPlay marks the rows that the strategy can play.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    games: how many to play
    seed: the same seed gives the same dice
    threads: by default, one for each core
    engine: "games" plays them; "counts" draws the totals without playing
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> rows = dl.tally(dl.ShutTheBox(), games=1000)
    >>> print(rows.Occurrences[rows.Outcome != "Undetermined"].sum())
    1000
    """
    objective = goals.chosen(game, objective)
    return as_frame(game, count(game, strategy, games, seed, threads, engine, objective), objective)


def boost(
    game: Rules,
    tally: pd.DataFrame,
    to: int = 50,
    seed: int = 1,
    engine: str = "games",
    objective: Objective | None = None,
) -> pd.DataFrame:
    """Top up the rare rows of a tally, or of a selection of its rows.

    Each row in play starts as many games as it lacks. They go on at random among the rows in play,
    and every row on the way is credited.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    tally: rows from `tally`, `boost` or `cull_round`
    to: the uses that every row in play should have
    seed: the same seed gives the same dice
    engine: "games" plays them; "counts" draws the totals without playing
    objective: the tally's own, so only a function need be given again

    >>> box = dl.ShutTheBox(5)
    >>> print(dl.boost(box, dl.tally(box, games=10), to=50).Occurrences.min())
    50
    """
    name = objective_of(tally)
    if objective is None and name in goals.MEASURES:
        objective = name
    objective = goals.chosen(game, objective)
    if goals.name_of(objective) != name:
        raise Refusal(
            f"This tally was played for {name!r}, not {goals.name_of(objective)!r}. "
            "Give boost that objective, or make a new tally."
        )
    after = top_up(game, read_tally(tally), moves_of(game, tally), to, seed, engine, objective)
    return tally.assign(**after.columns())


def as_frame(game: Rules, counts: Tally, objective: Objective) -> pd.DataFrame:
    space = space_of(game)
    rows = space.frame.assign(**players(game, space.move), **counts.columns())
    return with_aim(rows, objective).assign(InPlay=counts.in_play)


def count(
    game: Rules,
    strategy: StrategyLike,
    games: int,
    seed: int,
    threads: int | None,
    engine: str,
    objective: Objective,
) -> Any:
    """A tally as arrays."""
    games = whole("games", games, 1, MOST_GAMES)
    space_of(game)  # which refuses a game that is too big, before its strategy is worked out
    played = as_strategy(game, strategy, objective)
    played.check_ends(game.table.start, "a tally")
    no_extra = np.zeros(len(played.odds), np.int64)
    return _count(
        played, objective, games, no_extra, stream(seed, played, "tally"), threads, engine
    )


def top_up(
    game: Rules, before: Tally, moves: Array, to: int, seed: int, engine: str, objective: Objective
) -> Tally:
    """`moves` has the table's move for each row of the tally."""
    to = whole("to", to, 0, MOST_GAMES)
    played = from_moves(game, moves[before.in_play], "the rows in play")
    extra = np.zeros(len(played.odds), np.int64)
    extra[moves] = lacking(before, to)
    whole("The number of games that this boost needs", extra.sum(dtype=float), 0, MOST_GAMES)
    played.check_ends(game.table.target[extra > 0], "a boost of the rows in play", STALLED)
    dice = stream(seed, played, f"boost to {to} after {before.uses.sum()}")
    more: Any = _count(played, objective, 0, extra, dice, None, engine)
    rows = space_of(game).row[moves]
    return before.plus(more._make(column[rows] for column in more))


def lacking(before: Tally, to: int) -> Array:
    """The games that a boost starts at each row."""
    return np.maximum(to - before.uses, 0) * before.in_play


def _count(
    played: Strategy,
    objective: Objective,
    games: int,
    extra: Array,
    dice: np.random.SeedSequence,
    threads: int | None,
    engine: str,
) -> Tally:
    """Over `games` whole games, and `extra[m]` that begin with move m."""
    table = played.rules.table
    space = space_of(played.rules)
    threads = cores(threads)
    chance = passes.chances(table, played.odds)
    in_play = space.total(played.odds) > 0
    one_of("engine", engine, ENGINES)
    if objective == "win" and table.cuts is None:  # the articles' case, which has tuned engines
        if engine == "counts":
            uses, wins = counts.count_uses(table, chance, games, extra, dice)
        else:
            uses, wins = by_game.count_uses(table, chance, games, extra, dice, threads)
        return Counts(space.total(uses), space.total(wins), in_play)
    if engine == "counts":
        raise Refusal(
            'The counts engine needs the objective "win", and no positions that come back. '
            'Use the engine "games".'
        )
    scoring = goals.scoring(played.rules, objective)
    moments = scores.tally_scores(table, chance, scoring, space.row, games, extra, dice, threads)
    if objective == "win":
        return Counts(moments.uses, np.rint(moments.uses * moments.mean).astype(np.int64), in_play)
    starts = np.append(table.target[extra > 0], table.start)
    least, most = (own[table.target] for own in scores.extremes(table, chance, scoring, starts))
    # A row of a box may stand for several winning moves, which follow one another.
    first = space.frame.StrategyNum.to_numpy() - 1
    least = np.minimum.reduceat(least[space.numbered], first)
    most = np.maximum.reduceat(most[space.numbered], first)
    least[moments.uses == 0] = most[moments.uses == 0] = np.nan
    return Means(*moments, least, most, in_play)


def stream(seed: int, played: Strategy, stage: str) -> np.random.SeedSequence:
    """One seed serves a whole study: each stage, and each strategy, gets dice of its own."""
    key = crc32(stage.encode()), crc32(played.odds.data)
    return np.random.SeedSequence(whole("seed", seed), spawn_key=key)
