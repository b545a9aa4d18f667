"""Read a Shut the Box strategy from a table: a row for each move, or a column for each roll."""

import re
from functools import cache

import numpy as np

from dicelab.files import tiles
from dicelab.files.sheets import Source, find_columns, key, opened, read_table
from dicelab.games.shut_the_box import ShutTheBox, Tiles, spell
from dicelab.refusals import Refusal, listed
from dicelab.rules import table_of
from dicelab.table import Array

ROLL = re.compile(r"(?i)(?:x|r|roll|rolled|total|sum|dice)?[\W_]*(\d{1,3})(?:[.,]0+)?")


def read_odds(path: Source, box: ShutTheBox) -> tuple[str, Array]:
    """The table's name, and odds of 1 for each of its moves."""
    check_box(box)
    table_of(box, "DataFrames and files")
    with opened(path) as (name, source):
        return name, _odds(box, *_moves(source))


def check_box(box: object) -> None:
    if not isinstance(box, ShutTheBox):
        raise Refusal(f"Strategy tables are for Shut the Box. Pass ShutTheBox(), not {box!r}.")
    if box.one_die_optional:
        raise Refusal(
            "A strategy table cannot hold a choice of dice. Leave one_die_optional false, "
            "or study that rule in 6_house_rules."
        )


def _columns(header: list[str]) -> list[int] | None:
    """Those of the open tiles, the roll and the move; or of the open tiles and each roll."""
    found = find_columns(header, tiles.HEADINGS)
    if len(found) == len(tiles.HEADINGS):
        return list(found.values())
    rolls = {i: int(roll[1]) for i, cell in enumerate(header) if (roll := ROLL.fullmatch(cell))}
    if not rolls or {"totalrolled", "removed"} & {*map(key, header)}:
        return None
    # An index's column may have no heading. Then only a full run of rolls tells a header.
    in_a_run = not key(header[0]) and len(rolls) > 2 and set(np.diff([*rolls.values()])) == {1}
    if "Open" not in found and not in_a_run:
        return None
    if len(set(rolls.values())) < len(rolls):
        raise Refusal("two columns are headed by the same roll. Rename or delete one.")
    return [found.get("Open", 0), *rolls]


def _moves(source: Source) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The header; and each row's number, open tiles, roll and move, whatever the table's shape."""
    remedy = (
        f"The table needs a header row with {', '.join(tiles.HEADINGS)}; or with Open, and a "
        "column for each roll."
    )
    _, table = read_table(source, _columns, tiles.HEADINGS, remedy)
    (_, header), *rows = table
    if not ROLL.fullmatch(header[-1]):
        return header, rows
    rolls = [ROLL.sub(r"\1", cell) for cell in header[1:]]
    return header, [
        (number, [position, roll, move])
        for number, (position, *moves) in rows
        for roll, move in zip(rolls, moves, strict=True)
    ]


def _odds(box: ShutTheBox, header: list[str], rows: list[tuple[int, list[str]]]) -> Array:
    table = box.table
    spaced = tiles.is_spaced({cell for _, cells in rows for cell in cells[::2]}, box.tiles)
    readings = cache(lambda cell: tiles.readings(cell, box.tiles, spaced))
    locate = cache(box.locate)
    read_move = cache(box.read_move)
    odds = np.zeros(len(table.target), np.int64)
    said: dict[int, tuple[int, Tiles]] = {}  # group -> the row that gave it a move, and the move
    blank: dict[int, int] = {}  # group -> a row that left its move empty

    for number, (open_cell, roll_cell, move_cell) in rows:
        try:
            position = tiles.only(open_cell, readings(open_cell))
            moves = readings(move_cell)
            if not position and moves == [()]:
                continue  # the shut box, which some tables list too
            roll = tiles.read_roll(roll_cell, header[1])
            move = tiles.only(move_cell, [move for move in moves if sum(move) == roll] or moves)
            if not position:
                raise Refusal(f"{header[0] or 'The first cell'} is empty. Give the open tiles.")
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
            rivals = list(map(read_move, table.action[table.moves(group)].tolist()))
            if move not in rivals:
                raise Refusal(
                    f"shutting {spell(move)} is illegal for a roll of {roll} with "
                    f"{box.show_position(position)} open. Give one of: {listed(rivals, spell)}."
                )
            earlier, other = said.setdefault(group, (number, move))
            if other != move:
                raise Refusal(
                    f"it shuts {spell(move)}, but row {earlier} shuts {spell(other)} for the same "
                    f"tiles and roll ({box.show_position(position)}, {roll}). Keep one of them."
                )
            odds[table.first_move[group] + rivals.index(move)] = 1
        except ValueError as error:
            raise Refusal(f"row {number}: {error}") from None

    # The game space keeps one of the rivals that all win, so to its readers that move is forced.
    odds[table.first_move[:-1][table.all_win & (table.group_sums(odds) == 0)]] = 1
    odds[table.first_move[:-1][table.rivals == 1]] = 1
    gaps = table.gaps(odds, table.start)
    if len(gaps):
        position, roll, rivals = box.situation(gaps[-1])
        where = f"row {blank[gaps[-1]]} gives no move" if gaps[-1] in blank else "there is no row"
        others = f" At least {len(gaps) - 1:,} more choices are missing." if len(gaps) > 1 else ""
        raise Refusal(
            f"{where} for a roll of {roll} with {box.show_position(position)} open, which this "
            f"strategy can reach. Give one of: {listed(rivals, spell)}.{others}"
        )
    return odds
