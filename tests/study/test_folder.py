"""Run folders: what is saved, and when it is stale."""

import ntpath
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT

import dicelab as dl
from dicelab.articles import layout
from dicelab.articles.replication import Run
from dicelab.files.disk import sole_writer
from dicelab.study import tidy
from dicelab.study.folder import Folder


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


def test_a_notebook_does_not_read_the_manifest_while_another_replaces_it(tmp_path):
    part_1(tmp_path)
    with ThreadPoolExecutor(1) as thread:
        with Folder(tmp_path).taking_turns():
            opening = thread.submit(Run, "2_random_play", run_dir=tmp_path)
            assert wait([opening], timeout=1).not_done
        assert opening.result().rules == dl.ShutTheBox(5)


def test_a_damaged_summary_is_named(tmp_path):
    part_1(tmp_path)
    (tmp_path / "summaries/1_game_space.json").write_text("{")
    with pytest.raises(ValueError, match=r"1_game_space\.json is missing or damaged"):
        part_2(tmp_path)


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
