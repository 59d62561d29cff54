"""What a log shows, in numbers and in words."""

import textwrap
from dataclasses import dataclass

import numpy as np

from lessonkit.ml.logs.columns import Columns
from lessonkit.ml.logs.curves import Curves
from lessonkit.ml.logs.shapes import Shape

ADVICE: dict[Shape, str] = {
    "turned": "Keep the best checkpoint. Then try augmentation or weight decay, one at a time.",
    "improving": "Train for longer, or raise the learning rate, before you add any regulariser.",
    "plateau": "Look at the gap. If it is wide, augment or get more rows. If not, try a larger model.",
    "unstable": "Lower the learning rate. If training is smooth all the same, use a larger validation set.",
    "broken": "Find the first bad step, and look at its inputs, its labels and the loss. No regulariser will help.",
    "unclear": "Train for longer, or validate more often and on more rows, and look again.",
}


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The verdict on one run. Print it, or read its parts.

    `shape` is "turned", "improving", "plateau", "unstable", "broken" or "unclear". `curves` holds the `steps`,
    `validation` and `training` that were judged, and `columns` the names that they came from, out of `choices`.
    """

    name: str
    shape: Shape
    evidence: str
    curves: Curves
    columns: Columns
    choices: list[str]

    @property
    def _best(self) -> int | None:
        finite = np.isfinite(self.curves.validation)
        return int(np.where(finite, self.curves.validation, np.inf).argmin()) if finite.any() else None

    def _at_best(self, values: np.ndarray) -> float | None:
        return None if self._best is None or np.isnan(values[self._best]) else float(values[self._best])

    @property
    def lowest(self) -> float:
        """The lowest validation loss, or NaN if it never was a number."""
        return float("nan" if self._best is None else self.curves.validation[self._best])

    @property
    def keep(self) -> float | None:
        """The epoch or step of the lowest validation loss, as the log counts them."""
        return self._at_best(self.curves.steps)

    @property
    def accuracy(self) -> float | None:
        """The validation accuracy there, if it was logged."""
        return self._at_best(self.curves.accuracy)

    @property
    def _gaps(self) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            gaps = self.curves.validation - self.curves.training
        return gaps[np.isfinite(gaps)]

    @property
    def gap(self) -> float | None:
        """Validation loss less training loss, at the end."""
        return float(self._gaps[-1]) if len(self._gaps) else None

    @property
    def validation_below(self) -> bool:
        """Whether validation loss lies below training loss for most of the run's second half."""
        return bool(len(self._gaps) and (self._gaps[len(self._gaps) // 2 :] < 0).mean() > 0.75)

    @property
    def advice(self) -> str:
        """What to try first."""
        return ADVICE[self.shape]

    @property
    def facts(self) -> dict[str, str]:
        """The figures in words, by their labels."""
        curves, facts = self.curves, {}
        if self.keep is not None:
            place = f"{curves.unit} {self.keep:,.10g} of {curves.steps[-1]:,.10g}"
            label = "Best so far" if self.shape in ("improving", "broken") else "Keep"
            facts[label] = f"{place}, which has the lowest validation loss, {self.lowest:.4g}"
        if self.accuracy is not None:
            top = int(np.nanargmax(curves.accuracy))
            scale = 100 if curves.accuracy[top] <= 1 else 1
            facts["Accuracy there"] = f"{scale * self.accuracy:.1f}%"
            if curves.accuracy[top] > self.accuracy:
                place = f"{curves.unit} {curves.steps[top]:,.10g}"
                facts["Best accuracy"] = (
                    f"{scale * curves.accuracy[top]:.1f}%, at {place}: keep that if accuracy counts"
                )
        if self.gap is not None:
            facts["Gap at the end"] = (
                f"validation is {abs(self.gap):.3g} {'below' if self.gap < 0 else 'above'} training"
            )
        if self.validation_below and self.shape != "broken":
            facts["Validation below training"] = "often so with dropout or augmentation, but a leak does it too"
        if curves.runs > 1:
            facts["Runs"] = "the file has several, and this is the last"
        return facts

    def __repr__(self) -> str:
        taken = {"Validation": self.columns.validation, "Training": self.columns.training}
        lines = [f"{label}: {words}" for label, words in self.facts.items()]
        lines += [f"{label} column: {' + '.join(names) or 'none'}" for label, names in taken.items()]
        lines += [f"Accuracy column: {self.columns.accuracy}"] * bool(self.columns.accuracy)
        lines += [self.columns.doubt, f"Try first: {self.advice}"]
        heading = textwrap.fill(f"{self.name}: {self.shape}. {self.evidence}", 80)
        body = (textwrap.fill(line, 80, initial_indent="  ", subsequent_indent="    ") for line in lines if line)
        return "\n".join([heading, *body])
