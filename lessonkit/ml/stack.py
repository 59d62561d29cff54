"""Many classifiers of one shape, stacked so that one matrix product serves them all.

Their gradients are worked out by hand, as in lesson 2: for such small models, autograd's bookkeeping is dear.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from lessonkit.ml.classifier import ROWS
from lessonkit.ml.runs import Run

Layer = tuple[torch.Tensor, torch.Tensor]  # weights (runs, units, inputs) and biases (runs, units, 1)

_aten = torch.ops.aten
_ADAM: dict = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0, "amsgrad": False, "maximize": False}

# Each activation, in place, and how blame passes back through it, given its output.
ACTIVATIONS: dict[str, tuple[Callable, Callable]] = {
    "relu": (torch.relu_, lambda blame, h: _aten.threshold_backward.grad_input(blame, h, 0, grad_input=blame)),
    "tanh": (  # PyTorch's sigmoid is several times as fast as its tanh
        lambda z: z.add_(z).sigmoid_().sub_(0.5).mul_(2),
        lambda blame, h: _aten.tanh_backward.grad_input(blame, h, grad_input=blame),
    ),
    "sigmoid": (torch.sigmoid_, lambda blame, h: _aten.sigmoid_backward.grad_input(blame, h, grad_input=blame)),
    "linear": (lambda z: z, lambda blame, h: blame),
}


class Stack:
    """The models of several runs as one. They share their memory with it, so training the stack trains them.

    Each run has its own rate of dropout, its own smoothing and its own penalties.
    """

    def __init__(self, runs: list[Run]) -> None:
        self.recipe, self.classes = runs[0].recipe, runs[0].classes
        self.dropout = np.array([[run.recipe.dropout] for run in runs], np.float32)
        self.l1, self.decay, self.smoothing = (_strengths(runs, name) for name in ("l1", "decay", "smoothing"))
        self.rngs = [np.random.SFC64(run.seed) for run in runs]  # a run's dropout does not depend on its neighbours
        models = [[layer for layer in run.model.modules() if isinstance(layer, nn.Linear)] for run in runs]
        self.parameters = torch.empty(len(runs) * sum(p.numel() for p in runs[0].model.parameters()))
        self.slopes, self.steps = torch.zeros_like(self.parameters), torch.zeros(())
        if self.recipe.optimiser != "sgd":
            self.mean, self.square = torch.zeros_like(self.parameters), torch.zeros_like(self.parameters)
        self.layers = _as_layers(self.parameters, len(runs), models[0])
        self.gradients = _as_layers(self.slopes, len(runs), models[0])
        for i, model in enumerate(models):
            for layer, (w, b) in zip(model, self.layers, strict=True):
                layer.weight.data, layer.bias.data = w[i].copy_(layer.weight.data), b[i, :, 0].copy_(layer.bias.data)

    def logits(self, x: torch.Tensor, active: list[int], training: bool) -> torch.Tensor:
        """From inputs of shape (active runs, features, rows) to logits of shape (active runs, classes, rows)."""
        return self._forward(self._layers_of(active), x, active, training)[0]

    def find_gradients(self, x: torch.Tensor, targets: torch.Tensor, active: list[int]) -> None:
        """Give each model the gradient of its own mean loss on this batch."""
        if self.smoothing is not None:
            targets = targets + self.smoothing[active] * (1 / self.classes - targets)
        layers = self._layers_of(active)
        _, pass_back = ACTIVATIONS[self.recipe.activation]
        found = self.gradients if layers is self.layers else [(w.clone(), b.clone()) for w, b in layers]
        for start in range(0, x.shape[2], ROWS):
            piece, wanted = x[:, :, start : start + ROWS], targets[:, :, start : start + ROWS]
            outputs, inputs, hidden, masks = self._forward(layers, piece, active, training=True)
            # The cross-entropy's slope is the error in the probabilities, and a squared error's is twice the error.
            blame = outputs.softmax(dim=1) if self.classes else outputs
            blame.sub_(wanted).mul_((1 if self.classes else 2) / x.shape[2])
            for i in reversed(range(len(layers))):
                if start:
                    found[i][0].baddbmm_(blame, inputs[i].mT)
                    found[i][1].add_(blame.sum(dim=2, keepdim=True))
                else:
                    torch.bmm(blame, inputs[i].mT, out=found[i][0])
                    torch.sum(blame, dim=2, keepdim=True, out=found[i][1])
                if i:
                    blame = pass_back(torch.bmm(layers[i][0].mT, blame), hidden[i - 1])
                    blame = blame.mul_(masks[i - 1]) if masks else blame
        if found is not self.gradients:
            for (w, b), (some_w, some_b) in zip(self.gradients, found, strict=True):
                w.zero_()[active], b.zero_()[active] = some_w, some_b

    def step(self, lr: float) -> None:
        """One step of the optimiser. For a small stack, `torch.optim`'s wrappers cost more than its kernel."""
        self._penalise(lr)
        if self.recipe.optimiser == "sgd":
            self.parameters.add_(self.slopes, alpha=-lr)
            return
        tensors: tuple = [self.parameters], [self.slopes], [self.mean], [self.square], [], [self.steps.add_(1)]
        torch._fused_adam_(*tensors, lr=lr, **_ADAM)

    def _penalise(self, lr: float) -> None:
        """Apply each run's L1 and decay, as its own optimiser would just before a step."""
        for (w, _), (gradient, _) in zip(self.layers, self.gradients, strict=True):
            if self.l1 is not None:
                gradient.addcmul_(w.sign(), self.l1)
            if self.decay is not None and self.recipe.optimiser == "adamw":
                w.mul_(1 - lr * self.decay)
            elif self.decay is not None:
                gradient.addcmul_(w, self.decay)

    def _layers_of(self, active: list[int]) -> list[Layer]:
        return self.layers if len(active) == len(self.rngs) else [(w[active], b[active]) for w, b in self.layers]

    def _forward(self, layers: list[Layer], x: torch.Tensor, active: list[int], training: bool) -> tuple:
        """The logits, each layer's inputs, each hidden layer's outputs, and dropout's masks."""
        activate, _ = ACTIVATIONS[self.recipe.activation]
        inputs, hidden, masks = [x], [], []
        for w, b in layers[:-1]:
            hidden.append(h := activate(torch.bmm(w, inputs[-1]).add_(b)))
            if training and self.recipe.dropout:
                masks.append(self._mask(active, h[0].numel()).view(h.shape))
            inputs.append(h * masks[-1] if masks else h)
        w, b = layers[-1]
        return torch.bmm(w, inputs[-1]).add_(b), inputs, hidden, masks

    def _mask(self, active: list[int], size: int) -> torch.Tensor:
        # Random numbers are most of dropout's cost, so cut each 64-bit draw into four.
        draws = np.array([self.rngs[i].random_raw(size // 4 + 1) for i in active]).view(np.uint16)[:, :size]
        rate = self.dropout[active]
        mask = (draws >= (rate * 2**16).astype(np.uint16)).astype(np.float32)
        mask *= 1 / (1 - rate)
        return torch.from_numpy(mask)


def _as_layers(flat: torch.Tensor, runs: int, like: list[nn.Linear]) -> list[Layer]:
    """Views of one flat tensor, which an optimiser can step through in one call."""
    shapes = [(runs, layer.out_features, width) for layer in like for width in (layer.in_features, 1)]
    pieces = flat.split([int(np.prod(shape)) for shape in shapes])
    views = [piece.view(shape) for piece, shape in zip(pieces, shapes, strict=True)]
    return list(zip(views[::2], views[1::2], strict=True))


def _strengths(runs: list[Run], setting: str) -> torch.Tensor | None:
    """One setting of every run, with shape (runs, 1, 1). None if it is off in them all."""
    values = [float(getattr(run.recipe, setting)) for run in runs]
    return torch.tensor(values).view(-1, 1, 1) if any(values) else None
