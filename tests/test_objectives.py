"""Every question, on every kind of game: points, gains, loops and two players."""

import io
import pickle
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sample_games import D6, exploding_die, pig, pig_alone, pig_turn, threes, with_gains
from scipy import stats

import dicelab as dl
from dicelab.engines import totals
from dicelab.study import agrees

TURN = pig_turn()
every_kind = pytest.mark.parametrize(
    ("players", "loops"), [(1, False), (1, True), (2, False), (2, True)]
)


def test_a_game_says_once_what_it_is_played_for():
    best = dl.solve(pig_turn("win"), "points")
    assert best.value == pytest.approx(8.14, abs=0.005)
    assert dl.solve(TURN).value == dl.evaluate(TURN) == best.value
    assert dl.evaluate(TURN, best.strategy) == pytest.approx(best.value)  # they share strategies
    assert dl.evaluate(TURN, objective="win") == pytest.approx(5 / 6)
    assert (
        dl.mistakes(TURN, "optimal").empty and dl.mix(TURN, "optimal", "worst", 1) == best.strategy
    )
    lengths = dl.length_distribution(TURN).sum(axis=1)
    assert lengths @ lengths.index == pytest.approx(dl.evaluate(TURN, best.strategy, "rolls"))
    scores = dl.score_distribution(TURN)
    assert scores @ scores.index == pytest.approx(best.value)
    results = dl.simulate(TURN, games=9), dl.cull(TURN, 9, []), dl.learn(TURN, games=9), best
    tables = dl.tally(TURN, games=9), dl.exact_tally(TURN), dl.play(TURN)
    aims = {result.aim for result in results} | {table.attrs["aim"] for table in tables}
    assert aims == {"the greatest mean score"}
    with pytest.raises(ValueError, match="Did you mean 'points'"):
        pig_turn("point")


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


def rivalry(*rows, objective="points"):
    frame = pd.DataFrame(rows, columns=["Occurrences", "Mean", "SD"])
    return frame.assign(RivalGroup=1, Objective=objective)


def test_two_means_are_compared_with_their_own_variances():
    rng = np.random.default_rng(1)
    samples = rng.integers(0, 10, 200), rng.integers(5, 8, 30)
    padded = [[*sample, *[min(sample), max(sample)] * 2] for sample in samples]
    p = stats.norm.cdf(stats.ttest_ind(*padded, equal_var=False).statistic)
    rows = rivalry(*((len(sample), sample.mean(), sample.std(ddof=1)) for sample in samples))
    rows = rows.assign(Least=[0, 5], Most=[9, 7])
    assert list(dl.cull_round(rows, p * 1.001).InPlay) == [False, True]
    assert list(dl.cull_round(rows, p * 0.999).InPlay) == [True, True]
    for turned in rows.assign(Objective="penalty"), rows.assign(Player=1):
        assert list(dl.cull_round(turned).InPlay) == [True, False]
    assert dl.cull_round(rivalry((2, 0, 0), (500, 6, 1), (0, None, None))).InPlay.all()


@pytest.mark.parametrize(
    ("objective", "loops"), [("points", False), ("points", True), ("win", True)]
)
def test_a_5_percent_test_errs_5_percent_of_the_time(objective, loops):
    def moves(position, roll):
        if position == "choose":
            return {"a": "throw", "b": dl.Gain("throw", 0)}
        return dl.Gain("throw", 1) if loops and roll == 1 else dl.End(roll > 4, roll**2)

    def dice(position):
        return range(500) if position == "choose" else D6

    game = dl.Game("choose", dice, moves, objective=objective)
    tallies = (dl.tally(game, games=200_000, seed=seed) for seed in range(10))
    kept = pd.concat(dl.cull_round(tally).query("StrategyCount == 2") for tally in tallies)
    assert (game.table.cuts is not None) == loops and 0.043 < 1 - kept.InPlay.mean() < 0.057


@pytest.mark.parametrize("game", [TURN, threes(3), pig_alone(30), pig(15)], ids=range(4))
def test_culling_and_learning_get_nine_tenths_of_the_way(game):
    def value(strategy, seat):
        pair = (strategy, "optimal") if seat == 0 else ("optimal", strategy)
        return dl.evaluate(game, pair if game.players == 2 else strategy)

    improved = dl.improve(game, dl.improve(game, "random"))
    for found in dl.cull(game, 300_000).strategy, dl.learn(game, "q", 300_000).strategy, improved:
        for seat in range(game.players):
            random, best = value("random", seat), value("optimal", seat)
            assert (value(found, seat) - random) / (best - random) > 0.9, found.name


def test_a_learner_counts_gains_and_wasted_rolls():
    def moves(position, roll):
        if position == "choose":
            return {"wasteful": "slow", "direct": dl.Gain(1, 5)}
        if position == "slow":
            return dl.End(True, 3) if roll == 6 else position
        return dl.WIN if position == 2 else 2

    game = dl.Game("choose", lambda p: [None] if p == "choose" else D6, moves)
    for method in "q", "monte_carlo":
        for objective, move in ("rolls", "direct"), ("points", "direct"), ("penalty", "wasteful"):
            assert dl.learn(game, method, 2000, objective=objective).strategy("choose") == move


def test_a_tally_keeps_its_objective_through_a_file():
    game = threes(2)
    tally = dl.cull_round(dl.tally(game, games=300))
    again = pd.read_csv(io.StringIO(tally.to_csv()))
    assert dl.settle(game, again) == dl.settle(game, tally)
    assert list(dl.boost(game, again).Mean) == pytest.approx(
        list(dl.boost(game, tally).Mean), nan_ok=True
    )


def test_play_that_stalls_is_refused_or_avoided():
    def moves(position, roll):
        return {"wait": 1 - position, "go": dl.WIN}

    game = dl.Game(0, [1], moves)
    for find in dl.cull, dl.learn:
        with pytest.raises(
            ValueError, match=r"for ever from [01], so the (culled|learned) strategy"
        ):
            find(game, games=1000)
    tally = dl.tally(game, games=10)
    with pytest.raises(ValueError, match="a boost of the rows in play"):
        dl.boost(game, tally.assign(InPlay=tally.Move == "wait"))
    assert dl.evaluate(game, dl.improve(game, "random")) == 1
    for call in dl.tally, dl.learn:
        with pytest.raises(ValueError, match="can go on for ever"):
            call(dl.Game(0, [1], lambda p, roll: 1 - p))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.cull(TURN, test="fisher"), 'Only the test "z"'),
        (lambda: dl.tally(TURN, engine="counts"), 'Use the engine "games"'),
        (lambda: dl.tally(pig(5), engine="counts"), 'Use the engine "games"'),
        (lambda: dl.boost(TURN, dl.tally(TURN, games=9), objective="win"), "played for 'points'"),
        (lambda: dl.cull_round(rivalry((5, 1, None))), "an SD of 0 or more"),
        (lambda: dl.cull_round(rivalry((5, 1, 1)).drop(columns="Objective")), "with Objective"),
        (lambda: dl.cull_round(rivalry((5, 1, 1), objective="pints")), "Did you mean 'points'"),
        (lambda: dl.score_distribution(exploding_die(), exact=True), "Leave out exact=True"),
    ],
    ids=range(8),
)
def test_bad_input_gets_one_sentence(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_threes_and_the_exploding_die():
    chances = dl.score_distribution(threes(5), exact=True)  # as icepool's notebook has them
    assert chances[2] == Fraction(83698589, 1088391168) and sum(chances) == 1
    assert float(chances @ chances.index) == pytest.approx(6.253979, abs=5e-7)
    chances = dl.score_distribution(exploding_die())
    assert (chances[13], chances @ chances.index) == pytest.approx((1 / 216, 21 / 5), rel=1e-12)
    assert 12 not in chances and 0 < chances.attrs["tail"] <= 1e-15
    assert dl.score_distribution(exploding_die(), tail=0.01).index[-1] == 17


@pytest.mark.parametrize("gains", [(-2, 1, 3), (0.1, 0.2, 0.3), (Fraction(1, 3), -(2**70), 0)])
def test_a_distribution_of_gains_equals_enumeration(gains):
    game = dl.Game(
        dl.Gain(3, 1),
        gains,
        lambda left, roll: dl.Gain(left - 1 or dl.End(True, 2), roll),
        None,
        "points",
    )
    faces = [Fraction(str(gain)) for gain in gains]
    ways = Counter(3 + a + b + c for a in faces for b in faces for c in faces)
    expected = {total: Fraction(count, 27) for total, count in sorted(ways.items())}
    assert dl.score_distribution(game, exact=True).to_dict() == expected
    assert list(dl.score_distribution(game)) == pytest.approx(list(expected.values()))


def test_a_score_that_wanders_both_ways_is_cut_off_at_the_tail():
    game = dl.Game(0, {1: 20, -1: 20, 0: 1}, lambda p, roll: dl.Gain(p, roll) if roll else dl.WIN)
    chances = dl.score_distribution(game, "random", tail=1e-6)
    assert chances[0] == pytest.approx(1 / 9, abs=1e-6)  # 1 / sqrt(41^2 - 40^2)
    assert (
        1 - chances.sum() == pytest.approx(chances.attrs["tail"]) and chances.attrs["tail"] <= 1e-6
    )


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(totals, "MOST_PAIRS", 50)
    game = dl.Game(8, [0, 1], lambda left, roll: dl.Gain(left - 1 or dl.WIN, roll * 2**left))
    with pytest.raises(ValueError, match="50 pairs"):
        dl.score_distribution(game, "random", exact=True)


def test_only_equal_ends_are_merged():
    game = dl.Game(
        0, [1], lambda p, roll: {n: dl.End(True, n) for n in (1, 10)}, objective="points"
    )
    assert list(dl.exact_tally(game, "optimal").UsesPerGame) == [0, 1]
    assert len(dl.game_space(dl.Game(0, [1], lambda p, roll: {1: dl.WIN, 10: dl.WIN}))) == 1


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


def test_a_strategys_rows_carry_over_to_loaded_dice():
    def moves(total, roll):
        return (
            dl.LOSS
            if roll == 1
            else {"hold": dl.End(True, total + roll), "roll": min(total + roll, 30)}
        )

    fair = dl.solve(dl.Game(0, D6, moves, objective="points")).strategy
    loaded = dl.Game(0, {6: 3, 5: 1, 1: 1, 4: 1, 3: 1, 2: 1}, moves, objective="points")
    with pytest.raises(ValueError, match=r"pass its \.rows\(\)"):
        dl.evaluate(loaded, fair)
    assert dl.evaluate(loaded, fair.rows()) == dl.evaluate(
        loaded, lambda *situation: fair(*situation)
    )
