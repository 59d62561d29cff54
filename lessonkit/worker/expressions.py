"""Evaluates the values and claims of the prose. Whether a claim holds is for the judge to say."""

import ast
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import suppress
from itertools import islice, tee
from typing import Any

from lessonkit.common.protocol import TEXT_LIMIT
from lessonkit.model import Outcome
from lessonkit.worker.describe import brief, is_data, scalar
from lessonkit.worker.findings import findings
from lessonkit.worker.phrases import KEPT, Seen

_LISTED = 8  # values shown from a loop. `all` stops at the one that fails, so the last is the one to see.
_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_LOOKUPS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call)
_NOTED = (*_LOOKUPS, ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.List, ast.ListComp, ast.Set)


def value(field: str, namespace: dict[str, Any]) -> Outcome:
    """Format the inside of an f-string field."""
    quotes = "'''" if '"""' in field else '"""'
    tree = ast.parse(f"f{quotes}{{{' ' * field.startswith('{')}{field}}}{quotes}", "<expression>", "eval")
    text = eval(compile(tree, "<expression>", "eval"), dict(namespace))
    if len(text) > TEXT_LIMIT:
        raise ValueError("a value is limited to 1 MB of text")
    return Outcome(text=text)


def claim(expression: str, namespace: dict[str, Any], homes: Mapping[str, int]) -> Outcome:
    """Evaluate the expression once, noting its parts on the way. `homes` gives the block that made each name."""
    tree, twin = (ast.parse(f"({expression}\n)", "<expression>", "eval") for _ in range(2))
    nodes = list(ast.walk(tree))
    seen: Seen = defaultdict(lambda: deque(maxlen=KEPT))

    def note(number: int, found: Any) -> Any:
        seen[nodes[number]].append(found)
        return found

    code = compile(ast.fix_missing_locations(_Noting(twin).visit(twin)), "<expression>", "eval")
    result = eval(code, namespace | {"__note__": note, "__all_of__": _all_of})
    values, plain = _worth_showing(tree, seen), scalar(result)
    text = brief(result) if plain is not None else f"{type(result).__name__} {brief(result)}"
    if isinstance(plain, str) and text not in values.values():
        values[expression] = text
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    read = [node.id for node in seen if isinstance(node, ast.Name) and node.id in homes and node.id not in bound]
    outcome = Outcome(text=text, result=plain, values=values, homes={name: homes[name] for name in read})
    if isinstance(result, str):
        outcome.string = result[:TEXT_LIMIT]
    elif isinstance(result, tuple | list) and len(result) == 2:
        ends = [end for end in map(scalar, result) if isinstance(end, str)]
        outcome.pair = ends if len(ends) == 2 else []
    if plain:
        with suppress(Exception):  # the page's objects may do anything when asked, and its verdict stands regardless
            outcome.findings = findings(tree.body, seen)
    return outcome


def _all_of(function: Callable, *arguments: Any, **options: Any) -> Any:
    """Call `all`, `np.all` or `array.all`. Over nothing they are true, whatever the words say."""
    owner = getattr(function, "__self__", None)
    subject: Any = owner if hasattr(owner, "shape") or not arguments else arguments[0]
    if isinstance(subject, Iterator):
        subject, again = tee(subject)
        subject, arguments = list(islice(subject, 1)), (again, *arguments[1:])
    if 0 in subject.shape if hasattr(subject, "shape") else isinstance(subject, Sized) and not len(subject):
        raise ValueError("this claim cannot fail: `all` was given nothing to test")
    return function(*arguments, **options)


class _Noting(ast.NodeTransformer):
    """Wraps each part of an expression in a call that notes its value."""

    def __init__(self, tree: ast.AST) -> None:
        self.numbers = {node: number for number, node in enumerate(ast.walk(tree))}

    def visit(self, node: ast.AST) -> Any:
        tests_all = isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "all"
        self.generic_visit(node)
        if isinstance(node, ast.Call) and tests_all:
            node.func, node.args = ast.Name("__all_of__", ast.Load()), [node.func, *node.args]
        if not isinstance(node, _NOTED) or isinstance(getattr(node, "ctx", None), ast.Store):
            return node
        return ast.Call(ast.Name("__note__", ast.Load()), [ast.Constant(self.numbers[node]), node], [])


def _worth_showing(tree: ast.AST, seen: Seen) -> dict[str, str]:
    values: dict[str, str] = {}
    for node, role in _roles(tree, repeated=False):
        if role and (found := list(seen.get(node, ()))[-_LISTED:]) and is_data(found[-1]):
            label = ast.unparse(node)
            text = ", ".join(map(brief, found)) if role == "each" else brief(found[-1])
            telling = " object>" not in text and not text.endswith("…") and not label.startswith(("all(", "any("))
            if telling or role != "part":
                values.setdefault(label, f"…, {text}" if role == "each" and len(found) == _LISTED else text)
    return dict(list(values.items())[-12:])


def _roles(parent: ast.AST, repeated: bool) -> Iterator[tuple[ast.AST, str]]:
    """Each part of an expression, after its own parts."""
    for node in ast.iter_child_nodes(parent):
        yield from _roles(node, repeated or isinstance(node, _SCOPES))
        yield node, _role(node, parent, repeated)


def _role(node: ast.AST, parent: ast.AST, repeated: bool) -> str:
    """An author wants what is compared, and the lookups that it is made of, but not `table` for `table.loss`."""
    if isinstance(parent, ast.Compare) and any(isinstance(inner, ast.Name) for inner in ast.walk(node)):
        return "each" if repeated else "compared"
    within_lookup = isinstance(parent, ast.Attribute | ast.Subscript) or getattr(parent, "func", None) is node
    if isinstance(node, _LOOKUPS) and not within_lookup and not (repeated and isinstance(node, ast.Call)):
        return "part" if not repeated or getattr(parent, "iter", None) is node else ""
    return ""
