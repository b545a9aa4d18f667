"""Shut the Box between several players, each of whom has one turn on a fresh box.

All that matters of the earlier turns is the lowest score, and how many players have it. Given
those, a turn is a solitaire game in which each final score pays the share of the win that it will
be worth once the later players have gone. So the seats are solved from the last to the first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.exact import Solution, solve
from dicelab.analysis.many import solve_many
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.progress import progress
from dicelab.refusals import Refusal, one_of, whole
from dicelab.table import Array

MOST_WORK = 5_000_000_000  # moves, times the solitaire games to solve
BATCH = 2_000_000  # positions, times the games solved at once


@dataclass(frozen=True, eq=False)
class Match:
    rules: ShutTheBox
    players: int
    score: str
    shares: tuple[float, ...]  # each seat's share of the win
    _scores: Array = field(repr=False)  # all that a turn can end on, short of winning the box
    _keeps: Array = field(repr=False)  # [seat, tied, score]: a leader's share, with `seat` to play

    def turn(self, scores: Iterable[int] = ()) -> Solution:
        """The next player's best play, after the others have scored `scores`."""
        if isinstance(scores, str) or not isinstance(scores, Iterable):
            raise Refusal(f"scores is a list of the scores so far, such as [8], not {scores!r}.")
        scores = [whole("A score", score) for score in scores]
        if len(scores) >= self.players:
            raise Refusal(f"All {self.players} players have gone. Give only the earlier scores.")
        if impossible := set(scores) - set(self._scores.tolist()):
            raise Refusal(
                f"No turn ends on a {self.score} of {min(impossible)} with the match still on. "
                "Check the scores: a player who wins the box has won already."
            )
        best = min(scores, default=np.inf)
        return _turn(self, len(scores), best, scores.count(best))  # type: ignore[arg-type]

    def value_at(self, position: Any, scores: Iterable[int] = ()) -> float:
        """The share of the player whose turn it is, before the dice are thrown."""
        return float(self.turn(scores).value_at(position))

    def advise(self, position: Any, roll: Any = None, scores: Iterable[int] = ()) -> pd.DataFrame:
        """The rival moves, ranked by the share of the win that they leave."""
        return self.turn(scores).advise(position, roll)


def match(box: ShutTheBox, players: int = 2, score: str = "sum") -> Match:
    """One turn each. Whoever wins the box wins at once; or else the lowest score, and ties share.

    Returns `.shares`, `.advise`, `.value_at` and `.turn`.

    box: the rules, a `ShutTheBox(...)`
    players: from 2 to 8
    score: how open tiles count: "sum", "count" or "digits"

    >>> round(dl.match(dl.ShutTheBox(one_die="low_sum")).shares[0], 4)
    0.5028
    """
    if not isinstance(box, ShutTheBox):
        raise Refusal(f"A match is played on a ShutTheBox(), not {box!r}. Use a two-player Game.")
    players = whole("players", players, 2, 8)
    table = box.table
    lost = table.ended & ~table.won
    scores, rank = np.unique(
        box.score(one_of("score", score, box.scores))[lost], return_inverse=True
    )
    turns = len(scores) * players * (players - 1) // 2 + 1
    if turns * len(table.target) > MOST_WORK:
        raise Refusal(
            f"This match takes {turns:,} solutions of {len(table.target):,} moves, and the limit "
            f"is {MOST_WORK:,} moves in all. Use fewer players or tiles, or another score."
        )

    # [seat, tied, score]: a leader's share, if `tied` players lead with that score before `seat`.
    keeps = np.zeros((players + 1, players + 1, len(scores)))
    keeps[players, 1:] = 1 / np.arange(1, players + 1)[:, None]
    later = np.zeros((players + 1, len(scores), players))  # the same, for the later seats' shares
    with progress(turns, "turns") as bar:
        for seat in reversed(range(1, players)):
            now = np.zeros_like(later)
            for tied, best in _standings(seat, len(scores), len(table.won)):
                value, chance = _play(box, rank, _pays(keeps[seat + 1], best, tied))
                beats = np.where(np.arange(len(scores)) < best[:, None], chance, 0)
                draws = chance[np.arange(len(best)), best]
                trails = np.where(np.arange(len(scores)) > best[:, None], chance, 0).sum(axis=1)
                now[tied, best] = beats @ later[1]
                now[tied, best] += draws[:, None] * later[tied + 1, best]
                now[tied, best] += trails[:, None] * later[tied, best]
                now[tied, best, seat] = value
                keeps[seat, tied, best] = draws * keeps[seat + 1, tied + 1, best]
                keeps[seat, tied, best] += trails * keeps[seat + 1, tied, best]
                bar.update(len(best))
            later = now
    value, chance = _play(box, rank, keeps[1, 1][None])  # any score puts the first seat in the lead
    shares = (value[0], *(chance[0] @ later[1])[1:])
    return Match(box, players, score, tuple(map(float, shares)), scores, keeps)


def _standings(seat: int, scores: int, positions: int) -> Iterator[tuple[int, Array]]:
    """How many players can be tied for the lead, with batches of the scores that they lead on."""
    size = max(1, BATCH // positions)
    for tied, first in product(range(1, seat + 1), range(0, scores, size)):
        yield tied, np.arange(first, min(first + size, scores))


def _pays(keeps: Array, best: Array, tied: int) -> Array:
    """[case, score]: what a score is worth, if `tied` players lead with score number best[case]."""
    rank = np.arange(keeps.shape[1])
    best = best[:, None]
    return np.select([rank < best, rank == best], [keeps[1], keeps[tied + 1]])


def _play(box: ShutTheBox, rank: Array, pays: Array) -> tuple[Array, Array]:
    """For each row of `pays`: the player's share, and the chance to end on each score."""
    lost = ~box.table.won[box.table.ended]
    payoffs = np.ones((len(pays), len(lost)))
    payoffs[:, lost] = pays[:, rank]
    many = solve_many(box, payoffs)
    order = np.argsort(rank, kind="stable")
    starts = np.searchsorted(rank[order], np.arange(pays.shape[1]))
    return many.values, np.add.reduceat(
        many.chances[:, np.flatnonzero(lost)[order]], starts, axis=1
    )


@lru_cache(maxsize=64)
def _turn(played: Match, seat: int, best: float, tied: int) -> Solution:
    box = played.rules
    table = box.table
    pays = _pays(played._keeps[seat + 1], np.searchsorted(played._scores, [best]), tied)[0]
    by_score = dict(zip(played._scores.tolist(), pays.tolist(), strict=True))
    score = box.score(played.score)
    ends = np.flatnonzero(table.ended)
    shares = {box.position(n): 1 if table.won[n] else by_score[score[n]] for n in ends}
    return solve(box, shares.__getitem__)
