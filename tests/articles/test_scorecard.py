"""The verdicts on the articles' figures."""

import copy

import pytest
from helpers import ROOT

import dicelab as dl
from dicelab.articles.replication import PARTS
from dicelab.articles.reruns import rerun_many
from dicelab.articles.scorecard import scorecard
from dicelab.study.folder import Folder

SHIPPED = {name: Folder(ROOT / "data").summary(name) for name in PARTS}


def verdicts(change=None, spread=None):
    summaries = copy.deepcopy(SHIPPED)
    if spread:
        summaries["5_audit"] = summaries["3_culling"] | {"figures": {}, "spread": spread}
    if change:
        notebook, section, values = change
        summaries[notebook][section].update(values)
    return scorecard(summaries).set_index("Figure")


def test_verdicts_are_computed():
    card = verdicts().Verdict
    assert (card["States"], card["Random play wins"]) == ("equal", "differs")
    assert card["Rivalries undecided"] == "not judged from one run"
    assert verdicts(("1_game_space", "figures", {"states": 507})).Verdict["States"] == "differs"
    other = verdicts(("1_game_space", "rules", {"tiles": 10})).loc["States"]
    assert (other.Article, other.Verdict) == ("", "other rules")
    few = verdicts(("2_random_play", "parameters", {"games": 10})).Verdict
    assert few["Random play wins"] == few["Rivalries undecided"] == "too few games"


def test_it_is_his_figure_that_is_compared_with_the_reruns():
    spread = {
        "undecided": list(range(200, 300)),
        "unreachable_states": [35] * 90 + [41] * 4 + [45] * 6,
        "rare_rows": list(range(1160, 1260)),
        "final_rate": [0.1704] + [0.171, 0.172, 0.173] * 33,
        "state_2345679": ["reachable"] * 100,
    }
    card = verdicts(spread=spread)[["Verdict", "Reruns as extreme", "Note"]].T.to_dict("list")
    assert card["Unreachable states"] == ["his fits our reruns", "10.0%", ""]
    assert card["Rivalries undecided"][:2] == ["differs", "0.0%"]
    assert card["Chosen strategy wins"][:2] == ["equal", "100.0%"]
    closely = card["Chosen strategy wins, to two more digits"]
    assert closely == ["differs", "1.0%", card["Rivalries undecided"][2]]
    assert card["Rows used under 1,000 times"][2] == "our own run lies outside that range"
    assert card["State 2345679"][0] == "equal" and "Rows that remain" not in card


def test_other_settings_or_a_few_reruns_judge_nothing():
    for change, reruns in (("3_culling", "parameters", {"boosts": [50]}), 100), (None, 39):
        card = verdicts(change, {"unreachable_states": [41] * reruns})
        assert card.Verdict["Unreachable states"] == "not judged from one run"


def test_a_state_that_is_never_reached_is_called_so():
    for reach, said in ("unreachable", True), ("reachable", False):
        card = verdicts(("4_final_run", "figures", {"reach_3569": reach}))
        assert ("never goes there" in card.Note["Uses of state 3569 with a 2"]) == said


def test_a_rate_is_within_sampling_error_up_to_two_standard_errors():
    # About 7% is 6.5% to 7.5%, and two runs of five million differ by up to 0.032 points.
    for rate, verdict in (0.0753, "within sampling error"), (0.0754, "differs"):
        card = verdicts(("2_random_play", "figures", {"random_rate": rate}))
        assert card.Verdict["Random play wins"] == verdict


def test_a_count_that_agrees_by_luck_is_not_called_equal():
    alone = verdicts().loc["Rows never used"]
    assert alone.Ours == alone.Article and alone.Verdict == "not judged from one run"
    judged = verdicts(spread={"unused_rows": [1, 2, 3, 4] * 25})
    assert judged.Verdict["Rows never used"] == "his fits our reruns"


def test_a_reruns_loss_is_split_as_its_own_tally_and_mistakes_say():
    box = dl.ShutTheBox(7, max_score_to_win=3)
    plan = {"games": 20_000, "boosts": [30]}
    rerun = rerun_many(box, [5], **plan).iloc[0]
    culled = dl.cull(box, seed=5, engine="counts", **plan)
    left = culled.tally[culled.tally.InPlay]
    survived = set(zip(left.Open, left.Removed, strict=True))
    best, ranked = dl.solve(box), dl.improve(box, "random")
    losses = dict.fromkeys(["loss_culled", "loss_settled", "loss_assumed"], 0)
    for row in dl.mistakes(box, culled.strategy).itertuples():
        advice = best.advise(row.Open, row.TotalRolled)
        is_left = any((row.Open, move) in survived for move in advice.Move[advice.Best])
        losses["loss_settled" if is_left else "loss_culled"] += row.Loss
        losses["loss_assumed"] += row.Loss * (ranked(row.Open, row.TotalRolled) == row.Removed)
    assert min(losses.values()) > 0 and rerun[list(losses)].to_dict() == pytest.approx(losses)
