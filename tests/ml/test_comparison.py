import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes, load_wine, make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import get_scorer, get_scorer_names, log_loss
from sklearn.svm import SVC

from lessonkit.ml import comparison
from lessonkit.ml.comparison import compare, summarise
from lessonkit.ml.data import starved_digits, wide_reference
from lessonkit.ml.metrics import is_for_regression
from lessonkit.ml.recipe import Recipe
from lessonkit.ml.shapes import flipped_moons, make_shape

QUICK = Recipe(hidden=(16,), epochs=60, lr=0.05)
X, Y = make_shape("circles", seed=0, size=200)


def test_a_lower_loss_is_a_gain():
    row = summarise({"plain": [1.0, 1.2, 0.5], "decay": [0.6, 0.6, 0.6]}, "loss").loc["decay"]
    assert (row["Loss"], row["Gain"], row["Wins"]) == (0.6, 0.3, "2/3")


@pytest.mark.parametrize("metric", ["accuracy", "loss"])
def test_own_arrays_with_named_classes(metric):
    methods = {"line": QUICK.but(hidden=()), "network": QUICK.sweep(decay=[10, 0])}
    result = compare(methods, (X.tolist(), np.array(["out", "in"])[Y]), range(4), metric)
    assert [run.recipe.decay for run in result.runs["network"]] == [0] * 4
    assert result.gain("network").low > 0 > result.gain("line", over="network").high
    assert result.table["Wins"].tolist()[:2] == ["0/4", "4/4"]


def test_the_choice_is_made_on_validation_and_not_on_test():
    def misleading(seed):
        data = flipped_moons(seed)
        return data._replace(y_val=1 - data.y_val)

    result = compare({"decay": QUICK.sweep(decay=[0, 10])}, misleading, range(3))
    assert [run.recipe.decay for run in result.runs["decay"]] == [10] * 3
    assert all(result.scores["decay"] < result.trials["decay"][0].accuracy("test"))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((np.where(np.arange(200)[:, None] == 7, np.inf, X), Y), "x has infinite values, the first in row 7"),
        ((X, np.arange(200) < 3), "class True has 3 rows"),
        ((X, np.arange(200).astype(str)), "too many for classes"),
        ((X, np.column_stack([Y, Y])), "one target at a time"),
        ((X.reshape(200, 1, 2), Y), "reshape"),
        ((sparse.csr_array(X), Y), "sparse"),
        ([X, Y], "a tuple"),
        (wide_reference(), "needs validation rows"),
        ((X, np.where(Y, np.nan, 0)), "y has NaN labels"),
        ((X, [None, *Y[1:]]), "y has missing labels"),
        ((X, Y[1:]), "mismatched shapes"),
        ((X[:, 0], Y), "mismatched shapes"),
        ((X, 0 * Y), "single class"),
        (flipped_moons(0)._replace(x_val=np.zeros((300, 3))), "mismatched shapes: x_val"),
        (flipped_moons(0)._replace(y_train=np.zeros(80, int)), "y_train has a single class"),
    ],
)
def test_bad_data_is_refused_by_name(data, message):
    with pytest.raises(ValueError, match=message):
        compare({"plain": QUICK}, data, range(2))


def rare(share, rows=600):
    return make_classification(rows, 8, weights=[1 - share], flip_y=0, class_sep=1.5, random_state=0)


def test_a_model_that_never_predicts_the_rare_class_does_not_win():
    result = compare({"plain": QUICK, "mute": QUICK.but(decay=10)}, rare(0.05), range(5))
    assert result.metric == "balanced_accuracy"
    assert result.table.loc[["mute", "Guessing"], "Balanced accuracy %"].tolist() == [50, 50]
    assert result.gain("mute").mean < 0
    assert "rarest class has only 5.0%" in str(result)
    assert "'mute' gave the same answer for every test row in 5" in str(result)


@pytest.mark.parametrize("metric", ["accuracy", "loss", "roc_auc"])
@pytest.mark.parametrize("patience", [None, 5])
def test_a_diverged_model_cannot_win(metric, patience):
    wild = QUICK.but(optimiser="sgd", lr=1e38, patience=patience)
    result = compare({"plain": QUICK, "wild": wild, "either": [wild, QUICK]}, rare(0.08), range(3), metric)
    assert np.isnan(result.scores["wild"]).all()
    assert result.table.Wins["wild"] == "diverged"
    assert result.scores["either"] == pytest.approx(result.scores["plain"], abs=1e-3)
    assert result.best("either") is QUICK
    assert "'wild' had a candidate that gave NaN in 3" in str(result)
    with pytest.raises(ValueError, match="diverge"):
        result.gain("wild")


def test_a_quantity_is_a_regression_in_its_own_units():
    x, y = load_diabetes(return_X_y=True)
    methods = {"ridge": Ridge(), "network": QUICK.but(lr=0.01, epochs=200, patience=20)}
    by_default, by_loss = (compare(methods, (x, y), range(5), metric) for metric in (None, "loss"))
    assert by_default.metric == compare({"network": QUICK}, (x, y.astype(int)), range(2)).metric == "r2"
    assert by_default.scores["network"].mean() > 0.4
    assert by_default.gain("network", over="Guessing").low > 0.2
    assert by_loss.scores["network"].mean() == pytest.approx(0.5 * y.var(), rel=0.2)


@pytest.mark.parametrize(
    ("y", "metric"),
    [
        (np.arange(300) % 30, "accuracy"),
        (np.arange(300) % 30 + 18, "r2"),
        (np.arange(300) % 3 * 1.0, "accuracy"),
        (np.arange(300) % 3 / 2, "r2"),
        (np.arange(300) % 10 == 0, "balanced_accuracy"),
    ],
)
def test_the_default_metric_suits_the_targets(y, metric):
    x = np.random.default_rng(0).normal(size=(300, 2))
    assert compare({"plain": QUICK.but(epochs=1)}, (x, y), range(2)).metric == metric


def test_every_scorer_is_known_for_a_regression_or_for_classes():
    for name in get_scorer_names():
        assert is_for_regression(name) == get_scorer(name)._score_func.__module__.endswith("_regression"), name


@pytest.mark.parametrize(
    ("estimator", "data", "metric"),
    [
        *[(LogisticRegression(), rare(0.2), name) for name in ("accuracy", "roc_auc", "f1", "neg_brier_score")],
        *[(LogisticRegression(), load_wine(return_X_y=True), name) for name in ("roc_auc_ovr", "f1_macro")],
        (SVC(), rare(0.2), "average_precision"),
        (Ridge(), load_diabetes(return_X_y=True), "neg_mean_absolute_error"),
    ],
)
def test_scores_are_scikit_learns_own(estimator, data, metric):
    result = compare({"one": estimator}, data, range(2), metric)
    assert result.scores["one"] == pytest.approx(
        [get_scorer(metric)(fit.model, *fit.data.test) for fit in result.runs["one"]]
    )


def test_estimators_see_the_real_labels_and_the_seed():
    x, y = rare(0.2)
    names = np.array(["stay", "leave"])[y]
    forest = RandomForestClassifier(5, class_weight={"stay": 1, "leave": 4})
    result = compare({"forest": forest}, (x, names), [3, 4], "loss")
    for fit, score in zip(result.runs["forest"], result.scores["forest"], strict=True):
        assert fit.model.random_state == fit.seed
        assert score == pytest.approx(log_loss(fit.data.y_test, fit.model.predict_proba(fit.data.x_test)))
    assert not hasattr(forest, "classes_")


def test_the_table_says_which_strength_won_and_whether_at_an_edge():
    methods = {
        "one": QUICK,
        "inside": QUICK.sweep(lr=[1e-5, 0.05, 1e3]),
        "low": QUICK.sweep(decay=[0.01, 1, 10]),
        "none": QUICK.sweep(decay=[0, 10]),
        "high": [SVC(C=c, gamma=1, kernel="poly", degree=2) for c in (1e-6, 1e-5, 1)],
        "mixed": [LogisticRegression(), SVC()],
    }
    best = compare(methods, (X, Y), range(3)).table.Best.tolist()
    assert best == ["", "lr=0.05", "decay=0.01 (lower edge)", "decay=0", "C=1 (upper edge)", "SVC", ""]


@pytest.mark.parametrize(("metric", "monitor"), [("accuracy", None), ("roc_auc", None), ("accuracy", "loss")])
def test_early_stopping_watches_what_is_reported_unless_told(metric, monitor):
    result = compare({"stop": QUICK.but(patience=15, monitor=monitor)}, flipped_moons, range(4), metric)
    for run in result.runs["stop"]:
        curve = run.history[f"val_{monitor or metric}"]
        assert run.score(monitor or metric, "val") == pytest.approx(curve.min() if monitor else curve.max(), abs=1e-5)


def test_seeds_that_share_rows_get_wider_intervals_by_default():
    methods = {"short": QUICK.but(epochs=5), "long": QUICK}
    for data, share in [(starved_digits, 1457 / 1797), (starved_digits(0), 1), (flipped_moons, 0)]:
        result = compare(methods, data, range(5))
        assert result.overlap == pytest.approx(share)
        assert result.gain("long") == result.runs["long"].gain(result.runs["short"]) or not share
        widened = result.gain("long").margin / (summarise(result.scores)["Gain ±"]["long"] / 100)
        assert (widened > 1.05) == (share > 0)


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ({"a": QUICK}, {"metric": "rocauc"}, "Did you mean 'roc_auc'"),
        ({"a": QUICK}, {"seeds": 10}, r"such as range\(10\)"),
        ({"a": SVC}, {}, r"as in SVC\(\)"),
        ({"a": "ridge"}, {}, "neither a Recipe nor"),
        ({"a": SVC()}, {"metric": "loss"}, "'a' cannot run: the loss needs probabilities"),
        ({"a": SVC(), "b": LinearRegression()}, {}, "LinearRegression in 'b' is for a regression, but SVC"),
        ({"a": SVC()}, {"metric": "r2"}, "metric='r2' is for a regression"),
        ({"a": QUICK.but(smoothing=0.1)}, {"metric": "r2"}, "'a' cannot run: smoothing needs classes"),
        ({"a": QUICK}, {"metric": "roc_auc", "groups": Y * (np.arange(200) % 9 + 1)}, "one value of y|is undefined"),
    ],
)
def test_what_cannot_work_is_refused_by_name(methods, options, message):
    with pytest.raises(ValueError, match=message):
        compare(methods, (X, Y), **options)


def test_progress_reaches_the_end_and_short_contests_are_quiet(monkeypatch, capsys):
    methods = {"stop": QUICK.but(patience=1), "line": LogisticRegression(), "plain": QUICK}
    monkeypatch.setattr(comparison, "QUIET", 1000)
    compare(methods, (X, Y), range(2))
    assert capsys.readouterr().err == ""
    bars = []
    monkeypatch.setattr(comparison, "QUIET", 0)
    monkeypatch.setattr(comparison.tqdm, "__enter__", lambda bar: bars.append(bar) or bar)
    compare(methods, (X, Y), range(2))
    assert "Comparing" in capsys.readouterr().err
    assert bars[0].n == bars[0].total


def test_a_result_can_be_saved_and_shows_names_as_text():
    result = pickle.loads(pickle.dumps(compare({"<b>": QUICK.but(decay=10)}, rare(0.05), range(2))))
    assert result.runs["<b>"].accuracy("test") == pytest.approx(0.95)
    assert "<b>" not in result._repr_html_()


def test_a_contest_starts_no_process():
    code = """import psutil
from sklearn.datasets import load_wine
from lessonkit.ml.comparison import compare
from lessonkit.ml.recipe import Recipe
compare({"a": Recipe(epochs=1), "b": Recipe(epochs=2)}, load_wine(return_X_y=True), range(2))
assert not psutil.Process().children()"""
    subprocess.run([sys.executable, "-c", code], check=True)
