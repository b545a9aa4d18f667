"""The advice is for the position on the screen, and no game is ever lost."""

import random
import re
import time
from contextlib import contextmanager
from functools import cache
from itertools import combinations_with_replacement
from threading import Event, Thread
from urllib.parse import urlencode

import nbformat
import psutil
import pytest
from helpers import ROOT, notebook
from phones import Phone, both_ways

import dicelab as dl
from dicelab.advisor import BoxAdvisor
from dicelab.runner.cli import main

pytestmark = pytest.mark.slow

SCREEN = """() => {
    const all = (what) => [...document.querySelectorAll(what)].filter((one) => one.offsetParent);
    const key = (one) => one.dataset.key.split(":")[1];
    return {
        keys: all("#table [data-key]").map((one) => one.dataset.key),
        status: document.getElementById("status").innerText,
        pieces: all(".tile, .tree").map((one) => one.ariaLabel),
        raven: parseInt(all(".path span")[0]?.innerText),
        scores: all("#seats b").map((one) => +one.innerText).filter((score) => score > 0),
        roll: all('.keys [aria-pressed="true"]').map(key)[0],
        lowest: all(".keys button").map(key)[0],
        advised: all(".advised").map(key).map(Number),
        moves: all(".move").map((one) => [one.querySelector("b").innerText, one.innerText]),
        setting: all(".setting").length,
    };
}"""
COLOURS = "red", "green", "yellow"


def box_truth(box, players, screen):
    """The headline, and the value of each way to finish the move, from what is on the screen."""
    states = [label.split()[-1] for label in screen["pieces"]]
    up = tuple(tile for tile, state in enumerate(states, 1) if state != "shut")
    picked = {tile for tile, state in enumerate(states, 1) if state == "picked"}
    best = solved(box, players, tuple(screen["scores"]))
    if screen["roll"]:
        advice = best.advise(up, int(screen["roll"]))
        pairs = zip(advice.Move, advice.Value, strict=True)
        rests = {
            tuple(t - 1 for t in m if t not in picked): v for m, v in pairs if picked <= set(m)
        }
        return max(rests.values()), rests
    if any(key.startswith("dice") for key in screen["keys"]):
        return best.advise(up).set_index("Move").Value[int(screen["lowest"])], {}
    return best.value_at(up), {}


def orchard_truth(orchard, screen):
    left, best = [int(label.split()[2]) for label in screen["pieces"]], solved(orchard)
    if not screen["roll"]:
        return best.value_at((left, screen["raven"])), {}
    said = re.search(r"(One|\d+) picks? left", screen["status"])
    picks = min(int(said[1].replace("One", "1")) if said else orchard.picks, sum(left))
    rests = {}
    for basket in combinations_with_replacement(range(orchard.trees), picks):
        if min(after := [n - basket.count(tree) for tree, n in enumerate(left)]) >= 0:
            rests[basket] = best.value_at((after, screen["raven"]))
    return best.value_at((left, screen["raven"], picks)), rests


@cache
def solved(game, players=1, scores=()):
    return dl.solve(game) if players == 1 else dl.match(game, players).turn(scores)


def pieces_named(words):
    if words.startswith("Shut"):
        return tuple(int(tile) - 1 for tile in re.findall(r"\d+", words))
    named = re.findall(r"(\d*) ?([a-z]+)", words)
    return tuple(COLOURS.index(colour) for n, colour in named for _ in range(int(n or 1)))


def shown(text):
    return pytest.approx(float(re.search(r"([\d.]+)%", text)[1]) / 100, abs=1.01e-4)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "rules",
    [
        {"game": "orchard", "trees": 3, "fruit": 3, "raven": 3, "picks": 3},
        {"game": "box", "tiles": 7, "one_die": "high_shut", "one_die_optional": "true"},
        {"game": "box", "tiles": 6, "aim": "match", "players": 3},
    ],
    ids=["orchard", "choice", "match"],
)
def test_after_every_tap_the_screen_agrees_with_the_package(phone, rules, seed):
    rng, half_made = random.Random(seed), 0
    page = phone.open(urlencode(rules)).page
    for _ in range(300):
        screen = page.evaluate(SCREEN)
        if screen["lowest"]:
            if rules["game"] == "orchard":
                value, rests = orchard_truth(dl.Orchard(3, 3, 3, 3), screen)
            else:
                one_die = rules.get("one_die", "never")
                box = dl.ShutTheBox(rules["tiles"], one_die=one_die, one_die_optional=True)
                value, rests = box_truth(box, rules.get("players", 1), screen)
            listed = {pieces_named(words): text for words, text in screen["moves"]}
            assert listed.keys() == rests.keys(), screen
            assert value == shown(screen["status"]) if value else "%" not in screen["status"], (
                screen
            )
            bests = [rest for rest in rests if rests[rest] > value - 1e-12]
            for rest, text in listed.items() if value else ():
                assert rests[rest] == shown(text) and ("best" in text) == (rest in bests), screen
            if len(bests) < len(rests):
                assert set(screen["advised"]) in map(set, bests), screen
            for words in re.findall(
                r"(?:Pick|, or) (?!from|any|the tiles)([^,.]*)", screen["status"]
            ):
                assert pieces_named(words) in bests, screen
            half_made += "left." in screen["status"] or "the rest" in screen["status"]

        pieces = [key for key in screen["keys"] if key.startswith("piece") and screen["roll"]]
        baskets = [key for key in screen["keys"] if key == "roll:basket" and not screen["roll"]]
        others = ["#undo", "#redo", "#menu set", "reload", *screen["keys"]]
        taps = [key for key in others if key != "throw"] + 4 * pieces + 6 * baskets
        if screen["setting"]:
            taps = [*screen["keys"], *["begin"] * 4]
        tap = rng.choice(taps)
        if tap == "reload":
            assert page.reload() and page.evaluate(SCREEN) == screen
        else:
            for key in tap.split():
                place = key if key[0] == "#" else f'[data-key="{key}"]:visible'
                page.locator(place).dispatch_event("click")
    assert half_made > 3


def test_the_second_pick_from_a_basket(phone):
    phone.open("game=orchard&picks=2").tap("roll:0 roll:basket piece:0")
    assert (
        phone.text("status")
        == "Chance to win: 91.58% One pick left. Pick green, or yellow, or blue."
    )


def test_rules_change_in_one_step_or_not_at_all(phone):
    page = phone.open().tap("roll:9 move:8 #menu").page
    for tiles in "100", "20", "":
        page.fill("[name=tiles]", tiles)
        assert "from 1 to 18" in phone.tap("#menu").text("notice") and page.is_visible("#panel")
    page.keyboard.press("Escape")
    assert len(phone.open_tiles()) == 8 and page.evaluate("document.activeElement.id") == "menu"
    phone.tap("#menu")
    for name, value in {"tiles": "10", "dice": "3", "sides": "4"}.items():
        page.fill(f"[name={name}]", value)
    assert "10 tiles, 3 dice of 4 sides" in phone.tap("#menu").text("menu")
    assert not page.is_enabled("#undo")  # it never leaves the rules


def choose(phone, **rules):
    phone.tap("#menu")
    for name, value in rules.items():
        field = phone.page.locator(f"[name={name}]")
        field.fill(value) if value.isdigit() else field.select_option(value)
    return phone.tap("#menu")


def test_a_rule_that_is_not_in_force_does_not_count(phone):
    phone.open().tap("roll:8 move:7")
    assert len(choose(phone, aim="match", players="3").open_tiles()) == 9
    assert choose(phone, aim="win").open_tiles() == list("12345679")
    assert "from 2 to 8" in choose(phone, aim="match", players="9").text("notice")
    phone.page.select_option("[name=aim]", "win")
    assert phone.tap("#menu").open_tiles() == list("12345679")


def test_the_reason_for_a_refusal_is_in_sight(phone):
    phone.page.set_viewport_size({"width": 320, "height": 300})
    phone.open().tap("#menu").page.fill("[name=tiles]", "0")
    place = phone.tap("set").page.locator("#notice").bounding_box()
    assert phone.page.evaluate("scrollY") > 200 and 0 <= place["y"] <= 300 - place["height"]


def test_a_stray_tap_drops_no_half_made_move_and_no_set_up(phone):
    phone.open("game=orchard&picks=2").tap("roll:basket piece:0 roll:1")
    assert "One pick is left" in phone.text("notice") and "3 red 4 green" in phone.text("board")
    phone.open("game=box").tap("roll:8 piece:2 throw")
    assert "not finished" in phone.text("notice") and "3" not in phone.open_tiles()
    phone.tap("#new #menu set piece:8").page.locator("#redo").dispatch_event("click")
    assert phone.tap("begin").open_tiles() == list("12345678")


LINKS = "game=box", "game=box&tiles=12", "game=box&aim=match&tiles=5", "game=orchard&picks=2"
SHOWN = """() => [
    location.hash.slice(1),
    ["status", "board", "moves", "turns"].map((id) => document.getElementById(id).innerHTML),
]"""


@pytest.mark.parametrize(("phone", "seed"), [("file", 0), ("site", 1)], indirect=["phone"])
def test_no_action_changes_the_game_under_other_rules(phone, seed):
    rng = random.Random(seed)
    tabs = [phone.open(LINKS[0]).page, Phone(phone.page.context, phone.address).open(LINKS[1]).page]
    last_seen, arrivals = {}, 0
    for _ in range(300):
        page = rng.choice(tabs)
        link, screen = page.evaluate(SHOWN)
        assert last_seen.setdefault(link, screen) == screen
        way = rng.choice(["tap"] * 6 + ["#undo"] * 3 + ["#redo", "#new", "link", "back", "reload"])
        if way == "link":
            page.goto(f"{phone.address}#{rng.choice(LINKS)}")
        elif way == "back" and page.evaluate("navigation.canGoBack"):
            page.go_back()
        elif way == "reload":
            page.reload()
        elif way != "back":
            keys = [key for key in page.evaluate(SCREEN)["keys"] if key != "throw"]
            place = f'[data-key="{rng.choice(keys)}"]:visible' if way == "tap" else way
            page.locator(place).dispatch_event("click")
            after, last_seen[link] = page.evaluate(SHOWN)
            assert after == link
        page.wait_for_function("location.hash.slice(1) === toLink(store.game.rules)")
        arrivals += page.evaluate(SHOWN)[0] != link
        stored = page.evaluate("localStorage[store.key]")
        for tab in tabs:  # a tab hears of another's change a moment later
            tab.wait_for_function("(text) => store.text === text", arg=stored)
    assert arrivals > 10 and len(last_seen) == len(LINKS)


def test_the_rules_that_were_used_longest_ago_are_dropped(phone):
    phone.open("game=box&tiles=5").tap("roll:5 move:4")
    phone.open("game=box&tiles=6").tap("roll:6 move:5")
    phone.page.evaluate("""() => {
        for (let raven = 1; raven <= 60; raven++) {
            store.adopt(fromLink(`game=orchard&raven=${raven}`));
            store.history.games = Array(300).fill(store.game);
            store.adopt(fromLink("game=box&tiles=6"));
            store.save();
        }
    }""")
    assert 1_900_000 < phone.page.evaluate("localStorage[store.key].length") <= 2_000_000
    assert phone.open("game=box&tiles=6").open_tiles() == list("12345")
    assert phone.open("game=box&tiles=5").open_tiles() == list("12345")


@both_ways
def test_no_tab_link_or_back_loses_a_game(phone):
    older = Phone(phone.page.context, phone.address).open()
    phone.open().tap("roll:9 move:8 roll:8 move:7")
    older.page.get_by_label("Tile 8, shut").wait_for()
    older.tap("#menu #menu")
    older.open("game=box&tiles=10").tap("roll:10 move:9")
    phone.page.reload()
    assert phone.open_tiles() == list("1234567")
    for link, notice in ("game=orchard&fru", "damaged"), ("game=box&tiles=12", "is kept"):
        phone.page.goto(f"{phone.address}#{link}")
        phone.page.locator("#notice").get_by_text(notice).wait_for()
    phone.page.go_back()
    phone.page.get_by_label("Tile 8, shut").wait_for()
    assert phone.open_tiles() == list("1234567")
    older.page.reload()
    assert older.open_tiles() == list("123456789") and "10 tiles" in older.text("menu")


@contextmanager
def stuttering(browser):
    """The browser's main process falls behind its pages, as it does on a busy machine."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    process = next(psutil.Process(one["id"]) for one in processes if one["type"] == "browser")
    over = Event()

    def stutter():
        while not over.wait(0.003):
            process.suspend()
            time.sleep(0.05)
            process.resume()

    thread = Thread(target=stutter)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def test_a_busy_browser_loses_no_game_on_a_reload(phone, browser):
    phone.open("game=box").tap("roll:9 move:8")
    with stuttering(browser):
        for _ in range(20):
            phone.page.reload()
            assert phone.open_tiles() == list("12345678")


def test_set_up_keeps_the_scores_and_gets_a_stuck_game_going(phone):
    phone.open("game=box&tiles=4").tap("roll:12 #menu set begin")
    assert phone.page.is_visible(".keys")
    phone.open("game=box&tiles=4&aim=match").tap("roll:4 move:3 roll:12 #menu set piece:0")
    before = phone.text("seats"), phone.text("turns")
    phone.page.dblclick('[data-key="begin"]')
    assert phone.open_tiles() == list("234") and phone.text("seats") == before[0]
    assert "stuck" in phone.text("turns") and "Throw 2 dice" in phone.text("status")


OLD_KEY = "dicelab advisor 1 []"


def upgraded(phone, file, key=OLD_KEY):
    stored = (ROOT / "tests/stored" / file).read_text("utf-8")
    script = "([key, text]) => { localStorage.clear(); localStorage[key] = text; }"
    phone.open().page.evaluate(script, [key, stored])
    phone.open()
    return stored


def test_games_stored_by_release_1_1_open_whole(phone):
    upgraded(phone, "advisor_1.json")
    assert "Pick" in phone.text("status") and "2 for a basket" in phone.text("menu")
    phone.open("game=box&aim=match&players=3&tiles=10")
    assert "46" in phone.text("seats") and phone.open_tiles() == [*"23456789", "10"]
    assert "46" not in phone.tap("#undo " * 6).text("seats") and not phone.page.is_enabled("#undo")
    assert phone.open("game=box").open_tiles() == list("12345678")


def test_games_stored_by_release_1_2_open_whole(phone):
    stored = upgraded(phone, "advisor_1_half_made.json")
    assert "91.58% One pick left" in phone.text("status")
    phone.page.select_option("#game", "box")
    assert phone.page.get_by_label("Tile 3, picked").count() and "12 tiles" in phone.text("menu")
    assert phone.tap("#redo").open_tiles() == [*"1246789", "10", "11"]
    assert "5 raven rolls left" in phone.open("game=orchard").text("board")
    assert phone.open("game=box&tiles=10&aim=match&players=3").open_tiles() == [*"2345678", "10"]
    phone.open("game=box&tiles=2&one_die=low_sum&one_die_optional=true")
    assert "Throw 2 dice" in phone.text("status")
    # These two were other rules then. The later game is shown, and Undo gets to the earlier.
    for link in "game=box", "game=box&players=3":
        assert phone.open(link).open_tiles() == list("1234567")
    assert phone.tap("#undo " * 5).open_tiles() == list("12345679")
    assert phone.page.evaluate("(key) => localStorage[key]", OLD_KEY) == stored


def test_games_stored_by_release_1_3_open_whole(phone):
    upgraded(phone, "advisor_2.json", "dicelab advisor 2 []")
    assert "91.58% One pick left" in phone.text("status")
    assert phone.open("game=box").open_tiles() == list("12345678")
    assert phone.tap("#redo").open_tiles() == list("1234567")
    phone.open("game=box&tiles=10&aim=match&players=3")
    assert phone.page.get_by_label("Tile 3, picked").count() and "1" not in phone.open_tiles()
    assert phone.tap("#undo " * 3).open_tiles() == list("123456789")


FILL = """() => {
    for (let size = 2 ** 22, n = 0; size >= 1; ) {
        try { localStorage[n++] = "x".repeat(size); } catch { size /= 2; }
    }
}"""
WARNING = "not storing your play"


@both_ways
def test_when_storage_fills_it_warns_and_promises_nothing_until_a_save_works(phone):
    phone.open("game=box").tap("roll:9 move:8").page.evaluate(FILL)
    for keys in "roll:8", "move:7", "roll:7 move:6", "#menu":
        assert WARNING in phone.tap(keys).text("notice")
    assert "loses nothing" not in phone.text("panel")
    said = choose(phone.tap("cancel"), tiles="10").text("notice")
    assert WARNING in said and "is kept" not in said
    phone.page.evaluate("localStorage.clear()")
    assert WARNING not in phone.tap("roll:10").text("notice")
    assert phone.open("game=box").open_tiles() == list("123456")


def test_another_tab_never_replaces_play_that_is_not_stored(phone):
    other = Phone(phone.page.context, phone.address).open("game=box&tiles=10")
    other.tap("roll:10 move:9 roll:9 move:8 #undo #undo")
    phone.open("game=box").tap("roll:9 move:8").page.evaluate(FILL)
    phone.tap("roll:8 move:7 roll:7 move:6")
    other.tap("#undo")
    stored = other.page.evaluate("store.failed || store.text")
    phone.page.wait_for_function("(text) => store.text === text", arg=stored)
    assert phone.open_tiles() == list("123456") and WARNING in phone.text("notice")


@both_ways
def test_a_game_that_another_tab_has_kept_is_never_replaced(phone):
    other = Phone(phone.page.context, phone.address).open("game=box")
    phone.open("game=box").page.evaluate(FILL)
    assert WARNING in phone.tap("roll:12 move:2,8").text("notice")
    phone.page.evaluate("for (const key in localStorage) if (+key >= 0) delete localStorage[key]")
    other.page.wait_for_function("localStorage.length === 1")
    other.tap("roll:9 move:8 roll:8 move:7 roll:7 move:6 roll:6 move:5")
    assert WARNING not in other.text("notice")
    stored = other.page.evaluate("store.text")
    phone.page.wait_for_function("(text) => store.text === text", arg=stored)

    assert "Undo goes back to it" in phone.tap("roll:8").text("notice")
    assert phone.open("game=box").open_tiles() == list("1245678")
    assert phone.tap("#undo #undo #undo").open_tiles() == list("123456789")
    assert phone.tap("#undo").open_tiles() == list("12345")


def test_undo_takes_back_this_tabs_steps_however_often_another_has_stored(phone):
    other = Phone(phone.page.context, phone.address).open("game=box")
    phone.open("game=box").page.evaluate(FILL)
    phone.tap("roll:9 move:8 roll:8 move:7 roll:7 move:6 roll:2")
    phone.page.evaluate("for (const key in localStorage) if (+key >= 0) delete localStorage[key]")
    other.page.wait_for_function("localStorage.length === 1")
    for keys in "roll:3", "move:2":
        stored = other.tap(keys).page.evaluate("store.text")
        phone.page.wait_for_function("(text) => store.text === text", arg=stored)
    assert phone.tap("#undo").open_tiles() == list("123456")
    assert phone.tap("roll:6 move:5 #undo #undo #undo").open_tiles() == list("1234567")
    assert phone.tap("#undo " * 6).open_tiles() == list("12456789")  # the other tab's game
    assert phone.page.evaluate("store.history.now") == 2  # whose steps are there only once


def test_the_review_of_a_low_score_says_which_way_the_points_went(phone):
    phone.open("game=box&aim=score&tiles=3").tap("roll:6 move:0,1,2")
    assert re.search(r"Good luck took [\d.]+ points off", phone.text("turns"))
    assert "Bad luck added" in phone.tap("#undo #undo roll:12").text("turns")


@pytest.mark.slow
def test_each_page_of_the_default_run_opens_the_advisor_on_its_own_game(phone, tmp_path):
    small = "-p games 1000 -p reruns 0 -p boosts none -p tries 1 -p exceptions 0 -p raven 5"
    assert main(["run", *small.split(), "--out", str(tmp_path / "out")]) == 0
    house = "9 tiles, 2 dice, shut them all"
    pages = {"index": house, "notebooks/2_exact": "5 raven rolls", "notebooks/6_house_rules": house}
    page = phone.page.context.new_page()
    page.goto((tmp_path / "out/advisor.html").as_uri())
    assert house in page.inner_text("#menu")
    for name, rules in [*pages.items(), ("notebooks/2_exact", "5 raven"), ("index", house)]:
        page.goto((tmp_path / f"out/{name}.html").as_uri())
        page.get_by_role("link", name="the advisor").first.click()
        page.get_by_text(rules).first.wait_for()


def test_a_hopeless_set_up_is_not_blamed_on_the_start(phone):
    phone.open("game=box&tiles=4").tap("roll:4 move:0,2 #menu set piece:0 piece:1 piece:3 begin")
    said = phone.tap("roll:4").text("turns")
    assert "counts from the set-up. You had no chance from there" in said


def test_a_roll_that_waits_for_its_move_is_not_dropped(phone):
    phone.open("game=orchard").tap("roll:basket roll:1")
    assert "One pick is left" in phone.text("notice") and "4 green" in phone.text("board")
    assert "The 8 has not been played" in phone.open("game=box").tap("roll:8 roll:5").text("notice")
    assert phone.tap("move:7").open_tiles() == list("12345679")


def test_a_review_says_that_it_counts_from_the_set_up(phone):
    phone.open("game=box&tiles=4").tap("roll:4 move:0,2 #menu set piece:1 begin roll:4 move:3")
    assert "counts from the set-up" in phone.text("turns")
    assert "Every move was best" not in phone.text("turns")


def test_a_new_tab_and_a_frame_say_nothing_untrue(phone):
    phone.open("game=box").tap("roll:9 move:8 #menu")
    assert "address holds the rules" in phone.text("panel")
    assert phone.open("game=box&tiles=10").text("notice") == ""
    phone.page.set_content(BoxAdvisor(dl.ShutTheBox(10))._repr_html_())
    frame = phone.page.frame_locator("iframe")
    frame.locator("#menu").click()
    assert "address" not in frame.locator("#panel").inner_text()
    assert "have changed" not in frame.locator("#notice").inner_text()


def test_everything_is_in_sight_at_320_pixels(phone):
    phone.page.set_viewport_size({"width": 320, "height": 568})
    page = phone.open("game=box&dice=4").page
    for button in page.locator("button:visible").all():
        place = button.bounding_box()
        assert place["x"] + place["width"] <= 320 and place["y"] + place["height"] <= 568


def test_a_report_sets_mathematics_and_hides_its_code(phone, tmp_path):
    saving = "from dicelab.study import Run\nRun('n').save({})"
    book = nbformat.read(
        notebook(tmp_path / "n.ipynb", "secret = 1", saving, rules="ShutTheBox"), 4
    )
    prose = r"So $p^2 < \frac{1}{6}$, says [the advisor](../advisor.ipynb). $$\sum_i x_i$$"
    book.cells.append(nbformat.v4.new_markdown_cell(prose))
    nbformat.write(book, tmp_path / "n.ipynb")
    assert main(["run", str(tmp_path / "n.ipynb"), "--out", str(tmp_path / "out")]) == 0
    page = phone.page.context.new_page()
    page.goto((tmp_path / "out/notebooks/n.html").as_uri())
    assert page.locator("math").count() == 2 and "$" not in page.inner_text("body")
    assert "secret" in page.inner_text("body")
    page.get_by_label("Hide the code").check()
    assert "secret" not in page.inner_text("body")
    page.get_by_text("the advisor").click()
    page.get_by_text("7.14%").wait_for()
