"""A notebook outside a live kernel: as a script, in terminal IPython, and as a copy."""

import os
import subprocess
import sys

import nbformat
import pytest
from helpers import notebook

from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue


def python(folder, *arguments):
    env = os.environ | {"DICELAB_RUN_DIR": str(folder), "MPLBACKEND": "Agg"}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_tiles(name, tiles):
    stored = nbformat.read(catalogue.path_of(name), 4)
    stored.cells[1].source = stored.cells[1].source.replace("tiles: int = 9", f"tiles = {tiles}")
    return stored


def test_a_script_saves_results_for_its_own_parameters(tmp_path):
    cells = with_tiles("1_game_space", 5).cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    (tmp_path / "exported.py").write_text(code, "utf-8")
    assert "Tiles 1 to 5" in python(tmp_path, "exported.py")
    assert Folder(tmp_path).summary("1_game_space")["rules"]["tiles"] == 5


@pytest.mark.slow
def test_terminal_ipython(tmp_path):
    nbformat.write(with_tiles("1_game_space", 5), tmp_path / "copy.ipynb")
    assert "Tiles 1 to 5" in python(tmp_path, "-m", "IPython", "-c", "%run copy.ipynb")
    assert Folder(tmp_path).summary("1_game_space")["rules"]["tiles"] == 5


@pytest.mark.slow
def test_a_copy_of_the_template_may_have_other_parameters(tmp_path):
    code = "from dicelab.study import Run\nRun('your_own_game').save({'twice': 2 * tiles})"
    notebook(tmp_path / "copy.ipynb", "tiles = 3\nseed = 1", code)
    python(
        tmp_path,
        "-m",
        "papermill",
        "-k",
        "python3",
        "-l",
        "python",
        "copy.ipynb",
        "out.ipynb",
        "-p",
        "tiles",
        4,
    )
    assert Folder(tmp_path).summary("your_own_game")["figures"] == {"twice": 8}
