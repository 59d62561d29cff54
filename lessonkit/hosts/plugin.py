"""The MkDocs plugin: each event hands over to the module whose job it is."""

import logging
import re
import time
from html import unescape
from typing import Any
from urllib.parse import unquote

import markdown_exec
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page

from lessonkit.hosts.config import LessonkitConfig, enable_extensions
from lessonkit.hosts.project import Project, is_notebook, lesson_files
from lessonkit.hosts.serving import Serving, reloads
from lessonkit.hosts.site_files import SiteFiles
from lessonkit.hosts.staging import Staging
from lessonkit.judge.report import failure_reports, summary
from lessonkit.judge.verdict import judge_edited
from lessonkit.model import Failure
from lessonkit.parse.leftovers import advice, leftovers
from lessonkit.render.search import searchable
from lessonkit.render.slots import Slots
from lessonkit.render.view import ASSETS

log = logging.getLogger("mkdocs.plugins.lessonkit")


class LessonkitPlugin(BasePlugin[LessonkitConfig]):
    def __init__(self) -> None:
        self._command, self._dirty = "build", False
        self._serving, self._slots = Serving(), Slots()
        self._staging: Staging | None = None

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self._command, self._dirty = command, dirty

    def on_serve(self, server: LiveReloadServer, /, **_: Any) -> None:
        self._serving.attach(server)

    def on_shutdown(self) -> None:
        self._serving.close()
        self.on_build_error(error=None)

    @event_priority(100)
    def _enable_extensions(self, config: MkDocsConfig) -> None:
        enable_extensions(config)  # before markdown-exec looks for them

    @event_priority(-100)
    def _add_slots(self, config: MkDocsConfig) -> None:
        self._began = time.monotonic()
        self.project = Project(self.config, config)
        superfences = config.mdx_configs["pymdownx.superfences"]
        fences = [*superfences.get("custom_fences", []), *self._slots.fences()]
        config.mdx_configs["pymdownx.superfences"] = superfences | {"custom_fences": fences}
        markdown_exec.markdown_config.save(list(config.markdown_extensions), dict(config.mdx_configs))
        config.markdown_extensions.append(self._slots)  # type: ignore[arg-type]
        config.extra_css.insert(0, f"{ASSETS}/lessonkit.css")
        config.extra_javascript[:0] = [f"{ASSETS}/lessonkit.js", f"{ASSETS}/notes.js"]

    on_config = CombinedEvent(_enable_extensions, _add_slots)

    @event_priority(100)
    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        self._staging = Staging(config) if self._command != "serve" and not self._dirty else None

    @event_priority(50)
    def on_files(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        serving = self._command == "serve"
        files = Files(map(self.project.as_page, files))
        sources = lesson_files(files, drafts=serving)
        pages = [self.project.read(file) for file in sources]
        verdicts = self._serving.check(self.project, pages) if serving and reloads() else self.project.check(pages)
        self._summary = summary(verdicts, time.monotonic() - self._began)
        self._refuse(failure_reports(verdicts), self._summary)
        self.project.add_written(files, verdicts)
        self._serving.pages = {
            unquote(file.url).removeprefix("./"): page.path for file, page in zip(sources, pages, strict=True)
        }
        for file, page in zip(sources, pages, strict=True):
            if self._dirty and page.steps:  # its results can change when its file has not
                file.is_modified = lambda: True  # type: ignore[method-assign]
        self._site = SiteFiles(list(map(self.project.view, verdicts, sources)), files, config, self.config)
        return files

    def _refuse(self, reports: list[str], conclusion: str = "lessonkit: a page failed") -> None:
        serving = self._command == "serve"
        for report in reports:  # an error would stop a strict server
            log.log(logging.INFO if serving and self.project.config.strict else logging.ERROR, report)
        if reports and not serving:
            raise PluginError(conclusion)

    def on_nav(self, nav: Navigation, /, **_: Any) -> None:
        self._order = nav.pages

    def on_page_read_source(self, /, *, page: Page, **_: Any) -> str | None:
        """A notebook's JSON, or a file that is not UTF-8, is not for MkDocs to read."""
        view = self._site.views.get(page.file.src_uri)
        return "" if view and (is_notebook(page.file) or (view.page.failures and not view.page.text)) else None

    @event_priority(100)
    def on_page_markdown(self, markdown: str, /, *, page: Page, **_: Any) -> str:
        view = self._site.views.get(page.file.src_uri)
        if view and not is_notebook(page.file) and re.sub("\r\n?", "\n", markdown) != view.page.text:
            old = view.page  # which another plugin has edited since
            new = self.project.reader.markdown(old.path, markdown, old.first_line, old.notebook, {"strict": old.strict})
            verdict = judge_edited(view.verdict, new)
            self._refuse(failure_reports([verdict]))
            view = self._site.views[view.uri] = self.project.view(verdict, page.file)
        self._slots.view = view
        return view.markdown() if view else markdown

    def _finish_page(self, html: str, /, *, page: Page, files: Files, **_: Any) -> str:
        self._site.files = files  # other plugins may have put a new collection in its place
        return self._site.finish(page, html)

    @event_priority(-1000)
    def _last_net(self, html: str, /, *, page: Page, **_: Any) -> None:
        """Whatever came from a docstring, a block's output or a later plugin has not been looked at until now."""
        view = self._site.views.get(page.file.src_uri)
        if view and view.verdict.failures:
            return
        faults = [
            f"{advice(text)}\nIt came from another plugin, or from an output."
            for text in leftovers(html, view.page.quoted if view else ())
        ]
        faults += map(unescape, re.findall(r'lk-not-typeset">(.*?)</samp>', html, re.S))
        known = view.page if view else self.project.read(page.file)
        self._refuse([known.report(Failure(known.first_line, fault)) for fault in faults])

    on_page_content = CombinedEvent(_finish_page, _last_net)

    def on_env(self, env: Any, /, **_: Any) -> None:
        self._site.gather(self._order)

    @event_priority(1)
    def _hide_from_search(self, context: Any, /, *, page: Page, **_: Any) -> None:
        self._content, page.content = page.content, searchable(page.content or "")

    @event_priority(-1)
    def _show_to_readers(self, context: Any, /, *, page: Page, **_: Any) -> None:
        page.content = self._content

    on_page_context = CombinedEvent(_hide_from_search, _show_to_readers)

    @event_priority(-1000)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        if self._staging:
            self._staging.publish()
        self._serving.built()
        log.info(self._summary)

    def on_build_error(self, *, error: Exception | None) -> None:
        if self._staging:
            self._staging.discard()
