"""Whether a measurement agrees with a typed number, and what to type if it does not."""

import ast
import re
from dataclasses import replace
from decimal import MAX_PREC, Context, Decimal
from fractions import Fraction

from lessonkit.model import Typed

_PARTS = re.compile(
    r"(?P<sign>\s*(?:minus|negative|[-+−﹣－‐‑‒–—]))?(?P<unit>.*?)(?P<digits>[\d.]\S*?(?<=\d))(?P<scale>\D*)",
    re.I | re.S,
)


def agrees(typed: Typed, measured: str) -> bool:
    """Is the measurement, given in its shortest decimal form, within half a unit of the last digit typed?"""
    if not Decimal(measured).is_finite():
        return False
    scaled = Fraction(Decimal(measured)) / Fraction(10) ** typed.power
    unit = Fraction(10) ** int(Decimal(typed.digits).as_tuple().exponent)
    return abs(scaled - Fraction(typed.digits)) <= unit / 2


def with_one_scale(low: Typed, high: Typed) -> list[Typed]:
    """In "50 to 60%" both are percentages, but in "500 to 2k" the first is not thousands."""
    shares_it = not low.power and Decimal(low.digits) <= Decimal(high.digits)
    return [replace(low, power=high.power) if shares_it else low, high]


def retyped(typed: Typed, measured: str) -> str | None:
    """The measurement, with the same decimals, commas, scale and kind of minus."""
    value, parts = Decimal(measured), _PARTS.fullmatch(typed.text)
    if not value.is_finite() or not parts:
        return None
    value = value.scaleb(-typed.power, Context(prec=MAX_PREC))
    mantissa, *exponent = re.split("([eE])", parts["digits"])
    decimals = len(mantissa.partition(".")[2])
    digits = f"{value.copy_abs():{',' * (',' in mantissa)}.{decimals}{exponent[0] if exponent else 'f'}}".replace(
        "+", ""
    )
    digits = digits.removeprefix("0") if mantissa.startswith(".") else digits
    sign = parts["sign"] or ""
    if value < 0 and Decimal(digits.replace(",", "")):
        start = (sign if typed.digits.startswith("-") else "-") + parts["unit"]
    else:
        start = "+" * (sign == "+") + parts["unit"].lstrip()
    return start + digits + parts["scale"]


def is_constant_of(typed: Typed, expression: str) -> bool:
    """A fall "of 0.5" may be tested against -0.5, and "50%" against 0.5 or 50."""
    constants = set()
    for node in ast.walk(ast.parse(f"({expression}\n)", mode="eval")):
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                constants.add(Decimal(repr(value)))
            case ast.UnaryOp(ast.USub(), ast.Constant(value=int() | float() as value)) | ast.BinOp(
                _, ast.Sub(), ast.Constant(value=int() | float() as value)
            ):
                constants.add(Decimal(repr(-value)))
    return not constants.isdisjoint([Decimal(typed.digits), Decimal(typed.digits).scaleb(typed.power)])
