"""One page as a reader gets it: its Markdown with a slot for each block and span, and the HTML for each slot."""

import json
from collections.abc import Callable
from html import escape
from pathlib import PurePosixPath

from markdown import Markdown

from lessonkit.common.cache import Memo
from lessonkit.common.dependencies import digest
from lessonkit.common.protocol import encode
from lessonkit.common.tags import Edit, edited, tag
from lessonkit.model import Block, Span, Verdict
from lessonkit.render import source
from lessonkit.render.cells import code_cell
from lessonkit.render.notes import Notes
from lessonkit.render.outputs import as_html
from lessonkit.render.search import unindexed

ASSETS = "assets/lessonkit"


class View:
    """`uri` is the page's source in the site, and `url` its address. `link` gives another address from there."""

    def __init__(self, verdict: Verdict, uri: str, url: str, link: Callable[[str], str], memo: Memo) -> None:
        self.verdict, self.page, self.uri, self.url, self.link = verdict, verdict.page, uri, url, link
        self.memo, self.notes = memo, Notes(verdict)
        self.html = ""  # once the host has converted it
        self.notebook_uri = PurePosixPath(uri).with_suffix(".ipynb").as_posix()
        self.files: dict[str, bytes] = {}  # figures and the like, by their place in the site
        claims = [span for span in self.page.spans if span.kind != "python"]
        self.anchors = {span.end: f"claim-{number}" for number, span in enumerate(claims, 1)}

    @property
    def has_notebook(self) -> bool:
        """A notebook would publish hidden code, so then the author has to ask for one."""
        page, finished = self.page, self.verdict.run.finished and not self.verdict.failures
        wanted = not any(block.hidden for block in page.blocks) if page.notebook is None else page.notebook
        return bool(wanted and finished and page.steps and page.blocks)

    def markdown(self) -> str:
        edits: list[Edit] = [
            (block.start, block.end, f'```lessonkit n="{number}"\n{block.prefix}```')
            for number, block in enumerate(self.page.blocks)
        ]
        for number, span in enumerate(self.page.spans):
            if span.kind == "python":
                edits.append((span.start, span.end, tag(2 * number)))
            else:
                edits.append((span.start, span.start + 1, tag(2 * number)))
                edits.append((span.code_start - 1, span.end, tag(2 * number + 1)))
        return edited(self.page.text, edits)

    def opening(self, span: Span) -> str:
        if span.kind == "given":
            return f'<span class="lk-given" id="{self.anchors[span.end]}">'
        failures = self.verdict.by_node.get(span.end)
        state = "lk-waiting" if failures is None else "lk-false" if failures else "lk-true"
        found = "\n".join(self.notes.sentences(span)).replace("`", "")  # for a reader without JavaScript
        texts = {"expression": span.expression, "found": found, "note": self.notes.html(span)}
        data = " ".join(f'data-{name}="{_attribute(text)}"' for name, text in texts.items())
        return f'<span class="lk-claim {state}" id="{self.anchors[span.end]}" tabindex="0" {data}>'

    def failures(self, node: Block | Span) -> str:
        reports = map(self.page.report, self.verdict.by_node.get(node.end, []))
        return "".join(f'<samp class="lk-failure" id="failure-{node.end}">{escape(text)}</samp>' for text in reports)

    def block(self, number: int, md: Markdown) -> str:
        block = self.page.blocks[number]
        generated: list[str] = []

        def convert(text: str) -> str:
            generated.append(source.converted(text, md))
            return generated[-1]

        shown = "".join(as_html(each, block.options, self._add_file, convert) for each in self.verdict.outputs(block))
        if generated == [shown] and block.hidden:
            return generated[0]  # as it stands, so that markdown-exec can put its headings in the table of contents
        shown += self.failures(block)
        if block.runs and block.end not in self.verdict.outcomes and not self.verdict.run.finished:
            shown = '<p class="lk-waiting">Running…</p>'
        if shown:
            shown = f'<div class="lk-output">{shown}</div>'
            shown = shown if generated or "html" in block.options else unindexed(shown)
        if block.line in self.page.cells and block.options.keys() <= {"exec", "alt", "raises"}:
            return f'<div id="code-{number}"></div>{code_cell(block.code, shown)}'
        framed = source.framed(block, number, shown, self.memo)
        return f'<div class="lk-block" id="code-{number}">{self._with_button(block, framed)}</div>'

    def _with_button(self, block: Block, html: str) -> str:
        """For a Try it block. Its payload is a file of its own, fetched only when the button is pressed."""
        if not (payload := self.verdict.outcome(block).payload):
            return html
        url, assets = self._add_file(".json", encode(payload)), escape(self.link(f"{ASSETS}/try"))
        return (
            f'<div class="lk-try" data-code="{escape(json.dumps(block.code))}" data-payload="{escape(url)}">'
            f'<link rel="stylesheet" href="{assets}/try.css">{html}'
            f'<script type="module" src="{assets}/try.js"></script></div>'
        )

    def _add_file(self, suffix: str, content: bytes) -> str:
        self.files[uri := f"{ASSETS}/made/{digest(content)[:16]}{suffix}"] = content
        return self.link(uri)


def _attribute(text: str) -> str:
    return escape(text).replace("\n", "&#10;")
