"""The commands that open something: the notebooks in JupyterLab, and the advisor in a browser."""

import os
import subprocess
import sys
import webbrowser
from pathlib import Path

from dicelab import advisor
from dicelab.checks import Refusal
from dicelab.files.disk import write_whole
from dicelab.files.places import SHIPPED, project

FIRST = "notebooks/start_here.ipynb"


def lab_command(folder: Path | None, options: list[str]) -> int:
    if folder is None:
        has_copy = (project() / "notebooks/shut_the_box").is_dir()
        folder = project() if has_copy else Path("dicelab-notebooks")
    if copied := copy_notebooks(folder):
        print(f"Copied {copied} files to {folder / 'notebooks'}, replacing none.", flush=True)
    # Prefer this environment's kernel to a user-level one, which may not have dicelab.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.chdir(folder)
    command = [sys.executable, "-m", "jupyterlab", *options]
    if not any("default_url" in option for option in options):
        command.append(f"--LabApp.default_url=/lab/tree/{FIRST}")
    if os.name == "posix":
        os.execv(sys.executable, command)  # so that Ctrl-C is JupyterLab's own to handle
    return subprocess.call(command)


def copy_notebooks(folder: Path) -> int:
    copied = 0
    for source in sorted((SHIPPED / "notebooks").rglob("*.*")):
        copy = folder / source.relative_to(SHIPPED)
        if source.is_file() and ".ipynb_checkpoints" not in source.parts and not copy.exists():
            write_whole(copy, source.read_bytes())
            copied += 1
    return copied


def advisor_command(out: Path | None) -> None:
    path = (out or project() / "runs" / "advisor.html").expanduser().resolve()
    if path.is_dir() or (path.exists() and advisor.MARK.encode() not in path.read_bytes()):
        raise Refusal(f"{path} is there already, and is not an advisor. Give --out a new file.")
    write_whole(path, advisor.page().encode())
    print(f"The advisor is {path}. It needs no network: copy it to a phone to use it there.")
    if out is None:
        webbrowser.open(path.as_uri())
