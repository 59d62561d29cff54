"""How sure can we be of a mean over a few seeds?"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

_PARTS = {"low": "the lower end", "high": "the upper end", "mean": "the mean", "margin": "the margin"}


@dataclass(frozen=True)
class Interval:
    """A mean and its 95% interval, `mean ± margin`. Of the `count` values behind it, `wins` were above zero.

    It formats as both numbers: `f"{gain.points:.1f}"` gives "2.0 ± 0.7".
    """

    mean: float
    margin: float
    wins: int
    count: int
    _about: str = field(default="", compare=False)
    _unit_: str = field(default="", compare=False)

    @property
    def low(self) -> float:
        """The lower end. A gain is clear of zero if `gain.low > 0`."""
        return self.mean - self.margin

    @property
    def high(self) -> float:
        """The upper end."""
        return self.mean + self.margin

    @property
    def points(self) -> "Interval":
        """The same interval in percentage points."""
        return replace(self, mean=100 * self.mean, margin=100 * self.margin, _unit_="points")

    def within(self, band: float) -> bool:
        """Whether the whole interval lies inside `±band`. This is the test for "about the same": noise fails it."""
        return -band < self.low and self.high < band

    def _as_gain(self, metric: str, rows: str, rivals: str = "") -> "Interval":
        words = f"the fall in {rows} loss" if metric == "loss" else f"the gain in {rows} {metric.replace('_', ' ')}"
        return replace(self, _about=f"{words}{rivals}: ", _unit_="gap" if metric.endswith("accuracy") else "")

    def _describe_(self, part: str, *arguments: float) -> list[str | float] | None:
        """Its words in a claim's note."""
        if part == "within":
            room = arguments[0] - max(self.high, -self.low)
            return ["Its whole interval had to lie within ±", arguments[0], ", and has ", room, " to spare"]
        if part:
            return [_PARTS[part]] if part in _PARTS else None
        wins = "all" if self.wins == self.count else f"{self.wins or 'none'} of"
        return [
            self._about,
            self.mean,
            " ± ",
            self.margin,
            f" (95% interval), above zero in {wins} {self.count} runs",
        ]

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.mean:{spec}} ± {self.margin:{spec.lstrip('+')}}".replace("-", "−")

    def __repr__(self) -> str:
        return f"{self:.4g} (above zero in {self.wins} of {self.count})"


def interval(values: ArrayLike, overlap: float = 0.0) -> Interval:
    """Student's 95% interval for the mean of one value per seed.

    Seeds that re-deal one pool of rows share its luck, which no number of them averages away. Give as `overlap` the
    share of the pool that each seed is scored on, and the interval widens by Nadeau and Bengio's rule. That rule is a
    cautious guess. With a value for each seed and scored row, of shape (seeds, rows), the pool's luck is measured.
    """
    values = np.asarray(values, float)
    if values.ndim not in (1, 2) or len(values) < 2:
        raise ValueError(f"need two or more seeds, not shape {values.shape}")
    if not np.isfinite(values).all():
        raise ValueError("some values are NaN or infinite: did a run diverge?")
    means = values.mean(axis=1) if values.ndim == 2 else values
    variance = means.var(ddof=1) / len(means) + _pool_variance(values, overlap)
    margin = stdtrit(len(means) - 1, 0.975) * np.sqrt(variance)
    return Interval(float(means.mean()), float(margin), int((means > 0).sum()), len(means))


def paired(a: ArrayLike, b: ArrayLike, overlap: float = 0.0) -> Interval:
    """The paired 95% interval for `a` minus `b`, where `a[i]` and `b[i]` came from the same seed."""
    if np.shape(a) != np.shape(b):
        raise ValueError(f"mismatched shapes: cannot pair {np.shape(a)} with {np.shape(b)}")
    return interval(np.asarray(a, float) - np.asarray(b, float), overlap)


def _pool_variance(values: np.ndarray, overlap: float) -> float:
    """How much the mean would vary from one pool of rows to another, even with endless seeds."""
    if not 0 <= overlap <= 1:
        raise ValueError(f"overlap is a share of the pool, from 0 to 1, not {overlap}")
    if values.ndim == 2:  # the sampling error of a test set as large as the pool
        return values.var(axis=1).mean() * overlap / values.shape[1]
    if overlap == 1:
        raise ValueError("every seed was scored on the same rows: give a value for each row, or deal them afresh")
    return values.var(ddof=1) * overlap / (1 - overlap)
