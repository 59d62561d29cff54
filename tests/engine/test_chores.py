"""`lessonkit check --update`, files with no site, and pages that are not strict."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lessonkit.judge.numbers import agrees, retyped
from lessonkit.parse.numbers import find_numbers

from sites import block, counted

RETYPED = {  # an expression, words that are false of it, and those words mended
    "x * 0.30274": ("30.1%", "30.3%"),
    "x * 15873": ("12,000 rows", "15,873 rows"),
    "x * 2345678": ("1.2 million", "2.3 million"),
    "x * 5.04": ("−$3.0", "$5.0"),
    "x * -0.26": ("**+0.1** in `f(0.1)`", "**-0.3** in `f(0.1)`"),
    "x * -7": ("minus 5", "minus 7"),
    "x * 0.00042": ("1.0e-3", "4.2e-4"),
    "x * 0.25": ("about\n.50", "about\n.25"),
    "(x * 0.506, 0.61)": ("40.0–61%", "50.6–61%"),
    "(x * 640, 3100)": ("500 to 2.0k", "640 to 3.1k"),
}


def test_update_retypes_numbers_in_the_authors_format_and_no_other_byte(site):
    def page(mended):
        claims = "".join(f"Café 7: [{words[mended]}]`{{check}} {code}`.  \n" for code, words in RETYPED.items())
        untouched = "[over 2]`{check} x > 2`, [lasso]`{check} name`, [3]`{check} x * float('nan')`, [9]`{check} 1 + 1`"
        text = "\ufeff---\ntitle: T\n---\n\n" + counted("once", "x, name = 1, 'ridge'") + claims + untouched
        return text.replace("\n", "\r\n").encode()

    site.write("docs/index.md", page(False))
    assert "the page says 30.1%, and the code gives 0.30274: type 30.3%" in site.run("check").log
    result = site.run("check", "--update")
    assert (site.root / "docs/index.md").read_bytes() == page(True)
    assert (result.status, result.ran) == (1, []) and "4 failures" in result.log
    assert "docs/index.md:10: 30.1% is now 30.3%" in result.log


@pytest.mark.parametrize("in_ascii", [False, True])
def test_update_retypes_a_notebook(site, in_ascii):
    def notebook(words):
        code = {"cell_type": "code", "metadata": {}, "source": ["x = -2.5"]}
        prose = {"cell_type": "markdown", "metadata": {}, "source": ["Café\n", f'"é" [{words}]`{{check}} x`']}
        return json.dumps({"metadata": {}, "cells": [code, prose]}, indent=1, ensure_ascii=in_ascii)

    site.write("docs/n.ipynb", notebook("−1.0"))
    assert site.run("check", "--update").status == 0
    assert (site.root / "docs/n.ipynb").read_text("utf-8") == notebook("−2.5")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.sampled_from(["3", "+3.0", "−0.25%", "1,000.5", ".5", "2.5E+3", "1e-3", "minus $4 million", "7k", "5 per cent"]),
    st.floats(allow_nan=False, allow_infinity=False) | st.integers(),
)
def test_a_retyped_number_is_true(text, value):
    (typed,) = find_numbers(text)
    (mended,) = find_numbers(retyped(typed, repr(value)))
    assert agrees(mended, repr(value)) and mended.power == typed.power


def test_a_pair_and_a_string_are_judged(site):
    claims = ["[1 to 2]`{check} (a, 2)`", "[Ridge]`{check} s`", "[1]`{check} (a, 2)`", "[2 to 1]`{check} (a, 2)`"]
    site.page(block("a, s = 1, 'ridge'") + "\n".join([*claims, "[no ridge]`{check} s`", "[1 to 1]`{check} (a, True)`"]))
    assert sorted(site.run("check").failures("index")) == [7, 8, 9, 10]


def test_a_file_is_checked_outside_the_site_and_with_no_site(site):
    site.write("notes/READ ME.md", block("x = int(open('x.txt').read())") + "It is [3]`{check} x`.")
    site.write("notes/x.txt", "2")
    assert "notes/READ ME.md:5: false claim" in site.run("check", "notes/READ ME.md").log
    (site.root / "mkdocs.yml").unlink()
    assert site.run("check", "notes/READ ME.md").status == 1
    assert site.run("check", "--update", "notes/READ ME.md").status == 0
    assert site.run("check").status == site.run("check", "absent.md").status == 2


def test_a_page_that_is_not_strict_counts_its_lapses_and_still_checks_claims(site):
    picture = "from IPython.display import SVG\nx = 4\nSVG('<svg xmlns=\"http://www.w3.org/2000/svg\"/>')"
    page = "See 2.3 and 5%.\n\n" + block(picture) + '```python test="skip"\nshown = 1\n```\n\n[4]`{check} x`'
    site.page(page)
    assert site.run("build").log.count("`strict: false` would allow it") == 3
    site.plugins("{lessonkit: {strict: false}}")
    assert "2 unchecked numbers, 1 undescribed figure" in site.build().log
    assert "lk-failure" not in site.html() and "shown = 1" in site.text() and "skip" not in site.text()
    site.page(page.replace("[4]", "[5]"))
    site.page("---\nlessonkit: {strict: true}\n---\n" + page, "strict")
    site.page("---\nlessonkit: {strct: true}\n---\n", "misspelt")
    result = site.run("build")
    assert [sorted(result.failures(name)) for name in ("index", "strict", "misspelt")] == [[13], [4, 6], [1]]
