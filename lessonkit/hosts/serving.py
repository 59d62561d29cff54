"""Joins the live pages to MkDocs's development server."""

from pathlib import Path
from typing import Any

import click
from mkdocs.livereload import LiveReloadServer

from lessonkit.hosts.project import Project
from lessonkit.judge.verdict import judge
from lessonkit.model import Page, Verdict
from lessonkit.run.live import Live
from lessonkit.run.scheduler import Scheduler


def reloads() -> bool:
    """Without live reloading, a page shown unfinished would stay so."""
    context = click.get_current_context(silent=True)
    return not context or bool(context.params.get("livereload", True))


class Serving:
    def __init__(self) -> None:
        self.server: LiveReloadServer | None = None
        self.pages: dict[str, str] = {}  # each page's path, by its address
        self._live: Live | None = None

    def attach(self, server: LiveReloadServer) -> None:
        self.server, application = server, server.get_app()

        def noting_visits(environ: dict[str, Any], start_response: Any) -> Any:
            address = environ["PATH_INFO"].encode("latin-1").decode(errors="replace").removeprefix(server.mount_path)
            if self._live and (path := self.pages.get(address)):
                self._live.warm(path)
            return application(environ, start_response)  # type: ignore[misc]

        server.set_app(noting_visits)

    def check(self, project: Project, pages: list[Page]) -> list[Verdict]:
        old = self._live.scheduler if self._live else None
        if old and (old.settings != project.settings or old.cache.environment != project.cache.environment):
            self.close()
        if not self._live:
            self._live = Live(Scheduler(project.settings, project.cache, checkpoints=True), self._rebuild)
        self._live.also_watch = project.reader.included
        results = self._live.update(pages)
        project.cache.prune()
        return [judge(page, run) for page, run in results]

    def watch(self, verdict: Verdict, project: Project) -> None:
        """A page whose code another plugin has changed is not a live one, so rebuild when what it read changes."""
        if self._live and not self._live.has(verdict.page):
            project.reader.included |= {Path(self._live.scheduler.world().path_of(fact)) for fact in verdict.run.facts}

    def built(self) -> None:
        if self._live:
            self._live.built()

    def close(self) -> None:
        if self._live:
            self._live.close()
        self._live = None

    def _rebuild(self) -> bool:
        """Do as the server's own watcher does. Touching a watched file instead would add its polling delay."""
        if self.server:
            with self.server._rebuild_cond:
                self.server._want_rebuild = True
                self.server._rebuild_cond.notify_all()
        return bool(self.server)
