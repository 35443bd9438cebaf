//! The filled cells of a worksheet, read as records.

use std::path::Path;

use calamine::{Data, DataRef, Dimensions, ExcelDateTime};
use hashbrown::HashMap;
use jiff::civil::DateTime;

use super::head::{Head, Row};
use super::record::{Field, MAX_COLUMN_COUNT, Record, check_density, check_text_size};
use crate::error::{Error, FileError, Result, TableError, check_limit};
use crate::memory;
use crate::table::cell::SheetDate;
use crate::table::parse::date::to_seconds;

/// A row index and a column index.
type Position = (u32, u32);

/// What a sheet has besides its values.
#[derive(Default)]
pub struct SheetLayout {
    pub merged_regions: Vec<Dimensions>,
    /// The formulas without a stored result.
    pub uncalculated: Vec<Position>,
}

#[derive(Default)]
pub struct Worksheet {
    /// In row-major order once `finish` has run. The range of a `Field::Quoted` is in `text`.
    cells: Vec<(Position, Field)>,
    /// Each shared string is in it once.
    text: Vec<u8>,
    /// The field of each shared string, by its address in the workbook.
    shared_strings: HashMap<usize, Field>,
    width: usize,
    next_row: u32,
    next_cell: usize,
}

impl Worksheet {
    pub fn push(&mut self, position: Position, data: &DataRef) -> Result<()> {
        let field = match data {
            DataRef::Empty => return Ok(()),
            &DataRef::Int(value) => Field::Number(value as f64),
            &DataRef::Float(value) => Field::Number(value),
            DataRef::DateTime(date) => convert_date(date),
            &DataRef::Bool(value) => self.store_text(if value { "true" } else { "false" })?,
            DataRef::Error(error) => self.store_text(&error.to_string())?,
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                self.store_text(text)?
            }
            DataRef::SharedString(text) => match self.shared_strings.get(&text.as_ptr().addr()) {
                Some(field) => field.clone(),
                None => {
                    let field = self.store_text(text)?;
                    self.shared_strings.insert(text.as_ptr().addr(), field.clone());
                    field
                }
            },
        };
        self.push_field(position, field)
    }

    /// Adds a cell of a format that has no shared strings.
    pub fn push_owned(&mut self, position: Position, data: Data) -> Result<()> {
        let data = match data {
            Data::Empty => DataRef::Empty,
            Data::Int(value) => DataRef::Int(value),
            Data::Float(value) => DataRef::Float(value),
            Data::Bool(value) => DataRef::Bool(value),
            Data::DateTime(value) => DataRef::DateTime(value),
            Data::Error(error) => DataRef::Error(error),
            Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::String(text),
        };
        self.push(position, &data)
    }

    pub fn reserve(&mut self, cell_count: usize) -> Result<()> {
        memory::try_reserve("the cells of a sheet", &mut self.cells, cell_count)
    }

    pub fn push_uncalculated(&mut self, position: Position) -> Result<()> {
        self.push_field(position, Field::Uncalculated)
    }

    /// Returns a field with the trimmed `text`.
    pub fn store_text(&mut self, text: &str) -> Result<Field> {
        let bytes = text.trim().as_bytes();
        memory::try_reserve("the text of a sheet", &mut self.text, bytes.len())?;
        self.text.extend_from_slice(bytes);
        Ok(Field::Quoted(self.text.len() - bytes.len()..self.text.len()))
    }

    /// Adds a cell, unless it is an empty string.
    pub fn push_field(&mut self, position: Position, field: Field) -> Result<()> {
        if !matches!(&field, Field::Quoted(range) if range.is_empty()) {
            self.reserve(1)?;
            self.cells.push((position, field));
        }
        Ok(())
    }

    /// Fills the merged regions, and checks that the table is not much larger than the file's contents.
    pub fn finish(mut self, merged_regions: &[Dimensions]) -> Result<Self> {
        self.sort();
        let stored_count = self.cells.len();
        let last_row = self.cells.last().map_or(0, |((row, _), _)| *row);
        self.width = self.cells.iter().map(|((_, column), _)| *column as usize + 1).max().unwrap_or(0);
        check_limit("the number of columns", self.width, MAX_COLUMN_COUNT)?;
        self.next_row = self.cells.first().map_or(0, |((row, _), _)| *row);
        check_density((u64::from(last_row - self.next_row) + 1) * self.width as u64, stored_count as u64)?;

        for &Dimensions { start, end } in merged_regions {
            let stored = &self.cells[..stored_count];
            let Ok(index) = stored.binary_search_by_key(&start, |(position, _)| *position) else { continue };
            // A value that is alone in its row and spans columns is a title, which stays one cell.
            let is_in_row = |index: usize| stored.get(index).is_some_and(|((row, _), _)| *row == start.0);
            if end.1 > start.1 && !is_in_row(index + 1) && !index.checked_sub(1).is_some_and(is_in_row) {
                continue;
            }
            let value = stored[index].1.clone();
            for row in start.0..=end.0.min(last_row) {
                for column in start.1..=end.1.min(self.width as u32 - 1) {
                    check_limit(
                        "the number of merged cells",
                        self.cells.len() - stored_count,
                        stored_count.saturating_mul(16).saturating_add(1 << 20),
                    )?;
                    self.push_field((row, column), value.clone())?;
                }
            }
        }
        self.sort();

        let get_length =
            |(_, field): &(_, Field)| if let Field::Quoted(range) = field { range.len() as u64 } else { 0 };
        check_text_size(
            self.cells.iter().map(get_length).sum(),
            self.text.len() as u64,
            self.cells.len() as u64,
        )?;
        Ok(self)
    }

    /// Sorts the cells, and keeps the first at each position.
    fn sort(&mut self) {
        if !self.cells.is_sorted_by(|(a, _), (b, _)| a < b) {
            self.cells.sort_by_key(|(position, _)| *position);
            self.cells.dedup_by_key(|(position, _)| *position);
        }
    }

    pub fn read_head(&mut self) -> Head {
        let mut head = Head::default();
        let mut record = Record::default();
        while !head.is_full() && self.read(&mut record) {
            Row::new(&record, 1).into_iter().for_each(|row| head.push(row));
        }
        head.finish()
    }

    /// Makes `line`, which counts from 1, the next row to read.
    pub fn seek(&mut self, line: u64) {
        self.next_row = (line - 1) as u32;
        self.next_cell = self.cells.partition_point(|((row, _), _)| u64::from(*row) + 1 < line);
    }

    /// Reads the next row. Returns `false` after the last that has a value.
    pub fn read(&mut self, record: &mut Record) -> bool {
        if self.next_cell == self.cells.len() {
            return false;
        }
        record.clear(u64::from(self.next_row) + 1);
        record.fields.resize(self.width, Field::EMPTY);
        while let Some(((row, column), value)) = self.cells.get(self.next_cell)
            && *row == self.next_row
        {
            record.fields[*column as usize] = match value {
                Field::Quoted(range) => record.store(&self.text[range.clone()]),
                field => field.clone(),
            };
            self.next_cell += 1;
        }
        self.next_row = self.next_row.saturating_add(1);
        true
    }
}

/// A serial number that is no valid date stays a number, which is an error in a column of dates.
fn convert_date(date: &ExcelDateTime) -> Field {
    /// The serial number of 10000-01-01.
    const MAX_SERIAL: f64 = 2_958_466.0;
    let serial = date.as_f64();
    if !(0.0..MAX_SERIAL).contains(&if date.is_duration() { serial.abs() } else { serial }) {
        return Field::Number(serial);
    }
    if date.is_duration() || serial < 1.0 {
        return Field::Date(SheetDate { seconds: (serial * 86_400_000.0).round() / 1000.0, serial });
    }
    let (year, month, day, hour, minute, second, millisecond) = date.to_ymd_hms_milli();
    let nanosecond = i32::from(millisecond) * 1_000_000;
    DateTime::new(year as i16, month as i8, day as i8, hour as i8, minute as i8, second as i8, nanosecond)
        .map_or(Field::Number(serial), |value| Field::Date(SheetDate { seconds: to_seconds(value), serial }))
}

pub fn make_sheet_not_found_error(requested: Option<&str>, available: Vec<String>) -> Error {
    TableError::SheetNotFound { name: requested.unwrap_or_default().to_owned(), available }.into()
}

pub fn map_workbook_error<E: ToString>(path: &Path) -> impl Fn(E) -> Error {
    |error| {
        TableError::File { path: path.to_owned(), cause: FileError::InvalidWorkbook(error.to_string()) }
            .into()
    }
}
