"""Shift+Tab answers: each public name says what its arguments are, with an example that works."""

import doctest
import inspect

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import dicelab as dl
from dicelab import plots, study
from dicelab.analysis.exact import Solution

NAMED = [getattr(module, name) for module in (dl, plots, study) for name in module.__all__]
PUBLIC = [*filter(callable, NAMED), Solution.advise]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda one: f"{one.__module__}.{one.__name__}")
def test_a_docstring_names_the_arguments_and_its_example_runs(public):
    text = inspect.getdoc(public)
    for name in inspect.signature(public).parameters.keys() - {"self"}:
        assert f"\n{name}: " in text
    names = {"dl": dl, "pd": pd, "plots": plots, "study": study}
    example = doctest.DocTestParser().get_doctest(text, names, public.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    plt.close("all")
    assert attempted and not failed
