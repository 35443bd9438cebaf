//! Finds columns by name.

use hashbrown::HashMap;

use super::parse::text::fold_case;
use crate::error::{Error, Result, TableError};

/// The indices of the columns that have each name.
#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    names: Vec<String>,
    exact: HashMap<String, Vec<usize>>,
    folded: HashMap<String, Vec<usize>>,
    /// For the error that reports a missing column.
    pub other_sheets: Vec<String>,
}

impl NameIndex {
    pub fn new(names: impl IntoIterator<Item = String>, other_sheets: &[String]) -> Self {
        let mut index = Self { other_sheets: other_sheets.to_vec(), ..Self::default() };
        names.into_iter().for_each(|name| index.push(name));
        index
    }

    pub fn push(&mut self, name: String) {
        self.folded.entry(fold_name(&name)).or_default().push(self.names.len());
        self.exact.entry(name.clone()).or_default().push(self.names.len());
        self.names.push(name);
    }

    pub fn get_exact(&self, name: &str) -> &[usize] {
        self.exact.get(name).map_or(&[], Vec::as_slice)
    }

    /// Returns whether the column at `index` is the only one named `name`. It is faster than a lookup.
    #[inline]
    pub fn is_unique_name(&self, index: usize, name: &str) -> bool {
        self.exact.len() == self.names.len() && self.names.get(index).is_some_and(|other| other == name)
    }

    /// Returns the columns whose names equal `name` apart from case, padding, underscores for spaces, and a leading `#`.
    pub fn get_similar(&self, name: &str) -> &[usize] {
        self.folded.get(&fold_name(name)).map_or(&[], Vec::as_slice)
    }

    /// Returns the only column named `name`. An exact match takes precedence.
    pub fn find(&self, name: &str) -> Result<usize> {
        let exact = self.get_exact(name);
        match if exact.is_empty() { self.get_similar(name) } else { exact } {
            [] => Err(self.make_not_found_error(name)),
            &[index] => Ok(index),
            _ => Err(TableError::DuplicateColumn { name: name.to_owned() }.into()),
        }
    }

    pub fn make_not_found_error(&self, name: &str) -> Error {
        let other_sheets = self.other_sheets.clone();
        TableError::ColumnNotFound { name: name.to_owned(), available: self.names.clone(), other_sheets }
            .into()
    }
}

/// A header in a comment loses its `#`, so names match without one.
fn fold_name(name: &str) -> String {
    fold_case(&name.trim_start().trim_prefix('#').replace('_', " "))
}
