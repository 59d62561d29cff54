"""Writes corrected numbers into an author's file, and changes no other byte."""

import json
import re
from pathlib import Path

from lessonkit.common.tags import Edit, edited
from lessonkit.model import Correction, Page, Verdict


def retype(verdict: Verdict, file: Path) -> list[str]:
    """Returns a line for each change."""
    page = verdict.page
    corrections = [correction for failure in verdict.failures for correction in failure.corrections]
    if not corrections:
        return []
    text = file.read_bytes().decode()
    edits: list[Edit] = []
    changes = []
    for correction in corrections:
        at, old, new = _place(text, page, correction), correction.old, correction.new
        if page.cells and not text.startswith(old, at):  # its JSON has escapes for all but ASCII
            old, new = (json.dumps(each)[1:-1] for each in (old, new))
        if at >= 0 and text.startswith(old, at):  # or else the file has been edited meanwhile
            edits.append((at, at + len(old), new))
            line = page.first_line + page.text.count("\n", 0, correction.start)
            changes.append(f"{page.place(line)}: {correction.old} is now {correction.new}")
    if edits:
        file.write_bytes(edited(text, edits).encode())
    return changes


def _place(text: str, page: Page, correction: Correction) -> int:
    """Its offset in the file, or -1. The page's text has no byte order mark, front matter or carriage returns."""
    before = page.text[: correction.start].rpartition("\n")[2]
    if page.cells:
        after = page.text[correction.start :].partition("\n")[0]
        for in_ascii in (False, True):
            left, right = (json.dumps(part, ensure_ascii=in_ascii)[1:-1] for part in (before, after))
            if text.count(left + right) == 1:
                return text.index(left + right) + len(left)
        return -1
    starts = [int(text.startswith("\ufeff")), *(match.end() for match in re.finditer("\r\n?|\n", text))]
    line = page.first_line - 1 + page.text.count("\n", 0, correction.start)
    return starts[line] + len(before) if line < len(starts) and text.startswith(before, starts[line]) else -1
