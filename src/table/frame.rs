//! `Table`: named columns of typed cells.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use super::cell::Cell;
use super::column::{RowError, TableColumn};
use super::kind::Kind;
use super::labels::LabelEncoder;
use super::names::NameIndex;
use super::parse::number::Literal;
use super::parse::text::fold_case;
use super::values::{DateScan, NumberScan, Values};
use crate::data::folds::{group_duplicates, hash_text};
use crate::data::rng::rng;
use crate::data::split::dividestratified;
use crate::error::{CellError, Constraint, Error, Result, TableError, check_value};
use crate::memory;

/// Named columns of numbers, dates, categories or text, for a [`TableClassifier`](crate::TableClassifier).
///
/// An empty cell is a missing value. So are `NA`, `N/A`, `#N/A`, `NaN`, `null` and `?`, unless
/// [`missing_values`](crate::CsvReader::missing_values) replaces them. A name matches exactly or else regardless
/// of padding and letter case. Unnamed columns are `column 1`, `column 2` and so on, by their position in the file.
///
/// # Examples
///
/// ```
/// let table = newp::Table::new()
///     .with_numbers("grams", [Some(150.0), None, Some(12.0)])?
///     .with_text("fruit", ["pear", "pear", "cherry"])?;
/// assert_eq!(table.select(&[2, 1])?.numbers("grams")?, [Some(12.0), None]);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Default)]
#[doc(alias = "DataFrame")]
pub struct Table {
    pub(super) columns: Vec<TableColumn>,
    pub(super) name_index: Arc<NameIndex>,
    /// The line of each row in its file, for errors.
    pub(super) lines: Vec<u64>,
    /// The classes that the reader was given.
    pub(super) class_names: Vec<String>,
    /// The file's unnamed columns that have no value. They are hidden, except from a model that uses them.
    pub(super) blank_columns: Vec<TableColumn>,
}

/// The class index of each row, and the name of each class.
pub struct Labels {
    pub classes: Vec<usize>,
    pub names: Vec<String>,
}

impl Table {
    /// Creates a table with no columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the kind of a column, instead of the one that a classifier would infer.
    ///
    /// # Errors
    ///
    /// If not exactly one column has that name.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::{Kind, Table};
    ///
    /// let table = Table::new().with_text("postcode", ["1010", "8020"])?.with_kind("postcode", Kind::Categories)?;
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn with_kind(mut self, name: &str, kind: Kind) -> Result<Self> {
        self.columns[self.name_index.find(name)?].kind = Some(kind);
        Ok(self)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The names of the columns.
    pub fn names(&self) -> Vec<&str> {
        self.columns.iter().map(|column| column.name.as_str()).collect()
    }

    /// Returns a column as text, with `None` for a missing value. A workbook's date is in ISO 8601.
    ///
    /// # Errors
    ///
    /// If not exactly one column has that name.
    pub fn text(&self, name: &str) -> Result<Vec<Option<&str>>> {
        let column = self.find_column(name)?;
        let dictionary = column.get_cached_dictionary().map_err(self.locate(column))?;
        memory::try_collect(
            "rows",
            dictionary.iter().map(|text| (!column.options.is_missing(text)).then_some(text)),
        )
    }

    /// Returns a column as numbers, with `None` for a missing value. A percentage is divided by 100, and a
    /// duration such as `36:15:00` is in seconds.
    ///
    /// # Errors
    ///
    /// If not exactly one column has that name, a cell is not a number, the column mixes units or decimal marks,
    /// or its decimal mark is ambiguous.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::new().with_text("balance", ["$1,200.50", "($35)", ""])?;
    /// assert_eq!(table.numbers("balance")?, [Some(1200.5), Some(-35.0), None]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn numbers(&self, name: &str) -> Result<Vec<Option<f64>>> {
        let column = self.find_column(name)?;
        let (values, _) = NumberScan::new(column, None).finish(column, None).map_err(self.locate(column))?;
        self.collect_values(column, values, CellError::InvalidNumber)
    }

    /// Returns a column of dates or times as seconds since 1970-01-01 00:00 UTC, with `None` for a missing value.
    /// A value without an offset is taken as UTC, and a time without a date is on 1970-01-01.
    ///
    /// # Errors
    ///
    /// If not exactly one column has that name, a cell is not a date, or the order of day and month is ambiguous.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::new().with_text("opened", ["1970-01-02", "1 Jan 1970 00:01"])?;
    /// assert_eq!(table.timestamps("opened")?, [Some(86_400.0), Some(60.0)]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn timestamps(&self, name: &str) -> Result<Vec<Option<f64>>> {
        let column = self.find_column(name)?;
        let (values, _) = DateScan::new(column, None).finish(column, None).map_err(self.locate(column))?;
        self.collect_values(column, values, CellError::InvalidDate)
    }

    fn collect_values(
        &self,
        column: &TableColumn,
        values: Values,
        make_cause: fn(String) -> CellError,
    ) -> Result<Vec<Option<f64>>> {
        if let Some(&row) = values.unparsed_rows.first() {
            return Err(self.locate(column)((row, make_cause(column.get_text(row)))).into());
        }
        memory::try_collect("rows", values.values.into_iter().map(|value| (!value.is_nan()).then_some(value)))
    }

    /// Returns the given rows, in that order.
    ///
    /// # Errors
    ///
    /// If an index is out of range.
    pub fn select(&self, rows: &[usize]) -> Result<Self> {
        check_indices("row", rows, self.rows())?;
        let select_rows = |columns: &[TableColumn]| -> Result<Vec<_>, TableError> {
            columns.iter().map(|column| column.select(rows).map_err(self.locate(column))).collect()
        };
        Ok(Self {
            columns: select_rows(&self.columns)?,
            name_index: self.name_index.clone(),
            lines: memory::try_collect("rows", rows.iter().map(|&row| self.lines[row]))?,
            class_names: self.class_names.clone(),
            blank_columns: select_rows(&self.blank_columns)?,
        })
    }

    /// Returns the rows in which the column `name` has a value. A marker that is one of the reader's
    /// [`classes`](crate::CsvReader::classes) is a value.
    ///
    /// # Errors
    ///
    /// If not exactly one column has that name.
    ///
    /// # Examples
    ///
    /// ```
    /// let penguins = newp::Table::read_csv("examples/data/penguins.csv")?;
    /// assert_eq!(penguins.drop_missing("sex")?.rows(), 333);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "dropna", alias = "rmmissing")]
    pub fn drop_missing(&self, name: &str) -> Result<Self> {
        let column = self.find_column(name)?;
        let dictionary = column.to_dictionary().map_err(self.locate(column))?;
        let is_present =
            |text: &str| !column.options.is_missing(text) || self.class_names.iter().any(|name| name == text);
        let rows = dictionary.iter().enumerate().filter_map(|(row, text)| is_present(text).then_some(row));
        self.select(&rows.collect::<Vec<_>>())
    }

    /// Returns the table without the column `name`. The other columns are shared, not copied.
    ///
    /// # Errors
    ///
    /// If not exactly one column has that name.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::new().with_numbers("id", [7])?.with_numbers("x", [0.5])?;
    /// assert_eq!(table.drop_column("id")?.names(), ["x"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "removevars")]
    pub fn drop_column(&self, name: &str) -> Result<Self> {
        let mut table = self.clone();
        table.columns.remove(self.name_index.find(name)?);
        let names = table.columns.iter().map(|column| column.name.clone());
        table.name_index = Arc::new(NameIndex::new(names, &self.name_index.other_sheets));
        Ok(table)
    }

    /// Returns a training set, and a test set with the fraction `held_out` of each class. Rows in which every cell
    /// is empty are in neither. Rows that are identical apart from the label stay in one set, unless the columns have
    /// so few distinct values that rows coincide by chance.
    ///
    /// # Errors
    ///
    /// If `held_out` is not between 0 and 1, there is no column `label`, or a label is missing.
    pub fn split(&self, label: &str, held_out: f64, seed: u32) -> Result<(Self, Self)> {
        check_value("held_out", held_out, Constraint::Fraction)?;
        let table = self.drop_blank_rows()?;
        let labels = table.read_labels(table.find_column(label)?)?;
        let label_index = table.name_index.find(label)?;
        let groups = table.group_duplicates(table.list_columns_except(label_index));
        let first_rows: Vec<_> = (0..table.rows()).filter(|&row| groups[row] == row).collect();
        let classes: Vec<_> = first_rows.iter().map(|&row| labels.classes[row]).collect();
        let split = dividestratified(&classes, 1.0 - held_out, 0.0, held_out, &mut rng(seed))?;
        let mut is_held_out = vec![false; table.rows()];
        split.test.iter().for_each(|&index| is_held_out[first_rows[index]] = true);
        let (test, train): (Vec<_>, Vec<_>) = (0..table.rows()).partition(|&row| is_held_out[groups[row]]);
        Ok((table.select(&train)?, table.select(&test)?))
    }

    /// Returns, for each row, the first row that has the same cells in `columns`.
    pub(super) fn group_duplicates<'a>(&self, columns: impl Iterator<Item = &'a TableColumn>) -> Vec<usize> {
        let hash_strings = |column: &'a TableColumn| {
            (&*column.cells, Vec::from_iter(column.cells.strings().iter().map(hash_text)))
        };
        let columns: Vec<_> = columns.map(hash_strings).collect();
        group_duplicates(self.rows(), |row, hashes| {
            for (index, (cells, string_hashes)) in columns.iter().enumerate() {
                let hash = match cells.get(row) {
                    Cell::Empty => continue,
                    Cell::Literal(Literal { value, .. }) | Cell::Number(value) => value.to_bits(),
                    Cell::Date(date) => date.seconds.to_bits(),
                    Cell::Text(_) => string_hashes[cells.get_string_index(row)],
                };
                hashes.push((index, hash));
            }
        })
    }

    pub(super) fn list_columns_except(&self, index: usize) -> impl Iterator<Item = &TableColumn> {
        self.columns[..index].iter().chain(&self.columns[index + 1..])
    }

    /// Lists the rows in which some cell is not empty.
    pub(super) fn list_filled_rows(&self) -> impl Iterator<Item = usize> {
        (0..self.rows())
            .filter(|&row| self.columns.iter().any(|column| !matches!(column.cells.get(row), Cell::Empty)))
    }

    /// Removes the rows in which every cell is empty. They get a prediction, but are not labelled samples.
    pub(super) fn drop_blank_rows(&self) -> Result<Cow<'_, Self>> {
        if self.list_filled_rows().count() == self.rows() {
            return Ok(Cow::Borrowed(self));
        }
        self.select(&self.list_filled_rows().collect::<Vec<_>>()).map(Cow::Owned)
    }

    pub(super) fn find_column(&self, name: &str) -> Result<&TableColumn> {
        Ok(&self.columns[self.name_index.find(name)?])
    }

    /// Returns a function for `map_err` that adds the location of a cell of `column`.
    pub(super) fn locate(&self, column: &TableColumn) -> impl Fn(RowError) -> TableError {
        |(row, cause)| TableError::Cell {
            line: self.lines.get(row).copied().unwrap_or(1),
            column: column.position + 1,
            name: Some(column.name.clone()),
            cause,
        }
    }

    pub(super) fn read_labels(&self, column: &TableColumn) -> Result<Labels, TableError> {
        let locate = self.locate(column);
        let dictionary = column.to_dictionary().map_err(&locate)?;
        let mut encoder = LabelEncoder::new(&self.class_names, &column.options);
        let mut classes = Vec::with_capacity(self.rows());
        let mut first_missing_row = None;
        for (row, label) in dictionary.iter().enumerate() {
            match encoder.encode(label).map_err(|cause| locate((row, cause)))? {
                Some(class) => classes.push(class),
                None => _ = first_missing_row.get_or_insert(row),
            }
        }
        if let Some(row) = first_missing_row {
            return Err(locate((row, CellError::MissingLabels { count: self.rows() - classes.len() })));
        }
        if let Some((last, others)) = classes.split_last()
            && others.len() > 10
            && ["total", "totals", "grand total", "sum"]
                .contains(&fold_case(&column.get_text(others.len())).as_str())
            && !others.contains(last)
        {
            return Err(locate((others.len(), CellError::TotalsRow)));
        }
        let names = encoder.finish(&mut classes);
        Ok(Labels { classes, names })
    }
}

pub fn check_indices(name: &'static str, indices: &[usize], count: usize) -> Result<()> {
    match indices.iter().find(|&&index| index >= count) {
        Some(&index) => Err(Error::IndexOutOfRange { name, index, count }),
        None => Ok(()),
    }
}

/// Tables are equal if their names and the text of their cells are, whatever their file formats.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        let are_cells_equal = |(a, b): (&TableColumn, &TableColumn)| {
            (0..self.rows()).all(|row| a.get_text(row) == b.get_text(row))
        };
        self.rows() == other.rows()
            && self.names() == other.names()
            && self.columns.iter().zip(&other.columns).all(are_cells_equal)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("rows", &self.rows())
            .field("names", &self.names())
            .finish_non_exhaustive()
    }
}
