"""The search behind `thresholds`, for the limits that give away least.

Each choice that offers the move lies in a *cell*, at some *level*. A cell's levels, with "never" on
top, are its *rungs*, and a rule picks one rung in each cell.

Making the move at a choice *gains* how often that choice comes up, times what the move is worth
over its best rival, both under the present rule. The best rung is where the sum of those gains,
from the top down, is greatest. That is only an estimate, as choices affect one another, so a step
is evaluated exactly, and kept only if it pays.
"""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import pairwise, product, starmap
from math import prod
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dicelab.analysis import goals
from dicelab.engines import passes
from dicelab.engines.loops import reach
from dicelab.engines.passes import TIE
from dicelab.progress import progress
from dicelab.refusals import FEW, Refusal
from dicelab.rules import Objective, Rules
from dicelab.table import Array

TRY_ALL = 20_000_000  # moves, over all possible rules; each also costs as much as SET_UP moves
SET_UP = 20_000
FIRST_STEPS, MOST_STEPS = 2, 200  # from each start; and then from the better
SELDOM = 1e-100  # as often as a choice counts that never comes up
TRAP = -1e100  # the merit of play that need not end, where it must


@lru_cache(maxsize=1)
def _best_play(game: Rules, objective: Objective) -> goals.Best:
    """People try one form of rule after another on the same game."""
    return goals.best_play(game, goals.goal(game, objective))


class Trial(NamedTuple):
    merit: float  # the mean of the seats
    rule: Array  # each cell's rung
    often: Array  # how often each choice comes up
    values: Callable[[], list[Array]]  # with the rule in each seat; they take long, so on demand


class Search:
    def __init__(
        self, game: Rules, objective: Objective, made: Array, level: Array, cell: Array
    ) -> None:
        """`made` has the table's move at each choice."""
        self.table = table = game.table
        # A payoff function may read a variable that has changed, so its answer is never reused.
        best = (_best_play.__wrapped__ if callable(objective) else _best_play)(game, objective)
        self.aim = best.aim
        self.optimum = goals.defined(game, best.value, table.start)
        self.slack = TIE * best.worth().size[table.start]
        self.perfect = best.odds()
        self.seats = range(game.players)
        self.made = made
        self.source = table.source[made]  # each choice's position
        self.seat = table.seat[self.source].astype(int)
        groups = table.group[made]
        self.roll_chance = table.roll_chance[groups]
        self.cell = cell

        sign = passes.signs(table, self.aim.sign)[table.source]
        merit = np.nan_to_num(sign * best.value[table.target], nan=TRAP)
        merit[self.perfect > 0] = np.inf  # of rivals that tie, it is one that does not stall
        merit[made] = -np.inf
        self.rival = passes.first_highest(table.first_move, merit)[groups]
        self.after = table.target[[made, self.rival]]  # where the move leads, and its rival

        # As a complex number, a pair sorts by its cell and then by its level.
        nevers = np.arange(cell.max() + 1) + complex(0, np.inf)
        self.rungs, rung = np.unique(np.append(cell + 1j * level, nevers), return_inverse=True)
        self.rung = rung[: len(made)]  # each choice's
        self.first = np.append(0, rung[len(made) :] + 1)  # each cell's, just after the last "never"

        # The two starts: what suits perfect play, and the mean level at which that makes the move.
        _, often = self._play(self.perfect)
        self.as_perfect = self._best(self._sums((often + SELDOM) * self._edges([best.value] * 2)))
        usual = np.average(level, weights=often * self.perfect[made] + SELDOM)
        self.one_for_all = np.searchsorted(self.rungs, nevers.real + 1j * usual)

    def run(self) -> Trial:
        ladders = list(starmap(range, pairwise(self.first)))
        with progress(None, "rules") as self.bar:
            if prod(map(len, ladders)) * (len(self.perfect) + SET_UP) <= TRY_ALL:
                trials = (self._try(np.array(rule)) for rule in product(*ladders))
            else:  # the search is local, and each of these starts has traps that the other avoids
                starts = self.one_for_all, self.as_perfect
                trials = (self._climb(self._try(start), FIRST_STEPS) for start in starts)
            best = self._climb(max(trials, key=attrgetter("merit")), MOST_STEPS)
            if best.merit == TRAP:
                raise Refusal("Play need not end under the rules that were tried. Try another at.")

            # Take the lowest of rungs that tie; and where play never goes, follow perfect play.
            sums = self._sums(best.often * self._edges(best.values()))
            lowest = self._best(sums == np.repeat(sums[best.rule], np.diff(self.first)))
            rule = np.where(np.bincount(self.cell, best.often), lowest, self.as_perfect)
            last = best if (rule == best.rule).all() else self._try(rule)
            return last if last.merit >= best.merit - self.slack else best

    def odds(self, rule: Array, seat: int | None = None) -> Array:
        """The rule in one seat, or in all; and otherwise perfect play."""
        makes = self.rung >= rule[self.cell]
        own = slice(None) if seat is None else self.seat == seat
        odds = self.perfect.copy()
        odds[self.made[own]] = makes[own]
        odds[self.rival[own]] = ~makes[own]
        return odds

    def _climb(self, best: Trial, most_steps: int) -> Trial:
        for _ in range(most_steps):
            trials = map(self._try, self._steps(best))
            enough = best.merit + self.slack
            if not (better := next((one for one in trials if one.merit > enough), None)):
                break
            best = better
        return best

    def _steps(self, best: Trial) -> Iterator[Array]:
        """Move all cells that promise to gain; then half as many, half as far; then one by one."""
        sums = self._sums((best.often + SELDOM) * self._edges(best.values()))
        wanted = self._best(sums)
        promise = sums[wanted] - sums[best.rule]
        rank = np.argsort(np.argsort(-promise))
        step = (wanted - best.rule) * (promise > self.slack)
        while abs(step).sum() > 1:
            yield best.rule + step
            is_promising = 2 * rank < np.count_nonzero(step)
            step = is_promising * (step - np.fix(step / 2).astype(int))  # halves round away from 0
        for cell in np.flatnonzero((promise > self.slack) & (rank < FEW)):
            yield best.rule + np.sign(wanted - best.rule) * (rank == rank[cell])

    def _try(self, rule: Array) -> Trial:
        self.bar.update()
        seated = [self.odds(rule, seat) for seat in self.seats]
        means, often = zip(*map(self._play, seated), strict=True)
        merit = self.aim.sign * np.mean([(-1) ** seat * means[seat] for seat in self.seats])
        values = cache(lambda: [goals.values(self.table, self.aim, odds) for odds in seated])
        return Trial(np.nan_to_num(merit, nan=TRAP), rule, np.choose(self.seat, often), values)

    def _play(self, odds: Array) -> tuple[float, Array]:
        """The value, and how often each choice comes up. Only what play reaches takes any time."""
        table = self.table
        visits = goals.visits(table, odds, table.start)
        is_trapped = self.aim.must_end and visits[reach.stuck(table, odds > 0, table.ended)].any()
        often = visits[self.source] * self.roll_chance
        return np.nan if is_trapped else (visits * self.aim.score).sum(), often

    def _edges(self, values: list[Array]) -> Array:
        """What the move is worth over its rival, to whoever chooses; 0 if they tie."""
        merits = self.aim.sign * (-1) ** self.seat * np.array(values)[self.seat, self.after]
        ours, theirs = np.nan_to_num(merits, nan=TRAP)
        return np.where(abs(ours - theirs) <= TIE * abs(ours), 0, ours - theirs)

    def _sums(self, gains: Array) -> Array:
        """For each rung, the gains of its cell from the top down to it."""
        ladders = np.split(np.bincount(self.rung, gains, len(self.rungs)), self.first[1:-1])
        return np.concatenate([ladder[::-1].cumsum()[::-1] for ladder in ladders])

    def _best(self, merits: Array) -> Array:
        """Each cell's lowest rung of the highest merit."""
        return passes.first_highest(self.first, merits)
