"""Finds fences, and reads their headers: is the block ours, and are its options sound?"""

import difflib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from lessonkit.model import FOR_ANY_FENCE, LANGUAGES, OFF, ON, UNLESS_LIKE_THEIRS

_SWITCHES = ("exec", "html", "try", "exercise", "updatetoc")
_CHOICES = {
    "source": ("above", "below", "material-block", "block", "tabbed-left", "tabbed-right", "folded", "none", "console"),
    "output": ("none",),
    "returncode": ("0",),
    **dict.fromkeys(_SWITCHES, ON + OFF),
}
_SHAPES = {
    "title": (r".+", "some text"),
    "alt": (r".*\S.*", "what the figure shows"),
    "linenums": (r"\d+( \d+){0,2}", 'the first line\'s number, such as "1"'),
    "hl_lines": (r"\d+(-\d+)?( \d+(-\d+)?)*", 'lines, such as "2 4-6"'),
    "raises": (r"[^\W\d][\w.]*", 'an exception\'s name, such as "ValueError"'),
    "tabs": (r".+\|.+", 'two titles, such as "Code|Result"'),
    "include": (r".+\.py(::[\w.]+)?", '"path/to/file.py::name"'),
    "result": (r"[\w#.+-]+", '"markdown", "text" or a language'),
    **dict.fromkeys(("session", "id", "idprefix", "workdir"), (".*", "")),
    "width": (r"\d+", "a number of columns"),
    "share": (r"[^\W\d]\w*( +[^\W\d]\w*)*", 'names, such as "scores times"'),
    "read": (r"(('[^']+'|[^\s'\"\\]+)( +|$))+", "pages, such as \"first.md 'a second.md'\""),
}
_OPTIONS = [*_CHOICES, *_SHAPES]
_ANY_TOOLS = {"id", "output", "width", "session"}  # on a fence that does not run, these need not be meant for us
_WORD = re.compile(r"""([^\s={}"',]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s{}"']*)))?|([^\s{},])""")
_OPENING = re.compile(r"^([ \t>]*(?:(?:[-*+:]|\d+\.)[ \t]+)?)(`{3,}+|~{3,}+)((?:[^`\n]|``?(?!`))*+)$", re.M)


@dataclass
class Fence:
    start: int
    prefix: str
    ticks: str
    header: str

    def body(self, text: str) -> tuple[str, int] | None:
        """The code exactly as typed, tabs included, and where the closing fence ends."""
        first = self.start + len(self.ticks) + len(self.header) + 1
        width = len(self.prefix.expandtabs(4))
        lines: list[str] = []
        for match in re.compile(r"^.*$", re.M).finditer(text, first):
            line = match[0]
            line = line[len(self.prefix) :] if line.startswith(self.prefix) else line.expandtabs(4)[width:]
            if line.rstrip() == self.ticks:
                return "\n".join(lines), match.end()
            lines.append(line)
        return None


def openings(text: str) -> list[Fence]:
    """Every line that could open a fence."""
    return [Fence(match.start(2), *match.groups()) for match in _OPENING.finditer(text)]


def listings(text: str) -> list[tuple[int, int]]:
    """Where each outermost fence starts and ends."""
    found: list[tuple[int, int]] = []
    for fence in openings(text):
        if not (found and fence.start < found[-1][1]) and (body := fence.body(text)):
            found.append((fence.start, body[1]))
    return found


class BadHeader(ValueError):
    pass


def read_header(
    header: str, delegated: Collection[str] = (), code: str = "", like_markdown_exec: bool = False
) -> tuple[str, dict[str, str]] | None:
    """The language and options of a block of ours, or None for a fence that only shows its text.

    `delegated` names the other languages that markdown-exec's own plugin is there to run.
    """
    words = list(_WORD.finditer(header))
    name = words.pop(0)[1].lstrip(".") if words and words[0][0] == words[0][1] else ""
    language = LANGUAGES.get(name.lower())
    pairs = [(w[1], next((v for v in w.groups()[1:4] if v is not None), None)) for w in words if w[1]]
    pairs = [(key, value) for key, value in pairs if not key.startswith((".", "#"))]  # classes and ids
    options = {key: "on" if value is None and key in _SWITCHES else value or "" for key, value in pairs}

    quarto = (language or name == "code-cell") and re.match(r"\s*\{\s*\w", header)
    if "exec" not in options and (quarto or re.search(r"exec\W+on\b", header)):
        raise BadHeader(f'{header.strip()} would not run: write {language or "python"} exec="on"')
    if options.get("exec", "").lower() in OFF and "include" not in options:
        return None
    if "exec" not in options and not (language and "include" in options):
        for key in options:
            if key.lower() not in ("except", "exercise") and difflib.get_close_matches(
                key.lower(), ["exec", "execute"], cutoff=0.74
            ):
                raise BadHeader(f"unknown option '{key}': did you mean 'exec'?")
            if language and key in _OPTIONS and key not in FOR_ANY_FENCE | _ANY_TOOLS:
                raise BadHeader(f"'{key}' has no effect without exec=\"on\"")
            if language and key.lower() in ("run", "eval", "evaluate") and options[key].lower() in ON:
                raise BadHeader(_unknown("option", key, _OPTIONS))
        return None
    if not language:
        if name in delegated:
            return None
        raise BadHeader(f"cannot run '{name}': exec=\"on\" is for python and pycon blocks{UNLESS_LIKE_THEIRS}")
    if any(word[5] for word in words) and not like_markdown_exec:
        raise BadHeader(f"a quote is not closed in: {header.strip()}{UNLESS_LIKE_THEIRS}")
    if len(options) < len(pairs):
        raise BadHeader(f"an option is given twice in: {header.strip()}")
    if re.match(r"(\s*#.*\n)*\s*>>>", code):  # IPython would take off the prompts, and check nothing
        language = "pycon"
    if like_markdown_exec and "exec" in options and not options.keys() & {"try", "exercise"}:
        return language, _with_markdown_execs_defaults(_checked("python", options))
    return language, _checked(language, options)


def _with_markdown_execs_defaults(options: dict[str, str]) -> dict[str, str]:
    defaults = {"workdir": ".", "source": "none"}
    if options.get("result") == "markdown":  # which there shows Markdown as code
        return defaults | options | {"result": "md"}
    return defaults | ({} if "html" in options else {"result": "markdown"}) | options


def _is_a_language(name: str) -> bool:
    from pygments.lexers import get_all_lexers

    return name in ("mermaid", "ansi", "tree") or any(name.lower() in names for _, names, _, _ in get_all_lexers())


def _checked(language: str, options: dict[str, str]) -> dict[str, str]:
    for key, value in options.items():
        if key not in _OPTIONS:
            raise BadHeader(_unknown("option", key, _OPTIONS))
        if key in _CHOICES and (value.lower() if key in _SWITCHES else value) not in _CHOICES[key]:
            raise BadHeader(_unknown(f"value of {key}", value, _CHOICES[key]))
        if key in _SHAPES and not re.fullmatch(_SHAPES[key][0], value):
            raise BadHeader(f'{key}="{value}" should give {_SHAPES[key][1]}')
    if options.get("result", "text") not in ("markdown", "text") and not _is_a_language(options["result"]):
        raise BadHeader(_unknown("value of result", options["result"], ["markdown", "text", "a language"]))
    keeps_out_of_toc = options.pop("updatetoc", "on").lower() in OFF
    options = {k: "on" if k in _SWITCHES else v for k, v in options.items() if k not in _SWITCHES or v.lower() in ON}
    options |= {"updatetoc": "off"} if keeps_out_of_toc else {}
    if language == "pycon" and (idle := options.keys() & {"raises", "try", "html", "result", "include", "exercise"}):
        raise BadHeader(f"'{min(idle)}' does not apply to a doctest{UNLESS_LIKE_THEIRS}")
    if "exec" not in options and (idle := options.keys() - FOR_ANY_FENCE - {"include"}):
        raise BadHeader(f"'{min(idle)}' has no effect without exec=\"on\"")
    if "try" in options and options.get("source") == "none":
        raise BadHeader("'try' shows the reader the code, so it cannot go with source=\"none\"")
    if "exercise" in options and (idle := options.keys() & {"source", "raises", "tabs"}):
        raise BadHeader(f"'{min(idle)}' does not apply to an exercise")
    if "html" in options and "result" in options:
        raise BadHeader("choose one of 'html' and 'result'")
    return options


def _unknown(what: str, word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"unknown {what} '{word}': " + (f"did you mean '{close[0]}'?" if close else f"use {', '.join(known)}")
