"""Reads a Jupyter notebook as the Markdown page that it amounts to, so that both kinds of lesson share one path."""

import json
import re


def notebook_as_markdown(text: str) -> tuple[str, list[int], int, dict]:
    """The page, the line before each cell's first, the number of code cells, and its settings."""
    notebook = json.loads(text)
    language = notebook["metadata"].get("kernelspec", {}).get("language", "python")
    if language.lower() != "python":
        raise ValueError(f"its language is {language}, and only Python runs")
    lines: list[str] = []
    starts, code_cells = [], 0
    for cell in notebook["cells"]:
        source = re.sub("\r\n?", "\n", "".join(cell["source"]))
        starts.append(len(lines))
        if cell["cell_type"] == "markdown":
            for name, bundle in cell.get("attachments", {}).items():
                for mime, data in bundle.items():
                    source = source.replace(
                        f"attachment:{name}", f"data:{mime};base64,{''.join(''.join(data).split())}"
                    )
            lines += source.split("\n")
        elif cell["cell_type"] == "code" and source.strip():
            code_cells += 1
            starts[-1] += 1
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
            lines += [f"{fence}python {_header(cell['metadata'])}", *source.split("\n"), fence]
        lines.append("")
    return "\n".join(lines), starts, code_cells, notebook["metadata"].get("lessonkit", {})


def _header(metadata: dict) -> str:
    options = {"exec": "on"}
    if "raises-exception" in metadata.get("tags", []):
        options["raises"] = "Exception"
    if "alt" in metadata:
        options["alt"] = metadata["alt"]
    options |= metadata.get("lessonkit", {})
    return " ".join(
        '{}="{}"'.format(key, " ".join(str(value).replace('"', "”").split())) for key, value in options.items()
    )
