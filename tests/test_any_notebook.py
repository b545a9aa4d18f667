"""A user's own notebook, which is also the quickest way to test the command."""

import json

import nbformat
import pandas as pd
import pytest
from helpers import dicelab, notebook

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
        ("big", "2,000", 2000),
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
        ("games = 5,000,000", "", "reads commas as a list"),
        ("games: int = 2,050", "", "without commas"),
        ("boosts = [50, 500, 1,000]", "", "commas split a number"),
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
        "evening.ipynb",
        "mine/orchard",
    ):
        assert main(["run", missing]) == 2 and "no such notebook" in capsys.readouterr().err
    notebook(tmp_path / "mine/6_house_rules.ipynb", "mine = 1")
    assert main(["parameters", "mine/6_house_rules.ipynb"]) == 0
    assert capsys.readouterr().out == "6_house_rules\n  mine = 1\n"
    assert main(["parameters", "notebooks/orchard/2_exact.ipynb"]) == 0
    (tmp_path / "cut.ipynb").write_text('{"cells": [')
    assert main(["run", "cut.ipynb"]) == 2 and "damaged" in capsys.readouterr().err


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
    page = (out / "notebooks/an evening.html").read_text("utf-8")
    assert 'alt="Wins / losses &lt;b&gt;"' in page and "<i>" not in page
    index = (out / "index.html").read_text("utf-8")
    assert "<i>" not in index and "an%20evening.html" in index and "Corke" not in index
    executed = (out / "notebooks/an evening.ipynb").read_text("utf-8")
    nbformat.validate(nbformat.reads(executed, 4))
    assert "careful" in executed and "/tmp" not in executed and "stake = 9" not in executed


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("raise RuntimeError('out of dice')", "cell 2: RuntimeError: out of dice"),
        ("import sys; sys.exit()", "cell 2: SystemExit"),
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


def test_a_sweep_redoes_what_is_stale_or_damaged_and_deletes_nothing(tmp_path, capsys):
    def write(formula):
        code = (
            f"import dicelab as dl\nassert n != 0, 'unlucky'\ndl.record(y={formula}, status='=a')"
        )
        notebook(tmp_path / "mine/n.ipynb", "n = 1", code)

    def sweep(values):
        (tmp_path / "mine/g.yml").write_text(f"study: n.ipynb\nparameters:\n  n: {values}")
        code = main(["sweep", str(tmp_path / "mine/g.yml"), "--out", str(out)])
        return code, "".join(capsys.readouterr()), pd.read_csv(out / "results.csv")

    out = tmp_path / "out"
    write("n * n")
    code, said, rows = sweep([0, 2, 3, 4])
    assert code == 1 and "n=0" in said and "unlucky" in said
    assert list(rows.status) == ["failed", "done", "done", "done"]
    assert list(rows.y[1:]) == [4, 9, 16] and rows["n.status"][1] == "'=a"
    assert len(list(out.glob("*.failed/notebooks/n.ipynb"))) == 1

    (out / rows.run[1] / "summaries/n.json").write_text('{"form')
    for path in (out / rows.run[2]).rglob("*.*"):
        path.unlink()
    (out / "sweep.json").write_text("{")
    code, said, rows = sweep([2, 3, 4])
    assert code == 0 and "1 already done" in said and "summaries/n.json is missing or" in said
    assert list(rows.y) == [4, 9, 16] and len(list(out.glob("*.damaged"))) == 2

    stored = nbformat.read(tmp_path / "mine/n.ipynb", 4)  # merely running it changes nothing
    stored.cells[0].execution_count = 7
    nbformat.write(stored, tmp_path / "mine/n.ipynb")
    assert "3 already done" in sweep([2, 3, 4])[1]

    write("-n")
    before = {path: path.read_bytes() for path in out.glob("run-*/**/*.*")}
    _, said, rows = sweep([2])
    assert "because the notebook n has changed" in said and list(rows.y) == [-2]
    assert all(path.read_bytes() == content for path, content in before.items())
    assert list(pd.read_csv(out / "results.2.csv").y) == [4, 9, 16]
