"""The Python side of the reading comparison: `peer.py pandas|polars|scipy FILE`. It prints as worker.rs does."""

import sys
from pathlib import Path

import pandas as pd
import polars as pl
from scipy.io import arff
from timing import measure


def read_peak_memory() -> int:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return 1024 * int(status.split("VmHWM:")[1].split()[0])


def read_table(library: str, path: Path) -> pd.DataFrame | pl.DataFrame:
    if library == "scipy":
        return pd.DataFrame(arff.loadarff(path)[0])
    if library == "polars":
        return pl.read_csv(path, try_parse_dates=True) if path.suffix == ".csv" else pl.read_excel(path)
    if path.suffix != ".csv":
        return pd.read_excel(path, engine="calamine")
    with path.open(encoding="utf-8") as file:
        names = file.readline().strip().split(",")
    return pd.read_csv(path, parse_dates=[name for name in names if name.startswith("date")])


def sum_columns(table: pd.DataFrame | pl.DataFrame) -> float:
    """Returns the checksum that worker.rs computes."""
    numbers = sum(float(table[name].sum()) for name in table.columns if name.startswith("number"))
    dates = (table[name].to_numpy() for name in table.columns if name.startswith("date"))
    return numbers + sum(float(values.astype("datetime64[s]").astype("int64").sum()) / 1e9 for values in dates)


def main(library: str, path: Path) -> None:
    baseline_bytes = read_peak_memory()
    checksum = sum_columns(read_table(library, path))
    peak_bytes = read_peak_memory() - baseline_bytes
    timing = measure(lambda: read_table(library, path))
    print(timing.seconds, timing.spread, peak_bytes, checksum)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
