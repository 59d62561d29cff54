"""Works out, without running it, which slow libraries a page will import, so that pages can share that cost."""

import ast
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from lessonkit.common.imports import Import, imports_in
from lessonkit.common.places import is_installed
from lessonkit.model import Page

# Each slow library, with what it imports later of its own accord.
_SLOW = {
    "numpy": ["numpy.random"],
    "scipy": [],
    "pandas": ["pandas.io.formats.html"],
    "matplotlib": ["matplotlib.backends.backend_agg", "matplotlib.backends.backend_svg"],
    "sklearn": [],
    "torch": [],
}
_ALSO_SLOW = re.compile(r"matplotlib\.pyplot|(scipy|sklearn)\.[a-z]+(_[a-z]+)?")  # importing these changes nothing else


@dataclass
class Needs:
    names: list[str]  # the top-level names that the page and its local modules import
    local: set[Path]  # those modules
    preload: list[str]
    asks_times: bool
    length: int  # of its code, with the modules that lie beside it

    @property
    def weight(self) -> int:
        """Pages of one weight share a fork server, so that a light page never waits for a heavy library."""
        return 0 if not self.preload else 1 if all(name.startswith("numpy") for name in self.preload) else 2


def needs_of(page: Page, root: Path) -> Needs:
    home = (root / page.path).parent
    folders = [home, root, *(Path(entry) for entry in sys.path if entry and not is_installed(entry))]
    sources = [(home, step.code) for step in page.steps]
    names: set[str] = set()
    parts_of_libraries: set[str] = set()
    files: set[Path] = set()
    for here, source in sources:  # which grows as local modules are found
        for statement in _imports(source):
            dots = len(statement.module) - len(statement.module.lstrip("."))
            parts = [part for part in statement.module.split(".") if part]
            paths = [parts[:length] for length in range(1, len(parts) + 1)] + [[*parts, n] for n in statement.names]
            bases = [here, *here.parents][dots - 1 : dots] if dots else folders
            stems = [base.joinpath(*path) for base in bases for path in paths]
            local = {file for stem in stems for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()}
            sources += [(file.parent, file.read_text("utf-8-sig", "replace")) for file in local - files]
            files |= local
            if not (local or dots):
                names.add(parts[0])
                parts_of_libraries.update(filter(_ALSO_SLOW.fullmatch, map(".".join, paths)))
    code = "\n".join(source for _, source in sources)
    preload = [module for name, modules in _SLOW.items() if name in names for module in (name, *modules)]
    preload += sorted(parts_of_libraries)
    preload += ["torch._dynamo"] if "torch" in names and "optim" in code else []  # the first optimiser imports it
    preload = [] if (home / "matplotlibrc").exists() else preload  # which is read from the working directory
    length = sum(len(source) for here, source in sources if here == home)
    return Needs(sorted(names), files, preload, bool(re.search(r"(st_|get)([mac]|birth)time", code)), length)


def _imports(source: str) -> list[Import]:
    try:
        return list(imports_in(ast.parse(source))) if "import" in source else []
    except SyntaxError, ValueError:  # it has a magic or a prompt, so take it line by line
        lines = source.split("\n")
        return [each for line in lines for each in _imports(line.strip().removeprefix(">>> "))] if lines[1:] else []
