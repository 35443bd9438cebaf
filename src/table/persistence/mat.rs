//! A `TableClassifier` in a MAT-file: the variable `net`, and the variable `table` with the encoders.

use std::path::Path;

use super::column::SavedColumn;
use crate::error::{Result, TableError};
use crate::io::fallible_string;
use crate::io::mat::array::{Array, ArrayData};
use crate::io::mat::{MatFile, MatWriter};
use crate::memory;
use crate::table::classifier::TableClassifier;

impl TableClassifier {
    /// Saves the model in a MAT-file. The loaded model predicts with the same bits.
    ///
    /// # Errors
    ///
    /// The same as [`Model::save`](crate::Model::save).
    ///
    /// # Examples
    ///
    /// ```
    /// # let directory = tempfile::tempdir().unwrap();
    /// # let path = directory.path().join("iris.mat");
    /// use newp::{Table, TableClassifier};
    ///
    /// let model = TableClassifier::fit(&Table::read_csv("examples/data/iris.csv")?, "species")?;
    /// model.save(&path)?;
    /// assert_eq!(TableClassifier::load(&path)?, model);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.to_writer()?.save(path)
    }

    /// The bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    ///
    /// If the model exceeds a limit of the format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(self.to_writer()?.into_bytes())
    }

    /// Loads a model that [`save`](Self::save) wrote.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is corrupt, or does not contain a `TableClassifier`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_file(&MatFile::open(path)?)
    }

    /// Loads from the bytes of a MAT-file, such as those of `include_bytes!`.
    ///
    /// # Errors
    ///
    /// The same as [`load`](Self::load).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_file(&MatFile::from_slice(bytes)?)
    }

    fn to_writer(&self) -> Result<MatWriter> {
        let encode_column = |column: SavedColumn| {
            Array::from_fields([
                ("name", Array::from_text(column.name)),
                ("kind", Array::from_text(column.kind)),
                ("reason", Array::from_text(column.reason)),
                // One text is far smaller than a cell for each term, and no term contains a line break.
                ("terms", Array::from_text(column.terms.join("\n"))),
                ("numbers", Array::from_row(column.numbers)),
            ])
        };
        let table = Array::from_fields([
            ("label", Array::from_text(self.label())),
            ("columns", Array::from_cells(self.to_saved_columns().map(encode_column))),
        ]);
        MatWriter::new().add_net("net", self.net.as_model_ref())?.add_array("table", &table)
    }

    fn from_file(file: &MatFile) -> Result<Self> {
        // The net is read first, because it contains the format version.
        let net = file.read_any_model("net")?;
        file.read_array("table", |table| {
            let label = take_text(table, ".label")?;
            let ArrayData::Cells(columns) = &mut table.resolve_path(".columns", 0)?.data else {
                return Err(TableError::InvalidSavedColumn { name: "columns".to_owned() }.into());
            };
            Self::from_saved(label, columns.iter_mut().map(decode_column).collect::<Result<_>>()?, net)
        })
    }
}

fn decode_column(column: &mut Array) -> Result<SavedColumn> {
    Ok(SavedColumn {
        name: take_text(column, ".name")?,
        kind: take_text(column, ".kind")?,
        reason: take_text(column, ".reason")?,
        terms: split_terms(&take_text(column, ".terms")?)?,
        numbers: column.resolve_path(".numbers", 0)?.take_matrix("numbers")?.data.into(),
    })
}

/// Returns the lines of `text`. A file can have far more of them than memory can hold as strings.
fn split_terms(text: &str) -> Result<Vec<String>> {
    let mut terms = Vec::new();
    memory::try_reserve("terms", &mut terms, memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1)?;
    for line in text.lines() {
        terms.push(fallible_string::with_capacity(line.len())? + line);
    }
    Ok(terms)
}

fn take_text(array: &mut Array, field: &str) -> Result<String> {
    match &mut array.resolve_path(field, 0)?.data {
        ArrayData::Text(text) => Ok(std::mem::take(text)),
        _ => Err(TableError::InvalidSavedColumn { name: field[1..].to_owned() }.into()),
    }
}
