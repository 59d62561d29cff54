"""Watch a block as it runs for what a browser cannot do: read the project's files, start processes, use the network."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from lessonkit.common.imports import Import, watching_imports
from lessonkit.common.places import is_installed
from lessonkit.worker import audit
from lessonkit.worker.portable.modules import Modules, NotPortable

FORBIDDEN = {
    **dict.fromkeys(audit.SPAWNS, "starts a process"),
    **dict.fromkeys(["socket.__new__", "socket.getaddrinfo"], "uses the network"),
    **dict.fromkeys(["os.listdir", "os.scandir"], "lists a folder"),
}
HOUSEKEEPING = ("importlib", "_frozen_importlib", "zipimport", "linecache", "tempfile")  # these open files of their own


@contextmanager
def guarded(modules: Modules) -> Iterator[None]:
    """Raise `NotPortable` after the body if it did something that a browser cannot. The body cannot catch that."""
    faults: list[str] = []
    written: set[str] = set()

    def hear(event: str, arguments: tuple) -> None:
        if not _is_caused_by(modules):
            return
        if event != "open":
            faults.append(f"it {FORBIDDEN[event]}, which a browser cannot do")
        elif not isinstance(arguments[0], int):
            path = os.fsdecode(arguments[0])
            if arguments[2] & (os.O_TRUNC | os.O_EXCL):  # the browser has a scratch disk, for files made there
                written.add(os.path.abspath(path))
            elif os.path.abspath(path) not in written and not is_installed(path):
                faults.append(f"it reads the file {path}, which the browser lacks; read it in an earlier block")

    def imported(frame: FrameType, statement: Import) -> None:
        if audit.module_of(frame) in modules.names:
            try:
                modules.add_import(statement.module, statement.names)
            except NotPortable as error:
                faults.append(str(error))

    def in_a_new_thread(*_: object) -> None:  # not every Python has an audit event for that
        sys.setprofile(None)
        faults.append("it starts a thread, which a browser cannot do")

    stop_listening, profiler = audit.listen({"open", *FORBIDDEN}, hear), threading.getprofile()
    threading.setprofile(in_a_new_thread)
    try:
        with watching_imports(imported):
            yield
    finally:
        stop_listening()
        threading.setprofile(profiler)
    if faults:
        raise NotPortable(faults[0])


def _is_caused_by(modules: Modules) -> bool:
    """Whether the nearest caller outside NumPy and the standard library is code that travels."""
    for module in map(audit.module_of, audit.callers(skip_ours=False)):
        if module in modules.names:
            return True
        if module.startswith(HOUSEKEEPING) or not (modules.in_browser(module) or module in (__name__, audit.__name__)):
            return False
    return False
