"""Other MkDocs plugins that rewrite a page's text: keeping them off its code, and hearing from them early."""

import re
from collections.abc import Collection

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from lessonkit.common.tags import edited
from lessonkit.hosts.project import Editor
from lessonkit.parse.candidates import Candidates, Inline

_BRACE = "\ufdd2"
_TEMPLATE = re.compile(r"\{(?=[{%#])")


def shielded(text: str) -> str:
    """To a template engine, an f-string's `{{` or a dict of sets would be something to fill in."""
    if not _TEMPLATE.search(text):
        return text
    ends = [
        (ours.start, ours.end if isinstance(ours, Inline) else (ours.body(text) or ("", ours.start))[1])
        for ours in Candidates(text, ()).by_tag.values()
    ]
    return edited(text, [(start, end, _TEMPLATE.sub(_BRACE, text[start:end])) for start, end in ends])


def unshielded(text: str) -> str:
    return text.replace(_BRACE, "{")


def edits_of(names: Collection[str], config: MkDocsConfig, shields: bool) -> Editor:
    """What the named plugins, where the site has them, will make of a page."""

    def edit(text: str, file: File) -> str:
        for name in (name for name in names if name in config.plugins and _TEMPLATE.search(text)):
            (page := Page(None, file, config)).read_source(config)
            file.page = None  # which MkDocs will make for itself
            text = shielded(text) if shields and name == "macros" else text
            text = config.plugins[name].on_page_markdown(text, page=page, config=config, files=Files([file])) or text
        return unshielded(text)

    return edit
