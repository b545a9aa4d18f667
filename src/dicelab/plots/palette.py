"""The colours that the figures and the advisor share: Okabe and Ito's, and the pieces' own."""

BLUE, SKY, GREEN, YELLOW = "#0072b2", "#56b4e9", "#009e73", "#f0e442"
ORANGE, RED, PURPLE = "#e69f00", "#d55e00", "#cc79a7"
GREY, INK = "#888888", "#222222"
WOOD, DARK_WOOD, LEAF = "#f3dfb8", "#7a5c3e", "#dcebd0"

_FRUIT = [
    ("red", RED),
    ("green", GREEN),
    ("yellow", YELLOW),
    ("blue", BLUE),
    ("purple", PURPLE),
    ("orange", ORANGE),
]


def fruit(tree: int) -> tuple[str, str]:
    """The name and the colour of a tree's fruit.

    tree: its number, from 0

    >>> plots.fruit(0)[0]
    'red'
    """
    return _FRUIT[tree] if tree < len(_FRUIT) else (f"number {tree + 1}", GREY)
