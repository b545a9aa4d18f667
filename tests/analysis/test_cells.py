"""Rows that have been through a file are matched by what they say."""

import io

import pandas as pd
import pytest
from helpers import through_a_file
from sample_games import short_pig, threes

import dicelab as dl
from dicelab.analysis.cells import written


@pytest.mark.parametrize("name", [int, "{:03}".format, lambda total: total + 0.1 + 0.2])
def test_a_saved_tally_is_matched_by_what_it_says(name):
    tally = dl.tally(short_pig(name=name), games=100_000)
    value = dl.evaluate(short_pig(name=name), dl.settle(short_pig(name=name), tally))
    swapped = short_pig(order=-1, name=name)
    saved = through_a_file(tally)
    assert dl.evaluate(swapped, dl.settle(swapped, saved)) == pytest.approx(value, abs=1e-3)
    assert value > 7.5
    for game, rows in (short_pig(40, name=name), saved), (swapped, saved.drop(columns="Move")):
        with pytest.raises(ValueError, match="do not belong"):
            dl.settle(game, rows)


def test_a_boxs_tally_needs_only_its_numbers_but_must_have_its_rules():
    box = dl.ShutTheBox(6, one_die="low_sum", one_die_optional=True)
    tally = dl.tally(box, games=10_000)
    numbers = tally[["StrategyNum", "RivalGroup", "Occurrences", "TimesWin"]]
    for rows in tally, numbers:
        assert dl.settle(box, through_a_file(rows)) == dl.settle(box, tally)
    for other in dl.ShutTheBox(6, max_score_to_win=3), dl.ShutTheBox(6, max_tiles_per_move=2):
        with pytest.raises(ValueError, match="do not belong"):
            dl.settle(dl.ShutTheBox(6), through_a_file(dl.tally(other, games=10)))


def test_only_sets_lose_their_order():
    assert written("({'b, }', \"it's\", (2, 1)}, 3)") == written("({(2, 1), \"it's\", 'b, }'}, 3)")
    assert written("{(1, 2)}") != written("{(2, 1)}") and written(10**20) != written(10**20 + 1)


def test_a_tally_keeps_its_objective_through_a_file():
    game = threes(2)
    tally = dl.cull_round(dl.tally(game, games=300))
    again = pd.read_csv(io.StringIO(tally.to_csv()))
    assert dl.settle(game, again) == dl.settle(game, tally)
    assert list(dl.boost(game, again).Mean) == pytest.approx(
        list(dl.boost(game, tally).Mean), nan_ok=True
    )
