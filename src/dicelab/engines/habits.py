"""How a seat chooses its moves in one turn, and turns that are played in that way.

One rule serves every seat: *of the moves that lead to the positions of the highest merit, take your
strategy's own; or if it has none of them, the first*. For a free seat, a position's merit is its
value, and there is no strategy. For a fixed seat, it is whether the goal is certain from there.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dicelab.engines import passes
from dicelab.jit import kernel
from dicelab.table import Array, Table


class Preferences(NamedTuple):
    """For some cases, each of which is a standing."""

    merit: Array  # [case, position]
    strategy: Array  # [case]: its row of `odds`
    odds: Array  # [strategy, move]

    def odds_in(self, table: Table, case: int) -> Array:
        """Of every move."""
        own = self.odds[self.strategy[case]]
        return _all_odds(table.first_move, table.target, passes.TIE, self.merit[case], own)

    def play(self, table: Table, cases: Array, rng: np.random.Generator) -> tuple[Array, ...]:
        """A turn for each of `cases`: all their moves, how many each made, and where each ended."""
        arrays = table.first_group, table.roll_chance, table.first_move, table.target
        return _play(*arrays, table.start, passes.TIE, *self, cases, rng)


@dataclass(frozen=True, eq=False)
class Habit:
    """A fixed seat. It has a few *ways* to play a turn, and its totals say which it takes."""

    ways: Array  # [*totals]. Along any axis that makes no difference, there is only one
    strategy: Array  # [way]: its row of `odds`
    enough: Array  # [way]: the score that it never passes up, if that is certain
    odds: Array  # [strategy, move]
    certain: Array  # [position]: the score that a player can make sure of from there
    chances: Array  # [way, outcome]

    def way_at(self, totals: Array) -> Array:
        """For totals[case, player], from the seat's own on."""
        return self.ways.flat[np.ravel_multi_index(tuple(totals.T), self.ways.shape, mode="clip")]

    def preferences(self, ways: Array) -> Preferences:
        is_sure = self.certain >= self.enough[ways, None]
        return Preferences(is_sure.astype(float), self.strategy[ways], self.odds)


def habit_of(
    table: Table, outcome: Array, scores: Array, odds: Array, strategy: Array, enough: Array
) -> Habit:
    """From strategy[*totals], which is a row of `odds`; and `enough`, for each own total."""
    own = np.arange(len(enough)).reshape(-1, *[1] * (strategy.ndim - 1))
    pairs, ways = np.unique(strategy * len(enough) + own, return_inverse=True)
    rows, totals = np.divmod(pairs, len(enough))
    certain = table.at_ends(scores[outcome])
    _make_sure(table.first_group, table.first_move, table.target, certain)
    chances = np.empty((len(pairs), len(scores)))
    ways = ways.reshape(len(enough), *strategy.shape[1:])
    habit = Habit(ways, rows, enough[totals], odds, certain, chances)
    for way in range(len(pairs)):
        its_odds = habit.preferences(np.array([way])).odds_in(table, 0)
        chances[way] = chances_by(table, outcome, its_odds)
    return habit


def chances_by(table: Table, outcome: Array, odds: Array) -> Array:
    """The chance of each outcome under one strategy."""
    visits = passes.visits(table, passes.chances(table, odds), table.start)
    return np.bincount(outcome, visits[table.ended])


@kernel
def _make_sure(first_group: Array, first_move: Array, target: Array, certain: Array) -> None:
    """From the ends' scores: the best move for the worst roll, at every other position."""
    for position in range(len(certain)):
        for group in range(first_group[position], first_group[position + 1]):
            best = -np.inf
            for move in range(first_move[group], first_move[group + 1]):
                best = max(best, certain[target[move]])
            if group == first_group[position] or best < certain[position]:
                certain[position] = best


@kernel
def _weigh(
    first: int, after: int, target: Array, tie: float, merit: Array, own: Array, odds: Array
) -> int:
    """The rule at the top, for the rivals from `first` to `after`. Returns the sum of the odds."""
    best = -np.inf
    for move in range(first, after):
        best = max(best, merit[target[move]])
    good_enough = best - tie * abs(best)
    total, first_good = 0, after
    for move in range(first, after):
        odds[move] = 0
        if merit[target[move]] >= good_enough:
            odds[move] = own[move]
            total += odds[move]
            first_good = min(first_good, move)
    if total == 0:
        odds[first_good] = total = 1
    return total


@kernel
def _all_odds(first_move: Array, target: Array, tie: float, merit: Array, own: Array) -> Array:
    odds = np.empty(len(target), np.int64)
    for group in range(len(first_move) - 1):
        _weigh(first_move[group], first_move[group + 1], target, tie, merit, own, odds)
    return odds


@kernel
def _play(
    first_group: Array,
    roll_chance: Array,
    first_move: Array,
    target: Array,
    start: int,
    tie: float,
    merit: Array,
    strategy: Array,
    own: Array,
    cases: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    moves = []
    lengths, ends = np.zeros(len(cases), np.int64), np.zeros(len(cases), np.int64)
    odds = np.empty(len(target), np.int64)
    for turn, case in enumerate(cases):
        position = start
        while first_group[position] < first_group[position + 1]:
            group = np.int64(first_group[position])
            luck = rng.random() - roll_chance[group]
            while luck >= 0 and group + 1 < first_group[position + 1]:
                group += 1
                luck -= roll_chance[group]

            move, after = np.int64(first_move[group]), np.int64(first_move[group + 1])
            total = _weigh(move, after, target, tie, merit[case], own[strategy[case]], odds)
            lot = min(int(rng.random() * total), total - 1)
            while lot >= odds[move]:
                lot -= odds[move]
                move += 1

            moves.append(move)
            lengths[turn] += 1
            position = target[move]
        ends[turn] = position
    return np.array(moves), lengths, ends
