//! The records of a file in any supported format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::arff::{ArffReader, is_arff};
use super::delimited::DelimitedReader;
use super::header::Header;
use super::input::Input;
use super::record::Record;
#[cfg(feature = "excel")]
use super::{workbook, worksheet::Worksheet};
use crate::error::{FileError, Result, map_io_error};
use crate::table::options::CsvReader;
use crate::table::parse::notation::MarkContext;
use crate::table::parse::number::Mark;

enum Records<R> {
    Delimited(Box<DelimitedReader<R>>),
    Arff(Box<ArffReader<R>>),
    #[cfg(feature = "excel")]
    Worksheet(Worksheet),
}

pub struct Source<R> {
    records: Records<R>,
    pub header: Header,
    /// The names of the workbook's other sheets.
    pub other_sheets: Vec<String>,
}

impl Source<File> {
    pub fn open(path: &Path, options: &CsvReader) -> Result<Self> {
        #[cfg(feature = "excel")]
        if workbook::is_workbook(path) {
            options.validate()?;
            let (mut worksheet, other_sheets) = workbook::load_sheet(path, options.sheet.as_deref())?;
            let header = Header::detect(&worksheet.read_head(), options)?;
            worksheet.seek(header.first_line);
            return Ok(Self { records: Records::Worksheet(worksheet), header, other_sheets });
        }
        Self::from_text(File::open(path).map_err(map_io_error(path))?, path, options)
    }
}

impl<R: Read> Source<R> {
    /// Reads ARFF or delimited text. Errors name the source as `path`.
    pub fn from_text(source: R, path: &Path, options: &CsvReader) -> Result<Self> {
        options.validate()?;
        let mut input = Input::new(source, path, options.find_encoding()?);
        input.fill_head()?;
        if input.text().iter().take(1024).any(|&byte| byte == 0) {
            return Err(input.make_error(FileError::NotText));
        }
        let (records, header) = if is_arff(input.text()) {
            let (reader, header) = ArffReader::open(input, options)?;
            (Records::Arff(Box::new(reader)), header)
        } else {
            let (reader, header) = DelimitedReader::open(input, options)?;
            (Records::Delimited(Box::new(reader)), header)
        };
        Ok(Self { records, header, other_sheets: Vec::new() })
    }

    /// Reads the next record. Returns `false` at the end of the file.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        match &mut self.records {
            Records::Delimited(reader) => reader.read(record),
            Records::Arff(reader) => reader.read(record),
            #[cfg(feature = "excel")]
            Records::Worksheet(worksheet) => Ok(worksheet.read(record)),
        }
    }

    /// Returns what the format and `options` imply about the decimal mark.
    pub fn make_mark_context(&self, options: &CsvReader) -> MarkContext {
        let specified =
            options.decimal_comma.map(|is_comma| if is_comma { Mark::Comma } else { Mark::Point });
        MarkContext {
            specified: if matches!(self.records, Records::Arff(_)) { Some(Mark::Point) } else { specified },
            has_semicolon_separator: matches!(&self.records, Records::Delimited(reader) if reader.separator() == b';'),
            is_used: [false; 2],
        }
    }
}
