//! Splits delimited text into records.
//!
//! The separators of 64 bytes are found at once, as a bit mask. The `csv` crate is several times slower, and does not
//! report whether a field was quoted, which decides whether its whitespace is padding.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use super::input::count_line_breaks;
use super::record::{Field, MAX_COLUMN_COUNT, Record};

const WINDOW_BYTES: usize = 64;

/// A byte-order mark starts a line where files were concatenated.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The size of a record in its file.
#[derive(Clone, Copy)]
pub struct Extent {
    pub byte_count: usize,
    pub line_count: u64,
}

pub enum SplitError {
    /// The text ends inside a quoted field.
    Incomplete,
    /// A field spans lines, but is not enclosed in a pair of quotes.
    UnbalancedQuote,
    TooManyColumns,
}

pub struct Splitter {
    /// A space stands for any run of spaces.
    pub separator: u8,
    has_quotes: bool,
}

impl Splitter {
    pub fn new(separator: u8, has_quotes: bool) -> Self {
        Self { separator, has_quotes }
    }

    /// Reads the first record of `text`, which consists of whole lines. A blank line has no fields.
    /// After an error, `record` holds the fields before the invalid one.
    pub fn split(&self, text: &[u8], record: &mut Record) -> Result<Extent, SplitError> {
        record.clear(record.line);
        let result = self.push_fields(text, record);
        if let Some(Field::Bare(last) | Field::Quoted(last)) = record.fields.last() {
            copy_until(last.end, text, &mut record.bytes);
        }
        result
    }

    /// A field has the same offset in `record` as in `text`. Only one that has escaped quotes is copied here.
    #[inline]
    fn push_fields(&self, text: &[u8], record: &mut Record) -> Result<Extent, SplitError> {
        let mut line_count = 1;
        let mut start = text.len() - text.trim_prefix(BYTE_ORDER_MARK).len();
        let mut offset = start;
        loop {
            let stop = self.split_unquoted_run(text, offset, &mut start, &mut record.fields);
            let is_blank = || text[start..stop].iter().rev().all(|byte| matches!(byte, b' ' | b'\t'));
            let end = match text.get(stop) {
                _ if record.fields.len() >= MAX_COLUMN_COUNT => return Err(SplitError::TooManyColumns),
                None => return Err(SplitError::Incomplete),
                Some(b'"') if self.has_quotes && is_blank() => {
                    let (end, line_break_count) = self.push_quoted_field(text, stop, record)?;
                    line_count += line_break_count;
                    end
                }
                Some(b'"') => {
                    offset = stop + 1;
                    continue;
                }
                Some(_) => {
                    if !((record.fields.is_empty() || self.separator == b' ') && is_blank()) {
                        record.fields.push(Field::Bare(start..stop));
                    }
                    stop
                }
            };
            if text[end] != self.separator {
                let byte_count = end + 1 + usize::from(text[end..].starts_with(b"\r\n"));
                return Ok(Extent { byte_count, line_count });
            }
            start = end + 1;
            offset = start;
        }
    }

    /// Adds the fields that end between `offset` and the next quote or line break, and returns the offset of that.
    /// `start` is where the current field begins.
    #[inline]
    fn split_unquoted_run(
        &self,
        text: &[u8],
        mut offset: usize,
        start: &mut usize,
        fields: &mut Vec<Field>,
    ) -> usize {
        while fields.len() < MAX_COLUMN_COUNT {
            let mut padded = [b'\n'; WINDOW_BYTES];
            let window = text[offset..].first_chunk().unwrap_or_else(|| {
                padded[..text.len() - offset].copy_from_slice(&text[offset..]);
                &padded
            });
            let (mut separators, stops) = dispatch!(Level::baseline(), simd => {
                let bytes = u8x64::load_array_ref(simd, window);
                let stops = bytes.simd_eq(b'"') | bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r');
                (bytes.simd_eq(self.separator).to_bitmask(), stops.to_bitmask())
            });
            // Keeps the bits below the first stop.
            separators &= !stops & stops.wrapping_sub(1);
            while separators != 0 {
                let end = offset + separators.trailing_zeros() as usize;
                if self.separator != b' ' || *start < end {
                    fields.push(Field::Bare(*start..end));
                }
                *start = end + 1;
                separators &= separators - 1;
            }
            offset += stops.trailing_zeros() as usize;
            if stops != 0 {
                break;
            }
        }
        offset
    }

    /// Adds the field whose opening quote is at `start`. Returns the offset of the separator or the terminator after
    /// it, and the number of line breaks in it.
    fn push_quoted_field(
        &self,
        text: &[u8],
        start: usize,
        record: &mut Record,
    ) -> Result<(usize, u64), SplitError> {
        let mut has_line_break = false;
        let mut has_escape = false;
        let mut offset = start + 1;
        loop {
            offset +=
                1 + memchr::memchr3(b'"', b'\n', b'\r', &text[offset..]).ok_or(SplitError::Incomplete)?;
            match text[offset - 1..] {
                [b'"', b'"', ..] => {
                    has_escape = true;
                    offset += 1;
                }
                [b'"', ..] => break,
                _ => has_line_break = true,
            }
        }
        let is_end = |&byte: &u8| byte == self.separator || matches!(byte, b'\n' | b'\r');
        let end = offset + text[offset..].iter().position(is_end).ok_or(SplitError::Incomplete)?;
        let mut range = start + 1..offset - 1;
        match text[offset..end].trim_ascii_end().len() {
            0 if has_escape => {
                copy_until(range.start, text, &mut record.bytes);
                // Every other part is the second quote of a pair.
                let parts = text[range.clone()].split_inclusive(|&byte| byte == b'"').step_by(2);
                parts.for_each(|part| record.bytes.extend_from_slice(part));
                range.end = record.bytes.len();
            }
            0 => {}
            _ if has_line_break => return Err(SplitError::UnbalancedQuote),
            // Text follows the closing quote, so the quotes are part of the value.
            length => range = start..offset + length,
        }
        record.fields.push(Field::Quoted(range));
        Ok((end, if has_line_break { count_line_breaks(&text[start..end]) } else { 0 }))
    }
}

/// Appends the bytes of `text` from the length of `copy` to `end`.
fn copy_until(end: usize, text: &[u8], copy: &mut Vec<u8>) {
    copy.extend_from_slice(&text[copy.len()..end]);
}
