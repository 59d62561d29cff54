"""Draws a matplotlib figure for light pages and dark, phones and notebooks. Only a page imports matplotlib first."""

import base64
import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any

from IPython.display import display

from lessonkit.model import DARK, NARROW, NARROW_DARK
from lessonkit.worker import phone_figures
from lessonkit.worker.svg import shrunk

_PAPER, _INK = (0.118, 0.129, 0.161), (0.886, 0.894, 0.914)  # what white and black become: Material's slate
_CROWDED = 3000  # marks in one artist, past which pixels are smaller than vectors

for_notebooks = ContextVar("for_notebooks", default=True)  # whether a figure needs its PNG


def show_open_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        try:
            for number in pyplot.get_fignums():
                if (figure := pyplot.figure(number)).axes or figure.texts or figure.images or figure.lines:
                    display(figure)
        finally:
            pyplot.close("all")


def take_over_show() -> None:
    """Have `plt.show()` send the figures to the page, whichever backend without windows the page may choose."""
    if figure := getattr(sys.modules.get("matplotlib.figure"), "Figure", None):
        sys.modules["matplotlib.backend_bases"].FigureManagerBase.show = lambda self: show_open_figures()
        figure.show = lambda self, warn=True: None  # as in Jupyter, it is shown when its block ends


def is_figure(value: object) -> bool:
    return "matplotlib.figure" in sys.modules and isinstance(value, sys.modules["matplotlib.figure"].Figure)


def is_plot_residue(value: object) -> bool:
    """What `plt.plot` or `ax.legend` returns, whose text would only be a memory address above the figure."""
    if "matplotlib.artist" not in sys.modules or is_figure(value):
        return False
    items = value if isinstance(value, list | tuple) and value else [value]
    kinds = ("matplotlib.colorbar", "matplotlib.container")
    return type(value).__module__ in kinds or all(isinstance(i, sys.modules["matplotlib.artist"].Artist) for i in items)


def bundle(figure: Any) -> dict[str, str]:
    from matplotlib.collections import Collection
    from matplotlib.lines import Line2D

    for marks in figure.findobj(Collection):
        cells = getattr(marks.get_array(), "size", 0)
        marks.set_rasterized(marks.get_rasterized() or max(len(marks.get_offsets()), cells) > _CROWDED)
    for line in figure.findobj(Line2D):
        line.set_rasterized(
            line.get_rasterized() or (line.get_marker() != "None" and len(line.get_xydata()) > _CROWDED)
        )
    figure.draw_without_rendering()
    forms = {"text/plain": "<Figure>"}
    with _laid_out(figure) as box:
        forms["image/svg+xml"], forms[DARK] = _light_and_dark(figure, box)
        if for_notebooks.get():
            figure.savefig(png := io.BytesIO(), format="png", bbox_inches=box, dpi=100, metadata={"Software": None})
            forms["image/png"] = base64.b64encode(png.getvalue()).decode()
    with ExitStack() as undo:
        if box.width > 1.1 * phone_figures.WIDTH and phone_figures.narrow(figure, undo):
            forms[NARROW], forms[NARROW_DARK] = _light_and_dark(figure, undo.enter_context(_laid_out(figure)))
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)
    return forms


@contextmanager
def _laid_out(figure: Any) -> Iterator[Any]:
    """Keep the layout that the figure has, which takes as long to work out as to draw. Gives its bounds."""
    engine = figure.get_layout_engine()
    figure.set_layout_engine("none")
    try:
        yield figure.get_tightbbox().padded(0.05)
    finally:
        figure.set_layout_engine(engine or "none")


def _light_and_dark(figure: Any, box: Any) -> tuple[str, str]:
    """The dark one is drawn. Unless some of it is pixels, the light one is the same text with its own colours."""
    from matplotlib.colors import to_hex, to_rgba_array

    already_dark = sum(figure.get_facecolor()[:3]) < 1.5 and figure.get_facecolor()[3] > 0
    originals: dict[str, str] = {}
    with ExitStack() as undo:
        for setter, colours in [] if already_dark else list(_neutral_colours(figure)):
            undo.callback(setter, colours)
            setter(flipped := _flipped(colours))
            originals.update(zip(map(to_hex, to_rgba_array(flipped)), map(to_hex, to_rgba_array(colours)), strict=True))
        dark = _svg(figure, box)
    if figure.findobj(lambda artist: artist.get_rasterized()):
        return _svg(figure, box), dark
    return re.sub(r"(?<=: )#[0-9a-f]{6}\b", lambda colour: originals.get(colour[0], colour[0]), dark), dark


def _svg(figure: Any, box: Any) -> str:
    import matplotlib

    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "lessonkit", "svg.fonttype": "path", "svg.image_inline": True}):
        unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", bbox_inches=box, dpi=192, metadata=unsigned)
    return shrunk(text.getvalue())


def _neutral_colours(figure: Any) -> Iterator[tuple[Any, Any]]:
    """Each colour to flip, with its setter. Colours that encode data, and text written on top of them, stay."""
    from matplotlib.collections import Collection, QuadMesh
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch
    from matplotlib.text import Text

    heatmaps = [ax for ax in figure.axes if ax.images or any(isinstance(c, QuadMesh) for c in ax.collections)]
    on_data = {id(text) for ax in heatmaps for text in ax.texts}
    boxes = [text.get_bbox_patch() for text in figure.findobj(Text) if id(text) not in on_data]
    arrows = [getattr(text, "arrow_patch", None) for text in figure.findobj(Text)]
    for artist in {id(a): a for a in [*figure.findobj(), *boxes, *arrows] if a and id(a) not in on_data}.values():
        names: tuple[str, ...] = ()
        if isinstance(artist, Text):
            names = ("color",)
        elif isinstance(artist, Line2D):
            names = ("color", "markerfacecolor", "markeredgecolor")
        elif isinstance(artist, Patch):
            names = ("facecolor", "edgecolor")
        elif isinstance(artist, Collection):
            if artist.get_array() is None:
                names = ("facecolor", "edgecolor")
            elif getattr(artist, "colors", None) is not None:  # contours in colours given by name
                yield _listed_colours(artist), artist.get_cmap().colors  # type: ignore[attr-defined]
        for name in names:
            colours = getattr(artist, f"get_{name}")()
            if to_rgba_array(colours)[:, 3].any():  # setting an absent colour could make it appear
                yield getattr(artist, f"set_{name}"), colours


def _listed_colours(artist: Any) -> Any:
    from matplotlib.colors import ListedColormap

    original = artist.get_cmap()
    return lambda colours: artist.set_cmap(original if colours is original.colors else ListedColormap(colours))


def _flipped(colours: Any) -> Any:
    from matplotlib.colors import is_color_like, to_rgba_array

    rgba = to_rgba_array(colours).copy()
    for row in rgba:
        if row[:3].max() - row[:3].min() < 0.08:
            darkness = (1 - row[:3].mean()) ** 0.7  # a middle grey needs a lift to read on a dark page
            row[:3] = [(1 - darkness) * paper + darkness * ink for paper, ink in zip(_PAPER, _INK, strict=True)]
    return tuple(rgba[0]) if is_color_like(colours) and len(rgba) == 1 else rgba
