"""Train one PyTorch model: the plain loop, with a place for each regulariser."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch.nn import functional as F

from lessonkit.ml.classifier import as_logits, forward, weights_of
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.runs import Run
from lessonkit.ml.splits import Splits

OPTIMISERS = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "sgd": torch.optim.SGD}


def make_optimiser(weights: list, others: list, recipe: Recipe) -> torch.optim.Optimizer:
    """An optimiser that decays the weights and leaves the other parameters alone."""
    groups = [{"params": weights, "weight_decay": recipe.decay}, {"params": others, "weight_decay": 0.0}]
    fused = all(p.device.type in ("cpu", "cuda") for p in weights + others)
    return OPTIMISERS[recipe.optimiser](groups, lr=recipe.lr, fused=fused)


class Batches:
    """A run's training set, dealt as (rows, targets). Each pass over it is one epoch.

    Targets are one-hot, or for a regression one standardised column. A last batch of one row joins the batch before
    it, since batch normalisation cannot train on one.
    """

    def __init__(self, run: Run) -> None:
        x, y = run.data.train
        self.x = np.asarray(x, np.float32)
        targets = np.eye(run.classes, dtype=np.float32)[y] if run.classes else (y[:, None] - run.centre) / run.spread
        self.targets = np.asarray(targets, np.float32)
        self.size, self.augment = run.recipe.batch_size or len(x), run.recipe.augment
        self.starts = range(0, len(x) - (self.size > 1), self.size)
        # Two generators, so that augmenting leaves the order of the rows alone.
        self.order_rng, self.augment_rng = np.random.default_rng(run.seed).spawn(2)

    def order(self) -> np.ndarray:
        """The row numbers of the next epoch."""
        count = len(self.x)
        return self.order_rng.permutation(count) if self.size < count else np.arange(count)

    def rows(self) -> list[np.ndarray]:
        """The row numbers of each batch of the next epoch."""
        return np.split(self.order(), self.starts[1:])

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for rows in self.rows():
            x, targets = self.x[rows], self.targets[rows]
            yield self.augment(x, targets, self.augment_rng) if self.augment else (x, targets)


def train(data: Splits, recipe: Recipe, seed: int, device: str = "cpu") -> Run:
    """Train one model. The seed fixes its first weights, the order of its rows, its dropout and its augmentation."""
    return train_alone(Run(data, recipe, seed, device))


def train_alone(run: Run, advance: Callable[[int], object] = lambda epochs: None) -> Run:
    """Train a new run. `advance` is told of epochs as they are done, or skipped by stopping early."""
    recipe, model, batches, weights = run.recipe, run.model, Batches(run), weights_of(run.model)
    optimiser = make_optimiser(weights, [p for p in model.parameters() if p.ndim <= 1], recipe)

    for epoch in range(1, recipe.epochs + 1):
        for group in optimiser.param_groups:
            group["lr"] = recipe.lr_at(epoch)
        model.train()
        for x, targets in batches:
            loss = _loss(run, forward(model, x), targets)
            if recipe.l1:
                loss = loss + recipe.l1 * sum(w.abs().sum() for w in weights)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        advance(1)
        if recipe.measures_at(epoch) and run.record(epoch, measure(run)):
            advance(recipe.epochs - epoch)
            break
    run.finish()
    return run


def _loss(run: Run, outputs: torch.Tensor, targets: np.ndarray) -> torch.Tensor:
    wanted = torch.as_tensor(targets, dtype=outputs.dtype).to(outputs.device)
    if not run.classes:
        return F.mse_loss(outputs, wanted)
    logits = as_logits(outputs)
    wanted = F.pad(wanted, (0, logits.shape[1] - run.classes))  # the model may know of classes that the data lacks
    return F.cross_entropy(logits, wanted, label_smoothing=run.recipe.smoothing)


def measure(run: Run) -> dict[str, float]:
    """One row of a run's history."""
    metrics = ("loss", "accuracy") if run.classes else ("loss",)
    scores: dict[str, float] = {}
    for name in run.watched:
        answers, y = run.answers(name), getattr(run.data, f"y_{name}")
        scores |= {f"{name}_{metric}": answers.score(metric, y) for metric in metrics}
    return {"weight_norm": run.weight_norm(), **scores}
