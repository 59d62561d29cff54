"""Which modules the browser has, and the source of the project's own that must be sent to it."""

import ast
import importlib.util
import os
import re
import sys
import tokenize
from collections.abc import Collection
from contextlib import suppress
from importlib.machinery import ModuleSpec
from pathlib import Path

from lessonkit.common.imports import Import, imports_in
from lessonkit.worker.secrets import PUBLIC

# The parts of the standard library that Pyodide leaves out, or that need an operating system.
ABSENT = {"curses", "dbm", "ensurepip", "fcntl", "grp", "idlelib", "multiprocessing", "pwd", "readline", "resource"}
ABSENT |= {"syslog", "termios", "tkinter", "turtle", "venv", "winreg"}
_MORE = ", with any packages of the Pyodide distribution that `pyodide_url` names"
VARIABLE = re.compile(rf"""(?:environ\[|environ\.get\(|getenv\(|(?=["']{PUBLIC}))["'](\w+)["']""")


class NotPortable(Exception):
    """The block could not run in a browser."""


class Modules:
    """The modules that travel with one block."""

    def __init__(self, packages: Collection[str]) -> None:
        self.packages, self.packages_used = packages, set[str]()  # of a full distribution
        self.sources: dict[str, str] = {}  # by path, as they will lie in the browser
        self.names = {"__main__"}
        self.texts: list[str] = []  # all the code that travels, the page's included

    def in_browser(self, module: str) -> bool:
        """Whether the browser has this module already."""
        top = module.partition(".")[0]
        self.packages_used |= {top}.intersection(self.packages)
        return top in ("numpy", *self.packages) or (top in sys.stdlib_module_names and top not in ABSENT)

    def add_code(self, tree: ast.AST) -> None:
        """Send whatever this code of the page imports."""
        self.texts.append(ast.unparse(tree))
        for statement in imports_in(tree):
            self._follow(statement, package=None)

    def add_import(self, module: str, names: tuple[str, ...]) -> None:
        """Send what `from module import names` needs: the names may be submodules, or defined in the module."""
        if self.in_browser(module):
            return
        package = _locate(module).submodule_search_locations is not None
        inner = [f"{module}.{name}" for name in names if package and _find(f"{module}.{name}")]
        for name in inner if names and len(inner) == len(names) else [module, *inner]:
            self.add(name)

    def add(self, module: str) -> None:
        """Send one module, with all that it imports as it loads."""
        if self.in_browser(module) or module in self.names:
            return
        spec = _locate(module)
        source = ""
        if spec.origin:
            with tokenize.open(spec.origin) as file:
                source = file.read()
        package = spec.submodule_search_locations is not None
        before = self.sources.copy(), self.names.copy(), self.texts.copy()
        self.names.add(module)
        self.sources[module.replace(".", "/") + ("/__init__.py" if package else ".py")] = source
        self.texts.append(source)
        for statement in imports_in(ast.parse(source)):
            try:
                self._follow(statement, spec.parent)
            except NotPortable as error:
                if statement.certain:  # any other is refused only if the block reaches it
                    self.sources, self.names, self.texts = before
                    raise NotPortable(f"`{module}` cannot go to the browser: {error}") from None
        if parent := module.rpartition(".")[0]:
            with suppress(NotPortable):  # the browser then has a bare folder, which is enough to reach this module
                self.add(parent)

    def _follow(self, statement: Import, package: str | None) -> None:
        if package or not statement.module.startswith("."):
            self.add_import(importlib.util.resolve_name(statement.module, package), statement.names)

    def environment(self) -> dict[str, str]:
        """The environment variables that the travelling code names."""
        found = {name: os.environ.get(name) for name in sorted(VARIABLE.findall("\n".join(self.texts)))}
        for name, value in found.items():
            if value is not None and not name.startswith(PUBLIC):
                raise NotPortable(
                    f"it reads the environment variable {name}; only those named {PUBLIC}* are published with a page"
                )
        return {name: value for name, value in found.items() if value is not None}


def _find(module: str) -> ModuleSpec | None:
    try:
        return importlib.util.find_spec(module)
    except ImportError, ValueError:
        return None


def _locate(module: str) -> ModuleSpec:
    """Find a module that can travel as source: one of the project's or of lessonkit's, never an installed library."""
    top = module.partition(".")[0]
    for name in (top, module):  # the top first, since finding a submodule imports its package
        spec = None if top in ABSENT else _find(name)
        if spec is None or not (spec.origin or ".py").endswith(".py"):
            break
        place = Path(spec.origin or next(iter(spec.submodule_search_locations or [""])))
        if top != "lessonkit" and {"site-packages", "dist-packages"} & set(place.parts):
            break
        if name == module:
            return spec
    raise NotPortable(f"it needs `{module}`, and the browser has only NumPy and most of the standard library{_MORE}")
