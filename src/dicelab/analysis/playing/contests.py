"""Whole games of a match or a race, played side by side: every game's first turn, and so on."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from dicelab.analysis.multiplayer import SITS_OUT, Contest, is_for_points, scores_of
from dicelab.progress import progress
from dicelab.refusals import Refusal
from dicelab.table import Array, spans, starts

SIDE_BY_SIDE = 20_000  # games
MOST_MERITS = 4_000_000  # standings times positions, at a time


class Turns(NamedTuple):
    """Some played turns."""

    game: Array
    seat: Array
    totals: Array  # [turn, seat], before it
    length: Array  # in moves
    moves: Array  # of all the turns, end to end


def play_games(
    contest: Contest, games: int, rng: np.random.Generator, most_moves: int
) -> tuple[Turns, Array]:
    """The turns, in order by game; and [game, seat]: whether it has a share of the win."""
    played, winners = [], []
    with progress(games, "games") as bar:
        for first in range(0, games, SIDE_BY_SIDE):
            some = _Games(contest, min(SIDE_BY_SIDE, games - first), rng)
            moves = 0
            for turns in some.play():
                played.append(turns._replace(game=first + turns.game))
                moves += len(turns.moves)
                if moves / len(some.totals) * games > most_moves:
                    raise Refusal(
                        f"These games would take over {most_moves:,} rows, which is the limit. "
                        "Play fewer."
                    )
                bar.update(0)
            winners.append(some.winners())
            bar.update(len(some.totals))
    game, seat, totals, length, moves_made = map(np.concatenate, zip(*played, strict=True))
    order = np.argsort(game, kind="stable")
    moves_made = moves_made[spans(starts(length)[order], length[order])]
    in_order = Turns(game[order], seat[order], totals[order], length[order], moves_made)
    return in_order, np.concatenate(winners)


class _Games:
    def __init__(self, contest: Contest, games: int, rng: np.random.Generator) -> None:
        self.contest = contest
        self.rng = rng
        self.table = table = contest.rules.table
        scores = scores_of(contest.rules, contest.score)
        self.score_at = np.zeros(len(table.won), object if abs(scores).max() > 2**40 else int)
        self.score_at[table.ended] = scores
        self.totals = np.zeros((games, contest.players), self.score_at.dtype)
        self.won_outright = np.zeros(self.totals.shape, bool)

    def play(self) -> Iterator[Turns]:
        going_on = np.arange(len(self.totals))
        for number in count():
            going_on = going_on[~self.won_outright[going_on].any(axis=1)]
            playing = self.contest._playing(number, self.totals[going_on])
            if not playing.any():
                return
            for to_come in sorted(set(playing.tolist()) - {0, SITS_OUT}):
                yield from self._turn(number, going_on[playing == to_come], to_come)
            going_on = going_on[playing != 0]

    def _turn(self, number: int, games: Array, playing: int) -> Iterator[Turns]:
        """Games that have the same totals share the work of solving the turn."""
        seat = number % self.contest.players
        before = self.totals[games]
        standings, case = distinct_rows(before)
        size = MOST_MERITS // len(self.table.won) + 1
        for first in range(0, len(standings), size):
            preferences = self.contest._preferences(
                number, standings[first : first + size], playing
            )
            here = (first <= case) & (case < first + size)
            moves, length, ends = preferences.play(self.table, case[here] - first, self.rng)
            after = self.contest._banked(before[here, seat], self.score_at[ends])
            self.totals[games[here], seat] = after
            self.won_outright[games[here], seat] = self.table.won[ends] & bool(
                self.contest.outright
            )
            yield Turns(games[here], np.full(len(ends), seat), before[here], length, moves)

    def winners(self) -> Array:
        merits = self.totals if is_for_points(self.contest.score) else -self.totals
        leads = merits == merits.max(axis=1, keepdims=True)
        return np.where(self.won_outright.any(axis=1, keepdims=True), self.won_outright, leads)


def distinct_rows(rows: Array) -> tuple[Array, Array]:
    """The different ones, and the number of each row among those."""
    number = np.zeros(len(rows), int)
    for column in rows.T:
        values, code = np.unique(column, return_inverse=True)
        _, first, number = np.unique(number * len(values) + code, True, True)
    return rows[first], number
