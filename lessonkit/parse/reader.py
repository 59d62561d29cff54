"""Turns a file into a Page: scanned once for each version of its text, with its includes filled in."""

import json
import os
from dataclasses import dataclass, replace
from pathlib import Path

from lessonkit.common.cache import Cache
from lessonkit.model import Block, Failure, Outcome, Page
from lessonkit.parse.exercises import BadExercise, read_exercise
from lessonkit.parse.includes import included
from lessonkit.parse.notebook import read_notebook
from lessonkit.parse.origins import trace, with_snippets
from lessonkit.parse.scanner import SNIPPET, Dialect, scan


@dataclass(frozen=True)
class Manner:
    """What the site asks of a page, unless the page says otherwise."""

    strict: bool = True
    execute: bool = True
    notebook: bool | None = None

    def under(self, settings: object) -> Manner:
        """`settings` is whatever the page has under `lessonkit:`."""
        settings = settings or {}
        if isinstance(settings, dict) and all(key in vars(self) and type(on) is bool for key, on in settings.items()):
            return replace(self, **settings)
        raise ValueError("under `lessonkit`, a page may set `strict`, `execute` and `notebook` to true or false")


class Reader:
    def __init__(self, root: Path, docs: Path, dialect: Dialect, cache: Cache) -> None:
        self.root, self.docs, self.dialect, self.cache = root, docs, dialect, cache
        self.included: set[Path] = set()
        self.dialect_key = json.dumps(
            vars(dialect), default=lambda thing: getattr(thing, "__qualname__", type(thing).__name__), skipkeys=True
        )

    def markdown(self, path: str, typed: str, first_line: int, manner: Manner, edited: str | None = None) -> Page:
        """`edited` is what other plugins have made of the text."""
        text = typed if edited is None else edited
        snippets = self.dialect.configs.get("pymdownx.snippets", {})
        if "pymdownx.snippets" in self.dialect.extensions and (marker := SNIPPET.search(text)):
            try:
                text = with_snippets(text, snippets)
            except Exception as error:
                line = first_line + text.count("\n", 0, marker.start())
                return Page(path, "", failures=[Failure(line, f"cannot include a snippet: {error}")])
        page = self._page(path, text, first_line, manner, self.dialect)
        if text != typed and (page.blocks or page.spans or page.failures):
            bases = snippets.get("base_path", ["."])
            folders = [Path(base) for base in (bases if isinstance(bases, list) else [bases])]
            origins = trace(text, typed, first_line, (self.root / path).resolve(), [*folders, self.docs, self.root])
            names = {file: Path(os.path.relpath(file, self.root)).as_posix() for file in dict(origins)}
            page.origins = [(names[file], line) for file, line in origins]
            self.included |= names.keys() - {(self.root / path).resolve()}
        return page

    def notebook(self, path: str, source: str, manner: Manner) -> Page:
        try:
            notebook = read_notebook(source)
            manner = manner.under(notebook.settings)
            if notebook.language.lower() != "python" and manner.execute:
                raise ValueError(f"its language is {notebook.language}, and only Python runs: set `execute: false`")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else error
            return Page(
                path, "", failures=[Failure(getattr(error, "lineno", 1), f"cannot read this notebook: {problem}")]
            )
        page = self._page(path, "\n".join(notebook.lines), 1, manner, replace(self.dialect, like_markdown_exec=False))
        page.origins = [(f"{path}:cell {cell}", line) for cell, line in notebook.places]
        page.cells = list(notebook.stored)
        page.stored = (
            [] if manner.execute else [Outcome(notebook.stored.get(b.line, [])) for b in page.blocks if b.runs]
        )
        is_sound = all(failure.lapse for failure in page.failures)
        if is_sound and not notebook.stored.keys() <= {block.line for block in page.blocks}:
            page.failures.append(Failure(1, "a code cell would not run: a comment or fence above it is not closed"))
        return page

    def _page(self, path: str, text: str, first_line: int, manner: Manner, dialect: Dialect) -> Page:
        key = [self.dialect_key, text, first_line]
        if not (page := self.cache.load("scan", path, key, Page)):
            page = scan(path, text, dialect, first_line)
            if "auto_append" not in self.dialect_key:  # such a snippet can change while the page does not
                self.cache.store("scan", path, key, page)
        page.notebook, page.strict, page.executes = manner.notebook, manner.strict and manner.execute, manner.execute
        for span in (span for span in page.spans if span.kind != "given" and not manner.execute):
            message = "this page's code is not run (`execute: false`, or `exclude`), so it can have no value or claim"
            page.failures.append(Failure(span.line, message, stops_page=True))
        for block in [block for block in page.blocks if "include" in block.options]:
            try:
                block.code = self._include(page, block)
            except ValueError as error:
                page.failures.append(Failure(block.line, str(error), stops_page=True))
        for block in [block for block in page.blocks if "exercise" in block.options]:
            try:
                block.exercise = read_exercise(block.code)
            except BadExercise as error:
                page.failures.append(Failure(block.line_of(error.line), str(error), stops_page=True))
        return page

    def _include(self, page: Page, block: Block) -> str:
        if block.code.strip():
            raise ValueError("a block with include= takes its code from the file: leave it empty")
        file, _, name = block.options["include"].partition("::")
        beside = (self.root / page.path).parent / file
        path = beside if beside.is_file() else self.root / file
        self.included.add(path)
        return included(path, name)
