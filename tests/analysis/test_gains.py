"""Games that score along the way."""

import random
from itertools import product

import numpy as np
import pytest
from sample_games import D6, pig_alone

import dicelab as dl


def gainful(seed):
    """For each position and roll, the rivals: (where to, or None for the end; the gain)."""
    rng = random.Random(seed)
    size = rng.randint(1, 3)

    def rival():
        return None if rng.random() < 0.3 else rng.randrange(size), rng.choice(
            [-3, -2, -1, 0, 0, 1]
        )

    groups = [(p, roll) for p in range(size) for roll in range(rng.randint(1, 2))]
    return size, {group: [rival() for _ in range(rng.randint(1, 3))] for group in groups}


def best_by_enumeration(size, rules):
    """The best mean over all strategies that are sure to end; inf if a loop can be milked first."""
    plans = []
    for picks in product(*rules.values()):
        step, paid = np.zeros((size, size)), np.zeros(size)
        for (p, _), (to, gain) in zip(rules, picks, strict=True):
            chance = 1 / sum(own == p for own, _ in rules)
            paid[p] += chance * gain
            if to is not None:
                step[p, to] += chance
        reaches = np.linalg.matrix_power(step + np.eye(size), size) > 0
        ends = np.linalg.matrix_power(step, 2**20).sum(axis=1) < 1e-9
        plans.append((step, paid, reaches, ends))
    can_end = np.any([ends for *_, ends in plans], axis=0)
    best = -np.inf
    for step, paid, reaches, ends in plans:
        seen = reaches[0]
        if ends[0]:
            best = max(
                best, np.linalg.solve(np.eye(seen.sum()) - step[seen][:, seen], paid[seen])[0]
            )
        drift = np.linalg.matrix_power((step + np.eye(size)) / 2, 2**20) @ paid
        if can_end[seen].all() and (drift[seen] > 1e-6).any():
            return np.inf
    return best


def test_points_equal_the_best_of_all_strategies():
    kinds = []
    for seed in range(300):
        size, rules = gainful(seed)
        sign, objective = (1, "points") if seed % 2 else (-1, "penalty")
        game = dl.Game(
            0,
            lambda p, rules=rules: [roll for own, roll in rules if own == p],
            lambda p, roll, rules=rules, sign=sign: {
                n: dl.Gain(dl.WIN if to is None else to, sign * gain)
                for n, (to, gain) in enumerate(rules[p, roll])
            },
        )
        expected = best_by_enumeration(size, rules)
        kinds.append(expected if np.isinf(expected) else 0)
        if np.isinf(expected):
            with pytest.raises(ValueError, match=r"no bound.* \d " if expected > 0 else "for ever"):
                dl.solve(game, objective, exact=seed % 3 == 0)
            continue
        best = dl.solve(game, objective, exact=seed % 3 == 0)
        assert sign * best.value == pytest.approx(expected, abs=1e-9), seed
        assert sign * dl.evaluate(game, best.strategy, objective) == pytest.approx(
            expected, abs=1e-9
        )
    assert min(map(kinds.count, (0, np.inf, -np.inf))) > 15


def test_solitaire_pig_and_its_gains_never_show():
    game = pig_alone(100, "win")
    best = dl.solve(game, "penalty")
    assert best.value == pytest.approx(12.545232352, abs=1e-9) and dl.evaluate(
        game
    ) == pytest.approx(1)
    assert "least" in repr(best)
    rows = best.strategy.rows()
    shown = [*best.values().index, *rows.Position, *rows.After, *best.strategy.table().index]
    assert {type(one) for one in shown} == {tuple, dl.End}
    assert set(rows.Outcome[rows.After == dl.WIN]) == {"Win"}
    assert dl.evaluate(game, rows, "penalty") == pytest.approx(best.value)
    with pytest.raises(ValueError, match="gains on the way"):
        dl.solve(game, lambda end: 1)


def test_a_gain_inside_a_gain_never_shows():
    game = dl.Game(0, [1], lambda p, roll: dl.Gain(dl.Gain(dl.End(True, 4) if p else 1, 2), 1))
    for rows in dl.game_space(game), dl.play(game, "random"):
        assert set(rows.After) == {1, dl.End(True, 4)}
    assert set(dl.game_space(game).Outcome) == {"Win", "Undetermined"}


def test_two_players_may_have_gains_but_not_on_a_loop():
    def duel(last):
        def moves(p, roll):
            return {n: dl.Gain(p + 1 if p < 1 else last if roll else dl.WIN, n) for n in (1, 5)}

        return dl.Game(0, [0, 1], moves, lambda p: p)

    assert dl.evaluate(duel(dl.WIN), objective="points", exact=True) == 6
    assert dl.evaluate(duel(0), objective="win") == pytest.approx(1)
    with pytest.raises(ValueError, match="lies on a loop"):
        dl.solve(duel(0), "points")


def test_one_turn_of_farkle():
    def points(kept):
        total = 0
        for face in set(kept):
            triples, rest = divmod(kept.count(face), 3)
            if rest and face not in (1, 5):
                return 0
            total += triples * (1000 if face == 1 else 100 * face) + rest * {1: 100, 5: 50}.get(
                face, 0
            )
        return total

    def throws(dice):
        found = {}
        for roll in product(D6, repeat=dice):
            found.setdefault(tuple(sorted(roll)), []).append(roll)
        by_offer = {}
        for roll, orders in found.items():
            keeps = {tuple(np.compress(mask, roll)) for mask in product([0, 1], repeat=dice)}
            offer = frozenset((len(keep), points(keep)) for keep in keeps if points(keep))
            by_offer[offer] = by_offer.get(offer, 0) + len(orders)
        return by_offer

    def moves(position, offer):
        dice, total = position
        bank = {("bank", gain): dl.End(True, total + gain) for _, gain in offer}
        on = {
            (n, gain): (dice - n or 6, total + gain) for n, gain in offer if total + gain < 12_000
        }
        return bank | on or dl.LOSS

    dice = {n: throws(n) for n in D6}
    farkle = dl.Game((6, 0), lambda position: dice[position[0]], moves)
    best = dl.solve(farkle, "points")
    assert (
        best.value == pytest.approx(446.57144, abs=5e-6) and best.aim == "the greatest mean score"
    )
