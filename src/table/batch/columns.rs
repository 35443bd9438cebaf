//! Operations on columns that a user selects by name or by number.

use std::sync::Arc;

use crate::error::{CellError, Error, Result, TableError, check_not_empty};
use crate::table::column::TableColumn;
use crate::table::encoder::ColumnEncoder;
use crate::table::frame::Table;
use crate::table::inference::{TableContext, infer_type};
use crate::table::kind::Kind;
use crate::table::names::NameIndex;

impl Table {
    /// Returns the names of the columns that `selection` refers to. It is a name, or else a comma-separated list of
    /// names and positions in the file. Positions count from 1, as in error messages.
    ///
    /// # Errors
    ///
    /// If an item does not refer to exactly one column.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::read_csv("examples/data/penguins.csv")?;
    /// assert_eq!(table.resolve_names("Sex,1")?, ["sex", "species"]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn resolve_names(&self, selection: &str) -> Result<Vec<String>> {
        Ok(self.resolve_columns(&[selection])?.into_iter().map(|column| column.name.clone()).collect())
    }

    pub(super) fn resolve_columns(&self, selections: &[impl AsRef<str>]) -> Result<Vec<&TableColumn>> {
        let is_name = |text: &str| !self.name_index.get_similar(text).is_empty();
        let resolve_item = |item: &str| {
            let number = item.trim().parse().ok().filter(|_| !is_name(item));
            let mut columns = self.columns.iter().chain(&self.blank_columns);
            let column = columns.find(|column| Some(column.position + 1) == number);
            column.map_or_else(|| self.find_column(item), Ok)
        };
        let items = selections.iter().map(AsRef::as_ref);
        items
            .flat_map(|selection| selection.splitn(if is_name(selection) { 1 } else { usize::MAX }, ','))
            .map(resolve_item)
            .collect()
    }

    /// Counts the rows in which some cell is not empty. `fit` and `evaluate` skip the others.
    pub fn count_samples(&self) -> usize {
        self.list_filled_rows().count()
    }

    /// Replaces one-hot `columns` by the column `name`. Its cell is the name of the column that is 1 in that row.
    /// Rows in which every cell is empty are removed.
    ///
    /// # Errors
    ///
    /// If a column is absent, `name` is in use, or a row does not have exactly one 1 and otherwise only 0 or −1.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::new().with_numbers("cat", [1, 0])?.with_numbers("dog", [0, 1])?;
    /// assert_eq!(table.merge_one_hot(&["cat", "dog"], "pet")?.text("pet")?, [Some("cat"), Some("dog")]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "onehotdecode", alias = "from_dummies")]
    pub fn merge_one_hot(&self, columns: &[impl AsRef<str>], name: &str) -> Result<Self> {
        let table = self.drop_blank_rows()?;
        let columns = table.resolve_columns(columns)?;
        let classes = table.decode_one_hot(&columns)?;
        let mut merged =
            table.as_ref().clone().with_text(name, classes.iter().map(|&class| &columns[class].name))?;
        // Positions identify columns, so the new column takes that of a column that it replaces.
        let label = merged.columns.pop().map(|mut label| {
            label.position = columns[0].position;
            label
        });
        merged.columns.retain(|other| columns.iter().all(|column| column.position != other.position));
        merged.columns.extend(label);
        merged.index_names();
        Ok(merged)
    }

    /// Returns, for each row, the index in `columns` of the one that is 1.
    pub(super) fn decode_one_hot(&self, columns: &[&TableColumn]) -> Result<Vec<usize>> {
        check_not_empty("one-hot columns", columns.len())?;
        let make_error = |column, row| Error::from(self.locate(column)((row, CellError::NotOneHot)));
        let mut classes = vec![None; self.rows()];
        for (class, &column) in columns.iter().enumerate() {
            for (row, value) in self.numbers(&column.name)?.into_iter().enumerate() {
                match value {
                    Some(0.0 | -1.0) => {}
                    Some(1.0) if classes[row].is_none() => classes[row] = Some(class),
                    _ => return Err(make_error(column, row)),
                }
            }
        }
        classes
            .into_iter()
            .zip(0..)
            .map(|(class, row)| class.ok_or_else(|| make_error(columns[0], row)))
            .collect()
    }

    /// Returns the table with `column` renamed to `name`, and without any other column of that name.
    pub(super) fn rename_column(&self, column: &TableColumn, name: &str) -> Self {
        let mut table = self.clone();
        table.columns.retain(|other| other.position == column.position || other.name != name);
        for other in table.columns.iter_mut().filter(|other| other.position == column.position) {
            other.name = name.to_owned();
        }
        table.index_names();
        table
    }

    fn index_names(&mut self) {
        let names = self.columns.iter().map(|column| column.name.clone());
        self.name_index = Arc::new(NameIndex::new(names, &self.name_index.other_sheets));
    }

    /// Returns, for each column, the kind that a classifier would infer and the reason, or the error that it would
    /// report. With a label, `fit` may also reject row numbers that predict it.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::read_csv("examples/data/penguins.csv")?;
    /// assert!(matches!(table.infer_kinds()[1], Ok((newp::Kind::Categories, _))));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn infer_kinds(&self) -> Vec<Result<(Kind, String), TableError>> {
        let context = TableContext { classes: None, is_only_input: self.columns.len() <= 2 };
        let infer_kind = |column| {
            let encoder = infer_type(column, context)
                .and_then(|inference| ColumnEncoder::learn(column, inference, None));
            encoder.map(|encoder| (encoder.kind, encoder.reason)).map_err(self.locate(column))
        };
        self.columns.iter().map(infer_kind).collect()
    }
}

/// Returns whether the name of `column` is the one that it gets without a header.
pub fn is_unnamed(column: &TableColumn) -> bool {
    column.name == format!("column {}", column.position + 1)
}
