"""A notebook as a page."""

import nbformat
import pytest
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


def rendered(prose, folder, names=(), rules=None):
    path = notebook(folder / "n.ipynb", "a = 1")
    book = nbformat.read(path, 4)
    book.cells.append(nbformat.v4.new_markdown_cell(prose))
    html = page(book, read(path), names, rules)
    return BeautifulSoup(html, "html.parser").select_one(".text_cell_render")


def test_mathematics_is_set_in_a_table_in_html_and_in_a_heading(tmp_path):
    prose = "# The $p$ value\n\n| a | b |\n|---|---|\n| $P(win | basket)$ | 2 |\n\n<div>$p^7$</div>"
    html = rendered(prose + "\n\n\\begin{equation}a_1 * b_2 * c\\end{equation}", tmp_path)
    assert len(html.select("td")) == 2 and html.select("td math") and html.select("div > math msup")
    assert len(html.select("math")) == 4 and html.h1["id"] == "The-$p$-value"


@pytest.mark.parametrize(
    "prose",
    [
        "`$a$ [x](n.ipynb)` and `$b`",
        "```python\n'$a$ [x](n.ipynb)'\n```",
        "text\n\n    $a$ [x](n.ipynb)",
        r"\$a\$ <code>\[x](n.ipynb) $b$</code> <b title='$c$'>d</b>",
    ],
)
def test_code_is_left_as_it_was_typed(prose, tmp_path):
    html = rendered(prose, tmp_path, ["n"])
    assert "$a$ [x](n.ipynb)" in html.text and not html.select("math, a") and "@@" not in str(html)


def test_links_keep_their_places_whatever_the_notebook_is_called(tmp_path):
    prose = "[a](n.ipynb#Results) [b](../my-other.ipynb) <a href='a%20b.ipynb'>c</a> [d][d]"
    html = rendered(f"{prose}\n\n[d]: https://x.org/n.ipynb", tmp_path, ["n", "my-other", "a b"])
    pages = [link["href"].removeprefix("../notebooks/") for link in html.select("a")]
    assert pages == ["n.html#Results", "my-other.html", "a%20b.html", "https://x.org/n.ipynb"]


def test_a_picture_from_outside_the_notebooks_folder_is_not_embedded(tmp_path):
    (tmp_path / "private.png").write_bytes(b"die")
    assert rendered("![](../private.png)", tmp_path / "mine").img["src"] == "../private.png"
