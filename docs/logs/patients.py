"""The models whose logs test `diagnose`. Its thresholds were set on the first group, and on none of the second."""

from functools import partial
from itertools import pairwise

import numpy as np
import torch
from sklearn.datasets import make_classification, make_friedman1
from study import Network, RegressionTrees, Trees, trial
from torch import nn

from lessonkit.ml.data import mnist, mnist1d, starved_digits
from lessonkit.ml.shapes import shape_splits


class Recurrent(nn.Module):
    """Reads an 8×8 digit a row at a time."""

    def __init__(self, cell: type[nn.RNN | nn.LSTM]) -> None:
        super().__init__()
        self.cell, self.head = cell(8, 48, batch_first=True), nn.Linear(48, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.cell(x.view(-1, 8, 8))[0][:, -1])


class Transformer(nn.Module):
    """Reads a 14×14 digit as seven patches of two rows."""

    def __init__(self) -> None:
        super().__init__()
        self.embed, self.places = nn.Linear(28, 24), nn.Parameter(0.3 * torch.randn(7, 24))
        self.layer = nn.TransformerEncoderLayer(24, 1, 48, dropout=0, batch_first=True)
        self.head = nn.Linear(24, 10)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.head(self.layer(self.embed(x.view(-1, 7, 28)) + self.places).mean(dim=1))


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(20, 32), nn.Linear(32, 3)
        self.block = nn.Sequential(nn.LayerNorm(32), nn.Linear(32, 64), nn.GELU(), nn.Dropout(0.2), nn.Linear(64, 32))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        h = self.first(x)
        return self.last(h + self.block(h))


def dense(*sizes: int, norm: bool = False) -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(sizes[:-1]):
        layers += [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs) if norm else nn.Identity(), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(*sizes[-2:]))


def convolutional() -> nn.Module:
    layers = [nn.Conv1d(1, 16, 5, stride=2), nn.ReLU(), nn.Conv1d(16, 16, 3, stride=2), nn.ReLU()]
    return nn.Sequential(nn.Unflatten(1, (1, 40)), *layers, nn.Flatten(), nn.Linear(128, 10))


def pooling() -> nn.Module:
    layers = [nn.Conv2d(1, 12, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()]
    return nn.Sequential(nn.Unflatten(1, (1, 8, 8)), *layers, dense(108, 48, 10))


def table(seed: int, train: int) -> tuple[np.ndarray, ...]:
    x, y = make_classification(train + 300, 20, n_informative=6, n_classes=3, flip_y=0.05, random_state=seed)
    return x[:train], y[:train], x[train:], y[train:]


def friedman(seed: int, train: int) -> tuple[np.ndarray, ...]:
    x, y = make_friedman1(train + 300, noise=1, random_state=seed)
    x, y = (x - 0.5) * 3.5, (y - 14) / 5
    return x[:train], y[:train], x[train:], y[train:]


MNIST = partial(mnist, pooled=True)
FOR_TUNING = {
    "Linear, digits": Network(partial(dense, 64, 10), starved_digits, 0.03),
    "Dense, moons": Network(partial(dense, 2, 64, 64, 2), partial(shape_splits, "moons", noise=0.3), 0.03),
    "Dense, regression": Network(partial(dense, 10, 64, 64, 1), friedman, 0.01),
    "Recurrent, digits": Network(partial(Recurrent, nn.RNN), starved_digits, 0.01),
    "Convolutional, MNIST-1D": Network(convolutional, mnist1d, 0.01),
    "Transformer, MNIST": Network(Transformer, MNIST, 0.01),
    "Batch norm, MNIST": Network(partial(dense, 196, 32, 32, 10, norm=True), MNIST, 0.003),
    "Boosted trees": Trees(),
}
HELD_OUT = {
    "CNN, digits": Network(pooling, starved_digits, 0.01),
    "LSTM, digits": Network(partial(Recurrent, nn.LSTM), starved_digits, 0.01),
    "Residual, table": Network(Residual, table, 0.003),
    "Boosted regression": RegressionTrees(),
}

if __name__ == "__main__":  # for whoever would move a threshold
    runs = trial(FOR_TUNING, list(range(10)))
    print(runs.groupby(["truth", "verdict"]).size().unstack(fill_value=0))
