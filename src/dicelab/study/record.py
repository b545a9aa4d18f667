"""Headline figures, from any notebook."""

import os
from math import isinf, isnan
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from dicelab import brief
from dicelab.brief import BRIEF
from dicelab.refusals import Refusal
from dicelab.study.guard import GUARD


def record(**figures: Any) -> None:
    """Note figures for the run's report, and for a sweep's results.csv. A later value wins.

    figures: numbers, text or flags, each by its name

    >>> dl.record(best=0.07)
    Recorded best = 0.07
    """
    GUARD.need_fresh("recorded")
    figures = {name: as_figure(name, value) for name, value in figures.items()}
    if BRIEF in os.environ:
        brief.add(Path(os.environ[BRIEF]), figures)
    print("Recorded", ", ".join(f"{name} = {value!r}" for name, value in figures.items()))


def as_figure(name: str, value: Any) -> Any:
    """A figure as JSON can hold it. NaN becomes None, and infinity text."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real):
        if isnan(value):
            return None
        return str(value) if isinf(value) else float(value)
    raise Refusal(
        f"{name} is a {type(value).__name__}, and a headline figure is one number, text or flag. "
        "Record its parts under names of their own."
    )
