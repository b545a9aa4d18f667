"""Execute one notebook, on a kernel that is ours and does not outlive us."""

import asyncio
import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from dicelab.runner.plan import Step
from dicelab.study.catalogue import INJECTED, has_tag

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
# Collecting garbage less often spares a sixth of the time, most of it during imports.
# exit() would end the kernel quietly, and must fail as sys.exit() does.
PRELUDE = """\
__import__("gc").set_threshold(50_000)
__import__("dicelab.study.pictures").study.pictures.install()
exit = quit = __import__("sys").exit
"""


def prepare(step: Step) -> NotebookNode:
    """The notebook with its parameters in place, as papermill would put them."""
    stored = json.loads(step.notebook.text)
    cells = stored["cells"]
    if step.injected:
        last = max(i for i, cell in enumerate(cells) if has_tag(cell, "parameters"))
        new = {"cell_type": "code", "source": step.cell(), "metadata": {"tags": [INJECTED]}}
        cells.insert(last + 1, new)
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"
        cell |= {"outputs": [], "execution_count": None} if cell["cell_type"] == "code" else {}
    metadata = stored["metadata"] | {"kernelspec": KERNEL}
    return nbformat.from_dict(stored | {"metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def execute(
    notebook: NotebookNode,
    desk: Path,
    env: dict[str, str],
    cwd: Path,
    abandoned: Callable[[], bool],
    progress: bool,
) -> str:
    """Fill in the outputs, as far as it gets. Returns why it failed, or nothing."""
    environment = os.environ | env | ({} if progress else {"TQDM_DISABLE": "1"})
    environment.pop("MPLBACKEND", None)  # any other backend drops the figures

    class Manager(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # With no folders to search, "python3" can only be this very interpreter.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            if os.name == "posix":  # kernels that start together can race for a TCP port
                self.transport, self.ip = "ipc", str(desk / "kernel")
            quiet = subprocess.DEVNULL
            await super().start_kernel(
                **options | {"env": environment, "cwd": cwd, "stdout": quiet, "stderr": quiet}
            )

    class Client(NotebookClient):
        def output(self, outs: Any, msg: Any, *where: Any) -> Any:
            text = msg["content"].get("text", "")
            if progress and msg["content"].get("name") == "stderr" and text.startswith("\r"):
                return print(text, end="", file=sys.stderr)  # a progress bar
            return super().output(outs, msg, *where)

    def begin(**_: Any) -> None:
        assert client.kc
        client.kc.execute(PRELUDE, silent=True, stop_on_error=False)

    log = logging.Logger("quiet", logging.CRITICAL + 1)
    client = Client(
        notebook,
        kernel_manager_class=Manager,
        on_notebook_start=begin,
        record_timing=False,
        startup_timeout=300,
        log=log,
    )
    # On a thread of its own, so that this one can watch, and Ctrl-C never reaches its handlers.
    with ThreadPoolExecutor(1) as thread:
        job = thread.submit(asyncio.run, client.async_execute())
        while wait([job], timeout=0.05).not_done:
            process = getattr(getattr(client.km, "provisioner", None), "process", None)
            if process and process.poll() is None and abandoned():
                with suppress(ProcessLookupError):  # with whatever the notebook has started
                    os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()
    error, number = job.exception(), client.code_cells_executed
    if isinstance(error, DeadKernelError):
        return f"cell {number}: the kernel died. It may have run out of memory."
    if isinstance(error, CellExecutionError):
        said = error.evalue if error.evalue not in ("", "None") else "it gave no reason"
        return f"cell {number}: {said if error.ename == 'Refusal' else f'{error.ename}: {said}'}"
    return f"{type(error).__name__}: {error}" if error else ""
