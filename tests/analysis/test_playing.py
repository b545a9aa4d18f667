import numpy as np
import pytest
from sample_games import pig, pig_alone, pig_turn, with_gains

import dicelab as dl
from dicelab.study import agrees

BOX, GAMES = dl.ShutTheBox(), 20_000
CHOICE = dl.ShutTheBox(6, one_die="low_sum", one_die_optional=True)
ORCHARD, DUEL, TURNS = dl.Orchard(2, 2, 3, 2), pig(12), pig_alone(30, "win")


@pytest.mark.parametrize("game", [BOX, CHOICE, ORCHARD, DUEL, TURNS], ids=repr)
def test_played_games_fit_the_exact_distributions(game):
    log = dl.play(game, "random", GAMES)
    last = log.groupby("Game").last()
    assert list(last.index) == list(range(1, GAMES + 1))
    exact = dl.length_distribution(game, "random")
    for name, won in ("Win", True), ("Loss", False):
        counts = np.bincount(last.Rolls[last.Won == won], minlength=len(exact))
        assert agrees(counts, GAMES, exact[name].to_numpy())
    position, *_, after = game.columns
    same_game = log.Game == log.Game.shift(-1)
    assert list(log[after][same_game]) == list(log[position].shift(-1)[same_game])
    assert log.equals(dl.play(game, "random", GAMES)) and not log.equals(
        dl.play(game, "random", GAMES, 2)
    )


def test_optimal_plays_for_the_objective():
    for game, objective in (pig_turn("win"), "points"), (pig_turn(), None):
        log = dl.play(game, games=50, objective=objective)
        assert log.Score[log.Move == "hold"].min() >= 20


@pytest.mark.parametrize("seed", range(8))
def test_the_score_counts_every_gain_and_the_end(seed):
    game = with_gains(seed, 1, loops=False)
    games = dl.grade(game, dl.play(game, "random", 300)).groupby("Game")
    added = dl.evaluate(game) + games.Luck.sum() - games.Cost.sum()
    assert list(games.Score.last()) == pytest.approx(list(added), abs=1e-9)


def test_what_cannot_be_played_is_refused():
    with pytest.raises(ValueError, match="20,000,000 rows"):
        dl.play(BOX, games=10**9)
    with pytest.raises(ValueError, match="for ever"):
        dl.play(dl.Game(0, [1], lambda p, roll: 1 - p))
    over = dl.ShutTheBox(2, max_score_to_win=3)
    assert dl.grade(over, dl.play(over)).empty
