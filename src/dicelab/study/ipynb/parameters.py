"""A parameters cell, which is Python: the names that it sets, and the cell with other values."""

import ast
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

from dicelab.study.ipynb.values import MADE_FROM_TEXT, Parameter, refuse_split_number

_KINDS = {
    kind.__name__.lower(): kind
    for kind in (bool, int, float, str, list, tuple, dict, Path, *MADE_FROM_TEXT)
}
_ARITHMETIC = ast.Constant | ast.BinOp | ast.UnaryOp | ast.List | ast.Tuple | ast.Dict
_SIGNS = ast.operator | ast.unaryop | ast.Load

# Python warns of a cell when it runs it, and need not do so again when we only parse it.
warnings.filterwarnings("ignore", category=SyntaxWarning, module="<unknown>")


def as_python(cell: str) -> str:
    """A cell in plain Python."""
    with suppress(SyntaxError):
        ast.parse(cell)
        return cell
    from IPython.core.inputtransformer2 import TransformerManager  # slow to import

    return TransformerManager().transform_cell(cell)


def assignments(code: str) -> Iterator[tuple[str, ast.expr | None, Any]]:
    """Each name that the code sets, the value written for it (if any), and the whole statement."""
    for line in ast.parse(code).body:
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
            for target in line.targets if isinstance(line, ast.Assign) else [line.target]:
                if isinstance(target, ast.Name):
                    yield target.id, line.value, line
                names, values = getattr(target, "elts", []), getattr(line.value, "elts", [])
                for i, name in enumerate(names):
                    if isinstance(name, ast.Name):
                        yield name.id, values[i] if len(values) == len(names) else None, line


def read_cell(cell: str, limits: dict[str, Any]) -> dict[str, Parameter]:
    """A parameter's type is its annotation's, or else that of the value written for it."""
    found: dict[str, Parameter] = {}
    for name, value, line in assignments(as_python(cell)):
        default = _constant(value)
        written = ast.unparse(line.annotation).lower() if hasattr(line, "annotation") else ""
        optional = default is None or bool(re.search(r"\b(none|optional)\b", written))
        kind, item = _annotated(written) or (_kind_of(value), None)
        if isinstance(default, list | tuple) and "[" not in written:
            item = _common({type(one) for one in default})
        kind = kind if kind in _KINDS.values() else None
        found.setdefault(name, Parameter(kind, item, optional, limits.get(name, ())))
    return found


def defaults(cell: str) -> dict[str, Any]:
    """The values that are sure without running the cell: constants that nothing else changes."""
    code = as_python(cell)
    sure = {}
    names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
    for name, value, _ in assignments(code):
        default = _constant(value)
        uses = [node for node in names if node.id == name]
        if not isinstance(default, list | dict):  # which any later line might alter
            uses = [node for node in uses if isinstance(node.ctx, ast.Store)]
        if default is not ... and len(uses) == 1:
            sure[name] = default
    return sure


def with_values(cell: str, given: dict[str, Any]) -> str:
    """The cell with each given value in place of the one first written for its name."""
    for name, new in given.items():
        cell = as_python(cell)
        written = [(value, line) for own, value, line in assignments(cell) if own == name]
        if not written:
            continue
        value, line = written[0]
        if value and len(getattr(line, "targets", ())) < 2:
            start = _start(cell, value)
            end = _end(cell, value)
            text = source(new)
        else:  # as in `a = b = 1`, where the value is not this name's alone
            start = end = _end(cell, line)
            text = f"; {name} = {source(new)}"
        cell = (cell.encode()[:start] + text.encode() + cell.encode()[end:]).decode()
    return cell


def source(value: Any) -> str:
    """Python for a value, which needs nothing to have been imported."""
    if isinstance(value, PurePath):
        return f'__import__("pathlib").Path({value.as_posix()!r})'
    if (kind := type(value)) in MADE_FROM_TEXT:
        return f'__import__("{kind.__module__}").{repr(value).removeprefix("datetime.")}'
    if isinstance(value, list):
        return f"[{', '.join(map(source, value))}]"
    return repr(value)


def times_set(cell: str) -> Counter[str]:
    names = (node for node in ast.walk(ast.parse(as_python(cell))) if isinstance(node, ast.Name))
    return Counter(node.id for node in names if isinstance(node.ctx, ast.Store))


def check_commas(cell: str, names: Any) -> None:
    """Python reads [50, 1,000] as 50, 1 and 0, and 5,000,000 as three numbers."""
    code = as_python(cell)
    for name, value, _ in assignments(code):
        if name in names and isinstance(value, ast.List | ast.Tuple):
            refuse_split_number(name, ast.get_source_segment(code, value) or "")


def _annotated(annotation: str) -> tuple[type | None, type | None] | None:
    """The type, and that of its items. One that allows several leaves the value to tell."""
    outer, _, inner = re.sub(r"(typing\.)?(optional|union)\[", "", annotation).partition("[")
    kinds, items = (
        {_KINDS[word] for word in re.findall(r"\w+\b(?!\.)", part) if word in _KINDS}
        for part in (outer, inner)
    )
    if len(kinds) == 1:
        return kinds.pop(), _common(items)
    return (Path if kinds == {str, Path} else None, None) if kinds else None


def _common(kinds: set[Any]) -> type | None:
    if kinds == {int, float}:
        return float
    return kinds.pop() if len(kinds) == 1 and kinds < {*_KINDS.values()} else None


def _kind_of(value: ast.expr | None) -> type:
    if _is_path(value):
        return Path
    called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
    made = re.search(r"\b(Fraction|Decimal|date|datetime)(\.today|\.now|\.fromisoformat)?$", called)
    return _KINDS[made[1].lower()] if made else type(_constant(value))


def _is_path(value: ast.expr | None) -> bool:
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Div):
        return _is_path(value.left) or isinstance(_constant(value.right), str)
    called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
    return bool(re.search(r"\bPath(\.home|\.cwd|\(.*\)\.(expanduser|resolve))?$", called))


def _constant(value: ast.expr | None) -> Any:
    """The value of something like 10**6; or `...`, if only running the cell would tell."""
    if value and all(isinstance(node, _ARITHMETIC | _SIGNS) for node in ast.walk(value)):
        with suppress(ArithmeticError, TypeError):
            return eval(compile(ast.Expression(value), "", "eval"), {})
    return ...


def _start(code: str, node: Any) -> int:
    return len(b"".join(code.encode().splitlines(True)[: node.lineno - 1])) + node.col_offset


def _end(code: str, node: Any) -> int:
    above = code.encode().splitlines(True)[: node.end_lineno - 1]
    return len(b"".join(above)) + node.end_col_offset
