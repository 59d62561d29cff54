"""Which of a log's columns are the losses, the accuracies and the counters, going by the words in their names."""

import re
from dataclasses import dataclass

import numpy as np

from lessonkit.ml.logs.table import LogError, Table

SETS = {
    "validation": {"val", "valid", "validation", "validate", "eval", "evaluation", "dev", "holdout", "cv", "v"},
    "test": {"test", "testing"},
    "training": {"train", "training", "learn", "trn", "tr"},
}
LOSSES = {"loss", "losses", "logloss", "mlogloss", "nll", "cost", "crossentropy", "entropy", "ce", "bce", "multiclass"}
ERRORS = {"rmse", "mse", "mae", "rmsle", "mape", "l1", "l2", "error", "merror", "err", "perplexity", "ppl"}
ACCURACIES = {"acc", "accuracy", "accuracies", "accs"}
FILLERS = {"epoch", "avg", "average", "mean", "total", "metrics", "history", "log", "s", "set"}
SUMMARIES = {"best", "min", "max", "std", "scale", "weight"}  # of a loss, and not the loss
COUNTERS = {"epoch": {"epoch", "epochs"}, "step": {"step", "steps", "iter", "iteration", "iterations", "round"}}


class Ambiguous(LogError):
    """The names do not say which column is the validation loss. `choices` are the columns that hold numbers."""

    def __init__(self, question: str, choices: list[str]) -> None:
        super().__init__(question)
        self.choices = choices


@dataclass(frozen=True)
class Columns:
    """The columns that were taken. A loss with several is their sum. `doubt` is a question to put to the reader."""

    validation: tuple[str, ...]
    training: tuple[str, ...] = ()
    accuracy: str | None = None
    doubt: str = ""


@dataclass(frozen=True)
class Name:
    text: str
    set: str | None
    measure: str | None  # "loss", "error" or "accuracy"
    words: tuple[str, ...]  # all but the set's and fillers, so that a column and its partner have the same

    @classmethod
    def of(cls, text: str) -> "Name":
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower()
        spaced = re.sub(r"\b(val|valid|v|train|test)(?=loss|acc)", r"\1 ", spaced)
        words = re.findall(r"[^\W_]+", spaced)
        sets = [name for word in reversed(words) for name, spellings in SETS.items() if word in spellings]
        measures = {"accuracy": ACCURACIES, "loss": LOSSES, "error": ERRORS}
        measure = next((name for name, spellings in measures.items() if spellings & set(words)), None)
        others = FILLERS.union(*SETS.values())
        return cls(text, sets[0] if sets else None, measure, tuple(word for word in words if word not in others))


def counter(table: Table, kind: str) -> str | None:
    """The column that counts epochs, or steps."""
    found = [name for name in table.columns if re.split(r"[\W_]+", name.lower().strip("# "))[-1] in COUNTERS[kind]]
    found = [name for name in found if not Name.of(name).measure and not re.search("per|time|max", name.lower())]
    if kind == "epoch" and not found:  # an index that has no name
        found = [name for name in ("column 1", "Unnamed: 0") if name in table.columns and _counts(table.values(name))]
    return min(found, key=len, default=None)


def _counts(values: np.ndarray) -> bool:
    return len(values) > 1 and bool(np.isfinite(values).all() and (values % 1 == 0).all() and values[1] > values[0])


def measured(table: Table) -> list[str]:
    counters = counter(table, "epoch"), counter(table, "step")
    return [name for name in table.columns if name not in counters]


def choose(table: Table, validation: str | None, training: str | None) -> Columns:
    """Take the columns that are given, and find the rest."""
    names = [Name.of(text) for text in measured(table)]
    choices = [name.text for name in names]
    for given in (validation, training):
        if given and not set(_parts(given, choices)) <= set(choices):
            raise Ambiguous(f"it has no column of numbers named {given!r}", choices)
    if validation:
        losses = [Name.of(text) for text in _parts(validation, choices)]
        partners, doubt = _partners(losses, names), ""
    else:
        losses, partners, doubt = _find_losses(table, names)
    if training is not None:
        partners = [Name.of(text) for text in _parts(training, choices)] if training else []
    accuracies = [name for name in names if name.measure == "accuracy" and name.set == losses[0].set]
    if not any(name.set not in (None, "training") for name in names if name.measure == "accuracy"):
        # Where the training loss says that it is one, an accuracy that does not is the validation set's.
        accuracies = [n for n in names if n.measure == "accuracy" and not n.set and partners and partners[0].set]
    accuracy = _plainest(accuracies)[0].text if accuracies else None
    return Columns(tuple(name.text for name in losses), tuple(name.text for name in partners), accuracy, doubt)


def _parts(given: str, choices: list[str]) -> list[str]:
    return [given] if given in choices else given.split(" + ")


def _plainest(names: list[Name]) -> list[Name]:
    fewest = min((len(name.words) for name in names), default=0)
    return [name for name in names if len(name.words) == fewest]


def _partners(losses: list[Name], names: list[Name]) -> list[Name]:
    """The training columns that measure the same thing. For one loss, any training loss will do."""
    training = [name for name in names if name.set == "training" or (name.measure and not name.set)]
    training = [name for name in training if name not in losses]
    training.sort(key=lambda name: ("epoch" not in name.text.lower(), name.set is not None))
    twins = [next((name for name in training if name.words == loss.words), None) for loss in losses]
    if all(twins):
        return [twin for twin in twins if twin]
    alike = [name for name in training if name.measure == "loss" and not SUMMARIES & set(name.words)]
    return _plainest(alike)[:1] if len(losses) == 1 and losses[0].measure == "loss" else []


def _find_losses(table: Table, names: list[Name]) -> tuple[list[Name], list[Name], str]:
    usable = [name for name in names if not SUMMARIES & set(name.words)]
    curves = [name for name in usable if len(table.columns[name.text][0]) > 1] or usable
    for measure in ("loss", "error", None):
        for held_out in ("validation", "test"):
            found = [n for n in curves if (n.set, n.measure) == (held_out, measure) and (measure or not n.words)]
            if found:
                return _settle(table, _plainest(found), curves)
    unnamed = [name for name in curves if name.set == "validation" and not name.measure]
    partners = _partners(unnamed, curves)
    if partners and all(table.values(name.text)[-1] < table.values(name.text)[0] for name in partners):
        return unnamed, partners, "No column is named as a loss, but these fall in training. Are they the loss?"
    choices = [name.text for name in names]
    if len(choices) == 2 and all(re.fullmatch(r"(column )?\d+", text) for text in choices):
        return names[1:], names[:1], "The columns have no names. Is the training loss first, as we took it to be?"
    if any(name.measure == "loss" for name in names):
        raise Ambiguous("no column of numbers is named as a validation loss, and the diagnosis needs one", choices)
    raise Ambiguous("no column is named as a loss, so this may not be a training log", choices)


def _settle(table: Table, found: list[Name], names: list[Name]) -> tuple[list[Name], list[Name], str]:
    """Among columns that are all equally well named as the validation loss."""
    if len(found) == 1 or (found[0].measure == "error" and all(len(name.words) == 1 for name in found)):
        return found[:1], _partners(found[:1], [name for name in names if name not in found]), ""
    if len({name.words for name in found}) == 1:  # such as `val_loss` and `val_loss_epoch`
        best = min(found, key=lambda name: "epoch" not in name.text.lower())
        return [best], _partners([best], names), ""
    are_numbered = len({re.sub(r"\d", "", name.text) for name in found}) == 1  # as folds and data sets are
    partners = _partners(found, names)
    if len(found) == 2 and are_numbered and not partners:
        first, second = sorted(found, key=lambda name: table.values(name.text)[-1])
        if not _partners([second], names):
            return [second], [first], f"Both are named as validation sets. Is {first.text}, the lower, for training?"
    starts = {re.split(r"[\W_]", name.text)[0].lower() for name in found}
    if starts <= SETS["validation"] and not are_numbered and partners:  # the terms of one loss
        return found, partners, ""
    raise Ambiguous("several columns could be the validation loss", [name.text for name in found])
