"""What is added to a page once it is HTML: its footer and, while serving, its state."""

import platform
import re
from html import escape
from urllib.parse import quote

from lessonkit.model import count
from lessonkit.render.search import unindexed
from lessonkit.render.view import ASSETS, View

_PROPER_NAMES = {"numpy": "NumPy", "torch": "PyTorch", "scipy": "SciPy", "matplotlib": "Matplotlib"}


def footer(view: View, ledger_url: str | None) -> str:
    verdict = view.verdict
    if not view.page.steps or not verdict.run.finished or verdict.failures:
        return ""
    claims = sum(span.kind == "check" for span in view.page.spans)
    versions = [f"Python {platform.python_version()}"]
    versions += [f"{_PROPER_NAMES.get(name, name)} {version}" for name, version in verdict.run.libraries.items()]
    links = []
    if claims and ledger_url:
        links.append(f'<a href="{view.link(ledger_url)}#{section_of(view)}">See them in the ledger</a>')
    if view.has_notebook:
        links.append(
            f'<a class="lk-notebook" href="{view.link(quote(view.notebook_uri))}" download>Download as a notebook</a>'
        )
    if view.has_notebook and view.page.sets_tasks:
        links.append(f'<a class="lk-notebook" href="{view.link(quote(view.key_uri))}" download>With the answers</a>')
    checked = f"<strong>{count(claims, 'claim')} checked.</strong> " if claims else ""
    ran = f"This page’s code ran with {escape(', '.join(versions))}."
    return unindexed(f'<div class="lk-footer"><p>{checked}{ran}</p><p>{" · ".join(links)}</p></div>')


def notice(view: View) -> str:
    """For the top of a page whose code was not run."""
    if view.page.executes or not any(block.runs for block in view.page.blocks):
        return ""
    words = "This page’s code was not run for this site. Any outputs were stored with it, and were not checked."
    return unindexed(f'<p class="lk-unchecked">{words}</p>')


def scripts(view: View, html: str) -> str:
    """For a page with something to do, or with a place to show a reader's progress."""
    if not re.search('class="[^"]*lk-(exercise|choice|frames|progress)', html):
        return ""
    folder = escape(view.link(f"{ASSETS}/teach"))
    return f'<link rel="stylesheet" href="{folder}/teach.css"><script type="module" src="{folder}/teach.js"></script>'


def section_of(view: View) -> str:
    """The id of the page's part of the ledger."""
    return "page-" + re.sub(r"\W+", "-", view.uri)


def status(view: View) -> str:
    """A bar that stays in sight while the page is running or failing."""
    verdict, items = view.verdict, []
    if not verdict.run.finished:
        done = f"{len(verdict.run.outcomes)} of {len(view.page.steps)} steps done"
        items.append(f'<p class="lk-waiting">This page is still running ({done}). It will fill in by itself.</p>')
    items += [f'<samp class="lk-failure">{escape(view.page.report(failure))}</samp>' for failure in view.page.faults]
    for end, failures in verdict.by_node.items():
        headlines = (escape(view.page.report(failure).partition("\n")[0]) for failure in failures)
        items += [f'<a class="lk-failure" href="#failure-{end}">{headline}</a>' for headline in headlines]
    return unindexed(f'<div class="lk-status" role="status">{"".join(items)}</div>') if items else ""
