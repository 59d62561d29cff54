"""Facts about the world that a run relied on. The worker notes them, and the build later asks if they still hold.

No content is kept, only its digest. A path is absolute, or relative to the project's root.

- content: a file's bytes, or the names in a folder. code: a module, whatever its line endings.
- status: what a path is, where it leads and how large it is. stamp: that, its permissions and its time.
- modules: what an import of some names would find in a folder. variables: some of the environment, or all ("*").
- installed: which of these libraries' files have been edited by hand. project: every file that may be data.
"""

import hashlib
import json
import os
import stat
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property

from lessonkit.common.places import LIBRARIES, last_install
from lessonkit.model import Fact

PATHS = ("content", "code", "status", "stamp")
_NOT_DATA = (".md", ".ipynb", ".py", ".css", ".js", ".mjs", ".woff2")
_NOT_THE_AUTHORS = {"pyvenv.cfg", "conda-meta", "sitemap.xml.gz", "CACHEDIR.TAG"}  # in environments, sites and caches


def digest(content: str | bytes) -> str:
    content = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return hashlib.sha256(content).hexdigest()[:32]


def observe(kind: str, path: str) -> str:
    """The present state of a path, for one of the kinds in PATHS."""
    try:
        real = os.path.realpath(path)
        route = "" if real == os.path.normpath(path) else os.path.relpath(real, os.path.dirname(path))
        status = os.stat(path) if os.path.exists(path) else os.lstat(path)
        mode = stat.filemode(status.st_mode)
        if kind in ("status", "stamp"):
            shape = f"{route} {mode[:4]} {status.st_size if mode[0] == '-' else ''}"
            return shape if kind == "status" else f"{shape}|{mode} {status.st_mtime_ns}"
        if mode[0] == "d":
            names = sorted((entry.name, entry.is_dir()) for entry in os.scandir(path) if entry.name != "__pycache__")
            return route + digest(repr(names))
        if mode[0] != "-":
            return mode
        with open(path, "rb") as file:
            if kind == "code":
                return digest(file.read().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
            return route + mode[3] + hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError, ValueError:
        return "absent"


def importable(folder: str, names: Iterable[str]) -> list[str]:
    """The modules and packages in the folder that an import of one of these names would find."""
    wanted = set(names)
    entries = [entry for entry in os.listdir(folder) if entry.partition(".")[0] in wanted]
    packages = [entry for entry in entries if os.path.isfile(os.path.join(folder, entry, "__init__.py"))]
    return sorted(packages + [entry for entry in entries if entry.endswith((".py", ".so", ".pyd"))])


def is_edited(path: str) -> bool:
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_mtime > last_install()


class World:
    """The present state of things, with each subject observed once."""

    def __init__(self, root: str, environ: Mapping[str, str]) -> None:
        self.root, self.environ = root, environ
        self.observe, self._is_edited = cache(self._observe), cache(is_edited)

    def fact(self, kind: str, subject: str) -> Fact:
        return Fact(kind, subject, self.observe(kind, subject))

    def broken(self, facts: Iterable[Fact]) -> Iterable[Fact]:
        return (fact for fact in facts if self.observe(fact.kind, fact.subject) != fact.observed)

    def holds(self, facts: Iterable[Fact]) -> bool:
        return not any(self.broken(facts))

    def path_of(self, fact: Fact) -> str:
        """The file or folder whose change may break it."""
        subject = fact.subject if fact.kind in PATHS else fact.subject.rpartition("|")[0] * (fact.kind == "modules")
        return os.path.normpath(os.path.join(self.root, subject))

    def _observe(self, kind: str, subject: str) -> str:
        if kind == "variables":
            names = sorted(self.environ) if subject == "*" else subject.split("=")
            return digest(repr([(name, self.environ.get(name)) for name in names]))
        if kind == "installed":  # each is the number of a folder of LIBRARIES, and a path in it
            names = subject.split("\n")
            return " ".join(name for name in names if self._is_edited(LIBRARIES[int(name[0], 16)] + name[1:]))
        if kind == "project":
            times, *own = json.loads(subject)
            files = {name: seen if times else seen[0] for name, seen in self.project.items() if name not in own}
            return digest(repr(sorted(files.items())))
        if kind == "modules":
            folder, _, listed = subject.rpartition("|")
            with suppress(OSError):
                return " ".join(importable(os.path.join(self.root, folder), listed.split()))
            return "absent"
        return observe(kind, os.path.join(self.root, subject))

    @cached_property
    def project(self) -> dict[str, tuple[str, str]]:
        """The content and the stamp of each file that may be data, and of each link and empty folder."""
        ignored, found = self._ignored_by_git(), {}
        walked: set[str] = set()
        for folder, folders, files in os.walk(self.root, followlinks=True):
            real = os.path.realpath(folder)
            if real in walked or (walked and _NOT_THE_AUTHORS.intersection(files + folders)):
                folders.clear()
                continue
            walked.add(real)
            paths = [] if files or folders else [folder]
            folders[:] = sorted(set(folders) - {".git", "node_modules", "__pycache__"})
            folders[:] = [name for name in folders if os.path.join(folder, name) not in ignored]
            paths += [os.path.join(folder, name) for name in files if not name.endswith(_NOT_DATA)]
            for path in set(paths) - ignored:
                found[os.path.relpath(path, self.root)] = observe("content", path), observe("stamp", path)
            for link in filter(os.path.islink, (os.path.join(folder, name) for name in folders)):
                found[os.path.relpath(link, self.root)] = observe("status", link), ""
        return found

    def _ignored_by_git(self) -> set[str]:
        command = ["git", "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]
        with suppress(OSError):
            listed = subprocess.run(command, cwd=self.root, capture_output=True, stdin=subprocess.DEVNULL).stdout
            return {os.path.normpath(os.path.join(self.root, os.fsdecode(name))) for name in listed.split(b"\0")}
        return set()
