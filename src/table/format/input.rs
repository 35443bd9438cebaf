//! A buffer of decoded text that counts lines.

use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::record::make_cell_error;
use crate::error::{CellError, Error, FileError, Result, TableError, map_io_error};
use crate::memory;

const MAX_ROW_BYTES: usize = 64 << 20;
const BLOCK_BYTES: usize = 256 << 10;
const REPLACEMENT_CHARACTER: &[u8] = "\u{fffd}".as_bytes();

pub struct Input<R> {
    source: DecodeReaderBytes<R, Vec<u8>>,
    path: PathBuf,
    buffer: Vec<u8>,
    /// The range of `buffer` that holds whole lines which are not yet consumed.
    start: usize,
    end: usize,
    is_transcoded: bool,
    replaces_tabs: bool,
    pub is_exhausted: bool,
    /// The number of the next line, from 1.
    pub line: u64,
}

impl<R: Read> Input<R> {
    /// A byte-order mark takes precedence over `encoding`. Without either, the text is UTF-8.
    pub fn new(source: R, path: &Path, encoding: Option<&'static Encoding>) -> Self {
        let encoding = encoding.filter(|&encoding| encoding != UTF_8);
        let mut builder = DecodeReaderBytesBuilder::new();
        builder.encoding(encoding).bom_override(true).strip_bom(true).utf8_passthru(encoding.is_none());
        Self {
            source: builder.build(source),
            path: path.to_owned(),
            buffer: Vec::new(),
            start: 0,
            end: 0,
            is_transcoded: encoding.is_some(),
            replaces_tabs: false,
            is_exhausted: false,
            line: 1,
        }
    }

    /// The buffered lines. Each has its terminator, the last line of the file included.
    pub fn text(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    pub fn consume(&mut self, byte_count: usize, line_count: u64) {
        self.start += byte_count;
        self.line += line_count;
    }

    /// Buffers the next line, and returns its length with its terminator. Returns `None` at the end of the file.
    pub fn peek_line(&mut self) -> Result<Option<usize>> {
        Ok(self.has_text()?.then(|| find_line_end(self.text())))
    }

    /// Buffers at least one line, unless the file has ended.
    #[inline]
    pub fn has_text(&mut self) -> Result<bool> {
        while self.start == self.end && self.fill()? {}
        Ok(self.start < self.end)
    }

    /// Buffers enough lines to detect the format from.
    pub fn fill_head(&mut self) -> Result<()> {
        let is_too_short = |text: &[u8]| text.len() < 1 << 20 || split_lines(text).nth(16).is_none();
        while (self.end == 0 || is_too_short(self.text()) && self.buffer.len() < MAX_ROW_BYTES / 2)
            && self.fill()?
        {}
        Ok(())
    }

    /// Replaces each tab by a space from here on.
    pub fn replace_tabs(&mut self) {
        self.replaces_tabs = true;
        self.buffer.iter_mut().filter(|byte| **byte == b'\t').for_each(|byte| *byte = b' ');
    }

    /// Reads more text, at least doubling what is buffered. Returns `false` if the file had already ended.
    pub fn fill(&mut self) -> Result<bool> {
        if self.is_exhausted {
            return Ok(false);
        }
        self.buffer.drain(..self.start);
        self.start = 0;
        let length = self.buffer.len();
        if length > MAX_ROW_BYTES {
            return Err(self.make_error(FileError::RowTooLong { line: self.line }));
        }
        let requested = length.max(BLOCK_BYTES).min(MAX_ROW_BYTES + 2 - length);
        memory::try_reserve("a row", &mut self.buffer, requested + 1)?;
        let mut block = self.source.by_ref().take(requested as u64);
        self.is_exhausted =
            block.read_to_end(&mut self.buffer).map_err(map_io_error(&self.path))? < requested;
        self.check_decoding()?;
        if self.replaces_tabs {
            self.replace_tabs();
        }
        if self.is_exhausted && self.buffer.last().is_some_and(|&last| last != b'\n') {
            self.buffer.push(b'\n');
        }
        // A carriage return at the end of the buffer may be the first half of a terminator.
        let complete = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
        self.end = memchr::memrchr2(b'\n', b'\r', complete).map_or(0, |last| last + 1);
        Ok(true)
    }

    /// The decoder writes U+FFFD for bytes that are invalid in the encoding, and for a truncated character.
    fn check_decoding(&self) -> Result<()> {
        let get_line = |offset: usize| self.line + count_line_breaks(&self.buffer[..offset]);
        if self.is_transcoded
            && let Some(offset) = memchr::memmem::find(&self.buffer, REPLACEMENT_CHARACTER)
        {
            return Err(make_cell_error(get_line(offset), 0, CellError::InvalidEncoding));
        }
        if self.is_exhausted && self.buffer.ends_with(REPLACEMENT_CHARACTER) {
            return Err(self.make_error(FileError::Truncated { line: get_line(self.buffer.len()) }));
        }
        Ok(())
    }

    pub fn make_error(&self, cause: FileError) -> Error {
        TableError::File { path: self.path.clone(), cause }.into()
    }
}

/// Returns the length of the first line of `text`, with its LF, CR or CRLF.
pub fn find_line_end(text: &[u8]) -> usize {
    memchr::memchr2(b'\n', b'\r', text)
        .map_or(text.len(), |end| end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// Iterates over the lines of `text`, each with its terminator.
pub fn split_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    std::iter::from_fn(move || text.split_off(..find_line_end(text)).filter(|line| !line.is_empty()))
}

pub fn count_line_breaks(text: &[u8]) -> u64 {
    split_lines(text).filter(|line| matches!(line.last(), Some(b'\n' | b'\r'))).count() as u64
}
