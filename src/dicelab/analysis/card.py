"""A strategy short enough to print: the best rule of thumb, and a few exceptions to it.

An exception reads "on this roll, shut these tiles, provided those are open and those are shut".
It covers many positions at once, so a handful recover far more than single positions would.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dicelab.analysis.audit import flow
from dicelab.analysis.exact import evaluate
from dicelab.analysis.strategy import Strategy, as_strategy
from dicelab.engines import passes
from dicelab.engines.passes import TIE
from dicelab.games.shut_the_box import NO_ROLL, ShutTheBox, Tiles
from dicelab.progress import progress
from dicelab.refusals import Refusal, whole
from dicelab.table import Array

RULES_OF_THUMB = {
    "highest": "Shut the highest tile that you can; then the next highest, and so on.",
    "fewest": "Shut as few tiles as you can. If that leaves a choice, go for the highest tile.",
    "lowest": "Shut the lowest tile that you can; then the next lowest, and so on.",
}
SEARCHED = 200_000  # in a huge box, look for patterns only among this many of the weightiest moves

Pattern = tuple[int, int, int]  # an action, and masks of the tiles that must be open and shut


class Line(NamedTuple):
    """One exception."""

    move: Tiles | int  # tiles that add up to the roll, or a number of dice
    open: Tiles
    shut: Tiles
    gain: float  # in win chance, over the card with only the lines found before it


@dataclass(frozen=True, eq=False)
class Card:
    """What `make_card` returns: a `.rule` of thumb, its exceptions as `.lines`, and `.strategy`."""

    rules: ShutTheBox
    rule: str
    one_die_up_to: int | None  # where it is a choice: take one die at this open total or less
    lines: list[Line]  # in the order found; where two apply, the later one wins
    strategy: Strategy = field(repr=False)


def make_card(box: ShutTheBox, exceptions: int = 10) -> Card:
    """A rule of thumb and its exceptions, as `.rule`, `.lines` and `.strategy`.

    It starts from the best simple rule, and keeps adding the exception that promises most.

    box: the rules, a `ShutTheBox(...)`
    exceptions: the most that the card may have

    >>> dl.make_card(dl.ShutTheBox(), exceptions=2).rule
    'fewest'
    """
    if not isinstance(box, ShutTheBox):
        raise Refusal(f"A card is for Shut the Box. Pass ShutTheBox(), not {box!r}.")
    exceptions = whole("exceptions", exceptions)
    rule, up_to, simple = _best_simple(box)
    played = simple
    found = list[Pattern]()
    with progress(exceptions, "exceptions") as bar:
        while len(found) < exceptions:
            enough = evaluate(box, played) * (1 + TIE)
            for new in _candidates(played):
                trial = _overrule(played, *new)
                if evaluate(box, trial) > enough:
                    break
            else:  # no exception helps
                break
            played = trial
            # A line can be needed again, to overrule a later one. Its first place is then idle.
            found = [old for old in found if not _covers(new, old)] + [new]
            bar.update(len(found) - bar.n)

    played = simple
    lines = []
    before = float(evaluate(box, simple))
    for action, is_open, is_shut in found:
        played = _overrule(played, action, is_open, is_shut)
        after = float(evaluate(box, played))
        tiles = box.read_position(is_open), box.read_position(is_shut)
        lines.append(Line(box.read_move(action), *tiles, after - before))
        before = after
    return Card(box, rule, up_to, lines, played)


def _covers(new: Pattern, old: Pattern) -> bool:
    return new[0] == old[0] and not new[1] & ~(old[1] | max(old[0], 0)) and not new[2] & ~old[2]


def _best_simple(box: ShutTheBox) -> tuple[str, int | None, Strategy]:
    def merit(strategy: Strategy) -> float:
        return round(float(evaluate(box, strategy)), 14)

    table = box.table
    dice = np.flatnonzero(table.roll[table.group] == NO_ROLL)
    total = box.score("sum")[table.source[dice]]

    def with_dice(rule: str, up_to: int) -> Strategy:
        odds = as_strategy(box, rule).odds.copy()
        odds[dice] = (table.action[dice] == -1) == (total <= up_to)
        return Strategy("card", box, odds)

    limits = [0, *np.unique(total).tolist()]
    up_to = max(limits, key=lambda limit: merit(with_dice("fewest", limit)))
    rule = max(box.strategies, key=lambda name: merit(with_dice(name, up_to)))
    return rule, up_to if len(dice) else None, with_dice(rule, up_to)


def _candidates(played: Strategy) -> list[Pattern]:
    """For each move, its most promising conditions; the best first.

    Switching one choice gains the chance of meeting it times the difference between the two
    moves. Summed over a pattern that is only an estimate, since the choices affect one another.
    """
    table = played.rules.table
    worth = passes.values(table, table.won, played.odds)[table.target]
    present = table.group_sums(played.odds * worth)[table.group]
    gain = table.group_sums(flow(played))[table.group] * (worth - present)
    moves = np.flatnonzero((gain != 0) & (abs(worth - present) > TIE * worth))
    if len(moves) > SEARCHED:
        moves = moves[np.argpartition(-abs(gain[moves]), SEARCHED)[:SEARCHED]]
    found = []
    for action in np.unique(table.action[moves[gain[moves] > 0]]).tolist():
        own = moves[table.action[moves] == action]
        promise, is_open, is_shut = _conditions(table.label[table.source[own]], gain[own])
        found.append((-float(f"{promise:.9e}"), action, is_open, is_shut))
    return [candidate[1:] for candidate in sorted(found)]


def _conditions(masks: Array, gain: Array) -> tuple[float, int, int]:
    """Which tiles to require open or shut, so that the positions left gain most."""
    bits = 1 << np.arange(int(masks.max()).bit_length())
    best = 0.0, 0, 0
    # Start from a position that gains much, and drop its conditions one by one.
    for model in masks[np.argsort(-gain, kind="stable")[:5]].tolist():
        differs = masks ^ model
        care = int(bits.sum())
        while True:
            total = float(gain[differs & care == 0].sum())
            if total > best[0] * (1 - TIE):
                best = total, model & care, ~model & care
            looser = [care ^ bit for bit in bits.tolist() if care & bit]
            if not looser:
                break
            care = max(looser, key=lambda kept: gain[differs & kept == 0].sum())
    return best


def _overrule(played: Strategy, action: int, is_open: int, is_shut: int) -> Strategy:
    table = played.rules.table
    moves = np.flatnonzero(table.action == action)
    tiles = table.label[table.source[moves]]
    moves = moves[(tiles & is_open == is_open) & (tiles & is_shut == 0)]
    changed = np.zeros(len(table.roll), np.bool_)
    changed[table.group[moves]] = True
    odds = np.where(changed[table.group], 0, played.odds)
    odds[moves] = 1
    return Strategy("card", played.rules, odds)
