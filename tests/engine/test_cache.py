"""A cached build equals a fresh one, and runs no page that it need not."""

import os
import random
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy
import pytest

from sites import READ_IN_C, block, counted, linux

# name: what the page prints, the files that it starts with, the edit, and what it prints then
EDITS = {
    "module": (
        "import outer; print(outer.inner.K)",
        {"outer.py": "import inner", "inner.py": "K = 3"},
        {"inner.py": "K = 4"},
        "4",
    ),
    "package": ("from kit import part; print(part.K)", {"kit/part.py": "K = 3"}, {"kit/part.py": "K = 4"}, "4"),
    "by-path": (
        "import runpy; print(runpy.run_path('../script.py')['K'])",
        {"script.py": "K = 3"},
        {"script.py": "K = 4"},
        "4",
    ),
    "shadowed": ("import twin; print(twin.K)", {"twin.py": "K = 3"}, {"docs/twin.py": "K = 4"}, "4"),
    "optional": ("try: from extra import K\nexcept ImportError: K = 0\nprint(K)", {}, {"extra.py": "K = 4"}, "4"),
    "own-path": (
        "import sys; sys.path.append('../lib'); import far; print(far.K)",
        {"lib/far.py": "K = 3"},
        {"lib/far.py": "K = 4"},
        "4",
    ),
    "data": ("print(open('a.txt').read())", {"docs/a.txt": "3"}, {"docs/a.txt": "4"}, "4"),
    "by-numpy": ("import numpy; print(numpy.loadtxt('n.txt'))", {"docs/n.txt": "3"}, {"docs/n.txt": "4"}, "4.0"),
    "by-c": (
        "import ctypes, os; print(os.read(ctypes.CDLL(None).open('c.txt'.encode(), 0), 9))",
        {"docs/c.txt": "3"},
        {"docs/c.txt": "4"},
        "b'4'",
    ),
    "outside": ("print(open('../../out.txt').read())", {"../out.txt": "3"}, {"../out.txt": "4"}, "4"),
    "missing": ("try: print(open('late').read())\nexcept OSError: pass", {}, {"docs/late": "4"}, "4"),
    "tested": ("import os; print(os.path.exists('flag'))", {}, {"docs/flag": ""}, "True"),
    "tested-by-pathlib": ("import pathlib; print(pathlib.Path('dir').is_dir())", {}, {"docs/dir/a": ""}, "True"),
    "size": ("import os; print(os.path.getsize('big'))", {"docs/big": "1"}, {"docs/big": "1234"}, "4"),
    "listed": (
        "import glob; print(len(glob.glob('set/**/*.x', recursive=True)))",
        {"docs/set/a/1.x": ""},
        {"docs/set/a/2.x": ""},
        "2",
    ),
    "scanned": (
        "import os; print(next(os.scandir('sc')).stat().st_size)",
        {"docs/sc/a": "1"},
        {"docs/sc/a": "1234"},
        "4",
    ),
    "written": ("open('made', 'w').write('4'); print(open('made').read())", {}, {"docs/made": "spoilt"}, "4"),
}


def printed(site, name):
    return site.html(name).partition("<samp>")[2].partition("</samp>")[0]


def assert_ran(site, names):
    """Where the kernel watches, just these. Elsewhere a change to any data may run others too."""
    ran = site.build().ran
    assert ran == sorted(names) if site.env["LESSONKIT_START"] == "fork" else set(names) <= set(ran)


def test_each_page_runs_again_for_what_it_relied_on_and_nothing_else(either_site):
    site = either_site
    site.page(
        counted("bystander", "import os, tempfile; os.path.exists('a.txt'); tempfile.NamedTemporaryFile().close()")
    )
    for name, (code, files, _, _) in EDITS.items():
        site.page(counted(name, code), f"{name}-page")
        for path, content in files.items():
            site.write(path, content)
    site.build()
    assert_ran(site, [])
    assert site.build().ran == []
    for _, files, edits, _ in EDITS.values():
        for path, content in edits.items():
            site.write(path, content, keep_time=path in files)
    assert_ran(site, EDITS)
    assert {name: printed(site, f"{name}-page") for name in EDITS} == {name: case[3] for name, case in EDITS.items()}


def test_files_that_compiled_code_opens_are_seen(either_site):
    site = either_site
    site.page(counted("page", f"{READ_IN_C}\nprint(read(''.join(reversed('a/atad/..'))))"))
    for content in "34":
        site.write("data/a", content, keep_time=content == "4")
        assert [site.build().ran for _ in "12"] == [["page"], []] and printed(site, "") == content


@linux
def test_the_kernel_sees_children_and_files_outside_the_project_and_no_other_file_matters(site):
    site.page(counted("child", "print(os.popen('cat ../../far').read())"), "child")
    site.page(counted("compiled", f"{READ_IN_C}\nprint(read('../../far'))"), "compiled")
    for content in "34":
        site.write("../far", content)
        assert site.build().ran == ["child", "compiled"]
        assert {printed(site, "child"), printed(site, "compiled")} == {content}
        site.write("docs/unrelated.csv", content)
        assert site.build().ran == []


@linux
def test_where_the_kernel_refuses_to_watch_the_build_is_conservative(site):
    """A process can have only one listener, so a build that is being watched is refused another."""
    launcher = """import os, sys
from lessonkit.worker import watcher
watcher.start('/')
os.execv(sys.executable, [sys.executable, *sys.argv[1:]])"""
    site.page(counted("child", "os.system('true')"), "child")
    site.page(counted("compiled", f"{READ_IN_C}\nprint(read('n'))"))
    for content, ran in [("3", ["child", "compiled"]), ("3", ["child"]), ("4", ["child", "compiled"])]:
        site.write("docs/n", content)
        assert site.build(python=[sys.executable, "-c", launcher]).ran == ran and printed(site, "") == content


@linux
@pytest.mark.parametrize(
    "code", ["open('tool').read(); print(os.access('tool', os.X_OK))", "print(os.stat('tool').st_mode & 1 == 1)"]
)
def test_a_change_of_permissions_is_seen(either_site, code):
    either_site.page(counted("page", code))
    either_site.write("docs/tool", "")
    for mode, expected in [(0o644, "False"), (0o755, "True")]:
        (either_site.root / "docs/tool").chmod(mode)
        either_site.build()
        assert printed(either_site, "") == expected


@linux
def test_an_installed_package_that_is_edited_by_hand_is_seen(site, tmp_path):
    site.env["PYTHONUSERBASE"] = str(tmp_path / "user")
    packages = "../user/lib/python{}.{}/site-packages".format(*sys.version_info)
    site.write(f"{packages}/kit.py", "K = 3")
    os.utime(site.root / packages / "kit.py", (0, 0))
    site.page(
        counted("page", f"import sys; sys.path.append(os.path.abspath('../{packages}')); import kit; print(kit.K)")
    )
    assert [site.build().ran for _ in "12"] == [["page"], []]
    for value in "45":
        site.write(f"{packages}/kit.py", f"K = {value} # {value * int(value)}")
        assert [site.build().ran for _ in "12"] == [["page"], []] and printed(site, "") == value


def test_a_page_may_delete_its_working_directory(either_site):
    leave = "import tempfile\nwith tempfile.TemporaryDirectory() as gone: os.chdir(gone)"
    either_site.page(counted("page") + block(leave) + block("import wave; 6 * 7"))
    either_site.build()
    assert printed(either_site, "") == "42" and either_site.build().ran == []


def test_what_a_library_reads_while_it_is_preloaded_counts(site):
    site.env["MPLCONFIGDIR"] = str(site.root.parent / "settings")
    site.page(block("import matplotlib.pyplot as plt\nprint(plt.rcParams['lines.linewidth'])"))
    for width in ("3.0", "4.0"):
        site.write("../settings/matplotlibrc", f"lines.linewidth: {width}")
        site.build()
        assert printed(site, "") == width


def test_a_rebuilt_extension_and_a_model_that_pytorch_reads_in_c_are_seen(site):
    pytest.importorskip("torch")
    extension = Path(shutil.copy(numpy.fft._pocketfft_umath.__file__, site.root))
    site.page(counted("extension", "import _pocketfft_umath"), "extension")
    site.page(counted("model", "import torch; print(torch.from_file('m' + '.bin', size=1, dtype=torch.uint8).item())"))
    for size in (3, 4):
        (site.root / "docs/m.bin").write_bytes(bytes([size]))
        extension.write_bytes(extension.read_bytes() + b"\0")
        assert site.build().ran == ["extension", "model"] and printed(site, "").endswith(str(size))


def test_a_variable_that_a_library_found_by_sifting_them_all_is_seen(site):
    site.page(counted("page", "import urllib.request; proxies = urllib.request.getproxies()"))
    assert [site.run("check", env={"gopher_proxy": value}).ran for value in "aab"] == [["page"], [], ["page"]]


def test_prose_numbers_presentation_line_endings_and_moving_run_nothing(either_site):
    site, code = either_site, counted("page", "import helper; x = helper.X")
    site.write("helper.py", "X = 0.25\n")
    site.page(code + "It is [0.25]`{check} x`.")
    assert site.build().ran == ["page"]
    site.root = site.root.rename(site.root.with_name("moved"))
    site.write("helper.py", "\ufeffX = 0.25\r\n")
    page = "\ufeff# New\n\n" + code.replace('"on"', '"on" source="below" title="T"') + "Now [0.35]`{check} x`."
    site.page(page.replace("\n", "\r\n"))
    result = site.run("build")
    assert (result.status, result.ran, list(result.failures("index"))) == (1, [], [8])


def test_a_page_that_saves_its_work_is_cached_from_the_first_run(site):
    code = """import matplotlib.figure, pathlib, tempfile
os.makedirs('out/deep', exist_ok=True)
matplotlib.figure.Figure().savefig('out/deep/figure.png')
with tempfile.TemporaryDirectory() as scratch:
    pathlib.Path(scratch, 'a').write_text(str(os.listdir(scratch)))"""
    site.page(counted("page", code))
    assert [site.build().ran for _ in range(2)] == [["page"], []]


def test_variables_are_seen_and_not_stored(site):
    site.write("helper.py", "import os\nSIZE = len(os.getenv('SIZE', ''))")
    site.page(counted("page", "import helper; print(helper.SIZE)"))
    site.build()
    assert site.build(env={"OTHER": "1"}).ran == []
    assert site.build(env={"SIZE": "a-secret"}).ran == ["page"] and printed(site, "") == "8"
    assert site.build().ran == [] and printed(site, "") == "0"
    assert not any(b"a-secret" in entry.read_bytes() for entry in (site.root / ".cache").rglob("*.json"))


def test_a_database_a_shadowed_standard_module_and_a_new_package_are_seen(site, tmp_path):
    def store(number):
        with closing(sqlite3.connect(site.root / "docs/db")) as db, db:
            db.executescript(f"drop table if exists t; create table t as select {number}")

    store(1)
    site.page(counted("db", "import sqlite3; print(*sqlite3.connect('db').execute('select * from t'))"))
    site.page(counted("std", "import colorsys; print(hasattr(colorsys, 'MINE'))"), "sub/std")
    (tmp_path / "packages").mkdir()
    site.env["PYTHONPATH"] = str(tmp_path / "packages")
    site.build()
    store(2)
    site.write("docs/sub/colorsys.py", "MINE = 1")
    site.build()
    assert (printed(site, ""), printed(site, "sub/std")) == ("(2,)", "True")
    (tmp_path / "packages/new-1.0.dist-info").mkdir()
    assert site.build().ran == ["db", "std"]


@pytest.mark.parametrize(
    "code",
    [
        "import subprocess, sys; subprocess.run([sys.executable, '-c', ''])",
        "import multiprocessing as mp; p = mp.get_context('spawn').Process(target=int); p.start(); p.join()",
    ],
)
def test_a_page_that_starts_processes_is_cached_only_if_they_are_watched(either_site, start, code):
    either_site.page(counted("page", code))
    assert [either_site.run("check").ran for _ in "12"] == [["page"], [] if start == "fork" else ["page"]]


@pytest.mark.parametrize(
    "code",
    [
        "import pathlib; p = pathlib.Path('n'); p.write_text(p.read_text() + '.' if p.exists() else '')",
        "1 / 0",
        "import os; os._exit(0)",
    ],
)
def test_what_cannot_be_vouched_for_runs_every_time(site, code):
    site.page(counted("page", code))
    assert [site.run("check").ran for _ in range(3)] == [["page"]] * 3


def test_a_damaged_entry_is_a_miss(site):
    site.page(counted("page", "print(6 * 7)"))
    site.build()
    for damage in (lambda b: b[: len(b) // 2], lambda b: b.replace(b"42", b"43"), lambda b: b""):
        for entry in (site.root / ".cache").rglob("*.json"):
            entry.write_bytes(damage(entry.read_bytes()))
        assert site.build().ran == ["page"] and printed(site, "") == "42"


@linux
def test_a_cache_with_no_room_makes_a_build_slow_and_not_wrong(site):
    import resource

    site.page(counted("page", "print('x' * 50_000)") + "[1]`{check} len(os.sep)`")
    full = site.run("check", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert full.status == 0 and "cannot write to the cache" in full.log
    assert not list(site.root.rglob("draft-*"))
    assert site.build().ran == ["page"] and len(printed(site, "")) == 50_000


def test_runners_split_the_pages_and_merge_their_caches(site, tmp_path):
    for name in "ab":
        site.page(counted(name), name)
    for name in "ab":
        runner = shutil.copytree(site.root, tmp_path / f"runner-{name}", ignore=shutil.ignore_patterns(".cache"))
        assert site.run("check", f"docs/{name}.md", cwd=runner).ran == [name]
        shutil.copytree(runner / ".cache", site.root / ".cache", dirs_exist_ok=True)
    assert site.build().ran == []


def test_two_builds_share_a_cache_and_a_site(either_site):
    site = either_site
    for number in range(4):
        site.page(counted(number, f"import time; time.sleep(0.2); print({number} * 11)"), f"p{number}")
    builds = [site.start("build") for _ in range(2)]
    assert [(build.communicate() and build.returncode) for build in builds] == [0, 0]
    together = site.published()
    assert site.build().ran == [] and site.published() == together


def test_the_cache_prunes_itself(site):
    site.page(block("1"), "gone")
    for number in range(9):
        site.page(block(str(number)))
        site.run("check")
    entries = list((site.root / ".cache").rglob("run-*"))
    assert len(entries) == 6 + 1
    for entry in entries:
        os.utime(entry, (0, 0))
    (site.root / "docs/gone.md").unlink()
    site.run("check")
    assert len(list((site.root / ".cache").rglob("run-*"))) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="it makes links, and runs cat")
@pytest.mark.many_builds
def test_after_random_edits_a_cached_build_equals_a_fresh_one(either_site, tmp_path):
    site, rng = either_site, random.Random(2027)
    uses = [
        "import h{0}; print(h{0}.K)",
        "print(open('data/{0}.txt').read())",
        "import os; print(sorted(os.listdir('data')), os.path.exists('data/{0}.txt'))",
        "print({0})",
        "print(open('link/{0}.txt').read())",
        "import os; print(os.path.getmtime('data/{0}.txt'))",
        "import subprocess; print(subprocess.getoutput('cat data/{0}.txt'))",
        READ_IN_C + "; print(read('link/{0}.txt'))",
    ]

    def write_page():
        code = "\n".join(
            f"try: {rng.choice(uses).format(rng.randrange(3))}\nexcept Exception: print('no')" for _ in "123"
        )
        site.page("Words.\n\n" * rng.randrange(3) + block(code), f"p{rng.randrange(4)}")

    def some_file():
        return rng.choice(
            sorted(path for path in site.root.glob("**/[hp0-9]*.*") if not {".cache", "site"} & set(path.parts))
        )

    def rename():
        path = some_file()
        path.replace(path.with_stem(path.stem[:-1] + str(rng.randrange(3))))

    def add_prose():
        for page in site.root.glob("docs/p*.md"):
            page.write_text("More.\n\n" + page.read_text())

    def write_data():
        site.write(f"docs/{rng.choice(['data', 'spare'])}/{rng.randrange(3)}.txt", str(rng.randrange(9)))

    def point_link():
        (site.root / "docs/link").unlink(missing_ok=True)
        (site.root / "docs/link").symlink_to(rng.choice(["data", "spare"]))

    def swap_folders():
        for old, new in [("data", "aside"), ("spare", "data"), ("aside", "spare")]:
            (site.root / "docs" / old).rename(site.root / "docs" / new)

    def replace_folder():
        old = (site.root / "docs/data").rename(tmp_path / "old")
        shutil.copytree(old, site.root / "docs/data")
        shutil.rmtree(old)
        write_data()

    def touch():
        for path in site.root.glob("docs/data/*"):
            os.utime(path, (0, rng.randrange(10**9)))

    edits = [
        write_page,
        lambda: site.write(f"{rng.choice(['.', 'docs'])}/h{rng.randrange(3)}.py", f"K = {rng.randrange(9)}"),
        write_data,
        point_link,
        swap_folders,
        replace_folder,
        touch,
        add_prose,
        rename,
        lambda: some_file().unlink(),
    ]
    for edit in edits[:4] * 12:
        edit()
    for edit in edits:
        edit()
        site.build()
        cached = site.published()
        kept = (site.root / ".cache").rename(tmp_path / "kept")
        site.build()
        assert site.published() == cached
        shutil.rmtree(site.root / ".cache")
        kept.rename(site.root / ".cache")
