"""The playground of the built course."""

import gzip
import html
import json
import re
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from browser.driving import PHONE, SITE, SMALL_PHONE, serious_findings, serving, sideways_scroll, swipe
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

SMALL = "?v=1&depth=2&width=4&epochs=50"


class Playground:
    def __init__(self, page):
        self.page, self.root = page, page.locator("#pg")

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()

    def settle(self, mode="paused", epoch=None):
        at = "" if epoch is None else f"[data-epoch='{epoch}']"
        expect(self.page.locator(f"#pg[data-mode={mode}][data-settled=true]{at}")).to_be_visible()
        return int(self.root.get_attribute("data-epoch"))

    def card(self, side):
        return self.root.locator(f"[data-side={side}]")

    def score(self, side, name):
        return float(self.card(side).locator(f"[data-score={name}]").text_content().split()[0].rstrip("%"))

    def picture(self, side, part):
        return self.card(side).locator(f".pg-{part} canvas").evaluate("canvas => canvas.toDataURL()")

    def slide(self, name, key):
        self.root.locator(f"[name='{name}']").press(key)

    def copy(self, what):
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.press(what)
        for _ in range(300):
            if text := self.page.evaluate("navigator.clipboard.readText()"):
                return text
            self.page.wait_for_timeout(100)
        pytest.fail("nothing was copied")


@pytest.fixture
def play(visit, course):
    """Open the playground at epoch zero: it does not start by itself for a reader who asks for less motion."""

    def open_playground(query, **options):
        playground = Playground(visit(f"{course}playground/{query}", reduced_motion="reduce", **options))
        playground.settle(epoch=0)
        return playground

    return open_playground


def hold_python(page):
    """Keep Python from arriving. Returns the function that lets it."""
    held = []
    page.context.route("**/*.wasm", lambda route: held.append(route))

    def release():
        while not held:
            page.wait_for_timeout(50)
        held[0].continue_()

    return release


def test_the_opening_run_plays_without_python_and_one_network_memorises(visit, course):
    page = visit(course + "playground/tour/")
    release = hold_python(page)
    page.locator("article").get_by_role("link", name="playground", exact=True).click()
    playground = Playground(page)
    expect(playground.root).to_have_attribute("data-epoch", "800")
    expect(playground.root.get_by_role("progressbar")).to_be_visible()
    expect(playground.root.locator("img:visible")).to_have_count(0)
    recorded = playground.root.locator("[data-score]").all_text_contents()
    release()
    playground.settle("finished", epoch=800)
    assert playground.root.locator("[data-score]").all_text_contents() == recorded
    assert playground.score("a", "train_accuracy") > 97
    assert playground.score("a", "memorised") > 2 * playground.score("b", "memorised")
    assert playground.score("b", "val_accuracy") > playground.score("a", "val_accuracy") + 5
    assert playground.picture("a", "map") != playground.picture("b", "map")
    expect(playground.card("a").locator(".pg-weights canvas")).to_have_attribute("data-kind", "histogram")
    assert serious_findings(page) == []


def test_the_live_network_takes_over_in_the_middle_without_a_jump(visit, course):
    page = visit("about:blank")
    release = hold_python(page)
    page.goto(course + "playground/")
    playground = Playground(page)
    page.wait_for_function("document.getElementById('pg').dataset.epoch > 540")
    playground.press("Pause")
    expect(playground.root).to_have_attribute("data-mode", "paused")
    epoch, recorded = (
        playground.root.get_attribute("data-epoch"),
        playground.root.locator("[data-score]").all_text_contents(),
    )
    release()
    playground.settle(epoch=epoch)
    assert playground.root.locator("[data-score]").all_text_contents() == recorded
    playground.press("Step")
    playground.settle(epoch=int(epoch) + 1)


def test_another_link_shows_the_picture_until_python_comes_and_survives_a_cut(visit, course):
    with serving(SITE, faults := {".wasm": "cut"}) as url:
        playground = Playground(visit(f"{url}playground/{SMALL}"))
        expect(playground.root.locator(".pg-message")).to_contain_text("connection was lost")
        expect(playground.root.locator("img:visible")).to_have_count(1)
        faults.clear()
        playground.press("Try again")
        playground.settle("finished", epoch=50)
    visit.problems.clear()


def test_python_is_under_nine_megabytes_on_the_way():
    files = [*(SITE / "assets/lessonkit/runtime/pyodide").iterdir(), SITE / "playground/opening/pictures.bin"]
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) < 9_000_000


def test_twins_stay_equal_until_a_regulariser_changes_in_the_middle_of_a_run(play):
    playground = play(SMALL)
    start = playground.picture("a", "map")
    expect(playground.card("a").locator(".pg-weights canvas")).to_have_attribute("data-kind", "connections")
    for kind in ["l1", "decay", "dropout"]:
        playground.press("Step")
        playground.settle(epoch=1)
        assert playground.picture("a", "map") == playground.picture("b", "map") != start
        playground.slide(f"b.{kind}", "End")
        playground.press("Step")
        playground.settle(epoch=2)
        assert playground.picture("a", "map") != playground.picture("b", "map"), kind
        playground.slide(f"b.{kind}", "Home")
        playground.press("Reset")
        playground.settle(epoch=0)
        assert playground.picture("b", "map") == start

    playground.slide("epochs", "End")
    playground.press("Play")
    expect(playground.root).to_have_attribute("data-epoch", re.compile(r"\d\d"))
    playground.press("Pause")
    assert playground.settle() >= 10


def test_every_shared_setting_changes_the_run_and_the_link_restores_it(play):
    playground = play(SMALL)
    root, seen = playground.root, set()
    changes = [root.locator(f"[value={name}]").check for name in ["blobs", "circles", "xor", "spirals", "xy", "sinx"]]
    changes += [
        lambda name=name: playground.slide(name, "ArrowRight") for name in ["noise", "size", "flips", "depth", "lr"]
    ]
    changes += [
        lambda: playground.slide("width", "End"),
        lambda: playground.slide("batch", "Home"),
        lambda: root.get_by_label("Activation").select_option("relu"),
        lambda: root.get_by_label("Optimiser").select_option("sgd"),
        lambda: playground.slide("seed", "ArrowUp"),
    ]
    for change in changes:
        change()
        playground.press("Reset")
        playground.settle(epoch=0)
        playground.press("Step")
        playground.settle(epoch=1)
        seen.add(last := playground.picture("a", "map"))
    assert len(seen) == len(changes)

    expect(playground.page).to_have_url(link := playground.copy("Copy link"))
    again = play(f"?{urlsplit(link).query}")
    again.press("Step")
    again.settle(epoch=1)
    assert again.picture("a", "map") == last


def test_points_are_added_and_flipped_by_touch_and_by_keyboard_on_a_phone(play):
    playground = play(SMALL, color_scheme="dark", **PHONE)
    canvas = playground.card("a").locator(".pg-map canvas")
    canvas.tap()
    expect(playground.card("b").locator("[data-score=memorised]")).to_contain_text("of 1")
    playground.root.get_by_label("adds a triangle").check()
    for key in ["ArrowLeft", "ArrowUp", "Enter"]:
        canvas.press(key)
    expect(playground.page).to_have_url(re.compile(r"add=-0\.\d+_0\.\d+_1&flip=\d+&"))
    assert sideways_scroll(playground.page) == 0
    assert serious_findings(playground.page) == []
    playground.press("Undo my edits")
    expect(playground.page).to_have_url(re.compile(re.escape(SMALL) + "$"))


def test_on_a_phone_a_swipe_scrolls_the_maps_stay_in_sight_and_lost_points_come_back(play):
    playground = play(f"{SMALL}&add=1_1_0", is_mobile=True, **SMALL_PHONE)
    page, noise = playground.page, playground.root.locator("[name=noise]")
    noise.evaluate("input => scrollBy(0, input.getBoundingClientRect().top - 500)")
    box, scrolled = noise.bounding_box(), page.evaluate("scrollY")
    swipe(page, box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2, 0, -100)
    assert page.evaluate("scrollY") > scrolled + 50
    assert (noise.get_attribute("aria-valuetext"), noise.input_value()) == ("0.18", "5")
    for side in "ab":
        expect(playground.card(side).locator(".pg-map canvas")).to_be_in_viewport(ratio=1)

    box = noise.bounding_box()
    swipe(page, box["x"] + 0.45 * box["width"], box["y"] + box["height"] / 2, 100, 0)
    expect(page).to_have_url(re.compile(r"noise=0\.[68]&(?!.*add=)"))
    playground.press("Bring them back")
    expect(page).to_have_url(re.compile(r"v=1&add=1_1_0&"))
    noise.tap(position={"x": 3, "y": 10})
    expect(noise).to_have_attribute("aria-valuetext", "0")
    playground.root.get_by_role("button", name="Copy link").evaluate("button => button.click()")
    expect(playground.root.get_by_text("Link copied")).to_be_in_viewport(ratio=1)


def test_a_change_to_a_network_that_has_stopped_starts_the_run_again(play):
    playground = play("?v=1&flips=15&epochs=200&b.patience=100")

    def kept():
        playground.settle("finished", epoch=200)
        return int(re.search(r"back to epoch (\d+)", playground.card("b").get_by_role("status").text_content())[1])

    playground.press("Play")
    patient = kept()
    playground.root.locator("[name='b.patience']").fill("2")  # the stop for 3, as lesson 6 asks
    expect(playground.root).to_have_attribute("data-mode", "playing")
    assert kept() < 10 < patient
    loss = playground.score("b", "train_loss")
    playground.slide("b.decay", "End")
    expect(playground.root).to_have_attribute("data-mode", "playing")
    playground.settle("finished", epoch=200)
    assert playground.score("b", "train_loss") > loss


def test_a_link_says_when_it_will_not_repeat_the_run(play):
    playground = play(f"{SMALL}&utm_source=mail&fbclid=1&ref=x")
    message = playground.root.locator(".pg-message")
    expect(message).to_be_empty()
    playground.press("Play")
    playground.settle("finished", epoch=50)
    playground.copy("Copy link")
    expect(message).to_have_text("Link copied.")
    playground.card("a").locator(".pg-map canvas").click()
    playground.settle("finished", epoch=100)
    link = playground.copy("Copy link")
    expect(message).to_contain_text("will differ")
    playground.press("Show me its run")
    playground.settle("finished", epoch=50)
    again = play(f"?{urlsplit(link).query}")
    again.press("Play")
    again.settle("finished", epoch=50)
    assert again.picture("a", "map") == playground.picture("a", "map")


def test_early_stopping_and_divergence_are_shown(play):
    playground = play("?v=1&flips=15&epochs=100&b.patience=10")
    playground.press("Play")
    playground.settle("finished", epoch=100)
    expect(playground.card("b").get_by_role("status")).to_contain_text("Stopped early")
    expect(playground.card("a").get_by_role("status", include_hidden=True)).to_be_empty()
    playground.root.get_by_label("Preset").select_option(label="A huge learning rate")
    expect(playground.card("a").get_by_role("status")).to_contain_text("Diverged")
    playground.settle("finished")
    assert not re.search("NaN|Infinity", playground.root.inner_text())


def test_copy_as_python_repeats_the_run_with_numpy_alone(play, tmp_path):
    playground = play(f"{SMALL}&batch=10&flips=10&features=x,y,xy&a.dropout=0.2&add=1_1_0")
    playground.press("Step")
    playground.settle(epoch=1)
    playground.slide("b.decay", "End")
    playground.card("a").locator(".pg-map canvas").click()
    playground.press("Step")
    playground.settle(epoch=2)
    playground.slide("b.decay", "Home")
    playground.press("Play")
    playground.settle("finished", epoch=50)
    script = "import sys; sys.modules['lessonkit'] = None\n" + playground.copy("Copy as Python")
    (tmp_path / "run.py").write_text(script, "utf-8")
    printed = subprocess.check_output([sys.executable, "-I", tmp_path / "run.py"], text=True)
    line = "{}: loss {:.3f} training, {:.3f} validation; accuracy {}% training, {}% validation\n"
    names = ["train_loss", "val_loss", "train_accuracy", "val_accuracy"]
    shown = [line.format(side.upper(), *(playground.score(side, name) for name in names)) for side in "ab"]
    assert printed == "epoch 50\n" + "".join(shown)


def test_a_script_whose_run_drifts_gives_the_pages_scores_and_the_spread(play, tmp_path):
    playground = play("?v=1&shape=circles&noise=0.08&flips=15&epochs=800&b.decay=0.01")
    playground.press("Play")
    playground.settle("finished", epoch=800)
    (tmp_path / "run.py").write_text(playground.copy("Copy as Python"), "utf-8")
    printed = subprocess.check_output([sys.executable, "-I", tmp_path / "run.py"], text=True)
    shown = playground.score("a", "val_accuracy")
    assert re.search(rf"The page showed:\nepoch 800\nA: .* {shown}% validation", printed), printed
    low, high = map(float, re.search(r"A: accuracy .*, ([\d.]+)% to ([\d.]+)% validation", printed).groups())
    assert low < high and low - 2 < shown < high + 2


def test_the_page_rounds_as_python_does(play):
    playground = play("?v=1&size=16&depth=0&seed=1&flip=0")  # sixteenths end in a 5
    for epoch in range(1, 40):
        sixteenths = round(16 * (shown := playground.score("a", "train_accuracy")) / 100)
        if sixteenths % 4 == 1:  # which a tie rounds down, to an even digit
            break
        playground.press("Step")
        playground.settle(epoch=epoch)
    assert sixteenths % 4 == 1 and f"{shown}%" == f"{sixteenths / 16:.1%}"


def test_a_malformed_link_falls_back_and_runs_no_code(play):
    bad = "width=9999&lr=NaN&depth=1.5&shape=__import__('os')&add=1_2&flip=-1&features=&__proto__=1&<img src=x>=1&%zz"
    playground = play(f"?v=1&{bad}&b.decay=0.004")
    expect(playground.root.locator(".pg-message")).to_contain_text("could not be used (width, lr, depth, shape, add)")
    expect(playground.root.locator("[name='b.decay']")).to_have_attribute("aria-valuetext", "0.004")
    assert playground.copy("Copy link").endswith("/playground/?v=1&b.decay=0.004")


def test_links_keep_their_meaning_and_every_link_of_the_course_is_valid(visit, course):
    page = visit(course + "playground/", reduced_motion="reduce")
    menu = json.loads(page.locator("#pg-menu").text_content())

    def call(function, argument):
        return page.evaluate(f"async ([a, menu]) => (await import('./link.js')).{function}(a, menu)", [argument, menu])

    first = "shape=moons&noise=0.18&size=80&flips=0&seed=0&add=&flip=&features=x,y&depth=3&width=32&activation=tanh"
    first += "&optimiser=adam&lr=0.01&batch=0&epochs=1000"
    first += "".join(f"&{side}.{kind}=0" for side in "ab" for kind in ["l1", "decay", "dropout", "patience"])
    assert call("readLink", "?v=1") == call("readLink", f"?v=1&{first}")
    assert call("readLink", "?v=1&widht=8&optimizer=sgd&b.x=1&utm_medium=a&si=1")["ignored"] == [
        "widht",
        "optimizer",
        "b.x",
    ]
    released = "?v=1&shape=xor&noise=0.3&size=120&flips=5&seed=7&add=0.5_-1.25_1,1e-7_2_0&flip=3,121&features=x,xy,siny"
    released += (
        "&depth=2&width=7&activation=relu&optimiser=sgd&lr=0.00001&batch=10&epochs=10000&a.l1=0.001&b.patience=3"
    )
    assert call("writeLink", call("readLink", released)["settings"]) == released
    assert call("readLink", "?v=99&width=2") == call("readLink", "") | {"ignored": ["v"]}

    def links(path):
        return {html.unescape(query) for query in re.findall(r'href="[^"]*?(\?v=[^"#]*)', path.read_text("utf-8"))}

    for path in SITE.rglob("index.html"):
        for query in links(path):
            assert call("readLink", query)["ignored"] == [], f"{query} in {path}"
    checked = {call("writeLink", preset) for preset in menu["presets"].values()}
    assert links(SITE / "playground/tour/index.html") == checked  # the tour's claims are about the presets


def test_without_javascript_or_without_a_runtime_the_picture_stays(visit, course):
    page = visit(course + "playground/", java_script_enabled=False)
    expect(page.locator("#pg img:visible")).to_have_count(1)
    page = visit("about:blank")
    page.route("**/where.js", lambda route: route.fulfill(body="export default {};", content_type="text/javascript"))
    page.goto(course + "playground/")
    expect(page.locator("#pg")).to_contain_text("lessonkit runtime")
    expect(page.locator("#pg img:visible")).to_have_count(1)
