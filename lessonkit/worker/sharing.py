"""Writes the values that a page shares as Python, which another page, or its notebook, can run anywhere."""

import math
from typing import Any

from lessonkit.common.protocol import TEXT_LIMIT
from lessonkit.worker import secrets


class NotShareable(Exception):
    pass


def shared(names: list[str], namespace: dict[str, Any]) -> dict[str, str]:
    written = {}
    for name in names:
        try:
            if name not in namespace:
                raise NotShareable("the page has no such name by the end of this block")
            written[name] = literal(namespace[name])
            if len(written[name]) > TEXT_LIMIT:
                raise NotShareable(f"it comes to over {TEXT_LIMIT // 10**6} MB of text, so share a summary")
            if secret := secrets.found_in(written[name]):
                raise NotShareable(f"the value of the environment variable {secret} would be published with it")
        except NotShareable as refusal:
            raise NotShareable(f"cannot share `{name}`: {refusal}") from None
    return written


def literal(value: Any, depth: int = 0) -> str:
    if depth > 50:
        raise NotShareable("it holds itself, or is nested too deeply")
    if type(value).__module__.partition(".")[0] in ("numpy", "torch") and hasattr(value, "tolist"):
        value = value.tolist()
    kind = type(value)
    if kind is float and not math.isfinite(value):
        return f"float('{value}')"
    if value is None or kind in (bool, int, float, str):
        return repr(value)
    if kind is dict:
        return "{" + ", ".join(f"{literal(k, depth + 1)}: {literal(v, depth + 1)}" for k, v in value.items()) + "}"
    if kind in (list, tuple):
        items = ", ".join(literal(item, depth + 1) for item in value)
        return f"[{items}]" if kind is list else f"({items}{',' * (len(value) == 1)})"
    raise NotShareable(f"`{kind.__name__}` is not plain data: use numbers, text, arrays, lists, tuples and dicts")
