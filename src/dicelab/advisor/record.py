"""One game of Shut the Box as it is played, and what luck and the moves each did to it.

Under best play every position has a win chance. A roll moves that chance, which is luck. A move
can only keep it or lower it. So the result, 1 or 0, is exactly the opening chance, plus the luck,
less the cost of the moves.
"""

from typing import NamedTuple

import pandas as pd

from dicelab.exact import Solution
from dicelab.games.shut_the_box import Tiles


class Turn(NamedTuple):
    open: Tiles
    roll: int | None  # None for a choice of dice
    move: Tiles | int
    best: Tiles | int
    luck: float
    cost: float


class Record:
    def __init__(self, solution: Solution, start: Tiles) -> None:
        self.solution, self.open = solution, start
        self.turns: list[Turn] = []
        self._table = solution.rules.table
        self._position = solution.rules.locate(start)
        self.opening_chance = self.chance = float(solution.value_at(start))

    @property
    def over(self) -> bool:
        return bool(self._table.ended[self._position])

    @property
    def won(self) -> bool:
        return bool(self._table.won[self._position])

    @property
    def totals(self) -> list[int]:
        """What the dice can show now: nothing if the game is over, or they are yet to be chosen."""
        if not self._table.thrown[self._position]:
            return []
        return self._table.roll[self._table.groups(self._position)].tolist()

    @property
    def luck(self) -> float:
        return sum(turn.luck for turn in self.turns)

    @property
    def cost(self) -> float:
        return sum(turn.cost for turn in self.turns)

    def advise(self, roll: int | None) -> pd.DataFrame:
        if self.over or (roll not in self.totals if self.totals else roll is not None):
            raise ValueError(f"A roll of {roll} is not possible now. The totals are {self.totals}.")
        return self.solution.advise(self.open, roll)

    def play(self, roll: int | None, move: Tiles | int) -> None:
        advice, rules = self.advise(roll), self.solution.rules
        group = rules.find_group(self.open, roll)
        moves = rules.situation(group)[2]
        if move not in moves:
            raise ValueError(f"{move} is not a legal move. Choose from {moves}.")
        chosen = advice.iloc[list(advice.Move).index(move)]
        luck = float(chosen.Value + chosen.Cost) - self.chance
        self.turns.append(Turn(self.open, roll, move, advice.Move[0], luck, float(chosen.Cost)))
        self._position = int(self._table.target[self._table.moves(group)[moves.index(move)]])
        self.open = rules.read_position(int(self._table.label[self._position]))
        self.chance = float(chosen.Value)
