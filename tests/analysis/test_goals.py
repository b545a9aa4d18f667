"""What a game is played for."""

import pytest
from helpers import rivalry_of_means
from sample_games import exploding_die, pig, pig_turn

import dicelab as dl


@pytest.mark.parametrize(
    "call",
    [
        *(dl.solve, dl.evaluate, dl.score_distribution, dl.length_distribution, dl.exact_tally),
        *(dl.simulate, dl.tally, dl.cull, dl.learn, dl.play),
        lambda game: dl.mistakes(game, "random"),
        lambda game: dl.improve(game, "random"),
        lambda game: dl.mix(game, "random", "worst"),
        lambda game: dl.grade(game, dl.play(game, "random")),
        lambda game: dl.thresholds(game, "hold", max),
    ],
)
def test_a_game_with_scores_must_say_what_it_is_played_for(call):
    with pytest.raises(ValueError, match=r'Game\(objective=.*"points".*"penalty".*"win"'):
        call(pig_turn(None))


def test_what_needs_no_objective_asks_for_none():
    game = pig_turn(None)
    scores = dl.score_distribution(game, "random")
    assert scores @ scores.index == pytest.approx(dl.evaluate(game, "random", "points"))
    assert dl.length_distribution(game, "random").Win.sum() == pytest.approx(5 / 7)
    assert dl.evaluate(pig_turn("win")) == dl.solve(game, "win").value == pytest.approx(5 / 6)


def test_score_is_no_objective_and_a_draw_is_no_loss():
    for call in pig_turn, lambda name: dl.solve(pig_turn(), name):
        with pytest.raises(ValueError, match=r'"points" for the greatest.* "penalty"'):
            call("score")
    for draw in None, 0.5:
        with pytest.raises(ValueError, match="For a draw"):
            dl.End(draw)


TURN = pig_turn()


def test_a_game_says_once_what_it_is_played_for():
    best = dl.solve(pig_turn("win"), "points")
    assert best.value == pytest.approx(8.14, abs=0.005)
    assert dl.solve(TURN).value == dl.evaluate(TURN) == best.value
    assert dl.evaluate(TURN, best.strategy) == pytest.approx(best.value)  # they share strategies
    assert dl.evaluate(TURN, objective="win") == pytest.approx(5 / 6)
    assert (
        dl.mistakes(TURN, "optimal").empty and dl.mix(TURN, "optimal", "worst", 1) == best.strategy
    )
    lengths = dl.length_distribution(TURN).sum(axis=1)
    assert lengths @ lengths.index == pytest.approx(dl.evaluate(TURN, best.strategy, "rolls"))
    scores = dl.score_distribution(TURN)
    assert scores @ scores.index == pytest.approx(best.value)
    results = dl.simulate(TURN, games=9), dl.cull(TURN, 9, []), dl.learn(TURN, games=9), best
    tables = dl.tally(TURN, games=9), dl.exact_tally(TURN), dl.play(TURN)
    aims = {result.aim for result in results} | {table.attrs["aim"] for table in tables}
    assert aims == {"the greatest mean score"}
    with pytest.raises(ValueError, match="Did you mean 'points'"):
        pig_turn("point")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dl.cull(TURN, test="fisher"), 'Only the test "z"'),
        (lambda: dl.tally(TURN, engine="counts"), 'Use the engine "games"'),
        (lambda: dl.tally(pig(5), engine="counts"), 'Use the engine "games"'),
        (lambda: dl.boost(TURN, dl.tally(TURN, games=9), objective="win"), "played for 'points'"),
        (lambda: dl.cull_round(rivalry_of_means((5, 1, None))), "an SD of 0 or more"),
        (
            lambda: dl.cull_round(rivalry_of_means((5, 1, 1)).drop(columns="Objective")),
            "with Objective",
        ),
        (
            lambda: dl.cull_round(rivalry_of_means((5, 1, 1), objective="pints")),
            "Did you mean 'points'",
        ),
        (lambda: dl.score_distribution(exploding_die(), exact=True), "Leave out exact=True"),
    ],
    ids=range(8),
)
def test_bad_input_gets_one_sentence(call, message):
    with pytest.raises(ValueError, match=message):
        call()
