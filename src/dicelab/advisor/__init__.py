"""The advisor: one HTML page that solves the game in the browser, and needs no network."""

import json
import re
from base64 import b64encode
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import dicelab
from dicelab.refusals import Refusal
from dicelab.study.folder import rules_to_json

__all__ = ["BoxAdvisor", "OrchardAdvisor", "page"]

MARK = '<meta name="generator" content="dicelab advisor">'
_HERE = Path(__file__).parent
# Each comes after its imports.
_SCRIPTS = "solver", "rules", "play", "upgrade", "store", "words", "view", "main"


def link(rules: dict[str, Any]) -> str:
    """What follows the # of an address that opens these rules, as run folders store them."""
    game = {"Orchard": "orchard", "ShutTheBox": "box"}[rules["game"]]
    given = {name: str(value).lower() for name, value in rules.items() if value is not None}
    return urlencode(given | {"game": game})


def page(*rules: dict[str, Any] | None, first: str = "") -> str:
    """The page, which keeps its games apart from those of a page with other `rules`.

    On a first visit it shows the last of them, or else the link that is to come `first`.
    """
    modules = "".join((_HERE / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    parts = {
        "style": (_HERE / "style.css").read_text("utf-8"),
        "opening": json.dumps(rules).replace("<", r"\u003c"),
        "first": escape(first),
        # A page opened as a file may not import, so the modules are laid end to end.
        "script": re.sub(r"(?m)^import [^;]*;\n|^export ", "", modules),
    }
    html = (_HERE / "page.html").read_text("utf-8")
    return re.sub(r"/\*(style|opening|first|script)\*/", lambda slot: parts[slot[1]], html)


@dataclass(frozen=True, repr=False)
class _Advisor:
    rules: Any

    def __repr__(self) -> str:
        return f"The advisor, opening with {self.rules}"

    def _repr_html_(self) -> str:
        """Where scripts are not allowed, the frame never shows and the picture stays."""
        picture = b64encode((_HERE / f"{type(self.rules).__name__}.png").read_bytes()).decode()
        return (
            f'<div><img src="data:image/png;base64,{picture}" width="360" alt="A picture of the '
            'advisor under the usual rules. Run this notebook to use it."><iframe title="The '
            'advisor" width="0" height="0" style="border: 0; max-width: 100%" onload="this.width '
            '= 440; this.height = 660; this.previousElementSibling?.remove()" '
            f'srcdoc="{escape(page(rules_to_json(self.rules)))}"></iframe></div>'
        )


class BoxAdvisor(_Advisor):
    """Shows the page in a notebook. `box` is the ShutTheBox that it opens with."""

    def __init__(self, box: "dicelab.ShutTheBox") -> None:
        super().__init__(_checked(box, dicelab.ShutTheBox))


class OrchardAdvisor(_Advisor):
    """Shows the page in a notebook. `orchard` is the Orchard that it opens with."""

    def __init__(self, orchard: "dicelab.Orchard") -> None:
        super().__init__(_checked(orchard, dicelab.Orchard))


def _checked(rules: Any, kind: type) -> Any:
    if not isinstance(rules, kind):
        raise Refusal(f"This advisor takes {kind.__name__}(), not {rules!r}.")
    return rules
