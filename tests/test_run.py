"""`dicelab run`, and plain papermill, end to end."""

import re
import signal
import subprocess
import sys

import nbformat
import pandas as pd
import pytest
from helpers import ROOT, copy_project, dicelab, gone, kernels_of, start, wait_for

import dicelab as dl
from dicelab.files import article
from dicelab.runner.cli import main
from dicelab.study import catalogue
from dicelab.study.folder import Folder


def options(**parameters):
    return [word for name, value in parameters.items() for word in ("-p", name, str(value))]


def run(out, study=None, **parameters):
    done = dicelab("run", *filter(None, [study]), "--out", out, *options(**parameters))
    assert done.returncode == 0, done.stderr
    for path in (out / "notebooks").glob("*.ipynb"):
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", ())]
        assert not [o.text for o in outputs if o.get("name") == "stderr"], path.name
    return done.stdout


@pytest.fixture(scope="module")
def default_run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "with {braces} and spaces"
    return out, run(out, "4_final_run")


def test_the_shipped_files_equal_a_fresh_runs(default_run):
    out, printed = default_run
    for name in *article.LAYOUTS, "manifest.json":
        assert (out / name).read_bytes() == (ROOT / "data" / name).read_bytes(), name
    assert re.search(r"Rows +8,599 +8,599 +equal", printed)


def test_part_3_gives_what_cull_gives(default_run):
    box = dl.ShutTheBox(max_score_to_win=3)
    culled = dl.cull(box)
    assert dl.read_strategy(default_run[0] / article.OPTIMISED, box) == culled.strategy
    stored = pd.read_csv(default_run[0] / article.CULLING)
    assert list(stored.Occurrences) == list(culled.tally.Occurrences)
    assert list(stored.CulledInRound.isna()) == list(culled.tally.InPlay)


def test_the_report_needs_no_network(default_run):
    pages = list(default_run[0].rglob("*.html"))
    assert len(pages) == 5
    for page in pages:
        html = page.read_text("utf-8")
        assert "<script" not in html and "<link" not in html and str(default_run[0]) not in html
        assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', html))
        for link in re.findall(r'href="(?!https:)([^"]*)', html):
            assert (page.parent / link.replace("%20", " ")).is_file()


def test_other_parameters(tmp_path):
    settings = {"tiles": 10, "max_score_to_win": 0, "raven": 5, "one_die": "low_sum"}
    printed = run(tmp_path, games="2e5", boosts="20,100", reruns=3, **settings)
    assert "63.1357%" in printed and "other rules" in printed and "5,566" not in printed
    assert (tmp_path / "house_rules_card.pdf").read_bytes().count(b"/Type /Page ") == 1
    assert Folder(tmp_path).steps()["3_culling"]["parameters"]["boosts"] == [20, 100]


def test_ten_games_and_no_boosts(tmp_path):
    printed = run(tmp_path, "4_final_run", games=10, boosts="none", alpha=1, boost_to=0)
    assert re.search(r"Random play wins .* too few games", printed)
    rows = pd.read_csv(tmp_path / article.RANDOM_PLAY)
    assert list(rows.WinRate.isna()) == list(rows.Occurrences == 0)


def test_a_strategy_file_is_played_and_graded(tmp_path):
    box, path = dl.ShutTheBox(6, max_score_to_win=3), tmp_path / "<b>mine & *yours*.csv"
    rows = dl.solve(box, worst=True).strategy.rows().query("Reachable and StrategyCount > 1")
    path.write_bytes(article.to_csv(article.OPTIMISED, box, rows))
    out = tmp_path / "run"
    printed = run(out, "shut-the-box", tiles=6, games=1000, reruns=0, strategy_file=path)
    assert re.search(rf"your strategy file +{dl.evaluate(box, 'worst'):.4%}", printed)
    final = dl.read_strategy(out / article.FINAL, box)
    assert dl.evaluate(box, final) == pytest.approx(dl.evaluate(box, "worst"))
    assert "<b>mine" not in (out / "notebooks/5_audit.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p tyles 10", "Did you mean 'tiles'?"),
        ("orchard -p tiles 10", "belongs to 1_game_space"),
        ("orchid", "Did you mean 'orchard'?"),
        ("-p boosts 1,000", "ambiguous"),
        ("-p alpha 2", "from 0 to 1"),
        ("-p tiles 40", "the limit"),
        ("-p tiles 18", "the limit for 1_game_space"),
        ("-p fruit 1000", "the limit"),
        ("-p max_score_to_win 45", "never offers a choice"),
        ("-p one_die low_sum -p one_die_optional true", "6_house_rules"),
        ("-p engine counts -p games 2e9", "counts engine"),
        ("-p strategy_file nowhere.csv", "no such file"),
        ("-p seed 1 -p seed 2", "set twice"),
        ("-p run_dir here", "--out"),
    ],
)
def test_refusals_are_one_line_and_start_nothing(arguments, message, tmp_path, capsys):
    assert main(["run", *arguments.split(), "--out", str(tmp_path / "new")]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "new").exists()


def test_an_earlier_run_is_only_replaced_when_asked(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    command = ["run", "1_game_space", "-p", "tiles", "5", "--out", str(tmp_path)]
    assert main([*command, "--overwrite"]) == 2
    Folder(tmp_path).copy_parts(Folder(ROOT / "data"))
    assert main(command) == 2 and "--overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0
    assert (tmp_path / "notes.txt").exists() and not (tmp_path / article.FINAL).exists()


def test_a_failing_cell_is_reported_briefly(tmp_path):
    copy_project(tmp_path, "1_game_space", "raise RuntimeError('out of dice')")
    done = dicelab("run", "2_random_play", "-p", "tiles", "5", cwd=tmp_path)
    cause, where = done.stderr.splitlines()
    assert done.returncode == 1 and "1_game_space" in cause and "RuntimeError: out of dice" in cause
    (partial,) = tmp_path.glob("runs/*/notebooks/*.ipynb")
    assert where.endswith(str(partial)) and "out of dice" in partial.read_text("utf-8")


def test_ctrl_c_stops_a_run_and_its_kernel(tmp_path):
    process = start("run", "1_strategies", "-p", "games", "1e14", "--out", tmp_path)
    kernels = wait_for(lambda: kernels_of(process))
    saved = tmp_path / "notebooks/1_strategies.ipynb"
    wait_for(lambda: saved.exists() and b'"fullest   wins' in saved.read_bytes())
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=120)[1] == "dicelab: interrupted.\n"
    assert process.returncode == 130 and all(map(gone, kernels))


def papermill(name, folder, **parameters):
    notebook, flags = catalogue.path_of(name), options(run_dir=folder, **parameters)
    command = [sys.executable, "-m", "papermill", notebook, folder / "out.ipynb", *flags]
    return subprocess.run(command, capture_output=True, text=True, cwd=folder)


def test_plain_papermill(tmp_path):
    assert papermill("1_game_space", tmp_path, tiles=6, one_die_optional="false").returncode == 0
    assert papermill("2_random_play", tmp_path, games="20,000").returncode == 0
    assert papermill("3_culling", tmp_path, boosts="50,500", alpha=0).returncode == 0
    steps = Folder(tmp_path).steps()
    assert steps["2_random_play"]["parameters"]["games"] == 20_000
    assert steps["3_culling"]["parameters"]["boosts"] == [50, 500]
    assert steps["3_culling"]["rules"]["tiles"] == 6
    refused = papermill("2_random_play", tmp_path, tiles=10)
    assert refused.returncode != 0 and "belongs to 1_game_space" in refused.stderr
