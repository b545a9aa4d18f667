"""Files that are written whole or not at all."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dicelab.refusals import Refusal

LOCK = ".lock"
_LITTER = {LOCK, ".DS_Store", ".directory", ".localized", ".ipynb_checkpoints", "Icon\r"}
_LITTER |= {"Thumbs.db", "desktop.ini", "__MACOSX"}


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        try:
            draft.replace(path)
        except PermissionError:
            raise Refusal(
                f"{path} cannot be replaced. If it is open in Excel or another program, close it "
                "there, and try again."
            ) from None
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    write_whole(path, (json.dumps(content, indent=1, allow_nan=False) + "\n").encode())


def decode(content: bytes) -> str:
    """As its byte-order mark says; or else UTF-8, or failing that Windows-1252."""
    from bs4 import UnicodeDammit  # slow to import, and few notebooks read a file

    return UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_json(path: Path, remedy: str) -> dict[str, Any]:
    try:
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    except (ValueError, FileNotFoundError):
        pass
    raise Refusal(f"{path} is missing or damaged. {remedy}")


def write_sheet(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    """A CSV file for people to open, in which a spreadsheet takes no text for a formula."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    text = io.StringIO()
    lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text).writerows(map(_as_text, line) for line in lines)
    write_whole(path, unix_lines(text.getvalue()))


def unix_lines(text: str) -> bytes:
    """Turn a CSV's CRLF line ends into LF. Written with LF, a CR in a cell goes unquoted."""
    return re.sub(r'("[^"]*")|\r\n', lambda found: found[1] or "\n", text).encode()


def contents(folder: Path) -> list[Path]:
    """What is in a folder, apart from what file browsers and the like leave everywhere."""
    return [p for p in folder.iterdir() if p.name not in _LITTER and not p.name.startswith("._")]


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@contextmanager
def sole_writer(folder: Path, wait: float = 0) -> Iterator[None]:
    """Hold a folder's lock, which the system releases even if this process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / LOCK).acquire(timeout=wait)
    except Timeout:
        raise Refusal(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    with held:
        yield


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
