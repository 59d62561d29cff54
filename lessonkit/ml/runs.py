"""What training leaves behind: a model, its history, and the means to measure it."""

from collections.abc import Callable
from copy import copy, deepcopy

import numpy as np
import pandas as pd
import torch

from lessonkit.ml.checks import check_splits
from lessonkit.ml.classifier import as_logits, predict_logits, weights_of
from lessonkit.ml.intervals import Interval, paired
from lessonkit.ml.metrics import Answers, sign_of
from lessonkit.ml.modules import check_model
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.splits import Splits, overlap
from lessonkit.ml.stopping import EarlyStopping, copy_weights

_SETS = {"train": "training", "val": "validation", "test": "test"}


class Run:
    """One model with its data, its recipe and its seed. `train` and `train_many` make these.

    Attributes:
        model: The PyTorch model. After early stopping it holds the best weights.
        epoch: The epoch whose weights the model holds.
        snapshots: The `state_dict` at each measured epoch, if the recipe asked for them.
        classes: How many there are. It is 0 for a regression, whose model learns `(y - centre) / spread`.
    """

    def __init__(self, data: Splits | Callable[[], Splits], recipe: Recipe, seed: int, device: str = "cpu") -> None:
        self._data, self.recipe, self.seed = data, recipe, seed
        data = self.data
        check_splits(data)
        if recipe.patience is not None and len(data.y_val) == 0:
            raise ValueError("early stopping needs a validation set, and this one is empty")
        self.classes, y = data.classes, data.y_train
        self.centre, self.spread = (0.0, 1.0) if self.classes else (float(y.mean()), float(y.std()))
        if recipe.smoothing and not self.classes:
            raise ValueError("smoothing needs classes, and this is a regression")
        self.watched = [name for name in recipe.watch if len(getattr(data, f"y_{name}"))]
        self.model = self._first_model(data.x_train, device)
        self.epoch = 0
        self.snapshots: dict[int, dict[str, torch.Tensor]] = {}
        self._records: dict[int, dict[str, float]] = {}
        self._stopping = None if recipe.patience is None else EarlyStopping(recipe.patience, recipe.min_improvement)

    def _first_model(self, x: np.ndarray, device: str) -> torch.nn.Module:
        # torch.manual_seed also reaches every kind of accelerator, which takes longer than making a small model.
        (torch.default_generator if str(device) == "cpu" else torch).manual_seed(self.seed)
        model = self.recipe.make_model(x.shape[1], self.classes or 1).to(device)
        if self.recipe.build:
            check_model(model, x, self.classes)
        for weight in weights_of(model):
            weight.data *= self.recipe.init_scale
        return model.train()

    @property
    def data(self) -> Splits:
        """Its rows. If it was given a function that makes them, it keeps that and not the rows."""
        return self._data() if callable(self._data) else self._data

    @data.setter
    def data(self, data: Splits) -> None:
        self._data = data

    def record(self, epoch: int, measured: dict[str, float]) -> bool:
        """Add an epoch's measurements to the history. True if it is time to stop early."""
        self.epoch, self._records[epoch] = epoch, measured
        if self.recipe.snapshots:
            self.snapshots[epoch] = copy_weights(self.model)
        if self._stopping is None:
            return False
        monitor = self.recipe.monitor or "loss"
        if f"val_{monitor}" not in measured:
            measured[f"val_{monitor}"] = self.score(monitor, "val")
        badness = -sign_of(monitor) * measured[f"val_{monitor}"]
        if self.classes and monitor != "loss":
            badness += 1e-9 * measured["val_loss"]  # counts of rows often tie, and then the loss decides
        return self._stopping.should_stop(self.model, badness, epoch)

    def finish(self) -> None:
        """Restore the best weights, if stopping early, and switch dropout off."""
        if self._stopping and self._stopping.best_weights:
            self._stopping.restore(self.model)
            self.epoch = self._stopping.best_epoch
        self.model.eval()

    @property
    def history(self) -> pd.DataFrame:
        """A row for each measured epoch: `weight_norm`, and `val_loss`, `val_accuracy` and so on for watched sets.

        These are measured with dropout off and no penalty, smoothing or augmentation, so recipes can be compared.
        """
        return pd.DataFrame(list(self._records.values()), pd.Index(self._records, name="epoch"))

    def at(self, epoch: int) -> "Run":
        """A run that holds the weights of an earlier epoch. The recipe must have kept snapshots."""
        if epoch not in self.snapshots:
            raise ValueError(f"no snapshot of epoch {epoch}: train with snapshots=True and an `every` that divides it")
        earlier = self.holding(deepcopy(self.model))
        earlier.epoch = epoch
        earlier.model.load_state_dict(self.snapshots[epoch])
        return earlier

    def holding(self, model: torch.nn.Module) -> "Run":
        """The same run with another model in it, to be measured on the same rows."""
        twin = copy(self)
        twin.model = model
        return twin

    def _rows(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        if name not in ("train", "val", "test") or len(getattr(self.data, f"y_{name}")) == 0:
            raise ValueError(f"this data has no {name!r} rows")
        return getattr(self.data, name)

    def logits(self, name: str) -> torch.Tensor:
        """Logits of shape (rows, classes) for the set called "train", "val" or "test"."""
        if not self.classes:
            raise ValueError("y holds floats, so this is a regression: to classify, give it integer class numbers")
        return as_logits(predict_logits(self.model, self._rows(name)[0]))

    def answers(self, name: str) -> Answers:
        """What the model predicts for the named set. A regression's answers are in the units of `y`."""
        if not self.classes:
            outputs = predict_logits(self.model, self._rows(name)[0])[:, 0].double().numpy()
            return Answers(self.centre + self.spread * outputs)
        logits = self.logits(name).double()
        decisions = (logits[:, 1] - logits[:, 0]).numpy() if logits.shape[1] == 2 else None
        return Answers(logits.argmax(dim=1).numpy(), logits.shape[1], logits.log_softmax(dim=1).numpy(), decisions)

    def score(self, metric: str, name: str) -> float:
        """The "loss", the "accuracy" or one of scikit-learn's scores on the named set. NaN if the model diverged."""
        return self.answers(name).score(metric, self._rows(name)[1])

    def loss(self, name: str) -> float:
        """The mean cross-entropy on the named set, or for a regression the mean squared error."""
        return self.score("loss", name)

    def accuracy(self, name: str) -> float:
        """The share of the named set that is classified correctly."""
        return self.score("accuracy", name)

    def probability(self, x: np.ndarray) -> np.ndarray:
        """The probability of class 1 for each row of `x`: what `plot_boundary` draws."""
        return as_logits(predict_logits(self.model, x)).softmax(dim=1)[:, 1].numpy()

    def weight_norm(self) -> float:
        """The square root of the sum of all squared weights, biases left out."""
        return torch.cat([w.detach().flatten() for w in weights_of(self.model)]).norm().item()


class Runs(list[Run]):
    """A list of runs, one for each seed. Its methods give arrays whose first axis is the seed."""

    def score(self, metric: str, name: str) -> np.ndarray:
        """Each run's score on the named set."""
        return np.array([run.score(metric, name) for run in self])

    def loss(self, name: str) -> np.ndarray:
        """Each run's loss on the named set."""
        return self.score("loss", name)

    def accuracy(self, name: str) -> np.ndarray:
        """Each run's accuracy on the named set."""
        return self.score("accuracy", name)

    def by_row(self, metric: str, name: str) -> np.ndarray:
        """Each run's "loss" or "accuracy" on each row of the named set, with shape (seeds, rows)."""
        return np.array([run.answers(name).by_row(metric, getattr(run.data, f"y_{name}")) for run in self])

    def gain(self, over: "Runs", metric: str = "accuracy", name: str = "test") -> Interval:
        """How much better these runs are than others on the same rows, in "accuracy" or "loss". Positive is better.

        If the seeds re-deal one pool of rows, as they do for MNIST, the paired interval allows for that.
        """
        ours, theirs = (sign_of(metric) * runs.by_row(metric, name) for runs in (self, over))
        return paired(ours, theirs, overlap([run.data for run in self], name))._as_gain(metric, _SETS[name])

    def weight_norm(self) -> np.ndarray:
        """Each run's weight norm."""
        return np.array([run.weight_norm() for run in self])

    @property
    def epochs(self) -> np.ndarray:
        """The epochs at which the longest run was measured."""
        return max((run.history.index.to_numpy() for run in self), key=len)

    def curves(self, column: str) -> np.ndarray:
        """One column of every history, with shape (seeds, epochs). NaN follows the end of a run that stopped early."""
        return pd.concat([run.history[column] for run in self], axis=1).to_numpy().T

    def _describe_(self, part: str, *arguments: str) -> list[str] | None:
        """Its words in a claim's note."""
        if part in ("loss", "accuracy"):
            return [f"the {_SETS[arguments[0]]} {part}"]
        return ["the weight norm"] if part == "weight_norm" else None
