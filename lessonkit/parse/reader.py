"""Turns a file into a Page: scanned once for each version of its text, with its includes filled in."""

import json
from pathlib import Path

from lessonkit.common.cache import Cache
from lessonkit.model import Block, Failure, Page
from lessonkit.parse.exercises import BadExercise, read_exercise
from lessonkit.parse.includes import included
from lessonkit.parse.notebook import notebook_as_markdown
from lessonkit.parse.scanner import SNIPPET, Dialect, scan


class Reader:
    def __init__(self, root: Path, dialect: Dialect, cache: Cache, strict: bool = True) -> None:
        self.root, self.dialect, self.cache, self.strict = root, dialect, cache, strict
        self.included: set[Path] = set()
        self.dialect_key = json.dumps(
            vars(dialect), default=lambda thing: getattr(thing, "__qualname__", type(thing).__name__), skipkeys=True
        )

    def markdown(
        self, path: str, text: str, first_line: int = 1, notebook: object = None, settings: object = None
    ) -> Page:
        """`settings` is whatever the page has under `lessonkit:`."""
        key = [self.dialect_key, text, first_line]
        if not (page := self.cache.load("scan", path, key, Page)):
            page = scan(path, text, self.dialect, first_line)
            if not SNIPPET.search(text):  # a snippet can change while the page does not
                self.cache.store("scan", path, key, page)
        page.notebook = None if notebook is None else notebook is True
        match settings or {}:
            case {"strict": bool(strict), **others} if others.keys() <= {"notebook"}:
                page.strict = strict
            case {**others} if others.keys() <= {"notebook"}:
                page.strict = self.strict
            case _:
                page.failures.append(Failure(1, "under `lessonkit`, a page may set `strict` to true or false"))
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

    def notebook(self, path: str, source: str) -> Page:
        try:
            text, cells, code_cells, settings = notebook_as_markdown(source)
            download = settings.get("notebook")
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            problem = f"it has no {error}" if isinstance(error, KeyError) else error
            return Page(
                path, "", failures=[Failure(getattr(error, "lineno", 1), f"cannot read this notebook: {problem}")]
            )
        page = self.markdown(path, text, notebook=download, settings=settings)
        page.cells = cells
        is_sound = all(failure.lapse for failure in page.failures)
        if is_sound and len({block.line for block in page.blocks} & set(cells)) < code_cells:
            page.failures.append(Failure(1, "a code cell would not run: a comment or fence above it is not closed"))
        return page

    def _include(self, page: Page, block: Block) -> str:
        if block.code.strip():
            raise ValueError("a block with include= takes its code from the file: leave it empty")
        file, _, name = block.options["include"].partition("::")
        beside = (self.root / page.path).parent / file
        path = beside if beside.is_file() else self.root / file
        self.included.add(path)
        return included(path, name)
