"""Read a Shut the Box strategy from a table with the columns Open, TotalRolled and Removed."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from dicelab.files.article import check_box
from dicelab.files.sheets import read_columns
from dicelab.games.shut_the_box import ShutTheBox, Tiles, spell
from dicelab.strategy import Strategy
from dicelab.table import table_of

COLUMNS = ("Open", "TotalRolled", "Removed")
BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "0", "-", "–", "—", "()", "[]"}


def read_strategy(path: str | os.PathLike[str], box: ShutTheBox) -> Strategy:
    """The strategy in a CSV or .xlsx file, laid out as in the article or in just three columns.

    Forced moves, unplayable rolls and positions that it never reaches may be left out.
    """
    check_box(box)
    table_of(box, "DataFrames and files")
    path = Path(path).expanduser()
    try:
        return _strategy(path.name, box, read_columns(path, COLUMNS))
    except OSError as error:
        raise ValueError(f"{path}: {error.strerror}. Check that it can be opened.") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _strategy(name: str, box: ShutTheBox, rows: list[tuple[int, list[str]]]) -> Strategy:
    table = box.table
    spaced = _is_spaced({cell for _, cells in rows for cell in cells[::2]}, box.tiles)
    readings = cache(lambda cell: _readings(cell, box.tiles, spaced))
    odds = np.zeros(len(table.target), np.int64)
    said: dict[int, tuple[int, Tiles]] = {}  # group -> the row that gave it a move, and the move
    blank: dict[int, int] = {}  # group -> a row that left its move empty

    for number, (open_cell, roll_cell, move_cell) in rows:
        try:
            position = _only(open_cell, readings(open_cell))
            roll = _roll(roll_cell)
            moves = readings(move_cell)
            move = _only(move_cell, [move for move in moves if sum(move) == roll] or moves)
            if not position:
                raise ValueError("Open is empty. Give the open tiles.")
            _check_move(box, position, roll, move)
            groups = table.groups(box.locate(position))
            if not groups:
                continue  # already won under these rules, so the row is never consulted
            lowest, highest = table.roll[groups[0]], table.roll[groups[-1]]
            if not lowest <= roll <= highest:
                if not move:
                    continue
                raise ValueError(
                    f"with {_show(position)} open the dice give {lowest} to {highest}, "
                    f"not {roll}. Check the row, and the rules: {box.describe()}"
                )
            group = groups[roll - lowest]
            if not move:
                blank[group] = number
                continue
            earlier, other = said.setdefault(group, (number, move))
            if other != move:
                raise ValueError(
                    f"it shuts {spell(move)}, but row {earlier} shuts {spell(other)} for the same "
                    f"tiles and roll ({_show(position)}, {roll}). Keep one of them."
                )
            odds[table.first_move[group] + box.situation(group)[2].index(move)] = 1
        except ValueError as error:
            raise ValueError(f"row {number}: {error}") from None

    # The game space keeps one of the rivals that all win, so to its readers that move is forced.
    odds[table.first_move[:-1][table.all_win & (table.group_sums(odds) == 0)]] = 1
    strategy = Strategy(name, box, odds)
    gaps = strategy.gaps(table.start)
    if len(gaps):
        position, roll, rivals = box.situation(gaps[-1])
        where = f"row {blank[gaps[-1]]} gives no move" if gaps[-1] in blank else "there is no row"
        others = f" At least {len(gaps) - 1:,} more choices are missing." if len(gaps) > 1 else ""
        raise ValueError(
            f"{where} for a roll of {roll} with {_show(position)} open, which this strategy can "
            f"reach. Give one of: {', '.join(map(spell, rivals))}.{others}"
        )
    return strategy


def _check_move(box: ShutTheBox, position: Tiles, roll: int, move: Tiles) -> None:
    if not set(move) <= set(position):
        fault = f"only {_show(position)} are open"
    elif move and sum(move) != roll:
        fault = f"it makes {sum(move)}, and the roll is {roll}"
    elif len(move) > (box.max_tiles_per_move or box.tiles):
        fault = f"a move may shut at most {box.max_tiles_per_move} of the tiles"
    else:
        return
    raise ValueError(f"shutting {spell(move)} is illegal: {fault}. Correct the row.")


def _roll(cell: str) -> int:
    if not re.fullmatch(r"\d{1,3}", digits := _without_decimals(cell)):
        raise ValueError(f"TotalRolled is {cell[:40]!r}. Give a whole number.")
    return int(digits)


def _only(cell: str, readings: list[Tiles]) -> Tiles:
    if len(readings) > 1:
        meanings = ", or ".join(
            f"tile{'s' * (len(tiles) > 1)} {' and '.join(map(str, tiles))}" for tiles in readings
        )
        raise ValueError(f"{cell!r} could mean {meanings}. Put spaces between tiles, in every row.")
    return readings[0]


def _is_spaced(cells: set[str], tiles: int) -> bool:
    """Whether the file separates its tiles, and never runs them together."""
    lists = [re.findall(r"\d+", _without_decimals(cell)) for cell in cells]
    together = any(len(word) > 2 or int(word) > tiles for words in lists for word in words)
    return not together and any(len(words) > 1 for words in lists)


def _readings(cell: str, tiles: int, spaced: bool) -> list[Tiles]:
    """Every set of tiles that a cell could mean."""
    text = _without_decimals(cell)
    if text.casefold() in BLANKS:
        return [()]
    words = re.split(r"[\s,+;&]+", text.removeprefix("c").strip("()[]{}, "))
    if len(text) > 200 or not all(word.isdecimal() for word in words):
        raise ValueError(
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
        raise ValueError(
            f"{cell!r} is not a set of different tiles from 1 to {tiles}. "
            "Correct it, or pass the rules that the table was made for."
        )
    return sorted({tuple(sorted(cut)) for cut in found})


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


def _show(tiles: Tiles) -> str:
    return " ".join(map(str, tiles))
