"""Best play where positions can come back, by policy iteration.

Fix a move for each rival group, and work out what every position is then worth. Wherever another
move leads to a better position, switch to it. When no move is better, the strategy is the best.

Endless play needs care. One side, the *finisher*, has to end the game: whoever wants the win, for
instance, since endless play is no win. So the steps are:

1. Survey the table, to find the positions from which the finisher can get there at all.
2. Guess a strategy in which the finisher makes progress, whatever the other side does.
3. Improve it. The other side goes first, until it has its best reply. The finisher switches only
   to a strictly better move, which cannot make it stall unless a loop gains points for ever.
   Taking turns like that is sure to settle, but slow. So at first both sides switch at once.
4. If rounding may have hidden a better move (see `ties`), go on in decimals: first short
   ones, which are quick, and then if need be long ones.
"""

from contextlib import suppress
from decimal import Decimal, localcontext
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np

from dicelab.engines import passes
from dicelab.engines.loops import chains, reach, ties
from dicelab.engines.loops.linear import BeyondFloats, TooLong
from dicelab.engines.passes import Aim, Worth
from dicelab.progress import progress, watched
from dicelab.table import Array, Table

MOST_SHORT_DECIMAL_MOVES, MOST_LONG_DECIMAL_MOVES = 1_000_000, 50_000
ROUNDS_AT_THE_LIMIT = 60  # of improvement, in a game of that many moves. A smaller one gets more
JOINT_ROUNDS = 30  # in which both sides switch, which could go round in circles


def best_play(table: Table, aim: Aim) -> tuple[Worth, Array]:
    """What each position is worth, and odds that attain it.

    A value is NaN where the game must end and need not, and infinite where it has no bound.
    """
    with progress(None, "positions") as bar:
        search = PolicyIteration(table, aim, bar)
        if aim.score.dtype == object:
            with suppress(BeyondFloats):
                search.improve(aim.score.astype(float))  # which is quick, and leaves little to do
            worth = search.improve(aim.score)
        else:
            worth = _to_nine_digits(search)
    worth.value[search.unbounded] = aim.sign * np.inf
    return worth, search.odds(search.choice)


def _to_nine_digits(search: "PolicyIteration") -> Worth:
    with suppress(TooLong):
        worth = search.improve(search.aim.score)
        if _is_sure(search, worth, float, np.inf):
            return worth

    # What short decimals may hide is still large enough to be added up in floats.
    moves = len(search.table.target)
    for digits, most_moves, doubts_kind in (
        (chains.SHORT_DIGITS, MOST_SHORT_DECIMAL_MOVES, float),
        (chains.LONG_DIGITS, MOST_LONG_DECIMAL_MOVES, object),
    ):
        if moves > most_moves:
            continue
        most_rounds = ROUNDS_AT_THE_LIMIT * most_moves // moves
        with suppress(BeyondFloats), localcontext(prec=digits):
            worth = search.improve(passes.as_kind(search.aim.score, Decimal), most_rounds)
            if _is_sure(search, worth, doubts_kind, most_rounds):
                return Worth(worth.value.astype(float), worth.size.astype(float))
    raise BeyondFloats


def _is_sure(search: "PolicyIteration", worth: Worth, kind: type, most_rounds: float) -> bool:
    """Whether all that ties may hide, over the longest stay that they allow, is negligible."""
    doubts = ties.doubts(search.table, search.aim, worth, search.choice, search.is_open())
    if doubts is None:
        return True
    tied = doubts[0]
    hidden: Array = doubts[1].astype(kind)
    staying = PolicyIteration(tied, Aim(hidden, 1, 1, True, False), search.bar)
    most = staying.improve(hidden, most_rounds).value.astype(float)
    return not (most > ties.RIGHT * worth.size.astype(float)).any()


class PolicyIteration:
    """`choice` has the move for each rival group. `mine` marks the finisher's groups."""

    def __init__(self, table: Table, aim: Aim, bar: Any) -> None:
        self.table, self.aim, self.bar = table, aim, bar
        self.mine = (passes.signs(table, aim.sign) == aim.finisher)[table.owner]
        self.finish = table.ended if aim.must_end else table.won
        self.can_stall = not reach.always_ends(table)
        self.unbounded = np.zeros(len(table.won), np.bool_)
        self.hopeful = self._survey()
        self.choice = self._guess()
        self.joint_rounds_left = JOINT_ROUNDS

    def odds(self, choice: Array) -> Array:
        odds = np.zeros(len(self.table.target), np.int64)
        odds[choice] = 1
        return odds

    def is_open(self) -> Array:
        """The groups in which there is still something to play for."""
        return (self.hopeful & ~self.unbounded)[self.table.owner]

    def improve(self, score: Array, most_rounds: float = np.inf) -> Worth:
        tried = set[int]()  # rounding could make a few equal strategies take turns for ever
        rounds = 0
        while rounds < most_rounds:
            rounds += 1
            worth = self._evaluate(score)
            best = passes.best_moves(self.table, worth, self.aim.sign)
            if self._switch_both(best):
                tried.clear()  # that may have been a step back
                continue
            tried.add(crc32(self.choice.data))
            unbounded = self.unbounded
            better = self._switch(best)
            if crc32(better.data) in tried and unbounded is self.unbounded:
                return worth
            self.choice = better
        raise BeyondFloats

    def _survey(self) -> Array:
        """Where the finisher can finish: surely, if the game must end."""
        table = self.table
        if not self.can_stall:
            return np.ones(len(table.won), np.bool_)
        if self.aim.must_end:
            return reach.sure_to_end(table, self.mine)
        return reach.attract(table, self.finish, np.ones(len(table.target), np.bool_), self.mine)[0]

    def _guess(self) -> Array:
        """Some passes over the table, which cost far less than rounds of improvement."""
        table, aim, hopeful = self.table, self.aim, self.hopeful
        if len(table.target) == len(table.roll):  # there is nothing to choose
            return np.arange(len(table.roll), dtype=np.int32)
        score = aim.score.astype(float)
        value = np.where(hopeful, score, -aim.finisher * np.inf if aim.must_end else 0)
        watched(partial(passes.estimate, table, score, aim.sign, value), self.bar)
        value[~np.isfinite(value)] = np.nan
        liked = passes.best_moves(table, Worth(value, abs(value)), aim.sign)
        if not self.can_stall:
            return passes.first_allowed(table, liked)
        safe = hopeful[table.target] | (not aim.must_end)
        return np.where(self.is_open(), self._progressing(liked & safe, safe), self._resting())

    def _resting(self) -> Array:
        """Where the finisher has no hope: moves that keep it so, but end the game if they can."""
        table = self.table
        idle = ~self.hopeful[table.target] | self.mine[table.group]
        idle |= (table.group_sums(idle.astype(np.int32)) == 0)[table.group]
        return reach.attract(table, table.ended | self.hopeful, idle)[1]

    def _progressing(self, liked: Array, otherwise: Array) -> Array:
        """The first liked moves; but the finisher's make progress, by other moves if need be."""
        table = self.table
        near, choice = reach.attract(table, self.finish, liked, self.mine)
        if (self.hopeful & ~near).any():
            detour = reach.attract(table, near, otherwise, self.mine)[1]
            choice = np.where(near[table.owner], choice, detour)
        return np.where(self.mine, choice, passes.first_allowed(table, liked))

    def _evaluate(self, score: Array) -> Worth:
        over = self.table.ended | ~self.hopeful
        worth = chains.worth(self.table, score, self.odds(self.choice), over, self.bar)
        if self.aim.must_end:
            worth.value[~self.hopeful] = np.nan
        return worth

    def _switch_both(self, best: Array) -> bool:
        """Whether both sides had better moves, and have switched to them."""
        wrong = self.is_open() & ~best[self.choice]
        if not (self.joint_rounds_left and wrong[self.mine].any() and wrong[~self.mine].any()):
            return False
        self.joint_rounds_left -= 1
        switched = np.where(wrong, passes.first_allowed(self.table, best), self.choice)
        self.choice = self._without_stalling(switched)
        return True

    def _switch(self, best: Array) -> Array:
        table = self.table
        choice = self.choice
        wrong = self.is_open() & ~best[choice]
        if not wrong.any():
            return choice
        better = passes.first_allowed(table, best)
        if (replies := wrong & ~self.mine).any():
            return np.where(replies, better, choice)
        switched = np.where(wrong, better, choice)
        if self.can_stall and self.aim.gains:
            endless = self.hopeful & reach.stuck(table, self.odds(switched) > 0, table.ended)
            if endless.any():  # it went round by choice, so each round gains
                safe = self.hopeful[table.target] & self.hopeful[table.source]
                self.unbounded = self.unbounded | reach.leading_to(table, endless, safe)
                return choice
        return self._without_stalling(switched)

    def _without_stalling(self, switched: Array) -> Array:
        """The finisher keeps its old moves wherever the new ones would make no progress."""
        if not self.can_stall:
            return switched
        progressing = self._progressing(self.odds(switched) > 0, self.odds(self.choice) > 0)
        return np.where(self.is_open() & self.mine, progressing, switched)
