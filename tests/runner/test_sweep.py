import os
import pickle
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest
from helpers import DICELAB, ROOT, dicelab, gone, kernels_of, notebook, start, wait_for

import dicelab as dl
from dicelab import helper
from dicelab.articles import layout
from dicelab.files.disk import write_sheet
from dicelab.runner.cli import main
from dicelab.runner.sweep.grid import read_grid

slow = pytest.mark.slow
GRID = """\
study: 4_final_run
parameters:
  tiles: 5
  max_score_to_win: 3
  games: [1e3, "2,000"]
  strategy_file: mine.csv
"""
CODE = """\
import time, dicelab as dl
time.sleep(pause)
dl.record(square=n * n, table=open(strategy_file).read(), log=open(log_file).read())
"""


@pytest.fixture
def grid(tmp_path):
    notebook(
        tmp_path / "n.ipynb",
        'n = 1\npause = 1\nstrategy_file = ""\nlog_file = ""',
        CODE,
        rules="Orchard",
    )
    (tmp_path / "mine.csv").write_text("mine")
    (tmp_path / "log.csv").write_text("ours")
    (tmp_path / "g.yml").write_text(
        "study: n.ipynb\nparameters: {n: [1, 2, 3, 4, 5, 6], strategy_file: mine.csv, "
        "log_file: log.csv}"
    )
    return tmp_path / "g.yml"


def finished(out):
    return [path for path in out.glob("run-*") if not path.suffix]


def is_complete(out):
    results = pd.read_csv(out / "results.csv")
    files = {*results.table, *results.log}
    return list(results.square) == [1, 4, 9, 16, 25, 36] and files == {"mine", "ours"}


@slow
def test_a_row_for_each_combination(tmp_path):
    box = dl.ShutTheBox(5, max_score_to_win=3)
    best = dl.solve(box).strategy
    (tmp_path / "mine.csv").write_bytes(layout.to_csv(layout.OPTIMISED, box, best.rows()))
    (tmp_path / "grid.yml").write_text(GRID)
    done = dicelab("sweep", tmp_path / "grid.yml", "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert list(results.games) == [1000, 2000]
    for row in results.itertuples():
        rows = dl.game_space(box)
        tally = helper.play(rows.assign(InPlay=rows.index.isin(best.rows().index)), row.games, 1)
        assert row.final_rate == pytest.approx(
            tally.TimesWin[tally.Outcome == "Win"].sum() / row.games
        )
        assert (tmp_path / "out" / row.run / "index.html").is_file()


@slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_kernel_and_goes_on(how, grid, tmp_path):
    out = tmp_path / "out"
    process = start("sweep", grid, "--out", out)
    wait_for(lambda: finished(out) and kernels_of(process))
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(how)
    process.communicate(timeout=120)
    wait_for(lambda: all(map(gone, family)), 60)
    done = {path: path.stat().st_mtime_ns for path in finished(out)}
    assert 0 < len(done) < 6

    again = dicelab("sweep", grid, "--out", out, "--resume")
    assert again.returncode == 0 and f"{len(done)} already done" in again.stdout
    assert all(path.stat().st_mtime_ns == time for path, time in done.items()) and is_complete(out)


@slow
@pytest.mark.parametrize("seconds", [0, 0.1, 0.3, 0.6, 1.2])
def test_ctrl_c_while_a_sweep_starts(seconds, grid, tmp_path):
    process = start("sweep", grid, "--out", tmp_path / "out", start_new_session=True)
    wait_for(lambda: any("yaml" in part.path for part in psutil.Process(process.pid).memory_maps()))
    time.sleep(seconds)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal sends it
    assert process.communicate(timeout=120)[1] == "dicelab: interrupted. Add --resume to go on.\n"
    assert process.returncode == 130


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
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@slow
def test_dask_survives_a_killed_worker(cluster, grid, tmp_path):
    address, _, victim, _ = cluster
    process = start("sweep", grid, "--out", tmp_path / "out", "--scheduler", address)
    kernels = wait_for(lambda: finished(tmp_path / "out") and kernels_of(victim))
    (tmp_path / "log.csv").write_text("as a worker's disk has it")
    victim.kill()
    error = process.communicate(timeout=400)[1]
    assert process.returncode == 0, error
    assert is_complete(tmp_path / "out")
    wait_for(lambda: all(map(gone, kernels)), 60)


@slow
def test_a_dead_scheduler_is_one_message(cluster, grid, tmp_path):
    address, scheduler, *_ = cluster
    process = start("sweep", grid, "--out", tmp_path / "out", "--scheduler", address)
    wait_for(lambda: finished(tmp_path / "out"))
    scheduler.kill()
    error = process.communicate(timeout=400)[1]
    assert (
        process.returncode == 1 and error.count("\n") == 1 and "has gone. Add --resume" in error
    ), error
    assert set(pd.read_csv(tmp_path / "out/results.csv").status) == {"done", "not run"}
    assert not list(tmp_path.glob("out/*.failed"))


@slow
def test_ctrl_c_ends_the_kernels_on_dask_too(cluster, tmp_path):
    address, _, *workers = cluster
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
        ("parameters: {games: [1,500]}", "ambiguous"),
        ("parameters: {games: [12,500]}", "ambiguous"),
        ("parameters: {games: [100, 2,500]}", "ambiguous"),
        ("parameters: {boosts: [[50, 1,500]]}", "ambiguous"),
        ("parameters: {boosts: [50, 500, 1e3]}", "itself a list"),
        ("{study: nowhere.ipynb, parameters: {a: 1}}", "no such notebook"),
        ("parameters: {seed: 1, seed: 2}", "given twice"),
        ("parameters: {seed: []}", "no values"),
        ("parameters: {seed: {a: 1}}", "whole number"),
        ("parameters: [", "not valid YAML"),
        ("", 'needs "parameters:"'),
        (f"parameters: {{seed: {[*range(200)]}, games: {[*range(1, 200)]}}}", "39,800 runs"),
    ],
    ids=range(17),
)
def test_the_whole_grid_is_checked_first(content, message, tmp_path, capsys):
    (tmp_path / "g.yml").write_text(content)
    assert main(["sweep", str(tmp_path / "g.yml"), "--out", str(tmp_path / "out")]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1 and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("lines", "meant"),
    [
        ("\tseed: [1, 2]\n\ttest: FISHER", [(1, "fisher"), (2, "fisher")]),
        ("  seed: 1\n\ttest:\tbayes", [(1, "bayes")]),
        ("\xa0\xa0seed:\xa01\r\n  test: \u201cbayes\u201d", [(1, "bayes")]),
        ("  games: [100,200]\n  boosts: [[50,500]]", [(100, [50, 500]), (200, [50, 500])]),
        (
            "  one_die_optional: [no, off]\n  max_tiles_per_move: [~, 2]",
            [(False, None), (False, 2)],
        ),
        ("  strategy_file: [null, mine.csv]\n  max_score_to_win: 3", [("", 3), ("mine.csv", 3)]),
    ],
    ids=range(6),
)
def test_a_grid_reads_as_people_type_it(lines, meant, tmp_path):
    (tmp_path / "mine.csv").write_bytes((ROOT / "data" / layout.OPTIMISED).read_bytes())
    (tmp_path / "g.yml").write_bytes(f"study: 4_final_run\nparameters:\n{lines}".encode())
    assert [tuple(job.parameters.values()) for job in read_grid(tmp_path / "g.yml")[1]] == meant


def test_a_grid_reads_its_table_once_and_its_jobs_are_light(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr("dicelab.articles.checks.read_strategy", lambda *given: reads.append(given))
    (tmp_path / "mine.csv").touch()
    (tmp_path / "g.yml").write_text(
        f"parameters: {{seed: {[*range(50)]}, strategy_file: mine.csv, max_score_to_win: 3}}"
    )
    jobs = read_grid(tmp_path / "g.yml")[1]
    assert len(jobs) == 50 and len(reads) == 1 and len(pickle.dumps(jobs[0])) < 400_000
    assert b"pathlib" not in pickle.dumps(jobs[0])  # a WindowsPath would not load on Linux


def test_the_example_grid_is_valid():
    assert len(read_grid(ROOT / "examples/grid.yml")[1]) == 8


def test_a_spreadsheet_takes_no_text_for_a_formula(tmp_path):
    write_sheet(tmp_path / "r.csv", [{"file": "=1+1.csv", "gap": -1}])
    assert (tmp_path / "r.csv").read_text() == "file,gap\n'=1+1.csv,-1\n"


@pytest.mark.slow
def test_a_wide_sweep_asks_for_the_files_that_it_needs(tmp_path):
    notebook(tmp_path / "n.ipynb", "n = 1", "import time\ntime.sleep(5)")
    (tmp_path / "g.yml").write_text(f"study: n.ipynb\nparameters:\n  n: {list(range(12))}")
    command = [
        "sh",
        "-c",
        'ulimit -Sn 256; exec "$@"',
        "sh",
        *DICELAB,
        "sweep",
        "g.yml",
        "--out",
        "out",
    ]
    env = os.environ | {"NUMBA_NUM_THREADS": "12"}
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env)
    assert "12 done" in done.stdout, done.stderr


@pytest.mark.slow
def test_a_sweep_reuses_nothing_unless_it_is_asked_to(tmp_path, capsys):
    def write(formula):
        said = f"dl.record(y={formula}, same=1, status='=a', log=open(log_file).read())"
        code = f"import dicelab as dl\nassert n != 0, '<b>unlucky'\n{said}"
        notebook(tmp_path / "mine/n.ipynb", "n = 1\nlog_file = ''", code, rules="Orchard")

    def sweep(values, *options):
        grid = f"study: n.ipynb\nparameters:\n  n: {values}\n  log_file: {tmp_path / 'log.csv'}"
        (tmp_path / "mine/g.yml").write_text(grid)
        code = main(["sweep", str(tmp_path / "mine/g.yml"), "--out", str(out), *options])
        return code, "".join(capsys.readouterr()), pd.read_csv(out / "results.csv")

    out = tmp_path / "out"
    write("n * n")
    (tmp_path / "log.csv").write_text("old")
    code, said, rows = sweep([0, 2, 3])
    assert code == 1 and "n=0" in said and "unlucky" in said
    assert list(rows.status) == ["failed", "done", "done"]
    assert list(rows.y[1:]) == [4, 9] and rows["n.status"][1] == "'=a"
    assert len(list(out.glob("*.failed/notebooks/n.ipynb"))) == 1
    files = filter(Path.is_file, out.rglob("*"))
    assert not [file for file in files if str(tmp_path).encode() in file.read_bytes()]
    page = (out / "index.html").read_text("utf-8")
    assert re.findall("<th>(.*?)</th>", page) == ["y"] and "n 2" in page and "<b>" not in page
    links = re.findall('href="(.*?)"', page)
    assert len(links) == 3 and all((out / link).is_file() for link in links)

    before = {path: path.read_bytes() for run in rows.run[1:] for path in (out / run).rglob("*.*")}
    code, said, _ = sweep([2, 3])
    assert code == 2 and "--resume" in said and "another --out" in said

    stored = nbformat.read(tmp_path / "mine/n.ipynb", 4)  # merely running it changes nothing
    stored.cells[0].execution_count = 7
    nbformat.write(stored, tmp_path / "mine/n.ipynb")
    code, said, rows = sweep([2, 3, 4], "--resume")
    assert code == 0 and "2 already done" in said and list(rows.y) == [4, 9, 16]

    (tmp_path / "log.csv").write_text("new")
    assert list(sweep([2], "--resume")[2].log) == ["new"]
    write("-n")
    code, said, _ = sweep([2], "--resume")
    assert code == 2 and "edited notebooks" in said
    assert all(path.read_bytes() == content for path, content in before.items())
