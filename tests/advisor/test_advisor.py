"""The advisor's page, in a real browser."""

import json
import os
import random
import secrets
import shutil
import signal
import socket
import subprocess
from dataclasses import asdict
from http.client import HTTPConnection
from pathlib import Path

import pytest
from helpers import ROOT, start, wait_for
from reference import box_value, orchard_value

import dicelab as dl
from dicelab import advisor
from dicelab.runner.cli import main

slow = pytest.mark.slow


def test_the_command_writes_one_small_file_and_replaces_only_its_own(tmp_path):
    path = tmp_path / "a.html"
    assert main(["advisor", "--out", str(path)]) == main(["advisor", "--out", str(path)]) == 0
    assert path.stat().st_size < 150_000 and " src=" not in path.read_text("utf-8")
    path.write_text("mine")
    assert main(["advisor", "--out", str(path)]) == 2 and path.read_text() == "mine"


VALUES = """([given, positions]) => {
    const engine = engineFor(readRules(given));
    return positions.map((at) => engine.value(at));
}"""


def random_box(rng):
    return dl.ShutTheBox(
        *(rng.randint(*span) for span in ((2, 8), (1, 3), (2, 8), (0, 2))),
        rng.choice([None, 1, 2, 3]),
        rng.choice(["never", "low_sum", "high_shut", "last_tile"]),
        rng.random() < 0.5,
    )


@slow
def test_its_solver_equals_the_packages(phone):
    page, rng = phone.open().page, random.Random(1)
    for _ in range(60):
        box, score, players = random_box(rng), rng.choice(dl.ShutTheBox.scores), rng.randint(2, 8)
        players = min(players, 4) if score == "digits" else players
        rules = asdict(box) | {"game": "box", "score": score, "players": players}
        some = [
            box.full,
            *(sorted(rng.sample(box.full, rng.randint(0, box.tiles))) for _ in range(6)),
        ]
        at = [{"left": [int(t in p) for t in box.full], "scores": []} for p in some]
        for aim, objective, sign in ("win", "win", 1), ("score", score, -1):
            expected = [sign * dl.solve(box, objective).value_at(p) for p in some]
            assert page.evaluate(VALUES, [rules | {"aim": aim}, at]) == pytest.approx(expected), (
                rules
            )
        table = dl.match(box, players, score)
        for seat in range(players):
            scores = rng.choices(list(table._merits)[:3], k=seat)
            ours = page.evaluate(
                VALUES, [rules | {"aim": "match"}, [a | {"scores": scores} for a in at]]
            )
            assert ours == pytest.approx([table.value_at(p, scores) for p in some], abs=1e-11), (
                rules
            )
    for _ in range(30):
        orchard = dl.Orchard(*(rng.randint(1, 5) for _ in range(4)))
        left, raven = [rng.randint(0, orchard.fruit) for _ in range(orchard.trees)], orchard.raven
        (ours,) = page.evaluate(
            VALUES, [asdict(orchard) | {"game": "orchard"}, [{"left": left, "raven": raven}]]
        )
        assert ours == pytest.approx(dl.solve(orchard).value_at((left, raven)))


@slow
def test_each_turns_luck_and_cost_equal_the_references(phone):
    box, rng = dl.ShutTheBox(6), random.Random(2)
    phone.open("game=box&tiles=6")
    for _ in range(12):
        up, expected = box.full, []
        while phone.page.locator(".keys").count():
            roll = rng.randint(2, 9)
            moves = dl.solve(box).advise(up, roll).Move
            after = {m: tuple(t for t in up if t not in m) for m in moves}
            worth = {m: box_value(box, "optimal", "win", after[m]) if m else 0 for m in moves}
            move, best = rng.choice(list(moves)), max(worth.values())
            expected += [best - box_value(box, "optimal", "win", up), best - worth[move]]
            phone.tap(f"roll:{roll} " + " ".join(f"piece:{tile - 1}" for tile in move))
            up = after[move]
        turns = phone.page.evaluate("replay(store.game).turns.flatMap((t) => [t.luck, t.cost])")
        assert turns == pytest.approx(expected, abs=1e-12)
        phone.tap("new")


@slow
def test_a_slip_can_be_undone_and_the_review_counts_the_real_mistake(phone):
    phone.open().tap("roll:9 move:8 roll:8 move:0,1,4 roll:7 move:2,3 #undo move:6")
    assert phone.open_tiles() == list("3468") and "8.39 (best: 8)" in phone.text("turns")
    assert phone.tap("#undo #undo #redo #redo").open_tiles() == list("3468")
    assert "The moves cost 8.39" in phone.tap("roll:2").text("turns")


@slow
def test_a_game_survives_a_stray_tap_other_rules_and_a_reload(phone):
    phone.open().tap("roll:8 piece:2 piece:4 piece:0")
    assert phone.open_tiles() == list("1246789") and "Set up a position" in phone.text("notice")
    phone.page.reload()
    assert phone.open_tiles() == list("1246789")
    phone.tap("#menu").page.select_option("[name=one_die]", "low_sum")
    assert "9.76%" in phone.tap("#menu").text("status") and phone.page.url.endswith(
        "one_die=low_sum"
    )
    assert phone.open("game=box").open_tiles() == list("1246789")
    assert len(phone.open("game=box&tiles=10").open_tiles()) == 10
    assert phone.open("game=box").open_tiles() == list("1246789")
    assert "Setting up" in phone.tap("#menu set piece:2").text("pad")
    assert phone.tap("begin").open_tiles() == list("12346789")


@slow
def test_damage_is_named(phone):
    for link in "game=box&tiles=x", "game=chess", "%", "game=box&tyles=3", "game=box&aim=<b>":
        assert "damaged" in phone.open(link).text("notice") and "7.14%" in phone.text("status")
    assert phone.open("game=box&tiles=40").text("notice").startswith("“Tiles” needs a whole number")
    assert "too large" in phone.open("game=orchard&trees=8&fruit=99").text("notice")
    for damage in "text.slice(9)", "text.replaceAll('[8]', '[7]')", "'null'":
        phone.open("game=box").tap("#new roll:9 move:8")
        phone.page.evaluate(
            f"{{ const text = localStorage[store.key]; localStorage[store.key] = {damage}; }}"
        )
        assert (
            "stored game was damaged" in phone.open().text("notice")
            and len(phone.open_tiles()) == 9
        )


@slow
def test_it_says_why_a_box_cannot_be_shut(phone):
    assert "cannot be shut: the dice make 12 at most" in phone.open("game=box&tiles=14").text(
        "status"
    )
    assert "best" not in phone.tap("roll:7").text("moves")
    assert "no chance from the start" in phone.tap("move:6 roll:2 move:1 roll:2").text("turns")
    assert "2 dice cannot make 1" in phone.open("game=box&tiles=1").text("status")


@slow
def test_a_match_keeps_the_scores_and_names_the_winner(phone):
    phone.open("game=box&aim=match&players=3&tiles=4").tap("roll:12 roll:3 move:2 roll:12")
    share = dl.match(dl.ShutTheBox(4), 3).value_at((1, 2, 3, 4), [10, 7])
    assert f"share of the win: {share:.2%}" in phone.text("status") and "10" in phone.text("seats")
    assert (
        phone.tap("roll:3 move:0,1 roll:12").text("status")
        == "Players 2 and 3 share the win, with 7."
    )
    assert phone.text("turns").count("the later players settled the rest") == 2


@slow
def test_a_choice_of_dice_takes_no_tap_unless_it_is_overruled(phone):
    phone.open("game=box&tiles=2&one_die=low_sum&one_die_optional=true")
    assert phone.page.locator('[data-key="roll:1"]').count()
    assert "(best: one die)" in phone.tap("dice:2 roll:3 move:0,1").text("turns")


@slow
def test_the_orchard(phone):
    assert "any tree" in phone.open("game=orchard").tap("roll:basket").text("status")
    phone.open("game=orchard&picks=2").tap("#menu set" + " less:0" * 4 + " less:1" * 3)
    phone.tap("less:2 less:3" + " less:raven" * 4 + " begin roll:basket")
    promised = float(orchard_value(dl.Orchard(picks=2), "optimal", "win", ((0, 1, 3, 3), 2, 2)))
    assert phone.text("status") == f"Chance to win: {promised:.2%} Pick yellow + blue."
    assert "63.77%" in phone.tap("piece:2 piece:3").text("status")
    assert "Every move since was best" in phone.tap("roll:raven roll:raven").text("turns")
    assert "over 99.99%" in phone.open("game=orchard&trees=1&fruit=1&raven=60").text("status")


@slow
def test_the_keyboard_alone_will_do(phone):
    page = phone.open().page

    def press(keys):
        for key in keys.split():
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.dataset.key")

    assert press("Tab " * 15) == "roll:2" and press("Enter") == "move:1"
    assert press("Enter") == "roll:2" and page.get_by_label("Tile 2, shut").count()
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    assert press("Control+z Control+z") and len(phone.open_tiles()) == 9


@slow
@pytest.mark.parametrize(
    ("rules", "rows"), [("tiles=10", [10]), ("tiles=12&dice=3&aim=match", [6, 6])]
)
def test_a_turn_fits_a_small_phone(phone, rules, rows):
    page = phone.open(f"game=box&{rules}").tap("roll:12").page
    tops = [tile.bounding_box()["y"] for tile in page.locator(".tile").all()]
    assert [tops.count(top) for top in dict.fromkeys(tops)] == rows
    third = page.locator(".move").nth(2).bounding_box()
    assert third["y"] + third["height"] <= 640 and page.evaluate("document.body.scrollWidth") <= 360


@slow
def test_its_pictures_show_a_turn(phone):
    """`DICELAB_PICTURES=1 pytest tests/test_advisor.py` renews them."""
    turns = {
        "ShutTheBox": "game=box roll:9 move:8 roll:8",
        "Orchard": "game=orchard roll:0 roll:raven roll:1 roll:0 roll:2 roll:basket",
    }
    for name, turn in turns.items():
        link, taps = turn.split(" ", 1)
        assert "best" in phone.open(link).tap(taps).text("moves")
        if os.environ.get("DICELAB_PICTURES"):
            third = phone.page.locator("#moves > *").nth(2).bounding_box()
            area = {"x": 0, "y": 0, "width": 360, "height": third["y"] + third["height"] + 3}
            phone.page.screenshot(path=ROOT / f"src/dicelab/advisor/{name}.png", clip=area)


IN_FIREFOX = """<script>
for (const key of ["roll:9", "move:8"]) document.querySelector(`[data-key="${key}"]`).click();
dump(`Shown: ${document.getElementById("status").textContent} Stored: ${!store.failed}\\n`);
</script>"""


@slow
def test_a_turn_in_firefox(tmp_path):
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    if not firefox:
        assert not os.environ.get("CI"), "CI must install Firefox"
        pytest.skip("no firefox on the PATH")
    (tmp_path / "user.js").write_text('user_pref("browser.dom.window.dump.enabled", true);')
    (path := tmp_path / "a.html").write_text(advisor.page() + IN_FIREFOX, "utf-8")
    command = [firefox, "--profile", tmp_path, "--screenshot", tmp_path / "a.png", path.as_uri()]
    env = os.environ | {"HOME": str(tmp_path)}
    shown = subprocess.run(command, capture_output=True, text=True, env=env, timeout=240).stdout
    chance = dl.solve(dl.ShutTheBox()).value_at(range(1, 9))
    assert f"Chance to win: {chance:.2%}" in shown and "Stored: true" in shown


@pytest.fixture
def webkit(tmp_path):
    """Safari's engine, on a virtual screen: a function that sends it a WebDriver command."""
    if not (shutil.which("WebKitWebDriver") and shutil.which("xvfb-run")):
        assert not os.environ.get("CI"), "CI must install webkit2gtk-driver and xvfb"
        pytest.skip("no WebKitWebDriver or xvfb-run on the PATH")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]

    def send(path, **content):
        connection = HTTPConnection("127.0.0.1", port, timeout=120)
        connection.request("POST", path, json.dumps(content))
        answer = connection.getresponse()
        assert answer.status == 200, answer.read()
        return json.load(answer)["value"]

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = ["xvfb-run", "-a", "WebKitWebDriver", "--host=127.0.0.1", f"--port={port}"]
    env = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    driver = subprocess.Popen(command, env=env, start_new_session=True)
    try:
        wait_for(is_listening, 60)
        session = send("/session", capabilities={})["sessionId"]
        yield lambda path, **content: send(f"/session/{session}/{path}", **content)
    finally:
        os.killpg(driver.pid, signal.SIGTERM)
        driver.wait(60)


@slow
def test_a_turn_in_webkit_is_kept_through_a_reload(webkit, tmp_path):
    (path := tmp_path / "a.html").write_text(advisor.page(), "utf-8")
    webkit("url", url=path.as_uri())
    for key in "roll:9", "move:8":
        (button,) = webkit("element", using="css selector", value=f'[data-key="{key}"]').values()
        webkit(f"element/{button}/click")
    webkit("refresh")
    shown = webkit("execute/sync", script="return document.body.innerText", args=[])
    chance = dl.solve(dl.ShutTheBox()).value_at(range(1, 9))
    assert f"Chance to win: {chance:.2%}" in " ".join(shown.split()) and "not storing" not in shown


@pytest.fixture
def lab(browser, tmp_path):
    """Real JupyterLab, started by `dicelab lab`: a page, and the address of its start."""
    token, runtime = secrets.token_hex(), tmp_path / "runtime"
    env = os.environ | {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(runtime)}
    env |= {
        f"JUPYTER{name}_DIR": str(tmp_path / name)
        for name in ("_CONFIG", "_DATA", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    flags += ["--LabApp.expose_app_in_browser=True"]
    flags += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]  # stay off the network
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    log = Path(tmp_path, "lab.log")
    with log.open("w") as out:
        server = start(
            "lab", tmp_path / "copy", *flags, env=env, stdout=out, stderr=subprocess.STDOUT
        )
    try:
        url = wait_for(
            lambda: [w for w in log.read_text().split() if w.startswith("http://127.0.0.1:")]
        )[0]
        page = browser.new_page(viewport={"width": 1100, "height": 2600})
        page.set_default_timeout(120_000)
        yield page, f"{url.split('?')[0]}?token={token}"
        page.close()
    finally:
        server.terminate()
        server.wait(60)


@slow
def test_in_jupyterlab(lab):
    page, url = lab
    assert "/lab/tree/notebooks/start_here.ipynb?" in url
    page.goto(url.replace("start_here", "advisor"))
    page.wait_for_function("""() => {
        const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
        return kernel?.connectionStatus === "connected" && kernel.status === "idle";
    }""")
    pictures = page.locator('img[alt^="A picture of the advisor"]')
    pictures.first.wait_for()  # a notebook from elsewhere is not trusted to run scripts
    page.evaluate("""() => {
        const cell = jupyterapp.shell.currentWidget.content.model.cells.get(1).sharedModel;
        cell.setSource(cell.getSource().replace("tiles: int = 9", "tiles: int = 10"));
        return jupyterapp.commands.execute("notebook:run-all-cells");
    }""")
    box, orchard = (page.frame_locator(f"iframe >> nth={n}") for n in (0, 1))
    orchard.get_by_text("76.85%").wait_for()
    box.get_by_text(f"{dl.evaluate(dl.ShutTheBox(10)):.2%}").wait_for()
    box.get_by_label("Rolled 10").click()
    page.keyboard.press("Enter")
    box.get_by_label("Tile 10, shut").wait_for()
    assert not pictures.count()
