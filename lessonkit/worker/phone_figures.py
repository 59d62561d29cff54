"""Lays a wide figure out again for a phone, on which shrinking it whole would leave its text too small to read."""

import textwrap
import warnings
from contextlib import ExitStack
from itertools import combinations
from typing import Any

WIDTH = 4.5  # inches. At that, a phone shows text at nearly its full size.


def narrow(figure: Any, undo: ExitStack) -> bool:
    """Narrow a figure that has been drawn, and wrap its labels. False if its texts would then run into each other."""
    width, height = figure.get_size_inches()
    collisions = _collisions(figure)
    undo.callback(figure.set_size_inches, width, height)
    figure.set_size_inches(WIDTH, height * (WIDTH / width) ** 0.5)
    for ax in figure.axes:
        columns = ax.get_subplotspec().get_gridspec().ncols if ax.get_subplotspec() else 1
        room = (ax.get_window_extent().width + figure.bbox.width / columns) / 2
        for label in (ax.title, ax.xaxis.label):
            _wrap(label, room, undo)
    for label in figure.texts:
        _wrap(label, figure.bbox.width, undo)
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        figure.draw_without_rendering()
    return not complaints and _collisions(figure) <= collisions and figure.get_tightbbox().width < 1.1 * WIDTH


def _wrap(label: Any, room: float, undo: ExitStack) -> None:
    text, width = label.get_text(), label.get_window_extent().width
    if width > room and "$" not in text:
        undo.callback(label.set_text, text)
        letters = int(max(map(len, text.split("\n"))) * room / width)
        lines = (textwrap.fill(line, max(letters, 1), break_long_words=False) for line in text.split("\n"))
        label.set_text("\n".join(lines))


def _collisions(figure: Any) -> int:
    from matplotlib.text import Text

    undrawn = set()
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks()):
                if not (ax.axison and tick.get_loc() is not None and low <= tick.get_loc() <= high):
                    undrawn |= {tick.label1, tick.label2}
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text() and text not in undrawn]
    boxes = [Text.get_window_extent(text).padded(0.5) for text in dict.fromkeys(texts)][:300]
    return sum(one.overlaps(other) for one, other in combinations(boxes, 2))
