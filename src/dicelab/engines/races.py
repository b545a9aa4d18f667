"""A race to a goal, solved from the standings with the greatest sum of totals down.

A standing is seen from the mover's side: the mover's total comes first, then the next player's, and
so do the shares. Whose turn it is matters only if some seat is special.

Totals only rise, but if everybody scores 0 the same standing comes back. So the standings come in
*loops*, with a *place* for each player's turn. We guess a loop's shares from a loop close by, let
one player after another make the best reply, and solve the loop exactly after each, until nothing
changes. Two players always settle. With more, the best replies may go round in a circle.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dicelab.engines import rounds
from dicelab.engines.turns import Turn, average
from dicelab.table import Array

SETTLED = 1e-12  # a reply that moves no share by more than this has changed nothing
PATIENCE = 12  # replies for each player, before we take it that they circle


@dataclass
class Course:
    """The rules of a race. Scores and totals are in units of the scores' common factor."""

    players: int
    goal: int
    scores: Array  # of the turn's outcomes
    opening: int
    drops_out: bool  # whether the goal puts a player out, in place of winning
    finish: str
    seats: int  # that must be told apart: all, or just 1
    closing: list[rounds.Stage]  # the last turns, once somebody has reached the goal
    shares: Any = field(default=None, repr=False)  # [seat to play, *totals, player], once solved

    @property
    def shape(self) -> tuple[int, ...]:
        """The last total is that of whoever has just played, and may be past the goal."""
        going_on = self.goal + self.drops_out
        beyond = 1 if self.finish == "at once" else int(self.scores.max())
        return self.seats, *[going_on] * (self.players - 1), self.goal + beyond

    @property
    def after(self) -> Array:
        """The shares, with a row for each standing."""
        return self.shares.reshape(-1, self.players)

    def row(self, seat: Any, totals: Array) -> Array:
        """Of each standing, for totals[case, player]."""
        return np.ravel_multi_index((seat % self.seats, *totals.T), self.shape)

    def rows_after(self, seat: Any, totals: Array) -> tuple[Array, Array]:
        """[case, outcome]: the standing that it leads to, and whether it leaves the totals be."""
        own = totals[:, :1]
        counted = np.where((own == 0) & (self.scores < self.opening), 0, self.scores)
        gained = np.minimum(counted, self.shape[-1] - 1 - own)
        unchanged = self.row(seat + 1, np.roll(totals, -1, axis=1))
        return unchanged[:, None] + gained, gained == 0

    def still_to_play(self, seat: int) -> int:
        """How many have a last turn, if the player before this seat has just reached the goal."""
        turns = {"at once": 0, "round": -seat % self.players, "last turn": self.players - 1}
        return turns[self.finish]

    # These two take one standing's totals, and how many players have a turn still to come.

    def shares_at(self, seat: int, totals: list[int], playing: int) -> Array:
        if playing == self.players or self.drops_out:
            return self.after[self.row(seat, np.minimum(totals, self.goal))]
        leads = np.array(totals) == max(totals)
        if not playing:
            return leads / leads.sum()
        stage, _, standing = self._closing_at(totals, playing)
        *own, leaders = stage.shares[stage.number(standing)]
        return np.append(own, leaders * leads[playing:] / leads.sum())

    def payoffs(self, seat: int, totals: list[int], playing: int) -> Array:
        """What each outcome is worth to the mover."""
        if playing < self.players:
            return rounds.payoffs(*self._closing_at(totals, playing), self.scores, len(self.scores))
        (rows,), _ = self.rows_after(seat, np.minimum([totals], self.goal))
        return self.after[rows, -1]

    def _closing_at(
        self, totals: list[int], playing: int
    ) -> tuple[rounds.Stage, rounds.Stage, Any]:
        standing = rounds.standing_of(totals[:playing], max(totals), totals.count(max(totals)))
        return self.closing[-1 - playing], self.closing[-playing], standing


def solve(turn: Turn, course: Course, habits: dict[int, Array], bar: Any) -> float:
    """Fill in the course's shares, and return the most that anyone could gain in any one turn.

    habits[seat][total, outcome] is its chance, for the seats that are fixed.
    """
    if course.closing:
        rounds.solve(turn, course.scores, course.closing, {}, bar)
    course.shares = np.full((*course.shape, course.players), 1 / course.players)
    _fill_in_the_ends(course)

    square = (course.goal + course.drops_out,) * course.players
    sums = sum(np.indices(square, np.int32, sparse=True)).ravel()  # type: ignore[union-attr]
    by_sum = np.split(np.argsort(sums, kind="stable"), np.cumsum(np.bincount(sums))[:-1])
    regret = 0.0
    for numbers in reversed(by_sum):
        for some in np.array_split(numbers, len(numbers) * course.seats // turn.batch + 1):
            totals = np.column_stack(np.unravel_index(some, square))
            regret = max(regret, _Loops(turn, course, habits, totals).settle())
            bar.update(len(some) * course.seats)
    return regret


def _fill_in_the_ends(course: Course) -> None:
    """The standings in which the race is over, or only last turns are left."""
    players, goal = course.players, course.goal
    if course.drops_out:
        for winner in range(players):
            totals = [slice(goal) if player == winner else goal for player in range(players)]
            course.shares[:, *totals] = np.eye(players)[winner]
        return
    *others, best = np.ix_(*map(range, course.shape[1:-1]), range(goal, course.shape[-1]))
    for seat in range(course.seats):
        reached = course.shares[seat, ..., goal:, :]
        reached[:] = np.eye(players)[-1]
        if playing := course.still_to_play(seat):
            stage = course.closing[-1 - playing]
            numbers = stage.number(rounds.standing_of(others[:playing], best, 1))
            reached[..., [*range(playing), -1]] = stage.shares[numbers]


class _Loops:
    """Some loops, settled side by side. Within one, players are in the order of its places."""

    def __init__(self, turn: Turn, course: Course, habits: dict[int, Array], totals: Array) -> None:
        self.turn, self.course = turn, course
        places = np.arange(course.players)
        self.order = (places[:, None] + places) % course.players  # [place]: who is next, and so on
        totals = totals[(totals < course.goal).sum(axis=1) > 1][:, self.order]
        rows = np.column_stack([course.row(place, totals[:, place]) for place in places])
        # Where no seat is special, a loop is listed once from each of its places.
        is_first = rows[:, 0] == rows.min(axis=1)
        self.totals = totals[is_first]  # [loop, place, player], from the mover's side
        self.rows = rows[is_first]  # [loop, place]
        self.habits = habits
        self.free = np.array([place for place in places[::-1] if place not in habits], int)
        # How each place is played: its chance to score nothing, and what all the rest comes to.
        self.stays = np.zeros(self.rows.shape)
        self.gains = np.zeros(self.totals.shape)

    def settle(self) -> float:
        """Returns the most that is left to gain."""
        loops = np.arange(len(self.rows))
        self._begin(loops)
        # Each loop stays with one player until their reply changes nothing, and then moves on.
        whose = np.zeros(len(loops), int)
        calm = np.zeros(len(loops), int)  # replies in a row that have changed nothing
        for _ in range(PATIENCE * len(self.free)):
            if not len(loops := loops[calm[loops] < len(self.free)]):
                return 0.0
            changed = self._reply(loops, self.free[whose[loops] % len(self.free)])
            calm[loops] = np.where(changed, 0, calm[loops] + 1)
            whose[loops] += ~changed
        return self._least_regret(loops) if len(self.free) else 0.0

    def _begin(self, loops: Array) -> None:
        """Guess the shares from those with a point more for all, and play for that guess."""
        course = self.course
        every_loop, every_place = (index.ravel() for index in np.indices(self.rows.shape))
        nearby = np.minimum(self.totals + 1, course.goal + course.drops_out - 1)
        guess = course.row(every_place, nearby[every_loop, every_place])
        course.after[self.rows.ravel()] = course.after[guess]
        is_free = np.isin(every_place, self.free)
        for place, habit in self.habits.items():
            self._adopt(loops, np.full(len(loops), place), habit[self.totals[:, place, 0]])
        for _ in range(2):  # all at once, which fills the lanes, and leaves few replies to make
            self._adopt(every_loop[is_free], every_place[is_free])
            self._close(loops)

    def _reply(self, loops: Array, places: Array) -> Array:
        """One place of each loop takes its best play, given the shares. Whether those changed."""
        before = self.course.after[self.rows[loops]]
        self._adopt(loops, places)
        self._close(loops)
        return abs(self.course.after[self.rows[loops]] - before).max(axis=(1, 2)) > SETTLED

    def _adopt(self, loops: Array, places: Array, chances: Array | None = None) -> None:
        """Play these places with these chances, or else in the best way."""
        course = self.course
        rows, is_nothing = course.rows_after(places, self.totals[loops, places])
        if chances is None:
            chances = self.turn.best_chances(course.after, rows, -1)
        stays = (chances * is_nothing).sum(axis=1)
        gains = np.roll(average(course.after, rows, chances * ~is_nothing), 1, axis=1)
        # With equal totals, several places of a loop are one standing, and must play alike.
        case, alike = np.nonzero(self.rows[loops] == self.rows[loops, places][:, None])
        self.stays[loops[case], alike] = stays[case]
        self.gains[loops[case], alike] = gains[case]

    def _close(self, loops: Array) -> None:
        """Solve the loops exactly. Going round again changes no odds, so one round tells them."""
        gains, stays = self.gains[loops], self.stays[loops][:, :, None]
        shares = gains
        for _ in range(1, self.course.players):
            shares = gains + stays * shares[:, self.order[1]][:, :, self.order[-1]]
        self.course.after[self.rows[loops]] = shares / shares.sum(axis=2, keepdims=True)

    def _regrets(self, loops: Array) -> Array:
        """For each loop, the most that one player could gain by playing their turn otherwise."""
        course = self.course
        regrets = np.zeros(len(loops))
        for place in self.free:
            rows, _ = course.rows_after(place, self.totals[loops, place])
            best = average(course.after, rows, self.turn.best_chances(course.after, rows, -1))
            regrets = np.maximum(regrets, best[:, -1] - course.after[self.rows[loops, place], 0])
        return regrets

    def _least_regret(self, loops: Array) -> float:
        """Follow the circle further, and keep the play that leaves least to gain."""
        after = self.course.after
        least = self._regrets(loops)
        kept = after[self.rows[loops]]
        for place in np.tile(self.free, PATIENCE // 2):
            self._reply(loops, np.full(len(loops), place))
            regrets = self._regrets(loops)
            kept[regrets < least] = after[self.rows[loops[regrets < least]]]
            least = np.minimum(least, regrets)
        after[self.rows[loops]] = kept
        return float(least.max(initial=0))
