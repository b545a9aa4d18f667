"""Played games as data: a row for each move."""

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.sampling import stream
from dicelab.analysis.space import describe_moves, players
from dicelab.analysis.strategy import StrategyLike, as_strategy
from dicelab.engines import passes
from dicelab.engines.simulation import logs
from dicelab.games.game import Game
from dicelab.refusals import Refusal, whole
from dicelab.rules import Objective, Rules
from dicelab.table import Array

MOST_ROWS = 20_000_000  # on average; about 2 GB while the frame is made


def play(
    game: Rules,
    strategy: StrategyLike = "optimal",
    games: int = 1,
    seed: int = 1,
    objective: Objective | None = None,
) -> pd.DataFrame:
    """A row for each move of some games.

    Rolls counts the throws so far, wasted ones included. Won says how that row's game ended.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    games: how many to play
    seed: the same seed gives the same dice
    objective: what "optimal" plays for; by default the game's own

    >>> dl.play(dl.ShutTheBox(), "fewest", games=3).Game.nunique()
    3
    """
    games = whole("games", games, 1)
    played = as_strategy(game, strategy, objective)
    table = game.table
    played.check_ends(table.start, "a played game")
    length = goals.visits(table, played.odds, table.start)[~table.ended].sum()
    throws_lost = passes.ratios(table.wasted, np.maximum(table.ways, 1), float).max() > 1e12
    log = None
    if games <= MOST_ROWS / max(length, 1) and not throws_lost:
        log = logs.play(table, played.odds, games, stream(seed, played, "play"), 2 * MOST_ROWS)
    if log is None:
        raise Refusal(
            f"A game takes {length:,.3g} moves on average, and the limits are {MOST_ROWS:,} rows "
            "and 10^12 wasted rolls to a row. Play fewer games, or use simulate or evaluate."
        )
    moves, throws = log
    if table.gains.any():  # a gain has no row: its score goes to the move that led to it
        has_row = ~table.gains[table.source[moves]]
        moves = moves[has_row]
        throws = throws[has_row]
    after = table.landing[table.target][moves]
    last = np.flatnonzero(table.ended[after])
    lengths = np.diff(last, prepend=-1)
    columns = {
        "Game": np.repeat(np.arange(1, len(last) + 1), lengths),
        "Rolls": _running(throws, lengths),
    }
    own = {"Won": np.repeat(table.won[after[last]], lengths)}
    if isinstance(game, Game):
        arrival = table.through_gains(_as_numbers(game.score("points")))
        own["Score"] = arrival[table.start] + _running(arrival[table.target[moves]], lengths)
    rows = pd.DataFrame(
        columns | describe_moves(game, moves) | own | players(game, moves), copy=False
    )
    aim = goals.describe_aim(objective or game.objective)
    rows.attrs.update(rules=repr(game), played=played.name, aim=aim)
    return rows


def _running(steps: Array, lengths: Array) -> Array:
    """Running totals that begin again with each game."""
    if steps.dtype == float:  # where a difference of long sums would lose digits
        game = np.repeat(np.arange(len(lengths)), lengths)
        return pd.Series(steps).groupby(game).cumsum().to_numpy()
    totals = np.cumsum(steps)
    first = np.cumsum(lengths) - lengths
    return totals - np.repeat(totals[first] - steps[first], lengths)


def _as_numbers(score: Array) -> Array:
    """Whole scores stay whole, and fractions exact."""
    given = score[score != 0]
    if all(number % 1 == 0 and abs(number) < 2**32 for number in given):
        return score.astype(np.int64)
    return score.astype(float) if any(isinstance(number, float) for number in given) else score
