"""The Markdown extension, for a host that has no MkDocs plugins. It builds one page at a time, as the host asks."""

import logging
import re
import sys
import threading
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import click
from markdown import Extension, Markdown
from markdown.preprocessors import Preprocessor
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, get_files

from lessonkit.hosts import zensical
from lessonkit.hosts.build import Build
from lessonkit.hosts.config import NEEDED, enable_extensions, own_settings
from lessonkit.hosts.neighbours import edits_of, shielded, unshielded
from lessonkit.hosts.project import is_notebook, lesson_files
from lessonkit.hosts.site_files import SCRIPTS, STYLES
from lessonkit.judge.report import failure_reports
from lessonkit.render import ledger
from lessonkit.render.view import View

log = logging.getLogger("mkdocs.plugins.lessonkit")


class LessonkitExtension(Extension):
    """A host makes a new one for every page, so what lasts is kept on the class."""

    _site: _Site | None = None
    _one_at_a_time = threading.RLock()
    _is_converting = False  # a page. Converters that start meanwhile are for its outputs and docstrings.

    def __init__(self, **settings: Any) -> None:
        self.settings = settings

    def extendMarkdown(self, md: Markdown) -> None:
        md.convert = partial(self._convert, md, md.convert)  # type: ignore[method-assign]

    def _convert(self, md: Markdown, convert: Callable[[str], str], text: str) -> str:
        ours = LessonkitExtension
        with ours._one_at_a_time:
            if ours._is_converting:
                if ours._site:
                    ours._site.build.slots.extendMarkdown(md)
                return convert(text)
            ours._is_converting = True
            try:
                return self._convert_page(md, convert, text)
            finally:
                ours._is_converting = False

    def _convert_page(self, md: Markdown, convert: Callable[[str], str], text: str) -> str:
        if "rendering_context" in md.preprocessors:
            context: Any = md.preprocessors["rendering_context"]
            host, uri, url = context.config, context.page.path, context.page.url
        elif "relpath" in md.treeprocessors:
            paths: Any = md.treeprocessors["relpath"]
            context, host, uri, url = None, paths.config, paths.file.src_uri, paths.file.url
        else:
            raise PluginError("lessonkit cannot tell which page this is: it works under Zensical and MkDocs")
        site = LessonkitExtension._site
        if not site or site.host is not host or uri in site.build.views:  # a server has come round again
            site = LessonkitExtension._site = _Site(self.settings, host)
        file = site.files.get_file_from_path(uri) or File.generated(site.config, uri, content=text)
        file.url = url or "./"
        links: set[str] = set()
        html = site.convert(md, convert, text, file, links)
        if context and (links or "8<" in text or "{%" in text):
            zensical.keep_out_of_cache(context.page)
        return zensical.relinked(html, links, uri, url) if context else html


class _Site:
    def __init__(self, settings: dict[str, Any], host: Any) -> None:
        self.host, self.config = host, host if isinstance(host, MkDocsConfig) else zensical.as_mkdocs(host)
        self.missing = {name: usual for name, usual in NEEDED.items() if name not in self.config.markdown_extensions}
        own = own_settings(settings)
        enable_extensions(own, self.config)
        if not logging.getLogger("mkdocs").handlers and not log.handlers:
            log.addHandler(logging.StreamHandler(sys.stderr))
            log.setLevel(logging.INFO)
        self.build, self.files = Build(own, self.config), get_files(self.config)
        project, self.pages = self.build.project, [file for file in lesson_files(self.files) if not is_notebook(file)]
        edit = edits_of(["include-markdown"], self.config, shields=False)
        self.build.run(self.pages, lambda pages: project.check(project.with_sources(pages))[: len(pages)], edit)
        self.build.site.add_assets()
        for path in {project.settings.root / path for each in self.build.early.values() for path in each.run.written}:
            if path.is_relative_to(project.docs_dir) and path.is_file() and path.suffix != ".md":
                self.build.site.add(path.relative_to(project.docs_dir).as_posix(), path.read_bytes())
        self.build.site.add("claims.json", ledger.claims_json(self.early_views()))
        log.info(self.build.summary(list(self.build.early.values())))

    def early_views(self) -> list[View]:
        return [self.build.view(self.build.early[file.src_uri], file) for file in self.pages]

    def convert(self, md: Markdown, convert: Callable[[str], str], text: str, file: File, links: set[str]) -> str:
        """`links` is left with every address that lessonkit put in the page."""
        build, reported = self.build, len(self.build.reports())

        def add_slots(lines: list[str]) -> list[str]:
            markdown = build.markdown(zensical.with_includes(md, unshielded("\n".join(lines))), file)
            view = build.views[file.src_uri]
            view.link = partial(_noting, view.link, links)
            return markdown.split("\n")

        md.registerExtensions(list(self.missing), self.missing)
        build.slots.extendMarkdown(md)
        md.preprocessors.register(preprocessor := Preprocessor(md), "lessonkit", 33)  # after macros, before snippets
        preprocessor.run = add_slots  # type: ignore[method-assign]
        html = convert(text if build.project.own.defaults == "markdown-exec" else shielded(text))
        if not (view := build.views.get(file.src_uri)):  # it is blank
            return html
        html = build.finish(html, file, self.files)
        build.look_for_leftovers(html, file)
        if file.src_uri == build.project.own.ledger:
            html += self.ledger(view)
        self.refuse(build.reports()[reported:], file)
        if "lk-" in html or view.page.steps:
            html += "".join(f'<link rel="stylesheet" href="{escape(view.link(uri))}">' for uri in STYLES)
            html += "".join(f'<script defer src="{escape(view.link(uri))}"></script>' for uri in SCRIPTS)
        return html

    def refuse(self, reports: list[str], file: File) -> None:
        """The host stops at the first page that fails, so the others' failures are given with it."""
        command = click.get_current_context(silent=True)
        if "serve" in (command.info_name if command else "", *sys.argv[1:2]):
            for report in reports:
                log.error(report)
        elif reports:
            others = [each for uri, each in self.build.early.items() if uri not in self.build.views]
            raise PluginError("\n".join([f"{file.src_uri} failed", *reports, *failure_reports(others)]))

    def ledger(self, page: View) -> str:
        """The host may not have come to the other pages yet, so they are converted here too."""
        dialect, views, titles = self.build.project.reader.dialect, self.early_views(), {}
        for view in (view for view in views if view.anchors):
            md = Markdown(extensions=[*dialect.extensions, self.build.slots], extension_configs=dialect.configs)
            view.html = md.convert(self.build.slots.markdown(view))
            heading = re.search("(?m)^# (.*)", view.page.text)
            titles[view.uri] = heading[1] if heading else Path(view.uri).stem
        return ledger.listing(views, titles, page.link)[0]


def _noting(link: Callable[[str], str], links: set[str], uri: str) -> str:
    links.add(address := link(uri))
    return address
