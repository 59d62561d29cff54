"""Several small models of your own as one module, so that one pass of your own loop trains them all."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import prod
from typing import Any

import torch
from torch import nn
from torch.func import functional_call, vmap
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

Layers = Sequence[Any]  # the same layer of each model


class Together(nn.ModuleList):
    """Models of one design, side by side. A small model spends its time in overheads, and these share them.

    A batch holds the first model's rows, then as many for the second, and so on. Given the mean loss over all of
    those rows, each model gets the gradient of the mean over its own. Each keeps its own parameters, so optimisers,
    schedules and penalties that add over the parameters work as usual. Clipping by the norm does not: it would mix
    the models. Dropout draws other masks than it would for a model alone. The models may differ only in their
    parameters and buffers, and every layer must suit `torch.vmap`, which an LSTM does not.
    """

    def __init__(self, models: Iterable[nn.Module]) -> None:
        super().__init__(models)
        if len({repr(model) for model in self}) != 1:
            raise ValueError("Together needs one or more models, all with the same layers and settings")
        if any(layer._forward_hooks or layer._forward_pre_hooks or layer._backward_hooks for layer in self.modules()):
            raise ValueError("Together would pass over these models' hooks, so train them one by one")

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if len(x) % len(self):
            raise ValueError(f"{len(x)} rows cannot be shared equally among {len(self)} models")
        outputs = _through(list(self), x.unflatten(0, (len(self), -1))).flatten(0, 1)
        if outputs.requires_grad:
            outputs.register_hook(lambda gradient: gradient * len(self))
        return outputs


def _through(layers: Layers, h: torch.Tensor) -> torch.Tensor:
    """Pass values of shape (models, rows, ...) through one layer of each model."""
    usual, way = _QUICKER.get(type(layers[0]), (lambda layer: False, _any_layer))
    return way(layers, h) if usual(layers[0]) else _any_layer(layers, h)


def _any_layer(layers: Layers, h: torch.Tensor) -> torch.Tensor:
    states = [dict(layer.named_parameters()) | dict(layer.named_buffers()) for layer in layers]
    stacked = {name: torch.stack([state[name] for state in states]) for name in states[0]}
    with sdpa_kernel(SDPBackend.MATH):  # vmap would take the fused kernel one model at a time
        h = vmap(lambda state, x: functional_call(layers[0], state, x), randomness="different")(stacked, h)
    for name, _ in layers[0].named_buffers():
        _hand_back(stacked[name], [state[name] for state in states])
    return h


def _in_turn(layers: Layers, h: torch.Tensor) -> torch.Tensor:
    for step in zip(*layers, strict=True):
        h = _through(step, h)
    return h


def _dense(layers: Layers, h: torch.Tensor) -> torch.Tensor:
    weights, biases = _stacked(layers, "weight"), _stacked(layers, "bias")
    outputs = torch.baddbmm(biases[:, :, None], weights, h.flatten(1, -2).mT)
    return outputs.mT.unflatten(1, h.shape[1:-1])


def _convolve(layers: Layers, h: torch.Tensor) -> torch.Tensor:
    """Gather every window, and multiply. The rows lie last in memory, so that each copy is of a long run of values."""
    (models, rows, channels, *size), layer = h.shape, layers[0]
    places, shape = _windows(tuple(size), layer.kernel_size, layer.stride, layer.padding, h.device)
    h = h.movedim(1, -1).reshape(models * channels, -1, rows)
    h = torch.cat([h.new_zeros(len(h), 1, rows), h], dim=1)
    windows = h.index_select(1, places).view(models, -1, prod(shape) * rows)
    outputs = torch.baddbmm(_stacked(layers, "bias")[:, :, None], _stacked(layers, "weight").flatten(2), windows)
    return outputs.view(models, -1, *shape, rows).movedim(-1, 1)


@cache
def _windows(size: tuple, kernel: tuple, stride: tuple, padding: tuple, device: torch.device) -> tuple:
    """The place that each weight reads for each output, and the outputs' shape. Place 0 stands for the padding."""
    places = torch.arange(1, prod(size) + 1, device=device).view(size)
    places = F.pad(places, [width for width in reversed(padding) for _ in range(2)])
    for axis in range(len(size)):
        places = places.unfold(axis, kernel[axis], stride[axis])
    shape = places.shape[: len(size)]
    return places.reshape(prod(shape), -1).T.flatten(), shape


def _normalise(layers: Layers, h: torch.Tensor) -> torch.Tensor:
    """One batch normalisation over the channels of all the models."""
    layer, h = layers[0], h.movedim(1, -1)
    names = "running_mean", "running_var", "weight", "bias"
    mean, variance, weight, bias = (_stacked(layers, name).flatten() for name in names)
    channels = h.reshape(1, len(mean), -1)
    outputs = F.batch_norm(channels, mean, variance, weight, bias, layer.training, layer.momentum, layer.eps)
    if layer.training:
        _hand_back(mean, [each.running_mean for each in layers])
        _hand_back(variance, [each.running_var for each in layers])
        torch._foreach_add_([each.num_batches_tracked for each in layers], 1)
    return outputs.view(h.shape).movedim(-1, 1)


def _stacked(layers: Layers, name: str) -> torch.Tensor:
    return torch.stack([getattr(layer, name) for layer in layers])


def _hand_back(stacked: torch.Tensor, buffers: list[torch.Tensor]) -> None:
    torch._foreach_copy_(buffers, stacked.view(len(buffers), *buffers[0].shape).unbind())


def _usual_convolution(layer: Any) -> bool:
    plain = layer.groups == 1 and set(layer.dilation) == {1} and layer.padding_mode == "zeros"
    return plain and layer.bias is not None and not isinstance(layer.padding, str)


def _usual_normalisation(layer: Any) -> bool:
    return layer.track_running_stats and layer.bias is not None and layer.momentum is not None


# For common layers: whether one has the usual settings, and a way through that is then quicker than vmap's.
_QUICKER: dict[type, tuple[Callable[[Any], bool], Callable[[Layers, torch.Tensor], torch.Tensor]]] = {
    nn.Sequential: (lambda layer: True, _in_turn),
    nn.Linear: (lambda layer: layer.bias is not None, _dense),
    **dict.fromkeys([nn.Conv1d, nn.Conv2d], (_usual_convolution, _convolve)),
    **dict.fromkeys([nn.BatchNorm1d, nn.BatchNorm2d], (_usual_normalisation, _normalise)),
    **dict.fromkeys([nn.ReLU, nn.Dropout], (lambda layer: True, lambda layers, h: layers[0](h))),
}
