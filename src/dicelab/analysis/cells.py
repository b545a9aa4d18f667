"""Which move a row of a DataFrame means, though a CSV file may have turned its cells into text.

Tallies, strategies and logs are all matched by what they say: a position, a roll and a move.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.space import need_columns, space_of
from dicelab.refusals import Refusal
from dicelab.rules import Rules
from dicelab.table import Array

_PARTS = re.compile(r"""'(?:\\.|[^\\'])*'|"(?:\\.|[^\\"])*"|, |\w+|.""", re.DOTALL)


def none_if_empty(cell: Any) -> Any:
    """None, for any of pandas's ways to say that a cell is empty."""
    return None if cell is pd.NA or (isinstance(cell, float) and cell != cell) else cell


def written(value: Any) -> str:
    """The same for a value, and for what comes back of it from a CSV file, in any process."""
    text = "" if none_if_empty(value) is None else str(value)
    # pandas may make 7 a float, or miss a float's last digit.
    with suppress(ArithmeticError, ValueError):
        return f"{float(text):.14g}" if Decimal(text) % 1 else str(int(Decimal(text)))
    return _sets_in_order(text) if "{" in text else text


def _sets_in_order(text: str) -> str:
    """Each process prints a set in an order of its own."""
    nests = [[""]]  # the items so far, within each bracket that is open
    for part in _PARTS.findall(text):
        if part == ", ":
            nests[-1].append("")
        elif part in (")", "]", "}") and len(nests) > 1:
            items = nests.pop()
            nests[-1][-1] += ", ".join(sorted(items) if part == "}" else items) + part
        else:
            nests[-1][-1] += part
            if part in ("(", "[", "{"):
                nests.append([""])
    return "".join(map(", ".join, nests))


class Codes:
    """The table's codes for some values, found by the value or by how it is written."""

    def __init__(self, by_value: Mapping[Any, int]) -> None:
        self.by_value = by_value

    @cached_property
    def by_text(self) -> dict[str, int | None]:
        codes = dict[str, int | None]()
        for text, code in zip(map(written, self.by_value), self.by_value.values(), strict=True):
            codes[text] = None if text in codes else code  # which of two is meant, nothing tells
        return codes

    def find(self, cell: Any) -> int | None:
        cell = none_if_empty(cell)
        return self.by_value[cell] if cell in self.by_value else self.by_text.get(written(cell))


def find_moves(game: Rules, rows: pd.DataFrame) -> Array:
    """The move with each row's position, roll and move; or -1, where the game has no such move."""
    if not set(game.columns[:3]) <= set(rows):
        return np.full(len(rows), -1)
    table = game.table
    moves = space_of(game).numbered
    ours = [table.label[table.source[moves]], table.roll[table.group[moves]], table.action[moves]]
    readers = game.read_position, game.read_roll, game.read_move
    theirs = []
    for name, read, own in zip(game.columns[:3], readers, ours, strict=True):
        find = cache(Codes({read(code): code for code in np.unique(own).tolist()}).find)
        theirs.append(list(map(find, rows[name].tolist())))
    if game.has_twin_situations:
        ours.append(np.arange(len(moves)) + 1)
        theirs.append(rows.get("StrategyNum", np.zeros(len(rows))))
    found = pd.MultiIndex.from_arrays(ours).get_indexer(pd.MultiIndex.from_arrays(theirs))
    return np.append(moves, -1)[found]


def moves_of(game: Rules, tally: pd.DataFrame) -> Array:
    """The table's moves for the rows of a tally, all of which must be this game's."""
    space = space_of(game)
    need_columns(tally, "RivalGroup")
    rows = np.append(space.row, -1)[find_moves(game, tally)]
    alike = [game.columns[3], "Outcome", "StrategyCount"]
    if (rows < 0).all() and not game.walked and "StrategyNum" in tally:
        # A built-in game's rules alone decide its rows' numbers, so those say enough.
        rows = pd.Index(space.frame.StrategyNum).get_indexer(tally.StrategyNum)
        alike = ["RivalGroup"]
    if "rules" in tally.attrs:
        belongs = tally.attrs["rules"] == repr(game)
    else:
        pairs = ((tally[name], space.frame[name].take(rows)) for name in alike if name in tally)
        belongs = all([*map(written, own)] == [*map(written, ours)] for own, ours in pairs)
    if not belongs or (rows < 0).any():
        raise Refusal(
            f"These rows do not belong to {game}. Pass the rules that made them, and keep the "
            f"columns {', '.join(game.columns[:3])}."
        )
    return space.move[rows]
