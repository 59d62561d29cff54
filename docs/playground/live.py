"""What the page calls in the browser: keep one playground going, and describe it in arrays for JavaScript to draw."""

import ast
import base64
import importlib
import inspect
import time
from typing import Any

import numpy as np
import playground

DRAWN_WIDTH = 8  # wider networks are shown as a histogram
GRID, FINE_GRID, UNIT_GRID = 40, 110, 20  # places along a side: of a moving map, a still one and a unit's square
BINS = np.linspace(-4, 1, 41)  # log10 of a weight's size

current: "Session"


class Session:
    """One run, from epoch zero until the next reset."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self.play = playground.Playground(settings)
        self.first = settings
        self.changes: dict[int, list[dict[str, Any]]] = {}  # by epoch
        self.reach = 1.12 * max(np.abs(self.play.points).max(), np.quantile(np.abs(self.play.val_points), 0.99))
        self.sent = 0  # losses already handed over
        self.frame_seconds = 0.0

    def grid(self, size: int) -> np.ndarray:
        """The features at `size` by `size` places in the window, row by row from the top left."""
        line = np.linspace(-self.reach, self.reach, size)
        return self.play.features(np.column_stack([np.tile(line, size), np.repeat(line[::-1], size)]))

    def frame(self, size: int) -> dict[str, Any]:
        began, play, grid = time.perf_counter(), self.play, self.grid(size)
        with np.errstate(all="ignore"):
            frame = {
                "epoch": play.epoch,
                "since": self.sent,
                "reach": float(self.reach),
                "points": _flat(np.column_stack([play.points, play.train[1], play.flipped])),
                "validation": _flat(np.column_stack([play.val_points, play.val[1]])),
                **{side: self.side(side, grid) for side in "ab"},
            }
        self.sent, self.frame_seconds = play.epoch + 1, time.perf_counter() - began
        return frame

    def side(self, side: str, grid: np.ndarray) -> dict[str, Any]:
        learner = self.play.learners[side]
        net, (x, y), flipped = learner.net, self.play.train, self.play.flipped
        sizes = np.abs(net.parameters[: net.weight_count])
        scores = self.play.scores(side)
        view = {
            # As text, so that the page rounds as `Playground.summary` does.
            "scores": {
                name: f"{score:.1%}" if "accuracy" in name else f"{score:.3f}" for name, score in scores.items()
            },
            "state": learner.state,
            "best_epoch": learner.best_epoch,
            "train": _flat(learner.train_loss[self.sent :]),
            "val": _flat(learner.val_loss[self.sent :]),
            "memorised": int(np.sum((net.forward(x[flipped]) > 0) == y[flipped])),
            "flipped": int(flipped.sum()),
            "logits": _flat(net.forward(grid)),
            "sizes": net.sizes,
            "weight_count": net.weight_count,
            "norm": net.weight_norm(),
            "small": float(np.mean(sizes < 0.01)),
        }
        if max(net.sizes) > DRAWN_WIDTH:
            logs = np.clip(np.nan_to_num(np.log10(sizes), nan=BINS[-1]), BINS[0], BINS[-1])
            return view | {"histogram": _flat(np.histogram(logs, BINS)[0])}
        inputs = self.grid(UNIT_GRID)
        output = np.tanh(net.forward(inputs) / 2)[:, None]
        units = [[_flat(unit) for unit in layer.T] for layer in [inputs, *net.hidden, output]]
        return view | {"weights": [_flat(w) for w in net.weights], "units": units}

    def state(self) -> dict[str, Any]:
        """What `resume` needs, for a run with Adam that uses no dropout, batches or patience."""
        state: dict[str, Any] = {"epoch": self.play.epoch}
        for side, learner in self.play.learners.items():
            arrays = np.stack([learner.net.parameters, learner.optimiser.mean, learner.optimiser.square])
            state[side] = base64.b64encode(arrays.astype("<f8").tobytes()).decode()
        return state


def _flat(values: Any) -> np.ndarray:
    return np.asarray(values, np.float32).ravel()  # arrives as a Float32Array


def start(settings: dict[str, Any]) -> dict[str, Any]:
    """Begin at epoch zero."""
    global current
    current = Session(settings)
    return current.frame(GRID)


def resume(settings: dict[str, Any], epoch: int, state: dict[str, Any] | None) -> None:
    """Take over a recorded run at `epoch`, from its state at that epoch or an earlier one."""
    global current
    current = Session(settings)
    play = current.play
    if state:
        play.epoch = state["epoch"]
        for side, learner in play.learners.items():
            parameters, mean, square = np.frombuffer(base64.b64decode(state[side]), "<f8").reshape(3, -1)
            learner.net.parameters[:] = parameters
            learner.optimiser.mean, learner.optimiser.square, learner.optimiser.steps = mean, square, play.epoch
            learner.train_loss, learner.val_loss = ([np.nan] * (play.epoch + 1) for _ in range(2))  # the page has them
    play.run(epoch - play.epoch)
    current.sent = epoch + 1


def change(settings: dict[str, Any]) -> dict[str, Any]:
    """Change settings in the middle of the run."""
    current.play.change(settings)
    current.changes.setdefault(current.play.epoch, []).append(settings)
    return current.frame(GRID)


def advance(epochs: int) -> dict[str, Any]:
    """Train for up to `epochs`, but come back in time for the next picture. Slow pictures come less often."""
    deadline = time.perf_counter() + min(max(0.04, 4 * current.frame_seconds), 0.4)
    for _ in range(epochs):
        current.play.run(1)
        if time.perf_counter() > deadline or all(each.state != "training" for each in current.play.learners.values()):
            break
    return current.frame(GRID)


def sharpen() -> dict[str, Any]:
    """A finer picture, for when nothing is moving."""
    seconds, frame = current.frame_seconds, current.frame(FINE_GRID)
    current.frame_seconds = seconds
    return frame


def script() -> str:
    """A program that needs only NumPy and repeats this run, with every change at the epoch when it was made.

    If training has not begun, the program runs it to the end.
    """
    play, steps, epoch = current.play, ["def experiment(play):"], 0
    for at, changes in current.changes.items():
        steps += [f"play.run({at - epoch})"] * (at > epoch)
        merged = {name: value for settings in changes for name, value in settings.items()}
        steps.append(f"play.change({merged!r})")
        epoch = at
    steps.append(f"play.run({play.epoch - epoch if play.epoch else ''})")
    ending = f'SETTINGS = {current.first!r}\nON_THE_PAGE = """{play.summary() if play.epoch else ""}"""\n'
    ending += "play = repeat(experiment, SETTINGS, ON_THE_PAGE)"
    head = "# A run from the playground of Overfitting, Measured. It needs only NumPy. Your settings are at the end."
    return "\n\n\n".join([head, *_sources("repeating", {}).values(), "\n    ".join(steps), ending]) + "\n"


def _sources(module: str, found: dict[str, str]) -> dict[str, str]:
    """The source of a module, after that of the course's modules that it imports, and without those imports."""
    text = source = inspect.getsource(importlib.import_module(module))
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(("lessonkit", "playground")):
            _sources(node.module, found)
            text = text.replace(f"{ast.get_source_segment(source, node)}\n", "")
    found.setdefault(module, text.strip())
    return found
