"""What is saved matches its parameters. Two rules see to that, and neither reads a cell's code.

1. A parameter keeps the value that `Run` opened with, and a file that it names keeps its contents.
2. After a change, every cell below `Run` runs again, in order. This rule is for a person who is
   typing, since papermill and nbval run each cell once anyway.

The guard never prints, and never stops a cell. Whatever saves or records a result asks it first.
"""

from collections.abc import Callable
from typing import Any

from dicelab.refusals import Refusal

FROM_THE_TOP = "run the notebook from the top"

Cell = dict[str, Any]


class Guard:
    def __init__(self) -> None:
        self.look: Callable[[], str] = lambda: ""  # says what differs now from when Run opened
        self.broken = ""  # the first such difference, even if it has been put back
        self.opened_with: Any = None
        self.cells: list[Cell] = []  # the saved notebook's, but for blank ones
        self.head = 0  # the queue is cells[head:]
        self.running: Any = None  # what IPython says of the running cell
        self.has_file = False

    def watch(self, shell: Any, opened_with: Any, cells: list[Cell], has_file: bool) -> None:
        """A `Run` has opened, and a person is typing."""
        if self.opened_with is None:
            shell.events.register("pre_run_cell", self._before)
            shell.events.register("post_run_cell", self._after)
        elif opened_with != self.opened_with or self.broken or self.head < len(self.cells):
            self.cells = [cell for cell in cells if cell["source"].strip()]
            self.head = min(self._places(self.running), default=0)
        self.opened_with = opened_with
        self.has_file = has_file
        self.broken = ""

    def change(self) -> str:
        """How the first rule is broken, and what to do; or nothing."""
        if difference := self.broken or self.look():
            return f"{difference}, and {FROM_THE_TOP}."
        return ""

    def need_fresh(self, done: str) -> None:
        if objection := self.change() or self._skipped():
            raise Refusal(f"Nothing is {done}, as {objection}")

    def _skipped(self) -> str:
        queue = self.cells[self.head :]
        if not queue or any(place <= self.head for place in self._places(self.running)):
            return ""
        first_line = queue[0]["source"].strip().splitlines()[0]
        remedy = f"Save, and {FROM_THE_TOP}, mending or deleting any cell that fails."
        return (
            f"the cell that begins `{first_line}` has not run in its turn since the last change. "
            + (remedy if self.has_file else f"Restart the kernel, and {FROM_THE_TOP}.")
        )

    def _places(self, info: Any) -> list[int]:
        """Where a cell stands in the file: by its id, or else wherever its text does."""
        for key, own in ("id", getattr(info, "cell_id", None)), ("source", info.raw_cell):
            if places := [n for n, cell in enumerate(self.cells) if own and cell.get(key) == own]:
                return places
        return []

    def _before(self, info: Any) -> None:
        self.running = info

    def _after(self, result: Any) -> None:
        self.broken = self.broken or self.look()
        if result and result.success and self.head in self._places(result.info):
            self.head += 1


GUARD = Guard()
