"""Typesets TeX as MathML, which browsers draw with no script and no outside request.

latex2mathml passes over what it does not know, and writes more MathML than browsers have. So both ends are checked.
"""

import html
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

_MATRICES = r"[pbBvV]?matrix|smallmatrix|cases|array|align\*|split"
_REWRITES = [
    (r"\\(begin|end)\{(?:equation\*?|displaymath)\}|\\nonumber|\\notag", ""),
    (r"\\(begin|end)\{align(?:ed)?\}", r"\\\1{align*}"),
    (r"\\begin\{gather(?:ed|\*)?\}", r"\\begin{array}{c}"),
    (r"\\begin\{eqnarray\*?\}", r"\\begin{array}{rcl}"),
    (r"\\end\{eqnarray\*?\}|\\end\{gather(?:ed|\*)?\}", r"\\end{array}"),
    (r"\\tag\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\mathrm\{(\w)\}", r"\\mathrm{{\1}}"),  # or a single letter stays in italics
]
_CHILDREN = dict.fromkeys(["mfrac", "mroot", "msub", "msup", "munder", "mover"], 2) | {"msubsup": 3, "munderover": 3}
_FUNCTIONS = {"log", "ln", "exp", "sin", "cos", "tan", "tanh"}
_FORMULA = re.compile(r"(?s)\$\$(.+?)\$\$|\\\[(.+?)\\\]|(\\begin\{([\w*]+)\}.+?\\end\{\4\})|\$(.+?)\$|\\\((.+?)\\\)")


@lru_cache(maxsize=4096)
def to_mathml(wrapped: str) -> str:
    r"""Convert `\(inline\)` or `\[display\]` TeX, or raise ValueError."""
    from latex2mathml.converter import convert_to_element  # most builds of most sites never need it

    tex, display = wrapped.strip()[2:-2].strip(), "block" if wrapped.lstrip().startswith(r"\[") else "inline"
    try:
        root = convert_to_element(_rewritten(tex), display=display)
        for element in root.iter():
            _make_core(element)
    except Exception as error:
        raise ValueError(f"cannot typeset ${tex}$: {error or type(error).__name__}") from error
    del root.attrib["xmlns"]
    return tostring(root, "unicode", short_empty_elements=False)


def with_mathml(latex: str) -> str:
    """HTML for a LaTeX output, which is text with formulas in it."""
    pieces, done = [], 0
    for match in _FORMULA.finditer(latex):
        inline = match[5] or match[6]
        wrapped = rf"\({inline}\)" if inline else rf"\[{match[1] or match[2] or match[3]}\]"
        pieces += [html.escape(latex[done : match.start()]), to_mathml(wrapped)]
        done = match.end()
    return "".join(pieces) + html.escape(latex[done:]) if pieces or "\\" not in latex else to_mathml(rf"\[{latex}\]")


def _rewritten(tex: str) -> str:
    for pattern, replacement in _REWRITES:
        tex = re.sub(pattern, replacement, tex)
    bare = re.sub(r"\\[\\{}%]", "", tex)
    if unknown := re.search(rf"\\begin\{{(?!(?:{_MATRICES})\}})(.*?)\}}", tex):
        raise ValueError(f"unknown environment {unknown[1]}")
    if "%" in bare:
        raise ValueError(r"% would hide the rest of its line: write \%")
    while (inner := re.sub(r"\{[^{}]*\}", "", bare)) != bare:
        bare = inner
    if "{" in bare or "}" in bare:
        raise ValueError("its braces do not match")
    return (
        tex if r"\\" not in tex or re.search(r"\\begin|\\substack", tex) else rf"\begin{{array}}{{c}}{tex}\end{{array}}"
    )


def _make_core(element: Element) -> None:
    """Put an element in terms of MathML Core, or raise ValueError."""
    if element.text == "&":
        raise ValueError(r"& belongs in an environment such as aligned: for the sign, write \&")
    text = re.sub(r"\\([&%#_{}])", r"\1", html.unescape(element.text or ""))
    if unknown := re.search(r"\\[A-Za-z]+|\$.+\$", text):
        raise ValueError(f"unknown command {unknown[0]}" if element.tag != "mtext" else f"{unknown[0]} is inside text")
    if len(element) != _CHILDREN.get(element.tag, len(element)):
        raise ValueError("an argument is missing")
    rules = element.get("rowlines", "") + element.get("columnlines", "")
    if (
        "solid" in rules
        or "dashed" in rules
        or "linebreak" in element.attrib
        or element.get("notation", "box") != "box"
    ):
        raise ValueError(r"browsers cannot draw \cancel, rules in an array, or \\ outside an environment")
    if element.tag == "menclose":
        element.tag, element.attrib = "mrow", {"style": "border: 0.06em solid; padding: 0.25em"}
    if element.get("columnalign") in ("left", "right"):
        element.set("class", f"lk-{element.attrib.pop('columnalign')}")
    if element.get("mathvariant", "normal") != "normal":
        variant = element.attrib.pop("mathvariant")
        text = "".join(_styled(character, variant) for character in text)
        element.attrib |= {"style": "font-weight: bold"} if "bold" in variant and text.isascii() else {}
    for child, following in zip(element, [*element[1:], None], strict=False):
        if child.tag == "mi" and child.text in _FUNCTIONS and getattr(following, "text", "") != "&#x00028;":
            child.tag, child.attrib = "mo", {"lspace": "0.08em", "rspace": "0.17em"}  # TeX's space, as in log p
    element.text = text


def _styled(character: str, variant: str) -> str:
    """Unicode's own bold, script or double-struck form of a letter or digit, if it has one."""
    style = variant.replace("bold-", "bold ").upper()
    plain = re.sub("LATIN |GREEK |LETTER |LUNATE ", "", unicodedata.name(character, ""))
    for name in (f"MATHEMATICAL {style} {plain}", f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {plain}"):
        with suppress(KeyError):
            return unicodedata.lookup(name)
    return _styled(character, "bold") if variant == "bold-italic" else character
