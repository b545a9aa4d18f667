"""How a matplotlib figure is shown in a notebook: sharp, with its title as alt text, and with a
line of text that changes whenever its words or data do, so that nbval compares charts too.

This module does not import matplotlib, since the command loads it into every notebook.
"""

import struct
import sys
from base64 import b64encode
from io import BytesIO
from typing import Any
from zlib import crc32

DPI, SCREEN_DPI = 160, 105
for_files = False  # whether a figure also carries its title and an SVG, to be saved as files


def install() -> None:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if shell and hasattr(shell, "kernel"):
        bundles = shell.display_formatter.mimebundle_formatter
        bundles.for_type_by_name("matplotlib.figure", "Figure", _bundle)


def title_of(figure: Any) -> str:
    titles = (ax.get_title(place) for ax in figure.axes for place in ("center", "left", "right"))
    return " ".join(
        next(filter(None, (figure.get_label(), figure.get_suptitle(), *titles)), "").split()
    )


def digest(figure: Any) -> str:
    import numpy as np

    seen: list[Any] = []
    for part in figure.findobj(lambda part: part is figure or part in figure.axes):
        for artist in part.get_children():
            if hasattr(artist, "levels"):  # contours, whose `get_text` is something else
                seen.append(artist.levels)
            elif hasattr(artist, "get_texts"):  # a legend
                seen += [text.get_text() for text in artist.get_texts()]
            elif hasattr(artist, "get_ticklabels"):
                seen += [text.get_text() for text in (artist.label, *artist.get_ticklabels())]
            elif hasattr(artist, "get_text"):
                seen.append(artist.get_text())
            elif hasattr(artist, "get_xydata"):
                seen.append(artist.get_xydata())
            elif hasattr(artist, "get_patch_transform") and hasattr(artist, "get_xy"):
                seen += [artist.get_patch_transform().transform(artist.get_path().vertices)]
            elif hasattr(artist, "get_offsets"):
                seen += [artist.get_offsets(), *(path.vertices for path in artist.get_paths())]
            elif hasattr(artist, "get_array"):
                seen.append(artist.get_array())
            if hasattr(artist, "get_path") and hasattr(artist, "get_facecolor"):
                seen.append(artist.get_facecolor())
    # Single precision hides the last digits, in which machines differ.
    parts = (
        x.encode() if isinstance(x, str) else np.asarray(x, np.float32).tobytes() for x in seen
    )
    return f"{crc32(b'|'.join(parts)):08x}"


def _bundle(figure: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    formatters = sys.modules["IPython"].get_ipython().display_formatter.formatters
    formatters["image/png"].pop(type(figure), None)  # or it would be drawn a second time
    engine = figure.get_layout_engine()
    title = title_of(figure)
    ours = "dicelab.plots" in sys.modules
    options = {} if engine else {"bbox_inches": "tight"}
    figure.savefig(png := BytesIO(), format="png", dpi=DPI, metadata={"Software": None}, **options)
    (width,) = struct.unpack(">I", png.getvalue()[16:20])
    about = {"image/png": {"alt": title or "A figure", "width": width * SCREEN_DPI // DPI}}
    if for_files:
        about["dicelab"] = {"title": title}
        if ours:
            figure._layout_engine = None  # it has just been laid out
            figure.savefig(svg := BytesIO(), format="svg", metadata={"Date": None}, **options)
            figure._layout_engine = engine
            about["dicelab"]["svg"] = svg.getvalue().decode()
    text = f"Figure: {title} [{digest(figure)}]" if ours else repr(figure)
    return {"text/plain": text, "image/png": b64encode(png.getvalue()).decode()}, about
