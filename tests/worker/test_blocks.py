"""Pages that must build, and what each must show. They are all pages of one site."""

import re
from xml.etree import ElementTree

import pytest

from sites import block

HIDDEN = 'source="none"'
PLOT = "import matplotlib.pyplot as plt\n"


def quiet(code, options=""):
    return block(code, f"{HIDDEN} {options}")


# name: the page, what it shows in order, and what it does not show
PAGES = {
    "one-namespace": (block("a = 37") + block("a * a"), ["a = 37", "a * a", "1369"], []),
    "many-results": (quiet("1") * 12, ["1"] * 12, ["Warning"]),
    "semicolon": (quiet("41 + 1;"), [], ["42"]),
    "text-stays-text": (quiet("print('<b>*a*</b> &amp; $x$ {{ y }}')"), ["<b>*a*</b> &amp; $x$ {{ y }}"], []),
    "value-stays-text": (quiet("s = '<i>_a_ &lt; `b`'") + "It is `{python} s`.", ["It is <i>_a_ &lt; `b`."], []),
    "every-source-in-order": (
        quiet(
            "import ctypes, os, subprocess, sys\nprint('one', end=' ')\nos.write(1, b'two ')\n"
            "ctypes.CDLL(None).printf(b'three ')\nprint('four', file=sys.stderr)\ndisplay(55)\n"
            "subprocess.run([sys.executable, '-c', 'print(66)'])\n77"
        ),
        ["one two three four", "55", "66", "77"],
        [],
    ),
    "carriage-return": (
        quiet("for n in 'abc': print(f'\\rat {n}', end='')\nprint('\\r\\nend')"),
        ["at c\nend"],
        ["at a"],
    ),
    "colours-and-bad-bytes": (quiet("import os\nos.write(1, b'\\x1b[31mred\\x1b[0m \\xff\\x02');"), ["red \ufffd"], []),
    "table": (quiet("import pandas as pd\npd.DataFrame({'<u>': ['<s>']})"), ["<u>", "<s>"], ["scoped"]),
    "on-purpose": (
        quiet("print('first')\n{}['k']", 'raises="LookupError"') + quiet("'on'"),
        ["first", "KeyError: 'k'", "on"],
        [],
    ),
    "real-main": (
        quiet(
            "import inspect, pickle, sys\ndef f(x):\n    return x + 1\n"
            "print(__name__, sys.modules['__main__'].f is f, pickle.loads(pickle.dumps(f))(1), inspect.getsource(f))"
        ),
        ["__main__ True 2 def f(x):"],
        [],
    ),
    "class-source": (
        quiet("class K:\n    n = 1") + quiet("import inspect\nprint(inspect.getsource(K))"),
        ["class K:"],
        [],
    ),
    "process-pool": (
        quiet(
            "from multiprocessing import get_context\ndef sq(x): return x * x\n"
            "with get_context('fork').Pool(2) as p: print(p.map(sq, [5, 6]))"
        ),
        ["[25, 36]"],
        [],
    ),
    "stdin-is-at-its-end": (quiet("import sys\nprint(repr(sys.stdin.read()))"), ["''"], []),
    "a-pollutes": (quiet("import math, os\nmath.left = 1\nos.chdir('..')"), [], []),
    "sub/place": (
        quiet("import math, os, beside, at_root\nprint(hasattr(math, 'left'), os.getcwd(), beside.N + at_root.N)"),
        ["False docs/sub 30"],
        [],
    ),
    "sub/shadow": (quiet("import colorsys, textwrap\nprint(colorsys.MINE)"), ["mine"], []),
    "light-page": (quiet("import sys\nprint('pandas' in sys.modules, 'numpy' in sys.modules)"), ["False False"], []),
    "sets-up-its-library": (
        quiet("import os\nos.environ['MPLBACKEND'] = 'svg'\nimport matplotlib\nprint(matplotlib.get_backend())"),
        ["svg"],
        [],
    ),
    "tabs-survive": (quiet("print(len('a\tb'))"), ["3"], []),
    "leftover-thread-and-child": (
        quiet(
            "import subprocess, threading, time\nthreading.Thread(target=time.sleep, args=[999]).start()\n"
            "subprocess.Popen(['sleep', '999'], start_new_session=True)\nprint('left')"
        ),
        ["left"],
        [],
    ),
    "closes-its-streams": (quiet("import os\nos.close(2)") + quiet("6 * 7"), ["42"], []),
    "magic": (quiet("%matplotlib inline\n%time x = 8\nx * x"), ["64"], []),
    "nested": (
        '!!! note\n\n    - item\n\n        ```py exec="yes"\n        z = 12\n        ```\n\n`{python} z * z`',
        ["144"],
        [],
    ),
    "in-a-quote": ('> ```python exec="on"\n> if True:\n>     print(9 * 9)\n> ```\n', ["81"], []),
    "braces": ('```{.python exec="on"}\nprint(7 * 8)\n```\n\n~~~python exec\nprint(7 * 9)\n~~~', ["56", "63"], []),
    "not-run": (
        f"````md\n{block('1 / 0')}````\n\n<!--\n{block('1 / 0')}[a]`{{check}} no`\n-->\n\n"
        '```python exec="off"\n1 / 0\n```\n\n'
        "``[it]`{check} no` `` and ``{python} no`` cost 2.5.",
        ['exec="on"', "[it]`{check} no`", "{python} no", "2.5"],
        [],
    ),
    "fence-in-a-string": (
        '````python exec="on"\ns = """\n```python exec="on"\n```\n"""\nprint(len(s))\n````',
        ["25"],
        [],
    ),
    "snippet-as-code": (quiet('--8<-- "at_root.py"\nprint(N + 1)'), ["21"], []),
    "source-below": (block("11 * 11", 'source="below"'), ["121", "11 * 11"], []),
    "source-in-tabs": (block("11 * 11", 'source="tabbed-right"'), ["Result", "Source", "121", "11 * 11"], []),
    "material-block": (block("11 * 11", 'source="material-block" title="Sum" linenums="7"'), ["Sum", "7", "121"], []),
    "html": (quiet("print('<b>bold</b>')", 'html="on"'), ["bold"], ["<b>"]),
    "markdown": (quiet("'## Made\\n\\n**bold**'", 'result="markdown"'), ["Made", "bold"], ["**", "\\n"]),
    "doctest": (
        quiet("n = 4")
        + block(
            ">>> m = n + 1\n>>> m\n5\n>>> 1 / 0\nTraceback (most recent call last):\n"
            "ZeroDivisionError: division by zero",
            language="pycon",
        )
        + "`{python} m * 100`",
        [">>> m", "500"],
        [],
    ),
    "include": (
        '```python include="at_root.py::Box.size"\n```',
        ["@property\ndef size(self):\n    return 3"],
        ["class Box"],
    ),
    "include-and-run": (
        block("", 'include="at_root.py::Box"') + "`{python} Box().size * 111`",
        ["class Box", "333"],
        [],
    ),
    "claims": (
        "# Top [0.68]`{check} a`\n\nFirst `{python} a:.1%`.\n\n"
        + quiet("import numpy as np\na, n, gap, tie = np.float32(0.68125), 15873, -0.503, 0.125\nxs = np.array([1, 2])")
        + "[0.681]`{check} a`, [68 %]`{check} a`, [15,873 weights in L2]`{check} n`, [1e-3]`{check} n / 1.5e7`,\n"
        "[0.12]`{check} tie` or [0.13]`{check} tie`, [2 at `p = 0.5` and $10^3$]`{check} xs.max()`.\n\n"
        "> [the *gap*\n> is [small](index.md) by 0.6]`{check} -0.6 < gap\n> < 0`\n\n"
        "| a |\n|---|\n| [−0.5]`{check} gap` [any]`{check} ((xs == 1) | (xs == 5)).any()` |\n\n"
        "- [over 50%, at `{python} a:.2f`]`{check} a > 0.5` [all]`{check} all(x < n for x in xs)`\n\n"
        "`{python} ({'k': 5})['k']:>3` `{python} (lambda: n)()!r`.[^1]\n\n[^1]: [2]`{check} len(xs)`",
        [
            "Top 0.68",
            "First 68.1%",
            "0.681, 68 %, 15,873 weights in L2, 1e-3",
            "the gap\nis small",
            "over 50%, at 0.68",
            "  5 15873",
        ],
        ["{check}", "[0"],
    ),
    "opaque-values": (quiet("things = [object()]") + "[one]`{check} len(things) == 1`", ["one"], []),
    "values-see-the-blocks-above": (
        quiet("v = 1") + "a`{python} v`\n\n" + quiet("v = 2") + "b`{python} v`",
        ["a1", "b2"],
        [],
    ),
    "numbers-that-need-no-check": (
        quiet("1") + "## 2.1 Heading\n\n`0.5`, $0.5$, [3.11]`{given}`, [94%](https://example.org/1.5), GPT-3.5, v1.2, "
        "2.13.0, 1,600 rows.\n\n$$x = 0.5$$\n\n<!-- 0.5 -->\n\n```text\n0.5\n```",
        ["3.11", "94%"],
        ["{given}"],
    ),
    "figure": (quiet(PLOT + "plt.plot([1, 3])", 'alt="Up & <away>"'), [], ["Line2D"]),
    "figure-once": (quiet(PLOT + "f, ax = plt.subplots()\nax.plot([1])\nf", 'alt="One"') + quiet("1"), [], ["<Figure"]),
    "each-plot-under-any-backend": (
        quiet(
            "import matplotlib\nmatplotlib.use('Agg')\n" + PLOT + "for n in 1, 2: plt.plot([n]); plt.show()", 'alt="A"'
        ),
        [],
        ["Warning"],
    ),
    "reconfigured-streams": (
        quiet("import sys\nfor s in sys.stdout, sys.stderr: s.reconfigure(encoding='utf-8'); print('é', file=s)"),
        ["é", "é"],
        [],
    ),
    "erased-bars": (
        quiet(
            "from tqdm import tqdm\nfor a in tqdm('ab', 'outer'):\n    for b in tqdm('cd', 'inner', leave=False): pass"
        ),
        ["outer: 100%"],
        ["inner"],
    ),
    "updated-display": (quiet("h = display(111 * 111, display_id=True)") + quiet("h.update(6 * 7)"), ["42"], ["12321"]),
    "cleared": (quiet("from IPython.display import clear_output\nprint(3 * 9)\nclear_output()\n6 * 7"), ["42"], ["27"]),
    "latex-with-words": (
        quiet("from IPython.display import Latex\nLatex('the mean is $x$')"),
        ["the mean is x"],
        ["$"],
    ),
    "maths": (
        r"$$\begin{gather} a \\ b \end{gather}$$" "\n\n" r"$$\boxed{\boldsymbol{w}} \tag{7}$$",
        ["ab", "𝒘", "(7)"],
        ["gather", "tag"],
    ),
    "lookalikes": (
        quiet("a, b = 5, 9") + '`{"check": 1}`, `${PYTHON}`, `{python_version}`, $`{python} a`–$`{python} b` and $x$.',
        ['{"check": 1}', "$5–$9"],
        [],
    ),
    "folded": (block("11 * 11", 'source="folded"'), ["121", "Code", "11 * 11"], []),
    "prompts-that-are-right": (block(">>> 6 * 7\n42"), ["42"], []),
    "scales-and-signs": (
        quiet("n, loss = 1_234_567, -5")
        + "[1.2 million]`{check} n`, [1.2M]`{check} n`, [−$5]`{check} loss`, [minus 5]`{check} loss`.",
        ["1.2 million"],
        [],
    ),
    "imports-only-what-it-asks-for": (
        quiet("import sys, sklearn\nprint('sklearn.datasets' in sys.modules, 'torch' in sys.modules)"),
        ["False False"],
        [],
    ),
    "widget": (
        quiet("from ipywidgets import interact\ninteract(lambda n: print('frame', n), n=(0, 8));"),
        ["frame 4"],
        ["interactive"],
    ),
}


@pytest.fixture(scope="module")
def built(shared_site):
    for name, (page, _, _) in PAGES.items():
        shared_site.page(page, name)
    shared_site.write("at_root.py", "N = 20\nclass Box:\n    @property\n    def size(self):\n        return 3\n")
    shared_site.write("docs/sub/beside.py", "N = 10")
    shared_site.write("docs/sub/colorsys.py", "MINE = 'mine'")
    shared_site.log = shared_site.build("--strict").log
    return shared_site


@pytest.mark.parametrize("name", PAGES)
def test_page(built, name):
    _, shown, hidden = PAGES[name]
    text = built.text(name)
    assert re.search(".*".join(map(re.escape, shown)), text, re.S), text
    assert [unwanted for unwanted in hidden if unwanted in text] == []


def test_a_figure_is_a_lazy_file_of_known_size_for_each_scheme(built):
    images = re.findall(r"<img [^>]*>", built.html("figure"))
    assert len(images) == 2 == built.html("figure-once").count("<img ")
    assert all(re.search(r'width="\d+" height="\d+" alt="Up &amp; &lt;away&gt;" loading="lazy"', i) for i in images)
    light, dark = ((built.root / "site/figure" / re.search('src="(.*?)"', i)[1]).read_text() for i in images)
    assert ElementTree.fromstring(light).tag == ElementTree.fromstring(dark).tag == "{http://www.w3.org/2000/svg}svg"
    assert "#ffffff" in light and "#ffffff" not in dark
    assert "#1f77b4" in light and "#1f77b4" in dark  # the data keeps its colour


def test_each_call_of_show_makes_a_figure(built):
    assert built.html("each-plot-under-any-backend").count("<figure") == 2


def test_tables_maths_and_generated_headings(built):
    assert '<div class="lk-table">' in built.html("table")
    assert "<math" in built.html("claims") and "\\(" not in built.html("claims")
    assert 'href="#made"' in (built.root / "site/markdown/index.html").read_text()


def test_a_claim_carries_its_expression_and_measurement(built):
    assert 'data-expression="a &gt; 0.5" data-found="a is 68.1%. It had to be above 50%' in built.html("claims")
    assert 'data-found="The length of things is 1, as it had to be."' in built.html(
        "opaque-values"
    )  # and no memory address


def test_the_log_counts_and_names_pages_that_run_every_time(built):
    assert re.search(r"lessonkit: \d+ pages run, 0 cached, \d+ blocks, 19 claims, [\d.]+ s", built.log)
    assert bool(re.search(r"process-pool.md.*not cached", built.log)) == (built.env["LESSONKIT_START"] == "spawn")
    assert not re.search(r"(figure|table).md.*not cached", built.log)


def test_no_path_of_the_builder_reaches_the_site(built):
    assert [name for name, content in built.published().items() if str(built.root.parent).encode() in content] == []
