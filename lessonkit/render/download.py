"""A page as a Jupyter notebook that runs by itself: outputs kept, values filled in, and no syntax of ours left."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from typing import Any
lazy import doctest

from lessonkit.model import OUR_FORMS, Block, Output
from lessonkit.render.jupyter_prose import parts
from lessonkit.render.view import View

Json = dict[str, Any]  # a part of the notebook's file

_CAPTURED = "%%capture\n# Delete the line above to see what this solution shows.\n"


@dataclass
class Beginning:
    """What a notebook opens with: a command to show, or code to run. `site` is the way from it to the site's root."""

    install: str | None
    setup: str | None
    site: str


def notebook(view: View, beginning: Beginning, locate: Callable[[str], tuple[str, str]], key: bool = False) -> str:
    """A page that sets tasks has one for students, with no answers, and a `key`. Any other's solutions are folded.

    `locate` turns the path of a file in `docs/` into links from the notebook: one for Jupyter, one for the web.
    """
    links: dict[str, str] = {}

    def link(uri: str) -> str:
        in_jupyter, links[in_jupyter] = locate(uri)
        return in_jupyter

    own_address = locate(view.uri)[1]
    links[own_address] = own_address
    libraries = " ".join(name for name in view.verdict.run.libraries if name != "lessonkit")  # which is not on PyPI
    note = "The numbers in the text are from the run whose outputs are shown."
    setup = beginning.setup and beginning.setup.replace("{libraries}", libraries or "pip").strip()
    if setup:
        cells = [_cell("code", setup.replace("{site}", beginning.site), outputs=[]), _cell("markdown", note)]
    else:
        install = beginning.install or (libraries and f"pip install {libraries}")
        needs = f"install its libraries first:\n\n```\n{install}\n```" if install else "you need only Python."
        cells = [_cell("markdown", f"To run this notebook, {needs}\n\n{note}")]
    for part, is_answer in parts(view, link, own_address, key):
        if is_answer and view.page.sets_tasks and not key:
            continue
        if isinstance(part, Block):
            if given := view.page.given_to(part):
                cells.append(_cell("code", f"# Results from {part.options['read']}\n{given}", outputs=[]))
                cells[-1]["metadata"]["jupyter"] = {"source_hidden": True}
            cells += (
                _exercise_cells(view, part, key) if part.exercise else _code_cells(view, part, is_answer and not key)
            )
        elif is_answer:
            opening = "<details open>" if key else "<details>"
            cells.append(_cell("markdown", f"{opening}<summary>Solution</summary>\n\n{part}\n\n</details>"))
        else:
            cells.append(_cell("markdown", part))
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"
    for number, cell in enumerate((cell for cell in cells if cell["cell_type"] == "code"), 1):
        for counted in [cell, *(o for o in cell["outputs"] if o["output_type"] == "execute_result")]:
            counted["execution_count"] = number
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    ours = {"links": links, "setup": setup, "site": beginning.site}  # for the page's script, which knows the address
    metadata = {"kernelspec": kernel, "language_info": {"name": "python"}, "lessonkit": ours}
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def _code_cells(view: View, block: Block, folded: bool) -> list[Json]:
    if not block.runs:
        ticks = "`" * max(map(len, re.findall("`+", "`` " + block.code))) + "`"
        return [_cell("markdown", f"{ticks}{block.language}\n{block.code}\n{ticks}")]
    if block.language == "pycon":
        cells = []
        for example in doctest.DocTestParser().get_examples(block.code):
            outputs = [{"output_type": "stream", "name": "stdout", "text": example.want}] if example.want else []
            cells.append(_cell("code", example.source.rstrip(), bool(example.exc_msg), outputs=outputs))
        return cells
    outputs = [] if folded else _outputs(view, block)
    cell = _cell("code", _CAPTURED * folded + block.code, "raises" in block.options, outputs=outputs)
    if folded or block.options.get("source") in ("none", "folded"):
        cell["metadata"]["jupyter"] = {"source_hidden": True}
    if "alt" in block.options:
        cell["metadata"]["alt"] = block.options["alt"]
    return [cell]


def _exercise_cells(view: View, block: Block, key: bool) -> list[Json]:
    """The task and its tests, marked as nbgrader expects. The key is what nbgrader calls the source."""
    assert block.exercise
    exercise, number = block.exercise, [each for each in view.page.blocks if each.exercise].index(block) + 1
    task = _cell("code", exercise.marked if key else exercise.starter, outputs=_outputs(view, block) if key else [])
    tests = _cell("code", f"{exercise.tests}\nprint('That passes.')".lstrip(), outputs=[])
    for cell, name, is_task in [(task, f"exercise-{number}", True), (tests, f"exercise-{number}-tests", False)]:
        marks = {"grade_id": name, "solution": is_task, "grade": not is_task, "locked": not is_task, "task": False}
        cell["metadata"]["nbgrader"] = marks | {"schema_version": 3} | ({} if is_task else {"points": 1})
    hints = [
        f"<details><summary>Hint {at}</summary>\n\n{hint}\n\n</details>" for at, hint in enumerate(exercise.hints, 1)
    ]
    return [task, tests, *([_cell("markdown", "\n".join(hints))] if hints else [])]


def _outputs(view: View, block: Block) -> list[Json]:
    shown = [
        each for output in view.verdict.outputs(block) for each in (output.default_frame if output.frames else [output])
    ]
    return [_output(output, block.options.get("alt")) for output in shown]


def _output(output: Output, alt: str | None) -> Json:
    text = output.forms.get("text/plain", "")
    if output.kind == "stream":
        return {"output_type": "stream", "name": "stdout", "text": text}
    if output.kind == "error":
        name, _, value = text.partition(": ")
        return {"output_type": "error", "ename": name, "evalue": value, "traceback": [text]}
    forms = {media: form for media, form in output.forms.items() if not media.startswith(OUR_FORMS)}
    if output.media.startswith("image/") and alt:
        forms["text/plain"] = alt
    svg = forms.pop("image/svg+xml", None)  # Jupyter draws none in a notebook that it did not run itself
    if svg and "image/png" not in forms:
        source = f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
        forms["text/html"] = f'<img src="{source}" alt="{escape(alt or "")}">'
    data = {media: json.loads(form) if form and media.endswith("json") else form for media, form in forms.items()}
    return {"output_type": output.kind, "data": data, "metadata": {}}


def _cell(kind: str, source: str, raises: bool = False, **rest: object) -> Json:
    return {"cell_type": kind, "metadata": {"tags": ["raises-exception"]} if raises else {}, "source": source, **rest}
