"""A notebook's Markdown and tags mean what they mean in Jupyter."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown import markdown
from markdown_it import MarkdownIt

from lessonkit.parse.jupyter_markdown import rewritten

from sites import notebook

PROSE = r"""Steps:
- mix
  1. well
- bake at $ t $
So
$$a
+ b \label{sum}$$
holds, and
\begin{align}
c &= d \label{two}
\end{align}

By \eqref{two} and $\eqref{sum}$, see <img src="plot.png" width=9> or https://example.org/a_b_c.
"""


def test_prose_and_tags(site):
    cells = [
        ("answer = 111  # made-up-1", "remove-cell"),
        ("print(answer + 1)  # made-up-2", "remove-input"),
        ("print('made-up-' + '3')", "remove-output"),
        ("folded = 1", "hide-input"),
        ("1 / 0", "skip-execution"),
    ]
    site.write("docs/deep/nb.ipynb", notebook(PROSE, *cells, "Text\n- it is [111]`{check} answer`"))
    site.write("docs/deep/plot.png", "")
    site.build("--strict")
    html, text = site.html("deep/nb"), site.text("deep/nb")
    assert re.search(r"<li>.*mix.*<ol>\s*<li>well", html, re.S) and html.count('display="block"') == 2
    assert '<a href="#equation-2">(2)</a> and <a href="#equation-1">(1)</a>' in html and 'id="equation-2"' in html
    assert 'src="../plot.png"' in html and 'href="https://example.org/a_b_c"' in html and "$" not in text
    assert "112" in text and "1 / 0" in text and re.search("lk-folded.*folded", html, re.S)
    assert not any(re.search(rb"made-up-\d", content) for content in site.published().values())
    site.write("docs/deep/nb.ipynb", notebook(PROSE, *cells, "Text\n* it is [110]`{check} answer`"))
    assert "nb.ipynb:cell 7:2: 110 is now 111" in site.run("check", "--update").log


LINES = ["words", "more words", "", "- item", "  - inner", "# Title", "> quoted", "```\ncode\n```", "***", "  run on"]


@given(st.lists(st.sampled_from(LINES), max_size=6))
def test_every_word_keeps_its_order_and_its_place_in_a_list(lines):
    def words_and_depths(html):
        found, depth = [], 0
        for piece in re.findall(r"</?li>|<[^>]*>|[a-zT]+", html):
            depth += {"<li>": 1, "</li>": -1}.get(piece, 0)
            found += [] if piece[0] == "<" else [(piece, depth)]
        return found

    cell = "\n".join(lines)
    ours = markdown("\n".join(line for _, line in rewritten(cell, {})), extensions=["pymdownx.superfences"])
    assert words_and_depths(ours) == words_and_depths(MarkdownIt().render(cell))
