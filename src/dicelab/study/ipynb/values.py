"""What a value from -p or a grid means. It comes as text, and is read by its parameter's type."""

import ast
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from dicelab.reals import is_finite
from dicelab.refusals import Refusal, one_of, whole

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
MADE_FROM_TEXT: dict[Any, tuple[Any, str]] = {
    Fraction: (Fraction, "fraction, such as 1/3"),
    Decimal: (Decimal, "decimal, such as 0.1"),
    date: (date.fromisoformat, "date, such as 2026-12-25"),
    datetime: (datetime.fromisoformat, "time, such as 2026-12-25T18:30"),
}
_NOTHING = ("", "none", "null", "~")


class Parameter(NamedTuple):
    kind: type | None  # None takes a value for what it looks like
    item: type | None = None  # of a list
    optional: bool = False
    limits: Sequence[Any] = ()  # the least and the most; or the words to choose from


class Quoted(str):
    """Text that a grid gives in quotes, and that is therefore never guessed to be a number."""


def clean(name: str, value: Any, parameter: Parameter) -> Any:
    kind, limits = parameter.kind, parameter.limits
    if callable(value):
        return value
    if parameter.optional and str(value).strip().lower() in _NOTHING:
        return None
    if kind is list or kind is tuple:
        item = Parameter(parameter.item, limits=limits)
        return kind(clean(f"Each of {name}", one, item) for one in _items(name, value))
    if kind is int or kind is float:
        least, most = limits or (-float("inf"), float("inf"))
        return _read_number(name, value, kind, least, most)
    if kind in MADE_FROM_TEXT:
        make, example = MADE_FROM_TEXT[kind]
        try:  # without the spaces at either end, or round a fraction's slash
            return make(re.sub(r"^ +| +$| *(/) *", r"\1", str(value)))
        except (ValueError, ArithmeticError):
            raise Refusal(f"{name} must be a {example}, not {value!r}.") from None
    if kind is bool:
        if (text := str(value).strip().lower()) not in _FLAGS:
            raise Refusal(f"{name} must be true or false, not {value!r}.")
        return _FLAGS[text]
    if kind is str or kind is Path:
        if not isinstance(value, str | PathLike | None):
            raise Refusal(
                f"{name} must be text, not {value!r}. Quote it; papermill has -r for that."
            )
        text = "" if value is None else str(value)
        if not limits:
            return kind(text)
        word = text.strip().lower()
        return one_of(name, word if word in limits else text, limits)
    value = guess(name, str(value) if kind is dict and isinstance(value, str) else value)
    if kind is dict and not isinstance(value, dict):
        raise Refusal(f"{name} must be a dict, such as {{'a': 1}}, not {value!r}.")
    return value


def guess(name: str, value: Any) -> Any:
    """Text as the flag, number, list or dict that it looks like."""
    if isinstance(value, list):
        return [guess(name, item) for item in value]
    if type(value) is not str:
        return str(value) if isinstance(value, Quoted) else value
    if (text := value.strip()).lower() in (*_FLAGS, "none", "null"):
        return _FLAGS.get(text.lower())
    if text.startswith(("[", "(", "{")):
        with suppress(ValueError, SyntaxError):
            return ast.literal_eval(text)
    return _number(name, value, count=True)


def refuse_split_number(name: str, text: str, digits: int = 1) -> None:
    """Refuse a list that could be a number with at most so many `digits` before its first comma.

    So 1,000 and 2,500 are refused; and 50,500 is two numbers, unless other commas have a space.
    """
    bare = re.sub(r"""(["']).*?\1""", "''", text).strip("[]() \n")
    mixed = re.search(r",\s", bare) and re.search(r"(?<![\d.])\d{1,3},\d{3}(?![\d.])", bare)
    alone = re.fullmatch(rf"[1-9]\d{{,{digits - 1}}}(,\d{{3}})+", bare)
    if mixed or alone or re.search(r"\d,0\d", bare):
        raise Refusal(
            f"{name} {text} is ambiguous: do its commas split a number? Write each number without "
            "them, such as 1000 or 5_000_000, and put a space after each comma of a list."
        )


def _read_number(name: str, value: Any, kind: type, least: Any, most: Any) -> int | float:
    number = _number(name, value, count=kind is int)
    if kind is int and isinstance(number, float) and number % 1:
        raise Refusal(
            f"{name} must be a whole number, not {number}. If it need not be, write "
            f"`{name.removeprefix('Each of ')}: float` in the parameters cell."
        )
    if kind is int:
        return whole(name, number, least, most)
    if not is_finite(number) or number is True or not least <= number <= most:
        span = f" from {least} to {most}" if is_finite(most) else ""
        raise Refusal(f"{name} must be a number{span}, not {value!r}.")
    return float(number)


def _number(name: str, value: Any, count: bool) -> Any:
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
        if isinstance(literal := guess(name, text), list | tuple):
            return literal
        text = text.strip("[]() ,")
        wordy = re.search(r"[^\d\s,._eE+-]", text)  # words may have spaces in them
        gap = r"\s*,\s*" if wordy else r"[\s,]+"
        return [] if text.lower() in _NOTHING else re.split(gap, text)
    several = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0
    return list(value) if several else [value]
