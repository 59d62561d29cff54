"""What is particular to Zensical: its settings, its cache and its links."""

import posixpath
import re
from html import escape
from pathlib import Path
from typing import Any

from markdown import Markdown
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException, PluginError
from mkdocs.plugins import BasePlugin, PluginCollection
from mkdocs.structure.pages import Page
from pathspec import GitIgnoreSpec
from pymdownx.snippets import SnippetMissingError

from lessonkit.parse.origins import with_snippets_of


def read_config(file: str) -> MkDocsConfig:
    try:
        from zensical.config import parse_config
    except ImportError:
        raise MkDocsException(f"reading {file} needs Zensical: pip install zensical") from None
    return as_mkdocs(parse_config(str(Path(file).resolve())))


def as_mkdocs(host: dict[str, Any]) -> MkDocsConfig:
    """Those of its settings that lessonkit reads. The two share their Markdown extensions' options."""
    root = Path(host["root_dir"])
    config = MkDocsConfig(config_file_path=str(root / "mkdocs.yml"))
    config.docs_dir, config.site_dir = str(root / host["docs_dir"]), str(root / host["site_dir"])
    config.markdown_extensions, config["mdx_configs"] = list(host["markdown_extensions"]), host["mdx_configs"]
    for name in ("site_url", "use_directory_urls", "extra_javascript"):
        config[name] = host[name]
    for name in ("exclude_docs", "draft_docs", "not_in_nav"):
        config[name] = GitIgnoreSpec.from_lines((host.get(name) or "").splitlines())
    config.plugins = PluginCollection()
    for name in ("include-markdown", "macros"):
        if (extension := f"zensical.extensions.{name.replace('-', '_')}") in config.markdown_extensions:
            config.plugins[name] = _AsPlugin(extension, host)
    return config


class _AsPlugin(BasePlugin):
    """One of the extensions that Zensical has in place of a plugin, so that we can ask what it will make of a page."""

    def __init__(self, extension: str, host: dict[str, Any]) -> None:
        self._extension, self._host = extension, host

    def on_page_markdown(self, markdown: str, /, *, page: Page, **_: Any) -> str:
        from zensical.extensions import context

        theirs = context.Page(page.url, page.file.src_uri, meta=dict(page.meta))
        extensions: list = [context.ContextExtension(page=theirs, config=self._host), self._extension]
        md = Markdown(extensions=extensions, extension_configs=self._host["mdx_configs"])
        lines = md.preprocessors[self._extension.rpartition(".")[2]].run(markdown.split("\n"))
        return with_includes(md, "\n".join(lines))


def with_includes(md: Markdown, text: str) -> str:
    """Zensical turns include-markdown's tags into snippets, and only its own reader follows the tags in those."""
    try:
        return with_snippets_of(md, text) if "include_markdown" in md.preprocessors else text
    except SnippetMissingError as error:
        context: Any = md.preprocessors["rendering_context"]
        raise PluginError(f"{context.page.path}: {error}") from None


def keep_out_of_cache(page: Any) -> None:
    """Zensical would publish a stored page whose data has changed, without so much as importing lessonkit.

    It has no switch for that. But it takes an entry that it cannot read back for a miss, and it reads JSON only to a
    depth of 128. Unlike deleting the entry afterwards, this also holds if the build is killed.
    """
    nested: list = []
    for _ in range(128):
        nested = [nested]
    page.meta["lessonkit_uncached"] = nested


def relinked(html: str, links: set[str], uri: str, url: str) -> str:
    """Zensical takes every `src` and `href` to start from the page's source, and ours start from its address."""
    if not links or posixpath.dirname(uri).count("/") + bool(posixpath.dirname(uri)) == url.count("/"):
        return html
    ours = "|".join(re.escape(escape(link).removeprefix("../")) for link in links if link.startswith("../"))
    return re.sub(rf'(\s(?:src|srcset|href)=")\.\./(?={ours})', r"\1", html)
