"""What is kept of an executed notebook: itself, its figures as files, and a page to read."""

import re
from base64 import b64decode
from functools import cache, partial
from pathlib import Path, PurePosixPath
from threading import Lock
from typing import Any
from urllib.parse import quote, unquote

import nbformat
from bs4 import Tag
from jinja2 import Environment, PackageLoader
from nbformat import NotebookNode

from dicelab import advisor
from dicelab.files.disk import write_whole
from dicelab.study.folder import Folder, Json
from dicelab.study.ipynb.notebook import Notebook

TEMPLATES = Environment(loader=PackageLoader("dicelab.report"), autoescape=True)
_IMAGES = {"image/png": "png", "image/jpeg": "jpg", "image/svg+xml": "svg"}
_exporting = Lock()


def executed_path(folder: Folder, name: str) -> Path:
    return folder.path / "notebooks" / f"{name}.ipynb"


def figures_of(folder: Folder, name: str) -> list[Path]:
    own = re.compile(rf"{re.escape(name)}-\d\d+(-[\w-]*)?\.(png|jpg|svg)")
    return sorted(path for path in folder.path.glob("figures/*") if own.fullmatch(path.name))


def write_notebook(
    notebook: NotebookNode, source: Notebook, folder: Folder, names: list[str] | None
) -> None:
    """`names` are the run's notebooks, for the page's links. Without them, there is no page."""
    name = source.name
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pictures = [output for output in outputs if _IMAGES.keys() & output.get("data", {}).keys()]
    for number, output in enumerate(pictures, 1):
        _write_figure(output, folder.path / "figures", f"{name}-{number:02}")
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [output for output in cell.outputs if not _is_progress_bar(output)]
    for output in outputs:  # warnings and tracebacks name the files that they come from
        if output.get("name") == "stderr":
            output.text = _without_folders(output.text)
        if "traceback" in output:
            output.traceback = [_without_folders(line) for line in output.traceback]
    path = executed_path(folder, name)
    write_whole(path, nbformat.v4.writes(notebook).encode() + b"\n")
    if names is not None:
        with folder.taking_turns():
            rules = folder.steps().get(source.saves_as or name, {}).get("rules")
        write_whole(path.with_suffix(".html"), page(notebook, source, names, rules).encode())


def _write_figure(output: NotebookNode, folder: Path, stem: str) -> None:
    extra = output.metadata.pop("dicelab", {})
    if words := re.findall(r"[^\W_]+", extra.get("title", "").lower()):
        stem += "-" + "-".join(words).encode()[:70].decode(errors="ignore").rstrip("-")
    images = output.data | ({"image/svg+xml": extra["svg"]} if "svg" in extra else {})
    for kind, suffix in _IMAGES.items():
        if kind in images:
            content = images[kind].encode() if suffix == "svg" else b64decode(images[kind])
            write_whole(folder / f"{stem}.{suffix}", content)


def _is_progress_bar(output: NotebookNode) -> bool:
    return (
        output.get("name") == "stderr" and output.text.startswith("\r") and "\n" not in output.text
    )


def _without_folders(text: str) -> str:
    # The bounds keep the time linear, however many slashes the text has.
    folders = r"(?:[A-Za-z]:|~)?(?:[/\\][^/\\:\r\n\x1b]{1,255}+){1,40}[/\\]"
    return re.sub(folders + r"(?=[\w.-]{1,255}\.py\b)", "", text)


def _relink(names: list[str], rules: Json | None, link: Any) -> None:
    """Lead a link to another notebook's page, or to the advisor with this notebook's rules."""
    if re.match(r"(?i)[a-z][a-z\d+.-]*:|//", link["href"]):  # it goes to the web
        return
    address, mark, place = link["href"].partition("#")
    target = PurePosixPath(unquote(address))
    if re.match(r"(\.\./)+src/", address):  # a page has no copy of the source files
        link.unwrap()
    elif target.suffix == ".ipynb" and target.stem in names:
        link["href"] = f"../notebooks/{quote(target.stem)}.html{mark}{place}"
    elif target.name == "advisor.ipynb" and rules:  # then the run has an advisor
        link["href"] = f"../advisor.html#{advisor.link(rules)}"
    elif target.suffix == ".ipynb":
        command = Tag(name="code")
        command.string = f"dicelab run {target.stem}"
        link.insert_after(" (not in this run: ", command, ")")
        link.unwrap()


def page(
    notebook: NotebookNode, source: Notebook, names: list[str], rules: Json | None = None
) -> str:
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            data = output.get("data", {})
            data.pop("application/vnd.jupyter.widget-view+json", None)  # it needs a kernel
            if "text/latex" in data:
                data.setdefault("text/markdown", data.pop("text/latex"))
            for kind in _IMAGES.keys() & data.keys():
                output.metadata.setdefault(kind, {}).setdefault(
                    "alt", f"A figure from {source.name}"
                )
    with _exporting:
        exporter, code_style = _exporter()
        relink = partial(_relink, names, rules)
        resources = {"metadata": {"path": str(source.path.parent)}, "relink": relink}
        body = exporter.from_notebook_node(notebook, resources)[0]
    template = TEMPLATES.get_template("notebook.html")
    return template.render(title=source.title, body=body, code_styles=code_style)


@cache
def _exporter() -> tuple[Any, list[str]]:
    """These are slow to import, so the first notebook does not wait for them."""
    from pygments.formatters import HtmlFormatter

    from dicelab.report.exporter import Exporter

    styles = "default", "github-dark"
    return Exporter(), [HtmlFormatter(style=s).get_style_defs(".highlight") for s in styles]
