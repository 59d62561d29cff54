"""`diagnose` on logs of three sizes, beside pandas only reading them: `python -m benchmarks.diagnosing`."""

import json
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from lessonkit.ml.logs import diagnose


def main() -> None:
    for rows in (100, 100_000, 1_000_000):
        steps, noise = np.arange(rows), np.random.default_rng(0).normal(0, 0.01, (2, rows))
        loss = 0.2 + np.exp(-8 * steps / rows) + noise
        log = pd.DataFrame({"step": steps, "loss": loss[0], "val_loss": loss[1] + steps / rows}).round(5)
        forms = {"CSV": (log.to_csv(index=False), pd.read_csv), "JSON": (json.dumps(log.to_dict("list")), pd.read_json)}
        for form, (text, peer) in forms.items():
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, "log")).write_text(text)
                ours, theirs = (
                    min(timeit.repeat(partial(read, path), number=1, repeat=2)) for read in (diagnose, peer)
                )
            print(f"{rows:,} rows of {form}, {len(text) / 1e6:.3f} MB: diagnose {ours:.3f} s, pandas {theirs:.3f} s")


if __name__ == "__main__":
    main()
