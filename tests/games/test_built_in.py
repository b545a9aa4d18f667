"""The tables of the two built-in games."""

import tracemalloc

import pytest
from hypothesis import given
from reference import count_moves, games

import dicelab as dl


@given(games)
def test_the_size_formula_is_an_upper_bound(game):
    # The kernels allocate by it, and would overrun silently, so the moves are counted apart.
    assert count_moves(game) == len(game.table.target) <= round(game.size())


@given(games)
def test_every_move_leads_to_a_lower_number(game):
    table = game.table
    assert ((table.target >= 0) & (table.target < table.source)).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda: dl.ShutTheBox(40),
        lambda: dl.ShutTheBox(10**9),
        lambda: dl.Orchard(fruit=1000),
        lambda: dl.Orchard(trees=10**6),
        lambda: dl.game_space(dl.ShutTheBox(18, 3)),
        lambda: dl.solve(dl.ShutTheBox(18, 3), exact=True),
        lambda: dl.evaluate(dl.ShutTheBox(18, 3), lambda *_: None),
    ],
)
def test_oversize_games_are_refused_before_memory_is_taken(call):
    dl.game_space(dl.ShutTheBox(2))  # so that importing is not counted
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"moves, and the limit"):
        call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6
