"""Writes scikit-learn's metrics for random probabilities. Run it from the project's root directory."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import metrics

MIN_RECALL = 0.8


def create_case(name: str, class_frequencies: list[float], denominator: int, sample_count: int) -> dict[str, Any]:
    """Each probability is a multiple of 1 / `denominator`, so a small `denominator` causes ties and zeros."""
    rng = np.random.default_rng(0)
    classes = np.arange(len(class_frequencies))
    labels = rng.choice(classes, sample_count, p=class_frequencies)
    numerators = np.array([rng.multinomial(denominator, rng.dirichlet(1 + (classes == label))) for label in labels])
    probabilities = numerators / denominator
    predictions = probabilities.argmax(axis=1)
    areas: list[float | None] = []
    average_precisions: list[float | None] = []
    thresholds: list[float | None] = []
    for is_positive, scores in zip(labels == classes[:, None], probabilities.T, strict=True):
        # Where a metric is undefined, scikit-learn warns and returns NaN or 0, and newp returns None.
        has_both = is_positive.any() and not is_positive.all()
        areas.append(metrics.roc_auc_score(is_positive, scores) if has_both else None)
        if is_positive.any():
            average_precisions.append(metrics.average_precision_score(is_positive, scores))
            _, recalls, candidates = metrics.precision_recall_curve(is_positive, scores)
            thresholds.append(candidates[recalls[:-1] >= MIN_RECALL].max())
        else:
            average_precisions.append(None)
            thresholds.append(None)
    defined_areas = [area for area in areas if area is not None]
    return {
        "name": name,
        "labels": labels.tolist(),
        "numerators": numerators.ravel().tolist(),
        "denominator": denominator,
        "log_loss": metrics.log_loss(labels, probabilities, labels=classes),
        "accuracy": metrics.accuracy_score(labels, predictions),
        "confusion": metrics.confusion_matrix(labels, predictions, labels=classes).ravel().tolist(),
        "roc_auc": areas,
        "macro_roc_auc": np.mean(defined_areas) if defined_areas else None,
        "average_precision": average_precisions,
        "threshold": thresholds,
    }


if __name__ == "__main__":
    cases = [
        create_case("imbalanced", [0.9, 0.1], 9973, 100),
        create_case("ties", [0.5, 0.5], 5, 60),
        create_case("zeros and ones", [0.5, 0.5], 1, 30),
        create_case("five classes", [0.4, 0.2, 0.2, 0.1, 0.1], 20, 80),
        create_case("absent classes", [0.5, 0, 0.5, 0], 10, 30),
        create_case("single class", [0, 1], 10, 10),
        create_case("single sample", [0, 1, 0], 10, 1),
    ]
    Path("tests/fixtures/metrics.json").write_text("[\n" + ",\n".join(map(json.dumps, cases)) + "\n]\n")
