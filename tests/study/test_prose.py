import pytest

import dicelab as dl
from dicelab.study import rate, tidy


def test_rows_are_shown_in_their_own_games_words():
    assert tidy(dl.mistakes(dl.Orchard(2, 2, 1), "emptiest")).Best.iloc[0].startswith("tree ")
    advice = tidy(dl.solve(dl.ShutTheBox()).advise((1, 2, 3, 4), 3))
    assert list(advice.Move) == ["3", "1+2"] and list(advice.Best) == [True, False]


def test_a_rate_refuses_more_wins_than_games():
    assert rate(1000, 1000).startswith("100.0%") and rate(0, 0) == "no rate"
    with pytest.raises(ValueError, match="1,000 wins cannot come from 770 games"):
        rate(1000, 770)
