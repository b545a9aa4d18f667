"""The limits that a rule can have.

Each choice that offers the rule's move lies in a *cell*, which is what `by` gave for it, and at a
*level*, which is what `at` gave. A cell's levels in rising order, with "never" on top, are the
*rungs* of its ladder. A rule picks one rung in each cell, and makes the move from there up.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from dicelab.engines import passes
from dicelab.table import Array, starts

NEVER = np.inf


class Ladders:
    """The rungs are numbered straight through, ladder after ladder. A rule is an array of them."""

    def __init__(self, cell: Array, level: Array) -> None:
        """From the cell and the level of each choice."""
        choices = pd.DataFrame({"cell": cell, "level": level})
        tops = pd.DataFrame({"cell": np.unique(cell), "level": NEVER})
        rungs = pd.concat([choices, tops]).groupby(["cell", "level"])
        self.rung_of_choice = rungs.ngroup().to_numpy()[: len(choices)]
        self.cell = rungs["cell"].first().to_numpy()  # of each rung
        self.level = rungs["level"].first().to_numpy()
        self.first = starts(np.bincount(self.cell))  # cell c has first[c] up to first[c + 1]

    def each(self) -> list[range]:
        return [range(low, high) for low, high in pairwise(self.first)]

    def makes_move(self, rule: Array) -> Array:
        """For each choice, whether it stands at or above its cell's limit."""
        at_or_above = np.arange(len(self.level)) >= rule[self.cell]
        return at_or_above[self.rung_of_choice]

    def best(self, merit: Array) -> Array:
        """The rule that takes each cell's rung of the highest merit; of equals, the lowest."""
        return passes.first_highest(self.first, merit)

    def lowest(self, is_wanted: Array) -> Array:
        """The rule that takes each cell's lowest wanted rung, or else never."""
        return self.best(is_wanted | (self.level == NEVER))

    def nearest(self, is_allowed: Array, model: Array) -> Array:
        """The rule that takes, of each cell's allowed rungs, the one nearest to another rule's."""
        distance = abs(np.arange(len(self.level)) - model[self.cell])
        return self.best(np.where(is_allowed, -distance, -np.inf))

    def by_rung(self, by_choice: Array) -> Array:
        """A quantity, added up over the choices on each rung."""
        return np.bincount(self.rung_of_choice, by_choice, len(self.level))

    def from_there_up(self, by_choice: Array) -> Array:
        """The same, over the choices at which a limit on that rung would make the move."""
        ladders = np.split(self.by_rung(by_choice), self.first[1:-1])
        return np.concatenate([ladder[::-1].cumsum()[::-1] for ladder in ladders])
