"""The one audit hook, and whose code is behind an event."""

import linecache
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from functools import cache
from types import FrameType, FunctionType

from lessonkit.common.places import OURS, PACKAGES, is_installed
from lessonkit.common.protocol import BLOCK_NAME

SPAWNS = {"subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty"}
SPAWNS |= {"os.startfile", "_winapi.CreateProcess"}
# These look round the machine, sometimes with a child process, and do none of the page's work.
_PROBES = {"platform", "ctypes.util", "uuid", "threadpoolctl", "matplotlib.font_manager"}
_PROBES |= {"joblib.externals.loky.backend.context"}

_listeners: dict[str, list[Callable[[str, tuple], None]]] = {}


def listen(events: Collection[str], listener: Callable[[str, tuple], None]) -> Callable[[], object]:
    """Have these events passed to the listener. Returns the function that stops that."""
    if not _listeners:
        sys.addaudithook(_hook)
    for event in events:
        _listeners.setdefault(event, []).append(listener)

    def stop() -> None:
        for event in events:
            _listeners[event].remove(listener)

    return stop


def _hook(event: str, arguments: tuple) -> None:
    for listener in _listeners.get(event, ()):
        listener(event, arguments)


def callers(skip_ours: bool = True) -> Iterator[FrameType]:
    """The stack, innermost first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        if not (skip_ours and frame.f_code.co_filename.startswith(OURS)):
            yield frame
        frame = frame.f_back


def module_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", ""))


@cache
def is_authors(filename: str) -> bool:
    """Is this the name of a block, an expression or a local module?"""
    if filename.startswith("<"):
        return bool(BLOCK_NAME.fullmatch(filename)) or filename.startswith(("<doctest", "<expression"))
    return os.path.isabs(filename) and not is_installed(filename)


def author_is_asking() -> bool:
    """Is the author's code behind this call, directly or through the standard library?"""
    files = (frame.f_code.co_filename for frame in callers())
    return is_authors(next((name for name in files if is_authors(name) or name.startswith(PACKAGES)), "<block 0>"))


def is_housekeeping() -> bool:
    """Is a library setting itself up, rather than doing something that the author's code asked for?"""
    for frame in callers():
        if is_authors(frame.f_code.co_filename):
            return False
        importing = frame.f_code.co_name == "<module>" and is_installed(frame.f_code.co_filename)
        if module_of(frame) in _PROBES or (importing and module_of(frame) != "__main__"):
            return True
    return False


def block_defining(kind: type) -> str | None:
    """The name of the block that defines a class: the one that holds its methods, or else the latest that could."""
    homes = {each.__code__.co_filename for each in vars(kind).values() if isinstance(each, FunctionType)}
    header = re.compile(rf"\s*class\s+{re.escape(kind.__name__)}\b")
    blocks = sorted(filter(BLOCK_NAME.fullmatch, reversed(list(linecache.cache))), key=lambda name: name not in homes)
    return next((name for name in blocks if any(map(header.match, linecache.getlines(name)))), None)
