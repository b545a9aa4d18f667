"""Files that are written whole or not at all."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import file_digest
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

LOCK = ".lock"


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


def write_sheet(path: Path, rows: pd.DataFrame) -> None:
    """A CSV file for people to open, in which a spreadsheet takes no text for a formula."""
    cells = {name: [_as_text(cell) for cell in rows[name]] for name in rows}
    safe = pd.DataFrame(cells, dtype=object)
    write_whole(path, safe.to_csv(index=False, lineterminator="\n").encode())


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
        raise ValueError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _as_text(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell
