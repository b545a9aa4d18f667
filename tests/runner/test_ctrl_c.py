"""Ctrl-C stops the command wherever it lands."""

import subprocess
import sys

import pytest
from helpers import dicelab, notebook

# Presses Ctrl-C at a chosen moment, inside code that swallows every error, as some libraries do.
CARELESS = """\
import contextlib, signal, sys
from dicelab.runner.cli import main

moments = [sys.argv.pop(1)]

def press(event, details):
    if moments and event in ("import", "open") and str(details[0]).endswith(moments[0]):
        moments.clear()
        with contextlib.suppress(BaseException):
            signal.raise_signal(signal.SIGINT)

sys.addaudithook(press)
sys.exit(main())
"""
STUCK = """\
import signal, time
from dicelab.runner import ctrl_c

ctrl_c.PATIENCE = 1
ctrl_c.listen("interrupted")
with ctrl_c.put_off():
    signal.raise_signal(signal.SIGINT)
    signal.raise_signal(signal.SIGINT)
    print("clearing up", flush=True)
    time.sleep(1.1)
    signal.raise_signal(signal.SIGINT)
    print("still here", flush=True)
"""
RUN = ["run", "n.ipynb"], "dicelab: interrupted.\n"
SWEEP = ["sweep", "g.yml"], "dicelab: interrupted. Add --resume to go on.\n"


def python(script, *words, **options):
    command = [sys.executable, "-c", script, *words]
    return subprocess.run(command, capture_output=True, text=True, timeout=240, **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "moment"),
    [
        (RUN, "papermill"),
        (RUN, "manifest.json.partial"),
        (SWEEP, "papermill"),
        (SWEEP, "sweep.json.partial"),
    ],
    ids=["run loading", "run writing", "sweep loading", "sweep writing"],
)
def test_no_library_can_swallow_ctrl_c(command, moment, tmp_path):
    words, farewell = command
    notebook(tmp_path / "n.ipynb", "n = 1", "import time\ntime.sleep(20)")
    (tmp_path / "g.yml").write_text("study: n.ipynb\nparameters: {n: [1, 2]}")
    done = python(CARELESS, moment, *words, "--out", "out", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (130, farewell)
    assert not list(tmp_path.glob("out/**/summaries/n.json"))  # no notebook ran to its end
    assert not list(tmp_path.glob("out/*.failed")) and not list(tmp_path.glob("out/**/*.partial"))


@pytest.mark.slow
def test_ctrl_c_while_waiting_for_a_folder_keeps_its_earlier_run(tmp_path):
    notebook(tmp_path / "n.ipynb", "n = 1")
    words = "run", "n.ipynb", "--out", "out", "--overwrite"
    assert dicelab(*words, cwd=tmp_path).returncode == 0
    assert python(CARELESS, "out/.lock", *words, cwd=tmp_path).returncode == 130
    assert (tmp_path / "out/summaries/n.json").exists() and (tmp_path / "out/index.html").exists()


def test_a_double_tap_waits_for_the_clearing_up_but_a_later_ctrl_c_does_not():
    done = python(STUCK)
    assert (done.returncode, done.stdout, done.stderr) == (130, "clearing up\n", "interrupted\n")
