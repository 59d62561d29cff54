"""Repeats a run from the playground, and accounts for any difference from the scores that the page showed."""

import textwrap
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from playground import Playground

NUDGED_RUNS, MOST_SECONDS = 30, 30
WHY = """Both are right. Your processor and the browser round the last digit of a sum differently, and a long run can
double such a difference again and again. To show how far that goes, here is the same run {} more times, with its first
weights changed in the fifteenth digit."""


def repeat(experiment: Callable[[Playground], None], settings: dict[str, Any], on_the_page: str) -> Playground:
    """Print the run's scores. If the page's were others, print those too, with the range that rounding alone gives."""
    experiment(play := Playground(settings))
    play.report()
    if not on_the_page or on_the_page == play.summary():
        return play
    print(f"\nThe page showed:\n{on_the_page}\n", flush=True)
    plays, deadline = [play], time.monotonic() + MOST_SECONDS
    while len(plays) < 3 or (len(plays) <= NUDGED_RUNS and time.monotonic() < deadline):
        plays.append(nudged := Playground(settings))
        for learner in nudged.learners.values():
            weights = learner.net.parameters
            weights *= 1 + 1e-15 * np.random.default_rng(len(plays)).standard_normal(len(weights))
        experiment(nudged)
    print(textwrap.fill(WHY.format(len(plays) - 1), 100))
    for side in "ab":
        ranges = []
        for name, words in [("train_accuracy", "training"), ("val_accuracy", "validation")]:
            scores = [each.scores(side)[name] for each in plays]
            ranges.append(f"{min(scores):.1%} to {max(scores):.1%} {words}")
        print(f"{side.upper()}: accuracy {', '.join(ranges)}")
    return play
