"""`dicelab run`, and plain papermill, end to end."""

import os
import re
import signal
import subprocess
import sys
from urllib.parse import unquote

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from helpers import ROOT, dicelab, gone, kernels_of, notebook, start, wait_for

import dicelab as dl
from dicelab.articles import layout
from dicelab.runner.cli import main
from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue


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
    for name in *layout.LAYOUTS, "manifest.json":
        assert (out / name).read_bytes() == (ROOT / "data" / name).read_bytes(), name
    assert re.search(r"Rows +8,599 +8,599 +equal", printed)


def test_part_3s_two_files_agree_with_the_packages_settling(default_run):
    box = dl.ShutTheBox(max_score_to_win=3)
    stored = pd.read_csv(default_run[0] / layout.CULLING)
    tally = dl.game_space(box).assign(
        Occurrences=stored.Occurrences, TimesWin=stored.TimesWin, InPlay=stored.CulledInRound.isna()
    )
    assert dl.read_strategy(default_run[0] / layout.OPTIMISED, box) == dl.settle(box, tally)
    assert set(stored.CulledInRound.dropna()) == {1, 2, 3, 4}


@pytest.mark.slow
def test_the_audit_repeats_part_4_to_the_last_game(default_run, tmp_path):
    run(tmp_path, "5_audit", reruns=0)
    part_4 = Folder(default_run[0]).summary("4_final_run")["figures"]
    assert part_4.items() <= Folder(tmp_path).summary("5_audit")["figures"].items()


def test_the_report_needs_no_network(default_run):
    pages = list(default_run[0].rglob("*.html"))
    pages.remove(default_run[0] / "advisor.html")
    assert len(pages) == 5
    for page in pages:
        html = page.read_text("utf-8")
        assert "<script" not in html and "<link" not in html and str(default_run[0]) not in html
        for link in re.findall(r'(?:href|src)="(?!https:|data:)([^"#]*)', html):
            assert (page.parent / unquote(link)).is_file()
        assert 'src="http' not in html
        assert html.count("</pre></div>\n</details>") == html.count("<summary>Answer")
        assert page.stem == "index" or "<summary>Answer" in html
        assert all(re.search(r'alt="\w[^"]{15}', image) for image in re.findall("<img[^>]*", html))


def test_the_report_opens_with_what_the_run_holds_and_counts_that_add_up(default_run):
    text = BeautifulSoup((default_run[0] / "index.html").read_text("utf-8"), "html.parser").text
    assert "Corke" in text and "as few tiles as you can" in text
    assert "easier rule than usual" in text and "The other 1 " not in text
    assert "Walz" not in text and "Orchard" not in text
    counts = re.search(
        r"Of the (\d+) .* (\d+) agree.* (\d+) differ. That leaves (\d+)", text
    ).groups()
    whole, *parts = map(int, counts)
    card = pd.read_csv(default_run[0] / "scorecard.csv")
    assert whole == sum(parts) == len(card)
    assert card.Source.notna().all() and all(source in text for source in card.Source)


def test_each_figure_is_a_file_and_no_path_is_given_away(default_run):
    out = default_run[0]
    stem = "figures/1_game_space-01-the-rivals-for-a-first-roll-of-7"
    assert (out / f"{stem}.svg").read_text("utf-8").count("<path") > 40
    assert len(list(out.glob("figures/*.png"))) == len(list(out.glob("figures/*.svg"))) == 10
    for path in out.glob("notebooks/*.ipynb"):
        assert not re.search(rf"{out.parent}|{ROOT}|<svg", path.read_text("utf-8"))


@pytest.mark.slow
def test_other_parameters(tmp_path):
    settings = {"tiles": 10, "max_score_to_win": 0, "raven": 5, "one_die": "low_sum"}
    printed = run(tmp_path, games="2e5", boosts="20,100", reruns=3, **settings)
    assert "63.1357%" in printed and "other rules" in printed and "8,599" not in printed
    assert "Rules in 1_game_space: Tiles 1 to 10" in printed
    *lines, _ = printed.splitlines()[1:]  # but for the two that give the folder
    assert len(lines) <= 38 and max(map(len, lines)) <= 100
    assert len(pd.read_csv(tmp_path / "scorecard.csv")) > 20
    assert (tmp_path / "index.html").read_text("utf-8").count("<img") == 2  # chosen by their titles
    assert (tmp_path / "house_rules_card.pdf").read_bytes().count(b"/Type /Page ") == 1
    assert Folder(tmp_path).steps()["3_culling"]["parameters"]["boosts"] == [20, 100]


@pytest.mark.slow
def test_ten_games_no_boosts_and_a_strategy_file(tmp_path):
    box, path = dl.ShutTheBox(max_score_to_win=3), tmp_path / "<b>mine & *yours*.csv"
    rows = dl.solve(box, worst=True).strategy.rows().query("Reachable and StrategyCount > 1")
    path.write_bytes(layout.to_csv(layout.OPTIMISED, box, rows))
    out, few = tmp_path / "run", {"games": 10, "boosts": "none", "boost_to": 0, "exceptions": 0}
    printed = run(
        out, "shut-the-box", alpha=1, reruns=0, strategy_file=path, max_score_to_win=3, **few
    )
    assert re.search(r"Random play wins .* too few games", printed)
    rows = pd.read_csv(out / layout.RANDOM_PLAY)
    assert list(rows.WinRate.isna()) == list(rows.Occurrences == 0)
    assert str(tmp_path) not in (out / "notebooks/4_final_run.ipynb").read_text("utf-8")
    assert 'href="../house_rules_card.pdf"' in (out / "notebooks/6_house_rules.html").read_text(
        "utf-8"
    )
    assert re.search(rf"your strategy file +{dl.evaluate(box, 'worst'):.4%}", printed)
    final = dl.read_strategy(out / layout.FINAL, box)
    assert dl.evaluate(box, final) == pytest.approx(dl.evaluate(box, "worst"))
    assert "<b>mine" not in (out / "notebooks/5_audit.html").read_text("utf-8")


@pytest.mark.slow
def test_a_log_with_a_choice_of_dice_and_without_a_losing_roll(tmp_path):
    log, out = tmp_path / "evening.csv", tmp_path / "run"
    won, unfinished = "1,,one die\n1,6,1+2+3\n", "2,,2 dice\n2,5,2+3\n"
    log.write_text(f"Game,Roll,Shut\n{won}{unfinished}")
    rules = {"tiles": 3, "one_die": "low_sum", "one_die_optional": True}
    run(out, "luck_and_skill", log_file=log, goal=12, games=300, **rules)
    page = (out / "notebooks/luck_and_skill.html").read_text("utf-8")
    assert "1 of the 2 games lack their last roll" in page and str(tmp_path) not in page
    summary = Folder(out).summary("luck_and_skill")
    assert summary["parameters"]["log_file"] == "evening.csv"
    assert summary["figures"]["mean_luck_a_game"] is None  # that of the win alone would flatter


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-p tyles 10", "Did you mean 'tiles'?"),
        ("orchard -p tiles 10", "belongs to 1_game_space"),
        ("orchid", "Did you mean 'orchard'?"),
        ("-p boosts 1,000", "ambiguous"),
        ("-p alpha 2", "from 0 to 1"),
        ("-p alpha -1e-3", "from 0 to 1"),
        ("-p tiles 40", "the limit"),
        ("-p tiles 18", "the limit for DataFrames and files"),
        ("-p fruit 1000", "the limit"),
        ("-p max_score_to_win 45", "never offers a choice"),
        ("-p one_die low_sum -p one_die_optional true", "6_house_rules"),
        ("-p engine counts", "Unknown parameter 'engine'"),
        ("-p strategy_file nowhere.csv", "no such file"),
        (f"5_audit -p strategy_file {ROOT}/data/{layout.OPTIMISED}", "Set max_score_to_win to 0"),
        ("-p seed 1 -p seed 2", "set twice"),
        ("-p run_dir here", "--out"),
    ],
)
def test_refusals_are_one_line_and_start_nothing(arguments, message, tmp_path, capsys):
    assert main(["run", *arguments.split(), "--out", str(tmp_path / "new")]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not (tmp_path / "new").exists()


@pytest.mark.slow
def test_the_results_are_the_same_on_one_core(default_run, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    run(tmp_path, "2_random_play")
    name = layout.RANDOM_PLAY
    assert (tmp_path / name).read_bytes() == (default_run[0] / name).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["Ctrl-C", "failure"])
def test_side_by_side_notebooks_all_stop(ending, tmp_path):
    notebook(tmp_path / "notebooks/orchard/1_strategies.ipynb", "a = 1")
    for name in "one", "two":
        spin = (
            f"open('{name}', 'w')\nimport os\nwhile True: assert not os.path.exists('{name}.stop')"
        )
        notebook(tmp_path / f"notebooks/pub/{name}.ipynb", "a = 1", spin)
    process = start("run", "pub", cwd=tmp_path, env=os.environ | {"NUMBA_NUM_THREADS": "2"})
    wait_for(lambda: (tmp_path / "one").exists() and (tmp_path / "two").exists())
    kernels = kernels_of(process)
    if ending == "Ctrl-C":
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[1] == "dicelab: interrupted.\n"
    else:
        (tmp_path / "two.stop").touch()
        assert process.communicate(timeout=120)[1].startswith("dicelab: two failed")
    assert process.returncode == (130 if ending == "Ctrl-C" else 1)
    assert len(kernels) == 2 and all(map(gone, kernels))


def papermill(name, folder, **parameters):
    path, flags = catalogue.path_of(name), options(**{"run_dir": folder} | parameters)
    command = [sys.executable, "-m", "papermill", path, folder / "out.ipynb", *flags]
    env = os.environ | {"JPY_SESSION_NAME": "x"}  # as from a terminal or a cell in JupyterLab
    return subprocess.run(command, capture_output=True, text=True, cwd=folder, env=env)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"games": "100.000"}, "may have been 100.000"),
        ({"run_dir": "2026_12_25"}, "papermill has -r"),
        ({"gmaes": 10}, "Did you mean 'games'?"),
    ],
)
def test_what_papermill_has_mangled_is_refused(given, message, tmp_path):
    refused = papermill("2_random_play", tmp_path, **given)
    assert refused.returncode != 0 and message in refused.stderr
