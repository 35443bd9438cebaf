"""Compares reading data, and saving, loading and exporting models, with SciPy, NumPy and plain loops."""

import json
import math
import os
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io
from timing import Timing, measure


def print_row(name: str, peer: str, peer_timing: Timing, timing: Timing, note: str = "") -> None:
    times = [f"{1000 * each.seconds:.4g} (+{each.spread:.0%})" for each in (peer_timing, timing)]
    print(
        "|", " | ".join([name, peer, *times, f"**{peer_timing.seconds / timing.seconds:.2f}×**", note]), "|", flush=True
    )


def print_header(note_title: str) -> None:
    print(f"\n| task | peer | peer, ms | newp, ms | ratio | {note_title} |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")


def compare_on_file(name: str, worker: str, path: Path, expected_sum: float) -> None:
    """Prints a table row for the file at `path`, then deletes the file."""
    os.sync()
    delimiter = "," if path.suffix == ".csv" else None
    read_file = partial(io.loadmat, path) if path.suffix == ".mat" else partial(np.loadtxt, path, delimiter=delimiter)
    peer_timing = measure(read_file)
    result = json.loads(subprocess.check_output([worker, "read", path]))
    assert math.isclose(result["sum"], expected_sum, rel_tol=1e-9)
    timing = Timing(result["seconds"], result["spread"])
    # The memory of a small result is below the resolution of the measurement.
    memory_ratio = f"{result['memory_ratio']:.2f}" if path.stat().st_size > 1e7 else ""
    print_row(name, f"`{read_file.func.__name__}`", peer_timing, timing, memory_ratio)
    path.unlink()


def compare_file_readers(worker: str, work_directory: Path) -> None:
    print_header("peak memory ÷ result")
    rng = np.random.default_rng(0)
    mat_path = work_directory / "data.mat"
    for size, shape in [("5 kB", (4, 150)), ("400 MB", (1000, 50_000))]:
        p = rng.random(shape).round(3)
        for suffix, is_compressed in [("", False), (", compressed", True)]:
            io.savemat(mat_path, {"P": p}, do_compression=is_compressed)
            compare_on_file(f"MAT, {size}{suffix}", worker, mat_path, p.sum())

    table = np.column_stack([(100 * rng.random((1_000_000, 16))).round(4), rng.integers(0, 10, 1_000_000)])
    csv_path = work_directory / "data.csv"
    for name, number_format in [("CSV, 1,000,000 × 17, 4 decimals", "%.4f"), ("the same, 19 digits", "%.18e")]:
        np.savetxt(csv_path, table, [number_format] * 16 + ["%d"], ",")
        compare_on_file(name, worker, csv_path, table[:, :16].sum())


def compare_text_readers(worker: str, work_directory: Path) -> None:
    print_header("peak memory ÷ result")
    rng = np.random.default_rng(1)
    path = work_directory / "data.txt"
    # `%16.7e` is the format of MATLAB's `save -ascii`.
    for shape, number_format in [((150, 4), "%.1f"), ((200_000, 20), "%16.7e"), ((784, 10_000), "%d")]:
        np.savetxt(path, 255 * rng.random(shape), number_format)
        name = f"`load_ascii`, {shape[0]:,} × {shape[1]:,}, `{number_format}`"
        compare_on_file(name, worker, path, np.loadtxt(path).sum())


def save_with_scipy(path: Path, variables: dict[str, Any]) -> None:
    """Saves without compression, which is fastest. Like newp, it waits until the file is on the disk."""
    with path.open("wb") as file:
        io.savemat(file, variables)
        file.flush()
        os.fsync(file.fileno())


def compare_on_model(name: str, worker: str, kind: str, data_path: Path) -> None:
    """Prints a table row for each operation on a model. SciPy loads newp's file, and saves its variables."""
    os.sync()
    path = data_path.with_name("model.mat")
    output = subprocess.check_output([worker, "save", kind, data_path, path])
    timings = {operation: Timing(**timing) for operation, timing in json.loads(output).items()}
    size = f"{path.stat().st_size / 1000:,.0f}"
    variables = {key: value for key, value in io.loadmat(path).items() if not key.startswith("__")}
    print_row(f"`load`, {name}", "`loadmat`", measure(lambda: io.loadmat(path)), timings["load"])
    print_row(f"`save`, {name}", "`savemat`", measure(lambda: save_with_scipy(path, variables)), timings["save"], size)
    print_row(f"`save`, {name}", "write the bytes", timings["write"], timings["save"])
    print_row(f"`load`, {name}", "`loadmat` of SciPy's file", measure(lambda: io.loadmat(path)), timings["load"])
    if kind != "table":
        print_row(f"`to_source`, {name}", "format the weights", timings["format"], timings["to_source"])
        print_row(f"`to_onnx`, {name}", "copy the bytes", timings["copy"], timings["to_onnx"])
    path.unlink()
    data_path.unlink()


def compare_model_files(worker: str, work_directory: Path) -> None:
    print_header("file, kB")
    rng = np.random.default_rng(2)
    mat_path = work_directory / "data.mat"
    for neuron_count, input_count in [(3, 20), (200, 20_000)]:
        weights = rng.normal(size=(neuron_count, input_count))
        io.savemat(mat_path, {"W": weights, "b": rng.normal(size=(neuron_count, 1))})
        compare_on_model(f"`Perceptron`, {neuron_count} × {input_count:,}", worker, "perceptron", mat_path)

    csv_path = work_directory / "data.csv"
    for row_count, column_count, class_count in [(300, 5, 2), (10_000, 40, 10)]:
        x = rng.normal(size=(row_count, column_count)).round(3)
        labels = (np.abs(x[:, :4] @ rng.normal(size=(4, class_count))) + x[:, 4:5]).argmax(axis=1)
        words = [" ".join(f"w{word}" for word in rng.zipf(1.2, 12) + label) for label in labels]
        for kind, cells in [("cascade", np.column_stack([x, labels])), ("table", np.column_stack([x, words, labels]))]:
            header = ",".join([*(f"c{index}" for index in range(cells.shape[1] - 1)), "label"])
            np.savetxt(csv_path, cells, "%s", ",", header=header, comments="")
            compare_on_model(f"{kind} of {row_count:,} rows", worker, kind, csv_path)


def compare_files(worker: str, work_directory: Path) -> None:
    for compare in (compare_file_readers, compare_text_readers, compare_model_files):
        compare(worker, work_directory)
