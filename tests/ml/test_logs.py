"""`diagnose`, on what real loggers write, on those files as people save them again, and on files that are no log."""

import csv
import io
import json
import math
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lessonkit.ml.logs import Ambiguous, LogError, diagnose

LOGS = Path(__file__).with_name("logs")
LOWEST = json.loads((LOGS / "lowest.json").read_text())
EPOCHS = np.arange(1, 41)
FALLING = 0.1 + np.exp(-EPOCHS / 4)
TURNING = 0.3 + np.exp(-EPOCHS / 4) + EPOCHS / 100
RUN = pd.DataFrame({"epoch": EPOCHS, "loss": FALLING, "val_loss": TURNING}).round(6)
QUICK = settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def read(tmp_path):
    def read(content, **columns):
        content = content.to_csv(index=False, na_rep="nan") if isinstance(content, pd.DataFrame) else content
        (path := tmp_path / "résumé 1.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return diagnose(path, **columns)

    return read


@pytest.mark.parametrize("name", LOWEST)
def test_a_real_loggers_file_gives_the_loss_that_the_logger_knew(name):
    found = diagnose(LOGS / name)
    assert found.lowest == pytest.approx(LOWEST[name], abs=1e-4 if "console" in name else 1e-6)
    assert found.columns.training and np.isfinite(found.curves.training).all()
    assert found.shape == "turned" or name == "ultralytics.csv"  # which is too short to learn anything
    assert (found.curves.runs == 2) == (name == "keras.csv")


def in_a_spreadsheet(text, separator, encoding, title):
    rows = [["Results, 2nd try"], []] * title + list(csv.reader(io.StringIO(text)))
    rows = [row + [""] * (max(map(len, rows)) - len(row)) for row in [*rows, [], []]]
    if separator != ",":
        rows = [
            [cell.replace(".", ",").replace("e-", "E-") if cell[:1].isdigit() else cell for cell in r] for r in rows
        ]
    csv.writer(saved := io.StringIO(), delimiter=separator, quoting=csv.QUOTE_ALL if title else 0).writerows(rows)
    return saved.getvalue().encode(encoding)


@pytest.mark.parametrize("name", [name for name in LOWEST if name.endswith("csv")])
@pytest.mark.parametrize("form", [(",", "utf-8-sig"), (";", "cp1252"), ("\t", "utf-16")])
@pytest.mark.parametrize("title", [False, True])
def test_saving_it_again_changes_nothing(read, name, form, title):
    before, after = diagnose(LOGS / name), read(in_a_spreadsheet((LOGS / name).read_text(), *form, title))
    assert str(after).partition(":")[2].split() == str(before).partition(":")[2].split()


def long_form(names):
    rows = RUN.melt("epoch", var_name=names[1]).rename(columns={"epoch": names[0]})
    return rows.assign(run_id="a1b2", timestamp=1.7e12)


LAYOUTS = {
    **{f"pandas {way}": RUN.to_json(orient=way) for way in ("columns", "records", "split", "index")},
    "JSON lines": RUN.to_json(orient="records", lines=True),
    "JSON under a title": f"My run\n```\n{RUN.to_json()}\n```\n",
    "among progress bars": "".join(f" 5%|█ | 1/40 [00:01<00:09]\r{row}\n" for row in RUN.to_dict("records")),
    "appended JSON": "\n".join(json.dumps(run.to_dict("list")) for run in (RUN.assign(val_loss=0), RUN)),
    "JSON of a string": json.dumps(str(RUN.to_dict("list"))),
    "no word for loss": RUN.set_axis(["epoch", "train/box", "val/box"], axis=1),
    "printed dictionary": str(RUN.to_dict("list")),
    "nested": json.dumps({"lr": 0.1, "train": {"loss": list(RUN.loss)}, "valid": {"loss": list(RUN.val_loss)}}),
    "an index": RUN.drop(columns="epoch").to_csv(),
    "aligned": RUN.to_string(index=False),
    "Markdown": "|epoch|loss|val_loss|\n|-|-|-|\n" + "".join(f"|{e}|{a}|{b}|\n" for e, a, b in RUN.values),
    "pasted": RUN[["loss", "val_loss"]].to_csv(sep="\t", index=False, header=["Training", "Validation"]),
    "pasted bare": RUN[["loss", "val_loss"]].to_csv(sep="\t", index=False, header=False),
    "a notebook's table": RUN.to_csv(sep="\t", index=False, header=["Epoch", "Training Loss", "Validation Loss"]),
    "camel case": RUN.set_axis(["Epoch", "trainLoss", "valLoss"], axis=1),
    "TensorBoard's tags": RUN.set_axis(["step", "Loss/train", "Loss/val"], axis=1),
    "MLflow": long_form(["step", "key"]),
    "Weights & Biases": RUN.assign(low=0, high=9).set_axis(
        ["Step", "fig-7 - train/loss", "fig-7 - val/loss", "fig-7 - val/loss__MIN", "fig-7 - val/loss__MAX"], axis=1
    ),
    "decoys": RUN.assign(best_val_loss=0.1, val_aux_loss=0.1, test_loss=0.1, val_loss_step=0.1, val_mae=0.1, lr=0.1),
    "a summary below": RUN.to_csv(index=False) + "best,0.01,0.01\n\nSaved by, me\n",
    "settings above": "lr,0.001\nbatch,32\n" + RUN.to_csv(index=False),
    "appended": pd.concat([RUN.assign(val_loss=0.01)[:9], RUN[:1].assign(val_loss=0.01), RUN]),
    "appended, with no counter": "".join(run.iloc[:, 1:].to_csv(index=False) for run in (RUN.assign(val_loss=0), RUN)),
    "resumed": pd.concat([RUN[:25], RUN[25:30].assign(val_loss=0.01), RUN[25:]]),
    "a short last line": RUN.to_csv(index=False) + "41,0.1",
    "a loop's prints": "".join(f"Epoch [{e:.0f}/40], Train Loss: {a}, Val Loss: {b}\n" for e, a, b in RUN.values),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_run_reads_the_same_in_any_layout(read, layout):
    found = read(LAYOUTS[layout])
    assert (found.shape, list(found.curves.validation)) == ("turned", list(RUN.val_loss))
    assert list(found.curves.training) == list(RUN.loss)
    assert bool(found.columns.doubt) == (layout in ("pasted bare", "no word for loss"))


@QUICK
@given(st.data())
def test_any_sparse_table_gives_the_lowest_loss_of_its_last_run(read, data):
    every, gap = data.draw(st.integers(1, 4)), data.draw(st.sampled_from(["", "NA", "nan"]))
    runs = data.draw(st.lists(st.lists(st.floats(1e-9, 1e9), min_size=2, max_size=8), min_size=1, max_size=3))
    steps = [(step, run[step // every]) for run in runs for step in range(every * len(run))]
    rows = [{"step": step, "loss": 1, "val_loss": loss if (step + 1) % every == 0 else None} for step, loss in steps]
    table = pd.DataFrame(rows)[data.draw(st.permutations(["step", "loss", "val_loss"]))]
    found = read(table.to_csv(index=False, na_rep=gap, sep=data.draw(st.sampled_from(",;\t|"))))
    assert (found.lowest, found.curves.runs) == (min(runs[-1]), len(runs))


@QUICK
@given(st.data())
def test_a_damaged_log_is_diagnosed_or_refused_in_words(read, data):
    content = bytearray((LOGS / data.draw(st.sampled_from(sorted(LOWEST)))).read_bytes())
    for _ in range(data.draw(st.integers(1, 4))):
        at, cut = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 9, 99, 9999]))
        content[at : at + cut] = data.draw(st.sampled_from([b"", b"nan", b"-", b"\n", b'"', b",", b"e999", b"\xff"]))
    try:
        assert "Try first" in str(read(bytes(content)))
    except LogError as error:
        assert str(error).startswith("résumé 1.txt: ")


NOISE = np.random.default_rng(0).normal(size=40)


@pytest.mark.parametrize("scale", [1e-4, 1, 1e5])
@pytest.mark.parametrize(
    ("shape", "training", "validation"),
    [
        ("turned", FALLING, TURNING),
        ("improving", 1 / EPOCHS**0.5, 0.1 + 1 / EPOCHS**0.5),
        ("plateau", FALLING, 0.2 + FALLING + NOISE / 300),
        ("unstable", FALLING, (0.2 + FALLING) * np.exp(NOISE / 3)),
        ("unstable", TURNING, TURNING),
        ("broken", FALLING, np.where(EPOCHS > 30, np.nan, TURNING)),
        ("broken", FALLING, np.nan),
        ("broken", np.where(EPOCHS == 40, np.inf, FALLING), TURNING),
        ("broken", EPOCHS, EPOCHS),
        ("broken", 0.693, 0.693),
        ("broken", -1e4 * EPOCHS**2, -1e4 * EPOCHS**2),
        ("unclear", np.where(EPOCHS == 1, 9, 2.3), 2.3 + NOISE / 300),
    ],
)
def test_each_shape_is_told_whatever_the_units(read, shape, training, validation, scale):
    assert read(RUN.assign(loss=training * scale, val_loss=validation * scale)).shape == shape


def test_it_reports_the_gap_the_accuracy_and_its_columns(read):
    found = read(RUN.assign(accuracy=1, val_accuracy=EPOCHS / 50))
    assert (found.keep, found.accuracy, found.validation_below) == (13, 0.26, False)
    assert found.gap == pytest.approx(0.6)
    for words in [
        "Keep: epoch 13 of 40",
        "Best accuracy: 80.0%, at epoch 40",
        "column: val_loss",
        "column: val_accuracy",
    ]:
        assert words in str(found)
    assert read(RUN.assign(val_loss=FALLING / 2)).validation_below
    assert read(RUN[:2]).shape == "unclear" and math.isnan(read(RUN.assign(val_loss=np.nan)).lowest)


def test_the_terms_of_a_loss_are_added_up(read):
    terms = {
        f"{part}/{term}_loss": RUN[name] for part, name in [("train", "loss"), ("val", "val_loss")] for term in "ab"
    }
    assert read(pd.DataFrame(terms)).lowest == pytest.approx(2 * RUN.val_loss.min())


@pytest.mark.parametrize("names", [["a - val_loss", "b - val_loss"], ["perte", "perte de contrôle"], ["loss", "other"]])
def test_it_asks_where_names_do_not_say_and_takes_an_answer(read, names):
    log = RUN.set_axis(["epoch", *names], axis=1)
    with pytest.raises(Ambiguous) as asked:
        read(log)
    assert asked.value.choices == names
    found = read(log, validation=names[1], training=names[0])
    assert (found.shape, found.gap) == ("turned", pytest.approx(0.6))
    assert read(log, validation=names[1], training="").gap is None
    with pytest.raises(Ambiguous, match="no column of numbers named 'x'"):
        read(log, validation="x")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "empty"),
        (b"PK\3\4\24\0\6\0\10\0" * 9, "workbook"),
        (pickle.dumps(RUN), "not text"),
        ("Dear reader,\nthis is a letter.\n", "no rows of numbers"),
        ("name,age,height\nAda,36,1.6\nAlan,41,1.8\n", "may not be a training log"),
        ('{"loss": [1, 2],\n "val_loss": [1,', "faulty at line 2"),
        ("[" * 100_000, "not laid out as a log"),
        ('loss,val_loss\n1,2\n1,"' + "2" * 200_000, "line 3"),
        (",".join(["1"] * 6000), "over 5,000 columns"),
        (RUN.to_csv(index=False) + "epoch,loss,val_loss\n1,0.5,\n", "last run has no value of val_loss"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 and "\n" not in value else "",
)
def test_a_file_that_is_no_log_gets_its_cause(read, content, cause):
    with pytest.raises(LogError, match=cause):
        read(content)


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(10**10)
    with pytest.raises(LogError, match="50 MB"):
        diagnose(path)


def test_it_needs_only_numpy():
    code = "import sys, lessonkit.ml.logs; assert not {'pandas', 'torch', 'scipy', 'mkdocs'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
