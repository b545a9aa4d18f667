"""Find named columns in a table, however R or a spreadsheet saved it."""

import codecs
import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

MOST_BYTES = 200_000_000  # of the file, or of a workbook once unpacked
HEADER_WITHIN = 100  # rows from the top

Rows = Iterable[tuple[int, list[str]]]  # each with the number that an editor shows for it


def read_columns(path: Path, names: Sequence[str]) -> list[tuple[int, list[str]]]:
    """The row number and the cells under `names`, for each row below the header."""
    if not path.is_file():
        raise ValueError("there is no such file. Check its name and folder.")
    _check_size(path.stat().st_size)
    content = path.read_bytes()
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise ValueError("it is an old or a locked Excel file. Save it as plain .xlsx or CSV.")
    is_workbook = content.startswith(b"PK\x03\x04")
    readings = _sheets(content) if is_workbook else _delimited(decode(content))

    wanted, nearest = [_key(name) for name in names], list(names)
    tables = {}
    for label, rows in readings:
        for _, header in islice(rows, HEADER_WITHIN):
            keys = [_key(cell) for cell in header]
            missing = [name for name in names if _key(name) not in keys]
            nearest = min(nearest, missing, key=len)
            if not missing:
                tables[label] = _pick(rows, keys, wanted, ragged=is_workbook)
                break
    if not tables:
        raise ValueError(
            f"no column is headed {' or '.join(nearest)}. "
            f"The table needs a header row with {', '.join(names)}."
        )
    if len(tables) > 1:
        raise ValueError(f"the sheets {list(tables)} each hold a table. Keep just one.")
    return tables.popitem()[1]


def _pick(
    below: Rows, keys: list[str], wanted: list[str], ragged: bool
) -> list[tuple[int, list[str]]]:
    for key in wanted:
        if keys.count(key) > 1:
            raise ValueError(f"two columns are headed {key!r}. Rename or delete one.")
    rows = [(number, cells) for number, cells in below if any(map(str.strip, cells))]
    # R's write.table gives its row names no heading, so every row is one cell too long.
    if (
        not ragged
        and keys[0]
        and all(len(cells) == len(keys) + 1 and cells[-1] for _, cells in rows)
    ):
        keys = ["", *keys]
    columns, picked = [keys.index(key) for key in wanted], []
    for number, cells in rows:
        chosen = [_clean(cells[column]) if column < len(cells) else "" for column in columns]
        if not any(map(str.isdigit, "".join(chosen))) and not any(chosen[1:]):
            continue  # a note
        if [_key(cell) for cell in chosen] == wanted:
            continue  # the header again
        if not ragged and any(map(str.strip, cells[len(keys) :])):
            raise ValueError(
                f"row {number} has more cells than the header. "
                'Put a list of tiles in quotes, "1,9", or write it as 1+9.'
            )
        picked.append((number, chosen))
    return picked


def _delimited(text: str) -> Iterator[tuple[str, Rows]]:
    """The text split each way. At most one of them can show the header."""
    for delimiter in ",;\t|":
        yield delimiter, _split(text, delimiter)


def _split(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from enumerate(reader, 1)
    except csv.Error as error:
        raise ValueError(
            f"line {reader.line_num} is not CSV ({error}). Check its quotes."
        ) from None


def _sheets(content: bytes) -> list[tuple[str, Rows]]:
    import openpyxl  # slow to import, and seldom needed

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()))
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets: list[tuple[str, Rows]] = []
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs record them wrongly
            cells = [[_cell_text(cell) for cell in row] for row in sheet.values]
            sheets.append((sheet.title, enumerate(cells, 1)))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError):
        raise ValueError("it is not a readable workbook. Save it as .xlsx or CSV.") from None
    return sheets


def decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    if b"\0" in content[:200]:  # UTF-16 without its mark: ASCII has a zero in every other byte
        big = content[0:200:2].count(0) > content[1:200:2].count(0)
        return content.decode("utf-16-be" if big else "utf-16-le", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ValueError(
            f"it holds {size:,} bytes, and the limit is {MOST_BYTES:,}. Drop the spare columns."
        )


def _cell_text(cell: Any) -> str:
    return "" if cell is None else str(cell)


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip(" \t\n'\"\ufeff\u200b")


def _key(heading: str) -> str:
    """The same for "Total Rolled", "total_rolled" and R's "Total.Rolled"."""
    return re.sub(r"[\W_]", "", heading.casefold())
