"""Puts values and exceptions into words for a failure report."""

import ast
import linecache
import math
import numbers
import re
import sys
import textwrap
import traceback
from contextlib import suppress
from decimal import Decimal
from types import ModuleType
from typing import Any

from lessonkit.model import Error
from lessonkit.worker.audit import is_authors
from lessonkit.worker.secrets import masked

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")  # differs from run to run


def scalar(value: Any) -> bool | str | None:
    """A Boolean as itself, a number in its shortest decimal form, and anything else as None."""
    if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor) and value.ndim == 0:
        value = value.detach().cpu()
        value = (value.float() if value.dtype == torch.bfloat16 else value).numpy()
    if numpy := sys.modules.get("numpy"):
        value = value[()] if isinstance(value, numpy.ndarray) and value.ndim == 0 else value
        if isinstance(value, numpy.bool_):
            return bool(value)
        if isinstance(value, numpy.floating):
            return str(value)  # the shortest form at its own precision: 0.1, not 0.10000000149
        if isinstance(value, numpy.timedelta64):
            return None
    if isinstance(value, bool):
        return value
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, Decimal):
        return str(value)
    return repr(float(value)) if isinstance(value, numbers.Real) else None


def numbers_in(value: Any) -> list[float] | None:
    """A number, or an array or table of them that is not huge, as a flat list."""
    if isinstance(plain := scalar(value), str):
        return [float(plain)]
    if plain is None and (numpy := sys.modules.get("numpy")) and 0 < math.prod(getattr(value, "shape", [0])) <= 10**6:
        with suppress(TypeError, ValueError, RuntimeError):
            array = numpy.asarray(value)
            return array.astype(float).ravel().tolist() if array.dtype.kind in "fiub" else None
    return None


def _summary(table: Any) -> str:
    """Of a pandas object, whose own text is laid out over many lines."""
    if table.ndim == 1 and len(table) <= 6 and hasattr(table, "items"):
        return "{" + ", ".join(f"{label}: {brief(value)}" for label, value in table.items()) + "}"
    size = f"{len(table):,} values" if table.ndim == 1 else "a table of {:,} by {:,}".format(*table.shape)
    found = [number for number in numbers_in(table) or () if not math.isnan(number)]
    return f"{size}, from {min(found):.6g} to {max(found):.6g}" if found else size


def brief(value: Any) -> str:
    try:
        plain = scalar(value)
        if plain is not None:
            return masked(str(plain))
        if type(value) in (list, tuple):
            text = "[" + ", ".join(map(brief, value[:12])) + (", …]" if len(value) > 12 else "]")
        elif type(value).__module__.startswith("pandas") and hasattr(value, "ndim"):
            text = masked(_summary(value))
        else:
            text = _ADDRESS.sub("", " ".join(masked(repr(value)).split()))
    except Exception:
        return f"<{type(value).__name__}>"
    return text if len(text) <= 160 else text[:159] + "…"


def is_data(value: Any) -> bool:
    return not callable(value) and not isinstance(value, ModuleType)


def headline(error: BaseException) -> str:
    text = error.msg if isinstance(error, SyntaxError) else str(error)
    text = masked("\n".join([f"{type(error).__name__}: {text}".removesuffix(": "), *getattr(error, "__notes__", [])]))
    return text if len(text) <= 4000 else text[:4000] + "…"


def explain(error: BaseException, running: str) -> Error:
    """The exception, the author's own frames, and the values on the line that failed. `running` names the block."""
    stack = [(f, line) for f, line in traceback.walk_tb(error.__traceback__) if is_authors(f.f_code.co_filename)]
    places = [(f.f_code.co_filename, line, f.f_code.co_name) for f, line in stack]
    if isinstance(error, SyntaxError) and is_authors(error.filename or "<>"):
        places.append((error.filename or "", error.lineno or 1, "<module>"))
    frames = [
        (file, line, name, masked(linecache.getline(file, line).strip()))
        for file, line, name in dict.fromkeys(places)  # a recursion is shown once
        if not file.startswith(("<expression", "<doctest"))
    ]
    report = Error(headline(error), next((line for file, line, _ in places if file == running), 0), frames[-12:])
    if stack:
        frame, line = stack[-1]
        scope = frame.f_globals | frame.f_locals
        names = _names_on(linecache.getline(frame.f_code.co_filename, line))
        report.values = {name: brief(scope[name]) for name in names if name in scope and is_data(scope[name])}
    if cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        report.cause = headline(cause)
    return report


def _names_on(line: str) -> list[str]:
    line = textwrap.dedent(line).strip()
    try:
        tree = ast.parse(line + " pass" if line.endswith(":") else line)
    except SyntaxError:  # one line of a longer statement
        return []
    return [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)][:8]
