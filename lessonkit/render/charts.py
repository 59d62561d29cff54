"""Plotly, Altair and Bokeh charts, drawn by the scripts that came with the libraries that made them."""

import json
from collections.abc import Callable
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path

from lessonkit.model import BOKEH, CHARTS, Output

_BOKEH_PARTS = {"widgets": "Bokeh.Widgets|Slider|Button|Select|Input|Div|Group", "tables": "DataTable", "gl": "webgl"}


def chart(output: Output, alt: str, add_file: Callable[[str, bytes], str], loader: str) -> str:
    """Each script is a file of the site, named by its content, so every chart shares one copy."""
    library = CHARTS[output.media]
    spec = json.dumps(output.forms["application/javascript"]) if output.media == BOKEH else output.forms[output.media]
    parts = [f"-{part}" for part, signs in _BOKEH_PARTS.items() if any(f'{s}\\"' in spec for s in signs.split("|"))]
    parts = ["", "-widgets", *parts] if "-tables" in parts else ["", *parts]
    scripts = [add_file(".js", _script(library, part)) for part in dict.fromkeys(parts if library == "bokeh" else [""])]
    data = json.dumps(json.loads(spec), separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<figure class="lk-chart" aria-label="{escape(alt)}" data-library="{library}" '
        f'data-scripts="{escape(" ".join(scripts))}"><script type="application/json">{data}</script>'
        f'<noscript>{escape(alt or "This chart needs JavaScript.")}</noscript></figure><script src="{loader}"></script>'
    )


@cache
def _script(library: str, part: str) -> bytes:
    if library == "vl_convert":
        import vl_convert

        return vl_convert.javascript_bundle().encode()
    spec = find_spec(library)
    assert spec and spec.origin
    name = "package_data/plotly.min.js" if library == "plotly" else f"server/static/js/bokeh{part}.min.js"
    return (Path(spec.origin).parent / name).read_bytes()
