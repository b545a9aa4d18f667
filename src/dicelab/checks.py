"""Checks of arguments, and the wording that their errors share."""

from collections.abc import Collection
from difflib import get_close_matches
from numbers import Real
from typing import Any

MOST_GAMES = 10**15  # keeps every count exact, in 64-bit integers and in floats


def whole(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    """The value as an int. 5e6 will do; 2.5, True and "5" will not."""
    if not _is_number(value) or value % 1 != 0:
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    if value < least or (most is not None and value > most):
        span = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise ValueError(f"{name} must be {span}, not {int(value):,}.")
    return int(value)


def proportion(name: str, value: Any) -> float:
    if not _is_number(value) or not 0 <= value <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, such as 0.05, not {value!r}.")
    return float(value)


def one_of(name: str, value: Any, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        hint = did_you_mean(str(value), known)
        raise ValueError(f"Unknown {name} {value!r}.{hint} Choose from: {', '.join(known)}.")
    return value


def did_you_mean(word: str, known: Collection[str]) -> str:
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
