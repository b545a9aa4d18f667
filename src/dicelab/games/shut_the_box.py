"""Shut the Box: shut tiles that add up to the roll, until few enough are open or none fit.

A set of tiles is a bit mask, tile t being bit t - 1. Positions and rivals are both ordered as
Tony Corke orders his states: by number of tiles, then lexicographically.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from dicelab.jit import kernel
from dicelab.refusals import Refusal, flag, one_of, whole
from dicelab.rules import Rules
from dicelab.table import Array, Table

Tiles = tuple[int, ...]

ONE_DIE = {
    "never": "",
    "low_sum": "the open tiles total {sides} or less",
    "high_shut": "no open tile is above {sides}",
    "last_tile": "tile 1 alone is open",
}
MOST_DIGIT_TILES = 12  # beyond it, the "digits" score no longer fits a float exactly

# What happens at a position. A set of open tiles has one position for each that applies.
STUCK, ONE, ALL, CHOOSE, WON = range(5)
NO_ROLL = 0  # the roll code of a choice of dice, whose actions are minus the number of dice


class Layout(NamedTuple):
    order: Array  # every mask, in order
    number: Array  # [mask, kind] -> position, or -1
    entry: Array  # mask -> the position at which a move to it arrives


@dataclass(frozen=True)
class ShutTheBox(Rules):
    """The rules of a box. The defaults are the ordinary game.

    tiles: numbered from 1
    dice: thrown together
    sides: of each die
    max_score_to_win: won once the open tiles total this or less; Corke's rule is 3
    max_tiles_per_move: None for any number
    one_die: when a single die is thrown: "never", "low_sum", "high_shut" or "last_tile"
    one_die_optional: whether the player may keep all the dice instead

    >>> round(dl.evaluate(dl.ShutTheBox(one_die="low_sum")), 4)
    0.0976
    """

    tiles: int = 9
    dice: int = 2
    sides: int = 6
    max_score_to_win: int = 0
    max_tiles_per_move: int | None = None
    one_die: str = "never"
    one_die_optional: bool = False

    strategies = ("highest", "fewest", "lowest")
    scores = ("sum", "count", "digits")
    columns = ("Open", "TotalRolled", "Removed", "Left")

    def __post_init__(self) -> None:
        # The bounds on the dice keep sides ** dice within 64 bits.
        bounds = {"tiles": (1,), "dice": (1, 8), "sides": (1, 100), "max_score_to_win": (0,)}
        if self.max_tiles_per_move is not None:
            bounds["max_tiles_per_move"] = (1,)
        for name, span in bounds.items():
            object.__setattr__(self, name, whole(name, getattr(self, name), *span))
        one_of("one_die rule", self.one_die, ONE_DIE)
        object.__setattr__(
            self, "one_die_optional", flag("one_die_optional", self.one_die_optional)
        )
        self.check_size()

    @property
    def full(self) -> Tiles:
        """The opening position."""
        return tuple(range(1, self.tiles + 1))

    @property
    def has_twin_situations(self) -> bool:
        return self.one_die_optional  # a total reads the same from one die and from two

    @property
    def _most_tiles(self) -> int:
        return min(self.max_tiles_per_move or self.tiles, self.tiles)

    def size(self) -> float:
        size = _size(self.tiles, self.dice, self.sides, self._most_tiles)
        if self.one_die != "never":
            low_tiles = min(self.tiles, self.sides)
            size += _size(low_tiles, 1, self.sides, self._most_tiles) + 2 * 2.0**low_tiles
        return size

    def describe(self) -> str:
        text = f"Tiles 1 to {self.tiles}, and {spell(self.dice)} of {self.sides} sides."
        if self.one_die != "never":
            verb = "may be" if self.one_die_optional else "is"
            text += f" One die {verb} thrown when {ONE_DIE[self.one_die].format(sides=self.sides)}."
        if self.max_tiles_per_move:
            text += f" A move shuts at most {self.max_tiles_per_move} of the tiles."
        if self.max_score_to_win:
            target = self.max_score_to_win
            return f"{text} The game is won once the open tiles total {target} or less."
        return f"{text} The game is won by shutting every tile."

    def build(self) -> Table:
        order, number, entry = _layout(self)
        rank, kind = np.nonzero(number[order] >= 0)
        label = order[rank].astype(np.int32)

        top = self.dice * self.sides
        ways = np.zeros((CHOOSE, top + 1), np.int64)  # [kind, total]
        ways[ONE, 1 : self.sides + 1] = ways[ALL, 0] = 1
        for _ in range(self.dice):
            ways[ALL] = np.convolve(ways[ALL], ways[ONE])[: top + 1]

        total = _totals(self.tiles)
        sets = order[(total[order] <= top) & (np.bitwise_count(order) <= self._most_tiles)]
        sets = sets[np.argsort(total[sets], kind="stable")]
        first_set = np.searchsorted(total[sets], np.arange(top + 2))

        first_group, *rest = _fill(
            label, kind.copy(), number, entry, ways, sets, first_set, self.dice, round(self.size())
        )
        thrown = np.isin(kind, (ONE, ALL))
        wasted = np.zeros(len(label), np.int8)
        return Table(int(entry[-1]), first_group, label, kind == WON, thrown, wasted, *rest)

    def preference(self, strategy: str) -> Array:
        shut = np.maximum(self.table.action, 0)  # choices of dice tie, and one die comes first
        if strategy == "lowest":
            return _mirrored(self.tiles)[shut]
        if strategy == "fewest":
            return shut - (np.bitwise_count(shut).astype(np.int32) << self.tiles)
        return shut

    def score(self, objective: str) -> Array:
        label = self.table.label
        if objective == "sum":
            return _totals(self.tiles)[label]
        if objective == "count":
            return np.bitwise_count(label).astype(np.int64)
        if self.tiles > MOST_DIGIT_TILES:
            raise Refusal(
                f'The "digits" score works up to {MOST_DIGIT_TILES} tiles, not {self.tiles}. '
                'Use "sum" or "count".'
            )
        digits = np.zeros(len(label), np.int64)
        for tile in range(1, self.tiles + 1):
            digits = np.where(label >> (tile - 1) & 1, digits * 10 ** len(str(tile)) + tile, digits)
        return digits

    def locate(self, position: Any, roll: Any = None) -> int:
        if isinstance(position, str) or not isinstance(position, Iterable):
            raise Refusal(f"A position is its open tiles, such as (1, 2, 4), not {position!r}.")
        tiles = [whole("A tile", tile, 1, self.tiles) for tile in position]
        if len(set(tiles)) < len(tiles):
            raise Refusal(f"The position {position} names a tile twice. Give each tile once.")
        mask = sum(1 << (tile - 1) for tile in tiles)
        _, number, entry = _layout(self)
        if roll is not None and number[mask, CHOOSE] >= 0:
            # A total has the same moves however many dice made it.
            return int(number[mask, ONE if roll in range(1, self.sides + 1) else ALL])
        return int(entry[mask])

    def totals(self, position: Tiles) -> range:
        """What can be rolled in a position. Where one die is a choice, this is with all of them."""
        _, number, _ = _layout(self)
        dice = self.dice if number[self.table.label[self.locate(position)], ALL] >= 0 else 1
        return range(dice, dice * self.sides + 1)

    def read_position(self, label: int) -> Tiles:
        return tuple(tile for tile in range(1, self.tiles + 1) if label >> (tile - 1) & 1)

    def read_roll(self, roll: int) -> int | None:
        return None if roll == NO_ROLL else roll

    def read_move(self, action: int) -> Tiles | int:
        return -action if action < 0 else self.read_position(action)

    def as_roll(self, dice: Any) -> Any:
        if isinstance(dice, tuple | list | np.ndarray) and len(dice) in (1, self.dice):
            return sum(whole("A die", die, 1, self.sides) for die in dice)
        return dice

    def as_move(self, answer: Any) -> Any:
        listed = isinstance(answer, list | set | frozenset | tuple | np.ndarray)
        return tuple(sorted(answer)) if listed else answer

    @staticmethod
    def show_position(position: Tiles) -> str:
        return " ".join(map(str, position))

    @staticmethod
    def show_move(move: Tiles | int) -> str:
        return spell(move)


def spell(move: Tiles | int) -> str:
    """A move as a player says it: "1+9", or "one die"."""
    if isinstance(move, tuple):
        return "+".join(map(str, move)) or "nothing"
    return "one die" if move == 1 else f"{move} dice"


def _by_mask(worth: Iterable[int]) -> Array:
    """For every mask, what its tiles are worth together."""
    sums = np.zeros(1, np.int32)
    for value in worth:
        sums = np.concatenate([sums, sums + value])
    return sums


def _totals(tiles: int) -> Array:
    return _by_mask(range(1, tiles + 1))


def _mirrored(tiles: int) -> Array:
    """Masks read backwards: the higher, the earlier in lexicographic order."""
    return _by_mask(1 << bit for bit in reversed(range(tiles)))


@lru_cache(maxsize=64)
def _size(tiles: int, dice: int, sides: int, most_tiles: int) -> float:
    """Every legal move, and a spare one for each roll in case it cannot be played."""
    positions, top = 2.0**tiles, dice * sides
    # sets[k, total] counts the sets of k tiles, each of which is open in 1 position in 2^k.
    sets = np.zeros((min(most_tiles, top) + 1, top + 1))
    sets[0, 0] = 1
    for tile in range(1, min(tiles, top) + 1):
        sets[1:, tile:] += sets[:-1, :-tile] / 2
    return positions * float(sets[:, dice:].sum() + top - dice + 1)


@lru_cache(maxsize=4)
def _layout(box: ShutTheBox) -> Layout:
    masks = np.arange(1 << box.tiles)
    total = _totals(box.tiles)
    order = np.lexsort((-_mirrored(box.tiles), np.bitwise_count(masks)))
    one_die = {
        "never": masks < 0,
        "low_sum": total <= box.sides,
        "high_shut": masks < 1 << min(box.sides, box.tiles),
        "last_tile": masks == 1,
    }[box.one_die if box.dice > 1 else "never"]
    live = total > box.max_score_to_win
    choose = live & one_die & box.one_die_optional
    exists = np.column_stack([live, live & one_die, live & ~one_die | choose, choose, ~live])
    number = np.empty(exists.shape, np.int32)
    number[order] = np.cumsum(exists[order]).reshape(exists.shape) - 1
    number[~exists] = -1
    return Layout(order, number, number.max(axis=1))


@kernel
def _fill(
    label: Array,
    kind: Array,
    number: Array,
    entry: Array,
    ways: Array,
    sets: Array,
    first_set: Array,
    dice: int,
    size: int,
) -> tuple[Array, ...]:
    first_group = np.zeros(len(label) + 1, np.int32)
    first_move = np.empty(size + 1, np.int32)
    roll = np.empty(size, np.int16)
    weight = np.empty(size, np.int64)
    action = np.empty(size, np.int32)
    target = np.empty(size, np.int32)
    groups = moves = 0
    for here, tiles in enumerate(label):
        if kind[here] == CHOOSE:
            first_move[groups] = moves
            roll[groups] = NO_ROLL
            weight[groups] = 1
            action[moves] = -1
            target[moves] = number[tiles, ONE]
            action[moves + 1] = -dice
            target[moves + 1] = number[tiles, ALL]
            groups, moves = groups + 1, moves + 2
        elif kind[here] == ONE or kind[here] == ALL:
            for total, count in enumerate(ways[kind[here]]):
                if count == 0:
                    continue
                first_move[groups], roll[groups], weight[groups] = moves, total, count
                for shut in sets[first_set[total] : first_set[total + 1]]:
                    if tiles & shut == shut:
                        action[moves] = shut
                        target[moves] = entry[tiles ^ shut]
                        moves += 1
                if moves == first_move[groups]:  # nothing fits: shut no tile, and lose
                    action[moves] = 0
                    target[moves] = number[tiles, STUCK]
                    moves += 1
                groups += 1
        first_group[here + 1] = groups
    first_move[groups] = moves
    by_group = first_move[: groups + 1], roll[:groups], weight[:groups]
    return (first_group, *by_group, action[:moves], target[:moves])
