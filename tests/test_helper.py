"""The small file that the replication stands on, held to the package, which shares no code."""

import ast
import random
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT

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
    assert len(source.splitlines()) <= 150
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
