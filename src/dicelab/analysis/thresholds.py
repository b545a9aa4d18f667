"""A rule that a person can remember: make this move once that number reaches a limit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.limits import Search
from dicelab.analysis.strategy import Strategy
from dicelab.games.slips import without_chance
from dicelab.refusals import FEW, Refusal, is_finite, listed, show
from dicelab.rules import Objective, Rules, table_of
from dicelab.table import Array

Measure = Callable[[Any, Any], Any]  # of a position and a roll


@dataclass(frozen=True, eq=False, repr=False)
class Rule(goals.Aimed):
    """What `thresholds` finds. It prints in words."""

    rules: Rules
    objective: Objective
    move: Any
    limits: pd.Series  # named for what is counted; inf means never
    strategy: Strategy
    value: float
    cost: float
    is_whole: bool  # whether it leaves no real choice to perfect play

    def __repr__(self) -> str:
        limits = self.limits
        words = limits.map("{:g}".format).replace("inf", "never")
        if len(limits) > FEW:
            least, most = words.iloc[[limits.argmin(), limits.argmax()]]
            said = f"one of {len(limits):,} limits, from {least} to {most}"
        else:
            said = f"\n{words.to_string()}" if limits.index.names[0] else words.iloc[0]
        lines = [f"Choose {self.rules.show_move(self.move)} once {limits.name} reaches: {said}"]
        if not self.is_whole:
            lines += ["Every other choice is left to perfect play."]
        what = self.aim.split(maxsplit=2)[2]  # without "the greatest" or "the least"
        seat = " as player 0, against perfect play," if self.rules.players == 2 else ""
        lines += [
            f"Its {what}{seat} is {self.value:.6g}, and it gives away {round(self.cost, 12):.3g}."
        ]
        return "\n".join(lines)


def thresholds(
    game: Rules,
    move: Any,
    at: Measure,
    by: Mapping[str, Measure] | None = None,
    objective: Objective | None = None,
) -> Rule:
    """Find a rule of the form "make this move once that number reaches a limit".

    Returns `.limits`, `.strategy`, its exact `.value`, and its `.cost` against perfect play. It
    prints in words. Any other choice is left to perfect play.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    move: the one that the rule is about
    at: a function of (position, roll) that gives the number
    by: a dict of such functions, by name; each combination of their values gets a limit
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> def turn(total, roll):
    ...     if roll == 1:
    ...         return dl.End(False, 0)
    ...     hold = dl.End(True, total + roll)
    ...     return {"hold": hold, "roll": total + roll} if total + roll < 50 else hold
    >>> pig = dl.Game(0, range(1, 7), turn, objective="points")
    >>> dl.thresholds(pig, "hold", at=lambda total, roll: total + roll).limits.tolist()
    [20.0]
    """
    objective = goals.chosen(game, objective)
    table = table_of(game, "thresholds")
    if not callable(at) or not isinstance(by, Mapping | None):
        raise Refusal(
            'at is a function of (position, roll), and by a dict of them: {"lead": lead}.'
        )
    move = game.as_move(move)
    is_choice = (table.rivals > 1) & table.possible[table.owner]
    made = _offers(game, move, is_choice)
    groups = table.group[made]
    positions, rolls, _ = game.situations(groups)
    with without_chance("at, or one of by,", "leave all chance to the rolls"):
        levels = list(map(at, positions, rolls))
        keys = {name: list(map(key, positions, rolls)) for name, key in (by or {}).items()}
    if wrong := [level for level in levels if not is_finite(level)]:
        raise Refusal(f"at returned {show(wrong[0])}: have it return a number for every choice.")
    keys = keys or {"": [""] * len(made)}
    cells = pd.DataFrame(keys).groupby(list(keys), dropna=False)

    search = Search(game, objective, made, np.array(levels, float), cells.ngroup().to_numpy())
    merit, rule, _, values = search.run()
    name = getattr(at, "__name__", "").replace("<lambda>", "") or "the number"
    # A rung's imaginary part is its level.
    limits = pd.Series(search.rungs[rule].imag, cells.size().index, name=name)
    strategy = Strategy("rule", game, search.odds(rule))
    value = values()[0].item(table.start)
    # Perfect play's values in the two seats cancel, so there the merit is all that is lost.
    cost = abs(float(merit) if game.players > 1 else search.optimum - value)
    # Where the move has just one rival, the rule leaves nothing to choose.
    is_choice[groups] = table.rivals[groups] > 2
    is_whole = not (is_choice & ~game.no_choice()).any()
    return Rule(game, objective, move, limits, strategy, value, cost, is_whole)


def _offers(game: Rules, move: Any, is_choice: Array) -> Array:
    """The table's moves that are this one, and have a rival."""
    table = game.table
    rivals = np.flatnonzero(is_choice[table.group])
    codes = {game.read_move(code): code for code in pd.unique(table.action[rivals]).tolist()}
    if move not in codes:
        raise Refusal(
            f"This game never offers {show(move)} beside another move. "
            f"Give one that it does: {listed(codes) or 'it has none'}."
        )
    return rivals[table.action[rivals] == codes[move]]
