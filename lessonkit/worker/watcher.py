"""The process that the kernel tells of every path that a page touches. It is the parent of the fork server.

A page talks to it by testing paths that do not exist: see `tell`.
"""

import ctypes
import errno
import os
import socket
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from lessonkit.common.places import LIBRARIES
from lessonkit.common.protocol import decode, encode
from lessonkit.worker import seccomp, supervisor
from lessonkit.worker.recorder import Recorder, absolute

_NOTICE, _REPLY = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_RECEIVE, _SEND, _SET_FLAGS, _CONTINUE, _AT_FDCWD = 0xC0502100, 0xC0182101, 0x40082104, 1, -100
_LONGEST_PATH, _STRETCH, _ONE, _NO_FLAGS = 4096, struct.Struct("PN"), ctypes.c_ulong(1), ctypes.c_ulong(0)
_address = ""  # of this process's watcher, if it has one


def tell(words: str) -> bool:
    """Say "begin", "report FD", "deaf", "listen" or "skip" to the watcher. False if none hears it."""
    try:
        os.stat(_address + words if _address else "")
    except OSError as error:
        return error.errno == errno.EALREADY
    return False


def report() -> Recorder:
    """What the watcher has recorded since this process last began."""
    with open(ctypes.CDLL(None).memfd_create(b"report", 1), "rb") as file:  # some builds of `os` lack it
        tell(f"report {file.fileno()}")
        return decode(file.read(), Recorder)


def start(root: str) -> None:
    """Fork. The parent watches for ever. The child returns, under the filter if the kernel allows one."""
    global _address
    import fcntl

    address, (ours, theirs) = f"/lessonkit-{os.getpid()}/", socket.socketpair()
    supervisor.adopt_orphans()  # an ancestor may read a process's memory
    if not os.fork():
        with ours, theirs:
            if (listener := seccomp.install()) is not None:
                # Not `send_fds`, which may import a module: nobody could answer for that until this is sent.
                theirs.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener))])
                os.close(listener)
                _address = address
        return
    theirs.close()
    os.dup2(1, 0)  # the requests are for the server, and must be seen to close if it dies
    for listener in socket.recv_fds(ours, 1, 1)[1]:
        with suppress(OSError):
            fcntl.ioctl(listener, _SET_FLAGS, 1)  # take turns on one core, which halves the cost
        threading.Thread(target=_Watcher(root, address).listen, args=[listener], daemon=True).start()
    with suppress(ChildProcessError):
        while True:
            os.wait()
    os._exit(0)


class _Watcher:
    def __init__(self, root: str, address: str) -> None:
        self.root, self.address = root, address
        self.recorders: dict[int, Recorder] = {}  # by the parent of the process that began, which adopts its orphans
        self.owners: dict[int, int] = {}  # for each thread, that parent
        self.moods: dict[int, str] = {}  # the threads that are "deaf", or that said "skip" of their next call
        self.libc, self.buffer = ctypes.CDLL(None, use_errno=True), ctypes.create_string_buffer(_LONGEST_PATH)
        self.encoding = sys.getfilesystemencoding()
        self.here = _STRETCH.pack(ctypes.addressof(self.buffer), _LONGEST_PATH)

    def listen(self, listener: int) -> NoReturn:
        import fcntl

        blank, killed_as_it_waited = bytes(_NOTICE.size), suppress(OSError)
        while True:
            with killed_as_it_waited:
                notice = fcntl.ioctl(listener, _RECEIVE, blank)
                number, thread, _, call, architecture, _, *arguments = _NOTICE.unpack(notice)
                told = False
                try:
                    told = self.note(thread, call if architecture == seccomp.ARCHITECTURE else -1, arguments)
                except Exception as error:
                    if os.path.exists(f"/proc/{thread}/cwd") and (recorder := self.recorder_of(thread)):
                        recorder.unseen = f"a process could not be watched ({error!r})"
                reply = (number, 0, -errno.EALREADY, 0) if told else (number, 0, 0, _CONTINUE)
                fcntl.ioctl(listener, _SEND, _REPLY.pack(*reply))

    def note(self, thread: int, call: int, arguments: list[int]) -> bool:
        """Record a call before it goes ahead. True if it was no real call, but words for us."""
        for action, place in seccomp.PATHS[call]:
            given = self.string(thread, arguments[abs(place)])
            if given.startswith(self.address):
                return self.hear(thread, *given.removeprefix(self.address).split())
            if self.moods.get(thread) == "skip":
                del self.moods[thread]
            elif given and thread not in self.moods and (recorder := self.recorder_of(thread)):
                if given.startswith(LIBRARIES) and "/.." not in given:  # nearly every path does, so it is kept quick
                    recorder.installed.add(given)
                    continue
                relative, folder = not given.startswith("/"), ""
                if relative:
                    (descriptor,) = struct.unpack("i", struct.pack("Q", arguments[-place - 1])[:4])
                    link = f"fd/{descriptor}" if place < 0 and descriptor != _AT_FDCWD else "cwd"
                    folder = os.path.realpath(f"/proc/{thread}/{link}")
                path = absolute(folder, given)
                if action == "open":
                    recorder.opened(path, arguments[abs(place) + 1], relative)
                elif action in ("read", "test"):
                    recorder.saw("content" if action == "read" else "stamp", path, relative)
                else:
                    (recorder.wrote if action == "write" else recorder.making_folder)(path)
        return False

    def hear(self, thread: int, word: str, descriptor: str = "") -> bool:
        if word == "begin":
            self.recorders = {pid: each for pid, each in self.recorders.items() if os.path.exists(f"/proc/{pid}")}
            self.recorders[_parent(thread)], self.owners = Recorder(self.root), {}
        elif word == "report" and (recorder := self.recorder_of(thread)):
            recorder.find_edited()
            Path(f"/proc/{thread}/fd/{descriptor}").write_bytes(encode(recorder))
        elif word != "skip" or thread not in self.moods:
            self.moods[thread] = word
        if word in ("begin", "listen"):
            self.moods.pop(thread, None)
        return True

    def string(self, thread: int, address: int) -> str:
        """Read a path from a thread's memory."""
        there = _STRETCH.pack(address, _LONGEST_PATH)
        if address and self.libc.process_vm_readv(thread, self.here, _ONE, there, _ONE, _NO_FLAGS) < 0:
            raise OSError(ctypes.get_errno(), "cannot read its memory")
        return self.buffer.value.decode(self.encoding, "surrogateescape") if address else ""

    def recorder_of(self, thread: int) -> Recorder | None:
        if thread not in self.owners:
            owner = thread
            while owner > 1 and owner not in self.recorders:
                owner = _parent(owner)
            self.owners[thread] = owner
        return self.recorders.get(self.owners[thread])


def _parent(thread: int) -> int:
    return int(Path(f"/proc/{thread}/stat").read_bytes().rpartition(b")")[2].split()[1])
