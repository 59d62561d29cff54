"""Writes the API page from the docstrings of `lessonkit.ml`. It reads the source, and imports none of it."""

import ast
import copy
import re
from pathlib import Path

PACKAGE = Path(__file__).parent.parent / "lessonkit" / "ml"


def reference(groups: dict[str, list[str]]) -> str:
    """Markdown for every public name, module by module, under the given headings."""
    modules = {path.stem: [path] for path in PACKAGE.glob("[!_]*.py")}
    modules["logs"] = [PACKAGE / "logs" / f"{name}.py" for name in ("__init__", "diagnosis")]
    if unlisted := modules.keys() ^ {name for names in groups.values() for name in names}:
        raise ValueError(f"the API page and lessonkit.ml disagree about: {', '.join(sorted(unlisted))}")
    parts = []
    for heading, names in groups.items():
        parts.append(f"## {heading}")
        for name in names:
            trees = [ast.parse(path.read_text("utf-8")) for path in modules[name]]
            parts += [f"### `{name}`", _described(trees[0]), *(entry for tree in trees for entry in _entries(tree))]
    return "\n\n".join(parts)


def _entries(parent: ast.Module | ast.ClassDef, owner: str = "") -> list[str]:
    entries = []
    for node in parent.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            text = "\n\n".join(
                [_described(node), *(_entries(node, f"{node.name}.") if isinstance(node, ast.ClassDef) else [])]
            )
            definition = ":   " + text.replace("\n", "\n    ").lstrip() if text.strip() else ":   &nbsp;"
            entries.append(f"**`{owner}{node.name}`**{_signature(node)}\n{definition}")
    return entries


def _signature(node: ast.FunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.ClassDef):
        if init := next((n for n in node.body if isinstance(n, ast.FunctionDef) and n.name == "__init__"), None):
            return _signature(init)
        fields = [n for n in node.body if isinstance(n, ast.AnnAssign) and ast.unparse(n.target)[0] != "_"]
        listed = ", ".join(ast.unparse(f.target) + (f"={ast.unparse(f.value)}" if f.value else "") for f in fields)
        return f"`({listed})`" if listed else ""
    if any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        return ""
    arguments = copy.deepcopy(node.args)
    arguments.args = [argument for argument in arguments.args if argument.arg != "self"]
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return f"`({ast.unparse(arguments)})`"


def _described(node: ast.Module | ast.FunctionDef | ast.ClassDef) -> str:
    """A docstring is plain text apart from its code spans."""
    text = ast.get_docstring(node) or ""
    return re.sub(r"(`[^`]*`|^    .*$)|([*_\[\]])", lambda match: match[1] or f"\\{match[2]}", text, flags=re.M)
