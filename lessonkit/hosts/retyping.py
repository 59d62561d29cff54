"""Writes corrected numbers into an author's file, and changes no other byte."""

import json
import re
from collections import defaultdict
from pathlib import Path

from lessonkit.common.tags import Edit, edited
from lessonkit.model import Correction, Page, Verdict


def retype(verdict: Verdict, root: Path) -> list[str]:
    """Returns a line for each change. A claim from an included file is retyped there."""
    page = verdict.page
    by_file: dict[Path, list[tuple[int, Correction]]] = defaultdict(list)
    for correction in (correction for failure in verdict.failures for correction in failure.corrections):
        line = page.first_line + page.text.count("\n", 0, correction.start)
        by_file[root / (page.path if page.is_notebook else page.origin(line)[0])].append((line, correction))
    changes = []
    for file, corrections in by_file.items():
        text = file.read_bytes().decode()
        edits: list[Edit] = []
        for line, correction in corrections:
            at, old, new = _place(text, page, line, correction), correction.old, correction.new
            if page.is_notebook and not text.startswith(old, at):  # its JSON has escapes for all but ASCII
                old, new = (json.dumps(each)[1:-1] for each in (old, new))
            if at >= 0 and text.startswith(old, at):  # or else the file has been edited meanwhile
                edits.append((at, at + len(old), new))
                changes.append(f"{page.place(line)}: {correction.old} is now {correction.new}")
        if edits:
            file.write_bytes(edited(text, edits).encode())
    return changes


def _place(text: str, page: Page, line: int, correction: Correction) -> int:
    """Its offset in the file, or -1. In the page's text a line may have another indentation, or list marker."""
    before = re.sub(r"^(\s|>|[-*+] |\d+\. |#+ )*", "", page.text[: correction.start].rpartition("\n")[2])
    after = page.text[correction.start :].partition("\n")[0]
    if page.is_notebook:
        for in_ascii in (False, True):
            left, right = (json.dumps(part, ensure_ascii=in_ascii)[1:-1] for part in (before, after))
            if text.count(left + right) == 1:
                return text.index(left + right) + len(left)
        return -1
    lines = list(re.finditer("([^\r\n]*)(?:\r\n?|\n|$)", text))[page.origin(line)[1] - 1 :]
    return lines[0].end(1) - len(after) if lines and lines[0][1].endswith(before + after) else -1
