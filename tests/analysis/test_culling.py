import numpy as np
import pandas as pd
import pytest
from helpers import rivalry_of_means
from sample_games import D6, pig, pig_alone, pig_turn, threes
from scipy import integrate, stats

import dicelab as dl
from dicelab.analysis.significance import TESTS

BOX = dl.ShutTheBox(max_score_to_win=3)


def rivalry(*counts):
    return pd.DataFrame(counts, columns=["TimesWin", "Occurrences"]).assign(RivalGroup=1)


def test_the_test_is_half_an_uncorrected_chi_square():
    p = stats.chi2_contingency([[30, 70], [40, 160]], correction=False).pvalue / 2
    rivals = rivalry((40, 200), (30, 100))
    assert list(dl.cull_round(rivals, p * 1.001).InPlay) == [False, True]
    assert list(dl.cull_round(rivals, p * 0.999).InPlay) == [True, True]


@pytest.mark.parametrize(
    "counts",
    [(0, 50, 1, 5), (3, 20, 9, 20), (0, 1, 4, 4), (1480, 50_000, 2500, 80_000), (9, 90, 50, 60)],
)
def test_each_named_test_equals_scipys(counts):
    wins, uses, top_wins, top_uses = counts
    table = [[wins, uses - wins], [top_wins, top_uses - top_wins]]
    rival, leader = (stats.beta(won + 1, lost + 1) for won, lost in table)
    expected = {
        "fisher": stats.fisher_exact(table, alternative="less").pvalue,
        "binomial": stats.binomtest(wins, uses, top_wins / top_uses, alternative="less").pvalue,
        "bayes": integrate.quad(lambda q: rival.sf(leader.ppf(q)), 0, 1)[0],
    }
    for name, p in expected.items():
        ours = TESTS[name](*np.array(counts)[:, None])[0]
        assert ours == pytest.approx(p, rel=1e-6, abs=1e-9 * (name == "bayes")), name
        rows = rivalry((wins, uses), (top_wins, top_uses))
        assert dl.cull_round(rows, 0.05, name).InPlay[0] == (p >= 0.05)


def test_a_function_is_a_test_and_may_ask_for_the_number_of_rivals():
    def bonferroni(*counts, rivals):
        assert list(rivals) == [2, 2]
        return np.minimum(rivals * TESTS["z"](*counts), 1)

    rows = rivalry((38, 100), (50, 100), (10, 100))
    assert list(dl.cull_round(rows).InPlay) == [False, True, False]
    assert list(dl.cull_round(rows, test=bonferroni).InPlay) == [True, True, False]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (lambda *_: 0.5, "one p-value for each"),
        (lambda wins, *_: wins * np.nan, "never NaN"),
        (lambda wins, *_: wins + 1, "from 0 to 1"),
        (lambda wins, *_: wins < 5, "True or False"),
        (lambda wins: wins, "must take the arrays"),
        ("fischer", "Did you mean 'fisher'"),
    ],
)
def test_a_bad_test_is_explained(test, message):
    with pytest.raises(ValueError, match=message):
        dl.cull_round(rivalry((1, 10), (5, 10)), test=test)


def test_every_game_is_counted():
    culled = dl.cull(BOX, 10_000, engine="counts")
    ended = culled.tally.Occurrences[culled.tally.Outcome != "Undetermined"].sum()
    assert culled.games == ended == culled.rounds.Games.iloc[-1] > 4e6
    assert culled.rounds.Games[1] == 10_000


def test_a_tally_from_a_spreadsheet_is_read_rightly_or_refused():
    rows = dl.cull_round(dl.tally(BOX, games=10_000))
    as_text = rows.assign(InPlay=rows.InPlay.astype(str).str.upper())
    assert dl.cull_round(as_text).InPlay.equals(rows.InPlay)
    for blank in "", None, np.nan:
        with pytest.raises(ValueError, match="True or False in every row"):
            dl.settle(BOX, rows.assign(InPlay=rows.InPlay.astype(object).where(rows.InPlay, blank)))
    for call in dl.cull_round, lambda t: dl.settle(BOX, t), lambda t: dl.boost(BOX, t):
        with pytest.raises(ValueError, match="add their counts"):
            call(pd.concat([rows, rows]))


def test_no_evidence_culls_nothing_even_at_alpha_1():
    rivals = rivalry((0, 0), (0, 50), (0, 10))
    assert dl.cull_round(rivals, alpha=1).InPlay.all()
    assert dl.cull_round(rivalry((0, 10**6), (10**6, 10**6)), alpha=0).InPlay.all()


def test_a_culled_row_stays_out_and_keeps_its_round():
    first = dl.cull_round(rivalry((0, 100), (50, 100), (49, 100)))
    second = dl.cull_round(first.assign(TimesWin=[100, 50, 10]))
    assert list(second.InPlay) == [False, True, False]
    assert list(second.Rounds) == [1, 2, 2]


def test_ties_go_to_the_first_row_and_unused_rows_come_last():
    box = dl.ShutTheBox(3)
    tally = dl.tally(box, games=1).assign(Occurrences=0, TimesWin=0)
    rivals = tally.index[tally.StrategyCount == 2]
    assert rivals[0] in dl.settle(box, tally[::-1]).rows().index
    tally.loc[rivals[1], "Occurrences"] = 1
    assert rivals[1] in dl.settle(box, tally).rows().index


@pytest.mark.parametrize("engine", ["games", "counts"])
def test_the_full_study_wins_at_least_17_percent(engine):
    culled = dl.cull(BOX, engine=engine)
    assert 0.17 <= dl.evaluate(BOX, culled.strategy) < dl.solve(BOX).value
    assert culled.rounds.Rows.is_monotonic_decreasing and len(culled.strategy.rows()) == 5566


def test_culling_works_on_the_orchard_too():
    orchard = dl.Orchard(3, 2, 2)
    culled = dl.cull(orchard, 10**6)
    assert dl.evaluate(orchard, culled.strategy) == pytest.approx(dl.evaluate(orchard, "fullest"))


def test_a_jackpot_that_has_not_come_up_is_not_culled():
    def moves(position, roll):
        if position == "start":
            return "choose" if roll else dl.End(True, 0)
        return dl.End(True, roll) if position == "bet" else {"sure": dl.End(True, 1), "bet": "bet"}

    dice = {"start": {0: 999, 1: 1}, "choose": [None], "bet": {0: 35, 72: 1}}
    game = dl.Game("start", dice.get, moves, objective="points")
    for seed in range(20):
        tally = dl.tally(game, games=40_000, seed=seed)
        for rows in tally, tally.drop(columns=["Least", "Most"]):
            assert dl.cull_round(rows).query("Move == 'bet'").InPlay.all()
        assert dl.cull(game, 40_000, seed=seed).strategy("choose") == "bet"


def test_a_test_gets_floats():
    def chi_squared(a, uses, c, leader_uses):
        b, d = uses - a, leader_uses - c
        square = (uses + leader_uses) * (a * d - b * c) ** 2
        return 1 / (1 + square / (uses * leader_uses * (a + c) * (b + d)))

    rows = pd.DataFrame({"RivalGroup": 1, "Occurrences": 10**6, "TimesWin": [100_000, 200_000]})
    assert list(dl.cull_round(rows, 1e-4, chi_squared).InPlay) == [False, True]


TURN = pig_turn()


def test_two_means_are_compared_with_their_own_variances():
    rng = np.random.default_rng(1)
    samples = rng.integers(0, 10, 200), rng.integers(5, 8, 30)
    padded = [[*sample, *[min(sample), max(sample)] * 2] for sample in samples]
    p = stats.norm.cdf(stats.ttest_ind(*padded, equal_var=False).statistic)
    rows = rivalry_of_means(
        *((len(sample), sample.mean(), sample.std(ddof=1)) for sample in samples)
    )
    rows = rows.assign(Least=[0, 5], Most=[9, 7])
    assert list(dl.cull_round(rows, p * 1.001).InPlay) == [False, True]
    assert list(dl.cull_round(rows, p * 0.999).InPlay) == [True, True]
    for turned in rows.assign(Objective="penalty"), rows.assign(Player=1):
        assert list(dl.cull_round(turned).InPlay) == [True, False]
    assert dl.cull_round(rivalry_of_means((2, 0, 0), (500, 6, 1), (0, None, None))).InPlay.all()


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
