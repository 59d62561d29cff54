"""The editor in the page, on small sites made for the purpose."""

import json
import re

import numpy as np
import pytest
from browser.driving import PHONE, ROOT, SITE, Example, serious_findings, serving, sideways_scroll
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

FIRST = "scale = 2\nprint(total(scale * rows), np.bincount(rows), rng.integers(1000), Box(1))"
LESSON = f"""# Lesson

```python exec="on"
from dataclasses import dataclass
import numpy as np
from helper import total
np.set_printoptions(precision=3)
left_behind = 5
rows, rng = np.arange(4), np.random.default_rng(0)
@dataclass
class Box:
    size: int
```

```python exec="on" try="on"
{FIRST}
```

[Onwards](other.md)

```python exec="on" try="on"
"a line that is far too long to fit on a phone, and so has to scroll inside the editor, not the page".split()[0]
```
"""
PAGES = {
    "index.md": LESSON,
    "helper.py": "def total(x):\n    return x.sum()\n",
    "other.md": '# Other\n\n[Back](index.md)\n\n```python exec="on" try="on"\nprint(6 * 7)\n```\n',
}
PRINTED = "12 [1 1 1 1] 850 Box(size=1)\n"


@pytest.fixture(scope="module")
def site(publish):
    return publish("instant", PAGES, features=["navigation.instant"])


def test_nothing_heavy_loads_until_asked_and_then_progress_shows(visit, site):
    page = visit("about:blank")
    fetched = []
    page.context.on("request", lambda request: fetched.append(request.url))
    page.goto(site, wait_until="networkidle")
    example = Example(page)
    assert not [url for url in fetched if re.search("pyodide|codemirror", url)]
    assert not [url for url in fetched if url.endswith(example.root.get_attribute("data-payload"))]
    example.status.evaluate(
        "s => { said = []; new MutationObserver(() => said.push(s.textContent)).observe(s, {childList: true}) }"
    )
    example.open()
    expect(example.status).to_have_text("Ready")
    assert any(re.fullmatch(r"Loading Python: \d+ of \d+ MB", words) for words in page.evaluate("said"))


def test_editing_running_and_errors(visit, site):
    example = Example(visit(site)).open()
    assert example.run() == PRINTED
    assert example.run("print('<img src=x>'); print('slow\\rF', end='')") == "<img src=x>\nFlow"
    assert example.run("rows[:] = 0; import helper; helper.total = None; extra = 1; int(rows.sum())") == "0\n"
    assert example.run("'extra' in dir(), int(total(rows))") == "(False, 6)\n"  # each run starts afresh

    assert example.run("print('before')\ntotal(None)\nprint('after')") == "before\n"
    expect(example.status).to_have_text("Error on line 2")
    expect(example.root.locator(".lk-try-error-line")).to_have_text("total(None)")
    assert re.search(r'(?s)line 2.*"helper.py".*AttributeError', example.problem.text_content())
    assert "runner" not in example.problem.text_content()

    for code, error in [
        ("1\n2\n3 +", "SyntaxError"),
        ("1\n2\ninput()", "EOFError"),
        ("1\n2\nraise SystemExit", "SystemExit"),
    ]:
        example.run(code)
        expect(example.status).to_have_text("Error on line 3")
        expect(example.problem).to_contain_text(error)

    example.button("Reset").click()
    expect(example.problem).to_be_empty()
    assert example.run() == PRINTED


def test_importing_torch_explains_itself_and_offers_the_notebook(visit, course):
    page = visit(course + "manual/try-it/")
    example = Example(page).open()
    example.run("import torch")
    expect(example.problem).to_contain_text("torch is not available here")
    with page.expect_download() as download:
        example.problem.get_by_role("link", name="notebook").click()
    assert f"]({course}" in download.value.path().read_text() and "](../" not in download.value.path().read_text()
    assert serious_findings(page) == []


def test_an_endless_loop_and_a_flood_can_be_stopped(visit, site):
    page = visit(site)
    example, other = Example(page).open(), Example(page, 1).open()
    example.write("print('in')\nwhile True: pass")
    example.button("Run").click()
    expect(example.output).to_have_text("in")
    assert other.run() == "'a'\n"  # running another example stops this one
    expect(example.status).to_have_text("Stopped")

    example.write("while True: print('again')")
    example.button("Run").click()
    expect(example.output).to_contain_text("Too much output")
    example.button("Stop").click()
    expect(example.status).to_have_text("Stopped")
    assert len(example.run("print('x' * 10_000_000)")) < 101_000
    assert example.run("print(1)") == "1\n"


def test_by_keyboard_alone_and_after_moving_between_pages(visit, site):
    page = visit(site, reduced_motion="reduce")
    page.evaluate("window.sameDocument = true")
    page.get_by_role("link", name="Onwards").click()
    expect(page.locator("h1")).to_have_text("Other")
    example = Example(page)
    page.get_by_role("link", name="Back", exact=True).focus()
    while not example.button("Try it").evaluate("button => button === document.activeElement"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(example.editor).to_be_focused()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("for s in 'fnp/':\nprint(s, end='')")  # Material's shortcuts are typed, not obeyed
    page.keyboard.press("Control+Enter")
    assert example.result() == "fnp/"
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(example.button("Run")).to_be_focused()

    page.get_by_role("link", name="Back", exact=True).click()
    expect(page.locator("h1")).to_have_text("Lesson")
    assert Example(page).open().run() == PRINTED
    assert page.evaluate("window.sameDocument")


def test_on_a_phone_in_the_dark(visit, course):
    page = visit(course + "manual/try-it/", color_scheme="dark", **PHONE)
    example = Example(page)
    example.button("Try it").tap()
    example.write(f"print('wide ' * 50)  # {'long ' * 30}\n1 / 0")
    example.button("Run").tap()
    assert example.result().startswith("wide")
    assert sideways_scroll(page) == 0
    assert serious_findings(page) == []


def test_edits_survive_a_reload_new_prose_and_new_code(visit, publish):
    page = visit(publish("edits", PAGES))
    Example(page).open().write("mine = 1")
    publish("edits", {"index.md": LESSON.replace("# Lesson", '# New words\n\n```python exec="on" try="on"\n1\n```')})
    page.reload()
    example = Example(page, 1)
    expect(example.status).to_have_text("Your edits are saved here.")
    expect(example.open().editor).to_have_text("mine = 1")

    publish("edits", {"index.md": LESSON.replace("scale = 2", "scale = 3")})
    page.reload()
    example = Example(page).open()
    expect(example.editor).to_contain_text("scale = 3")
    example.button("Open my version").click()
    page.reload()
    expect(example.open().editor).to_have_text("mine = 1")
    example.button("Reset").click()
    assert page.evaluate("Object.keys(localStorage).filter((key) => key.startsWith('lessonkit'))") == []
    example.editor.press("ControlOrMeta+z")
    expect(example.editor).to_have_text("mine = 1")


def test_an_edit_stored_in_the_first_format_opens_and_a_damaged_one_is_ignored(visit, site):
    page = visit(site + "other/")
    prefix = "lessonkit.try.v1:/some/course/other/:"
    stored = {prefix + "75414398:0": json.dumps({"original": "print(6 * 7)", "edited": "old"}), prefix + "0:0": "{"}
    page.evaluate("(stored) => Object.assign(localStorage, stored)", stored)
    page.reload()
    expect(Example(page).open().editor).to_have_text("old")


def test_any_pyodide_distribution_works_with_a_plain_text_area(visit, publish):
    with serving(ROOT / ".cache/runtime") as elsewhere:
        page = visit(publish("elsewhere", PAGES, runtime_dir="none", pyodide_url=elsewhere + "pyodide"))
        example = Example(page).open()
        assert example.editor.evaluate("editor => editor.tagName") == "TEXTAREA"
        assert example.run() == PRINTED
        assert example.run("1 + 1") == "2\n"


def test_without_a_runtime_the_button_says_how_to_get_one(visit, publish):
    example = Example(visit(publish("bare", PAGES, runtime_dir="none")))
    example.button("Try it").click()
    expect(example.status).to_contain_text("lessonkit runtime")


@pytest.mark.parametrize(("suffix", "fault"), [(".wasm", "cut"), (".whl", "cut"), (".zip", "stall")])
def test_a_download_that_breaks_off_is_named_and_can_be_tried_again(visit, course, suffix, fault):
    with serving(SITE, faults := {suffix: fault}) as url:
        example = Example(visit(url + "manual/try-it/")).open()
        expect(example.status).to_have_text(re.compile(rf"Python could not be loaded: .*\{suffix}"))
        faults.clear()
        example.button("Try again").click()
        expect(example.status).to_have_text("Ready")
        assert "training error" in example.run()
    visit.problems.clear()


def test_a_refused_download_is_reported_and_run_tries_again(visit, site):
    page = visit(site)
    page.context.route("**/*.wasm", lambda route: route.fulfill(status=503))
    example = Example(page).open()
    expect(example.status).to_contain_text("the server answered 503")
    page.context.unroute("**/*.wasm")
    assert example.run() == PRINTED
    visit.problems[:] = [problem for problem in visit.problems if "wasm" not in problem.lower()]


def test_output_never_passes_for_that_of_other_code(visit, site):
    page = visit(site)
    example, changed = Example(page).open(), page.get_by_text("The code has changed since this was printed")
    expect(example.output).to_have_text(PRINTED)
    expect(changed).to_be_hidden()
    example.write("print('mine')")
    expect(changed).to_be_visible()
    page.reload()
    expect(example.open().output).to_be_empty()
    assert example.run() == "mine\n"
    expect(changed).to_be_hidden()


def test_a_name_that_did_not_travel_is_explained(visit, site):
    example = Example(visit(site)).open()
    example.run("left_behind")
    expect(example.problem).to_contain_text(
        re.compile("left_behind is made in an earlier block.*Box, np, rng, rows, total")
    )
    example.run("never_made")
    assert "NameError" in example.problem.text_content() and "earlier" not in example.problem.text_content()


def test_what_a_run_does_to_a_library_ends_with_it(visit, site):
    example = Example(visit(site)).open()
    probe = "import math, sys, warnings\n"
    probe += "print(np.ones(1) / 3, math.pi, np.geterr(), sys.getrecursionlimit(), len(warnings.filters))"
    before = example.run(probe)
    assert before.startswith("[0.333] 3.14")  # as the page had set it
    meddling = "import math, sys, warnings; np.set_printoptions(precision=1, legacy='1.13', formatter={'float': hex})\n"
    example.run(
        meddling + "np.seterr(all='raise'); math.pi = 3; sys.setrecursionlimit(500); warnings.simplefilter('error')"
    )
    assert example.run(probe) == before
    example.run("np.random.seed(0)")
    assert example.run("np.random.rand()") != f"{np.random.RandomState(0).rand()}\n"


def test_two_tabs_keep_both_of_their_edits(visit, site):
    page = visit(site)
    (tab := page.context.new_page()).goto(site)
    first, second = Example(page).open(), Example(tab).open()
    for example, code in [(first, "one = 1"), (second, "two = 2"), (first, "one = 11"), (second, "two = 22")]:
        example.write(code)
        expect(example.editor).to_have_text(code)
        page.wait_for_timeout(200)  # for the other tab to hear of it
    expect(first.button("Open the other version")).to_have_count(1)
    tab.close()
    page.reload()
    expect(first.open().editor).to_have_text("two = 22")
    for code in ("one = 11", "two = 22"):
        first.button("Open the other version").click()
        expect(first.editor).to_have_text(code)
    first.button("Discard it").click()
    expect(first.button("Open the other version")).to_have_count(0)
