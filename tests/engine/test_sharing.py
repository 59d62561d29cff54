"""One page reads what another computed."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lessonkit.worker.sharing import literal

from sites import block, counted


def source(value, name="source", share="score"):
    return counted(name, "import time; time.sleep(0.3)") + block(f"{share} = {value}", f'share="{share}"')


def reader(read, name="reader"):
    return counted(name) + block("print('twice is', 2 * score)", f'read="{read}"')


def test_a_reader_waits_and_runs_again_only_for_new_values(either_site):
    site = either_site
    site.page(reader("'deep/z é.md'"))
    site.page(source(21), "deep/z é")
    assert site.build().ran == ["reader", "source"] and "twice is 42" in site.text()
    assert site.build().ran == []
    site.page(source("20 + 1"), "deep/z é")
    assert site.build().ran == ["source"]
    site.page(source(4), "deep/z é")
    assert site.run("check", "index.md").ran == ["reader", "source"]
    assert site.build().ran == [] and "twice is 8" in site.text()
    cells = json.loads((site.root / "site/index.ipynb").read_text("utf-8"))["cells"]
    code = [cell["source"] for cell in cells if cell["cell_type"] == "code"]
    exec("\n".join(code[1:]), namespace := {})
    assert namespace["score"] == 4


def test_what_cannot_be_read_fails_at_its_line(site):
    pages = {
        "a": block("x = 1", 'share="x" read="b.md"'),
        "b": block("y = 1", 'share="y" read="a.md"'),
        "self": block("z = 1", 'share="z" read="self.md"'),
        "lost": block("1", 'read="nowhere.md"'),
        "mean": block("1", 'read="index.md"'),
        "broken": source("1 / 0"),
        "after": block("1", 'read="broken.md"'),
        "one": source(1),
        "two": source(2),
        "clash": block("1", 'read="one.md two.md"'),
        "odd": block("thing = [object()]", 'share="thing"'),
        "absent": block("1", 'share="thing"'),
        "leak": block("import os; thing = os.environ['TOKEN']", 'share="thing"'),
    }
    for name, text in pages.items():
        site.page(text, name)
    result = site.run("check", env={"TOKEN": "correct horse"})
    said = {name: result.failures(name).get(1, "") for name in pages}
    assert "circle: docs/a.md reads docs/b.md reads docs/a.md" in said["a"] and "failed before" in said["b"]
    assert "circle" in said["self"] and "no such page" in said["lost"] and "shares nothing" in said["mean"]
    assert "docs/broken.md, which failed" in said["after"] and "docs/one.md and docs/two.md share" in said["clash"]
    assert "`object`" in said["odd"] and "no such name" in said["absent"]
    assert "TOKEN" in said["leak"] and "correct horse" not in result.log


def test_a_server_passes_an_edit_along_a_chain(site):
    site.page(reader("middle.md"))
    site.page(block("score = first + 1", 'read="start.md" share="score"'), "middle")
    site.page(source(1, share="first"), "start")
    with site.serving() as server:
        server.shows("twice is 4")
        site.page(source(10, share="first"), "start")
        server.shows("twice is 22")


leaves = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
plain = st.recursive(
    leaves, lambda v: st.lists(v) | st.lists(v).map(tuple) | st.dictionaries(st.text(), v), max_leaves=9
)


@given(plain)
def test_plain_data_arrives_as_it_was(value):
    assert repr(eval(literal(value))) == repr(value)


def test_numpy_arrives_as_plain_data():
    assert literal({np.str_("a"): (np.float32(0.5), np.eye(1))}) == "{'a': (0.5, [[1.0]])}"
