"""Play games one by one, and note every move."""

from functools import partial

import numpy as np
from numpy.random import SeedSequence

from dicelab.engines import passes
from dicelab.engines.simulation import tracks
from dicelab.progress import progress, watched
from dicelab.table import Array, Table


def play(table: Table, odds: Array, games: int, seed: SeedSequence, most: int) -> Array | None:
    """All the moves made; or None if they come to more than `most`."""
    chance = passes.chances(table, odds)
    track, place, move_at = tracks.lay_track(
        table.first_exit, table.target, chance, table.won, False
    )
    trail = np.empty(most, np.uint32)  # which takes memory only as it is filled
    arguments = track, int(place[table.start]), games, tracks.new_state(seed), trail
    with progress(games, "games") as bar:
        turns = watched(partial(tracks.note_turns, *arguments), bar)
    if turns == most:
        return None
    return move_at[trail[:turns]]
