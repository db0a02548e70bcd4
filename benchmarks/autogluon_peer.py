"""AutoGluon as a careful competitor would run it. It needs an environment of its own, and nothing of kagglebot.

python -m benchmarks.autogluon_peer DATA_FOLDER SUBMISSION.csv PRESET SECONDS METRIC TARGET [TARGET ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

THEIR_METRICS = {
    "accuracy": "accuracy",
    "auc": "roc_auc",
    "f1": "f1",
    "logloss": "log_loss",
    "map@3": "log_loss",
    "qwk": "quadratic_kappa",
    "r2": "r2",
    "rmse": "root_mean_squared_error",
    "rmsle": "root_mean_squared_error",
    "smape": "mean_absolute_error",
}
IN_LOGS = {"rmsle", "smape"}


def features(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """With the hour of each timestamp, which AutoGluon does not take by itself."""
    stamps = [name for name in names if table[name].astype(str).str.match(r"\d{4}-\d\d-\d\d \d\d:").all()]
    return table[names].assign(**{f"{name}_hour": pd.to_datetime(table[name]).dt.hour for name in stamps})


def predict(
    train: pd.DataFrame, truth: pd.Series, test: pd.DataFrame, preset: str, seconds: float, metric: str
) -> pd.DataFrame:
    kind = "regression" if metric in {"r2", "rmse", *IN_LOGS} else "binary" if truth.nunique() == 2 else "multiclass"
    with TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            "target_", kind, THEIR_METRICS[metric], folder, verbosity=0, learner_kwargs={"label_count_threshold": 2}
        )
        predictor.fit(
            train.assign(target_=np.log1p(truth) if metric in IN_LOGS else truth),
            presets=preset,
            time_limit=seconds,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        if metric not in {"auc", "logloss", "map@3"}:
            answers = predictor.predict(test)
            return (np.expm1(answers).clip(0) if metric in IN_LOGS else answers).to_frame()
        chances = predictor.predict_proba(test)
    if metric == "map@3":
        return chances.apply(lambda row: " ".join(row.nlargest(3).index), axis=1).to_frame()
    return chances[[max(chances.columns)]] if kind == "binary" else chances


def main() -> None:
    folder, output, preset, seconds, metric, *targets = sys.argv[1:]
    train, test = (pd.read_csv(Path(folder, name)) for name in ("train.csv", "test.csv"))
    (sample_path,) = (path for path in Path(folder).glob("*.csv") if "submission" in path.name.lower())
    sample = pd.read_csv(sample_path, dtype=str)
    id_is_a_date = sample.iloc[:, 0].str.match(r"\d{4}-\d\d-\d\d").all()
    names = [name for name in test if name in train and (id_is_a_date or name.lower() != sample.columns[0].lower())]
    train_features, test_features, share = features(train, names), features(test, names), float(seconds) / len(targets)
    answers = pd.concat(
        [predict(train_features, train[one], test_features, preset, share, metric) for one in targets], axis=1
    )
    if answers.shape[1] > len(targets):
        answers = answers.rename(columns=str)[[name.removeprefix(f"{targets[0]}_") for name in sample.columns[1:]]]
    pd.concat([sample.iloc[:, 0], answers.set_axis(sample.columns[1:], axis=1)], axis=1).to_csv(output, index=False)


if __name__ == "__main__":
    main()
