"""The Shut the Box study's sampled figures, for one run or for many."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dicelab.culling import cull
from dicelab.exact import evaluate
from dicelab.games.shut_the_box import ShutTheBox, spell
from dicelab.progress import progress
from dicelab.sampling import tally
from dicelab.strategy import Strategy

RARE = 1000  # the article calls a row rarely used below this many uses
FEWEST_RERUNS = 40  # any fewer, and the middle 95% of them means nothing


def culling_figures(culled: pd.DataFrame) -> dict[str, int]:
    """Part 3's figures, from the tally after the last cull."""
    rivals = np.bincount(culled.RivalGroup[culled.InPlay])
    return {
        "rows_left": int(rivals.sum()),
        "undecided": int((rivals > 1).sum()),
        "undecided_pairs": int((rivals == 2).sum()),
        "undecided_larger": int((rivals > 2).sum()),
    }


def final_figures(strategy: Strategy, final: pd.DataFrame) -> dict[str, Any]:
    """Part 4's figures, from the tally of the chosen strategy."""
    rows = strategy.rows()
    reachable = rows[rows.Reachable]
    opening = final[final.StateNum == final.StateNum.iloc[-1]]
    return {
        "final_rate": float(opening.TimesWin.sum() / opening.Occurrences.sum()),
        "unreachable_states": final.StateNum.nunique() - reachable.StateNum.nunique(),
        "missing_rows": final.RivalGroup.nunique() - len(reachable),
        "reachable_rows": len(reachable),
        "rare_rows": int((final.Occurrences[reachable.index] < RARE).sum()),
    }


def opening_figures(first_moves: pd.DataFrame) -> dict[str, Any]:
    """Part 5's figures, from the row played on each first roll and its WinRate."""
    by_roll = first_moves.set_index("TotalRolled")
    figures: dict[str, Any] = {
        f"first_move_{roll}": spell(by_roll.Removed[roll])
        for roll in (10, 11, 12)
        if roll in by_roll.index
    }
    rate = by_roll.WinRate.dropna()
    for name, roll in ("best", rate.idxmax()), ("worst", rate.idxmin()):
        figures |= {f"{name}_roll": int(roll), f"{name}_roll_rate": float(rate[roll])}
    return figures


def rerun_study(
    box: ShutTheBox, games: int, boosts: Sequence[int], alpha: float, seed: int
) -> dict[str, Any]:
    """Parts 2 to 5 once more, on the counts engine."""
    random_play = tally(box, "random", games, seed, engine="counts")  # the one that `cull` draws
    culled = cull(box, games, boosts, alpha, seed, engine="counts")
    final = tally(box, culled.strategy, games, seed, engine="counts")
    return {
        "unused_rows": int((random_play.Occurrences == 0).sum()),
        **culling_figures(culled.tally),
        "culled_exact": evaluate(box, culled.strategy),
        **final_figures(culled.strategy, final),
        **opening_figures(final[final.InPlay & (final.StateNum == final.StateNum.iloc[-1])]),
    }


def rerun_many(
    box: ShutTheBox, games: int, boosts: Sequence[int], alpha: float, seeds: Sequence[int]
) -> pd.DataFrame:
    rows = []
    with progress(len(seeds), "reruns") as bar:
        for seed in seeds:
            rows.append(rerun_study(box, games, boosts, alpha, seed))
            bar.update()
    return pd.DataFrame(rows)


def vary(
    box: ShutTheBox, name: str, values: Sequence[Any], seeds: Sequence[int], **settings: Any
) -> pd.DataFrame:
    """The culled strategy's exact win chance: a row a seed, a column for each value of `name`."""
    chances: dict[Any, list[Any]] = {value: [] for value in values}
    with progress(len(values) * len(seeds), "reruns") as bar:
        for value in values:
            for seed in seeds:
                culled = cull(box, **settings | {name: value}, seed=seed, engine="counts")
                chances[value].append(evaluate(box, culled.strategy))
                bar.update()
    return pd.DataFrame(chances, dtype=float).rename_axis(columns=name)


def spread(reruns: pd.DataFrame) -> dict[str, list[Any]]:
    """The middle 95% of each figure; for a move, those chosen by at least 2.5% of the reruns."""
    if len(reruns) < FEWEST_RERUNS:
        return {}
    spreads = {}
    for key, values in reruns.items():
        if pd.api.types.is_numeric_dtype(values):
            spreads[key] = np.quantile(values, [0.025, 0.975], method="nearest").tolist()
        else:
            shares = values.value_counts(normalize=True)
            spreads[key] = sorted(shares.index[shares >= 0.025])
    return spreads
