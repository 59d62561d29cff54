"""Reads a Jupyter notebook as the Markdown page that it amounts to, so that both kinds of lesson share one path."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import quote

from lessonkit.model import Output
from lessonkit.parse.jupyter_markdown import Line, equation_numbers, rewritten

_TAGS = {  # MyST-NB's, as our options
    "raises-exception": {"raises": "Exception"},
    "hide-input": {"source": "folded"},
    "remove-input": {"source": "none"},
    "remove-output": {"output": "none"},
    "remove-cell": {"source": "none", "output": "none"},
}


@dataclass
class Notebook:
    language: str
    settings: dict
    lines: list[str] = field(default_factory=list)
    places: list[tuple[int, int]] = field(default_factory=list)  # each line's cell and line in it, counted from 1
    stored: dict[int, list[Output]] = field(default_factory=dict)  # each code cell's outputs, by its fence's line


def read_notebook(text: str) -> Notebook:
    whole = json.loads(text)
    metadata, cells = whole["metadata"], whole["cells"]
    notebook = Notebook(metadata.get("kernelspec", {}).get("language", "python"), metadata.get("lessonkit", {}))
    sources = [re.sub("\r\n?", "\n", "".join(cell["source"])) for cell in cells]
    numbers = equation_numbers([text for cell, text in zip(cells, sources, strict=True) if _is_prose(cell)])
    for number, (cell, source) in enumerate(zip(cells, sources, strict=True), 1):
        lines: list[Line] = []
        if _is_prose(cell):
            lines = rewritten(_with_attachments(source, cell.get("attachments", {})), numbers)
        elif cell["cell_type"] == "code" and source.strip():
            options, fence = _options(cell), "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
            if "skip-execution" not in _tags(cell):
                notebook.stored[len(notebook.lines) + 1] = list(map(_output, cell.get("outputs", [])))
            elif options.get("source") == "none":
                continue
            else:
                options = {"exec": "off"}
            header = " ".join(f'{key}="{value}"' for key, value in options.items())
            lines = list(enumerate([f"{fence}python {header}", *source.split("\n"), fence], -1))
        for at, line in [*lines, (0, "")]:
            notebook.lines.append(line)
            notebook.places.append((number, max(at + 1, 1)))
    return notebook


def _tags(cell: dict) -> list[str]:
    return [tag.replace("_", "-") for tag in cell.get("metadata", {}).get("tags", [])]


def _is_prose(cell: dict) -> bool:
    return cell["cell_type"] == "markdown" and not {"remove-cell", "remove-input"} & set(_tags(cell))


def _with_attachments(source: str, attachments: dict) -> str:
    for name, bundle in sorted(attachments.items(), reverse=True):  # a name before any that it starts with
        for mime, data in bundle.items():
            address = f"data:{mime};base64,{''.join(''.join(data).split())}"
            source = source.replace(f"attachment:{name}", address).replace(f"attachment:{quote(name)}", address)
    return source


def _options(cell: dict) -> dict[str, str]:
    metadata, options = cell["metadata"], {"exec": "on"}
    if "alt" in metadata:
        options["alt"] = metadata["alt"]
    options |= metadata.get("lessonkit", {})
    for tag, meaning in _TAGS.items():
        options |= meaning if tag in _tags(cell) else {}
    return {key: " ".join(str(value).replace('"', "”").split()) for key, value in options.items()}


def _output(stored: dict) -> Output:
    if stored["output_type"] == "stream":
        return Output("stream", {"text/plain": re.sub(r"\x1b\[[0-?]*[@-~]|.*\r(?!\n)", "", "".join(stored["text"]))})
    if stored["output_type"] == "error":
        return Output("error", {"text/plain": f"{stored['ename']}: {stored['evalue']}"})
    forms = stored["data"].items()
    return Output(
        "display_data", {media: json.dumps(form) if "json" in media else "".join(form) for media, form in forms}
    )
