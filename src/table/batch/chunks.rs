//! Reads a file in chunks whose size suits a [`Predictor`].

use std::io::Read;
use std::path::Path;

use super::predictor::Predictor;
use crate::error::Result;
use crate::table::format::Source;
use crate::table::frame::Table;
use crate::table::options::CsvReader;
use crate::table::reader::{STREAM_NAME, TableReader};

/// The approximate number of cells and results in a chunk.
const CHUNK_CELL_COUNT: usize = 1 << 20;

const MAX_CHUNK_ROW_COUNT: usize = 1 << 15;

impl Predictor {
    /// Reads a file in chunks of about a million cells. Unlike with [`CsvReader::read_chunks`], a file that has only
    /// a header gives one empty chunk, and an unnamed column of row labels is kept if it is an [ID](Self::id).
    ///
    /// # Errors
    ///
    /// The same as [`CsvReader::read_chunks`].
    pub fn read_chunks<P: AsRef<Path>>(
        &self,
        reader: &CsvReader,
        path: P,
    ) -> Result<impl Iterator<Item = Result<Table>> + Send + use<P>> {
        self.split_source(Source::open(path.as_ref(), reader)?, reader)
    }

    /// Reads chunks from any source of bytes.
    ///
    /// # Errors
    ///
    /// The same as [`read_chunks`](Self::read_chunks).
    pub fn read_chunks_from<R: Read>(
        &self,
        reader: &CsvReader,
        source: R,
    ) -> Result<impl Iterator<Item = Result<Table>> + use<R>> {
        self.split_source(Source::from_text(source, Path::new(STREAM_NAME), reader)?, reader)
    }

    fn split_source<R: Read>(
        &self,
        mut source: Source<R>,
        options: &CsvReader,
    ) -> Result<impl Iterator<Item = Result<Table>> + use<R>> {
        let mut id_items = self.ids.iter().flat_map(|selection| selection.split(','));
        source.header.row_label_index.take_if(|index| {
            id_items.any(|item| item.trim_prefix("column").trim().parse() == Ok(*index + 1))
        });
        let row_width = source.header.is_blank.len() + self.class_names().len();
        let row_count = (CHUNK_CELL_COUNT / row_width).clamp(1, MAX_CHUNK_ROW_COUNT);
        let mut reader = TableReader::new(source, options)?;
        let mut has_more = true;
        let chunks = std::iter::from_fn(move || {
            let chunk = has_more.then(|| reader.read(row_count))?;
            has_more = chunk.as_ref().is_ok_and(|table| table.rows() == row_count);
            Some(chunk)
        });
        let is_trailing = |index, chunk: &Table| index > 0 && chunk.rows() == 0;
        Ok(chunks.enumerate().filter_map(move |(index, chunk)| {
            (!chunk.as_ref().is_ok_and(|chunk| is_trailing(index, chunk))).then_some(chunk)
        }))
    }
}
