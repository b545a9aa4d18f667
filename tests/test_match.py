from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pytest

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


def test_values_from_another_solver():
    assert dl.match(GLENN, 3).shares == pytest.approx([0.340885888, 0.332859356, 0.326254756])
    assert dl.match(dl.ShutTheBox()).shares[0] == pytest.approx(0.500535327, abs=1e-9)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.match(GLENN, 9), "from 2 to 8"),
        (lambda: dl.match(dl.Orchard()), "played on a ShutTheBox"),
        (lambda: dl.match(GLENN, score="win"), "Unknown score"),
        (lambda: dl.match(dl.ShutTheBox(12), 8, "digits"), "the limit"),
        (lambda: dl.match(GLENN).value_at((1,), [3, 4]), "have gone"),
        (lambda: dl.match(GLENN).value_at((1,), [0]), "has won already"),
        (lambda: dl.match(GLENN).advise((1,), 1, 8), "is a list"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()
