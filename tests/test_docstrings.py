"""Shift+Tab answers: each public name says what its arguments are, with an example that works."""

import doctest
import inspect

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import dicelab as dl
from dicelab import plots, study

BOX = dl.ShutTheBox(4)
RESULTS = {
    dl.Card: lambda: dl.make_card(BOX, 1),
    dl.Culling: lambda: dl.cull(BOX, 99, []),
    dl.Learning: lambda: dl.learn(BOX, games=9),
    dl.Many: lambda: dl.solve_many(BOX, [[0] * len(BOX.ends)]),
    dl.Match: lambda: dl.match(BOX),
    dl.Race: lambda: dl.race(BOX, 5),
    dl.Rule: lambda: dl.thresholds(BOX, (4,), lambda tiles, roll: len(tiles)),
    dl.Simulation: lambda: dl.simulate(BOX, games=9),
    dl.Solution: lambda: dl.solve(BOX),
    dl.Strategy: lambda: dl.solve(BOX).strategy,
}
NAMED = [getattr(module, name) for module in (dl, plots, study) for name in module.__all__]
PUBLIC = [*(one for one in NAMED if callable(one) and one not in RESULTS), dl.Solution.advise]


@pytest.mark.parametrize("kind", RESULTS)
def test_each_result_has_a_public_name_and_says_what_returns_it(kind):
    assert type(RESULTS[kind]()) is kind and "`" in kind.__doc__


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
