"""Takes an exercise apart at its comments: the solution, the hidden tests, the starter and the hints."""

import re

from lessonkit.model import Exercise

PLACEHOLDER = "...  # Your code here"
# The parts that take the lines of each region.
_HOMES = {
    "": ("starter", "solution", "marked"),
    "SOLUTION": ("solution", "marked"),
    "STARTER": ("starter",),
    "HIDDEN TESTS": ("tests",),
}
_REGIONS = [name for name in _HOMES if name]
_MARK = re.compile(rf"(\s*)### (?:(BEGIN|END) ({'|'.join(_REGIONS)})|HINT: (.+?))\s*")
_NEAR_MARK = re.compile(r"(?i)\s*#+\s*((begin|end)[\s_-]*(sol|hid|test|start)\w*( \w+)?\W*$|hint\b)")


class BadExercise(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line  # in the block


def read_exercise(code: str) -> Exercise:
    parts: dict[str, list[str]] = {name: [] for name in ("whole", "starter", "solution", "marked", "tests")}
    hints = []
    regions: list[str] = []
    region, opened = "", 0
    for number, line in enumerate(code.split("\n"), 1):
        mark = _MARK.fullmatch(line)
        if not mark and _NEAR_MARK.match(line) and (line.lstrip().startswith("##") or "hint" not in line.lower()):
            raise BadExercise(
                number, f"write ### BEGIN or ### END and one of {', '.join(_REGIONS)}; or ### HINT: words"
            )
        parts["whole"].append(
            "" if mark or region == "STARTER" else line
        )  # blank, so that its lines keep their numbers
        if not mark:
            for name in _HOMES[region]:
                parts[name].append(line)
            continue
        indent, edge, name, hint = mark.groups()
        if hint:
            hints.append(hint)
            continue
        if region != ("" if edge == "BEGIN" else name):
            raise BadExercise(number, f"### END {region} must come first" if region else f"no ### BEGIN {name} is open")
        if name == "HIDDEN TESTS" and indent:
            raise BadExercise(number, "hidden tests are run after the reader's code, so they cannot be indented")
        if name == "SOLUTION":
            parts["marked"].append(line)
            parts["starter"] += [indent + PLACEHOLDER] if edge == "BEGIN" and regions[-1:] != ["STARTER"] else []
        region, opened = (name, number) if edge == "BEGIN" else ("", 0)
        regions += [name] if edge == "END" else []
    if region:
        raise BadExercise(opened, f"this needs its ### END {region}")
    if "SOLUTION" not in regions:
        raise BadExercise(0, "an exercise needs a ### BEGIN SOLUTION and ### END SOLUTION")
    texts = {
        name: "\n".join(lines) if name == "whole" else "\n".join(lines).strip("\n") for name, lines in parts.items()
    }
    return Exercise(hints=hints, **texts)
