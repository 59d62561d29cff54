"""One page as a reader gets it: its Markdown with a slot for each block and span, and the HTML for each slot."""

import json
from collections.abc import Callable
from dataclasses import replace
from html import escape
from pathlib import PurePosixPath
from urllib.parse import quote

from markdown import Markdown

from lessonkit.common.cache import Memo
from lessonkit.common.dependencies import digest
from lessonkit.common.protocol import encode
from lessonkit.common.tags import Edit, edited, tag
from lessonkit.model import Block, Exercise, Output, Span, Verdict
from lessonkit.render import source
from lessonkit.render.cells import code_cell
from lessonkit.render.notes import Notes
from lessonkit.render.outputs import as_html
from lessonkit.render.search import unindexed
from lessonkit.render.teaching import exercise_aids, with_controls

ASSETS = "assets/lessonkit"


class View:
    """`uri` is the page's source in the site, and `url` its address. `link` gives another address from there."""

    def __init__(self, verdict: Verdict, uri: str, url: str, link: Callable[[str], str], memo: Memo) -> None:
        self.verdict, self.page, self.uri, self.url, self.link = verdict, verdict.page, uri, url, link
        self.memo, self.notes = memo, Notes(verdict)
        self.html = ""  # once the host has converted it
        self.notebook_uri = PurePosixPath(uri).with_suffix(".ipynb").as_posix()
        self.key_uri = PurePosixPath(uri).with_suffix(".key.ipynb").as_posix()  # for a page that sets tasks
        self.files: dict[str, bytes] = {}  # figures and the like, by their place in the site
        claims = [span for span in self.page.spans if span.kind in ("check", "given")]
        self.anchors = {span.end: f"claim-{number}" for number, span in enumerate(claims, 1)}

    @property
    def has_notebook(self) -> bool:
        page, finished = self.page, self.verdict.run.finished and not self.verdict.failures
        return bool(page.offers_notebook and finished and page.steps and page.blocks)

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

        def convert(text: str) -> str:
            generated.append(source.converted(text, md))
            return generated[-1]

        def show(outputs: list[Output]) -> str:
            return "".join(
                with_controls(output, show, self._add_file)
                if output.kind == "frames"
                else as_html(output, block.options, self._add_file, convert)
                for output in outputs
            )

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
        if block.line in self.page.cells and block.options.keys() <= {"exec", "alt", "raises"}:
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
        self.files[uri := f"{ASSETS}/made/{digest(content)[:16]}{suffix}"] = content
        return self.link(uri)


def _attribute(text: str) -> str:
    return escape(text).replace("\n", "&#10;")
