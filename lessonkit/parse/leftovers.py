"""Finds, in HTML, whatever looks like a block, value or claim and yet was not taken for one."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from html import unescape

from lessonkit.common.tags import TAG

KINDS = ("python", "check", "given")
MAY_HOLD_SOME = re.compile(r"exec|check|given|choice|\{[\W_]*py|python\W*\}", re.I)
_NOT_PROSE = re.compile(
    r"<!--unindexed-->.*?<!--/unindexed-->|<!--.*?-->|<(pre|samp|script|style|textarea|math)\b.*?</\1>"
    r'|<(span|div) class="(?:arithmatex|lk-number).*?</\2>',
    re.S,
)
_CODE = re.compile(r"(\]\s*)?<code\b([^>]*)>(.*?)</code>", re.S)
_KIND = "(?:[Pp]ython|[Cc]heck|[Gg]iven)"
# One brace beside the word is enough, unless it goes on as a key or a template does: {"check": 1}, {python_version}.
_BRACED = rf"""(?:\{{[\W_]{{0,4}}{_KIND}(?![^\W_]|[-_]\w|["']?\s*[:,=.|])|{_KIND}[^\w"']{{0,2}}\}} *[^\s,.])"""
_SWITCHED_ON = r"""exec(?=[\W_]{0,4}[="'])[\W_]{1,6}(?:on|yes|true|1)\b"""
_IN_CODE = re.compile(rf"(?s)(?!\$\S+$)[\W_]{{0,4}}{_BRACED}|.*\].?\{{(check|choice)|(?=.*\n).*{_SWITCHED_ON}")
STRAY_HEADER = re.compile(r"(?! *(```|~~~))\W{0,9}(python\W*)?exec\W*=\W*on\b")  # opens a listing, with no fence
_AFTER_WORDS = re.compile(r"(?i)[\W_]*(check|given|choice)\b|\{(check|given|choice)")
_IN_PROSE = re.compile(
    rf"\S*{_BRACED}.*|\]`\W*(check|given).*|\][\W_]{{0,3}}\{{[\W_]{{0,3}}choice\b.*|\]`\W*choice.*|(?i:{_SWITCHED_ON}).*"
)


def leftovers(html: str, quoted: Collection[str] = ()) -> Iterator[str]:
    """The text of each. Code spans that carry a tag, or are among the `quoted`, are accounted for."""
    if not MAY_HOLD_SOME.search(html):
        return
    yield from filter(STRAY_HEADER.match, map(unescape, re.findall("<pre><code>(.*)", html)))
    html = _NOT_PROSE.sub(" ", html)
    for match in _CODE.finditer(html):
        text = unescape(re.sub(r"<[^>]*>", "", match[3]))
        misspelt = (kind := re.match(r"\{(\w+)\} +\S", text)) and get_close_matches(
            kind[1].lower(), [*KINDS, "py"], 1, 0.8
        )
        suspect = misspelt or _IN_CODE.match(text) or (match[1] and _AFTER_WORDS.match(text))
        if (
            (suspect or re.search(" (check|given|python|choice)=", match[2]))
            and not TAG.search(text)
            and text not in quoted
        ):
            words = re.search(r"\[[^\[\n]*$", html[max(match.start() - 200, 0) : match.start()]) if match[1] else None
            yield f"{re.sub('<[^>]*>', '', words[0]) + ']' if words else ''}`{text}`"
    for match in _IN_PROSE.finditer(unescape(re.sub(r"<[^>]*>", "", _CODE.sub(" ", html)))):
        if not TAG.search(match[0]):
            yield match[0]


def advice(leftover: str) -> str:
    ways = 'write [words]`{check} expression`, `{python} expression` or ```python exec="on" in the page itself'
    return f"this looks like a block, value or claim, but nothing would run it\n{leftover[:200]}\n{ways}, or quote it"
