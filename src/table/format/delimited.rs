//! The records of CSV and other delimited text.

use std::io::Read;

use hashbrown::HashSet;

use super::dialect::{LineStart, detect_separator, trim_after_number};
use super::head::ValueType;
use super::header::Header;
use super::input::{Input, count_line_breaks, find_line_end, split_lines};
use super::record::{Field, Record, make_cell_error};
use super::splitter::{Extent, SplitError, Splitter};
use crate::error::{CellError, FileError, Result};
use crate::table::options::CsvReader;
use crate::table::parse::number::parse_plain_number;

pub struct DelimitedReader<R> {
    input: Input<R>,
    splitter: Splitter,
    comments: Option<bool>,
    quotes: Option<bool>,
    /// The type of each column, and the number of cells in most rows.
    types: Vec<ValueType>,
    row_length: usize,
    /// The column index and the value of each text cell in the first rows.
    known_values: HashSet<(usize, String)>,
}

impl<R: Read> DelimitedReader<R> {
    pub fn open(mut input: Input<R>, options: &CsvReader) -> Result<(Self, Header)> {
        if is_svmlight(input.text()) {
            return Err(input.make_error(FileError::Svmlight));
        }
        let (separator, head) = detect_separator(input.text(), options);
        let first_row = Splitter::new(separator, false).split(input.text(), &mut Record::default());
        if matches!(first_row, Err(SplitError::TooManyColumns)) {
            return Err(input.make_error(FileError::TooManyColumns { line: 1 }));
        }
        let header = Header::detect(&head, options)?;
        if separator == b' ' {
            input.replace_tabs();
        }
        while input.line < header.first_line
            && let Some(length) = input.peek_line()?
        {
            input.consume(length, 1);
        }
        let cells = head.rows.into_iter().flat_map(|row| row.cells.into_iter().enumerate());
        let reader = Self {
            input,
            splitter: Splitter::new(separator, options.quotes != Some(false)),
            comments: options.comments,
            quotes: options.quotes,
            known_values: cells
                .filter(|(index, _)| head.types.get(*index) == Some(&ValueType::Text))
                .collect(),
            types: head.types,
            row_length: head.length,
        };
        Ok((reader, header))
    }

    pub fn separator(&self) -> u8 {
        self.splitter.separator
    }

    /// Reads the next record that is not a comment. Returns `false` at the end of the file.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.input.has_text()? {
            record.line = self.input.line;
            if self.is_comment(record)? {
                self.input.consume(find_line_end(self.input.text()), 1);
                continue;
            }
            let extent = self.split(record)?;
            if extent.line_count > 1 && self.quotes.is_none() && self.are_lines_rows(extent) {
                let is_multiline = |field: &Field| match field {
                    Field::Quoted(range) => count_line_breaks(&record.bytes[range.clone()]) > 0,
                    _ => false,
                };
                let index = record.fields.iter().position(is_multiline).unwrap_or(0);
                return Err(make_cell_error(record.line, index, CellError::AmbiguousQuote));
            }
            self.input.consume(extent.byte_count, extent.line_count);
            self.remove_trailing_comment(record);
            return Ok(true);
        }
        Ok(false)
    }

    /// Splits the next record without consuming it, and reads more text while a quote is open.
    fn split(&mut self, record: &mut Record) -> Result<Extent> {
        loop {
            match self.splitter.split(self.input.text(), record) {
                Ok(extent) => return Ok(extent),
                Err(SplitError::Incomplete) if self.input.fill()? => {}
                Err(SplitError::Incomplete | SplitError::UnbalancedQuote) => {
                    return Err(make_cell_error(record.line, record.fields.len(), CellError::UnclosedQuote));
                }
                Err(SplitError::TooManyColumns) => {
                    return Err(self.input.make_error(FileError::TooManyColumns { line: record.line }));
                }
            }
        }
    }

    /// Returns whether the next line is a comment. A row with the table's number of cells is one only if the
    /// `comments` option says so.
    fn is_comment(&mut self, record: &mut Record) -> Result<bool> {
        let start = LineStart::classify(self.input.text());
        match (start, self.comments) {
            (LineStart::Plain, _) => return Ok(false),
            (_, Some(is_comment)) => return Ok(is_comment),
            (LineStart::Comment, None) if self.separator() == b' ' => return Ok(true),
            _ => {}
        }
        let is_split = self.split(record).is_ok();
        let is_full = is_split && (self.types.len()..=self.row_length).contains(&record.fields.len());
        let has_values =
            self.types.len() == 1 || (1..record.fields.len()).any(|index| !record.get_text(index).is_empty());
        match start {
            LineStart::Comment if is_full && has_values => {
                Err(make_cell_error(record.line, 0, CellError::AmbiguousComment))
            }
            LineStart::Comment => Ok(true),
            _ => Ok(is_split && !is_full && (record.fields.len() == 1 || self.separator() == b' ')),
        }
    }

    /// Returns whether the lines of a record would each be a row if its quotes were ordinary characters.
    ///
    /// Prose has commas but not tabs, so with other separators, two lines must also have plausible values.
    fn are_lines_rows(&self, extent: Extent) -> bool {
        let separator = self.separator();
        let lines = split_lines(&self.input.text()[..extent.byte_count])
            .filter(|line| separator != b'\t' || !line.trim_ascii().is_empty());
        let is_plausible = |line: &&[u8]| {
            let cells = line
                .split(|&byte| byte == separator)
                .map(String::from_utf8_lossy)
                .zip(&self.types)
                .enumerate();
            let mut has_match = false;
            for (index, (cell, value_type)) in cells {
                match value_type {
                    ValueType::Text => {
                        has_match |= self.known_values.contains(&(index, cell.trim().to_owned()))
                    }
                    _ if value_type.rejects(cell.trim()) => return false,
                    _ => has_match = true,
                }
            }
            has_match
        };
        self.row_length > 1
            && lines.clone().all(|line| memchr::memchr_iter(separator, line).count() + 1 == self.row_length)
            && (separator == b'\t' || lines.filter(is_plausible).nth(1).is_some())
    }

    /// Removes a comment or a semicolon after the last cell.
    fn remove_trailing_comment(&self, record: &mut Record) {
        let width = self.types.len();
        if record.fields.len() > self.row_length && record.get_text(self.row_length).starts_with(['#', '%']) {
            record.fields.truncate(self.row_length);
        }
        if self.types.last() == Some(&ValueType::Number)
            && let Some(Field::Bare(range)) = record.fields.get_mut(width - 1)
            && record.bytes[range.clone()].iter().any(|byte| b";#%".contains(byte))
            && let Ok(cell) = str::from_utf8(&record.bytes[range.clone()])
        {
            range.end = range.start + trim_after_number(cell).len();
        }
    }
}

/// Returns whether the first line is a number followed by pairs such as `3:0.7`.
fn is_svmlight(text: &[u8]) -> bool {
    let line =
        String::from_utf8_lossy(split_lines(text).find(|line| !line.starts_with(b"#")).unwrap_or_default());
    let is_number = |text: &str| parse_plain_number(text).is_some();
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| index.parse::<u64>().is_ok() && is_number(value))
    };
    let mut words = line.split_whitespace().peekable();
    words.next().is_some_and(is_number) && words.peek().is_some() && words.all(is_pair)
}
