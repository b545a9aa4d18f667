"""A float is right to nine digits, or refused: games that were made to defeat it."""

import random
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.sparse.linalg import bicgstab
from threadpoolctl import threadpool_info

import dicelab as dl
from dicelab.articles import beside_published
from dicelab.engines.loops import chains, linear, policy

W, L, D6 = dl.WIN, dl.LOSS, range(1, 7)


def right(value):
    return pytest.approx(float(value), rel=1e-9, abs=0)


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


def test_a_choice_that_even_decimals_cannot_see_is_refused():
    def step(x, roll):
        if x == "choose":
            return {0.6: 0.6, 0.7: 0.7}
        if isinstance(x, float):
            return roll
        return "choose" if roll < 0 else dl.End(x < 0) if abs(x) == size else x + np.sign(x).item()

    def dice(x):
        return [None] if x == "choose" else {-1: x, 1: 1 - x} if isinstance(x, float) else [-1, 1]

    size = 300
    assert dl.evaluate(dl.Game("choose", dice, step)) == right(0.7)
    size = 1500
    with pytest.raises(ValueError, match="nine digits"):
        dl.solve(dl.Game("choose", dice, step))


def test_weights_and_scores_keep_their_size():
    fine = dl.Game(0, {1: 1e-20, 2: 9e-20, 3: 1.0}, lambda p, roll: [W, L, 0][roll - 1])
    assert dl.evaluate(fine) == right(0.1) and dl.evaluate(fine, objective="rolls") == right(1e19)
    hog = dl.Game(0, {"safe": 5**24, "bust": 6**24 - 5**24}, lambda p, roll: dl.End(roll == "safe"))
    assert dl.evaluate(hog, exact=True) == Fraction(5, 6) ** 24
    assert dl.evaluate(hog) == right((5 / 6) ** 24)
    assert dl.simulate(hog, games=10**5).wins > 1000 and dl.learn(hog, games=10).games == 10
    rich = dl.Game(0, [0, 1], lambda p, roll: dl.End(True, 2**63 + roll))
    assert list(dl.score_distribution(rich, "random").index) == [2**63, 2**63 + 1]


def test_a_fair_bet_ties_with_no_bet():
    def bet(position, roll):
        return {"bet": "bet", "pass": W} if roll is None else dl.End(True, roll)

    game = dl.Game("ask", lambda p: [0.1, 0.2, -0.3] if p == "bet" else [None], bet)
    assert dl.solve(game, "points").advise("ask").Tie.all()
    assert dl.mistakes(game, "random", "penalty").empty


def test_advice_among_many_rivals():
    game = dl.Game(0, [None], lambda p, roll: {n: dl.End(True, n // 2) for n in range(30_000)})
    advice = dl.solve(game, "penalty").advise(0)
    assert advice.Tie.all() and list(advice.Cost) == [n // 2 for n in range(30_000)]


def leaky(seed, players):
    """A random game that its rare rolls end, or that may be given up for a sure payoff."""
    rng = random.Random(seed)
    size, leak = rng.randint(2, 9), Fraction(1, 10 ** rng.randint(3, 30))

    def end():
        return dl.End(rng.random() < 0.5, rng.randint(-3, 5))

    def rivals():
        return {
            n: end() if rng.random() < 0.07 else rng.randrange(size)
            for n in range(rng.randint(1, 3))
        }

    rules = [{"rare": end(), 1: rivals(), 2: rivals()} for _ in range(size)]
    dice = [{"rare": leak * rng.randint(0, 3), 1: 1, 2: rng.randint(1, 3)} for _ in rules]
    return dl.Game(0, dice.__getitem__, lambda p, roll: rules[p][roll], lambda p: p % players)


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("objective", ["win", "penalty", "points", "rolls"])
def test_floats_equal_fractions_on_loops_that_are_seldom_left(players, objective):
    answered = 0
    for seed in range(60):
        game = leaky(seed, players)
        try:
            exact = dl.solve(game, objective, exact=True, worst=seed % 2)
        except ValueError:
            with pytest.raises(ValueError, match="for ever"):
                dl.solve(game, objective, worst=seed % 2)
            continue
        answered += 1
        best = dl.solve(game, objective, worst=seed % 2)
        close = {"abs": 1e-9} if objective in ("penalty", "points") else {"rel": 1e-9, "abs": 0}
        expected = pytest.approx(list(map(float, exact.values())), nan_ok=True, **close)
        assert list(best.values()) == expected, seed
        attained = dl.evaluate(game, best.strategy, objective, exact=True)
        assert float(attained) == pytest.approx(float(exact.value), **close), seed
        if objective == "penalty":
            chances = [dl.score_distribution(game, best.strategy, exact=e) for e in (False, True)]
            assert list(chances[0]) == [*map(right, chances[1])], seed
    assert answered > 40


def try_or_settle(n):
    def moves(k, roll):
        if k == "settle":
            return dl.End(roll > 3)
        return {"settle": "settle", "try": sixes(n)(k, roll)}

    return dl.Game(0, D6, moves)


def test_an_advantage_too_small_to_see_is_taken_or_refused(monkeypatch):
    assert dl.evaluate(try_or_settle(40)) == right(1)
    monkeypatch.setattr(policy, "MOST_LONG_DECIMAL_MOVES", 0)
    with pytest.raises(ValueError, match="nine digits"):
        dl.solve(try_or_settle(40))


def test_true_ties_in_a_long_game_are_no_reason_to_refuse(monkeypatch):
    monkeypatch.setattr(policy, "MOST_LONG_DECIMAL_MOVES", 0)

    def bet(position, roll):
        purse, stake = position
        after = purse + stake * roll
        return {0: L, 400: W}.get(after) or {n: (after, n) for n in (1, 2) if n <= after <= 400 - n}

    assert dl.evaluate(dl.Game((100, 1), [-1, 1], bet)) == right(0.25)


@pytest.mark.parametrize(
    ("goal", "wins", "most"),
    [
        (600, 51, 50),
        pytest.param(1000, 51, 25, marks=pytest.mark.slow),
        pytest.param(1000, 50, 25, marks=pytest.mark.slow),
        (2000, 50, 10),
        pytest.param(6000, 50, 10, marks=pytest.mark.slow),
    ],
)
def test_the_textbooks_gambler(goal, wins, most):
    def bet(position, roll):
        purse, stake = position
        if not stake:
            return {n: (purse, n) for n in range(1, min(most, purse, goal - purse) + 1)}
        after = purse + stake * roll
        return {0: L, goal: W}.get(after, (after, 0))

    game = dl.Game((goal // 2, 0), lambda p: {1: wins, -1: 100 - wins} if p[1] else [None], bet)
    best = dl.solve(game)
    odds = Fraction(100 - wins, wins)
    for purse in 1, goal // 10, goal // 2:  # the smallest stakes are best, or as good as any
        timid = (1 - odds**purse) / (1 - odds**goal) if wins > 50 else purse / goal
        assert best.value_at((purse, 0)) == right(timid)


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


def test_two_players_settle_in_few_rounds_by_switching_at_once(monkeypatch):
    def walk(position, roll):
        x, y, axis = position
        if not axis:
            return {"x": (x, y, "x"), "y": (x, y, "y")}
        x, y = (x + roll, y) if axis == "x" else (x, y + roll)
        return L if min(x, y) < 0 else W if max(x, y) == 60 else (x, y, "")

    def owner(position):
        return random.Random(60 * position[0] + position[1]).randrange(2)

    game = dl.Game((30, 30, ""), lambda p: [-1, 1] if p[2] else [None], walk, owner)
    rounds = Mock(wraps=chains.worth)
    monkeypatch.setattr(chains, "worth", rounds)
    value = dl.evaluate(game)
    at_once = rounds.call_count
    monkeypatch.setattr(policy, "JOINT_ROUNDS", 0)
    assert dl.evaluate(game) == right(value)
    assert rounds.call_count - at_once > 1.5 * at_once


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
