"""What a claim's note says."""

import html
import re

import pytest

from sites import Site, block

SET_UP = """\
import numpy as np, pandas as pd
accuracy = pd.DataFrame({"a": [0.9, 0.8, 0.95], "b": [0.7, 0.6, 0.9]})
scaled_accuracy = 100 * accuracy / 20 + 70
loss, share, lead, x, name = np.array([1.0, 2.0, 3.0]), 0.625, 0.083, 3, "<b>"

class Range:
    low, _unit_ = 0.02, "gap"
    def _describe_(self, part, *arguments):
        return {"": ["from ", 0.02, " to ", 0.05], "low": ["the lower end"]}.get(part)
span = Range()"""
CASES = {
    "[High]`{check} x > 1`": "x is 3. It had to be above 1, and has 2 to spare.",
    "[Between]`{check} 1 < x <= 3`": "has 2 to spare. It also had to be at most 3, and has nothing to spare.",
    "[Close]`{check} share > 0.62499`": "share is 0.625. It had to be above 0.62499, and has 1e−5 to spare.",
    "[Over 60%]`{check} share > 0.6`": "share is 62.5%. It had to be above 60%, and has 2.5 points to spare.",
    "[62.5%]`{check} share`": "share is 62.5%.",
    "[Under ten points]`{check} lead < 0.1`": "lead is 8.3 points. It had to be below 10 points",
    "[Mean]`{check} accuracy.a.mean() > 0.8`": "The mean of accuracy.a, over 3 values, is 88.3%.",
    "[Scaled]`{check} (scaled_accuracy.a - scaled_accuracy.b).min() > 0`": "over 3 values, is 0.25. It had to be above",
    "[Each]`{check} (accuracy.a > accuracy.b).all()`": "each of 3 cases. In the closest it is 95% against 90%, with 5",
    "[Loop]`{check} all(one < 2 * x for one in loss)`": "below 2 times x in each of 3 cases. In the closest it is 3",
    "[Either]`{check} x < 0 or x > 2`": "x is 3. It had to be above 2",
    "[Count]`{check} (loss > 1).sum() == 2`": "The number of cases in which loss > 1 is 2, as it had to be.",
    "[Agree]`{check} np.allclose(loss, loss + 1e-9)`": "had to agree. Their largest difference is 1e−9.",
    "[Text]`{check} name == '<b>'`": "name is '<b>', as it had to be.",
    "[Own]`{check} span.low > 0`": "span is from 2 points to 5 points. Its lower end is 2 points.",
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("notes"))
    site.page(block(SET_UP, 'source="folded"') + "\n\n".join(CASES))
    names = block("a = b = 1") + block("hidden = 1", 'source="none"') + block("b = 2")
    answer = "??? solution\n\n    Not this. It is [small]`{check} a < 2`, as $a^2$ is. Nor this.\n"
    site.page(
        names + "First. So, e.g. here, [one]`{check} a + b > hidden` and [two]`{check} b > 1`. Last.\n\n" + answer,
        "more",
    )
    site.build("--strict")
    return site


def notes(site, page=""):
    return [html.unescape(note) for note in re.findall('data-note="([^"]*)"', site.html(page))]


def words(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@pytest.mark.parametrize("claim", CASES)
def test_a_note_says_what_was_measured_against_what_and_with_how_much_room(built, claim):
    assert CASES[claim] in words(notes(built)[list(CASES).index(claim)])


def test_each_name_links_to_the_visible_block_that_last_bound_it(built):
    links = re.findall(r'<a href="#(code-\d)">(\w+)</a>', notes(built, "more")[0])
    assert set(links) == {("code-0", "a"), ("code-2", "b")}
    assert 'id="code-2"' in built.html("more")


def test_the_ledger_has_whole_sentences_and_folds_the_answers(built):
    shown, folded = built.html("claims").split('<details class="solution">')
    assert "So, e.g. here, one and two." in words(shown) and "It is" not in words(shown)
    assert re.search(r"It is <a[^>]*>small</a>, as <math.*</math> is\.", folded)
    assert not re.search(r"First\.|Last\.|Not this|Nor this", shown + folded)


def test_a_failure_summarises_a_table(site):
    site.page(block(SET_UP) + "[No]`{check} (accuracy > 0.9).all().all() or (accuracy.a > 1).any()`")
    (report,) = site.run("build").failures("index").values()
    assert "accuracy = a table of 3 by 2, from 0.6 to 0.95" in report and "{0: 0.9, 1: 0.8, 2: 0.95}" in report


def test_a_number_that_is_a_secret_stays_out_of_a_note(site):
    site.page(block("import os\npin = int(os.environ['PIN'])") + "[Set]`{check} pin > 0`")
    site.build(env={"PIN": "73920184"})
    assert "$PIN" in site.html() and not re.search("73,?920,?184|7.39e", site.html() + site.html("claims"))
