"""The files that lessonkit adds to a site. They are written straight to it, so that they need nothing of the host."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote, urljoin

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.utils import get_relative_url

from lessonkit import render
from lessonkit.hosts.browser_python import pyodide_folder
from lessonkit.hosts.config import LessonkitConfig, root_of
from lessonkit.render import download
from lessonkit.render.view import ASSETS, View

STYLES, SCRIPTS = [f"{ASSETS}/lessonkit.css"], [f"{ASSETS}/lessonkit.js", f"{ASSETS}/notes.js"]


class SiteFiles:
    def __init__(self, settings: LessonkitConfig, config: MkDocsConfig) -> None:
        self.settings, self.config = settings, config

    def add(self, uri: str, content: str | bytes) -> None:
        self._place(uri).write_bytes(content.encode() if isinstance(content, str) else content)

    def ledger_url(self, files: Files) -> str | None:
        ledger = files.get_file_from_path(self.settings.ledger)
        return ledger.url if ledger else None

    def add_notebooks(self, view: View, files: Files, has_notebook: Callable[[str], bool]) -> None:
        def locate(uri: str) -> tuple[str, str]:
            file = files.get_file_from_path(uri)
            url = file.url if file else quote(uri)
            if self.config.site_url:
                return (urljoin(self.config.site_url, url),) * 2
            notebook = PurePosixPath(uri).with_suffix(".ipynb").as_posix() if has_notebook(uri) else None
            on_disk = notebook or (file.dest_uri if file else uri)
            return get_relative_url(quote(on_disk), view.notebook_uri), get_relative_url(url, view.notebook_uri)

        root = self.config.site_url or "../" * view.notebook_uri.count("/") or "./"
        beginning = download.Beginning(self.settings.install, self.settings.setup, root)
        notebook = partial(download.notebook, view, beginning, locate)
        if view.notebook_uri == view.uri or view.notebook_uri not in files.src_uris:
            self.add(view.notebook_uri, notebook())
        if view.page.sets_tasks and view.key_uri not in files.src_uris:
            self.add(view.key_uri, notebook(key=True))

    def add_assets(self) -> None:
        """With the browser's Python, if there is one, and a module that tells the page's scripts what they can load."""
        found = _files_under(root_of(self.config) / self.settings.runtime_dir)
        where: dict[str, Any] = {"pyodide": None, "bytes": 0, "editor": None}  # addresses start at the site's root
        if folder := pyodide_folder(self.settings):
            where["pyodide"] = folder
            found = {name: path for name, path in found.items() if not name.startswith("pyodide/")}
        elif "pyodide/pyodide.mjs" in found:
            where["pyodide"] = f"{ASSETS}/runtime/pyodide/"
            at_the_start = (p for p in found.values() if p.suffix in {".wasm", ".zip"} or p.name.startswith("numpy-"))
            where["bytes"] = sum(path.stat().st_size for path in at_the_start)
        if "codemirror.js" in found:
            where["editor"] = f"{ASSETS}/runtime/codemirror.js"
        ours = _files_under(Path(render.__file__).with_name("assets"))
        for name, path in (ours | {f"runtime/{name}": path for name, path in found.items()}).items():
            shutil.copyfile(path, self._place(f"{ASSETS}/{name}"))
        self.add(f"{ASSETS}/try/where.js", f"export default {json.dumps(where)};\n")

    def _place(self, uri: str) -> Path:
        path = Path(self.config.site_dir, uri)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _files_under(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.rglob("[!.]*")) if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path for path in paths}
