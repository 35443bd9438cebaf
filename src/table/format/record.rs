//! One row of a file, and the limits on its size.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{CellError, Error, Result, TableError};
use crate::table::cell::Cell;
#[cfg(feature = "excel")]
use crate::table::cell::SheetDate;
use crate::table::parse::number::Literal;
use crate::table::parse::text::trim;

pub const MAX_COLUMN_COUNT: usize = 1 << 20;

#[derive(Clone, Debug)]
pub enum Field {
    /// A range of [`Record::bytes`], whose surrounding whitespace is padding.
    Bare(Range<usize>),
    /// A range of [`Record::bytes`], all of which is the value.
    Quoted(Range<usize>),
    #[cfg(feature = "excel")]
    Number(f64),
    #[cfg(feature = "excel")]
    Date(SheetDate),
    /// A formula whose result the workbook does not store.
    #[cfg(feature = "excel")]
    Uncalculated,
}

impl Field {
    pub const EMPTY: Self = Self::Bare(0..0);

    /// Returns this field for a copy of its record's bytes that starts at `offset`.
    pub fn with_offset(&self, offset: usize) -> Self {
        match self {
            Self::Bare(range) => Self::Bare(offset + range.start..offset + range.end),
            Self::Quoted(range) => Self::Quoted(offset + range.start..offset + range.end),
            #[cfg(feature = "excel")]
            field => field.clone(),
        }
    }
}

/// A reusable buffer for one row.
#[derive(Debug, Default)]
pub struct Record {
    /// The line or sheet row on which it starts, from 1.
    pub line: u64,
    pub fields: Vec<Field>,
    pub bytes: Vec<u8>,
}

impl Record {
    pub fn clear(&mut self, line: u64) {
        self.line = line;
        self.fields.clear();
        self.bytes.clear();
    }

    /// Copies `text` into the record, and returns a field that refers to it.
    pub fn store(&mut self, text: &[u8]) -> Field {
        self.bytes.extend_from_slice(text);
        Field::Quoted(self.bytes.len() - text.len()..self.bytes.len())
    }

    #[inline(always)]
    pub fn get_cell(&self, index: usize) -> Result<Cell<'_>, CellError> {
        let field = &self.fields[index];
        if let Field::Bare(range) = field
            && let Some(literal) = Literal::parse_prefix(&self.bytes[range.start..], range.len())
        {
            return Ok(Cell::Literal(literal));
        }
        self.decode_field(field)
    }

    pub fn decode_field(&self, field: &Field) -> Result<Cell<'_>, CellError> {
        let (bytes, is_padded) = match field {
            Field::Bare(range) => (self.bytes[range.clone()].trim_ascii(), true),
            Field::Quoted(range) => (&self.bytes[range.clone()], false),
            #[cfg(feature = "excel")]
            &Field::Number(value) => return Ok(Cell::from_number(value)),
            #[cfg(feature = "excel")]
            &Field::Date(date) => return Ok(Cell::Date(date)),
            #[cfg(feature = "excel")]
            Field::Uncalculated => return Err(CellError::UncalculatedFormula),
        };
        if let Some(literal) = Literal::parse(bytes) {
            return Ok(Cell::Literal(literal));
        }
        let text = str::from_utf8(bytes).map_err(|_| CellError::InvalidEncoding)?;
        // ASCII padding is already removed.
        let may_have_padding =
            is_padded && !(bytes.first().is_some_and(u8::is_ascii) && bytes.last().is_some_and(u8::is_ascii));
        Ok(match if may_have_padding { text.trim() } else { text } {
            "" => Cell::Empty,
            text => Cell::Text(text),
        })
    }

    /// Returns a field as trimmed text, with U+FFFD for invalid UTF-8 and for an uncalculated formula.
    pub fn get_text(&self, index: usize) -> Cow<'_, str> {
        match &self.fields[index] {
            Field::Bare(range) | Field::Quoted(range) => {
                let bytes = &self.bytes[range.clone()];
                match str::from_utf8(bytes) {
                    Ok(text) => trim(text).into(),
                    Err(_) => String::from_utf8_lossy(bytes).trim().to_owned().into(),
                }
            }
            #[cfg(feature = "excel")]
            _ => self.get_cell(index).map_or("\u{fffd}".into(), |cell| cell.to_string().into()),
        }
    }

    pub fn is_blank(&self) -> bool {
        (0..self.fields.len()).all(|index| matches!(self.get_cell(index), Ok(Cell::Empty)))
    }
}

/// Returns the error for a cell in a column whose name is not known.
pub fn make_cell_error(line: u64, column_index: usize, cause: CellError) -> Error {
    TableError::Cell { line, column: column_index + 1, name: None, cause }.into()
}

/// Checks the size of a sheet's text, in which a small file can repeat a long string.
#[cfg(feature = "excel")]
pub fn check_text_size(byte_count: u64, stored_byte_count: u64, cell_count: u64) -> Result<()> {
    let limit = (64 << 20) + 16 * stored_byte_count + 256 * cell_count;
    if byte_count > limit {
        return Err(Error::LimitExceeded {
            name: "the size in bytes of the sheet's text, with every repetition,",
            actual: byte_count,
            limit,
        });
    }
    Ok(())
}

/// Returns the number of cells to which the sheets of an xls file, or the repetitions in an ods sheet, may expand.
/// Each takes 32 bytes.
#[cfg(feature = "excel")]
pub fn compute_expansion_limit(stored_count: u64) -> u64 {
    (1 << 21) + 32 * stored_count
}

/// Checks the size of a table from a sparse format, in which a small file can describe a huge one.
pub fn check_density(cell_count: u64, stored_count: u64) -> Result<()> {
    check_cell_count(cell_count, (1 << 24) + 256 * stored_count)
}

pub fn check_cell_count(cell_count: u64, limit: u64) -> Result<()> {
    if cell_count > limit {
        return Err(Error::LimitExceeded {
            name: "the number of cells, with the empty ones,",
            actual: cell_count,
            limit,
        });
    }
    Ok(())
}
