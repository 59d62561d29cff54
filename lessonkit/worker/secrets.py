"""Keeps the values of the environment variables that a page read out of all that the author did not print."""

import os
import re

PUBLIC = "LESSONKIT_"
SHORTEST = 8

_FRACTION = re.compile(r"(?<=\d\.)\d{12,}")  # as in 0.15000000000000002, whose digits are nobody's secret

_pieces: dict[str, str] = {}  # the variable's name, by each piece of text that would give it away


def keep(name: str, value: str, in_part: bool) -> None:
    """`in_part` masks any eight characters in a row, since a `repr` may cut or escape a value."""
    if len(value) >= SHORTEST and not name.startswith(PUBLIC):
        length = SHORTEST if in_part and not os.path.isabs(value) else len(value)
        _pieces.update({value[start : start + length]: name for start in range(len(value) - length + 1)})
        _pieces[value] = _pieces[repr(value)[1:-1]] = name


def _places(text: str) -> list[tuple[int, int, str]]:
    """Where each piece starts and ends, with its variable's name."""
    present = {piece: name for piece, name in list(_pieces.items()) if piece in text}
    if not present:
        return []
    rounded = _FRACTION.sub(lambda digits: digits[0] if digits[0] in present else " " * len(digits[0]), text)
    return sorted(
        (match.start(), match.start() + len(piece), name)
        for piece, name in present.items()
        for match in re.finditer(f"(?={re.escape(piece)})", rounded if piece.isdigit() else text)
    )


def found_in(text: str) -> str | None:
    return next((name for _, _, name in _places(text)), None)


def masked(text: str) -> str:
    """The text, with `$NAME` in place of each value."""
    kept, done = [], 0
    for start, end, name in _places(text):
        kept += [text[done:start], f"${name}"] if start >= done else []
        done = max(done, end)
    return "".join(kept) + text[done:]
