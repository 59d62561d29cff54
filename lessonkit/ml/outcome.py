"""What a contest found, as a table and in words."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from lessonkit.ml.intervals import Interval, interval, paired
from lessonkit.ml.metrics import HEADINGS, check_metric, sign_of
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.runs import Runs


def summarise(scores: Mapping[str, ArrayLike], metric: str = "accuracy", overlap: float = 0.0) -> pd.DataFrame:
    """Tabulate each method's test scores, one per seed, against the first method's. See `interval` for `overlap`.

    The columns are the mean, its 95% margin, the gain over the first method, the gain's paired 95% margin, and the
    number of seeds won. Accuracies are in percent and points. For "loss", the gain is how far the loss fell.
    """
    check_metric(metric)
    heading, sign = HEADINGS.get(metric, metric), sign_of(metric)
    unit = 100 if heading.endswith("%") else 1
    values = {name: unit * np.asarray(score, float) for name, score in scores.items()}
    baseline = next(iter(values.values()))
    rows = {}
    for name, score in values.items():
        row: list = [np.nan, np.nan, np.nan, np.nan, "diverged"]
        if np.isfinite(score).all():
            level = interval(score, overlap)
            row = [level.mean, level.margin, np.nan, np.nan, ""]
            if np.isfinite(baseline).all():
                gain = paired(sign * score, sign * baseline, overlap)
                row[2:] = gain.mean, gain.margin, f"{gain.wins}/{gain.count}"
        rows[name] = row
    table = pd.DataFrame.from_dict(rows, orient="index", columns=[heading, "±", "Gain", "Gain ±", "Wins"])
    largest = table[heading].abs().max()
    decimals = 1 if unit == 100 else 3 + (int(-np.log10(largest)) if 0 < largest < 1 else 0)
    return table.rename_axis("Method").round(decimals)


@dataclass(frozen=True, repr=False)
class Comparison:
    """The outcome of `compare`. It prints as its table and its notes.

    Attributes:
        trials: For each method, the runs of each of its candidates. An estimator's runs are `Fit`s.
        runs: For each method, the run that each seed's validation set chose.
        scores: For each method, the test score of those runs, one per seed. NaN where every candidate diverged.
        metric: The name of the score.
        candidates: For each method, the recipes or estimators that it tried.
        validation: For each method, its validation scores, with shape (candidates, seeds).
        samples: What the intervals are made from, for each method and for "Guessing": see `interval`.
        overlap: The share of test rows that the intervals take the seeds to have in common.
        notes: What was decided for you, and what to beware of.
    """

    trials: dict[str, list[Runs]]
    runs: dict[str, Runs]
    scores: dict[str, np.ndarray]
    metric: str
    candidates: dict[str, list] = field(default_factory=dict)
    validation: dict[str, np.ndarray] = field(default_factory=dict)
    samples: dict[str, np.ndarray] = field(default_factory=dict)
    overlap: float = 0.0
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> pd.DataFrame:
        """The columns of `summarise`, with a last row for guessing.

        If a method had a choice, "Best" gives the settings of its `best` candidate, and says if they were at an edge.
        """
        table = summarise(self.samples or self.scores, self.metric, self.overlap)
        described = {name: _describe(self.best(name), tried) for name, tried in self.candidates.items() if tried[1:]}
        if described:
            table["Best"] = [described.get(name, "") if wins != "diverged" else "" for name, wins in table.Wins.items()]
        return table

    def gain(self, method: str, over: str | None = None) -> Interval:
        """How much better `method` is than another, by default the first. Positive is better for a loss too."""
        samples, sign = self.samples or self.scores, sign_of(self.metric)
        over = over or next(iter(samples))
        gain = paired(sign * samples[method], sign * samples[over], self.overlap)
        return gain._as_gain(self.metric, "test", f" from “{over}” to “{method}”")

    def best(self, method: str) -> Any:
        """The candidate to use: the one with the best validation score over all the seeds."""
        merit = sign_of(self.metric) * self.validation[method].mean(axis=1)
        return self.candidates[method][np.nan_to_num(merit, nan=-np.inf).argmax()]

    def __repr__(self) -> str:
        return "\n".join([self.table.to_string(), "", *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        return f"{self.table.to_html(border=0)}<ul>{notes}</ul>"


def _describe(best: Any, candidates: Sequence[Any]) -> str:
    """The settings in which the best candidate differs from its rivals."""
    rivals = [_settings(other) for other in candidates if type(other) is type(best)]
    words = [type(best).__name__] if len(rivals) < len(candidates) else []
    for name, value in _settings(best).items():
        tried = [settings.get(name) for settings in rivals]
        if len(set(map(_shown, tried))) > 1:
            words.append(f"{name.rpartition('__')[2]}={_shown(value)}{_edge(value, tried)}")
    return ", ".join(words) or f"number {[other is best for other in candidates].index(True) + 1}"


def _settings(candidate: Any) -> dict[str, Any]:
    if not isinstance(candidate, Recipe):
        settings = candidate.get_params()
        return {name: value for name, value in settings.items() if not name.endswith(("steps", "transformers"))}
    settings = dict(vars(candidate))
    for hook in (candidate.augment, candidate.build):
        settings |= getattr(hook, "keywords", {})  # a strength that was fixed with functools.partial
    return settings


def _shown(value: Any) -> str:
    if isinstance(value, partial):
        return _shown(value.func)
    if callable(value) or hasattr(value, "get_params"):
        return getattr(value, "__name__", type(value).__name__)
    return f"{value:g}" if isinstance(value, float) else str(value)


def _edge(value: Any, tried: list) -> str:
    """Whether a better value may lie beyond those tried. Nothing lies beyond zero, or beyond None for no limit."""
    numbers = sorted({other for other in tried if isinstance(other, Real) and not isinstance(other, bool)})
    if len(numbers) < 2 or not value or value not in numbers:
        return ""
    if value == numbers[0]:
        return " (lower edge)"
    return " (upper edge)" if value == numbers[-1] else ""
