"""A float is right to nine digits, or refused: games that were made to defeat it."""

from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from helpers import right
from sample_games import from_a_table
from scipy.sparse.linalg import bicgstab
from threadpoolctl import threadpool_info

import dicelab as dl
from dicelab.articles import beside_published
from dicelab.engines.loops import linear

W, L, D6 = dl.WIN, dl.LOSS, range(1, 7)


def sixes(n):
    return lambda k, roll: 0 if roll < 6 else W if k == n - 1 else k + 1


@pytest.mark.parametrize("n", [22, 150, 500])
def test_sixes_in_a_row(n):
    game = dl.Game(0, D6, sixes(n))
    assert dl.evaluate(game) == right(1) and dl.evaluate(game, "random") == right(1)
    assert dl.score_distribution(game)[0] == right(1)
    if n < 500:
        assert dl.evaluate(game, objective="rolls") == right((6 ** (n + 1) - 6) // 5)
    else:
        with pytest.raises(ValueError, match=r"too large for a float\. This game is too large"):
            dl.evaluate(game, objective="rolls")


def test_other_slow_loops():
    ends = {0: L, 60: W}
    urn = dl.Game(30, lambda p: {1: 60 - p, -1: p}, lambda p, step: ends.get(p + step, p + step))
    assert dl.evaluate(urn) == right(0.5)
    home = dl.Game(0, D6, lambda p, roll: 0 if roll == 1 else W if p + roll >= 800 else p + roll)
    assert dl.evaluate(home) == right(1)
    for out in 1e-12, 1e-17, Fraction(1, 10**400):
        rare = dl.Game(0, {"out": out, "on": 1}, lambda p, roll: W if roll == "out" else 1 - p)
        assert dl.evaluate(rare) == right(1)


@pytest.mark.parametrize("n", [20, 300, 1200])
def test_the_chain_of_haddad_and_monmege(n):
    def step(x, roll):
        if x == 0:
            return {-1: -1, 1: 1}[roll]
        return 0 if roll < 0 else dl.End(x < 0) if abs(x) == n - 1 else x + (1 if x > 0 else -1)

    game = dl.Game(0, lambda x: [-1, 1] if x else {-1: 0.7, 1: 0.3}, step)
    assert dl.evaluate(game) == right(0.7)


def test_weights_and_scores_keep_their_size():
    fine = dl.Game(0, {1: 1e-20, 2: 9e-20, 3: 1.0}, lambda p, roll: [W, L, 0][roll - 1])
    assert dl.evaluate(fine) == right(0.1) and dl.evaluate(fine, objective="rolls") == right(1e19)
    hog = dl.Game(0, {"safe": 5**24, "bust": 6**24 - 5**24}, lambda p, roll: dl.End(roll == "safe"))
    assert dl.evaluate(hog, exact=True) == Fraction(5, 6) ** 24
    assert dl.evaluate(hog) == right((5 / 6) ** 24)
    assert dl.simulate(hog, games=10**5).wins > 1000 and dl.learn(hog, games=10).games == 10
    rich = dl.Game(0, [0, 1], lambda p, roll: dl.End(True, 2**63 + roll))
    assert list(dl.score_distribution(rich, "random").index) == [2**63, 2**63 + 1]


def tangle(size, leak):
    def step(p, roll):
        return (p * roll + roll * roll + 1) % size if roll else dl.End(p % 3 == 0, p % 4)

    return dl.Game(2, {0: leak, **dict.fromkeys(D6, 1)}, step, objective="win")


@pytest.mark.parametrize("leak", [1, 1e-3, 1e-8, 1e-12, 1e-30])
def test_iteration_and_ordered_elimination_equal_plain_elimination(leak, monkeypatch):
    def answers():
        means = [dl.solve(game, objective).values() for objective in ("win", "rolls")]
        return np.concatenate([*means, dl.score_distribution(game)])

    game = tangle(701, leak)
    by_stages = answers()
    monkeypatch.setattr(linear, "QUICK_WORK", (np.inf, 0.0))
    assert by_stages == pytest.approx(answers(), rel=1e-9, abs=0)
    assert by_stages[-4:].sum() == right(1)


def test_a_well_mixed_game_needs_no_elimination_and_a_hopeless_one_is_refused(monkeypatch):
    monkeypatch.setattr(linear, "FAIR_WORK", (0.0, 0.0))
    monkeypatch.setattr(linear, "MOST_WORK", (0.0, 0.0))
    monkeypatch.setattr(linear, "LONG", 10)
    game = tangle(10_007, 1e-6)
    assert dl.evaluate(game, objective="rolls") == right(6e6 + 1)
    with pytest.raises(ValueError, match="nine digits"):
        dl.evaluate(tangle(10_007, 1e-30))


def test_a_large_loop_that_falls_apart_under_a_strategy():
    def bet(position, roll):
        purse, stake = position
        if not stake:
            return {n: (purse, n) for n in range(1, min(purse, 200 - purse) + 1)}
        after = purse + stake * roll
        return {0: L, 200: W}.get(after, (after, 0))

    game = dl.Game((3, 0), lambda p: {1: 55, -1: 45} if p[1] else [None], bet)
    odds = Fraction(45, 55)
    assert dl.evaluate(game) == right((1 - odds**3) / (1 - odds**200))  # small stakes are best
    bold = dl.solve(game, worst=True)
    assert dl.score_distribution(game, bold.strategy, "win")[1] == right(bold.value)


def test_project_euler_640():
    def turn(up, roll):
        return {card: up ^ 1 << card or W for card in (*roll, sum(roll))}

    dice = {(a, b): 2 - (a == b) for a in D6 for b in range(a, 7)}
    least = dl.evaluate(dl.Game(2**13 - 2, dice, turn), objective="rolls")
    assert len(beside_published("Euler640", {"optimal": least})) == 1


def test_an_iteration_has_one_blas_thread(monkeypatch):
    def counting(*arguments, **options):
        threads.update(one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas")
        return bicgstab(*arguments, **options)

    threads = set()
    monkeypatch.setattr("dicelab.engines.loops.iteration.bicgstab", counting)
    dl.evaluate(tangle(3001, 1e-3))
    assert threads == {1}


# Each of the games below goes wrong without one of the safeguards in `linear` or its two ways.


@pytest.fixture
def without_elimination(monkeypatch):
    """As for a loop that is too large for it."""
    for work in "QUICK_WORK", "FAIR_WORK", "MOST_WORK":
        monkeypatch.setattr(linear, work, (0.0, 0.0))


def test_iteration_keeps_the_digits_that_a_long_stay_needs(without_elimination):
    # Over so long a stay, the start makes no difference to nine digits.
    assert dl.evaluate(tangle(701, 1e-13)) == right(dl.evaluate(tangle(701, 1e-11)))


def test_iteration_finds_values_of_very_different_sizes(monkeypatch):
    def step(position, roll):
        rung, place = position
        if roll == "up":
            return W if rung == 2 else (rung + 1, place)
        return (rung * (roll != 3), (place * roll + roll * roll + 1) % 401) if roll else L

    game = dl.Game((0, 0), {0: 1, 1: 3, 2: 3, 3: 3, "up": 1e-12}, step)
    by_elimination = dl.evaluate(game)
    for work in "FAIR_WORK", "MOST_WORK":
        monkeypatch.setattr(linear, work, (0.0, 0.0))
    assert dl.evaluate(game) == right(by_elimination)


def test_an_iteration_whose_error_cannot_be_bounded_is_refused(without_elimination, monkeypatch):
    def stalling(matrix, b, rtol, maxiter):
        """It gets two digits, and then makes no progress."""
        is_first = next(calls) == 0
        return 0.99 * is_first * bicgstab(matrix, b, rtol=rtol)[0], 0

    calls = count()
    monkeypatch.setattr("dicelab.engines.loops.iteration.bicgstab", stalling)
    with pytest.raises(ValueError, match="nine digits"):
        dl.evaluate(tangle(701, 1))


def test_a_large_loop_that_cannot_be_won_is_worth_0(monkeypatch):
    def step(p, roll):
        if p == "start":
            return 2 if roll else W
        return (p * roll + roll * roll + 1) % 3001 if roll else L

    for work in "FAIR_WORK", "MOST_WORK":
        monkeypatch.setattr(linear, work, (0.0, 0.0))
    assert dl.evaluate(dl.Game("start", range(7), step)) == right(1 / 7)


def test_a_large_loop_with_a_way_on_that_floats_cannot_see(monkeypatch):
    rules = {n: [(1, (n + 1) % 9), (1, (n + 4) % 9), (1, W)] for n in range(9)}
    dice = {"stay": 10**400, "on": 1}

    def step(p, roll):
        if p:
            return rules[p][roll][1]
        return {"stay": 0, "give up": L} if roll == "stay" else 1

    monkeypatch.setattr(linear, "QUICK_WORK", (0.0, 0.0))
    game = dl.Game(0, lambda p: range(3) if p else dice, step)
    assert dl.evaluate(game, lambda p, roll, moves: moves[0]) == right(1)


def test_a_chance_too_small_for_a_float_counts_in_a_long_stay():
    game = from_a_table({0: [(7 * 10**319, 1), (10**15, L), (1, W)], 1: [(1, 0)]})
    assert dl.evaluate(game) == right(1 / (10**15 + 1))


def test_a_loop_that_would_take_too_long_in_decimals_is_refused():
    with pytest.raises(ValueError, match="nine digits"):
        dl.evaluate(tangle(401, Fraction(1, 10**200)))
