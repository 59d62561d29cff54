"""A page goes one way through the folders, which share only typed records."""

import ast
import subprocess
import sys

import pytest

from sites import ROOT, block

HEAVY = {"torch", "pandas", "sklearn", "numpy", "scipy"}
MAY_IMPORT = {
    "ml": {"ml"},
    "common": {"model", "common"},
    **{step: {"model", "common", step} for step in ("parse", "run", "worker", "judge", "render")},
    "hosts": {"model", "common", "parse", "run", "judge", "render", "runtime", "hosts"},
    "runtime": {"runtime"},
}


def modules_of(part):
    return [path for path in (ROOT / "lessonkit" / part).rglob("*.py") if "assets" not in path.parts]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import, which this test cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_folder_imports_only_what_it_may(part):
    names = {name for path in modules_of(part) for name in imported(path) if name.startswith("lessonkit.")}
    assert names and {name.split(".")[1] for name in names} <= MAY_IMPORT[part]


def test_only_the_hosts_load_mkdocs():
    paths = [path for part in MAY_IMPORT.keys() - {"hosts", "ml"} for path in modules_of(part)]
    names = [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths if path.stem != "__main__"]
    code = f"import sys, {', '.join(names)}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "lessonkit.render.view" in loaded and not [name for name in loaded if name.startswith("mkdocs")]


def test_the_mkdocs_process_loads_no_heavy_library(site):
    site.write("hook.py", f"import sys\ndef on_shutdown(): print('loaded:', sorted({HEAVY} & sys.modules.keys()))")
    site.write("mkdocs.yml", "site_name: light\nplugins: [lessonkit]\nhooks: [hook.py]")
    site.page(block("import pandas as pd\ntable = pd.DataFrame({'a': [1]})\ntable") + "[1]`{check} table.a.sum()`")
    assert "loaded: []" in site.build().log
