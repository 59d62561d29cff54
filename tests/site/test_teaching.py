"""Exercises, predictions and figures with controls, as their authors meet them."""

import html
import json
import random
import re

import nbformat
import pytest
from nbclient import NotebookClient

from lessonkit.parse.exercises import BadExercise, read_exercise

from sites import Site, block

DOUBLE = """\
def double(x):
    ### BEGIN SOLUTION
    return x + x  # the answer
    ### END SOLUTION

### HINT: Think of *adding*.
### BEGIN HIDDEN TESTS
assert double(4) == 8, "double(4) should be 8"
### END HIDDEN TESTS"""
INTERACT = "from ipywidgets import FloatSlider, fixed, interact\n"


def exercise(code, options=""):
    return block(code, f'exercise="on" {options}')


def solved(solution, tests, before=""):
    marks = "### BEGIN SOLUTION\n{}\n### END SOLUTION\n### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
    return exercise(before + marks.format(solution, tests))


def choices(*expressions):
    return "".join(f"- [Choice {n}]`{{choice}} {each}`\n" for n, each in enumerate(expressions)) + "\n" + block("a = 1")


# Each page that must fail: its text, its line, and some words of the report.
FAULTS = {
    "wrong": (exercise(DOUBLE.replace("x + x", "x")), 9, "double(4) should be 8"),
    "idle": (solved("y = 2", "assert True"), 1, "without its solution"),
    "known": (block("y = 2") + solved("y = 2", "assert y == 2"), 5, "without its solution"),
    "unclosed": (exercise("x = 1\n### BEGIN SOLUTION\ny = 2"), 3, "needs its ### END SOLUTION"),
    "misspelt": (exercise(DOUBLE.replace("### BEGIN HIDDEN", "## begin hidden")), 8, "write ### BEGIN"),
    "bare": (exercise("x = 1"), 1, "needs a ### BEGIN SOLUTION"),
    "broken": (
        solved("if True:", "assert 0", "").replace("### END SOLUTION", "### END SOLUTION\n    y = 1"),
        1,
        "not Python",
    ),
    "nowhere": ("---\nnotebook: false\n---\n" + solved("import pandas; y = 1", "assert y"), 4, "nobody could do"),
    "asked": (exercise("import pandas\n" + DOUBLE, 'try="on"'), 1, "could not run in the browser"),
    "none": (choices("a > 1", "a < 1"), 1, "exactly one true choice, and this has 0"),
    "both": (choices("a > 0", "a < 2"), 1, "this has 2"),
    "number": (choices("a", "a < 1"), 1, "must give a Boolean"),
    "constant": (choices("a > 0", "False"), 2, "cannot fail"),
    "alone": (choices("a > 0"), 1, "two or more"),
    "loose": ("Is it [this]`{choice} a > 0`?\n\n" + block("a = 1"), 1, "two or more"),
    "mixed": ("- Something else\n" + choices("a > 0", "a < 0"), 2, "each of which"),
    "frame": (block(INTERACT + "@interact(n=[1, 0])\ndef show(n):\n    1 / n"), 5, "with n=0"),
    "many": (block(INTERACT + "interact(lambda a, b: a, a=range(50), b=range(50))"), 1, "the limit is 200"),
    "unlabelled": (block(INTERACT + "import pylab\ninteract(lambda n: n and pylab.plot(n), n=[0, 1]);"), 1, "alt="),
}


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("faults"))
    for name, (text, _, _) in FAULTS.items():
        site.page(text, name)
    return site.run("build")


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_at_its_line(failed, name):
    _, line, words = FAULTS[name]
    assert words in failed.failures(name).get(line, ""), failed.failures(name)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("teaching"))
    site.plugins("search, lessonkit")
    before = block("import random\nrandom.seed(1)\nlog, wanted = [], random.Random(1).random()")
    meddling = solved("y = 1", "assert y", "log.append(random.random()); print('once')\n")
    after = "[Untouched]`{check} log == [wanted]`\n\n??? solution\n\n    A spoiler.\n\n"
    site.page(choices("a > 5", "a < 5") + exercise(DOUBLE) + before + meddling + after)
    site.page(solved("import pandas; y = 1", "assert y == 1"), "heavy")
    grid = "print('before')\n@interact(n=[1, 2, 3], word=['a', '<b>'], loud=False, k=fixed(7))\n"
    grid += (
        "def show(n=2, word='a', loud=False, k=0):\n    print(word * n, loud, k)\n    return n * 111\nprint('after')"
    )
    fine = "interact(lambda x, n: x * n, x=FloatSlider(0.5, step=0.001, max=1), n=[2, 4]);"
    site.page(block(INTERACT + grid) + block(fine) + block("interact(lambda n: n, n=(0, 4, 2));"), "frames")
    site.build("--strict")
    return site


def test_a_reader_gets_the_task_without_its_solution_or_tests(built):
    text, index = built.text(), (built.root / "site/search/search_index.json").read_text()
    assert "def double(x):\n    ...  # Your code here" in text and "Think of adding" in text
    assert not re.search("the answer\n|should be 8|###", text)
    assert not re.search("the answer|should be 8|adding|spoiler", index)
    solution = re.search('data-solution="([^"]*)"', built.html())[1]
    assert "# the answer" in (built.root / "site" / solution).read_text()
    assert "lk-try" not in built.html("heavy") and "Do it in this page’s notebook" in built.text("heavy")


def test_choices_see_the_whole_page_and_are_no_claims(built):
    assert re.findall('<span class="lk-choice"( data-right)?>', built.html()) == ["", " data-right"]
    assert "1 claim checked" in built.text() and "Choice" not in built.text("claims")


def test_the_students_notebook_has_no_answer_and_the_key_passes(built):
    student, key = (nbformat.read(built.root / f"site/index{kind}.ipynb", 4) for kind in ("", ".key"))
    answers = ["# the answer", "spoiler", "Choice 1 ✓"]
    assert [[answer in json.dumps(each, ensure_ascii=False) for answer in answers] for each in (student, key)] == [
        [False] * 3,
        [True] * 3,
    ]
    graded = [[cell.metadata.nbgrader for cell in each.cells if "nbgrader" in cell.metadata] for each in (student, key)]
    assert graded[0] == graded[1] and [marks.get("points") for marks in graded[0]] == [None, 1, None, 1]
    NotebookClient(key, timeout=120).execute()
    NotebookClient(student, timeout=120, allow_errors=True).execute()
    assert "double(4) should be 8" in [
        output.get("evalue") for cell in student.cells for output in cell.get("outputs", [])
    ]


def test_every_setting_is_a_frame_and_the_default_is_in_the_page(built):
    found = re.findall('data-frames="../([^"]*)" data-controls="([^"]*)"', built.html("frames"))
    frames = [json.loads((built.root / "site" / path).read_text()) for path, _ in found]
    controls = [[(each["name"], each["kind"]) for each in json.loads(html.unescape(text))] for _, text in found]
    assert controls == [[("n", "slider"), ("word", "menu"), ("loud", "switch")], [("n", "slider")], [("n", "slider")]]
    assert list(map(len, frames)) == [12, 2, 3]
    assert re.search("&lt;b&gt;&lt;b&gt;&lt;b&gt; True 7.*333", frames[0][-1])
    assert re.search(r"beforeaa False 7222n: 2, word: a, loud: offafter", built.text("frames"))
    assert "aa False 7" in (built.root / "site/frames.ipynb").read_text()


def test_a_starter_that_never_ends_does_not_pass(site):
    site.page(exercise("n = 3\nwhile n:\n    ### BEGIN SOLUTION\n    n -= 1\n    ### END SOLUTION"))
    site.build()


def test_any_order_of_comments_is_refused_or_keeps_the_solution_from_the_reader():
    rng, accepted = random.Random(12), 0
    regions = [("SOLUTION", "answer"), ("STARTER", "start"), ("HIDDEN TESTS", "test")]
    for _ in range(2000):
        pieces = [[f"### BEGIN {name}", word, f"### END {name}"] for name, word in regions] + [
            ["plain"],
            ["### HINT: h"],
        ]
        lines = [line for piece in rng.choices(pieces, k=4) for line in piece]
        if rng.random() < 0.5:
            del lines[rng.choice([at for at, line in enumerate(lines) if line[0] == "#"] or [0])]
        try:
            parts = read_exercise("\n".join(lines))
        except BadExercise as error:
            assert 0 <= error.line <= len(lines)
            continue
        accepted += 1
        assert not re.search("answer|test|###", parts.starter) and "start" not in parts.whole + parts.marked
        assert all(line in ("", typed) for line, typed in zip(parts.whole.split("\n"), lines, strict=True))
    assert 300 < accepted < 1700
