"""The seats of a match or a race that are `fixed`, in all the ways that a user may give one."""

from collections.abc import Callable, Mapping
from inspect import signature
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import numpy as np

from dicelab.analysis.multiplayer import MOST_BYTES
from dicelab.analysis.strategy import Strategy, StrategyLike, as_strategy
from dicelab.engines.habits import Habit, habit_of
from dicelab.engines.races import Course
from dicelab.engines.turns import Turn
from dicelab.games.chance import without_chance
from dicelab.progress import progress
from dicelab.refusals import Refusal, blame, one_of, takes
from dicelab.rules import Rules
from dicelab.table import Array

ByTotals: TypeAlias = Callable[[tuple[int, ...]], StrategyLike]
Fixed: TypeAlias = Mapping[int, StrategyLike | ByTotals]


def is_perfect(given: Any) -> bool:
    return isinstance(given, str) and given == "optimal"


def sees_totals(given: Any) -> bool:
    """Whether it is a function of the totals, and not a strategy."""
    if not callable(given) or isinstance(given, Strategy) or not takes(given, 1):
        return False
    # With default values it may take three arguments as well. Then the first one's name decides.
    return not takes(given, 3) or list(signature(given).parameters)[:1] == ["totals"]


def odds_of(rules: Rules, score: str, given: Any) -> Array:
    """For a strategy for the turn, or the name of an objective."""
    if is_perfect(given):
        raise Refusal(
            '"optimal" is perfect play for a whole game, and not a strategy for one turn. Give a '
            f'strategy, or an objective\'s name such as "{score}".'
        )
    if isinstance(given, Strategy) and given.rules != rules:
        raise Refusal(
            f"This strategy is for {given.rules}, and the turn is {rules}, perhaps with another "
            f'cap. Give a function of (position, roll, moves), or an objective\'s name: "{score}".'
        )
    if isinstance(given, str):
        objectives = "win", *rules.scores, "rolls"
        one_of("strategy", given, ("optimal", "worst", "random", *rules.strategies, *objectives))
        if given in objectives:
            return as_strategy(rules, "optimal", given).odds
    strategy = as_strategy(rules, given, score)
    strategy.check(rules.table.start)
    return strategy.odds


def racing_habit(
    rules: Rules, score: str, given: Any, turn: Turn, course: Course, unit: int
) -> Habit:
    shelf = _Shelf(rules, score)
    if sees_totals(given):
        strategy = _ask_at_all_totals(given, shelf, course, unit)
    else:
        strategy = np.full((course.totals, *[1] * (course.players - 1)), shelf.number_of(given))

    table = rules.table
    if turn.can_open is not None:
        # On 0, a seat whose own move is left out takes the best of the others for points.
        offered = turn.offered(table)
        payoffs, on_zero = course.gained[:1].astype(float), np.array([True])
        for_points = turn.best_preferences(table, payoffs, on_zero).odds_in(table, 0)
        numbers, places = np.unique(strategy[0], return_inverse=True)
        for n, number in enumerate(numbers):
            own = shelf.odds[number] * offered
            is_left_out = (table.group_sums(own) == 0)[table.group]
            numbers[n] = shelf.keep(np.where(is_left_out, for_points, own))
        strategy[0] = numbers[places].reshape(strategy.shape[1:])

    # How far to go past the goal is the business of a seat that sees the totals.
    takes_a_sure_goal = course.finish == "at once" or not sees_totals(given)
    enough = np.full(course.totals, np.inf)
    if takes_a_sure_goal and not course.drops_out:
        enough[:] = course.goal - np.arange(course.totals)
    return habit_of(table, turn.outcome, course.scores, np.array(shelf.odds), strategy, enough)


def _ask_at_all_totals(function: ByTotals, shelf: "_Shelf", course: Course, unit: int) -> Array:
    """[*totals]: the number of the strategy that it gives, wherever the seat has a turn."""
    strategy = np.zeros((course.totals,) * course.players, int)
    culprit = "The function of the totals"
    with without_chance(culprit, "dl.mix two strategies"), progress(strategy.size, "totals") as bar:
        for totals in np.ndindex(strategy.shape):
            if totals[0] < course.goal and min(totals[1:]) < course.goal:
                in_points = tuple(unit * total for total in totals)
                try:
                    strategy[totals] = shelf.number_of(function(in_points))
                except Exception as error:
                    raise blame(error, f"At the totals {in_points}, the fixed seat") from error
            bar.update()
    return strategy


class _Shelf:
    """A seat's strategies. Each object is read once, and each array of odds is kept once."""

    def __init__(self, rules: Rules, score: str) -> None:
        self.rules = rules
        self.score = score
        self.odds = list[Array]()
        self._by_odds = dict[bytes, int]()
        self._by_key = dict[int | str, int]()
        # An id means the same object only while that lives, and we must not keep it alive.
        self._alive = WeakValueDictionary[int, Any]()

    def number_of(self, given: Any) -> int:
        if isinstance(given, str):
            if given not in self._by_key:
                self._by_key[given] = self.keep(odds_of(self.rules, self.score, given))
            return self._by_key[given]
        if id(given) not in self._alive:
            self._by_key[id(given)] = self.keep(odds_of(self.rules, self.score, given))
            self._alive[id(given)] = given
        return self._by_key[id(given)]

    def keep(self, odds: Array) -> int:
        small = odds.astype(np.min_scalar_type(odds.max(initial=0)))
        number = self._by_odds.setdefault(small.tobytes(), len(self.odds))
        if number == len(self.odds):
            if 3 * small.nbytes * number > MOST_BYTES:  # its key and the habit each hold a copy
                raise Refusal(
                    f"its {number:,} different strategies need more than {MOST_BYTES / 1e9:g} GB, "
                    "which is the limit. Let it give fewer, as by rounding its limits."
                )
            self.odds.append(small)
        return number
