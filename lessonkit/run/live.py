"""Keeps pages up to date for as long as a server runs, without ever making it wait for a slow one."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from lessonkit.common.dependencies import World
from lessonkit.model import Page, Run
from lessonkit.run.job import Job
from lessonkit.run.scheduler import Scheduler
from lessonkit.run.sharing import Result, in_order, supplied

PATIENCE = 0.6  # seconds to wait for an edited page, before showing it unfinished
ECHO = 2.0  # seconds after a run in which a changed file may be that run's own doing
WORTH_WARMING = 1.0  # seconds that a page must take, for it to be run just to leave checkpoints


@dataclass
class _Entry:
    page: Page
    run: Run
    job: Job | None = None
    warming: Job | None = None  # a run of a cached page, whose outcomes nobody waits for
    held: bool = False  # until the pages that it reads have run


class Live:
    """A page that writes files, or cannot be cached, must not set off its own next run.

    So a rebuild counts as the author's only if a page's text changed, or nothing has run just now.
    """

    def __init__(self, scheduler: Scheduler, rebuild: Callable[[], bool]) -> None:
        self.scheduler = scheduler
        self.rebuild = rebuild  # asks for one, and says whether anyone was listening
        self.also_watch: set[Path] = set()
        self._entries: dict[str, _Entry] = {}
        self._shown: dict[str, Run] = {}  # each page's run as it was last handed out
        self._edited: set[str] = set()
        self._last_run = self._last_update = 0.0
        self._asked = False
        self._wake, self._closed = threading.Event(), False
        self._lock = threading.RLock()
        scheduler.on_finish = self._finished
        threading.Thread(target=self._watch, daemon=True).start()

    def update(self, pages: list[Page]) -> list[Result]:
        """Start what needs to run, and return each page's run as far as it has got."""
        with self._lock:
            texts = {path: entry.page.text for path, entry in self._entries.items()}
            edited = {page.path for page in pages if texts and texts.get(page.path) != page.text}
            authored = bool(edited) or not (self._asked or self._busy())
            self._edited, self._asked = edited or self._edited, False
            started = self._renew(pages, edited, authored)
            for job in filter(None, (self._entries[path].job for path in edited)):
                self.scheduler.hurry(job)
            for path in edited:
                self.warm(path)
            deadline = time.monotonic() + PATIENCE
            for job in started:
                job.over.wait(max(deadline - time.monotonic(), 0))
            self._shown, self._last_update = {}, time.monotonic()
            return [self._hand_out(page.path) for page in pages]

    def has(self, page: Page) -> bool:
        return page.path in self._entries and self._entries[page.path].page.steps == page.steps

    def warm(self, path: str) -> None:
        """The author has turned to this page. If it came from the cache, make its checkpoints in good time."""
        with self._lock:
            entry, checkpoints = self._entries.get(path), self.scheduler.checkpoints
            if not (entry and checkpoints) or entry.job or entry.warming or entry.held or checkpoints.has(path):
                return
            if entry.page.steps and not entry.run.written and (self.scheduler.seconds(entry.page) or 0) > WORTH_WARMING:
                (entry.warming,) = self.scheduler.submit([entry.page])

    def built(self) -> None:
        """The site is written. However long that took, the echo of a run that it showed may be still to come."""
        if any(not run.cached for run in self._shown.values()):
            self._last_run = time.monotonic()

    def _renew(self, pages: list[Page], edited: set[str], authored: bool) -> list[Job]:
        world, before = self.scheduler.world(), self._entries
        self._entries, to_run = {}, []
        for written in in_order(pages):
            if not (page := supplied(written, self._results(written.sources))):
                self._entries[written.path] = _Entry(written, Run(), held=True)
                continue
            old = before.get(page.path)
            doubtful = old and ((old.run.unseen and authored) or (old.run.failed and page.path in edited))
            if old and not doubtful and old.page.steps == page.steps and not _is_stale(old, before, world, authored):
                self._entries[page.path] = replace(old, page=page)
            elif run := self.scheduler.stored(page, world):
                self._entries[page.path] = _Entry(page, run)
            else:
                to_run.append(page)
        for job in _jobs(before) - _jobs(self._entries):
            self.scheduler.cancel(job)
        if self.scheduler.checkpoints:
            self.scheduler.checkpoints.keep_only({page.path for page in pages})
        started = self.scheduler.submit(to_run)
        self._entries |= {job.page.path: _Entry(job.page, job.run, job) for job in started}
        return started

    def _results(self, paths: list[str]) -> dict[str, Result]:
        return {path: (entry.page, entry.run) for path in paths if (entry := self._entries.get(path))}

    def _hand_out(self, path: str) -> Result:
        """A copy, which holds still while the site is built from it."""
        run = self._entries[path].run
        copy = self._shown[path] = replace(run, finished=run.finished, outcomes=list(run.outcomes))  # in that order
        run.cached |= copy.finished  # later builds did not run it
        return self._entries[path].page, copy

    def close(self) -> None:
        self._closed = True
        self.scheduler.close()

    def _finished(self, job: Job) -> None:
        self._last_run = time.monotonic()
        self._wake.set()

    def _busy(self) -> bool:
        return time.monotonic() - self._last_run < ECHO or any(not e.run.finished for e in self._entries.values())

    def _watch(self) -> None:
        """Ask for a rebuild when a page gets further, or when something that one relied on changes."""
        stamps: dict[str, object] = {}
        while not self._closed:
            self._wake.wait(0.25)
            self._wake.clear()
            with self._lock:
                if self._asked:
                    continue
                entries = self._entries
                world, authored = self.scheduler.world(), not self._busy()
                paths = {path: set(map(world.path_of, entry.run.facts)) for path, entry in entries.items()}
                included = set(map(str, self.also_watch))
                now = {path: _stamp(path) for path in included.union(*paths.values())}
                changed = {path for path, stamp in now.items() if path not in stamps or stamps[path] != stamp}
                stale = any(_is_stale(entries[p], entries, world, authored) for p in paths if paths[p] & changed)
                if stale or changed & included & stamps.keys() or self._has_news():
                    if not self.rebuild():
                        continue
                    self._asked = not (stale and authored)
                stamps = now

    def _has_news(self) -> bool:
        for path, entry in self._entries.items():
            shown = self._shown[path]
            further = path in self._edited and len(entry.run.outcomes) > len(shown.outcomes)
            if entry.run.finished != shown.finished or (further and time.monotonic() - self._last_update > ECHO):
                return True
            if entry.held and supplied(entry.page, self._results(entry.page.sources)):
                return True
        return False


def _jobs(entries: dict[str, _Entry]) -> set[Job]:
    return {job for entry in entries.values() for job in (entry.job, entry.warming) if job}


def _is_stale(entry: _Entry, entries: dict[str, _Entry], world: World, authored: bool) -> bool:
    broken = list(world.broken(entry.run.facts))
    if authored or not broken or not entry.run.finished:
        return bool(broken)
    written = {os.path.join(world.root, path) for other in entries.values() for path in other.run.written}
    touched = written | set(map(os.path.dirname, written)) | ({world.root} if written else set())
    return any(fact.kind in ("modules", "installed") or world.path_of(fact) not in touched for fact in broken)


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
