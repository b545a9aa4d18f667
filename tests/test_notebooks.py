"""The committed notebooks themselves. nbval reruns them; these tests keep that check honest."""

import re
import subprocess
import sys

import nbformat
import papermill
import pytest
from helpers import ROOT

from dicelab.study import catalogue

every_notebook = pytest.mark.parametrize("name", catalogue.NOTEBOOKS)


def code_cells(name):
    cells = nbformat.read(catalogue.path_of(name), as_version=4).cells
    return [cell for cell in cells if cell.cell_type == "code"]


def test_the_catalogue_lists_every_notebook():
    found = [
        p.stem for p in ROOT.glob("notebooks/**/*.ipynb") if ".ipynb_checkpoints" not in p.parts
    ]
    assert sorted(found) == sorted(catalogue.NOTEBOOKS)


@every_notebook
def test_it_is_stored_with_the_outputs_of_one_clean_run(name):
    cells = code_cells(name)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        if re.search(r"^(say|print|plt\.show|tidy|run\.scorecard)\(", cell.source, re.MULTILINE):
            assert cell.outputs, cell.source
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)
    assert any(cell.outputs and not cell.metadata.get("tags") for cell in cells)
    assert not re.search(
        r"/(home|root|tmp|Users)/\w+/", re.sub(r"'image/png': '.*?'", "", str(cells))
    )


@every_notebook
def test_papermill_can_list_every_parameter(name):
    assert list(papermill.inspect_notebook(catalogue.path_of(name))) == list(
        catalogue.defaults(name)
    )


def test_links_lead_somewhere():
    for path in (
        *ROOT.glob("*.md"),
        *ROOT.glob("d*/*.md"),
        *map(catalogue.path_of, catalogue.NOTEBOOKS),
    ):
        for link in re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)[)#]", path.read_text("utf-8")):
            assert (path.parent / link).exists(), f"{path.name}: {link}"


def test_nbval_fails_on_a_wrong_stored_result(tmp_path):
    stored = catalogue.path_of("1_game_space").read_text("utf-8")
    assert stored.count("**506 states**") == 1
    (tmp_path / "wrong.ipynb").write_text(
        stored.replace("**506 states**", "**507 states**"), "utf-8"
    )
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "wrong.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "1 failed" in done.stdout and "507 states" in done.stdout
