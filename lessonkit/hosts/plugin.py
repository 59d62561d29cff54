"""The MkDocs plugin: each event hands over to the module whose job it is."""

import logging
import posixpath
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.livereload import LiveReloadServer
from mkdocs.plugins import BasePlugin, CombinedEvent, event_priority
from mkdocs.structure.files import File, Files, InclusionLevel, set_exclusions
from mkdocs.structure.nav import Navigation
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink
from mkdocs.utils import get_relative_url

from lessonkit.hosts.build import Build
from lessonkit.hosts.config import LessonkitConfig, enable_extensions, own_settings
from lessonkit.hosts.neighbours import edits_of, shielded, unshielded
from lessonkit.hosts.project import is_notebook, lesson_files
from lessonkit.hosts.serving import Serving, reloads
from lessonkit.hosts.site_files import SCRIPTS, STYLES
from lessonkit.hosts.staging import Staging
from lessonkit.render import ledger
from lessonkit.render.search import searchable
from lessonkit.render.slots import Slots

log = logging.getLogger("mkdocs.plugins.lessonkit")

_OF_A_LANGUAGE = ("locale", "locale_alternate_of", "localization", "alternates")  # what i18n expects of every file


class LessonkitPlugin(BasePlugin[LessonkitConfig]):
    def __init__(self) -> None:
        self._command, self._dirty, self._summary = "build", False, ""
        self._serving = Serving()
        self._staging: Staging | None = None
        self._builds: list[Build] = []  # those under way. One for each further language starts inside the first.

    def on_startup(self, *, command: str, dirty: bool) -> None:
        self._command, self._dirty = command, dirty

    def on_serve(self, server: LiveReloadServer, /, **_: Any) -> None:
        self._serving.attach(server)

    def on_shutdown(self) -> None:
        self._serving.close()
        self.on_build_error(error=None)

    @event_priority(100)
    def _enable_extensions(self, config: MkDocsConfig) -> None:
        if "lessonkit" in config.markdown_extensions:  # for the sake of another host
            changed = {name: value for name, value in self.config.items() if value != own_settings({})[name]}
            self.config = own_settings(config.mdx_configs.get("lessonkit", {}) | changed)
        listed = config.markdown_extensions
        config.markdown_extensions = [each for each in listed if each != "lessonkit" and not isinstance(each, Slots)]
        enable_extensions(self.config, config)  # before markdown-exec looks for them
        if other := config.plugins.get("mkdocs-jupyter"):  # it would show outputs that nobody has checked
            other.config["ignore"] = [*other.config["ignore"], "*.ipynb"]

    @event_priority(-110)
    def _begin(self, config: MkDocsConfig) -> None:
        self.build = Build(self.config, config)
        config.markdown_extensions.append(self.build.slots)  # type: ignore[arg-type]
        if STYLES[0] not in config.extra_css:
            config.extra_css[:0], config.extra_javascript[:0] = STYLES, SCRIPTS

    on_config = CombinedEvent(_enable_extensions, _begin)

    @event_priority(100)
    def on_pre_build(self, *, config: MkDocsConfig) -> None:
        if not self._builds:
            self._staging = Staging(config) if self._command != "serve" and not self._dirty else None
        self._builds.append(self.build)

    @event_priority(50)
    def _run_pages(self, files: Files, /, *, config: MkDocsConfig) -> Files:
        serving, project = self._command == "serve", self.build.project
        for notebook in filter(is_notebook, list(files)):
            files.remove(notebook)
            where = notebook.src_uri, notebook.src_dir, config.site_dir, config.use_directory_urls
            files.append(_NotebookFile(*where, inclusion=notebook.inclusion))
        check = partial(self._serving.check, project) if serving and reloads() else project.check
        self.build.run(lesson_files(files, drafts=serving), check, edits_of(["include-markdown"], config, False))
        self._add_written(files, config)
        self.build.site.add_assets()
        return files

    def _add_written(self, files: Files, config: MkDocsConfig) -> None:
        """MkDocs listed `docs/` before the pages ran, and they may have made or removed files there."""
        project = self.build.project
        for path in {project.settings.root / path for each in self.build.early.values() for path in each.run.written}:
            if path.is_relative_to(project.docs_dir):
                uri = path.relative_to(project.docs_dir).as_posix()
                known = files.get_file_from_path(uri)
                if known and not path.is_file():
                    files.remove(known)
                elif path.is_file() and not known:
                    files.append(File(uri, config.docs_dir, config.site_dir, config.use_directory_urls))
        set_exclusions(files, config)

    @event_priority(-110)
    def _settle_files(self, files: Files, /, *, config: MkDocsConfig) -> None:
        """By now other plugins have moved the pages, or made them afresh for one language."""
        early, self._serving.pages = self.build.early, {}
        home = files.get_file_from_path("index.md")
        self._language = posixpath.dirname(home.dest_uri) if home else ""  # as a folder of the site
        for file in (file for file in files if file.src_uri in early):
            if is_notebook(file) and not file.dest_uri.startswith(self._language):  # i18n took it for an asset
                file.dest_uri, file.url = (posixpath.join(self._language, uri) for uri in (file.dest_uri, file.url))
                file.abs_dest_path = str(Path(config.site_dir, file.dest_uri))
            self._serving.pages[unquote(file.url).removeprefix("./")] = early[file.src_uri].page.path
            file.is_documentation_page = lambda: True  # type: ignore[method-assign]
            if self._dirty and early[file.src_uri].page.steps:  # its results can change when its file has not
                file.is_modified = lambda: True  # type: ignore[method-assign]
        has_claims = any(span.kind in ("check", "given") for each in early.values() for span in each.page.spans)
        if has_claims and not files.get_file_from_path(self.config.ledger):
            apart = InclusionLevel.NOT_IN_NAV
            file = File.generated(config, self.config.ledger, content=ledger.INTRODUCTION, inclusion=apart)
            file.dest_uri = posixpath.join(self._language, file.dest_uri)
            vars(file).update({name: getattr(home, name) for name in _OF_A_LANGUAGE if hasattr(home, name)})
            files.append(file)

    on_files = CombinedEvent(_run_pages, _settle_files)

    def on_nav(self, nav: Navigation, /, **_: Any) -> None:
        self._order = nav.pages

    def on_page_read_source(self, /, *, page: Page, **_: Any) -> str | None:
        """A notebook's JSON, or a file that is not UTF-8, is not for MkDocs to read."""
        early = self.build.early.get(page.file.src_uri)
        return "" if early and (is_notebook(page.file) or (early.page.failures and not early.page.text)) else None

    @event_priority(99)
    def _shield(self, markdown: str, /, **_: Any) -> str:
        return markdown if self.config.defaults == "markdown-exec" else shielded(markdown)

    @event_priority(-1000)
    def _add_slots(self, markdown: str, /, *, page: Page, **_: Any) -> str:
        markdown = self.build.markdown(unshielded(markdown), page.file)
        self._serving.watch(self.build.views[page.file.src_uri].verdict, self.build.project)
        return markdown

    on_page_markdown = CombinedEvent(_shield, _add_slots)

    def _finish_page(self, html: str, /, *, page: Page, files: Files, **_: Any) -> str:
        return self.build.finish(html, page.file, files)

    @event_priority(-1000)
    def _last_net(self, html: str, /, *, page: Page, **_: Any) -> None:
        self.build.look_for_leftovers(html, page.file)

    on_page_content = CombinedEvent(_finish_page, _last_net)

    @event_priority(110)
    def on_env(self, env: Any, /, *, config: MkDocsConfig, files: Files) -> None:
        serving, reports = self._command == "serve", self.build.reports()
        self._summary = self.build.summary() if len(self._builds) == 1 or reports else self._summary
        for report in reports:  # an error would stop a strict server
            log.log(logging.INFO if serving and config.strict else logging.ERROR, report)
        if reports and not serving:
            raise PluginError(self._summary)
        self._add_ledger(files)

    def _add_ledger(self, files: Files) -> None:
        rank = {page.file.src_uri: number for number, page in enumerate(self._order)}
        views = sorted(self.build.views.values(), key=lambda view: rank.get(view.uri, len(rank)))
        data = Path(self._language, "claims.json").as_posix()
        if data not in files.src_uris:
            self.build.site.add(data, ledger.claims_json(list(self.build.views.values())))
        file = files.get_file_from_path(self.config.ledger)
        if file and (page := file.page) and page.content is not None:
            titles = {file.src_uri: str(file.page.title) for file in files if file.page}
            html, sections = ledger.listing(views, titles, partial(get_relative_url, other=page.url), data)
            page.content += html
            contents = next((heading.children for heading in page.toc), [])
            contents += [AnchorLink(title, anchor, 2) for anchor, title in sections.items()]

    @event_priority(1)
    def _hide_from_search(self, context: Any, /, *, page: Page, **_: Any) -> None:
        self._content, page.content = page.content, searchable(page.content or "")

    @event_priority(-1)
    def _show_to_readers(self, context: Any, /, *, page: Page, **_: Any) -> None:
        page.content = self._content

    on_page_context = CombinedEvent(_hide_from_search, _show_to_readers)

    @event_priority(-1000)
    def on_post_build(self, *, config: MkDocsConfig) -> None:
        self._builds.pop()
        if not self._builds:
            if self._staging:
                self._staging.publish()
            self._serving.built()
            log.info(self._summary)

    def on_build_error(self, *, error: Exception | None) -> None:
        self._builds.clear()
        if self._staging:
            self._staging.discard()


class _NotebookFile(File):
    def is_documentation_page(self) -> bool:
        return True
