"""Tests of a rival against its leader. Each gives a p-value for every rival at once."""

from collections.abc import Callable
from inspect import signature
from typing import Any

import numpy as np
from scipy.special import betainc, ndtr

from dicelab.jit import kernel
from dicelab.refusals import Refusal, one_of, show
from dicelab.table import Array

Test = str | Callable[..., Any]


def z(wins: Array, uses: Array, leader_wins: Array, leader_uses: Array) -> Array:
    """The pooled two-proportion z-test, one-sided."""
    pooled = (leader_wins + wins) / (leader_uses + uses)
    error = np.sqrt(pooled * (1 - pooled) * (1 / leader_uses + 1 / uses))
    return ndtr((wins / uses - leader_wins / leader_uses) / error)


def fisher(wins: Array, uses: Array, leader_wins: Array, leader_uses: Array) -> Array:
    """Fisher's exact test, one-sided."""
    table = wins, uses - wins, leader_wins, leader_uses - leader_wins
    return _lower_tails(*(np.asarray(cell, np.float64) for cell in table))


def binomial(wins: Array, uses: Array, leader_wins: Array, leader_uses: Array) -> Array:
    """The chance of so few wins, if the leader's observed rate were the true one."""
    return betainc(uses - wins, wins + 1, (leader_uses - leader_wins) / leader_uses)


def bayes(wins: Array, uses: Array, leader_wins: Array, leader_uses: Array) -> Array:
    """The posterior chance that the rival is no worse, from uniform priors.

    That equals Fisher's p-value with one more loss for the rival, and one more win for the leader.
    """
    return fisher(wins, uses + 1, leader_wins + 1, leader_uses + 1)


def z_of_means(gap: Array, variance: Array) -> Array:
    """The one-sided z-test of the `gap` by which a leader's mean is ahead. NaN is no evidence."""
    with np.errstate(divide="ignore", invalid="ignore"):  # two sure scores leave no doubt
        return np.nan_to_num(ndtr(-gap / np.sqrt(variance)), nan=1)


TESTS = {test.__name__: test for test in (z, fisher, binomial, bayes)}


def as_test(test: Test) -> Callable[..., Array]:
    """A test as a function of (wins, uses, leader_wins, leader_uses, rivals), for whole arrays.

    Its answers are checked, and `rivals` is passed on only to a test that has that parameter.

    test: "z", "fisher", "binomial", "bayes", or a function that returns p-values

    >>> dl.as_test("fisher")([0], [50], [1], [5], rivals=[1]).round(3)
    array([0.091])
    """
    function: Any = test if callable(test) else TESTS[one_of("test", test, TESTS)]
    name = getattr(function, "__name__", "function")
    try:
        wants_rivals = "rivals" in signature(function).parameters
    except ValueError:  # compiled functions may have no signature
        wants_rivals = False

    def p_values(*counts: Any, rivals: Any) -> Array:
        rivals = np.asarray(rivals)
        if not len(rivals):
            return np.empty(0)
        try:
            floats = (np.array(count, float) for count in counts)  # whose products do not overflow
            answer = function(*floats, **({"rivals": rivals} if wants_rivals else {}))
            p = np.asarray(answer, float)
        except (TypeError, ValueError) as error:
            raise Refusal(
                f"The test {name} failed ({error}). It must take the arrays wins, uses, "
                "leader_wins and leader_uses, which hold floats (.astype(int) makes them whole), "
                "and return an array of p-values."
            ) from error
        is_flag = np.asarray(answer).dtype == bool  # True would mean "cull", but be read as p = 1
        if is_flag or p.shape != rivals.shape or not ((p >= 0) & (p <= 1)).all():
            raise Refusal(
                f"The test {name} returned {show(answer)} for {len(rivals):,} rivals. Return one "
                "p-value for each, from 0 to 1, and never NaN, True or False."
            )
        return p

    return p_values


@kernel
def _lower_tails(a: Array, b: Array, c: Array, d: Array) -> Array:
    """Of all the tables with these margins, the share whose first cell is `a` or less.

    Terms are summed outwards from the observed one until they vanish. SciPy's takes time in
    proportion to the games, of which there are millions.
    """
    p = np.empty(len(a))
    for i in range(len(a)):
        below = 1 + _tail(a[i], b[i], c[i], d[i])
        above = _tail(b[i], a[i], d[i], c[i])
        p[i] = below / (below + above)
    return p


@kernel
def _tail(a: float, b: float, c: float, d: float) -> float:
    total, term = 0.0, 1.0
    while a > 0 and d > 0 and term > 1e-17 * total and total < 1e300:
        term *= a * d / ((b + 1) * (c + 1))
        a, b, c, d, total = a - 1, b + 1, c + 1, d - 1, total + term
    return min(total, 1e300)
