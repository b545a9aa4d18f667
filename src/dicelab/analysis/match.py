"""Several players, each of whom has the same number of turns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import multiplayer
from dicelab.analysis.exact import Solution
from dicelab.analysis.multiplayer import Contest, seats
from dicelab.analysis.strategy import StrategyLike, strategy_name
from dicelab.engines import rounds as engine
from dicelab.engines.habits import Preferences, chances_by
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.progress import progress
from dicelab.refusals import Refusal, fixed_seats, flag, whole
from dicelab.rules import Rules
from dicelab.table import Array

MOST_ROUNDS = 1000


@dataclass(frozen=True, eq=False)
class Match(Contest):
    """What `match` returns: each seat's `.shares`, and how to play any turn."""

    rules: Rules
    players: int
    score: str
    rounds: int
    outright: bool | None = field(default=None, kw_only=True)
    fixed: dict[int, str] | None = field(default=None, kw_only=True)
    shares: tuple[float, ...]  # each seat's share of the win
    _merits: dict[int, int] = field(repr=False)  # of each score that leaves the match going on
    _outcome: Array = field(repr=False)  # of each end
    _stages: list[engine.Stage] = field(repr=False)
    # For each fixed seat: the odds of its moves, or the stages of the match with nobody fixed.
    _habits: dict[int, Array | list[engine.Stage]] | None = field(default=None, repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A match that was pickled before 3.0.0 has no stages, and is quickly solved again.
        if "_stages" not in state:
            state = vars(match(state["rules"], state["players"], state["score"]))
        vars(self).update(state)

    def turn(self, scores: Iterable[int] = ()) -> Solution:
        """How the next player plays, after turns that have scored `scores`, in order."""
        scores = multiplayer.whole_numbers("scores", scores, "the scores so far, such as [8]")
        if len(scores) >= (turns := self.players * self.rounds):
            raise Refusal(f"The match is over after {turns} turns. Give only the earlier scores.")
        if impossible := set(scores) - self._merits.keys():
            score = min(impossible)
            if score in multiplayer.scores_of(self.rules, self.score):
                raise Refusal(f"A turn that scores {score} has won outright. Check the scores.")
            raise Refusal(f"No turn scores {score}. Check the scores.")
        return _turn(self, scores)

    def value_at(self, position: Any, scores: Iterable[int] = ()) -> float:
        """The share of the player whose turn it is, before the dice are thrown."""
        return float(self.turn(scores).value_at(position))

    def advise(self, position: Any, roll: Any = None, scores: Iterable[int] = ()) -> pd.DataFrame:
        """The rival moves, ranked by the share of the win that they leave."""
        return self.turn(scores).advise(position, roll)

    def _playing(self, number: int, totals: Array) -> Array:
        return np.full(len(totals), self._stages[number].playing)

    def _banked(self, total: Array, score: Array) -> Array:
        return total + score

    def _preferences(self, number: int, totals: Array, playing: int) -> Preferences:
        habit = (self._habits or {}).get(number % self.players, self._stages)
        if isinstance(habit, np.ndarray):
            no_merit = np.zeros((len(totals), len(self.rules.table.won)))
            return Preferences(no_merit, np.zeros(len(totals), int), habit[None])
        turn = multiplayer.as_turn(self.rules, self._outcome)
        return turn.best_preferences(self.rules.table, self._payoffs(habit, number, totals))

    def _payoffs(self, stages: list[engine.Stage], number: int, totals: Array) -> Array:
        """[case, outcome]: what it is worth to the mover, by these stages' shares."""
        stage, later = stages[number : number + 2]
        taken = [len(range(seat, number, self.players)) for seat in range(self.players)]
        merit_totals = np.column_stack(list(map(self._in_merits, totals.T, taken)))
        finished_last = np.roll(merit_totals, stage.playing, axis=1)
        merits = np.array(list(self._merits.values()), int)
        return engine.payoffs(stage, later, finished_last, merits, self._outcome.max() + 1)

    def _in_merits(self, total: Array, turns: int) -> Array:
        """The merits of so many turns together, from their scores together."""
        if turns <= 1:
            return np.array([self._merits[own] if turns else 0 for own in total.tolist()])
        # With several rounds, the merits count the scores' steps from the worst of them.
        worst = min(self._merits, key=self._merits.__getitem__)
        unit = multiplayer.common_factor(score - worst for score in self._merits)
        return (abs(total - turns * worst) // unit).astype(int)


def match(
    turn: Rules,
    players: int = 2,
    score: str | None = None,
    rounds: int = 1,
    outright: bool | None = None,
    fixed: Mapping[int, StrategyLike] | None = None,
) -> Match:
    """Each player has so many turns. The best total wins, and tied leaders share the win.

    Returns `.shares`, `.advise`, `.value_at` and `.turn`. `dl.play` plays it.

    turn: a `ShutTheBox(...)`, or a `Game` for one player whose ends have whole scores
    players: from 2 to 8
    score: what counts a turn; by default "sum" for a box, and a Game's own objective
    rounds: turns for each player
    outright: whether a turn that is won wins the match at once; by default it does for a box
    fixed: such as {1: strategy}, which holds that seat to it, whatever the totals. Or give an
        objective's name, to play each turn for that; or "optimal", for perfect play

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

    fixed = fixed_seats(fixed, players)
    habits = _habits(turn, score, fixed)
    by_turn = dict[int, Array | engine.Stage]()
    for seat, odds in habits.items():
        chances = chances_by(table, outcome, odds)
        by_turn |= dict.fromkeys(range(seat, players * rounds, players), chances)
    perfect = {}
    if len(habits) < len(fixed):
        with_nobody_fixed = match(turn, players, score, rounds, outright)._stages
        perfect = dict.fromkeys(fixed.keys() - habits.keys(), with_nobody_fixed)
        for number, later in enumerate(with_nobody_fixed[1:]):
            if number % players in perfect:
                by_turn[number] = later

    with progress(standings, "standings") as bar:
        engine.solve(played, np.array(list(merits.values()), int), stages, by_turn, bar)
    shares = tuple(stages[0].shares[0, :players].tolist())
    names = {seat: strategy_name(given) for seat, given in fixed.items()}
    solved = shares, merits, outcome, stages, habits | perfect
    return Match(turn, players, score, rounds, *solved, outright=outright, fixed=names)


def _habits(turn: Rules, score: str, fixed: dict[int, Any]) -> dict[int, Array]:
    """The odds of each seat that plays every turn alike."""
    if any(map(seats.sees_totals, fixed.values())):
        raise Refusal(
            "In a match, a seat cannot be a function of the totals, which its standings do not "
            "hold. Give a function of (position, roll, moves), or play a race."
        )
    alike = {seat: given for seat, given in fixed.items() if not seats.is_perfect(given)}
    return {seat: seats.odds_of(turn, score, given) for seat, given in alike.items()}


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
    by_seat = [sum(scores[seat :: played.players]) for seat in range(played.players)]
    number, totals = len(scores), np.array([by_seat], object)
    (payoffs,) = played._payoffs(played._stages, number, totals)
    preferences = played._preferences(number, totals, played._stages[number].playing)
    return played._solution(preferences, payoffs[played._outcome])
