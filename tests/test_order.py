"""No order of cells gives a wrong number: each notebook in a live kernel, as a student uses it."""

import os
import re

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

from dicelab.articles.run import PARTS
from dicelab.study import catalogue
from dicelab.study.folder import Folder

# For each notebook: small parameters, and a change to them.
CASES = {
    "1_game_space": ("tiles = 6", "tiles = 5"),
    "2_random_play": ("games = 200_000", "games = 1000"),
    "3_culling": ("boosts = [20, 100]", "alpha = 0.01; test = 'fisher'"),
    "4_final_run": ("games = 10_000", "games = 10; boost_to = 0"),
    "5_audit": ("reruns = 3", "reruns = 0"),
    "6_house_rules": ("tiles = 7; exceptions = 2", "tiles = 6; one_die = 'low_sum'"),
    "1_strategies": ("trees = 2; fruit = 2; games = 1000", "trees = 1; raven = 2"),
    "2_exact": ("trees = 2; fruit = 3", "picks = 2"),
    "your_own_game": ("goal = 12; games = 10_000", "goal = 10"),
    "variants": ("tiles = 5", "tiles = 4"),
    "match": ("tiles = 6; players = 3", "tiles = 5"),
    "why_fullest": ("checked_fruit = 2; big_trees = 2; big_fruit = 3", "checked_fruit = 1"),
    "which_test": ("reruns = 2; big_tiles = 6; big_reruns = 1", "big_tiles = 7"),
    "learning": ("tiles = 5; games = 1000; seeds = 1", "tiles = 6"),
}


class Student:
    def __init__(self, name, folder):
        path = catalogue.path_of(name)
        cells = nbformat.read(path, as_version=4).cells
        first, self.opening, *self.body = (cell for cell in cells if cell.cell_type == "code")
        self.parameters = first.source
        prose = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
        self.answers = re.findall(r"(?s)<details>.*?```python\n(.*?)```", prose)
        env = os.environ | {"DICELAB_RUN_DIR": str(folder), "JPY_SESSION_NAME": str(path)}
        self.manager, self.client = start_new_kernel(env=env, cwd=path.parent)

    def run(self, code, interrupt_on=None):
        """What the cell showed, and its error."""
        shown, errors = [], []

        def note(message):
            content = message["content"]
            if "traceback" in content:
                errors.append("\n".join(content["traceback"]))
            elif "data" in content or "text" in content:
                data = content.get("data", {})
                shown.append(data.get("text/markdown") or data.get("text/plain") or content["text"])
                assert content.get("name") != "stderr", content["text"]
                if interrupt_on and interrupt_on in shown[-1]:
                    self.manager.interrupt_kernel()

        self.client.execute_interactive(code, output_hook=note, stop_on_error=False, timeout=600)
        return "".join(shown), "".join(errors)

    def works(self, cell):
        shown, error = self.run(getattr(cell, "source", cell))
        assert not error, error
        return "" if getattr(cell, "metadata", {}).get("tags") else shown  # timings vary

    def refuses(self, cell):
        shown, error = self.run(cell.source)
        assert not error or re.fullmatch(r".{,80}: run the notebook from the top\.", error), error
        return (True, "") if error else (False, "" if cell.metadata.get("tags") else shown)


@pytest.fixture
def student(tmp_path):
    students = []

    def open_notebook(name):
        students.append(Student(name, tmp_path))
        return students[-1]

    yield open_notebook
    for one in students:
        one.client.stop_channels()
        one.manager.shutdown_kernel(now=True)


def test_every_notebook_with_results_has_a_case():
    assert set(CASES) == set(catalogue.listed()) - {"start_here", "advisor", "speed"}


@pytest.mark.parametrize("name", CASES)
def test_repeating_and_skipping_cells(name, student, tmp_path):
    me, (small, change) = student(name), CASES[name]
    assert me.refuses(me.opening)[0]  # before the parameters cell
    me.works(f"{me.parameters}\n{small}")
    me.works(me.opening)
    for cell in me.body:
        assert me.works(cell) == me.works(cell), cell.source
    me.works(me.opening)  # with the same parameters, this forgets nothing
    me.works(me.body[-1])
    assert 2 <= len(me.answers) <= 3
    for answer in me.answers:
        me.works(answer)
    saved = Folder(tmp_path).steps()

    me.works(f"{me.parameters}\n{small}\n{change}")
    for cell in me.body:  # the opening cell is skipped
        assert me.refuses(cell) in ((True, ""), (False, "")), cell.source
    assert me.refuses(me.body[-1])[0] and Folder(tmp_path).steps() == saved

    me.works(me.opening)
    backwards = [me.refuses(cell) for cell in me.body[::-1]][::-1]
    assert backwards[-1][0] and Folder(tmp_path).steps() == saved
    for cell, (refused, shown) in zip(me.body, backwards, strict=True):
        assert shown == me.works(cell) or refused, cell.source
    assert name not in PARTS or Folder(tmp_path).steps() != saved


def test_interrupted_reruns_are_never_counted(student, tmp_path):
    me = student("5_audit")
    for cell in f"{me.parameters}\nreruns = 1", me.opening, *me.body:
        me.works(cell)
    saved = Folder(tmp_path).summary("5_audit")
    at = next(n for n, cell in enumerate(me.body) if cell.source.startswith("again ="))
    for cell in f"{me.parameters}\nreruns = 100_000", me.opening, *me.body[:at]:
        me.works(cell)
    started = f"print('started', flush=True)\n{me.body[at].source}"
    assert "KeyboardInterrupt" in me.run(started, interrupt_on="started")[1]
    assert all(me.refuses(cell)[0] for cell in (me.body[at + 1], me.body[at + 2], me.body[-1]))
    assert Folder(tmp_path).summary("5_audit") == saved


def test_slips_in_a_cell_get_one_sentence(student):
    me = student("3_culling")
    for slip, hint in [
        ("boosts = [50, 500, 1,000]", "commas split a number"),
        ("boosts = [50, 1,500]", "commas split a number"),
        ("seed = 5,000,000", "reads commas as a list"),
        ("test = 'fischer'", "Did you mean 'fisher'?"),
    ]:
        me.works(f"{me.parameters}\n{slip}")
        error = me.run(me.opening.source)[1]
        assert hint in error and "\n" not in error
    me.works(f"def mine(*counts):\n    return 0 * counts[0]\n{me.parameters}\ntest = mine")
    me.works("# Parameters\nseeds = 3")  # a user's own cell
    me.works(me.opening)
    assert "Traceback" in me.run("a_slip_of_the_finger")[1]
