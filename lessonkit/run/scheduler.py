"""Runs the pages that the cache cannot answer for, several at once and the slowest first."""

import logging
import os
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from lessonkit.common.cache import Cache
from lessonkit.common.dependencies import World
from lessonkit.common.places import is_under
from lessonkit.model import Page, Run
from lessonkit.run.checkpoints import Checkpoints
from lessonkit.run.installation import libraries, worker_environment
from lessonkit.run.job import Job
from lessonkit.run.launcher import Launcher
from lessonkit.run.settings import Settings
from lessonkit.run.sharing import Result, in_order, supplied

log = logging.getLogger("mkdocs.plugins.lessonkit")

QUIET_FOR = 15  # seconds before the log says what is still running


class Scheduler:
    def __init__(self, settings: Settings, cache: Cache, checkpoints: bool = False) -> None:
        self.settings, self.cache = settings, cache
        self.environ = worker_environment()
        self.checkpoints = Checkpoints(settings.memory * 10**6 // 2) if checkpoints and settings.fork else None
        self.on_finish: Callable[[Job], None] = lambda job: None
        self.awaited: set[str] = set()  # the pages that others read
        self._launcher = Launcher(settings.root, self.environ, settings.fork)
        self._waiting: list[Job] = []
        self._running: list[Job] = []
        self._lock = threading.RLock()
        self._closed, self._news = threading.Event(), threading.Event()
        self._finished, self._last_logged = 0, time.monotonic()
        threading.Thread(target=self._keep_time, daemon=True).start()

    def run(self, pages: list[Page]) -> list[Result]:
        results: dict[str, Result] = {}
        jobs: list[Job] = []
        waiting = in_order(pages)
        self.awaited = {source for page in waiting for source in page.sources}
        while waiting or not all(job.over.is_set() for job in jobs):
            self._news.clear()
            world, to_run = self.world(), []
            for page in list(waiting):
                if ready := supplied(page, results):
                    waiting.remove(page)
                    if run := self.stored(ready, world):
                        results[page.path] = ready, run
                    else:
                        to_run.append(ready)
            jobs += self.submit(to_run)
            results |= {job.page.path: (job.page, job.run) for job in jobs}
            if not all(job.over.is_set() for job in jobs):
                self._news.wait(0.2)  # in slices, or Ctrl-C would go unheard on Windows
        return [results[page.path] for page in pages]

    def world(self) -> World:
        return World(str(self.settings.root), self.environ)

    def stored(self, page: Page, world: World) -> Run | None:
        if not page.steps:
            return Run(page.stored, finished=True, cached=True)
        run = self.cache.load("run", page.path, page.steps, Run, lambda run: world.holds(run.facts))
        return run and replace(run, finished=True, cached=True)

    def seconds(self, page: Page) -> float | None:
        """How long it took the last time that it ran from the top."""
        return self.cache.load("time", page.path, None, float)

    def submit(self, pages: list[Page]) -> list[Job]:
        world = self.world()
        jobs = [Job(page, self.settings, world) for page in pages]
        with self._lock:
            if jobs:
                self._waiting = sorted(self._waiting + jobs, key=self._expected_cost, reverse=True)
            self._fill()
        return jobs

    def hurry(self, job: Job) -> None:
        """Someone is waiting for this page, so it need not wait for a free core."""
        with self._lock:
            if job in self._waiting:
                self._waiting.insert(0, self._waiting.pop(self._waiting.index(job)))
                self._fill(spare=1)

    def cancel(self, job: Job) -> None:
        with self._lock:
            job.cancel()
            if job in self._waiting:
                self._waiting.remove(job)
                job.over.set()
        if job.started:  # its supervisor must be done before a checkpoint below it starts another page
            job.over.wait(2)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            self._waiting, running = [], list(self._running)
        for job in running:
            job.cancel()
        if self.checkpoints:
            self.checkpoints.keep_only(set())
        self._launcher.close()
        for job in running:
            job.over.wait(0.5)

    def _expected_cost(self, job: Job) -> tuple[float, bool, int, int]:
        """A page never timed may be the slowest of all; among those, start with any that others wait for."""
        return self.seconds(job.page) or float("inf"), job.page.path in self.awaited, job.needs.weight, job.needs.length

    def _fill(self, spare: int = 0) -> None:
        while self._waiting and sum(not job.cancelled for job in self._running) < self.settings.jobs + spare:
            self._running.append(job := self._waiting.pop(0))
            threading.Thread(target=self._work, args=[job], daemon=True).start()
            spare = 0

    def _work(self, job: Job) -> None:
        page, run, checkpoints = job.page, job.run, self.checkpoints
        resumed = None
        try:
            resumed = checkpoints.resume(page, self.world()) if checkpoints and not job.cancelled else None
            connection, run.outcomes = resumed or (self._launcher.start(job.needs), [])
            keep = checkpoints.add if checkpoints else None
            if not job.follow(connection, keep):
                job.needs.preload, run.outcomes = [], []
                job.follow(self._launcher.start(job.needs), keep)
            run.libraries = libraries(job.needs.names)
        except Exception as error:  # such as no room for another process: the build must hear of it, not hang
            job.fail(f"cannot run this page: {error!r}")
        seconds = time.monotonic() - (job.started or time.monotonic())
        if not job.cancelled:
            self._record(job, None if resumed else seconds)
        run.finished = not job.cancelled
        with self._lock:
            self._running.remove(job)
            self._fill()
            if run.finished:
                self._announce(job, seconds)
        job.over.set()
        self._news.set()
        self.on_finish(job)

    def _record(self, job: Job, seconds: float | None) -> None:
        page, run = job.page, job.run
        if run.failed or run.unseen:
            if self.cache.fresh:  # what was stored is now known not to be what a fresh run gives
                self.cache.forget("run", page.path, page.steps)
        else:
            inside = [path for path in run.written if is_under(path, str(self.settings.root))]
            written = [os.path.relpath(path, self.settings.root) for path in inside]
            self.cache.store("run", page.path, page.steps, replace(run, written=written))
        if seconds is not None and not run.failed:
            self.cache.store("time", page.path, None, seconds)

    def _announce(self, job: Job, seconds: float) -> None:
        self._finished += 1
        left = len(self._running) + len(self._waiting)
        count = f"[{self._finished}/{self._finished + left}]"
        note = f"; {job.run.unseen}, so it is not cached" if job.run.unseen else ""
        log.info(f"lessonkit: {count} ran {job.page.path} in {seconds:.1f} s{note}")
        self._finished, self._last_logged = self._finished if left else 0, time.monotonic()

    def _keep_time(self) -> None:
        while not self._closed.wait(0.1):
            running = list(self._running)
            for job in running:
                job.check_the_time()
            if not running or time.monotonic() - self._last_logged > QUIET_FOR:
                self._last_logged = time.monotonic()
                for job in running:
                    for node in job.page.program[len(job.run.outcomes) :][:1]:
                        log.info(f"lessonkit: running {job.page.path}, at line {node.line}")
