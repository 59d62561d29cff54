"""Runs the function of an ipywidgets `interact` for every setting of its controls, so that the site needs no kernel."""

import math
from collections.abc import Callable
from itertools import islice, product
from numbers import Real
from typing import Any

from IPython.display import display

from lessonkit.common.protocol import Message
from lessonkit.model import Control, Output
from lessonkit.worker import figures
from lessonkit.worker.audit import callers, module_of

MOST_FRAMES = 200


def take_over(send: Callable[[Message], None]) -> bool:
    """For when output is cleared. If `interact` did that, it is about to call its function, so stand in for that."""
    caller = next((frame for frame in islice(callers(), 2) if module_of(frame).endswith("widgets.interaction")), None)
    if not caller:
        return False
    widget = caller.f_locals["self"]
    function, shows_result = widget.f, widget.auto_display

    def every_frame(**defaults: Any) -> Any:
        widget.f, widget.auto_display = function, False
        controls, kept = _controls(widget.kwargs_widgets), None
        for settings in product(*(values for _, values in controls.values())):
            send(Message("frame"))
            chosen = dict(zip(controls, settings, strict=True))
            is_default = all(chosen[name] is values[control.chosen] for name, (control, values) in controls.items())
            figures.for_notebooks.set(is_default)
            try:
                result = function(**defaults | chosen)
                figures.show_open_figures()
                if shows_result and result is not None:
                    display(result)
            except Exception as error:
                error.add_note("with " + ", ".join(f"{name}={value!r}" for name, value in chosen.items()))
                raise
            finally:
                figures.for_notebooks.set(True)
            kept = result if is_default else kept
        send(Message("output", Output("frames", {}, controls=[control for control, _ in controls.values()])))
        return kept

    widget.f = every_frame
    return True


def _controls(widgets: list[Any]) -> dict[str, tuple[Control, list[Any]]]:
    """By the function's arguments. Sliders over numbers stay where they are if they would make too many frames."""
    listed = {widget._kwarg: found for widget in widgets if (found := _listed(widget))}
    count = math.prod(len(values) for _, values in listed.values())
    if count > MOST_FRAMES:
        raise ValueError(f"these choices make {count:,} frames, and the limit is {MOST_FRAMES}: offer fewer")
    stepped = {widget._kwarg: found for widget in widgets if (found := _stepped(widget))}
    if count * math.prod(len(values) for _, values in stepped.values()) > MOST_FRAMES:
        stepped = {}
    found_for = listed | stepped
    return {widget._kwarg: found_for[widget._kwarg] for widget in widgets if widget._kwarg in found_for}


def _listed(widget: Any) -> tuple[Control, list[Any]] | None:
    if isinstance(getattr(widget, "index", None), int):
        values = list(widget._options_values)
        slides = "Slider" in type(widget).__name__ or all(isinstance(value, Real) for value in values)
        return Control(
            widget.description, "slider" if slides else "menu", list(widget._options_labels), widget.index
        ), values
    if hasattr(widget, "layout") and isinstance(widget.value, bool):
        return Control(widget.description, "switch", ["off", "on"], int(widget.value)), [False, True]
    return None


def _stepped(widget: Any) -> tuple[Control, list[Any]] | None:
    if type(widget).__name__ not in ("IntSlider", "FloatSlider") or not widget.step:
        return None
    count = min(math.floor((widget.max - widget.min) / widget.step + 1e-9), MOST_FRAMES) + 1
    values = sorted({round(widget.min + at * widget.step, 12) for at in range(count)} | {round(widget.value, 12)})
    labels = [f"{value:,}" if isinstance(value, int) else f"{value:g}" for value in values]
    return Control(widget.description, "slider", labels, values.index(round(widget.value, 12))), values
