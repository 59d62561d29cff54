"""The Markdown extension that fills the slots of Views, whenever and wherever a host converts their text.

A slot's number says which page it is from, since a blog converts a post again for each list that shows its excerpt.
"""

import re
from collections.abc import Callable
from html import escape
from typing import Any
from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.postprocessors import Postprocessor
from markdown.preprocessors import Preprocessor
from markdown.util import AtomicString
from pymdownx.superfences import SuperFencesException

from lessonkit.common.tags import TAG, number_of, numbers_in
from lessonkit.model import FOR_ANY_FENCE, LANGUAGES, OFF
from lessonkit.render.outputs import typeset
from lessonkit.render.view import View

_PER_PAGE = 10**7


class Slots(Extension):
    """`shown_at` gives a view as it is at the address of the page being converted."""

    def __init__(self, shown_at: Callable[[View, Markdown], View], typesets: bool, refuses_late_blocks: bool) -> None:
        self.shown_at, self.typesets, self.refuses_late_blocks = shown_at, typesets, refuses_late_blocks
        self._views: list[View] = []

    def markdown(self, view: View) -> str:
        self._views.append(view)
        return view.markdown(first_slot=_PER_PAGE * (len(self._views) - 1))

    def find(self, slot: int, md: Markdown) -> tuple[View, int]:
        page, number = divmod(slot, _PER_PAGE)
        return self.shown_at(self._views[page], md), number

    def extendMarkdown(self, md: Markdown) -> None:
        md.preprocessors.register(_Fences(self, md), "lessonkit-fences", 31.5)  # before SuperFences looks at any
        md.inlinePatterns.register(_Spans(self, md), "lessonkit", 200)
        if self.typesets:
            md.postprocessors.register(_Maths(md), "lessonkit-maths", 1)


class _Fences(Preprocessor):
    """Tells SuperFences of the slots of blocks, and of blocks that arrive too late to be run."""

    def __init__(self, slots: Slots, md: Markdown) -> None:
        super().__init__(md)
        self.slots = slots

    def run(self, lines: list[str]) -> list[str]:
        fences = self.md.preprocessors["fenced_code_block"].extension  # type: ignore[attr-defined]
        if not any(fence["name"] == "lessonkit" for fence in fences.superfences):
            for language in LANGUAGES:
                fences.extend_super_fences(language, self.expose, self.is_late, None)
            fences.extend_super_fences("lessonkit", self.fill, self.is_a_slot, None)
        return lines

    def is_a_slot(self, language: str, inputs: dict[str, str], options: dict[str, str], *_: Any, **__: Any) -> bool:
        options.update(inputs)
        return bool(TAG.fullmatch(inputs.get("n", "")))

    def fill(self, options: dict[str, str], md: Markdown, **_: Any) -> str:
        try:
            view, number = self.slots.find(numbers_in(options["n"])[0], md)
            return view.block(number, md)
        except Exception as error:  # SuperFences would swallow any other kind
            raise SuperFencesException(f"lessonkit cannot show a block: {error!r}") from error

    def is_late(self, language: str, inputs: dict[str, str], *_: Any, **__: Any) -> bool:
        if inputs.get("exec", "off").lower() in OFF:  # SuperFences would choke on our options, or another tool's
            for name in inputs.keys() - FOR_ANY_FENCE:
                del inputs[name]
        return "exec" in inputs and self.slots.refuses_late_blocks

    def expose(self, src: str, **_: Any) -> str:
        """As prose, where the last check of the page finds it."""
        return f'<p>exec="on" {escape(" ".join(src.split()))}</p>'


class _Spans(InlineProcessor):
    def __init__(self, slots: Slots, md: Markdown) -> None:
        super().__init__(TAG.pattern, md)
        self.slots = slots

    def handleMatch(self, match: re.Match[str], data: str) -> tuple[Element | str, int, int]:  # type: ignore[override]
        view, number = self.slots.find(number_of(match), self.md)
        number, closing = divmod(number, 2)
        span = view.page.spans[number]
        if span.kind == "python" and not view.failures(span):
            value = Element("span", {"class": "lk-number"})
            value.text = AtomicString(view.verdict.outcome(span).text.replace("&", "&amp;").replace("\x02", ""))
            return value, *match.span()
        html = view.failures(span)
        if span.kind != "python":
            html = f"</span>{html}" if closing else view.opening(span)
        return self.md.htmlStash.store(html), *match.span()


class _Maths(Postprocessor):
    def run(self, text: str) -> str:
        return typeset(text)
