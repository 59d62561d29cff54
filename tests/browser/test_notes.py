"""Claims' notes and the ledger, on the built course."""

import json
import re
from urllib.parse import urljoin

import pytest
from browser.driving import SITE, SMALL_PHONE, UNVEIL, pages, serious_findings
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

# Opens each claim at three heights on the screen, and lists the notes that leave it or cover their claim.
MISPLACED = """() => [...document.querySelectorAll(".lk-claim")]
  .flatMap((claim) => ["start", "center", "end"].flatMap((block) => {
  claim.scrollIntoView({ block });
  claim.click();
  const [note, words] = [document.getElementById("lk-note"), claim].map((element) => element.getBoundingClientRect());
  claim.click();
  const inside = note.top >= 0 && note.left >= 0 && note.bottom <= innerHeight && note.right <= innerWidth;
  return inside && (note.bottom <= words.top || note.top >= words.bottom) ? [] : [claim.textContent];
}))"""


def test_a_note_speaks_in_the_units_of_the_prose_and_leads_to_the_code(visit, course):
    page = visit(course)
    claim, note = page.locator(".lk-claim", has_text="it scores higher on new data"), page.get_by_role("tooltip")
    typed = int(page.locator(".hero .lk-number").text_content().split()[0])
    claim.hover()
    said = re.search(r"gain in test accuracy.*: ([\d.]+) ± [\d.]+ points.*above 0, and has", note.text_content())
    assert said and float(said[1]) == pytest.approx(typed, abs=0.55)
    assert serious_findings(page) == []
    note.get_by_role("link", name="gain").first.click()
    expect(page.locator(".lk-made")).to_have_text("gain")
    expect(page.locator(".lk-made")).to_be_in_viewport()


def test_a_note_opens_and_closes_by_keyboard_and_by_touch(visit, course):
    page = visit(course)
    claim, note = page.locator(".lk-claim").first, page.get_by_role("tooltip")
    claim.focus()
    for key, shown in [("Escape", 0), ("Enter", 1), ("Enter", 0), ("Space", 1), ("Tab", 1)]:
        page.keyboard.press(key)
        expect(note).to_have_count(shown)
    expect(note.get_by_role("link").first).to_be_focused()
    page.keyboard.press("Escape")
    expect(claim).to_be_focused()

    phone = visit(course, **SMALL_PHONE)
    for shown in (1, 0, 1):
        phone.locator(".lk-claim").first.tap()
        expect(phone.get_by_role("tooltip")).to_have_count(shown)


@pytest.mark.parametrize("lesson", ["01-five-shapes", "13-diagnose"])
def test_no_note_leaves_a_small_screen(visit, course, lesson):
    page = visit(f"{course}lessons/{lesson}/", **SMALL_PHONE)
    page.evaluate(UNVEIL)
    assert page.evaluate(MISPLACED) == []


def test_every_claim_of_the_course_has_words_and_its_code_on_the_page(course):
    notes = [
        (path, note)
        for path in pages("lk-claim")
        for note in re.findall('data-note="([^"]*)"', (SITE / path / "index.html").read_text("utf-8"))
    ]
    assert len(notes) > 500
    assert [(path, note) for path, note in notes if "#code-" not in note or re.search("dtype|Name:", note)] == []


def test_the_ledger_gives_whole_sentences_and_folds_the_answers(visit, course):
    claims = json.loads((SITE / "claims.json").read_text())
    page = visit(course + "ledger/")
    links = page.locator(".lk-ledger li > a").evaluate_all("links => links.map((link) => link.href)")
    assert {urljoin(course, claim["url"]) for claim in claims} - set(links) == set()
    assert not re.search(r"\\[a-z]+\{|\$\\", page.locator("article").text_content())
    answers = page.locator("details.solution .lk-ledger li > a")
    assert answers.count() > 50 and not answers.first.is_visible()
    words, link = answers.first.text_content(), answers.first.evaluate("link => link.href")
    expect(page.locator(".lk-ledger li").first).to_contain_text("Give a network ten wrong labels in eighty, and it")
    page.goto(link)
    expect(page.locator("details.solution .lk-claim:target")).to_have_text(words)
    expect(page.locator(".lk-claim:target")).to_be_visible()
