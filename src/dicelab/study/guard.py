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
        self.look: Callable[[], str] = lambda: ""  # says what has changed, and what to do
        self.broken = ""  # the first such difference, even if it has been put back
        self.opened_with: Any = None
        self.cells: list[Cell] = []  # the saved notebook's, but for blank ones
        self.head = 0  # the queue is cells[head:]
        self.running: Any = None  # what IPython says of the running cell
        self.failed = False  # whether it has, or a cell inside it

    def watch(self, shell: Any, opened_with: Any, cells: list[Cell]) -> None:
        """A `Run` has opened, and a person is typing."""
        if self.opened_with is None:
            shell.events.register("pre_run_cell", self._before)
            shell.events.register("post_run_cell", self._after)
        elif opened_with != self.opened_with or self.broken or self.head < len(self.cells):
            self.cells = [cell for cell in cells if cell["source"].strip()]
            self.head = min(self._places(self.running), default=0)
        self.opened_with = opened_with
        self.broken = ""

    def objection(self) -> str:
        """How one of the rules is broken, and what to do; or nothing."""
        return self.broken or self.look() or self._skipped()

    def need_fresh(self, done: str) -> None:
        if objection := self.objection():
            raise Refusal(f"Nothing is {done}, as {objection}")

    def _skipped(self) -> str:
        queue = self.cells[self.head :]
        if not queue or any(place <= self.head for place in self._places(self.running)):
            return ""
        first_line = queue[0]["source"].strip().splitlines()[0]
        return (
            f"the cell that begins `{first_line}` has not run in its turn since the last change. "
            f"Save, and {FROM_THE_TOP}, mending or deleting any cell that fails. If that does not "
            "help, restart the kernel first."
        )

    def _places(self, info: Any) -> list[int]:
        """Where a cell stands in the file: by its id, or else wherever its text does."""
        for key, own in ("id", getattr(info, "cell_id", None)), ("source", info.raw_cell):
            if places := [n for n, cell in enumerate(self.cells) if own and cell.get(key) == own]:
                return places
        return []

    # A magic such as %%capture runs a cell inside the person's own. Only theirs is in the history.

    def _before(self, info: Any) -> None:
        if info.store_history:
            self.running = info
            self.failed = False

    def _after(self, result: Any) -> None:
        self.broken = self.broken or self.look()
        if not result or not result.success:
            self.failed = True
        elif not self.failed and self.head in self._places(result.info):
            self.head += 1


GUARD = Guard()
