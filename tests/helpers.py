"""Running the command as a user would, and waiting on what it starts."""

import subprocess
import sys
import time
from pathlib import Path

import nbformat
import psutil

from dicelab.runner.lab import copy_notebooks

ROOT = Path(__file__).resolve().parents[1]
DICELAB = [sys.executable, "-m", "dicelab"]


def dicelab(*args, **options):
    return subprocess.run([*DICELAB, *map(str, args)], capture_output=True, text=True, **options)


def start(*args, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*DICELAB, *map(str, args)], **pipes | options)


def wait_for(condition, seconds=240):
    """The limit only stops a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def kernels_of(process):
    found = []
    for child in psutil.Process(process.pid).children(recursive=True):
        try:
            if "ipykernel_launcher" in child.cmdline():
                found.append(child)
        except psutil.Error:
            continue
    return found


def gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def copy_project(folder, notebook=None, first_line=""):
    """A user's own copy of the notebooks, with a line put at the top of one's last code cell."""
    copy_notebooks(folder)
    if notebook:
        path = next(folder.rglob(f"{notebook}.ipynb"))
        edited = nbformat.read(path, as_version=4)
        cell = [cell for cell in edited.cells if cell.cell_type == "code"][-1]
        cell.source = f"{first_line}\n{cell.source}"
        nbformat.write(edited, path)
