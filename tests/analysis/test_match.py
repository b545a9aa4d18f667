import pickle
import random
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from helpers import wins_fit_the_shares
from reference import best_of_turn, shared_among_leaders
from sample_games import exploding_die, one_throw, pig, pig_turn, small_turn, threes

import dicelab as dl

GLENN = dl.ShutTheBox(one_die="low_sum")


def brute_force(box, players, score):
    """Every seat's share, for one die, with the whole list of scores as the state."""
    points = {"sum": sum, "count": len, "digits": lambda up: int("".join(map(str, up)))}[score]

    @cache
    def shares(up, scores):
        seat = len(scores)
        if seat == players:
            return np.array([Fraction(s == min(scores), scores.count(min(scores))) for s in scores])
        if sum(up) <= box.max_score_to_win:
            return np.array([Fraction(other == seat) for other in range(players)])
        total = 0
        for roll in range(1, box.sides + 1):
            ways = [w for n in range(1, 5) for w in combinations(up, n) if sum(w) == roll]
            after = [shares(tuple(t for t in up if t not in way), scores) for way in ways]
            total += max(after or [shares(box.full, (*scores, points(up)))], key=lambda s: s[seat])
        return total / box.sides

    return shares


@pytest.mark.parametrize("score", ["sum", "count", "digits"])
@pytest.mark.parametrize(("players", "target"), [(2, 0), (3, 1), (4, 0)])
def test_a_match_equals_brute_force(players, target, score):
    box = dl.ShutTheBox(4, dice=1, sides=5, max_score_to_win=target)
    table, shares = dl.match(box, players, score), brute_force(box, players, score)
    assert table.shares == pytest.approx(list(shares(box.full, ())), abs=1e-12)
    for scores in (2,), (3, 2), (2, 2), (2, 3, 2):
        if len(scores) < players:
            expected = shares((1, 2, 4), scores)[len(scores)]
            assert table.value_at((1, 2, 4), scores) == pytest.approx(expected, abs=1e-12)


def last_move(position, roll, moves):
    return moves[-1]


@pytest.mark.parametrize("seed", range(24))
def test_a_match_of_any_turn_equals_a_plain_recursion(seed):
    rng = random.Random(seed)
    players, rounds = rng.choice([(2, 1), (2, 3), (3, 1), (3, 2), (4, 1), (5, 1), (4, 2)])
    rules, turn = small_turn(seed, scores=[-3, 0, 3, 9])
    score, outright = rng.choice(["points", "penalty"]), rng.random() < 0.3
    kinds = last_move, "optimal"
    fixed = {seat: rng.choice(kinds) for seat in range(players) if rng.random() < 0.4}

    @cache
    def shares(turns, totals, is_free=False):
        seat = turns % players
        if turns == players * rounds:
            return shared_among_leaders(
                [total if score == "points" else -total for total in totals]
            )

        def after(end, is_free=is_free):
            if outright and end.won:
                return np.eye(players)[seat]
            later = tuple(np.add(totals, end.score * np.eye(players, dtype=int)[seat]))
            return shares(turns + 1, later, is_free)

        if seat not in fixed or is_free:
            return best_of_turn(rules, after, seat)
        if fixed[seat] is last_move:
            return best_of_turn(rules, after, seat, lambda _: -1)
        both = best_of_turn(rules, lambda end: np.append(after(end, True), after(end)), seat)
        return both[players:]

    played = pickle.loads(pickle.dumps(dl.match(turn, players, score, rounds, outright, fixed)))
    assert played.shares == pytest.approx(shares(0, (0,) * players), abs=1e-12)
    assert wins_fit_the_shares(played, dl.play(played, games=20_000))
    possible = [end.score for end in turn.ends if not (outright and end.won)]
    scores = []
    while possible and len(scores) < players * rounds:
        seat, totals = len(scores) % players, tuple(sum(scores[n::players]) for n in range(players))
        assert played.value_at(0, scores) == pytest.approx(shares(len(scores), totals)[seat])
        scores.append(rng.choice(possible))


def test_an_evening_of_the_box():
    assert dl.match(GLENN, outright=False).shares[0] == pytest.approx(0.498050, abs=5e-7)
    two, three = (dl.match(GLENN, n, rounds=3, outright=False).shares for n in (2, 3))
    assert two[0] == pytest.approx(0.49873087, abs=5e-9)
    assert three == pytest.approx([0.332193, 0.333279, 0.334528], abs=5e-7)
    shorter = dl.match(GLENN, 3, rounds=2, outright=False).shares
    assert shorter == pytest.approx([0.3320, 0.3332, 0.3347], abs=1e-4)


def test_the_showcase_showdown():
    # stoseontpir.blogspot.com has these to four places.
    def spin(total, roll):
        stay = dl.End(False, (total + roll) * (total + roll <= 20))
        return stay if total else {"stay": stay, "again": roll}

    shares = dl.match(dl.Game(0, range(1, 21), spin, objective="points"), 3).shares
    assert shares == pytest.approx([0.308154, 0.329600, 0.362246], abs=5e-7)


def test_a_turn_that_always_wins_or_always_scores_alike():
    assert dl.match(dl.ShutTheBox(1, dice=1, sides=1), 3).shares == (1, 0, 0)
    assert dl.match(one_throw(7), 4, rounds=2).shares == (0.25,) * 4


def test_values_from_another_solver():
    assert dl.match(GLENN, 3).shares == pytest.approx([0.340885888, 0.332859356, 0.326254756])
    assert dl.match(dl.ShutTheBox()).shares[0] == pytest.approx(0.500535327, abs=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.match(GLENN, 9), "from 2 to 8"),
        (lambda: dl.match(dl.Orchard()), "A turn is a ShutTheBox"),
        (lambda: dl.match(pig(5)), "for one player"),
        (lambda: dl.match(exploding_die()), "has a loop.*keep the turn's total in the position"),
        (lambda: dl.match(threes(2)), "has a Gain: keep the turn's total"),
        (lambda: dl.match(pig_turn(None)), 'give score="points"'),
        (lambda: dl.match(one_throw(0.5, 1)), "score 0.5, and scores must be whole"),
        (lambda: dl.match(GLENN, fixed={2: "fewest"}), "seats from 0 to 1"),
        (lambda: dl.match(GLENN, outright="no"), "True or False"),
        (lambda: dl.match(GLENN, 8, rounds=3), "fewer players or rounds"),
        (
            lambda: dl.Game(0, [1], lambda p, _: p + 1 if p < 2 else dl.WIN, int),
            "dl.match or dl.race",
        ),
        (lambda: dl.match(GLENN, score="win"), "Unknown score"),
        (lambda: dl.match(dl.ShutTheBox(12), 2, "digits", rounds=2), "the limit"),
        (lambda: dl.match(GLENN).value_at((1,), [3, 4]), "over after 2 turns"),
        (lambda: dl.match(GLENN).value_at((1,), [0]), "scores 0 has won outright"),
        (lambda: dl.match(GLENN, rounds=2, outright=False).turn([3] * 4), "over after 4 turns"),
        (lambda: dl.match(GLENN).turn([99]), "^No turn scores 99. Check"),
        (lambda: dl.match(GLENN, fixed={0: lambda totals: "fewest"}), "or play a race"),
        (lambda: dl.match(GLENN).advise((1,), 1, 8), "is a list"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
