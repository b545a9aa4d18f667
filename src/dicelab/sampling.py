"""Answers by simulation: win rates, and each row's uses and wins."""

from dataclasses import dataclass
from typing import Any
from zlib import crc32

import numba
import numpy as np
import pandas as pd

from dicelab.checks import MOST_GAMES, one_of, whole
from dicelab.engines import counts, passes
from dicelab.engines import games as by_game
from dicelab.space import moves_of, need_columns, space_of
from dicelab.strategy import Strategy, StrategyLike, as_strategy, from_rows
from dicelab.table import Array, Game

ENGINES = ("games", "counts")
Z95 = 1.959963984540054  # 95% of a normal distribution lies within this many deviations


@dataclass(frozen=True)
class Simulation:
    rules: Game
    strategy: str
    games: int
    wins: int

    @property
    def win_rate(self) -> float:
        return self.wins / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """A 95% interval for the win chance."""
        low, high = wilson(self.wins, self.games)
        return float(low), float(high)


def wilson(wins: Any, games: Any) -> tuple[Any, Any]:
    """Wilson's 95% interval, which stays sensible with few games, or no wins."""
    half = Z95 * np.sqrt(wins * (1 - wins / games) + Z95**2 / 4)
    middle, scale = wins + Z95**2 / 2, games + Z95**2
    low, high = (middle - half) / scale, (middle + half) / scale
    return np.where(wins == 0, 0.0, low), np.where(wins == games, 1.0, high)


def simulate(
    game: Game,
    strategy: StrategyLike = "random",
    games: int = 5_000_000,
    seed: int = 1,
    threads: int | None = None,
) -> Simulation:
    """Play `games` games and count the wins. The result is the same on any number of threads."""
    games, threads = whole("games", games, 1, MOST_GAMES), _threads(threads)
    played = as_strategy(game, strategy)
    table = game.table
    played.check(table.start)
    chance = passes.chances(table, played.odds)
    wins = by_game.count_wins(table, chance, games, _stream(seed, played, "simulate"), threads)
    return Simulation(game, played.name, games, wins)


def tally(
    game: Game,
    strategy: StrategyLike = "random",
    games: int = 5_000_000,
    seed: int = 1,
    threads: int | None = None,
    engine: str = "games",
) -> pd.DataFrame:
    """The game space, with how often each row was used and how often that game was then won.

    InPlay marks the rows that the strategy can play. WinRate is NaN for an unused row.
    """
    games, space = whole("games", games, 1, MOST_GAMES), space_of(game)
    played = as_strategy(game, strategy)
    played.check(game.table.start)
    no_extra = np.zeros(len(played.odds), np.int64)
    uses, wins = _count(played, games, no_extra, _stream(seed, played, "tally"), threads, engine)
    rows = with_counts(space.frame, space.total(uses), space.total(wins))
    rows["InPlay"] = space.total(played.odds) > 0
    return rows


def boost(
    game: Game, tally: pd.DataFrame, to: int = 50, seed: int = 1, engine: str = "games"
) -> pd.DataFrame:
    """Top up the rare rows of a tally, or of a selection of its rows.

    Each row in play starts as many games as it lacks of `to` uses. They go on at random among
    the rows in play, and every row on the way is credited.
    """
    to = whole("to", to, 0, MOST_GAMES)
    uses, wins, in_play = read_counts(tally)
    moves = moves_of(game, tally)
    played = from_rows(game, tally[in_play], "the rows in play")
    extra = np.zeros(len(played.odds), np.int64)
    extra[moves] = np.maximum(to - uses, 0) * in_play
    whole("The number of games that this boost needs", extra.sum(dtype=float), 0, MOST_GAMES)
    played.check(game.table.target[extra > 0])
    stream = _stream(seed, played, f"boost to {to} after {uses.sum()}")
    more_uses, more_wins = _count(played, 0, extra, stream, None, engine)
    return with_counts(tally, uses + more_uses[moves], wins + more_wins[moves])


def read_counts(tally: pd.DataFrame) -> tuple[Array, Array, Array]:
    """A user's tally as arrays: uses, wins, and whether each row is in play."""
    need_columns(tally, "RivalGroup", "Occurrences", "TimesWin")
    uses, wins = tally.Occurrences.to_numpy(), tally.TimesWin.to_numpy()
    if not ((wins >= 0) & (wins <= uses) & (uses % 1 == 0) & (wins % 1 == 0)).all():
        raise ValueError("Every row needs whole numbers with 0 <= TimesWin <= Occurrences.")
    in_play = tally.InPlay.to_numpy(bool) if "InPlay" in tally else np.ones(len(tally), bool)
    return uses.astype(np.int64), wins.astype(np.int64), in_play


def with_counts(rows: pd.DataFrame, uses: Array, wins: Array) -> pd.DataFrame:
    return rows.assign(Occurrences=uses, TimesWin=wins, WinRate=wins / np.where(uses, uses, np.nan))


def _count(
    played: Strategy,
    games: int,
    extra: Array,
    stream: np.random.SeedSequence,
    threads: int | None,
    engine: str,
) -> tuple[Array, Array]:
    table, threads = played.rules.table, _threads(threads)
    chance = passes.chances(table, played.odds)
    if one_of("engine", engine, ENGINES) == "counts":
        return counts.count_uses(table, chance, games, extra, stream)
    return by_game.count_uses(table, chance, games, extra, stream, threads)


def _stream(seed: int, played: Strategy, stage: str) -> np.random.SeedSequence:
    """One seed serves a whole study: each stage, and each strategy, gets dice of its own."""
    key = crc32(stage.encode()), crc32(played.odds.data)
    return np.random.SeedSequence(whole("seed", seed), spawn_key=key)


def _threads(threads: int | None) -> int:
    """By default every core that this process may use, or NUMBA_NUM_THREADS."""
    return numba.config.NUMBA_NUM_THREADS if threads is None else whole("threads", threads, 1, 1024)
