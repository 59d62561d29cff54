"""Every exercise of the course, and its predictions, sliders, pictures and progress, as a student meets them."""

import json
import re
import textwrap
import tomllib
from pathlib import Path

import nbformat
import pytest
from browser.driving import SITE, SMALL_PHONE, UNVEIL, Example, pages, serious_findings, sideways_scroll
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

ANSWERS = tomllib.loads(Path(__file__).with_name("answers.toml").read_text("utf-8"))
LESSONS = [path for path in pages() if path.startswith("lessons/")]
DROPOUT = "lessons/08-dropout/"


def attempts(starter):
    """The function's name, a right answer, and wrong ones by their feedback."""
    heading = starter.partition("\n")[0]
    answers = ANSWERS[name := re.match(r"def (\w+)", heading)[1]]

    def code(body):
        return f"{heading}\n{textwrap.indent(body, '    ')}"

    assert len(answers["wrong"]) == 2
    return name, code(answers["right"]), {words: code(body) for words, body in answers["wrong"].items()}


def open_aids(exercise):
    for aid in exercise.locator(".lk-aid").all():
        expect(aid.locator(".lk-aid > summary:visible")).to_have_count(0)  # one at a time
        aid.locator("> summary").click()


def test_every_lesson_has_something_to_do():
    found = {path: (SITE / path / "index.html").read_text("utf-8") for path in LESSONS}
    exercises = [len(re.findall(r'lk-exercise" id="[^"]*"><div class="lk-try"', html)) for html in found.values()]
    assert min(exercises) >= 1 and sum(exercises) >= 25
    assert all("lk-choice" in html for html in found.values())
    assert sum("lk-frames" in html for html in found.values()) >= 10


@pytest.mark.parametrize("path", LESSONS)
def test_each_exercise_fails_its_starter_names_mistakes_and_passes_right_answers(visit, course, path):
    page = visit(course + path, reduced_motion="reduce")
    for exercise in page.locator(".lk-exercise:has(.lk-try)").all():
        example = Example(page, within=exercise)
        _, right, wrong = attempts(json.loads(example.root.get_attribute("data-code")))
        assert example.check().startswith("Not yet")
        for words, code in wrong.items():
            assert words in example.check(code)
        assert example.check(right).startswith("✓ Correct")
        open_aids(exercise)
        assert example.check(exercise.locator(".lk-answer pre > code").text_content()).startswith("✓ Correct")


def run_in_a_notebook(path, name, code):
    """The feedback that a student's notebook gives, after those of its earlier cells that the task needs."""
    cells = [cell for cell in nbformat.read(SITE / path, 4).cells if cell.cell_type == "code"]
    (at,) = [at for at, cell in enumerate(cells) if cell.source.startswith(f"def {name}(")]
    earlier = [cell.source for cell in cells[1:at]] if name == "train_mine" else ["import torch\nfrom torch import nn"]
    try:
        exec("\n".join([*earlier, code or cells[at].source, cells[at + 1].source]), {})
    except AssertionError as error:
        return str(error)
    return None


@pytest.mark.parametrize(
    ("path", "starter"),
    [
        ("lessons/03-pytorch.ipynb", "def take_steps(model, optimiser, x, y, steps):"),
        ("lessons/07-weight-decay.ipynb", "def sparing_adamw(model, decay):"),
        ("capstone.ipynb", "def train_mine(x, y):"),
    ],
)
def test_a_task_that_needs_pytorch_is_checked_in_the_students_notebook(course, path, starter):
    import torch

    torch.set_num_threads(1)
    name, right, wrong = attempts(starter)
    assert run_in_a_notebook(path, name, None) and run_in_a_notebook(path, name, right) is None
    for words, code in wrong.items():
        assert words in run_in_a_notebook(path, name, code)


@pytest.mark.parametrize("key", sorted(SITE.rglob("*.key.ipynb")), ids=lambda path: path.stem)
def test_no_answer_is_in_a_students_notebook_or_the_search_index(key):
    student = nbformat.read(key.with_name(key.name.replace(".key", "")), 4)
    text = "\n".join(cell.source for cell in student.cells)
    index = (SITE / "search/search_index.json").read_text()
    assert not re.search("<summary>Solution|✓", text)
    for cell in (cell for cell in nbformat.read(key, 4).cells if cell.metadata.get("nbgrader", {}).get("solution")):
        solution = re.search(r"(?s)### BEGIN SOLUTION\n(.*?) *### END", cell.source)[1]
        assert solution not in text or "manual" in key.parts
        assert solution.strip().splitlines()[-1] not in index or "manual" in key.parts or "\n" in solution.strip()


def test_a_prediction_hides_its_result_until_the_reader_commits_by_keyboard(visit, course):
    page = visit(course + "lessons/01-five-shapes/")
    choices, result = page.locator(".lk-prediction").first.get_by_role("button"), page.locator(".lk-frames")
    expect(choices).to_have_count(3)
    expect(result).to_be_hidden()
    choices.first.press("Enter")
    expect(result).to_be_visible()
    expect(page.locator(".lk-verdict").first).to_contain_text("Not this time. The run says: It rises, and then falls.")
    choices.nth(1).press("Enter")  # too late
    page.reload()
    expect(choices.first).to_have_attribute("aria-pressed", "true")
    expect(result).to_be_visible()

    solutions = page.locator("details.solution")
    expect(solutions.first).to_be_hidden()
    page.get_by_role("button", name="Skip, and show me").first.press("Enter")
    expect(solutions.first).to_have_attribute("open", "")
    expect(solutions.first.locator("> summary")).to_be_focused()
    expect(solutions.nth(1)).to_be_hidden()
    assert serious_findings(page) == []

    plain = visit(course + "lessons/01-five-shapes/", java_script_enabled=False)
    expect(plain.get_by_role("listitem").filter(has_text="It keeps rising")).to_be_visible()
    expect(plain.locator(".lk-frames img:visible")).to_have_count(1)
    expect(plain.locator(".lk-controls")).to_have_text("γ: 1")


@pytest.mark.parametrize("path", pages('class="lk-frames"'))
def test_every_control_changes_its_frame_and_fetches_nothing_before(visit, course, path):
    page, fetched = visit("about:blank", **SMALL_PHONE), []
    page.context.on("request", lambda request: fetched.append(request.url))
    page.goto(course + path, wait_until="networkidle")
    page.evaluate(UNVEIL)
    for frames in page.locator(".lk-frames").all():
        assert not [url for url in fetched if url.endswith(frames.get_attribute("data-frames").lstrip("./"))]
        for control in frames.locator("input, select").all():
            before = frames.locator(".lk-shown").inner_html()
            at_start = control.evaluate("input => !(input.selectedIndex ?? +input.value)")
            control.press("Space" if control.get_attribute("type") == "checkbox" else "End" if at_start else "Home")
            expect(frames).to_have_attribute("aria-busy", "false")
            sources = [re.findall('src="[^"]*"|<samp>[^<]*', html) for html in (before, frames.inner_html())]
            assert sources[0] != sources[1]
    assert sideways_scroll(page) == 0


def test_on_a_phone_an_exercise_is_solved_and_progress_is_kept_and_cleared(visit, course):
    page = visit(course + DROPOUT, color_scheme="dark", **SMALL_PHONE)
    exercise = page.locator(".lk-exercise").first
    example = Example(page, within=exercise)
    example.button("Write your answer").tap()
    _, right, wrong = attempts(json.loads(example.root.get_attribute("data-code")))
    assert "average 75% of your inputs" in example.check(next(iter(wrong.values())))
    open_aids(exercise)
    assert serious_findings(page) == [] and sideways_scroll(page) == 0
    example.check(right)
    page.locator(".lk-prediction button").first.tap()
    tally = "1 of 2 exercises solved, 1 of 3 predictions made"
    expect(page.locator(".lk-tally")).to_contain_text(tally)
    page.wait_for_function("Object.values(localStorage).some((text) => text.includes('\"place\"'))")

    page.goto(course)
    page.get_by_text("Your progress").tap()
    expect(page.locator(".lk-progress")).to_contain_text(f"8. Dropout: {tally}")
    assert serious_findings(page) == []
    page.get_by_role("link", name="Carry on with “8. Dropout”").tap()
    expect(page).to_have_url(re.compile(f"{DROPOUT}#(exercises|write-it-yourself)"))
    expect(exercise.get_by_text("You have solved this")).to_be_visible()

    page.goto(course)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Your progress").tap()
    page.get_by_role("button", name="Clear all my progress").tap()
    expect(page.locator(".lk-progress")).to_be_empty()
    assert [key.split(".")[1] for key in page.evaluate("Object.keys(localStorage)") if "lessonkit" in key] == ["try"]


def test_progress_in_the_first_format_opens_and_stays_text(visit, course):
    page = visit(course)
    record = {"title": "<img src=x>", "time": 1, "place": "islands", "solved": {"a": True}, "predicted": {}}
    record["tasks"] = {"solved": ["a", "b"], "predicted": []}
    stored = {"/some/course/one/": json.dumps(record), "/some/course/two/": "{", "/other/": json.dumps(record)}
    page.evaluate("(s) => Object.assign(localStorage, s)", {f"lessonkit.progress.v1:{k}": v for k, v in stored.items()})
    page.reload()
    expect(page.locator(".lk-progress li")).to_have_text(["<img src=x>: 1 of 2 exercises solved"])


def test_try_it_draws_and_a_picture_runs_no_script(visit, course):
    page = visit(course + "lessons/02-from-scratch/", color_scheme="dark")
    example = Example(page).open()
    picture = example.root.locator(".lk-try-pictures img:visible")
    expect(picture).to_have_count(1)  # the page's own
    example.run()
    moons = picture.get_attribute("src")
    example.run(json.loads(example.root.get_attribute("data-code")).replace('"moons"', '"xor"'))
    assert moons.startswith("data:image/svg") and picture.get_attribute("src") != moons
    assert picture.evaluate("async (image) => (await image.decode(), image.naturalWidth)") == 300
    svg = '<svg xmlns="http://www.w3.org/2000/svg" onload="top.ran = 1"><script>top.ran = 1</script></svg>'
    printed = example.run(f"class S:\n    def _repr_svg_(self): return {svg!r}\nfor _ in range(99): display(S())")
    assert "Too many pictures" in printed and picture.count() == 20 and page.evaluate("window.ran") is None
