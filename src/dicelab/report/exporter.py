"""nbconvert's HTML, with mathematics as MathML, which a browser sets without any script."""

import re
from html import escape, unescape
from os.path import isfile, join
from typing import Any
from urllib.parse import unquote

from jinja2 import pass_context
from math_core import LatexError, LatexToMathML
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from nbconvert.preprocessors import CoalesceStreamsPreprocessor

_IMAGE = re.compile(r"""<img\b(?:[^>"']|"[^"]*"|'[^']*')*>""", re.IGNORECASE)


class Exporter(HTMLExporter):
    def __init__(self) -> None:
        # The "basic" template is the only one that loads no scripts from the web.
        super().__init__(
            template_name="basic",
            exclude_input_prompt=True,
            exclude_output_prompt=True,
            embed_images=True,
        )
        self.register_preprocessor(CoalesceStreamsPreprocessor, enabled=True)
        self.log.disabled = True

    @pass_context
    def markdown2html(self, context: Any, source: str) -> str:
        renderer = _Renderer(
            escape=False,
            attachments=context.get("cell", {}).get("attachments", {}),
            embed_images=True,
            path=context["resources"]["metadata"]["path"],
        )
        return MarkdownWithMath(renderer=renderer).render(source)


class _Renderer(IPythonRenderer):
    def _src_to_base64(self, src: str) -> str | None:
        """A picture as a data address; or None, which leaves it as it is."""
        name = unquote(src)
        if name.startswith("attachment:"):
            kinds = self.attachments.get(name.removeprefix("attachment:"), {})
            return next((f"data:{kind};base64,{''.join(kinds[kind])}" for kind in kinds), "data:,")
        return super()._src_to_base64(name) if isfile(join(self.path, name)) else None

    def _html_embed_images(self, html: str) -> str:
        """nbconvert's own would close every tag at once, such as the <sup> of x<sup>2</sup>."""
        embed = super()._html_embed_images
        return _IMAGE.sub(lambda tag: embed(tag[0]), html)

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        """With JupyterLab's id for it, for links. nbconvert gives one only along with a ¶."""
        name = escape(unescape(re.sub("<[^>]*>", "", text)).replace(" ", "-"))
        return f'<h{level} id="{name}">{text}</h{level}>\n'

    def _embed_image_or_attachment(self, src: str) -> str:
        return self._src_to_base64(src) or src

    def inline_math(self, body: str) -> str:
        return _mathml(body, block=False) or super().inline_math(body)

    def block_math(self, body: str) -> str:
        return _mathml(body, block=True) or super().block_math(body)

    def latex_environment(self, name: str, body: str) -> str:
        whole = body if name.startswith("equation") else rf"\begin{{{name}}}{body}\end{{{name}}}"
        return _mathml(whole, block=True) or super().latex_environment(name, body)


def _mathml(latex: str, block: bool) -> str:
    try:
        return LatexToMathML().convert_with_local_state(latex, displaystyle=block)
    except LatexError:  # what it cannot read is shown as typed
        return ""
