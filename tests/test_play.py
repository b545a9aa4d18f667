"""Played games as data, and their grades."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from sample_games import hold_at, pig, pig_alone, pig_turn, threes, with_gains

import dicelab as dl
from dicelab.study import agrees

BOX, GAMES = dl.ShutTheBox(), 20_000
CHOICE = dl.ShutTheBox(6, one_die="low_sum", one_die_optional=True)
ORCHARD, DUEL, TURNS = dl.Orchard(2, 2, 3, 2), pig(12), pig_alone(30, "win")
LOG = """\
Game,Player,Open,Roll,Shut
1,Ann,123456789,12,3+9
1,Ann,1245678,3,1+2
1,Ann,45678,2,
2,007,123456789,2,2
2,007,13456789,2,
"""


@pytest.mark.parametrize("game", [BOX, CHOICE, ORCHARD, DUEL, TURNS], ids=repr)
def test_played_games_fit_the_exact_distributions(game):
    log = dl.play(game, "random", GAMES)
    last = log.groupby("Game").last()
    assert list(last.index) == list(range(1, GAMES + 1))
    exact = dl.length_distribution(game, "random")
    for name, won in ("Win", True), ("Loss", False):
        counts = np.bincount(last.Rolls[last.Won == won], minlength=len(exact))
        assert agrees(counts, GAMES, exact[name].to_numpy())
    position, *_, after = game.columns
    same_game = log.Game == log.Game.shift(-1)
    assert list(log[after][same_game]) == list(log[position].shift(-1)[same_game])
    assert log.equals(dl.play(game, "random", GAMES)) and not log.equals(
        dl.play(game, "random", GAMES, 2)
    )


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


def test_a_typed_log_however_it_was_saved():
    graded = dl.grade(BOX, io.StringIO(LOG))
    assert list(graded) == ["Game", "Player", "Open", "Roll", "Shut", "Best", "Cost", "Luck"]
    assert list(graded.Player[2:4]) == ["Ann", "007"] and graded.Best[1] == (1, 2)
    assert graded.Luck[0] == pytest.approx(
        dl.solve(BOX).value_at((1, 2, 4, 5, 6, 7, 8)) - dl.evaluate(BOX)
    )
    merged = re.sub(r"1,Ann(,1?[24]+5)", r",\1", LOG).replace(",", ";").replace("+", ",")
    for source in (
        io.BytesIO(f"Our evening\n\n{merged}\nA good one".encode("utf-16")),
        pd.read_csv(io.StringIO(LOG)),
    ):
        assert dl.grade(BOX, source).equals(graded)


@pytest.mark.parametrize("box", [dl.ShutTheBox(12), CHOICE])
def test_a_played_log_reads_back_from_a_file(box):
    log = dl.play(box, "random", 300)
    again = dl.grade(box, io.StringIO(log.to_csv(index=False)))
    assert list(again.Cost) == list(dl.grade(box, log).Cost)
    assert again.Won.dtype == bool and list(again.Won) == list(log.Won)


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


def test_a_typed_log_may_give_the_dice_and_no_tiles():
    typed = "Game,Roll,Shut\n1,3+4,3+4\n1,6+6,5+7\n1,2+2,\n2,4+5,9\n2,1+1,2\n2,1+1,"
    graded = dl.grade(BOX, io.StringIO(typed))
    assert graded.Cost.sum() == pytest.approx(0.0337, abs=5e-5)
    assert list(graded.Roll[:2]) == [7, 12] and graded.Open[1] == (1, 2, 5, 6, 7, 8, 9)


@pytest.mark.parametrize(
    ("names", "encoding"),
    [(["Ömür"], "utf-8"), (["Pépé", "Mémé"] * 3, "cp1252"), (["Zoë"], "utf-16")],
)
def test_players_keep_their_accents(names, encoding):
    games = (f"{n},{name},2,2\n{n},{name},2,\n" for n, name in enumerate(names))
    typed = "Game,Player,Roll,Shut\n" + "".join(games)
    assert list(dl.grade(BOX, io.BytesIO(typed.encode(encoding))).Player[::2]) == names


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


def test_optimal_plays_for_the_objective():
    for game, objective in (pig_turn("win"), "points"), (pig_turn(), None):
        log = dl.play(game, games=50, objective=objective)
        assert log.Score[log.Move == "hold"].min() >= 20


@pytest.mark.parametrize("seed", range(8))
def test_the_score_counts_every_gain_and_the_end(seed):
    game = with_gains(seed, 1, loops=False)
    games = dl.grade(game, dl.play(game, "random", 300)).groupby("Game")
    added = dl.evaluate(game) + games.Luck.sum() - games.Cost.sum()
    assert list(games.Score.last()) == pytest.approx(list(added), abs=1e-9)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3,1+2", "3,3", "row 3: 3 is illegal at 1 2 4 5 6 7 8"),
        (
            "3,1+2",
            "3,",
            "row 3: the move is empty, but at 1 2 4 5 6 7 8 the roll 3 can be played. Write one",
        ),
        ("Ann,45678", "Ann,4567", "row 4: the game stands at 4 5 6 7 8, not 4 5 6 7"),
        ("12,3+9", "13,4+9", "row 2: at 1 2 3 4 5 6 7 8 9 the roll 13"),
        ("2,007", "1,007", "row 5: game 1 is Ann's"),
        ("3,1+2", "three,1+2", "row 3: Roll is 'three'"),
        (
            "45678,2,",
            "45678,2,4",
            "row 4: 4 is illegal at 4 5 6 7 8 for the roll 2. Leave the move",
        ),
        ("Shut", "Flipped", "no column is headed Removed"),
    ],
)
def test_a_bad_row_is_named(old, new, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        dl.grade(BOX, io.StringIO(LOG.replace(old, new)))


def test_what_cannot_be_played_is_refused():
    with pytest.raises(ValueError, match="20,000,000 rows"):
        dl.play(BOX, games=10**9)
    with pytest.raises(ValueError, match="for ever"):
        dl.play(dl.Game(0, [1], lambda p, roll: 1 - p))
    over = dl.ShutTheBox(2, max_score_to_win=3)
    assert dl.grade(over, dl.play(over)).empty
