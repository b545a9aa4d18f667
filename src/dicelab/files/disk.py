"""Files that are written whole or not at all."""

import codecs
import csv
import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dicelab.checks import Refusal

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
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, content: Any) -> None:
    write_whole(path, (json.dumps(content, indent=1, allow_nan=False) + "\n").encode())


def decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    if 4 * content[:200].count(0) > len(content[:200]):  # UTF-16 unmarked: half of ASCII is zeros
        big = content[0:200:2].count(0) > content[1:200:2].count(0)
        return content.decode("utf-16-be" if big else "utf-16-le", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def read_json(path: Path, remedy: str) -> dict[str, Any]:
    try:
        if isinstance(content := json.loads(path.read_bytes()), dict):
            return content
    except (ValueError, FileNotFoundError):
        pass
    raise Refusal(f"{path} is missing or damaged. {remedy}")


def write_sheet(path: Path, rows: Sequence[dict[str, Any]], columns: Sequence[str] = ()) -> None:
    """A CSV file for people to open, in which a spreadsheet takes no text for a formula."""
    names, text = list(dict.fromkeys([*columns, *(n for row in rows for n in row)])), io.StringIO()
    lines: list[list[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, line) for line in lines)
    write_whole(path, text.getvalue().encode())


def contents(folder: Path) -> list[Path]:
    """What is in a folder, apart from what file browsers and the like leave everywhere."""
    return [p for p in folder.iterdir() if p.name not in _LITTER and not p.name.startswith("._")]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@contextmanager
def sole_writer(folder: Path, wait: float = 0) -> Iterator[None]:
    """Hold a folder's lock, which the system releases even if this process is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise Refusal(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
