import csv
import datetime
import io
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from helpers import ROOT

import dicelab as dl
from dicelab.articles import layout
from dicelab.runner.lab import copy_notebooks

BOX = dl.ShutTheBox(6, max_score_to_win=1)
BEST = dl.solve(BOX).strategy
HEADER = ["Open", "TotalRolled", "Removed"]


def cells(strategy=BEST, join="", only="Probability > 0", blank="NA"):
    rows = strategy.rows().query(only)
    return [
        [join.join(map(str, row.Open)), row.TotalRolled, join.join(map(str, row.Removed)) or blank]
        for row in rows.itertuples()
    ]


def text(rows, **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | options).writerows(rows)
    return out.getvalue()


def workbook(*sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, box=BOX):
        path = tmp_path / "mine.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return dl.read_strategy(path, box)

    return read


CLEAN = [HEADER, *cells()]
TITLED = [["Zoë's table, 2nd try"], [], *CLEAN, [], ["", "", ""], ["made on a train"]]
NUMBERED = [[str(n), *row] for n, row in enumerate(cells(), 1)]
ROLLS = [*range(1, 13)]
BY_ROLL = {(o, r): m for o, r, m in cells(join=" ", blank="N/A")}
WIDE = [[o, 0.25, *(BY_ROLL.get((o, r), "N/A") for r in ROLLS)] for o in dict(BY_ROLL.keys())]
WIDE_TEXT = text([["Position", "Win chance", *ROLLS], ["", 1.0, *["N/A"] * 12], *WIDE])


def altered(content, old, new):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as book,
        zipfile.ZipFile(out := io.BytesIO(), "w") as copy,
    ):
        assert any(re.search(old, book.read(name)) for name in book.namelist())
        for name in book.namelist():
            copy.writestr(name, re.sub(old, new, book.read(name)))
    return out.getvalue()


SAVED = {
    "a column for each roll": WIDE_TEXT,
    "the same, from R": text([["Open", "p", *(f"X{r}" for r in ROLLS)], *WIDE], delimiter=";"),
    "the same, in words": text(
        [["By Zoë"], ["State", "p", *(f"Roll {r}" for r in ROLLS)], *WIDE, ["May 2024"]]
    ),
    "the same, as an index": text([["", *ROLLS], *([o, *rest] for o, _, *rest in WIDE)]),
    "the same, in a workbook": workbook([["Position", "p", *ROLLS], *WIDE]),
    "the shut box": text([*CLEAN, ["", 3, ""], [0, 4, 0], ["NA", "NA", "NA"]]),
    "an empty fill": altered(workbook(CLEAN), rb"<fill><patternFill ?/></fill>", b"<fill/>"),
    "strict xlsx": altered(
        altered(
            workbook(CLEAN),
            rb"schemas.openxmlformats.org/(spreadsheetml)/2006",
            rb"purl.oclc.org/ooxml/\1",
        ),
        rb"schemas.openxmlformats.org/(officeDocument)/2006/(relationships)",
        rb"purl.oclc.org/ooxml/\1/\2",
    ),
    "other headings": text([["State", "Roll", "Move"], *cells(blank="nothing")]),
    "Markdown": "".join(
        f"| {' | '.join(map(str, row))} |\n" for row in [HEADER, ["---", ":-:", "--:"], *cells()]
    ),
    "clean": text(CLEAN),
    "article": layout.to_csv(layout.OPTIMISED, BOX, BEST.rows()),
    "R write.csv": text([["", *HEADER], *NUMBERED], quoting=csv.QUOTE_NONNUMERIC),
    "R write.table": text([HEADER, *NUMBERED], delimiter="\t", quoting=csv.QUOTE_NONNUMERIC),
    "semicolons": "sep=;\n" + text([HEADER, *cells(join=",")], delimiter=";"),
    "BOM and CRLF": text(CLEAN, lineterminator="\r\n").encode("utf-8-sig"),
    "CR": text(CLEAN, lineterminator="\r"),
    "UTF-16": text(TITLED, delimiter="\t").encode("utf-16"),
    "Windows-1252": text(TITLED).encode("cp1252"),
    "headers": text(
        [[" REMOVED", "note", "total rolled ", "open"], *([c, "a, b", b, a] for a, b, c in cells())]
    ),
    "floats": pd.DataFrame(cells(blank="nan"), columns=HEADER).astype(float).to_csv(),
    "exponents": text([HEADER, *([f"{int(a):.{len(a) - 1}E}", b, c] for a, b, c in cells())]),
    "spaces": text([HEADER, *cells(join=" ", blank="")]),
    "commas": text([HEADER, *cells(join=", ")]),
    "pluses": text([HEADER, *cells(join="+")]),
    "any order, twice over": text([HEADER, *cells()[::-1], HEADER, *cells()]),
    "choices only": text([HEADER, *cells(only="StrategyCount > 1")]),
    "xlsx": workbook([["notes"]], TITLED),
    "xlsx numbers": workbook([HEADER, *([int(cell) for cell in row] for row in cells(blank="0"))]),
}


@pytest.mark.parametrize("name", SAVED)
def test_reads_like_a_clean_file(read, name):
    assert read(SAVED[name]) == BEST


@pytest.mark.parametrize(
    "box", [BOX, dl.ShutTheBox(max_score_to_win=3), dl.ShutTheBox(one_die="low_sum")]
)
def test_forced_moves_and_unreached_positions_may_be_left_out(read, box):
    best = dl.solve(box)
    mine = read(text([HEADER, *cells(best.strategy, only="Reachable and StrategyCount > 1")]), box)
    assert dl.evaluate(box, mine) == pytest.approx(best.value)
    assert dl.mistakes(box, mine).empty
    assert len(mine.rows().query("Reachable")) == len(best.strategy.rows().query("Reachable"))


def test_a_position_that_was_left_out_is_not_guessed(read):
    mine = read(text([HEADER, *cells(only="Reachable")]))
    with pytest.raises(ValueError, match="has no move"):
        dl.evaluate(BOX, mine, start=(2, 3, 4, 5, 6))


def test_the_shipped_strategy_reads():
    box = dl.ShutTheBox(max_score_to_win=3)
    whole, final = (
        dl.read_strategy(ROOT / "data" / name, box) for name in (layout.OPTIMISED, layout.FINAL)
    )
    assert dl.evaluate(box, whole) == dl.evaluate(box, final) >= 0.17


def test_twelve_tiles(read):
    box = dl.ShutTheBox(12)
    best = dl.solve(box).strategy
    assert read(layout.to_csv(layout.OPTIMISED, box, best.rows()), box) == best
    together = cells(best)
    with pytest.raises(ValueError, match=r"row \d+: '12' could mean tiles 1 and 2, or tile 12"):
        read(text([HEADER, *together]), box)
    # A Removed of 12 is settled by its roll, so only an Open of 12 is in doubt.
    assert read(text([HEADER, *(row for row in together if row[0] != "12")]), box) == best


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("123456,7,16\n123456,7,25", "row 3: it shuts 2+5, but row 2 shuts 1+6"),
        (
            "2345,7,16",
            "row 2: shutting 1+6 is illegal for a roll of 7 with 2 3 4 5 open",
        ),
        ("123456,7,15", "row 2: shutting 1+5 is illegal for a roll of 7"),
        ("1237,7,7", "row 2: '1237' is not a set of different tiles from 1 to 6"),
        ("123456,6,33", "row 2: '33' is not a set"),
        ("123456,13,256", "row 2: with 1 2 3 4 5 6 open the dice give 2 to 12"),
        ("123456,seven,16", "row 2: TotalRolled is 'seven'"),
        ("123456,7,1.6", "row 2: '1.6' is not a list of tiles"),
        ("1.23E+05,7,16", "row 2: '1.23E+05' is not a list of tiles"),
        ("123456,7,1,6\n12345,7,25", "row 2 has more cells than the header"),
        (",7,16", "row 2: Open is empty"),
        ("123456,12,NA", "row 2 gives no move for a roll of 12 with 1 2 3 4 5 6 open"),
        ("123456,7,16", "there is no row for a roll of 12 with 1 2 3 4 5 6 open"),
    ],
)
def test_a_bad_row_is_named(read, line, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(f"Open,TotalRolled,Removed\n{line}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column is headed Open"),
        ("Open,Dice,Removed\n", "no column is headed TotalRolled"),
        ("Open,TotalRolled,Removed,removed\n", "two columns"),
        ("Open,2,3,3\n", "two columns"),
        ("Open,6,7\n123456,6,2 4\n", "row 2: shutting 2+4 is illegal for a roll of 7"),
        (altered(workbook(CLEAN), rb'(?<=r=")C2(?=")', b"XFD999999"), "reaches too far"),
        (b"PK\x03\x04 broken", "not a readable workbook"),
        (b"\xd0\xcf\x11\xe0", "Save it as plain .xlsx"),
        (workbook(CLEAN, CLEAN), "each hold a table"),
        (workbook([HEADER, [123456, 7, datetime.date(2024, 1, 6)]]), "row 2: '2024-01-06"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_explained(read, content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(content)


def test_a_frame_or_an_open_file_works_like_a_path():
    wide = pd.read_csv(io.StringIO(WIDE_TEXT))
    frames = [BEST.rows(), BEST.rows()[HEADER], wide, wide.set_index("Position")]
    for source in *frames, io.StringIO(text(CLEAN)), io.BytesIO(workbook(CLEAN)):
        assert dl.read_strategy(source, BOX) == BEST
    assert {dl.evaluate(BOX, frame) for frame in frames} == {dl.evaluate(BOX, BEST)}


def test_a_file_is_also_looked_for_in_the_projects_top_folder(tmp_path, monkeypatch):
    copy_notebooks(tmp_path)
    monkeypatch.chdir(tmp_path / "notebooks/shut_the_box")
    with pytest.raises(ValueError, match=f"no such file in .*shut_the_box or {tmp_path}"):
        dl.read_strategy("mine.csv", BOX)
    (tmp_path / "mine.csv").write_text(text(CLEAN))
    assert dl.read_strategy("mine.csv", BOX) == BEST


def test_a_choice_of_dice_is_refused(read):
    with pytest.raises(ValueError, match="choice of dice"):
        read(text(CLEAN), dl.ShutTheBox(one_die="low_sum", one_die_optional=True))


def test_each_rows_f_is_the_next_states_x():
    space = pd.read_csv(ROOT / "data" / layout.GAME_SPACE)
    x, f = ([*space.filter(regex=rf"^{c}\d").itertuples(index=False, name=None)] for c in "XF")
    for before, after, outcome, shut in zip(x, f, space.Outcome, space.P1, strict=True):
        assert (before == after) == (outcome == "Loss") == pd.isna(shut)
    assert {after for after, o in zip(f, space.Outcome, strict=True) if o == "Undetermined"} < set(
        x
    )
    assert x[list(space.StateNum).index("S229")] == (3, 5, 6, 9, 999, 999, 999, 999, 999)


def test_a_workbook_reads_though_a_formula_has_spilt(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Open", "Roll", "Shut", "Notes"])
    book.active.append(["123", 3, "1+2", "#SPILL!"])
    book.active["D2"].data_type = "e"
    book.save(tmp_path / "mine.xlsx")
    assert dl.read_strategy(tmp_path / "mine.xlsx", dl.ShutTheBox(3))((1, 2, 3), 3) == (1, 2)
