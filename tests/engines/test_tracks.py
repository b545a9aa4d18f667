"""The tuned simulator's dice, alias tables and strides."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import games

import dicelab as dl
from dicelab.analysis.strategy import as_strategy
from dicelab.engines import passes
from dicelab.engines.simulation import strides, tracks
from dicelab.study import agrees

BOX = dl.ShutTheBox(max_score_to_win=3)


def test_the_generator_is_numpys_sfc64():
    state = tracks.new_state(np.random.SeedSequence(3))
    theirs = np.random.SFC64()
    theirs.state = theirs.state | {"state": {"state": state[:, 5].copy()}}
    words = np.empty((50, state.shape[1]), np.uint64)
    for row in words:
        tracks.fill(state, row)
    assert list(words[:, 5]) == list(theirs.random_raw(50))


def test_the_alias_tables_hold_each_moves_chance():
    table = BOX.table
    chance = passes.chances(table, dl.mix(BOX, "random", "fewest", 0.3).odds)
    track, place, move_at = tracks.lay_track(
        table.first_exit, table.target, chance, table.won, False
    )
    held = np.zeros(len(chance))
    for entry in place[~table.ended].tolist():
        for at in range(entry + 1, entry + 1 + 3 * track[entry], 3):
            held[move_at[at + 1]] += track[at] / 2**32 / track[entry]
            held[move_at[at + 2]] += (1 - track[at] / 2**32) / track[entry]
    assert held == pytest.approx(chance, abs=2**-32)


@given(games, st.data())
def test_merging_alike_positions_changes_no_chance(game, data):
    strategy = as_strategy(game, data.draw(st.sampled_from(["random", *game.strategies])))
    table, chance = game.table, passes.chances(game.table, strategy.odds)
    track, place, _ = tracks.lay_track(table.first_exit, table.target, chance, table.won, True)
    assert worth_of(track, place[table.start]) == pytest.approx(
        dl.evaluate(game, strategy), abs=1e-8
    )


def worth_of(track, start):
    worth, entry = {tracks.LOST: 0, tracks.WON: 1}, 8
    while entry < len(track):
        slots = track[entry + 1 : entry + 1 + 3 * track[entry]].reshape(-1, 3).tolist()
        worth[entry] = np.mean([c / 2**32 * (worth[a] - worth[b]) + worth[b] for c, a, b in slots])
        entry += 1 + 3 * len(slots)
    return worth[start]


@given(games, st.sampled_from(["random", "optimal"]))
def test_a_stride_changes_no_chance(game, name):
    chance = passes.chances(game.table, as_strategy(game, name).odds)
    track, start, _ = strides.lay(game.table, chance, 10**9)
    assert worth_of(track, start) == pytest.approx(dl.evaluate(game, name), abs=1e-7)


def test_the_stride_grows_with_the_games_up_to_four():
    orchard = dl.Orchard()
    chance = passes.chances(orchard.table, as_strategy(orchard, "fullest").odds)
    assert [strides.lay(orchard.table, chance, n)[2] for n in (1000, 10**15)] == [1, 4]
    assert agrees(dl.simulate(orchard, "fullest", 10**7).wins, 10**7, dl.evaluate(orchard))
