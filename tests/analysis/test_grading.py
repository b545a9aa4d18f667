"""Luck and cost in played games."""

import io

import pandas as pd
import pytest
from sample_games import hold_at, pig, pig_alone, threes

import dicelab as dl

BOX, GAMES = dl.ShutTheBox(), 20_000
CHOICE = dl.ShutTheBox(6, one_die="low_sum", one_die_optional=True)
ORCHARD, DUEL, TURNS = dl.Orchard(2, 2, 3, 2), pig(12), pig_alone(30, "win")


@pytest.mark.parametrize(
    ("game", "strategy", "objective"),
    [
        (BOX, "lowest", "win"),
        (CHOICE, "random", "sum"),
        (ORCHARD, "emptiest", "rolls"),
        (DUEL, (hold_at(4), "random"), "win"),
        (TURNS, "random", "penalty"),
    ],
    ids=range(5),
)
def test_luck_and_cost_add_up_and_cost_tends_to_that_of_the_mistakes(game, strategy, objective):
    graded = dl.grade(game, dl.play(game, strategy, 4000), objective)
    games, sign = graded.groupby("Game"), 1 if objective == "win" else -1
    side = sign * (1 - 2 * graded.get("Player", 0))
    added = (side * (graded.Luck - graded.Cost)).groupby(graded.Game).sum()
    column = {"win": "Won", "sum": "Left", "rolls": "Rolls", "penalty": "Score"}[objective]
    result = games[column].last().map(sum if objective == "sum" else float)
    assert list(dl.evaluate(game, objective=objective) + added) == pytest.approx(
        list(result), abs=1e-9
    )
    costs = games.Cost.sum()
    assert graded.Cost.min() == 0
    assert abs(costs.mean() - dl.mistakes(game, strategy, objective).Loss.sum()) < 5 * costs.sem()


@pytest.mark.parametrize("game", [CHOICE, ORCHARD, DUEL, threes(2)], ids=repr)
def test_logs_and_rows_come_back_from_pandas_and_need_only_rolls_and_moves(game):
    def through_a_file(rows):
        return pd.read_csv(io.StringIO(rows.to_csv(index=False)))

    log = dl.play(game, "random", 200)
    graded = dl.grade(game, log)
    position, roll, move, _ = game.columns
    for same in through_a_file(log), log.convert_dtypes(), log.drop(columns="Game"):
        assert dl.grade(game, same)[["Cost", "Luck"]].equals(graded[["Cost", "Luck"]])
    bare = dl.grade(game, through_a_file(log[[roll, move]]))
    assert bare.Luck.equals(graded.Luck) and list(bare[position]) == list(log[position])
    mixed = dl.mix(game, "optimal", "worst", 0.25)
    assert dl.evaluate(game, through_a_file(mixed.rows())) == pytest.approx(
        dl.evaluate(game, mixed)
    )


def test_an_unfinished_game_has_a_cost_and_no_luck():
    log = dl.play(BOX, "fewest", 50)
    whole = dl.grade(BOX, log)
    cut = dl.grade(BOX, log[log.Removed != ()])
    assert cut.Cost.sum() == whole.Cost.sum() and list(cut.Luck.notna()) == list(cut.Won)
    assert cut.Luck.sum() == pytest.approx(whole.Luck[whole.Won].sum()) and cut.Won.any()


JOINED = "A,9,9 A,8,8 A,7,7 B,6,1+2+3 B,4,4 B,2, a,12,3+9 A,3,1+2 A,2, B,12,3+9 b,3,1+2 B,2,"


@pytest.mark.parametrize("heading", ["Player", "Name", " player "])
def test_another_player_begins_another_game(heading):
    graded = dl.grade(BOX, io.StringIO("\n".join([f"{heading},Roll,Shut", *JOINED.split()])))
    assert list(graded.Game) == [1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4]
    costs = graded.groupby("Player").Cost.sum()
    assert list(costs.index) == ["A", "B"] and costs.A < costs.B


def test_a_team_shares_its_orchard():
    log = dl.play(ORCHARD, "random", 5)
    in_turn = log.assign(Player=["AB"[n % 2] for n in range(len(log))])
    assert dl.grade(ORCHARD, in_turn).Luck.equals(dl.grade(ORCHARD, log).Luck)


def test_a_wasted_roll_is_to_be_left_out():
    log = pd.DataFrame({"Roll": [0, 0, 0], "Tree": [0, 0, None]})
    with pytest.raises(ValueError, match=r"row 3: .* leave its row out"):
        dl.grade(ORCHARD, log)
