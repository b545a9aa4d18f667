"""Execute one notebook with papermill, on a kernel that is ours and does not outlive us."""

import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from dicelab.study.ipynb.notebook import Notebook, has_tag
from dicelab.study.ipynb.parameters import source, times_set, with_values

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
PRELUDE = '__import__("dicelab.runner.kernel").runner.kernel.prepare(get_ipython())'
# Seconds. On a busy machine much output is slow to arrive, and the last of it may never come.
OUTPUT_WAIT = 30
for _name in "papermill", "blib2to3":  # we say what matters, once
    logging.getLogger(_name).setLevel(logging.CRITICAL)


def execute(
    notebook: Notebook,
    given: dict[str, Any],
    desk: Path,
    env: dict[str, str],
    cwd: Path,
    abandoned: Callable[[], bool],
) -> tuple[NotebookNode, str]:
    """The notebook with its outputs, as far as it got; and why it failed, if it did."""
    kernels = []
    replies = dict[int, Any]()  # the kernel's own word on each cell that failed, by its place
    executed = [_prepare(notebook, given)]

    class Manager(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # With no folders to search, "python3" can only be this very interpreter.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            if os.name == "posix":  # kernels that start together can race for a TCP port
                self.transport = "ipc"
                self.ip = str(desk / "kernel")
            kernels.append(self)
            options["extra_arguments"] += [f"--IPKernelApp.code_to_run={PRELUDE}"]
            options |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            await super().start_kernel(**options | {"env": env, "cwd": cwd})

    def note_error(cell_index: int, execute_reply: Any, **_: Any) -> None:
        replies[cell_index] = execute_reply["content"]

    # On a thread of its own, so that this one can watch, and Ctrl-C never reaches its handlers.
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(
            papermill.execute_notebook,
            executed[0],
            None,  # we write the result ourselves, whole and without paths
            {name: value for name, value in given.items() if _can_inject(value)},
            progress_bar=False,
            request_save_on_cell_execute=False,
            start_timeout=300,
            iopub_timeout=OUTPUT_WAIT,
            raise_on_iopub_timeout=False,
            stderr_file=_ProgressBars(),
            kernel_manager_class=Manager,
            on_notebook_start=lambda notebook: executed.append(notebook),
            on_cell_error=note_error,
        )
        while wait([job], timeout=0.05).not_done:
            if kernels and abandoned():
                _kill(getattr(kernels[0].provisioner, "process", None))
    result = executed[-1]
    result.cells = [c for c in result.cells if not has_tag(c, papermill.execute.ERROR_MARKER_TAG)]
    result.metadata.get("papermill", {}).update(input_path=notebook.path.name, output_path=None)
    return result, _failure(result, replies, job.exception())


def _prepare(notebook: Notebook, given: dict[str, Any]) -> NotebookNode:
    """The given values go into the parameters cell too, for whatever it derives from them."""
    stored = json.loads(notebook.text)
    waiting = dict(given)
    cells = [cell for cell in stored["cells"] if cell["cell_type"] == "code"]
    *earlier, last = tagged = [cell for cell in cells if has_tag(cell, "parameters")]
    for cell in tagged:
        cell["source"] = with_values(cell["source"], waiting)
        waiting = {name: waiting[name] for name in waiting.keys() - times_set(cell["source"])}
    for cell in earlier:  # papermill injects after the first such cell
        cell["metadata"]["tags"].remove("parameters")
    for name, value in given.items():
        if not _can_inject(value) and times_set(notebook.cell)[name] > 1:
            last["source"] += f"\n{name} = {source(value)}"
    for cell in cells:
        cell |= {"outputs": [], "execution_count": None}
    for number, cell in enumerate(stored["cells"]):
        cell["id"] = f"cell-{number}"
    stored["metadata"]["kernelspec"] = KERNEL
    return nbformat.from_dict(stored | {"nbformat": 4, "nbformat_minor": 5})


def _can_inject(value: Any) -> bool:
    """papermill would turn a path, a tuple or a dict's keys into text."""
    with suppress(TypeError):
        return json.loads(json.dumps(value)) == value
    return False


class _ProgressBars(StringIO):
    def write(self, text: str) -> int:
        return sys.stderr.write(text) if text.startswith("\r") and sys.stderr.isatty() else 0

    def flush(self) -> None:
        sys.stderr.flush()


def _kill(process: Any) -> None:
    if process and process.poll() is None:
        # If it has just died, Linux raises the one error, and macOS the other.
        with suppress(ProcessLookupError, PermissionError):
            if os.name == "posix":
                os.killpg(process.pid, signal.SIGKILL)  # with whatever the notebook has started
            else:
                process.kill()


def _failure(notebook: NotebookNode, replies: dict[int, Any], error: BaseException | None) -> str:
    """Any error in a cell is a failure, as for papermill. Unlike it, we count sys.exit() too.

    An error inside %%capture or %run is only among the outputs. A mistyped magic's, or one that was
    lost behind much printing, is only in the kernel's reply.
    """
    ran = {
        place: cell
        for place, cell in enumerate(notebook.cells)
        if cell.cell_type == "code"
        and cell.source.strip()
        and cell.metadata.get("papermill", {}).get("start_time")
    }
    for number, (place, cell) in enumerate(ran.items(), 1):
        shown = (output for output in cell.outputs if output.output_type == "error")
        fault = next(shown, replies.get(place))
        if fault and not has_tag(cell, "raises-exception"):
            said = fault["evalue"] if fault["evalue"] not in ("", "None") else "it gave no reason"
            kind = "" if fault["ename"] == "Refusal" else f"{fault['ename']}: "
            return f"cell {number}: {kind}{said}"
    if isinstance(error, DeadKernelError):
        return f"cell {len(ran)}: the kernel died. It may have run out of memory."
    expected = isinstance(error, papermill.PapermillExecutionError | None)  # "raises-exception"
    return "" if expected else f"{type(error).__name__}: {error}"
