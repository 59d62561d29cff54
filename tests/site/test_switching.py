"""Sites that were written for markdown-exec, pages that include others, and pages that are not run."""

import re

from sites import block, counted, notebook

THEIRS = (
    block("from pathlib import Path\nprint('## Heading\\n\\n**bold**', Path('n.txt').read_text())\n'not shown'")
    + block("import sys, warnings; warnings.warn('noise'); sys.stdout.write('more'); print('x = 1')", 'result="python"')
    + block("n = 1\nprint('# Mine')", 'session="a" id="first"')
    + block("n = 2\nprint('# Bare')", 'session="b" idprefix="" source="above"')
    + block("secret = 3  # markdown-exec: hide\nprint('a has', n)", 'session="a" source="tabbed-left"')
    + block("import os; print('<i>', *os.listdir(), '</i>')", 'workdir="data" html="true"')
    + block(">>> print(6 * 7)\n41", 'source="console"', "pycon")
    + block("echo shell", language="bash")
)


def test_a_markdown_exec_site_shows_the_same_after_one_edit(site):
    site.write("n.txt", "111")
    site.write("data/only.txt", "")
    site.page("# Since 1.2\n\nVersion 1.2 of it.\n\n" + THEIRS)
    found = []
    for plugin in ("markdown-exec", "{lessonkit: {defaults: markdown-exec, strict: false}}"):
        extensions = "pymdownx.superfences, {pymdownx.tabbed: {alternate_style: true}}"
        site.write(
            "mkdocs.yml", f"site_name: t\ntheme: material\nmarkdown_extensions: [{extensions}]\nplugins: [{plugin}]"
        )
        site.build("--strict")
        ids = re.findall(r'<h\d id="(?:exec-\d+--)?([^"]*)', site.html())
        found.append((site.text().partition("This page’s code")[0].split(), ids))
    assert found[0] == found[1]
    assert found[1][1][1:] == ["heading", "first-mine", "bare"] and "a has 1" in site.text()
    assert not any(b"secret" in content for name, content in site.published().items() if "assets" not in name.parts)


def test_a_refusal_that_defaults_would_lift_says_so(site):
    site.write("n.txt", "111")
    pages = {
        "path": block("open('n.txt')"),
        "pycon": block(">>> print(1)", language="pycon"),
        "sh": block("ls", "", "sh"),
    }
    for name, text in pages.items():
        site.page(text, name)
    site.page(block("n = 1", 'session="a"') + block("n", 'session="b"'), "apart")
    result = site.run("check")
    assert all("defaults: markdown-exec" in "".join(result.failures(name).values()) for name in pages)
    assert "NameError" in result.failures("apart")[6]


def test_included_files_run_and_fail_at_their_own_lines(site):
    site.write("README.md", "# Read me\r\n\r\n" + block("x = 111") + '!!! note\n\n    --8<-- "parts/inner.md:1:3"\n')
    site.write("parts/inner.md", "Inner.\n\nIt is [12,321]`{check} x * x`.\nLeft out.")
    site.page('Before.\n\n--8<-- "README.md"\n\nAfter `{python} x`.\n\n```\n;--8<-- "README.md"\n```')
    site.build("--strict")
    assert re.search('It is 12,321.*After 111.*\n--8<-- "README.md"', site.text(), re.S)
    site.write("README.md", (site.root / "README.md").read_text().replace("111", "112"))
    assert "parts/inner.md:3: false claim" in site.run("build").log
    assert site.run("check", "--update").status == 0
    assert "[12,544]" in (site.root / "parts/inner.md").read_text()
    site.write("README.md", "Text.\n\n" + block("x = 1\n1 / 0"))
    assert "README.md:5: ZeroDivisionError" in site.run("build").log


def test_a_page_that_is_not_run_shows_what_it_stored_and_says_so(site):
    stored = {"output_type": "stream", "name": "stdout", "text": ["from ", "long ago"]}
    site.plugins("{lessonkit: {exclude: [old/]}}")
    site.write("docs/old/kept.ipynb", notebook("# Kept\n\nIt was 0.93.", ("1 / 0", stored)))
    site.write("docs/own.ipynb", notebook(("1 / 0", stored), execute=False))
    site.page("---\nlessonkit: {execute: false}\n---\n\n" + counted("shown"))
    assert site.build("--strict").ran == []
    assert all("from long ago" in site.text(page) for page in ("old/kept", "own"))
    assert all("not checked" in site.text(page) for page in ("", "old/kept", "own"))
    site.page(block("x = 1") + "[1]`{check} x`", "old/claims")
    assert "no value or claim" in site.run("build").failures("old/claims")[5]
