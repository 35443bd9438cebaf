"""Random problem shapes. A new seed gives problems that the crate was not tuned on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from workloads import LabeledData


@dataclass(frozen=True)
class Shape:
    sample_count: int
    input_count: int
    class_count: int
    label_noise: float
    """The fraction of the labels that are replaced by random ones."""
    distribution: str
    epochs: int
    seed: int

    def generate_data(self) -> LabeledData:
        """Generates samples in rows, each labeled by the argmax of random linear scores."""
        rng = np.random.default_rng(self.seed)
        size = (self.sample_count, self.input_count)
        if self.distribution == "uniform":
            x = rng.random(size)
        elif self.distribution == "binary":
            x = rng.integers(0, 2, size).astype(float)
        else:
            x = rng.standard_normal(size)
        if self.distribution == "scaled":
            x *= 10 ** rng.uniform(-2, 2, self.input_count)
        scores = x @ rng.standard_normal((self.input_count, self.class_count))
        y = (scores - scores.mean(0)).argmax(1)
        is_noisy = rng.random(self.sample_count) < self.label_noise
        y[is_noisy] = rng.integers(0, self.class_count, is_noisy.sum())
        y[: self.class_count] = range(self.class_count)  # Ensures that every class occurs.
        return x, y


def generate_shapes(seed: int) -> Iterator[Shape]:
    """Yields an infinite sequence of shapes."""
    rng = np.random.default_rng(seed)

    def sample_log_uniform(low: float, high: float) -> int:
        return round(math.exp(rng.uniform(math.log(low), math.log(high))))

    while True:
        input_count = sample_log_uniform(3, 3000)
        sample_count = sample_log_uniform(1e5, 3e7) // input_count
        yield Shape(
            sample_count=min(max(sample_count, 4 * input_count), 1_000_000),
            input_count=input_count,
            class_count=int(rng.choice([2, 2, 2, 3, 5, 10, 30])),
            label_noise=float(rng.choice([0.002, 0.02, 0.1])),
            distribution=str(rng.choice(["normal", "uniform", "binary", "scaled"])),
            epochs=sample_log_uniform(5, 60),
            seed=int(rng.integers(2**32)),
        )
