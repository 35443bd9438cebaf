//! One column of a table, with the options that it was read under.

use std::sync::{Arc, OnceLock};

use super::cell::Cell;
use super::format::Declaration;
use super::kind::Kind;
use super::options::CsvReader;
use super::parse::missing::{Markers, is_default_marker};
use super::parse::notation::MarkContext;
use super::storage::{Cells, Dictionary};
use crate::error::CellError;

/// The index of a row, and what is wrong with its cell.
pub type RowError = (usize, CellError);

/// The reader's options that apply when a column is parsed.
#[derive(Clone, Debug, Default)]
pub struct ParseOptions {
    /// `None` selects the default markers.
    pub missing_values: Option<Markers>,
    pub date_formats: Vec<String>,
    pub marks: MarkContext,
    pub declaration: Option<Declaration>,
}

impl ParseOptions {
    pub fn new(options: &CsvReader, marks: MarkContext, declaration: Option<&Declaration>) -> Self {
        let markers =
            options.missing_values.as_ref().map(|markers| Markers::new(markers.iter().map(String::as_str)));
        let declared_format =
            if let Some(Declaration::Date(format)) = declaration { format.clone() } else { None };
        Self {
            // ARFF has its own marker, so a value such as `NA` is not missing there.
            missing_values: markers.or(declaration.map(|_| Markers::default())),
            date_formats: declared_format.into_iter().chain(options.date_formats.iter().cloned()).collect(),
            marks,
            declaration: declaration.cloned(),
        }
    }

    /// Returns whether `text` is a missing value in a column of categories or text.
    pub fn is_missing(&self, text: &str) -> bool {
        match &self.missing_values {
            Some(markers) => text.trim().is_empty() || markers.contains(text),
            None => is_default_marker(text),
        }
    }
}

#[derive(Clone, Debug)]
pub struct TableColumn {
    pub name: String,
    /// Its position in the file, for errors.
    pub position: usize,
    /// The kind that `with_kind` set.
    pub kind: Option<Kind>,
    pub options: Arc<ParseOptions>,
    pub cells: Arc<Cells>,
    /// The text that `Table::text` borrows from.
    cached_dictionary: OnceLock<Arc<Dictionary>>,
}

impl TableColumn {
    pub fn new(name: String, position: usize, options: Arc<ParseOptions>, cells: Cells) -> Self {
        Self {
            name,
            position,
            kind: None,
            options,
            cells: Arc::new(cells),
            cached_dictionary: OnceLock::new(),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Result<Self, RowError> {
        let cells = self.cells.select(rows).map_err(|cause| (0, cause))?;
        Ok(Self {
            kind: self.kind,
            ..Self::new(self.name.clone(), self.position, self.options.clone(), cells)
        })
    }

    pub fn get_text(&self, row: usize) -> String {
        self.cells.get(row).to_string()
    }

    pub fn to_dictionary(&self) -> Result<Dictionary, RowError> {
        self.cells.to_dictionary(|date| Cell::Date(date).to_string()).map_err(|cause| (0, cause))
    }

    pub fn get_cached_dictionary(&self) -> Result<&Dictionary, RowError> {
        if let Some(dictionary) = self.cached_dictionary.get() {
            return Ok(dictionary);
        }
        let dictionary = self.to_dictionary()?;
        Ok(self.cached_dictionary.get_or_init(|| Arc::new(dictionary)))
    }
}
