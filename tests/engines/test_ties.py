"""Moves that tie, or only seem to, in games that go round many times."""

from fractions import Fraction

import numpy as np
import pytest
from helpers import right
from sample_games import D6, from_a_table

import dicelab as dl
from dicelab.engines.loops import policy


def decoy(padding, digits):
    """Both ways round tie with stopping. The longer gains nothing; the shorter is a sure win."""
    slow, good = {0: 10 ** (digits + 1), 1: 1, 2: 1}, {0: 10**digits, 1: 1}
    dice = {"slow": slow, "good": good, "stop": [1, 2]}

    def moves(position, roll):
        if position == "choose":
            return {"stop": "stop", "slow": "slow", "good": "good"}
        if position == "start":
            return {"play": "choose"} | dict.fromkeys(range(padding), dl.LOSS)
        return dl.End(roll == 1) if roll else "choose"

    return dl.Game("start", lambda position: dice.get(position, [None]), moves)


def test_a_tie_that_may_hide_much_is_settled_or_refused():
    for padding, digits in (10, 15), (10, 30), (60_000, 15):
        assert dl.evaluate(decoy(padding, digits)) == pytest.approx(1, rel=1e-9)
    with pytest.raises(ValueError, match="nine digits"):
        dl.solve(decoy(60_000, 30))


@pytest.mark.parametrize("least", [1, 0])
def test_a_fair_gamblers_ruin_is_answered_even_if_one_may_bet_nothing(least):
    def bet(position, roll):
        purse, stake = position
        if stake is None:
            return {n: (purse, n) for n in range(least, min(purse, 300 - purse) + 1)}
        return {0: dl.LOSS, 300: dl.WIN}.get(purse + stake * roll, (purse + stake * roll, None))

    game = dl.Game((100, None), lambda p: [None] if p[1] is None else [-1, 1], bet)
    assert len(game.table.target) > policy.MOST_LONG_DECIMAL_MOVES
    assert dl.evaluate(game) == pytest.approx(Fraction(1, 3), rel=1e-9)


W, L = dl.WIN, dl.LOSS


def sixes(n):
    return lambda k, roll: 0 if roll < 6 else W if k == n - 1 else k + 1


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


# Each of the games below goes wrong without one of the safeguards in `ties`.


EVEN = [(1, W), (1, L)]
STOP_OR_TRY = {"choose": {"stop": "stop", "try": "try"}, "stop": EVEN}


@pytest.fixture
def in_floats_alone(monkeypatch):
    """As for a game that is too large for decimals, which is refused if any doubt is left."""
    monkeypatch.setattr(policy, "MOST_SHORT_DECIMAL_MOVES", 0)
    monkeypatch.setattr(policy, "MOST_LONG_DECIMAL_MOVES", 0)


def test_a_gain_that_is_seen_but_within_a_tie_adds_up():
    # Rounding alone could hide only 10^-10 in 10^5 tries. Each is seen to gain 2 * 10^-13.
    trying = [(10**13, "choose"), (50_000_002, W), (49_999_998, L)]
    assert dl.evaluate(from_a_table(STOP_OR_TRY | {"try": trying})) == right(0.50000002)


def test_a_way_to_idle_does_not_hide_a_better_move():
    rules = STOP_OR_TRY | {"try": [(10**15, "choose"), (1, W)]}
    rules["choose"] = rules["choose"] | {"idle": "yawn"}
    rules |= {"yawn": [(1, "stretch")], "stretch": [(1, "choose")]}
    assert dl.evaluate(from_a_table(rules)) == right(1)


def test_a_sure_win_leaves_no_doubt(in_floats_alone):
    rules = STOP_OR_TRY | {"stop": [(1, W)], "try": [(10**15, "choose"), (1, W)]}
    assert dl.evaluate(from_a_table(rules)) == right(1)


def test_a_tie_between_ways_out_of_a_long_loop_leaves_no_doubt(in_floats_alone):
    rules = {"wait": [(10**15, "on"), (1, "choose")], "on": [(1, "wait")], "a": EVEN, "b": EVEN}
    rules["choose"] = {"a": "a", "b": "b", "back": "risk"}
    rules["risk"] = [(1, "wait"), (1, L)]
    assert dl.evaluate(from_a_table(rules)) == right(0.5)


def test_a_tie_casts_no_doubt_on_a_long_loop_that_follows(in_floats_alone):
    rules = STOP_OR_TRY | {"try": [(1, "choose"), (1, "stop")]}
    rules |= {"stop": [(10**15, "on"), *EVEN], "on": [(1, "stop")]}
    assert dl.evaluate(from_a_table(rules)) == right(0.5)


def test_the_rounds_in_decimals_are_limited(monkeypatch):
    monkeypatch.setattr(policy, "ROUNDS_AT_THE_LIMIT", 0)
    with pytest.raises(ValueError, match="nine digits"):
        dl.solve(from_a_table(STOP_OR_TRY | {"try": [(10**15, "choose"), (1, W)]}))


def test_a_fair_bet_on_a_loop_ties_with_no_bet():
    bets = [(1, dl.End(True, score)) for score in (0.1, 0.2, -0.3)]
    rules = {"ask": {"bet": "bet", "pass": W}, "bet": [*bets, (1, "again")], "again": [(1, "bet")]}
    assert dl.solve(from_a_table(rules, "points")).advise("ask").Tie.all()
