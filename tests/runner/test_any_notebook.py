"""A user's own notebook, which is also the quickest way to test the command."""

import asyncio
import gzip
import json
import os
import signal
from datetime import date, datetime
from fractions import Fraction
from pathlib import Path
from unittest.mock import Mock

import nbformat
import pandas as pd
import pytest
from helpers import dicelab, notebook

from dicelab.files.disk import write_whole
from dicelab.runner import execute
from dicelab.runner.cli import main
from dicelab.runner.plan import find, make_plan, with_needs

CELL = """\
nights: int = 3
stake = 0.5
name = "2d6"
alpha = 2.0
dice = [4, 6]
pair = (1, 2)
loud = False
cap = None
big = 10**6
total = 2 * nights
from fractions import Fraction
chance = Fraction(1, 6)
import datetime as dt
day: dt.date = None
start = dt.datetime.now()
"""


def planned(path, **given):
    return make_plan(with_needs(find(str(path), path.parent), given), given)[-1]


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("nights", "1e3", 1000),
        ("nights", "-2", -2),
        ("stake", "2", 2.0),
        ("name", "007", "007"),
        ("alpha", "7", 7.0),  # our own alpha's limits are not this one's
        ("dice", "8,10", [8, 10]),
        ("pair", "[3, 4]", (3, 4)),
        ("loud", "Yes", True),
        ("cap", "12", 12),
        ("cap", "none", None),
        ("cap", "red", "red"),
        ("cap", "no", False),
        ("big", "2,000", 2000),
        ("chance", "1/3", Fraction(1, 3)),
        ("chance", "0.1", Fraction(1, 10)),
        ("day", "2026-12-25", date(2026, 12, 25)),
        ("start", "2026-12-25 18:30", datetime(2026, 12, 25, 18, 30)),
    ],
)
def test_a_value_is_read_by_the_type_of_its_default(name, typed, meant, tmp_path):
    value = planned(notebook(tmp_path / "n.ipynb", CELL), **{name: typed}).injected[name]
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize(
    ("cell", "arguments", "message"),
    [
        (CELL, "-p nihgts 2", "Did you mean 'nights'?"),
        (CELL, "-p nights 2.5", "whole number"),
        (CELL, "-p loud maybe", "true or false"),
        (CELL, "-p stake lots", "must be a number"),
        (CELL, "-p nights 0.5", "write `nights: float`"),
        ("games: int = 2,050", "", "is not Python. Mend games: int = 2,050"),
        ("boosts = [50, 500, 1,000]\nimport dicelab\nRun('n')", "", "commas split a number"),
        (None, "", 'no cell tagged "parameters"'),
    ],
    ids=range(8),
)
def test_refusals_start_nothing(cell, arguments, message, tmp_path, capsys):
    path = notebook(tmp_path / "n.ipynb", cell, "1")
    assert main(["run", str(path), *arguments.split(), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_a_path_means_that_file(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for missing in (
        "mine/6_house_rules.ipynb",
        "mine/6_house_rules",
        "darts.ipynb",
        "mine/orchard",
    ):
        assert main(["run", missing]) == 2 and "no such notebook" in capsys.readouterr().err
    notebook(tmp_path / "mine/6_house_rules.ipynb", "mine = 1")
    assert main(["parameters", "mine/6_house_rules.ipynb"]) == 0
    assert capsys.readouterr().out == "6_house_rules\n  mine = 1\n"
    assert main(["parameters", "2_exact.ipynb"]) == 0
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    assert main(["run", "cut.ipynb"]) == 2 and "damaged" in capsys.readouterr().err


@pytest.mark.parametrize("folder", ["notebooks", "notebooks/a_pub", "notebooks/the_pub"])
@pytest.mark.parametrize("name", ["farkle", "2_exact"])
def test_a_name_means_the_projects_notebook_or_else_ours(name, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook(tmp_path / "notebooks/orchard/1_strategies.ipynb", "a = 1")
    assert find(name, tmp_path)[0].declared
    path = notebook(tmp_path / folder / f"{name}.ipynb", "a = 1", f"import dicelab\nRun({name!r})")
    [mine] = find(name, tmp_path)
    assert mine.path == path.resolve() and mine.declared == {}
    other = notebook(tmp_path / f"notebooks/other/{name}.ipynb", "a = 1")
    with pytest.raises(ValueError, match="have one name"):
        find(name, tmp_path)
    assert find(str(other), tmp_path)[0].path == other.resolve()


def test_one_of_ours_builds_on_the_projects_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy = notebook(tmp_path / "notebooks/shut_the_box/1_game_space.ipynb", "a = 1")
    for study in "7_patterns", "notebooks/shut_the_box":
        first, *rest = with_needs(find(study, tmp_path), {})
        assert first.path == copy.resolve() and rest[-1].name == "7_patterns"


def test_a_value_that_one_notebook_of_a_study_cannot_take_names_it(capsys):
    assert main(["run", "beyond", "-p", "goal", "100"]) == 2
    assert "In farkle, goal must be from 500 to 20,000" in capsys.readouterr().err


def test_adding_a_notebook_is_adding_one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    notebook(tmp_path / "notebooks/orchard/1_strategies.ipynb", "a = 1")
    notebook(tmp_path / "notebooks/pub/darts.ipynb", "b = 1", needs=["2_random_play"])
    notebook(tmp_path / "notebooks/pub/Untitled.ipynb", None, "a draft")
    notebook(
        tmp_path / "notebooks/pub/2_exact-Copy1.ipynb", "c = 1", "import dicelab\nRun('2_exact')"
    )
    names = [one.name for one in with_needs(find("pub", tmp_path), {})]
    assert names == ["1_game_space", "2_random_play", "darts"]
    loop = notebook(tmp_path / "loop.ipynb", "a = 1", needs=["loop"])
    with pytest.raises(ValueError, match="needs itself"):
        planned(loop)


def test_it_runs_with_a_page_figures_and_records(tmp_path):
    path = notebook(
        tmp_path / "my files/an evening.ipynb",
        CELL,
        "# Parameters\nnight = 1",
        "import matplotlib.pyplot as plt\nplt.plot([1, 2])\nplt.title('Wins / losses <b>');",
        "import dicelab as dl, numpy as np, warnings\nwarnings.warn('careful')",
        "dl.record(total=np.int64(total), name=name, beside=open('beside.txt').read(), no=np.nan)",
    )
    (path.parent / "beside.txt").write_text("here")
    stored = nbformat.read(path, 4)  # as `papermill --prepare-only` leaves it
    stored.cells.insert(
        1, nbformat.v4.new_code_cell("stake = 9", metadata={"tags": ["injected-parameters"]})
    )
    nbformat.write(stored, path)
    (out := tmp_path / "out").mkdir()
    (out / ".DS_Store").touch()
    text = "<i>'{x}\"\\"
    done = dicelab("run", path, "-p", "nights", 5, "-p", "name", text, "--out", out)
    assert done.returncode == 0 and "They are ignored" in done.stdout, done.stderr

    summary = json.loads((out / "summaries/an evening.json").read_text())
    assert summary["figures"] == {"total": 10, "name": text, "beside": "here", "no": None}
    assert summary["parameters"]["stake"] == 0.5
    assert [p.name for p in out.glob("figures/*")] == ["an evening-01-wins-losses-b.png"]
    html = (out / "notebooks/an evening.html").read_text("utf-8")
    assert 'alt="Wins / losses &lt;b&gt;"' in html and "<i>" not in html
    index = (out / "index.html").read_text("utf-8")
    assert "<i>" not in index and "an%20evening.html" in index and "Corke" not in index
    executed = (out / "notebooks/an evening.ipynb").read_text("utf-8")
    nbformat.validate(nbformat.reads(executed, 4))
    assert "careful" in executed and "/tmp" not in executed and "stake = 9" not in executed


PYTHON = """\
import random
from pathlib import Path
seed = 1; random.seed(seed)
raven = 6; rules = {}; rules["raven"] = raven
bonus = 2; total = 10; total += bonus
quick = True
games = 1000
if quick: games = 10
rounds = 3
rounds = 4
a = b = 1
c, d = divmod(7, 2)
out = Path("res")  # é
pair = (1, 2)
pair = (0, 0)
prices = {}
name = None
sizes = [1,100]
x: int | float = 0.5
mixed: tuple[int, str] = (1, "a")
here = %pwd
import fractions
chance = fractions.Fraction(1, 6)
strategy_file = "mine.csv"
from datetime import date
day: date = date.today()
"""
GRID = """\
study: n.ipynb
parameters:
  {seed: 2, raven: 3, bonus: 5, quick: false, rounds: 9, a: 7, c: 8, out: 2026_12, x: 2,
   pair: [[5, 6]], prices: {b: "007", 3: x, c: 1e3}, name: "007", strategy_file: new/mine.csv,
   chance: 1/3, day: 2026-12-25}
"""
MEANT = {
    "random.random() == random.Random(2).random()": True,
    "rules, total, games, rounds": ({"raven": 3}, 15, 1000, 9),
    "a, b, c, d, pair": (7, 1, 8, 1, (5, 6)),
    "out == Path('2026_12'), name": (True, "007"),
    "day == date(2026, 12, 25)": True,
    "prices": {"b": "007", 3: "x", "c": 1000},
    "sizes, x, mixed, here == str(Path.cwd())": ([1, 100], 2, (1, "a"), True),
    "open(strategy_file).read(), str(2 * chance)": ("new", "2/3"),
}


def test_a_parameters_cell_means_what_python_says_and_papermill_runs_it(tmp_path):
    checks = [f"assert ({code}) == {value!r}, ({code})" for code, value in MEANT.items()]
    said = "import dicelab as dl\ndl.record(table=strategy_file, text='a\\rb')"
    notebook(tmp_path / "n.ipynb", PYTHON, *checks, said)
    for folder, text in (tmp_path, "old"), (tmp_path / "new", "new"):
        folder.mkdir(exist_ok=True)
        (folder / "mine.csv").write_text(text)
    (tmp_path / "g.yml").write_text(GRID)
    assert main(["sweep", str(tmp_path / "g.yml"), "--out", str(tmp_path / "out")]) == 0
    results = pd.read_csv(tmp_path / "out/results.csv")
    assert (list(results.table), list(results.text)) == (["mine.csv"], ["a\rb"])

    executed = next(tmp_path.glob("out/run-*/notebooks/n.ipynb")).read_text("utf-8")
    stored = nbformat.reads(executed, 4)
    assert stored.metadata.papermill.parameters.raven == 3 and "/tmp" not in executed
    assert {cell.metadata.papermill.status for cell in stored.cells} == {"completed"}


def test_a_default_is_never_refused(tmp_path):
    cell = "games = 5,000,000\nstrategy_file = 'to be made.csv'\nrate: int = 0.5"
    assert planned(notebook(tmp_path / "n.ipynb", cell)).settings["rate"] == 0.5


def test_a_run_goes_under_the_working_folder_and_reports_only_what_it_holds(tmp_path, monkeypatch):
    notebook(tmp_path / "hog.ipynb", "a = 1")
    monkeypatch.chdir(tmp_path)
    assert main(["run", "hog.ipynb"]) == 0
    (index,) = tmp_path.glob("runs/*/index.html")
    assert "advisor" not in index.read_text("utf-8") and not list(tmp_path.rglob("advisor.html"))


@pytest.mark.slow
@pytest.mark.parametrize("last_line", ["pass", "1 / 0"])
def test_output_that_is_slow_to_arrive_neither_fails_a_run_nor_hides_a_failure(
    last_line, tmp_path, monkeypatch
):
    async def too_slow(*_):
        await asyncio.sleep(60)

    monkeypatch.setattr("nbclient.NotebookClient._async_poll_output_msg", too_slow)
    monkeypatch.setattr("dicelab.runner.execute.OUTPUT_WAIT", 1)
    path = notebook(tmp_path / "n.ipynb", "a = 1", f"print(a)\n{last_line}")
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == (last_line != "pass")


def test_a_file_that_is_left_open_is_written(tmp_path):
    code = """\
import gzip
class Diary: ...
diary = Diary()
diary.itself, diary.file = diary, open("cycle.txt", "w")
files = [diary.file, open("plain.txt", "w"), gzip.open("packed.gz", "wt")]
import logbook
[file.write("kept") for file in [*files, logbook.file]], files"""
    (tmp_path / "logbook.py").write_text("file = open('module.txt', 'w')\ndef note(): file")
    path = notebook(tmp_path / "n.ipynb", "a = 1", code)
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "cycle.txt").read_text() == (tmp_path / "plain.txt").read_text() == "kept"
    assert (tmp_path / "module.txt").read_text() == "kept"
    assert gzip.decompress((tmp_path / "packed.gz").read_bytes()) == b"kept"


def test_a_parameter_that_a_cell_changes_fails_the_run(tmp_path, capsys):
    opening = "import dicelab as dl\nfrom dicelab.study import Run\nrun = Run('n')"
    path = notebook(tmp_path / "n.ipynb", "games = 5", opening, "games *= 10", "dl.record(a=games)")
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 1
    assert "games was 5 when Run opened, and then 50" in capsys.readouterr().err


@pytest.mark.slow
def test_a_long_counter_and_any_figure_reach_the_report(tmp_path):
    counter = "import sys\nfor i in range(20_000): print(f'{i}/20000', end='\\r', file=sys.stderr)"
    figure = """\
import dicelab.plots, matplotlib.pyplot as plt
plt.clabel(plt.contour([[0, 1], [2, 0]]))
plt.colorbar(plt.imshow([[0, 1], [2, 0]]))
plt.quiver([1], [1])
plt.tight_layout()"""
    path = notebook(tmp_path / "n.ipynb", "a = 1", counter, figure)
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 0
    assert {file.suffix for file in tmp_path.glob("out/figures/*")} == {".png", ".svg"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise RuntimeError('out of dice')", "cell 2: RuntimeError: out of dice"),
        ("import sys; sys.exit()", "cell 2: SystemExit"),
        ("%%timit\npass", "cell 2: UsageError: Cell magic `%%timit` not found"),
        ("exit(0)", "cell 2: SystemExit"),
        ("import os; os._exit(0)", "cell 2: the kernel died"),
    ],
)
def test_a_failing_cell_is_reported_briefly(code, cause, tmp_path, capsys):
    path = notebook(tmp_path / "n.ipynb", "a = 1", code, "print('went', 'on')")
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 1
    said, where = capsys.readouterr().err.splitlines()
    partial = tmp_path / "out/notebooks/n.ipynb"
    assert said.startswith("dicelab: n failed") and cause in said and where.endswith(str(partial))
    assert "went on" not in partial.read_text("utf-8")


@pytest.mark.slow
def test_an_earlier_run_is_only_replaced_when_asked(tmp_path, capsys):
    (out := tmp_path / "out").mkdir()
    (out / "notes.txt").write_text("mine")
    one, two = (str(notebook(tmp_path / f"{name}.ipynb", "a = 1")) for name in ("one", "two"))
    assert main(["run", one, "--out", str(out), "--overwrite"]) == 2
    (out / "notes.txt").rename(tmp_path / "notes.txt")
    assert main(["run", one, "--out", str(out)]) == 0
    (tmp_path / "notes.txt").rename(out / "notes.txt")
    assert main(["run", two, "--out", str(out)]) == 2 and "--overwrite" in capsys.readouterr().err
    assert main(["run", two, "--out", str(out), "--overwrite"]) == 0
    assert (out / "notes.txt").exists() and not list(out.rglob("one.*"))


@pytest.mark.slow
@pytest.mark.parametrize("code", ["%%capture\n1 / 0", "%run script.py"])
def test_an_error_that_the_kernel_passes_over_fails_a_run_and_a_sweep(code, tmp_path, capsys):
    (tmp_path / "script.py").write_text("1 / 0")
    path = notebook(tmp_path / "n.ipynb", "a = 1", code, "import dicelab; dicelab.record(b=2)")
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 1
    assert "cell 2: ZeroDivisionError" in capsys.readouterr().err
    (tmp_path / "grid.yml").write_text("study: n.ipynb\nparameters: {a: [2]}")
    assert main(["sweep", str(tmp_path / "grid.yml"), "--out", str(tmp_path / "sweep")]) == 1
    rows = pd.read_csv(tmp_path / "sweep/results.csv")
    assert rows.status.tolist() == ["failed"] and "b" not in rows


@pytest.mark.slow
@pytest.mark.parametrize("later", ["pass", "%%capture\n1 / 0"])
def test_a_cell_that_is_meant_to_raise_passes_and_hides_no_other(later, tmp_path):
    path = notebook(tmp_path / "n.ipynb", "a = 1", "1 / 0", later)
    book = nbformat.read(path, 4)
    book.cells[1].metadata.tags = ["raises-exception"]
    nbformat.write(book, path)
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == (later != "pass")


@pytest.mark.parametrize(
    "declared",
    [{"checks": ["dicelab.articles.checks:gone"]}, {"checks": ["gone:x"]}, {"rules": "Gone"}],
)
def test_metadata_that_names_what_has_gone_gets_a_sentence(declared, tmp_path, capsys):
    path = notebook(tmp_path / "old.ipynb", "a = 1", **declared)
    assert main(["run", str(path), "--out", str(tmp_path / "out")]) == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert "old.ipynb names" in said and "dicelab lab" in said


# Windows and macOS, imitated


@pytest.mark.slow
def test_it_runs_where_its_output_cannot_spell_the_folder(tmp_path):
    path = notebook(tmp_path / "Łukasz/n.ipynb", "a = 1")
    done = dicelab(
        "run", path.name, cwd=path.parent, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert done.returncode == 0 and "ukasz" in done.stdout


def test_a_file_that_is_open_in_excel_is_named_and_kept(tmp_path, monkeypatch):
    write_whole(path := tmp_path / "GameSpace.csv", b"old")
    monkeypatch.setattr(Path, "replace", Mock(side_effect=PermissionError(13, "Access is denied")))
    with pytest.raises(ValueError, match=r"GameSpace\.csv cannot be replaced.*close it"):
        write_whole(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_a_kernel_that_has_just_died_on_a_mac_is_passed_over(monkeypatch):
    monkeypatch.setattr(os, "killpg", kill := Mock(side_effect=PermissionError))
    execute._kill(Mock(pid=-1, poll=lambda: None))
    kill.assert_called_once_with(-1, signal.SIGKILL)
