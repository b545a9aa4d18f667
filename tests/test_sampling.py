import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import games
from scipy import stats

import dicelab as dl
from dicelab.analysis.sampling import wilson
from dicelab.analysis.strategy import as_strategy
from dicelab.engines import passes
from dicelab.engines.simulation import strides, tracks
from dicelab.study import agrees

BOX = dl.ShutTheBox(max_score_to_win=3)
ENGINES = ["games", "counts"]


@given(games, st.sampled_from(["optimal", "worst", "random", "mixed"]))
def test_the_simulator_agrees_with_the_solver(game, name):
    strategy = dl.mix(game, "optimal", "random", 0.3) if name == "mixed" else name
    assert agrees(dl.simulate(game, strategy, 200_000).wins, 200_000, dl.evaluate(game, strategy))


@given(games, st.sampled_from(["optimal", "random"]), st.sampled_from(ENGINES))
def test_every_row_of_a_tally_agrees_with_the_solver(game, strategy, engine):
    tally, truth = dl.tally(game, strategy, 50_000, engine=engine), dl.exact_tally(game, strategy)
    assert tally.empty or agrees(tally.Occurrences, 50_000, truth.UsesPerGame)
    assert tally.empty or agrees(tally.TimesWin, tally.Occurrences, truth.WinRate)


def test_the_agreement_check_can_fail():
    assert agrees(50_400, 100_000, 0.5) and agrees(0, 10, 0.03)
    assert not agrees(51_500, 100_000, 0.5) and not agrees(1, 10, 0)


def test_a_seed_gives_the_same_result_on_any_number_of_threads():
    wins = {dl.simulate(BOX, "random", 1_500_001, 7, threads).wins for threads in (1, 2, 5)}
    assert len(wins) == 1 and dl.simulate(BOX, "random", 1_500_001, 8).wins not in wins
    one, many = (dl.tally(BOX, "random", 1_500_001, 7, threads) for threads in (1, 5))
    pd.testing.assert_frame_equal(one, many)
    assert one.Occurrences.dtype == np.int64


def test_two_strategies_do_not_share_their_dice():
    orchard = dl.Orchard()
    wins = [
        [dl.simulate(orchard, s, 200, seed).wins for seed in range(150)] for s in orchard.strategies
    ]
    assert abs(np.corrcoef(wins)[0, 1:]).max() < 0.3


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


@pytest.mark.parametrize("wins", [0, 3, 10])
def test_the_interval_is_wilsons(wins):
    theirs = stats.binomtest(wins, 10).proportion_ci(method="wilson")
    assert wilson(wins, 10) == pytest.approx(tuple(theirs))


def test_memory_does_not_grow_with_the_games():
    peaks = []
    for n in 10**6, 10**6, 2 * 10**7:
        tracemalloc.start()
        dl.tally(BOX, "random", n, threads=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


@pytest.mark.parametrize("engine", ENGINES)
def test_boosting_starts_what_each_row_lacked(engine):
    before = dl.cull_round(dl.tally(BOX, "random", 200_000, engine=engine))
    after = dl.boost(BOX, before, to=300, engine=engine)
    lacked = (300 - before.Occurrences).clip(lower=0) * before.InPlay
    added = after.Occurrences - before.Occurrences
    assert added[after.Outcome != "Undetermined"].sum() == lacked.sum()  # each game ends once
    assert (added >= lacked).all() and not added[~before.InPlay].any()
    # Whatever came into a state left it by one of its rows.
    going_on = after.Outcome == "Undetermined"
    came, left = (
        added[going_on].groupby(after.Left).sum(),
        (added - lacked).groupby(after.Open).sum(),
    )
    assert came.to_dict() == left[left.index.isin(came.index)].to_dict()


@pytest.mark.parametrize("boosted", [False, True])
def test_the_two_engines_have_the_same_joint_distribution(boosted):
    box, runs = dl.ShutTheBox(4, dice=1, sides=4, max_score_to_win=1), 1200
    base = dl.tally(box, "random", 60)

    def sample(engine, seeds):
        if boosted:
            tallies = (dl.boost(box, base, 12, seed, engine) for seed in seeds)
        else:
            tallies = (dl.tally(box, "random", 60, seed, engine=engine) for seed in seeds)
        return np.array([[*tally.Occurrences, *tally.TimesWin] for tally in tallies], float)

    played, drawn = sample("games", range(runs)), sample("counts", range(runs, 2 * runs))
    varies = played.std(axis=0) > 0.3
    assert varies.sum() > 30
    played, drawn = played[:, varies], drawn[:, varies]

    def alike(one, other):
        error = np.sqrt((one.var(axis=0) + other.var(axis=0)) / runs)
        return (abs(one.mean(axis=0) - other.mean(axis=0)) < 5.5 * error).all()

    def products(counts):  # their means are the variances and covariances
        centred = counts - counts.mean(axis=0)
        return centred[:, :, None] * centred[:, None, :]

    assert alike(played, drawn) and alike(products(played), products(drawn))
    # The same counts with their correlations destroyed must not pass.
    assert not alike(products(played), products(np.random.default_rng(0).permuted(drawn, axis=0)))


def test_a_tally_from_other_rules_is_refused():
    with pytest.raises(ValueError, match="do not belong"):
        dl.boost(dl.ShutTheBox(), dl.tally(BOX, games=10))
    with pytest.raises(ValueError, match="has no move"):
        dl.boost(BOX, dl.tally(BOX, games=10).tail(5))


def test_each_stage_of_a_study_has_dice_of_its_own():
    box = dl.ShutTheBox(5)
    unused = dl.tally(box, games=1).assign(Occurrences=0, TimesWin=0)
    first = unused.Open == box.full
    # Two boosts that add the same games, to tallies with different pasts
    added = []
    for past in 1000, 2000:
        before = unused.assign(Occurrences=np.where(first, 0, past))
        added.append((dl.boost(box, before, to=1000).Occurrences - before.Occurrences).tolist())
    assert added[0] != added[1]
