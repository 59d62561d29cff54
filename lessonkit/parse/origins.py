"""Brings in a page's snippets, and works out which file and line each line of the result was typed at."""

import os
import re
from collections.abc import Iterable, Iterator
from copy import copy
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from markdown import Markdown

_MARKER = re.compile(r"""^([ \t]*)(;*-+8<-+(?:[ \t]+["'].+["'])?)$|^(.*?)(;*-+8<-+[ \t]+\[[ \t]*(?:start|end)\b)""")
_QUOTED = re.compile(r"""["']([^"':]+)[^"']*["']""")
_ALONE = re.compile(r"""^["']?([^:"']+\.\w+)(?:[:"']\S*)?$""")  # in a directive of several lines


def with_snippets(text: str, settings: dict[str, Any]) -> str:
    md = Markdown(extensions=["pymdownx.snippets"], extension_configs={"pymdownx.snippets": settings})
    return with_snippets_of(md, text)


def with_snippets_of(md: Markdown, text: str) -> str:
    """What was escaped is escaped again, for the host will look for snippets too. Raises what pymdownx does."""
    snippets: Any = copy(md.preprocessors["snippet"])
    snippets.auto_append = []
    return "\n".join(_MARKER.sub(r"\1\3;\2\4", line) for line in snippets.run(text.split("\n")))


def trace(text: str, typed: str, first_line: int, home: Path, folders: list[Path]) -> list[tuple[Path, int]]:
    """For each line of `text`, which came of `typed` by way of any snippets and plugins.

    A line that is not the page's own is looked for in the files that the page's lost lines name. Failing that, it is
    put at the line that it replaced.
    """
    loose, own = _filled(text, 0), _filled(typed, first_line)
    origins: dict[int, tuple[Path, int]] = {}
    matches = dict(_matches(loose, own))
    lost = {line: own[line] for line in sorted(own.keys() - matches.values())}
    files = list(_named(lost.values(), [home.parent, *folders]))
    above = first_line - 1
    for at in list(loose):
        above = matches.get(at, above)
        origins[at] = home, matches.get(at) or next((line for line in lost if line > above), max(above, first_line))
        if at in matches:
            del loose[at]
    for file in files:  # which grows
        theirs = _filled(file.read_text("utf-8-sig", "replace"), 1)
        for at, line in list(_matches(loose, theirs)):
            origins[at] = file, line
            del loose[at]
        files += [inner for inner in _named(theirs.values(), [file.parent, *folders]) if inner not in files]
    last = home, first_line
    return [(last := origins.get(at, last)) for at in range(text.count("\n") + 1)]


def _filled(text: str, first: int) -> dict[int, str]:
    """The lines that are not blank, by their numbers. Blank ones would match anywhere."""
    return {number: line.strip() for number, line in enumerate(text.split("\n"), first) if line.strip()}


def _matches(ours: dict[int, str], theirs: dict[int, str]) -> Iterator[tuple[int, int]]:
    our_numbers, their_numbers = list(ours), list(theirs)
    for a, b, size in SequenceMatcher(None, list(ours.values()), list(theirs.values())).get_matching_blocks():
        yield from zip(our_numbers[a : a + size], their_numbers[b : b + size], strict=True)


def _named(lines: Iterable[str], folders: list[Path]) -> Iterator[Path]:
    """The files that these lines ask to have included."""
    for line in lines:
        for name in _QUOTED.findall(line) if "8<" in line or "{%" in line else _ALONE.findall(line):
            paths = (folder / name for folder in folders)
            yield from [path.resolve() for path in paths if os.path.isfile(path)][:1]
