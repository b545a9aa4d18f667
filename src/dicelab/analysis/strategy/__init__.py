"""A strategy: odds for each move against its rivals.

Names, functions, files and the optimum all become that one array, so all run at compiled speed.
The odds are integers, which keeps evaluation in fractions exact.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from math import lcm
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from dicelab.analysis.cells import find_moves
from dicelab.analysis.goals import WAY_OUT, aim_for, best_play, chosen, defined, refuse_trap
from dicelab.analysis.space import describe_moves, read_flags, space_of
from dicelab.analysis.strategy.printed import printed_table
from dicelab.engines import passes
from dicelab.engines.loops import reach
from dicelab.files.sheets import Source
from dicelab.files.strategy_file import read_odds
from dicelab.games.chance import without_chance
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.reals import as_fraction
from dicelab.refusals import Refusal, listed, need_signature, one_of, proportion
from dicelab.rules import Objective, Rules, table_of
from dicelab.table import Array

Chooser = Callable[[Any, Any, tuple[Any, ...]], Any]
FEWEST_ASKED_AGAIN, MOST_ASKED_AGAIN = 100, 5_000


@dataclass(frozen=True, eq=False)
class Strategy:
    """A way to play one game, such as a result's `.strategy`, or what `mix` returns.

    It may have no move at all for a choice that it never reaches.
    """

    name: str
    rules: Rules
    odds: Array = field(repr=False)

    def __post_init__(self) -> None:
        table = self.rules.table
        self.odds[table.first_move[:-1][table.rivals == 1]] = 1  # forced moves need no telling
        self.odds.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        """Strategies are equal when they play alike wherever the rules let a game go."""
        if not isinstance(other, Strategy) or self.rules != other.rules:
            return False
        table = self.rules.table
        return not (self.odds != other.odds)[table.possible[table.source]].any()

    def __call__(self, position: Any, roll: Any = None, moves: Any = None) -> Any:
        """Its move, as a strategy written as a function would give it."""
        table = self.rules.table
        group = self.rules.find_group(position, roll)
        played = [move for move in table.moves(group) if self.odds[move]]
        if len(played) != 1:
            fault = "mixes its moves" if played else "has no move"
            raise Refusal(
                f"The strategy {self.name!r} {fault} at {position} for the roll {roll!r}. "
                "See its .rows(), which give each move's chance."
            )
        return self.rules.read_move(int(table.action[played[0]]))

    def table(self) -> pd.DataFrame:
        """Its moves, with a row for each position and a column for each roll."""
        return printed_table(self.rules, self.odds)

    def rows(self) -> pd.DataFrame:
        """The rows of the game space that it plays: how often, and whether a game can get there."""
        table = self.rules.table
        space = space_of(self.rules)
        played = np.flatnonzero(self.odds[space.numbered])
        moves = space.numbered[played]
        # Of rivals that all win, the game space has only the first, and it may play another.
        own = {"StrategyNum": played + 1, **describe_moves(self.rules, moves)}
        return space.frame.iloc[space.row[moves]].assign(
            **own,
            Probability=self.odds[moves] / table.group_sums(self.odds)[table.group[moves]],
            Reachable=table.reached(self.odds > 0, table.start)[table.source[moves]],
        )

    def check(self, starts: Array | int) -> None:
        gaps = self.rules.table.gaps(self.odds, starts)
        if len(gaps):
            position, roll, moves = self.rules.situation(gaps[0])
            raise Refusal(
                f"The strategy {self.name!r} has no move at {position} for the roll {roll!r}, "
                f"which can come up. Give it one of: {listed(moves)}."
            )

    def check_ends(self, start: Array | int, purpose: str, remedy: str = WAY_OUT) -> None:
        """Refuse unless it has all its moves, and a game from `start` is sure to end."""
        self.check(start)
        table = self.rules.table
        if table.cuts is not None:
            made = self.odds > 0
            trapped = reach.stuck(table, made, table.ended) & table.reached(made, start)
            refuse_trap(self.rules, trapped, purpose, remedy)


StrategyLike: TypeAlias = Strategy | str | Chooser | pd.DataFrame | tuple[Any, Any] | list[Any]


def as_strategy(
    game: Rules, strategy: StrategyLike, objective: Objective | None = None
) -> Strategy:
    in_python = callable(strategy) and not isinstance(strategy, Strategy)
    table = table_of(game, "a strategy written in Python" if in_python else None)
    game.check_objective(objective)
    if isinstance(strategy, tuple | list):
        if len(strategy) != 2:
            raise Refusal(f"Give one strategy, or one for each of two seats, not {len(strategy)}.")
        first, second = (for_seat(game, one, objective, seat) for seat, one in enumerate(strategy))
        return Strategy(" against ".join(map(strategy_name, strategy)), game, first + second)
    if isinstance(strategy, pd.DataFrame):
        return _from_frame(game, strategy)
    if isinstance(strategy, Strategy):
        if strategy.rules != game:
            renamed = dict(zip(strategy.rules.columns[:3], game.columns, strict=False))
            how = "" if strategy.rules.columns == game.columns else f".rename(columns={renamed})"
            raise Refusal(
                f"This strategy is for {strategy.rules}, not {game}. Pass the rules that made it; "
                f"or, if positions, rolls and moves are written alike, pass its .rows(){how}."
            )
        return strategy
    if callable(strategy):
        return Strategy(strategy_name(strategy), game, _ask(game, strategy, table.rivals > 1))
    if isinstance(getattr(strategy, "strategy", None), Strategy):
        raise Refusal(
            f"This is a {type(strategy).__name__}, and not a strategy: pass its .strategy."
        )
    one_of("strategy", strategy, ("optimal", "worst", "random", *game.strategies))
    if strategy == "random":
        odds = np.ones(len(table.target), np.int64)
    elif strategy in game.strategies:
        odds = passes.first_best(table, game.preference(strategy))
    else:
        best = best_play(game, aim_for(game, chosen(game, objective), worst=strategy == "worst"))
        if np.isinf(best.value[table.start]):
            defined(game, best.value, table.start)
        odds = best.odds()
    return Strategy(strategy, game, odds)


def for_seat(game: Rules, strategy: StrategyLike, objective: Objective | None, seat: int) -> Array:
    """A strategy's odds where it is this player's choice, and 0 elsewhere."""
    if game.players < 2:
        raise Refusal("This game has one player. Give one strategy, or give Game a `player`.")
    table = game.table
    own = (table.seat == seat)[table.owner]
    if callable(strategy) and not isinstance(strategy, Strategy):
        odds = Strategy("", game, _ask(game, strategy, own & (table.rivals > 1))).odds
    else:
        odds = as_strategy(game, strategy, objective).odds
    return odds * own[table.group]


def strategy_name(strategy: Any) -> str:
    if isinstance(strategy, Strategy | str):
        return getattr(strategy, "name", str(strategy))
    return getattr(strategy, "__name__", "function") if callable(strategy) else "rows"


def read_strategy(path: Source, box: ShutTheBox) -> Strategy:
    """The strategy in a table of moves.

    Forced moves, unplayable rolls and positions that it never reaches may be left out.

    path: a CSV or .xlsx file, by its path or open; or a DataFrame
    box: the rules, a `ShutTheBox(...)`

    >>> table = pd.DataFrame({"Open": ["123"], "Roll": [3], "Shut": ["1+2"]})
    >>> dl.read_strategy(table, dl.ShutTheBox(3))((1, 2, 3), 3)
    (1, 2)
    """
    name, odds = read_odds(path, box)
    return Strategy(name, box, odds)


def from_moves(game: Rules, moves: Array, name: str) -> Strategy:
    """Play the given moves, at equal odds where they are rivals."""
    odds = np.zeros(len(game.table.target), np.int64)
    odds[moves] = 1
    return Strategy(name, game, odds)


def mix(game: Rules, first: StrategyLike, second: StrategyLike, share: float = 0.5) -> Strategy:
    """The strategy that picks one of two others afresh at every choice.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    first: one strategy
    second: the other
    share: the chance to follow `first`, as a fraction whose denominator is at most a million

    >>> orchard = dl.Orchard()
    >>> round(dl.evaluate(orchard, dl.mix(orchard, "fullest", "emptiest")), 2)
    0.74
    """
    top, bottom = Fraction(proportion("share", share)).limit_denominator(10**6).as_integer_ratio()
    one, other = as_strategy(game, first), as_strategy(game, second)
    table = game.table
    one_total = table.group_sums(one.odds)
    other_total = table.group_sums(other.odds)
    if (one_total.astype(float) * other_total).max(initial=0) * bottom > 2**62:
        raise Refusal("This mixture of mixtures is too fine to hold. Use rounder shares.")
    if top in (0, bottom):
        return one if top else other
    odds = top * one.odds * other_total[table.group]
    odds += (bottom - top) * other.odds * one_total[table.group]
    return Strategy(f"{top}/{bottom} {one.name}, else {other.name}", game, _reduced(game, odds))


def _reduced(game: Rules, odds: Array) -> Array:
    table = game.table
    return odds // np.maximum(np.gcd.reduceat(odds, table.first_move[:-1]), 1)[table.group]


def _from_frame(game: Rules, rows: pd.DataFrame) -> Strategy:
    """Rows of the game space, or of one like it; or for a box, a table like those in files."""
    table = game.table
    if "InPlay" in rows:
        rows = rows[read_flags(rows.InPlay)]
    moves = find_moves(game, rows)
    known = moves >= 0
    is_ours = ("StrategyNum" in rows and known.all()) or ("Probability" in rows and known.any())
    if isinstance(game, ShutTheBox) and not is_ours:
        return read_strategy(rows, game)
    if not known.any() and (len(rows) or game.columns[2] not in rows):
        raise Refusal(
            f"These are not rows of {game}'s game space. Give the columns "
            f"{', '.join(game.columns[:3])}, as a strategy's .rows() does, or pass a function."
        )
    if "Probability" in rows or "StrategyNum" not in rows:  # else rivals get equal odds
        _check_shares(game, rows, moves)
    odds = np.zeros(len(table.target), np.int64)
    np.add.at(odds, moves[known], _odds(rows)[known] if "Probability" in rows else 1)
    # To the game space, a move among rivals that all win is forced.
    odds[table.first_move[:-1][table.all_win & (table.group_sums(odds) == 0)]] = 1
    return Strategy("rows", game, _reduced(game, odds))


def _check_shares(game: Rules, rows: pd.DataFrame, moves: Array) -> None:
    """A situation has one move, or moves whose Probability adds up to 1."""
    known = np.flatnonzero(moves >= 0)
    if "Probability" not in rows:  # a row that is only repeated does no harm
        known = known[np.unique(moves[known], return_index=True)[1]]
    groups = game.table.group[moves[known]]
    shares = (
        pd.to_numeric(rows.Probability).to_numpy(float)[known] if "Probability" in rows else None
    )
    totals = np.bincount(groups, shares)[groups]
    # People round. But where some rows are not this game's, what is missing may be one of those.
    rounding = 0.05 if (moves >= 0).all() else 1e-9
    if len(wrong := np.flatnonzero(abs(totals - 1) > rounding)):
        group = groups[wrong[0]]
        position, roll, _ = game.situation(int(group))
        which = listed(rows.index[known[groups == group]], str)
        if totals[wrong[0]] > 1:
            raise Refusal(
                f"The rows {which} all give a move at {position} for the roll {roll!r}. "
                "Keep one, or give them a Probability that adds up to 1."
            )
        raise Refusal(
            f"At {position} for the roll {roll!r}, the Probability of the legal moves (rows "
            f"{which}) adds up to {totals[wrong[0]]:.6g}, and not to 1. Restore the missing move. "
            'If it is named like "None" or "", read the file with keep_default_na=False.'
        )


def _odds(rows: pd.DataFrame) -> Array:
    """Each row's Probability as a whole number."""
    shares = {p: as_fraction(proportion("A Probability", p)) for p in rows.Probability.unique()}
    scale = min(lcm(*(share.denominator for share in shares.values())), 2**52)
    odds = rows.Probability.map({p: round(s * scale) for p, s in shares.items()})
    return odds.to_numpy(np.int64)


def _ask(game: Rules, choose: Chooser, asked: Array) -> Array:
    """Put the groups that are to be `asked` to a user's function, and some of them again."""
    need_signature("A strategy", choose, "position", "roll", "moves")
    groups = np.flatnonzero(asked)
    some = groups[:: len(groups) // MOST_ASKED_AGAIN + 1]
    again = np.tile(some, FEWEST_ASKED_AGAIN // (len(some) + 1) + 1)
    remedy = 'use "random", or dl.mix two strategies'
    odds = np.zeros(len(game.table.target), np.int64)
    with without_chance("The strategy", remedy):
        odds[_answers(game, choose, groups)] = 1
    changed = again[odds[_answers(game, choose, again)] == 0]
    if len(changed):
        position, roll, _ = game.situation(changed[0])
        raise Refusal(
            f"The strategy gave two answers at {position} for the roll {roll!r}. A function "
            f"cannot be random or have a memory: {remedy}."
        )
    return odds


def _answers(game: Rules, choose: Chooser, groups: Array) -> Array:
    """The table's move that the function chooses in each group."""
    as_move = game.as_move
    places = []
    for position, roll, moves in zip(*game.situations(groups), strict=True):
        move = as_move(choose(position, roll, moves))
        if move not in moves:
            raise Refusal(
                f"The strategy chose {move!r} at {position} for the roll {roll!r}. "
                f"The legal moves are: {listed(moves)}."
            )
        places.append(moves.index(move))
    return game.table.first_move[groups] + np.array(places, np.int64)
