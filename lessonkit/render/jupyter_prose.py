"""A page's prose as Markdown that Jupyter can show: no boxes, no syntax of ours, and links that lead somewhere."""

import posixpath
import re
from collections.abc import Callable, Iterator
from urllib.parse import quote, unquote

from markdown.extensions.toc import slugify

from lessonkit.common.tags import TAG, Edit, edited, number_of, tag
from lessonkit.model import Block
from lessonkit.render.view import View

_LISTED = "\ufdef"  # ends each line of a fence that is only shown
_BOX = re.compile(r'( *)(?:!!!|\?\?\?\+?|===[!+]*) *([\w -]*?) *(?:"(.*)")? *')
_LINK = re.compile(
    r"(?P<code>`+).+?(?P=code)|(?<=\]\()(?:#(?P<anchor>[^\s)]+)|(?![a-z]+:|/)(?P<path>[^\s)#?]+))"
    r"|(?<=\))\{:? ?[.#][^}]*\}|(?<=\S) \{:? ?#[^}]*\}$"
)
_HEADING = re.compile(r"^#+ +(.*?)(?: \{:? ?#([\w-]+)[^}]*\})? *$", re.M)


def parts(
    view: View, locate: Callable[[str], str], own_address: str, answers: bool
) -> Iterator[tuple[str | Block, bool]]:
    """The runs of prose and the blocks, each with whether it is in a solution."""
    text, page = _plain(view, answers), view.page
    headings = {name or slugify(words, "-"): _id_in_jupyter(words) for words, name in _HEADING.findall(text)}

    def relink(match: re.Match[str]) -> str:
        if anchor := match["anchor"]:
            return f"#{headings[anchor]}" if anchor in headings else f"{own_address}#{anchor}"
        if match["path"]:
            return locate(posixpath.normpath(posixpath.join(posixpath.dirname(view.uri), unquote(match["path"]))))
        return match[0] if match["code"] else ""

    boxes: list[tuple[int, bool]] = []  # the indentation of each open box's content, and whether it is a solution
    lines: list[str] = []
    folded = False
    for line in [*text.split("\n"), tag(len(page.blocks))]:
        listed, line = line.endswith(_LISTED), line.removesuffix(_LISTED)
        while boxes and line.strip() and len(line) - len(line.lstrip(" ")) < boxes[-1][0]:
            boxes.pop()
        box, slot = None if listed else _BOX.fullmatch(line), TAG.search(line)
        line = line[boxes[-1][0] if boxes else 0 :]
        if box:
            boxes.append((len(box[1]) + 4, box[2] == "solution"))
            line = "" if box[2] == "solution" or box[3] == "" else f"**{box[3] or box[2].capitalize()}**\n"
        if slot or folded != any(solution for _, solution in boxes):
            if prose := "\n".join(lines).strip("\n"):
                yield prose, folded
            lines, folded = [], any(solution for _, solution in boxes)
        if slot:
            yield from ((block, folded) for block in page.blocks[number_of(slot) :][:1])
        else:
            lines.append(line if listed else _LINK.sub(relink, line))


def _id_in_jupyter(heading: str) -> str:
    return quote(re.sub("[`*]", "", heading).replace(" ", "-"), safe=",?!:'")


def _plain(view: View, answers: bool) -> str:
    """The page's text with its values filled in, a tag for each block, and other fences marked."""
    page = view.page
    edits: list[Edit] = [(block.start, block.end, tag(number)) for number, block in enumerate(page.blocks)]
    for start, end in page.listings:
        if not any(start <= block.start < end for block in page.blocks):
            edits.append((start, end, page.text[start:end].replace("\n", f"{_LISTED}\n")))
    for span in page.spans:
        if span.kind == "python":
            escaped = re.sub(r"([\\`*_\[\]<>$|&])", r"\\\1", view.verdict.outcome(span).text)
            edits.append((span.start, span.end, escaped))
        else:
            is_answer = answers and span.kind == "choice" and view.verdict.outcome(span).result is True
            edits += [(span.start, span.start + 1, ""), (span.code_start - 1, span.end, " ✓" * is_answer)]
    return edited(page.text, edits)
