"""One build of a site, whatever its host: all pages are run at once, and each is judged as the host converts it."""

import re
import time
from collections.abc import Callable
from copy import copy
from functools import partial
from html import unescape
from typing import Any

import markdown_exec
from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.utils import get_relative_url

from lessonkit.common.cache import Memo
from lessonkit.hosts.config import LessonkitConfig
from lessonkit.hosts.project import Editor, Project, is_notebook, unedited
from lessonkit.hosts.site_files import SiteFiles
from lessonkit.judge.report import failure_reports, summary
from lessonkit.judge.verdict import judge
from lessonkit.model import UNLESS_LIKE_THEIRS, Failure, Page, Run, Verdict
from lessonkit.parse.leftovers import advice, leftovers
from lessonkit.render import cells, footer
from lessonkit.render.slots import Slots
from lessonkit.render.view import View

# These would fill in the braces in a block's code, or in what it printed.
_TEMPLATES = [
    f"zensical.extensions.{name}" for name in ("macros", "markdownextradata", "table_reader", "include_markdown")
]


class Build:
    def __init__(self, own: LessonkitConfig, config: MkDocsConfig) -> None:
        self._began = time.monotonic()
        self.project, self.site = Project(own, config), SiteFiles(own, config)
        dialect = self.project.reader.dialect
        self.slots = Slots(_shown_at, dialect.typesets, refuses_late_blocks=not dialect.like_markdown_exec)
        self.early: dict[str, Verdict] = {}  # by source, of the pages as they were before the host came to them
        self.views: dict[str, View] = {}  # of those that it has come to
        self.late_reports: list[str] = []
        for_outputs: list[Any] = [each for each in config.markdown_extensions if each not in _TEMPLATES]
        for_outputs.append(self.slots)
        markdown_exec.markdown_config.save(for_outputs, config.mdx_configs)

    def run(self, files: list[File], check: Callable[[list[Page]], list[Verdict]], edit: Editor = unedited) -> None:
        verdicts = check([self.project.read(file, edit) for file in files])
        self.early = {file.src_uri: verdict for file, verdict in zip(files, verdicts, strict=True)}

    def markdown(self, text: str, file: File) -> str:
        """A page's last text, with slots. If other plugins have changed its code, that is run now."""
        self.views[file.src_uri] = self.view(self._verdict(text, file), file)
        return self.slots.markdown(self.views[file.src_uri])

    def _verdict(self, text: str, file: File) -> Verdict:
        early = self.early.get(file.src_uri)
        is_unreadable = early and early.page.failures and not early.page.text
        if early and (is_unreadable or is_notebook(file) or early.page.text == text):
            return early
        page = self.project.read(file, lambda *_: text)
        if early and early.page.text == page.text:
            return early
        page.given = early.page.given if early else {}
        if early and page.steps == early.page.steps:
            return judge(page, early.run)
        if not page.steps:
            return judge(page, Run(finished=True))
        return self.project.check(self.project.with_sources([page]))[0]

    def view(self, verdict: Verdict, file: File) -> View:
        memo = Memo(self.project.cache, verdict.page.path, self.project.reader.dialect_key)
        link = partial(get_relative_url, other=file.url)
        return View(verdict, file.src_uri, file.url, link, memo, self.site.add)

    def finish(self, html: str, file: File, files: Files) -> str:
        if not (view := self.views.get(file.src_uri)):
            return html
        view.html = html = cells.laid_out(html, view.memo) if view.page.is_notebook else html
        view.memo.save()
        if view.has_notebook:
            self.site.add_notebooks(view, files, lambda uri: uri in self.early and self.early[uri].has_notebook)
        before, heading, rest = html.partition("</h1>") if "</h1>" in html else ("", "", html)
        ending = footer.footer(view, self.site.ledger_url(files)) + footer.status(view) + footer.scripts(view, html)
        return before + heading + footer.notice(view) + rest + ending

    def look_for_leftovers(self, html: str, file: File) -> None:
        """Whatever came from a docstring, a block's output or a later plugin has not been looked at until now."""
        view = self.views.get(file.src_uri)
        if not view or view.verdict.failures:
            return
        faults = [
            f"{advice(text)}\nIt came from another plugin, or from an output{UNLESS_LIKE_THEIRS * ('exec' in text)}."
            for text in leftovers(html, view.page.quoted)
        ]
        faults += map(unescape, re.findall(r'lk-not-typeset">(.*?)</samp>', html, re.S))
        self.late_reports += [view.page.report(Failure(view.page.first_line, fault)) for fault in faults]

    def reports(self) -> list[str]:
        return failure_reports([view.verdict for view in self.views.values()]) + self.late_reports

    def summary(self, verdicts: list[Verdict] | None = None) -> str:
        return summary(verdicts or [view.verdict for view in self.views.values()], time.monotonic() - self._began)


def _shown_at(view: View, md: Markdown) -> View:
    """MkDocs tells its converter which address links start from, and for a blog's excerpt that is not the post's."""
    paths = md.treeprocessors["relpath"] if "relpath" in md.treeprocessors else None
    if (url := getattr(getattr(paths, "file", view), "url", view.url)) != view.url:
        view = copy(view)
        view.link = partial(get_relative_url, other=url)
    return view
