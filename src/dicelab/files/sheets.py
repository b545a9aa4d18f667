"""Find a table in a file, however R or a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pandas as pd

from dicelab.checks import Refusal
from dicelab.files.disk import decode

MOST_BYTES = 200_000_000  # of the file, or of a workbook once unpacked
HEADER_WITHIN = 100  # rows from the top

Rows = Iterable[tuple[int, list[str]]]  # each with the number that an editor shows for it
Columns = Callable[[list[str]], list[int] | None]  # from a header; None for any other row


def read_table(source: IO[Any] | pd.DataFrame, columns: Columns) -> Rows | None:
    """The header and the rows below it, cut down to the wanted columns; None if there is none."""
    if isinstance(source, pd.DataFrame):
        header = [str(name or "") for name in source.index.names] + [*map(str, source.columns)]
        index = source.index.to_frame().itertuples(index=False)
        body = (
            [*map(_cell_text, (*i, *r))]
            for i, r in zip(index, source.to_numpy(object), strict=True)
        )
        readings: Iterable[tuple[str, Rows]] = [("", enumerate([header, *body]))]
        ragged = True
    else:
        content = source.read(MOST_BYTES + 1)
        check_size(len(content))
        content = content.encode() if isinstance(content, str) else content
        if content.startswith(b"\xd0\xcf\x11\xe0"):
            raise Refusal("it is an old or a locked Excel file. Save it as plain .xlsx or CSV.")
        ragged = content.startswith(b"PK\x03\x04")
        readings = _sheets(content) if ragged else _delimited(decode(content))

    tables = {}
    for label, rows in readings:
        for number, cells in islice(rows, HEADER_WITHIN):
            if wanted := columns(header := [*map(_clean, cells)]):
                heading = number, [header[column] for column in wanted]
                tables[label] = [heading, *_pick(rows, header, wanted, ragged)]
                break
    if len(tables) > 1:
        raise Refusal(f"the sheets {list(tables)} each hold a table. Keep just one.")
    return tables.popitem()[1] if tables else None


def _pick(below: Rows, header: list[str], wanted: list[int], ragged: bool) -> Rows:
    rows, width = [(n, cells) for n, cells in below if any(map(str.strip, cells))], len(header)
    # R's write.table gives its row names no heading, so every row is one cell too long.
    shift = not ragged and bool(header[0]) and all(len(c) == width + 1 and c[-1] for _, c in rows)
    for number, cells in rows:
        chosen = [_clean(cells[i + shift]) if i + shift < len(cells) else "" for i in wanted]
        if not any(chosen[1:]) and not re.fullmatch(r"c?[\W\d]*\d[\W\d]*", chosen[0]):
            continue  # a note
        if [*map(key, chosen)] == [key(header[column]) for column in wanted]:
            continue  # the header again
        if not ragged and any(map(str.strip, cells[width + shift :])):
            raise Refusal(
                f"row {number} has more cells than the header. "
                'Put a list of tiles in quotes, "1,9", or write it as 1+9.'
            )
        yield number, chosen


def _delimited(text: str) -> Iterator[tuple[str, Rows]]:
    """The text split each way. At most one of them can show the header."""
    for delimiter in ",;\t|":
        yield delimiter, _split(text, delimiter)


def _split(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from enumerate(reader, 1)
    except csv.Error as error:
        raise Refusal(f"line {reader.line_num} is not CSV ({error}). Check its quotes.") from None


def _sheets(content: bytes) -> list[tuple[str, Rows]]:
    import openpyxl  # slow to import, and seldom needed

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings():
            check_size(sum(part.file_size for part in archive.infolist()))
            warnings.simplefilter("ignore")  # about styles and the like, which do not matter here
            book = openpyxl.load_workbook(_unstyled(archive), read_only=True, data_only=True)
            sheets: list[tuple[str, Rows]] = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record them wrongly
                cells = [[_cell_text(cell) for cell in row] for row in sheet.values]
                sheets.append((sheet.title, enumerate(cells, 1)))
    except Refusal:
        raise
    except Exception:  # openpyxl raises whatever its parser happens to meet
        raise Refusal("it is not a readable workbook. Save it as .xlsx or CSV.") from None
    return sheets


def _unstyled(archive: zipfile.ZipFile) -> io.BytesIO:
    """openpyxl chokes on some exporters' styles. Only number formats matter: they tell dates."""
    looks = rb"(?s)<(fills|fonts|borders|colors|dxfs|cellStyles)\b[^>]*(?<!/)>.*?</\1>"
    with zipfile.ZipFile(plain := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            part = archive.read(name)
            copy.writestr(name, re.sub(looks, b"", part) if name == "xl/styles.xml" else part)
    return plain


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise Refusal(f"it is over the limit of {MOST_BYTES:,} bytes. Drop the spare columns.")


def _cell_text(cell: Any) -> str:
    return "" if cell is None else str(cell)


def _clean(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip(" \t\n'\"\ufeff\u200b")


def key(heading: str) -> str:
    """The same for "Total Rolled", "total_rolled" and R's "Total.Rolled"."""
    return re.sub(r"[\W_]", "", heading.casefold())
