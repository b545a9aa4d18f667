"""Logs of real games, as people type them."""

import io
import re

import pandas as pd
import pytest

import dicelab as dl


def test_a_mistyped_roll_is_named_by_the_files_own_heading():
    rows = pd.DataFrame({"Open": ["123456789"], "Roll": ["nine"], "Shut": ["9"]})
    with pytest.raises(ValueError, match=": Roll is 'nine'"):
        dl.grade(dl.ShutTheBox(), rows)
    with pytest.raises(ValueError, match=": Roll is 'nine'"):
        dl.read_strategy(rows, dl.ShutTheBox())


BOX, GAMES = dl.ShutTheBox(), 20_000
CHOICE = dl.ShutTheBox(6, one_die="low_sum", one_die_optional=True)
LOG = """\
Game,Player,Open,Roll,Shut
1,Ann,123456789,12,3+9
1,Ann,1245678,3,1+2
1,Ann,45678,2,
2,007,123456789,2,2
2,007,13456789,2,
"""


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
        ("Shut", "Flipped", "no column is headed Shut"),
    ],
)
def test_a_bad_row_is_named(old, new, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        dl.grade(BOX, io.StringIO(LOG.replace(old, new)))


@pytest.mark.parametrize("roll", ["3 4", '"(3, 4)"', '"[4, 3]"', "3 + 4", '"3,4"'])
def test_a_roll_may_be_its_dice_however_they_are_listed(roll):
    graded = dl.grade(dl.ShutTheBox(), io.StringIO(f"Roll,Shut\n{roll},7\n"))
    assert graded.Roll.tolist() == [7]


@pytest.mark.parametrize(("label", "name"), [("Game", "1"), ("Player", "Ann")])
def test_a_first_label_that_is_empty_is_refused_unless_all_are(label, name):
    log = f"{label},Roll,Shut\n,9,9\n{{0}},9,1+8\n{{0}},2,2\n"
    with pytest.raises(ValueError, match=f"row 2: its {label} is empty"):
        dl.grade(dl.ShutTheBox(), io.StringIO(log.format(name)))
    assert dl.grade(dl.ShutTheBox(), io.StringIO(log.format(""))).Game.nunique() == 1


def test_a_game_that_r_has_written_as_na_is_empty():
    log = "Game,Roll,Shut\n{},9,9\n{},9,1+8\n"
    assert dl.grade(dl.ShutTheBox(), io.StringIO(log.format(1, "NA"))).Game.tolist() == [1, 1]
    with pytest.raises(ValueError, match="its Game is empty"):
        dl.grade(dl.ShutTheBox(), io.StringIO(log.format("NA", 1)))
