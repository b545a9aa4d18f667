"""Parameters, run folders and verdicts."""

import copy
import ntpath
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT

import dicelab as dl
from dicelab.articles import layout
from dicelab.articles.replication import PARTS, Run
from dicelab.articles.scorecard import scorecard
from dicelab.files.disk import sole_writer
from dicelab.study import check, tidy
from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue


def clean(name, typed):
    return catalogue.owners(name)[0].clean({name: typed})[name]


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        *(
            ("games", typed, 5_000_000)
            for typed in ("5e6", 5e6, "5_000_000", "5,000,000", " 5000000")
        ),
        *(("boosts", typed, [50, 500]) for typed in ("50,500", "[50, 500]", "50 500", (50, 5e2))),
        *(("boosts", typed, []) for typed in ("", "none", None, "[]", [])),
        ("boosts", 50, [50]),
        ("boosts", "50,500,1e3", [50, 500, 1000]),
        ("one_die_optional", "false", False),
        ("one_die_optional", "TRUE", True),
        ("max_tiles_per_move", "None", None),
        ("alpha", "1e-2", 0.01),
        ("seed", "12345678901234567891", 12345678901234567891),
    ],
)
def test_values_mean_what_they_say(name, typed, meant):
    assert clean(name, typed) == meant


@pytest.mark.parametrize(
    ("name", "typed"),
    [
        *(("boosts", typed) for typed in ("1,000", "50,1,000", "2,500", "50,x", "-5")),
        *(("games", typed) for typed in ("5,00", "0", "2.5", "5.000", "1e99", "inf", True, "")),
        ("alpha", "5"),
        ("alpha", "0,05"),
        ("one_die_optional", "maybe"),
        ("test", "zed"),
    ],
)
def test_doubtful_values_are_refused(name, typed):
    with pytest.raises(ValueError, match=name):
        clean(name, typed)


def part_1(folder, tiles=5):
    run = Run("1_game_space", tiles=tiles, run_dir=str(folder))
    run.save({}, {layout.GAME_SPACE: dl.game_space(run.rules)})


def part_2(folder):
    run = Run("2_random_play", run_dir=str(folder))
    run.save({}, {layout.RANDOM_PLAY: dl.tally(run.rules, games=100)})


def test_a_later_part_follows_part_1s_rules_and_names_what_is_stale(tmp_path):
    part_1(tmp_path)
    with pytest.raises(ValueError, match="2_random_play has not been run"):
        Run("3_culling", run_dir=tmp_path)
    part_2(tmp_path)
    assert Run("3_culling", run_dir=tmp_path).rules == dl.ShutTheBox(5)
    part_1(tmp_path, tiles=6)
    with pytest.raises(ValueError, match="Rerun 2_random_play"):
        Run("3_culling", run_dir=tmp_path)
    (tmp_path / layout.GAME_SPACE).write_text("edited")
    with pytest.raises(ValueError, match="Rerun 1_game_space"):
        Run("2_random_play", run_dir=tmp_path)


def test_results_are_not_saved_over_inputs_that_changed_meanwhile(tmp_path):
    part_1(tmp_path)
    run = Run("2_random_play", run_dir=tmp_path)
    part_1(tmp_path, tiles=6)
    with pytest.raises(ValueError, match="rerun meanwhile"):
        run.save({})


def test_an_empty_folder_gets_the_shipped_run(tmp_path, capsys):
    assert Run("4_final_run", run_dir=tmp_path).article_rules
    assert "copied in from data/" in capsys.readouterr().out


def test_nothing_of_the_users_or_ours_is_overwritten(tmp_path):
    (tmp_path / layout.GAME_SPACE).write_text("from R")
    with pytest.raises(ValueError, match="is not from this run"):
        part_1(tmp_path)
    assert (tmp_path / layout.GAME_SPACE).read_text() == "from R"
    with pytest.raises(ValueError, match="never written"):
        part_1(ROOT / "data")
    with sole_writer(tmp_path / "busy"), pytest.raises(ValueError, match="Another run"):
        part_1(tmp_path / "busy")


SHIPPED = {name: Folder(ROOT / "data").summary(name) for name in PARTS}


def verdicts(change=None, spread=None):
    summaries = copy.deepcopy(SHIPPED)
    if spread:
        summaries["5_audit"] = summaries["3_culling"] | {"figures": {}, "spread": spread}
    if change:
        notebook, section, values = change
        summaries[notebook][section].update(values)
    return scorecard(summaries).set_index("Figure")


def test_verdicts_are_computed():
    card = verdicts().Verdict
    assert (card["States"], card["Random play wins"]) == ("equal", "differs")
    assert card["Rivalries undecided"] == "not judged from one run"
    assert verdicts(("1_game_space", "figures", {"states": 507})).Verdict["States"] == "differs"
    other = verdicts(("1_game_space", "rules", {"tiles": 10})).loc["States"]
    assert (other.Article, other.Verdict) == ("", "other rules")
    few = verdicts(("2_random_play", "parameters", {"games": 10})).Verdict
    assert few["Random play wins"] == few["Rivalries undecided"] == "too few games"


def test_it_is_his_figure_that_is_compared_with_the_reruns():
    spread = {
        "undecided": list(range(200, 300)),
        "unreachable_states": [35] * 90 + [41] * 4 + [45] * 6,
        "rare_rows": list(range(1160, 1260)),
        "final_rate": [0.1704] + [0.171, 0.172, 0.173] * 33,
        "state_2345679": ["reachable"] * 100,
    }
    card = verdicts(spread=spread)[["Verdict", "Reruns as extreme", "Note"]].T.to_dict("list")
    assert card["Unreachable states"] == ["his fits our reruns", "10.0%", ""]
    assert card["Rivalries undecided"][:2] == ["differs", "0.0%"]
    assert card["Chosen strategy wins"][:2] == ["equal", "100.0%"]
    closely = card["Chosen strategy wins, to two more digits"]
    assert closely == ["differs", "1.0%", card["Rivalries undecided"][2]]
    assert card["Rows used under 1,000 times"][2] == "our own run lies outside that range"
    assert card["State 2345679"][0] == "equal" and "Rows that remain" not in card


def test_other_settings_or_a_few_reruns_judge_nothing():
    for change, reruns in (("3_culling", "parameters", {"boosts": [50]}), 100), (None, 39):
        card = verdicts(change, {"unreachable_states": [41] * reruns})
        assert card.Verdict["Unreachable states"] == "not judged from one run"


def test_a_state_that_is_never_reached_is_called_so():
    for reach, said in ("unreachable", True), ("reachable", False):
        card = verdicts(("4_final_run", "figures", {"reach_3569": reach}))
        assert ("never goes there" in card.Note["Uses of state 3569 with a 2"]) == said


def test_a_notebook_does_not_read_the_manifest_while_another_replaces_it(tmp_path):
    part_1(tmp_path)
    with ThreadPoolExecutor(1) as thread:
        with Folder(tmp_path).taking_turns():
            opening = thread.submit(Run, "2_random_play", run_dir=tmp_path)
            assert wait([opening], timeout=1).not_done
        assert opening.result().rules == dl.ShutTheBox(5)


def test_a_check_compares_dicts_and_lengths_too():
    check("Figures", {"rows": 5, "state": "S1"}, {"rows": 5, "state": "S1"})
    for ours, exact in ({"a": 1}, {"a": 2}), ({"a": "x"}, {"a": "y"}), ([1], [1, 1]):
        with pytest.raises(AssertionError, match="Figures"):
            check("Figures", ours, exact)


def test_a_damaged_summary_is_named(tmp_path):
    part_1(tmp_path)
    (tmp_path / "summaries/1_game_space.json").write_text("{")
    with pytest.raises(ValueError, match=r"1_game_space\.json is missing or damaged"):
        part_2(tmp_path)


def test_a_check_says_what_disagreed():
    check("Wins", [50, 5], [0.5, 0.5], games=[100, 10])
    with pytest.raises(AssertionError, match=r"Wins: 95 in 100 does not fit 0\.5"):
        check("Wins", [5, 95], 0.5, games=[10, 100])
    with pytest.raises(AssertionError, match="Sums: nan does not fit 1"):
        check("Sums", float("nan"), 1)


def test_rows_are_shown_in_their_own_games_words():
    assert tidy(dl.mistakes(dl.Orchard(2, 2, 1), "emptiest")).Best.iloc[0].startswith("tree ")
    advice = tidy(dl.solve(dl.ShutTheBox()).advise((1, 2, 3, 4), 3))
    assert list(advice.Move) == ["3", "1+2"] and list(advice.Best) == [True, False]


def test_clearing_works_again_after_a_file_would_not_go(tmp_path, monkeypatch):
    def locked(path, **_):
        if path.suffix == ".csv":
            raise PermissionError(path)

    part_1(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr("pathlib.Path.unlink", locked)
        Folder(tmp_path).clear()
    Folder(tmp_path).clear()
    part_1(tmp_path, tiles=6)
    assert Folder(tmp_path).steps()["1_game_space"]["rules"]["tiles"] == 6


def test_other_rules_make_a_later_part_stale_though_the_files_are_the_same(tmp_path):
    part_1(tmp_path)
    part_2(tmp_path)
    before = (tmp_path / layout.GAME_SPACE).read_bytes()
    run = Run("1_game_space", tiles=5, max_tiles_per_move=5, run_dir=tmp_path)
    run.save({}, {layout.GAME_SPACE: before})
    with pytest.raises(ValueError, match="Rerun 2_random_play"):
        Folder(tmp_path).check("2_random_play")


def test_a_rate_is_within_sampling_error_up_to_two_standard_errors():
    # About 7% is 6.5% to 7.5%, and two runs of five million differ by up to 0.032 points.
    for rate, verdict in (0.0753, "within sampling error"), (0.0754, "differs"):
        card = verdicts(("2_random_play", "figures", {"random_rate": rate}))
        assert card.Verdict["Random play wins"] == verdict


def test_a_link_changes_with_its_file(tmp_path):
    run, links = Run("1_game_space", run_dir=tmp_path), set()
    for content in b"one", b"two":
        run.save({}, {"card.pdf": content})
        links.add(link := run.link("card.pdf"))
        assert Path(link.partition("(")[2][:-1]).read_bytes() == content
    assert len(links) == 2
    own = pd.DataFrame({"Left": ["yes"], "Open": [3], "Tree": [2], "Best": [1]})
    assert tidy(own).to_numpy().tolist() == [["yes", 3, 2, 1]]


def test_a_link_to_another_drive_is_the_plain_path(tmp_path, monkeypatch):
    run = Run("1_game_space", run_dir=tmp_path)
    run.save({}, {"card.pdf": b"one"})
    monkeypatch.setattr("os.path.relpath", lambda path: ntpath.relpath("Z:/runs", "C:/notebooks"))
    assert run.link("card.pdf").startswith(f"[card.pdf]({tmp_path}/linked/")
