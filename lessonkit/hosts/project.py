"""A site as pages to parse, run and judge. Every host, and `lessonkit check`, comes through here."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.utils import meta
from pathspec import GitIgnoreSpec

from lessonkit.common.cache import Cache
from lessonkit.hosts.browser_python import packages_of
from lessonkit.hosts.config import LessonkitConfig, dialect_of, run_settings
from lessonkit.judge.verdict import judge
from lessonkit.model import Failure, Page, Verdict
from lessonkit.parse.reader import Manner, Reader
from lessonkit.run.installation import fingerprint
from lessonkit.run.scheduler import Scheduler

Editor = Callable[[str, File], str]  # what other plugins make of a page's text


def unedited(text: str, file: File) -> str:
    return text


class Project:
    def __init__(self, own: LessonkitConfig, config: MkDocsConfig) -> None:
        self.own, self.config, self.settings = own, config, run_settings(own, config)
        root, self.docs_dir = self.settings.root, Path(config.docs_dir).resolve()
        self.cache = Cache(self.settings.cache_dir, fingerprint(root, self.settings.cache_dir))
        self.reader = Reader(root, self.docs_dir, dialect_of(own, config), self.cache)
        self._excluded = GitIgnoreSpec.from_lines(own.exclude)
        if own.defaults == "markdown-exec":  # which offers this to blocks
            os.environ["MKDOCS_CONFIG_DIR"] = str(root)

    def read(self, file: File, edit: Editor = unedited) -> Page:
        path = Path(os.path.relpath(self.docs_dir / file.src_uri, self.settings.root)).as_posix()
        try:
            source = re.sub("\r\n?", "\n", file.content_string)
        except FileNotFoundError:  # another plugin supplies its text
            source = ""
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return Page(path, "", failures=[Failure(line, "this is not UTF-8 text: save the file as UTF-8")])
        manner = Manner(self.own.strict, self.own.execute and not self._excluded.match_file(file.src_uri))
        page = self.reader.notebook(path, source, manner) if is_notebook(file) else None
        page = page or self._read_markdown(path, source, manner, lambda text: edit(text, file))
        if any(block.options.keys() & {"try", "exercise"} for block in page.blocks):
            page.packages = packages_of(self.own, self.settings.root, self.docs_dir, self.cache)
        return page

    def _read_markdown(self, path: str, source: str, manner: Manner, edit: Callable[[str], str]) -> Page:
        text, front_matter = meta.get_data(source)
        first_line = source.count("\n") - text.count("\n") + 1
        download = {"notebook": front_matter["notebook"] is True} if "notebook" in front_matter else {}
        try:
            manner = manner.under(download).under(front_matter.get("lessonkit"))
        except ValueError as error:
            return Page(path, "", failures=[Failure(1, str(error))])
        return self.reader.markdown(path, text, first_line, manner, re.sub("\r\n?", "\n", edit(text)))

    def with_sources(self, pages: list[Page]) -> list[Page]:
        """Some of the site's pages, and then those whose results they read."""
        pages = list(pages)
        for page in pages:  # which grows
            for path in (self.settings.root / source for source in page.sources):
                if path.is_file() and not any(self.settings.root / each.path == path for each in pages):
                    pages.append(self.read(self.file_at(path)))
        return pages

    def file_at(self, path: Path) -> File:
        """It need not be in the site."""
        return File(os.path.relpath(path, self.docs_dir), str(self.docs_dir), "", True)

    def check(self, pages: list[Page]) -> list[Verdict]:
        scheduler = Scheduler(self.settings, self.cache)
        try:
            results = scheduler.run(pages)
        finally:
            scheduler.close()
        self.cache.prune()
        return [judge(page, run) for page, run in results]


def is_notebook(file: File) -> bool:
    return file.src_uri.endswith(".ipynb")


def lesson_files(files: Files, drafts: bool = False) -> list[File]:
    wanted = (file for file in files if file.is_documentation_page() or is_notebook(file))
    return [file for file in wanted if (file.inclusion.is_in_serve() if drafts else file.inclusion.is_included())]
