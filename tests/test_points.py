"""Games for points, with gains along the way; and a strategy for each seat."""

import io
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from reference import boxes, iterate
from sample_games import D6, as_game, choices_of, hold_at, pig, pig_alone, random_rules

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


def test_a_reply_keeps_to_a_mixed_strategys_odds():
    game = dl.Game(0, [None], lambda p, roll: {"a": dl.WIN, "b": dl.LOSS}, lambda p: 1)
    mixed = dl.mix(game, lambda *_: "a", lambda *_: "b", 0.2)
    assert dl.solve(game, fixed={1: mixed}, exact=True).value == Fraction(1, 5)


def test_with_player_0_fixed_it_is_player_1_who_must_end_the_game():
    def moves(position, roll):
        return {"wait": 1 - position, "end": dl.End(True, 3 + position)}

    game = dl.Game(0, [None], moves, lambda p: 1)
    assert dl.solve(game, "points", fixed={0: "random"}).value == 3
    assert dl.solve(game, "penalty", fixed={0: "random"}).value == 4


def test_two_players_may_have_gains_but_not_on_a_loop():
    def duel(last):
        def moves(p, roll):
            return {n: dl.Gain(p + 1 if p < 1 else last if roll else dl.WIN, n) for n in (1, 5)}

        return dl.Game(0, [0, 1], moves, lambda p: p)

    assert dl.evaluate(duel(dl.WIN), objective="points", exact=True) == 6
    assert dl.evaluate(duel(0), objective="win") == pytest.approx(1)
    with pytest.raises(ValueError, match="lies on a loop"):
        dl.solve(duel(0), "points")


def test_a_best_reply_equals_value_iteration():
    for seed in range(80):
        rules, seat = random_rules(seed, 2 + seed % 7, 2), seed % 2
        game = as_game(rules)
        picks = {(p, r): 0 for p, (who, rolls) in enumerate(rules) for r in rolls if who == seat}

        def first(position, roll, moves, picks=picks):
            return picks[position, roll]  # it knows only its own seat

        reply = dl.solve(game, fixed={seat: first}, exact=seed % 3 == 0)
        expected = pytest.approx(iterate(rules, picks, False), abs=1e-9)
        pair = (first, reply.strategy) if seat == 0 else (reply.strategy, first)
        assert reply.value == expected and dl.evaluate(game, pair) == expected, seed
        assert iterate(rules, choices_of(reply.strategy), False) == expected, seed


def test_each_seats_mistakes_add_up_to_the_gap():
    game = pig(25)
    best, pair = dl.evaluate(game), (hold_at(5), "random")
    reply = dl.solve(game, fixed={1: "random"})
    assert reply.value == pytest.approx(dl.evaluate(game, reply.strategy))
    assert (
        reply.value
        > dl.evaluate(game, ("optimal", "random"))
        > best
        > dl.evaluate(game, ("random", "optimal"))
    )
    lost = dl.mistakes(game, pair).groupby("Player").Loss.sum()
    assert best - lost[0] + lost[1] == pytest.approx(dl.evaluate(game, pair))
    tally = dl.exact_tally(game, pair)
    assert tally.UsesPerGame[tally.Outcome == "Win"].sum() == pytest.approx(dl.evaluate(game, pair))
    with pytest.raises(ValueError, match="one player"):
        dl.evaluate(dl.Orchard(), ("optimal", "random"))


@pytest.mark.slow
def test_the_best_reply_to_holding_at_20():
    game = pig(100)
    assert dl.solve(game, fixed={1: hold_at(20)}).value == pytest.approx(0.587367621, abs=1e-9)
    assert 1 - dl.solve(game, fixed={0: hold_at(20)}).value == pytest.approx(0.522381972, abs=1e-9)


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


@settings(max_examples=30)
@given(boxes)
def test_values_calls_and_tables_say_what_the_solution_does(box):
    best = dl.solve(box, exact=True)
    values = best.values()
    assert len(values) == 2**box.tiles and all(v == best.value_at(p) for p, v in values.items())
    called = dl.evaluate(box, lambda *situation: best.strategy(*situation), exact=True)
    assert called == best.value and isinstance(called, Fraction)
    printed = best.strategy.table()
    if not box.one_die_optional and len(printed):
        assert dl.read_strategy(io.StringIO(printed.to_csv()), box) == best.strategy


def test_a_table_of_twelve_tiles_reads_back_and_a_mix_has_no_one_move():
    box = dl.ShutTheBox(12)
    best = dl.solve(box).strategy
    assert dl.read_strategy(pd.read_csv(io.StringIO(best.table().to_csv())), box) == best
    mixed = dl.mix(box, "highest", "lowest")
    assert mixed.table().loc["1 2 3", 3] == "1+2 or 3"
    with pytest.raises(ValueError, match="mixes"):
        mixed((1, 2, 3), 3, [(3,), (1, 2)])
