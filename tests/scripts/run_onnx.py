"""Validates an ONNX model, runs it with ONNX Runtime, and writes the results.

Usage: run_onnx.py DIRECTORY...

Each directory has `model.onnx`, and `samples.mat` with the R x Q matrix `p`. The script writes `results.mat`, with each
output as a matrix that has one column per sample. The variable `NAME` is from one batch, and `NAME_single` from one call
per sample. It also writes each metadata entry to `KEY.json`.
"""

import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import scipy.io


def run_model(directory: Path) -> None:
    model = onnx.load(directory / "model.onnx")
    onnx.checker.check_model(model, full_check=True)
    assert [opset.domain for opset in model.opset_import] == [""]
    assert all(tensor.data_type != onnx.TensorProto.FLOAT for tensor in model.graph.initializer)

    session = onnxruntime.InferenceSession(directory / "model.onnx")
    samples = np.ascontiguousarray(scipy.io.loadmat(directory / "samples.mat")["p"].T)
    batch = session.run(None, {"samples": samples})
    empty = session.run(None, {"samples": samples[:0]})
    singles = [session.run(None, {"samples": sample[None]}) for sample in samples]

    results = {}
    for index, output in enumerate(session.get_outputs()):
        assert output.shape[0] == "N"
        assert batch[index].shape == (len(samples), *output.shape[1:])
        assert empty[index].shape == (0, *output.shape[1:]), (directory, output.name, empty[index].shape)
        results[output.name] = batch[index].T
        results[f"{output.name}_single"] = np.concatenate([single[index] for single in singles]).T
    scipy.io.savemat(directory / "results.mat", results)
    for key, value in session.get_modelmeta().custom_metadata_map.items():
        (directory / f"{key}.json").write_text(value, encoding="utf-8")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        run_model(Path(argument))
