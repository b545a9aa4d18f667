"""The Orchard advisor."""

from math import ceil, sqrt
from typing import Any

import ipywidgets as widgets

from dicelab import palette
from dicelab.advisor.parts import Advisor, menu, percent, points, replace_children, row, styled
from dicelab.exact import Solution
from dicelab.games.orchard import Orchard, Position

RAVEN = (
    '<svg width="46" height="34" viewBox="0 0 46 34"><path fill="#222" d="M0 28 12 17Q20 7 29 8'
    'Q32 0 38 4L39 11Q37 27 20 26Z"/><path fill="#e69f00" d="M37 5 46 8 38 10Z"/>'
    '<path stroke="#222" stroke-width="2" d="M22 25V34M28 24V34"/></svg>'
)


class OrchardAdvisor(Advisor):
    def __init__(self, orchard: Orchard) -> None:
        self.garden = styled(widgets.VBox(), "dl-garden")
        self.status = styled(widgets.HTML(), "dl-odds")
        super().__init__(
            orchard,
            {
                "trees": menu("Trees", range(1, 7), orchard.trees),
                "fruit": menu("Fruit a tree", range(1, 11), orchard.fruit),
                "raven": menu("Raven rolls to lose", range(1, 11), orchard.raven),
                "picks": menu("Picks a basket", range(1, 4), orchard.picks),
            },
        )
        self.board.children = self.garden, self.status

    def start(self, solution: Solution) -> None:
        assert isinstance(solution.rules, Orchard)
        self.solution, self.orchard = solution, solution.rules
        trees = range(self.orchard.trees)
        self.fruit = [self._slider("", self.orchard.fruit, "150px", "dl-fruit") for _ in trees]
        self.raven = self._slider("Raven rolls left", self.orchard.raven, "300px", "dl-raven")
        self.trees, self.path = [widgets.HTML() for _ in trees], widgets.HTML()
        columns = [widgets.VBox(pair) for pair in zip(self.trees, self.fruit, strict=True)]
        replace_children(self.garden, [row(*columns), row(self.raven, self.path)])
        self.show()

    def show(self, _: Any = None) -> None:
        position = Position(tuple(slider.value for slider in self.fruit), self.raven.value)
        best: list[int] = []
        if not any(position.fruit):
            self.status.value = "<b>All the fruit is picked: you win!</b>"
        elif not position.raven:
            self.status.value = "<b>The raven has arrived: the game is lost.</b>"
        else:
            chance = float(self.solution.value_at(position))
            advice = self.solution.advise(position, "basket")
            best = list(advice.Move[advice.Best])
            others = "".join(
                f" Picking {palette.fruit(tree)[0]} costs {points(cost)} points."
                for tree, cost in zip(advice.Move, advice.Cost, strict=True)
                if cost
            )
            self.status.value = (
                f"Win chance with best play: <b>{percent(chance)}</b>. "
                f"On a basket, pick <b>{' or '.join(palette.fruit(tree)[0] for tree in best)}</b>, "
                f"which makes it {percent(advice.Value[0])}.{others}"
            )
        size = 66 // ceil(sqrt(self.orchard.fruit)) - 3
        for tree, (picture, left) in enumerate(zip(self.trees, position.fruit, strict=True)):
            name, colour = palette.fruit(tree)
            one = f'<i style="width: {size}px; height: {size}px; background: {colour}"></i>'
            picture.value = (
                f'<div class="dl-crown{" dl-pick" * (tree in best)}">{one * left}</div>'
                f'<div class="dl-trunk"></div><center>{name}</center>'
            )
        self.path.value = f"{RAVEN} {'● ' * position.raven}"

    def _slider(self, label: str, most: int, width: str, name: str) -> widgets.IntSlider:
        slider = widgets.IntSlider(most, 0, most, description=label, layout={"width": width})
        slider.style.description_width = "initial"
        slider.observe(self.show, "value")
        return styled(slider, name)
