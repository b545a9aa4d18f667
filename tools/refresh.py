"""Rerun the notebooks with their defaults; store their outputs, and the run in data/.

Name some notebooks to refresh only those. `make data` refreshes all.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from dicelab.articles.replication import PARTS
from dicelab.files.places import SHIPPED
from dicelab.report.pages import executed_path, figures_of
from dicelab.runner.plan import find, make_plan, with_needs
from dicelab.runner.steps import NO_BARS, run_steps
from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue

PICTURES = {  # in docs/: a notebook, and a word in its figure's title
    "orchard.png": ("start_here", "-first-orchard"),
    "box.png": ("start_here", "-shut-the-box"),
    "reruns.png": ("5_audit", "-reruns-the-culled"),
    "learning.png": ("learning", "-counting-the-dice"),
}


def store(executed: Path, target: Path) -> None:
    """Keep the outputs, and drop what differs from run to run."""
    notebook = nbformat.read(executed, as_version=4)
    del notebook.metadata["papermill"]
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
        for data in (output.data for output in cell.get("outputs", ()) if "data" in output):
            if "text/markdown" in data:  # a link into the run folder, as JupyterLab would have it
                data["text/markdown"] = data["text/markdown"].replace("](../", "](../../runs/lab/")
    nbformat.write(notebook, target)


def refresh(names: list[str]) -> None:
    plan = make_plan(with_needs([one for name in names for one in find(name, SHIPPED)], {}), {})
    with TemporaryDirectory() as scratch:
        folder, parts = Folder(Path(scratch, "lab")), Folder(Path(scratch, "parts"))
        for step, seconds in run_steps(plan, folder, 1, NO_BARS):  # one at a time, for the timings
            print(f"{step.name}: {seconds:.0f} s", flush=True)
            store(executed_path(folder, step.name), step.notebook.path)
        for picture, (name, word) in PICTURES.items():
            for figure in figures_of(folder, name):
                if word in figure.name and figure.suffix == ".png":
                    shutil.copy(figure, SHIPPED / "docs" / picture)
        if set(PARTS) <= folder.steps().keys():
            parts.copy_from(folder, PARTS)
            shutil.copytree(parts.path, SHIPPED / "data", dirs_exist_ok=True)


if __name__ == "__main__":
    refresh(sys.argv[1:] or list(catalogue.listed()))
