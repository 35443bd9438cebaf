"""Times newp, scikit-learn and mlpack on the same data, and prints Markdown tables."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from files import compare_files
from networks import compare_networks
from scipy import sparse
from shapes import generate_shapes
from sklearn.linear_model import Perceptron
from timing import Timing, measure
from workloads import WORKLOADS, LabeledData

WORK_DIRECTORY = Path("target/peers")
DATA_PREFIX = WORK_DIRECTORY / "data"
MLPACK = str(WORK_DIRECTORY / "mlpack")
SHAPE_COUNT = 24


@dataclass
class Problem:
    """A data set and an epoch count. Construction writes the data to the files that the compiled programs read."""

    data: LabeledData
    epochs: int

    def __post_init__(self) -> None:
        x, y = self.data
        self.is_sparse = sparse.issparse(x)
        self.class_count = int(y.max()) + 1
        y.astype(np.uint64).tofile(DATA_PREFIX.with_suffix(".labels"))
        (x.data if self.is_sparse else x).tofile(DATA_PREFIX.with_suffix(".values"))
        if self.is_sparse:
            x.indices.astype(np.uint64).tofile(DATA_PREFIX.with_suffix(".rows"))
            x.indptr.astype(np.uint64).tofile(DATA_PREFIX.with_suffix(".offsets"))
        os.sync()

    def run_program(
        self, program: str, operation: str, rule: str, *, verify: bool = False, thread_count: int = 0
    ) -> Any:
        """Runs worker.rs or mlpack.cpp, and returns its JSON output. A `thread_count` of 0 uses every core."""
        sample_count, input_count = self.data[0].shape
        epochs = 1 if operation in ("sim", "classify") else self.epochs
        arguments = [program, operation, DATA_PREFIX, input_count, sample_count, self.class_count, epochs]
        arguments += ["sparse" if self.is_sparse else "dense", rule, "checked" if verify else "unchecked"]
        environment = {**os.environ, "RAYON_NUM_THREADS": str(thread_count)}
        return json.loads(subprocess.check_output([str(argument) for argument in arguments], env=environment))

    def measure_program(
        self, program: str, operation: str, rule: str = "hardlim", *, verify: bool = False, thread_count: int = 0
    ) -> Timing:
        return Timing(**self.run_program(program, operation, rule, verify=verify, thread_count=thread_count))

    def measure_peers(self) -> tuple[dict[str, Timing], Timing]:
        """Returns the fastest peer's training time for each learning rule, and the fastest inference time."""
        x, y = self.data
        model = Perceptron(max_iter=self.epochs, tol=None, shuffle=False, n_jobs=os.cpu_count())
        training = {"hardlim": measure(lambda: model.fit(x, y))}
        inference = measure(lambda: model.predict(x))
        time.sleep(0.2)  # Waits for the threads of OpenBLAS to stop spinning.
        if self.is_sparse:  # mlpack takes minutes on sparse data.
            return training, inference
        # mlpack implements the `Compet` rule, which for two classes is equivalent to one `Hardlim` neuron.
        rule = "hardlim" if self.class_count == 2 else "compet"
        mlpack_training = self.measure_program(MLPACK, "train")
        training[rule] = min(training.get(rule, mlpack_training), mlpack_training)
        return training, min(inference, self.measure_program(MLPACK, "classify"))


def compare_libraries(name: str, problem: Problem, worker: str, *, verify: bool) -> list[float]:
    """Prints a table row, and returns its speedups. Training uses the learning rule with the lowest speedup."""
    peer_training, peer_inference = problem.measure_peers()
    training = {rule: problem.measure_program(worker, "train", rule, verify=verify) for rule in peer_training}
    rule = min(training, key=lambda rule: peer_training[rule].seconds / training[rule].seconds)
    peer_seconds = peer_training[rule].seconds
    speedups = [
        peer_seconds / training[rule].seconds,
        peer_seconds / problem.measure_program(worker, "train", rule, thread_count=1).seconds,
        peer_inference.seconds / problem.measure_program(worker, "sim", verify=verify).seconds,
        peer_inference.seconds / problem.measure_program(worker, "classify").seconds,
    ]
    sample_count, input_count = problem.data[0].shape
    timings = [peer_training[rule], training[rule], problem.measure_program(worker, "scan")]
    cells = [
        name if rule == "hardlim" else f"{name}, `Compet`",
        f"{sample_count:,} × {input_count:,}",
        str(problem.class_count),
        str(problem.epochs),
    ]
    cells += [timing.format_milliseconds() for timing in timings]
    cells += [f"{speedup:.1f}×" for speedup in speedups]
    print("|", " | ".join(cells), "|", flush=True)
    return speedups


def generate_problems(seed: int, worker: str) -> Iterator[tuple[str, Problem]]:
    """Yields named problems that do not converge. mlpack stops at zero error, so it would do less work on the others."""
    for shape in generate_shapes(seed):
        problem = Problem(shape.generate_data(), shape.epochs)
        if not any(problem.run_program(worker, "converges", rule)["converges"] for rule in ("hardlim", "compet")):
            yield f"{shape.distribution}, {shape.label_noise:.1%} redrawn", problem


def compare_on_random_shapes(seeds: list[int], worker: str, *, verify: bool) -> None:
    rows = [
        compare_libraries(name, problem, worker, verify=verify)
        for seed in seeds
        for name, problem in islice(generate_problems(seed, worker), SHAPE_COUNT)
    ]
    summaries: dict[str, Callable[[list[float]], float]] = {"geometric mean": statistics.geometric_mean, "worst": min}
    for name, summarize in summaries.items():
        cells = " | ".join(f"**{summarize(list(column)):.1f}×**" for column in zip(*rows, strict=True))
        print(f"| **{name}** |{' |' * 6} {cells} |")


def build_worker(name: str = "worker") -> str:
    """Builds the worker `name`, and returns the path of the executable."""
    command = f"cargo bench --bench {name} --features csv,onnx,sparse --no-run --message-format json-render-diagnostics"
    messages = map(json.loads, subprocess.check_output(command.split()).splitlines())
    return next(str(message["executable"]) for message in messages if message.get("executable"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suite",
        help=f"comma-separated seeds for {SHAPE_COUNT} random shapes each, `named` for fixed data sets, `files` for files, or "
        "`networks` for feed-forward nets",
    )
    parser.add_argument("--unchecked", action="store_true", help="skip verification against the slow reference")
    arguments = parser.parse_args()
    if arguments.suite == "files":
        compare_files(build_worker(name="file_worker"), WORK_DIRECTORY)
        return
    if arguments.suite == "networks":
        compare_networks(build_worker(name="network_worker"), WORK_DIRECTORY)
        return
    worker = build_worker()
    verify = not arguments.unchecked

    print("| data | Q × R | classes | epochs | peer, ms | newp, ms | limit, ms ", end="")
    print("| `train` | on one thread | `sim` | `classify` |\n| --- |" + " ---: |" * 10)
    if arguments.suite == "named":
        for workload in WORKLOADS:
            compare_libraries(workload.name, Problem(workload.load_data(), workload.epochs), worker, verify=verify)
    else:
        compare_on_random_shapes([int(seed) for seed in arguments.suite.split(",")], worker, verify=verify)


if __name__ == "__main__":
    main()
