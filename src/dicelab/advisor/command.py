"""`dicelab advisor`: write the page, and open it."""

import webbrowser
from pathlib import Path

from dicelab import advisor
from dicelab.checks import Refusal
from dicelab.files.disk import write_whole
from dicelab.files.places import project


def advisor_command(out: Path | None) -> None:
    path = (out or project() / "runs" / "advisor.html").expanduser().resolve()
    if path.is_dir() or (path.exists() and advisor.MARK.encode() not in path.read_bytes()):
        raise Refusal(f"{path} is there already, and is not an advisor. Give --out a new file.")
    write_whole(path, advisor.page().encode())
    print(f"The advisor is {path}. It needs no network: copy it to a phone to use it there.")
    if out is None:
        webbrowser.open(path.as_uri())
