"""An MkDocs site as pages to parse, run and judge. The plugin and `lessonkit check` both come through here."""

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, set_exclusions
from mkdocs.utils import get_relative_url, meta

from lessonkit.common.cache import Cache, Memo
from lessonkit.hosts.config import LessonkitConfig, dialect_of, run_settings
from lessonkit.judge.verdict import judge
from lessonkit.model import Failure, Page, Verdict
from lessonkit.parse.reader import Reader
from lessonkit.render.view import View
from lessonkit.run.installation import fingerprint
from lessonkit.run.scheduler import Scheduler


class NotebookFile(File):
    def is_documentation_page(self) -> bool:
        return True


class Project:
    def __init__(self, own: LessonkitConfig, config: MkDocsConfig) -> None:
        self.config, self.settings = config, run_settings(own, config)
        self.docs_dir = Path(config.docs_dir).resolve()
        self.cache = Cache(self.settings.cache_dir, fingerprint(self.settings.root, self.settings.cache_dir))
        self.reader = Reader(self.settings.root, dialect_of(config), self.cache, own.strict)

    def read(self, file: File) -> Page:
        path = Path(os.path.relpath(self.docs_dir / file.src_uri, self.settings.root)).as_posix()
        try:
            source = re.sub("\r\n?", "\n", file.content_string)
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            return Page(path, "", failures=[Failure(line, "this is not UTF-8 text: save the file as UTF-8")])
        if is_notebook(file):
            return self.reader.notebook(path, source)
        text, front_matter = meta.get_data(source)
        first_line = source.count("\n") - text.count("\n") + 1
        return self.reader.markdown(path, text, first_line, front_matter.get("notebook"), front_matter.get("lessonkit"))

    def with_sources(self, files: Iterable[File]) -> list[Page]:
        """Some of the site's pages, and then those whose results they read."""
        pages = [self.read(file) for file in files]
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

    def view(self, verdict: Verdict, file: File) -> View:
        memo = Memo(self.cache, verdict.page.path, self.reader.dialect_key)
        return View(verdict, file.src_uri, file.url, partial(get_relative_url, other=file.url), memo)

    def as_page(self, file: File) -> File:
        where = file.src_uri, file.src_dir, self.config.site_dir, self.config.use_directory_urls
        return NotebookFile(*where, inclusion=file.inclusion) if is_notebook(file) else file

    def add_written(self, files: Files, verdicts: list[Verdict]) -> None:
        """MkDocs listed `docs/` before the pages ran, and they may have made or removed files there."""
        for path in {self.settings.root / path for verdict in verdicts for path in verdict.run.written}:
            if path.is_relative_to(self.docs_dir):
                uri = path.relative_to(self.docs_dir).as_posix()
                known = files.get_file_from_path(uri)
                if known and not path.is_file():
                    files.remove(known)
                elif path.is_file() and not known:
                    files.append(File(uri, self.config.docs_dir, self.config.site_dir, self.config.use_directory_urls))
        set_exclusions(files, self.config)


def is_notebook(file: File) -> bool:
    return file.src_uri.endswith(".ipynb")


def lesson_files(files: Files, drafts: bool = False) -> list[File]:
    wanted = (file for file in files if file.is_documentation_page() or is_notebook(file))
    return [file for file in wanted if (file.inclusion.is_in_serve() if drafts else file.inclusion.is_included())]
