"""A notebook as a page."""

import nbformat
from bs4 import BeautifulSoup
from helpers import notebook

from dicelab.report.pages import page
from dicelab.study.ipynb.notebook import read


def test_a_page_sets_mathematics_rightly_or_as_typed_and_survives_a_lost_picture(tmp_path):
    path = notebook(tmp_path / "n.ipynb", "a = 1")
    book = nbformat.read(path, 4)
    prose = r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$ $\text{if x<b}$ $\odd{x<b}$"
    book.cells.append(nbformat.v4.new_markdown_cell(f"{prose} ![a die](attachment:lost.png)"))
    html = page(book, read(path), [])
    assert html.count("<mtr>") == 2 and "x&lt;b</mtext>" in html
    assert r"$\odd{x&lt;b}$" in html and 'alt="a die"' in html


def test_a_page_keeps_a_users_html_and_the_links_to_its_headings(tmp_path):
    path = notebook(tmp_path / "n.ipynb", "a = 1")
    book = nbformat.read(path, 4)
    prose = "## Two *dice*\n\nx<sup>2</sup> <kbd>Tab</kbd> [go](#Two-dice)\n\n"
    prose += '<div class="alert">\n\n**Mind**\n\n</div>'
    book.cells.append(nbformat.v4.new_markdown_cell(prose))
    html = BeautifulSoup(page(book, read(path), []), "html.parser")
    assert (html.sup.text, html.kbd.text) == ("2", "Tab")
    assert html.select_one(".alert strong").text == "Mind"
    assert html.select_one(html.find("a", string="go")["href"]).text == "Two dice"


def test_a_page_holds_its_pictures_however_they_are_named(tmp_path):
    path = notebook(tmp_path / "n.ipynb", "a = 1")
    (tmp_path / "img").mkdir()
    for name in "a b.png", "würfel.png":
        (tmp_path / "img" / name).write_bytes(b"die")
    prose = """![to do]() ![](img) ![](img/a%20b.png) ![](img/würfel.png) <img src="img/a b.png">
    <img src="attachment:a.png"> ![](attachment:b%20c.png)"""
    attached = {name: {"image/png": "ZGll"} for name in ("a.png", "b c.png")}
    book = nbformat.read(path, 4)
    book.cells.append(nbformat.v4.new_markdown_cell(prose, attachments=attached))
    assert page(book, read(path), []).count("data:image/png;base64,ZGll") == 5


def test_a_page_links_only_to_what_its_run_holds(tmp_path):
    path = notebook(tmp_path / "hog.ipynb", "a = 1")
    book = nbformat.read(path, 4)
    prose = "[advice](../advisor.ipynb), [here](hog.ipynb) and [there](match.ipynb)"
    book.cells.append(nbformat.v4.new_markdown_cell(prose))
    html = BeautifulSoup(page(book, read(path), ["hog"]), "html.parser")
    assert html.find("a", string="here")["href"] == "../notebooks/hog.html"
    assert not html.find_all("a", string=["advice", "there"]) and "run advisor" in html.text
