"""A claim's note: its findings in the units that the prose uses, with each name linked to the code that made it."""

import re
from contextlib import suppress
from functools import cached_property
from html import escape

from lessonkit.model import Finding, Room, Span, Unit, Verdict

_LONG_NUMBER = re.compile(r"\d+\.\d{7,}(?:e[-+]\d+)?")
_NAME = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])([^\W\d]\w*)(?!\w*=[^=])""")  # not a string, attribute or keyword
_COUNTS = {"half a": 0.5, "a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7}
_COUNTS |= {"eight": 8, "nine": 9, "ten": 10, "fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_POINTS = re.compile(rf"\b({'|'.join(_COUNTS)}|\d+(?:\.\d+)?) (?:percentage )?points?\b")


class Notes:
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self._blocks = [(number, block) for number, block in enumerate(verdict.page.blocks) if block.runs]

    def sentences(self, claim: Span) -> list[str]:
        """With code in backticks. Where there are no findings, what each part of the expression came to."""
        outcome = self.verdict.outcome(claim)
        if outcome.findings:
            return [_worded(finding, self._unit(finding, claim)) for finding in outcome.findings]
        values = {name: _LONG_NUMBER.sub(lambda m: f"{float(m[0]):.6g}", text) for name, text in outcome.values.items()}
        return [f"`{name} = {text}`" for name, text in values.items()]

    def html(self, claim: Span, page_url: str = "") -> str:
        links = {}
        for name, home in self.verdict.outcome(claim).homes.items():
            for number, block in self._blocks[home - 1 : home]:
                links[name] = name if block.hidden else f'<a href="{escape(page_url)}#code-{number}">{name}</a>'

        def code(text: str) -> str:
            linked = _NAME.sub(lambda name: links.get(name[1], name[0]), escape(text, quote=False))
            return f"<code>{linked}</code>"

        def words(sentence: str) -> str:
            return "".join(code(part) if at % 2 else escape(part) for at, part in enumerate(sentence.split("`")))

        found = "".join(f'<span class="lk-found">{words(sentence)}</span> ' for sentence in self.sentences(claim))
        return f'{found}<span class="lk-test">The test: {code(claim.expression)}</span>'

    def _unit(self, finding: Finding, claim: Span) -> Unit:
        """Findings that speak of one thing share their units."""
        findings = self.verdict.outcome(claim).findings
        kin = [finding, *(other for other in findings if set(other.about) & set(finding.about))]
        kin += [other for other in findings if any(set(other.about) & set(each.about) for each in kin)]
        known = (each.unit for each in kin if each.unit != "share" or "%" in self.verdict.page.text)
        amounts = [piece for each in kin for piece in each.pieces if isinstance(piece, float) and 0 < abs(piece) <= 1]
        about = {code for each in kin for code in each.about}
        return next(filter(None, known), "") or self._as_typed(claim, amounts) or self._as_shown(about, amounts)

    def _as_typed(self, claim: Span, amounts: list[float]) -> Unit:
        """If the claim's own words give one of the amounts as a percentage, or in points."""
        percentages = {abs(float(number.digits)) for number in claim.numbers if number.power == -2}
        points = {_COUNTS.get(count) or float(count) for count in _POINTS.findall(claim.words)}
        scaled = {round(100 * abs(amount), 6) for amount in amounts}
        if percentages & scaled or (percentages and self.verdict.outcome(claim).result is not True):
            return "share"
        return "gap" if points & scaled else ""

    def _as_shown(self, about: set[str], amounts: list[float]) -> Unit:
        """If a value on the page, made from the same code, shows one of the amounts times a hundred."""
        for expression, text, size in self._values:
            related = any(re.search(rf"(?<![\w.]){re.escape(code)}(?!\w)", expression) for code in about)
            if related and any(abs(100 * abs(amount) - size) <= 0.5 and abs(amount) < size / 20 for amount in amounts):
                return "share" if "%" in text else "gap"
        return ""

    @cached_property
    def _values(self) -> list[tuple[str, str, float]]:
        """The page's values: each one's expression, its text and its first number."""
        found = []
        for span in (span for span in self.verdict.page.spans if span.kind == "python"):
            text = self.verdict.outcome(span).text
            with suppress(IndexError):
                found.append((span.expression.replace('"', "'"), text, float(re.findall(r"\d+\.?\d*", text)[0])))
        return found


def _worded(finding: Finding, unit: Unit) -> str:
    """With enough digits to tell its amounts apart."""
    scale = 100 if unit in ("share", "gap") else 1
    amounts = {scale * piece for piece in finding.pieces if isinstance(piece, float)}
    digits = next((n for n in range(3, 17) if len({_rounded(each, n, unit) for each in amounts}) == len(amounts)), 17)
    words = []
    for piece, following in zip(finding.pieces, [*finding.pieces[1:], ""], strict=True):
        if isinstance(piece, str):
            words.append(piece)
        elif isinstance(piece, Room):
            words.append(_with_unit(_rounded(scale * piece.size, 3, unit), unit and "gap") if piece.size else "nothing")
        else:
            words.append(_with_unit(_rounded(scale * piece, digits, unit), "" if following == " ± " else unit))
    return "".join(words)


def _rounded(number: float, digits: int, unit: Unit) -> str:
    """A percentage has one decimal for three digits, unless that would leave nothing of it."""
    if unit and abs(number) >= 0.1:
        text = f"{round(number, digits - 2):.15g}"
    elif 10**digits <= abs(number) < 1e15:
        text = f"{number:,.0f}"
    else:
        text = f"{number:.{digits - bool(unit)}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−")


def _with_unit(text: str, unit: str) -> str:
    if unit == "share":
        return f"{text}%"
    return f"{text} point{'s' * (text != '1')}" if unit and text != "0" else text
