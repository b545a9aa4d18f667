"""Rerun the notebooks with their defaults; store their outputs, and the run in data/.

Name some notebooks to refresh only those. `make data` refreshes all.
"""

import shutil
import sys
from base64 import b64decode
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from dicelab.runner.plan import make_plan
from dicelab.runner.report import executed_path
from dicelab.runner.run import run_step
from dicelab.study import catalogue
from dicelab.study.folder import Folder

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def store(executed: Path, target: Path) -> None:
    """Keep the outputs, and drop what differs from run to run."""
    notebook = nbformat.read(executed, as_version=4)
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    nbformat.write(notebook, target)


def save_readme_figure() -> None:
    cells = nbformat.read(catalogue.path_of("5_audit"), as_version=4).cells
    (output,) = next(cell for cell in cells if "plots.histograms" in cell.source).outputs
    (catalogue.SHIPPED / "docs/reruns.png").write_bytes(b64decode(output.data["image/png"]))


def refresh(names: list[str]) -> None:
    steps = {step.name: step for name in names for step in make_plan(name, {})}
    with TemporaryDirectory() as scratch:
        folder, parts = Folder(Path(scratch, "lab")), Folder(Path(scratch, "parts"))
        for step in steps.values():
            print(step.name, flush=True)
            run_step(step, folder)
            store(executed_path(folder, step.name), catalogue.path_of(step.name))
        if "5_audit" in steps:
            save_readme_figure()
        if set(catalogue.PARTS) <= set(steps):
            parts.copy_parts(folder)
            shutil.copytree(parts.path, catalogue.SHIPPED / "data", dirs_exist_ok=True)


if __name__ == "__main__":
    refresh(sys.argv[1:] or list(catalogue.NOTEBOOKS))
