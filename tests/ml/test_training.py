import numpy as np
import pandas as pd
import pytest
import torch
from torch import nn

from lessonkit.ml import batched
from lessonkit.ml.augment import mixup
from lessonkit.ml.batched import train_all, train_many
from lessonkit.ml.data import starved_digits, wide_reference
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.shapes import flipped_moons
from lessonkit.ml.splits import split
from lessonkit.ml.stack import Stack
from lessonkit.ml.training import train

BASE = Recipe(hidden=(12, 8), activation="tanh", epochs=20, every=5)
SEEDS = [3, 4, 5]
TRAINERS = {
    "alone": lambda recipe: train(flipped_moons(0), recipe, 0),
    "batched": lambda recipe: train_many(flipped_moons, recipe, [0, 1])[0],
}


@pytest.fixture(params=TRAINERS)
def fit(request):
    return TRAINERS[request.param]


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"hidden": ()},
        {"activation": "relu", "batch_size": 32},
        {"activation": "sigmoid", "smoothing": 0.2},
        {"activation": "linear", "optimiser": "sgd", "decay": 0.1, "l1": 0.01},
        {"optimiser": "adamw", "decay": 1.0},
        {"decay": 0.01, "augment": mixup, "watch": ("test",)},
        {"schedule": "cosine", "optimiser": "adamw", "decay": 1.0, "init_scale": 2.0},
        {"patience": 3, "monitor": "balanced_accuracy", "every": 2},
        {"patience": 3, "min_improvement": 0.01, "every": None, "epochs": 60},
    ],
    ids=lambda settings: "-".join(settings),
)
@pytest.mark.parametrize("data", [flipped_moons, starved_digits])
def test_a_model_in_a_batch_matches_the_same_model_alone(data, changes):
    recipe = BASE.but(**changes)
    for seed, together in zip(SEEDS, train_many(data, recipe, SEEDS), strict=True):
        alone = train(data(seed), recipe, seed)
        assert together.epoch == alone.epoch
        torch.testing.assert_close(together.model.state_dict(), alone.model.state_dict(), atol=1e-3, rtol=0)
        pd.testing.assert_frame_equal(together.history, alone.history, atol=4e-3)


@pytest.mark.parametrize("optimiser", ["adam", "adamw", "sgd"])
def test_strengths_share_a_stack_and_keep_their_own_results(optimiser, monkeypatch):
    base = BASE.but(optimiser=optimiser, lr=0.05)
    recipes = [base, base.but(decay=0.3), base.but(l1=0.01), base.but(smoothing=0.2), *base.sweep(dropout=[0.1, 0.6])]
    stacks = []
    monkeypatch.setattr(batched, "Stack", lambda runs: stacks.append(len(runs)) or Stack(runs))
    together = train_all([(flipped_moons(seed), recipe, seed) for recipe in recipes for seed in (0, 1)])
    assert stacks == [8, 4]
    for run in together:
        alone = (
            train_many(run.data, run.recipe, [run.seed])[0]
            if run.recipe.dropout
            else train(run.data, run.recipe, run.seed)
        )
        torch.testing.assert_close(run.model.state_dict(), alone.model.state_dict(), atol=2e-3, rtol=0)


@pytest.mark.parametrize("rows", [50, 5000])
@pytest.mark.parametrize("batch_size", [None, 49])
def test_a_regression_in_a_batch_matches_one_alone(rows, batch_size, monkeypatch):
    monkeypatch.setattr(batched, "STACK_DATA", 50_000)  # so that the large sets are measured outside the stack
    x = np.random.default_rng(0).normal(size=(rows + 100, 3))
    data = split(x, 1000 + 50 * np.sin(x[:, 0]), rows, 50, seed=0)
    recipe = BASE.but(batch_size=batch_size, epochs=5, every=1, optimiser="sgd", lr=0.1)
    together, alone = train_many(data, recipe, [0, 1])[0], train(data, recipe, 0)
    pd.testing.assert_frame_equal(together.history, alone.history, rtol=1e-3)
    assert together.loss("val") < together.history.val_loss[1] < 2 * data.y_val.var()
    with pytest.raises(ValueError, match="floats a regression"):
        together.accuracy("val")


def test_the_cosine_schedule_is_pytorchs():
    recipe, optimiser = BASE.but(schedule="cosine"), torch.optim.SGD([torch.zeros(1)], lr=BASE.lr)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, recipe.epochs)
    for epoch in range(1, recipe.epochs + 1):
        assert recipe.lr_at(epoch) == pytest.approx(schedule.get_last_lr()[0])
        optimiser.step()
        schedule.step()


def test_a_diverged_run_has_no_accuracy(fit):
    run = fit(BASE.but(activation="relu", optimiser="sgd", lr=1e38))
    assert np.isnan(run.accuracy("test"))
    assert np.isnan(run.history.val_accuracy.iloc[-1])


def test_dropout_in_a_batch_does_not_depend_on_the_neighbours():
    recipe = BASE.but(dropout=0.5)
    first, second = train_many(flipped_moons, recipe, [7, 1])[0], train_many(flipped_moons, recipe, [2, 3, 7])[2]
    torch.testing.assert_close(first.logits("test"), second.logits("test"), atol=1e-4, rtol=0)


def test_dropout_in_a_batch_has_the_mean_and_spread_of_pytorchs():
    (run,) = train_many(flipped_moons, BASE.but(dropout=0.3), [0])
    x = torch.ones(20_000, 2)
    ours, theirs = Stack([run]).logits(x.T[None], [0], training=True)[0].T, run.model.train()(x)
    torch.testing.assert_close(torch.std_mean(ours, dim=0), torch.std_mean(theirs, dim=0), atol=0.01, rtol=0.03)


@pytest.mark.parametrize(
    "changes",
    [{"l1": 0.01}, {"decay": 0.05}, {"optimiser": "adamw", "decay": 3.0}],
    ids=lambda settings: "-".join(settings),
)
def test_penalties_shrink_the_weights(fit, changes):
    recipe = BASE.but(epochs=100)
    assert fit(recipe.but(**changes)).weight_norm() < 0.6 * fit(recipe).weight_norm()


@pytest.mark.parametrize(
    "changes", [{"dropout": 0.5}, {"smoothing": 0.3}, {"augment": mixup}], ids=lambda settings: "-".join(settings)
)
def test_other_regularisers_hold_back_the_training_loss(fit, changes):
    recipe = BASE.but(epochs=200, lr=0.03, every=None)
    run = fit(recipe.but(**changes))
    assert run.loss("train") > fit(recipe).loss("train") + 0.1
    assert run.history.train_loss.iloc[-1] == pytest.approx(run.loss("train"), abs=1e-5)  # measured without them


def test_decay_leaves_the_biases_alone(fit):
    plain, decayed = (fit(Recipe(hidden=(), optimiser="sgd", epochs=1, decay=d)).model.layers[0] for d in (0, 10))
    assert torch.equal(plain.bias, decayed.bias)
    assert not torch.equal(plain.weight, decayed.weight)


def test_early_stopping_restores_the_best_weights(fit):
    run = fit(Recipe(activation="tanh", epochs=1000, patience=30))
    curve = run.history.val_loss
    assert curve.index[-1] == curve.idxmin() + 30 == run.epoch + 30
    assert run.loss("val") == pytest.approx(curve.min(), abs=1e-5)


def test_snapshots_hold_earlier_weights(fit):
    run = fit(BASE.but(snapshots=True))
    assert run.at(5).loss("val") == pytest.approx(run.history.val_loss[5], abs=1e-5)
    assert run.loss("val") == pytest.approx(run.history.val_loss[20], abs=1e-5)


def test_curves_of_stopped_runs_end_in_nan():
    runs = train_many(flipped_moons, BASE.but(epochs=500, patience=3, every=1), SEEDS)
    lengths = np.isfinite(runs.curves("val_loss")).sum(axis=1)
    assert lengths.tolist() == [run.epoch + 3 for run in runs]
    assert min(lengths) < max(lengths) == len(runs.epochs)


def test_own_models_and_data_of_unequal_sizes():
    sets = [starved_digits(0, train=100), starved_digits(1, train=200)]
    own = Recipe(build=lambda: nn.Sequential(nn.Linear(64, 32), nn.BatchNorm1d(32), nn.Linear(32, 10)), epochs=40)
    for recipe in (own, Recipe(epochs=40)):
        assert train_many(sets, recipe, [0, 1]).accuracy("test").min() > 0.75


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Recipe(optimiser="lion"), "optimiser must"),
        (lambda: Recipe(dropout=1), "dropout must"),
        (lambda: Recipe(patience=3, watch=("train",)), "includes val"),
        (lambda: train(wide_reference(), Recipe(patience=3), 0), "needs a validation set"),
        (lambda: train_many([flipped_moons(0)], BASE, [0, 1]), "1 data sets for 2 seeds"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("flushing", [False, True])
def test_a_stack_leaves_the_handling_of_tiny_numbers_as_it_was(flushing):
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(flushing)
    try:
        before = torch.tensor(1e-40).mul(1).item()
        train_many(flipped_moons, BASE, SEEDS)
        assert torch.tensor(1e-40).mul(1).item() == before
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
