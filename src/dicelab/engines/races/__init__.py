"""A race to a goal: its standings, and where a turn leads from each.

A standing is seen from the mover's side. The mover's total comes first, then the next player's, and
so do the shares. After the turn everybody moves up one place, so the mover comes last. For example,
if the first of (10, 30, 20) scores 5, the next standing is (30, 20, 15). Whose turn it is matters
only if some seat is special.

`sweeps` fills in the shares, from the end of the race backwards. `rings` does the work for it.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from dicelab.engines import rounds
from dicelab.jit import kernel
from dicelab.table import Array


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
    def totals(self) -> int:
        """How many a player can have while the race goes on. One who is out stays on the goal."""
        return self.goal + self.drops_out

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The last total is that of whoever has just played, and may be past the goal."""
        beyond = 1 if self.finish == "at once" else int(self.scores.max())
        return self.seats, *[self.totals] * (self.players - 1), self.goal + beyond

    @cached_property
    def gained(self) -> Array:
        """[own total, outcome]: by how much it changes that total."""
        own = np.arange(self.totals)[:, None]
        return np.minimum(banked(own, self.scores, self.opening), self.shape[-1] - 1) - own

    @property
    def by_row(self) -> Array:
        """The shares, with a row for each standing."""
        return self.shares.reshape(-1, self.players)

    def row(self, seat: Any, totals: Array) -> Array:
        """Of each standing, for totals[..., player]. A point more for the last is the next row."""
        by_player = (totals[..., player] for player in range(self.players))
        return np.ravel_multi_index((seat % self.seats, *by_player), self.shape)

    def still_to_play(self, seat: int) -> int:
        """How many have a last turn, if the player before this seat has just reached the goal."""
        turns = {"at once": 0, "round": -seat % self.players, "last turn": self.players - 1}
        return turns[self.finish]

    def playing(self, seat: int, totals: Array) -> Array:
        """For totals[case, player], how many have a turn still to come.

        That is all the players while the race goes on, and none once it is over.
        """
        reached = totals >= self.goal
        if self.drops_out:
            return np.where((~reached).sum(axis=1) > 1, self.players, 0)
        # Whoever got there first is the next such player, and all before them have their turn.
        last_turns = np.minimum(self.still_to_play(seat), reached.argmax(axis=1))
        return np.where(reached.any(axis=1), last_turns, self.players)

    def shares_at(self, seat: int, totals: Array, playing: int) -> Array:
        """For one standing."""
        if playing == self.players or self.drops_out:
            return self.by_row[self.row(seat, np.minimum(totals, self.goal).astype(int))]
        leads = totals == totals.max()
        if not playing:
            return leads / leads.sum()
        stage = self.closing[-1 - playing]
        standing = rounds.standing_of(list(totals[:playing]), totals.max(), leads.sum())
        *own, leaders = stage.shares[stage.number(standing)]
        return np.append(own, leaders * leads[playing:] / leads.sum())

    def payoffs(self, seat: int, totals: Array, playing: int) -> Array:
        """[case, outcome]: what it is worth to the mover."""
        if playing < self.players:
            stage, later = self.closing[-1 - playing], self.closing[-playing]
            return rounds.payoffs(stage, later, totals, self.scores, len(self.scores))
        unchanged = self.row(seat + 1, np.roll(totals, -1, axis=1))
        return self.payoffs_around(unchanged, totals[:, 0].copy())

    def payoffs_around(self, unchanged: Array, own: Array) -> Array:
        """The same, from each mover's total, and the row that follows if they score nothing."""
        return _payoffs(self.by_row, self.gained, unchanged, own)


def banked(total: Array, score: Array, opening: int) -> Array:
    """The total after a turn. It never falls below 0, and only an opening score takes it off 0."""
    falls_short = (total == 0) & (score < opening)
    return np.where(falls_short, 0, np.maximum(total + score, 0))


@kernel
def _payoffs(shares: Array, gained: Array, unchanged: Array, own: Array) -> Array:
    mover = shares.shape[1] - 1  # who comes last once the turn is over
    payoffs = np.empty((len(own), gained.shape[1]))
    for case in range(len(own)):
        for outcome, points in enumerate(gained[own[case]]):
            payoffs[case, outcome] = shares[unchanged[case] + points, mover]
    return payoffs
