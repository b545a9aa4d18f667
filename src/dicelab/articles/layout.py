"""The Shut the Box article's CSV files, in the layout that its R code reads."""

import numpy as np
import pandas as pd

from dicelab.files.strategy_file import check_box
from dicelab.games.shut_the_box import ShutTheBox, Tiles

GAME_SPACE = "GameSpace.csv"
RANDOM_PLAY = "StrategyPerformance_Random.csv"
CULLING = "StrategyPerformance_Culled.csv"
OPTIMISED = "GameSpace_Optimised.csv"
FINAL = "Final Best Strategies and Estimated Win Rates.csv"
BOOSTED = "Final Best Strategies and Estimated Win Rates - Boosted Sample.csv"

# X, P and F each stand for a run of columns: X1, X2 and so on.
_SPACE = "StateNum Open X TotalRolled StrategyNum P Removed F Outcome RivalGroup StrategyCount"
_ROW = "RivalGroup StateNum Open TotalRolled StrategyChosen Removed"
LAYOUTS = {
    GAME_SPACE: _SPACE,
    RANDOM_PLAY: f"{_ROW} Occurrences TimesWin WinRate",
    CULLING: f"{_ROW} Occurrences TimesWin WinRate CulledInRound",
    OPTIMISED: _SPACE,
    FINAL: f"{_ROW} Occurrences WinRate",
    BOOSTED: f"{_ROW} Occurrences WinRate X P F TimesWin",
}
EMPTY_PLACE = 999


def to_csv(name: str, box: ShutTheBox, rows: pd.DataFrame) -> bytes:
    """Some rows of the game space, or of a tally, as the contents of the file `name`."""
    check_box(box)
    columns: dict[str, object] = {}
    for column in LAYOUTS[name].split():
        if column in ("Open", "Removed"):
            space = " " if box.tiles > 9 else ""
            columns[column] = [space.join(map(str, tiles)) or "NA" for tiles in rows[column]]
        elif column in ("X", "F"):
            tiles = rows.Open if column == "X" else rows.Left
            columns |= _places(column, tiles, max(box.tiles, 9), EMPTY_PLACE)
        elif column == "P":
            most = max(bits.bit_count() for bits in np.unique(box.table.action).tolist())
            columns |= _places(column, rows.Removed, max(most, 4), "NA")
        elif column == "CulledInRound":
            columns[column] = rows.Rounds.astype(object).where(~rows.InPlay, "NA").to_numpy()
        else:
            columns[column] = rows[column.replace("Chosen", "Num")].to_numpy()
    text = pd.DataFrame(columns).to_csv(
        index=False, lineterminator="\n", na_rep="NA", float_format="%.10f"
    )
    return text.encode()


def _places(letter: str, tiles: pd.Series, width: int, filler: object) -> dict[str, object]:
    def padded(some: Tiles) -> tuple[object, ...]:
        return some + (filler,) * (width - len(some))

    places = np.array([padded(some) for some in tiles], object).reshape(-1, width)
    return {f"{letter}{place + 1}": places[:, place] for place in range(width)}
