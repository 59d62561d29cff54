"""What is particular to Zensical: its settings, its cache and its links."""

import posixpath
import re
from html import escape
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import MkDocsException
from pathspec import GitIgnoreSpec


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
    return config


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
