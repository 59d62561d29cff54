"""Runs in the browser: hands a reader's file to `diagnose`, and its result to the page."""

import base64
import json
import tempfile
from pathlib import Path

import numpy as np

from lessonkit.ml.logs import Ambiguous, LogError, diagnose

MOST_POINTS = 600


def examine(content: str, validation: str | None, training: str | None) -> str:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "log")).write_bytes(base64.b64decode(content))
        try:
            found = diagnose(path, validation, training)
        except LogError as error:
            choices = error.choices if isinstance(error, Ambiguous) else []
            return json.dumps({"error": str(error).removeprefix("log: "), "choices": choices})
    curves = found.curves
    drawn = np.linspace(0, len(curves.steps) - 1, MOST_POINTS).round().astype(int)
    drawn = np.union1d(drawn, np.flatnonzero(curves.steps == found.keep))
    lines = {name: getattr(curves, name)[drawn].tolist() for name in ("steps", "training", "validation")}
    result = {name: getattr(found, name) for name in ("shape", "evidence", "advice", "keep", "choices")}
    result["facts"], result["unit"], result["columns"] = list(found.facts.items()), curves.unit, vars(found.columns)
    result |= {name: [value if np.isfinite(value) else None for value in line] for name, line in lines.items()}
    return json.dumps(result)
