"""A strategy as people print it: a row for each position, and a column for each roll."""

from collections import defaultdict
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis.space import as_index, read_each
from dicelab.games.game import Game
from dicelab.rules import Rules, table_of
from dicelab.table import Array


def printed_table(game: Rules, odds: Array) -> pd.DataFrame:
    """A Game's positions and moves are as it gave them, and those of the others in words."""
    table = table_of(game, "DataFrames and files")
    as_given = isinstance(game, Game)
    made = np.flatnonzero((odds > 0) & (table.possible & ~table.gains)[table.source])[::-1]
    row, labels = pd.factorize(table.label[table.source[made]])
    column, rolls = pd.factorize(table.roll[table.group[made]], sort=True)

    def cell(*codes: int) -> Any:
        moves = [game.read_move(code) for code in sorted(set(codes))]
        if as_given and len(moves) == 1:
            return moves[0]
        return " or ".join(game.show_move(move) for move in moves if move != ())

    cells = np.full((len(labels), len(rolls)), None if as_given else "", object)
    place = row * len(rolls) + column
    cells.flat[place] = read_each(cell, table.action[made]).to_numpy(object)
    mixed = defaultdict(list)
    is_mixed = np.bincount(place)[place] > 1
    for at, code in np.column_stack([place, table.action[made]])[is_mixed].tolist():
        mixed[at].append(code)
    for at, codes in mixed.items():
        cells[divmod(at, len(rolls))] = cell(*codes)
    positions = map(game.read_position, labels.tolist())
    index = as_index(positions if as_given else map(game.show_position, positions), game.columns[0])
    columns = as_index(map(game.read_roll, rolls.tolist()))
    printed = pd.DataFrame(cells, index, columns, dtype=object)
    return printed.iloc[_in_order(index), _in_order(columns)] if as_given else printed


def _in_order(labels: pd.Index) -> list[int]:
    """The places of the labels from the least up; or as they stand, if they cannot be sorted."""
    values = labels.tolist()
    places = list(range(len(values)))
    with suppress(TypeError):
        rising = sorted(places, key=values.__getitem__)
        if all(values[a] < values[b] for a, b in pairwise(rising)):  # which sets are not
            return rising
    return places
