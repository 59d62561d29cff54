"""The plugin among its neighbours: other plugins, the search index and the ledger."""

import json
import re

import pytest

from sites import block


@pytest.mark.parametrize(
    "plugins", ["lessonkit, markdown-exec, mkdocs-jupyter", "mkdocs-jupyter, markdown-exec, lessonkit"]
)
def test_beside_markdown_exec_and_mkdocs_jupyter(site, plugins):
    site.write("mkdocs.yml", f"site_name: bare\nplugins: [{plugins}]")
    site.page(block("n = 111\nn * 3") + block("echo $((6 * 7))", language="bash") + "Then `{python} n * n`, $a^2$.")
    site.build("--strict")
    html = (site.root / "site/index.html").read_text()
    assert re.search("333.*42.*12321.*<math", html, re.S)
    assert (site.root / "site/assets/lessonkit/try/runner.py").is_file()


def test_what_another_plugin_adds_is_not_skipped_silently(site):
    site.write("hook.py", "def on_page_markdown(text, **_): return text + '\\n\\n[a]`{check} x`'")
    site.write("mkdocs.yml", "site_name: hooked\nplugins: [lessonkit]\nhooks: [hook.py]")
    result = site.run("build")
    assert result.status == 1 and "NameError" in result.log


@pytest.mark.parametrize("priority", [200, -200, -2000])
def test_another_plugins_edits_are_kept_and_its_claims_checked_in_any_order(site, priority):
    hook = "from mkdocs.plugins import event_priority\n@event_priority(%d)\ndef on_page_markdown(text, **_): return %s"
    site.write("mkdocs.yml", "site_name: hooked\ntheme: material\nplugins: [lessonkit]\nhooks: [hook.py]")
    site.page(block("x = 6 * 7") + "NAME has [42]`{check} x`.")
    site.write("hook.py", hook % (priority, "text.replace('NAME', 'Ada')"))
    site.build()
    assert "Ada has 42" in site.text()
    for added, fault in [(" [41]`{check} x + 0`", "false claim"), ("\n\n" + block("1 / 0"), "ZeroDivisionError")]:
        site.write("hook.py", hook % (priority, f"text + {added!r}"))
        assert (fault if priority > -1000 else "another plugin") in site.run("build").log


def test_a_file_that_a_page_writes_is_in_the_same_build(site):
    site.page(block("open('table.csv', 'w').write('a,b')") + "[Download](table.csv)")
    site.build("--strict")
    assert (site.root / "site/table.csv").read_text() == "a,b"


def test_a_bad_setting_is_refused(site):
    site.plugins("{lessonkit: {jobs: 0}}")
    assert "above zero" in site.run("build").log


def test_the_ledger_lists_every_claim_and_links_to_its_sentence(site):
    page = block("import numpy\nx = 0.25") + "[*Under* 50%, at `{python} x`]`{check} x < 0.5`, on [3.11]`{given}`."
    site.page("# A <b>lesson</b>\n\n" + page, "lesson")
    site.build("--strict")
    (claim,) = json.loads((site.root / "site/claims.json").read_text())
    expected = {"page": "docs/lesson.md", "line": 8, "text": "Under 50%, at 0.25", "expression": "x < 0.5"}
    assert claim == expected | {"values": {"x": "0.25"}, "url": "lesson/#claim-1"}
    assert 'href="../lesson/#claim-1"' in site.html("claims") and 'id="claim-1"' in site.html("lesson")
    assert re.search("on 3.11.*Given, not checked", site.text("claims"), re.S)
    assert "What is not checked" in site.text("claims")
    assert re.search(r"1 claim checked\. .*Python 3\.\d+\.\d+, NumPy \d", site.text("lesson"))


def test_search_finds_prose_and_code_and_no_solution(site):
    site.plugins("search, lessonkit")
    solution = "??? solution\n\n    ??? note\n\n        aside\n\n    [spoiler]`{check} findable > 0`\n\n"
    site.page("# Title\n\n" + block("findable = 1\nprint('noi' + 'se')") + solution + "afterwards")
    site.build()
    index = (site.root / "site/search/search_index.json").read_text()
    assert [word for word in ("findable", "afterwards", "spoiler", "aside", "noise") if word in index] == [
        "findable",
        "afterwards",
    ]
    assert "spoiler" in site.text()
