"""Read a Shut the Box strategy from a table: a row for each move, or a column for each roll."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from dicelab.analysis.strategy import Strategy
from dicelab.checks import Refusal
from dicelab.files.places import find_file
from dicelab.files.sheets import Rows, check_size, key, read_table
from dicelab.games.shut_the_box import ShutTheBox, Tiles, spell
from dicelab.rules import table_of

COLUMNS = ("Open", "TotalRolled", "Removed")
OPEN = ("open", "position", "opentiles", "tilesopen", "tiles", "state", "board", "box")  # by liking
ROLL = re.compile(r"(?i)(?:x|r|roll|rolled|total|sum|dice)?[\W_]*(\d{1,3})(?:[.,]0+)?")
BLANKS = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "0", "-", "–", "—", "()", "[]"}
BLANKS |= {"{}", "x", "--", "n.a.", "nat", "bust", "lose", "loss"}


def read_strategy(
    path: str | os.PathLike[str] | IO[Any] | pd.DataFrame, box: ShutTheBox
) -> Strategy:
    """The strategy in a CSV or .xlsx file, given by its path or open, or in a DataFrame.

    Forced moves, unplayable rolls and positions that it never reaches may be left out.
    """
    check_box(box)
    table_of(box, "DataFrames and files")
    source: Any = find_file(path) if isinstance(path, str | os.PathLike) else path
    if not isinstance(source, Path | pd.DataFrame) and not hasattr(source, "read"):
        raise Refusal(f"Expected a path, an open file or a DataFrame, not {path!r}.")
    name = getattr(source, "name", None)
    name = Path(name).name if isinstance(name, str) else "the table"
    try:
        with ExitStack() as stack:
            if isinstance(source, Path):
                check_size(source.stat().st_size)
                source = stack.enter_context(source.open("rb"))
            return _strategy(name, box, _moves(source))
    except OSError as error:
        raise Refusal(f"{name}: {error.strerror or error}. Check that it can be read.") from None
    except UnicodeError:
        raise Refusal(
            f'{name} has another encoding. Open it with "rb", or give its path.'
        ) from None
    except ValueError as error:
        raise Refusal(f"{name}: {error}") from None


def check_box(box: object) -> None:
    if not isinstance(box, ShutTheBox):
        raise Refusal(f"Strategy tables are for Shut the Box. Pass ShutTheBox(), not {box!r}.")
    if box.one_die_optional:
        raise Refusal(
            "A strategy table cannot hold a choice of dice. Leave one_die_optional false, "
            "or study that rule in 6_house_rules."
        )


def _moves(source: Any) -> list[tuple[int, list[str]]]:
    """Each row's number, with its open tiles, roll and move, whichever shape the table has."""
    lacks = [list(COLUMNS)]

    def columns(header: list[str]) -> list[int] | None:
        keys = [key(cell) for cell in header]
        position = next((name for name in OPEN if name in keys), "open")
        wanted = [position, *map(key, COLUMNS[1:])]
        lacks.append([name for name, k in zip(COLUMNS, wanted, strict=True) if k not in keys])
        rolls = {
            i: int(found[1]) for i, cell in enumerate(header) if (found := ROLL.fullmatch(cell))
        }
        if not lacks[-1]:
            named = [k for k in keys if k in wanted]
            picked = [keys.index(k) for k in wanted]
        elif len(rolls) > 1 and lacks[-1][-2:] == list(COLUMNS[1:]):
            # An index's column may have no heading. Then only a full run of rolls tells a header.
            in_a_run = keys[0] == "" and len(rolls) > 2 and set(np.diff([*rolls.values()])) == {1}
            if position not in keys and not in_a_run:
                return None
            named = [k for k in keys if k == position] + [*map(str, rolls.values())]
            picked = [keys.index(position) if position in keys else 0, *rolls]
        else:
            return None
        for name in named:
            if named.count(name) > 1:
                raise Refusal(f"two columns are headed {name!r}. Rename or delete one.")
        return picked

    table: Rows | None = read_table(source, columns)
    if table is None:
        nearest = min(lacks, key=len)
        raise Refusal(
            f"no column is headed {' or '.join(nearest)}. The table needs a header "
            f"row with {', '.join(COLUMNS)}; or with Open, and a column for each roll."
        )
    (_, header), *rows = table
    if key(header[-1]) == key(COLUMNS[-1]):
        return rows
    rolls = [ROLL.sub(r"\1", cell) for cell in header[1:]]
    return [
        (number, [position, roll, move])
        for number, (position, *moves) in rows
        for roll, move in zip(rolls, moves, strict=True)
    ]


def _strategy(name: str, box: ShutTheBox, rows: list[tuple[int, list[str]]]) -> Strategy:
    table = box.table
    spaced = _is_spaced({cell for _, cells in rows for cell in cells[::2]}, box.tiles)
    readings = cache(lambda cell: _readings(cell, box.tiles, spaced))
    locate = cache(box.locate)
    odds = np.zeros(len(table.target), np.int64)
    said: dict[int, tuple[int, Tiles]] = {}  # group -> the row that gave it a move, and the move
    blank: dict[int, int] = {}  # group -> a row that left its move empty

    for number, (open_cell, roll_cell, move_cell) in rows:
        try:
            position = _only(open_cell, readings(open_cell))
            moves = readings(move_cell)
            if not position and moves == [()]:
                continue  # the shut box, which some tables list too
            roll = _roll(roll_cell)
            move = _only(move_cell, [move for move in moves if sum(move) == roll] or moves)
            if not position:
                raise Refusal("Open is empty. Give the open tiles.")
            _check_move(box, position, roll, move)
            groups = table.groups(locate(position))
            if not groups:
                continue  # already won under these rules, so the row is never consulted
            lowest, highest = table.roll[groups[0]], table.roll[groups[-1]]
            if not lowest <= roll <= highest:
                if not move:
                    continue
                raise Refusal(
                    f"with {box.show_position(position)} open the dice give {lowest} to {highest}, "
                    f"not {roll}. Check the row, and the rules: {box.describe()}"
                )
            group = groups[roll - lowest]
            if not move:
                blank[group] = number
                continue
            earlier, other = said.setdefault(group, (number, move))
            if other != move:
                raise Refusal(
                    f"it shuts {spell(move)}, but row {earlier} shuts {spell(other)} for the same "
                    f"tiles and roll ({box.show_position(position)}, {roll}). Keep one of them."
                )
            rivals = table.action[table.moves(group)].tolist()
            odds[table.first_move[group] + rivals.index(sum(1 << (t - 1) for t in move))] = 1
        except ValueError as error:
            raise Refusal(f"row {number}: {error}") from None

    # The game space keeps one of the rivals that all win, so to its readers that move is forced.
    odds[table.first_move[:-1][table.all_win & (table.group_sums(odds) == 0)]] = 1
    strategy = Strategy(name, box, odds)
    gaps = strategy.gaps(table.start)
    if len(gaps):
        position, roll, rivals = box.situation(gaps[-1])
        where = f"row {blank[gaps[-1]]} gives no move" if gaps[-1] in blank else "there is no row"
        others = f" At least {len(gaps) - 1:,} more choices are missing." if len(gaps) > 1 else ""
        raise Refusal(
            f"{where} for a roll of {roll} with {box.show_position(position)} open, which this "
            f"strategy can reach. Give one of: {', '.join(map(spell, rivals))}.{others}"
        )
    return strategy


def _check_move(box: ShutTheBox, position: Tiles, roll: int, move: Tiles) -> None:
    if not set(move) <= set(position):
        fault = f"only {box.show_position(position)} are open"
    elif move and sum(move) != roll:
        fault = f"it makes {sum(move)}, and the roll is {roll}"
    elif len(move) > (box.max_tiles_per_move or box.tiles):
        fault = f"a move may shut at most {box.max_tiles_per_move} of the tiles"
    else:
        return
    raise Refusal(f"shutting {spell(move)} is illegal: {fault}. Correct the row.")


def _roll(cell: str) -> int:
    if not re.fullmatch(r"\d{1,3}", digits := _without_decimals(cell)):
        raise Refusal(f"TotalRolled is {cell[:40]!r}. Give a whole number.")
    return int(digits)


def _only(cell: str, readings: list[Tiles]) -> Tiles:
    if len(readings) > 1:
        meanings = ", or ".join(
            f"tile{'s' * (len(tiles) > 1)} {' and '.join(map(str, tiles))}" for tiles in readings
        )
        raise Refusal(f"{cell!r} could mean {meanings}. Put spaces between tiles, in every row.")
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
