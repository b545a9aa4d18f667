import os
import secrets
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from dicelab.advisor.record import Record
from helpers import start, wait_for
from hypothesis import given
from hypothesis import strategies as st
from reference import box_value, boxes, orchard_value

import dicelab as dl
from dicelab.advisor import BoxAdvisor


@given(boxes, st.integers(0, 99), st.booleans())
def test_luck_and_moves_account_for_the_result(box, seed, perfect):
    rng, record = np.random.default_rng(seed), Record(dl.solve(box), tuple(range(1, box.tiles + 1)))
    while not record.over:
        roll = int(rng.choice(record.totals)) if record.totals else None
        moves = list(record.advise(roll).Move)
        record.play(roll, moves[0 if perfect else rng.integers(len(moves))])
    assert record.won == (sum(record.open) <= box.max_score_to_win)
    assert record.opening_chance + record.luck - record.cost == pytest.approx(
        int(record.won), abs=1e-9
    )
    assert record.cost == 0 if perfect else record.cost >= 0


def test_rules_past_the_limit_hide_the_board_and_say_why():
    advisor = BoxAdvisor(dl.ShutTheBox(14, sides=12))
    advisor.controls["dice"].value = 3
    assert (
        "limit for the advisor" in advisor.problem.value and advisor.board.layout.display == "none"
    )
    advisor.controls["tiles"].value = 9
    assert not advisor.problem.value and len(advisor.tiles.children) == 9


@pytest.fixture
def page(tmp_path):
    """The advisor in real JupyterLab, started by `dicelab lab`, with every cell run."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        assert not os.environ.get("CI"), "CI must install Chromium"
        pytest.skip("no chromium on the PATH")
    playwright = pytest.importorskip("playwright.sync_api")

    token, runtime = secrets.token_hex(), tmp_path / "runtime"
    env = os.environ | {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(runtime)}
    env |= {
        f"JUPYTER{name}_DIR": str(tmp_path / name)
        for name in ("_CONFIG", "LAB_SETTINGS", "LAB_WORKSPACES")
    }
    flags = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--LabApp.expose_app_in_browser=True",
    ]
    flags += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]  # stay off the network
    flags += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    log = tmp_path / "lab.log"
    with log.open("w") as out:
        server = start(
            "lab", tmp_path / "copy", *flags, env=env, stdout=out, stderr=subprocess.STDOUT
        )
    try:
        url = wait_for(
            lambda: [w for w in log.read_text().split() if w.startswith("http://127.0.0.1:")]
        )[0]
        with playwright.sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=chromium)
            page = browser.new_page(viewport={"width": 1250, "height": 3600})
            page.set_default_timeout(120_000)
            playwright.expect.set_options(timeout=60_000)
            page.goto(f"{url.split('/lab')[0]}/lab/tree/notebooks/advisor.ipynb?token={token}")
            page.wait_for_function("""() => {
                const notebook = window.jupyterapp?.shell.currentWidget;
                const kernel = notebook?.sessionContext?.session?.kernel;
                return kernel?.connectionStatus === "connected" && kernel.status === "idle";
            }""")
            page.evaluate("() => jupyterapp.commands.execute('notebook:run-all-cells')")
            yield page
            browser.close()
    finally:
        server.terminate()
        server.wait(60)


def photograph(page, inside, name):
    """`DICELAB_PICTURES=notebooks/pictures pytest tests/test_advisor.py` renews the pictures."""
    if folder := os.environ.get("DICELAB_PICTURES"):
        page.mouse.move(0, 0)
        page.evaluate("document.activeElement.blur()")
        page.locator(".dl-advisor", has=page.locator(inside)).screenshot(path=Path(folder, name))


def test_in_jupyterlab(page):
    from playwright.sync_api import expect

    def click(kind, label):
        page.locator(f"button.dl-{kind}:text-is('{label}')").click()

    def chance(*tiles):
        return f"{float(box_value(dl.ShutTheBox(), 'optimal', 'win', tiles)):.2%}"

    status, moves = page.locator(".dl-status"), page.locator(".dl-move")
    expect(status).to_contain_text("7.14%")
    for tile in 4, 7, 9:
        click("tile", tile)
    expect(status).to_contain_text(chance(1, 2, 3, 5, 6, 8))
    click("total", 8)
    expect(moves).to_have_count(4)
    expect(moves.first).to_contain_text(f"Shut 8{chance(1, 2, 3, 5, 6)}, best")
    expect(moves.last).to_contain_text(f"Shut 1+2+5{chance(3, 6, 8)}, costs")
    photograph(page, ".dl-board", "box_advisor.png")

    click("play", "Shut 1+2+5")
    expect(page.locator(".dl-shut")).to_have_count(6)
    click("total", 2)
    click("play", "End the game")
    expect(status).to_contain_text("lost")
    expect(page.locator(".dl-review")).to_contain_text("(8 was best)")
    photograph(page, ".dl-board", "box_review.png")

    page.locator(".dl-rule-one_die select").select_option("when the total is low")
    expect(status).to_contain_text("9.76%")
    for limit, expected in ("up to 2", "7.42%"), ("any", "9.76%"):
        page.locator(".dl-rule-max_tiles_per_move select").select_option(limit)
        expect(status).to_contain_text(expected)
    click("roll", "Roll")
    expect(page.locator(".dl-die")).to_have_count(2)
    expect(moves.first).to_contain_text("best")

    odds = page.locator(".dl-odds")
    expect(odds).to_contain_text("76.85%")
    for slider, number, left in ("fruit", 0, 2), ("fruit", 1, 1), ("fruit", 3, 3), ("raven", 0, 3):
        readout = page.locator(f".dl-{slider} .widget-readout").nth(number)
        readout.fill(str(left))
        readout.press("Enter")
    expected = orchard_value(dl.Orchard(), "optimal", "win", ((2, 1, 4, 3), 3, 0))
    expect(odds).to_contain_text(f"{float(expected):.2%}. On a basket, pick yellow,")
    photograph(page, ".dl-garden", "orchard_advisor.png")
