"""Runs in the browser: unpack what `lessonkit.worker.portable` packed, then run the reader's code as a cell."""

import ast
import base64
import contextvars
import importlib
import io
import json
import linecache
import os
import pickle
import pkgutil
import random
import shutil
import sys
import traceback
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

FILENAME, TESTS = "<your code>", "<the tests>"
PICTURES = {"image/svg+xml": "_repr_svg_", "image/png": "_repr_png_", "image/jpeg": "_repr_jpeg_"}
DARK = "application/vnd.lessonkit.dark"
FOLDER = Path("page").resolve()
ENVIRON = dict(os.environ) | {"MPLBACKEND": "agg"}
sys.dont_write_bytecode = True
show_picture: Callable[[str, str], None] = print  # the worker sets it. It takes addresses for light pages and for dark.


def call(name: str, arguments: str) -> Any:
    """The worker's one way in."""
    return pkgutil.resolve_name(name)(*json.loads(arguments))


def install(payload: dict[str, Any]) -> None:
    """Put the payload's modules and variables in place of any earlier ones, so that no run affects the next."""
    earlier = {path.stem for path in FOLDER.glob("*") if path.suffix == ".py" or path.is_dir()}
    for name in list(sys.modules):
        if name.partition(".")[0] in earlier:
            del sys.modules[name]
    os.chdir(FOLDER.parent)
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    for path, source in payload["modules"].items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(source, "utf-8")
    if str(FOLDER) not in sys.path:
        sys.path.insert(0, str(FOLDER))
    importlib.invalidate_caches()
    os.environ.clear()
    os.environ.update(ENVIRON | payload["environ"])


@contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Undo what code does to the libraries, which stay loaded: their attributes, settings and generators."""
    attributes = [
        (vars(module), vars(module).copy()) for module in sys.modules.values() if isinstance(module, ModuleType)
    ]
    depth = sys.getrecursionlimit()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")  # `plt.show()` has no need to be
            yield
    finally:
        for namespace, before in attributes:
            namespace.update(before)  # what is new stays, since it may be a submodule that has been imported since
        sys.setrecursionlimit(depth)
        random.seed()
        sys.modules["numpy.random"].seed()


def display(*values: Any) -> None:
    """Show each value as a picture if it has one, by Jupyter's methods, and otherwise as text."""
    for value in values:
        forms = {} if isinstance(value, type) else forms_of(value)
        if type(value).__module__ == "matplotlib.figure":
            value.savefig(png := io.BytesIO(), format="png", bbox_inches="tight")
            forms = {"image/png": png.getvalue()}
            if pyplot := sys.modules.get("matplotlib.pyplot"):
                pyplot.close(value)
        if media := next((media for media in PICTURES if forms.get(media)), None):
            show_picture(address(media, forms[media]), address(media, forms[DARK]) if DARK in forms else "")
        else:
            print(repr(value))


def show_open_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        display(*map(pyplot.figure, pyplot.get_fignums()))


def forms_of(value: Any) -> dict[str, Any]:
    if hasattr(type(value), "_repr_mimebundle_"):
        bundle = value._repr_mimebundle_(include=None, exclude=None)
        return (bundle[0] if isinstance(bundle, tuple) else bundle) or {}
    return {media: getattr(value, method)() for media, method in PICTURES.items() if hasattr(type(value), method)}


def address(media: str, picture: Any) -> str:
    picture = picture[0] if isinstance(picture, tuple) else picture  # it came with its metadata
    picture = picture.encode() if "svg" in media and isinstance(picture, str) else picture
    return f"data:{media};base64,{picture if isinstance(picture, str) else base64.b64encode(picture).decode()}"


def run(code: str, payload: dict[str, Any]) -> dict[str, Any] | None:
    """Run `code` after the page's values, then any tests. Returns a description of the error, if there is one."""
    install(payload)
    with leaving_no_trace():
        return contextvars.Context().run(run_as_a_cell, code, payload)  # NumPy and decimal keep their settings there


def run_as_a_cell(code: str, payload: dict[str, Any]) -> dict[str, Any] | None:
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    main = sys.modules["__main__"] = ModuleType("__main__")
    namespace = vars(main)
    namespace["display"] = display
    linecache.cache[FILENAME] = (len(code), None, code.splitlines(keepends=True), FILENAME)
    given: list[str] = []
    try:
        values = pickle.Unpickler(io.BytesIO(zlib.decompress(base64.b64decode(payload["values"]))))
        while (names := values.load()) is not None:
            namespace.update(names)
            given += names
        tree = ast.parse(code, FILENAME)
        shown = tree.body and isinstance(tree.body[-1], ast.Expr) and not code.rstrip().endswith(";")
        last = ast.Expression(tree.body.pop().value if shown else ast.Constant(None))  # type: ignore[attr-defined]
        exec(compile(tree, FILENAME, "exec"), namespace)
        if (value := eval(compile(ast.fix_missing_locations(last), FILENAME, "eval"), namespace)) is not None:
            display(value)
        exec(compile(payload["tests"] or "", TESTS, "exec"), namespace)
    except BaseException as error:  # `sys.exit()` too
        return describe(error) | {"given": given}
    finally:
        show_open_figures()
        for stream in (sys.__stdout__, sys.__stderr__):
            if stream and not stream.closed:
                stream.flush()
    return None


def describe(error: BaseException) -> dict[str, Any]:
    """The traceback from the reader's code down, its line in that code, and any module or name that was missing."""
    report = traceback.TracebackException.from_exception(error)
    in_tests = any(frame.filename == TESTS for frame in report.stack)
    while report.stack and report.stack[0].filename != FILENAME:
        del report.stack[0]
    lines = [frame.lineno for frame in report.stack if frame.filename == FILENAME]
    if isinstance(error, SyntaxError) and error.filename == FILENAME:
        lines.append(error.lineno)
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if missing:
        report.__notes__ = None  # Pyodide's advice on installing, which a reader cannot follow
    return {
        "traceback": "".join(report.format()).replace(f"{FOLDER}/", "")[-5000:],
        "line": lines[-1] if lines else None,
        "feedback": str(error) if isinstance(error, AssertionError) else None,
        "in_tests": in_tests,
        "missing": missing,
        "unknown": error.name if isinstance(error, NameError) else None,
    }
