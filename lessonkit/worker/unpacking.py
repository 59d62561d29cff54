"""What the pickles of `portable` call in the browser, to bring a page's functions and classes back from source."""

import ast
import collections
import importlib
import inspect
import linecache
import sys
from typing import Any


def define(source: str, header: dict[str, Any]) -> Any:
    """Run a `def`, a `class` or a lambda in `__main__`, once the names in its header exist, and return it."""
    namespace = vars(sys.modules["__main__"])
    namespace.update(header)
    statement = ast.parse(source).body[0]
    name = getattr(statement, "name", None)
    filename = f"<{name or source}, from this page>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    if name is None:
        return eval(compile(source, filename, "eval"), namespace)
    made: dict[str, Any] = {}  # not the namespace, where the page may since have given this name to something else
    exec(compile(source, filename, "exec"), namespace, made)
    namespace.setdefault(name, made[name])
    return made[name]


def finish(value: Any, state: tuple[dict[str, Any], tuple | None]) -> None:
    """Supply the globals that its body reads, and the defaults that it had when the page defined it."""
    body, defaults = state
    vars(sys.modules["__main__"]).update(body)
    if defaults:
        function = inspect.unwrap(value)
        function.__defaults__, function.__kwdefaults__ = defaults


def named_tuple(name: str, fields: tuple[str, ...], defaults: dict[str, Any]) -> type:
    """A class made by `collections.namedtuple`, which has no source."""
    return collections.namedtuple(name, fields, defaults=defaults.values())


def restore_random(module: str, state: tuple) -> dict[str, Any]:
    """Put the global generator of `random` or `numpy.random` where it was when the block began."""
    getattr(importlib.import_module(module), "setstate" if module == "random" else "set_state")(state)
    return {}  # each pickle gives the names that it binds


def restore_printing(options: dict[str, Any]) -> dict[str, Any]:
    """Have NumPy print as the page had asked it to."""
    importlib.import_module("numpy").set_printoptions(**options)
    return {}
