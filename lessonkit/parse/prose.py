"""Reads the HTML of a tagged page, to learn what Markdown made of each tag."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from html.parser import HTMLParser

from lessonkit.common.tags import TAG, number_of, numbers_in
from lessonkit.model import HOLE

_VOID = {"br", "hr", "img", "input", "meta", "link", "source", "wbr", "col", "area", "embed", "track"}
_INLINE = {"a", "em", "strong", "b", "i", "u", "s", "span", "mark", "ins", "del", "abbr", "small", "code"}
_WITHIN_A_SENTENCE = _INLINE | _VOID | {"sub", "sup", "kbd", "svg", "path"}
_NOT_WORDS = {"pre", "script", "style", "textarea", "math", "svg", "kbd"}
_SPAN = re.compile(rf"\{{(?P<kind>\w+)\}}(?P<tag>{TAG.pattern})?(?P<expression>.*)", re.DOTALL)


@dataclass
class Words:
    tag: int
    shown: list[str] = field(default_factory=list)
    countable: list[str] = field(default_factory=list)


class Prose(HTMLParser):
    """After `feed`, the attributes say where the tags ended up. Those inside comments end up nowhere."""

    def __init__(self, brackets: Collection[int], live: Collection[int]) -> None:
        super().__init__()
        self._brackets, self._live = brackets, live  # the tags of opening brackets, and of single-backtick spans
        self.fences: list[int] = []
        self.spans: dict[int, tuple[str, Words | None]] = {}  # the expression, and the words before it
        self.strays: set[int] = set()  # tags that were left in text or in an attribute
        self.quoted: dict[int, str] = {}  # tags shown as code, with its text
        self.in_maths: set[int] = set()
        self.maths: list[str] = []
        self.plain: list[str] = []  # the prose that nothing vouches for
        self.items: list[list[list[int]]] = []  # the spans in each item of each list
        self._lists: list[int] = []  # those that are open
        self._open: list[tuple[str, str]] = []  # each element's name and role
        self._roles: list[str] = []
        self._literal: list[str] = []
        self._words: list[Words] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attrs}
        if tag == "lessonkit-fence":
            self.fences.append(int(values["n"]))
        self.strays.update(numbers_in(" ".join(values.values())))
        if tag not in _INLINE:
            self._break(tag)
        if tag in _VOID:
            return
        if tag in ("ul", "ol"):
            self._lists.append(len(self.items))
            self.items.append([])
        elif tag == "li" and self._lists:
            self.items[self._lists[-1]].append([])
        classes = values.get("class", "").split()
        role = ""
        if self._roles and self._roles[-1] != "exempt":
            pass  # inside code, maths or a script, markup changes nothing
        elif "arithmatex" in classes:
            role = "maths"
        elif tag == "code":
            role = "code"
        elif tag in _NOT_WORDS or "footnote-ref" in classes or "toc" in classes:
            role = "hidden"
        elif re.fullmatch("h[1-6]", tag) or (tag == "a" and re.match("(https?:)?//", values.get("href", ""))):
            role = "exempt"
        self._open.append((tag, role))
        self._roles += [role] if role else []

    def handle_endtag(self, tag: str) -> None:
        if not any(name == tag for name, _ in reversed(self._open)):
            return
        name = ""
        while name != tag:
            name, role = self._open.pop()
            if name in ("ul", "ol"):
                self._lists.pop()
            if role:
                self._roles.pop()
                text, self._literal = "".join(self._literal), []
                self._close(role, text)
        if tag not in _INLINE:
            self._break(tag)

    def handle_data(self, data: str) -> None:
        if self._roles and self._roles[-1] != "exempt":
            self._literal.append(data)
            return
        done = 0
        for match in TAG.finditer(data):
            self.strays.add(number := number_of(match))
            if number in self._brackets:
                self._say(data[done : match.start()])
                self._words.append(Words(number))
                done = match.end()
        self._say(data[done:])

    def _close(self, role: str, text: str) -> None:
        span = _SPAN.fullmatch(text) if role == "code" else None
        if span and span["tag"] and (number := numbers_in(span["tag"])[0]) in self._live:
            words = self._words.pop() if self._words and self._words[-1].tag == number + 1 else None
            self.spans[number] = TAG.sub("", span["expression"]).strip(), words
            for item in self.items[self._lists[-1]][-1:] if self._lists else ():
                item.append(number)
            self._say(TAG.sub("", "".join(words.shown))[1:-1] if words else HOLE, HOLE)
            return
        numbers, text = numbers_in(text), TAG.sub("", text)
        self.quoted |= dict.fromkeys(numbers, text)
        countable = HOLE
        if role == "maths" and text.lstrip().startswith((r"\(", r"\[")):
            self.in_maths.update(numbers)
            self.maths += [] if numbers else [text]
            text = f"${text.strip()[2:-2]}$"
            countable = "−" if text == "$-$" else HOLE
        self._say(text if role in ("code", "maths") else "", countable)

    def _say(self, shown: str, countable: str | None = None) -> None:
        countable = shown if countable is None else countable
        if self._words:
            self._words[-1].shown.append(shown)
            self._words[-1].countable.append(countable)
        elif not self._roles:
            self.plain.append(countable)

    def _break(self, tag: str) -> None:
        if tag not in _WITHIN_A_SENTENCE:  # a claim's words cannot run on into the next paragraph or cell
            self.plain += ["".join(words.countable) for words in self._words]
            self._words = []
        self._say(" ", f" {HOLE} ")
