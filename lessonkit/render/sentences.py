"""Finds the whole sentence round each claim, in a finished page."""

import re
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"<!--.*?-->|<(pre|script|style|samp)\b.*?</\1>|(?P<whole><(math|code)\b.*?</\3>)"
    r"|<(?P<closing>/?)(?P<tag>\w+)(?P<attributes>[^>]*)>|(?P<text>[^<]+)",
    re.S,
)
_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bet al)(?<!\bvs)([.?!](?:&rdquo;|&rsquo;|[”’\")])*)(?=\s+[^a-z\s]|\s*$)")
_BLOCKS = {"p", "li", "tr", "dt", "dd", "div", "summary", "details", "figcaption", *(f"h{n}" for n in range(1, 7))}
_CLAIM = re.compile(r' class="lk-(?:claim|given)\b[^"]*" id="([^"]+)"')


@dataclass
class Sentence:
    """HTML, in which each claim is a link to its place."""

    is_answer: bool
    html: str = ""
    anchors: list[str] = field(default_factory=list)


def sentences(html: str, page_url: str) -> list[Sentence]:
    """Those that hold a claim. A table's row counts as one sentence."""
    found = [Sentence(False)]
    boxes: list[bool] = []  # whether each open <details> is a solution
    spans: list[bool] = []  # whether each open <span> is a claim
    in_row = False
    for token in _TOKEN.finditer(html):
        tag, closing = token["tag"], token["closing"]
        if token["whole"]:
            found[-1].html += token["whole"]
        elif text := token["text"]:
            first, *rest = [text] if in_row or any(spans) else _END.sub("\\1\0", text).split("\0")
            found[-1].html += first
            found += [Sentence(any(boxes), part) for part in rest]
        elif tag == "span" and not closing:
            claim = _CLAIM.match(token["attributes"])
            found[-1].html += f'<a href="{page_url}#{claim[1]}">' if claim and not any(spans) else ""
            found[-1].anchors += [claim[1]] if claim else []
            spans.append(bool(claim))
        elif tag == "span" and spans:
            found[-1].html += "</a>" if spans.pop() and not any(spans) else ""
        elif tag in ("td", "th") and not closing and found[-1].html.strip():
            found[-1].html = f"{found[-1].html.rstrip()} · "
        elif tag in _BLOCKS:
            if tag == "details":
                boxes = boxes[:-1] if closing else [*boxes, 'class="solution' in token["attributes"]]
            in_row = not closing if tag == "tr" else in_row
            found.append(Sentence(any(boxes)))
    return [sentence for sentence in found if sentence.anchors]
