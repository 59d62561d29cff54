"""Libraries that the fork server has imported ahead of time, each hidden from a page until the page imports it.

An import brings back the module and all that it imported in turn, so the page finds just what it would find alone.
"""

import gc
import importlib
import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from types import FrameType, ModuleType
from typing import Any

from lessonkit.common.imports import Import, watching_imports
from lessonkit.common.places import is_installed
from lessonkit.worker import figures


class Preloaded:
    def __init__(self) -> None:
        self.before_a_library: Callable[[], None] = lambda: None
        self.loaded: set[str] = set()
        self._baseline = set(sys.modules)
        self._imports: dict[str, set[str]] = defaultdict(set)  # what each module imported as it loaded
        self._hidden: dict[str, ModuleType] = {}
        self._unbound: set[str] = set()  # those that were taken from their packages' attributes

    def load(self, names: list[str]) -> None:
        gc.disable()
        sys.meta_path.insert(0, self)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), listed := _ListedModules())
        with watching_imports(self._note):
            for name in names:
                with suppress(Exception):  # the page will meet the same error, at its own line
                    importlib.import_module(name)
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder not in (self, listed)]
        figures.take_over_show()
        self.loaded.update(names)
        self._hide()
        gc.freeze()  # so that collecting in a page does not copy the libraries' memory
        gc.enable()

    def _note(self, frame: FrameType, statement: Import) -> None:
        while frame.f_back and frame.f_code.co_name != "<module>":
            frame = frame.f_back
        importer, module = frame.f_globals.get("__name__", ""), statement.module
        # PyTorch asks `inspect` which module it is in. Untold, that would test every folder of every module's path.
        getattr(inspect, "modulesbyfile", {})[frame.f_code.co_filename] = importer
        names = getattr(sys.modules.get(module), "__all__", ()) if "*" in statement.names else statement.names
        imported = self._imports[importer]
        imported.update(
            _with_packages(module), filter(sys.modules.__contains__, [f"{module}.{name}" for name in names])
        )

    def _hide(self) -> None:
        names = set().union(*self._imports.values()) - self._baseline
        modules = {name: sys.modules[name] for name in names if getattr(sys.modules.get(name), "__spec__", None)}
        for name, module in modules.items():
            parent, _, child = name.rpartition(".")
            if getattr(sys.modules.get(parent), "__dict__", {}).get(child) is module:
                del vars(sys.modules[parent])[child]
                self._unbound.add(name)
        self._hidden |= {name: sys.modules.pop(name) for name in modules}

    def reseed(self) -> None:
        """Called in each new page, which must not share its random numbers with the others."""
        if numpy_random := self._hidden.get("numpy.random"):
            numpy_random.seed()
        if torch := self._hidden.get("torch"):
            torch.default_generator.seed()

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("matplotlib."):
            figures.take_over_show()
        if name in self._hidden and path is None:
            local = PathFinder.find_spec(name, [folder for folder in sys.path if not is_installed(folder)])
            if local and local.origin and local.origin != self._hidden[name].__spec__.origin:  # type: ignore[union-attr]
                self._hidden = {key: module for key, module in self._hidden.items() if key.partition(".")[0] != name}
        if name not in self._hidden:
            return None
        spec: Any = copy(self._hidden[name].__spec__)
        spec.name, spec.loader = name, self
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """The import system's blank module will do, until `exec_module` puts the real one in its place."""

    def exec_module(self, blank: ModuleType) -> None:
        if blank.__name__.partition(".")[0] not in sys.stdlib_module_names:
            self.before_a_library()
        del sys.modules[blank.__name__]
        wanted, shown = {blank.__name__}, set()
        while wanted := {name for name in wanted if name in self._hidden}:
            for name in wanted:
                sys.modules.setdefault(name, self._hidden.pop(name))
            shown |= wanted
            wanted = set().union(*(self._imports.get(name, ()) for name in wanted))
        for name in shown & self._unbound:
            parent, _, child = name.rpartition(".")
            vars(sys.modules[parent]).setdefault(child, sys.modules[name])


class _ListedModules:
    """Finds a library's plain modules from one listing of each folder.

    Python would test up to seven paths for each module, and wait for the watcher at every one.
    """

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, list[str]]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        if not path or len(path) > 1 or not is_installed(folder := path[0]):
            return None
        stem = name.rpartition(".")[2]
        if self._entries(folder, stem) == [stem]:
            folder, stem = os.path.join(folder, stem), "__init__"
        is_plain = self._entries(folder, stem) == [f"{stem}.py"]
        return spec_from_file_location(name, os.path.join(folder, f"{stem}.py")) if is_plain else None

    def _entries(self, folder: str, stem: str) -> list[str]:
        if folder not in self._folders:
            by_stem = self._folders[folder] = defaultdict[str, list[str]](list)
            with suppress(OSError):
                for entry in os.listdir(folder):
                    by_stem[entry.partition(".")[0]] += [] if entry.endswith((".pyi", ".pxd", ".pyx")) else [entry]
        return self._folders[folder][stem]


@cache
def _with_packages(name: str) -> list[str]:
    return [name.rsplit(".", dots)[0] for dots in range(name.count(".") + 1)]
