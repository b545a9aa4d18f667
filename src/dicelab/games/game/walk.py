"""Find a game's positions by calling its functions, and check what they return.

There can be ten million moves, so the walk itself checks nothing. Only a batch in which it goes
wrong is looked at closely, to name the culprit.
"""

import gc
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from itertools import count, islice
from math import lcm
from struct import pack
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import psutil

from dicelab.games.outcomes import End, Gain
from dicelab.progress import progress
from dicelab.reals import as_fraction, is_finite
from dicelab.refusals import Refusal, blame, show

MOST_POSITIONS, MOST_WALKED, MOST_BYTES = 2_500_000, 15_000_000, 800_000_000
MOST_STEPS = 500_000  # from the start; a thin game grows slowly, and would be long in meeting those
MOST_ROLLS, DIGITS = 1_000_000, 4_000
HUGE = 10**DIGITS
BATCH = 8000  # calls
_FLAGS = {bool, np.bool_}
_AS_PAIRS = (
    "and each pair would count as one equally likely roll: give dict(...) of them for weights, "
    "or dict.fromkeys(..., 1) if the pairs really are the rolls."
)


class Dice(NamedTuple):
    rolls: tuple[Any, ...]
    codes: "array[int]"
    weights: "array[int]"


class Walk:
    """Positions, rolls and moves are numbered in the order in which they first come up."""

    def __init__(self, start: Any, dice: Any, moves: Callable[[Any, Any], Any]) -> None:
        self.number: dict[Any, int] = defaultdict(count().__next__)
        self.roll_code: dict[Any, int] = defaultdict(count().__next__)
        self.move_code: dict[Any, int] = defaultdict(count(1).__next__, {None: 0})  # 0: no choice
        self.groups = array("i")  # by position
        self.roll, self.weight, self.rivals = array("i"), array("q"), array("i")  # by group
        self.action, self.target = array("i"), array("i")  # by move
        # A weight past 64 bits is kept here, and stands in `weight` as -1, -2 and so on.
        self.heavy: dict[int, int] = defaultdict(count(-1, -1).__next__)
        self.moves = moves
        self._known_dice = dict[Any, Dice]()
        self.dice: Any = dice if callable(dice) else self._read_dice(dice, "dice")

        # True and False are likely to be meant as a win and a loss, unless the start is one too.
        self._slips = {NoneType} | (set() if type(start) in _FLAGS else _FLAGS)
        self._check_position(start, "start is")
        self.positions = [start]
        self.number[start]
        process = psutil.Process()
        ceiling = process.memory_info().rss + MOST_BYTES
        next_look = steps = 0
        with progress(1, "positions") as bar, _no_collecting():
            while (done := len(self.groups)) < len(self.positions):
                # Batches begin small, in case the positions themselves grow fast.
                size = min(done // 16, BATCH * done // (len(self.target) + 1)) + 1
                self._expand(self.positions[done : done + size])
                steps += 1
                # A long, thin game has many tiny batches, for which this would be slow.
                if done >= next_look:
                    next_look = done + min(done // 1000, 100)
                    gc.collect(0)  # whatever cycles the user's functions left
                    self._check_size(process.memory_info().rss > ceiling or steps > MOST_STEPS)
                    bar.total = len(self.positions)
                    bar.update(done - bar.n)

    def _expand(self, batch: list[Any]) -> None:
        known = len(self.number)
        fixed = self.dice if isinstance(self.dice, Dice) else None
        number = self.number
        code = self.move_code
        target, action, rivals, afters = [], [], [], []  # lists take numbers faster than arrays do
        try:
            for position in batch:
                if isinstance(position, _NOT_ASKED):
                    dice = self._read_dice([None], "") if isinstance(position, Gain) else _NO_DICE
                    moves = _go_on
                else:
                    dice = fixed or self.dice_at(position)
                    moves = self.moves
                self.groups.append(len(dice.rolls))
                self.roll += dice.codes
                self.weight += dice.weights
                for roll in dice.rolls:
                    answer = moves(position, roll)
                    if isinstance(answer, dict) and answer:
                        for move in answer:
                            afters.append(after := answer[move])
                            target.append(number[after])
                            action.append(code[move])
                        rivals.append(len(answer))
                    else:
                        afters.append(answer)
                        target.append(number[answer])
                        action.append(0)
                        rivals.append(1)
            # True and False are numbered as 1 and 0 are, so only their types tell.
            if number.keys() & {None, 0, 1} and self._slips & set(map(type, afters)):
                raise Refusal("it returned no position")
        except Exception as error:
            for position in batch:
                self._examine(position)
            raise Refusal(
                f"dice or moves failed once ({error}), but not when asked again: make them depend "
                "only on the position and the roll."
            ) from error
        for whole, more in (self.target, target), (self.action, action), (self.rivals, rivals):
            whole.frombytes(pack(f"{len(more)}i", *more))  # twice as fast as `extend`
        self.positions += list(islice(reversed(number), len(number) - known))[::-1]

    def _examine(self, position: Any) -> None:
        """Ask again, and this time look closely at each answer."""
        if isinstance(position, Gain):
            self._check_position(position.position, "A Gain was given")
        for roll in () if isinstance(position, _NOT_ASKED) else self.dice_at(position).rolls:
            call = f"At the position {show(position)} and the roll {show(roll)}, moves"
            try:
                answer = self.moves(position, roll)
            except Exception as again:
                raise blame(again, call) from again
            if isinstance(answer, dict) and not answer:
                raise Refusal(
                    f"{call} returned no moves: return dl.LOSS to lose, or the position to roll "
                    "again."
                ) from None
            for after in answer.values() if isinstance(answer, dict) else [answer]:
                self._check_position(after, f"{call} returned")

    def _check_position(self, position: Any, said: str) -> None:
        if type(position) in self._slips:
            raise Refusal(
                f"{said} {position}: give a position, or an end such as dl.WIN or dl.LOSS."
            )
        try:
            hash(position)
        except TypeError:
            raise Refusal(
                f"{said} {show(position)}, which is unhashable: use a tuple for a list, "
                "and a frozenset for a set."
            ) from None

    def dice_at(self, position: Any) -> Dice:
        try:
            return self._read_dice(self.dice(position), "it") if callable(self.dice) else self.dice
        except Exception as error:
            raise blame(error, f"dice({show(position)})") from error

    def _read_dice(self, given: Any, name: str) -> Dice:
        if not isinstance(given, Iterable):
            raise Refusal(
                f"{name} gives {show(given)}: give a list of rolls, such as range(1, 7), "
                "a dict of weights, or [None] for a choice without dice. For one of icepool's "
                "pools, give its .expand()."
            )
        if isinstance(given, ItemsView):
            raise Refusal(f"{name} gives a dict's items, {_AS_PAIRS}")
        listed = given.items() if isinstance(given, Mapping) else given
        if hasattr(listed, "items"):
            raise Refusal(
                f"{name} gives a {type(given).__name__}, which could hold rolls or weights: "
                "give list(...) of it for rolls, or dict(...) of it for weights."
            )
        weighted = listed is not given
        key = weighted, tuple(islice(listed, MOST_ROLLS + 1))
        try:
            return self._known_dice[key]
        except TypeError:
            raise Refusal(
                f"{name} gives something unhashable in {show(key[1])}: use numbers and tuples."
            ) from None
        except KeyError:
            pass
        if len(key[1]) > MOST_ROLLS:
            raise Refusal(f"{name} gives over {MOST_ROLLS:,} rolls: give their totals, weighted.")
        if not weighted and _are_chances(key[1]):
            raise Refusal(f"{name} gives {show(key[1])}, {_AS_PAIRS}")
        if not weighted and any(map(_is_a_die, key[1])):
            raise Refusal(
                f"{name} gives a list of dice, and each would count as one roll: give their "
                "throws, such as icepool's Pool([d6, d6]).expand(). If a roll really is to pick "
                "one of them, give dict.fromkeys(..., 1)."
            )
        weights = _whole_weights(dict(key[1]), name) if weighted else Counter(key[1])
        if not weights:
            raise Refusal(f"{name} gives no rolls: give some, or [None] for a choice without dice.")
        codes = array("i", [self.roll_code[roll] for roll in weights])
        light = sum(weights.values()) < 2**62
        held = array("q", [weight if light else self.heavy[weight] for weight in weights.values()])
        dice = self._known_dice[key] = Dice(tuple(weights), codes, held)
        return dice

    def _check_size(self, too_much: bool) -> None:
        last = self.positions[-1]
        # A stake that doubles for ever would crawl to the other limits, as its hashes collide.
        for part in last[:20] if isinstance(last, tuple) else [last]:
            if isinstance(part, int | Fraction) and max(map(abs, part.as_integer_ratio())) > HUGE:
                raise Refusal(
                    f"A position in this game has grown past {DIGITS:,} digits, which is the "
                    "limit: cap any total."
                )
        if too_much or len(self.positions) > MOST_POSITIONS or len(self.target) > MOST_WALKED:
            raise Refusal(
                f"This game was still growing at {show(last)}, and the limit is "
                f"{MOST_POSITIONS:,} positions, {MOST_WALKED:,} moves, {MOST_BYTES / 1e9} GB or "
                f"{MOST_STEPS:,} moves from the start: keep in a position only what matters to the "
                "rest of the game, and cap any total."
            )


_NOT_ASKED = End, Gain
_NO_DICE = Dice((), array("i"), array("q"))


def _go_on(gain: Any, _: Any, /) -> Any:
    return gain.position


@contextmanager
def _no_collecting() -> Iterator[None]:
    """Python would search the million positions for garbage again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _is_a_die(roll: Any) -> bool:
    """A range of faces, or one of icepool's dice or pools, which is not imported for this."""
    return isinstance(roll, range) or hasattr(roll, "outcomes")


def _are_chances(rolls: tuple[Any, ...]) -> bool:
    """Whether these look like (roll, chance) pairs: their second parts are fractions of 1."""
    if not all(isinstance(roll, tuple) and len(roll) == 2 for roll in rolls):
        return False
    parts = [part for _, part in rolls]
    if not all(is_finite(part) and 0 <= part <= 1 for part in parts):
        return False
    return any(part % 1 for part in parts) and abs(sum(map(float, parts)) - 1) < 0.02


def _whole_weights(weights: dict[Any, Any], name: str) -> dict[Any, int]:
    for roll, weight in weights.items():
        if not is_finite(weight) or weight < 0:
            raise Refusal(
                f"{name} gives the roll {show(roll)} the weight {show(weight)}: "
                "a weight is a number, 0 or more."
            )
    exact = {roll: as_fraction(weight) for roll, weight in weights.items() if weight}
    scale = lcm(*(weight.denominator for weight in exact.values()))
    return {roll: int(weight * scale) for roll, weight in exact.items()}
