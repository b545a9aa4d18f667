"""Shut the Box between several players, each of whom has one turn on a fresh box.

All that matters of the earlier turns is the lowest score, and how many players have it. Given
those, a turn is a solitaire game in which each final score pays the share of the win that it will
be worth once the later players have gone. So the seats are solved from the last to the first.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.exact import Solution, solve
from dicelab.analysis.goals import Goal
from dicelab.checks import Refusal, one_of, whole
from dicelab.engines import passes
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.progress import progress
from dicelab.table import Array

MOST_WORK = 5_000_000_000  # moves, times the solitaire games to solve: about two minutes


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
        for score in set(scores) - set(self._scores.tolist()):
            raise Refusal(
                f"No turn ends on a {self.score} of {score} with the match still on. "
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
    """Whoever wins the box wins at once. Otherwise the lowest `score` wins, and ties share."""
    if not isinstance(box, ShutTheBox):
        raise Refusal(f"A match is played on a ShutTheBox(), not {box!r}. Use a two-player Game.")
    players, table = whole("players", players, 2, 8), box.table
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

    keeps = np.zeros((players + 1, players + 1, len(scores)))
    keeps[players, 1:] = 1 / np.arange(1, players + 1)[:, None]
    later = np.zeros((players + 1, len(scores), players))  # [tied, score]: the later seats' shares
    with progress(turns, "turns") as bar:
        for seat in reversed(range(players)):
            now = np.zeros_like(later)
            states = np.ndindex(seat, len(scores)) if seat else [(-1, len(scores))]
            for tied, best in ((others + 1, best) for others, best in states):
                pay = table.won.astype(float)
                pay[lost] = _pays(keeps[seat + 1], best, tied)[rank]
                value, odds = Goal(box, pay, 1, 1, 0).best()
                mass = passes.visits(table, passes.chances(table, odds()), table.start)
                ends = np.bincount(rank, mass[lost], len(scores))
                shares = ends[:best] @ later[1, :best]
                shares[seat] = value[table.start]
                if seat:
                    level, above = ends[best], ends[best + 1 :].sum()
                    now[tied, best] = (
                        shares + level * later[tied + 1, best] + above * later[tied, best]
                    )
                    keeps[seat, tied, best] = keeps[seat + 1, tied : tied + 2, best] @ [
                        above,
                        level,
                    ]
                bar.update()
            later = now
    return Match(box, players, score, tuple(shares.tolist()), scores, keeps)


def _pays(keeps: Array, best: int, tied: int) -> Array:
    """What each score is worth, if `tied` players lead with score number `best`."""
    rank = np.arange(keeps.shape[1])
    return np.select([rank < best, rank == best], [keeps[1], keeps[tied + 1]])


@lru_cache(maxsize=64)
def _turn(played: Match, seat: int, best: float, tied: int) -> Solution:
    box, table = played.rules, played.rules.table
    pays = _pays(played._keeps[seat + 1], int(np.searchsorted(played._scores, best)), tied)
    by_score = dict(zip(played._scores.tolist(), pays.tolist(), strict=True))
    score, ends = box.score(played.score), np.flatnonzero(table.ended)
    shares = {box.position(n): 1 if table.won[n] else by_score[score[n]] for n in ends}
    return solve(box, shares.__getitem__)
