import pytest

from dicelab.study import check


def test_a_check_compares_dicts_and_lengths_too():
    check("Figures", {"rows": 5, "state": "S1"}, {"rows": 5, "state": "S1"})
    for ours, exact in ({"a": 1}, {"a": 2}), ({"a": "x"}, {"a": "y"}), ([1], [1, 1]):
        with pytest.raises(AssertionError, match="Figures"):
            check("Figures", ours, exact)


def test_a_check_says_what_disagreed():
    check("Wins", [50, 5], [0.5, 0.5], games=[100, 10])
    with pytest.raises(AssertionError, match=r"Wins: 95 in 100 does not fit 0\.5"):
        check("Wins", [5, 95], 0.5, games=[10, 100])
    with pytest.raises(AssertionError, match="Sums: nan does not fit 1"):
        check("Sums", float("nan"), 1)
