//! The first rows of a file, from which its separator and its header are detected.

use std::collections::BTreeMap;

use super::record::{MAX_COLUMN_COUNT, Record};
use crate::table::parse::date::parse_date;
use crate::table::parse::duration::parse_duration;
use crate::table::parse::missing::is_default_marker;
use crate::table::parse::number::{parse_amount, parse_plain_number};

/// The rows after the first that are read.
pub const MAX_ROW_COUNT: usize = 200;

/// The type of most cells of a column in the first rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Number,
    /// A date, a time or a duration.
    Date,
    Text,
}

impl ValueType {
    /// Returns the value of `cell` if it is of this type. An amount such as `24h` could be a name, and is excluded.
    pub fn parse(self, cell: &str) -> Option<f64> {
        match self {
            Self::Number if cell.ends_with(char::is_alphabetic) && !cell.contains(' ') => None,
            Self::Number => parse_amount(cell).map(|amount| amount.value),
            Self::Date => match parse_date(cell, &[]) {
                Some(date) => date.readings.into_iter().find(|seconds| seconds.is_finite()),
                None => parse_duration(cell).map(|duration| duration.value),
            },
            Self::Text => None,
        }
    }

    /// Returns whether `cell` is neither a value of this type nor a missing value.
    pub fn rejects(self, cell: &str) -> bool {
        !is_default_marker(cell) && self.parse(cell).is_none()
    }
}

/// A row that is not blank.
pub struct Row {
    pub line: u64,
    /// The line after its last one.
    pub next_line: u64,
    /// The trimmed cells, without the empty ones at the end.
    pub cells: Vec<String>,
    /// The number of cells, with the empty ones at the end.
    pub length: usize,
}

impl Row {
    pub fn new(record: &Record, line_count: u64) -> Option<Self> {
        let length = record.fields.len();
        let filled_length = (0..length).rfind(|&index| !record.get_text(index).is_empty())? + 1;
        let cells = Vec::from_fn(filled_length, |index| record.get_text(index).into_owned());
        Some(Self { line: record.line, next_line: record.line + line_count, cells, length })
    }

    pub fn get_cell(&self, index: usize) -> &str {
        self.cells.get(index).map_or("", String::as_str)
    }

    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| parse_plain_number(cell).is_some())
    }
}

#[derive(Default)]
pub struct Head {
    pub rows: Vec<Row>,
    pub comments: Vec<Row>,
    /// The most frequent `length` of the rows.
    pub length: usize,
    /// The type of each column up to the last that has a value.
    pub types: Vec<ValueType>,
    cell_count: usize,
}

impl Head {
    pub fn is_full(&self) -> bool {
        self.rows.len() > MAX_ROW_COUNT || self.rows.len() > 3 && self.cell_count > MAX_COLUMN_COUNT
    }

    pub fn push(&mut self, row: Row) {
        self.cell_count += row.length;
        self.rows.push(row);
    }

    pub fn find_most_frequent_length(&self) -> usize {
        let mut counts = BTreeMap::new();
        self.rows.iter().for_each(|row| *counts.entry(row.length).or_insert(0) += 1);
        counts.into_iter().max_by_key(|&(_, count)| count).map_or(0, |(length, _)| length)
    }

    /// Computes `length` and `types`. Types come from the second half of the rows, which has no title or header.
    pub fn finish(mut self) -> Self {
        self.length = self.find_most_frequent_length();
        let rows: Vec<_> = self.regular_rows().collect();
        let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        let detect_type = |index| {
            let cells = rows[rows.len() / 2..]
                .iter()
                .map(|row| row.get_cell(index))
                .filter(|cell| !is_default_marker(cell));
            let min_count = cells.clone().count().div_ceil(2).max(1);
            let is_majority =
                |matches: fn(&&str) -> bool| cells.clone().filter(matches).nth(min_count - 1).is_some();
            if is_majority(|cell| parse_amount(cell).is_some()) {
                ValueType::Number
            } else if is_majority(|cell| ValueType::Date.parse(cell).is_some()) {
                ValueType::Date
            } else {
                ValueType::Text
            }
        };
        self.types = Vec::from_fn(width, detect_type);
        self
    }

    /// The rows of the most frequent length.
    pub fn regular_rows(&self) -> impl Iterator<Item = &Row> + Clone {
        self.rows.iter().filter(|row| row.length == self.length)
    }

    /// The cells of `row` that are in columns of numbers or dates, each with the type of its column.
    pub fn typed_cells<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (&'a str, ValueType)> + Clone {
        let cells = row.cells.iter().map(String::as_str).zip(self.types.iter().copied());
        cells.filter(|&(_, value_type)| value_type != ValueType::Text)
    }

    /// Returns whether `row` has no number, and has a word above a column of numbers or dates.
    pub fn is_clear_header(&self, row: &Row) -> bool {
        !row.has_number() && self.typed_cells(row).any(|(cell, value_type)| value_type.rejects(cell))
    }
}
