"""The HTML of exercises and of figures with controls. What a reader should not see yet is in a file of its own."""

import json
from collections.abc import Callable
from html import escape

from lessonkit.model import Output
from lessonkit.render.search import unindexed


def exercise_aids(hints: list[str], solution_url: str) -> str:
    """Each hint holds the next, and the last holds the solution, so that they come one at a time with no script."""
    inside = "<summary>Solution</summary><p>This needs JavaScript. It is also in the notebook with the answers.</p>"
    html = f'<details class="lk-aid lk-answer" data-solution="{escape(solution_url)}">{inside}</details>'
    for number, hint in reversed(list(enumerate(hints, 1))):
        label = f"Hint {number} of {len(hints)}" if len(hints) > 1 else "Hint"
        html = f'<details class="lk-aid"><summary>{label}</summary>{hint}{html}</details>'
    return unindexed(html)


def with_controls(output: Output, show: Callable[[list[Output]], str], add_file: Callable[[str, bytes], str]) -> str:
    """The default frame, with its settings in words. The page's script turns those into controls."""
    if not output.controls:
        return show(output.default_frame)
    url = add_file(".json", json.dumps(list(map(show, output.frames))).encode())
    controls = escape(json.dumps(output.controls, default=vars))
    settings = ", ".join(f"{control.name}: {control.labels[control.chosen]}" for control in output.controls)
    return (
        f'<div class="lk-frames" data-frames="{escape(url)}" data-controls="{controls}">'
        f'<div class="lk-shown">{show(output.default_frame)}</div><p class="lk-controls">{escape(settings)}</p></div>'
    )
