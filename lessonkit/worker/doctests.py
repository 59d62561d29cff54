"""Checks a `pycon` block with the standard library's doctest, in the page's namespace."""

import doctest
import sys
import textwrap
from typing import Any

from lessonkit.common.protocol import TEXT_LIMIT
from lessonkit.model import UNLESS_LIKE_THEIRS, Error, Outcome
from lessonkit.worker.describe import headline
from lessonkit.worker.secrets import masked


class _Runner(doctest.DocTestRunner):
    def __init__(self) -> None:
        super().__init__(verbose=False)
        self.mismatches: list[Error] = []

    def report_start(self, out: Any, test: doctest.DocTest, example: doctest.Example) -> None:
        captured: Any = sys.stdout

        def write(text: str) -> int:
            if captured.tell() + len(text) > TEXT_LIMIT:  # let the build see the flood, and stop it
                print(captured.getvalue(), text, file=sys.__stdout__)
            return type(captured).write(captured, text)

        captured.write = write

    def report_failure(self, out: Any, test: doctest.DocTest, example: doctest.Example, got: str) -> None:
        want, got = (textwrap.indent(masked(text.rstrip())[:4000] or "nothing", "    ") for text in (example.want, got))
        advice = "" if any(each.want for each in test.examples) else f"\nType the results in{UNLESS_LIKE_THEIRS}"
        self._mismatch(example, f"expected:\n{want}\ngot:\n{got}{advice}")

    def report_unexpected_exception(self, out: Any, test: Any, example: doctest.Example, exc_info: Any) -> None:
        self._mismatch(example, headline(exc_info[1]))

    def _mismatch(self, example: doctest.Example, detail: str) -> None:
        message = f"the doctest fails: {example.source.strip()}\n{detail}"
        self.mismatches.append(Error(message, example.lineno + 1))


def check(code: str, name: str, namespace: dict[str, Any]) -> Outcome:
    test = doctest.DocTestParser().get_doctest(code, {}, name, None, 0)
    if not test.examples:
        return Outcome(error=Error("this doctest has no >>> example, so it checks nothing"))
    test.globs = namespace
    runner = _Runner()
    runner.run(test, clear_globs=False)
    return Outcome(mismatches=runner.mismatches)
