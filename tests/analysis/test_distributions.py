"""How games end, and how long they take."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from reference import games
from sample_games import as_game, exploding_die, random_rules, threes

import dicelab as dl
from dicelab.engines import totals
from dicelab.study import agrees


def test_simulation_and_distributions_agree_with_the_means_on_loops():
    tried = 0
    for seed in range(40):
        game = as_game(random_rules(seed, 6, 2))
        try:
            rolls = dl.evaluate(game, "random", "rolls")
        except ValueError:
            with pytest.raises(ValueError, match="for ever"):
                dl.simulate(game, "random")
            continue
        tried += 1
        assert agrees(dl.simulate(game, "random", 50_000).wins, 50_000, dl.evaluate(game, "random"))
        lengths = dl.length_distribution(game, "random").sum(axis=1)
        assert lengths @ lengths.index == pytest.approx(rolls)
        scores = dl.score_distribution(game, "random", exact=True)
        mean = sum(score * chance for score, chance in scores.items())
        assert sum(scores) == 1 and mean == dl.evaluate(game, "random", "penalty", exact=True)
    assert tried > 20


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


def test_optimal_plays_for_the_games_own_objective_whatever_is_counted():
    box = dl.ShutTheBox()
    assert dl.score_distribution(box)[0] == pytest.approx(dl.evaluate(box))
    assert dl.score_distribution(box, objective="sum")[0] == pytest.approx(0.070889, abs=5e-7)


@given(games)
def test_distributions_agree_with_the_means(game):
    scores = dl.score_distribution(game, "random", "sum", exact=True)
    assert sum(scores) == 1
    mean = sum(score * chance for score, chance in scores.items())
    assert mean == dl.evaluate(game, "random", "sum", exact=True)
    lengths = dl.length_distribution(game, "random", tail=1e-13)
    assert lengths.Win.sum() == pytest.approx(dl.evaluate(game, "random"), abs=1e-12)
    assert lengths.to_numpy().sum() + lengths.attrs["tail"] == pytest.approx(1)


def test_choices_take_no_roll_and_wasted_rolls_do():
    # Two trees of one fruit, two picks: only a basket wins on the first roll.
    lengths = dl.length_distribution(dl.Orchard(2, 1, 1, 2))
    assert list(lengths.Win[:4]) == pytest.approx([0, 1 / 4, 1 / 2 * 1 / 2, 1 / 2 * 1 / 4 * 1 / 2])
    box = dl.ShutTheBox(1, one_die="last_tile", one_die_optional=True)
    assert dl.length_distribution(box).to_numpy().ravel() == pytest.approx([0, 0, 1 / 6, 5 / 6])


def test_what_is_too_rare_to_follow_counts_in_the_tail():
    def moves(position, roll):
        return {"rare": "rare", "again": dl.Gain("throw", 1), "stop": dl.WIN}[roll]

    dice = {"rare": 1e-11, "again": 0.6, "stop": 0.4}
    game = dl.Game("throw", dice, moves, objective="points")
    scores = dl.score_distribution(game, tail=0.1)
    assert scores.sum() + scores.attrs["tail"] == pytest.approx(1, abs=1e-13)
