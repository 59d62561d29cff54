"""Notebooks in both directions: a `.ipynb` as a lesson, and a lesson as a download."""

import json

import nbformat
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from sites import block


def notebook(*cells):
    return nbformat.writes(new_notebook(cells=list(cells)))


def test_a_notebook_is_run_checked_and_shown_like_any_page(site):
    site.plugins("search, mkdocs-jupyter, lessonkit")
    stale = new_output("stream", text="stale output")
    cells = [
        new_markdown_cell("# Lab\n\nBack [home](index.md), with $x^2$."),
        new_code_cell("x = 0.25\nprint('<b>', x * 4)", outputs=[stale]),
        new_code_cell("import matplotlib.pyplot as plt\nplt.plot([1, 2]);", metadata={"alt": "A line"}),
        new_markdown_cell("It is [0.25]`{check} x`, or `{python} x:.0%`."),
    ]
    site.write("docs/lab.ipynb", "\ufeff" + notebook(*cells).replace("\n", "\r\n"))
    site.page("[The lab](lab.ipynb)")
    site.build("--strict")
    html, text = site.html("lab"), site.text("lab")
    assert "<b> 1.0" in text and "It is 0.25, or 25%." in text and "stale" not in text and "slot" not in text
    assert all(part in html for part in ('href="../"', "<math", 'alt="A line"', "jp-CodeCell"))
    assert "<script" not in html and "<style" not in html and len(html) < 10_000
    assert 'href="lab/"' in site.html()
    assert "It is 0.25, or 25%." in nbformat.read(site.root / "site/lab.ipynb", 4).cells[-1].source


def test_a_failure_in_a_notebook_names_its_cell(site):
    cells = [new_code_cell("x = 1"), new_markdown_cell("Text\n[2]`{check} x`"), new_code_cell("pass\n1 / 0")]
    site.write("docs/a.ipynb", notebook(*cells))
    site.write("docs/b.ipynb", '{\n"cells": [,')
    site.write("docs/c.ipynb", notebook(new_markdown_cell("<!--"), new_code_cell("1 / 0"), new_markdown_cell("-->")))
    result = site.run("build")
    assert result.status == 1
    for report in (
        "a.ipynb:cell 2:2: false",
        "a.ipynb:cell 3:2: ZeroDivision",
        "b.ipynb:2: cannot read",
        "c.ipynb:cell 1:1",
    ):
        assert report in result.log


LESSON = (
    '# Title\n\n!!! note "Found"\n\n    It is [0.25]`{check} x`, `{python} name`. '
    "See [more](../more.md#top), `[a](b.md)`.\n\n"
    + block("import numpy as np\nx, name = np.float64(0.25), 'a_b'\nprint(x * 4)")
    + block("1 / 0", 'raises="ZeroDivisionError"')
    + block(">>> float(x)\n0.25", language="pycon")
    + '??? solution "Solution"\n\n    Like so.\n\n'
    '    ```python exec="on"\n    for n in [2]:\n        print(x * n)\n    ```\n\nEnd.'
)


def test_a_lesson_downloads_as_a_notebook_that_runs(site):
    site.page(LESSON, "part/lesson")
    site.page(block("1"), "more")
    site.build()
    assert 'href="../lesson.ipynb"' in site.html("part/lesson")
    exported = nbformat.read(site.root / "site/part/lesson.ipynb", 4)
    nbformat.validate(exported)
    assert "pip install numpy" in exported.cells[0].source
    assert (
        exported.cells[1].source
        == "# Title\n\n**Found**\n\n\nIt is 0.25, a\\_b. See [more](../more.ipynb#top), `[a](b.md)`."
    )
    assert exported.cells[-1].source == "End." and "<details>" in exported.cells[-3].source

    def printed():
        return [
            output.get("text") or output.get("ename") for cell in exported.cells for output in cell.get("outputs", [])
        ]

    assert printed() == ["1.0\n", "ZeroDivisionError", "0.25\n"]
    NotebookClient(exported, timeout=120).execute()
    assert printed() == ["1.0\n", "ZeroDivisionError", None]  # the solution ran, and showed nothing


def test_links_are_absolute_when_the_site_knows_its_address(site):
    site.write("mkdocs.yml", (site.root / "mkdocs.yml").read_text() + "site_url: https://example.org/course/")
    site.page(block("1") + "[More](more.md)")
    site.page("More.", "more")
    site.build()
    cells = json.loads((site.root / "site/index.ipynb").read_text())["cells"]
    assert cells[-1]["source"] == "[More](https://example.org/course/more/)"


def test_a_notebook_opens_with_its_setup_and_draws_its_figures_in_any_jupyter(site):
    site.plugins('{lessonkit: {setup: "%pip install {libraries} {site}a.whl"}}')
    figure = block("import matplotlib.pyplot as plt, lessonkit\nplt.plot([1, 2]);", 'alt="A line"')
    links = "[One](#why-not) [two](#short) [three](#elsewhere)\n\n## Why not?\n\n## A long title { #short }"
    site.page(figure + links, "part/lesson")
    site.build()
    first, _, drawn, prose = json.loads((site.root / "site/part/lesson.ipynb").read_text())["cells"]
    assert (first["cell_type"], first["source"]) == ("code", "%pip install matplotlib ../a.whl")
    forms = drawn["outputs"][0]["data"]
    assert forms.keys() == {"image/png", "text/plain"} and forms["text/plain"] == "A line"
    assert prose["source"].startswith("[One](#Why-not?) [two](#A-long-title) [three](lesson/#elsewhere)")
