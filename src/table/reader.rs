//! The functions that read a `Table` or a `Dataset`.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::iter::FusedIterator;
use std::path::Path;
use std::sync::Arc;

use super::column::{ParseOptions, TableColumn};
use super::dataset::Dataset;
use super::format::Source;
use super::frame::Table;
use super::load::load_columns;
use super::names::NameIndex;
use super::options::{Column, CsvReader};
use super::parse::number::Mark;
use super::rows::{BlankColumns, Rows};
use crate::error::{Result, check_not_empty};

/// The path in the errors of a source that is not a file.
pub(super) const STREAM_NAME: &str = "the table";

impl Table {
    /// Reads a file. [`CsvReader`] has the options, and describes the formats.
    ///
    /// # Errors
    ///
    /// The same as [`CsvReader::read_table`].
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::read_csv("examples/data/penguins.csv")?;
    /// assert_eq!((table.rows(), table.text("island")?[0]), (344, Some("Torgersen")));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "readtable")]
    pub fn read_csv(path: impl AsRef<Path>) -> Result<Self> {
        CsvReader::new().read_table(path)
    }
}

impl Dataset {
    /// Reads a table whose rows are samples. One column holds the classes, as text or numbers, and
    /// the others are inputs. [`CsvReader`] has the options, and describes the formats.
    ///
    /// # Errors
    ///
    /// The same as [`CsvReader::read`].
    ///
    /// # Examples
    ///
    /// ```
    /// let iris = newp::Dataset::read_csv("examples/data/iris.csv", 4)?;
    /// assert_eq!((iris.p.shape(), iris.class_names[2].as_str()), ((4, 150), "virginica"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "csvread")]
    pub fn read_csv(path: impl AsRef<Path>, label_column: impl Into<Column>) -> Result<Self> {
        CsvReader::new().label(label_column).read(path)
    }
}

impl CsvReader {
    /// Reads a file of numbers.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, has no samples, lacks a column that was named, or is ambiguous.
    /// An empty or non-numeric input, an empty or unknown label, and a row that is too long are
    /// reported with their line and column. A row may take 64 MiB.
    ///
    /// # Examples
    ///
    /// ```
    /// let iris = newp::CsvReader::new().ignore("species").read("examples/data/iris.csv")?;
    /// assert_eq!((iris.p.nrows(), iris.labels.len()), (4, 0));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Dataset> {
        Dataset::read(Source::open(path.as_ref(), self)?, self)
    }

    /// Reads from any source of bytes.
    ///
    /// # Errors
    ///
    /// The same as [`read`](Self::read).
    pub fn read_from(&self, mut source: impl Read) -> Result<Dataset> {
        Dataset::read(self.open_stream(&mut source)?, self)
    }

    /// Reads a file of any cells. If a [`label`](Self::label) was named, it is the last column.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, has no samples, lacks a column that was named, or is ambiguous. A row
    /// of the wrong length, and a quote that is not closed, are reported with their line.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::CsvReader::new().ignore("sex").read_table("examples/data/penguins.csv")?;
    /// assert_eq!(table.names().len(), 6);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn read_table(&self, path: impl AsRef<Path>) -> Result<Table> {
        TableReader::new(Source::open(path.as_ref(), self)?, self)?.read_all()
    }

    /// Reads a table from any source of bytes.
    ///
    /// # Errors
    ///
    /// The same as [`read_table`](Self::read_table).
    pub fn read_table_from(&self, mut source: impl Read) -> Result<Table> {
        TableReader::new(self.open_stream(&mut source)?, self)?.read_all()
    }

    /// Reads a file as tables of `row_count` rows each. The last may have fewer.
    ///
    /// Only one chunk of a text file is in memory at a time. A workbook's sheet is loaded whole. The iterator ends
    /// after an error.
    ///
    /// # Errors
    ///
    /// If `row_count` is 0, or as [`read_table`](Self::read_table) for the file's header. An error in a row is
    /// returned instead of its chunk.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut sizes = Vec::new();
    /// for chunk in newp::CsvReader::new().read_chunks("examples/data/penguins.csv", 150)? {
    ///     sizes.push(chunk?.rows());
    /// }
    /// assert_eq!(sizes, [150, 150, 44]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn read_chunks(&self, path: impl AsRef<Path>, row_count: usize) -> Result<Chunks> {
        check_not_empty("rows in a chunk", row_count)?;
        Ok(Chunks { reader: Some(TableReader::new(Source::open(path.as_ref(), self)?, self)?), row_count })
    }

    fn open_stream<'a>(&self, source: &'a mut dyn Read) -> Result<Source<&'a mut dyn Read>> {
        Source::from_text(source, Path::new(STREAM_NAME), self)
    }
}

/// The iterator that [`CsvReader::read_chunks`] returns.
#[must_use]
pub struct Chunks {
    /// `None` after the end or an error.
    reader: Option<TableReader<File>>,
    row_count: usize,
}

impl Iterator for Chunks {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.reader.as_mut()?.read(self.row_count);
        if !chunk.as_ref().is_ok_and(|table| table.rows() == self.row_count) {
            self.reader = None;
        }
        (!chunk.as_ref().is_ok_and(|table| table.rows() == 0)).then_some(chunk)
    }
}

impl FusedIterator for Chunks {}

impl fmt::Debug for Chunks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chunks").field("row_count", &self.row_count).finish_non_exhaustive()
    }
}

pub(super) struct TableReader<R> {
    rows: Rows<R>,
    options: CsvReader,
}

impl<R: Read> TableReader<R> {
    pub fn new(source: Source<R>, options: &CsvReader) -> Result<Self> {
        Ok(Self { rows: Rows::new(source, options, BlankColumns::Select)?, options: options.clone() })
    }

    fn read_all(mut self) -> Result<Table> {
        let table = self.read(usize::MAX)?;
        check_not_empty("samples in the table", table.rows())?;
        Ok(table)
    }

    pub fn read(&mut self, max_row_count: usize) -> Result<Table> {
        let rows = &mut self.rows;
        let (columns, lines) = load_columns(rows, max_row_count)?;
        let mut table = Table { lines, class_names: self.options.classes.clone(), ..Table::default() };
        let header = &rows.source.header;
        let mut marks = rows.source.make_mark_context(&self.options);
        marks.is_used = Mark::ALL.map(|mark| columns.iter().any(|cells| cells.uses_decimal_mark(mark)));
        let make_options = |declaration| Arc::new(ParseOptions::new(&self.options, marks, declaration));
        let undeclared_options = make_options(None);
        for (cells, &position) in columns.into_iter().zip(&rows.selected) {
            let options = header
                .declarations
                .get(position)
                .map_or_else(|| undeclared_options.clone(), |declaration| make_options(Some(declaration)));
            let is_hidden = header.is_blank[position] && cells.is_blank();
            let column = TableColumn::new(rows.get_name(position), position, options, cells);
            if is_hidden { table.blank_columns.push(column) } else { table.columns.push(column) }
        }
        let names = table.columns.iter().map(|column| column.name.clone());
        table.name_index = Arc::new(NameIndex::new(names, &rows.source.other_sheets));
        Ok(table)
    }
}
