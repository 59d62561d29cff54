"""One ordinary loop, on ten models in turn and on `Together`: `python -m benchmarks.together`.

The two take turns, so that both meet the same machine. Time is CPU time on one thread, and the median of five.
"""

import time
from collections.abc import Callable
from statistics import median

import torch
from torch import nn

from lessonkit.ml.together import Together


def convolutional() -> nn.Module:
    first, second = nn.Conv2d(1, 6, 3, 2), nn.Conv2d(6, 12, 3, 2)
    stages = first, nn.BatchNorm2d(6), nn.ReLU(), second, nn.BatchNorm2d(12), nn.ReLU()
    return nn.Sequential(nn.Unflatten(1, (1, 16, 16)), *stages, nn.Flatten(), nn.Linear(108, 10))


def transformer() -> nn.Module:
    block = nn.TransformerEncoderLayer(32, 2, 64, dropout=0, batch_first=True)
    return nn.Sequential(nn.Unflatten(1, (8, 32)), block, nn.Flatten(), nn.Linear(256, 10))


def dense(width: int) -> nn.Module:
    return nn.Sequential(nn.Linear(256, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 10))


DESIGNS: dict[str, Callable[[], nn.Module]] = {
    "Convolutional": convolutional,
    "Transformer": transformer,
    "Dense, 32 units": lambda: dense(32),
    "Dense, 512 units": lambda: dense(512),
}


def seconds(model: nn.Module, rows: int) -> float:
    x, y = torch.randn(rows, 256), torch.randint(10, [rows])
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    start = time.process_time()
    for _ in range(20):
        optimiser.zero_grad()
        nn.functional.cross_entropy(model(x), y).backward()
        optimiser.step()
    return time.process_time() - start


def main() -> None:
    torch.set_num_threads(1)
    for name, build in DESIGNS.items():
        ratios = []
        for _ in range(5):
            in_turn = sum(seconds(build(), 32) for _ in range(10))
            ratios.append(in_turn / seconds(Together(build() for _ in range(10)), 320))
        print(f"{name:18}{median(ratios):5.1f} times as fast", flush=True)


if __name__ == "__main__":
    main()
