"""Gathers what one block shows, within its limits, and as a terminal would leave it."""

import os
import re
import sys
import tempfile
from functools import cache
from pathlib import Path

from lessonkit.common.places import LIBRARIES
from lessonkit.common.protocol import IMAGE_LIMIT, TEXT_LIMIT
from lessonkit.model import CHARTS, OUR_FORMS, Error, Outcome, Output

_CODE = re.compile(r"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\x00-\x08\x0a-\x1f\ufdd0-\ufdef])")


class Transcript:
    def __init__(self) -> None:
        self._items: list[Output | bytearray] = []
        self._set_aside: list[list[Output]] = []  # while frames come: what was shown before them, and each finished one
        self._text = self._images = 0
        self._to_clear = False

    @property
    def excess(self) -> str | None:
        if self._text > TEXT_LIMIT:
            return f"too much output: a block may show {TEXT_LIMIT // 10**6} MB of text"
        if self._images > IMAGE_LIMIT:
            return f"too much output: a block may show {IMAGE_LIMIT // 10**6} MB of images"
        return None

    def add(self, item: Output | bytes) -> None:
        if not item:
            return
        if self._to_clear:
            self.clear(wait=False)
        if isinstance(item, Output) and item.kind == "frames":
            self.begin_frame()
            (before, *item.frames), self._set_aside = self._set_aside, []
            self._items = [*before, item]
            return
        if isinstance(item, Output):
            sizes = {media: len(content) for media, content in item.forms.items()}
            is_chart = item.media in CHARTS
            drawn = [media for media in sizes if is_chart or media.startswith(("image/", OUR_FORMS))]
            self._images += sum(map(sizes.pop, drawn))
            self._text += max(sizes.values(), default=0)
            self._items.append(item)
            return
        self._text += len(item)
        if self._items and isinstance(self._items[-1], bytearray):
            self._items[-1] += item
        else:
            self._items.append(bytearray(item))

    def begin_frame(self) -> None:
        self._set_aside.append(self.outputs())
        self._items, self._to_clear = [], False

    def clear(self, wait: bool) -> None:
        """With `wait`, not until there is something to show instead."""
        self._items, self._to_clear = self._items if wait else [], wait

    def outputs(self) -> list[Output]:
        shown = [
            Output("stream", {"text/plain": item.decode(errors="replace")}) if isinstance(item, bytearray) else item
            for item in self._items
        ]
        for output in (output for output in shown if "text/plain" in output.forms):
            output.forms["text/plain"] = as_a_terminal_shows(output.forms["text/plain"])
        return shown


def as_a_terminal_shows(text: str) -> str:
    """The cursor can go back or up, to write over what is there or to erase it. Colours are dropped."""
    lines: list[list[str]] = [[]]
    row = column = 0
    for piece in filter(None, _CODE.split(text)):
        code = piece[-1] if piece.startswith("\x1b[") else ""
        count = min(int(piece[2:-1]), 1000) if code and piece[2:-1].isdecimal() else 0
        if not _CODE.match(piece):
            lines[row][column : column + len(piece)] = piece
            column += len(piece)
        elif piece == "\n" or code in ("A", "B", "E", "F"):
            step = 1 if piece == "\n" else max(count, 1) * (1 if code in "BE" else -1)
            row, column = max(row + step, 0), 0
            lines += [[] for _ in range(row + 1 - len(lines))]
        elif piece in ("\r", "\b") or code == "G":
            column = max(column - 1, 0) if piece == "\b" else 0
        elif code in ("K", "J"):
            del lines[row][0 if count else column :]
            del lines[row + 1 if code == "J" else len(lines) :]
    while len(lines) > row + 1 and not "".join(lines[-1]).strip():
        lines.pop()
    return "\n".join("".join(line) for line in lines)


def without_builders_paths(outcome: Outcome, root: Path) -> Outcome:
    """Paths in the project are shown from its root, and those of libraries from where they are installed."""

    def shortened(text: str) -> str:
        pattern, shown = _builders_paths(root)
        return pattern.sub(lambda match: _joined(shown[match[1]], match[2]), text) if os.sep in text else text

    def tidy(error: Error) -> None:
        error.message, error.cause = shortened(error.message), shortened(error.cause)
        error.values = {name: shortened(value) for name, value in error.values.items()}
        error.frames = [(shortened(file.removeprefix(f"{root}{os.sep}")), *rest) for file, *rest in error.frames]  # type: ignore[misc]

    for output in (leaf for each in outcome.outputs for leaf in each.leaves):
        output.forms |= {media: shortened(form) for media, form in output.forms.items() if media.startswith("text/")}
    for error in filter(None, [outcome.error, *outcome.mismatches]):
        tidy(error)
    outcome.text, outcome.values = shortened(outcome.text), {k: shortened(v) for k, v in outcome.values.items()}
    return outcome


def _joined(name: str, separator: str | None) -> str:
    if separator:
        return f"{name}/" if name else ""
    return name or "."


@cache
def _builders_paths(root: Path) -> tuple[re.Pattern[str], dict[str, str]]:
    shown = {str(Path.home()): "~", sys.prefix: "<python>", sys.base_prefix: "<python>"}
    shown |= {path.rstrip(os.sep): "" for path in (*LIBRARIES, str(Path(__file__).parents[2]), str(root))}
    # A folder as near the top as /code says nothing of the builder, and is likely to turn up in honest output.
    telling = [path for path in shown if len(Path(path).parts) > 2 and path != tempfile.gettempdir()]
    choices = "|".join(map(re.escape, sorted(telling, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![\w.<-])({choices})(?:([/\\])|(?![\w.-]))"), shown
