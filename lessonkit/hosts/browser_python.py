"""Which Python the site offers to browsers, and which packages that has."""

import json
from functools import cache
from pathlib import Path
from urllib.request import urlopen

from mkdocs.exceptions import PluginError

from lessonkit.common.cache import Cache, Memo
from lessonkit.hosts.config import LessonkitConfig

LOCK = "pyodide-lock.json"


def pyodide_folder(own: LessonkitConfig) -> str | None:
    return own.pyodide_url and own.pyodide_url.removesuffix("pyodide.js").removesuffix("pyodide.mjs").rstrip("/") + "/"


def packages_of(own: LessonkitConfig, root: Path, docs: Path, kept: Cache) -> list[str]:
    """The names that its lock file lets a block import, beside NumPy. One at another host is fetched once."""
    folder = pyodide_folder(own)
    if folder and "://" in folder:
        names = (memo := Memo(kept, "", "pyodide")).get(_fetched, folder + LOCK)
        memo.save()
        return names.split()
    lock = docs / folder.lstrip("/") / LOCK if folder else root / own.runtime_dir / "pyodide" / LOCK
    return _imports(lock.read_bytes()).split() if lock.is_file() else []


def _fetched(address: str) -> str:
    try:
        with urlopen(address, timeout=20) as answer:
            return _imports(answer.read())
    except (OSError, ValueError, KeyError) as error:
        raise PluginError(f"lessonkit cannot read {address}, which says what `pyodide_url` offers: {error}") from None


@cache
def _imports(lock: bytes) -> str:
    names = {name for package in json.loads(lock)["packages"].values() for name in package.get("imports", [])}
    return " ".join(sorted(names - {"numpy"}))
