"""The last run of a log, with one point for each time that it was validated."""

from dataclasses import dataclass

import numpy as np

from lessonkit.ml.logs.columns import Columns, counter
from lessonkit.ml.logs.table import LogError, Table


@dataclass(frozen=True)
class Curves:
    """`training` is the mean since the last validation. It and `accuracy` are NaN where the log has none."""

    unit: str  # of `steps`: "epoch", "step", or "entry" if the log has no counter
    steps: np.ndarray
    validation: np.ndarray
    training: np.ndarray
    accuracy: np.ndarray
    runs: int  # in the file
    failed: str | None  # "training" or "validation", if that loss ended as NaN or infinity


def last_run(table: Table, columns: Columns) -> Curves:
    def total(names: tuple[str, ...]) -> np.ma.MaskedArray:
        return sum(map(table.column, names[1:]), table.column(names[0])) if names else np.ma.masked_all(table.length)

    validation, training = total(columns.validation), total(columns.training)
    accuracy = total((columns.accuracy,) if columns.accuracy else ())
    validated = ~np.ma.getmaskarray(validation)
    rows = np.flatnonzero(validated | ~np.ma.getmaskarray(training))
    counters = {}
    for kind in ("epoch", "step"):
        if (name := counter(table, kind)) and np.isfinite(
            (cells := table.column(name).filled(np.nan))[rows]
        ).mean() > 0.6:
            counters[kind] = cells
            rows = rows[np.isfinite(cells[rows])]

    if counters:
        rows, moments, runs = _follow_counters(rows, list(counters.values()), validated)
    else:
        runs = 1 + bool((rows < table.last_header).any() and (rows >= table.last_header).any())
        moments = rows = rows[rows >= table.last_header] if runs > 1 else rows

    checks = validated[rows]
    if not checks.any():
        raise LogError(f"its last run has no value of {' + '.join(columns.validation)}")
    if 2 * len(np.unique(moments[checks])) <= checks.sum():  # the counters are too coarse to tell the checks apart
        moments = rows
    times, first = np.unique(moments[checks], return_index=True)  # a second score at one moment is of another model
    at = rows[checks][first]
    losses = {"training": training[rows].compressed(), "validation": validation.data[at]}
    failed = next((name for name, values in losses.items() if _ends_badly(values)), None)
    if np.isfinite(losses["validation"]).any() and not failed:  # a NaN among numbers only marks an empty cell
        keep = np.isfinite(losses["validation"])
        times, at = times[keep], at[keep]

    units = [kind for kind, cells in counters.items() if (np.diff(cells[at]) > 0).all()]
    unit = min(units, key=lambda kind: (counters[kind][at] % 1).any(), default="entry")  # whole epochs, or else steps
    steps = counters[unit][at] if unit in counters else np.arange(1.0, len(at) + 1)
    means = (_means(times, moments, cells[rows].filled(np.nan)) for cells in (training, accuracy))
    return Curves(unit, steps, validation.data[at], next(means), next(means), runs, failed)


def _follow_counters(
    rows: np.ndarray, counters: list[np.ndarray], validated: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """The last run's rows, the moment of each, and the number of runs.

    Counters that go back to the start begin a run. Those that go back less far resume one from a checkpoint.
    """
    moments = np.zeros(len(rows), int)
    for cells in counters:
        moments = moments * len(rows) + np.unique(cells[rows], return_inverse=True)[1]
    moments = np.unique(moments, return_inverse=True)[1]
    changes, checks = np.diff(moments), validated[rows]
    back, between_checks = changes < 0, checks[1:] & checks[:-1]
    if (changes[between_checks] != 0).sum() > between_checks.sum() / 2:
        back |= (changes == 0) & between_checks & (moments[1:] == 0)  # after a run of one epoch
    starts = np.flatnonzero(back) + 1
    first_check = moments[checks].min() if checks.any() else 0
    is_new_run = moments[starts] <= first_check
    resumed_at = np.full(len(rows), np.inf)
    resumed_at[starts - 1] = np.where(is_new_run, 0, moments[starts])
    keep = moments < np.minimum.accumulate(resumed_at[::-1])[::-1]
    return rows[keep], moments[keep], 1 + int(is_new_run.sum())


def _ends_badly(values: np.ndarray) -> bool:
    """Whether it ends in more NaNs than ever lay between two of its numbers."""
    finite = np.flatnonzero(np.isfinite(values))
    if not len(finite):
        return len(values) > 0
    return bool(len(values) - finite[-1] > np.diff(finite).max(initial=1))


def _means(times: np.ndarray, moments: np.ndarray, values: np.ndarray) -> np.ndarray:
    finite = np.isfinite(values)
    spans = np.searchsorted(times, moments[finite])
    sums, counts = (np.bincount(spans, weights, len(times) + 1)[:-1] for weights in (values[finite], None))
    return sums / np.where(counts, counts, np.nan)
