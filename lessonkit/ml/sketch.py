"""Curves and boundaries in NumPy alone, for "Try it" blocks, which have no Matplotlib.

Each function returns a `Sketch`. Make it a block's last expression, or give it to `display`.
"""

import base64
import struct
import zlib
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_COLOURS = ("#2f8fdd", "#e8790c", "#00a078", "#d670ad", "#8468e0", "#b89b00")  # those of `plots`
_WIDTH = 400  # pixels, which a phone shows at nearly full size


class Sketch:
    """A small picture. `svg` is its text."""

    def __init__(self, parts: list[str], width: int, height: int) -> None:
        opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" fill="#222"'
        self.svg = (
            f'{opening} viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="14">{"".join(parts)}</svg>'
        )

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        dark = self.svg.replace('"#222"', '"#e2e4e9"')
        return {"image/svg+xml": self.svg, "application/vnd.lessonkit.dark": dark, "text/plain": "<Sketch>"}


def curves(steps: ArrayLike, lines: Mapping[str, ArrayLike], xlabel: str = "", log: bool = False) -> Sketch:
    """One line for each name, with a gap wherever it is not finite. `log` spaces the steps by their logarithm."""
    steps = np.asarray(steps, float)
    values = np.array([np.asarray(line, float) for line in lines.values()])
    if values.shape[1:] != steps.shape or len(steps) < 2 or (log and steps.min() <= 0):
        raise ValueError("give two or more steps, above zero for `log`, and one value for each in every line")
    finite = values[np.isfinite(values)]
    levels = _round_numbers(finite.min(), finite.max()) if finite.size else np.array([0.0, 1.0])
    spaced = np.log if log else np.asarray
    top, bottom, left, right = 14 + 20 * ((len(lines) + 2) // 3), 230, 50, _WIDTH - 20

    def across(at: np.ndarray) -> np.ndarray:
        return np.interp(spaced(at), spaced([steps.min(), steps.max()]), [left, right])

    def up(level: np.ndarray) -> np.ndarray:
        return np.interp(level, levels[[0, -1]], [bottom, top])

    parts = [_text((left + right) / 2, 268, xlabel)]
    for level, y in zip(levels, up(levels), strict=True):
        parts.append(f'<path d="M{left} {y:.1f}H{right}" stroke="#888" opacity="0.3"/>')
        parts.append(_text(left - 6, y + 5, f"{level:z.4g}", "end"))
    marks = 10.0 ** np.arange(-12, 13) if log else _round_numbers(steps.min(), steps.max())
    marks = marks[(marks >= steps.min()) & (marks <= steps.max())]
    marks = marks if len(marks) > 1 else np.array([steps.min(), steps.max()])
    parts += [_text(x, bottom + 18, f"{mark:g}") for mark, x in zip(marks, across(marks), strict=True)]
    for number, (name, line) in enumerate(zip(lines, values, strict=True)):
        stroke = f'fill="none" stroke="{_COLOURS[number % 6]}" stroke-width="2.5" stroke-linejoin="round"'
        stroke += f' stroke-dasharray="{("none", "none", "7 3")[number % 3]}"'
        drawn = np.isfinite(line)
        pens = np.where(np.r_[False, drawn[:-1]], "L", "M")
        points = zip(pens[drawn], across(steps)[drawn], up(line[drawn]), strict=True)
        parts.append(f'<path d="{"".join(f"{pen}{x:.1f} {y:.1f}" for pen, x, y in points)}" {stroke}/>')
        x, y = left + 112 * (number % 3), 14 + 20 * (number // 3)
        parts += [f'<path d="M{x} {y - 5}h18" {stroke}/>', _text(x + 23, y, name, "start")]
    return Sketch(parts, _WIDTH, 276)


def boundary(probability: Callable, x: np.ndarray, y: np.ndarray) -> Sketch:
    """The points, over the regions that a model gives to each class. `probability` maps rows to that of class 1."""
    side, cells = 300, 100
    centre, reach = (x.max(axis=0) + x.min(axis=0)) / 2, 0.56 * np.ptp(x, axis=0).max()
    line = (np.arange(cells) + 0.5) * 2 / cells - 1
    grid = centre + reach * np.column_stack([np.tile(line, cells), np.repeat(line[::-1], cells)])
    p = np.nan_to_num(np.asarray(probability(grid), float), nan=0.5).reshape(cells, cells)
    shades = np.array([list(bytes.fromhex(colour[1:])) for colour in _COLOURS[:2]])
    pixels = np.dstack([shades[(p > 0.5).astype(int)], 30 + 8 * np.round(12 * abs(p - 0.5))])
    parts = [f'<image width="{side}" height="{side}" href="data:image/png;base64,{_png(pixels)}"/>']
    for (across, down), label in zip(side / 2 * (1 + (x - centre) * [1, -1] / reach), y, strict=True):
        shape = "m0-3.5 3.3 6h-6.6z" if label else "m-2.6 0a2.6 2.6 0 1 0 0-.1z"  # so that colour is not the only cue
        parts.append(f'<path d="M{across:.0f} {down:.0f}{shape}" fill="{_COLOURS[int(label)]}"/>')
    return Sketch(parts, side, side)


def _round_numbers(low: float, high: float) -> np.ndarray:
    """A few of them, evenly spaced, that reach past both ends."""
    span = (high - low) or abs(high) or 1.0
    steps = 10 ** np.floor(np.log10(span / 5)) * np.array([1, 2, 5, 10])
    step = steps[steps >= span / 5][0]
    first = np.floor(low / step + 1e-9)
    return step * np.arange(first, max(np.ceil(high / step - 1e-9), first + 1) + 1)


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(str(words))}</text>'


def _png(rgba: np.ndarray) -> str:
    def chunk(kind: bytes, content: bytes) -> bytes:
        return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))

    rows = b"".join(b"\0" + row.tobytes() for row in rgba.astype(np.uint8))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", rgba.shape[1], rgba.shape[0], 8, 6, 0, 0, 0))
    file = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return base64.b64encode(file).decode()
