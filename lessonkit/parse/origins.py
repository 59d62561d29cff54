"""Brings in a page's snippets, and works out which file and line each line of the result was typed at."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from markdown import Markdown

_MARKER = re.compile(r"""^([ \t]*)(;*-+8<-+(?:[ \t]+["'].+["'])?)$|^(.*?)(;*-+8<-+[ \t]+\[[ \t]*(?:start|end)\b)""")
_NAME = re.compile(r"""["']([^"':]+)[^"']*["']|^\s*([^\s:"']+\.\w+)\S*$""")


def with_snippets(text: str, settings: dict[str, Any]) -> str:
    """What was escaped is escaped again, for the host will look for snippets too. Raises what pymdownx does."""
    md = Markdown(extensions=["pymdownx.snippets"], extension_configs={"pymdownx.snippets": settings})
    snippets: Any = md.preprocessors["snippet"]
    snippets.auto_append = []
    return "\n".join(_MARKER.sub(r"\1\3;\2\4", line) for line in snippets.run(text.split("\n")))


def trace(text: str, typed: str, first_line: int, home: Path, folders: list[Path]) -> list[tuple[Path, int]]:
    """For each line of `text`, which came of `typed` by way of any snippets and plugins.

    A line that is not the page's own is looked for in the files that the page's lost lines name. Failing that, it is
    put at the line that it replaced.
    """
    lines = [line.strip() for line in text.split("\n")]
    own = [line.strip() for line in typed.split("\n")]
    origins = [(home, first_line)] * len(lines)
    loose: list[int] = []
    files: list[Path] = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, own, lines, autojunk=False).get_opcodes():
        for step, at in enumerate(range(new_start, new_end)):
            origins[at] = home, first_line + min(start + step, max(end - 1, start), len(own) - 1)
        if kind != "equal":
            loose += range(new_start, new_end)
            files += _named(own[start:end], [home.parent, *folders])
    for file in files:  # which grows
        theirs = [line.strip() for line in file.read_text("utf-8-sig", "replace").split("\n")]
        for start, loose_start, size in SequenceMatcher(
            None, theirs, [lines[at] for at in loose]
        ).get_matching_blocks():
            for step in range(size):
                origins[loose[loose_start + step]] = file, start + step + 1
        loose = [at for at in loose if origins[at][0] != file]
        directives = [line for line in theirs if "8<" in line or "{%" in line]
        files += [inner for inner in _named(directives, [file.parent, *folders]) if inner not in files]
    return origins


def _named(lines: list[str], folders: list[Path]) -> Iterator[Path]:
    for line in lines:
        for match in _NAME.finditer(line[:250]):
            paths = (folder / (match[1] or match[2]) for folder in folders)
            yield from [path.resolve() for path in paths if path.is_file()][:1]
