"""What people have stored with earlier releases. Nothing in tests/stored is ever renewed."""

import json
import os
import pickle
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import ROOT, dicelab
from sample_games import pig, threes
from stored_games import READ as READINGS
from stored_games import games

import dicelab as dl
from dicelab.articles import Run, layout
from dicelab.articles.scorecard import scorecard
from dicelab.runner.cli import main
from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue
from dicelab.study.ipynb.notebook import read

STORED = ROOT / "tests/stored"
RESULTS = STORED / "results_1"
VALUES = json.loads((RESULTS / "values.json").read_text())


@pytest.mark.parametrize("name", VALUES)
def test_pickled_solutions_and_strategies_open_whole(name):
    stored = pickle.loads((RESULTS / f"{name}.pickle").read_bytes())
    best, game = stored["solution"], stored["solution"].rules
    values = VALUES[name]
    assert dl.evaluate(game, best.strategy, best.objective) == pytest.approx(values["best"])
    assert best.value_at(game.position(game.table.start)) == pytest.approx(values["best"])
    assert dl.evaluate(game, stored["strategy"]) == pytest.approx(values["mixed"])
    assert dl.evaluate(games()[name], stored["strategy"].rows()) == pytest.approx(values["mixed"])
    assert best.aim == dl.solve(games()[name]).aim


def pickles():
    for folder in sorted(STORED.glob("pickles_*")):
        for kind, readings in json.loads((folder / "readings.json").read_text()).items():
            yield pytest.param(folder, kind, readings, id=f"{folder.name}-{kind}")


@pytest.mark.parametrize(("folder", "kind", "readings"), list(pickles()))
def test_every_kind_of_result_reads_as_it_did_in_its_own_release(folder, kind, readings):
    results = pickle.loads((folder / f"{kind}.pickle").read_bytes())
    assert results.keys() == readings.keys()
    for name, result in results.items():
        assert repr(result)
        assert READINGS[kind](result) == pytest.approx(readings[name], nan_ok=True), name


@pytest.mark.slow
@pytest.mark.parametrize("name", ["2_random_play", "3_culling", "4_final_run"])
def test_each_part_runs_from_an_earlier_releases_folder(name, tmp_path):
    folder = Folder(shutil.copytree(STORED / "format_1", tmp_path / "run"))
    before = folder.steps()
    command = [sys.executable, "-m", "papermill", catalogue.path_of(name), tmp_path / "out.ipynb"]
    subprocess.run([*command, "-p", "run_dir", folder.path], check=True, capture_output=True)
    folder.check(name)
    after = folder.steps()[name]
    assert after["rules"] == before[name]["rules"] and after["outputs"] != before[name]["outputs"]


# For each of 3.0.0's notebooks, parameters with which it is quick.
SMALL = {
    "orchard": "trees 2 fruit 2 games 1000",
    "shut-the-box": "games 20000 boosts 20,40 boost_to 20 reruns 2 exceptions 1 tries 20",
    "start_here": "tiles 5",
    "advisor": "",
    "speed": "repeats 1",
    "farkle": "goal 600 pig_goal 10",
    "learning": "tiles 5 games 1000 seeds 1",
    "luck_and_skill": "goal 12 games 300",
    "match": "tiles 6 players 3 rounds 2 limit 8",
    "variants": "tiles 5",
    "when_to_stop": "goal 12",
    "which_test": "reruns 2 big_tiles 6 big_reruns 1",
    "why_fullest": "checked_fruit 2 big_trees 2 big_fruit 3",
    "yahtzee": "games 100",
    "your_own_game": "goal 12 games 10000",
}


@pytest.mark.slow
@pytest.mark.parametrize("study", SMALL)
def test_a_copy_of_a_released_notebook_still_runs(study, tmp_path):
    copy = shutil.copytree(STORED / "notebooks_3.0.0", tmp_path / "copy")
    words = SMALL[study].split()
    pairs = zip(words[::2], words[1::2], strict=True)
    done = dicelab("run", study, *(word for pair in pairs for word in ("-p", *pair)), cwd=copy)
    assert done.returncode == 0, done.stderr
    executed = list(copy.glob("runs/*/notebooks/*.ipynb"))
    assert executed
    for path in executed:  # it was the copy that ran, and not today's notebook of that name
        (released,) = copy.glob(f"notebooks/**/{path.name}")
        assert read(path).sources("code")[-1] == read(released).sources("code")[-1]
        assert read(path).sources("markdown") == read(released).sources("markdown")


READ = """
import json, sys, pandas as pd, dicelab as dl
from stored_games import games
found = {}
for name, game in games().items():
    tally, rows, log = (pd.read_csv(f"{sys.argv[1]}/{name}_{kind}.csv") for kind in sys.argv[2:])
    assert dl.boost(game, dl.cull_round(tally), 900).Occurrences.sum() > tally.Occurrences.sum()
    graded = dl.grade(game, log)
    found[name] = {
        "best": dl.evaluate(game),
        "mixed": dl.evaluate(game, rows),
        "settled": dl.evaluate(game, dl.settle(game, tally)),
        "cost": graded.Cost.sum(),
        "luck": graded.Luck.sum(),
    }
print(json.dumps(found))
"""


@pytest.mark.parametrize("order_of_sets", ["2", "3"])
def test_tallies_rows_and_logs_open_whole_in_a_new_process(order_of_sets):
    env = os.environ | {"PYTHONHASHSEED": order_of_sets, "PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-c", READ, RESULTS, "tally", "rows", "log"]
    found = json.loads(subprocess.check_output(command, env=env))
    assert found == {name: pytest.approx(values) for name, values in VALUES.items()}


def test_its_run_folder_opens_whole(tmp_path):
    folder = Folder(shutil.copytree(STORED / "format_1", tmp_path / "run"))
    folder.check("4_final_run")
    run = Run("5_audit", run_dir=folder.path)
    assert pd.read_csv(run.path(layout.RANDOM_PLAY)).Occurrences.sum() > 10_000
    strategy = dl.read_strategy(run.path(layout.OPTIMISED), run.rules)
    stored = folder.summary("3_culling")["figures"]["culled_exact"]
    assert dl.evaluate(run.rules, strategy) == pytest.approx(stored)
    assert len(scorecard({name: folder.summary(name) for name in folder.steps()})) == 13

    (folder.path / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(ValueError, match="newer dicelab"):
        folder.steps()


def test_its_sweep_opens_and_is_left_as_it_is(tmp_path, capsys):
    out = shutil.copytree(STORED / "sweep_1", tmp_path / "sweep")
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    for row in pd.read_csv(out / "results.csv").itertuples():
        Folder(out / row.run).check("1_game_space")
        assert Folder(out / row.run).summary("1_game_space")["figures"]["rows"] == row.rows

    for options, message in ([], "holds a sweep already"), (["--resume"], "Another dicelab"):
        assert main(["sweep", str(STORED / "sweep_1.yml"), "--out", str(out), *options]) == 2
        assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == before


@pytest.mark.parametrize("game", [dl.ShutTheBox(5), dl.Orchard(2, 2), pig(8), threes(2)], ids=repr)
def test_results_can_be_pickled(game):
    best = dl.solve(game)
    fixed = dl.solve(game, fixed={1: "random"} if game.players == 2 else None)
    results = (
        best,
        fixed,
        dl.cull(game, 99, [9]),
        dl.learn(game, games=9),
        dl.simulate(game, games=9),
    )
    back = pickle.loads(pickle.dumps(results))
    position, roll = dl.game_space(game).iloc[-1][list(game.columns[:2])]
    assert back[0].advise(position, roll).equals(best.advise(position, roll))
    assert [one.strategy for one in back] == [one.strategy for one in results]


@pytest.mark.parametrize("kind", ["race", "match"])
def test_a_result_of_3_0_0_must_be_solved_again_before_it_is_played(kind):
    stored = pickle.loads((STORED / f"pickles_3.0.0/{kind}.pickle").read_bytes())["fixed"]
    with pytest.raises(ValueError, match="Solve it again"):
        dl.play(stored)
