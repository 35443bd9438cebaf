//! A table's columns as the matrix that a net takes.

use nalgebra::DMatrix;

use super::columns::is_unnamed;
use crate::error::{CellError, Error, Result, TableError};
use crate::fit::Fit;
use crate::memory;
use crate::model::Cascade;
use crate::table::column::TableColumn;
use crate::table::frame::Table;
use crate::table::kind::Kind;
use crate::table::rows::combine_errors;
use crate::table::values::NumberScan;

impl Table {
    /// Selects the inputs of a net: by name if both it and the table have names, and otherwise all but `excluded`.
    pub(super) fn select_inputs(
        &self,
        input_names: &[String],
        input_count: usize,
        excluded: &[&TableColumn],
    ) -> Result<Vec<&TableColumn>> {
        let is_input = |column: &&TableColumn| excluded.iter().all(|other| other.position != column.position);
        // The labels of a workspace have names although its inputs have none. An ID can also be an input.
        let mut candidates =
            self.columns.iter().filter(|column| is_input(column) || input_names.contains(&column.name));
        if !input_names.is_empty() && !candidates.all(is_unnamed) {
            return input_names.iter().map(|name| self.find_column(name)).collect();
        }
        let mut columns: Vec<_> = self.columns.iter().filter(is_input).collect();
        // An unnamed input whose values are all missing in this chunk is hidden.
        let mut blank_columns: Vec<_> = self.blank_columns.iter().filter(is_input).collect();
        if columns.len() + blank_columns.len() == input_count {
            columns.append(&mut blank_columns);
            columns.sort_by_key(|column| column.position);
        }
        if columns.len() != input_count {
            let names = columns.iter().map(|column| column.name.clone()).collect();
            return Err(TableError::InputColumnCount { input_count, names }.into());
        }
        if let [first, .., last] = columns[..]
            && let Some(column) =
                blank_columns.iter().find(|column| (first.position..last.position).contains(&column.position))
        {
            return Err(TableError::BlankColumnBetweenInputs { name: column.name.clone() }.into());
        }
        Ok(columns)
    }

    /// Returns a matrix with a row for each of `columns`, in which NaN is a missing value.
    pub(super) fn to_matrix(&self, columns: &[&TableColumn]) -> Result<DMatrix<f64>> {
        let mut matrix = memory::try_zero_matrix("values", columns.len(), self.rows())?;
        let mut errors = Vec::new();
        for (index, &column) in columns.iter().enumerate() {
            let result = NumberScan::new(column, None).finish(column, None).and_then(|(values, _)| {
                if let Some(&row) = values.unparsed_rows.first() {
                    return Err((row, CellError::InvalidNumber(column.get_text(row))));
                }
                matrix.row_mut(index).copy_from_slice(&values.values);
                Ok(())
            });
            errors.extend(result.map_err(self.locate(column)).err());
        }
        combine_errors(errors)?;
        Ok(matrix)
    }

    /// Returns a function for `map_err` that converts a location in the matrix of `columns` to one in the file.
    pub(super) fn locate_sample(&self, columns: &[&TableColumn]) -> impl Fn(Error) -> Error {
        |error| match error {
            Error::NotFinite { argument: "p" | "e", row: input, column: row, .. } => {
                self.locate(columns[input])((row, CellError::MissingNumber)).into()
            }
            Error::Overflow { column: Some(row) } => TableError::Overflow { line: self.lines[row] }.into(),
            error => error,
        }
    }
}

impl Fit<'_> {
    /// Fits a [`Cascade`] on a table of numbers, with the names of its columns and classes. Unlike the net of a
    /// [`TableClassifier`](crate::TableClassifier), it takes the raw values, so it can be exported whole. Every
    /// column is an input, except `label` and those of [`Kind::Ignored`].
    ///
    /// # Errors
    ///
    /// The same as [`cascade`](Self::cascade), or if a label or an input is missing, or an input is not a number.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Fit::new().numeric_table(&newp::Table::read_csv("examples/data/iris.csv")?, "species")?;
    /// assert_eq!(net.output.class_names[net.classify_one(&[5.1, 3.5, 1.4, 0.2])?], "setosa");
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn numeric_table(self, table: &Table, label: &str) -> Result<Cascade> {
        let weights = self.select_row_weights(table)?;
        let table = table.drop_blank_rows()?;
        let label_index = table.name_index.find(label)?;
        let mut labels = table.read_labels(&table.columns[label_index])?;
        let columns =
            table.list_columns_except(label_index).filter(|column| column.kind != Some(Kind::Ignored));
        let columns: Vec<_> = columns.collect();
        let p = table.to_matrix(&columns)?;
        let fit: Fit = self;
        let mut net =
            fit.sample_weights(&weights).cascade(&p, &labels.classes).map_err(|error| match error {
                Error::OneClass { label: class } => {
                    TableError::OneClass { name: label.to_owned(), class: labels.names[class].clone() }.into()
                }
                error => table.locate_sample(&columns)(error),
            })?;
        labels.names.truncate(net.classes());
        net.output.class_names = labels.names;
        if !columns.iter().copied().all(is_unnamed) {
            net.input_names = columns.iter().map(|column| column.name.clone()).collect();
        }
        Ok(net)
    }
}
