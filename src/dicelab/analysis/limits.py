"""The search behind `thresholds`, for the limits that give away least.

Each choice that offers the move lies in a *cell*, at some *level*. A cell's levels, with "never" on
top, are its *rungs*, and a rule picks one rung in each cell.

Making the move at a choice *gains* how often that choice comes up, times what the move is worth
over its best rival, both under the present rule. The best rung is where the sum of those gains,
from the top down, is greatest. That is only an estimate, as choices affect one another, so a step
is evaluated exactly, and kept only if it pays.
"""

from collections.abc import Iterator
from itertools import pairwise, product, starmap
from math import prod

import numpy as np

from dicelab.analysis import goals
from dicelab.engines import passes
from dicelab.engines.passes import TIE
from dicelab.progress import progress
from dicelab.refusals import Refusal
from dicelab.rules import Objective, Rules
from dicelab.table import Array

TRY_ALL = 20_000_000  # moves, over all possible rules; each also costs as much as SET_UP moves
SET_UP = 20_000
SELDOM = 1e-100  # as often as a choice counts that never comes up
TRAP = -1e100  # the merit of play that need not end, where it must


class Search:
    def __init__(
        self, game: Rules, objective: Objective, made: Array, level: Array, cell: Array
    ) -> None:
        self.table = table = game.table
        self.aim = goals.goal(game, objective)
        best = goals.best_play(game, self.aim)
        self.perfect = best.odds()
        self.seats = range(game.players)
        self.seat = table.seat[table.source[made]].astype(int)
        self.optimum = goals.defined(game, best.value, table.start)
        self.slack = TIE * best.worth().size[table.start]

        sign = passes.signs(table, self.aim.sign)[table.source]
        merit = np.nan_to_num(sign * best.value[table.target], nan=TRAP)
        merit[self.perfect > 0] = np.inf  # of rivals that tie, it is one that does not stall
        merit[made] = -np.inf
        self.made = made
        self.rival = passes.first_highest(table.first_move, merit)[table.group[made]]
        self.cell = cell

        # A pair as a complex number sorts by its cell, and then by its level.
        nevers = np.arange(cell.max() + 1) + complex(0, np.inf)
        self.rungs, rung = np.unique(np.append(cell + 1j * level, nevers), return_inverse=True)
        self.rung = rung[: len(made)]
        self.first = np.append(0, rung[len(made) :] + 1)

        often = self._how_often(self.perfect)
        self.as_perfect = self._best(self._sums((often + SELDOM) * self._edge(best.value)))
        usual = np.average(level, weights=often * self.perfect[made] + SELDOM)
        self.one_for_all = np.searchsorted(self.rungs, nevers.real + 1j * usual)

    def run(self) -> tuple[Array, Array, float, float]:
        """Each cell's limit; and the rule's odds, value and cost."""
        ladders = list(starmap(range, pairwise(self.first)))
        with progress(None, "rules") as self.bar:
            if prod(map(len, ladders)) * (len(self.perfect) + SET_UP) <= TRY_ALL:
                starts = [max(map(np.array, product(*ladders)), key=lambda one: self._try(one)[0])]
            else:  # the search is local, and each of these has traps that the other avoids
                starts = [self.one_for_all, self.as_perfect]
            merit, rule, values = max(map(self._climb, starts), key=lambda found: found[0])
            if merit == TRAP:
                raise Refusal("Play need not end under the rules that were tried. Try another at.")

            often, gains = self._gains(rule, values)
            is_reached = np.bincount(self.cell, often) > 0
            lowest = np.where(is_reached, self._lowest(rule, often * gains), self.as_perfect)
            if (last := self._try(lowest))[0] >= merit - self.slack:
                merit, rule, values = last
        ideal = self.aim.sign * self.optimum if len(self.seats) == 1 else 0
        value = values[0].item(self.table.start)
        return self.rungs[rule].imag, self._odds(rule), value, max(float(ideal - merit), 0.0)

    def _climb(self, rule: Array) -> tuple[float, Array, list[Array]]:
        found = self._try(rule)
        while found[0] > TRAP:
            merit, rule, values = found
            often, gains = self._gains(rule, values)
            trials = map(self._try, self._steps(rule, self._sums((often + SELDOM) * gains)))
            if not (better := next((one for one in trials if one[0] > merit + self.slack), None)):
                break
            found = better
        return found

    def _steps(self, rule: Array, sums: Array) -> Iterator[Array]:
        """Move every cell that promises to gain; then half as many, half as far; and so on."""
        best = self._best(sums)
        promise = sums[best] - sums[rule]
        movers = np.argsort(-promise)[: np.count_nonzero(promise > self.slack)]
        step = (best - rule)[movers]
        while len(movers):
            trial = rule.copy()
            trial[movers] += step
            yield trial
            half = max(len(movers) // 2, abs(step[0]) > 1)
            movers = movers[:half]
            step = (step - np.fix(step / 2).astype(int))[:half]

    def _try(self, rule: Array) -> tuple[float, Array, list[Array]]:
        """Its mean merit over the seats, the rule itself, and the values with it in each seat."""
        self.bar.update()
        values = [goals.values(self.table, self.aim, self._odds(rule, s)) for s in self.seats]
        merits = [(-1) ** seat * own[self.table.start] for seat, own in enumerate(values)]
        return np.nan_to_num(self.aim.sign * np.mean(merits), nan=TRAP), rule, values

    def _odds(self, rule: Array, seat: int | None = None) -> Array:
        """The rule in one seat, or in all; and otherwise perfect play."""
        makes = self.rung >= rule[self.cell]
        own = slice(None) if seat is None else self.seat == seat
        odds = self.perfect.copy()
        odds[self.made[own]] = makes[own]
        odds[self.rival[own]] = ~makes[own]
        return odds

    def _gains(self, rule: Array, values: list[Array]) -> tuple[Array, Array]:
        """For each choice, with the rule in its seat: how often it comes up, and the edge."""
        often = [self._how_often(self._odds(rule, seat)) for seat in self.seats]
        return np.choose(self.seat, often), np.choose(self.seat, [*map(self._edge, values)])

    def _how_often(self, odds: Array) -> Array:
        table = self.table
        group = table.group[self.made]
        return goals.visits(table, odds, table.start)[table.owner[group]] * table.roll_chance[group]

    def _edge(self, value: Array) -> Array:
        """What the move is worth over its rival, to whoever chooses; 0 if they tie."""
        sign = self.aim.sign * (-1) ** self.seat
        ours, theirs = (sign * value[self.table.target[own]] for own in (self.made, self.rival))
        edge = np.nan_to_num(ours, nan=TRAP) - np.nan_to_num(theirs, nan=TRAP)
        return np.where(abs(edge) <= TIE * abs(ours), 0, edge)

    def _sums(self, gains: Array) -> Array:
        """For each rung, the gains of its cell from the top down to it."""
        ladders = np.split(np.bincount(self.rung, gains, len(self.rungs)), self.first[1:-1])
        return np.concatenate([ladder[::-1].cumsum()[::-1] for ladder in ladders])

    def _best(self, merits: Array) -> Array:
        """Each cell's lowest rung of the highest merit."""
        return passes.first_highest(self.first, merits)

    def _lowest(self, rule: Array, gains: Array) -> Array:
        """Each cell's lowest rung that does just as well."""
        sums = self._sums(gains)
        return self._best(sums == np.repeat(sums[rule], np.diff(self.first)))
