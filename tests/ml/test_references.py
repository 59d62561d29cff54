"""The pinned data sets give their published figures."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from torch import nn

from lessonkit.ml.augment import mirror, rotate
from lessonkit.ml.data import digits_reference, mnist1d_reference, noisy_reference, wide_reference
from lessonkit.ml.network import SGD, Network
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.training import train


def train_wide(width=256, watch=False, **settings):
    data, net, optimiser, test_loss = wide_reference(), Network([60, width, 1], seed=0), SGD(0.05), []
    for _ in range(1600):
        net.train_epoch(*data.train, optimiser, **settings)
        if watch:
            test_loss.append(net.loss(*data.test))
    return data, net, test_loss


@pytest.mark.parametrize(
    ("decay", "losses", "accuracies", "norm"),
    [
        (0, (0.0065, 1.0242), (1.000, 0.700), 23.2),
        (0.001, (0.0086, 0.9596), (1.000, 0.700), 21.5),
        (0.01, (0.0369, 0.6853), (1.000, 0.700), 11.1),
        (0.1, (0.3502, 0.5643), (0.900, 0.681), 1.9),
        (1, (0.6928, 0.6938), (0.512, 0.494), 0.0),
        (10, (0.6928, 0.6938), (0.512, 0.494), 0.0),
    ],
)
def test_decay_sweep_on_the_wide_data(decay, losses, accuracies, norm):
    data, net, _ = train_wide(decay=decay)
    assert net.parameters.size == 15_873
    assert (net.loss(*data.train), net.loss(*data.test)) == pytest.approx(losses, abs=5e-5)
    assert (net.accuracy(*data.train), net.accuracy(*data.test)) == pytest.approx(accuracies, abs=5.001e-4)
    assert net.weight_norm() == pytest.approx(norm, abs=0.05)


def test_the_test_loss_turns_at_epoch_64():
    _, _, curve = train_wide(watch=True)
    assert np.argmin(curve) + 1 == 64
    assert min(curve) == pytest.approx(0.6105, abs=5e-5)


def test_a_narrow_network_still_fits_every_row():
    data, net, _ = train_wide(width=16)
    assert net.accuracy(*data.train) == 1
    assert net.loss(*data.test) == pytest.approx(1.0270, abs=5e-5)


def test_dropout_has_a_better_best_and_a_worse_end():
    _, _, curve = train_wide(watch=True, dropout=0.5)
    assert min(curve) == pytest.approx(0.59, abs=0.015)
    assert curve[-1] == pytest.approx(1.10, abs=0.05)


@pytest.mark.parametrize(("dropout", "tolerance"), [(0, 5e-5), (0.5, 0.01)])
def test_dropout_adds_nothing_to_decay(dropout, tolerance):
    data, net, _ = train_wide(decay=0.05, dropout=dropout)
    assert net.loss(*data.test) == pytest.approx(0.5644, abs=tolerance)


@pytest.mark.parametrize(
    ("additions", "accuracy"),
    [
        (lambda x: [], 0.720),
        (lambda x: [rotate(x, angle) for angle in (-12, 12)], 0.776),
        (lambda x: [rotate(x, angle) for angle in (-16, -8, 8, 16)], 0.775),
        (lambda x: [mirror(x)], 0.661),
        (lambda x: [x, x], 0.783),
    ],
    ids=["originals", "two rotations", "four rotations", "mirrors", "copies"],
)
def test_starved_digits(additions, accuracy):
    data = digits_reference()
    parts = [data.x_train, *additions(data.x_train)]
    model = LogisticRegression().fit(np.vstack(parts), np.tile(data.y_train, len(parts)))
    assert model.score(*data.test) == pytest.approx(accuracy, abs=5e-4)


def test_penalty_sweep_on_the_noisy_data():
    data = noisy_reference()
    strengths = 0.1, 1, 10, 100, 1000, 10_000 / 3, 10_000
    models = [LogisticRegression(alpha=alpha, max_iter=5000).fit(*data.train) for alpha in strengths]
    assert [round(m.score(*data.train), 3) for m in models] == [1.000, 0.947, 0.847, 0.773, 0.760, 0.720, 0.527]
    assert [round(m.score(*data.test), 3) for m in models] == [0.447, 0.500, 0.600, 0.653, 0.720, 0.647, 0.473]


class SkipMLP(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second, self.last = nn.Linear(40, 100), nn.Linear(100, 100), nn.Linear(100, 10)

    def forward(self, x):
        h = self.first(x).relu()
        return self.last(h + self.second(h).relu())


def cnn():
    return nn.Sequential(
        nn.Unflatten(1, (1, 40)),
        *(nn.Conv1d(1, 25, 5, stride=2, padding=1), nn.ReLU()),
        *(nn.Conv1d(25, 25, 3, stride=2, padding=1), nn.ReLU()),
        *(nn.Conv1d(25, 25, 3, stride=2, padding=1), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(125, 10)),
    )


@pytest.mark.slow
@pytest.mark.parametrize(("build", "published"), [(lambda: nn.Linear(40, 10), 0.315), (SkipMLP, 0.651), (cnn, 0.923)])
def test_mnist1d_agrees_with_its_authors(build, published):
    recipe = Recipe(build=build, lr=0.01, batch_size=100, epochs=150)  # 6,000 steps
    accuracy = np.mean([train(mnist1d_reference(), recipe, seed).accuracy("test") for seed in range(3)])
    print(f"measured {accuracy:.3f}, published {published}")
    assert accuracy == pytest.approx(published, abs=0.04)
