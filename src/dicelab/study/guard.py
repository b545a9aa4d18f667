"""No order of cells gives a wrong number.

Once a notebook has opened its `Run`, a cell is refused while the parameters differ from that
run's. A new `Run` with other parameters first forgets all that the cells have computed. So a name
holds a result for the present parameters, or nothing. Our notebooks do their part by giving each
name its value once, in one statement, which makes a cell safe to repeat or interrupt.
"""

import ast
import re
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any

from IPython.core.error import InputRejected

from dicelab.checks import Refusal

FROM_THE_TOP = "run the notebook from the top."


class OutOfDate(Refusal, InputRejected):
    """As an InputRejected, it keeps IPython from running the cell."""


class Guard(ast.NodeTransformer):
    def __init__(self, shell: Any) -> None:
        self.shell, self.results, self.before = shell, set[str](), dict[str, Any]()
        self.basis: Any = None
        shell.ast_transformers.append(self)
        shell.events.register("post_run_cell", self._note_results)
        shell.set_custom_exc((NameError,), self._explain)

    def watch(self, basis: Any, names: set[str], check: Callable[[], None], code: str) -> None:
        """`basis` is all that the results rest on; `check` refuses if a parameter has changed."""
        if basis != self.basis:
            for name in self.results - names:
                self.shell.user_ns.pop(name, None)
        self.basis, self.names, self.check, self.code = basis, names, check, code
        self.opening = True

    def visit_Module(self, cell: ast.Module) -> ast.Module:
        names = [node for node in ast.walk(cell) if isinstance(node, ast.Name)]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        calls = {
            ast.unparse(node.func).split(".")[-1]
            for node in ast.walk(cell)
            if isinstance(node, ast.Call)
        }
        set_here = {
            name.id
            for line in cell.body
            if isinstance(line, ast.Assign | ast.AnnAssign)
            for name in ast.walk(line)
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
        }
        sets_parameters = set_here & self.names and not read & self.results
        self.opening = bool("Run" in calls or sets_parameters)
        if read and not self.opening:
            self.check()
        return cell

    def _note_results(self, _: Any) -> None:
        now = {name: value for name, value in self.shell.user_ns.items() if name[0] != "_"}
        if not self.opening:
            self.results |= {
                name
                for name, value in now.items()
                if self.before.get(name, self) is not value and not isinstance(value, ModuleType)
            }
        self.before = now

    def _explain(self, shell: Any, kind: type, error: NameError, trace: Any, **_: Any) -> None:
        if error.name and (
            error.name in self.results or re.search(rf"\b{error.name}\b", self.code)
        ):
            said = OutOfDate(f"{error.name} is not worked out for these parameters: {FROM_THE_TOP}")
            shell.showtraceback((OutOfDate, said, None))
        else:
            shell.showtraceback((kind, error, trace))


guard_of = cache(Guard)
