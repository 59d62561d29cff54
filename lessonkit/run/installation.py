"""What every page depends on: the interpreter, the installed packages and lessonkit itself."""

import os
import platform
import re
import sys
from functools import lru_cache
from pathlib import Path

from lessonkit.common.cache import Cache, Memo
from lessonkit.common.dependencies import digest

# Read by the interpreter or by compiled libraries, out of a worker's sight, and able to change a result.
_VARIABLES = ("PYTHON", "LC_", "LANG", "TZ", "CUDA_", "ATEN_", "MKL_", "OPENBLAS_", "NPY_", "LD_PRELOAD")
_SHELLS_OWN = ("_", "PWD", "OLDPWD", "SHLVL", "FORCE_COLOR", "CLICOLOR_FORCE", "__PYVENV_LAUNCHER__")
SET_FOR_WORKERS = {
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS", "NUMEXPR")},  # pages run side by side
    **{"VECLIB_MAXIMUM_THREADS": "1", "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8:backslashreplace"},
    **{"COLUMNS": "80", "LINES": "24", "TERM": "dumb", "MPLBACKEND": "agg", "PLOTLY_RENDERER": "plotly_mimetype"},
}
# The builder's own values come first. With large pages for large arrays, Linux has fewer faults to serve.
_DEFAULTS = {"PYTHONHASHSEED": "0", "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def worker_environment() -> dict[str, str]:
    """The builder's own, less what varies from one terminal to the next."""
    environ = _DEFAULTS | {name: value for name, value in os.environ.items() if name not in _SHELLS_OWN}
    if search_path := [os.path.abspath(entry) for entry in environ.get("PYTHONPATH", "").split(os.pathsep) if entry]:
        environ["PYTHONPATH"] = os.pathsep.join(search_path)
    return environ | SET_FOR_WORKERS


def fingerprint(root: Path, cache_dir: Path) -> str:
    """The same on two machines with the same installation, wherever it and the checkout lie."""
    package, environ = Path(__file__).parent.parent, worker_environment()
    parts = [sys.version, sys.platform, platform.machine()]
    parts += sorted(f"{k}={v.replace(str(root), '')}" for k, v in environ.items() if k.startswith(_VARIABLES))
    sources = [path for part in ("common", "parse", "run", "worker") for path in package.glob(f"{part}/**/*.py")]
    parts += [digest(path.read_text("utf-8")) for path in sorted([*sources, package / "model.py"])]
    memo = Memo(Cache(cache_dir, ""), "", "packages")
    parts += sorted({memo.get(_portable_digest, str(folder), _changed(folder)) for folder in _distributions()})
    memo.save()
    return digest("\n".join(parts))


def libraries(modules: list[str]) -> dict[str, str]:
    """The version of the installed package behind each of these modules, by the name that pip knows it by."""
    found, records = {}, {folder: _record(folder, _changed(folder)) for folder in _distributions()}
    for module in sorted(set(modules) - sys.stdlib_module_names):
        if folder := next((folder for folder, record in records.items() if _provides(record, module)), None):
            name, _, version = folder.stem.partition("-")
            found[name.replace("_", "-")] = version
    return found


@lru_cache(maxsize=16384)
def _provides(record: bytes, module: str) -> bool:
    listed = rb"\n%s(/__init__)?(\.[\w-]+)?\.(py|so|pyd)," % re.escape(module.encode())
    return bool(re.search(listed, b"\n" + record))


def _distributions() -> list[Path]:
    entries = (entry for folder in filter(os.path.isdir, sys.path) for entry in os.scandir(folder))
    return [Path(entry.path) for entry in entries if entry.name.endswith((".dist-info", ".egg-info"))]


def _changed(distribution: Path) -> int:
    path = distribution / "RECORD"
    return path.stat().st_ctime_ns if path.is_file() else 0


@lru_cache(maxsize=2048)
def _record(distribution: Path, changed: int) -> bytes:
    return (distribution / "RECORD").read_bytes() if changed else b""


def _portable_digest(folder: str, changed: int) -> str:
    """Of a package's own list of its files' hashes, without those that depend on where or how it was installed."""
    lines = _record(Path(folder), changed).splitlines()
    hashed = [line for line in lines if not line.endswith(b",,") and line[:2] != b".."]
    local = re.compile(rb"[^/]*(\.pth,|\.dist-info/|editable)")
    return Path(folder).name + digest(b"".join(line for line in hashed if not local.match(line)))
