//! Reading tables, and classifying their rows.

/// Asserts that a result is a `TableError` that matches a pattern.
macro_rules! assert_table_error {
    ($result:expr, $pattern:pat $(if $guard:expr)? $(,)?) => {
        std::assert_matches!($result, Err(newp::Error::Table($pattern)) $(if $guard)?)
    };
}

/// Asserts that a result is a `TableError::Cell` at a line and column, with a cause that matches a pattern.
macro_rules! assert_cell_error {
    ($result:expr, $line:pat, $column:pat, $cause:pat $(if $guard:expr)? $(,)?) => {
        assert_table_error!(
            $result,
            newp::TableError::Cell { line: $line, column: $column, cause: $cause, .. } $(if $guard)?
        )
    };
}

mod arff;
#[cfg(feature = "excel")]
mod binary_workbook;
mod boundaries;
mod categories;
mod classifier;
mod dates;
mod fit;
#[cfg(feature = "serde")]
mod from_records;
mod inference;
mod labels;
mod numbers;
mod reader;
mod records;
mod round_trip;
#[cfg(all(feature = "mat", feature = "serde"))]
mod saving;
mod serving;
#[cfg(feature = "excel")]
mod workbook;

use newp::{CsvReader, Fit, Result, Table, TableClassifier};

const PENGUINS: &str = include_str!("../../../examples/data/penguins.csv");

fn try_read(text: &str) -> Result<Table> {
    CsvReader::new().read_table_from(text.as_bytes())
}

#[track_caller]
fn read_table(text: &str) -> Table {
    try_read(text).unwrap()
}

fn fit_model(table: &Table, label: &str) -> Result<TableClassifier> {
    Fit::new().hidden(128).table(table, label)
}

/// Returns a table of 200 rows, whose label `y` alternates between `a` and `b`, with one more column.
fn make_table(name: &str, make_cell: impl Fn(usize) -> String) -> Table {
    let table = Table::new().with_text("y", (0..200).map(|row| ["a", "b"][row % 2])).unwrap();
    table.with_text(name, (0..200).map(make_cell)).unwrap()
}

/// Returns a table with the single column `x`.
fn make_column(cells: &[&str]) -> Table {
    Table::new().with_text("x", cells).unwrap()
}
