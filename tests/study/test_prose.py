import dicelab as dl
from dicelab.study import tidy


def test_rows_are_shown_in_their_own_games_words():
    assert tidy(dl.mistakes(dl.Orchard(2, 2, 1), "emptiest")).Best.iloc[0].startswith("tree ")
    advice = tidy(dl.solve(dl.ShutTheBox()).advise((1, 2, 3, 4), 3))
    assert list(advice.Move) == ["3", "1+2"] and list(advice.Best) == [True, False]
