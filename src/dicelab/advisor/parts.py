"""What the two advisors share: their look, and the panel of rules."""

from collections.abc import Callable
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import ipywidgets as widgets

from dicelab import palette
from dicelab.exact import Solution, solve
from dicelab.table import MOST_PYTHON_MOVES

ANY = "any"  # stands for None in a menu, which would show None as an empty line
_CSS = Template(Path(__file__).with_name("style.css").read_text()).substitute(vars(palette))


class Advisor(widgets.VBox):
    """A panel of rules above a board. Subclasses fill `self.board` in `start`."""

    def __init__(self, rules: Any, controls: dict[str, Any]) -> None:
        self.controls, self.kind = controls, type(rules)
        self.problem = widgets.HTML()
        self.board = widgets.VBox()
        for name, control in controls.items():
            value = getattr(rules, name)
            control.value = ANY if value is None else value
            control.style.description_width = "initial"
            control.layout.width, control.layout.margin = "auto", "2px 14px 2px 0"
            styled(control, f"dl-rule-{name}").observe(self._change_rules, "value")
        panel = row(*controls.values())
        super().__init__([widgets.HTML(f"<style>{_CSS}</style>"), panel, self.problem, self.board])
        styled(self, "dl-advisor").layout.max_width = "760px"
        self.start(_solved(rules))

    def __repr__(self) -> str:
        return f"{type(self).__name__}: run this notebook in JupyterLab to use it."

    def start(self, solution: Solution) -> None:
        raise NotImplementedError

    def _change_rules(self, _: Any) -> None:
        values = {name: control.value for name, control in self.controls.items()}
        try:
            solution = _solved(self.kind(**{n: v for n, v in values.items() if v != ANY}))
        except ValueError as error:
            self.problem.value = f'<span class="dl-error">{escape(str(error))}</span>'
            self.board.layout.display = "none"  # its advice is for other rules
            return
        self.problem.value, self.board.layout.display = "", None
        self.start(solution)


def menu(label: str, usual: range, current: Any) -> Any:
    return widgets.Dropdown(description=label, options=sorted({*usual, current}))


def button(label: str, action: Callable[[], None], *classes: str) -> Any:
    made = styled(widgets.Button(description=label), *classes)
    made.on_click(lambda _: action())
    return made


def row(*children: Any) -> Any:
    return widgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def styled(widget: Any, *classes: str) -> Any:
    for name in classes:
        widget.add_class(name)
    return widget


def replace_children(box: Any, children: list[Any]) -> None:
    """The kernel keeps every widget until it is closed."""

    def close(widget: Any) -> None:
        for child in getattr(widget, "children", ()):
            close(child)
        widget.layout.close()
        if hasattr(widget, "style"):
            widget.style.close()
        widget.close()

    old, box.children = box.children, children
    for widget in old:
        close(widget)


def percent(chance: float) -> str:
    return f"{chance:.2%}" if chance == 0 or chance >= 0.001 else f"{100 * chance:.2g}%"


def points(change: float, sign: str = "") -> str:
    """A difference between two chances, in percentage points."""
    size = 100 * abs(change)
    return f"{100 * change:{sign}.2g}" if 1e-10 < size < 0.01 else f"{100 * change:{sign}z.2f}"


def _solved(rules: Any) -> Solution:
    rules.check_size(MOST_PYTHON_MOVES, "the advisor")  # so that a click is answered at once
    return solve(rules)
