"""What a move can lead to, other than a plain position."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from dicelab.reals import is_finite
from dicelab.refusals import Refusal


@dataclass(frozen=True)
class End:
    """The end of a game.

    won: whether the game is won; with two players, whether player 0 has won
    score: points that this ending adds; with two players, to player 0's score

    >>> dl.End(True) == dl.WIN
    True
    """

    won: bool
    score: Any = 0

    def __post_init__(self) -> None:
        if self.won is not True and self.won is not False:
            if self.won not in (0, 1):
                raise Refusal(
                    f'won is True or False, not {self.won!r}. For a draw, play for "points", and '
                    "let End(False, 0.5) stand between End(False, 0) and End(True, 1)."
                )
            object.__setattr__(self, "won", bool(self.won))
        _check_score(self.score)


@dataclass(frozen=True)
class Gain:
    """A score on the way.

    position: where the game goes on, which may be an End
    score: points that this step adds; with two players, to player 0's score

    >>> def explode(position, roll):
    ...     return dl.Gain(position if roll == 6 else dl.WIN, roll)
    >>> dl.evaluate(dl.Game("throw", range(1, 7), explode, objective="points"), exact=True)
    Fraction(21, 5)
    """

    position: Hashable
    score: Any

    def __post_init__(self) -> None:
        _check_score(self.score)


def _check_score(score: Any) -> None:
    # A walk makes millions of scores, most of them ints, so those are spared the call.
    if type(score) is not int and not is_finite(score):
        raise Refusal(f"A score is a finite number, not {score!r}.")


WIN, LOSS = End(True), End(False)
