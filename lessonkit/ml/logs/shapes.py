"""What shape a pair of loss curves has. Thresholds are shares of the loss's own size, so units do not matter."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lessonkit.ml.logs.curves import Curves

Shape = Literal["turned", "improving", "plateau", "unstable", "broken", "unclear"]

FEWEST = 3  # points
MOST = 400  # points: a longer curve is thinned
RISE, FALL = 0.05, 0.02  # the least that count, in a curve with no noise
CALM, JUMPY, WILD = 0.045, 0.05, 0.08  # levels of jitter


class Signs(NamedTuple):
    """Each is a change in the logarithm of the loss, so 0.05 is about 5%."""

    rise: float  # from the bottom of the smoothed curve to its end
    fall: float  # for each quarter of the run, over its last third
    jitter: float  # the mean step against the trend, over its last two thirds
    steadiness: float  # of the rise: its correlation with time


def shape_of(curves: Curves) -> tuple[Shape, str]:
    """The shape, and the evidence for it in a sentence."""
    validation, training = curves.validation, curves.training[np.isfinite(curves.training)]
    if curves.failed:
        return "broken", f"The {curves.failed} loss is NaN or infinite."
    if len(validation) < FEWEST:
        return "unclear", f"A shape needs at least {FEWEST} validation scores."
    if fault := _fault(training, validation):
        return "broken", fault

    rise, fall, jitter, steadiness = signs_of(validation)
    noise = jitter * min(1, (24 / len(validation)) ** 0.5)  # what is left of it in an average
    has_risen = rise > RISE + 2 * noise
    is_steady = (steadiness > 0.5 or rise > 10 * jitter) and (jitter < JUMPY or rise > 5 * jitter)
    is_falling = fall > FALL + 4 * noise and rise < FALL and jitter < WILD
    is_level = abs(fall) < FALL + 2 * noise and not has_risen and jitter < CALM and len(validation) > 4

    if has_risen and is_steady and _climb(training) > _climb(validation) / 2 > 0:
        return "unstable", "Training loss has climbed too, so this is not overfitting."
    if has_risen and is_steady:
        return "turned", "Validation loss passed its lowest point, and has climbed since."
    if jitter > JUMPY and fall < 5 * noise:
        return "unstable", "Validation loss jumps about by more than its trend."
    if is_falling:
        return "improving", "Validation loss was still falling when the run ended."
    if is_level and len(training) >= 8 and _is_flat(training[2:], FALL):
        return "unclear", "Both losses are flat almost from the start. It learned at once, or not at all."
    if is_level:
        return "plateau", "Validation loss has levelled off, to within a few per cent."
    return "unclear", "The curve lies between two shapes, or is too short for its noise."


def _fault(training: np.ndarray, validation: np.ndarray) -> str | None:
    loss = training if len(training) >= FEWEST else validation
    start, middle, end = (float(np.median(part)) for part in np.array_split(loss, 3))
    if end < -10 and end - middle < 0.8 * (middle - start) < 0:
        return "The loss is negative, and falls without slowing."
    if loss is training and end - start > 0.2 * abs(start) and _trend(loss) > 0.8:
        return "The training loss goes up."
    if np.ptp(loss) <= 1e-4 * abs(start) or (len(training) >= 8 and _is_flat(training, 0.005)):
        return "The loss never comes down."
    return None


def signs_of(loss: np.ndarray) -> Signs:
    loss = loss[np.linspace(0, len(loss) - 1, min(len(loss), MOST)).round().astype(int)]
    lowest = loss.min()
    descent = min(loss[0] - lowest, 20 * lowest) if lowest > 0 else np.ptp(loss)
    size = abs(lowest) + 0.1 * descent or 1.0  # near zero, a loss may double and nothing has happened
    loss = np.log(loss - lowest + size)

    reach = len(loss) // 16 if len(loss) >= 16 else int(len(loss) >= 12)
    smooth = np.median(sliding_window_view(loss, 2 * reach + 1), axis=1)
    smooth = np.r_[loss[: int(reach > 0)], smooth]  # the first point may be the best
    steps, last = np.diff(loss[len(loss) // 3 :]), loss[-max(2, round(len(loss) / 3)) :]
    return Signs(
        rise=float(smooth[-1] - smooth.min()),
        fall=float(-np.polyfit(np.arange(len(last)), last, 1)[0] * len(loss) / 4),
        jitter=float(min(steps.clip(min=0).mean(), (-steps).clip(min=0).mean())),
        steadiness=_trend(loss[smooth.argmin() :]),
    )


def _is_flat(loss: np.ndarray, share: float) -> bool:
    """Whether it ends within this share of where it began."""
    return bool(abs(loss[:2].mean() - np.median(loss[-max(2, len(loss) // 3) :])) < share * abs(loss[0]))


def _climb(loss: np.ndarray) -> float:
    """From the lowest stretch of the run to its last, in the loss's own units."""
    levels = [np.median(part) for part in np.array_split(loss, 8) if len(part)]
    return float(levels[-1] - min(levels)) if levels else 0.0


def _trend(values: np.ndarray) -> float:
    """The correlation of their ranks with time."""
    ranks = values.argsort(kind="stable").argsort()
    return float(np.corrcoef(ranks, np.arange(len(values)))[0, 1]) if len(values) > 1 else 0.0
