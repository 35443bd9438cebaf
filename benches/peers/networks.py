"""Compares `Network::sim` with the same computation in NumPy."""

import itertools
import json
import math
import subprocess
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io
from timing import Timing, measure

LAYER_SIZES = [(13, 10, 1), (784, 100, 10)]
SAMPLE_COUNTS = [1000, 20_000]


@dataclass
class Net:
    """A tansig layer and a purelin layer. `gain` and `offset` are the settings of an optional mapminmax."""

    weights: list[Any]
    biases: list[Any]
    gain: Any = None
    offset: Any = None


def make_cells(*rows: list[Any]) -> Any:
    array = np.empty((len(rows), len(rows[0])), object)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            array[i, j] = value
    return array


def save_net(path: Path, net: Net, p: Any) -> None:
    empty = np.empty((0, 0))
    fields = {
        "layers": make_cells([{"transferFcn": "tansig"}], [{"transferFcn": "purelin"}]),
        "IW": make_cells([net.weights[0]], [empty]),
        "LW": make_cells([empty, empty], [net.weights[1], empty]),
        "b": make_cells([net.biases[0]], [net.biases[1]]),
    }
    if net.gain is not None:
        settings = make_cells([{"gain": net.gain, "xoffset": net.offset, "ymin": -1.0}])
        fields["inputs"] = make_cells([{"processFcns": make_cells(["mapminmax"]), "processSettings": settings}])
    io.savemat(path, {"net": fields, "P": p})


def simulate(net: Net, p: Any, uses_tanh: bool) -> Any:
    """Computes the outputs, with each elementwise operation in place."""
    if net.gain is not None:
        p = p - net.offset
        p *= net.gain
        p -= 1
    hidden = net.weights[0] @ p
    hidden += net.biases[0]
    if uses_tanh:
        np.tanh(hidden, out=hidden)
    else:
        hidden *= -2
        np.exp(hidden, out=hidden)
        hidden += 1
        np.divide(2, hidden, out=hidden)
        hidden -= 1
    outputs = net.weights[1] @ hidden
    outputs += net.biases[1]
    return outputs


def compare_networks(worker: str, work_directory: Path) -> None:
    print("| net | `mapminmax` | Q | NumPy, ms | `sim`, ms | ratio | `sim_one`, µs | its allocations |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    rng = np.random.default_rng(0)
    path = work_directory / "network.mat"
    for sizes, is_scaled, sample_count in itertools.product(LAYER_SIZES, [True, False], SAMPLE_COUNTS):
        shapes = list(itertools.pairwise(sizes))
        weights = [rng.normal(0, inputs**-0.5, (neurons, inputs)) for inputs, neurons in shapes]
        net = Net(weights, [rng.normal(0, 1, (neurons, 1)) for _, neurons in shapes])
        if is_scaled:
            net.gain, net.offset = 1 + rng.random((2, sizes[0], 1))
        p = rng.normal(0, 1, (sizes[0], sample_count))
        variants = itertools.product([p, np.asfortranarray(p)], [True, False])
        peer_timing = min(measure(partial(simulate, net, samples, uses_tanh)) for samples, uses_tanh in variants)

        save_net(path, net, p)
        time.sleep(0.5)  # OpenBLAS's threads spin after a call
        result = json.loads(subprocess.check_output([worker, path]))
        assert math.isclose(result["sum"], simulate(net, p, True).sum(), rel_tol=1e-9)
        timing = Timing(result["seconds"], result["spread"])
        cells = ["-".join(map(str, sizes)), "yes" if is_scaled else "no", f"{sample_count:,}"]
        cells += [f"{1000 * peer_timing.seconds:.3g}", f"{1000 * timing.seconds:.3g}"]
        cells += [f"**{peer_timing.seconds / timing.seconds:.1f}×**", f"{1e6 * result['single_seconds']:.2f}"]
        print("|", " | ".join([*cells, str(result["allocation_count"])]), "|", flush=True)
    path.unlink()
