//! The pass over a file's rows that `Table` and `Dataset` share.

use std::io::Read;

use super::cell::Cell;
use super::format::{Record, Source};
use super::names::NameIndex;
use super::options::{Column, CsvReader};
use crate::error::{CellError, Error, Result, TableError, check_not_empty};

/// What to do with an unnamed column that has no value in the first rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BlankColumns {
    Select,
    /// A later value in it is an error.
    Forbid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    /// With its index in [`Rows::selected`].
    Selected(usize),
    Ignored,
    Forbidden,
}

pub struct Rows<R> {
    pub source: Source<R>,
    pub record: Record,
    /// The file position of each input, and then of the label if there is one.
    pub selected: Vec<usize>,
    pub input_count: usize,
    roles: Vec<Role>,
    has_forbidden: bool,
    /// The number of columns up to the last that is not blank.
    width: usize,
}

impl<R: Read> Rows<R> {
    pub fn new(source: Source<R>, options: &CsvReader, blank_columns: BlankColumns) -> Result<Self> {
        let is_blank = &source.header.is_blank;
        let roles =
            is_blank.iter().map(|&is_blank| if is_blank { Role::Forbidden } else { Role::Ignored }).collect();
        let width = is_blank.iter().rposition(|is_blank| !is_blank).map_or(0, |last| last + 1);
        let mut rows = Self {
            source,
            record: Record::default(),
            selected: Vec::new(),
            input_count: 0,
            roles,
            has_forbidden: false,
            width,
        };
        rows.select_columns(options, blank_columns)?;
        Ok(rows)
    }

    fn select_columns(&mut self, options: &CsvReader, blank_columns: BlankColumns) -> Result<()> {
        let header = &self.source.header;
        let other_sheets = &self.source.other_sheets;
        let names =
            NameIndex::new((0..header.names.len()).map(|position| self.get_name(position)), other_sheets);
        let find_column = |column: &Column| match column {
            Column::Last if self.width > 0 => Ok(self.width - 1),
            Column::Last => Err(Error::Empty { name: "columns in the table" }),
            &Column::Position(index) if index < self.width => Ok(index),
            &Column::Position(index) => {
                Err(Error::IndexOutOfRange { name: "column", index, count: self.width })
            }
            Column::Name(name) if header.names.is_empty() => {
                Err(TableError::NoHeader { name: name.clone(), other_sheets: other_sheets.clone() }.into())
            }
            Column::Name(name) => names.find(name),
        };
        let label = options.label.as_ref().map(find_column).transpose()?;
        let mut selected: Vec<_> = options.inputs.iter().map(find_column).collect::<Result<_>>()?;
        if selected.is_empty() {
            let is_input = |&position: &usize| {
                ![label, header.row_label_index].contains(&Some(position))
                    && (blank_columns == BlankColumns::Select || !header.is_blank[position])
            };
            selected.extend((0..self.roles.len()).filter(is_input));
        }
        let ignored: hashbrown::HashSet<_> =
            options.ignored.iter().map(find_column).collect::<Result<_>>()?;
        selected.retain(|position| !ignored.contains(position));
        check_not_empty(
            "input columns in the table",
            selected.iter().filter(|&&position| !header.is_blank[position]).count(),
        )?;
        ignored.into_iter().for_each(|position| self.roles[position] = Role::Ignored);
        self.input_count = selected.len();
        selected.extend(label);
        for (index, &position) in selected.iter().enumerate() {
            if let Role::Selected(_) = std::mem::replace(&mut self.roles[position], Role::Selected(index)) {
                return Err(TableError::ColumnSelectedTwice { position }.into());
            }
        }
        self.selected = selected;
        self.has_forbidden = self.roles.contains(&Role::Forbidden);
        Ok(())
    }

    /// Returns the name of a column, or `column 1`, `column 2` and so on if it has none.
    pub fn get_name(&self, position: usize) -> String {
        self.get_heading(position).cloned().unwrap_or_else(|| format!("column {}", position + 1))
    }

    fn get_heading(&self, position: usize) -> Option<&String> {
        self.source.header.names.get(position).filter(|name| !name.is_empty())
    }

    pub fn make_error(&self, line: u64, position: usize, cause: CellError) -> TableError {
        TableError::Cell { line, column: position + 1, name: self.get_heading(position).cloned(), cause }
    }

    /// Moves to the next row. Returns `false` at the end. A blank line is a row only in a table of one column.
    pub fn advance(&mut self) -> Result<bool> {
        while self.source.read(&mut self.record)? {
            if self.record.fields.len().max(1) >= self.width || !self.record.is_blank() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Checks that the row has every selected cell, and no value outside the table's columns.
    pub fn check_length(&self) -> Result<()> {
        let is_regular = self.record.fields.len() == self.roles.len() && !self.has_forbidden;
        if is_regular { Ok(()) } else { self.for_each_cell(|_, _| Ok(())) }
    }

    /// Calls `visit` with each selected cell of the row and its index in [`selected`](Self::selected).
    #[inline]
    pub fn for_each_cell(&self, mut visit: impl FnMut(usize, Cell) -> Result<(), CellError>) -> Result<()> {
        let length = self.record.fields.len();
        for position in 0..length.max(self.roles.len()) {
            let result = match self.roles.get(position) {
                Some(&Role::Selected(index)) if position < length => {
                    self.record.get_cell(position).and_then(|cell| visit(index, cell))
                }
                Some(&Role::Selected(index)) if position >= self.width || length == 0 => {
                    visit(index, Cell::Empty)
                }
                Some(Role::Selected(_)) => Err(CellError::ShortRow { expected: self.width, actual: length }),
                Some(Role::Forbidden) | None
                    if position < length && !self.record.get_text(position).is_empty() =>
                {
                    Err(CellError::ExtraCell(self.record.get_text(position).into_owned()))
                }
                _ => Ok(()),
            };
            if let Err(cause) = result {
                return Err(self.make_error(self.record.line, position, cause).into());
            }
        }
        Ok(())
    }
}

/// Returns the only error in `errors`, or one that lists them all.
pub fn combine_errors(mut errors: Vec<TableError>) -> Result<()> {
    match errors.len() {
        0 => Ok(()),
        1 => Err(errors.remove(0).into()),
        _ => Err(TableError::Columns { errors }.into()),
    }
}
