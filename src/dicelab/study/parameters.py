"""What a parameter's value means, whether it was typed in a cell, a shell or a grid.

papermill hands over 5e6 as a float, and "true" and "50,500" as text. So each value is read by the
type of the parameter's default, and held to any limits that its notebook declares.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from os import PathLike
from typing import Any, NamedTuple

from dicelab.checks import Refusal, is_finite, one_of, whole

UNKNOWN = ...  # a default that only running the notebook would tell
_KINDS = {kind.__name__: kind for kind in (bool, int, float, str, list, tuple, dict)}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NOTHING = ("", "none", "null", "~")
_ARITHMETIC = ast.Constant | ast.BinOp | ast.UnaryOp | ast.List | ast.Tuple | ast.Dict
_SIGNS = ast.operator | ast.unaryop | ast.Load


class Parameter(NamedTuple):
    default: Any
    kind: type | None  # None takes a value for what it looks like
    item: type | None = None  # of a list
    optional: bool = False
    limits: Sequence[Any] = ()  # the least and the most; or the words to choose from


def parse(source: str) -> list[ast.stmt]:
    """A cell's statements, without IPython's own lines."""
    return ast.parse(re.sub(r"(?m)^[%!].*", "", source)).body


def assignments(source: str) -> Iterator[tuple[str, ast.expr | None, str]]:
    """Each name that a cell sets, with its value (where that stands alone) and its annotation."""
    for line in parse(source):
        if isinstance(line, ast.AnnAssign) and line.value and isinstance(line.target, ast.Name):
            yield line.target.id, line.value, ast.unparse(line.annotation)
        elif isinstance(line, ast.Assign):
            for target in line.targets:
                if isinstance(target, ast.Name):
                    yield target.id, line.value, ""
                names, values = getattr(target, "elts", []), getattr(line.value, "elts", [])
                for i, name in enumerate(names):
                    if isinstance(name, ast.Name):
                        yield name.id, values[i] if len(values) == len(names) else None, ""


def read_cell(source: str, limits: dict[str, Any]) -> dict[str, Parameter]:
    found = {}
    for name, value, annotation in assignments(source):
        default, words = _constant(value), re.findall(r"\w+", annotation.lower())
        kinds: list[Any] = [_KINDS[word] for word in words if word in _KINDS] or [type(default)]
        if kinds[0] is tuple and value and _is_split(ast.get_source_segment(source, value) or ""):
            kinds = [int]  # 5,000,000: `clean` will explain
        if kinds[0] in (list, tuple) and isinstance(default, list | tuple):
            items = {type(item) for item in default}
            kinds += [float] if items == {int, float} else [*items] * (len(items) == 1)
        kind, item = (k if k in _KINDS.values() else None for k in (*kinds, None)[:2])
        optional = default is None or bool({"none", "optional"} & set(words))
        found[name] = Parameter(default, kind, item, optional, limits.get(name, ()))
    return found


def check_commas(source: str, names: Any) -> None:
    """Python reads [50, 1,000] as 50, 1 and 0."""
    for name, value, _ in assignments(source):
        text = ast.get_source_segment(source, value) if isinstance(value, ast.List) else None
        if name in names and text:
            refuse_split_number(name, text)


def refuse_split_number(name: str, text: str, digits: int = 1) -> None:
    """Refuse a list that could be a number with at most so many `digits` before its first comma.

    So 1,000 and 2,500 are refused; and 50,500 is two numbers, unless other commas have a space.
    """
    bare = re.sub(r"""(["']).*?\1""", "''", text).strip("[]() \n")
    mixed = re.search(r",\s", bare) and re.search(r"(?<![\d.])\d{1,3},\d{3}(?![\d.])", bare)
    if (
        mixed
        or re.search(r"\d,0\d", bare)
        or re.fullmatch(rf"[1-9]\d{{,{digits - 1}}}(,\d{{3}})+", bare)
    ):
        raise Refusal(
            f"{name} {text} is ambiguous: do its commas split a number? Write each number without "
            "them, such as 1000, and put a space after each comma of a list."
        )


def clean(name: str, value: Any, parameter: Parameter) -> Any:
    kind, limits = parameter.kind, parameter.limits
    if value is UNKNOWN or callable(value):
        return value
    if parameter.optional and str(value).strip().lower() in _NOTHING:
        return None
    if kind in (list, tuple):
        item = Parameter(None, parameter.item, limits=limits)
        items = [clean(f"Each of {name}", one, item) for one in _items(name, value)]
        return tuple(items) if kind is tuple else items
    if kind in (int, float) and isinstance(value, tuple):
        raise Refusal(
            f"{name} is {value}, as Python reads commas as a list. Write 5_000_000, or 0.05."
        )
    if kind is bool:
        if (text := str(value).strip().lower()) not in _FLAGS:
            raise Refusal(f"{name} must be true or false, not {value!r}.")
        return _FLAGS[text]
    if kind is str:
        if not isinstance(value, str | PathLike | None):
            raise Refusal(
                f"{name} must be text, not {value!r}. Quote it; papermill has -r for that."
            )
        text = "" if value is None else str(value)
        words = text.strip().lower()
        return one_of(name, words if words in limits else text, limits) if limits else text
    if kind is dict:
        if not isinstance(value := _guess(name, value), dict):
            raise Refusal(f"{name} must be a dict, such as {{'a': 1}}, not {value!r}.")
        return value
    if kind is None:
        return _guess(name, value)
    least, most = limits or (-float("inf"), float("inf"))
    if kind is int:
        return whole(name, _number(name, value, count=True), least, most)  # type: ignore[arg-type]
    if (
        not is_finite(number := _number(name, value))
        or number is True
        or not least <= number <= most
    ):
        span = f" from {least} to {most}" if limits else ""
        raise Refusal(f"{name} must be a number{span}, not {value!r}.")
    return float(number)


def _constant(value: ast.expr | None) -> Any:
    if value is None or not all(isinstance(n, _ARITHMETIC | _SIGNS) for n in ast.walk(value)):
        return UNKNOWN
    try:
        return eval(compile(ast.Expression(value), "", "eval"), {})  # only such as 10**6
    except (ArithmeticError, TypeError):
        return UNKNOWN


def _is_split(text: str) -> bool:
    return bool(re.fullmatch(r"\d{1,3}(,\d{3})+", text))


def _number(name: str, value: Any, count: bool = False) -> Any:
    """Text as the number that it spells, if it plainly spells one."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if count and re.fullmatch(r"\d{1,3}\.000", text):
        raise Refusal(f"{name} {value!r} is ambiguous. Write it without the point.")
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+", text):
        text = text.replace(",", "")
    if not re.fullmatch(r"[+-]?(\d+(_\d+)*\.?\d*|\.\d+)([eE](-\d{1,3}|\+?\d\d?))?", text):
        return value
    number = Decimal(text)
    return int(number) if number == number.to_integral_value() else float(number)


def _items(name: str, value: Any) -> Sequence[Any]:
    if value is None or isinstance(value, str):
        text = str(value).strip()
        refuse_split_number(name, text)
        if isinstance(literal := _guess(name, text), list | tuple) and text[0] in "[(":
            return literal
        text = text.strip("[]() ,")
        wordy = re.search(r"[^\d\s,._eE+-]", text)  # words may have spaces in them
        gap = r"\s*,\s*" if wordy else r"[\s,]+"
        return [] if text.lower() in _NOTHING else re.split(gap, text)
    several = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0
    return list(value) if several else [value]


def _guess(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_guess(name, item) for item in value]
    if isinstance(value, dict):
        return {key: _guess(name, item) for key, item in value.items()}
    if not isinstance(value, str):
        return value
    if (text := value.strip()).lower() in ("true", "false", "none", "null"):
        return _FLAGS.get(text.lower())
    if text.startswith(("[", "(", "{")):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    return _number(name, value, count=True)
