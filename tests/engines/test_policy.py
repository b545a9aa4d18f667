"""Best play where positions can come back, and where play need not end."""

import random
from fractions import Fraction
from itertools import product
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import right
from reference import iterate
from sample_games import as_game, choices_of, from_a_table, random_rules

import dicelab as dl
from dicelab.engines.loops import chains, policy


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("worst", [False, True])
def test_win_chances_equal_value_iteration_and_each_side_attains_them(players, worst):
    looped = 0
    for seed in range(120):
        rules = random_rules(seed, 2 + seed % 9, players)
        game, expected = as_game(rules), pytest.approx(iterate(rules, {}, worst), abs=1e-9)
        best = dl.solve(game, worst=worst, exact=seed % 3 == 0)
        assert best.value == expected and dl.evaluate(game, best.strategy) == expected, seed
        for side in range(players):
            own = {k: m for k, m in choices_of(best.strategy).items() if rules[k[0]][0] == side}
            assert iterate(rules, own, worst) == expected, seed
        looped += game.table.cuts is not None
    assert looped > 60


def mean_of(rules, picks, objective):
    """By a dense linear solve; None unless the game is sure to end."""
    size = len(rules)
    step, paid = np.zeros((size, size)), np.zeros(size)
    for p, (_, rolls) in enumerate(rules):
        ways = sum(weight for weight, _ in rolls.values())
        paid[p] = objective == "rolls" and list(rolls) != [None]
        for roll, (weight, places) in rolls.items():
            if isinstance(x := places[picks[p, roll]], dl.End):
                paid[p] += weight / ways * x.score * (objective == "penalty")
            else:
                step[p, x] += weight / ways
    seen = np.linalg.matrix_power(step + np.eye(size), size)[0] > 0
    step = step[seen][:, seen]
    if max(abs(np.linalg.eigvals(step))) > 1 - 1e-9:
        return None
    return np.linalg.solve(np.eye(len(step)) - step, paid[seen])[0]


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("objective", ["penalty", "rolls"])
def test_means_equal_the_best_of_all_strategies_that_are_sure_to_end(players, objective):
    refused = 0
    for seed in range(120):
        rules = random_rules(seed, 2 + seed % 4, players)

        def plans(side, rules=rules):
            own = {
                (p, roll): range(len(places))
                for p, (who, rolls) in enumerate(rules)
                for roll, (_, places) in rolls.items()
                if who == side
            }
            return [dict(zip(own, picks, strict=True)) for picks in product(*own.values())]

        def guaranteed(mine, rules=rules):
            means = [mean_of(rules, mine | theirs, objective) for theirs in plans(1)]
            return np.inf if None in means else max(means)

        game, expected = as_game(rules), min(map(guaranteed, plans(0)))
        if expected == np.inf:
            refused += 1
            with pytest.raises(ValueError, match=r"for ever from \d"):
                dl.solve(game, objective)
            continue
        best = dl.solve(game, objective, exact=seed % 2 == 0)
        own = {k: m for k, m in choices_of(best.strategy).items() if rules[k[0]][0] == 0}
        assert best.value == pytest.approx(expected, abs=1e-9), seed
        assert guaranteed(plans(0)[0] | own) == pytest.approx(expected, abs=1e-9), seed
        assert dl.evaluate(game, best.strategy, objective) == pytest.approx(expected, abs=1e-9)
    assert 3 < refused < 80


def test_a_tied_move_may_not_stall():
    def moves(position, roll):
        return {"wait": position, "swap": 1 - position} | ({"go": dl.WIN} if position else {})

    game = dl.Game(0, [None], moves)
    best = dl.solve(game)
    assert best.value == dl.evaluate(game, best.strategy) == 1
    assert [best.advise(p).Move[0] for p in (0, 1)] == ["swap", "go"]
    assert dl.evaluate(game, lambda *_: "wait") == dl.solve(game, worst=True).value == 0
    with pytest.raises(ValueError, match="for ever from"):
        dl.solve(dl.Game(0, [1], lambda p, r: {"wait": 0, "go": dl.WIN}), "rolls", worst=True)
    hopeless = dl.Game(0, [1], lambda p, r: {"wait": 0, "give up": dl.LOSS})
    assert dl.simulate(hopeless, "optimal", 10).wins == 0


def test_a_move_into_a_trap_ranks_last():
    game = dl.Game("a", [1], lambda p, r: {"in": "pit", "out": dl.End(True, 7)} if p == "a" else p)
    best = dl.solve(game, "penalty")
    assert best.value == 7 and list(best.advise("a", 1).Move) == ["out", "in"]
    with pytest.raises(ValueError, match="for ever from 'pit'"):
        best.value_at("pit")


def test_a_slow_loop_is_solved_exactly():
    def stagger(x, step):
        return {0: dl.LOSS, 1000: dl.WIN}.get(x + step, x + step)

    game = dl.Game(300, [-1, 1], stagger)  # the gambler's ruin
    assert dl.evaluate(game) == pytest.approx(0.3, rel=1e-9)
    assert dl.evaluate(game, objective="rolls") == pytest.approx(300 * 700, rel=1e-9)
    with pytest.raises(ValueError, match="limits for fractions"):
        dl.solve(game, exact=True)


W, L, D6 = dl.WIN, dl.LOSS, range(1, 7)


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


# Each of the games below goes wrong without one of the safeguards in `policy` or `chains`.


@pytest.mark.parametrize(
    ("seed", "size"),
    [
        pytest.param(126, 6, id="two switches at once could stall"),
        pytest.param(282, 40, id="the first guess could risk a trap"),
    ],
)
def test_a_strategy_that_must_end_the_game_does(seed, size):
    game = as_game(random_rules(seed, size, 2))
    best = dl.solve(game, "penalty")
    for position, value in best.values().dropna().items():
        assert dl.evaluate(game, best.strategy, "penalty", position) == pytest.approx(value)


def test_a_loop_without_bound_leaves_the_rest_of_the_game_to_be_solved():
    rules = {
        "start": {"pump": "pump", "choose": "choose"},
        "pump": {"stop": L, "again": dl.Gain("pump", 1)},
        "choose": {"stop": dl.End(True, 1), "try": "try"},
        "try": [(10**6, "wait"), (1, dl.End(True, 2))],  # too slow for the first guess to see
        "wait": [(1, "try")],
    }
    assert dl.evaluate(from_a_table(rules, "points"), start="choose") == right(2)


def test_fractions_need_no_help_from_floats():
    game = from_a_table({0: [(10**400, 1), (1, W), (2, L)], 1: [(1, 0)]})
    assert dl.evaluate(game, exact=True) == Fraction(1, 3)


def test_a_strategy_with_a_gap_on_a_loop_is_refused():
    def moves(position, roll):
        return {"on": 1 - position, "out": dl.End(roll == 1)}

    game = dl.Game(0, [1, 2], moves)
    rows = dl.solve(game).strategy.rows()
    with pytest.raises(ValueError, match="has no move at 0 for the roll 2"):
        dl.evaluate(game, rows[(rows.Position != 0) | (rows.Roll != 2)])
