import numpy as np
import pandas as pd
import pytest
from reference import BOX_RULES
from scipy import integrate, stats

import dicelab as dl
from dicelab.analysis.card import make_card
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


def test_a_card_has_no_line_twice():
    box = dl.ShutTheBox(12, 2, 6, 2, 3, "high_shut", True)
    lines = make_card(box, 20).lines
    assert len({line[:3] for line in lines}) == len(lines) == 20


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


@pytest.mark.parametrize(
    "box", [dl.ShutTheBox(), BOX, dl.ShutTheBox(10, one_die="high_shut", one_die_optional=True)]
)
def test_a_player_who_follows_the_card_gets_its_chance(box):
    card = make_card(box, 10)

    def player(position, roll, moves):
        for line in reversed(card.lines):
            fits = set(line.open) <= set(position) and not set(line.shut) & set(position)
            if fits and line.move in moves:
                return line.move
        if roll is None:
            return 1 if sum(position) <= card.one_die_up_to else box.dice
        return BOX_RULES[card.rule](moves)

    chance, gained = dl.evaluate(box, player), sum(line.gain for line in card.lines)
    assert chance == pytest.approx(dl.evaluate(box, card.strategy), rel=1e-12)
    assert 0 < dl.solve(box).value - chance < gained  # most of the gap is recovered
