"""A run as HTML pages that need no network: an index, and each executed notebook."""

import re
from pathlib import Path

import nbformat
from jinja2 import Environment, PackageLoader
from nbconvert import HTMLExporter
from nbconvert.preprocessors import CoalesceStreamsPreprocessor
from pygments.formatters import HtmlFormatter

from dicelab import __version__
from dicelab.files.disk import write_sheet, write_whole
from dicelab.study import catalogue
from dicelab.study.folder import Folder, Json
from dicelab.study.scorecard import findings, scorecard

INDEX, SCORECARD = "index.html", "scorecard.csv"

_TEMPLATES = Environment(loader=PackageLoader("dicelab.runner"), autoescape=True)


def executed_path(folder: Folder, name: str) -> Path:
    return folder.path / "notebooks" / f"{name}.ipynb"


def clear_report(folder: Folder) -> None:
    notebooks = [executed_path(folder, name) for name in catalogue.NOTEBOOKS]
    pages = [path.with_suffix(".html") for path in notebooks]
    for path in *notebooks, *pages, folder.path / INDEX, folder.path / SCORECARD:
        path.unlink(missing_ok=True)


def write_report(folder: Folder, names: list[str]) -> dict[str, Json]:
    """Write the pages for these notebooks, and return their summaries."""
    steps = folder.steps()
    summaries = {name: folder.summary(name) for name in names if name in steps}
    titles = {name: _write_page(executed_path(folder, name), names) for name in names}
    card = scorecard(summaries)
    write_sheet(folder.path / SCORECARD, card)
    index = _TEMPLATES.get_template("index.html").render(
        title="dicelab run",
        version=__version__,
        titles=titles,
        steps=steps,
        tables={"Scorecard": card, "Beyond the articles": findings(summaries)},
    )
    write_whole(folder.path / INDEX, index.encode())
    return summaries


def _write_page(path: Path, names: list[str]) -> str:
    """Write a notebook's page beside it, and return its title."""

    def relink(link: re.Match[str]) -> str:
        text, name = link.groups()
        return f"[{text}]({name}.html)" if name in names else text

    notebook, title = nbformat.read(path, as_version=4), path.stem
    for cell in reversed(notebook.cells):
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"\[([^\]]+)\]\((?:[\w./]*/)?(\w+)\.ipynb\)", relink, cell.source)
            if cell.source.startswith("# "):
                title = cell.source.splitlines()[0][2:]
        for output in cell.get("outputs", ()):  # a widget needs a kernel
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    # The "basic" template is the only one that loads no scripts from the web.
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
        embed_images=True,
    )
    exporter.register_preprocessor(CoalesceStreamsPreprocessor, enabled=True)
    exporter.log.disabled = True
    where = {"metadata": {"path": str(catalogue.path_of(path.stem).parent)}}
    page = _TEMPLATES.get_template("notebook.html").render(
        title=title,
        body=exporter.from_notebook_node(notebook, where)[0],
        code_style=HtmlFormatter().get_style_defs(".highlight"),
    )
    write_whole(path.with_suffix(".html"), page.encode())
    return title
