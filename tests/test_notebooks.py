"""The committed notebooks themselves. nbval reruns them; these tests keep that check honest."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter
from symtable import symtable

import nbformat
import papermill
import pytest
from helpers import ROOT
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel

from dicelab.articles.replication import PARTS
from dicelab.runner.lab import copy_notebooks
from dicelab.study.ipynb import catalogue
from dicelab.study.ipynb.notebook import read

REPLICATION = "1_strategies", "2_exact", *PARTS
every_notebook = pytest.mark.parametrize("name", catalogue.listed())


def code_cells(name):
    cells = nbformat.read(catalogue.path_of(name), as_version=4).cells
    return [cell for cell in cells if cell.cell_type == "code"]


def test_the_catalogue_lists_every_notebook():
    found = [
        p.stem for p in ROOT.glob("notebooks/**/*.ipynb") if ".ipynb_checkpoints" not in p.parts
    ]
    assert sorted(found) == sorted(catalogue.listed())


@every_notebook
def test_it_is_stored_with_the_outputs_of_one_clean_run(name):
    cells = code_cells(name)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        if re.search(r"^(say|print|plots\.\w+|tidy|run\.scorecard)\(", cell.source, re.MULTILINE):
            assert cell.outputs, cell.source
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)
    assert any(cell.outputs and not cell.metadata.get("tags") for cell in cells)
    assert not re.search(
        r"/(home|root|tmp|Users)/\w+/", re.sub(r"'image/png': '.*?'", "", str(cells))
    )


@every_notebook
def test_papermill_can_list_every_parameter(name):
    assert list(papermill.inspect_notebook(catalogue.path_of(name))) == list(
        read(catalogue.path_of(name)).parameters
    )


def test_links_lead_somewhere():
    link_target = r'(?:\]\(|<img src=")(?!https?:)([\w./-]+\.\w+)[)#"]'
    for path in (
        *ROOT.glob("*.md"),
        *ROOT.glob("d*/*.md"),
        *catalogue.listed().values(),
    ):
        for link in re.findall(link_target, path.read_text("utf-8")):
            assert "runs/lab" in link or (path.parent / link).exists(), f"{path.name}: {link}"


@every_notebook
def test_every_assertion_says_what_disagreed(name):
    trees = [ast.parse(cell.source) for cell in code_cells(name)]
    assert all(n.msg for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Assert))


class WithGenerators(ast.NodeTransformer):
    """From Python 3.12, `symtable` counts a comprehension's names as the cell's, unlike these."""

    def visit_ListComp(self, node):
        node = self.generic_visit(node)
        item = ast.Tuple([node.key, node.value]) if isinstance(node, ast.DictComp) else node.elt
        return ast.GeneratorExp(item, node.generators)

    visit_SetComp = visit_DictComp = visit_ListComp


def globals_read(scope):
    own = {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    return own.union(*map(globals_read, scope.get_children()))


@every_notebook
def test_a_name_that_cells_share_is_set_in_only_one(name):
    settings, shared = Counter(), set()
    for cell in code_cells(name):
        scope = symtable(ast.unparse(WithGenerators().visit(ast.parse(cell.source))), name, "exec")
        own = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_assigned()}
        settings.update(own)
        shared |= globals_read(scope) - own
    assert shared & set(settings) and not [one for one in shared if settings[one] > 1]


@pytest.mark.skipif(os.name != "posix", reason="needs socket files")
def test_nbvals_kernels_do_not_race_for_tcp_ports():
    kernel = RunningKernel(CURRENT_ENV_KERNEL_NAME)
    transport = kernel.kc.transport
    kernel.stop()
    assert transport == "ipc"


@pytest.mark.slow
def test_nbval_fails_on_a_wrong_result_title_or_chart(tmp_path):
    stored = catalogue.path_of("1_game_space").read_text("utf-8")
    changes = {
        "**8,599 rows**": "**8,600 rows**",
        "The rivals for a first roll of {": "Moves for {",
    }
    changes[", counts, "] = ", counts + 0.01, "  # the same labels, but other bars
    for old, new in changes.items():
        assert stored.count(old) == 1
        stored = stored.replace(old, new)
    (tmp_path / "wrong.ipynb").write_text(stored, "utf-8")
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "wrong.ipynb"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "3 failed" in done.stdout and "8,600 rows" in done.stdout


def test_the_scorecards_note_on_his_counts_is_what_which_test_found():
    shown = str([cell.outputs for cell in code_cells("which_test")])
    assert re.search(
        r"fits \*\*0\*\* at 5%, \*\*[34]\*\* at 9%.*with the join, it fits \*\*[34]", shown
    )


@every_notebook
def test_each_exercise_has_a_cell_to_work_in(name):
    cells = nbformat.read(catalogue.path_of(name), as_version=4).cells
    answers = [n for n, cell in enumerate(cells) if "<summary>Answer" in cell.source]
    assert len(answers) >= 2 or name not in REPLICATION
    assert all(cells[n - 1].cell_type == "code" for n in answers)
    assert all(cells[n].source.startswith("<details>") for n in answers)


@pytest.mark.parametrize("name", PARTS)
def test_few_checks_stand_in_the_lesson(name):
    code = "".join(cell.source for cell in code_cells(name))
    assert 1 <= len(re.findall(r"\b(check|verify\.\w+)\(", code)) <= 3


def test_links_lead_somewhere_in_a_copy_of_the_notebooks(tmp_path):
    copy_notebooks(tmp_path)
    links = [
        path.parent / link
        for path in tmp_path.rglob("*.ipynb")
        for link in re.findall(
            r"\]\((?!https?:|#|[./]*runs/)([\w./-]+\.\w+)\)", path.read_text("utf-8")
        )
    ]
    assert any(link.name == "helper.py" for link in links)
    assert not [link for link in links if not link.exists()]


def test_no_command_has_a_comment_that_zsh_or_cmd_would_take_for_arguments():
    pages = [path.read_text("utf-8") for path in (*ROOT.glob("*.md"), *ROOT.glob("d*/*.md"))]
    blocks = re.findall(r"(?s)```sh\n(.*?)```", "".join(pages))
    assert blocks and not [block for block in blocks if "#" in block]


@pytest.mark.parametrize("name", REPLICATION)
def test_the_replication_does_not_hand_its_work_to_the_package(name):
    assert not re.search(r"dl\.(tally|boost|cull)\(", "".join(c.source for c in code_cells(name)))
