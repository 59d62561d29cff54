"""A fair contest: every method gets the same seeds, is tuned on validation, and meets the test set once."""

import threading
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike
from tqdm import tqdm

from lessonkit.ml.batched import Data, draw
from lessonkit.ml.contest import Contest
from lessonkit.ml.entrants import read_methods, wants_regression
from lessonkit.ml.metrics import check_metric
from lessonkit.ml.outcome import Comparison, summarise
from lessonkit.ml.splits import Splits
from lessonkit.ml.tables import ReadyMade, Table

__all__ = ["Comparison", "compare", "own_splits", "summarise"]

QUIET = 3.0  # seconds before a contest shows its progress
BAR = "Comparing: {percentage:3.0f}%|{bar}| {elapsed} so far, about {remaining} to go"
ONE_SIDED = ("f1", "precision", "recall", "average_precision", "jaccard")  # these ask which class is the positive one


class _Bar(tqdm):
    """tqdm's own lock is one for several processes, and making that starts a second Python to look after it."""

    _lock = threading.RLock()


def compare(
    methods: Mapping[str, Any],
    data: Data | tuple[Any, Any],
    seeds: Sequence[int] = range(10),
    metric: str | None = None,
    *,
    groups: Any = None,
    time: Any = None,
    device: str = "cpu",
    progress: bool = True,
) -> Comparison:
    """Train every candidate of every method on every seed. Validation picks one of each, to go on to the test set.

    Arguments:
        methods: For each name, a `Recipe`, a scikit-learn estimator, or a list of them. The first is the baseline.
        data: Your own `(x, y)`, as arrays or pandas, which each seed deals afresh. Or anything that `train_many` takes.
        metric: "accuracy", "loss" or one of scikit-learn's scorer names. By default, one that suits the targets.
        groups: A column's name, or a value for each row. Rows with the same value stay in the same set.
        time: A column's name, or a value for each row. Models are then tested only on rows later than their own.
        device: Where recipes are trained.
        progress: Whether a contest of more than a few seconds shows a bar, on standard error.
    """
    if metric is not None:
        check_metric(metric)
    candidates = read_methods(methods)
    if isinstance(seeds, Integral) or len(seeds := list(seeds)) < 2 or len(set(seeds)) < len(seeds):
        raise ValueError(f"a comparison needs two or more seeds, all different, such as range(10), not {seeds}")
    regression = wants_regression(metric, candidates)

    source: Table | ReadyMade
    if isinstance(data, tuple) and len(data) == 2 and not isinstance(data[0], Splits):
        source = Table(data[0], data[1], seeds, regression, groups, time)
    elif groups is None and time is None:
        source = ReadyMade(draw(data, seeds), seeds, regression)
    else:
        raise ValueError("groups= and time= say how to deal (x, y), but this data is split already")

    notes = []
    if metric is None:
        metric, reason = source.targets.default_metric()
        notes.append(f"Scored by {metric!r}, since {reason}. Pass metric= to choose another.")
    if source.targets.labels is not None and len(source.targets.labels) == 2 and metric in ONE_SIDED:
        notes.append(f"The positive class is {source.targets.labels.tolist()[1]!r}.")

    contest = Contest(source, candidates, metric, device)
    total = contest.work(seeds)
    with _Bar(total=total, delay=QUIET, bar_format=BAR, smoothing=0, leave=False, disable=not progress) as bar:
        contest.play(seeds, bar.update)
    return contest.outcome(notes)


def own_splits(x: ArrayLike, y: ArrayLike, seed: int) -> Splits:
    """Check your own rows, deal them 60:20:20 and prepare them by the training set, as `compare` does for this seed."""
    return Table(x, y, [seed]).prepared(seed)
