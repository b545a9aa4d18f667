"""What `Run` finds out from inside a kernel: which notebook is running, and its parameters."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from dicelab.checks import Refusal, did_you_mean
from dicelab.study import brief, catalogue
from dicelab.study.parameters import as_python, assignments, check_commas, defaults, read_cell
from dicelab.study.source import Notebook, read
from dicelab.study.values import clean
from dicelab.study.watcher import FROM_THE_TOP

Values = dict[str, Any]


def running_notebook(name: str) -> Notebook:
    if told := brief.current():
        return Notebook(told["file"], told["text"])
    session = Path(Path(os.environ.get("JPY_SESSION_NAME", "")).name)
    for path in session, Path(f"{name}.ipynb"):
        if path.is_file() and read(path).saves_as == name:
            return read(path)
    if name in catalogue.listed():
        return read(catalogue.path_of(name))
    for path in session, Path(f"{name}.ipynb"):  # the name given to Run may not be saved yet
        if path.is_file():
            return read(path)
    raise Refusal(f"There is no notebook {name}.ipynb here. Save this one, and give Run its name.")


def parameters(shell: Any, notebook: Notebook) -> tuple[Values, Values]:
    """The parameters' variables; and, cleaned, those that papermill set or that have limits."""
    saved, limits = notebook.parameters, notebook.declared.get("limits", {})
    typing = shell.parent_header["content"].get("allow_stdin")  # not so under papermill
    own, set_in, injected = saved, dict[str, str](), set[str]()
    for cell in shell.history_manager.input_hist_raw:
        names = set[str]()
        with suppress(SyntaxError):
            names = {name for name, *_ in assignments(as_python(cell))}
        set_in |= dict.fromkeys(names, cell)
        injected -= names
        # A cell that sets nearly all of them is the parameters cell, with any unsaved edits.
        is_edit = len(names & saved.keys()) > max(len(saved) / 2, len(saved) - 2)
        is_headed = cell.startswith("# Parameters\n") and cell not in notebook.sources("code")
        if is_headed and not (typing and is_edit):  # papermill heads its cell so
            injected |= names
        elif is_edit:
            own = read_cell(cell, limits) | {name: saved[name] for name in saved.keys() & limits}
    if missing := [name for name in own if name not in shell.user_ns]:
        raise Refusal(f"The parameter {missing[0]} is not set: {FROM_THE_TOP}")
    own = {name: kind for name, kind in (saved | own).items() if name in shell.user_ns}
    values = {name: shell.user_ns[name] for name in own}

    if brief.current():  # the command has read its values already
        injected = set()
    elif not typing:
        _check_injected(injected, values, notebook)
    cleaned = {}
    for name in own:
        check_commas(set_in.get(name, ""), [name])
        count = own[name].kind is int and isinstance(values[name], float) and not values[name] % 1
        if name in injected or name in limits or count:
            cleaned[name] = clean(name, values[name], own[name])
    return values, cleaned


def _check_injected(names: set[str], values: Values, notebook: Notebook) -> None:
    """papermill only warns of a name that the notebook lacks, and reads 100.000 as 100.0."""
    for name in sorted(names):
        value, usual = values.get(name), defaults(notebook.cell).get(name)
        if name not in values and (catalogue.owners(name) or did_you_mean(name, values, 0.7)):
            catalogue.refuse_unknown(name, values)
        if type(value) is float and value < 1000 and type(usual) is int and usual >= 1000:
            raise Refusal(
                f"{name} came as {value}, which may have been {value:.0f}.000. "
                "Write it without a point."
            )
