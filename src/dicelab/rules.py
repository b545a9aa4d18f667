"""What every game provides: a table, and the words for what is in it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any, ClassVar

import numpy as np

from dicelab.refusals import Refusal, listed, one_of
from dicelab.table import MOST_MOVES, MOST_PYTHON_MOVES, Array, Table, cached_table, spans

Objective = str | Callable[[Any], Any]  # a name, or a payoff function of how the game ends

MOST_TURNS = 5_000  # for fractions and the counts engine, whose cost grows with a game's length


class Pickled:
    """What has an objective, and may come from a pickle in which "penalty" is called "score"."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state.get("objective") == "score":
            vars(self)["objective"] = "penalty"


class Rules(ABC, Pickled):
    """A set of rules: it builds its table, and translates the table's codes for people."""

    strategies: ClassVar[tuple[str, ...]]  # its rules of thumb, by name
    scores: ClassVar[tuple[str, ...]]  # its objectives other than "win" and "rolls"
    columns: ClassVar[tuple[str, str, str, str]]  # headings: position, roll, move, next position
    players = 1
    objective: Objective | None = "win"  # what it is played for, unless a call names something else
    walked: ClassVar[bool] = False  # whether Python has been through every move already
    is_for_a_team: ClassVar[bool] = False  # whether several people may take turns in one game

    @property
    def has_twin_situations(self) -> bool:
        """Whether two of its rival groups can read alike, with the same position and roll."""
        return False

    @abstractmethod
    def size(self) -> float:
        """An upper bound on the number of moves, by formula."""

    @abstractmethod
    def describe(self) -> str:
        """The rules in a sentence or two."""

    @abstractmethod
    def score(self, objective: str) -> Array:
        """A number for each position: what it scores if the game ends there."""

    @abstractmethod
    def locate(self, position: Any, roll: Any = None) -> int:
        """The number of a position, or of the one in which `roll` is answered from it."""

    @abstractmethod
    def read_position(self, label: int) -> Any: ...

    @abstractmethod
    def read_roll(self, roll: int) -> Any: ...

    @abstractmethod
    def read_move(self, action: int) -> Any: ...

    def preference(self, strategy: str) -> Array:
        """A number for each move: the rule of thumb takes the first rival with the highest."""
        raise NotImplementedError

    def as_roll(self, dice: Any) -> Any:
        """The roll that a user means, who may give the dice as they fell."""
        return dice

    def as_move(self, answer: Any) -> Any:
        """The move that a user's strategy function means by its answer."""
        return answer

    @staticmethod
    def show_position(position: Any) -> str:
        return str(position)

    @staticmethod
    def show_move(move: Any) -> str:
        return "" if move is None else str(move)

    @property
    def table(self) -> Table:
        """Made on first use by a built-in game's `build` method. A `Game` has its table already."""
        return cached_table(self)

    @property
    def ends(self) -> list[Any]:
        """The ways for a game to end, as a payoff function is given them."""
        return [self.position(number) for number in np.flatnonzero(self.table.ended)]

    def no_choice(self) -> Array:
        """The groups whose rivals all win at once, and so count as one row."""
        return self.table.all_win

    def named_positions(self) -> Array:
        """The numbers that `locate` gives: of positions that share a label, the last."""
        labels = self.table.label
        return np.sort(len(labels) - 1 - np.unique(labels[::-1], return_index=True)[1])

    def situations(self, groups: Array) -> tuple[list[Any], list[Any], Iterator[tuple[Any, ...]]]:
        """Some groups as a player meets them: their positions, rolls and rival moves.

        The rival moves come as an iterator, so that a caller who ignores them does not wait.
        """
        table = self.table
        counts = table.rivals[groups]
        actions = iter(table.action[spans(table.first_move[groups], counts)].tolist())
        rivals = (tuple(islice(actions, count)) for count in counts.tolist())
        # The same few codes come again and again, so each is read only once.
        return (
            list(map(cache(self.read_position), table.label[table.owner[groups]].tolist())),
            list(map(cache(self.read_roll), table.roll[groups].tolist())),
            map(cache(lambda codes: tuple(map(self.read_move, codes))), rivals),
        )

    def situation(self, group: int) -> tuple[Any, ...]:
        return next(zip(*self.situations(np.array([group])), strict=True))

    def position(self, number: Any) -> Any:
        return self.read_position(int(self.table.label[number]))

    def find_group(self, position: Any, roll: Any) -> int:
        table = self.table
        roll = self.as_roll(roll)
        groups = table.groups(self.locate(position, roll))
        if not groups:
            raise Refusal(f"The game is over at {position}, so there is no move to make.")
        by_roll = {self.read_roll(int(table.roll[group])): group for group in groups}
        if roll not in list(by_roll):
            raise Refusal(
                f"At {position} there is no move for the roll {roll!r}. "
                f"Give one of: {listed(by_roll)}."
            )
        return by_roll[roll]

    def check_objective(self, objective: Objective | None) -> None:
        if objective == "score":
            raise Refusal(
                'The objective "score" does not say which way. Use "points" for the greatest '
                'mean score of a Game, or "penalty" for the least.'
            )
        if objective is not None and not callable(objective):
            one_of("objective", objective, ("win", *self.scores, "rolls"))

    def check_size(self, limit: int = MOST_MOVES, purpose: str = "dicelab") -> None:
        try:
            size = self.size()
        except OverflowError:
            size = np.inf
        if size > limit:
            raise Refusal(
                f"{self} has up to {size:,.10g} moves, and the limit for {purpose} is {limit:,}. "
                "Choose a smaller game."
            )


def table_of(game: Any, purpose: str | None = None) -> Table:
    """The table behind a user's argument.

    A `purpose` that takes Python through every move holds it to the lower size limit, unless
    Python has been through them all already.
    """
    need_rules(game)
    if purpose and not game.walked:
        game.check_size(MOST_PYTHON_MOVES, purpose)
    return game.table


def need_rules(game: Any) -> None:
    if not isinstance(game, Rules):
        raise Refusal(f"Expected rules, such as Orchard(), ShutTheBox() or a Game, not {game!r}.")


def need_short(table: Table, purpose: str) -> None:
    if (turns := table.depth.max()) > MOST_TURNS:
        raise Refusal(
            f"This game can take {turns:,} moves, and the limit for {purpose} is {MOST_TURNS:,}. "
            "Choose a shorter game."
        )
