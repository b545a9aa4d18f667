"""The Shut the Box study's sampled figures, for one run or for many."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.audit import flow, improve, judge
from dicelab.analysis.culling import Culling, cull, cull_with_repeats
from dicelab.analysis.exact import evaluate
from dicelab.analysis.sampling import count
from dicelab.analysis.space import space_of
from dicelab.analysis.strategy import Strategy
from dicelab.articles.scorecard import ARTICLE_RULES
from dicelab.games.shut_the_box import ShutTheBox, spell
from dicelab.progress import progress
from dicelab.table import Array

RARE = 1000  # the article calls a row rarely used below this many uses


# A function below that takes rows takes a DataFrame, or the same columns as a dict of arrays,
# which the reruns use because it is much quicker to make.


def culling_figures(culled: Any) -> dict[str, int]:
    """Part 3's figures, from the tally after the last cull."""
    rivals = np.bincount(culled["RivalGroup"][culled["InPlay"]])
    return {
        "rows_left": int(rivals.sum()),
        "undecided": int((rivals > 1).sum()),
        "undecided_pairs": int((rivals == 2).sum()),
        "undecided_larger": int((rivals > 2).sum()),
    }


def final_figures(strategy: Strategy, final: Any) -> dict[str, Any]:
    """Part 4's figures, from the tally of the chosen strategy."""
    uses = np.asarray(final["Occurrences"])
    wins = np.asarray(final["TimesWin"])
    box = strategy.rules
    space = space_of(box)
    table = box.table
    state = table.source[space.move]
    reached = table.reached(strategy.odds > 0, table.start)
    reachable = (space.total(strategy.odds) > 0) & reached[state]
    figures: dict[str, Any] = {
        "final_rate": float(wins[state == table.start].sum() / uses[state == table.start].sum()),
        "unreachable_states": int((table.possible & ~table.ended & ~reached).sum()),
        "missing_rows": int((table.possible & ~reached)[table.owner].sum()),
        "reachable_rows": int(reachable.sum()),
        "rows_with_rivals": int((space.frame.StrategyCount.to_numpy()[reachable] > 1).sum()),
        "rare_rows": int((uses[reachable] < RARE).sum()),
    }
    if box not in ARTICLE_RULES:
        return figures
    # Corke's own examples
    for roll in 2, 12:
        rare = box.find_group((3, 5, 6, 9), roll)
        figures[f"uses_3569_{roll}"] = int(uses[table.group[space.move] == rare].sum())
    for key, tiles in ("state_2345679", (2, 3, 4, 5, 6, 7, 9)), ("reach_3569", (3, 5, 6, 9)):
        figures[key] = "reachable" if reached[box.locate(tiles)] else "unreachable"
    return figures


def opening_figures(first_moves: Any) -> dict[str, Any]:
    """Part 5's figures, from the row played on each first roll and its WinRate."""
    rolls = np.asarray(first_moves["TotalRolled"])
    rates = np.asarray(first_moves["WinRate"])
    by_roll = dict(zip(rolls.tolist(), first_moves["Removed"], strict=True))
    figures: dict[str, Any] = {
        f"first_move_{roll}": spell(by_roll[roll]) for roll in (10, 11, 12) if roll in by_roll
    }
    for name, row in ("best", np.nanargmax(rates)), ("worst", np.nanargmin(rates)):
        figures |= {f"{name}_roll": int(rolls[row]), f"{name}_roll_rate": float(rates[row])}
    return figures


def cull_many(
    box: Any, seeds: Sequence[int], joined: bool = False, **settings: Any
) -> pd.DataFrame:
    """Part 3's figures and all the games played, a row for each seed. The settings are `cull`'s.

    If `joined`, each of Part 2's turns counts once for every rival, as after a many-to-many join.
    """
    return pd.DataFrame(map(_culled, _cull_each(box, seeds, joined, settings)))


def rerun_many(
    box: ShutTheBox, seeds: Sequence[int], joined: bool = False, **settings: Any
) -> pd.DataFrame:
    """As `cull_many`, with the figures of Parts 2, 4 and 5, and where the loss comes from."""
    return pd.DataFrame(map(_all_figures, _cull_each(box, seeds, joined, settings), seeds))


def _cull_each(box: Any, seeds: Sequence[int], joined: bool, settings: Any) -> Iterator[Culling]:
    repeats = space_of(box).frame.StrategyCount.to_numpy() if joined else None
    with progress(len(seeds), "reruns") as bar:
        for seed in seeds:  # one after another: threads would only queue for Python's lock
            call = signature(cull).bind(box, seed=seed, engine="counts", **settings)
            call.apply_defaults()
            yield cull_with_repeats(**call.arguments, repeats=repeats)
            bar.update()


def _all_figures(culled: Culling, seed: int) -> dict[str, Any]:
    box = culled.rules
    _, games, at_first = culled.history[0]
    uses, wins, in_play = count(box, culled.strategy, games, seed, None, "counts", "win")
    table = box.table
    move = space_of(box).move
    first = in_play & (table.source[move] == table.start)
    rolls = table.roll[table.group[move[first]]]
    shut = table.action[move[first]].tolist()
    rates = wins[first] / np.where(uses[first], uses[first], np.nan)
    return {
        "unused_rows": int((at_first.uses == 0).sum()),
        "wrong_openings": int(np.count_nonzero(_judged(box)[0][move[first]])),
        **_culled(culled),
        **_losses(culled),
        **final_figures(culled.strategy, {"Occurrences": uses, "TimesWin": wins}),
        **opening_figures(
            {"TotalRolled": rolls, "Removed": map(box.read_move, shut), "WinRate": rates}
        ),
    }


def _losses(culled: Culling) -> dict[str, float]:
    """The shortfall from perfect play, by what became of the best move in each rivalry.

    Across those two, `loss_assumed` is that of the moves which endless random play would make too.
    """
    table = culled.rules.table
    cost, is_assumed = _judged(culled.rules)
    loss = flow(culled.strategy) * cost
    survivors = space_of(culled.rules).move[culled.history[-1][2].in_play]
    best_survived = np.isin(table.group, table.group[survivors[cost[survivors] == 0]])
    return {
        "loss_culled": float(loss[~best_survived].sum()),
        "loss_settled": float(loss[best_survived].sum()),
        "loss_assumed": float(loss[is_assumed].sum()),
    }


@lru_cache(maxsize=1)
def _judged(box: ShutTheBox) -> tuple[Array, Array]:
    """For each move, its cost against the best, and whether endless random play would pick it."""
    _, cost, _ = judge(box, "win", np.arange(len(box.table.target)))
    return cost, improve(box, "random").odds > 0


def _culled(culled: Culling) -> dict[str, Any]:
    game = culled.rules
    in_play = culled.history[-1][2].in_play
    groups = game.table.group[space_of(game).move]
    figures = culling_figures({"RivalGroup": groups, "InPlay": in_play})
    return figures | {"culled_exact": evaluate(game, culled.strategy), "games": culled.games}
