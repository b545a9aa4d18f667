import numpy as np
import pytest
from hypothesis import given, settings
from reference import games
from sample_games import pig

import dicelab as dl

BOX = dl.ShutTheBox(6)


def compare(game, cases):
    ends = game.ends
    payoffs = np.random.default_rng(cases).integers(-2, 4, (cases, len(ends)))
    many = dl.solve_many(game, payoffs)
    assert (many.chances * payoffs).sum(axis=1) == pytest.approx(many.values)
    for case in {0, cases // 2, cases - 1}:
        best = dl.solve(game, dict(zip(ends, payoffs[case], strict=True)).get)
        assert many.values[case] == pytest.approx(best.value)
    positive = dl.solve_many(game, payoffs[-1:] + 2)
    best = dl.solve(game, dict(zip(ends, payoffs[-1] + 2, strict=True)).get)
    chances = dl.score_distribution(game, best.strategy, ends.index)
    assert list(positive.chances[0, chances.index]) == pytest.approx(list(chances))


@settings(max_examples=30)
@given(games)
def test_it_equals_solve_on_the_built_in_games(game):
    compare(game, 70)


def test_it_equals_solve_on_random_games():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        rules = [
            [rng.integers(p + 1, 14, rng.choice([1, 1, 1, 2, 7])) for _ in range(9)]
            for p in range(8)
        ]
        game = dl.Game(
            0,
            lambda p: {roll: roll + 1 for roll in range(9 - p)},
            lambda p, roll, rules=rules: {
                n: to if to < 8 else dl.End(True, to)
                for n, to in enumerate(rules[p][roll].tolist())
            },
        )
        compare(game, 1 + 7 * seed)


def test_moves_that_differ_only_by_rounding_tie_and_the_first_is_taken():
    game = dl.Game(0, [None], lambda p, roll: {n: dl.End(True, n) for n in range(2)})
    many = dl.solve_many(game, [[[0.3, 0.1 + 0.2][end.score] for end in game.ends]])
    assert many.chances[0, game.ends.index(dl.End(True, 0))] == 1


def test_threads_change_nothing():
    payoffs = np.random.default_rng(1).random((60_000, len(BOX.ends)))
    one, three = (dl.solve_many(BOX, payoffs, threads) for threads in (1, 3))
    assert (one.values == three.values).all() and (one.chances == three.chances).all()
    assert one.values[-1] == dl.solve_many(BOX, payoffs[-1:]).values[0]
    assert dl.solve_many(BOX, payoffs[:0]).chances.shape == (0, 64)


def test_chances_are_never_for_other_payoffs():
    many = dl.solve_many(BOX, payoffs := np.ones((2, 64)))
    payoffs[1] = 2
    with pytest.raises(ValueError, match="have changed"):
        many.chances.sum()


@pytest.mark.parametrize(
    ("game", "payoffs", "message"),
    [
        (BOX, np.ones(64), r"shape \(cases, 64\)"),
        (BOX, np.ones((64, 3)), r"shape \(cases, 64\)"),
        (BOX, np.where(np.arange(640).reshape(10, 64) == 70, np.nan, 1), r"payoffs\[1, 6\] is nan"),
        (pig(5), [[1, 0]], "two players"),
        (dl.Game(0, [0, 1], lambda p, roll: dl.WIN if roll else 1 - p), [[1]], "come back"),
        (dl.Game(0, [1], lambda p, roll: dl.Gain(dl.WIN, 1)), [[1]], "gains on the way"),
    ],
    ids=range(6),
)
def test_bad_input_gets_one_sentence(game, payoffs, message):
    with pytest.raises(ValueError, match=message):
        dl.solve_many(game, payoffs)
