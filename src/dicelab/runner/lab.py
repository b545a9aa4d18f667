"""`dicelab lab`: copy the notebooks to a folder, and open them in JupyterLab."""

import os
import subprocess
import sys
from pathlib import Path

import dicelab
from dicelab.files.disk import write_whole
from dicelab.files.places import SHIPPED, project
from dicelab.runner import ctrl_c

FIRST = "notebooks/start_here.ipynb"


def lab_command(folder: Path | None, options: list[str]) -> int:
    if folder is None:
        has_copy = (project() / "notebooks/shut_the_box").is_dir()
        folder = project() if has_copy else Path("dicelab-notebooks")
    with ctrl_c.put_off():
        copied = copy_notebooks(folder)
    if copied:
        print(f"Copied {copied} files to {folder}, replacing none.", flush=True)
    # Prefer this environment's kernel to a user-level one, which may not have dicelab.
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
    os.chdir(folder)
    command = [sys.executable, "-m", "jupyterlab", *options]
    if not any("default_url" in option for option in options):
        command.append(f"--LabApp.default_url=/lab/tree/{FIRST}")
    if os.name == "posix":
        os.execv(sys.executable, command)  # so that Ctrl-C is JupyterLab's own to handle
    with ctrl_c.put_off():  # JupyterLab gets the Ctrl-C too, so wait for it to close
        return subprocess.call(command)


def copy_notebooks(folder: Path) -> int:
    sources = {path.relative_to(SHIPPED): path for path in (SHIPPED / "notebooks").rglob("*.*")}
    # The notebooks link to the helper by its place in a clone.
    sources[Path("src/dicelab/helper.py")] = Path(dicelab.__file__).with_name("helper.py")
    copied = 0
    for place, source in sorted(sources.items()):
        copy = folder / place
        if source.is_file() and ".ipynb_checkpoints" not in source.parts and not copy.exists():
            write_whole(copy, source.read_bytes())
            copied += 1
    return copied
