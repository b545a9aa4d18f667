"""The global names that each statement of a cell reads and sets."""

import ast
from contextlib import suppress
from symtable import SymbolTable, symtable
from typing import Any, NamedTuple

from dicelab.study.parameters import as_python, times_set

_ADDERS = "append", "extend", "insert", "add", "update", "setdefault"


class Statement(NamedTuple):
    node: ast.stmt
    reads: set[str]  # before it sets them itself
    mentions: set[str]  # the same, and also after it has
    reads_later: set[str]  # in the functions that it defines
    sets: set[str]
    surely_sets: set[str]  # whichever way an `if` goes
    alters: set[str]  # in place, as by `notes[6] = x` or `rows.append(x)`


def statements(cell: str, unchanged: dict[str, Any]) -> list[Statement]:
    """`unchanged` has the variables that were the same before the cell and after it."""
    assigned = times_set(cell)
    steady = {name: value for name, value in unchanged.items() if name not in assigned}
    tree = _Branches(steady).visit(ast.parse(as_python(cell)))
    return [_statement(node) for node in tree.body]


def _statement(node: ast.stmt) -> Statement:
    code = ast.unparse(_Generators().visit(node))
    scope = symtable(code, "cell", "exec")
    symbols, tree = scope.get_symbols(), list(ast.walk(ast.parse(code)))
    sets = {one.get_name() for one in symbols if one.is_assigned() or one.is_imported()}
    mentions = {one.get_name() for one in symbols if one.is_referenced()}
    added_to = {ast.unparse(one.target) for one in tree if isinstance(one, ast.AugAssign)}
    later = set[str]().union(*map(_globals_read, scope.get_children()))
    if isinstance(node, ast.ClassDef):  # its body runs now, and its methods later
        mentions.update(*(_statement(one).reads for one in node.body))
    elif not isinstance(node, ast.FunctionDef):
        mentions |= later

    def first_line(name: str, use: type) -> float:
        uses = (one for one in tree if isinstance(one, ast.Name) and isinstance(one.ctx, use))
        return min((one.lineno for one in uses if one.id == name), default=float("inf"))

    own = {name for name in sets if first_line(name, ast.Store) < first_line(name, ast.Load)}
    altered = [one.value for one in tree if _alters(one)]  # type: ignore[attr-defined]
    alters = {ast.unparse(value).split("[")[0].split(".")[0] for value in altered}
    reads = (mentions | (added_to & sets)) - (own - added_to)
    sure = _set_by(node.body) & _set_by(node.orelse) if isinstance(node, ast.If) else sets
    return Statement(node, reads, mentions, later, sets, sure, alters & reads)


def _set_by(branch: list[ast.stmt]) -> set[str]:
    return set[str]().union(*(_statement(node).surely_sets for node in branch))


def _alters(node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute) and node.attr in _ADDERS:
        return True
    return isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store)


def _globals_read(scope: SymbolTable) -> set[str]:
    own = {one.get_name() for one in scope.get_symbols() if one.is_global()}
    return own.union(*map(_globals_read, scope.get_children()))


class _Branches(ast.NodeTransformer):
    """Where a plain value decides an `if`, keep only its test and the branch that ran."""

    def __init__(self, steady: dict[str, Any]) -> None:
        self.steady = steady  # the variables that kept one value all through the cell

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.FunctionDef | ast.Lambda):  # these run later
            return node
        self.generic_visit(node)
        if isinstance(node, ast.If | ast.IfExp):
            with suppress(Exception):  # the test needs more than plain values
                holds = self._evaluate(node.test)
                if isinstance(node, ast.IfExp):
                    return ast.Tuple([node.test, node.body if holds else node.orelse])
                branch = (node.body if holds else node.orelse) or [ast.Pass()]
                # This is never run. Unlike an `if`, a `while` counts as having set its names.
                return ast.While(node.test, branch, [])
        return node

    def _evaluate(self, test: ast.expr) -> Any:
        names = {node.id for node in ast.walk(test) if isinstance(node, ast.Name)}
        values = {name: self.steady[name] for name in names & self.steady.keys()}
        plain = {name: value for name, value in values.items() if _is_plain(value)}
        return eval(ast.unparse(test), {"__builtins__": {}} | plain)


def _is_plain(value: Any) -> bool:
    """Nothing in it can change, so that trying a test again cannot pop a list or roll a die."""
    if isinstance(value, tuple):
        return all(map(_is_plain, value))
    return isinstance(value, int | float | str | range | None)


class _Generators(ast.NodeTransformer):
    """From Python 3.12, symtable takes the variable of any other comprehension for a global."""

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if isinstance(node, ast.DictComp):
            return ast.GeneratorExp(ast.Tuple([node.key, node.value]), node.generators)
        if isinstance(node, ast.ListComp | ast.SetComp):
            return ast.GeneratorExp(node.elt, node.generators)
        return node
