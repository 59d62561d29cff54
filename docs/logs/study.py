"""Real training runs, each with one thing arranged to be wrong with it, and the log that it leaves."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import make_friedman1, make_hastie_10_2
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from torch import nn
from torch.nn import functional as F

from lessonkit.ml.logs import diagnose

# Each cause, and the verdict that is right for it
CAUSES = {
    "Few rows, false labels": "turned",
    "Stopped too soon": "improving",
    "Trained to the end": "plateau",
    "High rate, noisy scoring": "unstable",
    "A bug": "broken",
}
BUGS = ["a NaN among the inputs", "the loss has the wrong sign", "the optimiser never steps"]


@dataclass(frozen=True)
class Network:
    build: Callable[[], nn.Module]
    data: Callable[..., tuple[np.ndarray, ...]]
    rate: float  # a sound one, for AdamW

    def log(self, cause: str, seed: int, faster: float = 1) -> pd.DataFrame:
        rng, shape = np.random.default_rng(seed), CAUSES[cause]
        rows, batch_size = {"turned": (128, 64), "unstable": (640, 32)}.get(shape, (640, 64))
        epochs = int(
            rng.integers(*{"turned": (50, 90), "improving": (6, 14), "unstable": (15, 25)}.get(shape, (25, 40)))
        )
        rate = self.rate * faster * {"improving": 0.1, "unstable": 3}.get(shape, 1)
        bug = BUGS[seed % len(BUGS)] if shape == "broken" else None
        x, y, x_val, y_val = (torch.tensor(part) for part in self.data(seed=seed, train=rows)[:4])
        x, x_val, y_val = x.float(), x_val[:300].float(), y_val[:300]
        if shape == "turned":
            y[: rows // 3] = y[: rows // 3].roll(1, 0).flip(0)  # a third of the rows swap labels

        torch.manual_seed(seed)
        model, lines = self.build(), []
        decay = 1 / (rate * epochs * rows / batch_size) if shape == "plateau" else 0
        optimiser = torch.optim.AdamW(model.parameters(), rate, weight_decay=decay, fused=True)
        for epoch in range(1, epochs + 1):
            if shape == "plateau":
                optimiser.param_groups[0]["lr"] = rate * (1 + np.cos(np.pi * epoch / (epochs + 1))) / 2
            if bug == BUGS[0] and epoch == epochs // 2:
                x[0, 0] = torch.nan
            model.train()
            losses = []
            for batch in torch.randperm(rows).split(batch_size):
                loss = loss_of(model(x[batch]), y[batch])
                optimiser.zero_grad()
                (-loss if bug == BUGS[1] else loss).backward()
                if bug != BUGS[2]:
                    optimiser.step()
                losses.append(loss.item())
            scored = torch.randperm(len(y_val))[:32] if shape == "unstable" else slice(None)  # one shuffled batch
            with torch.no_grad():
                outputs = model.eval()(x_val[scored])
            lines.append({"epoch": epoch, "loss": np.mean(losses), "val_loss": loss_of(outputs, y_val[scored]).item()})
            if not y.is_floating_point():
                lines[-1]["val_accuracy"] = (outputs.argmax(dim=1) == y_val[scored]).float().mean().item()
        return pd.DataFrame(lines)


def loss_of(outputs: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    return F.mse_loss(outputs[:, 0], y.float()) if y.is_floating_point() else F.cross_entropy(outputs, y)


class Trees:
    """Gradient boosting. It has no loop to get wrong, and a high rate makes it overfit, so it has three causes."""

    def log(self, cause: str, seed: int) -> pd.DataFrame | None:
        settings = {"turned": (200, 150, 0.3), "improving": (600, 25, 0.1), "plateau": (600, 300, 0.4)}
        if (shape := CAUSES[cause]) not in settings:
            return None
        rows, rounds, rate = settings[shape]
        x, y = make_hastie_10_2(rows + 600, random_state=seed)
        x = x + np.random.default_rng(seed).normal(0, 0.3, x.shape)
        if shape == "turned":
            y[: rows // 3] = np.roll(y[: rows // 3], 1)
        depth = 1 if shape == "plateau" else 3
        model = GradientBoostingClassifier(n_estimators=rounds, learning_rate=rate, max_depth=depth, max_features=3)
        model.set_params(random_state=seed).fit(x[:rows], y[:rows])
        margins = np.array(list(model.staged_decision_function(x[rows:])))[..., 0] * y[rows:]
        validation = np.logaddexp(0, -margins).mean(axis=1)
        return pd.DataFrame({"round": range(1, rounds + 1), "loss": model.train_score_ / 2, "val_loss": validation})


class RegressionTrees:
    def log(self, cause: str, seed: int) -> pd.DataFrame | None:
        settings = {"turned": (200, 150, 0.2, 4), "improving": (600, 25, 0.1, 2), "plateau": (600, 300, 0.2, 2)}
        if (shape := CAUSES[cause]) not in settings:
            return None
        rows, rounds, rate, depth = settings[shape]
        x, y = make_friedman1(rows + 600, noise=1, random_state=seed)
        if shape == "turned":
            y[: rows // 3] = np.roll(y[: rows // 3], 1)
        model = GradientBoostingRegressor(n_estimators=rounds, learning_rate=rate, max_depth=depth, max_features=3)
        model.set_params(random_state=seed).fit(x[:rows], y[:rows])
        validation = [np.mean((guess - y[rows:]) ** 2) for guess in model.staged_predict(x[rows:])]
        return pd.DataFrame({"round": range(1, rounds + 1), "loss": model.train_score_, "val_loss": validation})


def save(log: pd.DataFrame, path: Path) -> Path:
    log.to_csv(path, index=False, na_rep="nan", float_format="%.6g")
    return path


def verdict(log: pd.DataFrame) -> str:
    with tempfile.TemporaryDirectory() as folder:
        return diagnose(save(log, Path(folder, "log.csv"))).shape


def trial(models: dict[str, Network | Trees | RegressionTrees], seeds: list[int]) -> pd.DataFrame:
    """One row for each run. None is left out."""
    runs = [(name, cause, seed) for name in models for cause in CAUSES for seed in seeds]
    rows = [
        {"model": name, "cause": cause, "truth": CAUSES[cause], "verdict": verdict(log), "log": log}
        for name, cause, seed in runs
        if (log := models[name].log(cause, seed)) is not None
    ]
    return pd.DataFrame(rows)
