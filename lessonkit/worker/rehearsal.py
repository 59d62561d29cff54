"""Tries an exercise as its reader will first meet it, and leaves the page as it was."""

import _thread
import ast
import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from typing import Any

from lessonkit.common.protocol import Message
from lessonkit.model import Error
from lessonkit.worker.describe import headline, is_data
from lessonkit.worker.shell import Shell

PATIENCE = 10  # seconds. Without its solution, a loop may never end.


def fault_of_starter(starter: str, shell: Shell, name: str) -> Error | None:
    """`starter` is the code without its solution, followed by the tests."""
    alarm = threading.Timer(PATIENCE, _thread.interrupt_main)
    with _on_copies(shell.user_ns, shell.transform_cell(starter)):
        alarm.start()
        error = shell.run_block(starter, name)
        alarm.cancel()
        alarm.join()
    shell.send(Message("clear"))
    if isinstance(error, SyntaxError):
        return Error(f"without its solution, this exercise is not Python: {headline(error)}")
    return None if error else Error("this exercise passes its tests without its solution")


@contextmanager
def _on_copies(namespace: dict[str, Any], code: str) -> Iterator[None]:
    before, memo = dict(namespace), {}  # type: ignore[var-annotated]
    generators = [(random.setstate, random.getstate())]
    if numpy_random := sys.modules.get("numpy.random"):
        generators.append((numpy_random.set_state, numpy_random.get_state()))
    if torch := sys.modules.get("torch"):
        generators.append((torch.set_rng_state, torch.get_rng_state()))
    with suppress(SyntaxError):
        for name in {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)} & before.keys():
            with suppress(Exception):  # what cannot be copied is shared
                is_model = hasattr(type(before[name]), "state_dict")
                namespace[name] = deepcopy(before[name], memo) if is_data(before[name]) or is_model else before[name]
    try:
        yield
    finally:
        namespace.clear()
        namespace.update(before)
        for restore, state in generators:
            restore(state)
