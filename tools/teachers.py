"""An MkDocs hook that lists each lesson's goals and time on the teachers' page, from the lessons themselves."""

import re
from typing import Any

from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page

_GOALS = re.compile(r'^# (.*)$(?s:.*?)^!!! tip "In about (\d+) minutes.*\n\n((?:    - .*\n)+)', re.M)


def on_page_markdown(markdown: str, page: Page, files: Files, **_: Any) -> str:
    if page.file.src_uri != "teachers.md":
        return markdown
    lessons = sorted(file.src_uri for file in files.documentation_pages() if file.src_uri.startswith("lessons/"))
    return markdown.replace("<!-- lessons -->", "\n".join(_entry(uri, files) for uri in [*lessons, "capstone.md"]))


def _entry(uri: str, files: Files) -> str:
    found = _GOALS.search(files.src_uris[uri].content_string.replace("\r\n", "\n"))
    if not found:
        raise ValueError(f"{uri} does not say what its reader will be able to do")
    title, minutes, goals = found.groups()
    goals = " ".join(goal.strip().removeprefix("- ") for goal in goals.splitlines())
    notebooks = [
        f'<a class="lk-notebook" href="../{uri.removesuffix(".md")}{kind}.ipynb" download>{words}</a>'
        for kind, words in [("", "Student’s notebook"), (".key", "Key")]
    ]
    return f"[{title}]({uri})\n:   {goals[0].upper()}{goals[1:]}<br>{minutes} minutes · {' · '.join(notebooks)}\n"
