"""Runs one page's steps in order, and reports on each."""

import builtins
import gc
import importlib
import io
import os
import sys
import threading
import time
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import NoReturn

import psutil

from lessonkit.common.dependencies import importable
from lessonkit.common.places import is_installed
from lessonkit.common.protocol import Assignment, Channel, Message
from lessonkit.model import UNLESS_LIKE_THEIRS, Error, Outcome, Output, Step
from lessonkit.worker import doctests, expressions, figures, forks, supervisor
from lessonkit.worker.describe import explain, headline
from lessonkit.worker.observer import Observer
from lessonkit.worker.portable import NotPortable, travelling
from lessonkit.worker.preloaded import Preloaded
from lessonkit.worker.rehearsal import fault_of_starter
from lessonkit.worker.sharing import NotShareable, shared
from lessonkit.worker.shell import Shell
from lessonkit.worker.surroundings import Sessions, surrounding

WORTH_A_CHECKPOINT = 0.3  # seconds of work since the last one
FOR_THREADS = 0.2  # seconds that a block's threads get to finish, or to fail, after it has


class PageRunner:
    def __init__(
        self, shell: Shell, observer: Observer, preloaded: Preloaded, assignment: Assignment, nursery: int
    ) -> None:
        self.shell, self.namespace, self.observer = shell, shell.user_ns, observer
        self.sessions = Sessions(self.namespace)
        self.blocks, self.sending = 0, threading.Lock()
        self.bindings: dict[str, tuple[int, int]] = {}  # for each name, its value's id and the block that bound it
        self.thread_errors: list[BaseException | None] = []
        self.baseline = psutil.Process().memory_info().rss
        shell.send, sys.argv = self.send, [""]
        threading.excepthook = lambda failed: self.thread_errors.append(failed.exc_value)
        preloaded.reseed()
        preloaded.before_a_library = self.restart_if_too_late
        sys.meta_path[:0] = [observer, preloaded]
        os.chdir(assignment.folder)
        self.begin(assignment, nursery)
        for name, number in (("stdout", 1), ("stderr", 2)):  # the old ones remember what they were first joined to
            pipe = io.FileIO(number, "w", closefd=False)
            stream = io.TextIOWrapper(pipe, "utf-8", "backslashreplace", write_through=True)
            vars(sys).update({name: stream, f"__{name}__": stream})
        with observer.deaf():
            _import_locally_from([assignment.folder, observer.root])
            observer.modules = {path: set() for path in sys.path if os.path.isdir(path) and not is_installed(path)}
            observer.recorder.saw("content", os.path.abspath("matplotlibrc"))
            if not observer.watched:
                observer.at_the_start.project  # noqa: B018  (it is worked out when first asked for)

    def begin(self, assignment: Assignment, nursery: int) -> None:
        self.assignment, self.steps, self.nursery = assignment, iter(assignment.steps), nursery
        self.channel, self.pid, self.home = Channel(), os.getpid(), os.stat(assignment.folder)
        supervisor.submit()
        os.dup2(1, 2)
        with open(os.devnull, "r+b") as nothing:
            os.dup2(nothing.fileno(), 0)
        self.observer.begin()
        self.since = time.monotonic()
        self.send(Message("ready", facts=self.observer.before_the_page))

    def send(self, message: Message) -> None:
        if os.getpid() == self.pid:  # not from a process that the page forked
            with self.sending:
                self.channel.send(message)

    def restart_if_too_late(self) -> None:
        """The page has set a variable, perhaps for the library that it now imports. That has been loaded already."""
        if self.observer.set_variables and os.getpid() == self.pid:
            self.send(Message("restart"))
            os._exit(0)

    def run(self) -> NoReturn:
        while step := next(self.steps, None):
            outcome = self.attempt(step)
            if os.getpid() != self.pid:
                os._exit(0)
            self.send(Message("outcome", outcome=outcome))
            if outcome.error and step.kind in ("block", "doctest"):
                break
            if self.assignment.checkpoints and time.monotonic() - self.since > WORTH_A_CHECKPOINT:
                self.checkpoint()
        self.namespace.clear()  # which closes the files that the page left open
        gc.collect()
        run = self.observer.relied_on(self.assignment.asks_times)
        if not (os.path.isdir(self.assignment.folder) and os.path.samestat(self.home, os.stat(self.assignment.folder))):
            run.unseen = "its folder was replaced as it ran"
        self.send(Message("done", run=run))
        os._exit(0)  # without waiting for any thread that the page left running

    def attempt(self, step: Step) -> Outcome:
        try:
            if step.kind == "python":
                return expressions.value(step.code, self.namespace)
            if step.kind in ("check", "choice"):
                return expressions.claim(step.code, self.namespace, self.homes())
            self.homes()
            self.blocks += 1
            self.sessions.enter(step.session)
            exec(step.given, self.namespace)
            with surrounding(step, self.shell, self.observer.root):
                outcome = self.block(step) if step.kind == "block" else self.doctest(step)
            outcome.shared = {} if outcome.error else shared(step.shares, self.namespace)
            return outcome
        except NotShareable as refusal:
            return Outcome(error=Error(str(refusal)))
        except NotPortable as refusal:
            return Outcome(error=Error(f'this try="on" block could not run in the browser: {refusal}'))
        except BaseException as error:
            return Outcome(error=explain(error, ""))

    def doctest(self, step: Step) -> Outcome:
        outcome = doctests.check(step.code, "block", self.namespace)
        figures.show_open_figures()
        return outcome

    def block(self, step: Step) -> Outcome:
        name, threads = f"<block {self.blocks}>", set(threading.enumerate())
        if step.starter is not None and (fault := fault_of_starter(step.starter, self.shell, name)):
            return Outcome(error=fault)
        outcome, error = self.packed_and_run(step, name)
        deadline = time.monotonic() + FOR_THREADS
        for thread in set(threading.enumerate()) - threads:
            if not thread.daemon:
                thread.join(max(deadline - time.monotonic(), 0))
        while self.thread_errors and (not error or isinstance(error, SystemExit)):
            if not isinstance(failed := self.thread_errors.pop(0), SystemExit):  # which only ends a thread
                error = failed
        for stream in (sys.stdout, sys.stderr):  # the page may have put a buffered one in place
            with suppress(Exception):
                stream.flush()
        if error and step.raises.rpartition(".")[2] in (kind.__name__ for kind in type(error).__mro__):
            self.send(Message("output", Output("error", {"text/plain": headline(error)})))
        elif error:
            explained = explain(error, name)
            if isinstance(error, FileNotFoundError) and os.path.exists(f"{self.observer.root}/{error.filename}"):
                explained.message += f"\nIt is beside mkdocs.yml, and not beside the page{UNLESS_LIKE_THEIRS}"
            return Outcome(error=explained)
        elif step.raises:
            return Outcome(error=Error(f'this block says raises="{step.raises}", but it raised nothing'))
        return outcome

    def packed_and_run(self, step: Step, name: str) -> tuple[Outcome, BaseException | None]:
        """An exercise goes to the browser if it can. If not, the outcome's text says why."""
        outcome, errors = Outcome(), []
        if step.portable or step.starter is not None:
            try:
                with travelling(step.code, self.namespace, step.starter or "", step.packages) as payload:
                    errors.append(self.shell.run_block(step.code, name))
                outcome.payload = payload
            except NotPortable as refusal:
                if step.portable:
                    raise
                outcome.text = f"it cannot run in a browser: {refusal}"
        return outcome, errors[0] if errors else self.shell.run_block(step.code, name)

    def checkpoint(self) -> None:
        with self.observer.deaf(), suppress(FileNotFoundError):  # the page may have deleted its working directory
            own = {self.channel.text, self.channel.messages, self.nursery}
            if self.observer.spawned or (offsets := forks.files_to_reopen(own)) is None:
                return
            run = self.observer.relied_on(self.assignment.asks_times, scratch=True)
            size = psutil.Process().memory_info().rss - self.baseline
            if resumed := forks.pause(self.channel, self.nursery, offsets):
                importlib.invalidate_caches()
                self.begin(*resumed)
            else:
                self.send(Message("checkpoint", run=run, number=size))
                self.since = time.monotonic()

    def homes(self) -> dict[str, int]:
        """The block that made each of the page's names, as opposed to those that IPython put there."""
        hidden, before = self.shell.user_ns_hidden, self.bindings
        self.bindings = {
            name: before[name] if name in before and before[name][0] == id(value) else (id(value), self.blocks)
            for name, value in list(self.namespace.items())
            if hidden.get(name, builtins) is not value
        }
        return {name: block for name, (_, block) in self.bindings.items()}


def _import_locally_from(folders: list[str]) -> None:
    """A local module wins over one that the worker happens to have loaded, and is always compiled from its source."""
    sys.path[:0] = dict.fromkeys(folders)
    for folder in folders:
        for entry in importable(folder, set(sys.modules) - {"__main__", *sys.builtin_module_names}):
            name = entry.partition(".")[0]
            if not (getattr(sys.modules.get(name), "__file__", None) or "").startswith(os.path.join(folder, entry)):
                for loaded in [key for key in sys.modules if key.partition(".")[0] == name]:
                    if not loaded.startswith("lessonkit."):  # a checkout of lessonkit must not unseat its runner
                        del sys.modules[loaded]
    get_code = SourceFileLoader.get_code

    def from_source(self: SourceFileLoader, name: str) -> CodeType | None:  # a .pyc may hide an edit
        path = self.get_filename(name)
        return get_code(self, name) if is_installed(path) else self.source_to_code(self.get_data(path), path)

    SourceFileLoader.get_code = from_source  # type: ignore[method-assign, assignment]
