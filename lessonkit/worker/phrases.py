"""Names the parts of a claim's expression in words, with code in backticks, and says what units they are in."""

import ast
import re
from collections import deque
from typing import Any

from lessonkit.model import Unit
from lessonkit.worker.describe import numbers_in

Seen = dict[ast.AST, deque[Any]]  # the values that each part took, the latest last
KEPT = 200  # of those, from a loop

_SUMMARIES = {"mean": "mean", "median": "median", "max": "highest", "min": "lowest", "sum": "total", "std": "spread"}
_PLACES = {"argmax": "highest", "idxmax": "highest", "argmin": "lowest", "idxmin": "lowest"}
_OPERATORS: dict[type, str] = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divided by"}
_NAMES_A_SHARE = re.compile("accura", re.I)


def is_constant(node: ast.AST) -> bool:
    return not any(isinstance(part, ast.Name) for part in ast.walk(node))


def summary(node: ast.AST) -> tuple[str, ast.expr] | None:
    """For `x.mean()`, `np.mean(x)` and the like: the function's name, and `x`."""
    match node:
        case ast.Call(ast.Attribute(inner, name), [], []) | ast.Call(ast.Name(name), [inner], []):
            return name, inner
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy" | "torch" | "statistics"), name), [inner], []):
            return name, inner
    return None


class Phrases:
    def __init__(self, seen: Seen) -> None:
        self.seen = seen

    def values(self, node: ast.AST) -> list[Any]:
        return [node.value] if isinstance(node, ast.Constant) else list(self.seen.get(node, ()))

    def own_words(self, node: ast.AST) -> tuple[ast.expr, list[str | float]] | None:
        """For an attribute or a method of an object that has `_describe_`: the object, and what it says of that."""
        match node:
            case ast.Attribute(owner, part):
                arguments = []
            case ast.Call(ast.Attribute(owner, part), given, []) if all(map(self.values, given)):
                arguments = [self.values(argument)[-1] for argument in given]
            case _:
                return None
        words = self.describes_itself(owner) and self.values(owner)[-1]._describe_(part, *arguments)
        return (owner, words) if words else None

    def describes_itself(self, node: ast.AST) -> bool:
        return any(hasattr(type(value), "_describe_") for value in self.values(node)[-1:])

    def phrase(self, node: ast.expr) -> str:
        if is_constant(node):
            return ast.unparse(node)
        if own := self.own_words(node):
            return f"{own[1][0]} of {code(own[0])}"
        match summary(node) or node:
            case ("abs", ast.BinOp(left, ast.Sub(), right)):
                return f"the distance between {self._operand(left)} and {self._operand(right)}"
            case ("abs", ast.expr() as inner):
                return f"the size of {self._operand(inner)}"
            case ("len", ast.expr() as inner):
                return f"the length of {code(inner)}"
            case ("mean" | "sum" as name, ast.Compare() as test):
                return f"the {'share' if name == 'mean' else 'number'} of cases in which {code(test)}"
            case (str(name), ast.BinOp(left, ast.Sub(), right)) if name in _SUMMARIES:
                return f"the {_SUMMARIES[name]} lead of {self._operand(left)} over {self._operand(right)}"
            case (str(name), ast.expr() as inner) if name in _SUMMARIES:
                words = self._operand(inner)
                joined = (self.own_words(inner) or words.startswith(("the distance", "the size"))) and name != "std"
                return f"the {_SUMMARIES[name]} {words.removeprefix('the ') if joined else f'of {words}'}"
            case (str(name), ast.expr() as inner) if name in _PLACES:
                return f"the place where {self._operand(inner)} is {_PLACES[name]}"
            case ast.Call(ast.Name("max" | "min" as name), [left, right], []):
                which = "higher" if name == "max" else "lower"
                return f"the {which} of {self._operand(left)} and {self._operand(right)}"
            case ast.BinOp(left, ast.Div(), ast.Constant(2)):
                return f"half of {self._operand(left)}"
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return f"{self._operand(left)} {_OPERATORS[type(operator)]} {self._operand(right)}"
        return code(node)

    def _operand(self, node: ast.expr) -> str:
        """Words have no brackets, so arithmetic inside something else stays as code."""
        return code(node) if isinstance(node, ast.BinOp) and not is_constant(node) else self.phrase(node)

    def unit(self, node: ast.expr) -> Unit:
        """As an object declares it, or else a share for an accuracy, carried through sums and summaries."""
        if self.describes_itself(node):
            return getattr(self.values(node)[-1], "_unit_", "")
        own = self.own_words(node)
        if own and (unit := self.unit(own[0])):
            return "" if type(self.values(node)[-1]) is int else unit
        match summary(node) or node:
            case ("mean" | "median" | "max" | "min" | "abs", ast.expr() as inner):
                return self.unit(inner)
            case ast.Call(ast.Name("max" | "min"), [first, _, *_], []):
                return self.unit(first)
            case ast.BinOp(left, ast.Sub(), right) if self.unit(left) == self.unit(right) == "share":
                return "gap"
            case ast.BinOp(left, ast.Add() | ast.Sub(), _):
                return self.unit(left)
            case ast.Name() | ast.Attribute() | ast.Subscript() | ast.Call() if _NAMES_A_SHARE.search(code(node)):
                found = numbers_in(self.values(node)[-1])
                return "share" if found and all(0 <= number <= 1 for number in found) else ""
        return ""


def code(node: ast.AST) -> str:
    return f"`{ast.unparse(node).replace('`', '')}`"
