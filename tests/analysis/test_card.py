import pytest
from reference import BOX_RULES

import dicelab as dl
from dicelab.analysis.card import make_card


def test_a_card_starts_from_the_best_rule_of_thumb():
    box = dl.ShutTheBox(7)
    best = max(dl.evaluate(box, name) for name in box.strategies)
    assert dl.evaluate(box, dl.make_card(box, 0).strategy) == best


BOX = dl.ShutTheBox(max_score_to_win=3)


def test_a_card_has_no_line_twice():
    box = dl.ShutTheBox(12, 2, 6, 2, 3, "high_shut", True)
    lines = make_card(box, 20).lines
    assert len({line[:3] for line in lines}) == len(lines) == 20


@pytest.mark.parametrize(
    "box", [dl.ShutTheBox(), BOX, dl.ShutTheBox(10, one_die="high_shut", one_die_optional=True)]
)
def test_a_player_who_follows_the_card_gets_its_chance(box):
    card = make_card(box, 10)

    def player(position, roll, moves):
        for line in reversed(card.lines):
            fits = set(line.open) <= set(position) and not set(line.shut) & set(position)
            if fits and line.move in moves:
                return line.move
        if roll is None:
            return 1 if sum(position) <= card.one_die_up_to else box.dice
        return BOX_RULES[card.rule](moves)

    chance, gained = dl.evaluate(box, player), sum(line.gain for line in card.lines)
    assert chance == pytest.approx(dl.evaluate(box, card.strategy), rel=1e-12)
    assert 0 < dl.solve(box).value - chance < gained  # most of the gap is recovered
