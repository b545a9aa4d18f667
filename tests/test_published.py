import csv
import json
from fractions import Fraction

import pytest
from helpers import ROOT

import dicelab as dl

with (ROOT / "data/published.csv").open(newline="") as file:
    ROWS = list(csv.DictReader(file))
ARTICLE = dl.ShutTheBox(max_score_to_win=3)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['author']}-{row['value']}")
def test_published_result(row):
    game = getattr(dl, row["game"])(**json.loads(row["rules"]))
    start = tuple(map(int, row["start"].split())) or None
    ours = dl.evaluate(game, row["strategy"], row["objective"], start, exact="/" in row["value"])
    assert abs(ours - Fraction(row["value"])) <= float(row["tolerance"])


def test_game_lengths_match_the_storm_tutorial():
    # github.com/stormchecker/stormpyter: five ravens, the fullest tree
    lengths = dl.length_distribution(dl.Orchard(raven=5), "fullest")
    assert lengths.sum(axis=1) @ lengths.index == pytest.approx(20.88279, abs=5e-6)
    assert lengths.Win.loc[:20].sum() == pytest.approx(0.20988036964075976, abs=1e-14)


def test_game_space_is_numbered_as_in_the_article():
    space = dl.game_space(ARTICLE)
    assert (space.StateNum.nunique(), len(space), space.RivalGroup.max()) == (506, 8599, 5566)
    assert space.StrategyNum.max() == 8607
    rows = space[space.Open == (3, 5, 6, 9)]
    assert set(rows.StateNum) == {"S229"}
    assert list(rows.StrategyNum[rows.TotalRolled.isin([2, 12])]) == [2699, 2710]


def test_exact_fractions_of_the_two_articles_games():
    assert dl.solve(ARTICLE, exact=True).value == Fraction(1699941233, 9795520512)
    best = Fraction(158790110629553964611971, 206624260800000000000000)
    assert dl.evaluate(dl.Orchard(), "fullest", exact=True) == best


def test_the_brave_assumption_misleads_in_49_rivalries():
    unlimited = dl.improve(ARTICLE, "random")
    assert len(dl.mistakes(ARTICLE, unlimited)) == 49
    assert dl.evaluate(ARTICLE, unlimited) == pytest.approx(0.17252, abs=5e-6)
