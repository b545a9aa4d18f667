import random
import re
import tracemalloc
import zlib
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import box_value, boxes, count_moves, games, orchard_value, orchards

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


@given(games, st.integers(0, 99), st.sampled_from(["win", "sum"]))
def test_losses_add_up_to_the_gap_and_improving_closes_it(game, salt, objective):
    strategy = arbitrary(salt)
    gap = abs(dl.evaluate(game, "optimal", objective) - dl.evaluate(game, strategy, objective))
    assert dl.mistakes(game, strategy, objective).Loss.sum() == pytest.approx(gap, abs=1e-12)
    for _ in range(20):
        strategy = dl.improve(game, strategy, objective)
    assert dl.mistakes(game, strategy, objective).empty


@given(games)
def test_the_size_formula_is_an_upper_bound(game):
    # The kernels allocate by it, and would overrun silently, so the moves are counted apart.
    assert count_moves(game) == len(game.table.target) <= round(game.size())


@given(games)
def test_every_move_leads_to_a_lower_number(game):
    table = game.table
    assert ((table.target >= 0) & (table.target < table.source)).all()


@given(games, st.sampled_from(["win", "count", "rolls"]), st.integers(0, 9))
def test_a_strategys_rows_are_its_own_moves(game, objective, salt):
    for strategy in (
        dl.solve(game, objective).strategy,
        dl.mix(game, arbitrary(salt), "random", 0.3),
    ):
        expected = dl.evaluate(game, strategy, objective, exact=True)
        assert dl.evaluate(game, strategy.rows(), objective, exact=True) == expected


def test_rows_hold_the_move_that_is_advised_and_edits_count():
    box = dl.ShutTheBox(max_score_to_win=3)
    rows = dl.solve(box, "count").strategy.rows()
    assert list(rows.Removed[(rows.Open == (1, 2, 3)) & (rows.TotalRolled == 3)]) == [(1, 2)]
    assert dl.evaluate(box, rows, "count") == pytest.approx(2.1981, abs=5e-5)
    rows.at[rows.index[-1], "Removed"] = (1, 2, 3, 6)
    assert dl.evaluate(box, rows, "count") > 2.2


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


def test_a_mixture_mixes_at_every_choice():
    # The only choice is at (2, 1), met 3/4 * 1/4 of the time: 1/2 if made well, 4/9 if not.
    tiny = dl.Orchard(2, 2, 1)
    mixed = dl.mix(tiny, "fullest", "emptiest", share=1 / 3)
    lost = Fraction(3, 16) * Fraction(2, 3) * (Fraction(1, 2) - Fraction(4, 9))
    assert dl.evaluate(tiny, mixed, exact=True) == Fraction(13, 48) - lost
    assert dl.mix(tiny, "fullest", "random", 1) == dl.mix(tiny, "random", "fullest", 0)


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


def test_functions_see_the_games_own_terms():
    def fullest(position, roll, moves):
        assert roll == "basket" and position.picks in (1, 2) and position.raven > 0
        return max(moves, key=position.fruit.__getitem__)

    def highest(position, roll, moves):
        return 1 if roll is None and moves == (1, 2) else list(max(m[::-1] for m in moves))

    orchard, box = dl.Orchard(3, 3, 3, 2), dl.ShutTheBox(one_die="low_sum", one_die_optional=True)
    assert dl.evaluate(orchard, fullest) == dl.evaluate(orchard, "fullest")
    assert dl.evaluate(box, highest) == dl.evaluate(box, "highest")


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


@pytest.mark.parametrize(
    "call",
    [
        lambda: dl.ShutTheBox(40),
        lambda: dl.ShutTheBox(10**9),
        lambda: dl.Orchard(fruit=1000),
        lambda: dl.Orchard(trees=10**6),
        lambda: dl.game_space(dl.ShutTheBox(18, 3)),
        lambda: dl.solve(dl.ShutTheBox(18, 3), exact=True),
        lambda: dl.evaluate(dl.ShutTheBox(18, 3), lambda *_: None),
    ],
)
def test_oversize_games_are_refused_before_memory_is_taken(call):
    dl.game_space(dl.ShutTheBox(2))  # so that importing is not counted
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"moves, and the limit"):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


def test_a_mix_gives_each_strategy_its_share_whatever_its_odds():
    game = dl.Game(0, [None], lambda p, roll: {n: dl.End(n == 0, n) for n in range(3)}, None, "win")
    first = lambda position, roll, moves: 0  # noqa: E731
    share = Fraction(1, 4) * Fraction(1, 3) + Fraction(3, 4)
    assert dl.evaluate(game, dl.mix(game, "random", first, 0.25), exact=True) == share
    assert dl.evaluate(game, dl.mix(game, first, "random", 0.75), exact=True) == share


def test_improve_never_leads_to_where_its_strategy_has_no_move():
    places = {0: {"unknown": 1, "known": 2}, 1: {"a": dl.LOSS, "b": dl.End(False, 1)}, 2: dl.WIN}
    game = dl.Game(0, [None], lambda position, roll: places[position], objective="win")
    known = dl.game_space(game).query("Move == 'known'")
    assert dl.evaluate(game, dl.improve(game, known)) == 1


def test_a_card_starts_from_the_best_rule_of_thumb():
    box = dl.ShutTheBox(7)
    best = max(dl.evaluate(box, name) for name in box.strategies)
    assert dl.evaluate(box, dl.make_card(box, 0).strategy) == best
