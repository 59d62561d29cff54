"""An MkDocs hook that gives Material's search box the course's own worker, `docs/assets/search-worker.js`."""

import re
from pathlib import Path
from typing import Any

import mkdocs.contrib.search
from markdown.extensions.toc import slugify
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

_LUNR = Path(mkdocs.contrib.search.__file__).parent / "templates/search/lunr.js"
_DIALOG = 'data-md-component="search" role="dialog"'
# On every page that has a form named "search", Material fetches the whole index. It needs that only to mark the words
# of a search that led there. It also listens for keys, which pasting and dictating do not press.
_SCRIPT = """<script>{
  const form = document.forms.find;
  if (/[?&]h=/.test(location.search)) form.name = "search";
  form.query.addEventListener("input", () => form.query.dispatchEvent(new Event("keyup")));
}</script>"""


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.append(File.generated(config, "assets/lunr.js", abs_src_path=str(_LUNR)))


@event_priority(50)
def on_page_content(html: str, page: Page, **_: Any) -> str:
    """Give each term of the glossary an address."""
    if page.file.src_uri != "glossary.md":
        return html
    return re.sub("<dt>(.*?)</dt>", lambda term: f'<dt id="{_address(term[1])}">{term[1]}</dt>', html)


def _address(term: str) -> str:
    return slugify(re.sub(r"<[^>]*>|&\w+;", "", term), "-")


def on_post_page(output: str, **_: Any) -> str:
    output = output.replace(_DIALOG, f'{_DIALOG} aria-label="Find in the course"')  # for screen readers
    output = re.sub(
        '(?s)(<form class="md-search__form") name="search"(.*?</form>)', rf'\1 name="find"\2{_SCRIPT}', output
    )
    return re.sub(r"assets/javascripts/workers/search\.\w+\.min\.js", "assets/search-worker.js", output)
