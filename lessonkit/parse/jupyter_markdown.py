"""Rewrites a notebook's Markdown, which is CommonMark with TeX in it, so that Python-Markdown reads it alike."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

Line = tuple[int, str]  # the cell's line that it came from, counted from 0, and its text

_GOES_ON = "\ufdd4"  # starts each later line of a formula, which might otherwise start a list
_CODE = r"(?P<code>^[ >]*(?P<fence>```+|~~~+).*?^[ >]*(?P=fence)|(?P<ticks>`+)(?:(?!\n\n).)+?(?P=ticks)|\\\$)"
_DISPLAY = r"\$\$(?P<display>.+?)\$\$|(?P<environment>\\begin\{(?P<name>[a-z]+\*?)\}.+?\\end\{(?P=name)\})"
_INLINE = r"\$(?P<inline>(?:(?!\n\n)[^$`])+)\$(?!\d)"
_MATHS = re.compile(f"{_CODE}|{_DISPLAY}|{_INLINE}", re.S | re.M)
_REFERENCE = r"\\(?P<kind>eq)?ref\{(?P<label>[^{}]+)\}"
_EXTRAS = re.compile(
    rf"{_CODE}|\$[^$]+\$|<[^>]*>|\[[^\]]*\]\([^)]*\)|{_REFERENCE}|~~(?P<struck>\S.*?)~~|(?P<address>https?://[^\s<>)\]]*[\w/])"
)


def equation_numbers(cells: list[str]) -> dict[str, str]:
    """Each labelled equation's own tag, or else its place among the others."""
    numbers: dict[str, str] = {}
    counted = 0
    for match in (match for cell in cells for match in _MATHS.finditer(cell) if not match["code"]):
        for row in match[0].split("\\\\"):
            for label in re.findall(r"\\label\{([^{}]+)\}", row):
                tag = re.search(r"\\tag\{([^{}]*)\}", row)
                counted += not tag
                numbers[label] = tag[1] if tag else str(counted)
    return numbers


def rewritten(cell: str, numbers: dict[str, str]) -> list[Line]:
    def held_together(match: re.Match[str]) -> str:
        return match[0] if match["code"] else re.sub(r"\n[ \t>]*", f"\n{_GOES_ON}", match[0])

    writer = _Writer(numbers)
    source = _MATHS.sub(held_together, cell)
    definitions: dict[str, Any] = {}
    writer.write(_parser().parse(source, definitions), source.split("\n"))
    for start, end in (definition["map"] for definition in definitions.get("references", {}).values()):
        writer.lines += [(start, ""), (start, " ".join(source.split("\n")[start:end]).lstrip(" >"))]
    return [(at, line.replace(_GOES_ON, "")) for at, line in writer.lines]


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("inline")


class _Writer:
    """Python-Markdown wants a blank line before each block, and four spaces for each level of a list."""

    def __init__(self, numbers: dict[str, str]) -> None:
        self.numbers = numbers
        self.lines: list[Line] = []
        self.prefixes: list[str] = []  # of the open quotations and items. An item's is its marker, until that is used.

    def write(self, tokens: list[Any], source: list[str]) -> None:
        in_table, tight = False, False
        for before, token in zip([None, *tokens], tokens, strict=False):
            kind, (start, end) = token.type, token.map or (0, 0)
            if kind in ("table_open", "table_close"):
                in_table = kind == "table_open"
                rows = [self.inline(row.lstrip(" >")) for row in source[start:end]]
                self.block(list(enumerate(rows, start)))
            elif kind == "blockquote_open":
                self.gap(start)
                self.prefixes.append("> ")
            elif kind in ("bullet_list_open", "ordered_list_open"):
                self.gap(start, unless=tight and bool(self.prefixes))
                tight = True
            elif kind == "list_item_open":
                self.gap(start, unless=tight)
                self.prefixes.append(f"{token.info}. " if token.info else "- ")
            elif kind in ("blockquote_close", "list_item_close"):
                self.prefixes.pop()
            elif kind == "inline" and before and before.type == "heading_open":
                heading = self.inline(token.content).replace("\n", " ")
                self.block([(start, f"{'#' * int(before.tag[1])} {heading}")])
            elif kind == "inline" and before and not in_table:
                paragraphs = list(self.paragraphs(token.content, start))
                for lines in paragraphs:
                    self.block(lines)
                tight = before.hidden and len(paragraphs) == 1
            elif kind in ("fence", "code_block", "html_block", "hr"):
                self.block(list(enumerate(_literal(token).split("\n"), start)))
                tight = False

    def gap(self, at: int, unless: bool = False) -> None:
        if self.lines and self.lines[-1][1].strip(" >") and not unless and not self.starts_an_item():
            self.lines.append((at, "".join(self.prefixes).rstrip()))

    def starts_an_item(self) -> bool:
        return any(prefix.strip(" >") for prefix in self.prefixes)

    def block(self, lines: list[Line]) -> None:
        for number, (at, line) in enumerate(lines):
            self.gap(at, unless=number > 0)
            self.lines.append((at, "".join(self.prefixes) + line))
            self.prefixes = [prefix if prefix == "> " else "    " for prefix in self.prefixes]

    def paragraphs(self, text: str, start: int) -> Iterator[list[Line]]:
        """Each displayed formula becomes a paragraph of its own."""

        def prose(begin: int, end: int) -> Iterator[list[Line]]:
            lines = enumerate(self.inline(text[begin:end]).split("\n"), start + text.count("\n", 0, begin))
            if kept := [(at, line.lstrip()) for at, line in lines if line.strip()]:
                yield kept

        done = 0
        for match in _MATHS.finditer(text):
            if tex := match["display"] or match["environment"]:
                yield from prose(done, match.start())
                at = start + text.count("\n", 0, match.start())
                for label in re.findall(r"\\label\{([^{}]+)\}", tex):
                    yield [(at, f'<div id="equation-{self.numbers[label]}"></div>')]
                yield [(at, f"$${self.tex(tex)}$$")]
                done = match.end()
        yield from prose(done, len(text))

    def tex(self, tex: str) -> str:
        def labelled(match: re.Match[str]) -> str:
            number = self.numbers[match[1]]
            return "" if f"\\tag{{{number}}}" in tex else f"\\tag{{{number}}}"

        tex = re.sub(r"\\label\{([^{}]+)\}", labelled, re.sub(r"(?<!\\)%.*", "", tex) if "\n" in tex else tex)
        tex = re.sub(_REFERENCE, lambda match: f"\\text{{{self.reference(match)}}}", tex)
        return " ".join(tex.replace(_GOES_ON, " ").split())

    def reference(self, match: re.Match[str]) -> str:
        number = self.numbers.get(match["label"], "???")  # as MathJax shows a label that it lacks
        return f"({number})" if match["kind"] else number

    def inline(self, text: str) -> str:
        def formula(match: re.Match[str]) -> str:
            tex = (match["inline"] or match["display"] or match["environment"] or "").strip()
            if not tex:
                return match[0]
            return (tex if re.fullmatch(_REFERENCE, tex) else f"${self.tex(tex)}$") + "\n" * match[0].count("\n")

        def extra(match: re.Match[str]) -> str:
            if match["label"]:
                return f"[{self.reference(match)}](#equation-{self.numbers.get(match['label'], '')})"
            if match["struck"]:
                return f"<del>{match['struck']}</del>"
            return f"<{match['address']}>" if match["address"] else match[0]

        return _EXTRAS.sub(extra, _MATHS.sub(formula, text))


def _literal(token: Any) -> str:
    content = token.content.rstrip("\n")
    if token.type == "fence":
        return f"{token.markup}{token.info}\n{content}\n{token.markup}"
    if token.type == "code_block":
        return re.sub("(?m)^", "    ", content)
    if token.type == "hr":
        return "***"
    is_left_open = (name := re.match("<(div|details|center)", content)) and f"</{name[1]}>" not in content
    return re.sub(r"^<\w+", r'\g<0> markdown="1"', content) if is_left_open else content
