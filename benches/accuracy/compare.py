"""Compares `fit` with boosted trees and linear models, each with its default settings."""

import argparse
import json
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tables
from models import FILE_MODELS, MATRIX_MODELS, Score, evaluate_on_file, evaluate_on_matrix
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

TABLE_MODEL = "TableClassifier"
SPEED_SHAPES = ["500x10x2", "50000xmixed", "500x3000x2"]

Scores = dict[str, dict[str, list[Score]]]
"""The score of each fold, by model and then by table."""


def build_worker() -> str:
    """Builds worker.rs, and returns the path of the executable."""
    command = "cargo bench --no-run --bench fit_worker --features csv,sparse --message-format json"
    messages = map(json.loads, subprocess.check_output(command.split(), text=True).splitlines())
    return str(next(message["executable"] for message in messages if message.get("executable")))


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def print_score(name: str, score: Score) -> None:
    memory = "" if score.peak_megabytes is None else f"{score.peak_megabytes:.0f} MB"
    print_row(name, score.accuracy, f"{score.fit_timing.seconds:.3g} s (+{score.fit_timing.spread:.0%})", memory)


def summarize_folds(folds: list[Score]) -> list[float]:
    """Returns the mean accuracy, log loss and ROC AUC, and the total seconds."""
    means = np.mean([[score.accuracy, score.log_loss, score.roc_auc] for score in folds], axis=0)
    return [*map(float, means), sum(score.fit_timing.seconds for score in folds)]


def print_summary(scores: Scores) -> None:
    print()
    print_row("model", "mean accuracy", "mean log loss", "total seconds")
    for model, scores_by_table in scores.items():
        accuracy, log_loss, _, seconds = np.transpose([summarize_folds(folds) for folds in scores_by_table.values()])
        print_row(model, float(accuracy.mean()), float(log_loss.mean()), f"{seconds.sum():.1f}")


def read_tables(arguments: argparse.Namespace) -> Iterator[tuple[str, Any]]:
    yield from ((name, tables.read_table(name)) for name in arguments.tables)
    yield from ((Path(path).stem, tables.read_file(path, label)) for path, label in arguments.file)


def compare_on_tables(arguments: argparse.Namespace) -> None:
    scores: Scores = defaultdict(lambda: defaultdict(list))
    print_row("table", "model", "accuracy", "log loss", "ROC AUC", "seconds")
    for name, table in read_tables(arguments):
        y = tables.encode_labels(table)
        x = table.iloc[:, :-1]
        for model in [model for model in FILE_MODELS if model not in arguments.skip]:
            for train, test in tables.generate_splits(len(y), 0):
                score = evaluate_on_file(arguments.worker, model, x.iloc[train], y[train], x.iloc[test], y[test])
                scores[model][name].append(score)
            print_row(name, model, *summarize_folds(scores[model][name]))
    print_summary(scores)


def measure_distractions(arguments: argparse.Namespace) -> None:
    """Adds an irrelevant column to each table, or reorders its rows."""
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for name, table in read_tables(arguments):
        y = tables.encode_labels(table)
        x = table.iloc[:, :-1]
        for train, test in tables.generate_splits(len(y), 0):
            variants = {"unchanged": (x, train), "sorted by label": (x, train[np.argsort(y[train], kind="stable")])}
            for kind, column in tables.generate_irrelevant_columns(len(y)).items():
                variants[f"with {kind}"] = (x.assign(irrelevant=column), train)
            for variant, (inputs, rows) in variants.items():
                data = (inputs.iloc[rows], y[rows], inputs.iloc[test], y[test])
                scores[variant][name].append(evaluate_on_file(arguments.worker, TABLE_MODEL, *data))
    print_summary(scores)


def compare_on_matrices(arguments: argparse.Namespace) -> None:
    scores: Scores = defaultdict(lambda: defaultdict(list))
    for name in arguments.tables:
        table = tables.read_table(name)
        y = tables.encode_labels(table)
        for train, test in tables.generate_splits(len(y), 0):
            x = tables.encode_features(table, train)
            variants = {"": x, ", skewed": tables.skew_features(x)}
            variants[", a row of 1e9"] = np.where(np.arange(len(y))[:, None] == train[0], 1e9, x)
            for model in [model for model in MATRIX_MODELS if model not in arguments.skip]:
                for suffix, variant in variants.items() if model != "logistic" else [("", x)]:
                    data = (variant[train], y[train], variant[test], y[test])
                    scores[model + suffix][name].append(evaluate_on_matrix(arguments.worker, model, *data))
    print_summary(scores)


def compare_on_images(arguments: argparse.Namespace) -> None:
    data = (*tables.read_fashion_mnist("train"), *tables.read_fashion_mnist("t10k"))
    for model in [model for model in ("Cascade", "Perceptron", "LightGBM") if model not in arguments.skip]:
        print_score(model, evaluate_on_matrix(arguments.worker, model, *data))


def compare_on_text(arguments: argparse.Namespace) -> None:
    """Each file has a column of text and a label."""
    for path, label in arguments.file:
        table = tables.read_file(path, label)
        y = tables.encode_labels(table)
        train, test = next(tables.generate_splits(len(y), 0))
        x = pd.DataFrame({"text": table.iloc[:, 0]})
        print_score(
            TABLE_MODEL, evaluate_on_file(arguments.worker, TABLE_MODEL, x.iloc[train], y[train], x.iloc[test], y[test])
        )
        for max_length in (1, 2):
            vectorizer = TfidfVectorizer(ngram_range=(1, max_length))
            peer = LinearSVC().fit(vectorizer.fit_transform(x.text.iloc[train]), y[train])
            print_row(
                f"LinearSVC, up to {max_length} words", peer.score(vectorizer.transform(x.text.iloc[test]), y[test])
            )


def compare_speed(arguments: argparse.Namespace) -> None:
    """Times fitting, cross-validation, updates and prediction on generated tables."""
    for shape in arguments.shapes:
        row_count = int(shape.split("x")[0])
        table = tables.generate_table(shape, test_row_count=min(row_count, 50_000))
        y = table.pop("label").to_numpy()
        for model in [model for model in (TABLE_MODEL, "LightGBM") if model not in arguments.skip]:
            data = (table[:row_count], y[:row_count], table[row_count:], y[row_count:])
            score = evaluate_on_file(arguments.worker, model, *data, time_calls=True)
            print_score(f"{shape}, {model}", score)
            print_row(*(f"{name}: {seconds:.3g} s" for name, seconds in score.call_seconds))


def main() -> None:
    suites = {
        "tables": compare_on_tables,
        "distractions": measure_distractions,
        "matrices": compare_on_matrices,
        "images": compare_on_images,
        "text": compare_on_text,
        "speed": compare_speed,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=list(suites), default="tables")
    parser.add_argument("--tables", nargs="*", default=tables.TABLE_NAMES, help="the packaged tables to use")
    parser.add_argument("--file", nargs=2, action="append", default=[], metavar=("CSV", "LABEL"), help="another table")
    parser.add_argument(
        "--shapes", nargs="+", default=SPEED_SHAPES, help="the tables of `speed`: ROWSxCOLUMNSxCLASSES or ROWSxmixed"
    )
    parser.add_argument("--skip", nargs="+", default=[], metavar="MODEL", help="the models to omit")
    parser.add_argument("--worker", help="a worker executable that was built from another commit")
    arguments = parser.parse_args()
    arguments.worker = arguments.worker or build_worker()
    suites[arguments.suite](arguments)


if __name__ == "__main__":
    main()
