"""Every claim of the site in one place: as a page, and as `claims.json`."""

import json
from collections.abc import Callable
from html import escape, unescape

from lessonkit.model import count
from lessonkit.render.footer import section_of
from lessonkit.render.search import unindexed
from lessonkit.render.sentences import Sentence, sentences
from lessonkit.render.view import View

INTRODUCTION = """\
# Ledger of claims

Each sentence below was tested against its page's code when this site was built. Had one been false, the build would
have failed. The words that were tested link to their place, and below them is what was measured.

**What is not checked.** The build checks that an expression holds. It cannot check that the words mean what their
expression tests, or that the experiment was a fair one: the expressions are here so that you can judge. Prose with no
claim is not checked at all, except that on a page with code it may hold no decimal or percentage.
Numbers marked as *given* are the author's word.
"""
_GIVEN = "<em>Given, not checked.</em>"


def claims_json(views: list[View]) -> str:
    claims = [
        {
            "page": view.page.path if view.page.is_notebook else view.page.origin(span.line)[0],
            "line": view.page.origin(span.line)[1],
            "text": view.verdict.words(span),
            "expression": span.expression,
            "values": view.verdict.outcome(span).values,
            "url": f"{view.url}#{view.anchors[span.end]}",
        }
        for view in views
        for span in view.page.spans
        if span.kind == "check"
    ]
    return json.dumps(claims, indent=1)


def listing(
    views: list[View], titles: dict[str, str], link: Callable[[str], str], data_uri: str = "claims.json"
) -> tuple[str, dict[str, str]]:
    """The list of claims, and the title of each of its sections by its id."""
    claims = sum(span.kind == "check" for view in views for span in view.page.spans)
    data = f'<a href="{link(data_uri)}">claims.json</a>'
    parts, sections = [f"<p><strong>{count(claims, 'claim')}</strong>, listed here and in {data}.</p>"], {}
    for view in (view for view in views if view.anchors):
        title = sections[section_of(view)] = escape(unescape(titles.get(view.uri, view.uri)))
        found = sentences(view.html, escape(link(view.url)))
        parts += [f'<h2 id="{section_of(view)}">{title}</h2>']
        parts += [_items(view, [sentence for sentence in found if not sentence.is_answer], link(view.url))]
        if answers := [sentence for sentence in found if sentence.is_answer]:
            summary = f"Answers to its exercises: {count(sum(len(answer.anchors) for answer in answers), 'claim')}"
            items = _items(view, answers, link(view.url))
            parts.append(f'<details class="solution"><summary>{summary}</summary>{items}</details>')
    return unindexed("".join(parts)), sections


def _items(view: View, found: list[Sentence], page_url: str) -> str:
    spans = {view.anchors[span.end]: span for span in view.page.spans if span.end in view.anchors}
    items = []
    for sentence in found:
        claims = [spans[anchor] for anchor in sentence.anchors if anchor in spans]
        notes = [view.notes.html(claim, page_url) if claim.kind == "check" else _GIVEN for claim in claims]
        items.append(f"<li>{sentence.html.strip()} {''.join(f'<small>{note}</small> ' for note in notes)}</li>")
    return f'<ol class="lk-ledger">{"".join(items)}</ol>' if items else ""
