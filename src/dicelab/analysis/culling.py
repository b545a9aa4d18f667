"""Tony Corke's method: play at random, and cull the moves that do significantly worse.

We have not seen which test he used. Ours, by default, is a one-sided, pooled z-test of
each rival against its group's leader, with no correction for the number of tests.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.cells import moves_of
from dicelab.analysis.sampling import STALLED, as_frame, count, lacking, top_up
from dicelab.analysis.significance import Test, as_test, z_of_means
from dicelab.analysis.space import players, space_of
from dicelab.analysis.strategy import Strategy, from_moves
from dicelab.analysis.tallies import Counts, Means, Tally, objective_of, read_tally
from dicelab.engines import passes
from dicelab.refusals import MOST_GAMES, Refusal, proportion, whole
from dicelab.rules import Objective, Rules
from dicelab.table import Array, starts

# Merits below any estimate
UNUSED = np.finfo(float).min
OUT_OF_PLAY = -np.inf


class Rivalries(NamedTuple):
    """Of a tally's rows."""

    group: Array  # each row's, numbered from 0
    order: Array  # the rows by group, and within one in the order that breaks ties
    sign: Array  # for each row, +1 if whoever chooses wants the estimate high, and -1 low


@dataclass(frozen=True, eq=False)
class Culling(goals.Aimed):
    """What `cull` returns: its `.strategy`, and the `.rounds` and `.tally` that led to it."""

    rules: Rules
    strategy: Strategy
    games: int  # all that were played, boosts included
    history: list[tuple[int, int, Tally]] = field(repr=False)  # boosted to, games so far, result
    objective: Objective

    @cached_property
    def rounds(self) -> pd.DataFrame:
        """What was left after each round, and the Games played up to then."""
        rivalries = _rivalries(self.tally, self.objective)
        rows = [
            {"BoostedTo": to, **_standing(counts, rivalries), "Games": games}
            for to, games, counts in self.history
        ]
        return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="Round"))

    @cached_property
    def tally(self) -> pd.DataFrame:
        """The tally after the last round."""
        *earlier, last = (counts for *_, counts in self.history)
        faced = 1 + sum(counts.in_play.astype(int) for counts in earlier)
        return as_frame(self.rules, last, self.objective).assign(Rounds=faced)


def cull_round(tally: pd.DataFrame, alpha: float = 0.05, test: Test = "z") -> pd.DataFrame:
    """The tally, with InPlay cleared for the rivals that their leader beats significantly.

    Rounds counts the rounds that a row has faced: for a culled row, the one that culled it.

    tally: rows from `tally`, `boost` or `cull_round`
    alpha: a rival is culled if its p-value is below this
    test: "z", "fisher", "binomial", "bayes", or a function that returns p-values

    >>> pair = pd.DataFrame({"RivalGroup": 1, "Occurrences": 100, "TimesWin": [10, 30]})
    >>> list(dl.cull_round(pair).InPlay)
    [False, True]
    """
    counts = read_tally(tally)
    objective = objective_of(tally)
    p_values = _checked_test(test, objective)
    after = _cull(counts, _rivalries(tally, objective), proportion("alpha", alpha), p_values)
    faced = tally.get("Rounds", 0) + counts.in_play.astype(int)
    return tally.assign(InPlay=after.in_play, Rounds=faced)


def settle(game: Rules, tally: pd.DataFrame) -> Strategy:
    """The strategy that plays each group's leader.

    That is the row in play with the best win rate or mean. An unused row has none and comes last;
    a tie goes to the earlier row.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    tally: rows from `tally`, `boost` or `cull_round`

    >>> box = dl.ShutTheBox(4, dice=1)
    >>> dl.settle(box, dl.tally(box, games=100_000))((1, 2, 3, 4), 4)
    (4,)
    """
    moves = moves_of(game, tally)
    rivalries = _rivalries(tally.assign(**players(game, moves)), objective_of(tally))
    return _settle(game, read_tally(tally), rivalries, moves)


def cull(
    game: Rules,
    games: int = 5_000_000,
    boosts: Iterable[int] = (50, 500, 1000),
    alpha: float = 0.05,
    seed: int = 1,
    engine: str = "games",
    test: Test = "z",
    objective: Objective | None = None,
) -> Culling:
    """Corke's method: tally random play and cull; boost and cull again; settle the rest.

    Returns `.strategy`, `.rounds`, the last `.tally`, and `.games`, which counts the boosts too.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    games: how many to play at random first
    boosts: for each further round, the uses to which every row is topped up
    alpha: a rival is culled if its p-value is below this
    seed: the same seed gives the same dice
    engine: "games" plays them; "counts" draws the totals without playing
    test: "z", "fisher", "binomial", "bayes", or a function that returns p-values
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> box = dl.ShutTheBox(max_score_to_win=3)
    >>> round(dl.evaluate(box, dl.cull(box).strategy), 2)
    0.17
    """
    return cull_with_repeats(game, games, boosts, alpha, seed, engine, test, objective, None)


def cull_with_repeats(
    game: Rules,
    games: int,
    boosts: Iterable[int],
    alpha: float,
    seed: int,
    engine: str,
    test: Test,
    objective: Objective | None,
    repeats: Array | None,
) -> Culling:
    """For a study of miscounting, `repeats` says how often each row's first wins and uses count."""
    if isinstance(boosts, str) or not isinstance(boosts, Iterable):
        raise Refusal(f"boosts is a list of numbers, such as (50, 500), not {boosts!r}.")
    boosts = [whole("A boost", to, 0, MOST_GAMES) for to in boosts]
    alpha = proportion("alpha", alpha)
    objective = goals.chosen(game, objective)
    p_values = _checked_test(test, objective)
    moves = space_of(game).move
    rivalries = _rivalries(space_of(game).frame.assign(**players(game, moves)), objective)

    counts = count(game, "random", games, seed, None, engine, objective)
    if repeats is not None:
        counts = Counts(counts.uses * repeats, counts.wins * repeats, counts.in_play)
    counts = _cull(counts, rivalries, alpha, p_values)
    played = int(games)
    history = [(0, played, counts)]
    for to in boosts:
        played += int(lacking(counts, to).sum())
        counts = top_up(game, counts, moves, to, seed, engine, objective)
        counts = _cull(counts, rivalries, alpha, p_values)
        history.append((to, played, counts))
    strategy = _settle(game, counts, rivalries, moves)
    strategy.check_ends(game.table.start, "the culled strategy", STALLED)
    return Culling(game, strategy, played, history, objective)


def _checked_test(test: Test, objective: Objective) -> Callable[..., Array]:
    if objective != "win" and test != "z":
        raise Refusal(
            f'Only the test "z" compares means, as {goals.name_of(objective)!r} needs. '
            'Use that test, or the objective "win".'
        )
    return as_test(test)


def _rivalries(rows: pd.DataFrame, objective: Objective) -> Rivalries:
    group = pd.factorize(rows.RivalGroup)[0]
    order = np.lexsort((rows.get("StrategyNum", np.arange(len(rows))), group))
    # The figures are all player 0's, and player 1 wants the opposite.
    second = rows.Player.isin([1, "1"]) if "Player" in rows else np.zeros(len(rows), bool)
    sign = goals.measure_of(objective).sign
    return Rivalries(group, order, np.where(second, -sign, sign))


def _cull(
    counts: Tally, rivalries: Rivalries, alpha: float, p_values: Callable[..., Array]
) -> Tally:
    merit, leader = _leaders(counts, rivalries)
    behind = np.flatnonzero((merit > UNUSED) & (merit < merit[leader]))
    ahead = leader[behind]
    uses = counts.uses
    if isinstance(counts, Means):
        padded = counts.moments.doubting(counts.least, counts.most)
        mean = rivalries.sign * padded.mean
        variance = padded.sd**2 / padded.uses
        p = z_of_means(mean[ahead] - mean[behind], variance[ahead] + variance[behind])
    else:
        wins = np.where(rivalries.sign > 0, counts.wins, uses - counts.wins)
        rivals = np.bincount(rivalries.group[counts.in_play])[rivalries.group[behind]] - 1
        p = p_values(wins[behind], uses[behind], wins[ahead], uses[ahead], rivals=rivals)
    survives = counts.in_play.copy()
    survives[behind] = p >= alpha
    return counts._replace(in_play=survives)


def _settle(game: Rules, counts: Tally, rivalries: Rivalries, moves: Array) -> Strategy:
    _, leader = _leaders(counts, rivalries)
    leads = leader == np.arange(len(leader))
    return from_moves(game, moves[leads & counts.in_play], "culled")


def _standing(counts: Tally, rivalries: Rivalries) -> dict[str, int]:
    merit, leader = _leaders(counts, rivalries)
    in_play = counts.in_play
    level = in_play & (merit == merit[leader])
    return {
        "Rows": int(in_play.sum()),
        "Undecided": int((np.bincount(rivalries.group[in_play]) > 1).sum()),
        "Tied": int((np.bincount(rivalries.group[level]) > 1).sum()),
    }


def _leaders(counts: Tally, rivalries: Rivalries) -> tuple[Array, Array]:
    """Each row's merit to whoever chooses it, and the row that leads its group."""
    merit = np.where(counts.uses > 0, rivalries.sign * counts.estimate, UNUSED)
    merit[~counts.in_play] = OUT_OF_PLAY
    group, order, _ = rivalries
    return merit, order[passes.first_highest(starts(np.bincount(group)), merit[order])][group]
