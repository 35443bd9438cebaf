//! The kinds of columns.

use std::fmt;

/// How a [`TableClassifier`](crate::TableClassifier) reads a column. See [`Table::with_kind`](crate::Table::with_kind).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Measurements or amounts.
    Numbers,
    /// Names, booleans, or codes whose magnitude has no meaning.
    Categories,
    /// Free text.
    Text,
    /// Not an input. A table to classify need not have it.
    Ignored,
    /// Dates, times of day, or both.
    DateTime,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Numbers => "numbers",
            Self::Categories => "categories",
            Self::Text => "text",
            Self::DateTime => "dates",
            Self::Ignored => "ignored",
        })
    }
}
