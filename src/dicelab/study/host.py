"""What `Run` finds out from its host, which may be a kernel, terminal IPython or a script."""

import os
import sys
from pathlib import Path
from typing import Any

from IPython.core.getipython import get_ipython

from dicelab import brief
from dicelab.refusals import Refusal, did_you_mean
from dicelab.study.ipynb import catalogue
from dicelab.study.ipynb.notebook import Notebook, read
from dicelab.study.ipynb.parameters import defaults, times_set
from dicelab.study.ipynb.values import clean

Values = dict[str, Any]


def variables() -> Values:
    """The globals of the main program, which in IPython are the cells'."""
    return vars(sys.modules["__main__"])


def in_a_kernel() -> bool:
    return hasattr(get_ipython(), "kernel")


def someone_is_typing() -> bool:
    """papermill and nbval tell the kernel that nobody is there to answer `input()`."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    return bool(request.get("content", {}).get("allow_stdin"))


def session_file() -> Path:
    """The open notebook, as VS Code or JupyterLab names it. JupyterLab works in its folder."""
    in_lab = Path(os.environ.get("JPY_SESSION_NAME", "")).name
    return Path(variables().get("__vsc_ipynb_file__") or in_lab)


def running_notebook(name: str) -> Notebook | None:
    """The notebook as it was saved; or else ours of that name."""
    if told := brief.current():
        return Notebook(told["file"], told["text"])
    nearby = [path for path in (session_file(), Path(f"{name}.ipynb")) if path.is_file()]
    for path in nearby:
        if read(path).saves_as == name:
            return read(path)
    if name in catalogue.listed():
        return read(catalogue.path_of(name))
    return read(nearby[0]) if nearby else None  # the name given to Run may not be saved yet


def parameters(notebook: Notebook) -> tuple[Values, Values]:
    """The parameters as they were typed; and, cleaned, those that need it."""
    own = notebook.parameters
    typed = {name: variables()[name] for name in own if name in variables()}
    if own and not typed and get_ipython():  # a script may open a Run just to read its folder
        first = next(iter(own))
        raise Refusal(
            f"The parameter {first} is not set, nor any other of {notebook.name}: run the notebook "
            f'from the top. If yours has other parameters, name them: Run("mine", {first}={first}).'
        )
    injected = set[str]()
    if _may_be_plain_papermill(notebook):
        injected, own_names = _names_set_so_far(notebook)
        if not someone_is_typing():
            _check_injected(injected, own_names | set(typed), typed, notebook)
    cleaned = {}
    for name, value in typed.items():
        is_count = own[name].kind is int and isinstance(value, float) and value.is_integer()
        if name in injected or own[name].limits or is_count:
            cleaned[name] = clean(name, value, own[name])
    return typed, cleaned


def _may_be_plain_papermill(notebook: Notebook) -> bool:
    """Whether papermill's cell of values may have run, without the command having read them."""
    if brief.current() or not in_a_kernel():
        return False
    # A person meets such a cell only by opening a notebook that papermill wrote.
    return notebook.had_injected or not someone_is_typing()


def _names_set_so_far(notebook: Notebook) -> tuple[set[str], set[str]]:
    """The names that papermill's cell was the last to set; and all that any other cell has set.

    We go through the cells that this kernel has run. papermill's is headed "# Parameters", and is
    not one of the notebook's own.
    """
    injected, own = set[str](), set[str]()
    shell: Any = get_ipython()
    for cell in shell.history_manager.input_hist_raw:
        try:
            names = set(times_set(cell))
        except SyntaxError:  # a typo, which set nothing
            continue
        if cell.startswith("# Parameters\n") and cell not in notebook.sources("code"):
            injected |= names
        else:
            injected -= names
            own |= names  # a copy of a notebook may have parameters that the original lacks
    return injected, own


def _check_injected(names: set[str], known: set[str], values: Values, notebook: Notebook) -> None:
    """papermill only warns of a name that the notebook lacks, and reads 100.000 as 100.0."""
    for name in sorted(names):
        if name not in known and (catalogue.owners(name) or did_you_mean(name, values, 0.7)):
            catalogue.refuse_unknown(name, values)
        value = values.get(name)
        usual = defaults(notebook.cell).get(name)
        if type(value) is float and value < 1000 and type(usual) is int and usual >= 1000:
            raise Refusal(
                f"{name} came as {value}, which may have been {value:.0f}.000. "
                "Write it without a point."
            )
