"""Each notebook in a live kernel, as a student uses it. Nothing stale is ever saved."""

import os
import re
from pathlib import Path

import nbformat
import pytest
from helpers import notebook
from jupyter_client.manager import start_new_kernel

import dicelab as dl
from dicelab.articles import layout
from dicelab.study.folder import Folder
from dicelab.study.ipynb import catalogue

# For each notebook: small parameters, and a change to them.
CASES = {
    "1_game_space": ("tiles = 6", "tiles = 5"),
    "2_random_play": ("games = 200_000", "games = 1000"),
    "3_culling": ("boosts = [20, 100]", "alpha = 0.01; test = 'fisher'"),
    "4_final_run": ("games = 10_000", "games = 10; boost_to = 0"),
    "5_audit": ("reruns = 3", "reruns = 0"),
    "7_patterns": ("tries = 20", "tries = 30"),
    "farkle": ("goal = 600; pig_goal = 10", "opening = 300; finish = 'round'"),
    "luck_and_skill": ("goal = 12; games = 300", "tiles = 7"),
    "yahtzee": ("games = 100", "forced_joker = True"),
    "6_house_rules": ("tiles = 7; exceptions = 2", "tiles = 6; one_die = 'low_sum'"),
    "1_strategies": ("trees = 2; fruit = 2; games = 1000", "trees = 1; raven = 2"),
    "2_exact": ("trees = 2; fruit = 3", "picks = 2"),
    "your_own_game": ("goal = 12; games = 10_000", "goal = 10"),
    "when_to_stop": ("goal = 12", "goal = 10"),
    "variants": ("tiles = 5", "tiles = 4"),
    "match": ("tiles = 6; players = 3; rounds = 2; limit = 8", "tiles = 5; max_score_to_win = 1"),
    "why_fullest": ("checked_fruit = 2; big_trees = 2; big_fruit = 3", "checked_fruit = 1"),
    "which_test": ("reruns = 2; big_tiles = 6; big_reruns = 1", "big_tiles = 7"),
    "learning": ("tiles = 5; games = 1000; seeds = 1", "tiles = 6"),
}


class Student:
    def __init__(self, name, folder):
        path = name if isinstance(name, Path) else catalogue.path_of(name)
        cells = nbformat.read(path, as_version=4).cells
        first, self.opening, *self.body = (cell for cell in cells if cell.cell_type == "code")
        self.parameters = first.source
        prose = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
        self.answers = re.findall(r"(?s)<details>.*?```python\n(.*?)```", prose)
        env = os.environ | {"DICELAB_RUN_DIR": str(folder), "JPY_SESSION_NAME": str(path)}
        self.manager, self.client = start_new_kernel(env=env, cwd=path.parent)

    def run(self, cell, interrupt_on=None):
        """What a cell, or some code, showed; and its error. A cell goes with its id."""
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

        self.client.session.metadata = {"cellId": getattr(cell, "id", None)}
        code = getattr(cell, "source", cell)
        self.client.execute_interactive(code, output_hook=note, stop_on_error=False, timeout=600)
        return "".join(shown), "".join(errors)

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def works(self, cell):
        shown, error = self.run(cell)
        assert not error, error
        return "" if getattr(cell, "metadata", {}).get("tags") else shown  # timings vary

    def run_all(self, change=""):
        for cell in f"{self.parameters}\n{change}", self.opening, *self.body:
            self.works(cell)

    def cell(self, text):
        return next(cell for cell in self.body if text in cell.source)


@pytest.fixture
def student(tmp_path):
    students = []

    def open_notebook(name):
        students.append(Student(name, tmp_path))
        return students[-1]

    yield open_notebook
    for one in students:
        one.close()


def test_every_notebook_with_results_has_a_case():
    assert set(CASES) == set(catalogue.listed()) - {"start_here", "advisor", "speed"}


QUICK = ("1_game_space",)


@pytest.mark.parametrize(
    "name",
    [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in CASES],
)
def test_repeating_and_skipping_cells(name, student, tmp_path):
    me, (small, change) = student(name), CASES[name]
    assert "is not set" in me.run(me.opening.source)[1]  # before the parameters cell
    me.works(f"{me.parameters}\n{small}")
    me.works(me.opening)
    for cell in me.body:
        assert me.works(cell) == me.works(cell), cell.source
    me.works(me.opening)  # with the same parameters, this makes nothing stale
    me.works(me.cell("run.save") if name != "your_own_game" else me.body[-1])
    assert 2 <= len(me.answers) <= 3
    for answer in me.answers:
        assert me.works(answer), answer  # it shows what was asked for
    saved = Folder(tmp_path).steps()

    me.works(f"{me.parameters}\n{small}\n{change}")
    me.run(me.body[-1].source)  # the opening cell is skipped
    me.works(me.opening)
    if name != "your_own_game":  # which saves nothing
        error = me.run(me.cell("run.save"))[1].splitlines()[-1]
        assert "has not run in its turn" in error
        for cell in me.body[::-1]:
            me.run(cell)
    assert Folder(tmp_path).steps() == saved
    me.run_all(f"{small}\n{change}")
    assert name == "your_own_game" or Folder(tmp_path).steps() != saved


# For each notebook of the default run: what a student's cell might do to its results.
MEDDLING = {
    "1_strategies": "best = worst = experiment(compiled, compiled_fullest, 9)",
    "2_exact": "highest = lowest = float(chance((1, 1), 1, best_play))",
    "1_game_space": "space.loc[0, 'Outcome'] = 'Win'",
    "2_random_play": "for s in 2, 3: tally = helper.play(rows, games, s)\ntally['WinRate'] *= 100",
    "3_culling": "for s in 2, 3: stages = [cull(helper.boost(one, 70, s), 0.5) for one in stages]",
    "4_final_run": "for s in 2, 3: final = tally = helper.play(rows, games, s)",
    "5_audit": "again = rerun_many(box, [7, 8, 9])",
    "6_house_rules": "card = dl.make_card(dl.ShutTheBox(6), 1)",
    "7_patterns": "lists.clear()",
}
# Every name that holds data, and not a parameter, a function, a module or the run itself.
REUSE_EVERY_NAME = """
for _name in get_ipython().run_line_magic("who_ls", ""):
    _value = globals()[_name]
    if not (callable(_value) or type(_value) is type(__builtins__) or _value is run):
        if _name not in (*run.parameters, "run_dir"):
            exec(f"for {_name} in 2, 3, 4: pass")
"""


def saved_by(name, folder):
    return Folder(folder).steps(), Folder(folder).summary(name) | {"timings": None}


@pytest.mark.slow
@pytest.mark.parametrize("name", MEDDLING)
def test_the_cell_that_saves_makes_all_that_it_saves(name, student, tmp_path):
    me = student(name)
    me.run_all(CASES[name][0])
    saved = saved_by(name, tmp_path)
    (saving,) = (cell for cell in me.body if "run.save(" in cell.source)
    for meddling in MEDDLING[name], REUSE_EVERY_NAME:
        me.works(meddling)
        (tmp_path / "summaries" / f"{name}.json").unlink()
        error = me.run(saving)[1]
        assert saved_by(name, tmp_path) == saved, error


# For each notebook of the replication: a change to one of its functions.
EDITS = {
    "1_strategies": "def experiment(play, choose, games): return {'wins': 1, 'microseconds': 1}",
    "2_random_play": "helper.play = lambda rows, games, seed: dl.tally(box, 'fewest', games)",
    "2_exact": "best_play = worst_play",
    "1_game_space": "def outcome(state, move): return 'Win'",
    "3_culling": "def z_test(wins, *others): return 0 * wins",
    "4_final_run": "def is_reachable(rows): return rows.Open == rows.Open",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EDITS)
def test_a_study_whose_functions_have_been_changed_is_not_saved(name, student, tmp_path):
    me = student(name)
    me.run_all(CASES[name][0])
    saved = saved_by(name, tmp_path)
    me.works(EDITS[name])
    assert "changed one of the notebook's functions" in me.run(me.cell("run.save"))[1]
    assert saved_by(name, tmp_path) == saved


@pytest.mark.slow
def test_a_strategy_that_picks_a_bare_tree_is_told_so(student):
    me = student("1_strategies")
    me.run_all("games = 1000")
    assert "picked a bare tree" in me.run("[play(np.argmin, None) for _ in range(200)]")[1]


@pytest.mark.slow
def test_a_class_pools_its_games_by_row_and_only_under_the_same_rules(student, tmp_path):
    me = student("3_culling")
    me.run_all("boosts = []")
    (handed_in := tmp_path / "handed_in").mkdir()

    def hand_in(name, box, games):
        tally = dl.tally(box, games=games)
        rows = tally.sort_values("WinRate")
        (handed_in / name).write_bytes(layout.to_csv(layout.RANDOM_PLAY, box, rows))
        return tally

    theirs = hand_in("sorted.csv", dl.ShutTheBox(max_score_to_win=3), 10**6)
    hand_in("same seed.csv", dl.ShutTheBox(max_score_to_win=3), 10**6)
    assert "6,000,000 games" in me.works(me.cell("pooled = pooled_with"))
    assert me.works("print((pooled.TimesWin - tally.TimesWin).tolist())").strip() == str(
        theirs.TimesWin.tolist()
    )
    hand_in("usual.csv", dl.ShutTheBox(), 10)
    assert "usual.csv has other rows" in me.run(me.cell("pooled = pooled_with"))[1]


@pytest.mark.slow
def test_interrupted_reruns_are_never_counted(student, tmp_path):
    me = student("5_audit")
    me.run_all("reruns = 1")
    saved = Folder(tmp_path).summary("5_audit")
    at = next(n for n, cell in enumerate(me.body) if cell.source.startswith("again ="))
    for cell in f"{me.parameters}\nreruns = 100_000", me.opening, *me.body[:at]:
        me.works(cell)
    started = f"print('started', flush=True)\n{me.body[at].source}"
    assert "KeyboardInterrupt" in me.run(started, interrupt_on="started")[1]
    assert "the cell that begins `again =" in me.run(me.cell("run.scorecard"))[1]
    assert Folder(tmp_path).summary("5_audit") == saved


def test_slips_in_a_cell_get_one_sentence(student):
    me = student("3_culling")
    for slip, hint in [
        ("seed = 5,000,000", "seed must be a whole number, not (5, 0, 0)"),
        ("test = 'fischer'", "Did you mean 'fisher'?"),
    ]:
        me.works(f"{me.parameters}\n{slip}")
        error = me.run(me.opening.source)[1]
        assert hint in error and "\n" not in error
    me.works(f"def mine(*counts):\n    return 0 * counts[0]\n{me.parameters}\ntest = mine")
    me.works("# Parameters\nseeds = 3")  # a user's own cell
    me.works(me.opening)


PARAMETERS = "raven = {}\ngames = 100\nsizes = [1]"
OPENING = "import dicelab as dl\nfrom dicelab.study import Run, check\nrun = Run('mine')"
RESULT = "best = dl.evaluate(dl.Orchard(1, 1, raven))"
SAVE = "def keep():\n    run.save({'best': round(best, 4)})\nkeep()"
THE_FOUR = SAVE, "run.link('a.pdf')", "dl.record(best=best)", "run.scorecard()"


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    opening = OPENING.replace("import Run, check", "import check\nfrom dicelab.articles import Run")
    me = Student(notebook(folder / "mine.ipynb", PARAMETERS.format(6), opening), folder)
    me.saved = lambda: Folder(folder).summary("mine")

    def save_as(*body, opening=opening):
        notebook(folder / "mine.ipynb", PARAMETERS.format(6), opening, *body)
        _, me.opening, *me.body = nbformat.read(folder / "mine.ipynb", 4).cells

    me.save_as = save_as
    me.opening_source = opening
    yield me
    me.close()


@pytest.fixture
def me(kernel):
    kernel.save_as(RESULT, "  ", SAVE)
    from_the_top(kernel, 6)
    return kernel


def from_the_top(me, raven):
    """As Run All does, which sends no blank cell."""
    cells = [cell for cell in me.body if cell.source.strip()]
    me.works(PARAMETERS.format(raven))
    me.works(me.opening)
    assert not any(me.works(cell) for cell in cells)
    assert me.saved()["parameters"]["raven"] == raven


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["for games in (10, 1000): pass"], "games was 100 when Run opened, and then 1000"),
        (["games *= 10", RESULT], "games was 100"),
        (
            ["if True:\n    raven = 3", RESULT, "raven = 6"],
            "raven was 6 when Run opened, and then 3",
        ),
        (["def f():\n    global raven\n    raven = 3", "f()"], "raven was 6"),
        (["sizes.append(2)"], "sizes was [1]"),
        ([PARAMETERS.format(3)], "raven was 6"),
        ([PARAMETERS.format(3), "OPEN"], "the cell that begins `best = dl"),
        ([PARAMETERS.format(3), "OPEN", "OPEN"], "the cell that begins `best = dl"),
        ([PARAMETERS.format(3), "OPEN", "best = round(best, 4)"], "begins `best = dl"),
        ([PARAMETERS.format(3), RESULT, "OPEN"], "begins `best = dl"),
        ([f"raven = 3\n{RESULT}", PARAMETERS.format(6), "OPEN"], "begins `best = dl"),
    ],
    ids=range(11),
)
def test_after_a_change_nothing_old_is_saved_until_a_run_from_the_top(me, cells, message):
    before = me.saved()
    for cell in cells:
        me.works(me.opening if cell == "OPEN" else cell)
    for asking in THE_FOUR:
        error = me.run(asking)[1]
        assert message in error and "from the top" in error and "\n" not in error
    assert me.saved() == before
    from_the_top(me, 2)
    assert me.saved()["figures"]["best"] == round(8 / 9, 4)


def test_after_a_change_the_first_advice_is_to_run_from_the_top(me):
    me.works(PARAMETERS.format(3))
    assert re.search("and then 3. If you meant to change it, run the notebook", me.run(SAVE)[1])


@pytest.mark.parametrize("captured", ["opening", "result", "save"])
def test_a_captured_cell_counts_like_any_other(kernel, captured):
    cells = {"opening": kernel.opening_source, "result": RESULT, "save": SAVE}
    cells[captured] = f"%%capture\n{cells[captured]}"
    opening, *body = cells.values()
    kernel.save_as(*body, opening=opening)
    for raven, best in (1, 2 / 3), (2, 8 / 9):
        from_the_top(kernel, raven)
        assert kernel.saved()["figures"]["best"] == round(best, 4)


def test_a_captured_cell_that_fails_has_not_run(me):
    me.save_as(f"%%capture\nassert raven != 3\n{RESULT}", SAVE)
    for cell in PARAMETERS.format(3), me.opening, me.body[0]:
        me.run(cell)
    assert "has not run in its turn" in me.run(me.body[1])[1]


def test_a_failed_check_names_the_parameter_that_has_changed(me):
    assert "raven" not in me.run("check('Wins', 1, 2)")[1].splitlines()[-1]
    assert "raven was 6" in me.run("for raven in range(3, 9): pass\ncheck('Wins', 1, 2)")[1]


def test_a_cell_that_is_edited_and_not_saved_is_known_by_its_id(me):
    me.body[0].source += " / 2"
    from_the_top(me, 2)
    assert me.saved()["figures"]["best"] == round(4 / 9, 4)


@pytest.mark.parametrize("slip", ["deleted", "fails"])
def test_the_remedy_works_for_a_cell_that_cannot_run(me, slip):
    me.save_as("scratch = 1 / 0", RESULT, SAVE)
    for cell in PARAMETERS.format(2), me.opening, *me.body[slip == "deleted" : 2]:
        me.run(cell)
    assert "`scratch = 1 / 0` has not run" in me.run(me.body[-1])[1]
    me.save_as(RESULT, SAVE)
    from_the_top(me, 2)


def test_typos_unsaved_cells_and_a_reset_do_no_harm(me):
    assert "NameError" in me.run("bset")[1] and "SyntaxError" in me.run("best = = 1")[1]
    for cell in "%whos", PARAMETERS.format(6), me.opening, SAVE, "dl.record(a=1)", "%reset -f":
        me.works(cell)
    for cell in PARAMETERS.format(4), me.opening, "mine = 1", RESULT, "mine = 2", SAVE:
        me.works(cell)  # without their ids, cells go by their text
    assert me.saved()["parameters"]["raven"] == 4


def test_a_log_that_is_edited_is_not_saved_as_the_old_one(student, tmp_path):
    (log := tmp_path / "evening.csv").write_text("old")
    cell = f"log_file = {str(log)!r}"
    save = "run.save({'said': said})"
    cells = OPENING, "said = open(log_file).read()", save
    me = student(notebook(tmp_path / "mine.ipynb", cell, *cells, rules="ShutTheBox"))
    me.run_all()
    assert str(tmp_path) not in (tmp_path / "manifest.json").read_text()
    log.write_text("new")
    assert "the log_file has changed" in me.run(save)[1]
    me.works(me.opening)
    assert "begins `said =" in me.run(save)[1]
    me.run_all()
    saved = Folder(tmp_path).summary("mine")
    assert (saved["figures"], saved["parameters"]) == ({"said": "new"}, {"log_file": "evening.csv"})


def test_a_renamed_copy_in_vs_code_may_have_a_new_parameter(student, tmp_path):
    me = student(notebook(tmp_path / "unsaved.ipynb", "goal = 5", "pass"))
    code = "from dicelab.study import Run\nRun('your_own_game').save({})"
    copy = notebook(tmp_path / "copy.ipynb", "goal = 5\nsides = 8", code)
    me.works(f"__vsc_ipynb_file__ = {str(copy)!r}\ngoal = 5\nsides = 8")
    me.works(code)
    assert Folder(tmp_path).summary("your_own_game")["parameters"] == {"goal": 5, "sides": 8}


def test_a_name_with_no_file_gets_a_remedy_that_works(student, tmp_path):
    me = student(notebook(tmp_path / "elsewhere/mine.ipynb", "goal = 5", OPENING))
    (tmp_path / "elsewhere/mine.ipynb").unlink()
    me.works("goal, seed = 5, 1")
    remedy = re.search(r"Run\(.*\)", me.run(OPENING)[1])[0]
    me.works(f"{remedy}.save({{'x': 1}})")
    assert Folder(tmp_path).summary("mine")["parameters"] == {"goal": 5, "seed": 1}
    me.works("Run('your_own_game').save({})")  # one of ours needs no file, nor all its parameters
    assert Folder(tmp_path).summary("your_own_game")["parameters"] == {"goal": 5, "seed": 1}
    me.works("goal = 6\nrun = Run('your_own_game')")
    assert re.search("Save, and run.*restart the kernel", me.run("run.save({})")[1])
