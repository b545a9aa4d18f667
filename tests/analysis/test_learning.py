import numpy as np
import pytest
from sample_games import D6

import dicelab as dl

BOX = dl.ShutTheBox(max_score_to_win=3)


@pytest.mark.parametrize(
    ("box", "games", "least"),
    [
        (BOX, 10**5, 0.1725),
        (BOX, 10**6, 0.1734),
        (dl.ShutTheBox(12, max_score_to_win=3), 10**6, 0.0079),
    ],
)
def test_q_learning_comes_close_to_the_optimum(box, games, least):
    values = [dl.evaluate(box, dl.learn(box, "q", games, seed).strategy) for seed in range(3)]
    assert least <= np.median(values) <= dl.evaluate(box)


@pytest.mark.parametrize("method", ["q", "monte_carlo"])
def test_the_same_constants_serve_another_game(method):
    orchard = dl.Orchard(3, 3, 3, 2)
    best, random = dl.evaluate(orchard), dl.evaluate(orchard, "random")
    learned = dl.learn(orchard, method, 200_000)
    assert best - dl.evaluate(orchard, learned.strategy) < (best - random) / 5
    assert learned.games == 200_000
    assert learned.strategy == dl.learn(orchard, method, 200_000).strategy
    assert learned.strategy != dl.learn(orchard, method, 200_000, seed=2).strategy


@pytest.mark.parametrize("method", ["q", "monte_carlo"])
def test_a_learner_knows_only_what_its_games_showed(method):
    # The second move wins once in a million, and the first never: it takes the weights to know.
    def moves(position, roll):
        return {"a": "a", "b": "b"} if roll is None else dl.End(position == "b" and roll == 1)

    game = dl.Game("go", lambda p: [None] if p == "go" else {0: 10**6, 1: 1}, moves)
    assert dl.evaluate(game, dl.learn(game, method, 100).strategy) == 0 < dl.evaluate(game)
    assert dl.evaluate(BOX, dl.learn(BOX, method, 10).strategy) < dl.evaluate(BOX, "fewest")


def test_only_q_learning_looks_past_its_own_exploring():
    # Safe wins 97%. The ridge is a sure win, but a learner who explores falls off it at times.
    def moves(position, roll):
        if position == "safe":
            return dl.End(roll == "win")
        if position == 0:
            return {"safe": "safe", "ridge": 1}
        return {"on": position + 1 if position < 5 else dl.WIN, "off": dl.LOSS}

    game = dl.Game(0, lambda p: {"win": 97, "lose": 3} if p == "safe" else [None], moves)
    assert dl.evaluate(game, dl.learn(game, "q", 20_000).strategy) == 1
    assert dl.evaluate(game, dl.learn(game, "monte_carlo", 20_000).strategy) == 0.97


def test_a_learner_counts_gains_and_wasted_rolls():
    def moves(position, roll):
        if position == "choose":
            return {"wasteful": "slow", "direct": dl.Gain(1, 5)}
        if position == "slow":
            return dl.End(True, 3) if roll == 6 else position
        return dl.WIN if position == 2 else 2

    game = dl.Game("choose", lambda p: [None] if p == "choose" else D6, moves)
    for method in "q", "monte_carlo":
        for objective, move in ("rolls", "direct"), ("points", "direct"), ("penalty", "wasteful"):
            assert dl.learn(game, method, 2000, objective=objective).strategy("choose") == move
