"""The named data sets. Rows are samples, which is the memory order of every library here."""

import gzip
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import datasets

FASHION_DIRECTORY = Path("/usr/share/datasets/fashion-mnist")

LabeledData = tuple[Any, NDArray[np.int64]]


def load_fashion_mnist(positive_classes: tuple[int, ...] = ()) -> LabeledData:
    """Loads the training set. If `positive_classes` is not empty, the labels are binary: those against the rest."""
    pixels = np.frombuffer(gzip.decompress((FASHION_DIRECTORY / "train-images-idx3-ubyte.gz").read_bytes()), np.uint8)
    labels = np.frombuffer(gzip.decompress((FASHION_DIRECTORY / "train-labels-idx1-ubyte.gz").read_bytes()), np.uint8)
    classes = np.isin(labels[8:], positive_classes) if positive_classes else labels[8:]
    return pixels[16:].reshape(-1, 784) / 255, classes.astype(np.int64)


def load_digits() -> LabeledData:
    x, y = datasets.load_digits(return_X_y=True)
    return np.ascontiguousarray(x), y


def load_breast_cancer() -> LabeledData:
    x, y = datasets.load_breast_cancer(return_X_y=True)
    return np.ascontiguousarray((x - x.mean(0)) / x.std(0)), y


def assign_labels(x: Any, class_count: int, label_noise: float) -> LabeledData:
    """Labels `x` with a random linear classifier, then changes a fraction `label_noise` of the labels."""
    rng = np.random.default_rng(1)
    scores = x @ rng.standard_normal((x.shape[1], class_count))
    y = (scores - scores.mean(0)).argmax(1)
    return x, (y + (rng.random(len(y)) < label_noise) * rng.integers(1, class_count, len(y))) % class_count


def generate_gaussian(sample_count: int, input_count: int, label_noise: float, class_count: int = 2) -> LabeledData:
    return assign_labels(
        np.random.default_rng(0).standard_normal((sample_count, input_count)), class_count, label_noise
    )


def generate_text(
    class_count: int, sample_count: int = 100_000, input_count: int = 262_144, words_per_sample: int = 120
) -> LabeledData:
    """Generates hashed word counts that follow Zipf's law, with each document normalized to unit length."""
    rng = np.random.default_rng(0)
    ranks = (input_count ** rng.random(sample_count * words_per_sample)).astype(np.int64)
    documents = np.repeat(np.arange(sample_count), words_per_sample)
    x = sparse.csr_matrix(
        (np.ones(len(ranks)), (documents, rng.permutation(input_count)[ranks])), (sample_count, input_count)
    )
    x.data /= np.repeat(np.sqrt(x.multiply(x).sum(1).A1), np.diff(x.indptr))
    return assign_labels(x, class_count, 0.05)


@dataclass(frozen=True)
class Workload:
    name: str
    load_data: Callable[[], LabeledData]
    epochs: int


WORKLOADS = [
    Workload("Fashion, shirt", partial(load_fashion_mnist, (6,)), epochs=10),
    Workload("Fashion, footwear", partial(load_fashion_mnist, (5, 7, 9)), epochs=20),
    Workload("Fashion", load_fashion_mnist, epochs=10),
    Workload("digits", load_digits, epochs=100),
    Workload("breast cancer", load_breast_cancer, epochs=1000),
    Workload("Gaussian, separable", partial(generate_gaussian, 1_000_000, 16, 0.0), epochs=20),
    Workload("Gaussian, 10% flipped", partial(generate_gaussian, 1_000_000, 16, 0.1), epochs=20),
    Workload("wide Gaussian, 10% flipped", partial(generate_gaussian, 4000, 8192, 0.1), epochs=8),
    Workload("text, 2 classes", partial(generate_text, 2), epochs=10),
    Workload("text, 20 classes", partial(generate_text, 20), epochs=10),
    Workload("100,000 inputs", partial(generate_gaussian, 500, 100_000, 0.1), epochs=2),
    Workload("1000 classes", partial(generate_gaussian, 10_000, 128, 0.05, 1000), epochs=5),
]
