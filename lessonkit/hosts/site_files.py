"""What one build of the site holds between MkDocs's events: a View of each page, and the files made from them."""

import json
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page
from mkdocs.structure.toc import AnchorLink
from mkdocs.utils import get_relative_url

from lessonkit import render
from lessonkit.hosts.config import LessonkitConfig, root_of, typesets_its_own_maths
from lessonkit.render import cells, download, footer, ledger, outputs
from lessonkit.render.view import ASSETS, View


class SiteFiles:
    def __init__(self, views: list[View], files: Files, config: MkDocsConfig, settings: LessonkitConfig) -> None:
        self.views = {view.uri: view for view in views}
        self.files, self.config, self.settings = files, config, settings
        self._copy(ASSETS, _files_under(Path(render.__file__).with_name("assets")))
        self._add_runtime(_files_under(root_of(config) / settings.runtime_dir))
        self.ledger = files.get_file_from_path(settings.ledger)
        if not self.ledger and any(view.anchors for view in views):
            apart = InclusionLevel.NOT_IN_NAV
            self.ledger = File.generated(config, settings.ledger, content=ledger.INTRODUCTION, inclusion=apart)
            files.append(self.ledger)

    def finish(self, page: Page, html: str) -> str:
        html = html if typesets_its_own_maths(self.config) else outputs.typeset(html)
        if not (view := self.views.get(page.file.src_uri)):
            return html
        if view.page.cells:
            html = cells.laid_out(html, view.memo)
        view.html = html
        view.memo.save()
        for uri, content in view.files.items():
            self._add(uri, content)
        return (
            html
            + footer.footer(view, self.ledger.url if self.ledger else None)
            + footer.status(view)
            + footer.scripts(view, html)
        )

    def gather(self, order: list[Page]) -> None:
        """Make what needs every page to have been read: the ledger, with their titles, and the notebooks."""
        self._add("claims.json", ledger.claims_json(list(self.views.values())))
        rank = {page.file.src_uri: number for number, page in enumerate(order)}
        views = sorted(self.views.values(), key=lambda view: rank.get(view.uri, len(rank)))
        if self.ledger and (page := self.ledger.page) and page.content is not None:
            titles = {file.src_uri: str(file.page.title) for file in self.files if file.page}
            html, sections = ledger.listing(views, titles, partial(get_relative_url, other=page.url))
            page.content += html
            contents = next((heading.children for heading in page.toc), [])
            contents += [AnchorLink(title, anchor, 2) for anchor, title in sections.items()]
        for view in views:
            if view.has_notebook:
                self._add_notebooks(view)

    def _add_notebooks(self, view: View) -> None:
        root = self.config.site_url or "../" * view.notebook_uri.count("/") or "./"
        beginning = download.Beginning(self.settings.install, self.settings.setup, root)
        notebook = partial(download.notebook, view, beginning, partial(self._locate, view))
        self._add(view.notebook_uri, notebook(), even_if_taken=view.notebook_uri == view.uri)
        if view.page.sets_tasks:
            self._add(view.key_uri, notebook(key=True))

    def _locate(self, view: View, uri: str) -> tuple[str, str]:
        file, other = self.files.get_file_from_path(uri), self.views.get(uri)
        url = file.url if file else quote(uri)
        if self.config.site_url:
            return (urljoin(self.config.site_url, url),) * 2
        on_disk = other.notebook_uri if other and other.has_notebook else file.dest_uri if file else uri
        return get_relative_url(quote(on_disk), view.notebook_uri), get_relative_url(url, view.notebook_uri)

    def _add_runtime(self, found: dict[str, Path]) -> None:
        """The browser's Python, if there is one, and a module that tells the page's scripts what they can load."""
        where: dict[str, Any] = {"pyodide": None, "bytes": 0, "editor": None}  # addresses start at the site's root
        if url := self.settings.pyodide_url:
            where["pyodide"] = url.removesuffix("pyodide.js").removesuffix("pyodide.mjs").rstrip("/") + "/"
            found = {name: path for name, path in found.items() if not name.startswith("pyodide/")}
        elif "pyodide/pyodide.mjs" in found:
            where["pyodide"] = f"{ASSETS}/runtime/pyodide/"
            where["bytes"] = sum(p.stat().st_size for p in found.values() if p.suffix in {".wasm", ".zip", ".whl"})
        if "codemirror.js" in found:
            where["editor"] = f"{ASSETS}/runtime/codemirror.js"
        self._copy(f"{ASSETS}/runtime", found)
        self._add(f"{ASSETS}/try/where.js", f"export default {json.dumps(where)};\n")

    def _copy(self, folder: str, found: dict[str, Path]) -> None:
        for name, path in found.items():
            self.files.append(File.generated(self.config, f"{folder}/{name}", abs_src_path=str(path)))

    def _add(self, uri: str, content: str | bytes, even_if_taken: bool = False) -> None:
        if even_if_taken or uri not in self.files.src_uris:
            file = File.generated(self.config, f"{uri}.download" if even_if_taken else uri, content=content)
            file.dest_uri = uri
            self.files.append(file)


def _files_under(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path for path in paths}
