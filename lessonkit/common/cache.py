"""A folder of checksummed JSON files. Each is whole in itself, so merging two caches is copying one into the other."""

import logging
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from lessonkit.common.dependencies import digest
from lessonkit.common.protocol import decode, encode

log = logging.getLogger("mkdocs.plugins.lessonkit")

KEPT = {"run": 6, "scan": 2, "memo": 4, "time": 1}  # entries of each kind for one page
MAX_IDLE_DAYS = 30


class Cache:
    def __init__(self, folder: Path, environment: str) -> None:
        self.folder, self.environment = folder, environment
        self.fresh = False  # if set, write, but do not read
        self._complained = False
        with suppress(OSError):  # the usual sign to backup tools, and to ours, that this is nobody's data
            folder.mkdir(parents=True, exist_ok=True)
            with open(folder / "CACHEDIR.TAG", "x") as tag:
                tag.write("Signature: 8a477f597d28d172789f06886806bc55\n")

    def load[T](self, kind: str, page: str, key: Any, shape: type[T], suits: Callable[[T], bool] = bool) -> T | None:
        """The latest entry under this key that suits, or None. A damaged one is passed over."""
        prefix = self._prefix(kind, page, key)
        entries = []
        for path in prefix.parent.glob(f"{prefix.name}*.json") if not self.fresh or kind == "time" else ():
            with suppress(OSError):
                entries.append((path.stat().st_mtime, path, path.read_bytes()))
        for _, path, content in sorted(entries, reverse=True):
            if path == _sealed(prefix, content) and suits(value := decode(content, shape)):
                with suppress(OSError):
                    os.utime(path)
                return value
        return None

    def store(self, kind: str, page: str, key: Any, value: Any) -> None:
        """Write an entry in one step. A cache that cannot be written makes builds slow, never wrong."""
        prefix, content = self._prefix(kind, page, key), encode(value)
        path = _sealed(prefix, content)
        draft = None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix="draft-", delete=False) as draft:
                draft.write(content)
            os.chmod(draft.name, 0o644)
            os.replace(draft.name, path)
        except OSError as error:
            if draft:
                with suppress(OSError):
                    os.unlink(draft.name)
            if not self._complained:
                log.info(f"lessonkit: cannot write to the cache, so pages will run again: {error.strerror}")
            self._complained = True

    def forget(self, kind: str, page: str, key: Any) -> None:
        prefix = self._prefix(kind, page, key)
        for path in prefix.parent.glob(f"{prefix.name}*.json"):
            with suppress(OSError):
                path.unlink()

    def prune(self) -> None:
        """Keep each page's most recently used entries, and nothing that has lain unused for a month."""
        now = time.time()
        for folder in self.folder.glob("page-*"):
            by_kind = defaultdict(list)
            with suppress(OSError):  # another build may be pruning too
                for entry in os.scandir(folder):
                    by_kind[entry.name.partition("-")[0]].append((entry.stat().st_mtime, entry.path))
                for kind, entries in by_kind.items():
                    longest_idle = 3600 if kind == "draft" else MAX_IDLE_DAYS * 86400
                    for rank, (used, path) in enumerate(sorted(entries, reverse=True)):
                        if rank >= KEPT.get(kind, len(entries)) or now - used > longest_idle:
                            os.unlink(path)
                if not by_kind and now - folder.stat().st_mtime > 3600:
                    folder.rmdir()

    def _prefix(self, kind: str, page: str, key: Any) -> Path:
        scope = [key, self.environment] if kind != "time" else None  # an old timing is still a fair guess
        return self.folder / f"page-{digest(page)[:16]}" / f"{kind}-{digest(encode([page, scope]))}-"


class Memo:
    """What some slow functions gave for one page, kept from build to build."""

    def __init__(self, cache: Cache, page: str, key: Any) -> None:
        self._cache, self._page, self._key = cache, page, key
        self._stored = cache.load("memo", page, key, dict[str, str]) or {}
        self._used: dict[str, str] = {}

    def get(self, function: Callable[..., str], *arguments: Any) -> str:
        key = digest(encode([function.__name__, arguments]))
        if key not in self._used:
            self._used[key] = self._stored[key] if key in self._stored else function(*arguments)
        return self._used[key]

    def save(self) -> None:
        if self._used != self._stored:
            self._cache.store("memo", self._page, self._key, self._used)


def _sealed(prefix: Path, content: bytes) -> Path:
    """An entry's name ends in the checksum of its key and content."""
    return prefix.with_name(f"{prefix.name}{digest(prefix.name.encode() + content)}.json")
