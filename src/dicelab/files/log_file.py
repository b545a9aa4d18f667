"""Read the moves of some games of Shut the Box, as they were typed into a table."""

import re
from functools import cache, partial
from typing import Any

import pandas as pd

from dicelab.files import tiles
from dicelab.files.sheets import find_columns, read_table
from dicelab.games.shut_the_box import ShutTheBox, spell
from dicelab.refusals import Refusal

NEEDED = {"Roll": tiles.HEADINGS["TotalRolled"], "Shut": tiles.HEADINGS["Removed"]}
LABELS = {"Game": ("game",), "Player": ("player", "name", "playername", "who")}
_MISSING = "na", "n/a", "#n/a", "nan"  # as R, Excel and pandas write an empty cell
_FLAGS = {"true": True, "false": False}


def read_log(source: Any, box: ShutTheBox) -> tuple[pd.DataFrame, list[str]]:
    """The table, by row number; and its headings for any open tiles, the roll and the move."""
    remedy = "A log needs a header row with Roll and Shut."
    columns, table = read_table(source, _columns, NEEDED, remedy)
    (_, header), *rows = table
    for name, column in find_columns(header, LABELS).items():
        header[column] = name
    if twice := [cell for cell in header if header.count(cell) > 1]:
        raise Refusal(f"two columns are headed {twice[0]!r}. Rename or delete one.")

    own = len(find_columns(header, tiles.HEADINGS))  # these come first, and the rest are labels
    roll = header[own - 2]
    rows = [(number, cells) for number, cells in rows if any(cells[:own])]
    lists = {cell for _, cells in rows for cell in (*cells[: own - 2], cells[own - 1])}
    read = cache(partial(_read_row, box, tiles.is_spaced(lists, box.tiles), roll))
    typed = {}
    for number, cells in rows:
        try:
            typed[number] = [*read(*cells[:own]), *cells[own:]]
        except Refusal as error:
            raise Refusal(f"row {number}: {error}") from None

    log = pd.DataFrame(list(typed.values()), list(typed), header, dtype=object)
    if "Game" in log:  # but Nan may well be a Player
        log["Game"] = log.Game.map(lambda cell: "" if cell.casefold() in _MISSING else cell)
    for name in header[own:]:
        log[name] = _labels(log[name], fill=name in LABELS)
    if log[roll].notna().all():
        log[roll] = log[roll].astype(int)
    as_typed = [name for _, name in sorted(zip(columns, header, strict=True))]
    return log[as_typed], header[:own]


def _columns(header: list[str]) -> list[int] | None:
    """Those of any open tiles, the roll and the move; and then all others that have a heading."""
    found = find_columns(header, tiles.HEADINGS)
    if find_columns(header, NEEDED).keys() != NEEDED.keys():
        return None
    others = [i for i, cell in enumerate(header) if cell and i not in found.values()]
    return [*found.values(), *others]


def _read_row(box: ShutTheBox, spaced: bool, roll_heading: str, *cells: str) -> tuple[Any, ...]:
    *is_open, roll, move = cells
    position = [tiles.only(cell, tiles.readings(cell, box.tiles, spaced)) for cell in is_open]
    dice = {spell(1): 1, "1": 1, spell(box.dice): box.dice, str(box.dice): box.dice}
    if box.one_die_optional and roll.casefold() in tiles.BLANKS and move.casefold() in dice:
        return *position, None, dice[move.casefold()]
    total = tiles.read_roll(roll, roll_heading)
    moves = tiles.readings(move, box.tiles, spaced)
    return *position, total, tiles.only(move, [one for one in moves if sum(one) == total] or moves)


def _labels(cells: pd.Series, fill: bool) -> pd.Series:
    """Text stays text, but for plain counts and flags. To `fill`, an empty cell is as above."""
    if fill:
        cells = cells.mask(cells == "").ffill().where(lambda filled: filled.notna(), "")
    if all(re.fullmatch(r"(0|[1-9]\d{,14})([.,]0+)?", cell) for cell in cells):
        return cells.map(lambda cell: int(re.split("[.,]", cell)[0]))
    if all(cell.casefold() in _FLAGS for cell in cells):
        return cells.map(lambda cell: _FLAGS[cell.casefold()])
    return cells.astype(str)
