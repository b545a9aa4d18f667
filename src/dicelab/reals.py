"""The numbers that users give: ints, floats, fractions and decimals."""

from decimal import Decimal
from fractions import Fraction
from numbers import Rational, Real
from typing import Any


def is_finite(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_finite()
    # An int is a Real too. It is named first because the test for Real is slow.
    return isinstance(value, (int, Real)) and value - value == 0


def as_fraction(number: Any) -> Fraction:
    """A float stands for the simple fraction that it rounds, if any: 0.2 for 1/5."""
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    if isinstance(number, Decimal):
        return Fraction(number)
    simple = Fraction(float(number)).limit_denominator(10**7)
    return simple if float(simple) == number else Fraction(float(number))
