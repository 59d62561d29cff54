"""What the search index gets of a page: its prose and code, without outputs, solutions or folded code."""

import re

_UNINDEXED = re.compile(r"<!--unindexed-->.*?<!--/unindexed-->|<math\b.*?</math>", re.S)
_DETAILS = re.compile(r'<details\b(?P<folded> class="(?:solution|lk-folded)\b)?|</details>')
_ENTRIES = re.compile("<dt>|</dd>|</?tr>")  # as paragraphs, a result shows the one that matches and not them all
_TERM = re.compile(r'(?s)<dt( id="[^"]*")>(.*?)</dt>')  # as a heading, a result can lead straight to it
_SPANS = re.compile(r"</?span\b[^>]*>")  # most of a page's tags, and of the indexer's time


def unindexed(html: str) -> str:
    return f"<!--unindexed-->{html}<!--/unindexed-->"


def searchable(html: str) -> str:
    html = _UNINDEXED.sub("", html)
    kept, start, depth = [], 0, 0
    for match in _DETAILS.finditer(html):
        if not depth and match["folded"]:
            kept.append(html[start : match.start()])
            depth = 1
        elif depth:
            depth += -1 if match[0] == "</details>" else 1
            start = match.end()
    html = _TERM.sub(r"<h6\1>\2</h6>", "".join(kept) + html[start:])
    html = _ENTRIES.sub(lambda tag: "</p>" if "/" in tag[0] else "<p>", re.sub(r"</dt>\s*<dd>", ": ", html))
    return html if re.search("<span[^>]*data-search-exclude", html) else _SPANS.sub("", html)
