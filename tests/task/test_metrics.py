from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as theirs

from kagglebot.errors import InputError
from kagglebot.task.metrics import METRICS, find_metric

SEEDS = st.integers(0, 10_000)
OF_LABELS = {
    "accuracy": theirs.accuracy_score,
    "balanced-accuracy": theirs.balanced_accuracy_score,
    "mcc": theirs.matthews_corrcoef,
    "qwk": partial(theirs.cohen_kappa_score, weights="quadratic"),
    **{f"f1-{kind}": partial(theirs.f1_score, average=kind) for kind in ("macro", "micro", "weighted")},
}
OF_NUMBERS = {
    "rmse": theirs.root_mean_squared_error,
    "mse": theirs.mean_squared_error,
    "rmsle": theirs.root_mean_squared_log_error,
    "mae": theirs.mean_absolute_error,
    "medae": theirs.median_absolute_error,
    "mape": theirs.mean_absolute_percentage_error,
    "r2": theirs.r2_score,
}


@given(SEEDS, st.integers(2, 5), st.sampled_from(list(OF_LABELS)))
def test_scores_of_labels_match_scikit_learn(seed, classes, name):
    truth, labels = np.random.default_rng(seed).integers(classes, size=(2, 80))
    assert METRICS[name].compare(truth, labels) == pytest.approx(OF_LABELS[name](truth, labels), abs=1e-9)


@given(SEEDS, st.sampled_from(list(OF_NUMBERS)))
def test_scores_of_numbers_match_scikit_learn(seed, name):
    truth, numbers = np.random.default_rng(seed).lognormal(size=(2, 50))
    assert METRICS[name].compare(truth, numbers) == pytest.approx(OF_NUMBERS[name](truth, numbers))


@given(SEEDS)
def test_scores_of_two_classes_match_scikit_learn_despite_ties(seed):
    random = np.random.default_rng(seed)
    truth, chance = np.arange(60) % 2, random.integers(1, 10, 60) / 10
    chances, area = np.stack([1 - chance, chance], axis=1), theirs.roc_auc_score(truth, chance)
    assert METRICS["auc"].compare(truth, chances) == pytest.approx(area)
    assert METRICS["gini"].compare(truth, chances) == pytest.approx(2 * area - 1)
    assert METRICS["logloss"].compare(truth, chances) == pytest.approx(theirs.log_loss(truth, chance))
    assert METRICS["f1"].compare(truth, chances.argmax(axis=1)) == pytest.approx(theirs.f1_score(truth, chance > 0.5))


def test_scores_that_scikit_learn_lacks():
    assert METRICS["smape"].compare(np.array([0.0, 100]), np.array([0.0, 300])) == pytest.approx(50)
    rankings = np.array([[0, 1, 2], [1, 2, 0], [1, 2, 3]])
    assert find_metric("MAP@3").compare(np.zeros(3, int), rankings) == pytest.approx((1 + 1 / 3) / 3)


@pytest.mark.parametrize(
    ("shown", "short"),
    [
        ("Categorization Accuracy", "accuracy"),
        ("Balanced Accuracy Score", "balanced-accuracy"),
        ("Roc Auc Score", "auc"),
        ("Area Under Receiver Operating Characteristic Curve", "auc"),
        ("Mean Columnwise Area Under Receiver Operating Characteristic Curve", "auc"),
        ("Normalized Gini Index", "gini"),
        ("Multiclass Loss", "logloss"),
        ("F1 Score", "f1"),
        ("F-Score (Macro)", "f1-macro"),
        ("Matthews correlation coefficient", "mcc"),
        ("QuadraticWeightedKappa", "qwk"),
        ("MAP@{K}", "map@k"),
        ("MAP@5", "map@5"),
        ("Root Mean Squared Logarithmic Error", "rmsle"),
        ("Median Absolute Error", "medae"),
        ("R² Score", "r2"),
    ],
)
def test_kaggles_names_and_ours(shown, short):
    assert find_metric(shown).name == find_metric(short).name == short


@pytest.mark.parametrize("name", ["Dice", "Weighted Mean Absolute Error", "Mean Average Precision at IoU", "F2", ""])
def test_a_near_name_is_not_guessed(name):
    with pytest.raises(InputError, match="--metric"):
        find_metric(name)
