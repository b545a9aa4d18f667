"""What tests in several folders share: mostly, running the command as a user would."""

import io
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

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


def notebook(path, parameters, *code, **declared):
    """Write a notebook of a user's own."""
    cells = [nbformat.v4.new_code_cell(source) for source in code]
    if parameters is not None:
        cells.insert(0, nbformat.v4.new_code_cell(parameters, metadata={"tags": ["parameters"]}))
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {"dicelab": declared} if declared else {}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), path)
    return path


def right(value):
    """To nine digits."""
    return pytest.approx(float(value), rel=1e-9, abs=0)


def through_a_file(rows):
    return pd.read_csv(io.StringIO(rows.to_csv()))


def rivalry_of_means(*rows, objective="points"):
    frame = pd.DataFrame(rows, columns=["Occurrences", "Mean", "SD"])
    return frame.assign(RivalGroup=1, Objective=objective)


def wins_fit_the_shares(contest, log):
    """Within five standard errors. A tie counts as a share, whose variance is at most a win's."""
    winners = log.groupby("Game").Winners.first()
    for seat, share in enumerate(contest.shares):
        won = winners.map(lambda seats, seat=seat: (seat in seats) / len(seats)).mean()
        if abs(won - share) > 5 * (abs(share * (1 - share)) / len(winners)) ** 0.5 + 1e-4:
            return False
    return True
