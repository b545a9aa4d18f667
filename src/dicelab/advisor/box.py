"""The Shut the Box advisor."""

from functools import partial

import ipywidgets as widgets
import numpy as np

from dicelab.advisor.parts import (
    ANY,
    Advisor,
    button,
    menu,
    percent,
    points,
    replace_children,
    row,
    styled,
)
from dicelab.advisor.record import Record
from dicelab.exact import Solution
from dicelab.games.shut_the_box import ShutTheBox, Tiles, spell

ONE_DIE = {
    "never": "never",
    "when the total is low": "low_sum",
    "when the high tiles are shut": "high_shut",
    "for the last tile, 1": "last_tile",
}
PIPS = {1: "4", 2: "26", 3: "246", 4: "0268", 5: "02468", 6: "023568"}  # places in a 3 by 3 grid


class BoxAdvisor(Advisor):
    def __init__(self, box: ShutTheBox) -> None:
        self.rng = np.random.default_rng()
        self.tiles, self.totals = row(), row()
        self.status = styled(widgets.HTML(), "dl-status")
        self.faces = widgets.HTML()
        self.roll_button = button("Roll", self.roll, "dl-roll")
        self.advice = styled(widgets.VBox(), "dl-advice")
        limits = sorted({1, 2, 3, 4, box.max_tiles_per_move or 1})
        super().__init__(
            box,
            {
                "tiles": menu("Tiles", range(1, 15), box.tiles),
                "dice": menu("Dice", range(1, 4), box.dice),
                "sides": menu("Sides", range(4, 13, 2), box.sides),
                "max_score_to_win": menu("Win at a total of", range(7), box.max_score_to_win),
                "max_tiles_per_move": widgets.Dropdown(
                    description="Tiles a move",
                    options=[(ANY, ANY), *((f"up to {most}", most) for most in limits)],
                ),
                "one_die": widgets.Dropdown(description="One die", options=list(ONE_DIE.items())),
                "one_die_optional": widgets.Checkbox(description="by choice", indent=False),
            },
        )
        new_game = button("New game", lambda: self.start(self.record.solution), "dl-new")
        dice = row(self.roll_button, new_game, self.faces)
        felt = styled(widgets.VBox([self.tiles, self.status, self.totals, dice]), "dl-board")
        self.board.children = felt, self.advice

    def start(self, solution: Solution) -> None:
        assert isinstance(solution.rules, ShutTheBox)
        self.box = solution.rules
        tiles, totals = range(1, self.box.tiles + 1), range(1, self.box.dice * self.box.sides + 1)
        replace_children(
            self.tiles, [button(str(t), partial(self.flip, t), "dl-tile") for t in tiles]
        )
        replace_children(
            self.totals, [button(str(t), partial(self.show, t), "dl-total") for t in totals]
        )
        self.record = Record(solution, tuple(tiles))
        self.show()

    def flip(self, tile: int) -> None:
        """Setting a tile by hand begins a new game from that position."""
        self.record = Record(self.record.solution, tuple(sorted({*self.record.open} ^ {tile})))
        self.show(self.total if self.total in self.record.totals else None)

    def roll(self) -> None:
        dice = self.record.totals[0]  # the lowest total is the number of dice
        faces = self.rng.integers(1, self.box.sides, dice, endpoint=True).tolist()
        self.show(sum(faces))
        self.faces.value = "".join(map(_die, faces))

    def play(self, total: int | None, move: Tiles | int) -> None:
        self.record.play(total, move)
        self.show()

    def show(self, total: int | None = None) -> None:
        """Redraw, with `total` on the dice if they have been thrown."""
        record, self.total = self.record, total
        for number, tile in enumerate(self.tiles.children, 1):
            (tile.remove_class if number in record.open else tile.add_class)("dl-shut")
        for number, key in enumerate(self.totals.children, 1):
            key.layout.display = None if number in record.totals else "none"
            (key.add_class if number == total else key.remove_class)("dl-chosen")
        self.roll_button.disabled, self.faces.value = not record.totals, ""

        chance = f"Win chance with best play: <b>{percent(record.chance)}</b>."
        if record.over:
            self.status.value = "<b>You win!</b>" if record.won else "<b>The game is lost.</b>"
            rows = [styled(widgets.HTML(_review(record)), "dl-review")] if record.turns else []
        elif not record.totals:
            self.status.value, rows = f"{chance} How many dice?", self._moves(None)
        elif total is None:
            self.status.value, rows = f"{chance} Roll, or click the total that you threw.", []
        else:
            rows = self._moves(total)
            if not self.record.advise(total).Move[0]:
                self.status.value = f"No open tiles make <b>{total}</b>."
            else:
                self.status.value = f"You rolled <b>{total}</b>. Choose a move below."
        replace_children(self.advice, rows)

    def _moves(self, total: int | None) -> list[widgets.HBox]:
        advice, rows = self.record.advise(total), []
        for move, value, cost, best, tie in advice.itertuples(index=False):
            verb = "Throw" if total is None else "Shut"
            label = f"{verb} {spell(move)}" if move else "End the game"
            play = button(label, partial(self.play, total, move), "dl-play")
            play.button_style = "primary" if best else ""
            verdict = (
                f"costs {points(cost)} points" if not best else "tied for best" if tie else "best"
            )
            width = 240 * value / (advice.Value[0] or 1)
            bar = f'<span class="dl-bar" style="width: {width:.0f}px"></span>'
            text = f"{bar}<b>{percent(value)}</b>, {verdict}" if move else ""
            rows.append(styled(row(play, widgets.HTML(text)), "dl-move"))
        return rows


def _die(face: int) -> str:
    places = [divmod(int(place), 3) for place in PIPS.get(face, "")]
    pips = "".join(f'<i style="grid-area: {y + 1} / {x + 1}"></i>' for y, x in places)
    return f'<span class="dl-die">{pips or f"<b>{face}</b>"}</span>'


def _review(record: Record) -> str:
    lines = [
        "<tr><th>Open</th><th>Roll</th><th>Luck</th><th>Your move</th><th>Its cost</th></tr>",
        *(
            f"<tr><td>{' '.join(map(str, turn.open))}</td><td>{turn.roll or ''}</td>"
            f"<td>{points(turn.luck, '+')}</td><td>{spell(turn.move)}</td>"
            + (f"<td>{points(turn.cost)} ({spell(turn.best)} was best)</td>" if turn.cost else "")
            + "</tr>"
            for turn in record.turns
        ),
    ]
    moves = (
        f"Your moves cost <b>{points(record.cost)}</b>." if record.cost else "Every move was best."
    )
    return (
        f"<p>You began at {percent(record.opening_chance)} and ended at {record.won:.0%}. "
        f"{'Good luck gave' if record.luck > 0 else 'Bad luck cost'} you "
        f"<b>{points(abs(record.luck))}</b> points. {moves}</p><table>{''.join(lines)}</table>"
    )
