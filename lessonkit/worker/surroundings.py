"""What markdown-exec's options put round a block: its session, its folder, and whose output counts."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout
from functools import partial
from typing import Any

from lessonkit.model import Step
from lessonkit.worker.shell import Shell


class Sessions:
    """Each has its own names. They take turns in the page's one namespace, which functions hold on to."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace, self._blank = namespace, dict(namespace)
        self._current, self._waiting = "", {}  # type: ignore[var-annotated]

    def enter(self, name: str) -> None:
        if name != self._current:
            self._waiting[self._current], self._current = dict(self._namespace), name
            self._namespace.clear()
            self._namespace.update(self._waiting.pop(name, self._blank))


@contextmanager
def surrounding(step: Step, shell: Shell, root: str) -> Iterator[None]:
    with ExitStack() as undo:
        if step.workdir is not None:
            undo.enter_context(chdir(os.path.join(root, step.workdir)))
        if step.columns:
            undo.callback(os.environ.update, COLUMNS=os.environ["COLUMNS"])
            os.environ["COLUMNS"] = step.columns
        if step.prints_only:
            shell.user_ns["print"] = partial(print, file=sys.stdout)
            undo.callback(shell.user_ns.pop, "print", None)
            undo.enter_context(redirect_stdout(nowhere := io.StringIO()))
            undo.enter_context(redirect_stderr(nowhere))
            undo.callback(setattr, shell, "is_mute", False)
            shell.is_mute = True
        yield
