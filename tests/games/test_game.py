"""Games from plain functions: loops, traps, two players, and users' mistakes."""

import random
import re
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import combinations, count, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from icepool import d6, d8
from reference import boxes, orchards
from sample_games import D6, pig_to, pig_turn

import dicelab as dl
from dicelab.games.game import walk


@settings(max_examples=25)
@given(boxes)
def test_the_box_rewritten_gives_equal_fractions(box):
    def arrive(up):
        if sum(up) <= box.max_score_to_win:
            return dl.End(True, sum(up))
        single = {"low_sum": sum(up) <= box.sides, "high_shut": max(up) <= box.sides}
        single = single.get(box.one_die, box.one_die == "last_tile" and up == (1,))
        return up, box.dice if not single else 0 if box.one_die_optional else 1

    def dice(position):
        faces = product(range(1, box.sides + 1), repeat=position[1])
        return Counter(map(sum, faces)) if position[1] else [None]

    def moves(position, roll):
        up = position[0]
        if roll is None:
            return {n: (up, n) for n in (1, box.dice)}
        sizes = range(1, (box.max_tiles_per_move or len(up)) + 1)
        ways = [way for n in sizes for way in combinations(up, n) if sum(way) == roll]
        rest = {way: arrive(tuple(t for t in up if t not in way)) for way in ways}
        return rest or dl.End(False, sum(up))

    game = dl.Game(arrive(box.full), dice, moves)
    aims = {"win": "win", "sum": "penalty", "rolls": "rolls"}
    aims[lambda left: Fraction(1, 1 + sum(left))] = lambda end: Fraction(1, 1 + end.score)
    for (its, ours), strategy in product(aims.items(), ["optimal", "worst", "random"]):
        expected = dl.evaluate(box, strategy, its, exact=True)
        assert dl.evaluate(game, strategy, ours, exact=True) == expected


@settings(max_examples=25)
@given(orchards)
def test_the_orchard_rewritten_gives_equal_fractions(orchard):
    def moves(position, roll):
        left, raven, picks = position
        if roll == "raven":
            return (left, raven - 1, 0) if raven > 1 else dl.End(False, sum(left))
        if roll == "basket":
            return left, raven, orchard.picks
        trees = [t for t, n in enumerate(left) if n and roll in (t, None)]
        after = {t: tuple(n - (t == u) for u, n in enumerate(left)) for t in trees}
        onward = {t: (a, raven, max(picks - 1, 0)) if any(a) else dl.WIN for t, a in after.items()}
        return onward or position

    faces, start = [*range(orchard.trees), "basket", "raven"], (orchard.fruit,) * orchard.trees
    game = dl.Game((start, orchard.raven, 0), lambda p: [None] if p[2] else faces, moves)
    assert game.table.cuts is None  # wasted rolls are no loop
    aims = {"win": "win", "sum": "penalty", "rolls": "rolls"}
    for (its, ours), strategy in product(aims.items(), ["optimal", "worst", "random"]):
        expected = dl.evaluate(orchard, strategy, its, exact=True)
        assert dl.evaluate(game, strategy, ours, exact=True) == expected


def test_weights_and_scores_stay_exact():
    weighted = [{1: part, 2: 4 * part, 3: 0} for part in (0.2, Fraction(1, 7), Decimal("0.3"))]
    for dice in *weighted, [1, 2, 2, 2, 2]:
        game = dl.Game(
            "go", dice, lambda _, roll: dl.End(roll == 1, Fraction(roll, 3)), None, "win"
        )
        assert dl.evaluate(game, exact=True) == Fraction(1, 5)
        assert dl.evaluate(game, objective="penalty", exact=True) == Fraction(3, 5)
        scores = dl.score_distribution(game, exact=True).to_dict()
        assert scores == {Fraction(1, 3): Fraction(1, 5), Fraction(2, 3): Fraction(4, 5)}
    fine = dl.Game(0, {1: np.pi * 1e-9, 2: np.e}, lambda _, roll: dl.End(roll == 1))
    assert dl.evaluate(fine) == pytest.approx(np.pi * 1e-9 / np.e)


def test_everything_works_on_a_solitaire_game_and_values_come_back_as_given():
    def moves(position, roll):
        if roll is None:
            return {(2, 1): (3, "b"), "x": (2, "a")}
        return dl.End(roll >= position[0])

    game = dl.Game((0, "start"), lambda p: range(1, 5) if p[0] else [None], moves)
    assert set(dl.game_space(game).Roll) == {None, 1, 2, 3, 4}
    assert dl.evaluate(game, lambda *_: (2, 1)) == 0.5
    assert dl.mistakes(game, "random").loc[0, ["Move", "Best"]].tolist() == [(2, 1), "x"]
    found = [dl.cull(game, 10_000, engine=engine).strategy for engine in ("games", "counts")]
    found += [dl.learn(game, games=5000).strategy, dl.improve(game, "random")]
    assert [dl.evaluate(game, strategy.rows()) for strategy in found] == [0.75] * 4


def at_3_and_2(answer):
    return (
        0,
        [1, 2],
        lambda p, roll: answer() if (p, roll) == (3, 2) else dl.WIN if p > 5 else p + 1,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (at_3_and_2(lambda: 1 / 0), "position 3 and the roll 2, moves raised ZeroDivisionError"),
        (at_3_and_2(lambda: [1]), "position 3 and the roll 2, moves returned [1], which is unhash"),
        (at_3_and_2(lambda: {"a": {4}}), "the roll 2, moves returned {4}, which is unhashable"),
        (at_3_and_2(lambda: None), "position 3 and the roll 2, moves returned None"),
        (at_3_and_2(lambda: {"a": None}), "position 3 and the roll 2, moves returned None"),
        (at_3_and_2(dict), "position 3 and the roll 2, moves returned no moves"),
        (at_3_and_2(lambda: dl.End("no")), "the roll 2, moves is at fault: won is True or False"),
        (at_3_and_2(lambda: dl.End(True, np.nan)), "A score is a finite number"),
        (
            (0, lambda p: [1] * (p < 2), lambda p, r: p + 1),
            "dice(2) is at fault: it gives no rolls",
        ),
        (
            (0, lambda p: {5: 1 - p / 1.5}, lambda p, r: p + 1),
            "dice(2) is at fault: it gives the roll 5",
        ),
        ((0, {1: -1, 2: 2}, max), "the roll 1 the weight -1"),
        ((0, pd.Series({1: 3, 2: 1}), max), "could hold rolls or weights"),
        ((0, 6, max), "such as range(1, 7)"),
        ((0, [[1, 2]], max), "unhashable"),
        ((0, count(), max), "over 1,000,000 rolls"),
        (([0], [1], max), "start is [0], which is unhashable"),
        ((0, [1], lambda p, r: dl.WIN, lambda p: 2), "player(0) is at fault: it returned 2"),
        ((0, [1], {}), "moves must be a function"),
    ],
    ids=count(),
)
def test_a_mistake_gets_one_sentence(arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)) as caught:
        dl.Game(*arguments)
    assert caught.value._render_traceback_() == [str(caught.value)]


@pytest.mark.parametrize("limit", ["MOST_POSITIONS", "MOST_WALKED", "MOST_STEPS", "MOST_BYTES"])
def test_a_game_that_never_stops_growing_is_refused(limit, monkeypatch):
    monkeypatch.setattr(walk, limit, 50_000_000 if limit == "MOST_BYTES" else 2000)
    with pytest.raises(ValueError, match="still growing"):
        dl.Game((), [1], lambda position, roll: (*position, roll))


@pytest.mark.parametrize("factor", [1000, Fraction(1, 1000)])
def test_so_is_a_stake_that_grows_or_shrinks_for_ever(factor):
    with pytest.raises(ValueError, match="4,000 digits"):
        dl.Game(("stake", 1), [factor], lambda position, roll: ("stake", position[1] * roll))


@pytest.mark.parametrize("payoff", [lambda end: None, lambda end: np.inf, lambda end: end[9]])
def test_a_bad_payoff_names_the_end(payoff):
    with pytest.raises(ValueError, match=r"The payoff of \(\)"):
        dl.solve(dl.ShutTheBox(3), payoff)


@pytest.mark.parametrize("loss", [False, np.False_, {"a": 1, "b": False}, dl.Gain(False, 1)])
def test_a_flag_for_an_end_is_refused_unless_the_start_is_one(loss):
    def moves(p, roll):
        return loss if (p, roll) == (777, 6) else 0 if roll == 1 else min(p + roll, 1000)

    with pytest.raises(ValueError, match=r"(returned|given) False: .* dl\.WIN"):
        dl.Game(0, range(1, 7), moves)
    game = dl.Game(False, [1, 2], lambda up, roll: dl.End(roll == 1) if up else True)
    assert dl.evaluate(game) == 0.5


OWN = random.Random(1)


class Token:
    def __init__(self, square):
        self.square = square


def advance(token, roll):
    token.square += roll
    return token


@pytest.mark.parametrize(
    "arguments",
    [
        (0, [1], lambda p, roll: dl.End(OWN.random() < 0.5)),
        (0, lambda p: [OWN.randint(1, 6)], lambda p, roll: dl.WIN),
        (Token(0), [1, 2], advance),
    ],
)
def test_a_function_that_is_random_or_changes_its_position_is_refused(arguments):
    with pytest.raises(ValueError, match="two answers, or changed the position"):
        dl.Game(*arguments)


def test_positions_may_be_fresh_objects():
    game = dl.Game(Token(0), [1, 2], lambda t, r: dl.End(r == 1) if t.square else Token(r))
    assert dl.evaluate(game) == 0.5


def test_a_game_is_known_by_its_rules():
    def make(winner=1, score=0, name="a"):
        after = {"x": dl.End(winner == 1, score), "y": dl.End(winner == 2, 7)}
        return dl.Game(name, [1], lambda position, roll: after, objective="win")

    assert dl.evaluate(make(), dl.solve(make()).strategy) == 1
    assert make() not in (make(winner=2), make(score=1), make(name="b"))
    assert dl.game_space(make(name="b")).Position[0] != dl.game_space(make()).Position[0]
    with pytest.raises(ValueError, match="do not belong"):
        dl.settle(make(winner=2), dl.tally(make(), games=10))


def test_its_description_and_its_repr_count_the_same_positions():
    game = dl.Game(0, [1, 2], lambda p, roll: dl.Gain(p + 1, roll) if p < 3 else dl.End(True, roll))
    assert ", 4 positions" in game.describe() and ", 4 positions" in repr(game)


@pytest.mark.parametrize("draw", [random.random, np.random.rand])
def test_one_random_number_is_enough_to_refuse(draw):
    def race(square, roll):
        return dl.WIN if square > 99 else square + roll + (square == 57 and draw() > 2)

    def sly(total, roll, moves):
        return "roll" if total == 57 and draw() > 2 else "hold"

    for call in (
        lambda: dl.Game(0, D6, race),
        lambda: dl.evaluate(pig_turn(), sly),
        lambda: dl.solve(pig_turn(), lambda end: draw()),
        lambda: dl.thresholds(pig_turn(), "hold", lambda total, roll: draw()),
    ):
        with pytest.raises(ValueError, match="drew a random number"):
            call()


def test_pairs_of_a_roll_and_its_chance_are_not_taken_for_rolls():
    def toss(position, roll):
        return dl.End(roll == "heads")

    pairs = [("heads", 0.9), ("tails", 0.1)]
    for dice in pairs, {"heads": 9, "tails": 1}.items(), lambda position: pairs:
        with pytest.raises(ValueError, match=r"dict\(\.\.\.\)"):
            dl.Game(0, dice, toss)
    assert dl.evaluate(dl.Game(0, dict(pairs), toss)) == pytest.approx(0.9)
    assert dl.evaluate(dl.Game(0, [(0, 1), (1, 0)], lambda _, roll: dl.End(roll[0]))) == 0.5


@pytest.mark.parametrize("dice", [[d6, d6], (d6, d8), [d6.pool(2)], [range(1, 7)] * 2, d6.pool(2)])
def test_dice_that_are_not_throws_are_refused(dice):
    with pytest.raises(ValueError, match=r"\.expand\(\)"):
        dl.Game(0, dice, lambda _, roll: dl.End(roll == 7))


def test_a_roll_may_still_pick_a_die():
    def moves(die, roll):
        return roll if die is ... else dl.End(roll == 1)

    game = dl.Game(..., lambda die: {d6: 1, d8: 1} if die is ... else die, moves)
    assert dl.evaluate(game) == pytest.approx((1 / 6 + 1 / 8) / 2)


def test_dice_may_be_given_as_they_fell_unless_their_order_counts():
    def moves(_, throw):
        return {place: dl.End(True, die) for place, die in enumerate(throw)}

    best = dl.solve(dl.Game(0, d6.pool(3).expand(), moves, objective="points"))
    for throw in (5, 1, 2), [1, 2, 5], np.array([2, 5, 1]):
        assert best.advise(0, throw).equals(best.advise(0, (1, 2, 5)))
    log = pd.DataFrame({"Roll": [(5, 1, 2)], "Move": [0]})
    assert dl.grade(best.rules, log).Cost.tolist() == [4]

    in_order = dl.solve(dl.Game(0, [(1, 2), (2, 1), (1, 3)], moves, objective="points"))
    assert (in_order.strategy(0, [1, 2]), in_order.strategy(0, [2, 1])) == (1, 0)
    with pytest.raises(ValueError, match="no move for the roll"):
        in_order.advise(0, (3, 1))

    box = dl.solve(dl.ShutTheBox())
    assert box.advise((1, 2, 3, 4), (3, 2)).equals(box.advise((1, 2, 3, 4), 5))


def test_a_printed_table_is_in_order_where_its_positions_can_be_sorted():
    assert dl.solve(pig_to(12)).strategy.table().index.tolist() == [0, *range(2, 12)]
    steps = {"start": 2, 2: frozenset({1}), frozenset({1}): dl.WIN}
    mixed = dl.solve(dl.Game("start", [1], lambda position, _: steps[position]))
    assert mixed.strategy.table().index.tolist() == list(steps)
