"""`lessonkit runtime`: Pyodide, NumPy and the code editor, in a folder for a site to publish.

Every download is checked against a pinned hash. Nothing is fetched when the folder is already up to date.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from lessonkit.runtime import npm

HERE = Path(__file__).parent
STAMP = ".fetched.json"

NUMPY_VERSION = "2.6.0"
NUMPY_SHA256 = "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip"]
UNUSED = [
    r".*/tests/.*|.*_tests\..*\.so",
    r".*\.(pyi|pxd|pyx|h|c|a|in|ini|pc)|.*/RECORD",  # stubs, headers and the like
    r"numpy/(f2py|_pyinstaller|random/_examples)/.*|numpy/linalg/lapack_lite\..*",  # for building and packaging
    r"encodings/(cp(?!437|850|874|9\d\d|125\d)\d+|mac_(?!roman\.)\w+)\.py",  # of mainframes, DOS and old Macs
    r"multiprocessing/.*",  # a browser cannot start a process
]


def run(*command: object) -> None:
    if (done := subprocess.run(list(map(str, command)), capture_output=True, text=True)).returncode:
        raise npm.CannotFetch(f"this failed: {' '.join(map(str, command))}\n{done.stderr.strip()}")


def add_pyodide(folder: Path, modules: Path) -> None:
    """Make a Pyodide distribution whose only package is NumPy's own WebAssembly wheel."""
    folder.mkdir()
    for name in PYODIDE_FILES:
        shutil.copyfile(modules / "pyodide" / name, folder / name)
    lock = json.loads((modules / "pyodide" / "pyodide-lock.json").read_text("utf-8"))
    with tempfile.TemporaryDirectory() as scratch:
        requirements = Path(scratch, "requirements.txt")
        requirements.write_text(f"numpy=={NUMPY_VERSION} --hash=sha256:{NUMPY_SHA256}\n")
        run(
            sys.executable,
            *["-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--require-hashes"],
            f"--platform=pyemscripten_{lock['info']['abi_version']}_wasm32",
            f"--python-version={lock['info']['python']}",
            *["--requirement", requirements, "--dest", folder],
        )
    (wheel,) = folder.glob("numpy-*.whl")
    trim(wheel)
    trim(folder / "python_stdlib.zip")
    checksum = hashlib.sha256(wheel.read_bytes()).hexdigest()
    numpy = lock["packages"]["numpy"] | {"file_name": wheel.name, "version": NUMPY_VERSION, "sha256": checksum}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock | {"packages": {"numpy": numpy}}))


def trim(archive: Path) -> None:
    """Leave only what runs."""
    with zipfile.ZipFile(archive) as whole:
        entries = [entry for entry in whole.infolist() if not re.fullmatch("|".join(UNUSED), entry.filename)]
        contents = list(map(whole.read, entries))
    with zipfile.ZipFile(archive, "w") as trimmed:
        for entry, content in zip(entries, contents, strict=True):
            content = without_comments(content) if entry.filename.endswith(".py") else content
            trimmed.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=9)


def without_comments(source: bytes) -> bytes:
    """Blank the comments that fill whole lines, apart from legal notices. Line numbers and docstrings stay."""

    def blanked(comment: re.Match[bytes]) -> bytes:
        is_notice = re.search(rb"(?i)copyright|licen[cs]e|permission|warrant|coding[:=]", comment[0])
        return comment[0] if is_notice or comment.start() == 0 else b"\n" * comment[0].count(b"\n")

    shorter = re.sub(rb"(?m)(?:^ *#.*\n)+", blanked, source)
    with suppress(SyntaxError):  # it is written for a later Python than this one
        if compile(shorter, "", "exec") == compile(source, "", "exec"):  # or some of them were inside a string
            return shorter
    return source


def add_editor(folder: Path, modules: Path) -> None:
    """Bundle CodeMirror into one ES module."""
    source = shutil.copy(HERE / "codemirror.js", modules.parent)
    program = modules / npm.esbuild() / ("esbuild.exe" if sys.platform == "win32" else "bin/esbuild")
    run(program, source, "--bundle", "--minify", "--format=esm", f"--outfile={folder / 'codemirror.js'}")


def add_licences(folder: Path, modules: Path) -> None:
    """Publish the licence of everything that is served."""
    notices = [
        "Pyodide: Mozilla Public License 2.0. Licence and source: https://github.com/pyodide/pyodide\n"
        "It contains CPython, under the PSF License. NumPy's licences are inside its wheel.\n"
        "Both are served without what does not run, such as NumPy's tests and most comments.\n"
    ]
    for path in sorted(modules.rglob("LICENSE")):
        notices.append(f"{path.parent.relative_to(modules).as_posix()}\n\n{path.read_text('utf-8')}")
    (folder / "LICENCES.txt").write_text(f"\n{'-' * 80}\n".join(notices), "utf-8")


def _digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: hashlib.sha256((folder / name).read_bytes()).hexdigest() for name in names}


def fetch(target: Path) -> bool:
    """Whether there was anything to do. Files in the folder that it did not make are left alone."""
    recipe = _digests(HERE, ["assemble.py", "codemirror.js", "package-lock.json"])
    with suppress(OSError, ValueError):
        then, made = json.loads((target / STAMP).read_text())
        if then == recipe and made == _digests(target, made):  # a damaged file is fetched again too
            return False
    with tempfile.TemporaryDirectory() as scratch:  # a failure leaves the last good files in place
        folder, modules = Path(scratch, "runtime"), Path(scratch, "node_modules")
        folder.mkdir()
        npm.unpack([*npm.served(), npm.esbuild()], modules)
        add_pyodide(folder / "pyodide", modules)
        add_editor(folder, modules)
        add_licences(folder, modules)
        names = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*")) if path.is_file()]
        (folder / STAMP).write_text(json.dumps([recipe, _digests(folder, names)]))
        shutil.copytree(folder, target, dirs_exist_ok=True)
    return True
