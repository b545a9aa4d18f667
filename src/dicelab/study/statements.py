"""The global names that each statement of a cell reads and sets."""

import ast
from symtable import SymbolTable, symtable
from typing import Any, NamedTuple

from dicelab.study.parameters import as_python

_ADDERS = "append", "extend", "insert", "add", "update", "setdefault"


class Statement(NamedTuple):
    node: ast.stmt
    reads: set[str]  # before it sets them itself
    mentions: set[str]  # the same, and also after it has
    reads_later: set[str]  # in the functions that it defines
    sets: set[str]
    alters: set[str]  # in place, as by `notes[6] = x` or `rows.append(x)`

    @property
    def is_sure(self) -> bool:
        """Whether it has set its names once it has run."""
        return not isinstance(self.node, ast.If) or bool(self.node.orelse)


def statements(cell: str) -> list[Statement]:
    return [_statement(node) for node in ast.parse(as_python(cell)).body]


def _statement(node: ast.stmt) -> Statement:
    code = ast.unparse(_Generators().visit(node))
    scope = symtable(code, "cell", "exec")
    symbols, tree = scope.get_symbols(), list(ast.walk(ast.parse(code)))
    sets = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    mentions = {one.get_name() for one in symbols if one.is_referenced()}
    added_to = {ast.unparse(one.target) for one in tree if isinstance(one, ast.AugAssign)}
    later = set[str]().union(*map(_globals_read, scope.get_children()))
    # A decorator such as @njit or @cache may hold on to the values of the moment.
    if not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.decorator_list:
        mentions |= later

    def first_line(name: str, use: type) -> float:
        uses = (one for one in tree if isinstance(one, ast.Name) and isinstance(one.ctx, use))
        return min((one.lineno for one in uses if one.id == name), default=float("inf"))

    own = {name for name in sets if first_line(name, ast.Store) < first_line(name, ast.Load)}
    altered = [one.value for one in tree if _alters(one)]  # type: ignore[attr-defined]
    alters = {ast.unparse(value).split("[")[0].split(".")[0] for value in altered}
    reads = (mentions | (added_to & sets)) - (own - added_to)
    return Statement(node, reads, mentions, later, sets, alters & reads)


def _alters(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute) and node.attr in _ADDERS:
        return True
    return isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)


def _globals_read(scope: SymbolTable) -> set[str]:
    own = {one.get_name() for one in scope.get_symbols() if one.is_global()}
    return own.union(*map(_globals_read, scope.get_children()))


class _Generators(ast.NodeTransformer):
    """From Python 3.12, symtable takes the variable of any other comprehension for a global."""

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
        if isinstance(node, ast.ListComp | ast.SetComp):
            return ast.GeneratorExp(node.elt, node.generators)
        return node
