"""Assemble what the site serves to browsers but does not commit: Pyodide, NumPy, the code editor and the maths font.

Run `python -m tools.runtime`. npm checks its packages against package-lock.json, and pip checks the wheel against the
hash below. Nothing is fetched when the folder is already up to date.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODULES = ROOT / "node_modules"
TARGET = ROOT / ".cache" / "runtime"
INPUTS = ["package.json", "package-lock.json", "tools/runtime.py", "tools/codemirror.js"]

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

GLYPHS = ",".join(
    [
        "20-7E,A0,A8,AC,AF,B0,B1,B7,D7,F7,131,237,2C6-2DC,300-308,332",  # Latin and accents
        "391-3A9,3B1-3C9,3D1,3D5,3F5",  # Greek
        "2000-200B,2016,2026,2032,2033,203E,2061-2064,20D7",  # spaces, primes and invisible operators
        "2102,210E,2112,2113,2115,211D,2124,1D4A9,1D53C,1D7D9",  # Planck's h, script L and N, blackboard bold
        "2190-2194,21A6,21D0,21D2,21D4",  # arrows
        "2200-2223,2225,2227-222B,2236,223C,2243,2248,2254,2260,2261,2264,2265,226A,226B",  # operators
        "2282,2286,2295,2297,2299,22A4,22A5,22C5,22C6,22EE,22EF,22F1",
        "2308-230B,23DE,23DF,27E8,27E9",  # brackets
        "1D400-1D467,1D6C2-1D71B",  # bold and italic, Latin and Greek
    ]
)


def run(program: str, *arguments: object) -> None:
    """Run a program in the project's root, and stop with a plain message if it is missing or fails."""
    path = shutil.which(program)
    if path is None:
        sys.exit(f"The browser runtime needs `{program}`, which is not on PATH. It comes with Node: https://nodejs.org")
    command = [path, *map(str, arguments)]
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(f"The browser runtime was not built, because this failed: {' '.join(command)}")


def add_pyodide(folder: Path) -> None:
    """Make a Pyodide distribution whose only package is NumPy's own WebAssembly wheel."""
    folder.mkdir()
    for name in PYODIDE_FILES:
        shutil.copyfile(MODULES / "pyodide" / name, folder / name)
    lock = json.loads((MODULES / "pyodide" / "pyodide-lock.json").read_text("utf-8"))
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


def add_editor(folder: Path) -> None:
    """Bundle CodeMirror into one ES module."""
    options = ["--bundle", "--minify", "--format=esm", "--log-level=warning", f"--outfile={folder / 'codemirror.js'}"]
    run("npm", "exec", "--no", "--", "esbuild", "tools/codemirror.js", *options)


def add_font(folder: Path) -> None:
    """Cut STIX Two Math down to the symbols of a course, keeping the MATH table that stretches brackets."""
    whole = MODULES / "@fontsource/stix-two-math/files/stix-two-math-latin-400-normal.woff2"
    options = [f"--unicodes={GLYPHS}", "--layout-features+=ssty,dtls,flac", "--flavor=woff2", "--no-hinting"]
    run(sys.executable, "-m", "fontTools.subset", whole, *options, f"--output-file={folder / 'math.woff2'}")


def add_licences(folder: Path) -> None:
    """Publish the licence of everything that is served."""
    notices = [
        "Pyodide: Mozilla Public License 2.0. Licence and source: https://github.com/pyodide/pyodide\n"
        "It contains CPython, under the PSF License. NumPy's licences are inside its wheel.\n"
        "Both are served without what does not run, such as NumPy's tests and most comments.\n"
    ]
    for path in sorted(MODULES.rglob("LICENSE")):
        package = path.parent.relative_to(MODULES).as_posix()
        if package != "axe-core":  # used by the tests, never served
            notices.append(f"{package}\n\n{path.read_text('utf-8')}")
    (folder / "LICENCES.txt").write_text(f"\n{'-' * 80}\n".join(notices), "utf-8")


def fingerprint() -> str:
    """A hash of the recipe and of the folder that it made, so that a damaged file is fetched again too."""
    paths = [ROOT / name for name in INPUTS] + sorted(path for path in TARGET.rglob("*") if path.is_file())
    return hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in paths)).hexdigest()


def main() -> None:
    stamp = TARGET.with_suffix(".sha256")
    if stamp.exists() and stamp.read_text() == fingerprint() and (MODULES / "axe-core").is_dir():
        return
    print("Fetching Pyodide, NumPy, CodeMirror and the maths font", flush=True)
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    TARGET.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=TARGET.parent) as scratch:  # a failure leaves the last good folder in place
        folder = Path(scratch, "runtime")
        folder.mkdir()
        add_pyodide(folder / "pyodide")
        add_editor(folder)
        add_font(folder)
        add_licences(folder)
        shutil.rmtree(TARGET, ignore_errors=True)
        folder.rename(TARGET)
    stamp.write_text(fingerprint())


if __name__ == "__main__":
    main()
