import os
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest
from helpers import ROOT, copy_project, dicelab, gone, kernels_of, start, wait_for

import dicelab as dl
from dicelab.files import article
from dicelab.files.disk import write_sheet
from dicelab.runner.cli import main
from dicelab.runner.grid import read_grid

GRID = """\
study: 4_final_run
parameters:
  tiles: 5
  games: [1e3, "2,000"]
  seed: [1, 2]
  strategy_file: mine.csv
"""


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    home, box = tmp_path_factory.mktemp("grid"), dl.ShutTheBox(5, max_score_to_win=3)
    rows = dl.solve(box).strategy.rows()
    (home / "mine.csv").write_bytes(article.to_csv(article.OPTIMISED, box, rows))
    (home / "grid.yml").write_text(GRID)
    return home / "grid.yml"


@pytest.fixture(scope="module")
def local_results(grid):
    done = dicelab("sweep", grid, "--out", grid.parent / "local")
    assert done.returncode == 0, done.stderr
    return grid.parent / "local/results.csv"


def finished(out):
    return [path for path in out.glob("run-*") if not path.suffix]


def test_a_row_for_each_combination(local_results):
    results = pd.read_csv(local_results)
    assert list(zip(results.games, results.seed, strict=True)) == [
        (1000, 1),
        (1000, 2),
        (2000, 1),
        (2000, 2),
    ]
    box = dl.ShutTheBox(5, max_score_to_win=3)
    best = dl.read_strategy(local_results.parents[1] / "mine.csv", box)
    for row in results.itertuples():
        tally = dl.tally(box, best, row.games, row.seed)
        assert row.final_rate == pytest.approx(
            tally.TimesWin[tally.Outcome == "Win"].sum() / row.games
        )
        assert (local_results.parent / row.run / "index.html").is_file()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_kernel_and_goes_on(how, grid, local_results, tmp_path):
    process = start("sweep", grid, "--out", tmp_path)
    wait_for(lambda: finished(tmp_path) and kernels_of(process))
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    process.communicate(timeout=120)
    wait_for(lambda: all(map(gone, family)), 60)
    done = {path: path.stat().st_mtime_ns for path in finished(tmp_path)}
    assert 0 < len(done) < 4

    again = dicelab("sweep", grid, "--out", tmp_path)
    assert again.returncode == 0 and f"{len(done)} already done" in again.stdout
    assert all(path.stat().st_mtime_ns == time for path, time in done.items())
    assert (tmp_path / "results.csv").read_bytes() == local_results.read_bytes()


def test_one_failure_does_not_stop_the_rest(tmp_path):
    copy_project(tmp_path, "1_game_space", "assert box.tiles != 4, 'unlucky'")
    (tmp_path / "g.yml").write_text(
        "study: 1_game_space\nparameters: {tiles: [4, 5], max_score_to_win: 0}"
    )
    done = dicelab("sweep", "g.yml", cwd=tmp_path)
    assert done.returncode == 1 and "tiles=4" in done.stderr and "unlucky" in done.stderr
    assert list(pd.read_csv(tmp_path / "runs/g/results.csv").status) == ["failed", "done"]
    assert len(list(tmp_path.glob("runs/g/*.failed/notebooks/1_game_space.ipynb"))) == 1


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two workers on loopback, each in a folder of its own."""
    distributed = pytest.importorskip("distributed")
    processes = []

    def launch(role, *arguments):
        home = tmp_path / f"{role}-{len(processes)}"
        home.mkdir()
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", "--host", "127.0.0.1"]
        command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0", *arguments]
        env = os.environ | {"TMPDIR": str(home)}
        processes.append(subprocess.Popen(command, cwd=home, env=env, stderr=subprocess.DEVNULL))

    try:
        launch("scheduler", "--port", "0", "--scheduler-file", tmp_path / "scheduler.json")
        wait_for((tmp_path / "scheduler.json").exists)
        with distributed.Client(scheduler_file=str(tmp_path / "scheduler.json")) as client:
            address = client.scheduler.address
            for _ in range(2):
                launch("worker", address, "--nthreads", "1", "--no-nanny")
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_survives_a_killed_worker(cluster, grid, local_results, tmp_path):
    address, (victim, _) = cluster
    process = start("sweep", grid, "--out", tmp_path / "out", "--scheduler", address)
    kernels = wait_for(lambda: finished(tmp_path / "out") and kernels_of(victim))
    victim.kill()
    error = process.communicate(timeout=400)[1]
    assert process.returncode == 0, error
    assert (tmp_path / "out/results.csv").read_bytes() == local_results.read_bytes()
    wait_for(lambda: all(map(gone, kernels)), 60)


def test_ctrl_c_ends_the_kernels_on_dask_too(cluster, tmp_path):
    address, workers = cluster
    (tmp_path / "g.yml").write_text("study: 1_strategies\nparameters: {games: 1e14}")
    process = start("sweep", tmp_path / "g.yml", "--out", tmp_path / "out", "--scheduler", address)
    kernels = wait_for(lambda: [kernel for worker in workers for kernel in kernels_of(worker)])
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=120)
    assert process.returncode == 130
    wait_for(lambda: all(map(gone, kernels)), 60)
    assert all(worker.poll() is None for worker in workers)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("parameters: {tiles: [9, 40]}", "tiles=40"),
        ("parameters: {tyles: [9]}", "Did you mean 'tiles'?"),
        ("paramters: {tiles: [9]}", "Did you mean 'parameters'?"),
        ("parameters: {boosts: [50, 500]}", "itself a list"),
        ("parameters: {games: [5,000,000]}", "commas split a number"),
        ("parameters: {seed: 1, seed: 2}", "given twice"),
        ("parameters: {seed: []}", "no values"),
        ("parameters: {seed: {a: 1}}", "whole number"),
        ("parameters: [", "not valid YAML"),
        ("", 'needs "parameters:"'),
        (f"parameters: {{seed: {[*range(200)]}, games: {[*range(1, 200)]}}}", "39,800 runs"),
    ],
    ids=range(11),
)
def test_the_whole_grid_is_checked_first(content, message, tmp_path, capsys):
    (tmp_path / "g.yml").write_text(content)
    assert main(["sweep", str(tmp_path / "g.yml"), "--out", str(tmp_path / "out")]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1 and not (tmp_path / "out").exists()


def test_the_example_grid_is_valid():
    assert len(read_grid(ROOT / "examples/grid.yml")[1]) == 8


def test_a_spreadsheet_takes_no_text_for_a_formula(tmp_path):
    write_sheet(tmp_path / "r.csv", pd.DataFrame({"file": ["=1+1.csv"], "gap": [-1]}))
    assert (tmp_path / "r.csv").read_text() == "file,gap\n'=1+1.csv,-1\n"
