"""Pages that must not build, and exactly where each is reported. They are all pages of one site."""

import pytest

from sites import block

X = block("x, xs, nan = 0.68125, [0, 0], float('nan')")  # prose after this starts on line 5

# name: the page, and for each line that is reported, some of the report's words
PAGES = {
    "exception": ("---\ntitle: T\n---\n\n" + block("\n\nn = 0\ny = 1 / n"), {9: "ZeroDivisionError|y = 1 / n|n = 0"}),
    "earlier-function": (
        block("def f(k):\n    return {}[k]") + block("pass\nf('z')") + "[not reached]`{check} nothing`",
        {8: "KeyError|earlier-function.md:3, in f|k = 'z'"},
    ),
    "in-a-helper": (block("import helper\nhelper.fail()"), {3: "at helper.py:2, in fail|ValueError: no"}),
    "syntax": (block("a = 1\nb = (2 +* 3)"), {3: "SyntaxError"}),
    "indentation": (block("if 1:\n        a = 1\n    b = 2"), {4: "IndentationError"}),
    "exit": (block("import sys\nsys.exit(0)"), {3: "SystemExit"}),
    "interrupt": (block("raise KeyboardInterrupt"), {2: "KeyboardInterrupt"}),
    "hard-exit": ("\nText\n\n" + block("import os\nos._exit(0)"), {4: "crashed"}),
    "crash": (
        X + block("import ctypes\nprint('last words')\nctypes.string_at(0)"),
        {5: "Segmentation fault|last words"},
    ),
    "endless": (X + block("while True: pass"), {5: "timed out"}),
    "endless-claim": (X + "\n[a]`{check} sum(iter(int, 1)) > x`", {6: "timed out"}),
    "memory": (block("hog = []\nwhile True: hog.append(b'x' * 10**7)"), {1: "out of memory"}),
    "input": (block("input()"), {2: "EOFError"}),
    "flood": (block("while True: print('x' * 999)"), {1: "too much output"}),
    "flood-by-a-child": (block("import os\nos.system('yes')"), {1: "too much output"}),
    "flood-just-over": (block("print('x' * 1_000_000)"), {1: "too much output"}),
    "flood-as-a-value": (block("'x' * 2_000_000"), {1: "too much output"}),
    "flood-in-a-doctest": (block(">>> while True: print('x' * 999)", language="pycon"), {1: "too much output"}),
    "raises-nothing": (block("1", 'raises="ValueError"'), {1: "raised nothing"}),
    "raises-another": (block("1 / 0", 'raises="ValueError"'), {2: "ZeroDivisionError"}),
    "no-alt": (block("import matplotlib.pyplot as plt\nplt.plot([1]);"), {1: "alt"}),
    "in-a-widget": (
        block("from ipywidgets import interact\ninteract(lambda n: 1 / n, n=0);"),
        {3: "ZeroDivisionError"},
    ),
    "doctests": (block(">>> 1 + 1\n3\n>>> 2\n2\n>>> oops", language="pycon"), {2: "expected|3|got|2", 6: "NameError"}),
    "empty-doctest": (block("1 + 1", language="pycon"), {1: "checks nothing"}),
    "misspelt-exec": ('# T\n\n```python exce="on"\n1\n```\n\n```bash exce="on"\n1\n```', {3: "exce", 7: "exce"}),
    "options": (
        block("1", 'source="abov"')
        + block("1", 'colour="red"')
        + block("1", 'hl_lines="x"')
        + '```python exec="onn"\n1\n```',
        {1: "abov|above", 5: "colour", 9: "hl_lines", 13: "onn"},
    ),
    "option-without-exec": (
        '```python try="on"\n1\n```\n\n```{python}\n1\n```',
        {1: "without exec", 5: "would not run"},
    ),
    "other-language": (block("ls", language="bash") + block("1", language="pyhton"), {1: "bash", 5: "pyhton"}),
    "unclosed": ('Text\n\n```python exec="on"\nprint(1)\n', {3: "not closed"}),
    "unclosed-before-another": ('```python exec="on"\n1\n\n' + X, {1: "not closed before line 4"}),
    "swallowed": ("```text\nopen\n\n" + X, {4: "not closed"}),
    "over-indented": ('Text\n\n    ```python exec="on"\n    1\n    ```', {3: "would not run"}),
    "include": (
        '```python include="helper.py::gone"\n```\n\n```python include="no.py"\n```',
        {1: "gone|fail", 4: "no.py"},
    ),
    "prompts-are-a-doctest": (block(">>> 1 + 1\n3"), {2: "expected|3|got|2"}),
    "shell-command": (block("pass\n!exit 3"), {3: "exit status 3"}),
    "captured-shell-command": (block("lines = !exit 3"), {2: "exit status 3"}),
    "thread": (
        block("import threading\nt = threading.Thread(target=lambda: 1 / 0)\nt.start(); t.join()"),
        {3: "ZeroDivisionError"},
    ),
    "invisible-before-a-fence": ("Text\n\n\u200b" + block("1"), {3: "run"}),
    "no-backticks": (X + "It is [0.9]{check} x.", {5: "nothing would run it"}),
    "round-brackets": (X + "It is [big]`(check) x > 1`.", {5: "nothing would run it"}),
    "value-in-maths": (X + "So $a = `{python} x`$.", {5: "inside maths"}),
    "maths-that-would-garble": (
        "$a \\nonsense b$\n\n$$\\begin{tikzcd} a \\end{tikzcd}$$",
        {1: "nonsense", 3: "tikzcd"},
    ),
    "lost-sign": (
        X + "[−£0.68]`{check} x`\n[– 0.68]`{check} x`\n[minus 0.68]`{check} x`",
        dict.fromkeys([5, 6, 7], "false"),
    ),
    "lost-scale": (X + "[0.68 million]`{check} x`", {5: "false claim"}),
    "all-of-nothing": (X + "[all]`{check} all(n > 5 for n in xs if n)`", {5: "nothing to test"}),
    "output-that-needs-a-script": (
        block("display({'application/javascript': 'draw()'}, raw=True)"),
        {1: "cannot show|javascript"},
    ),
    "false-number": (X + "It is [0.713]`{check} x`,\n[69%]`{check} x`.", {5: "0.713|0.68125", 6: "69%"}),
    "false-statement": (X + "So\n[it\nhalves]`{check} x <\nx / 2`.", {8: "it halves|x < x / 2|0.68125|0.340625"}),
    "false-in-a-loop": (
        X + "[all small]`{check} all(n * x < 2 for n in range(9))`",
        {5: "n * x = 0.0, 0.68125, 1.3625, 2.04"},
    ),
    "smuggled": (X + "[It is 99.9%]`{check} x > 0.5`\n[below −0.9]`{check} x < 0.9`", {5: "99.9%", 6: "−0.9"}),
    "cannot-fail": (
        X + "[a]`{check} 1 < 2`\n[a]`{check} True or x`\n[a]`{check} all(x for x in [1])`\n[3]`{check} len('abc')`",
        dict.fromkeys([5, 6, 7, 8], "reads nothing"),
    ),
    "merely-truthy": (
        X + "[a]`{check} xs`\n[a]`{check} str(x)`\n[a]`{check} xs.sort()`",
        {5: "list", 6: "str", 7: "None"},
    ),
    "not-finite": (X + "[0.5]`{check} nan`\n[1e999]`{check} x * 1e999`", {5: "nan", 6: "inf"}),
    "not-one-number": (X + "[high]`{check} x`\n[0.7 of 1]`{check} x`", {5: "exactly one", 6: "exactly one"}),
    "bad-expression": (
        X + "[a]`{check} y > 1`\n`{python} x +`\n[1]`{check} x`\n[2]`{check} x`",
        {5: "NameError", 6: "Syntax", 8: "2"},
    ),
    "bad-syntax": (
        X + "`{check} x > 0`\n\n[a]`{chek} x`\n\n[a] `{check} x > 0`\n\n[a]`{check}`\n\n[a\n\nb]`{check} x > 0`",
        {5: "brackets", 7: "chek", 9: "brackets", 11: "needs an expression", 15: "brackets"},
    ),
    "claim-in-raw-html": (
        X + "<div>[a]`{check} x > 9`</div>\n\n![`{python} x`](a.png)",
        {5: "not read", 7: "not read"},
    ),
    "unchecked": (
        X
        + "`0.25` is fine.\nNot 0.25,\n**97**%, 5 per cent\n\n| a |\n|---|\n| .5 |\n\n"
        + '!!! note "1.5"\n\n    [2.5](index.md) 3.5x',
        {6: "0.25", 7: "97%|5 per cent", 11: ".5", 13: "1.5", 15: "2.5|3.5"},
    ),
    "maths": ("Text\n\n$\\lamda$", {3: "lamda"}),
    "windows": (("\ufeff---\na: b\n---\n" + X + "[1.5]`{check} x`").replace("\n", "\r\n"), {8: "1.5"}),
    "not-utf-8": ("fine\ncaf\xe9".encode("latin-1"), {2: "UTF-8"}),
}


@pytest.fixture(scope="module")
def result(shared_site):
    shared_site.plugins("{lessonkit: {timeout: 12, memory: 400}}")
    for name, (page, _) in PAGES.items():
        shared_site.page(page, name)
    shared_site.write("helper.py", "def fail():\n    raise ValueError('no')")
    result = shared_site.run("build", "-q")
    assert result.status == 1
    return result


@pytest.mark.parametrize("name", PAGES)
def test_report(result, name):
    expected, reports = PAGES[name][1], result.failures(name)
    assert reports.keys() == expected.keys(), reports
    for line, words in expected.items():
        assert all(word in reports[line] for word in words.split("|")), reports[line]


def test_reports_hold_only_the_authors_frames(result):
    assert "IPython" not in result.log and "lessonkit/worker" not in result.log and "Traceback" not in result.log
