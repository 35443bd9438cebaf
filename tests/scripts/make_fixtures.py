"""Generates the fixtures that come from other libraries. Run it from the project's root directory.

Needs numpy, scipy, scikit-learn, mlpack and openpyxl. It does not generate the format_* fixtures:
earlier releases saved those, and they must never change.
"""

import json
from pathlib import Path
from typing import Any

import mlpack
import numpy as np
import openpyxl
from scipy import io, optimize, sparse
from scipy.io.matlab import MatlabObject
from sklearn import datasets
from sklearn.linear_model import Perceptron, SGDClassifier

from make_networks import make_cells, make_object

FIXTURES = Path("tests/fixtures")
EPOCHS = 7


def stack_parameters(model: Any) -> Any:
    return np.column_stack([model.coef_, model.intercept_]).tolist()


def is_separable(x: Any, is_positive: Any) -> bool:
    signed = np.where(is_positive, 1, -1)[:, None] * np.column_stack([x, np.ones(len(x))])
    result = optimize.linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(x)), bounds=(None, None))
    return bool(result.status == 0)


def write_peer_results() -> None:
    digits, labels = datasets.load_digits(return_X_y=True)
    results: dict[str, Any] = {}
    # The digits are multiplied by 0.1, so that the sums have rounding errors.
    for name, (x, y) in {"iris": datasets.load_iris(return_X_y=True), "digits": (digits * 0.1, labels)}.items():
        shared_options = {"shuffle": False, "tol": None, "max_iter": EPOCHS}
        averaged = SGDClassifier(
            "perceptron", penalty=None, learning_rate="constant", eta0=1, average=True, **shared_options
        )
        results[f"scikit-learn {name}"] = stack_parameters(Perceptron(**shared_options).fit(x, y))
        results[f"averaged {name}"] = stack_parameters(averaged.fit(x, y))

    model = mlpack.perceptron(training=digits, labels=labels, max_iterations=EPOCHS)["output_model"]
    parameters = model.get_cpp_params()["PerceptronModel"]["p"]
    results["mlpack digits"] = np.column_stack([parameters["weights"], parameters["biases"].ravel()]).tolist()
    results["linprog digits"] = [[float(is_separable(digits, labels == digit)) for digit in range(10)]]
    # Floats are stored as strings, because JSON parsers may round numbers.
    rows = {name: [" ".join(map(repr, row)) for row in matrix] for name, matrix in results.items()}
    (FIXTURES / "peers.json").write_text(json.dumps(rows, indent=1) + "\n")


def make_network(**overrides: Any) -> MatlabObject:
    """Creates an OR gate with the fields of MATLAB's `network` class. `overrides` replaces fields."""
    fields = {
        "biasConnect": True,
        "inputConnect": True,
        "layerConnect": False,
        "outputConnect": True,
        "inputs": make_cells([{"range": [[0, 0], [-np.inf, np.inf]], "processFcns": np.empty((1, 0), object)}]),
        "layers": make_cells([{"transferFcn": "hardlim", "netInputFcn": "netsum"}]),
        "biases": make_cells([{"learnFcn": "learnp"}]),
        "inputWeights": make_cells([{"learnFcn": "learnpn", "delays": 0, "weightFcn": "dotprod"}]),
        "trainFcn": "trainc",
        "performFcn": "sse",
        "trainParam": {"epochs": 20, "goal": 1e-6, "time": np.inf, "show": 25, "showCommandLine": 0, "max_fail": 6},
        "IW": make_cells([np.ones((1, 2), np.uint8)]),
        "b": make_cells([np.int16(-1)]),
    } | overrides
    return make_object(fields)


def make_processed_network(**functions: Any) -> MatlabObject:
    """Creates a tansig layer with input processing. `functions` maps each function's name to its settings."""
    processing = {"processFcns": make_cells(list(functions)), "processSettings": make_cells(list(functions.values()))}
    return make_network(
        inputs=make_cells([processing]), layers=make_cells([{"transferFcn": "tansig"}]), trainFcn="trainlm"
    )


def write_workspaces() -> None:
    hardlim = {"transferFcn": "hardlim"}
    empty = np.empty((0, 0))
    nets = {
        "gate": make_network(),
        "shown": make_network(
            trainFcn="trainb", trainParam={"show": 5, "showCommandLine": 1, "max_fail": 3, "time": 2.5}
        ),
        "gradient": make_network(trainFcn="traingd", performFcn="crossentropy", trainParam=empty),
        "unbiased": make_network(biasConnect=False, b=make_cells([empty])),
        "two": make_network(
            biasConnect=[[True], [True]],
            inputConnect=[[True], [False]],
            layerConnect=[[False, False], [True, False]],
            outputConnect=[False, True],
            layers=make_cells([hardlim], [hardlim]),
            IW=make_cells([np.ones((2, 2))], [empty]),
            LW=make_cells([empty, empty], [[1.0, -1.0], empty]),
            b=make_cells([[[-0.5], [-1.5]]], [-0.5]),
        ),
        "radbas": make_network(layers=make_cells([{"transferFcn": "radbas"}])),
        "linear": make_network(
            layers=make_cells([{"transferFcn": "purelin"}]),
            inputWeights=make_cells([{"learnFcn": "learnwh", "learnParam": {"lr": 0.25}}]),
            biases=make_cells([{"learnFcn": "learngdm"}]),
        ),
        "minmax": make_processed_network(
            removeconstantrows={"xrows": 2, "yrows": 2},
            mapminmax={"xoffset": [[10.0], [0.0]], "gain": [[0.5], [2.0]], "ymin": -1, "no_change": False},
        ),
        "old_minmax": make_processed_network(
            mapminmax={"xmin": [[10.0], [0.0]], "xmax": [[14.0], [1.0]], "ymin": -1, "ymax": 1}
        ),
        "old_std": make_processed_network(
            mapstd={"xmean": [[12.0], [0.5]], "xstd": [[2.0], [0.5]], "ymean": 0, "ystd": 1}
        ),
        "old_constant": make_processed_network(
            mapminmax={"xmin": [[10.0], [5.0]], "xmax": [[14.0], [5.0]], "ymin": -1, "ymax": 1}
        ),
        "old_constant_std": make_processed_network(
            mapstd={"xmean": [[12.0], [5.0]], "xstd": [[2.0], [0.0]], "ymean": 0, "ystd": 1}
        ),
        "fewer_rows": make_processed_network(removeconstantrows={"xrows": 3, "yrows": 2}),
        "netprod": make_network(layers=make_cells([{"transferFcn": "hardlim", "netInputFcn": "netprod"}])),
        "scaled_input": make_network(inputs=make_cells([{"processFcns": make_cells(["mapminmax"])}])),
        "scaled_output": make_network(outputs=make_cells([{"processFcns": make_cells(["mapstd"])}])),
        "delayed": make_network(inputWeights=make_cells([{"delays": [0, 1]}])),
        "recurrent": make_network(layerConnect=True),
        "wide_bias": make_network(b=make_cells([np.zeros((1, 500))])),
        "future": make_network(newpVersion=99),
    }
    io.savemat(FIXTURES / "networks.mat", nets, do_compression=True)

    dtypes = ["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"]
    variables = {f"as_{dtype}": np.arange(6, dtype=dtype).reshape(2, 3) for dtype in dtypes} | {
        "complex": 1j,
        "cube": np.zeros((2, 2, 2)),
        "words": "text",
        "logical": np.array([[True, False]]),
        "sparse": sparse.csc_matrix([[0, 2.5], [3, 0]]),
        "huge_sparse": sparse.csc_matrix(([7.0], ([999_999], [99])), (1_000_000, 100)),
        "nested": {"list": make_cells([1.0, {"x": 2.0}], [3.0, 4.0])},
        "runs": np.array([(5.0,), (6.0,)], [("x", object)]),
    }
    io.savemat(FIXTURES / "workspace.mat", variables)


def write_workbook() -> None:
    book = openpyxl.Workbook()
    for row in [["Orchard"], [], ["grams", "fruit"], [1.234, 'a "big", pear'], [None, "cherry"]]:
        book.worksheets[0].append(row)
    book.create_sheet("Second").append([7, 8])
    book.save(FIXTURES / "fruit.xlsx")


if __name__ == "__main__":
    write_peer_results()
    write_workspaces()
    write_workbook()
