"""A sweep's page."""

import pytest
from bs4 import BeautifulSoup
from helpers import notebook

from dicelab.runner.cli import main

slow = pytest.mark.slow


def sweep_page(tmp_path, grid):
    (tmp_path / "grid.yml").write_text(grid)
    assert main(["sweep", str(tmp_path / "grid.yml"), "--out", str(tmp_path / "out")]) == 0
    page = BeautifulSoup((tmp_path / "out/index.html").read_text("utf-8"), "html.parser")
    return page, [[cell.text for cell in row(["th", "td"])] for row in page("tr")]


@slow
def test_a_sweeps_page_shows_all_that_differs_and_gives_no_path_away(tmp_path):
    code = "import dicelab as dl\ndl.record(near=1234566.0 + 2 * n, fine=1 + n / 1e8, same=3)"
    path = notebook(tmp_path / "mine.ipynb", "n = 1", code, "if n == 2: dl.record(rare=5)")
    page, table = sweep_page(tmp_path, f"study: {path}\nparameters:\n  n: [1, 2]")
    assert table == [
        ["Run", "near", "fine", "rare"],
        ["n 1", "1234568", "1.00000001", ""],
        ["n 2", "1234570", "1.00000002", "5"],
    ]
    assert page.h1.text == "A sweep of mine" and (tmp_path / "out" / page.img["src"]).is_file()
    assert str(tmp_path) not in (tmp_path / "out/sweep.json").read_text()
    assert 'href="../index.html"' in (tmp_path / "out" / page.table.a["href"]).read_text("utf-8")


@slow
def test_a_sweeps_page_begins_with_the_last_notebooks_win_rate(tmp_path):
    grid = "study: 3_culling\nparameters:\n  tiles: [5, 6]\n  games: 1000"
    _, (header, first, _) = sweep_page(tmp_path, grid)
    assert header[1] == "Shut the Box, win chance after culling" and "States" in header
    assert first[0] == "tiles 5" and first[1].endswith("%")
