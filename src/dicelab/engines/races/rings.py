"""From a standing's guess to its shares.

If everybody scores nothing, the same standing comes back. So the standings come in *rings*, with a
*place* for each player's turn: (10, 30, 20), then (30, 20, 10), then (20, 10, 30). The best way to
play at one place depends on the shares at the next, and so on round the ring. We cut that knot so:

1. *Guess* the ring's shares from its neighbours, which are solved.
2. Let each player make the best *reply* to those shares.
3. *Close* the ring: work out its exact shares, if everybody plays like that.
4. Ask whether anybody now *regrets* their play. With a good guess, nobody does. Otherwise we go
   back to step 2, and from then on only one player replies at a time.

Two players always settle. With more, the best replies may go round in a circle, and then we keep
the play that left least to regret.
"""

from collections.abc import Mapping

import numpy as np

from dicelab.engines.habits import Habit
from dicelab.engines.races import Course
from dicelab.engines.turns import Turn
from dicelab.jit import kernel
from dicelab.table import Array

SETTLED = 1e-13  # a regret that is less than this part of the share is only rounding
PATIENCE = 12  # replies for each player, before we take it that they circle

# A fixed seat follows a habit, or plays as it would on another course, which is solved.
Habits = Mapping[int, Habit | Course]


def places_of(totals: Array) -> Array:
    """From totals[ring, player] to totals[ring, place, player], each from its mover's side."""
    players = np.arange(totals.shape[1])
    return totals[:, (players[:, None] + players) % len(players)]


class Rings:
    """Some rings, settled side by side. Every array here begins [ring, place].

    A method's argument `which` is such an array too, and marks the standings that it works on.
    """

    def __init__(self, turn: Turn, course: Course, habits: Habits, totals: Array) -> None:
        self.turn = turn
        self.course = course
        self.habits = habits
        self.own = totals  # at each place, the mover's total
        self.totals = places_of(totals)
        self.seats = np.arange(course.players)  # at each place, whose turn it is
        self.is_free = np.tile([seat not in habits for seat in self.seats], (len(totals), 1))
        self.rows = course.row(self.seats, self.totals)
        self.next_rows = self.rows[:, (self.seats + 1) % course.players]
        # How each place is played: its chance to score nothing, and its chance to score; and the
        # part of each player's share that comes from the turns that score.
        self.stays = np.zeros(totals.shape)
        self.leaves = np.zeros(totals.shape)
        self.gains = np.zeros(self.totals.shape)

    def guess(self) -> None:
        """Follow the curve through the standings in which everybody has 1, 2 and 3 points more."""
        course = self.course
        most = np.maximum(self.totals, course.goal - 1)
        near, further, furthest = (
            course.by_row[course.row(self.seats, np.minimum(self.totals + more, most))]
            for more in (1, 2, 3)
        )
        course.by_row[self.rows] = (3 * near - 3 * further + furthest).clip(0, 1)

    def settle(self) -> float:
        """Fill in the rings' shares, and return the most that is left to regret."""
        self._all_reply()
        is_unsettled = self._regrets(self.is_free).any(axis=1)
        if not is_unsettled.any():
            return 0.0
        return Rings(self.turn, self.course, self.habits, self.own[is_unsettled])._take_turns()

    def _all_reply(self) -> Array:
        for seat, habit in self.habits.items():
            self._follow(seat, habit)
        self._reply(self.is_free)
        return self._close()

    def _take_turns(self) -> float:
        """For the few rings whose guess was not good enough."""
        shares = self._all_reply()
        least_regret = np.full(len(self.rows), np.inf)
        best_shares = shares.copy()
        in_doubt = self.is_free
        whose = np.full(len(self.rows), self.seats[-1])  # the place that replied last
        for _ in range(PATIENCE * len(self.seats)):
            regrets = self._regrets(in_doubt)
            regret = regrets.max(axis=1)
            is_better = regret < least_regret
            least_regret[is_better] = regret[is_better]
            best_shares[is_better] = shares[is_better]
            if not regret.any():
                break
            # We stay with one place until it is content, and then go on to the place before it.
            wait = (whose[:, None] - self.seats) % len(self.seats)
            whose = np.where(regrets > 0, wait, np.inf).argmin(axis=1)
            # If the totals are all equal, the places are all one standing, and reply together.
            its_row = np.take_along_axis(self.rows, whose[:, None], axis=1)
            replying = (regrets > 0) & (self.rows == its_row)
            self._reply(replying)
            before, shares = shares, self._close()
            # A reply that changes nothing had only a tie to regret.
            has_changed = (shares != before).any(axis=(1, 2))
            in_doubt = np.where(has_changed[:, None], self.is_free, (regrets > 0) & ~replying)
        self.course.by_row[self.rows] = best_shares
        return float(least_regret.max())

    def _follow(self, seat: int, habit: Habit | Course) -> None:
        which = np.broadcast_to(self.seats == seat, self.rows.shape)
        if isinstance(habit, Habit):
            self._adopt(which, habit.chances[habit.way_at(self.totals[:, seat])])
        else:
            payoffs = habit.payoffs(seat, self.totals[:, seat], habit.players)
            self._adopt(which, self.turn.best_chances(payoffs, self.own[which] == 0))

    def _reply(self, which: Array) -> None:
        own = self.own[which]
        payoffs = self.course.payoffs_around(self.next_rows[which], own)
        self._adopt(which, self.turn.best_chances(payoffs, own == 0))

    def _regrets(self, which: Array) -> Array:
        """What each mover could gain by playing this one turn otherwise. That needs no chances."""
        own = self.own[which]
        payoffs = self.course.payoffs_around(self.next_rows[which], own)
        best = self.turn.best_values(payoffs, own == 0)[:, 0]
        gain = best - self.course.by_row[self.rows[which], 0]
        regrets = np.zeros(self.rows.shape)
        regrets[which] = np.where(gain > SETTLED * best, gain, 0)
        return regrets

    def _adopt(self, which: Array, chances: Array) -> None:
        """Play these standings with chances[case, outcome]."""
        course = self.course
        played = _split(
            course.by_row, course.gained, self.next_rows[which], self.own[which], chances
        )
        self.stays[which], self.leaves[which], self.gains[which] = played

    def _close(self) -> Array:
        shares = _closed(self.stays, self.leaves, self.gains)
        self.course.by_row[self.rows] = shares
        return shares


@kernel
def _split(
    shares: Array, gained: Array, unchanged: Array, own: Array, chances: Array
) -> tuple[Array, Array, Array]:
    """For each case: its chance to stay in the ring, its chance to leave, and its gains."""
    players = shares.shape[1]
    stays, leaves = np.zeros(len(own)), np.zeros(len(own))
    gains = np.zeros((len(own), players))
    for case in range(len(own)):
        for outcome, points in enumerate(gained[own[case]]):
            chance = chances[case, outcome]
            if points == 0:
                stays[case] += chance
            elif chance > 0:
                leaves[case] += chance
                after = unchanged[case] + points  # where the mover has gone from first to last
                gains[case, 0] += chance * shares[after, players - 1]
                for player in range(1, players):
                    gains[case, player] += chance * shares[after, player - 1]
    return stays, leaves, gains


@kernel
def _closed(stays: Array, leaves: Array, gains: Array) -> Array:
    """Each standing's shares. Going round again changes no odds, so one time round tells them."""
    players = stays.shape[1]
    shares = np.zeros(gains.shape)
    for ring, place in np.ndindex(stays.shape):
        still_in, left = 1.0, 0.0
        for turns_on in range(players):
            later = (place + turns_on) % players
            for player in range(players):  # who by then has moved up by so many places
                shares[ring, place, player] += still_in * gains[ring, later, player - turns_on]
            left += still_in * leaves[ring, later]
            still_in *= stays[ring, later]
        for player in range(players):
            shares[ring, place, player] /= left
    return shares
