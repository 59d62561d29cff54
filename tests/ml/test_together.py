from copy import deepcopy

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from lessonkit.ml.together import Together


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Sequential(nn.Linear(24, 24), nn.BatchNorm1d(24), nn.Tanh())
        self.scale = nn.Parameter(torch.rand(24))
        self.register_buffer("shift", torch.rand(24), persistent=False)

    def forward(self, x):
        return x + self.shift + self.scale * self.inner(x)


def ending(*layers):
    model = nn.Sequential(*layers, nn.Flatten()).eval()
    return model.append(nn.Linear(model(torch.zeros(2, 24)).shape[1], 3)).train()


def pictures(*layers):
    return ending(nn.Unflatten(1, (2, 3, 4)), *layers)


def signals(*layers):
    return ending(nn.Unflatten(1, (2, 12)), *layers)


def tied():
    layer = nn.Linear(24, 24)
    return ending(layer, nn.ReLU(), layer)


DESIGNS = {
    "dense": lambda: ending(nn.Linear(24, 7), nn.BatchNorm1d(7), nn.ReLU(), nn.Linear(7, 5, bias=False)),
    "one layer used twice": tied,
    "dense over tokens": lambda: signals(nn.Linear(12, 5), nn.GELU(), nn.LayerNorm(5)),
    "1D": lambda: signals(nn.Conv1d(2, 4, 5, 2, 2), nn.ReLU(inplace=True), nn.Conv1d(4, 3, 2), nn.BatchNorm1d(3)),
    "2D": lambda: pictures(nn.Conv2d(2, 4, (2, 3), (1, 2), (2, 1)), nn.BatchNorm2d(4), nn.MaxPool2d(2)),
    "unusual convolutions": lambda: signals(
        nn.Conv1d(2, 4, 3, groups=2),
        nn.Conv1d(4, 4, 3, dilation=2),
        nn.Conv1d(4, 4, 3, padding="same"),
        nn.Conv1d(4, 4, 3, padding=1, padding_mode="replicate"),
        nn.Conv1d(4, 4, 3, bias=False),
    ),
    "unusual normalisation": lambda: pictures(
        nn.BatchNorm2d(2, affine=False), nn.ReLU(), nn.BatchNorm2d(2, track_running_stats=False)
    ),
    "transformer": lambda: signals(nn.TransformerEncoderLayer(12, 2, 8, 0, batch_first=True)),
    "a class of your own": lambda: ending(Residual()),
}


def train(model, x, y):
    optimiser = torch.optim.SGD(model.parameters(), 0.1)  # unlike Adam, it notices a gradient of the wrong size
    for _ in range(3):
        optimiser.zero_grad()
        penalty = 0.01 * sum(p.square().sum() for p in model.parameters())
        (F.cross_entropy(model(x), y) + penalty).backward()
        optimiser.step()


@pytest.mark.filterwarnings("ignore:There is a performance drop")
@pytest.mark.parametrize("design", DESIGNS)
def test_each_model_learns_what_it_would_alone(design):
    torch.manual_seed(0)
    alone = [DESIGNS[design]().double() for _ in range(3)]
    together = Together(deepcopy(alone))
    x, y = torch.randn(3, 6, 24).double(), torch.randint(3, (3, 6))
    train(together, x.flatten(0, 1), y.flatten())
    for model, twin, rows, labels in zip(alone, together, x, y, strict=True):
        train(model, rows, labels)
        torch.testing.assert_close(twin.state_dict(), model.state_dict())
    with torch.no_grad():
        expected = torch.cat([model.eval()(rows) for model, rows in zip(alone, x, strict=True)])
        torch.testing.assert_close(together.eval()(x.flatten(0, 1)), expected)


def test_convolutions_of_random_shapes():
    for seed in range(40):
        torch.manual_seed(seed)
        kernel, stride, padding, extra = (tuple(torch.randint(low, 4, [2]).tolist()) for low in (1, 1, 0, 0))
        models = [nn.Conv2d(2, 3, kernel, stride, padding) for _ in range(2)]
        x = torch.randn(8, 2, kernel[0] + extra[0], kernel[1] + extra[1])
        torch.testing.assert_close(Together(models)(x), torch.cat([models[0](x[:4]), models[1](x[4:])]))


@pytest.mark.parametrize("layer", [nn.Dropout, nn.Dropout1d])
def test_each_model_has_its_own_dropout(layer):
    torch.manual_seed(0)
    together, x = Together(layer(0.5) for _ in range(2)), torch.ones(2, 50, 4)
    first, second = together(x)
    assert not first.equal(second)
    assert set(first.flatten().tolist()) == {0, 2}
    assert together.eval()(x).equal(x)


def test_refusals():
    with pytest.raises(ValueError, match="hooks"):
        Together([nn.Sequential(nn.utils.spectral_norm(nn.Linear(4, 4)))])
    with pytest.raises(ValueError, match="same layers and settings"):
        Together([nn.Dropout(0.1), nn.Dropout(0.5)])
    with pytest.raises(ValueError, match="one or more"):
        Together([])
    with pytest.raises(ValueError, match="5 rows cannot be shared equally among 2"):
        Together([nn.Linear(1, 1), nn.Linear(1, 1)])(torch.ones(5, 1))
