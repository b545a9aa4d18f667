"""Rules of the form "make this move once that number reaches a limit"."""

import random
from enum import Enum
from fractions import Fraction
from itertools import product
from math import inf

import matplotlib.pyplot as plt
import numpy as np
import pytest
from reference import costs_of_holding
from sample_games import D6, duel, pig_alone, pig_turn, zombie_dice

import dicelab as dl
from dicelab import plots
from dicelab.analysis.thresholds import rule_search


def total(position, roll):
    return position + roll


def small_game(seed, players, loops):
    """Each choice has a level, a cell and two moves. Any roll may end the game."""
    rng = random.Random(seed)

    def place(here):
        onward = range(12) if loops else range(here + 1, 12)
        if not onward or rng.random() < 0.25:
            return dl.End(rng.random() < 0.5, rng.randint(0, 9))
        return rng.choice(onward)

    rules = [
        [dl.End(p % 2, 3), *({"a": place(p), "b": place(p)} for _ in "123")] for p in range(12)
    ]
    player = (lambda p: p // 2 % 2) if players == 2 else None
    return dl.Game(0, range(4), lambda p, roll: rules[p][roll], player, "points")


def level(position, roll):
    return (position + roll) % 4


def cell(position, roll):
    return position % 2


def cost_by_hand(game, objective, limit_of):
    def rule(position, roll, moves):
        return "a" if level(position, roll) >= limit_of[cell(position, roll)] else "b"

    if game.players == 1:
        return abs(dl.evaluate(game, rule, objective) - dl.evaluate(game, "optimal", objective))
    first, second = (
        dl.evaluate(game, s, objective) for s in ((rule, "optimal"), ("optimal", rule))
    )
    return abs(first - second) / 2


def cases(players, loops):
    for seed, objective in enumerate(["win", "points", "penalty", "rolls"] * 3):
        game = small_game(seed, players, loops)
        rule = dl.thresholds(game, "a", level, {"cell": cell}, objective)
        every = product([0, 1, 2, 3, inf], repeat=2)
        yield game, rule, min(cost_by_hand(game, objective, both) for both in every)


@pytest.mark.parametrize("loops", [False, True])
@pytest.mark.parametrize("players", [1, 2])
def test_no_other_limits_do_better_in_a_small_game(players, loops):
    for game, rule, least in cases(players, loops):
        assert rule.cost == pytest.approx(least, abs=1e-9)
        both = rule.limits.reindex([0, 1]).fillna(0)
        assert cost_by_hand(game, rule.objective, both) == pytest.approx(least, abs=1e-9)
        seated = (rule.strategy, "optimal") if players == 2 else rule.strategy
        assert rule.value == pytest.approx(dl.evaluate(game, seated, rule.objective))


def test_the_local_search_seldom_misses_the_best_limits(monkeypatch):
    monkeypatch.setattr(rule_search, "AFFORDED", 0)
    found = [rule.cost - least < 1e-9 for n in (1, 2) for _, rule, least in cases(n, n == 2)]
    assert sum(found) >= 0.9 * len(found)


def test_of_limits_that_do_equally_well_it_is_the_nearest_to_perfect_plays():
    rule = dl.thresholds(pig_turn(), "hold", total)
    assert list(rule.limits) == [20] and rule.cost == pytest.approx(0, abs=1e-12)
    assert str(rule).startswith("Choose hold once total reaches: 20\nIts mean score is 8.14179")

    def moves(position, roll):
        if position == "start":
            return {1: 1, 2: 2}
        return {"stop": dl.End(True, 0), "go": dl.End(True, 3 - position)}

    game = dl.Game("start", [None], moves, objective="points")
    assert list(dl.thresholds(game, "stop", lambda position, _: position).limits) == [inf]


@pytest.mark.parametrize(
    "goal", [n if n in (10, 24) else pytest.param(n, marks=pytest.mark.slow) for n in range(10, 61)]
)
def test_a_single_limit_for_pig_is_the_best_of_all_and_a_race_does_no_worse(goal):
    game = duel(goal)
    single = dl.thresholds(game, "hold", lambda p, _: p[3])
    assert single.cost == pytest.approx(min(costs_of_holding(goal).values()), abs=1e-9)
    assert single.is_best and "best found" not in str(single)
    assert single.limits.item() == {44: 22, 45: 23}.get(goal, single.limits.item())
    racing = {"racing": lambda p, _: max(p[1], p[2]) >= round(0.71 * goal)}
    assert dl.thresholds(game, "hold", lambda p, _: p[3], racing).cost <= single.cost + 1e-12


@pytest.mark.parametrize("players", [1, 2])
def test_a_single_limit_is_the_best_of_all_however_large_the_game(players, monkeypatch):
    monkeypatch.setattr(rule_search, "AFFORDED", 0)
    for seed, objective in enumerate(["win", "points", "penalty", "rolls"] * 3):
        game = small_game(seed, players, loops=True)
        single = dl.thresholds(game, "a", level, objective=objective)
        least = min(cost_by_hand(game, objective, [one, one]) for one in (0, 1, 2, 3, inf))
        assert single.cost == pytest.approx(least, abs=1e-9)
        by_cell = dl.thresholds(game, "a", level, {"cell": cell}, objective)
        assert by_cell.cost <= least + 1e-9 and "best found" in str(by_cell)


@pytest.mark.parametrize("goal", [50, pytest.param(100, marks=pytest.mark.slow)])
def test_a_map_says_never_only_where_perfect_play_does(goal):
    game = duel(goal)
    scores = {"mine": lambda p, _: p[1], "theirs": lambda p, _: p[2]}
    rule = dl.thresholds(game, "hold", lambda p, _: p[3], scores)
    perfect = dl.solve(game).strategy
    holds_somewhere = [
        (mine, theirs)
        for mine, theirs in rule.limits.index[rule.limits == inf]
        if any(perfect((0, mine, theirs, n, True)) == "hold" for n in range(2, goal - mine))
    ]
    assert not holds_somewhere
    assert goal != 100 or (rule.limits[57, 57] == 18 and rule.cost < 4.5e-6)


@pytest.mark.parametrize(
    ("at", "printed"),
    [
        (lambda t: t / 30, "0.666666"),
        (lambda t: Fraction(t, 24), "0.833333"),
        (lambda t: 1999987 + t, "2000007"),
        (lambda t: 1 + t / 2**30, "1.000000018"),
        (lambda t: np.int64(t) >= 20, "1"),
    ],
)
def test_a_printed_limit_gives_the_stated_value_when_followed(at, printed):
    def reaches_20(end):
        return end.score >= 20

    def as_printed(position, roll, moves):
        return "hold" if at(position + roll) >= Fraction(printed) else "roll"

    rule = dl.thresholds(pig_turn(), "hold", lambda *choice: at(total(*choice)), None, reaches_20)
    assert f"reaches: {printed}\n" in str(rule)
    assert dl.evaluate(pig_turn(), as_printed, reaches_20) == pytest.approx(rule.value)


def test_keys_of_any_kind_are_printed_and_named_in_the_chart():
    Parity = Enum("Parity", "EVEN ODD")
    parity = {"parity": lambda position, roll: Parity(1 + roll % 2)}
    assert "Parity.ODD" in str(dl.thresholds(pig_turn(), "hold", total, parity))
    rule = dl.thresholds(pig_turn(), "hold", total, {"total": lambda position, _: position % 14})
    assert len(str(rule).splitlines()) > 14
    late, high = {"late": lambda p, _: p > 50}, {"high": lambda _, roll: roll > 4}
    plots.thresholds("Two keys", dl.thresholds(pig_turn(), "hold", total, parity | late))
    ax = plots.thresholds("Three", dl.thresholds(pig_turn(), "hold", total, late | high | parity))
    assert ax.get_yticklabels()[0].get_text().startswith("late False, high False,")
    plt.close("all")


def test_a_cell_that_is_never_reached_suits_perfect_play():
    late = {"late": lambda position, roll: position >= 40}
    rule = dl.thresholds(pig_turn(), "roll", lambda p, roll: -total(p, roll), late)
    assert rule.limits.to_dict() == {False: -19, True: inf}


def test_pig_alone():
    rule = dl.thresholds(pig_alone(100), "hold", lambda position, roll: position[1] + roll)
    assert list(rule.limits) == [20] and rule.value == pytest.approx(12.636769, abs=1e-6)
    assert rule.value - rule.cost == pytest.approx(12.545232, abs=1e-6)


@pytest.mark.slow
def test_zombie_dice():
    rule = dl.thresholds(zombie_dice(), "stop", lambda p, _: p[4], {"shotguns": lambda p, _: p[3]})
    assert rule.limits.to_dict() == {0: inf, 1: 5, 2: 1}
    assert (rule.value, rule.value + rule.cost) == pytest.approx((2.227094, 2.258999), abs=1e-6)


def test_a_long_rule_is_summed_up_and_each_size_can_be_drawn():
    game = duel(30)
    mine, theirs = {"mine": lambda p, _: p[1]}, {"theirs": lambda p, _: p[2]}
    tens = {"tens": lambda p, _: p[1] // 10}
    for by, is_map in (
        (None, False),
        (tens, False),
        (mine, True),
        (mine | theirs, True),
        (mine | theirs | tens, True),
    ):
        rule = dl.thresholds(game, "hold", lambda p, _: p[3], by)
        assert len(str(rule)) < 900 and "perfect play" in str(rule)
        ax = plots.thresholds("When to hold", rule)
        drawn = ax.images[0].get_array().count() if is_map else len(ax.patches)
        assert drawn == len(rule.limits) and ax.figure.get_figheight() < 7
    plt.close("all")


def test_a_summary_has_the_least_and_the_greatest_limit():
    def moves(position, roll):
        return {"stop": dl.End(True, roll), "wait": dl.End(True, 30)}

    for sides, summary in (40, "from 31 to never, in each of 40 cells"), (20, "\n20    never"):
        game = dl.Game(0, [*range(1, 30), *range(31, 51)][:sides], moves, objective="points")
        rule = dl.thresholds(game, "stop", lambda _, roll: roll, {"roll": lambda _, roll: roll})
        assert summary in str(rule)


def test_a_payoff_that_reads_a_variable_is_asked_afresh():
    def reaches(end):
        return end.score >= target

    game = pig_turn()
    for target in 10, 30:
        rule = dl.thresholds(game, "hold", total, objective=reaches)
        assert list(rule.limits) == [target]
        assert rule.value == pytest.approx(dl.evaluate(game, "optimal", reaches))


def test_what_is_left_to_perfect_play_is_said():
    box = dl.ShutTheBox(6)
    rule = dl.thresholds(box, [6], lambda position, roll: sum(position))
    assert "left to perfect play" in str(rule)
    assert "left to" not in str(dl.thresholds(pig_turn(), "hold", total))
    assert dl.thresholds(dl.Orchard(2, 3), 0, lambda p, _: p.fruit[0] - p.fruit[1]).cost < 1e-12


@pytest.mark.parametrize("objective", ["win", "rolls"])
def test_a_rule_that_stalls_is_not_taken(objective):
    def moves(p, roll):
        return {"wait": p, "go": p + roll if p + roll < 9 else dl.End(p + roll == 9)}

    rule = dl.thresholds(dl.Game(0, D6, moves), "go", lambda p, roll: roll, objective=objective)
    assert rule.value == pytest.approx(dl.evaluate(rule.rules, rule.strategy, objective))
    assert 0 < rule.value < inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("stop", total), "never offers 'stop'.*'hold'"),
        (("hold", lambda position, roll: None), "at returned None"),
        (("hold", lambda position, roll: "20"), "at returned '20'"),
        (("stop", total), "a position of its own"),
        (("hold", lambda total: total), r"at is called .*\(position, roll\)"),
        (("hold", 20), "at is a function"),
        (("hold", total, total), "by a dict"),
    ],
)
def test_a_slip_gets_one_sentence(arguments, message):
    with pytest.raises(ValueError, match=message):
        dl.thresholds(pig_turn(), *arguments)


def test_a_search_of_a_few_seconds_is_complete():
    def moves(position, roll):
        hold = dl.End(True, position + roll)
        return dl.End(False, 0) if roll == 1 else {"hold": hold, "roll": position + roll}

    game = dl.Game(0, D6, lambda p, r: moves(p, r) if p < 10 else dl.End(True, p), None, "points")
    rule = dl.thresholds(game, "hold", total, {"roll": lambda _, roll: min(roll, 5)})
    assert rule.is_best and len(rule.limits) == 4  # which makes 10 * 10 * 10 * 12 rules


@pytest.mark.parametrize(
    ("seed", "players", "objective"),
    [
        pytest.param(51, 2, "win", id="more than two steps"),
        pytest.param(58, 1, "win", id="a choice that never comes up"),
        pytest.param(69, 2, "points", id="half a step"),
    ],
)
def test_the_climb_finds_the_best_where_it_needs(seed, players, objective, monkeypatch):
    game = small_game(seed, players, loops=seed % 2)
    arguments = game, "a", level, {"cell": lambda position, _: position % 4}, objective
    best = dl.thresholds(*arguments)
    monkeypatch.setattr(rule_search, "AFFORDED", 0)
    climbed = dl.thresholds(*arguments)
    assert best.is_best and not climbed.is_best and climbed.cost == pytest.approx(best.cost)


def test_rounding_does_not_choose_between_limits_that_do_equally_well():
    game = small_game(31, 2, loops=True)
    rule = dl.thresholds(game, "a", level, {"cell": cell}, "win")
    assert cost_by_hand(game, "win", [2, 0]) == pytest.approx(rule.cost, abs=1e-12)
    assert rule.limits.tolist() == [0, 0]  # as perfect play has them


def test_below_its_limit_a_rule_takes_a_rival_that_does_not_stall():
    game = dl.Game(0, [None], lambda *_: {"give up": dl.LOSS, "wait": 0, "go": dl.WIN})
    assert dl.thresholds(game, "give up", lambda *_: 1).strategy(0) == "go"
