"""Train many runs at once. A small model spends its time in overheads, and a stack of them pays those only once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import torch
from torch.nn import functional as F

from lessonkit.ml.classifier import ROWS
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.runs import Run, Runs
from lessonkit.ml.splits import Splits
from lessonkit.ml.stack import Stack
from lessonkit.ml.training import Batches, measure, train_alone

Data = Splits | Sequence[Splits] | Callable[[int], Splits]

STACK_DATA = 2**22  # the most values of data that a stack copies
STACK_WORK = 2**20  # the most hidden units' outputs in one of its steps, beyond which they leave the CPU's cache


def draw(data: Data, seeds: Sequence[int]) -> list[Splits]:
    """One data set for each seed, from a function of the seed, a list with one for each, or one for all."""
    if isinstance(data, Splits):
        return [data] * len(seeds)
    sets = [data(seed) for seed in seeds] if callable(data) else list(data)
    if not all(isinstance(each, Splits) for each in sets):
        raise ValueError(f"data must be Splits, or for `compare` a tuple (x, y), not {type(data).__name__}")
    if len(sets) != len(seeds):
        raise ValueError(f"got {len(sets)} data sets for {len(seeds)} seeds")
    return sets


def train_many(data: Data, recipe: Recipe, seeds: Sequence[int], device: str = "cpu") -> Runs:
    """What `train` would give for each seed, several times as fast on the CPU.

    `data` is a function of the seed such as `flipped_moons`, a list with one `Splits` for each seed, or one for all.
    Dropout draws other masks than it does in `train`. Models of your own (`recipe.build`), and all models on another
    `device`, are trained one by one.
    """
    return train_all([(splits, recipe, seed) for splits, seed in zip(draw(data, seeds), seeds, strict=True)], device)


def train_all(
    jobs: Iterable[tuple[Splits | Callable[[], Splits], Recipe, int]],
    device: str = "cpu",
    advance: Callable[[int], object] = lambda epochs: None,
) -> Runs:
    """Train each (data, recipe, seed). Runs that differ only in their seeds and strengths are trained together."""
    runs = Runs()
    alike: dict[tuple, list[Run]] = {}
    for data, recipe, seed in jobs:
        runs.append(run := Run(data, recipe, seed, device))
        if recipe.build or str(device) != "cpu":
            train_alone(run, advance)
        else:
            alike.setdefault(_kind(run), []).append(run)
    for group in alike.values():
        stacks = -(-len(group) // _room(group[0]))
        for places in np.array_split(range(len(group)), stacks):
            _train_together([group[i] for i in places], advance)
    return runs


def _kind(run: Run) -> tuple:
    """What runs must have in common to share a stack."""
    recipe = run.recipe
    model = tuple(recipe.hidden), recipe.activation, recipe.dropout > 0, run.classes
    steps = recipe.optimiser, recipe.lr, recipe.schedule, recipe.epochs, recipe.batch_size, recipe.augment is None
    measuring = recipe.every, recipe.patience is None, tuple(run.watched)
    return model, steps, measuring, *(part.shape for part in run.data)


def _room(run: Run) -> int:
    """How many runs like this one a stack should hold."""
    rows, features = run.data.x_train.shape
    rows = min(rows, run.recipe.batch_size or rows)
    work = min(rows, ROWS) * (1 + sum(run.recipe.hidden))
    return max(1, min(STACK_DATA // (rows * features), STACK_WORK // work))


@contextmanager
def _without_denormals() -> Iterator[None]:
    """Count numbers under 1e-38 as zero. A dead unit's momentum decays to those, and many CPUs are slow with them."""
    already = not torch.tensor(1e-40, dtype=torch.float32).mul(1).item()
    torch.set_flush_denormal(already or torch.get_num_threads() == 1)  # a thread that began now would keep the mode
    try:
        yield
    finally:
        torch.set_flush_denormal(already)


@_without_denormals()
def _train_together(runs: list[Run], advance: Callable[[int], object]) -> None:
    recipe, stack = runs[0].recipe, Stack(runs)
    dealer = _Dealer(runs)
    measure_all = _measurer(stack, runs)
    active = list(range(len(runs)))  # the runs that have not stopped early

    for epoch in range(1, recipe.epochs + 1):
        for x, targets in dealer.epoch(active):
            stack.find_gradients(x, targets, active)
            stack.step(recipe.lr_at(epoch))
        advance(len(active))
        if recipe.measures_at(epoch):
            for i, row in zip(active.copy(), measure_all(active), strict=True):
                if runs[i].record(epoch, row):
                    active.remove(i)
                    advance(recipe.epochs - epoch)
            if not active:
                break
    for run in runs:
        for parameter in run.model.parameters():
            parameter.data = parameter.data.clone()  # part company with the stack
        run.finish()


class _Dealer:
    """The batches of several runs, each as (runs, features, rows) and (runs, classes, rows)."""

    def __init__(self, runs: list[Run]) -> None:
        self.loaders = [Batches(run) for run in runs]
        self.active: list[int] = []

    def epoch(self, active: list[int]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        loaders = [self.loaders[i] for i in active]
        if loaders[0].augment:
            yield from map(_join, zip(*loaders, strict=True))
            return
        if active != self.active:
            self.active = list(active)
            self.x = torch.from_numpy(np.array([loader.x for loader in loaders]))  # (runs, rows, features)
            self.targets = torch.from_numpy(np.array([loader.targets for loader in loaders]))
        count, starts = len(loaders[0].x), loaders[0].starts
        if loaders[0].size >= count:
            yield self.x.mT, self.targets.mT.contiguous()
            return
        orders = np.array([loader.order() + i * count for i, loader in enumerate(loaders)])
        for rows in np.split(orders, starts[1:], axis=1):
            index = torch.from_numpy(rows.ravel())
            x, targets = (part.flatten(0, 1).index_select(0, index) for part in (self.x, self.targets))
            yield x.view(*rows.shape, -1).mT, targets.view(*rows.shape, -1).mT.contiguous()


def _join(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[torch.Tensor, torch.Tensor]:
    """Stack each run's (x, y), and move the rows to the last axis."""
    x, y = (torch.from_numpy(np.array(part, np.float32)).movedim(1, -1) for part in zip(*pairs, strict=True))
    return x, y.contiguous()


def _measurer(stack: Stack, runs: list[Run]) -> Callable[[list[int]], list[dict[str, float]]]:
    """A function from the active runs to a row of history for each. Small sets are measured in the stack."""
    sets = {name: [getattr(run.data, name) for run in runs] for name in runs[0].watched}
    if sum(x.size + len(x) * sum(stack.recipe.hidden) for pairs in sets.values() for x, _ in pairs) > STACK_DATA:
        return lambda active: [measure(runs[i]) for i in active]
    return partial(_measure_together, stack, runs, {name: _join(pairs) for name, pairs in sets.items()})


@torch.no_grad()
def _measure_together(stack: Stack, runs: list[Run], watched: dict, active: list[int]) -> list[dict[str, float]]:
    columns = {"weight_norm": torch.stack([w.square().sum(dim=(1, 2)) for w, _ in stack.layers]).sum(0).sqrt()[active]}
    for name, (x, y) in watched.items():
        if len(active) < len(runs):
            x, y = x[active], y[active]
        outputs = stack.logits(x, active, training=False)
        if runs[0].classes:
            top, answer = outputs.max(dim=1)
            columns[f"{name}_loss"] = F.cross_entropy(outputs, y.long(), reduction="none").mean(dim=1)
            columns[f"{name}_accuracy"] = (answer == y).double().where(top.isfinite(), torch.nan).mean(dim=1)
        else:
            centre, spread = torch.tensor([[runs[i].centre, runs[i].spread] for i in active]).split(1, dim=1)
            columns[f"{name}_loss"] = (centre + spread * outputs[:, 0] - y).square().mean(dim=1)
    return [dict(zip(columns, row, strict=True)) for row in torch.stack(list(columns.values()), dim=1).tolist()]
