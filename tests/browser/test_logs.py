"""A reader brings their own training log to the page."""

import re
from urllib.parse import urldefrag

import pytest
from browser.driving import ROOT, SITE, SMALL_PHONE, serious_findings, serving, sideways_scroll
from playwright.sync_api import expect

from lessonkit.ml.logs import diagnose

pytestmark = pytest.mark.browser

LOGS = ROOT / "tests/ml/logs"
PASTE = """(text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def settled(page):
    expect(page.locator("#log")).to_have_attribute("aria-busy", "false")
    return page.locator(".log-card")


def drop(page, *paths):
    """As the system does it, with files from the disk."""
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    session = page.context.new_cdp_session(page)
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})
    expect(page.locator(".log-name").last).to_contain_text(paths[-1].name)
    return settled(page)


def test_dropped_files_get_pythons_own_answer_and_go_nowhere(visit, course, tmp_path):
    page = visit(course + "logs/")
    expect(page.locator(".log-status")).to_be_empty()
    requests = []
    page.context.on("request", lambda request: requests.append(request.url))
    for name in ("keras.csv", "lightning.csv", "trainer_state.json", "fastai.csv", "catboost.json", "ultralytics.csv"):
        card, wanted = drop(page, LOGS / name), diagnose(LOGS / name)
        expect(card).to_have_attribute("data-shape", wanted.shape)
        expect(card.locator("dd")).to_have_text(list(wanted.facts.values()))
        expect(card.get_by_label("Validation loss")).to_have_value(wanted.columns.validation[0])
    expect(drop(page, LOGS / "keras.csv", LOGS / "xgboost.json")).to_have_count(2)
    expect(page.locator("path.log-validation")).to_have_count(2)
    page.locator(".log-chart > div").hover()  # a drop must find something that outlasts a redraw
    assert page.locator(".log-chart svg:hover").count() == 0
    expect(page.locator(".log-doubt")).to_contain_text("validation_0")
    assert serious_findings(page) == []

    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**9)
    expect(drop(page, huge)).to_contain_text("50 MB")
    (picture := tmp_path / "curves.png").write_bytes(page.screenshot())
    expect(drop(page, picture)).to_contain_text("not text")
    assert requests == []


def test_by_keyboard_it_asks_for_columns_and_the_files_text_stays_text(visit, course):
    page, hostile = visit(course + "logs/"), "<img src=x onerror=top.ran=1>"
    rows = "".join(f"{1 / epoch}\t{1 / epoch + epoch / 20}\n" for epoch in range(1, 21))
    page.evaluate(PASTE, f"perte\t{hostile}\n{rows}")
    expect(settled(page)).to_contain_text("Which column is the validation loss?")
    expect(page.locator(".log-results")).to_be_focused()
    for key in ("Tab", "Tab", "End"):
        page.keyboard.press(key)
    expect(page.locator(".log-card")).to_have_attribute("data-shape", "turned")
    expect(page.get_by_label("Validation loss").last).to_be_focused()
    for key in ("Tab", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".log-card")).to_contain_text("validation is 1 above training")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a log").press("Enter")
    chooser.value.set_files({"name": hostile, "mimeType": "text/csv", "buffer": rows.encode()})
    expect(page.locator(".log-name")).to_contain_text(hostile)
    assert page.locator("#log img").count() == 0 and page.evaluate("window.ran") is None


def test_on_a_phone_each_sample_leads_to_its_fix_and_two_are_laid_together(visit, course):
    page = visit(course + "logs/", color_scheme="dark", **SMALL_PHONE)
    shapes = ["turned", "improving", "plateau", "unstable", "broken"]
    for button, shape in zip(page.locator(".log-samples button").all(), shapes, strict=True):
        button.tap()
        expect(card := page.locator(f".log-card[data-shape={shape}]")).to_be_visible()
        address, anchor = urldefrag(card.get_by_role("link").first.evaluate("link => link.href"))
        assert re.search(f'id="{anchor}', (SITE / address.removeprefix(course) / "index.html").read_text())
    page.get_by_label("Lay the next log over this one").tap()
    page.get_by_text("Type or paste into a box").tap()
    page.get_by_label("A log, pasted").fill((LOGS / "keras-console.txt").read_text())
    page.get_by_role("button", name="Diagnose").tap()
    expect(page.locator(".log-name span")).to_have_text(["A: A bug (sample)", "B: Pasted log"])
    expect(page.locator(".log-chart svg")).to_be_in_viewport(ratio=1)
    assert serious_findings(page) == [] and sideways_scroll(page) == 0


def test_a_log_waits_through_a_lost_connection(visit):
    with serving(SITE, faults := {".wasm": "cut"}) as url:
        page = visit(url + "logs/")
        page.locator("input[type=file]").set_input_files(LOGS / "keras.csv")
        expect(page.locator(".log-status")).to_contain_text("could not be loaded")
        faults.clear()
        page.get_by_role("button", name="Try again").click()
        expect(page.locator(".log-card")).to_have_attribute("data-shape", "turned")
    visit.problems.clear()
