"""Diagnose a training log. It needs only NumPy, so it runs in the browser as it is."""

import json
import os
from pathlib import Path

from lessonkit.ml.logs.columns import Ambiguous, choose, measured
from lessonkit.ml.logs.curves import last_run
from lessonkit.ml.logs.diagnosis import Diagnosis
from lessonkit.ml.logs.shapes import shape_of
from lessonkit.ml.logs.table import LogError, read

__all__ = ["Ambiguous", "Diagnosis", "LogError", "diagnose"]

MOST_BYTES = 50_000_000


def diagnose(path: str | os.PathLike[str], validation: str | None = None, training: str | None = None) -> Diagnosis:
    """Read a log, and say what shape its last run has.

    `validation` and `training` name the losses' columns, if you would rather choose them. `training=""` takes none.
    A file that cannot be diagnosed raises `LogError`, or `Ambiguous` if naming a column would settle it.
    """
    path = Path(path)
    try:
        table = read(_text(path))
        if not measured(table):
            raise LogError("it has no rows of numbers, so it is not a training log, or not yet")
        columns = choose(table, validation, training)
        curves = last_run(table, columns)
    except LogError as error:
        error.args = (f"{path.name}: {error}.",)
        if isinstance(error, Ambiguous):
            error.add_note(f"Choose with validation=, from: {', '.join(map(repr, error.choices[:30]))}")
        raise
    return Diagnosis(path.name, *shape_of(curves), curves, columns, measured(table))


def _text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise LogError(f"it is over the limit of {MOST_BYTES // 10**6} MB, so keep only the losses, or fewer rows")
    text = content.decode(json.detect_encoding(content), "replace")
    if not text.strip():
        raise LogError("it is empty")
    if "\0" in text[:10_000]:
        raise LogError("it is not text, so export it as CSV or JSON if it is a workbook, a pickle or an event file")
    return text
