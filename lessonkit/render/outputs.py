"""Turns a block's outputs, and a page's maths, into HTML."""

import ast
import base64
import re
import struct
from collections.abc import Callable
from contextlib import suppress
from html import escape, unescape

from lessonkit.common.maths import to_mathml, with_mathml
from lessonkit.model import DARK, NARROW, NARROW_DARK, Output

AddFile = Callable[[str, bytes], str]  # takes a suffix and content, and gives the file's URL from this page

_LEAST_SCALE = 0.7  # of a figure that has no form for phones: it scrolls rather than shrink any further
# pandas gives a named index a second, otherwise empty, row of headings.
_INDEX_NAMES = re.compile(r"<thead><tr>(?:<th></th>)+(.*?)</tr><tr>((?:<th>[^<]+</th>)+)(?:<th></th>)+</tr></thead>")
_MATHS = re.compile(r'<(span|div) class="arithmatex">(\s*\\[(\[].*?\\[)\]]\s*)</\1>', re.S)


def typeset(html: str) -> str:
    def mathml(match: re.Match[str]) -> str:
        try:
            return f'<{match[1]} class="arithmatex lk-maths">{to_mathml(unescape(match[2]))}</{match[1]}>'
        except ValueError as error:
            return f'<samp class="lk-failure lk-not-typeset">{escape(str(error))}</samp>'

    return _MATHS.sub(mathml, html)


def as_html(
    output: Output,
    options: dict[str, str],
    add_file: AddFile,
    convert: Callable[[str], str],
    as_code: Callable[[str, str], str],
) -> str:
    """Text stays text, unless the block's options say that it is HTML, Markdown or code."""
    media = output.media
    content = output.forms.get(media, "")
    if media.startswith("image/"):
        return _figure(output, options.get("alt", ""), add_file)
    if media == "text/html":
        return _table(content) if 'class="dataframe"' in content else f'<div class="lk-rich">{content}</div>'
    if media == "text/markdown":
        return convert(content)
    if media == "text/latex":
        with suppress(ValueError):  # then its plain text will do
            return f'<div class="lk-rich lk-maths">{with_mathml(content)}</div>'
        content = output.forms.get("text/plain", "")
    kind = {"stream": "stream", "error": "error"}.get(output.kind, "value")
    language = options.get("result", "text")
    if kind != "error" and language not in ("text", "markdown") and content.strip():
        return as_code(language, content.rstrip())
    if kind != "error" and ("html" in options or language == "markdown"):
        with suppress(ValueError, SyntaxError):  # a last expression that is a string means the string itself
            content = value if kind == "value" and isinstance(value := ast.literal_eval(content), str) else content
        return content if "html" in options else convert(content)
    return f'<pre class="lk-{kind}"><samp>{escape(content.rstrip(), quote=False)}</samp></pre>' * bool(content.strip())


def _table(html: str) -> str:
    html = re.sub(r'(?s)<style scoped>.*?</style>| border="1"| style="text-align: right;"', "", html)
    html = re.sub(r">\s*\n\s*<", "><", html).replace('class="dataframe"', 'class="lk-frame"')
    if html.partition("</thead>")[0].count("<tr>") == 2:
        html = _INDEX_NAMES.sub(r"<thead><tr>\2\1</tr></thead>", html)
    return f'<div class="lk-table">{html.replace("<th></th>", "<td></td>")}</div>'


def _figure(output: Output, alt: str, add_file: AddFile) -> str:
    forms, vector = output.forms, output.media == "image/svg+xml"

    def attributes(form: str, address: str) -> str:
        content = forms[form].encode() if vector else base64.b64decode(forms[form])
        size = ' width="{:.0f}" height="{:.0f}"'.format(*found) if (found := _size(content)) else ""
        size = f' width="{output.width}"' if output.width else size
        return f'{address}="{add_file(".svg" if vector else f".{output.media[6:]}", content)}"{size}'

    ours = [("lk-light", output.media, NARROW), ("lk-dark", DARK, NARROW_DARK)]
    images = []
    for variant, wide, narrow in ours if DARK in forms else [("lk-plain", output.media, "")]:
        image = f'<img class="{variant}" {attributes(wide, "src")} alt="{escape(alt)}" loading="lazy" decoding="async">'
        if narrow in forms:
            image = f'<picture><source media="(max-width: 30em)" {attributes(narrow, "srcset")}>{image}</picture>'
        images.append(image)
    size = _size(forms[DARK].encode()) if DARK in forms and NARROW not in forms else None
    least = f' style="--lk-least: {_LEAST_SCALE * size[0]:.0f}px"' if size else ""
    return f'<figure class="lk-figure"{least}>{"".join(images)}</figure>'


def _size(image: bytes) -> tuple[float, ...] | None:
    """Width and height in CSS pixels."""
    if image.startswith(b"\x89PNG"):
        return struct.unpack(">II", image[16:24])
    at = 2
    while image.startswith(b"\xff\xd8") and at + 9 < len(image):  # a JPEG's segments
        if image[at + 1] in (0xC0, 0xC1, 0xC2):
            return struct.unpack(">HH", image[at + 5 : at + 9])[::-1]
        at += 2 + int.from_bytes(image[at + 2 : at + 4])
    opening = re.search(rb"<svg[^>]*>", image)
    sides = [
        re.search(rb'\s%s="([\d.]+)(pt|px|)"' % side, opening[0] if opening else b"") for side in (b"width", b"height")
    ]
    return tuple(float(m[1]) * (4 / 3 if m[2] == b"pt" else 1) for m in sides if m) if all(sides) else None
