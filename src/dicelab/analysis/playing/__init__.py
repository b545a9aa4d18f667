"""Played games as data: a row for each move."""

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.multiplayer import Contest
from dicelab.analysis.multiplayer.seats import is_perfect
from dicelab.analysis.playing.contests import distinct_rows, play_games
from dicelab.analysis.sampling import stream
from dicelab.analysis.space import as_index, describe_moves, players
from dicelab.analysis.strategy import StrategyLike, as_strategy
from dicelab.engines import passes
from dicelab.engines.simulation import logs
from dicelab.games.game import Game
from dicelab.refusals import Refusal, whole
from dicelab.rules import Objective, Rules
from dicelab.table import Array, Table

MOST_ROWS = 20_000_000  # on average; about 2 GB while the frame is made


def play(
    game: Rules | Contest,
    strategy: StrategyLike = "optimal",
    games: int = 1,
    seed: int = 1,
    objective: Objective | None = None,
) -> pd.DataFrame:
    """A row for each move of some games.

    Rolls counts the throws so far, wasted ones included. Won says how that row's game ended.
    For a match or a race, those are of the row's turn, and there are also the columns Turn, Seat,
    Totals and Winners. Its seats play as they were solved, so it takes no strategy or objective.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`; or a solved match or race
    strategy: a name such as "optimal", a function of (position, roll, moves), or a strategy
    games: how many to play
    seed: the same seed gives the same dice
    objective: what "optimal" plays for; by default the game's own

    >>> dl.play(dl.ShutTheBox(), "fewest", games=3).Game.nunique()
    3
    """
    games = whole("games", games, 1)
    if isinstance(game, Contest):
        if not is_perfect(strategy) or objective is not None:
            raise Refusal(
                "In a match or a race, each seat plays as it was solved. To change that, solve it "
                "again with fixed={seat: strategy}; and give the number of games as games=."
            )
        return _play_contest(game, games, seed)
    played = as_strategy(game, strategy, objective)
    table = game.table
    played.check_ends(table.start, "a played game")
    length = goals.visits(table, played.odds, table.start)[~table.ended].sum()
    log = None
    if games <= MOST_ROWS / max(length, 1):
        log = logs.play(table, played.odds, games, stream(seed, played, "play"), 2 * MOST_ROWS)
    if log is None:
        raise Refusal(
            f"A game takes {length:,.3g} moves on average, and the limit is {MOST_ROWS:,} rows. "
            "Play fewer games, or use simulate or evaluate."
        )
    rows = _rows(game, log, np.random.default_rng(stream(seed, played, "play")))
    aim = goals.describe_aim(objective or game.objective)
    rows.attrs.update(rules=repr(game), played=played.name, aim=aim)
    return rows


def _play_contest(contest: Contest, games: int, seed: int) -> pd.DataFrame:
    if contest.fixed is None:
        raise Refusal(
            "This result was stored by dicelab 3.0.0, and does not know how its seats play. "
            "Solve it again."
        )
    rng = np.random.default_rng(whole("seed", seed))
    turns, wins = play_games(contest, games, rng, MOST_ROWS)
    standings, standing = distinct_rows(turns.totals)
    results, result = distinct_rows(wins)
    by_turn = {
        "Game": turns.game + 1,
        "Turn": _running(np.ones_like(turns.game), np.bincount(turns.game)),
        "Seat": turns.seat,
        "Totals": as_index(map(tuple, standings.tolist()))[standing],
        "Winners": as_index(tuple(np.flatnonzero(r).tolist()) for r in results)[result[turns.game]],
    }
    rows = _rows(contest.rules, turns.moves, rng)
    rows = rows.assign(**{name: own.repeat(turns.length) for name, own in by_turn.items()})
    rows.attrs.update(rules=repr(contest.rules), played="each seat as solved", aim=contest.aim)
    return rows


def _rows(game: Rules, moves: Array, rng: np.random.Generator) -> pd.DataFrame:
    """From the moves of some games, end to end."""
    table = game.table
    throws = _throws(table, table.source[moves], rng)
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
    return pd.DataFrame(
        columns | describe_moves(game, moves) | own | players(game, moves), copy=False
    )


def _throws(table: Table, positions: Array, rng: np.random.Generator) -> Array:
    """How many it took to leave each. Every throw has the same chance to be the one that counts."""
    throws = table.thrown[positions].astype(np.int64)
    if not table.wasted.any():
        return throws
    chance = passes.counting_chance(table)
    if chance.min() < 1e-12:
        raise Refusal("This game passes the limit of 10^12 wasted rolls to a row: use simulate.")
    return throws * rng.geometric(chance[positions])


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
