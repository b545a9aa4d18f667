"""Names, functions, rows and mixtures as strategies, and how a strategy shows itself."""

import io
import re
import zlib
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from helpers import through_a_file
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import boxes, games
from sample_games import (
    D6,
    short_pig,
)

import dicelab as dl


def test_two_moves_for_one_situation_are_refused():
    game = short_pig()
    rows = dl.solve(game).strategy.rows()
    typed = rows[["Position", "Roll", "Move"]]
    extra = pd.DataFrame({"Position": [0], "Roll": [2], "Move": ["hold"], "Probability": 1}, [999])
    for wrong in pd.concat([typed, extra[list(typed)]]), pd.concat([rows, extra]):
        with pytest.raises(ValueError, match=r"rows .*999.* at 0 for the roll 2"):
            dl.evaluate(game, wrong)
    assert dl.evaluate(game, pd.concat([typed, typed])) == pytest.approx(dl.evaluate(game))
    box = dl.ShutTheBox(5)
    with pytest.raises(ValueError, match="adds up to 1"):
        dl.evaluate(box, dl.mix(box, "optimal", "worst").rows().assign(Probability=1))


@pytest.mark.parametrize("name", ["None", ""])
@pytest.mark.parametrize("share", [0.5, 0.01])
def test_a_move_that_a_file_has_lost_is_missed(name, share):
    moves = {name: dl.WIN, "other": dl.LOSS}
    game = dl.Game("start", [1], lambda position, roll: "choose" if position == "start" else moves)
    rows = dl.mix(game, "optimal", "worst", share).rows()
    with pytest.raises(ValueError, match=r"not to 1.*keep_default_na=False"):
        dl.evaluate(game, through_a_file(rows))
    as_advised = pd.read_csv(io.StringIO(rows.to_csv()), keep_default_na=False)
    assert dl.evaluate(game, as_advised) == pytest.approx(share)


def test_a_function_with_other_arguments_is_told_the_right_ones():
    with pytest.raises(ValueError, match=r"takes \(left\).*\(position, roll, moves\)"):
        dl.evaluate(dl.Orchard(), lambda left: np.argmax(left))


def test_the_advice_for_a_strategy_under_other_rules_works():
    def shut(up, roll):
        moves = [m for n in range(1, 6) for m in combinations(up, n) if sum(m) == roll]
        return {m: tuple(t for t in up if t not in m) or dl.WIN for m in moves} or dl.LOSS

    best = dl.solve(dl.ShutTheBox(5, dice=1))
    for game in dl.Game((1, 2, 3, 4, 5), D6, shut), dl.ShutTheBox(5, dice=1, sides=5):
        with pytest.raises(ValueError) as refusal:
            dl.evaluate(game, best.strategy)
        advice = re.search(r"\.rows.*\)", str(refusal.value))[0]
        rows = eval(f"best.strategy{advice}")
        assert dl.evaluate(game, rows) == pytest.approx(dl.evaluate(game), rel=0.05)


def test_a_message_lists_only_a_few():
    game = dl.Game(0, product(D6, repeat=4), lambda p, roll: dict.fromkeys(range(99), dl.WIN))
    for call in (
        lambda: dl.solve(game).advise(0, 7),
        lambda: dl.evaluate(game, lambda *_: "none"),
        lambda: dl.grade(game, pd.DataFrame({"Roll": [(1, 1, 1, 1)], "Move": [100]})),
    ):
        with pytest.raises(ValueError, match=r"^.{,300} and [\d,]+ more\.$"):
            call()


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


def test_a_strategys_rows_carry_over_to_loaded_dice():
    def moves(total, roll):
        return (
            dl.LOSS
            if roll == 1
            else {"hold": dl.End(True, total + roll), "roll": min(total + roll, 30)}
        )

    fair = dl.solve(dl.Game(0, D6, moves, objective="points")).strategy
    loaded = dl.Game(0, {6: 3, 5: 1, 1: 1, 4: 1, 3: 1, 2: 1}, moves, objective="points")
    with pytest.raises(ValueError, match=r"pass its \.rows\(\)"):
        dl.evaluate(loaded, fair)
    assert dl.evaluate(loaded, fair.rows()) == dl.evaluate(
        loaded, lambda *situation: fair(*situation)
    )


def arbitrary(salt):
    def choose(position, roll, moves):
        return moves[zlib.crc32(repr((salt, position, roll)).encode()) % len(moves)]

    return choose


@given(games, st.sampled_from(["win", "count", "rolls"]), st.integers(0, 9))
def test_a_strategys_rows_are_its_own_moves(game, objective, salt):
    for strategy in (
        dl.solve(game, objective).strategy,
        dl.mix(game, arbitrary(salt), "random", 0.3),
    ):
        expected = dl.evaluate(game, strategy, objective, exact=True)
        assert dl.evaluate(game, strategy.rows(), objective, exact=True) == expected


def test_rows_hold_the_move_that_is_advised_and_edits_count():
    box = dl.ShutTheBox(max_score_to_win=3)
    rows = dl.solve(box, "count").strategy.rows()
    assert list(rows.Removed[(rows.Open == (1, 2, 3)) & (rows.TotalRolled == 3)]) == [(1, 2)]
    assert dl.evaluate(box, rows, "count") == pytest.approx(2.1981, abs=5e-5)
    rows.at[rows.index[-1], "Removed"] = (1, 2, 3, 6)
    assert dl.evaluate(box, rows, "count") > 2.2


def test_a_mixture_mixes_at_every_choice():
    # The only choice is at (2, 1), met 3/4 * 1/4 of the time: 1/2 if made well, 4/9 if not.
    tiny = dl.Orchard(2, 2, 1)
    mixed = dl.mix(tiny, "fullest", "emptiest", share=1 / 3)
    lost = Fraction(3, 16) * Fraction(2, 3) * (Fraction(1, 2) - Fraction(4, 9))
    assert dl.evaluate(tiny, mixed, exact=True) == Fraction(13, 48) - lost
    assert dl.mix(tiny, "fullest", "random", 1) == dl.mix(tiny, "random", "fullest", 0)


def test_functions_see_the_games_own_terms():
    def fullest(position, roll, moves):
        assert roll == "basket" and position.picks in (1, 2) and position.raven > 0
        return max(moves, key=position.fruit.__getitem__)

    def highest(position, roll, moves):
        return 1 if roll is None and moves == (1, 2) else list(max(m[::-1] for m in moves))

    orchard, box = dl.Orchard(3, 3, 3, 2), dl.ShutTheBox(one_die="low_sum", one_die_optional=True)
    assert dl.evaluate(orchard, fullest) == dl.evaluate(orchard, "fullest")
    assert dl.evaluate(box, highest) == dl.evaluate(box, "highest")


def test_a_mix_gives_each_strategy_its_share_whatever_its_odds():
    game = dl.Game(0, [None], lambda p, roll: {n: dl.End(n == 0, n) for n in range(3)}, None, "win")
    first = lambda position, roll, moves: 0  # noqa: E731
    share = Fraction(1, 4) * Fraction(1, 3) + Fraction(3, 4)
    assert dl.evaluate(game, dl.mix(game, "random", first, 0.25), exact=True) == share
    assert dl.evaluate(game, dl.mix(game, first, "random", 0.75), exact=True) == share
