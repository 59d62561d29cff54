"""What the playground offers: the values of each control, and the presets. The page hands both to JavaScript."""

import json
from typing import Any

from playground import DEFAULTS, FEATURES

from lessonkit.ml.network import ACTIVATIONS
from lessonkit.ml.shapes import NOISE, SHAPES, make_shape

# A number's list holds the stops of its slider. A link may give any value from the least to the greatest, so a
# range may grow but never shrink.
STRENGTHS = [0, 0.0001, 0.0003, 0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.03, 0.1, 0.3, 1]
REGULARISERS: dict[str, list] = {
    "l1": STRENGTHS,
    "decay": STRENGTHS,
    "dropout": [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
    "patience": [0, 1, 3, 5, 10, 20, 50, 100, 200, 500],
}
CHOICES: dict[str, list] = {
    "shape": list(SHAPES),
    "noise": [0, 0.04, 0.08, 0.1, 0.12, 0.18, 0.25, 0.35, 0.45, 0.6, 0.8, 1, 1.5],
    "size": [10, 20, 40, 60, 80, 120, 160, 200, 250, 300, 400, 500],
    "flips": [0, 5, 10, 15, 20, 25, 30, 40, 50],
    "seed": [0, 999_999],
    "features": list(FEATURES),
    "depth": [0, 1, 2, 3, 4, 5, 6],
    "width": [1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64],
    "activation": list(ACTIVATIONS),
    "optimiser": ["sgd", "adam"],
    "lr": [0.00001, 0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100],
    "batch": [1, 2, 5, 10, 20, 50, 100, 250, 0],
    "epochs": [10, 50, 100, 200, 300, 500, 800, 1000, 2000, 5000, 10_000],
    **{f"{side}.{name}": stops for side in "ab" for name, stops in REGULARISERS.items()},
}

FLIPPED = {"flips": 15, "epochs": 800}
LINE = {"size": 200, "depth": 0, "optimiser": "sgd", "lr": 0.1, "epochs": 200}
CIRCLES = {"shape": "circles", "noise": 0.08}
XOR = {"shape": "xor", "noise": 0.25, "size": 200, "depth": 2, "width": 8, "epochs": 200}
DESCENT = XOR | {"activation": "relu", "optimiser": "sgd"}
BLOBS = {"shape": "blobs", "noise": 0.45}

# The first is what the playground opens on.
PRESETS: dict[str, dict[str, Any]] = {
    "Memorising, and weight decay": FLIPPED | {"b.decay": 0.01},
    "Early stopping": FLIPPED | {"b.patience": 100},
    "Dropout": FLIPPED | {"b.dropout": 0.5},
    "L1 against L2": BLOBS | {"size": 200, "width": 8, "epochs": 500, "a.l1": 0.01, "b.decay": 0.01},
    "A line is enough": LINE | BLOBS,
    "Noise sets a ceiling": LINE | BLOBS | {"noise": 1.5},
    "Learning the noise": BLOBS | {"noise": 1.5, "size": 200},
    "A line is not enough": LINE | CIRCLES,
    "Better features": LINE | CIRCLES | {"features": ["xx", "yy"], "lr": 1},
    "Two hidden units": CIRCLES | {"size": 200, "depth": 1, "width": 2, "lr": 0.03, "epochs": 300},
    "Six hidden units": CIRCLES | {"size": 200, "depth": 1, "width": 6, "lr": 0.03, "epochs": 300},
    "Spirals": {"shape": "spirals", "noise": 0.04, "size": 250, "depth": 2, "width": 8, "lr": 0.03, "epochs": 800},
    "No activation": XOR | {"activation": "linear"},
    "ReLU": XOR | {"activation": "relu"},
    "A tiny learning rate": DESCENT | {"lr": 0.0001},
    "A good learning rate": DESCENT | {"lr": 0.1},
    "A huge learning rate": DESCENT | {"lr": 100},
}


def as_html() -> str:
    """All of this, and a thumbnail of each shape, as the JSON element that `main.js` reads."""
    thumbnails = {}
    for name in SHAPES:
        x, y = make_shape(name, seed=0, size=90, noise=NOISE[name] / 2)
        thumbnails[name] = [
            [*point, label] for point, label in zip((x / abs(x).max()).round(2).tolist(), y.tolist(), strict=True)
        ]
    menu = {"defaults": DEFAULTS, "choices": CHOICES, "presets": PRESETS, "noise": NOISE, "thumbnails": thumbnails}
    return f'<script type="application/json" id="pg-menu">{json.dumps(menu)}</script>'
