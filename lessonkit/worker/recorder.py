"""What one run of a page read, tested, listed and wrote, whether the kernel or Python's audit events told of it."""

import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from lessonkit.common.dependencies import is_edited, observe
from lessonkit.common.places import LIBRARIES, is_installed, is_under
from lessonkit.model import Fact

_NO_INPUT = ("/proc/", "/sys/", "/dev/", "/etc/ld.so.")
_O_PATH, _O_DIRECTORY = getattr(os, "O_PATH", 0), getattr(os, "O_DIRECTORY", 0)


@dataclass
class Recorder:
    """Paths are absolute. `relative` says that the page did not give them so."""

    root: str
    seen: dict[str, dict[str, str]] = field(default_factory=dict)  # for each path and kind, the first observation
    relative: dict[str, bool] = field(default_factory=dict)
    written: dict[str, bool] = field(default_factory=dict)  # and whether a library did that of its own accord
    made: set[str] = field(default_factory=set)  # new folders
    installed: set[str] = field(default_factory=set)  # libraries' files
    began: float = field(default_factory=time.time)
    unseen: str = ""

    def saw(self, kind: str, path: str, relative: bool = False) -> None:
        if path.startswith(LIBRARIES):
            self.installed.add(path)
        elif _is_input(path) and not (is_installed(path) or self.is_own_work(path) or kind in self.seen.get(path, ())):
            self.seen.setdefault(path, {})[kind] = observe(kind, path)
            self.relative[path] = relative

    def opened(self, path: str, flags: int, relative: bool = False) -> None:
        writing = flags & (os.O_WRONLY | os.O_RDWR)
        if flags & os.O_APPEND and flags & os.O_WRONLY and not (is_under(path, self.root) or self.is_own_work(path)):
            return  # a log kept outside the project is no concern of the build's
        if not flags & os.O_TRUNC:
            self.saw("stamp", path, relative)
        if not flags & (os.O_TRUNC | os.O_EXCL | _O_PATH) and not (writing and flags & _O_DIRECTORY):
            self.saw("content", path, relative)
        if writing and not flags & _O_DIRECTORY:  # that would be a file with no name
            self.wrote(path)

    def wrote(self, path: str, by_library: bool = False) -> None:
        if _is_input(path) and not is_installed(path):
            self.written[path] = self.written.get(path, False) or by_library

    def making_folder(self, path: str) -> None:
        if not os.path.lexists(path):
            self.made.add(path)
            self.wrote(path, by_library=True)

    def is_own_work(self, path: str) -> bool:
        """Did the page write it, or does it lie in a scratch folder that the page made outside the project?"""
        if path in self.written:
            return path not in self.made or not is_under(path, self.root)
        return not is_under(path, self.root) and any(str(folder) in self.made for folder in PurePath(path).parents)

    def absorb(self, later: Recorder) -> None:
        for path, kinds in later.seen.items():
            if is_under(path, self.root) or not self.is_own_work(path):
                self.seen[path] = kinds | self.seen.get(path, {})
        self.written = later.written | {path: by or later.written.get(path, False) for path, by in self.written.items()}
        self.relative, self.made = later.relative | self.relative, later.made | self.made
        self.installed, self.unseen = later.installed | self.installed, self.unseen or later.unseen

    def facts(self, times: bool, scratch: bool) -> Iterator[Fact]:
        """With `scratch`, files written outside the project count too: a paused page may come back to them."""
        for path, kinds in list(self.seen.items()):
            for kind, observed in self._that_matter(path, kinds, times):
                yield from (Fact(kind, subject, observed) for subject in self.subjects(path))
        for path in sorted(self.written):
            if scratch or is_under(path, self.root):
                kind = "status" if os.path.isdir(path) and not scratch else "content"
                yield Fact(kind, self.subjects(path)[0], observe(kind, path))
        if self.installed:
            yield Fact("installed", "\n".join(sorted(map(_from_its_library, self.installed))), "")

    def find_edited(self) -> None:
        """A library's file that was edited by hand counts as the author's do."""
        self.installed = {path for path in self.installed if "__pycache__" not in path}
        for path in set(filter(is_edited, self.installed)):
            self.installed.remove(path)
            during_the_run = os.path.getmtime(path) > self.began
            self.seen[path] = {"content": "unknown" if during_the_run else observe("content", path)}

    def _that_matter(self, path: str, kinds: dict[str, str], times: bool) -> list[tuple[str, str]]:
        if "code" in kinds:
            return [("code", kinds["code"])]
        found = [("content", kinds["content"])] if "content" in kinds else []
        if "stamp" not in kinds or self.written.get(path) or (path in self.written and not is_under(path, self.root)):
            return found  # it is tested on the way to being saved
        # The kernel cannot tell `exists` from `getmtime`. So a time counts if the page asks for times anywhere, or if
        # there is nothing else that it could have wanted of a file.
        status = kinds["stamp"].rpartition("|")[0] or kinds["stamp"]
        if times or not (found or path in self.written or os.path.isdir(path)):
            return [*found, ("stamp", kinds["stamp"])]
        return found or [("status", status)]

    def subjects(self, path: str) -> list[str]:
        """How to find the path again, should the checkout move. A neighbour of the checkout may move with it."""
        if is_under(path, self.root):
            return [path[len(os.path.join(self.root, "")) :].replace(os.sep, "/") or "."]
        if self.relative.get(path):
            return [os.path.relpath(path, self.root)]
        parent = os.path.dirname(self.root)
        near = parent != os.path.dirname(parent) and path != parent and is_under(path, parent)
        return [path, os.path.relpath(path, self.root)] if near else [path]


def absolute(folder: str, given: str) -> str:
    """Without `.` and `..`, unless a link gives `..` another meaning."""
    path = os.path.join(folder, given) if folder else given
    tidy = os.path.normpath(path)
    return tidy if ".." not in given or os.path.realpath(tidy) == os.path.realpath(path) else path


def _is_input(path: str) -> bool:
    return not f"{path}/".startswith(_NO_INPUT) and "__pycache__" not in path


def _from_its_library(path: str) -> str:
    for number, folder in enumerate(LIBRARIES):
        if path.startswith(folder):
            return f"{number:x}{path[len(folder) :]}"
    raise ValueError(f"{path} is not a library's")
