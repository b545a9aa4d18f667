"""The game space: the table as the Shut the Box article sees it, a DataFrame with a row a move.

It leaves out the positions that no game reaches, and of rivals that all win alike it keeps
only the first. StrategyNum is given out before those duplicates go, as in the article.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dicelab.refusals import Refusal
from dicelab.rules import Rules, table_of
from dicelab.table import Array, Table


class Space(NamedTuple):
    frame: pd.DataFrame
    move: Array  # the table's move for each row
    row: Array  # the row that stands for each move, or -1
    numbered: Array  # the move that has each StrategyNum, from 1

    def total(self, by_move: Array) -> Array:
        """Add a quantity up by row, so that a row is credited with its duplicates too."""
        by_row = np.zeros(len(self.move) + 1, by_move.dtype)
        np.add.at(by_row, self.row, by_move)
        return by_row[:-1]


def game_space(game: Rules) -> pd.DataFrame:
    """A row for each move, and for each roll that cannot be played.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`

    >>> len(dl.game_space(dl.ShutTheBox(max_score_to_win=3)))
    8599
    """
    return space_of(game).frame.copy()


def space_of(game: Rules) -> Space:
    table_of(game, "DataFrames and files")
    return _space(game, game.table)


def need_columns(rows: Any, *names: str) -> None:
    missing = [name for name in names if name not in getattr(rows, "columns", ())]
    if missing:
        raise Refusal(f"Expected a DataFrame from tally(), with {' and '.join(missing)}.")


def need_distinct(rows: pd.DataFrame) -> None:
    if "StrategyNum" in rows and rows.StrategyNum.duplicated().any():
        raise Refusal(
            "A StrategyNum appears twice. To pool tallies of wins, add their counts: a.assign("
            "Occurrences=a.Occurrences + b.Occurrences, TimesWin=a.TimesWin + b.TimesWin)."
        )


def read_flags(column: pd.Series) -> Array:
    """True and False, also as a spreadsheet or R gives them back."""
    if column.dtype == bool:
        return column.to_numpy()
    meanings = dict.fromkeys(["true", "t", "yes", "1", "1.0"], True)
    meanings |= dict.fromkeys(["false", "f", "no", "0", "0.0"], False)
    flags = [meanings.get(str(cell).strip().lower()) for cell in column]
    if None in flags:
        cell = column.iloc[flags.index(None)]
        raise Refusal(f"{column.name} is {cell!r} in a row. Give True or False in every row.")
    return np.array(flags, bool)


def describe_moves(game: Rules, moves: Array) -> dict[str, Any]:
    """Columns that give the position, roll, move and next position in the game's own terms."""
    table = game.table
    values = (
        read_each(game.read_position, table.label[table.source[moves]]),
        read_each(game.read_roll, table.roll[table.group[moves]]),
        read_each(game.read_move, table.action[moves]),
        read_each(game.read_position, table.label[table.target[moves]]),
    )
    return dict(zip(game.columns, values, strict=True))


def players(game: Rules, moves: Array) -> dict[str, Array]:
    """A column that says who makes each move, if there are two who might."""
    table = game.table
    return {"Player": table.seat[table.source[moves]].astype(int)} if game.players > 1 else {}


@lru_cache(maxsize=2)
def _space(game: Rules, table: Table) -> Space:
    numbered = np.flatnonzero((table.possible & ~table.gains)[table.source])
    group = table.group[numbered]
    after = table.landing[table.target[numbered]]
    opens_group = np.diff(group, prepend=-1) > 0
    kept = opens_group | ~game.no_choice()[group]

    move = numbered[kept]
    row = np.full(len(table.target), -1)
    row[numbered] = np.cumsum(kept) - 1
    state = np.cumsum(np.diff(table.source[move], prepend=-1) > 0)
    rival_group = np.cumsum(opens_group[kept])
    outcome = table.ended[after[kept]].astype(int) + table.won[after[kept]]
    frame = pd.DataFrame(
        {
            "StateNum": read_each("S{}".format, state),
            "StrategyNum": np.flatnonzero(kept) + 1,
            **describe_moves(game, move),
            "Outcome": pd.Categorical.from_codes(outcome, ["Undetermined", "Loss", "Win"]),
            "RivalGroup": rival_group,
            "StrategyCount": np.bincount(rival_group)[rival_group],
        }
    )
    frame.attrs["rules"] = repr(game)
    return Space(frame, move, row, numbered)


def as_index(values: Iterable[Any], name: str | None = None) -> pd.Index:
    """Values keep their own types: pandas would make None a NaN, and integers floats."""
    held = np.fromiter(values, object)
    index = pd.Index(held, dtype=object, name=name, tupleize_cols=False)
    return index.infer_objects() if {*map(type, held)} in ({int}, {str}) else index


def read_each(read: Callable[[int], Any], codes: Array) -> Any:
    """Each code is read once, however often it comes."""
    index, distinct = pd.factorize(codes)
    return as_index(map(read, distinct.tolist())).take(index)
