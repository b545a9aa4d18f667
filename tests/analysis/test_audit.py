import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reference import games

import dicelab as dl


def arbitrary(salt):
    def choose(position, roll, moves):
        return moves[zlib.crc32(repr((salt, position, roll)).encode()) % len(moves)]

    return choose


@given(games, st.integers(0, 99), st.sampled_from(["win", "sum"]))
def test_losses_add_up_to_the_gap_and_improving_closes_it(game, salt, objective):
    strategy = arbitrary(salt)
    gap = abs(dl.evaluate(game, "optimal", objective) - dl.evaluate(game, strategy, objective))
    assert dl.mistakes(game, strategy, objective).Loss.sum() == pytest.approx(gap, abs=1e-12)
    for _ in range(20):
        strategy = dl.improve(game, strategy, objective)
    assert dl.mistakes(game, strategy, objective).empty


def test_improve_never_leads_to_where_its_strategy_has_no_move():
    places = {0: {"unknown": 1, "known": 2}, 1: {"a": dl.LOSS, "b": dl.End(False, 1)}, 2: dl.WIN}
    game = dl.Game(0, [None], lambda position, roll: places[position], objective="win")
    known = dl.game_space(game).query("Move == 'known'")
    assert dl.evaluate(game, dl.improve(game, known)) == 1
