"""`race`, against a plain recursion, the same game as a `Game`, and published figures."""

import pickle
import random
from functools import cache
from itertools import product

import numpy as np
import pytest
from reference import best_of_turn, shared_among_leaders
from sample_games import as_sold, busche_and_neller, farkle, one_throw, pig, pig_to, small_turn

import dicelab as dl
from dicelab.articles import beside_published

BOX = dl.ShutTheBox(one_die="low_sum")


def to_six_places(*shares):
    return pytest.approx(shares, abs=5e-7)


def by_recursion(rules, goal, players, score, finish, opening, fixed):
    """shares(totals, seat, left), where `left` turns remain once somebody has reached the goal."""

    def guaranteed(place):
        if isinstance(place, dl.End):
            return place.score
        return min(max(map(guaranteed, targets)) for _, targets in rules[place])

    def play(totals, seat, left, if_unchanged):
        following = (seat + 1) % players
        if score == "penalty" and totals[seat] >= goal:
            return if_unchanged

        def after(end):
            gain = 0 if totals[seat] == 0 and end.score < opening else end.score
            later = tuple(total + gain * (n == seat) for n, total in enumerate(totals))
            if left is not None:
                return shares(later, following, left - 1)
            if score == "points" and later[seat] >= goal:
                rest = {"at once": 0, "round": players - 1 - seat, "last turn": players - 1}
                return shares(later, following, rest[finish])
            return shares(later, following) if gain else if_unchanged

        def last_unless_another_is_sure(targets):
            sure = [
                n for n, place in enumerate(targets) if totals[seat] + guaranteed(place) >= goal
            ]
            return sure[0] if score == "points" and sure and sure[-1] < len(targets) - 1 else -1

        is_held = seat in fixed and left is None
        return best_of_turn(rules, after, seat, last_unless_another_is_sure if is_held else None)

    @cache
    def round_the_table(totals):
        by_seat = np.full((players, players), 1 / players)
        for _ in range(2000):
            before = by_seat.copy()
            for seat in reversed(range(players)):
                by_seat[seat] = play(totals, seat, None, by_seat[(seat + 1) % players].copy())
            if abs(by_seat - before).max() < 1e-14:
                return by_seat
        raise ArithmeticError("The players keep changing their minds.")

    @cache
    def shares(totals, seat, left=None):
        is_in = np.array(totals) < goal
        if score == "penalty" and is_in.sum() == 1:
            return 1.0 * is_in
        if left is None:
            return round_the_table(totals)[seat]
        return play(totals, seat, left, None) if left else shared_among_leaders(totals)

    return shares


@pytest.mark.parametrize("seed", range(36))
def test_a_race_equals_a_plain_recursion_in_every_standing(seed):
    rng = random.Random(seed)
    players, goal = [(2, 11), (3, 7), (4, 4)][seed % 3]
    score = "penalty" if seed % 4 == 3 else "points"
    finish = ["at once", "round", "last turn", "at once"][seed % 4]
    opening = rng.choice([0, 3]) if score == "points" else 0
    fixed = {seat: lambda *choice: choice[2][-1] for seat in range(players) if rng.random() < 0.2}
    rules, turn = small_turn(seed, scores=[0, 0, 2, 4, 6])
    raced = pickle.loads(pickle.dumps(dl.race(turn, goal, players, score, finish, opening, fixed)))
    shares = by_recursion(rules, goal, players, score, finish, opening, fixed)
    assert raced.regret == 0
    assert raced.shares == pytest.approx(shares((0,) * players, 0), abs=1e-9)

    unit = np.gcd.reduce([end.score for end in turn.ends]).item()
    past = unit * -(-goal // unit)  # the first total that reaches the goal
    for seat, *totals in product(range(players), *[range(0, past + 1, unit)] * players):
        order = [totals[(seat + n) % players] for n in range(players)]
        playing = order.index(past) if past in order else None
        left = None
        if score == "points" and playing is not None:
            left = {"at once": 0, "round": -seat % players, "last turn": playing}[finish]
            if left > playing:
                continue  # no race stands so
        elif min(totals) == past:
            continue
        expected = shares(tuple(totals), seat, left)
        assert raced.shares_at(totals, seat) == pytest.approx(expected, abs=1e-9)
        is_on = left != 0 and totals[seat] < goal and (left or sorted(totals)[1] < goal)
        if is_on and (left or seat not in fixed) and rng.random() < 0.3:
            assert raced.value_at(0, totals, seat) == pytest.approx(expected[seat], abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_a_race_for_two_equals_the_same_game_written_as_a_game(seed):
    rules, turn = small_turn(seed, scores=[0, 0, 0, 1, 2, 5])

    def leads_to(place, who, mine, theirs):
        if not isinstance(place, dl.End):
            return who, mine, theirs, place
        total = mine + place.score
        return dl.End(who == 0) if total >= 12 else (1 - who, theirs, total, 0)

    def moves(position, roll):
        *standing, here = position
        return {n: leads_to(place, *standing) for n, place in enumerate(rules[here][roll][1])}

    def dice(position):
        return {roll: weight for roll, (weight, _) in enumerate(rules[position[3]])}

    whole = dl.Game((0, 0, 0, 0), dice, moves, lambda position: position[0])
    assert dl.race(turn, 12, score="points").shares[0] == pytest.approx(
        dl.evaluate(whole), rel=1e-9
    )


def test_pigs_advice_is_that_of_the_whole_game_and_other_functions_can_use_it():
    raced, whole = dl.race(pig_to(30), 30), dl.solve(pig(30))
    advice = raced.advise(8, 4, totals=(20, 6), seat=1).set_index("Move").Value
    assert advice.to_dict() == pytest.approx(
        (1 - whole.advise((1, 6, 20, 8), 4).set_index("Move").Value).to_dict()
    )
    best = pickle.loads(pickle.dumps(raced.turn((0, 0))))
    rule = dl.thresholds(best.rules, "hold", lambda total, roll: total + roll, None, best.objective)
    assert rule.value + rule.cost == pytest.approx(raced.shares[0])
    assert dl.mistakes(best.rules, best.strategy, best.objective).empty


def test_the_box_to_45():
    assert dl.race(BOX, 45).shares == to_six_places(0.401894, 0.598106)
    low = dict.fromkeys(range(3), "optimal")
    assert dl.race(BOX, 45, 3, fixed=low).shares == to_six_places(0.249929, 0.318414, 0.431657)
    del low[2]
    assert dl.race(BOX, 45, fixed=low).shares == to_six_places(0.401744, 0.598256)


def test_pig_for_two():
    def hold_at_20(total, roll, moves):
        return "hold" if total + roll >= 20 else "roll"

    def first_seat(**options):
        return dl.race(pig_to(100), 100, **options).shares[0]

    assert len(beside_published("Pig", {"optimal": first_seat()})) == 1
    finishes = first_seat(finish="round"), first_seat(finish="last turn")
    assert finishes == to_six_places(0.456781, 0.528082)
    held = first_seat(fixed={0: hold_at_20, 1: hold_at_20}), first_seat(fixed={1: hold_at_20})
    assert held == to_six_places(0.534698, 0.587368)  # Neller's Nifty assignment has 0.5347


def test_pig_for_three():
    assert dl.race(pig_to(25), 25, 3).shares == to_six_places(0.456439, 0.319673, 0.223888)
    assert dl.race(pig_to(50), 50, 3).shares == to_six_places(0.380617, 0.329983, 0.289400)


@pytest.mark.slow
def test_three_who_cannot_settle_are_told_what_is_left_to_gain():
    raced = dl.race(pig_to(100), 100, 3)
    assert raced.shares == to_six_places(0.365594, 0.331856, 0.302551)
    # Ask afresh, in every standing, what the mover could get.
    course, turn = raced._course, raced.rules
    scores = np.array([end.score for end in turn.ends])
    most = 0
    for mine in range(100):
        payoffs = course.shares[0, :, :, np.minimum(mine + scores, 100), -1].reshape(-1, 10_000).T
        gain = dl.solve_many(turn, payoffs).values - course.shares[0, mine, :, :100, 0].ravel()
        most = max(most, gain.max())
    assert 0 < raced.regret == pytest.approx(most, rel=1e-6) and most < 5e-5


@pytest.mark.slow
def test_the_box_to_45_for_three():
    assert dl.race(BOX, 45, 3).shares == to_six_places(0.250150, 0.318457, 0.431393)


@pytest.mark.slow
def test_farkle_by_busche_and_nellers_rules():
    turn = farkle(busche_and_neller)
    raced = dl.race(turn, 10_000)
    against_a_habit = dl.race(turn, 10_000, fixed={1: "optimal"}).shares[0]
    ours = dl.evaluate(turn), raced.shares[0], raced.shares_at((0, 200))[0], against_a_habit
    assert ours == to_six_places(446.571440, 0.536953, 0.504002, 0.564293)


@pytest.mark.slow
def test_farkle_as_it_is_sold():
    turn = farkle(as_sold)
    raced = dl.race(turn, 10_000, finish="last turn", opening=500)
    assert (dl.evaluate(turn), raced.shares[0]) == to_six_places(542.063170, 0.528845)


def may_pass():
    moves = {"pass": dl.End(False, 0), "score": dl.End(False, 1)}
    return dl.Game(0, [None], lambda *_: moves, objective="points")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.race(one_throw(-1, 2), 10), "no score may be negative"),
        (lambda: dl.race(one_throw(0), 10), "nobody need ever score"),
        (lambda: dl.race(may_pass(), 10), "nobody need ever score"),
        (lambda: dl.race(may_pass(), 10, 3, "penalty", fixed={0: "worst"}), "nobody need ever"),
        (lambda: dl.race(one_throw(1, 2), 10, opening=3), "or below the opening"),
        (lambda: dl.race(one_throw(1, 2), 10, opening=11), "opening must be from 0 to 10"),
        (lambda: dl.race(BOX, 45, finish="round"), "for a race for points"),
        (lambda: dl.race(pig_to(9), 9, finish="last"), "Did you mean 'last turn'"),
        (lambda: dl.race(pig_to(100), 100, 4), "10 minutes.*Lower the goal"),
        (lambda: dl.race(one_throw(1, 2), 10_000), "2 GB.*Lower the goal"),
        (lambda: dl.race(one_throw(1, 10**30), 10**30, 8), "Lower the goal"),
        (lambda: dl.race(one_throw(50, 100), 500).shares_at((0, 20)), "a multiple of 50"),
        (lambda: dl.race(pig_to(9), 9).shares_at((0,)), "each of the 2 seats"),
        (lambda: dl.race(pig_to(9), 9).turn((0, 9)), "no turn to play"),
        (lambda: dl.race(pig_to(9), 9, finish="round").turn((0, 9), 1), "No race has"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_one_seat_that_must_score_is_enough_to_end_a_race_for_points():
    assert dl.race(may_pass(), 3, fixed={1: "optimal"}).shares == (1, 0)
