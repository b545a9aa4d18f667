"""Rules of the form "make this move once that number reaches a limit"."""

import random
from itertools import product
from math import inf

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from sample_games import D6, duel, pig_alone, pig_turn, zombie_dice

import dicelab as dl
from dicelab import plots
from dicelab.analysis import limits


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
    monkeypatch.setattr(limits, "TRY_ALL", 0)
    found = [rule.cost - least < 1e-9 for n in (1, 2) for _, rule, least in cases(n, n == 2)]
    assert sum(found) >= 0.9 * len(found)


def test_of_limits_that_do_equally_well_it_is_the_lowest():
    rule = dl.thresholds(pig_turn(), "hold", total)
    assert list(rule.limits) == [20] and rule.cost == pytest.approx(0, abs=1e-12)
    assert str(rule).startswith("Choose hold once total reaches: 20\nIts mean score is 8.14179")


def test_a_cell_that_is_never_reached_suits_perfect_play():
    late = {"late": lambda position, roll: position >= 40}
    rule = dl.thresholds(pig_turn(), "roll", lambda p, roll: -total(p, roll), late)
    assert rule.limits.to_dict() == {False: -20, True: inf}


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
        assert len(str(rule)) < 400 and "perfect play" in str(rule)
        ax = plots.thresholds("When to hold", rule)
        drawn = ax.images[0].get_array().count() if is_map else len(ax.patches)
        assert drawn == len(rule.limits) and ax.figure.get_figheight() < 7
    plt.close("all")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("goal", [15, 30, 50])  # in the short games every limit is never
def test_never_has_its_own_colour_on_a_map(goal):
    game = duel(goal)
    by = {"mine": lambda p, _: p[1], "theirs": lambda p, _: p[2]}
    rule = dl.thresholds(game, "hold", lambda p, _: p[3], by)
    image = plots.thresholds("When to hold", rule).images[0]
    assert image.get_array().count() == len(rule.limits)
    red, _, blue, _ = image.to_rgba(image.get_array()).T
    assert 0 < (red > blue).sum() == (rule.limits == inf).sum()
    plt.close("all")


@pytest.mark.filterwarnings("error")
def test_a_large_map_of_one_number_has_a_scale():
    scale = plots.heatmap("All alike", pd.DataFrame(20, range(30), range(30))).figure.axes[1]
    assert scale.get_ylim() == (20, 21)
    plt.close("all")


def test_a_summary_has_the_least_and_the_greatest_limit():
    def moves(position, roll):
        return {"stop": dl.End(True, roll), "wait": dl.End(True, 30)}

    for sides, summary in (20, "20 limits, from never to never"), (50, "from 31 to never"):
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
        (("hold", 20), "at is a function"),
        (("hold", total, total), "by a dict"),
    ],
)
def test_a_slip_gets_one_sentence(arguments, message):
    with pytest.raises(ValueError, match=message):
        dl.thresholds(pig_turn(), *arguments)
