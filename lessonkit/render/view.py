"""One page as a reader gets it: its Markdown with a slot for each block and span, and the HTML for each slot."""

import json
import posixpath
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from pathlib import PurePosixPath
from urllib.parse import quote

from markdown import Markdown

from lessonkit.common.cache import Memo
from lessonkit.common.dependencies import digest
from lessonkit.common.protocol import encode
from lessonkit.common.tags import Edit, edited, tag
from lessonkit.model import CHARTS, Block, Exercise, Output, Span, Verdict
from lessonkit.render import source
from lessonkit.render.cells import code_cell
from lessonkit.render.charts import chart
from lessonkit.render.notes import Notes
from lessonkit.render.outputs import as_html
from lessonkit.render.search import unindexed
from lessonkit.render.teaching import exercise_aids, with_controls

ASSETS = "assets/lessonkit"
# In Jupyter, a file that HTML names is found from the notebook's folder. Code spans are matched to be passed over.
_RELATIVE = re.compile(r"""(`+).+?\1|<(?:img|video|audio|source)\b[^>]*?\ssrc=["']?(?![a-z]+:|[/#])([^"'>\s]+)""")


class View:
    """`uri` is the page's source in the site, and `url` its address. `link` gives another address from there.

    `publish` adds a figure, or the like, to the site.
    """

    def __init__(
        self,
        verdict: Verdict,
        uri: str,
        url: str,
        link: Callable[[str], str],
        memo: Memo,
        publish: Callable[[str, bytes], None],
    ) -> None:
        self.verdict, self.page, self.uri, self.url, self.link = verdict, verdict.page, uri, url, link
        self.memo, self.notes = memo, Notes(verdict)
        self.html = ""  # once the host has converted it
        self.notebook_uri = PurePosixPath(uri).with_suffix(".ipynb").as_posix()
        self.key_uri = PurePosixPath(uri).with_suffix(".key.ipynb").as_posix()  # for a page that sets tasks
        self.has_notebook, self._publish = verdict.has_notebook, publish
        claims = [span for span in self.page.spans if span.kind in ("check", "given")]
        self.anchors = {span.end: f"claim-{number}" for number, span in enumerate(claims, 1)}

    def markdown(self, first_slot: int) -> str:
        edits: list[Edit] = [
            (block.start, block.end, f'```lessonkit n="{tag(first_slot + number)}"\n{block.prefix}```')
            for number, block in enumerate(self.page.blocks)
        ]
        for number, span in enumerate(self.page.spans):
            opening, closing = tag(first_slot + 2 * number), tag(first_slot + 2 * number + 1)
            if span.kind == "python":
                edits.append((span.start, span.end, opening))
            else:
                edits += [(span.start, span.start + 1, opening), (span.code_start - 1, span.end, closing)]
        for match in _RELATIVE.finditer(self.page.text) if self.page.is_notebook else ():
            if match[2] and not any(start < match.start() < end for start, end in self.page.listings):
                edits.append((*match.span(2), self.link(posixpath.join(posixpath.dirname(quote(self.uri)), match[2]))))
        return edited(self.page.text, edits)

    def opening(self, span: Span) -> str:
        if span.kind == "choice":
            return f'<span class="lk-choice"{" data-right" * (self.verdict.outcome(span).result is True)}>'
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

        options = block.options
        usual_prefix = f"{options['id']}-" if options.get("id") else None if self.page.like_markdown_exec else ""

        def convert(text: str) -> str:
            generated.append(
                source.converted(text, md, options.get("idprefix", usual_prefix), "updatetoc" not in options)
            )
            return generated[-1]

        def show_one(output: Output) -> str:
            if output.kind == "frames":
                return with_controls(output, show, self._add_file)
            if output.media in CHARTS and not self.verdict.by_node.get(block.end):
                return chart(output, options.get("alt", ""), self._add_file, self.link(f"{ASSETS}/charts.js"))
            return as_html(output, options, self._add_file, convert, partial(self.memo.get, source.listing))

        def show(outputs: list[Output]) -> str:
            return "".join(map(show_one, outputs))

        if self.page.like_markdown_exec and block.language == "pycon":  # whose typed results were not checked
            block = replace(block, code="\n".join(re.findall(r"(?m)^(?:>>>|\.\.\.) .*", block.code)))
        if options.get("source") == "console" and not self.failures(block):
            printed = "".join(output.forms.get("text/plain", "") for output in self.verdict.outputs(block))
            together = replace(block, code=f"{block.code}\n{printed}".rstrip())
            return f'<div class="lk-block" id="code-{number}">{source.framed(together, number, "", self.memo)}</div>'
        shown = show(self.verdict.outputs(block))
        if block.exercise:
            return self._exercise(number, block.exercise, shown, md)
        if generated == [shown] and block.hidden:
            return generated[0]  # as it stands, so that markdown-exec can put its headings in the table of contents
        shown += self.failures(block)
        if block.runs and block.end not in self.verdict.outcomes and not self.verdict.run.finished:
            shown = '<p class="lk-waiting">Running…</p>'
        if shown:
            shown = f'<div class="lk-output">{shown}</div>'
            shown = shown if generated or "html" in block.options else unindexed(shown)
        if block.line in self.page.cells and block.options.keys() <= {"exec", "alt", "raises", "output"}:
            return f'<div id="code-{number}"></div>{code_cell(block.code, shown)}'
        framed = source.framed(block, number, shown, self.memo)
        return f'<div class="lk-block" id="code-{number}">{self._with_button(block, framed)}</div>'

    def _exercise(self, number: int, exercise: Exercise, shown: str, md: Markdown) -> str:
        block = self.page.blocks[number]

        def framed(code: str, output: str) -> str:
            return source.framed(replace(block, code=code), number, output, self.memo)

        solution = framed(exercise.solution, shown and f'<div class="lk-output">{shown}</div>')
        hints = [source.converted(hint, md) for hint in exercise.hints]
        aids = exercise_aids(hints, self._add_file(".json", encode(solution)))
        task = self._with_button(block, framed(exercise.starter, ""))
        if self.has_notebook and not self.verdict.outcome(block).payload:
            link = (
                f'<a class="lk-notebook" href="{self.link(quote(self.notebook_uri))}" download>this page’s notebook</a>'
            )
            task += unindexed(
                f'<p class="lk-elsewhere">This needs more than a browser has. Do it in {link}, which has its tests.</p>'
            )
        return f'<div class="lk-block lk-exercise" id="code-{number}">{task}{self.failures(block)}{aids}</div>'

    def _with_button(self, block: Block, html: str) -> str:
        """For a block that runs in the browser. Its payload is a file of its own, fetched only when it is opened."""
        if not (payload := self.verdict.outcome(block).payload):
            return html
        code, tests = (block.exercise.starter, block.exercise.tests) if block.exercise else (block.code, None)
        url, assets = (
            self._add_file(".json", encode(vars(payload) | {"tests": tests})),
            escape(self.link(f"{ASSETS}/try")),
        )
        data = f'data-code="{escape(json.dumps(code))}" data-payload="{escape(url)}"'
        return (
            f'<div class="lk-try" {data} data-alt="{_attribute(block.options.get("alt", ""))}">'
            f'<link rel="stylesheet" href="{assets}/try.css">{html}'
            f'<script type="module" src="{assets}/try.js"></script></div>'
        )

    def _add_file(self, suffix: str, content: bytes) -> str:
        self._publish(uri := f"{ASSETS}/made/{digest(content)[:16]}{suffix}", content)
        return self.link(uri)


def _attribute(text: str) -> str:
    return escape(text).replace("\n", "&#10;")
