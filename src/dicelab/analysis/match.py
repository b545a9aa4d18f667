"""Several players, each of whom has the same number of turns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import multiplayer
from dicelab.analysis.exact import Solution
from dicelab.analysis.strategy import StrategyLike
from dicelab.engines import rounds as engine
from dicelab.engines.turns import chances_by
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.progress import progress
from dicelab.refusals import Refusal, flag, whole
from dicelab.rules import Rules
from dicelab.table import Array

MOST_ROUNDS = 1000


@dataclass(frozen=True, eq=False)
class Match:
    rules: Rules
    players: int
    score: str
    rounds: int
    shares: tuple[float, ...]  # each seat's share of the win
    _merits: dict[int, int] = field(repr=False)  # of each score that leaves the match going on
    _outcome: Array = field(repr=False)  # of each end
    _stages: list[engine.Stage] = field(repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A match that was pickled before 3.0.0 has no stages, and is quickly solved again.
        if "_stages" not in state:
            state = vars(match(state["rules"], state["players"], state["score"]))
        vars(self).update(state)

    def turn(self, scores: Iterable[int] = ()) -> Solution:
        """The next player's best play, after turns that have scored `scores`, in order."""
        scores = multiplayer.whole_numbers("scores", scores, "the scores so far, such as [8]")
        if len(scores) >= self.players * self.rounds:
            raise Refusal(f"All {self.players} players have gone. Give only the earlier scores.")
        if impossible := set(scores) - self._merits.keys():
            raise Refusal(
                f"No turn scores {min(impossible)} with the match still on. Check the scores: a "
                "player who wins outright has won already."
            )
        return _turn(self, scores)

    def value_at(self, position: Any, scores: Iterable[int] = ()) -> float:
        """The share of the player whose turn it is, before the dice are thrown."""
        return float(self.turn(scores).value_at(position))

    def advise(self, position: Any, roll: Any = None, scores: Iterable[int] = ()) -> pd.DataFrame:
        """The rival moves, ranked by the share of the win that they leave."""
        return self.turn(scores).advise(position, roll)


def match(
    turn: Rules,
    players: int = 2,
    score: str | None = None,
    rounds: int = 1,
    outright: bool | None = None,
    fixed: Mapping[int, StrategyLike] | None = None,
) -> Match:
    """Each player has so many turns. The best total wins, and tied leaders share the win.

    Returns `.shares`, `.advise`, `.value_at` and `.turn`.

    turn: a `ShutTheBox(...)`, or a `Game` for one player whose ends have whole scores
    players: from 2 to 8
    score: what counts a turn; by default "sum" for a box, and a Game's own objective
    rounds: turns for each player
    outright: whether a turn that is won wins the match at once; by default it does for a box
    fixed: such as {1: strategy}, which holds that seat to it, whatever the totals

    >>> round(dl.match(dl.ShutTheBox(one_die="low_sum")).shares[0], 4)
    0.5028
    """
    score = multiplayer.score_name(turn, score)
    players = whole("players", players, 2, multiplayer.MOST_PLAYERS)
    rounds = whole("rounds", rounds, 1, MOST_ROUNDS)
    outright = isinstance(turn, ShutTheBox) if outright is None else flag("outright", outright)

    # The outcomes are the scores in order, and then any outright win.
    table = turn.table
    goes_on = ~(table.won[table.ended] & outright)
    scores, rank = np.unique(multiplayer.scores_of(turn, score)[goes_on], return_inverse=True)
    outcome = np.full(len(goes_on), len(scores))
    outcome[goes_on] = rank
    merits = _merits(scores.tolist(), multiplayer.is_for_points(score), rounds)

    played = multiplayer.as_turn(turn, outcome)
    stages = engine.match_stages(players, rounds, max(merits.values(), default=0))
    standings = sum(stage.size for stage in stages[:-1])
    numbers = [stage.size * (stage.playing + 1) for stage in stages]
    remedy = "Use fewer players or rounds, a smaller turn, or one with fewer different scores."
    # Beside the stages themselves, one turn's work takes a few copies of the next.
    multiplayer.check_size("match", played, standings, sum(numbers) + 5 * max(numbers), remedy)

    habits = dict[int, Array]()
    for seat, odds in multiplayer.fixed_odds(turn, score, players, fixed).items():
        chances = chances_by(table, outcome, odds)
        habits |= dict.fromkeys(range(seat, players * rounds, players), chances)
    with progress(standings, "standings") as bar:
        engine.solve(played, np.array(list(merits.values()), int), stages, habits, bar)
    shares = tuple(stages[0].shares[0, :players].tolist())
    return Match(turn, players, score, rounds, shares, merits, outcome, stages)


def _merits(scores: list[int], is_for_points: bool, rounds: int) -> dict[int, int]:
    """Numbers from 0 up that add as the scores do, and of which more is always better."""
    if rounds == 1:  # nothing is added, so only their order counts
        steps = list(range(len(scores)))
    else:
        unit = multiplayer.common_factor(score - scores[0] for score in scores)
        steps = [(score - scores[0]) // unit for score in scores]
    merits = steps if is_for_points else [steps[-1] - step for step in steps]
    return dict(zip(scores, merits, strict=True))


@lru_cache(maxsize=64)
def _turn(played: Match, scores: tuple[int, ...]) -> Solution:
    players = played.players
    stage, later = played._stages[len(scores) : len(scores) + 2]
    totals = [
        sum(map(played._merits.__getitem__, scores[seat::players])) for seat in range(players)
    ]
    finished, playing = totals[: -stage.playing], totals[-stage.playing :]
    best = max(finished, default=playing[-1] + stage.low[-2])
    standing = engine.standing_of(playing, best, finished.count(best) or 1)
    merits = np.array(list(played._merits.values()), int)
    payoffs = engine.payoffs(stage, later, standing, merits, played._outcome.max() + 1)
    return multiplayer.played_for(played.rules, payoffs[played._outcome])
