"""What is played for, which row is meant and how sure we are: each is right, or refused."""

import io
import random
import re
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sample_games import D6, pig_turn

import dicelab as dl
from dicelab.analysis.cells import written
from dicelab.engines.loops import policy


def through_a_file(rows):
    return pd.read_csv(io.StringIO(rows.to_csv()))


@pytest.mark.parametrize(
    "call",
    [
        *(dl.solve, dl.evaluate, dl.score_distribution, dl.length_distribution, dl.exact_tally),
        *(dl.simulate, dl.tally, dl.cull, dl.learn, dl.play),
        lambda game: dl.mistakes(game, "random"),
        lambda game: dl.improve(game, "random"),
        lambda game: dl.mix(game, "random", "worst"),
        lambda game: dl.grade(game, dl.play(game, "random")),
        lambda game: dl.thresholds(game, "hold", max),
    ],
)
def test_a_game_with_scores_must_say_what_it_is_played_for(call):
    with pytest.raises(ValueError, match=r'Game\(objective=.*"points".*"penalty".*"win"'):
        call(pig_turn(None))


def test_what_needs_no_objective_asks_for_none():
    game = pig_turn(None)
    scores = dl.score_distribution(game, "random")
    assert scores @ scores.index == pytest.approx(dl.evaluate(game, "random", "points"))
    assert dl.length_distribution(game, "random").Win.sum() == pytest.approx(5 / 7)
    assert dl.evaluate(pig_turn("win")) == dl.solve(game, "win").value == pytest.approx(5 / 6)


def test_score_is_no_objective_and_a_draw_is_no_loss():
    for call in pig_turn, lambda name: dl.solve(pig_turn(), name):
        with pytest.raises(ValueError, match=r'"points" for the greatest.* "penalty"'):
            call("score")
    for draw in None, 0.5:
        with pytest.raises(ValueError, match="For a draw"):
            dl.End(draw)


@pytest.mark.parametrize("draw", [random.random, np.random.rand])
def test_one_random_number_is_enough_to_refuse(draw):
    def race(square, roll):
        return dl.WIN if square > 99 else square + roll + (square == 57 and draw() > 2)

    def sly(total, roll, moves):
        return "roll" if total == 57 and draw() > 2 else "hold"

    for call in (
        lambda: dl.Game(0, D6, race),
        lambda: dl.evaluate(pig_turn(), sly),
        lambda: dl.solve(pig_turn(), lambda end: draw()),
        lambda: dl.thresholds(pig_turn(), "hold", lambda total, roll: draw()),
    ):
        with pytest.raises(ValueError, match="drew a random number"):
            call()


def turn(most=50, order=1, name=int):
    def moves(total, roll):
        total = int(total) + roll
        if roll == 1 or total >= most:
            return dl.End(roll > 1, total * (roll > 1))
        return dict([("hold", dl.End(True, total)), ("roll", name(total))][::order])

    return dl.Game(name(0), D6, moves, objective="points")


@pytest.mark.parametrize("name", [int, "{:03}".format, lambda total: total + 0.1 + 0.2])
def test_a_saved_tally_is_matched_by_what_it_says(name):
    tally = dl.tally(turn(name=name), games=100_000)
    value = dl.evaluate(turn(name=name), dl.settle(turn(name=name), tally))
    swapped = turn(order=-1, name=name)
    saved = through_a_file(tally)
    assert dl.evaluate(swapped, dl.settle(swapped, saved)) == pytest.approx(value, abs=1e-3)
    assert value > 7.5
    for game, rows in (turn(40, name=name), saved), (swapped, saved.drop(columns="Move")):
        with pytest.raises(ValueError, match="do not belong"):
            dl.settle(game, rows)


def test_a_boxs_tally_needs_only_its_numbers_but_must_have_its_rules():
    box = dl.ShutTheBox(6, one_die="low_sum", one_die_optional=True)
    tally = dl.tally(box, games=10_000)
    numbers = tally[["StrategyNum", "RivalGroup", "Occurrences", "TimesWin"]]
    for rows in tally, numbers:
        assert dl.settle(box, through_a_file(rows)) == dl.settle(box, tally)
    for other in dl.ShutTheBox(6, max_score_to_win=3), dl.ShutTheBox(6, max_tiles_per_move=2):
        with pytest.raises(ValueError, match="do not belong"):
            dl.settle(dl.ShutTheBox(6), through_a_file(dl.tally(other, games=10)))


def test_only_sets_lose_their_order():
    assert written("({'b, }', \"it's\", (2, 1)}, 3)") == written("({(2, 1), \"it's\", 'b, }'}, 3)")
    assert written("{(1, 2)}") != written("{(2, 1)}") and written(10**20) != written(10**20 + 1)


def test_two_moves_for_one_situation_are_refused():
    game = turn()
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


def test_pairs_of_a_roll_and_its_chance_are_not_taken_for_rolls():
    def toss(position, roll):
        return dl.End(roll == "heads")

    pairs = [("heads", 0.9), ("tails", 0.1)]
    for dice in pairs, {"heads": 9, "tails": 1}.items(), lambda position: pairs:
        with pytest.raises(ValueError, match=r"dict\(\.\.\.\)"):
            dl.Game(0, dice, toss)
    assert dl.evaluate(dl.Game(0, dict(pairs), toss)) == pytest.approx(0.9)
    assert dl.evaluate(dl.Game(0, [(0, 1), (1, 0)], lambda _, roll: dl.End(roll[0]))) == 0.5


def test_a_function_with_other_arguments_is_told_the_right_ones():
    with pytest.raises(ValueError, match=r"takes \(left\).*\(position, roll, moves\)"):
        dl.evaluate(dl.Orchard(), lambda left: np.argmax(left))


def test_a_mistyped_roll_is_named_by_the_files_own_heading():
    rows = pd.DataFrame({"Open": ["123456789"], "Roll": ["nine"], "Shut": ["9"]})
    with pytest.raises(ValueError, match=": Roll is 'nine'"):
        dl.grade(dl.ShutTheBox(), rows)
    with pytest.raises(ValueError, match=": Roll is 'nine'"):
        dl.read_strategy(rows, dl.ShutTheBox())


def test_a_workbook_reads_though_a_formula_has_spilt(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Open", "Roll", "Shut", "Notes"])
    book.active.append(["123", 3, "1+2", "#SPILL!"])
    book.active["D2"].data_type = "e"
    book.save(tmp_path / "mine.xlsx")
    assert dl.read_strategy(tmp_path / "mine.xlsx", dl.ShutTheBox(3))((1, 2, 3), 3) == (1, 2)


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


def jackpot(ways, prize):
    dice = {prize: 1, 0: ways - 1}
    return dl.Game("throw", dice, lambda _, roll: dl.End(True, roll), objective="points")


def growing_jackpot():
    def moves(position, roll):
        return dl.Gain(position, 30) if roll else dl.WIN

    return dl.Game("throw", {0: 35, 1: 1}, moves, objective="points")


@pytest.mark.parametrize(
    ("game", "games"),
    [(jackpot(36, 30), 30), (jackpot(1296, 50), 1000), (growing_jackpot(), 30), (pig_turn(), 5)],
)
def test_an_interval_covers_a_rare_score(game, games):
    truth = dl.evaluate(game)
    intervals = [dl.simulate(game, "optimal", games, seed).interval for seed in range(300)]
    assert all(low < high for low, high in intervals)
    assert np.mean([low < truth < high for low, high in intervals]) >= 0.9


def test_a_sure_score_has_no_width_and_a_large_run_keeps_its_own():
    places = {"bet": {"safe": dl.End(True, 1), "bold": dl.End(True, 72)}}
    game = dl.Game("bet", [None], lambda p, roll: places[p], objective="penalty")
    assert dl.simulate(game, "optimal", 10).interval == (1, 1)
    large = dl.simulate(pig_turn(), "optimal", 100_000)
    assert np.ptp(large.interval) == pytest.approx(2 * 1.96 * large.sd / 100_000**0.5, rel=1e-3)


def test_a_jackpot_that_has_not_come_up_is_not_culled():
    def moves(position, roll):
        if position == "start":
            return "choose" if roll else dl.End(True, 0)
        return dl.End(True, roll) if position == "bet" else {"sure": dl.End(True, 1), "bet": "bet"}

    dice = {"start": {0: 999, 1: 1}, "choose": [None], "bet": {0: 35, 72: 1}}
    game = dl.Game("start", dice.get, moves, objective="points")
    for seed in range(20):
        tally = dl.tally(game, games=40_000, seed=seed)
        for rows in tally, tally.drop(columns=["Least", "Most"]):
            assert dl.cull_round(rows).query("Move == 'bet'").InPlay.all()
        assert dl.cull(game, 40_000, seed=seed).strategy("choose") == "bet"


def test_a_test_gets_floats():
    def chi_squared(a, uses, c, leader_uses):
        b, d = uses - a, leader_uses - c
        square = (uses + leader_uses) * (a * d - b * c) ** 2
        return 1 / (1 + square / (uses * leader_uses * (a + c) * (b + d)))

    rows = pd.DataFrame({"RivalGroup": 1, "Occurrences": 10**6, "TimesWin": [100_000, 200_000]})
    assert list(dl.cull_round(rows, 1e-4, chi_squared).InPlay) == [False, True]


def decoy(padding, digits):
    """Both ways round tie with stopping. The longer gains nothing; the shorter is a sure win."""
    slow, good = {0: 10 ** (digits + 1), 1: 1, 2: 1}, {0: 10**digits, 1: 1}
    dice = {"slow": slow, "good": good, "stop": [1, 2]}

    def moves(position, roll):
        if position == "choose":
            return {"stop": "stop", "slow": "slow", "good": "good"}
        if position == "start":
            return {"play": "choose"} | dict.fromkeys(range(padding), dl.LOSS)
        return dl.End(roll == 1) if roll else "choose"

    return dl.Game("start", lambda position: dice.get(position, [None]), moves)


def test_a_tie_that_may_hide_much_is_settled_or_refused():
    for padding, digits in (10, 15), (10, 30), (60_000, 15):
        assert dl.evaluate(decoy(padding, digits)) == pytest.approx(1, rel=1e-9)
    with pytest.raises(ValueError, match="nine digits"):
        dl.solve(decoy(60_000, 30))


@pytest.mark.parametrize("least", [1, 0])
def test_a_fair_gamblers_ruin_is_answered_even_if_one_may_bet_nothing(least):
    def bet(position, roll):
        purse, stake = position
        if stake is None:
            return {n: (purse, n) for n in range(least, min(purse, 300 - purse) + 1)}
        return {0: dl.LOSS, 300: dl.WIN}.get(purse + stake * roll, (purse + stake * roll, None))

    game = dl.Game((100, None), lambda p: [None] if p[1] is None else [-1, 1], bet)
    assert len(game.table.target) > policy.MOST_LONG_DECIMAL_MOVES
    assert dl.evaluate(game) == pytest.approx(Fraction(1, 3), rel=1e-9)


def test_a_message_lists_only_a_few():
    game = dl.Game(0, product(D6, repeat=4), lambda p, roll: dict.fromkeys(range(99), dl.WIN))
    for call in (
        lambda: dl.solve(game).advise(0, 7),
        lambda: dl.evaluate(game, lambda *_: "none"),
        lambda: dl.grade(game, pd.DataFrame({"Roll": [(1, 1, 1, 1)], "Move": [100]})),
    ):
        with pytest.raises(ValueError, match=r"^.{,300} and [\d,]+ more\.$"):
            call()
