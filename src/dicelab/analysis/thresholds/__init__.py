"""A rule that a person can remember: make this move once that number reaches a limit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.strategy import Strategy
from dicelab.analysis.thresholds.ladders import NEVER, Ladders
from dicelab.analysis.thresholds.rule_search import Choices, RuleSearch
from dicelab.games.chance import without_chance
from dicelab.reals import is_finite
from dicelab.refusals import Refusal, listed, need_signature, show
from dicelab.rules import Objective, Rules, table_of
from dicelab.table import Array

Question = Callable[[Any, Any], Any]  # about a position and a roll

MOST_PRINTED = 30  # limits
FEWEST_DIGITS, MOST_DIGITS = 6, 17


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
    is_best: bool = False  # whether every rule of its form was tried
    digits: int = MOST_DIGITS  # that a printed limit needs, to play as the limit itself does

    def spell(self, limit: float) -> str:
        return "never" if limit == NEVER else f"{_rounded_down(limit, self.digits):f}"

    def __repr__(self) -> str:
        limits = self.limits
        if len(limits) > MOST_PRINTED:
            least, most = self.spell(limits.min()), self.spell(limits.max())
            said = f"a limit from {least} to {most}, in each of {len(limits):,} cells"
        elif limits.index.names[0]:
            said = f"\n{limits.map(self.spell).to_string()}"
        else:
            said = self.spell(limits.iloc[0])
        lines = [f"Choose {self.rules.show_move(self.move)} once {limits.name} reaches: {said}"]
        if not self.is_whole:
            lines += ["Every other choice is left to perfect play."]
        what = goals.measure_of(self.objective).words
        cost = f"{round(self.cost, 12):.3g}"
        if self.rules.players == 1:
            lines += [f"Its {what} is {self.value:.6g}, and it gives away {cost}."]
        else:
            lines += [f"Its {what} as player 0, against perfect play, is {self.value:.6g}."]
            lines += [f"On average over the two seats, it gives away {cost}."]
        if not self.is_best:
            lines += ["It is the best found: there were too many such rules to try them all."]
        return "\n".join(lines)


def thresholds(
    game: Rules,
    move: Any,
    at: Question,
    by: Mapping[str, Question] | None = None,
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
    levels, keys = _ask(game, groups, at, by or {})
    cells = keys.groupby(list(keys), dropna=False, observed=True)
    ladders = Ladders(cells.ngroup().to_numpy(), levels)
    choices = Choices(game, objective, made)
    optimum = goals.defined(game, choices.best.value, table.start)
    search = RuleSearch(choices, ladders)
    found = search.run()

    name = getattr(at, "__name__", "").replace("<lambda>", "") or "the number"
    limits = pd.Series(ladders.level[found.rule], cells.size().index, name=name)
    strategy = Strategy("rule", game, choices.odds(found.makes_move))
    value = found.values[0].item(table.start)
    # Perfect play's values in the two seats cancel, so there the merit is all that is lost.
    cost = abs(found.merit if game.players > 1 else optimum - value)
    # Where the move has just one rival, the rule leaves nothing to choose.
    is_choice[groups] = table.rivals[groups] > 2
    is_whole = not (is_choice & ~game.no_choice()).any()
    digits = _digits_needed(ladders, found.rule)
    return Rule(
        game, objective, move, limits, strategy, value, cost, is_whole, search.is_complete, digits
    )


def _ask(
    game: Rules, groups: Array, at: Question, by: Mapping[str, Question]
) -> tuple[Array, pd.DataFrame]:
    """Each choice's level; and the keys of its cell, a column for each of `by`."""
    for name, question in ("at", at), *((f"by[{key!r}]", by[key]) for key in by):
        need_signature(name, question, "position", "roll")
    positions, rolls, _ = game.situations(groups)
    with without_chance("at, or one of by,", "leave all chance to the rolls"):
        levels = list(map(at, positions, rolls))
        keys = {name: list(map(question, positions, rolls)) for name, question in by.items()}
    for level in levels:
        if not is_finite(level) and not isinstance(level, np.bool_):
            raise Refusal(f"at returned {show(level)}: have it return a number for every choice.")
    frame = pd.DataFrame(keys or {"": [""] * len(groups)})
    # Keys that cannot be sorted, such as an Enum's, keep the order in which they came up.
    mixed = [name for name in frame if frame[name].dtype == object]
    return np.array(levels, float), frame.astype(dict.fromkeys(mixed, "category"))


def _rounded_down(limit: float, digits: int) -> Decimal:
    """A whole number keeps all its digits."""
    exact = Decimal(repr(float(limit)))
    return Decimal(int(limit)) if limit % 1 == 0 else Context(digits, ROUND_FLOOR).normalize(exact)


def _digits_needed(ladders: Ladders, rule: Array) -> int:
    """Rounded down, each limit must stay above the level below it."""
    has_one_below = rule[(rule > ladders.first[:-1]) & (ladders.level[rule] < NEVER)]
    pairs = set(zip(ladders.level[has_one_below - 1], ladders.level[has_one_below], strict=True))
    for digits in range(FEWEST_DIGITS, MOST_DIGITS):
        if all(below < float(_rounded_down(limit, digits)) for below, limit in pairs):
            return digits
    return MOST_DIGITS


def _offers(game: Rules, move: Any, is_choice: Array) -> Array:
    """The table's moves that are this one, and have a rival."""
    table = game.table
    rivals = np.flatnonzero(is_choice[table.group])
    codes = {game.read_move(code): code for code in pd.unique(table.action[rivals]).tolist()}
    if move not in codes:
        raise Refusal(
            f"This game never offers {show(move)} beside another move. If that is only a part of "
            "its moves, make that choice a position of its own, with the dice [None]. Or give a "
            f"move that it does offer: {listed(codes) or 'it has none'}."
        )
    return rivals[table.action[rivals] == codes[move]]
