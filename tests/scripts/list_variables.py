"""Prints one tab-separated line per variable in the given MAT-files: file, name, and value as SciPy reads it.

The value of a real matrix is its shape and its elements in column-major order. For anything else, it is
the `ValueType` or `FileFormat` that the crate must report in its error.
"""

import sys
import warnings
from typing import Any

from scipy import io, sparse
from scipy.io.matlab import MatlabOpaque, matfile_version


def describe_value(value: Any) -> str:
    value = value.toarray() if sparse.issparse(value) else value
    if value_type := {"U": "Text", "O": "CellArray", "V": "Struct", "c": "Complex"}.get(value.dtype.kind):
        # SciPy reads a struct with no fields as a cell array that contains None.
        is_empty_struct = value_type == "CellArray" and value.flat[0] is None
        return "ValueType::Struct" if is_empty_struct else f"ValueType::{value_type}"
    if value.ndim > 2:
        return "ValueType::Multidimensional"
    return " ".join(str(float(number)) for number in (*value.shape, *value.ravel("F")))


warnings.simplefilter("ignore")
for path in sys.argv[1:]:
    if file_format := {0: "Version4", 2: "Hdf5"}.get(matfile_version(path)[0]):
        print(path, "x", f"FileFormat::{file_format}", sep="\t")
        continue
    for name, value in io.loadmat(path).items():
        if isinstance(value, MatlabOpaque):
            print(path, value["s0"][0].decode(), "ValueType::Opaque", sep="\t")
        elif not name.startswith("__"):
            print(path, name, describe_value(value), sep="\t")
