"""The Markdown extension that fills a View's slots while the host converts the page."""

import re
from html import escape
from typing import Any
from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.inlinepatterns import InlineProcessor
from markdown.util import AtomicString
from pymdownx.superfences import SuperFencesException

from lessonkit.common.tags import TAG, number_of
from lessonkit.model import FOR_ANY_FENCE, LANGUAGES, OFF
from lessonkit.render.view import View


class Slots(Extension):
    view: View | None = None  # of the page being converted

    def extendMarkdown(self, md: Markdown) -> None:
        md.inlinePatterns.register(_Spans(self, md), "lessonkit", 200)

    def fences(self) -> list[dict[str, Any]]:
        """SuperFences entries: for the slots of blocks, and for blocks that arrive too late to be run."""

        def accept(language: str, inputs: dict[str, str], options: dict[str, str], *_: Any) -> bool:
            options.update(inputs)
            return "n" in inputs and self.view is not None

        def fill(source: str, language: str, _: str, options: dict[str, str], md: Markdown, **kwargs: Any) -> str:
            assert self.view
            try:
                return self.view.block(int(options["n"]), md)
            except Exception as error:  # SuperFences would swallow any other kind
                raise SuperFencesException(f"lessonkit cannot show a block: {error!r}") from error

        def is_late(language: str, inputs: dict[str, str], *_: Any) -> bool:
            _drop_idle_options(inputs)
            return "exec" in inputs

        def expose(source: str, *_: Any, **kwargs: Any) -> str:  # as prose, where the last check of the page finds it
            return f'<p>exec="on" {escape(" ".join(source.split()))}</p>'

        late = [(language, is_late, expose) for language in LANGUAGES]
        fences = [*late, ("lessonkit", accept, fill)]
        return [{"name": name, "class": "", "validator": test, "format": show} for name, test, show in fences]


def _drop_idle_options(inputs: dict[str, str]) -> None:
    """A block that does not run goes on to SuperFences, which would choke on our options or another tool's."""
    if inputs.get("exec", "off").lower() in OFF:
        for name in inputs.keys() - FOR_ANY_FENCE:
            del inputs[name]


class _Spans(InlineProcessor):
    def __init__(self, slots: Slots, md: Markdown) -> None:
        super().__init__(TAG.pattern, md)
        self.slots = slots

    def handleMatch(self, match: re.Match[str], data: str) -> tuple[Element | str, int, int]:  # type: ignore[override]
        view = self.slots.view
        assert view
        number, closing = divmod(number_of(match), 2)
        span = view.page.spans[number]
        if span.kind == "python" and not view.failures(span):
            value = Element("span", {"class": "lk-number"})
            value.text = AtomicString(view.verdict.outcome(span).text.replace("&", "&amp;").replace("\x02", ""))
            return value, *match.span()
        html = view.failures(span)
        if span.kind != "python":
            html = f"</span>{html}" if closing else view.opening(span)
        return self.md.htmlStash.store(html), *match.span()
