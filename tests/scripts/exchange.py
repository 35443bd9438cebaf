"""Loads the nets in the first file, computes their outputs, and saves both in the second file."""

import sys

from scipy import io

input_path, output_path = sys.argv[1:]
variables = {name: value for name, value in io.loadmat(input_path).items() if not name.startswith("_")}
net = variables["net"][0, 0]
cascade = variables["cascade"][0, 0]
p = variables["P"]
for name in net["classNames"].flat:
    print(name[0])
variables["A"] = net["IW"][0, 0] @ p + net["b"][0, 0] >= 0
hidden = cascade["IW"][0, 0] @ p + cascade["b"][0, 0] >= 0
variables["A2"] = cascade["LW"][1, 0] @ hidden + cascade["b"][1, 0] >= 0
io.savemat(output_path, variables)
