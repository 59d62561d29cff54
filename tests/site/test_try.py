"""What travels with a `try` block, and what is refused. tests/browser runs the same payloads in real Pyodide."""

import json
import linecache
import random
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest

from lessonkit.worker.portable import NotPortable, travelling

RUNNER = files("lessonkit") / "render/assets/try/runner.py"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    (folder / "kit").mkdir(parents=True)
    for name, text in {
        "kit/__init__.py": "import yaml",
        "kit/light.py": "from .small import TWO\ndef double(x): return TWO * x\ndef parse():\n    import yaml",
        "kit/small.py": "TWO = 2",
        "heavy.py": "import kit\ndef one(): return 1",
        "data.txt": "3",
    }.items():
        (folder / name).write_text(text)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("LESSONKIT_SEED", "2")
    monkeypatch.setenv("TOKEN", "not for readers")
    states = random.getstate(), np.random.get_state()
    yield
    random.setstate(states[0])
    np.random.set_state(states[1])
    linecache.cache.pop("<block 0>", None)
    for name in ["kit", "kit.light", "kit.small", "heavy"]:
        sys.modules.pop(name, None)


def pack(earlier, code):
    namespace = {"__name__": "__main__"}
    earlier = f"import numpy as np\n{earlier}\n"
    linecache.cache["<block 0>"] = (len(earlier), None, earlier.splitlines(keepends=True), "<block 0>")
    exec(compile(earlier, "<block 0>", "exec"), namespace)
    with travelling(code, namespace) as payload:
        exec(code, namespace)
    return payload


def run_elsewhere(code, payload, folder):
    """The browser's runner, in a process that has neither the page nor its folder nor its environment."""
    script = "import json, os, runpy, sys, numpy.random; del os.environ['LESSONKIT_SEED']\n"
    script += "print(runpy.run_path(sys.argv[1])['run'](*json.load(sys.stdin)) or '', end='')"
    command = [sys.executable, "-I", "-c", script, str(RUNNER)]
    message = json.dumps([code, vars(payload) | {"tests": None}])
    return subprocess.check_output(command, input=message, cwd=folder, text=True)


TRAVELS = {
    "data as it was before the block": ("x = np.arange(3); n = 1", "x += 1; n += 1; print(x, n, np.bincount(x))"),
    "aliases": ("a = [1]; b = {'a': a}", "a.append(2); print(b)"),
    "a function's globals": ("K = 3\ndef f(n): return K * g(n)\ndef g(n): return n and f(n - 1) + 1", "print(f(3))"),
    "defaults since rebound": ("k = 1\ndef f(x=k): return x\nk = 2", "print(f(), k)"),
    "a name since rebound": ("def f(): return 1\ng = f\nf = 2", "print(f, g())"),
    "a global read before it is rebound": ("x = 1", "def f(): return x\nprint(f())\nx = 2"),
    "a name bound on one branch": ("x = 1", "if len('a') > 1:\n    x = 2\nprint(x)"),
    "lambdas": (
        "k = 2\nfs = {'a': lambda x: k * x, 'b': lambda x: (x + 1, 2),\n 'c': abs}",
        "print([f(3) for f in fs.values()])",
    ),
    "decorators": ("import functools\n@functools.cache\ndef f(n): return n and n + f(n - 1)", "print(f(4))"),
    "classes": (
        "from dataclasses import dataclass\n@dataclass\nclass P:\n    x: int\nclass Q(P):\n"
        "    def twice(self): return Q(2 * self.x)\nq = Q(2)",
        "print(q.twice(), isinstance(q, P))",
    ),
    "named tuples": (
        "import collections\nP = collections.namedtuple('P', 'x y'); p = P(1, 2)",
        "print(p._replace(x=3))",
    ),
    "generators": (
        "import random; rng = np.random.default_rng()",
        "print(rng.random(), np.random.rand(), random.random())",
    ),
    "a light module of a heavy package": (
        "from kit.light import double",
        "from kit import small; print(double(small.TWO))",
    ),
    "the course's network": (
        "from lessonkit.ml.network import SGD, Network\nnet = Network([2, 3, 1], seed=0)",
        "from lessonkit.ml.seeds import one_seed\nx, y = np.eye(2), np.arange(2)\n"
        "net.train_epoch(x, y, SGD(1)); print(one_seed(), net.loss(x, y))",
    ),
    "names that the block makes itself": (
        "import yaml as a, yaml as b, yaml as c",
        "a = 1\nfor b in [2]: print(a, b, [c for c in 'x'])",
    ),
    "a file that it wrote": ("", "np.save('made.npy', [1]); print(np.load('made.npy'))"),
}


@pytest.mark.parametrize(("earlier", "code"), TRAVELS.values(), ids=TRAVELS)
def test_a_block_prints_the_same_away_from_its_page(earlier, code, capsys, tmp_path):
    payload = pack(earlier, code)
    assert run_elsewhere(code, payload, tmp_path) == capsys.readouterr().out != ""


@pytest.mark.parametrize(
    ("earlier", "code", "reason"),
    [
        ("", "import yaml", "needs `yaml`"),
        ("", "import multiprocessing", "needs `multiprocessing`"),
        ("import yaml\ndef f(): return yaml", "f()", "`f`, from an earlier block.*needs `yaml`"),
        ("import yaml\nnodes = [yaml.ScalarNode('a', 'b')]", "nodes", "`nodes`.*needs `yaml"),
        ("from heavy import one", "one()", "`heavy` cannot.*`kit` cannot.*needs `yaml`"),
        ("from kit.light import parse", "parse()", "needs `yaml`"),
        ("import importlib", "importlib.import_module('yaml')", "needs `yaml`"),
        ("from lessonkit.ml import plots", "plots", "needs `matplotlib"),
        ("def f(k): return lambda: k\ng = f(1)", "g()", "closure"),
        ("numbers = (n for n in [1])", "list(numbers)", "`numbers`.*generator"),
        ("", "np.loadtxt('data.txt')", "reads the file .*data.txt"),
        ("import os", "os.listdir()", "lists a folder"),
        ("import subprocess, sys", "subprocess.run([sys.executable, '-c', ''])", "starts a process"),
        ("import threading", "t = threading.Thread(); t.start(); t.join()", "starts a thread"),
        ("import socket", "socket.socket().close()", "uses the network"),
        ("import os", "os.environ['TOKEN']", "environment variable TOKEN"),
        ("x = np.random.default_rng(0).random(300_000); y = 1", "x + y", "limit is 2 MB; the largest value is `x`"),
        ("", "%time 1", "plain Python"),
    ],
)
def test_what_cannot_run_in_a_browser_is_refused(earlier, code, reason):
    with pytest.raises(NotPortable, match=reason):
        pack(earlier, code)


def test_only_what_the_block_needs_travels():
    assert pack("x = 1; unused = np.ones(9); from kit import light", "x") == pack("x = 1", "x")


def build(folder, page, settings="{}"):
    (folder / "docs").mkdir()
    (folder / "docs/index.md").write_text(page)
    (folder / "mkdocs.yml").write_text(f"site_name: t\nplugins:\n  - lessonkit: {settings}\n")
    return subprocess.run([sys.executable, "-m", "mkdocs", "build"], cwd=folder, text=True, capture_output=True)


def test_a_block_that_cannot_travel_fails_the_build_at_its_fence(tmp_path):
    result = build(tmp_path, '```python exec="on"\nimport yaml\n```\n\n```python exec="on" try="on"\n1\nyaml\n```\n')
    assert result.returncode != 0
    assert "docs/index.md:5:" in result.stderr
    assert "needs `yaml`" in result.stderr


def test_a_pyodide_url_replaces_the_local_pyodide_and_keeps_the_editor(tmp_path):
    (tmp_path / "runtime/pyodide").mkdir(parents=True)
    (tmp_path / "runtime/pyodide/pyodide.mjs").touch()
    (tmp_path / "runtime/codemirror.js").touch()
    result = build(tmp_path, "# Hello", "{runtime_dir: runtime, pyodide_url: 'https://example.org/full/pyodide.js'}")
    assert result.returncode == 0, result.stderr
    assets = tmp_path / "site/assets/lessonkit"
    assert '"pyodide": "https://example.org/full/"' in (assets / "try/where.js").read_text()
    assert (assets / "runtime/codemirror.js").exists()
    assert not (assets / "runtime/pyodide").exists()
