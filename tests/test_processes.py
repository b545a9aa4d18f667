"""What only a new process can show."""

import os
import subprocess
import sys

import pytest
from helpers import dicelab


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | env
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_core_loads_no_plots_runner_or_dask():
    loaded = python("from dicelab import *; import sys; print(*sys.modules)").split()
    assert "numba" in loaded and not {"matplotlib", "papermill", "dask", "IPython"} & set(loaded)


def test_help_loads_nothing_heavy():
    loaded = python("import sys, dicelab.runner.cli as c; c.main([]); print(*sys.modules)")
    assert "dicelab parameters" in loaded and not {"numpy", "pandas"} & set(loaded.split())
    assert dicelab("--version").stdout.startswith("dicelab 1.")
    assert "alpha: float = 0.05" in dicelab("parameters", "3_culling").stdout


def test_a_second_process_does_not_compile(tmp_path):
    job = (
        "import dicelab as dl; dl.cull(dl.ShutTheBox(4), 10); dl.exact_tally(dl.ShutTheBox(4));"
        "dl.simulate(dl.Orchard(), 'optimal', 10)"
    )
    env = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    assert "data saved" in python(job, **env)
    again = python(job, **env)
    assert "data loaded" in again and "data saved" not in again


def test_ctrl_c_stops_a_long_simulation():
    printed = python("""
import _thread, threading, dicelab as dl
dl.simulate(dl.Orchard(), games=10)
threading.Timer(0.5, _thread.interrupt_main).start()
try:
    dl.simulate(dl.Orchard(), games=10**14)
except KeyboardInterrupt:
    print("stopped")
""")
    assert printed == "stopped\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_18_tiles_and_three_dice_solve_within_2_gb():
    moves, kilobytes = python("""
import dicelab as dl
best = dl.solve(dl.ShutTheBox(18, 3))
assert abs(dl.evaluate(best.rules, best.strategy) / best.value - 1) < 1e-9
print(len(best.rules.table.target), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
""").split()
    assert int(moves) > 11e6 and int(kilobytes) < 2e6
