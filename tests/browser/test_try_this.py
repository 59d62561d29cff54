"""Every "try this" beside a Try it block, done as its words ask, in the browser."""

import re

import pytest
from browser.driving import EXAMPLES, NUMBER, UNVEIL, Example

pytestmark = pytest.mark.browser


@pytest.fixture
def example(visit, course):
    """For the block that holds some code: a function that edits it, runs it and gives the numbers of each line."""

    def find(path, code):
        page = visit(course + path, reduced_motion="reduce")
        page.evaluate(UNVEIL)
        codes = page.locator(EXAMPLES).evaluate_all("roots => roots.map((root) => JSON.parse(root.dataset.code))")
        (index,) = [index for index, text in enumerate(codes) if code in text]
        block = Example(page, index).open()

        def run(*edits):
            text = codes[index]
            for old, new in edits:
                assert text.count(old) == 1, old
                text = text.replace(old, new)
            printed = block.run(text)
            assert block.status.text_content().startswith("Finished"), block.problem.text_content()
            lines = re.sub(r"\b[Ll][12]\b", "", printed).splitlines()  # L1 and L2 are names
            rows = ([float(number) for number in NUMBER.findall(line)] for line in lines)
            return [row for row in rows if row]

        return run

    return find


def test_lesson_1(example):
    run = example("lessons/01-five-shapes/", "sizes = [2, 3, 1]")
    line, small, large = (run(("[2, 3, 1]", sizes))[0] for sizes in ("[2, 1]", "[2, 3, 1]", "[2, 32, 32, 1]"))
    assert line[0] < small[0] <= large[0] and large[0] - large[1] > max(line[0] - line[1], small[0] - small[1])


def test_lesson_2(example):
    run, settings = example("lessons/02-from-scratch/", "shape, width, lr"), '"moons", 8, 1.0'

    def last(new):
        return run((settings, new))[-1]

    assert last('"circles", 2, 1.0')[2] < 0.9 < 0.97 < last('"circles", 3, 1.0')[2]
    assert last('"spirals", 8, 1.0')[2] < last(settings)[2] - 0.03
    assert 5 * last(settings)[1] < last('"moons", 8, 0.01')[1] < 0.5 < 1 < last('"moons", 8, 300')[1]


def test_lesson_4(example):
    run = example("lessons/04-watching-it-happen/", "width, rows")
    for settings in ("256, 60", "16, 240", "16, 60"):
        ((lowest, last),) = run(("256, 240", settings))
        assert last > lowest + 0.03, settings  # it climbs all the same


def test_lesson_5(example):
    run = example("lessons/05-anecdote/", "rows = 150")
    tables = [run(("rows = 150", f"rows = {rows}")) for rows in (150, 140, 120)]
    winners = [max(table, key=lambda row: row[2]) for table in tables]
    gains = [winner[2] - table[0][2] for winner, table in zip(winners, tables, strict=True)]
    assert min(gains) < gains[0] - 0.05

    run = example("lessons/05-anecdote/", "count = 3")
    found = [run(("count = 3", f"count = {count}"))[-1][0] for count in (3, 5, 10, 40)]
    assert found == sorted(found) and found[0] < 50 and found[-1] > 98


def test_lesson_6(example):
    run, every = example("lessons/06-early-stopping/", "def stop_early"), ("[1, 3, 5, 10]", "range(1, 16)")
    assert min(row[0] for row in run(every) if row[3] == 0.34) == 5
    assert min(row[0] for row in run(every, ("0.63]", "0.2]")) if row[3] == 0.2) == 13


def test_lesson_7(example):
    table = example("lessons/07-weight-decay/", "price = 0.3")(("price = 0.3", "price = 1.5"))
    assert [row[1] for row in table] == [1.2, 0.4, 0.08, 0.02] and [row[2] for row in table] == [1.5, 0, 0, 0]

    run, hunt = (
        example("lessons/07-weight-decay/", "decays = "),
        ("[0, 0.01, 0.1, 1]", "[0.01, 0.02, 0.05, 0.1, 0.3, 1]"),
    )
    by_decay, by_l1 = (
        min(run(*edits), key=lambda row: row[2])[0] for edits in ([hunt], [hunt, ("decay=decay", "l1=decay")])
    )
    assert by_l1 < by_decay and 0.01 < by_decay < 1


def test_lesson_8(example):
    run = example("lessons/08-dropout/", "p = 0.5")
    for rate, spread in [(0.1, 1 / 3), (0.9, 3)]:
        *_, means, spreads = run(("p = 0.5", f"p = {rate}"))
        assert means == pytest.approx([1, 2, 3, 4], rel=0.03) and spreads[0] == pytest.approx(spread, rel=0.03)
    assert run((" / (1 - p)", ""))[-2] == pytest.approx([0.5, 1, 1.5, 2], rel=0.03)


def test_lesson_9(example):
    run = example("lessons/09-augmentation/", "alpha, angle")
    (plain,), (rotated,), _ = run()
    (loose,), (loose_rotated,), _ = run(("= 1, 12", "= 0.01, 12"))
    assert loose_rotated - loose < (rotated - plain) / 2
    for alpha in (1, 0.01):
        _, (far,), (copies,) = run(("= 1, 12", f"= {alpha}, 45"))
        assert far < copies - 0.05


def test_lesson_10(example):
    first, *_, last = example("lessons/10-confidence/", "epsilon, classes")(
        ('\nprint(" step', '\nz[:, 0] = 8\nprint(" step')
    )
    assert first[2] < 0 < first[4] and last[3] == 0.925


def test_lesson_12(example):
    run = example("lessons/12-head-to-head/", "contest = ")
    (nothing, _, fair, *_), (_, _, rigged, *_) = run(), run(("[0.02, 0.05, 0.1]", "[0.0001, 0.0003, 0.001]"))
    assert nothing[-2] - rigged[-2] < (nothing[-2] - fair[-2]) / 3


def test_lesson_14(example):
    run = example("lessons/14-leakage/", "split_first")
    (held,), (fresh,) = run()
    (honest,), (true,) = run(("16], False", "16], True"))
    assert held - fresh > 5 and abs(honest - true) < 2
    assert run(("[0, -8, 8, -16, 16]", "[0, 0, 0, 0, 0]"))[0][0] > 99


def test_lesson_15(example):
    run = example("lessons/15-double-descent/", "rows = 200")
    for rows in (100, 50):
        assert max(run(("rows = 200", f"rows = {rows}")), key=lambda row: row[2])[0] == rows


def test_the_manual(example):
    run = example("manual/try-it/", "degree = 9")
    line, cubic, wild = (run(("degree = 9", f"degree = {degree}")) for degree in (1, 3, 11))
    assert line[0] > cubic[0] > wild[0] and cubic[1] < min(line[1], wild[1])


def test_lesson_16(example):
    run = example("lessons/16-bias-and-variance/", "noise = 0.4")
    quiet, noisy = (min(run(("0.4", noise)), key=lambda row: row[-1])[0] for noise in ("0.4", "1.2"))
    assert noisy < quiet


def test_lesson_17(example):
    run = example("lessons/17-implicit/", "steps=3000")
    assert run(("steps=3000", "steps=30_000"))[3] == run()[3]  # it never recovers


def test_lesson_18(example):
    run = example("lessons/18-architecture/", "as_matrix")
    assert run(("[0, 0, 0, 1, 1, 1, 0, 0, 0, 0]", "[0, 0, 0, 0, 1, 1, 1, 0, 0, 0]"))[-1][1:] == run()[-1][:-1]


def test_lesson_19(example):
    run = example("lessons/19-tables/", "def stump")
    fast, slow = ([row[2] for row in run(("0.5, np.zeros", f"{rate}, np.zeros"))] for rate in (0.5, 0.05))
    assert fast.index(min(fast)) < slow.index(min(slow)) < len(slow) - 1


def test_lesson_21(example):
    run = example("lessons/21-language-models/", "without_duplicates")
    count = ("print(*without_duplicates([", "print(len(without_duplicates(["), (']), sep="\\n")', "])))")
    assert (run(*count), run(*count, ("size=16", "size=8"))) == ([[2]], [[1]])
