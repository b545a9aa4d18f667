"""Keep track of which parameter values each name in a live kernel was made from.

A name is stale if any of them is not the value in the present `Run`. The watcher only watches: a
cell that reads a stale name gets a note, and `Run` asks before it saves or judges anything.
"""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from dicelab.study.statements import Statement, statements

Mark = tuple[str, str]  # a parameter's name, and its value as text
IN_FLUX = "?"  # the value of a parameter while a cell is changing it
FROM_THE_TOP = "run the notebook from the top."


def mark(name: str, value: Any) -> Mark:
    return name, repr(int(value) if isinstance(value, float) and value.is_integer() else value)


class Watcher:
    def __init__(self, shell: Any) -> None:
        self.shell, self.run = shell, None
        self.parameters: Collection[str] = ()
        self.accepted: set[Mark] = set()  # the present Run's values
        self.made_from: dict[str, set[Mark]] = {}
        self.calls_on: dict[str, set[str]] = {}  # the names that a function reads when it is called
        self.decorated: set[str] = set()  # with @cache or @njit, a function keeps what it has read
        self.borrowed: set[str] = set()  # parameters last set by a loop, not meant as a change
        # The running cell, and the variables before it. A magic can run one cell inside another.
        self.running = [(shell.history_manager.input_hist_raw[-1], dict[str, Any]())]
        shell.events.register("pre_run_cell", self._before)
        shell.events.register("post_run_cell", self._after)

    def follow(self, run: Any, parameters: Collection[str], accepted: set[Mark]) -> None:
        first = self.run is None
        self.run, self.parameters, self.accepted = run, parameters, accepted
        if first:  # the cells above `Run` ran unwatched
            for cell in self.shell.history_manager.input_hist_raw[:-1]:
                self._trace(cell, self.shell.user_ns, self.made_from)

    def objection(self) -> str:
        """Why the running cell should not save anything, if there is a reason."""
        now = self.shell.user_ns
        for name in self.parameters:
            if mark(name, now.get(name)) not in self.accepted and name not in self.borrowed:
                return f"{name} has changed since Run was opened"
        cell, before = self.running[-1] if self.running else ("", now)
        stale = self._trace(cell, before, dict(self.made_from))
        return f"{stale[0]} is not from the parameters that Run was opened with" if stale else ""

    def _before(self, info: Any) -> None:
        self.running.append((info.raw_cell, dict(self.shell.user_ns)))

    def _after(self, result: Any) -> None:
        if not self.running:  # an empty cell
            return
        cell, before = self.running.pop()
        ran = result is not None and result.success
        stale = self._trace(cell, before, self.made_from, ran)
        if (names := [name for name in stale if name not in self.parameters]) and ran:
            print(f"Note: {names[0]} was made with other parameters. To renew it, {FROM_THE_TOP}")

    def _trace(
        self, cell: str, before: dict[str, Any], made_from: dict[str, set[Mark]], ran: bool = True
    ) -> list[str]:
        """Follow a cell's statements, updating `made_from`. Returns the stale names it read."""
        now, stale, lines = self.shell.user_ns, list[str](), list[Statement]()
        unchanged = {name: value for name, value in before.items() if now.get(name) is value}
        with suppress(SyntaxError, RecursionError):
            lines = statements(cell, unchanged)
        for number, line in enumerate(lines):
            set_by_now = {name for earlier in lines[: number + 1] for name in earlier.sets}
            set_from_now = {name for later in lines[number:] for name in later.sets}
            read = dict[str, set[Mark]]()
            for name in self._with_calls(line.reads | (line.sets & line.mentions)):
                if name not in self.parameters:
                    own = made_from.get(name, set()) if name in now else set()
                    own = set() if name in line.sets - line.reads else own
                elif name in set_from_now:
                    in_flux = name in set_by_now
                    own = {(name, IN_FLUX) if in_flux else mark(name, before.get(name))}
                else:
                    own = {mark(name, now.get(name))}
                read[name] = own
            stale += [name for name in read if read[name] - self.accepted]
            marks = set[Mark]().union(*read.values())
            for name in self.decorated & read.keys():  # its cache now holds what this call read
                made_from[name] = {kept for one in self._with_calls({name}) for kept in read[one]}
            for name in line.sets:
                # A cell that failed, or an `if`, may have left the old value in place.
                if (ran and name in line.surely_sets) or now.get(name) is not before.get(name):
                    self._note(name, line)
                    made_from[name] = self.accepted if now.get(name) is self.run else marks
            for name in line.alters:
                if isinstance(now.get(name), Collection):
                    made_from[name] = made_from.get(name, set()) | marks
        return stale

    def _note(self, name: str, line: Statement) -> None:
        self.calls_on[name] = line.reads_later if callable(self.shell.user_ns.get(name)) else set()
        self.decorated.discard(name)
        self.borrowed.discard(name)
        if getattr(line.node, "decorator_list", None):
            self.decorated.add(name)
        if isinstance(line.node, ast.For):
            self.borrowed.add(name)

    def _with_calls(self, names: set[str]) -> Iterator[str]:
        """The names, and all that the functions among them read."""
        waiting, seen = sorted(names, reverse=True), set(names)
        while waiting:
            yield (name := waiting.pop())
            waiting += sorted(self.calls_on.get(name, set()) - seen)
            seen.update(waiting)


watcher_of = cache(Watcher)
