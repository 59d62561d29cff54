"""Finds a page's blocks, values and claims, with their true lines.

Only Markdown knows what is a fence, what is quoted and what is a comment. So every candidate is tagged in a throwaway
copy, the copy goes through the site's own converter, and the tags that come out in the right places are the real ones.
"""

import re
from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from markdown import Markdown

from lessonkit.common.maths import to_mathml
from lessonkit.common.tags import RESERVED, TAG, number_of, numbers_in
from lessonkit.model import HOLE, Block, Failure, Page, Span
from lessonkit.parse.candidates import Candidates, Inline
from lessonkit.parse.fences import BadHeader, Fence, listings, read_header
from lessonkit.parse.leftovers import KINDS, MAY_HOLD_SOME, STRAY_HEADER, advice, leftovers
from lessonkit.parse.numbers import find_numbers
from lessonkit.parse.prose import Prose, Words

SNIPPET = re.compile("-+8<-+")
# Code and escaped dollars are matched only to be passed over. A dollar before a number or a value closes nothing.
_FORMULA = re.compile(r"(`+).+?\1|\\\$|(\$(?![\s$])(?:`[^`]*`|[^$`])+?(?<!\s)\$(?![\d`\[])|\\\(.+?\\\))")
_NOT_WORDS = re.compile(r"(`+).+?\1|\$[^\s$][^$]*(?<!\s)\$(?!\d)|\]\([^)]*\)|<[^>]*>|[*_]", re.S)
_IN_MATHS = "a value or claim cannot go inside maths: close the formula before it"


@dataclass
class Dialect:
    """The site's Markdown."""

    extensions: list[Any]
    configs: dict[str, dict[str, Any]]
    delegated: Collection[str] = ()  # languages that markdown-exec's own plugin runs
    typesets: bool = True  # whether the maths is ours to typeset, and so to check
    like_markdown_exec: bool = False


def scan(path: str, text: str, dialect: Dialect, first_line: int = 1) -> Page:
    return _Scan(Page(path, text, first_line, like_markdown_exec=dialect.like_markdown_exec), dialect).page


class _Scan:
    def __init__(self, page: Page, dialect: Dialect) -> None:
        self.page, self.dialect = page, dialect
        self.newlines = [match.end() for match in re.finditer("\n", page.text)]
        if reserved := RESERVED.search(page.text):
            self.fail(reserved.start(), f"U+{ord(reserved[0]):X} is not a character: remove it")
            return
        self.candidates = Candidates(page.text, dialect.delegated)
        if not (self.candidates.by_tag or re.search(rf"\$|\\[(\[]|{MAY_HOLD_SOME.pattern}", page.text)):
            return
        prose, fences, html = self.convert(self.candidates.tagged())
        for number in prose.fences:
            self.read_fence(*fences[number])
        for number, (expression, words) in prose.spans.items():
            self.read_span(self.candidates.inline(number), expression, words)
        self.group_choices(prose)
        self.refuse_strays(prose)
        self.refuse_leftovers(html)
        page.quoted, page.listings = sorted(set(prose.quoted.values())), listings(page.text)
        page.blocks.sort(key=lambda block: block.start)
        page.spans.sort(key=lambda span: span.end)
        self.check_maths(prose)
        if any(block.runs for block in page.blocks) or any(span.kind != "given" for span in page.spans):
            self.refuse_unchecked_numbers(prose)

    def line(self, offset: int) -> int:
        return bisect_right(self.newlines, offset) + self.page.first_line

    def fail(self, offset: int, message: str, stops_page: bool = False) -> None:
        self.page.failures.append(Failure(self.line(offset), message, stops_page))

    def lose(self, fence: Fence, message: str) -> None:
        self.fail(fence.start, message, stops_page=True)

    def find(self, text: str) -> int:
        """The best guess at the place of something that carries no tag."""
        return max(self.page.text.find(text), 0)

    def convert(self, text: str) -> tuple[Prose, list[tuple[str, dict[str, str], str]], str]:
        fences: list[tuple[str, dict[str, str], str]] = []

        def accept(language: str, inputs: dict[str, str], options: dict[str, str], *_: Any) -> bool:
            options.update(inputs)
            return True

        def record(source: str, language: str, _: str, options: dict[str, str], *args: Any, **kwargs: Any) -> str:
            fences.append((language or "", options, source))
            return f'<div><lessonkit-fence n="{len(fences) - 1}"></lessonkit-fence></div>'

        recorder = {"name": "*", "class": "", "validator": accept, "format": record}
        superfences = self.dialect.configs.get("pymdownx.superfences", {}) | {"custom_fences": [recorder]}
        configs = self.dialect.configs | {"pymdownx.superfences": superfences}
        prose = Prose(self.candidates.brackets, self.candidates.live)
        prose.feed(html := Markdown(extensions=self.dialect.extensions, extension_configs=configs).convert(text))
        prose.close()
        return prose, fences, html

    def read_fence(self, language: str, options: dict[str, str], source: str) -> None:
        ours = self.candidates.fence(numbers_in(options["at"])[0]) if TAG.match(options.get("at", "")) else None
        if swallowed := self.candidates.swallowed(source):
            if ours:
                self.lose(ours, f"this fence is not closed before line {self.line(swallowed.start)}")
            else:
                self.lose(swallowed, "this block would not run: a fence above it is not closed")
        elif ours:
            self.read_block(ours, source)
        elif stray := STRAY_HEADER.match(source):
            self.fail(self.find(stray[0].strip()), "this block would not run: put its options on the line of its fence")

    def read_block(self, fence: Fence, converted: str) -> None:
        code, end = fence.body(self.page.text) or ("", 0)
        try:
            header = read_header(fence.header, self.dialect.delegated, code, self.dialect.like_markdown_exec)
        except BadHeader as error:
            return self.lose(fence, str(error))
        assert header is not None  # or it would not have been a candidate
        if not end:
            return self.lose(fence, "this fence is not closed in this file")
        if SNIPPET.search(code):
            code = self.candidates.restored(converted)
        lines = self.line(fence.start), self.line(end - 1)
        self.page.blocks.append(Block(*lines, fence.start, end, fence.prefix, *header, code))

    def read_span(self, inline: Inline, expression: str, words: Words | None) -> None:
        kind, last = inline.kind, inline.end - 1
        if self.is_in_a_formula(inline.start):
            self.fail(last, _IN_MATHS)
        elif kind not in (*KINDS, "choice"):
            self.fail(last, f"unknown `{{{kind}}}` after brackets: use `{{check}} expression` or `{{given}}`")
        elif kind != "python" and not words:
            self.fail(last, f"`{{{kind}}}` needs its words in brackets straight before it: [words]`{{{kind}}}`")
        elif bool(expression) == (kind == "given"):
            self.fail(last, f"`{{{kind}}}` {'takes no' if expression else 'needs an'} expression")
        else:
            expression = re.sub(r"\s*\n\s*", " ", expression)
            span = Span(kind, self.line(last), inline.start, inline.start, inline.end, expression)
            if words and inline.bracket is not None:
                span.start = inline.bracket
                shown, countable = (TAG.sub("", "".join(parts))[1:-1] for parts in (words.shown, words.countable))
                span.words, span.numbers = " ".join(shown.split()), find_numbers(" ".join(countable.split()))
                self.place_numbers(span)
            self.page.spans.append(span)

    def place_numbers(self, span: Span) -> None:
        """Where they stand in the page's text, unless markup runs through one."""
        source = self.page.text[span.start + 1 : span.code_start - 1]
        typed = find_numbers(_NOT_WORDS.sub(lambda match: HOLE * len(match[0]), source))
        if [(n.text, n.digits) for n in typed] == [(n.text, n.digits) for n in span.numbers]:
            for number, found in zip(span.numbers, typed, strict=True):
                number.offset = span.start + 1 + found.start

    def group_choices(self, prose: Prose) -> None:
        loose = {span.code_start: span for span in self.page.spans if span.kind == "choice"}
        for question, items in enumerate(prose.items if loose else (), 1):
            starts = [[self.candidates.inline(number).start for number in item] for item in items]
            choices = [[start for start in item if start in loose] for item in starts]
            if len(choices) > 1 and all(len(item) == 1 for item in choices):
                for (start,) in choices:
                    loose.pop(start).question = question
        for start in loose:
            self.fail(start, "a prediction is a list of two or more items, each of which is one `{choice}`")

    def is_in_a_formula(self, offset: int) -> bool:
        start, end = self.page.text.rfind("\n", 0, offset) + 1, self.page.text.find("\n", offset)
        matches = _FORMULA.finditer(self.page.text, start, end if end >= 0 else len(self.page.text))
        return any(match[2] and match.start() < offset < match.end() for match in matches)

    def refuse_strays(self, prose: Prose) -> None:
        for number in sorted(prose.strays | prose.quoted.keys()):
            candidate = self.candidates.by_tag.get(number)
            if isinstance(candidate, Fence):
                self.lose(candidate, "this block would not run: its fence is not closed, or is wrongly indented")
            elif candidate and number in prose.strays:
                self.fail(candidate.start, f"`{{{candidate.kind}}}` is not read here: this is not inline Markdown")
            elif candidate and number in prose.in_maths:
                self.fail(candidate.start, _IN_MATHS)
            elif candidate and number not in self.candidates.live and self.page.text.endswith("]", 0, candidate.start):
                self.fail(candidate.start, f"`{{{candidate.kind}}}` takes single backticks, straight after its words")

    def refuse_leftovers(self, html: str) -> None:
        done = 0
        for leftover in leftovers(html):
            pattern = re.compile(r"\W+".join(re.findall(r"\w+", leftover)[:6]))
            found = pattern.search(self.page.text, done) or pattern.search(self.page.text)
            self.fail(found.start() if found else 0, advice(leftover), stops_page="exec" in leftover)
            done = found.end() if found else done

    def check_maths(self, prose: Prose) -> None:
        for wrapped in prose.maths if self.dialect.typesets else ():
            try:
                to_mathml(wrapped)
            except ValueError as error:
                self.fail(self.find(wrapped.strip()[2:-2].strip().partition("\n")[0]), str(error))

    def refuse_unchecked_numbers(self, prose: Prose) -> None:
        unchecked = {n.text for n in find_numbers(TAG.sub("", "".join(prose.plain))) if n.is_fine}
        if not unchecked:
            return
        # Tags on numbers can upset link labels, so this second pass only says where they are.
        tagged, offsets = self.candidates.tagged_with_numbers()
        text = "".join(self.convert(tagged)[0].plain)
        places, removed = {}, 0
        for match in TAG.finditer(text):
            places[match.start() - removed] = offsets.get(number_of(match))
            removed += len(match[0])
        found = [
            (n.text, next(filter(None, map(places.get, range(n.start + 1, n.start + len(n.text) + 1))), None))
            for n in find_numbers(TAG.sub("", text))
            if n.text in unchecked
        ]
        for typed, offset in found + [(typed, None) for typed in sorted(unchecked - {text for text, _ in found})]:
            advice = f"make it a claim, [{typed}]`{{check}} expression`, or a value; put a setting in code or maths"
            message = f"nobody checked {typed}: {advice}; or mark it [{typed}]`{{given}}`"
            self.page.failures.append(Failure(self.line(offset or self.find(typed)), message, lapse="unchecked number"))
