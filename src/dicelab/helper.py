"""Play millions of games of Shut the Box on Tony Corke's rows, and count how each row does.

A *row* is one move: from a *state*, which is a set of open tiles, and for one roll. The rows for
the same state and roll are *rivals*. They hold all the rules, so this file knows none of its own.
It needs nothing else of dicelab. Copy it anywhere, with a GameSpace.csv, and try:

    rows = helper.read_rows("GameSpace.csv")
    tally = helper.play(rows, games=1_000_000, seed=1)
"""

from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd
from numba import njit
from tqdm import tqdm

FULL_BOX, WON, LOST = 0, -1, -2  # the states are numbered from the full box down
NO_ROW = -1  # an ordinary game has no first row: it begins with a roll at the full box
CHUNK = 200_000  # games at a time; between two chunks, Python can hear Ctrl-C
IS_CACHED = __name__ == "dicelab.helper"  # numba's cache would break if a copy were renamed


def read_rows(path: str | PathLike[str]) -> pd.DataFrame:
    """A file laid out like GameSpace.csv, with its tiles as tuples and every row in play."""
    file = pd.read_csv(path, dtype={"Open": str, "Removed": str}).dropna(how="all")
    for column in "X1", "P1", "F1", "TotalRolled", "Outcome":
        if column not in file:
            raise ValueError(
                f"{path} has no column {column}. Give a file with the headings of GameSpace.csv "
                "in its first line, and with commas between the columns."
            )
    rows = file.drop(columns=file.filter(regex=r"^[XPF]\d").columns)
    for name, letter in ("Open", "X"), ("Removed", "P"), ("Left", "F"):
        # Each tile has a column, such as X1. An empty place holds 999, or nothing.
        places = file.filter(regex=rf"^{letter}\d").fillna(999).to_numpy(int).tolist()
        rows[name] = [tuple(tile for tile in sorted(tiles) if tile != 999) for tiles in places]
    return rows.assign(InPlay=True)


def play(rows: pd.DataFrame, games: int, seed: int) -> pd.DataFrame:
    """A new tally: the rows, with the Occurrences, TimesWin and WinRate of each over some games.

    Every choice is made at random among the rivals that are InPlay. So with only one rival of
    each group in play, the games follow a strategy.
    """
    blank = rows.assign(Occurrences=0, TimesWin=0)
    return _add_games(blank, np.array([NO_ROW]), np.array([games]), seed)


def boost(tally: pd.DataFrame, to: int, seed: int) -> pd.DataFrame:
    """The tally with more games in it: each row in play starts as many as it lacks of `to` uses."""
    lacking = (to - tally.Occurrences).clip(lower=0) * tally.InPlay
    return _add_games(tally, np.arange(len(tally)), lacking.to_numpy(), seed)


class Board(NamedTuple):
    """The rows as arrays of numbers, since numba cannot read a DataFrame."""

    sides: int  # of a die
    dice: np.ndarray  # [state]: how many are thrown there
    in_play: np.ndarray  # the rows in play, listed so that rivals stand together
    first: np.ndarray  # [state, roll]: where its rivals begin in that list
    rivals: np.ndarray  # [state, roll]: how many they are
    after: np.ndarray  # [row]: the state that it leads to, or WON, or LOST


@njit(cache=IS_CACHED)
def play_games(
    board: Board,
    first_rows: np.ndarray,
    rng: np.random.Generator,
    uses: np.ndarray,
    wins: np.ndarray,
) -> None:
    """Play a game from each of `first_rows`, and credit every row on its path."""
    path = np.empty(len(board.dice), np.int64)  # a game is never in the same state twice
    for first_row in first_rows:
        state = FULL_BOX
        turns = 0
        if first_row != NO_ROW:  # a boosted game, whose first move has been made for it
            state = board.after[first_row]
            path[0] = first_row
            turns = 1

        while state != WON and state != LOST:
            roll = 0
            for _ in range(board.dice[state]):
                roll += 1 + int(rng.random() * board.sides)
            if board.rivals[state, roll] == 0:
                raise ValueError("A roll came up that has no row in play. Keep one for each roll.")
            choice = int(rng.random() * board.rivals[state, roll])
            row = board.in_play[board.first[state, roll] + choice]
            state = board.after[row]
            path[turns] = row
            turns += 1

        for row in path[:turns]:
            uses[row] += 1
            wins[row] += state == WON


def _check(rows: pd.DataFrame) -> None:
    """The compiled loop would not notice if a bad row led it outside its arrays."""
    outcomes = ["Win", "Loss", "Undetermined"]
    shuts_nothing = rows.Left.map(len) >= rows.Open.map(len)
    faults = {
        f"its Outcome is not one of {outcomes}": ~rows.Outcome.isin(outcomes),
        "its TotalRolled is not 1 or more": ~(rows.TotalRolled >= 1),
        "it shuts no tile, and yet is not a Loss": shuts_nothing & (rows.Outcome != "Loss"),
    }
    for fault, is_at_fault in faults.items():
        if is_at_fault.any():
            row = is_at_fault.idxmax()
            raise ValueError(f"Mend or delete the row whose index is {row}, as {fault}.")


def _dice(states: list[tuple[int, ...]], state: np.ndarray, roll: np.ndarray) -> tuple:
    """How many dice each state throws, which is 0 if it has no rows; and how many sides they have.

    A state's lowest total is a 1 on every die, and its highest is the top face on every die.
    """
    lowest, highest = pd.Series(roll).groupby(state).min(), pd.Series(roll).groupby(state).max()
    sides = (highest // lowest).mode().max()
    if (misfits := highest != lowest * sides).any():
        odd = misfits.idxmax()
        raise ValueError(
            f"The rolls at {states[odd]} run from {lowest[odd]} to {highest[odd]}, which dice of "
            f"{sides} sides do not give. Keep a row for each roll."
        )
    return lowest.reindex(range(len(states)), fill_value=0).to_numpy(copy=True), sides


def _lay_out(rows: pd.DataFrame) -> Board:
    _check(rows)
    # A state that a game can come to gets a number even if its own rows were left out.
    going_on = rows.Outcome == "Undetermined"
    named = {*rows.Open, *rows.Left[going_on]}
    full_box = tuple(sorted(set().union(*named)))
    states = sorted({full_box, *named}, key=len, reverse=True)
    number = {tiles: n for n, tiles in enumerate(states)}
    state = np.array([number[tiles] for tiles in rows.Open])
    after = np.where(rows.Outcome == "Win", WON, LOST)
    after[going_on] = [number[tiles] for tiles in rows.Left[going_on]]

    roll = rows.TotalRolled.to_numpy(np.int64)
    dice, sides = _dice(states, state, roll)

    in_play = np.flatnonzero(rows.InPlay)
    in_play = in_play[np.lexsort((roll[in_play], state[in_play]))]  # by state, and then by roll
    rivals = np.zeros((len(states), dice.max() * sides + 1), np.int64)
    np.add.at(rivals, (state[in_play], roll[in_play]), 1)
    first = rivals.cumsum().reshape(rivals.shape) - rivals
    return Board(sides, dice, in_play, first, rivals, after)


def _add_games(
    tally: pd.DataFrame, first_rows: np.ndarray, games: np.ndarray, seed: int
) -> pd.DataFrame:
    """Start games[i] games at first_rows[i], and add them to a copy of the tally."""
    board = _lay_out(tally)
    uses = tally.Occurrences.to_numpy(np.int64, copy=True)
    wins = tally.TimesWin.to_numpy(np.int64, copy=True)
    # From one stage of a study to the next, the rows in play or their uses have changed. So each
    # stage gets dice of its own, though all share one seed.
    rng = np.random.default_rng([seed, len(board.in_play), uses.sum()])

    ends = np.cumsum(games)  # the games are numbered, and ends[i] is the first that starts later
    total = int(ends[-1])
    with tqdm(total=total, unit=" games", unit_scale=True, delay=2, leave=False) as bar:
        for done in range(0, total, CHUNK):
            numbers = np.arange(done, min(done + CHUNK, total))
            starts = first_rows[np.searchsorted(ends, numbers, side="right")]
            play_games(board, starts, rng, uses, wins)
            bar.update(len(numbers))

    counted = tally.assign(Occurrences=uses, TimesWin=wins)
    return counted.assign(WinRate=counted.TimesWin / counted.Occurrences)  # NaN, if never used
