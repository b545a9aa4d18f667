"""Rolls and sets of tiles, as people type them into a table."""

import re
from collections.abc import Iterator

from dicelab.games.shut_the_box import Tiles
from dicelab.refusals import Refusal

BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "0", "-", "–", "—", "()", "[]"}
BLANKS |= {"{}", "x", "--", "n.a.", "nat", "bust", "lose", "loss", "nothing", "stuck"}
# What a column may be headed, the likeliest first
HEADINGS = {
    "Open": ("open", "position", "opentiles", "tilesopen", "tiles", "state", "board", "box"),
    "TotalRolled": ("totalrolled", "roll", "rolled", "total"),
    "Removed": ("removed", "shut", "move"),
}


def read_roll(cell: str, heading: str) -> int:
    """A total, or the dice that make it, as in 3+4, 3 4 or (3, 4)."""
    dice = _words(_without_decimals(cell))
    if not all(re.fullmatch(r"\d{1,3}", die) for die in dice):
        raise Refusal(f"{heading} is {cell[:40]!r}. Give a whole number, or the dice as in 3+4.")
    return sum(map(int, dice))


def only(cell: str, readings: list[Tiles]) -> Tiles:
    if len(readings) > 1:
        meanings = ", or ".join(
            f"tile{'s' * (len(tiles) > 1)} {' and '.join(map(str, tiles))}" for tiles in readings
        )
        raise Refusal(f"{cell!r} could mean {meanings}. Put spaces between tiles, in every row.")
    return readings[0]


def is_spaced(cells: set[str], tiles: int) -> bool:
    """Whether the file separates its tiles, and never runs them together."""
    lists = [re.findall(r"\d+", _without_decimals(cell)) for cell in cells]
    together = any(len(word) > 2 or int(word) > tiles for words in lists for word in words)
    return not together and any(len(words) > 1 for words in lists)


def readings(cell: str, tiles: int, spaced: bool) -> list[Tiles]:
    """Every set of tiles that a cell could mean."""
    text = _without_decimals(cell)
    if text.casefold() in BLANKS:
        return [()]
    words = _words(text)
    if len(text) > 200 or not all(word.isdecimal() for word in words):
        raise Refusal(
            f"{cell[:40]!r} is not a list of tiles. Write them like 1 9 or 1+9, in a column "
            "formatted as text, so that a spreadsheet does not make a date or a rounded number."
        )
    listed = tuple(map(int, words))
    if (spaced or len(words) > 1) and max(listed) <= tiles:
        found = [listed] if min(listed) > 0 and len(set(listed)) == len(listed) else []
    else:
        found = list(_cuts("".join(words), tiles, ()))
        # Tiles are written in rising order, so 123 is not 12 and 3 while 1, 2 and 3 will do.
        found = [cut for cut in found if list(cut) == sorted(cut)] or found
    if not found:
        raise Refusal(
            f"{cell!r} is not a set of different tiles from 1 to {tiles}. "
            "Correct it, or pass the rules that the table was made for."
        )
    return sorted({tuple(sorted(cut)) for cut in found})


def _words(text: str) -> list[str]:
    """The items of a list, as people, Python or R write it."""
    return re.split(r"[\s,+;&]+", text.removeprefix("c").strip("()[]{}, "))


def _cuts(digits: str, tiles: int, so_far: Tiles) -> Iterator[Tiles]:
    """The ways to cut a run of digits into different tiles."""
    if not digits:
        yield so_far
    for length in range(1, min(len(digits), 2) + 1):
        tile = int(digits[:length])
        if digits[0] != "0" and tile <= tiles and tile not in so_far:
            yield from _cuts(digits[length:], tiles, (*so_far, tile))


def _without_decimals(cell: str) -> str:
    """3569.0 is 3569. So is 3569,0, as there is no tile 0, and 3.569E+03, which lost no digit."""
    power = re.fullmatch(r"(\d)[.,]?(\d*)[eE]\+?(\d\d?)", cell)
    if power and len(power[2]) == int(power[3]):
        return power[1] + power[2]
    return re.sub(r"(?<=\d)[.,]0+$", "", cell)
