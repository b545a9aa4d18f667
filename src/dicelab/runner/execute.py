"""Execute one notebook with papermill, on a kernel that is ours and does not outlive us."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager

from dicelab.runner.plan import Step


class NotebookFailed(Exception):
    """Says which notebook failed, and why, in one line."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{name} failed: {' '.join(cause.split())[:500]}")
        self.name = name


def execute(
    step: Step,
    out: Path,
    env: dict[str, str],
    cwd: Path | None = None,
    abandoned: Callable[[], bool] = lambda: False,
    progress: bool = False,
) -> None:
    """Save the executed notebook, or as much as ran, to `out`. Stop if `abandoned()` says so."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    kernels: list[Any] = []
    environment = os.environ | env | ({} if progress else {"TQDM_DISABLE": "1"})
    environment.pop("MPLBACKEND", None)  # any other backend drops the figures

    class Manager(AsyncKernelManager):
        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            # With no folders to search, "python3" can only be this very interpreter.
            self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
            if os.name == "posix":  # kernels that start together can race for a TCP port
                self.transport, self.ip = "ipc", str(Path(sockets, "kernel"))
            kernels.append(self)
            quiet = subprocess.DEVNULL
            await super().start_kernel(
                **options | {"env": environment, "cwd": cwd, "stdout": quiet, "stderr": quiet}
            )

    def run() -> None:
        papermill.execute_notebook(
            nbformat.reads(step.source, as_version=4),
            str(out).replace("{", "{{").replace("}", "}}"),  # papermill formats the path
            parameters=step.injected,
            kernel_name="python3",
            kernel_manager_class=Manager,
            progress_bar=False,
            stderr_file=sys.stderr if progress else None,  # the notebook's own progress bars
        )

    out.parent.mkdir(parents=True, exist_ok=True)
    short = "/tmp" if os.access("/tmp", os.W_OK) else None  # a socket's path has 100 bytes at most
    # papermill runs on a thread of its own, so that Ctrl-C comes here and not to its handlers.
    with TemporaryDirectory(dir=short) as sockets, ThreadPoolExecutor(1) as thread:
        job = thread.submit(run)
        try:
            while wait([job], timeout=0.1).not_done:
                if abandoned():
                    raise KeyboardInterrupt
        finally:
            while wait([job], timeout=0.1).not_done:
                for kernel in kernels:
                    if process := getattr(kernel.provisioner, "process", None):
                        process.kill()
    error = job.exception()
    if isinstance(error, papermill.PapermillExecutionError):
        cause = f"{error.ename}: {error.evalue or 'a check did not hold'}"
        raise NotebookFailed(step.name, f"cell {error.exec_count}: {cause}")
    if error:
        raise NotebookFailed(step.name, f"{type(error).__name__}: {error}")
