"""However a build ends, it leaves no process, no wrong cache entry and the last good site."""

import random
import signal
import sys
import time

import pytest

from sites import block, counted, linux, until

STUBBORN = """\
import signal, subprocess
signal.signal(signal.SIGTERM, signal.SIG_IGN)
subprocess.Popen('setsid sleep 999 &', shell=True)
open('begun', 'w').close()
sum(iter(int, 1))  # never lets go of the interpreter"""


@linux
@pytest.mark.parametrize("how", ["SIGKILL", "SIGTERM", "SIGINT"])
def test_no_worker_survives_its_build(either_site, how):
    site = either_site
    site.page(block(STUBBORN))
    with site.start("build") as build:
        until((site.root / "docs/begun").exists)
        assert len(site.processes()) > 2
        build.send_signal(getattr(signal, how))
        assert build.wait(20) != 0
    until(lambda: not site.processes(), seconds=10)


@pytest.mark.many_builds
def test_after_a_kill_at_any_moment_the_next_build_is_right(either_site):
    site, rng = either_site, random.Random(1)
    site.build()
    for number in range(4):
        for name in "ab":
            site.page(block(f"import time; time.sleep(0.1); print({number} + 100)"), name)
        with site.start("build") as build:
            time.sleep(rng.uniform(0.2, 1.5))
            build.kill()
        until(lambda: not site.processes(), seconds=10)
        site.build()
        assert str(number + 100) in site.text("a") and str(number + 100) in site.text("b")
        assert not list(site.root.glob("site/.*"))


@pytest.mark.parametrize("page", [block("1 / 0"), "[a broken link](nowhere.md)"])
def test_a_failed_build_leaves_the_last_good_site(site, page):
    site.build()
    good = site.published()
    site.page(page)
    assert site.run("build", "--strict").status == 1
    assert site.published() == good


@linux
def test_pages_run_in_a_venv_whose_python_is_a_launcher(either_site):
    """As on macOS and Windows, where the process is the base interpreter, told of its venv by a variable."""
    either_site.page(block("import sys, IPython\nprint(sys.prefix != sys.base_prefix)"))
    either_site.build(python=[sys._base_executable], env={"__PYVENV_LAUNCHER__": sys.executable})
    assert "True" in either_site.text()


def test_a_worker_that_cannot_start_says_why(either_site, tmp_path):
    either_site.write("../broken/IPython.py", "raise ImportError('half installed')")
    either_site.page(block("1"))
    result = either_site.run("check", env={"PYTHONPATH": str(tmp_path / "broken")})
    assert result.status == 1 and "half installed" in result.log


def test_pages_run_side_by_side(either_site):
    site = either_site
    site.plugins("{lessonkit: {jobs: 2, timeout: 30}}")
    for mine, theirs in ("ab", "ba"):
        site.page(
            block(f"import os\nopen('{mine}', 'w').close()\nwhile not os.path.exists('{theirs}'): pass"), f"p{mine}"
        )
    assert "2 pages run" in site.build().log


def test_the_slowest_page_starts_first(site):
    site.plugins("{lessonkit: {jobs: 1}}")
    for name, seconds in {"a": 0, "b": 1.5, "c": 0}.items():
        site.page(counted(name, f"import time; time.sleep({seconds})"), name)
    site.build()
    assert "[1/3] ran docs/b.md" in site.run("check", "--fresh").log


def test_forked_pages_do_not_share_random_numbers(site):
    pytest.importorskip("torch")
    for name in "ab":
        site.page(block("import numpy, torch\nprint(numpy.random.rand(), torch.rand(1).item())", 'source="none"'), name)
    site.page(
        block("import torch\nt = torch.tensor(0.1, requires_grad=True)")
        + "[0.100000000]`{check} t` [up]`{check} t > 0`"
    )
    site.build()
    a, b = (site.html(name).partition("<samp>")[2].split()[:2] for name in "ab")
    assert a[0] != b[0] and a[1] != b[1]
