"""Compares the time and peak memory of reading mixed columns: `compare.py WORKER WORK_DIRECTORY [FORMAT...]`."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import xlwt

# Each shape is a row count and a number of groups of 30 columns.
SHAPES = {
    "csv": [(300, 1), (100_000, 1), (1_000_000, 1), (100_000, 10)],
    "arff": [(300, 1), (100_000, 1)],
    "xlsx": [(300, 1), (50_000, 1)],
    "xls": [(300, 1), (50_000, 1)],
    "ods": [(300, 1), (10_000, 1)],
}


def make_columns(row_count: int, rng: np.random.Generator) -> list[tuple[str, pl.Series]]:
    """Returns 30 columns, each with its type: 16 of numbers, 2 of dates, 10 of categories, an ID, and text."""

    def choose_words(word_count: int) -> pl.Series:
        words = ["".join(rng.choice(list("abcdefghijklmnop"), rng.integers(3, 11))) for _ in range(word_count)]
        return pl.Series(words).gather(rng.integers(0, word_count, row_count))

    def make_decimals(digit_count: int) -> pl.Series:
        values = rng.normal(50, 30, row_count).round(digit_count)
        return pl.Series(np.where(rng.random(row_count) < 0.02, np.nan, values), nan_to_null=True)

    def make_instants() -> pl.Series:
        return pl.from_epoch(pl.Series(rng.integers(1_400_000_000, 1_700_000_000, row_count)))

    return [
        *(("number", make_decimals(digit_count)) for digit_count in [1, 1, 2, 2, 2, 2, 3, 4, 6, 15]),
        *(("number", pl.Series(rng.integers(0, 10**digit_count, row_count))) for digit_count in range(1, 7)),
        ("date", make_instants().dt.strftime("%Y-%m-%d")),
        ("date", make_instants().dt.strftime("%Y-%m-%d %H:%M:%S")),
        *(("category", choose_words(word_count)) for word_count in [2, 3, 5, 8, 20, 50, 300, 5000]),
        *(("boolean", pl.Series(rng.random(row_count) < 0.3)) for _ in range(2)),
        ("key", "C-" + pl.Series(rng.permutation(row_count)).cast(pl.String)),
        ("text", choose_words(500) + ", " + choose_words(500) + " " + choose_words(500)),
    ]


def write_arff(table: pl.DataFrame, path: Path) -> None:
    """Omits the ID and the text, because SciPy cannot read a string attribute."""
    table = table.drop(pl.selectors.starts_with("key", "text"))
    with path.open("w", encoding="utf-8") as file:
        print("@relation mixed", file=file)
        for column in table:
            if column.name.startswith("number"):
                declaration = "numeric"
            elif column.name.startswith("date"):
                declaration = 'date "yyyy-MM-dd HH:mm:ss"' if " " in column[0] else 'date "yyyy-MM-dd"'
            else:
                declaration = "{" + ",".join(column.cast(pl.String).unique(maintain_order=True)) + "}"
            print(f"@attribute {column.name} {declaration}", file=file)
        print("@data", file=file)
        table = table.with_columns(pl.selectors.starts_with("date").str.replace("(.+)", '"$1"'))
        file.write(table.write_csv(include_header=False, null_value="?", quote_style="never"))


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    table = table.with_columns(pl.selectors.starts_with("date").str.to_datetime())
    if path.suffix == ".xlsx":
        table.write_excel(path)
    elif path.suffix == ".ods":
        pd.DataFrame(table.to_dict(as_series=False)).to_excel(path, engine="odf", index=False)
    else:
        workbook = xlwt.Workbook()
        sheet = workbook.add_sheet("mixed")
        date_style = xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss")
        for column_index, column in enumerate(table):
            style = date_style if column.name.startswith("date") else xlwt.Style.default_style
            for row_index, value in enumerate([column.name, *column]):
                sheet.write(row_index, column_index, value, style)
        workbook.save(path)


def write_table(path: Path, row_count: int, group_count: int) -> None:
    rng = np.random.default_rng(0)
    columns = (column for _ in range(group_count) for column in make_columns(row_count, rng))
    table = pl.DataFrame({f"{kind}{index}": values for index, (kind, values) in enumerate(columns)})
    writers = {".csv": pl.DataFrame.write_csv, ".arff": write_arff}
    writers.get(path.suffix, write_workbook)(table, path)


def compare_readers(worker: str, path: Path) -> str:
    """Returns the time and the peak memory of each library that reads `path`."""
    peer = [sys.executable, str(Path(__file__).with_name("peer.py"))]
    libraries = ["scipy"] if path.suffix == ".arff" else ["pandas", "polars"]
    commands = {"newp": [worker]} | {library: [*peer, library] for library in libraries}
    results = {
        library: [float(field) for field in subprocess.check_output([*command, str(path)], text=True).split()]
        for library, command in commands.items()
    }
    if not all(math.isclose(checksum, results["newp"][3], rel_tol=1e-9) for *_, checksum in results.values()):
        sys.exit(f"the checksums of {path} differ: {results}")
    return " | ".join(
        f"{library} {1000 * seconds:.2f} ms (+{spread:.0%}), {peak / 1e6:.0f} MB"
        for library, (seconds, spread, peak, _) in results.items()
    )


def main(worker: str, work_directory: str, *formats: str) -> None:
    print(f"pandas {pd.__version__}, polars {pl.__version__}\n")
    for extension in formats or SHAPES:
        for row_count, group_count in SHAPES[extension]:
            # A workbook takes a minute to write, so the files are kept.
            path = Path(work_directory) / f"{row_count}x{30 * group_count}.{extension}"
            if not path.exists():
                write_table(path, row_count, group_count)
            print(f"| {path.name} | {path.stat().st_size / 1e6:.1f} MB | {compare_readers(worker, path)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
