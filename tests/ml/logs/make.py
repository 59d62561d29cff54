"""Writes the logs in this folder, by running the real loggers. Install those that you want, and name them:

    python make.py keras lightning huggingface fastai ultralytics boosting

Every model learns a few rows with many false labels, so most of them overfit. `lowest.json` holds each logger's own
account of its lowest validation loss, taken from its objects and not from its file.
"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from sklearn.datasets import make_classification
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

HERE = Path(__file__).parent.resolve()
X, Y = make_classification(392, 20, flip_y=0.3, class_sep=1.5, random_state=0)
X = X.astype("float32")
TRAIN, VAL = (X[:192], Y[:192]), (X[192:], Y[192:])


def network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(20, 64), nn.ReLU(), nn.Linear(64, 2))


def dataset(part):
    return TensorDataset(*map(torch.tensor, part))


@contextlib.contextmanager
def printing_to(name):
    with (HERE / name).open("w", encoding="utf-8") as file, contextlib.redirect_stdout(file):
        yield


def keras():
    os.environ["KERAS_BACKEND"] = "torch"
    import keras

    (HERE / "keras.csv").unlink(missing_ok=True)
    for seed, epochs in enumerate((6, 20)):  # two runs, in one file
        keras.utils.set_random_seed(seed)
        model = keras.Sequential([keras.layers.Dense(64, "relu"), keras.layers.Dense(1, "sigmoid")])
        model.compile(keras.optimizers.Adam(0.01), "binary_crossentropy", metrics=["accuracy"])
        logger = keras.callbacks.CSVLogger(HERE / "keras.csv", append=True)
        with printing_to("keras-console.txt"):
            history = model.fit(*TRAIN, validation_data=VAL, epochs=epochs, callbacks=[logger], verbose=2).history
    (HERE / "keras-history.json").write_text(json.dumps(history))
    return dict.fromkeys(["keras.csv", "keras-console.txt", "keras-history.json"], min(history["val_loss"]))


def lightning():
    import lightning
    from lightning.pytorch.callbacks import LearningRateMonitor, ModelCheckpoint

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = network()

        def scored(self, name, batch):
            loss = nn.functional.cross_entropy(self.net(batch[0]), batch[1])
            self.log(name, loss, on_epoch=True, on_step=name == "train_loss")
            return loss

        def training_step(self, batch):
            return self.scored("train_loss", batch)

        def validation_step(self, batch):
            self.scored("val_loss", batch)

        def test_step(self, batch):
            self.scored("test_loss", batch)

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), 0.01)

    best, logger = ModelCheckpoint(monitor="val_loss"), lightning.pytorch.loggers.CSVLogger(".")
    callbacks = [best, LearningRateMonitor("epoch")]
    trainer = lightning.Trainer(max_epochs=20, logger=logger, log_every_n_steps=2, callbacks=callbacks)
    trainer.fit(module := Module(), DataLoader(dataset(TRAIN), 32), DataLoader(dataset(VAL), 200))
    trainer.test(module, DataLoader(dataset(VAL), 200))
    shutil.copy(Path(logger.log_dir, "metrics.csv"), HERE / "lightning.csv")
    return {"lightning.csv": best.best_model_score.item()}


def huggingface():
    from transformers import Trainer, TrainingArguments

    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.net = network()

        def forward(self, x, labels):
            return {"loss": nn.functional.cross_entropy(self.net(x), labels)}

    train, val = ([{"x": x, "labels": y} for x, y in dataset(part)] for part in (TRAIN, VAL))
    schedule = {"eval_strategy": "epoch", "save_strategy": "epoch", "logging_steps": 4, "num_train_epochs": 14}
    settings = {"learning_rate": 0.02, "per_device_train_batch_size": 32, "load_best_model_at_end": True}
    arguments = TrainingArguments("out", **schedule, **settings, report_to=[], disable_tqdm=True)
    trainer = Trainer(Model(), arguments, train_dataset=train, eval_dataset=val)
    with printing_to("huggingface-console.txt"):
        trainer.train()
    trainer.evaluate()
    trainer.state.save_to_json(HERE / "trainer_state.json")
    return dict.fromkeys(["trainer_state.json", "huggingface-console.txt"], trainer.state.best_metric)


def fastai():
    from fastai.basics import DataLoaders, Learner, TfmdDL, accuracy
    from fastai.callback.progress import CSVLogger

    loaders = DataLoaders(*(TfmdDL(list(dataset(part)), bs=32, num_workers=0) for part in (TRAIN, VAL)))
    learner = Learner(loaders, network(), nn.CrossEntropyLoss(), metrics=accuracy, cbs=CSVLogger(HERE / "fastai.csv"))
    learner.fit(20, 0.01)
    return {"fastai.csv": min(row[1] for row in learner.recorder.values)}


def ultralytics():
    os.environ |= {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": os.getcwd()}
    from PIL import Image
    from ultralytics import YOLO

    for name, part in [("train", TRAIN), ("val", VAL)]:
        for number, (x, y) in enumerate(zip(part[0][:32], part[1], strict=False)):
            (folder := Path("pictures", name, str(y))).mkdir(parents=True, exist_ok=True)
            pixels = np.clip(128 + 50 * x.reshape(4, 5), 0, 255).astype("uint8")
            Image.fromarray(pixels).resize((32, 32)).save(folder / f"{number}.png")
    model, losses = YOLO("yolov8n-cls.yaml"), []
    model.add_callback("on_model_save", lambda trainer: losses.append(trainer.metrics["val/loss"]))
    settings = {"epochs": 8, "imgsz": 32, "workers": 0, "amp": False, "plots": False, "pretrained": False}
    model.train(data=os.path.abspath("pictures"), project=os.path.abspath("runs"), **settings)
    shutil.copy(model.trainer.csv, HERE / "ultralytics.csv")
    return {"ultralytics.csv": min(losses)}


def boosting():
    import catboost
    import lightgbm
    import xgboost

    with printing_to("xgboost-console.txt"):
        scores = xgboost.XGBClassifier(n_estimators=40).fit(*TRAIN, eval_set=[TRAIN, VAL]).evals_result()
    (HERE / "xgboost.json").write_text(json.dumps(scores))
    lowest = dict.fromkeys(["xgboost.json", "xgboost-console.txt"], min(scores["validation_1"]["logloss"]))

    with printing_to("lightgbm-console.txt"):
        light = lightgbm.LGBMClassifier(n_estimators=60, verbose=-1)
        light.fit(*TRAIN, eval_set=[TRAIN, VAL], callbacks=[lightgbm.log_evaluation()])
    lowest["lightgbm-console.txt"] = min(light.evals_result_["valid_1"]["binary_logloss"])

    with printing_to("catboost-console.txt"):
        cat = catboost.CatBoostClassifier(50, learning_rate=0.3, custom_metric="Accuracy")
        cat.fit(*TRAIN, eval_set=VAL, log_cout=sys.stdout)
    shutil.copy("catboost_info/catboost_training.json", HERE / "catboost.json")
    return lowest | dict.fromkeys(["catboost.json", "catboost-console.txt"], cat.best_score_["validation"]["Logloss"])


if __name__ == "__main__":
    record = HERE / "lowest.json"
    for name in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            found = globals()[name]()
        record.write_text(json.dumps(json.loads(record.read_text()) | found, indent=1, sort_keys=True) + "\n")
