"""Learn a strategy from simulated games, knowing only the legal moves."""

from dataclasses import dataclass
from functools import partial
from zlib import crc32

import numpy as np

from dicelab.analysis import goals
from dicelab.analysis.strategy import Strategy, as_strategy
from dicelab.engines import passes
from dicelab.engines.simulation import learners
from dicelab.progress import progress, watched
from dicelab.refusals import MOST_GAMES, Refusal, one_of, whole
from dicelab.rules import Objective, Rules

METHODS = ("q", "monte_carlo")
LONGEST_GAME = 10_000_000  # moves, where a game has loops


@dataclass(frozen=True, eq=False)
class Learning(goals.Aimed):
    """What `learn` returns: the `.strategy` that it has arrived at."""

    rules: Rules
    method: str
    games: int
    strategy: Strategy
    objective: Objective


def learn(
    game: Rules,
    method: str = "q",
    games: int = 100_000,
    seed: int = 1,
    objective: Objective | None = None,
) -> Learning:
    """Learn a `.strategy` from games, by what the position after each move turns out to be worth.

    With two players, the learner plays both sides.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    method: "q" learns from the best move on offer a turn later; "monte_carlo" from how each
        game ended
    games: how many to play
    seed: the same seed gives the same dice
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> box = dl.ShutTheBox()
    >>> round(dl.evaluate(box, dl.learn(box).strategy), 2)
    0.07
    """
    one_of("method", method, METHODS)
    games = whole("games", games, 1, MOST_GAMES)
    objective = goals.chosen(game, objective)
    rng = np.random.default_rng([whole("seed", seed), crc32(method.encode())])
    table = game.table
    if table.cuts is not None:  # a learner tries every move at times
        as_strategy(game, "random").check_ends(table.start, "learning")

    sign = passes.signs(table, goals.measure_of(objective).sign)
    ways = np.bincount(table.owner, table.float_weight, len(table.won))
    arrays = table.first_group, table.float_weight, ways, table.first_move, table.target
    rules = *arrays, sign, *goals.scoring(game, objective)
    # So that everything gets tried, an untried position looks like a sure win. Where that is no
    # natural top, or a loop could keep the hope alive for ever, it simply goes first.
    hopeful = objective == "win" and table.cuts is None and table.second is None
    estimate = np.full(len(table.won), 1.0 if hopeful else np.nan)
    visits = np.zeros(len(table.won), np.int64)
    longest = int(table.depth[table.start]) if table.cuts is None else LONGEST_GAME

    arguments = rng, games, method == "q", estimate, visits, table.start, longest, rules
    with progress(games, "games") as bar:
        if not watched(partial(learners.play, *arguments), bar):
            raise Refusal(
                f"A game went on for {LONGEST_GAME:,} moves, which is the limit for learn. "
                "Give the game a likelier way out, or use solve."
            )

    merit = sign[table.source] * estimate[table.target]
    odds = passes.first_best(table, np.where(visits[table.target] > 0, merit, -np.inf))
    learned = Strategy(method, game, odds)
    remedy = "take away any move that only stalls, or use solve."
    learned.check_ends(table.start, "the learned strategy", remedy)
    return Learning(game, method, games, learned, objective)
