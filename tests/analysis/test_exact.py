import random
import re
import zlib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import box_value, boxes, games, orchard_value, orchards

import dicelab as dl

GENERAL = ["optimal", "worst", "random"]


def arbitrary(salt):
    def choose(position, roll, moves):
        return moves[zlib.crc32(repr((salt, position, roll)).encode()) % len(moves)]

    return choose


@given(boxes, st.data())
def test_box_equals_brute_force(box, data):
    full = tuple(range(1, box.tiles + 1))
    some = tuple(sorted(data.draw(st.sets(st.sampled_from(full)))))
    objective = data.draw(st.sampled_from(["win", *box.scores]))
    for strategy in *GENERAL, *box.strategies:
        for start in full, some:
            expected = box_value(box, strategy, objective, start)
            assert dl.evaluate(box, strategy, objective, start, exact=True) == expected
            assert dl.evaluate(box, strategy, objective, start) == pytest.approx(
                expected, rel=1e-12
            )


@given(orchards, st.data())
def test_orchard_equals_brute_force(orchard, data):
    left = data.draw(st.tuples(*[st.integers(0, orchard.fruit)] * orchard.trees))
    some = left, data.draw(st.integers(0, orchard.raven)), data.draw(st.integers(0, orchard.picks))
    full = (orchard.fruit,) * orchard.trees, orchard.raven, 0
    objective = data.draw(st.sampled_from(["win", *orchard.scores]))
    for strategy in *GENERAL, *orchard.strategies:
        for start, meant in (None, full), (some, some):
            expected = orchard_value(orchard, strategy, objective, meant)
            assert dl.evaluate(orchard, strategy, objective, start, exact=True) == expected
            assert dl.evaluate(orchard, strategy, objective, start) == pytest.approx(expected)


@given(games, st.integers(0, 99), st.booleans())
def test_any_strategy_lies_between_worst_and_best(game, salt, exact):
    best, worst = dl.solve(game, exact=exact), dl.solve(game, exact=exact, worst=True)
    low, high = (dl.evaluate(game, s.strategy, exact=True) for s in (worst, best))
    assert (low, high) == (pytest.approx(worst.value), pytest.approx(best.value))
    assert low <= dl.evaluate(game, arbitrary(salt), exact=True) <= high


@pytest.mark.parametrize(
    ("game", "chance"),
    [
        (dl.ShutTheBox(1), 0),
        (dl.ShutTheBox(7, sides=3), 0),
        (dl.ShutTheBox(1, dice=1), 1 / 6),
        (dl.ShutTheBox(3, max_score_to_win=6), 1),
        (dl.Orchard(1, 1, 1), 2 / 3),
        (dl.Orchard(1, 2, 1, picks=50), 1 / 3 + 2 / 9),
    ],
)
def test_awkward_rules(game, chance):
    assert dl.solve(game).value == pytest.approx(chance)
    assert dl.simulate(game, "optimal", 100_000).win_rate == pytest.approx(chance, abs=0.01)
    for engine in "games", "counts":
        culled = dl.cull(game, 1000, (5,), engine=engine)
        assert dl.evaluate(game, culled.strategy) == pytest.approx(chance)


def test_advice_ranks_costs_and_marks_ties():
    advice = dl.solve(dl.ShutTheBox(4, dice=1), exact=True).advise((1, 2, 3, 4), 4)
    assert list(advice.Move) == [(4,), (1, 3)]
    assert list(advice.Cost) == [0, Fraction(1, 3) - Fraction(2, 9)]
    advice = dl.solve(dl.Orchard()).advise(((3, 1, 3, 0), 2), "basket")
    assert list(advice.Move) == [0, 2, 1]
    assert list(advice.Best) == list(advice.Tie) == [True, True, False]
    low = dl.solve(dl.ShutTheBox(), "sum").advise(range(1, 10), 9)
    assert low.Value.is_monotonic_increasing and (low.Cost >= 0).all()


def test_a_flag_of_none_is_off():
    best = dl.solve(dl.ShutTheBox(max_score_to_win=3), "sum", worst=None)
    assert round(best.value, 2) == 11.17


def test_advice_on_one_die_or_two():
    best = dl.solve(dl.ShutTheBox(one_die="high_shut", one_die_optional=True))
    assert best.advise((1,)).Move[0] == 1
    assert best.advise((4, 5, 6)).Move[0] == 2
    assert best.advise((1, 5, 6), 1).Move[0] == (1,)
    assert best.advise((1, 5, 6), 12).Move[0] == (1, 5, 6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: dl.evaluate(dl.ShutTheBox(3), lambda *_: (2,)),
            "(2,) at (1, 2, 3) for the roll 3. The legal moves are: (3,), (1, 2).",
        ),
        (lambda: dl.evaluate(dl.Orchard(), "fulest"), "Did you mean 'fullest'?"),
        (lambda: dl.evaluate(dl.Orchard(), "optimal", "digits"), "Unknown objective"),
        (lambda: dl.evaluate(dl.ShutTheBox(13), "optimal", "digits"), "up to 12 tiles"),
        (lambda: dl.evaluate(dl.ShutTheBox(), start=(1, 10)), "from 1 to 9"),
        (lambda: dl.evaluate(dl.ShutTheBox(), start=(1, 1)), "twice"),
        (lambda: dl.evaluate(dl.Orchard(), start=(4, 4)), "A position is"),
        (lambda: dl.evaluate(dl.ShutTheBox(4), dl.solve(dl.ShutTheBox(5)).strategy), "tiles=5"),
        (lambda: dl.solve(dl.Orchard(), worst="False"), "worst is True or False"),
        (lambda: dl.evaluate(dl.Orchard(), "random", exact="no"), "exact is True or False"),
        (lambda: dl.evaluate(dl.ShutTheBox(3), lambda p, r, moves: random.choice(moves)), "dl.mix"),
        (lambda: dl.Orchard(1, 20_000, 1), "the limit is 1,000"),
        (lambda: dl.Orchard(1, 1, 1, 24_000_000), "the limit is 1,000"),
        (lambda: dl.solve(dl.Game(6000, [1], lambda n, _: n - 1 or dl.WIN), exact=True), "5,000"),
        (lambda: dl.solve("box"), "Expected rules"),
        (lambda: dl.solve(dl.ShutTheBox()).advise((1, 2), 13), "Give one of: 2, 3"),
        (lambda: dl.solve(dl.ShutTheBox()).advise((), 3), "game is over"),
        (lambda: dl.ShutTheBox(tiles=2.5), "whole number"),
        (lambda: dl.ShutTheBox(one_die_optional="false"), "True or False"),
        (lambda: dl.Orchard(raven=0), "at least 1"),
        (lambda: dl.simulate(dl.Orchard(), games=0), "games must be"),
        (lambda: dl.simulate(dl.Orchard(), games=float("nan")), "whole number"),
        (lambda: dl.tally(dl.Orchard(), games=10**9, engine="counts"), "at most 999,999,999"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        call()
