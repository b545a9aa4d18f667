import ast
import csv
import json
from fractions import Fraction
from types import SimpleNamespace

import nbformat
import pytest
from helpers import ROOT

import dicelab as dl
from dicelab.articles import beside_published
from dicelab.study.ipynb import catalogue

with (ROOT / "data/published.csv").open(newline="") as file:
    ROWS = list(csv.DictReader(file))
ARTICLE = dl.ShutTheBox(max_score_to_win=3)


@pytest.mark.parametrize(
    "row",
    [row for row in ROWS if row["game"] in ("Orchard", "ShutTheBox")],
    ids=lambda row: f"{row['author']}-{row['value']}",
)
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


def defined_in(name, until="## Exercises", rules=None):
    """A notebook's games, at its default parameters: its cells, without what only shows results."""
    names = {"run": SimpleNamespace(rules=rules)}
    for cell in nbformat.read(catalogue.path_of(name), 4).cells:
        if until in cell.source:
            break
        if cell.cell_type == "code":
            kept = [line for line in ast.parse(cell.source).body if not isinstance(line, ast.Expr)]
            kept = [line for line in kept if not ast.unparse(line).startswith("run = ")]
            exec(compile(ast.Module(kept, []), name, "exec"), names)
    return names


def test_the_published_matches_and_lengths():
    table, five = dl.match(dl.ShutTheBox(one_die="low_sum")), dl.Orchard(raven=5)
    ours = {
        "first seat": table.shares[0],
        "first seat at 146789": table.value_at((1, 4, 6, 7, 8, 9)),
        "second seat against 8": table.value_at(range(1, 10), [8]),
        "second seat against 43": table.value_at((1, 3, 4, 5, 6, 7, 8, 9), [43]),
    }
    assert len(beside_published("Match", ours)) == 4
    assert table.advise((1, 3, 4, 5, 6, 7, 8, 9), 12, [17]).Move[0] == (3, 9)
    ours = {
        "least": dl.evaluate(five, "optimal", "rolls"),
        "greatest": dl.evaluate(five, "worst", "rolls"),
    }
    assert len(beside_published("OrchardLength", ours)) == 2
    with pytest.raises(AssertionError, match=r"Glenn.*changed the rules"):
        beside_published("Match", {"first seat": 0.5028})


@pytest.mark.slow
def test_the_variants_equal_another_solvers():
    games = defined_in("variants")["variants"]
    fractions = {
        "Thai": "14103327415/176319369216",
        "Unlucky Seven": "36231787/1632586752",
        "Two to Go": "739147295/19591041024",
        "sum or difference": "8372902061/58773123072",
    }
    assert {name: str(dl.evaluate(games[name], exact=True)) for name in fractions} == fractions
    assert dl.evaluate(games["the long game"]) == pytest.approx(0.536631152, abs=5e-10)


@pytest.mark.slow
def test_the_orchards_equal_another_solvers():
    names = defined_in("why_fullest")
    values = [
        dl.evaluate(names[g], s)
        for g in ("home", "lopsided")
        for s in ("optimal", names["fullest"])
    ]
    assert values == pytest.approx([0.753198932, 0.749546008, 0.818939621, 0.806596448], abs=5e-10)


@pytest.mark.slow
def test_cherry_o_and_pig_to_100():
    names = defined_in("your_own_game")
    assert names["spins"] == Fraction(494813746, 31313403)
    names["goal"] = 100
    pig = dl.Game((0, 0, 0, 0), range(1, 7), names["pig"], lambda position: position[0])
    for game, value in ("CherryO", names["spins"]), ("Pig", dl.evaluate(pig)):
        assert len(beside_published(game, {"optimal": value})) == 1


def test_chutes_and_ladders():
    jumps = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100}
    jumps |= {16: 6, 47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}

    def climb(square, roll):
        landed = jumps.get(square + roll, square + roll)
        return dl.WIN if landed == 100 else square if landed > 100 else landed

    rolls = dl.evaluate(dl.Game(0, range(1, 7), climb), objective="rolls", exact=True)
    assert len(beside_published("ChutesAndLadders", {"optimal": rolls})) == 1


@pytest.mark.slow
def test_the_evenings_worked_by_hand_equal_another_solvers():
    names = defined_in(
        "match", until="### When should the lead", rules=dl.ShutTheBox(one_die="low_sum")
    )
    assert names["alone"] == pytest.approx(0.28812068, abs=5e-9)
    assert names["over_rounds"] == pytest.approx(0.49873087, abs=5e-9)


@pytest.mark.slow
def test_yahtzee():
    names = defined_in("yahtzee", until="## What should I keep")
    ours = {"no bonus": names["plain"], "every bonus": names["future"][0, 0, 0]}
    solve_cards, list_offers = names["solve_cards"], names["list_offers"]
    ours["upper bonus"] = solve_cards(list_offers(False, False), 0)[0, 0, 0]
    ours["forced joker"] = solve_cards(list_offers(True, True), 100)[0, 0, 0]
    assert len(beside_published("Yahtzee", ours)) == 4
    expected = [254.5896094820, 245.8707745141, 254.5877287345]
    assert list(ours.values())[1:] == pytest.approx(expected, abs=1e-10)
