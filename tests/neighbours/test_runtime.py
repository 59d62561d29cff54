"""`lessonkit runtime` with no Node, and a distribution that has more packages than NumPy."""

import hashlib
import json
import zipfile
from pathlib import Path

import pytest
import sortedcontainers
from browser.driving import Example, chromium, serving

from sites import block

pytestmark = pytest.mark.neighbours


def test_a_block_may_use_what_the_lock_file_lists(site):
    assert "has been put" in site.run("runtime", env={"PATH": ""}).log
    assert "up to date" in site.run("runtime").log
    site.page(
        block("from sortedcontainers import SortedList\nkept = SortedList([2])") + block("kept + [1]", 'try="on"')
    )
    assert "`sortedcontainers" in site.run("build").log

    folder, name = site.root / ".cache/runtime/pyodide", "extra-1.0-py3-none-any.whl"
    with zipfile.ZipFile(folder / name, "w") as wheel:
        for path in Path(sortedcontainers.__file__).parent.glob("*.py"):
            wheel.write(path, f"sortedcontainers/{path.name}")
        wheel.writestr("extra-1.0.dist-info/METADATA", "Name: extra\nVersion: 1.0")
    lock = json.loads((folder / "pyodide-lock.json").read_text())
    lock["packages"]["extra"] = lock["packages"]["numpy"] | {
        "name": "extra",
        "file_name": name,
        "imports": ["sortedcontainers"],
        "sha256": hashlib.sha256((folder / name).read_bytes()).hexdigest(),
    }
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))
    with serving(folder) as elsewhere:
        site.plugins(f"{{lessonkit: {{pyodide_url: '{elsewhere}', runtime_dir: none}}}}")
        site.build()
        with serving(site.root / "site") as address, chromium() as browser:
            (page := browser.new_page()).goto(address)
            assert "SortedList([1, 2])" in Example(page).open().run()
    site.build()  # the lock file was fetched once


def test_a_registry_that_cannot_be_reached_is_named(site):
    with serving(site.root) as empty:
        result = site.run("runtime", env={"NPM_CONFIG_REGISTRY": empty})
    assert result.status == 2 and f"cannot fetch {empty}" in result.log
