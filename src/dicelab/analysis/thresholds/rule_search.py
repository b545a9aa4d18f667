"""The search behind `thresholds`, for the rule that gives away least. See `ladders` for its words.

Where it can, the search tries every rule. Otherwise it climbs. Making the move at one choice
*gains* how often that choice comes up, times what the move is worth over its best rival, both under
the present rule. A limit *promises* the sum of those gains, over all the choices at which it makes
the move. That is only an estimate, as choices affect one another. So each step towards the most
promising limits is evaluated exactly, and kept only if it pays.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from math import prod

import numpy as np

from dicelab.analysis import goals
from dicelab.analysis.thresholds.ladders import Ladders
from dicelab.engines import passes
from dicelab.engines.loops import reach
from dicelab.engines.passes import TIE
from dicelab.progress import progress
from dicelab.refusals import Refusal
from dicelab.rules import Objective, Rules
from dicelab.table import Array

# So much work is always afforded, which takes a few seconds. In each seat, a rule costs the game's
# moves, and a number more for setting up, which is far greater if positions can come back.
AFFORDED, SET_UP, SET_UP_WITH_LOOPS = 300_000_000, 1_500, 20_000
LONGEST_LADDER = 250  # of which every rung is tried, whatever it costs, if there is only one cell
FEWEST_SINGLE_LIMITS = 12  # that are tried as a start for the climb
MOST_CELLS_ALONE = 12  # the most promising ones, which a step tries to move one at a time
FIRST_STEPS, MOST_STEPS = 2, 200  # from each start; and then from the better
SELDOM = 1e-100  # as often as a choice counts that never comes up
TRAP = -1e100  # the merit of play that need not end, where it must


class Choices:
    """The choices that offer the rule's move, and what perfect play makes of them."""

    def __init__(self, game: Rules, objective: Objective, move: Array) -> None:
        """`move` has the table's number for it at each choice."""
        self.table = table = game.table
        self.seats = range(game.players)
        self.best = _best_play(game, objective)
        self.perfect_odds = self.best.odds()
        self.move = move
        self.rival = self._best_rivals()
        self.position = table.source[move]
        self.seat = table.seat[self.position].astype(int)

    def _best_rivals(self) -> Array:
        table = self.table
        sign = passes.signs(table, self.best.aim.sign)[table.source]
        merit = np.nan_to_num(sign * self.best.value[table.target], nan=TRAP)
        merit[self.perfect_odds > 0] = np.inf  # of rivals that tie, this one does not stall
        merit[self.move] = -np.inf
        return passes.first_highest(table.first_move, merit)[table.group[self.move]]

    def odds(self, makes_move: Array, seat: int | None = None) -> Array:
        """A strategy that makes the move where it is told to, in one seat or in all.

        Anywhere else it plays perfectly.
        """
        own = slice(None) if seat is None else self.seat == seat
        odds = self.perfect_odds.copy()
        odds[self.move[own]] = makes_move[own]
        odds[self.rival[own]] = ~makes_move[own]
        return odds

    def play(self, odds: Array) -> tuple[float, Array]:
        """A strategy's value, and how often each choice comes up.

        This is quick, since only the positions that play reaches take any time.
        """
        table, aim = self.table, self.best.aim
        visits = goals.visits(table, odds, table.start)
        is_trapped = aim.must_end and visits[reach.stuck(table, odds > 0, table.ended)].any()
        often = visits[self.position] * table.roll_chance[table.group[self.move]]
        return np.nan if is_trapped else (visits * aim.score).sum(), often

    def edges(self, values: list[Array]) -> Array:
        """What the move is worth over its rival to whoever chooses, by each seat's own `values`."""
        sign = np.where(self.seat, -self.best.aim.sign, self.best.aim.sign)

        def worth(moves: Array) -> Array:
            after = self.table.target[moves]
            return np.nan_to_num(sign * np.choose(self.seat, [v[after] for v in values]), nan=TRAP)

        ours, theirs = worth(self.move), worth(self.rival)
        return np.where(abs(ours - theirs) <= TIE * abs(ours), 0, ours - theirs)


def _best_play(game: Rules, objective: Objective) -> goals.Best:
    # A payoff function may read a variable that has changed, so its answer is never reused.
    solve = _remembered.__wrapped__ if callable(objective) else _remembered
    return solve(game, objective)


@lru_cache(maxsize=1)
def _remembered(game: Rules, objective: Objective) -> goals.Best:
    """People try one form of rule after another on the same game."""
    return goals.best_play(game, goals.aim_for(game, objective))


@dataclass
class Trial:
    """One rule, played in each seat in turn against perfect play."""

    choices: Choices
    rule: Array
    makes_move: Array  # for each choice
    merit: float  # the mean of the seats; the higher the better
    often: Array  # how often each choice comes up

    @cached_property
    def values(self) -> list[Array]:
        """Each position's, with the rule in each seat. They take long, so only on demand."""
        choices = self.choices
        seated = (choices.odds(self.makes_move, seat) for seat in choices.seats)
        return [goals.values(choices.table, choices.best.aim, odds) for odds in seated]


class RuleSearch:
    def __init__(self, choices: Choices, ladders: Ladders) -> None:
        self.choices = choices
        self.ladders = ladders
        self.slack = TIE * choices.best.worth().size[choices.table.start]  # merits so close tie
        # Perfect play's own limits: in each cell, the first level at which it makes the move.
        self.as_perfect = ladders.lowest(ladders.by_rung(choices.perfect_odds[choices.move]) > 0)
        set_up = SET_UP if choices.table.cuts is None else SET_UP_WITH_LOOPS
        cost = len(choices.seats) * (len(choices.table.target) + set_up)
        self.affordable = AFFORDED // cost  # rules

    @property
    def is_complete(self) -> bool:
        """Whether every rule is tried."""
        rungs = list(map(len, self.ladders.each()))
        return prod(rungs) <= max(self.affordable, LONGEST_LADDER if len(rungs) == 1 else 0)

    def run(self) -> Trial:
        with progress(None, "rules") as self.bar:
            if self.is_complete:
                rules = [np.array(rule) for rule in product(*self.ladders.each())]
                self.bar.total = len(rules)
                best = self._best_of(rules)
            else:
                # The climb is local, and each of these starts has traps that the other avoids.
                starts = self._single_limits(), [self.as_perfect, self._suiting_perfect_play()]
                climbs = [self._climb(self._best_of(rules), FIRST_STEPS) for rules in starts]
                best = self._climb(max(climbs, key=lambda trial: trial.merit), MOST_STEPS)
            if best.merit == TRAP:
                raise Refusal("Play need not end under the rules that were tried. Try another at.")
            return self._nearest_to_perfect_play(best)

    def _single_limits(self) -> list[Array]:
        """Rules with one limit for all cells, spread over the range: a dozen, or more if cheap."""
        levels = np.unique(self.ladders.level)
        count = max(FEWEST_SINGLE_LIMITS, self.affordable // 10)
        places = np.linspace(0, len(levels) - 1, count).round().astype(int)
        return [self.ladders.lowest(self.ladders.level >= one) for one in levels[np.unique(places)]]

    def _suiting_perfect_play(self) -> Array:
        """The limits that promise most, if perfect play makes all the other choices."""
        choices = self.choices
        _, often = choices.play(choices.perfect_odds)
        edges = choices.edges([choices.best.value for _ in choices.seats])
        return self.ladders.best(self.ladders.from_there_up((often + SELDOM) * edges))

    def _best_of(self, rules: list[Array]) -> Trial:
        """Of rules that do equally well, it is the one nearest to perfect play's."""
        nearest_first = sorted(rules, key=lambda rule: abs(rule - self.as_perfect).sum())
        best = self._try(nearest_first[0])
        for trial in map(self._try, nearest_first[1:]):
            if trial.merit > best.merit + self.slack:
                best = trial
        return best

    def _climb(self, best: Trial, most_steps: int) -> Trial:
        for _ in range(most_steps):
            for trial in map(self._try, self._steps(best)):
                if trial.merit > best.merit + self.slack:
                    best = trial
                    break
            else:  # no step pays
                break
        return best

    def _steps(self, best: Trial) -> Iterator[Array]:
        """Move all cells that promise to gain; then half as many, half as far; then one by one."""
        promise = self._promise(best, best.often + SELDOM)
        wanted = self.ladders.best(promise)
        gain = promise[wanted] - promise[best.rule]
        rank = np.argsort(np.argsort(-gain))
        step = np.where(gain > self.slack, wanted - best.rule, 0)
        while abs(step).sum() > 1:
            yield best.rule + step
            half_as_far = np.sign(step) * ((abs(step) + 1) // 2)
            step = np.where(2 * rank < np.count_nonzero(step), half_as_far, 0)
        for cell in np.flatnonzero((gain > self.slack) & (rank < MOST_CELLS_ALONE)):
            rule = best.rule.copy()
            rule[cell] += np.sign(wanted[cell] - rule[cell])
            yield rule

    def _promise(self, trial: Trial, often: Array) -> Array:
        return self.ladders.from_there_up(often * self.choices.edges(trial.values))

    def _nearest_to_perfect_play(self, best: Trial) -> Trial:
        """Of the limits that do as well, take those nearest to perfect play's.

        The rule's own play misses many choices, but a person who is asking for advice may be there.
        """
        ladders = self.ladders
        promise = self._promise(best, best.often)
        no_worse = promise >= promise[best.rule][ladders.cell] - self.slack / len(best.rule)
        rule = ladders.nearest(no_worse, self.as_perfect)
        if (rule == best.rule).all():
            return best
        if (trial := self._try(rule)).merit >= best.merit - self.slack:
            return trial
        # A change between moves that tie has led play astray. One where play never goes cannot.
        met = ladders.from_there_up(best.often > 0)
        plays_alike = met == met[best.rule][ladders.cell]
        return self._try(ladders.nearest(plays_alike, self.as_perfect))

    def _try(self, rule: Array) -> Trial:
        self.bar.update()
        choices = self.choices
        makes_move = self.ladders.makes_move(rule)
        played = [choices.play(choices.odds(makes_move, seat)) for seat in choices.seats]
        # Values are player 0's, so in the second seat the rule wants them low.
        own_values = [-value if seat else value for seat, (value, _) in enumerate(played)]
        merit = np.nan_to_num(choices.best.aim.sign * np.mean(own_values), nan=TRAP)
        often = np.choose(choices.seat, [often for _, often in played])
        return Trial(choices, rule, makes_move, float(merit), often)
