"""The records that pass between the steps: a page as it was written, a run of it, and what was found wrong."""

import posixpath
import re
import shlex
import textwrap
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

HOLE = "\ufffc"  # stands in running text for something that is not words: code, maths or a value
OUR_FORMS = "application/vnd.lessonkit."  # of a figure: as SVG for a dark page, for a phone, and for both
DARK, NARROW, NARROW_DARK = (f"{OUR_FORMS}{name}" for name in ("dark", "narrow", "narrow-dark"))
LANGUAGES = {"python": "python", "py": "python", "python3": "python", "pycon": "pycon"}  # by their names in a fence
ON, OFF = ("on", "yes", "true", "1"), ("off", "no", "false", "0")
FOR_ANY_FENCE = {"title", "title_mode", "linenums", "hl_lines"}  # options that need no `exec`
UNLESS_LIKE_THEIRS = " (if this was written for markdown-exec, set `defaults: markdown-exec`)"
PLOTLY, BOKEH, VEGA = (f"application/vnd.{name}+json" for name in ("plotly.v1", "bokehjs_exec.v0", "vegalite.v6"))
CHARTS = {PLOTLY: "plotly", BOKEH: "bokeh", VEGA: "vl_convert"}  # and the package that has the script to draw each
_SHOWN = [*CHARTS, "image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp", "text/html"]
_SHOWN += ["text/markdown", "text/latex", "application/json", "text/plain"]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Correction:
    """A typed number, and what would make its claim true."""

    start: int  # an offset into Page.text
    old: str
    new: str


@dataclass
class Failure:
    line: int
    message: str
    stops_page: bool = False  # a block is lost, so running the rest would only add confusion
    lapse: str = ""  # if `strict: false` only counts it, the noun that it is counted by
    corrections: list[Correction] = field(default_factory=list)


@dataclass
class Exercise:
    """The forms of an exercise's code."""

    whole: str  # the solution and the tests, each line where the author put it
    starter: str  # what the reader gets
    solution: str
    marked: str  # the solution, with nbgrader's comments
    tests: str  # the hidden ones
    hints: list[str]


@dataclass
class Block:
    """A fence that lessonkit runs, or fills from a Python file."""

    line: int  # of the opening fence
    last_line: int  # of the closing fence
    start: int  # offsets into Page.text, from the first backtick to the last
    end: int
    prefix: str  # the indentation or quote marks before the fence
    language: str
    options: dict[str, str]
    code: str
    exercise: Exercise | None = None

    @property
    def runs(self) -> bool:
        return "exec" in self.options

    @property
    def hidden(self) -> bool:
        return self.options.get("source") == "none"

    def line_of(self, line_in_code: int) -> int:
        """The page's line for a line of the code. Code that came from another file is put at the fence."""
        as_typed = "include" not in self.options and self.code.count("\n") == self.last_line - self.line - 2
        return self.line + line_in_code if as_typed else self.line


@dataclass
class Typed:
    """A number in prose. It stands for `digits` times ten to the `power`."""

    text: str
    start: int
    digits: str  # with the place of the last digit typed
    power: int
    is_fine: bool  # it is a decimal or a percentage, and so probably a result rather than a count
    offset: int | None = None  # into Page.text, for a number in a claim


@dataclass
class Span:
    """A value (`python`), a claim (`check`), a given number (`given`) or a prediction's `choice`, in prose."""

    kind: str
    line: int  # where it ends
    start: int  # offsets into Page.text: the opening bracket (for a value, the backtick),
    code_start: int  # the opening backtick,
    end: int  # and the end
    expression: str = ""
    words: str = ""  # as a reader sees them, with a HOLE for each value among them
    numbers: list[Typed] = field(default_factory=list)  # among the words, outside their code and maths
    question: int = 0  # for a choice, which of the page's lists it is in


@dataclass
class Step:
    """A block or span as a worker gets it. Whatever is left out of this cannot make the page run again."""

    kind: str  # "block", "doctest", or the kind of a span
    code: str
    raises: str = ""
    portable: bool = False
    starter: str | None = None  # of an exercise, followed by its tests
    given: str = ""  # code that binds what it reads from other pages
    shares: list[str] = field(default_factory=list)  # names that other pages may read
    session: str = ""
    workdir: str | None = None  # from the project's root
    columns: str = ""
    prints_only: bool = False  # as under markdown-exec, it shows what its own code prints and no more
    packages: list[str] = field(default_factory=list)  # that the browser can import, if it goes there


@dataclass
class Page:
    path: str  # from the project's root, with forward slashes
    text: str  # the Markdown, without front matter
    first_line: int = 1  # of that text, in the file
    blocks: list[Block] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)  # what is wrong before anything runs
    cells: list[int] = field(default_factory=list)  # in a notebook, the line of each code cell's fence
    origins: list[tuple[str, int]] = field(default_factory=list)  # each line's file or cell, and line, if it has moved
    listings: list[tuple[int, int]] = field(default_factory=list)  # the offsets of every fence, ours or not
    quoted: list[str] = field(default_factory=list)  # code spans that show our syntax on purpose
    notebook: bool | None = None  # whether the author asked for a download, or against one
    strict: bool = True
    executes: bool = True
    stored: list[Outcome] = field(default_factory=list)  # to show for its blocks, if it does not
    like_markdown_exec: bool = False
    packages: list[str] = field(default_factory=list)  # that the browser can import, beside NumPy
    given: dict[str, str] = field(default_factory=dict)  # for each page that it reads, code that binds what that shares

    @cached_property
    def program(self) -> list[Block | Span]:
        """What is run, in order. Choices, and whatever is before the first block, go last, to see the whole page."""
        if any(failure.stops_page for failure in self.failures):
            return []
        blocks = [block for block in self.blocks if block.runs]
        first = blocks[0].start if blocks else 0
        nodes: list[Block | Span] = [*blocks, *(span for span in self.spans if span.kind != "given")]
        return sorted(nodes, key=lambda node: (node.start < first or getattr(node, "kind", "") == "choice", node.end))

    @cached_property
    def steps(self) -> list[Step]:
        return [self._step(node) for node in self.program if self.executes]

    def _step(self, node: Block | Span) -> Step:
        if isinstance(node, Span):
            return Step(node.kind, node.expression)
        kind = "doctest" if node.language == "pycon" else "block"
        step = Step(kind, node.code, node.options.get("raises", ""), "try" in node.options)
        step.given, step.shares = self.given_to(node), node.options.get("share", "").split()
        step.session, step.workdir = node.options.get("session", ""), node.options.get("workdir")
        for_browsers = step.portable or node.exercise
        step.columns, step.packages = node.options.get("width", ""), self.packages if for_browsers else []
        step.prints_only = self.like_markdown_exec and not for_browsers
        if self.like_markdown_exec and kind == "doctest":  # there a session is only run
            step.kind, step.code = "block", re.sub(r"(?m)^(?:(?:>>>|\.\.\.) |.*$)", "", node.code)
        if node.exercise:
            step.code, step.starter = node.exercise.whole, f"{node.exercise.starter}\n{node.exercise.tests}"
        return step

    @cached_property
    def reads(self) -> list[tuple[Block, str]]:
        """Each block that reads another page, with that page's path."""
        folder = posixpath.dirname(self.path)
        named = [(block, name) for block in self.blocks for name in shlex.split(block.options.get("read", ""))]
        return [(block, posixpath.normpath(posixpath.join(folder, name))) for block, name in named]

    @property
    def sources(self) -> list[str]:
        """The pages that must run before it can."""
        return [source for _, source in self.reads] if self.program and self.executes else []

    def given_to(self, block: Block) -> str:
        return "\n".join(self.given.get(source, "") for reader, source in self.reads if reader is block)

    @property
    def faults(self) -> list[Failure]:
        """Those of its failures that count against it."""
        return [failure for failure in self.failures if self.strict or not failure.lapse]

    @property
    def offers_notebook(self) -> bool:
        """A notebook would publish hidden code, so then the author has to ask for one."""
        hides = any(block.hidden or "markdown-exec: hide" in block.code for block in self.blocks)
        return not hides if self.notebook is None else self.notebook

    @property
    def sets_tasks(self) -> bool:
        return any(block.exercise for block in self.blocks) or any(span.kind == "choice" for span in self.spans)

    def report(self, failure: Failure) -> str:
        place = self.place(failure.line)
        first, _, rest = failure.message.partition("\n")
        first += " (`strict: false` would allow it)" * bool(failure.lapse)
        return f"{place}: {first}\n{textwrap.indent(rest, '    ')}".rstrip()

    @property
    def is_notebook(self) -> bool:
        return self.path.endswith(".ipynb")

    def origin(self, line: int) -> tuple[str, int]:
        """The file or cell in which a line was typed, and its number there."""
        at = line - self.first_line
        return self.origins[at] if 0 <= at < len(self.origins) else (self.path, line)

    def place(self, line: int) -> str:
        return "{}:{}".format(*self.origin(line))


@dataclass
class Control:
    name: str
    kind: Literal["slider", "menu", "switch"]
    labels: list[str]
    chosen: int


@dataclass
class Output:
    kind: Literal["stream", "execute_result", "display_data", "update", "error", "frames"]
    forms: dict[str, str]  # by media type, with bytes in base64
    display_id: str = ""  # by which an update finds it
    width: int | None = None  # that an image was asked to have
    controls: list[Control] = field(default_factory=list)
    frames: list[list[Output]] = field(default_factory=list)  # one for each setting, the last control moving fastest

    @property
    def default_frame(self) -> list[Output]:
        index = 0
        for control in self.controls:
            index = index * len(control.labels) + control.chosen
        return self.frames[index]

    @property
    def leaves(self) -> list[Output]:
        """Itself, or what its frames show."""
        return [output for frame in self.frames for output in frame] if self.kind == "frames" else [self]

    @property
    def media(self) -> str:
        """The richest of its forms that a page can show, or "" if there is none."""
        return next((media for media in _SHOWN if media in self.forms), "")

    @property
    def is_figure(self) -> bool:
        return self.media.startswith("image/") or self.media in CHARTS

    @property
    def is_nameless(self) -> bool:
        """Whether its plain text says nothing but what kind of object it is."""
        return bool(re.fullmatch(r"<[\w.]+ (object|at).*>|", self.forms.get("text/plain", "")))


@dataclass
class Error:
    message: str
    line: int = 0  # in the running block
    frames: list[tuple[str, int, str, str]] = field(default_factory=list)  # file, line, function and text
    values: dict[str, str] = field(default_factory=dict)  # of the names on the line that failed
    cause: str = ""


@dataclass
class Payload:
    """What a Try it block takes to the browser."""

    modules: dict[str, str] = field(default_factory=dict)
    environ: dict[str, str] = field(default_factory=dict)
    values: str = ""
    packages: list[str] = field(default_factory=list)  # of the browser's own, which it must load first
    blocks: list[int] = field(default_factory=list)  # those whose functions and classes are among the values


# A share is shown as a percentage, and a gap between shares in percentage points. Points are a gap, scaled already.
Unit = Literal["", "share", "gap", "points"]


@dataclass
class Room:
    """By how much a comparison holds."""

    size: float


@dataclass
class Finding:
    """Some of a claim's note: words, with code in backticks, and amounts yet to be put in the prose's units."""

    pieces: list[str | float | Room]
    unit: Unit = ""
    about: list[str] = field(default_factory=list)  # the code of what it measured


@dataclass
class Outcome:
    outputs: list[Output] = field(default_factory=list)
    error: Error | None = None
    mismatches: list[Error] = field(default_factory=list)  # of a doctest
    payload: Payload | None = None
    text: str = "…"  # what a value or a claim came to, fit to be shown
    result: bool | str | None = None  # a claim's truth, or its number in shortest decimal form
    pair: list[str] = field(default_factory=list)  # or its two numbers
    string: str | None = None  # or its words
    values: dict[str, str] = field(default_factory=dict)  # of the parts of a claim
    findings: list[Finding] = field(default_factory=list)
    homes: dict[str, int] = field(default_factory=dict)  # the block that made each of the page's names in a claim
    shared: dict[str, str] = field(default_factory=dict)  # the values that a block shares, as Python


class Fact(NamedTuple):
    """Something about the world that a run relied on."""

    kind: str
    subject: str
    observed: str


@dataclass
class Run:
    """What came of a page's steps: one outcome for each, as far as the run got."""

    outcomes: list[Outcome] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)  # the run stands for as long as these hold
    written: list[str] = field(default_factory=list)
    libraries: dict[str, str] = field(default_factory=dict)  # the version of each, by the name that pip knows
    unseen: str = ""  # why the facts may not be all that it relied on
    finished: bool = False
    cached: bool = False

    @property
    def failed(self) -> bool:
        return any(outcome.error or outcome.mismatches for outcome in self.outcomes)


@dataclass
class Verdict:
    page: Page
    run: Run
    by_node: dict[int, list[Failure]] = field(default_factory=dict)  # of each block and span that ran, by its end
    lapses: list[str] = field(default_factory=list)  # what was let pass, because the page is not strict

    @property
    def failures(self) -> list[Failure]:
        found = [failure for some in self.by_node.values() for failure in some]
        return sorted(self.page.faults + found, key=lambda failure: failure.line)

    @property
    def has_notebook(self) -> bool:
        page = self.page
        return bool(page.offers_notebook and self.run.finished and not self.failures and page.steps and page.blocks)

    @cached_property
    def outcomes(self) -> dict[int, Outcome]:
        """By the end of each block and span that ran."""
        return {node.end: outcome for node, outcome in zip(self.page.program, self.run.outcomes, strict=False)}

    def outcome(self, node: Block | Span) -> Outcome:
        return self.outcomes.get(node.end) or Outcome()

    def outputs(self, block: Block) -> list[Output]:
        """What a block shows, after any updates from it or from later blocks."""
        shown: list[Output] = []
        if block.options.get("output") == "none":
            return shown
        for output in (output for output in self.outcome(block).outputs if output.kind != "update"):
            later = (o for outcome in self.run.outcomes for o in outcome.outputs if o.display_id == output.display_id)
            shown.append(Output(output.kind, list(later)[-1].forms) if output.display_id else output)
        return shown

    def words(self, span: Span) -> str:
        """A claim's words, with the values among them filled in."""
        words = span.words
        for inner in self.page.spans if HOLE in words else ():
            if inner.kind == "python" and span.start < inner.start < span.code_start:
                words = words.replace(HOLE, self.outcome(inner).text, 1)
        return words.replace(HOLE, "…")
