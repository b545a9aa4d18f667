"""nbconvert's HTML, with Markdown that reads as in JupyterLab, and needs no script or other file.

As JupyterLab does, we take the mathematics out before Markdown sees the text, so that a bar in a
formula does not end a table's cell. The rest is done on the rendered HTML, where code is plainly
code: the mathematics goes back in as MathML, pictures are embedded, and links are led anew.
"""

import re
from base64 import b64encode
from mimetypes import guess_type
from os.path import abspath, isfile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from bs4 import BeautifulSoup
from jinja2 import pass_context
from math_core import LatexError, LatexToMathML
from mistune import BlockParser, HTMLRenderer, InlineParser
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbconvert.preprocessors import CoalesceStreamsPreprocessor

_IN_A_PARAGRAPH = r"(?:(?!\n[ \t]*\n).)"  # any character but the start of a blank line
_CODE_OR_MATH = re.compile(
    rf"""
    (?P<code>
        ^[ \t>]* (?P<fence>`{{3,}}+|~{{3,}}+) [^`\n]* \n .*? (?: ^[ \t>]* (?P=fence) | \Z)
        | (?<!`) (?P<ticks>`++) {_IN_A_PARAGRAPH}+? (?<!`) (?P=ticks) (?!`)
        | \\[$`]
    )
    | \$\$ (?P<dollars>.+?) \$\$
    | \\\\\[ (?P<brackets>.+?) \\\\\]
    | \\begin\{{(?P<name>[a-z]+\*?)\}} (?P<body>.*?) \\end\{{(?P=name)\}}
    | \$ (?P<dollar>{_IN_A_PARAGRAPH}+?) (?<!\\)\$
    | \\\\\( (?P<parentheses>.+?) \\\\\)
    """,
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_PLACE = re.compile(r"@@math(\d+)@@")  # where a formula was


class Exporter(HTMLExporter):
    """Its resources need "relink": a function that is given each link's tag, to change."""

    def __init__(self) -> None:
        # The "basic" template is the only one that loads no scripts from the web.
        super().__init__(
            template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True
        )
        self.register_preprocessor(CoalesceStreamsPreprocessor, enabled=True)
        self.log.disabled = True

    @pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        formulas = list[re.Match[str]]()

        def take_out(found: re.Match[str]) -> str:
            if found["code"]:
                return found[0]
            formulas.append(found)
            return f"@@math{len(formulas) - 1}@@"

        renderer = _Renderer(escape=False, exclude_anchor_links=True)
        markdown = MarkdownWithMath(renderer, BlockParser(), InlineParser())
        html = BeautifulSoup(markdown.render(_CODE_OR_MATH.sub(take_out, source)), "html.parser")

        for heading in html.select("h1, h2, h3, h4, h5, h6"):  # JupyterLab's id for it, for links
            heading.attrs.setdefault("id", heading.text.replace(" ", "-"))
        _put_back(formulas, html)
        folder = Path(context["resources"]["metadata"]["path"])
        attachments = context.get("cell", {}).get("attachments", {})
        for picture in html.select("img[src]"):
            picture["src"] = _embedded(str(picture["src"]), folder, attachments)
        for link in html.select("a[href]"):
            context["resources"]["relink"](link)
        return str(html)


class _Renderer(IPythonRenderer):
    image = HTMLRenderer.image  # nbconvert's own stops at an attachment that is missing


def _put_back(formulas: list[re.Match[str]], html: BeautifulSoup) -> None:
    def as_typed(text: str) -> str:
        return _PLACE.sub(lambda place: formulas[int(place[1])][0], text)

    for tag in html.find_all(True):  # dollar signs in an address or a title are not mathematics
        tag.attrs = {key: as_typed(v) if isinstance(v, str) else v for key, v in tag.attrs.items()}
    for text in html.find_all(string=_PLACE):
        if text.find_parent(["code", "pre", "script", "style"]):
            text.replace_with(type(text)(as_typed(text)))
            continue
        parts: list[Any] = _PLACE.split(text)
        parts[1::2] = [_mathml(formulas[int(number)]) for number in parts[1::2]]
        text.replace_with(*parts)


def _mathml(formula: re.Match[str]) -> BeautifulSoup | str:
    """What math-core cannot read is shown as typed."""
    inline = formula["dollar"] or formula["parentheses"]
    latex = inline or formula["dollars"] or formula["brackets"] or formula[0]
    if (formula["name"] or "").startswith("equation"):
        latex = formula["body"]
    try:
        mathml = LatexToMathML().convert_with_local_state(latex, displaystyle=not inline)
    except LatexError:
        return formula[0]
    return BeautifulSoup(mathml, "html.parser")


def _embedded(address: str, folder: Path, attachments: dict[str, Any]) -> str:
    """A picture as a data address, if it is attached, or is in the notebook's folder."""
    name = unquote(address)
    if name.startswith("attachment:"):
        kinds = attachments.get(name.removeprefix("attachment:"), {})
        return next((f"data:{kind};base64,{''.join(kinds[kind])}" for kind in kinds), "data:,")
    path = abspath(folder / name)
    if not isfile(path) or not Path(path).is_relative_to(abspath(folder)):
        return address
    return f"data:{guess_type(path)[0]};base64,{b64encode(Path(path).read_bytes()).decode()}"
