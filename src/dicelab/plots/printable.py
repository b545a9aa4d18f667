"""The printable Shut the Box card: one page, which fits both A4 and US Letter."""

from io import BytesIO
from textwrap import fill

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dicelab.analysis.card import RULES_OF_THUMB, Card, Line
from dicelab.analysis.exact import evaluate
from dicelab.games.shut_the_box import spell
from dicelab.plots.pieces import strip, tile

WIDTH, HEIGHT = 8.27, 11.0  # inches


def card_page(card: Card) -> Figure:
    """A card as a page to print.

    card: from `dl.make_card`

    >>> page = plots.card_page(dl.make_card(dl.ShutTheBox(5), 2))
    """
    box = card.rules
    page = Figure(figsize=(WIDTH, HEIGHT), facecolor="white")
    page.set_layout_engine("none")
    page.set_label("The card: a rule for Shut the Box, and its exceptions")

    def write(inches_down: float, text: str, size: float = 11, weight: str = "normal") -> None:
        page.text(0.08, 1 - inches_down / HEIGHT, text, size=size, weight=weight, va="top")

    won = f"won at {box.max_score_to_win} or less" if box.max_score_to_win else "shut them all"
    write(0.55, f"Shut the Box: {box.tiles} tiles, {won}", 20, "bold")
    write(1.05, fill(box.describe(), 95), 10)
    write(1.75, "The rule", 14, "bold")
    rule = RULES_OF_THUMB[card.rule]
    if card.one_die_up_to:
        rule += (
            f"\nWhen you may, throw one die if the open tiles total {card.one_die_up_to} or less."
        )
    elif card.one_die_up_to == 0:
        rule += "\nDo not take the single die."
    write(2.1, rule, 11.5)

    # Jupyter draws no figure that lacks axes, so these exist even if they stay empty.
    ax = page.add_axes((0.08, 1.65 / HEIGHT, 0.84, 5.95 / HEIGHT))
    ax.axis("off")
    if card.lines:
        write(2.8, "The exceptions", 14, "bold")
        write(
            3.13,
            "Find your roll, and use the first line that fits. If none does, follow the rule.",
            10,
        )
        _exceptions(ax, card)

    chance = float(evaluate(box, card.strategy))
    write(9.5, "Your exact chance to win", 14, "bold")
    for column, (label, value) in enumerate(
        {
            "the rule alone": chance - sum(line.gain for line in card.lines),
            "this card": chance,
            "perfect play": float(evaluate(box)),
        }.items()
    ):
        x = 0.08 + 0.29 * column
        weight = "bold" if label == "this card" else "normal"
        page.text(x, 0.85 / HEIGHT, f"{100 * value:#.4g}%", size=18, weight=weight)
        page.text(x, 0.6 / HEIGHT, label, size=11, weight=weight)
    return page


def card_files(page: Figure) -> dict[str, bytes]:
    """The contents of a PDF and a PNG file, by their names.

    page: from `card_page`

    >>> list(plots.card_files(plots.card_page(dl.make_card(dl.ShutTheBox(5), 2))))
    ['house_rules_card.pdf', 'house_rules_card.png']
    """
    files = {}
    # Without a date in it, the same card is the same file.
    for kind, metadata in ("pdf", {"CreationDate": None}), ("png", {"Software": None}):
        content = BytesIO()
        page.savefig(content, format=kind, dpi=150, metadata=metadata)
        files[f"house_rules_card.{kind}"] = content.getvalue()
    return files


def _exceptions(ax: Axes, card: Card) -> None:
    def roll(line: Line) -> int:
        return sum(line.move) if isinstance(line.move, tuple) else 0

    tiles = card.rules.tiles
    # One unit is one tile. Take the largest at which the lines fit both ways.
    unit = min(0.84 * WIDTH / (tiles + 8), 5.95 / (len(card.lines) + 2), 0.46)
    size = 27 * unit
    left = -2.6
    right = 0.84 * WIDTH / unit - 2.6
    keys = {"play": "shut these", "open": "must be open", "shut": "must be shut", "any": "either"}
    for column, (look, text) in enumerate(keys.items()):
        x = left + 0.5 + column * (right - left) / 4
        tile(ax, x, 0, "", look)
        ax.text(x + 0.7, 0, text, va="center", size=10)
    # Later lines override earlier ones, so they are printed first.
    newest_first = card.lines[::-1]
    for y, line in enumerate(sorted(newest_first, key=roll)):
        move = line.move if isinstance(line.move, tuple) else ()
        strip(ax, y + 1.4, tiles, {"play": move, "open": line.open, "shut": line.shut}, "any", size)
        when, what = (f"roll {roll(line)}", "shut") if move else ("if allowed", "take")
        ax.text(left, y + 1.4, when, va="center", size=size, weight="bold")
        ax.text(tiles + 0.9, y + 1.4, f"{what} {spell(line.move)}", va="center", size=size)
    ax.set(xlim=(left, right), ylim=(5.95 / unit - 0.6, -0.6))
