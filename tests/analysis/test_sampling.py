import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import games
from sample_games import D6, exploding_die, pig_turn, threes, with_gains
from scipy import stats

import dicelab as dl
from dicelab.analysis.sampling import wilson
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


def jackpot(ways, prize):
    dice = {prize: 1, 0: ways - 1}
    return dl.Game("throw", dice, lambda _, roll: dl.End(True, roll), objective="points")


def growing_jackpot():
    def moves(position, roll):
        return dl.Gain(position, 30) if roll else dl.WIN

    return dl.Game("throw", {0: 35, 1: 1}, moves, objective="points")


@pytest.mark.parametrize(
    ("game", "games"),
    [(jackpot(36, 30), 30), (jackpot(1296, 50), 1000), (growing_jackpot(), 30), (pig_turn(), 5)],
)
def test_an_interval_covers_a_rare_score(game, games):
    truth = dl.evaluate(game)
    intervals = [dl.simulate(game, "optimal", games, seed).interval for seed in range(300)]
    assert all(low < high for low, high in intervals)
    assert np.mean([low < truth < high for low, high in intervals]) >= 0.9


def test_a_sure_score_has_no_width_and_a_large_run_keeps_its_own():
    places = {"bet": {"safe": dl.End(True, 1), "bold": dl.End(True, 72)}}
    game = dl.Game("bet", [None], lambda p, roll: places[p], objective="penalty")
    assert dl.simulate(game, "optimal", 10).interval == (1, 1)
    large = dl.simulate(pig_turn(), "optimal", 100_000)
    assert np.ptp(large.interval) == pytest.approx(2 * 1.96 * large.sd / 100_000**0.5, rel=1e-3)


TURN = pig_turn()
every_kind = pytest.mark.parametrize(
    ("players", "loops"), [(1, False), (1, True), (2, False), (2, True)]
)


@every_kind
@pytest.mark.parametrize("objective", ["points", "rolls", "win"])
def test_a_simulation_fits_the_exact_distribution(players, loops, objective):
    for seed in range(5):
        game = with_gains(seed, players, loops)
        chances = dl.score_distribution(game, "random", objective)
        mean = chances @ chances.index
        sd = np.sqrt(chances @ (chances.index - mean) ** 2)
        assert mean == pytest.approx(dl.evaluate(game, "random", objective))
        result = dl.simulate(game, "random", 100_000, objective=objective)
        assert abs(result.mean - mean) <= 5 * sd / np.sqrt(100_000)
        assert result.sd == pytest.approx(sd, rel=0.03)
        assert agrees(result.wins, 100_000, dl.evaluate(game, "random", "win"))


def test_the_interval_holds_the_mean_19_times_in_20():
    game = threes(3)
    strategy, truth = dl.solve(game).strategy, dl.evaluate(game)
    intervals = [dl.simulate(game, strategy, 200, seed).interval for seed in range(600)]
    assert agrees(sum(low < truth < high for low, high in intervals), 600, 0.95)


def test_threads_change_no_digit_and_a_huge_mean_keeps_its_spread():
    game = dl.Game(0, D6, lambda p, roll: dl.End(True, 1e12 + roll / 7), objective="points")
    one, many = (dl.simulate(game, games=1_500_000, threads=threads) for threads in (1, 5))
    assert (one.mean, one.sd) == (many.mean, many.sd)
    assert one.sd == pytest.approx(np.std(D6) / 7, rel=0.01)
    one, many = (dl.tally(TURN, games=1_500_000, threads=threads) for threads in (1, 5))
    assert one.equals(many)


def assert_fits(tally, truth):
    if "WinRate" in tally:
        assert agrees(tally.TimesWin, tally.Occurrences, truth.WinRate)
    else:
        often = tally.Occurrences >= 500
        error = tally.SD / np.sqrt(tally.Occurrences)
        assert often.any() and (abs(tally.Mean - truth.Mean) <= 5.5 * error + 1e-9)[often].all()


@every_kind
@pytest.mark.parametrize("objective", ["points", "rolls", "win"])
def test_tallies_and_boosts_fit_the_exact_tally(players, loops, objective):
    for seed in range(5):
        game = with_gains(seed, players, loops)
        tally = dl.tally(game, games=20_000, objective=objective)
        truth = dl.exact_tally(game, objective=objective)
        assert ("Player" in tally) == (players == 2)
        assert_fits(tally, truth)
        if not loops:
            assert agrees(tally.Occurrences, 20_000, truth.UsesPerGame)
        boosted = dl.boost(game, tally, to=5000)
        assert boosted.Occurrences.min() >= 5000
        assert_fits(boosted, truth)


@pytest.mark.parametrize("objective", ["count", "rolls", lambda end: len(str(end))])
def test_so_do_those_of_the_built_in_games(objective):
    for game in dl.ShutTheBox(5, max_score_to_win=4), dl.Orchard(2, 2, 2):
        tally = dl.tally(game, games=50_000, objective=objective)
        assert_fits(tally, dl.exact_tally(game, objective=objective))
        assert dl.boost(game, tally, 900, objective=objective).Occurrences.min() >= 900


def test_on_a_loop_a_game_counts_once_from_its_first_use():
    six = dl.tally(exploding_die(), games=60_000).query("Roll == 6").iloc[0]
    assert agrees(six.Occurrences, 60_000, 1 / 6)
    chances = dl.score_distribution(exploding_die())
    spread = np.sqrt(chances @ (chances.index - 4.2) ** 2)
    assert (six.Mean, six.SD) == pytest.approx((6 + 4.2, spread), rel=0.05)
