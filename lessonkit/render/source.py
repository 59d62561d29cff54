"""markdown-exec lays out a block's source round its output, and converts the Markdown that a block prints.

It runs nothing here. Importing it loads MkDocs, so that waits until a page is rendered.
"""

import re
from typing import Any

from markdown import Markdown

from lessonkit.common.cache import Memo
from lessonkit.model import Block

_SLOT = "<div>lessonkit output</div>"
_LAYOUT = ("source", "tabs", "title", "title_mode", "linenums", "hl_lines")
_THEIR_NAMES = {"none": "", "material-block": "block", "folded": "above", "console": "above"}


def converted(text: str, md: Markdown, id_prefix: str | None = "", update_toc: bool = True) -> str:
    """With no `id_prefix` at all, markdown-exec makes one up."""
    import markdown_exec

    return markdown_exec.MarkdownConverter(md, update_toc=update_toc).convert(text, id_prefix=id_prefix)


def listing(language: str, text: str) -> str:
    fence = "`" * max(map(len, re.findall("`+", f"`` {text}"))) + "`"
    return str(converted(f"{fence}{language}\n{text}\n{fence}", Markdown(), None, update_toc=False))


def framed(block: Block, number: int, output: str, memo: Memo) -> str:
    folded = block.options.get("source") == "folded"
    options = {name: value.replace('"', "”") for name, value in block.options.items() if name in _LAYOUT}
    frame = memo.get(_frame, block.language, block.code, options, bool(output) and not folded)
    frame = re.sub(r'(?<=["#])exec-\d+--', f"block-{number}-", frame)
    if folded:
        label = "Code" if output else "Supporting code"
        return f'{output}<details class="lk-folded"><summary>{label}</summary>{frame}</details>'
    return frame.replace(_SLOT, output)


def _frame(language: str, code: str, options: dict[str, str], has_output: bool) -> str:
    import markdown_exec

    def slot(*args: Any, **kwargs: Any) -> str:
        return _SLOT if has_output else ""

    inputs = {"source": "above", **options, "exec": "on"}
    inputs["source"] = _THEIR_NAMES.get(inputs["source"], inputs["source"])
    validated: dict[str, Any] = {}
    markdown_exec.validator("python", inputs, validated, {}, None)  # type: ignore[arg-type]
    layout = {name: validated[name] for name in ("source", "tabs", "extra")}
    arguments: dict[str, Any] = {
        "language": language,
        "code": code,
        "md": Markdown(),
        "html": True,
        "update_toc": False,
    }
    return str(markdown_exec.base_format(run=slot, **arguments, **layout))
