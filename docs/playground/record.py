"""Records the opening run as the page is built, so that it can play while Python is still on its way to the reader.

`recording.js` plays `pictures.bin`. `live.resume` carries on from one of the saved states.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import live
import numpy as np
from playground import DEFAULTS

FOLDER = Path(__file__).with_name("opening")
STEPS = 16  # to a unit of asinh(logit): fine near the boundary, and coarse where the shading is full
STATE_EVERY = 100  # epochs. Over so few, a browser's rounding makes no difference that shows.


def record(preset: dict[str, Any]) -> None:
    FOLDER.mkdir(exist_ok=True)
    settings = DEFAULTS | preset
    session, frames = live.Session(settings), []
    before = dict.fromkeys("ab", np.zeros(live.GRID**2))
    for epoch in [*range(0, 20, 4), *range(20, settings["epochs"] + 1, 10)]:
        session.play.run(epoch - session.play.epoch)
        frames.append(frame := session.frame(live.GRID))
        for side in "ab":
            steps = np.round(STEPS * np.arcsinh(frame[side]["logits"]))
            frame[side]["logits"], before[side] = (steps - before[side]).astype(int), steps  # changes compress best
        if epoch and epoch % STATE_EVERY == 0:
            (FOLDER / f"state-{epoch}.json").write_text(json.dumps(session.state()))
    fixed = {name: frames[0][name] for name in ("reach", "points", "validation")}
    frames = [{name: part for name, part in frame.items() if name not in fixed} for frame in frames]
    whole = {"steps": STEPS, "stateEvery": STATE_EVERY, "fixed": fixed, "frames": frames}
    text = json.dumps(whole, separators=(",", ":"), default=_plain)
    (FOLDER / "pictures.bin").write_bytes(zlib.compress(text.encode(), 9))


def _plain(array: np.ndarray) -> list:
    return (array if array.dtype.kind == "i" else array.astype(float).round(4)).tolist()
