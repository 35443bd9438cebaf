"""Fits and scores each model with its default settings."""

import json
import subprocess
import tempfile
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import IntArray, Matrix
from timing import Timing, measure

FILE_MODELS = ["TableClassifier", "CatBoost", "LightGBM"]
MATRIX_MODELS = ["Cascade", "Perceptron", "logistic"]


@dataclass(frozen=True)
class Score:
    accuracy: float
    log_loss: float
    roc_auc: float
    """NaN unless there are two classes."""
    fit_timing: Timing
    peak_megabytes: float | None = None
    call_seconds: Sequence[tuple[str, float]] = ()
    """The name and the time of each other call that was timed."""

    @classmethod
    def from_probabilities(cls, probabilities: Matrix, labels: IntArray, fit_timing: Timing) -> Self:
        # A class that is absent from the training set has probability 0.
        missing_class_count = max(0, labels.max() + 1 - probabilities.shape[1])
        probabilities = np.pad(probabilities, [(0, 0), (0, missing_class_count)])
        likelihoods = np.maximum(probabilities[np.arange(len(labels)), labels], 1e-15)
        accuracy = float(np.mean(probabilities.argmax(1) == labels))
        roc_auc = float(roc_auc_score(labels, probabilities[:, 1])) if probabilities.shape[1] == 2 else np.nan
        return cls(accuracy, float(-np.log(likelihoods).mean()), roc_auc, fit_timing)


def evaluate_on_file(
    worker: str,
    model_name: str,
    train: Any,
    y_train: IntArray,
    test: Any,
    y_test: IntArray,
    *,
    time_calls: bool = False,
) -> Score:
    """Writes two data frames as CSV files. The time of the fit includes reading the training file."""
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for split, table in [("train", train), ("test", test)]:
            names = [name if isinstance(name, str) else f"input {name}" for name in table.columns]
            table.set_axis(names, axis=1).to_csv(directory / f"{split}.csv", index=False)
        if model_name == "TableClassifier":
            worker_model = "TableCalls" if time_calls else model_name
            return run_worker(worker, worker_model, directory, train.shape[1], y_train, y_test)

        def read_split(split: str, dtypes: Any = None) -> Any:
            table = pd.read_csv(directory / f"{split}.csv", low_memory=False, dtype=dtypes)
            table.columns = pd.RangeIndex(table.shape[1])  # LightGBM rejects some punctuation in names
            strings = table.select_dtypes(exclude=["number", "bool"]).columns
            return table.fillna(dict.fromkeys(strings, "")).astype(dict.fromkeys(strings, "category"))

        categories = list(read_split("train").select_dtypes("category").columns)
        test = read_split("test", dict.fromkeys(categories, str))
        # A column of numbers may have its only words in the test set.
        numbers = test.columns.difference(categories)
        test[numbers] = test[numbers].astype(object).apply(pd.to_numeric, errors="coerce")
        model = create_peer(model_name, categories)
        if model_name == "CatBoost" and y_train.max() >= 10:
            model.set_params(one_hot_max_size=255)  # its target statistics for so many classes take over 15 minutes
        score = evaluate_peer(model, lambda: read_split("train"), y_train, test, y_test)
        if time_calls:
            return replace(score, call_seconds=measure_peer_calls(model, read_split("train"), y_train, test))
        return score


def measure_peer_calls(model: Any, train: Any, y_train: IntArray, test: Any) -> list[tuple[str, float]]:
    """Times a fitted LightGBM model. Its `refit` changes only the leaf values, as `update` does."""
    folds = measure(lambda: cross_val_predict(model, train, y_train, cv=5, method="predict_proba"))
    # One row is fastest as an array, with its categories already encoded.
    row = test[:1].apply(lambda column: column.cat.codes if column.dtype == "category" else column).to_numpy(float)
    with warnings.catch_warnings(action="ignore"):
        return [
            ("cross-validation", folds.seconds),
            ("update, per row", measure(lambda: model.booster_.refit(train, y_train)).seconds / len(train)),
            ("batch, per row", measure(lambda: model.predict_proba(test)).seconds / len(test)),
            ("single row", measure(lambda: model.booster_.predict(row, num_threads=1)).seconds),
        ]


def evaluate_on_matrix(
    worker: str, model_name: str, x_train: Any, y_train: IntArray, x_test: Any, y_test: IntArray
) -> Score:
    """`Cascade` and `Perceptron` take dense or sparse matrices."""
    if model_name not in ("Cascade", "Perceptron"):
        return evaluate_peer(create_peer(model_name, []), lambda: x_train, y_train, x_test, y_test)
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        for split, samples in [("train", x_train), ("test", x_test)]:
            if sparse.issparse(samples):
                samples.sort_indices()
                samples.indices.astype(np.uint64).tofile(directory / f"{split}.rows")
                samples.indptr.astype(np.uint64).tofile(directory / f"{split}.offsets")
            (samples.data if sparse.issparse(samples) else samples).tofile(directory / f"{split}.values")
        return run_worker(worker, model_name, directory, x_train.shape[1], y_train, y_test)


def create_peer(model_name: str, categories: list[int]) -> Any:
    if model_name == "CatBoost":
        return CatBoostClassifier(cat_features=categories, verbose=False, allow_writing_files=False)
    if model_name == "LightGBM":
        return LGBMClassifier(verbose=-1)
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))


def evaluate_peer(model: Any, load_train: Any, y_train: IntArray, x_test: Any, y_test: IntArray) -> Score:
    classes, class_indices = np.unique(y_train, return_inverse=True)
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        model.fit(load_train(), class_indices)
        fit_timing = Timing(time.perf_counter() - start, 0.0)
        # CatBoost takes too long to repeat.
        if not isinstance(model, CatBoostClassifier):
            fit_timing = measure(lambda: model.fit(load_train(), class_indices))
        probabilities = np.zeros((len(y_test), classes.max() + 1))
        probabilities[:, classes] = model.predict_proba(x_test)
    return Score.from_probabilities(probabilities, y_test, fit_timing)


def run_worker(
    worker: str, model_name: str, directory: Path, input_count: int, y_train: IntArray, y_test: IntArray
) -> Score:
    y_train.astype(np.uint64).tofile(directory / "labels")
    result = json.loads(subprocess.check_output([worker, model_name, directory, str(input_count)]))
    probabilities = np.fromfile(directory / "probabilities").reshape(len(y_test), -1)
    fit_timing = Timing(result["seconds"], result["spread"])
    score = Score.from_probabilities(probabilities, y_test, fit_timing)
    return replace(score, peak_megabytes=result["peak_bytes"] / 1e6, call_seconds=result["call_seconds"])
