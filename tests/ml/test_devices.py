from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

from lessonkit.ml.batched import train_many
from lessonkit.ml.comparison import compare
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.shapes import flipped_moons
from lessonkit.ml.together import Together

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
BASE = Recipe(hidden=(12, 8), activation="tanh", epochs=20, every=5, batch_size=32, snapshots=True)


@pytest.mark.parametrize("changes", [{}, {"optimiser": "sgd", "l1": 0.01}, {"smoothing": 0.1, "patience": 5}])
def test_a_gpu_trains_what_the_cpu_does(changes):
    (here,), (there,) = (train_many(flipped_moons, BASE.but(**changes), [0], device) for device in ("cpu", "cuda"))
    assert next(there.model.parameters()).is_cuda
    np.testing.assert_allclose(there.history, here.history, atol=1e-3)
    assert there.at(5).loss("test") == pytest.approx(here.at(5).loss("test"), abs=1e-3)


def test_a_contest_on_a_gpu():
    methods = {"Plain": BASE, "Decay": BASE.sweep(decay=[0.01, 0.1])}
    here, there = (compare(methods, flipped_moons, range(3), "loss", device=device) for device in ("cpu", "cuda"))
    np.testing.assert_allclose(there.scores, here.scores, atol=1e-3)


def test_models_together_on_a_gpu():
    here = Together(nn.Sequential(nn.Conv1d(2, 3, 3, 2, 1), nn.BatchNorm1d(3), nn.Tanh()) for _ in range(2))
    there, x = deepcopy(here).cuda(), torch.randn(8, 2, 9)
    torch.testing.assert_close(there(x.cuda()).cpu(), here(x), atol=1e-4, rtol=0)
