"""Generates the feed-forward nets for the tests of `Network`, and the example net. Run it from the project's root.

Needs numpy, scipy and scikit-learn. The expected outputs come from `simulate`, which is independent of the crate.
"""

from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, special
from scipy.io.matlab import MatlabObject
from sklearn import datasets
from sklearn.neural_network import MLPClassifier

EMPTY = np.empty((0, 0))
SAMPLE_COUNT = 13

TRANSFER_FUNCTIONS: dict[str, Any] = {
    "tansig": np.tanh,
    "logsig": special.expit,
    "purelin": lambda n: n,
    "softmax": lambda n: special.softmax(n, axis=0),
    "hardlim": lambda n: 1.0 * (n >= 0),
    "hardlims": lambda n: 2.0 * (n >= 0) - 1,
    "compet": lambda n: np.eye(len(n))[:, n.argmax(axis=0)],
    "satlin": lambda n: n.clip(0, 1),
    "satlins": lambda n: n.clip(-1, 1),
    "poslin": lambda n: n.clip(0),
    "elliotsig": lambda n: n / (1 + abs(n)),
}

Fields = dict[str, Any]
Processing = list[tuple[str, Fields]]

rng = np.random.default_rng(0)


def make_cells(*rows: list[Any]) -> Any:
    array = np.empty((len(rows), len(rows[0])), object)
    for i, row in enumerate(rows):
        for j, value in enumerate(row):
            array[i, j] = value
    return array


def make_object(fields: Fields) -> MatlabObject:
    record = np.empty((1, 1), [(name, object) for name in fields])
    for name, value in fields.items():
        record[0, 0][name] = value
    return MatlabObject(record, "network")


def draw_scaling(name: str, size: int) -> tuple[str, Fields]:
    offset_name = "ymean" if name == "mapstd" else "ymin"
    return name, {"xoffset": rng.normal(size=(size, 1)), "gain": 0.5 + rng.random((size, 1)), offset_name: -1.0}


def remove_rows(keep: list[int], remove: list[int]) -> tuple[str, Fields]:
    return "removeconstantrows", {"keep": keep, "remove": remove, "value": rng.normal(size=(len(remove), 1))}


def fix_unknowns(size: int, unknown: list[int]) -> tuple[str, Fields]:
    return "fixunknowns", {"unknown": unknown, "xmeans": rng.normal(size=(size, 1))}


def apply_processing(x: Any, processing: Processing) -> Any:
    for name, settings in processing:
        if settings.get("no_change"):
            continue
        if name == "removeconstantrows":
            x = x[np.array(settings["keep"]) - 1]
        elif name == "fixunknowns":
            for row in sorted(settings["unknown"], reverse=True):
                x = np.insert(x, row, ~np.isnan(x[row - 1]), axis=0)
                x[row - 1, x[row] == 0] = settings["xmeans"][row - 1, 0]
        else:
            x = (x - settings["xoffset"]) * settings["gain"] + settings.get("ymin", settings.get("ymean"))
    return x


def reverse_processing(y: Any, processing: Processing) -> Any:
    for name, settings in reversed(processing):
        if name == "removeconstantrows":
            for row, value in zip(settings["remove"], settings["value"], strict=True):
                y = np.insert(y, row - 1, value, axis=0)
        elif name == "fixunknowns":
            for row in settings["unknown"]:
                is_unknown = y[row] < 0.5
                y = np.delete(y, row, axis=0)
                y[row - 1, is_unknown] = np.nan
        else:
            y = (y - settings.get("ymin", settings.get("ymean"))) / settings["gain"] + settings["xoffset"]
    return y


def make_port(processing: Processing) -> Fields:
    return {
        "processFcns": make_cells([name for name, _ in processing]),
        "processSettings": make_cells([settings for _, settings in processing]),
    }


def draw_net(
    inputs: list[tuple[int, Processing]], layers: list[tuple[str, int, str]], outputs: dict[int, Processing]
) -> Fields:
    """Draws the fields of a net. A layer is a transfer function, a size and its sources, such as "i1 l2"."""
    sizes = {f"l{i + 1}": size for i, (_, size, _) in enumerate(layers)}
    for i, (size, processing) in enumerate(inputs):
        sizes[f"i{i + 1}"] = len(apply_processing(np.zeros((size, 1)), processing))

    def draw_weights(prefix: str, count: int) -> Any:
        keys = [f"{prefix}{i + 1}" for i in range(count)]
        rows = [
            [rng.normal(0, sizes[key] ** -0.5, (size, sizes[key])) if key in sources.split() else EMPTY for key in keys]
            for _, size, sources in layers
        ]
        return make_cells(*rows)

    input_weights = draw_weights("i", len(inputs))
    layer_weights = draw_weights("l", len(layers))
    numbers = range(1, len(layers) + 1)
    return {
        "biasConnect": np.ones((len(layers), 1), bool),
        "inputConnect": np.vectorize(np.size)(input_weights) > 0,
        "layerConnect": np.vectorize(np.size)(layer_weights) > 0,
        "outputConnect": [number in outputs for number in numbers],
        "inputs": make_cells(*([{"size": size} | make_port(processing)] for size, processing in inputs)),
        "layers": make_cells(*([{"size": size, "transferFcn": name}] for name, size, _ in layers)),
        "outputs": make_cells([make_port(outputs[number]) if number in outputs else EMPTY for number in numbers]),
        "IW": input_weights,
        "LW": layer_weights,
        "b": make_cells(*([rng.normal(0, 0.5, (size, 1))] for _, size, _ in layers)),
    }


def simulate(net: Fields, p: Any) -> Any:
    def read_processing(port: Fields) -> Processing:
        return list(zip(port["processFcns"].flat, port["processSettings"].flat, strict=True))

    ports = list(net["inputs"].flat)
    parts = np.split(p, np.cumsum([port["size"] for port in ports])[:-1])
    inputs = [apply_processing(x, read_processing(port)) for x, port in zip(parts, ports, strict=True)]

    def compute_layer(i: int) -> Any:
        n = net["b"][i, 0] if net["biasConnect"][i, 0] else 0
        n = n + sum(net["IW"][i, j] @ inputs[j] for j in np.flatnonzero(net["inputConnect"][i]))
        n = n + sum(net["LW"][i, j] @ compute_layer(int(j)) for j in np.flatnonzero(net["layerConnect"][i]))
        return TRANSFER_FUNCTIONS[net["layers"][i, 0]["transferFcn"]](n)

    outputs = [(int(i), net["outputs"][0, i]) for i in np.flatnonzero(net["outputConnect"])]
    return np.vstack([reverse_processing(compute_layer(i), read_processing(port)) for i, port in outputs])


def draw_valid_nets() -> dict[str, Fields]:
    nets = {name: draw_net([(3, [])], [(name, 7, "i1"), (name, 4, "l1")], {2: []}) for name in TRANSFER_FUNCTIONS}
    nets["fitting"] = draw_net(
        [(1, [draw_scaling("mapminmax", 1)])],
        [("tansig", 5, "i1"), ("purelin", 1, "l1")],
        {2: [draw_scaling("mapminmax", 1)]},
    )
    nets["fitting"]["outputs"][0, 1]["range"] = [3.0, 5.0]
    nets["skips"] = draw_net(
        [(4, [])], [("poslin", 5, "i1"), ("hardlim", 3, "i1 l1"), ("purelin", 2, "i1 l1 l2")], {3: []}
    )
    skipped_step = ("processpca", {"no_change": True})
    # Layer 1 depends on layer 3, and no output depends on layer 4.
    nets["ports"] = draw_net(
        [
            (4, [fix_unknowns(4, [2, 4]), remove_rows([1, 2, 3, 5, 6], [4]), draw_scaling("mapminmax", 5)]),
            (2, [skipped_step]),
            (3, [draw_scaling("mapstd", 3), remove_rows([2, 3], [1]), fix_unknowns(2, [2])]),
        ],
        [("logsig", 5, "i2 l3"), ("softmax", 3, "i1 i3 l1"), ("elliotsig", 6, "i3"), ("satlin", 2, "i1")],
        {1: [fix_unknowns(3, [1, 3])], 2: [remove_rows([1, 3, 4], [2, 5]), draw_scaling("mapstd", 3)]},
    )
    nets["ports"]["name"] = "Three ports"
    nets["ports"]["biasConnect"][2] = False
    nets["wide"] = draw_net(
        [(64, [draw_scaling("mapminmax", 64)])], [("tansig", 13, "i1"), ("softmax", 10, "i1 l1")], {2: []}
    )
    return nets


def draw_invalid_nets() -> dict[str, Fields]:
    def draw_chain() -> Fields:
        return draw_net([(2, [])], [("tansig", 3, "i1"), ("purelin", 1, "l1")], {2: []})

    delays = make_cells([{"delays": [1, 2], "weightFcn": "dist"}], [EMPTY])
    return {
        "unsupported": draw_net([(2, [])], [("radbas", 3, "i1 l2"), ("tribas", 1, "l1")], {2: [("lvqoutputs", {})]})
        | {"inputWeights": delays},
        "cyclic": draw_net([(2, [])], [("tansig", 3, "i1 l2"), ("tansig", 1, "l1")], {2: []}),
        "wrong_weights": draw_chain() | {"LW": make_cells([EMPTY, EMPTY], [np.ones((1, 4)), EMPTY])},
        "wrong_bias": draw_chain() | {"b": make_cells([np.ones((2, 1))], [1.0])},
        "wrong_connections": draw_chain() | {"layerConnect": np.zeros((3, 3))},
        "wrong_scaling": draw_chain() | {"outputs": make_cells([EMPTY, make_port([draw_scaling("mapstd", 2)])])},
        "wrong_rows": draw_chain() | {"inputs": make_cells([make_port([remove_rows([1, 9], [2])])])},
        "huge_input": draw_chain() | {"inputs": make_cells([{"size": 1e15}])},
        "nan_weight": draw_chain() | {"IW": make_cells([np.full((3, 2), np.nan)], [EMPTY])},
        "unconfigured": draw_chain() | {"IW": make_cells([np.empty((3, 0))], [EMPTY])},
    }


def write_fixture() -> None:
    cases = {}
    for name, net in draw_valid_nets().items():
        p = rng.normal(0, 2, (sum(port["size"] for port in net["inputs"].flat), SAMPLE_COUNT))
        if name == "ports":
            p[1, ::2] = p[3, 1::3] = p[8, ::4] = np.nan
        cases[name] = {"net": make_object(net), "p": p, "y": simulate(net, p)}
    variables = {"valid": cases, "invalid": {name: make_object(net) for name, net in draw_invalid_nets().items()}}
    io.savemat("tests/fixtures/feedforward.mat", variables, do_compression=True)
    runs = np.array([(1.0,), (make_cells([2.0, cases["fitting"]["net"]]),)], [("results", object)])
    io.savemat("tests/fixtures/nested.mat", {"count": 2.0, "study": {"title": "größe", "runs": runs}})


def write_example(path: Path) -> None:
    """Trains a net on the irises, and saves it with the fields of a `patternnet`."""
    x, labels = datasets.load_iris(return_X_y=True)
    settings = {"xoffset": x.min(axis=0)[:, None], "gain": 2 / np.ptp(x, axis=0)[:, None], "ymin": -1.0}
    processing = [("mapminmax", settings)]
    model = MLPClassifier((10,), "tanh", solver="lbfgs", alpha=0.1, max_iter=1000, random_state=0)
    model.fit(apply_processing(x.T, processing).T, labels)
    net = draw_net([(4, processing)], [("tansig", 10, "i1"), ("softmax", 3, "l1")], {2: []})
    net["IW"][0, 0] = model.coefs_[0].T
    net["LW"][1, 0] = model.coefs_[1].T
    net["b"] = make_cells(*([biases[:, None]] for biases in model.intercepts_))
    io.savemat(path, {"net": make_object(net)}, do_compression=True)


if __name__ == "__main__":
    write_fixture()
    write_example(Path("examples/data/patternnet.mat"))
