"""What holds for every page of the built course."""

import re
import sys
from urllib.parse import unquote

import pytest
from browser.driving import (
    EXAMPLES,
    PHONE,
    ROOT,
    SITE,
    UNVEIL,
    Example,
    assert_same_output,
    pages,
    serious_findings,
    sideways_scroll,
)
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

LESSONS = [path for path in pages() if path.startswith("lessons/")]
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
LOAD_IMAGES = """Promise.all([...document.querySelectorAll("article img")].filter((image) => image.checkVisibility())
    .map((image) => ((image.loading = "eager"), image.decode())))"""
CUT_OFF_FORMULAS = """[...document.querySelectorAll("div.lk-maths")].filter((box) => box.scrollWidth > box.clientWidth)
    .map((box) => box.textContent)"""
FIGURE_SCALES = """[...document.querySelectorAll(".lk-figure img")].filter((image) => image.checkVisibility())
    .map((image) => image.clientWidth / image.naturalWidth)"""


def test_the_course_has_lessons_and_examples(course):
    assert LESSONS
    assert pages('class="lk-try"')


@pytest.mark.parametrize("path", pages())
def test_a_page_is_accessible_in_light_and_in_dark_and_fits_a_phone(visit, course, path):
    page = visit(course + path, color_scheme="light", reduced_motion="reduce")
    page.evaluate(UNVEIL)
    page.evaluate(LOAD_IMAGES)  # raises if one is broken
    findings = serious_findings(page)
    page.close()

    phone = visit(course + path, color_scheme="dark", reduced_motion="reduce", **PHONE)
    expect(phone.locator("body")).to_have_attribute("data-md-color-scheme", "slate")
    phone.evaluate(UNVEIL)
    findings += [
        f"dark, phone: {each}" for each in serious_findings(phone, [*COLOUR_RULES, "scrollable-region-focusable"])
    ]
    assert not findings, "\n".join(findings)
    assert sideways_scroll(phone) == 0
    assert phone.evaluate(CUT_OFF_FORMULAS) == []
    phone.evaluate(LOAD_IMAGES)
    assert min(phone.evaluate(FIGURE_SCALES), default=1) * 11 * 4 / 3 > 10  # pixels, for the course's 11 points


@pytest.mark.parametrize("path", LESSONS)
def test_a_lesson_is_under_a_megabyte_and_reads_without_javascript(visit, course, path):
    page = visit("about:blank")
    fetched = set()
    page.context.on("request", lambda request: fetched.add(request.url))
    page.goto(course + path)
    page.evaluate(UNVEIL)
    page.evaluate(LOAD_IMAGES)
    page.wait_for_load_state("networkidle")
    names = {unquote(url.removeprefix(course).partition("?")[0]) for url in fetched if url.startswith(course)}
    files = [SITE / name / "index.html" if (SITE / name).is_dir() else SITE / name for name in names]
    sizes = {file: file.stat().st_size for file in files}  # even from a host that compresses nothing
    assert sum(sizes.values()) < 1_000_000, sizes
    assert not [name for name in names if "pyodide" in name or "codemirror" in name]

    def words(page):
        page.locator(".lk-try-bar, .lk-verdict, .lk-tally, .lk-controls").evaluate_all(
            "all => all.map((e) => e.remove())"
        )
        return page.locator("article").inner_text().split()

    plain = visit(course + path, java_script_enabled=False)
    plain.evaluate(UNVEIL)
    assert words(plain) == words(page)
    assert plain.locator("article img:visible").count() == page.locator("article img:visible").count() > 0


@pytest.mark.parametrize("path", pages('class="lk-try"'))
def test_each_example_prints_what_its_page_shows(visit, course, path):
    page = visit(course + path, reduced_motion="reduce")
    page.evaluate(UNVEIL)
    for index in range(page.locator(EXAMPLES).count()):
        example = Example(page, index)
        shown = "\n".join(example.root.locator(".lk-output pre").all_text_contents())
        printed = example.open().run()
        assert example.status.text_content().startswith("Finished"), example.problem.text_content()
        assert shown.strip()
        assert_same_output(printed, shown)


def test_printing_from_dark_needs_no_download(visit, course):
    page = visit(course + "lessons/04-watching-it-happen/", color_scheme="dark")
    page.wait_for_function(
        "[...document.querySelectorAll('.lk-block > .lk-output .lk-dark')].every((i) => i.naturalWidth)"
    )
    page.route("**/*.svg", lambda route: None)  # from here on, nothing arrives
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    printed = (
        "(figure) => [...figure.querySelectorAll('img')].filter((i) => i.checkVisibility() && i.naturalWidth).length"
    )
    assert {figure.evaluate(printed) for figure in page.locator("figure:visible").all()} == {1}
    assert page.pdf().count(b"/Subtype /Image") >= page.locator("figure:visible").count()


def test_a_missing_page_under_a_sub_path_leads_home(visit, course):
    page = visit(course + "lessons/no/such/page/")
    expect(page.get_by_role("link")).to_have_attribute("href", course)
    assert serious_findings(page) == []
    assert all("404" in problem and re.search("such/page/$|claims.json$", problem) for problem in visit.problems)
    visit.problems.clear()


def test_no_path_of_the_builder_reaches_the_site(course):
    ours = [path for path in SITE.rglob("*") if path.is_file() and "runtime" not in path.parts]
    places = [str(ROOT).encode(), sys.prefix.encode(), sys.base_prefix.encode() + b"/lib"]
    assert [path for path in ours if any(place in path.read_bytes() for place in places)] == []
