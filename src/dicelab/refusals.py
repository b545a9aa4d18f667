"""`Refusal`, the checks of arguments that raise it, and the wording that they share."""

import reprlib
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from inspect import signature
from itertools import islice
from numbers import Real
from typing import Any

MOST_GAMES = 10**15  # keeps every count exact, in 64-bit integers and in floats
FEW = 12  # values in a message

_SHORT = reprlib.Repr()
_SHORT.maxtuple = _SHORT.maxfrozenset = _SHORT.maxset = _SHORT.maxlist = 20
_SHORT.maxother = _SHORT.maxstring = 120


class Refusal(ValueError):
    """Bad input, with its cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback."""
        return [str(self)]


def show(value: Any) -> str:
    """A user's value, cut short enough for a message."""
    try:
        return _SHORT.repr(value)
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a huge number"


def listed(values: Collection[Any], spell: Callable[[Any], str] = show) -> str:
    """The first few, for a message."""
    rest = f" and {len(values) - FEW:,} more" if len(values) > FEW else ""
    return ", ".join(map(spell, islice(values, FEW))) + rest


def blame(error: Exception, call: str) -> Refusal:
    """An error from a user's function, with the `call` that raised it."""
    if isinstance(error, Refusal):
        return Refusal(f"{call} is at fault: {error}")
    return Refusal(f"{call} raised {type(error).__name__} ({error}): mend that function.")


def takes(function: Callable[..., Any], arguments: int) -> bool:
    """Whether it can be called with so many. Some built-in functions do not say, and so may."""
    try:
        signature(function).bind(*range(arguments))
    except ValueError:
        pass
    except TypeError:
        return False
    return True


def need_signature(name: str, function: Callable[..., Any], *arguments: str) -> None:
    """Refuse a user's function that cannot be called with these arguments."""
    if not takes(function, len(arguments)):
        raise Refusal(
            f"{name} is called with {len(arguments)} arguments, and this one takes "
            f"{signature(function)}. Write it as a function of ({', '.join(arguments)})."
        )


def whole(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    """The value as an int. 5e6 will do; 2.5, True and "5" will not."""
    if not _is_number(value) or value % 1 != 0:
        raise Refusal(f"{name} must be a whole number, not {value!r}.")
    if value < least or (most is not None and value > most):
        span = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise Refusal(f"{name} must be {span}, not {int(value):,}.")
    return int(value)


def proportion(name: str, value: Any) -> float:
    if not _is_number(value) or not 0 <= value <= 1:
        raise Refusal(f"{name} must be a number from 0 to 1, such as 0.05, not {value!r}.")
    return float(value)


def flag(name: str, value: Any) -> bool:
    """Text is refused, since "False" would count as true."""
    if value not in (True, False, None):
        raise Refusal(f"{name} is True or False, not {value!r}.")
    return bool(value)


def one_of(name: str, value: Any, known: Collection[str]) -> str:
    if not isinstance(value, str) or value not in known:
        hint = did_you_mean(str(value), known)
        raise Refusal(f"Unknown {name} {value!r}.{hint} Choose from: {', '.join(known)}.")
    return value


def fixed_seats(fixed: Any, players: int) -> dict[int, Any]:
    """What the argument `fixed` gives for each seat."""
    if not isinstance(fixed, Mapping | None) or not set(fixed or ()) <= set(range(players)):
        raise Refusal(
            f"fixed gives a strategy for seats from 0 to {players - 1}, such as "
            "fixed={1: hold_at_20}."
        )
    return {int(seat): given for seat, given in (fixed or {}).items()}


def did_you_mean(word: str, known: Collection[str], cutoff: float = 0.5) -> str:
    nearest = get_close_matches(word.lower(), known, n=1, cutoff=cutoff)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
