"""Puts a claim that holds into sentences: what was measured, against what, and with how much room."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from lessonkit.model import Finding, Room
from lessonkit.worker.describe import brief, numbers_in
from lessonkit.worker.phrases import KEPT, Phrases, Seen, code, is_constant, summary
from lessonkit.worker.secrets import masked

# For each comparison: its words, its words from the other side, and the sign that makes its room positive.
_RELATIONS: dict[type, tuple[str, str, int]] = {
    ast.Gt: ("above", "below", 1),
    ast.GtE: ("at least", "at most", 1),
    ast.Lt: ("below", "above", -1),
    ast.LtE: ("at most", "at least", -1),
}


def findings(expression: ast.expr, seen: Seen) -> list[Finding]:
    writer = _Writer(seen)
    descriptions, found = dict(writer.descriptions(expression)), []
    for finding in writer.requirements(expression):  # each comes after the objects that it speaks of
        words = "".join(map(str, finding.pieces))
        for name in [name for name in descriptions if name in words or name[1:-1] in finding.about]:
            found.append(descriptions.pop(name))
        if found and (owner := re.match(r"The ([\w ]+) of (`[^`]+`) is $", str(finding.pieces[0]))):
            finding.pieces[0] = f"Its {owner[1]} is " if found[-1].pieces[0] == f"{owner[2]} is " else owner[0]
        found.append(finding)
    for earlier, later in reversed(list(pairwise(found))):  # two bars for one measurement
        if earlier.pieces[:3] == later.pieces[:3] and later.pieces[2:3] == [". It had to be "]:
            later.pieces[:3] = ["It also had to be "]
    pieces = [piece for finding in found for piece in finding.pieces]
    texts = [str(piece.size if isinstance(piece, Room) else piece) for piece in pieces]
    return found if all(masked(text) == text for text in texts) else []


class _Writer(Phrases):
    def descriptions(self, expression: ast.expr) -> Iterator[tuple[str, Finding]]:
        """What each object that can describe itself has to say."""
        subjects = {code(node): node for node in ast.walk(expression) if isinstance(node, ast.expr)}
        for name, node in subjects.items():
            is_one = self.describes_itself(node) and len(self.values(node)) == 1
            if is_one and (words := self.values(node)[0]._describe_("")):
                yield name, self._finding([node], f"{name} is ", *words, ".")

    def requirements(self, node: ast.expr) -> Iterator[Finding]:
        match summary(node) or node:
            case ast.BoolOp(ast.And(), parts):
                for part in parts:
                    yield from self.requirements(part)
            case ast.BoolOp(ast.Or(), parts) if len(self.values(node)) == 1:
                yield from self.requirements([part for part in parts if self.values(part)][-1])
            case ("all", ast.Compare() as each) | ("all", ast.GeneratorExp(each) | ast.ListComp(each)):
                yield from self.requirements(each)
            case ast.Call(ast.Attribute(ast.Compare() as each, "all"), [], [ast.keyword("axis", ast.Constant(None))]):
                yield from self.requirements(each)
            case ast.Compare(first, operators, rest):
                for (left, right), operator in zip(pairwise([first, *rest]), operators, strict=True):
                    yield self._comparison(left, operator, right) or _holds(ast.Compare(left, [operator], [right]))
            case ast.UnaryOp(ast.Not(), inner):
                yield Finding([f"{code(inner)} is false, as it had to be."])
            case _:
                yield self._result(node)

    def _result(self, node: ast.expr) -> Finding:
        """For a number, or for a test that some function made."""
        values = self.values(node)
        if len(values) == 1 and (number := numbers_in(values[0])):
            return self._finding([node], f"{self._subject(node)} is ", number[0], ".")
        if len(values) == 1 and (own := self.own_words(node)):
            return self._finding([own[0]], *own[1], ".")
        match node:
            case ast.Call(ast.Attribute(_, "allclose" | "isclose" | "array_equal" | "equal"), [left, right, *_]):
                if pairs := self._pairs(left, right):
                    words = f"{code(left)} and {code(right)} had to agree. Their largest difference is "
                    return Finding([words, max(abs(ours - theirs) for ours, theirs in pairs), "."])
        return _holds(node, f" in each of {len(values)} cases" if 1 < len(values) < KEPT else "")

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Finding | None:
        if backwards := is_constant(left):
            left, right = right, left
        if isinstance(operator, ast.Eq):
            return self._equality(left, right)
        if type(operator) not in _RELATIONS or not (pairs := self._pairs(left, right)):
            return None
        forwards, reverse, sign = _RELATIONS[type(operator)]
        relation, sign = (reverse, -sign) if backwards else (forwards, sign)
        ours, theirs = min(pairs, key=lambda pair: sign * (pair[0] - pair[1]))
        room = Room(sign * (ours - theirs))
        if not room.size >= 0:  # the objects compare in some way of their own
            return None
        subject, other = self._subject(left), None if is_constant(right) else self.phrase(right)
        words: list[str | float]
        if len(pairs) == 1:
            words = [f"{subject} is ", ours, ". It had to be ", f"{relation} "]
            words += [other, ", which is ", theirs, ", and has "] if other else [theirs, ", and has "]
        else:
            words = [f"{subject} had to be {relation} ", other or theirs, f" in each of {len(pairs):,} cases."]
            words += [" In the closest it is ", ours]
            words += [" against ", theirs, ", with "] if other else [", with "]
        return self._finding([left, right], *words, room, " to spare.")

    def _equality(self, left: ast.expr, right: ast.expr) -> Finding | None:
        values = self.values(left)
        found = numbers_in(values[0]) if len(values) == 1 else None
        if found and len(found) > 1:
            words = f"{self._subject(left)} had to equal {self.phrase(right)}, and does in all {len(found):,} cases."
            return Finding([words])
        if not (found or (len(values) == 1 and isinstance(values[0], str))):
            return None
        ending = ", as it had to be." if is_constant(right) else f", and so is {self.phrase(right)}."
        return self._finding([left], f"{self._subject(left)} is ", found[0] if found else brief(values[0]), ending)

    def _pairs(self, left: ast.expr, right: ast.expr) -> list[tuple[float, float]]:
        """The numbers that were compared: one pair, or one for each element and each turn of a loop."""
        lefts, rights = self.values(left), self.values(right)
        rights *= len(lefts) if isinstance(right, ast.Constant) else 1
        pairs: list[tuple[float, float]] = []
        for turn in zip(lefts, rights, strict=True) if len(lefts) == len(rights) < KEPT else ():
            ours, theirs = (numbers_in(value) or [] for value in turn)
            ours = ours * len(theirs) if len(ours) == 1 else ours
            theirs = theirs * len(ours) if len(theirs) == 1 else theirs
            if not ours or len(ours) != len(theirs):
                return []
            pairs += zip(ours, theirs, strict=True)
        return pairs

    def _subject(self, node: ast.expr) -> str:
        words = self.phrase(node)
        name, inner = summary(node) or ("", node)
        if name in ("mean", "median", "max", "min") and (found := numbers_in((self.values(inner) or [None])[-1])):
            words += f", over {len(found):,} values,"
        return words[0].upper() + words[1:]

    def _finding(self, about: list[ast.expr], *pieces: str | float | Room) -> Finding:
        about = [node for node in about if not is_constant(node)]
        unit = next(filter(None, map(self.unit, about)), "")
        owners = [own[0] for own in map(self.own_words, about) if own]
        plain = [piece if isinstance(piece, str | Room) else float(piece) for piece in pieces]
        return Finding(plain, unit, [ast.unparse(node) for node in (*about, *owners)])  # type: ignore[arg-type]


def _holds(node: ast.expr, where: str = "") -> Finding:
    return Finding([f"{code(node)} is true{where}, as it had to be."])
