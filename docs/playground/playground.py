"""Two networks that share their data and their initial weights, and differ only in how they are regularised."""

from typing import Any

import numpy as np

from lessonkit.ml.network import SGD, Adam, Network
from lessonkit.ml.shapes import shape_splits
from lessonkit.ml.splits import flip_labels

# What a link with v=1 means by each setting that it leaves out. Links are kept for ever, so these never change.
DEFAULTS: dict[str, Any] = {
    "shape": "moons",
    "noise": 0.18,
    "size": 80,  # training points
    "flips": 0,  # per cent of the training labels
    "seed": 0,
    "add": [],  # [x, y, label] for each point added by hand
    "flip": [],  # the index of each point flipped by hand
    "features": ["x", "y"],
    "depth": 3,
    "width": 32,
    "activation": "tanh",
    "optimiser": "adam",
    "lr": 0.01,
    "batch": 0,  # 0 is the whole training set
    "epochs": 1000,
    **{f"{side}.{name}": 0 for side in "ab" for name in ("l1", "decay", "dropout", "patience")},
}

FEATURES = {
    "x": lambda x, y: x,
    "y": lambda x, y: y,
    "xx": lambda x, y: x * x,
    "yy": lambda x, y: y * y,
    "xy": lambda x, y: x * y,
    "sinx": lambda x, y: np.sin(3 * x),
    "siny": lambda x, y: np.sin(3 * y),
}

VALIDATION_SIZE = 300
DIVERGED = 100.0  # a training loss past this is lost; a coin toss scores 0.69


class Learner:
    """One network, with its optimiser and its loss after every epoch."""

    def __init__(self, settings: dict[str, Any]) -> None:
        sizes = [len(settings["features"]), *[settings["width"]] * settings["depth"], 1]
        self.net = Network(sizes, settings["activation"], seed=settings["seed"])
        self.optimiser = (Adam if settings["optimiser"] == "adam" else SGD)(settings["lr"])
        self.state = "training"  # or "stopped", or "diverged"
        self.train_loss: list[float] = []
        self.val_loss: list[float] = []
        self.best_loss, self.best_epoch, self.best_parameters = np.inf, 0, self.net.parameters.copy()
        self.waited = 0

    def record(self, train: tuple, val: tuple | None, patience: int) -> None:
        """Note the losses, and stop if training has diverged or patience has run out."""
        training = self.state == "training"
        self.train_loss.append(self.net.loss(*train) if training else np.nan)
        self.val_loss.append(self.net.loss(*val) if training and val else np.nan)
        if not training:
            return
        self.waited += 1
        if not self.train_loss[-1] < DIVERGED:
            self.state = "diverged"
        elif self.val_loss[-1] < self.best_loss:
            self.best_loss, self.best_epoch, self.waited = self.val_loss[-1], len(self.val_loss) - 1, 0
            self.best_parameters = self.net.parameters.copy()
        elif 0 < patience <= self.waited:
            self.state = "stopped"
            self.net.parameters[:] = self.best_parameters


class Playground:
    """The data, and the two learners `a` and `b`. `settings` overrides any of `DEFAULTS`."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.settings = DEFAULTS.copy()
        self.epoch = 0
        self._apply(settings)
        self.a, self.b = Learner(self.settings), Learner(self.settings)
        self.learners = {"a": self.a, "b": self.b}
        for learner in self.learners.values():
            learner.record(self.train, self.val, patience=0)

    def _apply(self, settings: dict[str, Any]) -> None:
        if unknown := sorted(settings.keys() - DEFAULTS.keys()):
            raise ValueError(f"unknown setting {unknown[0]!r}: choose from {', '.join(DEFAULTS)}")
        s = self.settings = self.settings | settings
        data = shape_splits(s["shape"], s["seed"], s["size"], VALIDATION_SIZE, test=2, noise=s["noise"])
        added = np.reshape(s["add"], (-1, 3))
        labels = flip_labels(data.y_train, round(s["size"] * s["flips"] / 100), s["seed"])
        labels = np.append(labels, added[:, 2]).astype(int)
        labels = np.where(np.isin(np.arange(len(labels)), s["flip"]), 1 - labels, labels)
        self.points, self.val_points = np.vstack([data.x_train, added[:, :2]]), data.x_val
        self.flipped = labels != np.append(data.y_train, added[:, 2])
        self.train = (self.features(self.points), labels)
        self.val = (self.features(self.val_points), data.y_val)  # never flipped

    def features(self, points: np.ndarray) -> np.ndarray:
        """The network's inputs, (rows, features), for points of shape (rows, 2)."""
        return np.column_stack([FEATURES[name](*points.T) for name in self.settings["features"]])

    def change(self, settings: dict[str, Any]) -> None:
        """Change regularisers, the learning rate, the batch size or points without starting again."""
        self._apply(settings)
        for learner in self.learners.values():
            learner.optimiser.lr = self.settings["lr"]

    def run(self, epochs: int | None = None, sides: str = "ab", curves: bool = True) -> "Playground":
        """Train networks for `epochs` more epochs, by default as many as the settings say.

        Without `curves`, the validation loss is measured only if early stopping needs it.
        """
        s = self.settings
        with np.errstate(all="ignore"):  # overflow is reported as divergence
            for _ in range(s["epochs"] if epochs is None else epochs):
                self.epoch += 1
                for side in sides:
                    learner, patience = self.learners[side], s[f"{side}.patience"]
                    if learner.state == "training":
                        regularisers = s[f"{side}.l1"], s[f"{side}.decay"], s[f"{side}.dropout"]
                        learner.net.train_epoch(*self.train, learner.optimiser, s["batch"], *regularisers)
                    learner.record(self.train, self.val if curves or patience else None, patience)
        return self

    def scores(self, side: str) -> dict[str, float]:
        """Loss and accuracy of network "a" or "b" as it stands."""
        net = self.learners[side].net
        with np.errstate(all="ignore"):
            return {
                "train_loss": net.loss(*self.train),
                "val_loss": net.loss(*self.val),
                "train_accuracy": net.accuracy(*self.train),
                "val_accuracy": net.accuracy(*self.val),
            }

    def summary(self) -> str:
        """The scores of both networks."""
        template = "loss {train_loss:.3f} training, {val_loss:.3f} validation; "
        template += "accuracy {train_accuracy:.1%} training, {val_accuracy:.1%} validation"
        lines = [f"epoch {self.epoch}"]
        for side, learner in self.learners.items():
            words = "diverged" if learner.state == "diverged" else template.format(**self.scores(side))
            lines.append(f"{side.upper()}: {words}")
        return "\n".join(lines)

    def report(self) -> None:
        """Print the summary."""
        print(self.summary())
