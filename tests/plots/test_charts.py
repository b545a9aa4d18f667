from fractions import Fraction
from math import inf
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import pandas as pd
import pytest
from sample_games import duel, pig_turn

import dicelab as dl
from dicelab import pictures, plots
from dicelab.plots import palette, style


def test_the_style_sheet_agrees_with_the_code():
    look = matplotlib.rc_params_from_file(Path(style.__file__).with_name("look.mplstyle"))
    assert (look["figure.figsize"][0], look["savefig.dpi"]) == (style.WIDTH, pictures.DPI)
    assert set(look["axes.prop_cycle"].by_key()["color"]) <= set(map(str, vars(palette).values()))


def test_a_helpers_figure_can_be_restyled_and_saved(tmp_path):
    ax = plots.bars("Title", "x", {"a": 0.5})
    ax.set_facecolor("black")
    plt.savefig(tmp_path / "bars.png")
    plt.close()
    assert plt.imread(tmp_path / "bars.png")[..., :3].mean() < 0.9


def test_charts_draw_the_data_that_they_are_given():
    ax = plots.heatmap("Rolls", pd.DataFrame([[21.56, 3.0]]), {})
    assert [text.get_text() for text in ax.texts] == ["21.6", "3"]
    ax = plots.heatmap("Many", pd.DataFrame([[Fraction(n, 99) for n in range(99)]] * 99))
    assert not ax.texts and ax.figure.get_figheight() < 7 and len(ax.get_xticks()) < 15
    scores = dl.score_distribution(dl.ShutTheBox(4), exact=True)
    heights = [bar.get_height() for bar in plots.columns("Scores", "x", "y", scores).patches]
    assert heights == pytest.approx(list(scores))
    two = pd.DataFrame({"a": [0.5, 0.5], "b": [0.25, 0.75]}, [0, 50])
    bars = plots.columns("Two distributions", "x", "y", two).patches
    assert {(bar.get_y(), bar.get_width()) for bar in bars} == {(0, 20)}
    bars = plots.columns("Two parts of one", "x", "y", two / 2).patches
    assert {(bar.get_y(), bar.get_width()) for bar in bars} == {(0, 40), (0.25, 40)}
    plt.close("all")


def total(position, roll):
    return position + roll


def test_never_is_the_longest_bar():
    late = {"late": lambda position, roll: position >= 40}
    rule = dl.thresholds(pig_turn(), "roll", lambda p, roll: 100 - total(p, roll), late)
    ax = plots.thresholds("When to roll", rule)
    limit, never = (bar.get_width() for bar in ax.patches)
    assert never > limit > 0 and ax.texts[1].get_text() == "never"
    plt.close("all")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("goal", [15, 30, 50])  # in the short games every limit is never
def test_never_is_the_darkest_colour_on_a_map_whose_ticks_are_round(goal):
    game = duel(goal)
    by = {"mine": lambda p, _: p[1], "theirs": lambda p, _: p[2]}
    rule = dl.thresholds(game, "hold", lambda p, _: p[3], by)
    image = plots.thresholds("When to hold", rule).images[0]
    assert image.get_array().count() == len(rule.limits)
    _, _, blue, opacity = image.to_rgba(image.get_array()).T
    assert 0 < ((blue < 0.3) & (opacity > 0)).sum() == (rule.limits == inf).sum()
    ticks = [int(tick.get_text()) for tick in image.axes.get_xticklabels()]
    assert goal == 15 or not any(tick % 5 for tick in ticks)
    plt.close("all")


@pytest.mark.filterwarnings("error")
def test_a_large_map_of_one_number_has_a_scale():
    scale = plots.heatmap("All alike", pd.DataFrame(20, range(30), range(30))).figure.axes[1]
    assert scale.get_ylim() == (20, 21)
    plt.close("all")
