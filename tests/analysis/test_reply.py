"""The best reply to a fixed strategy."""

from fractions import Fraction

import pytest
from reference import iterate
from sample_games import as_game, choices_of, hold_at, pig, random_rules

import dicelab as dl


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
