"""Shows a `.ipynb` file as a page.

mkdocs-jupyter lays out the cells. Left to itself it would add 600 kB of CSS, call on a CDN, and leave maths and links
raw, so it gets slots in place of the prose and the outputs, and those are made as on any other page.
"""

import json
import re
import tempfile
from pathlib import Path

from lessonkit.common.cache import Memo

_CELL = re.compile(r"<div><!--cell (.*?)-->(.*?)<!--/cell--></div>", re.S)
_SLOT = re.compile(r"<p>lessonkit slot (\d+)</p>")
_UNWANTED = re.compile(
    r'(?s)<(script|style|clipboard-copy)\b.*?</\1>|<div class="clipboard-copy-txt".*?</div>|<!--.*?-->'
)
_ATTRIBUTES = re.compile(r' (?:tabindex|id|data-[\w-]+)="[^"]*"(?=[^<>]*>)')


def code_cell(code: str, output: str) -> str:
    """Stands for a cell in the page's HTML, until `laid_out` sees it."""
    return f"<div><!--cell {code.encode().hex()}-->{output}<!--/cell--></div>"


def laid_out(html: str, memo: Memo) -> str:
    pieces = _CELL.split(html)  # prose, then code, output and prose, in turn
    frame = memo.get(_cells, [bytes.fromhex(code).decode() for code in pieces[1::3]])
    return _SLOT.sub(lambda slot: pieces[int(slot[1])], frame)


def _cells(codes: list[str]) -> str:
    from mkdocs_jupyter.convert import nb2html  # slow to import, and needed only when a notebook's code has changed

    def slot(number: int) -> dict[str, object]:
        return {
            "cell_type": "raw",
            "metadata": {"raw_mimetype": "text/html"},
            "source": f"<p>lessonkit slot {number}</p>",
        }

    cells = [slot(0)]
    for count, code in enumerate(codes, 1):
        cell = {"cell_type": "code", "metadata": {}, "source": code, "execution_count": count, "outputs": []}
        cells += [cell, slot(3 * count - 1), slot(3 * count)]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    with tempfile.TemporaryDirectory() as folder:
        notebook = Path(folder, "frame.ipynb")
        notebook.write_text(json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}))
        html = _ATTRIBUTES.sub("", _UNWANTED.sub("", nb2html(str(notebook))))
    return re.sub(
        r'(?s)<div class="highlight-ipynb[^"]*"><pre>(.*?)</pre>',
        r'<div class="highlight"><pre><code>\1</code></pre>',
        html,
    )
