"""The small file that the replication stands on, held to the package, which shares no code."""

import ast
import random
import re
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT
from numba import njit

import dicelab as dl
from dicelab import helper
from dicelab.articles import layout
from dicelab.study import agrees

CORKES = dl.ShutTheBox(max_score_to_win=3)


def house_rules(seed):
    rng = random.Random(seed)
    return dl.ShutTheBox(
        tiles=rng.randint(3, 10),
        dice=rng.randint(1, 3),
        sides=rng.randint(3, 6),
        max_score_to_win=rng.randint(0, 3),
        max_tiles_per_move=rng.choice([None, 2, 3]),
        one_die=rng.choice(["never", "low_sum", "high_shut", "last_tile"]),
    )


def through_corkes_file(box, folder):
    path = folder / layout.GAME_SPACE
    path.write_bytes(layout.to_csv(layout.GAME_SPACE, box, dl.game_space(box)))
    return helper.read_rows(path)


@pytest.mark.parametrize("seed", range(16))
def test_tallies_and_boosts_fit_the_exact_tally_under_house_rules(seed, tmp_path):
    box = house_rules(seed)
    rows = through_corkes_file(box, tmp_path)
    # Take some rivals out of play, as a culling would, and shuffle the rows.
    rng = np.random.default_rng(seed)
    rows["InPlay"] = ~rows.RivalGroup.duplicated() | (rng.random(len(rows)) < 0.5)
    truth = dl.exact_tally(box, rows)
    tally = helper.play(rows.sample(frac=1, random_state=seed), 250_000, seed).sort_index()
    assert agrees(tally.Occurrences, 250_000, truth.UsesPerGame)
    assert agrees(tally.TimesWin, tally.Occurrences, truth.WinRate)

    boosted = helper.boost(tally, 300, seed)
    assert boosted.Occurrences[rows.InPlay].min() >= 300
    assert not boosted.Occurrences[~rows.InPlay].any()
    assert agrees(boosted.TimesWin, boosted.Occurrences, truth.WinRate)
    lacking = (300 - tally.Occurrences[rows.InPlay]).clip(lower=0).sum()
    assert boosted.Occurrences[rows.Outcome != "Undetermined"].sum() == 250_000 + lacking
    assert tally.Occurrences[rows.Open == box.full].sum() == 250_000  # it is left as it was


def test_a_table_may_leave_out_what_its_play_never_reaches_but_nothing_else():
    rows = dl.solve(CORKES).strategy.rows().query("Reachable").assign(InPlay=True)
    tally = helper.play(rows, 100_000, 1)
    assert agrees(tally.TimesWin[tally.Open == CORKES.full].sum(), 100_000, dl.evaluate(CORKES))
    after_a_9 = rows.Open == (1, 2, 3, 4, 5, 6, 7, 8)
    for left_out in after_a_9, after_a_9 & (rows.TotalRolled == 7):
        with pytest.raises(ValueError, match="no row in play"):
            helper.play(rows[~left_out], 10_000, 1)


def edited(folder, edit):
    """The rows of GameSpace.csv, after an edit to its text."""
    path = folder / "edited.csv"
    path.write_text(edit((ROOT / "data" / layout.GAME_SPACE).read_text()))
    return helper.read_rows(path)


def without(start):
    return lambda text: re.sub(f"(?m)^{start}.*\n", "", text)


FULL_BOX = "S506,123456789,1,2,3,4,5,6,7,8,9,"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda _: dl.game_space(CORKES).to_csv(), "has no column X1"),
        (lambda text: text.replace(",", ";"), "with commas between"),
        (lambda text: text + "Total" + "," * 29 + "5\n", "index is 8599, as its Outcome"),
        (lambda text: text.replace("Win", "win"), "its Outcome is not one of"),
        (lambda text: text.replace("Loss", "Undetermined"), "shuts no tile"),
        (lambda text: text.replace(f"{FULL_BOX}2,", f"{FULL_BOX},"), "its TotalRolled"),
        (without(f"{FULL_BOX}2,"), r"8, 9\) run from 3 to 12, which dice of 6 sides"),
        (without(f"{FULL_BOX}12,"), r"8, 9\) run from 2 to 11"),
        (without(FULL_BOX), "no row in play"),
    ],
)
def test_a_file_that_cannot_be_played_rightly_gets_a_sentence(edit, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        helper.play(edited(tmp_path, edit), 20_000, 1)


@pytest.mark.parametrize(
    "edit", [lambda text: text + "," * 29 + "\n", lambda text: "\ufeff" + text + "\n\n"]
)
def test_an_ordinary_file_plays_like_a_clean_one(edit, tmp_path):
    clean, saved = (helper.play(edited(tmp_path, one), 20_000, 1) for one in (str, edit))
    assert saved.TimesWin.tolist() == clean.TimesWin.tolist()


def test_no_rows_lead_the_loop_outside_its_arrays(monkeypatch):
    monkeypatch.setattr(helper, "play_games", njit(boundscheck=True)(helper.play_games.py_func))
    clean = dl.game_space(dl.ShutTheBox(3, dice=1, sides=3)).astype(object).assign(InPlay=True)
    tiles = [(), (1,), (1, 2), (1, 2, 3), (2, 2, 2, 2, 2), (7,)]
    wrong = {"Open": tiles, "Left": tiles, "TotalRolled": [-1, 0, 1, 2, 9, np.nan]}
    wrong["Outcome"] = ["Win", "Loss", "Undetermined"]
    rng, played = random.Random(1), 0
    for _ in range(300):
        rows = clean.copy()
        for column in rng.choices(list(wrong), k=rng.randint(1, 3)):
            rows.at[rng.randrange(len(rows)), column] = rng.choice(wrong[column])
        with suppress(ValueError):  # an IndexError is not one
            helper.boost(helper.play(rows, 300, 1), 50, 1)
            played += 1
    assert 20 < played < 280


def test_a_boost_leaves_its_tally_as_it_was():
    tally = helper.play(dl.game_space(dl.ShutTheBox(3)).assign(InPlay=True), 10, 1)
    before = tally.copy()
    helper.boost(tally, 50, 1)
    pd.testing.assert_frame_equal(tally, before)


def test_a_copy_can_be_imported_under_one_name_and_then_another(tmp_path):
    (lesson := tmp_path / "lesson").mkdir()
    shutil.copy(helper.__file__, lesson)
    play = f"h.play(h.read_rows({str(ROOT / 'data' / layout.GAME_SPACE)!r}), 9, 1)"
    for name, folder in ("lesson.helper", tmp_path), ("helper", lesson):
        code = f"import {name} as h; {play}"
        subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)


def test_a_seed_gives_the_same_games_and_each_stage_has_dice_of_its_own():
    rows = helper.read_rows(ROOT / "data" / layout.GAME_SPACE)

    def first_rolls(rows, seed):
        tally = helper.play(rows, 1, seed)
        return tally.TotalRolled[(tally.Open == CORKES.full) & (tally.Occurrences > 0)].item()

    chosen = rows.assign(InPlay=~rows.RivalGroup.duplicated())
    at_random, again, by_choice = (
        [first_rolls(r, s) for s in range(8)] for r in (rows, rows, chosen)
    )
    assert at_random == again != by_choice and len(set(at_random)) > 1


def test_two_boosts_of_the_same_rows_do_not_share_their_dice():
    rows = dl.game_space(dl.ShutTheBox(4)).assign(InPlay=True, TimesWin=0)
    first, later = (helper.boost(rows.assign(Occurrences=n), n + 200, 1) for n in (0, 200))
    assert first.TimesWin.tolist() != later.TimesWin.tolist()


def test_memory_does_not_grow_with_the_games():
    rows = dl.game_space(dl.ShutTheBox(3)).assign(InPlay=True)
    peaks = []
    for games in 1, 2 * helper.CHUNK, 20 * helper.CHUNK:  # the first may compile
        tracemalloc.start()
        helper.play(rows, games, 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_it_is_short_and_imports_nothing_of_ours():
    source = Path(helper.__file__).read_text("utf-8")
    assert len(source.splitlines()) <= 180
    lines = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    imported = {ast.unparse(line).split()[1] for line in lines}
    assert imported == {"os", "typing", "numpy", "pandas", "numba", "tqdm"}


ALONE = """
import _thread, sys, threading
sys.modules["dicelab"] = None  # so that importing it fails
import helper
rows = helper.read_rows("GameSpace.csv")
print(helper.play(rows, 100_000, 1).query("Outcome == 'Win'").Occurrences.sum())
threading.Timer(0.2, _thread.interrupt_main).start()
try:
    helper.play(rows, 10**14, 1)
except KeyboardInterrupt:
    print("stopped")
"""


def test_it_runs_from_an_empty_folder_and_hears_ctrl_c(tmp_path):
    for file in helper.__file__, ROOT / "data" / layout.GAME_SPACE:
        shutil.copy(file, tmp_path)
    printed = subprocess.check_output([sys.executable, "-c", ALONE], cwd=tmp_path, timeout=300)
    wins, stopped = printed.split()
    assert agrees(int(wins), 100_000, dl.evaluate(CORKES, "random")) and stopped == b"stopped"
