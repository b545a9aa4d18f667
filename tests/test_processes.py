"""What only a new process can show."""

import ast
import os
import subprocess
import sys

import pytest
from helpers import ROOT, dicelab


def python(code, **env):
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | env
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_core_loads_no_plots_runner_or_dask():
    loaded = python("from dicelab import *; import sys; print(*sys.modules)").split()
    assert "numba" in loaded and not {"matplotlib", "nbformat", "dask", "IPython"} & set(loaded)


def test_help_loads_nothing_heavy():
    loaded = python("import sys, dicelab.runner.cli as c; c.main([]); print(*sys.modules)")
    assert "dicelab parameters" in loaded and not {"numpy", "pandas"} & set(loaded.split())
    assert dicelab("--version").stdout.startswith("dicelab 3.")
    assert "alpha: float = 0.05" in dicelab("parameters", "3_culling").stdout


def test_a_mistyped_value_is_refused_before_anything_heavy_is_loaded():
    job = "import sys, dicelab.runner.cli as c; c.main(['run', '-p', 'alpha', '2'])"
    loaded = python(f"{job}; print(*sys.modules)").split()
    assert "dicelab.runner.plan" in loaded and not {"numba", "nbformat"} & set(loaded)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_pig_for_three_fits_in_1_gb():
    kilobytes = python(
        """
import dicelab as dl, sample_games
dl.race(sample_games.pig_to(100), 100, 3)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
""",
        PYTHONPATH=str(ROOT / "tests"),
    )
    assert int(kilobytes) < 1e6


def test_a_containers_quota_counts():
    job = "from dicelab.cores import cores; print(cores())"
    assert python(job, LOKY_MAX_CPU_COUNT="1", NUMBA_NUM_THREADS="") == "1\n"


def test_imports_point_one_way():
    layers = [
        "games",
        "engines",
        "files",
        "analysis",
        "study",
        "articles",
        "plots",
        "advisor",
        "report",
        "runner",
    ]
    for path in (ROOT / "src/dicelab").rglob("*.py"):
        folder = path.relative_to(ROOT / "src/dicelab").parts[0]
        own = layers.index(folder) if folder in layers else -1
        for line in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(line, ast.ImportFrom) and path.name != "__main__.py":
                used = [*line.module.split("."), line.names[0].name][1]
                assert used not in layers[own + 1 :] or line.module[:7] != "dicelab", path


@pytest.mark.slow
def test_mypy_sees_the_public_signatures(tmp_path):
    code = "import dicelab as dl\nfrom dicelab.study import rate\nreveal_type((dl.learn, rate))"
    command = [sys.executable, "-m", "mypy", "-c", code, "--ignore-missing-imports"]
    said = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stdout
    assert "method: str =" in said and "wins: int" in said, said


@pytest.mark.slow
def test_a_second_process_does_not_compile(tmp_path):
    job = "import dicelab as dl; print(dl.evaluate(dl.ShutTheBox(3, dice=1), 'random'))"
    env = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    first = python(job, **env)
    again = python(job, **env)
    assert "data saved" in first and "data loaded" in again and "data saved" not in again


@pytest.mark.slow
def test_ctrl_c_stops_long_work():
    printed = python("""
import _thread, threading, dicelab as dl
def looping(odds):
    return dl.Game(0, {0: odds, 1: 1}, lambda p, roll: dl.WIN if roll else 1 - p)
def for_rolls(game, games):
    dl.simulate(game, games=games, objective="rolls")
jobs = [(work, dl.Orchard(), dl.Orchard()) for work in (dl.simulate, dl.tally, dl.learn)]
jobs += [(work, looping(1), looping(10**9)) for work in (dl.simulate, for_rolls, dl.tally)]
for work, first, game in jobs:
    work(first, games=10**6)  # to compile
    threading.Timer(0.3, _thread.interrupt_main).start()
    try:
        work(game, games=10**14)
    except KeyboardInterrupt:
        print("stopped")
""")
    assert printed == "stopped\n" * 6


@pytest.mark.slow
def test_ctrl_c_stops_a_solver():
    printed = python("""
import _thread, threading, numpy as np, dicelab as dl
def tangle(n):
    dice = {0: 1e-30, 1: 1, 2: 1, 3: 1}
    return dl.Game(1, dice, lambda p, r: (p * r + r * r) % n if r else dl.End(p % 2))
box = dl.ShutTheBox(12)
for work in (
    lambda n: dl.solve(tangle(n)),
    lambda n: dl.race(box, min(n, 100), 3),
    lambda n: dl.match(box, 3, rounds=min(n // 11, 4), outright=False),
    lambda n: dl.solve_many(box, np.broadcast_to(1.0, (n * 500, len(box.ends)))),
):
    work(11)  # to compile
    threading.Timer(3, _thread.interrupt_main).start()
    try:
        work(50_021)
    except KeyboardInterrupt:
        print("stopped")
""")
    assert printed == "stopped\n" * 4


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_18_tiles_and_three_dice_solve_within_2_gb():
    moves, kilobytes = python("""
import dicelab as dl
best = dl.solve(dl.ShutTheBox(18, 3))
assert abs(dl.evaluate(best.rules, best.strategy) / best.value - 1) < 1e-9
print(len(best.rules.table.target), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
""").split()
    assert int(moves) > 11e6 and int(kilobytes) < 2e6
