import dicelab as dl


def test_only_equal_ends_are_merged():
    game = dl.Game(
        0, [1], lambda p, roll: {n: dl.End(True, n) for n in (1, 10)}, objective="points"
    )
    assert list(dl.exact_tally(game, "optimal").UsesPerGame) == [0, 1]
    assert len(dl.game_space(dl.Game(0, [1], lambda p, roll: {1: dl.WIN, 10: dl.WIN}))) == 1
