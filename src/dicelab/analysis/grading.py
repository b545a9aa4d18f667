"""Split the results of played games into the luck of the rolls and the cost of the moves."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from dicelab.analysis import goals
from dicelab.analysis.audit import judge
from dicelab.analysis.cells import Codes, none_if_empty, written
from dicelab.analysis.space import describe_moves
from dicelab.engines import passes
from dicelab.files.log_file import read_log
from dicelab.files.sheets import Source, opened
from dicelab.games.shut_the_box import ShutTheBox
from dicelab.refusals import Refusal, listed
from dicelab.rules import Objective, Rules, table_of
from dicelab.table import Array

EMPTY = None, ""


def grade(game: Rules, log: Source, objective: Objective | None = None) -> pd.DataFrame:
    """The log, with each row's Best move, the Cost of the one made, and the Luck of its roll.

    Both are from the side of whoever moves. For a win chance, a game's result is its opening
    value, plus all its Luck, less all its Cost. A game that was not finished has no Luck.

    game: the rules: `Orchard(...)`, `ShutTheBox(...)` or a `Game`
    log: rows from `play`; or for a box, a file or a DataFrame with Roll and Shut
    objective: what is played for, such as "win" or "points"; by default the game's own

    >>> log = pd.DataFrame({"Roll": [9, 2, 2], "Shut": ["4+5", "2", ""]})
    >>> dl.grade(dl.ShutTheBox(), log).Best[0]
    (9,)
    """
    objective = goals.chosen(game, objective)
    table = table_of(game)
    aim = goals.aim_for(game, objective)
    with opened(log) as (_, source):
        rows, headings = _read(game, source)
        if "Player" in rows:  # each goes by the first spelling of their name
            names = rows.Player.map(lambda name: " ".join(str(name).casefold().split()))
            rows = rows.assign(Player=rows.Player.groupby(names).transform("first"))
        moves, games = _follow(game, rows, headings)
    best, cost, value = judge(game, objective, moves)
    here = table.source[moves]
    luck = value[table.target[best]] - value[here]
    if objective == "rolls" and "Rolls" in rows:  # the throws just made are part of the result
        luck += (rows.Rolls - rows.Rolls.groupby(games).shift(fill_value=0)).to_numpy(float)
    elif objective == "rolls":
        luck += table.thrown[here]
    # Without its last roll, a lost game would keep all the luck that it had until then.
    finished = games[table.ended[table.landing[table.target[moves]]]]
    luck = np.where(np.isin(games, finished), luck * passes.signs(table, aim.sign)[here], np.nan)

    keeps_index = isinstance(log, pd.DataFrame) and len(log) == len(rows)
    graded = rows.set_axis(log.index if keeps_index else range(len(rows))).copy()  # type: ignore[union-attr]
    if len(headings) < 3:
        positions = describe_moves(game, moves)[game.columns[0]]
        graded.insert(graded.columns.get_loc(headings[0]), game.columns[0], positions)
    if "Game" not in graded:
        graded.insert(0, "Game", pd.factorize(games)[0] + 1)
    named = describe_moves(game, best)[game.columns[2]]
    graded = graded.assign(Best=named, Cost=cost, Luck=luck)
    graded.attrs.update(rules=repr(game), aim=goals.describe_aim(objective))
    return graded


def _read(game: Rules, source: Any) -> tuple[pd.DataFrame, list[str]]:
    """The rows, by their numbers, and the headings of any position, the roll and the move."""
    position, roll, move, _ = game.columns
    is_frame = isinstance(source, pd.DataFrame) and {roll, move} <= set(source)
    if isinstance(game, ShutTheBox):
        as_played = is_frame and position in source
        if not as_played or not all(isinstance(cell, tuple) for cell in source[position]):
            return read_log(source, game)
    elif not is_frame:
        raise Refusal(
            f"a log of this game is a DataFrame with {roll} and {move}, as from dl.play. "
            "Read a file with pd.read_csv first."
        )
    headings = [name for name in (position, roll, move) if name in source]
    return source.set_axis(range(1, len(source) + 1)), headings


def _follow(game: Rules, rows: pd.DataFrame, headings: list[str]) -> tuple[Array, Array]:
    """Play the log through. Returns the table's move for each row, and a number for its game."""
    table = game.table
    opening = int(table.landing[table.start])

    @cache
    def step(here: int, *said: Any) -> tuple[int, int]:
        *position, roll, move = said
        if table.ended[here]:
            raise Refusal("its game was over already. Give each game a number of its own.")
        if position:
            _check_position(game, here, position[0])
        made = _find_move(game, here, roll, move)
        return made, int(table.landing[table.target[made]])

    labelled = "Game" in rows
    labels = list(map(none_if_empty, rows.Game.tolist())) if labelled else [None] * len(rows)
    is_empty = [label in EMPTY for label in labels]
    if any(is_empty) and not all(is_empty):
        raise Refusal(f"row {rows.index[is_empty.index(True)]}: its Game is empty. Fill it in.")
    # A game belongs to one player, unless it is for two, or for a team.
    is_solo = "Player" in rows and game.players == 1 and not game.is_for_a_team
    players = map(none_if_empty, rows.Player.tolist()) if is_solo else [None] * len(rows)
    columns = [map(none_if_empty, rows[name].tolist()) for name in headings]
    reached = dict[Any, tuple[int, Any, int]]()  # each game's first row, player and position
    moves = []
    games = []
    for number, label, who, *position, roll, move in zip(
        rows.index, labels, players, *columns, strict=True
    ):
        began, player, here = reached.get(label, (number, who, opening))
        is_another = who not in (player, None)
        if is_another and player in EMPTY and not table.ended[here]:
            raise Refusal(f"row {began}: its Player is empty. Fill it in.")
        if not labelled and (table.ended[here] or is_another):
            began, player, here = number, who, opening
        elif is_another:
            raise Refusal(
                f"row {number}: game {label} is {player}'s, and this row is {who}'s. A game "
                "belongs to one player, so mend the name, or give each game a number of its own."
            )
        try:
            made, after = step(here, *position, game.as_roll(roll), game.as_move(move))
        except (Refusal, TypeError) as error:
            raise Refusal(f"row {number}: {error}") from None
        reached[label] = began, player, after
        moves.append(made)
        games.append(began)
    return np.array(moves, np.int64), np.array(games, np.int64)


def _check_position(game: Rules, here: int, said: Any) -> None:
    standing = game.position(here)
    if said == standing or written(said) == written(standing):
        return
    if not isinstance(said, str):
        if game.table.label[game.locate(said)] == game.table.label[here]:
            return
        said = game.show_position(said)
    raise Refusal(
        f"the game stands at {game.show_position(standing)}, not {said}. "
        "Correct this row or the one before, or add a row that is missing."
    )


def _find_move(game: Rules, here: int, roll: Any, move: Any) -> int:
    table = game.table
    groups = {game.read_roll(int(table.roll[group])): group for group in table.groups(here)}
    group = Codes(groups).find(roll)
    if group is not None:
        rivals = {game.read_move(int(table.action[one])): one for one in table.moves(group)}
        made = Codes(rivals).find(move)
        if made is not None:
            return made

    shown = game.show_position(game.position(here))
    if group is None and list(groups) == [None]:
        raise Refusal(f"at {shown} a choice comes before the roll. Add a row for it, with no roll.")
    if group is None:
        remedy = "If it changed nothing, leave its row out." if table.wasted[here] else ""
        raise Refusal(
            f"at {shown} the roll {roll!r} gives no move. {remedy or 'Check it, and the rules.'}"
        )
    if move in (None, ()):
        fault = f"the move is empty, but at {shown} the roll {roll!r} can be played"
    else:
        fault = f"{game.show_move(move)} is illegal at {shown} for the roll {roll!r}"
    if list(rivals) in ([None], [()]):
        raise Refusal(f"{fault}. Leave the move empty.")
    raise Refusal(f"{fault}. Write one of: {listed(rivals, game.show_move)}.")
