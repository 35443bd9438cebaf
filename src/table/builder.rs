//! Builds a `Table` from values in memory.

use std::sync::Arc;

use super::cell::Cell;
use super::column::TableColumn;
use super::frame::Table;
use super::storage::Cells;
use crate::error::{CellError, Result, TableError, check_length};
use crate::memory;

/// A cell for [`Table::with_numbers`]: a primitive integer or float, a `bool`, or an `Option` of or a reference to
/// one. This trait is sealed.
pub trait NumberValue: sealed::NumberValue {}

impl<T: sealed::NumberValue> NumberValue for T {}

/// A cell for [`Table::with_text`]: any `AsRef<str>`, or an `Option` of one. This trait is sealed.
///
/// The compiler infers `Form`, which only keeps the implementations from overlapping.
pub trait TextValue<Form>: sealed::TextValue<Form> {}

impl<Form, T: sealed::TextValue<Form>> TextValue<Form> for T {}

mod sealed {
    pub trait NumberValue {
        /// Returns NaN for a missing value, and the digits of an integer that an `f64` cannot hold as an error.
        fn to_f64(&self) -> Result<f64, String>;
    }

    pub trait TextValue<Form> {
        fn as_text(&self) -> &str;
    }
}

macro_rules! impl_number_value {
    (exact: $($exact:ty)*; wide: $($wide:ty)*) => {
        $(impl sealed::NumberValue for $exact {
            fn to_f64(&self) -> Result<f64, String> {
                Ok(f64::from(*self))
            }
        })*
        $(impl sealed::NumberValue for $wide {
            fn to_f64(&self) -> Result<f64, String> {
                let value = *self as f64;
                if value.abs() < 1e15 { Ok(value) } else { Err(self.to_string()) }
            }
        })*
    };
}

impl_number_value!(exact: f64 f32 i32 u32 i16 u16 i8 u8 bool; wide: i64 u64 isize usize i128 u128);

impl<T: sealed::NumberValue> sealed::NumberValue for Option<T> {
    fn to_f64(&self) -> Result<f64, String> {
        self.as_ref().map_or(Ok(f64::NAN), T::to_f64)
    }
}

impl<T: sealed::NumberValue> sealed::NumberValue for &T {
    fn to_f64(&self) -> Result<f64, String> {
        T::to_f64(self)
    }
}

impl<T: AsRef<str>> sealed::TextValue<()> for T {
    fn as_text(&self) -> &str {
        self.as_ref()
    }
}

impl<T: AsRef<str>> sealed::TextValue<Option<()>> for Option<T> {
    fn as_text(&self) -> &str {
        self.as_ref().map_or("", T::as_ref)
    }
}

impl<T: AsRef<str>> sealed::TextValue<Option<()>> for &Option<T> {
    fn as_text(&self) -> &str {
        Option::as_ref(self).map_or("", T::as_ref)
    }
}

#[inline]
pub fn push_number(cells: &mut Cells, value: impl NumberValue) -> Result<(), CellError> {
    match sealed::NumberValue::to_f64(&value) {
        Ok(value) => cells.push(Cell::from_number(value)),
        Err(digits) => cells.push(Cell::Text(&digits)),
    }
}

pub fn push_text(cells: &mut Cells, text: &str) -> Result<(), CellError> {
    cells.push(Cell::from_text(text.trim()))
}

impl Table {
    /// Adds a column of numbers, in which `None` and NaN are missing values.
    ///
    /// # Errors
    ///
    /// The same as [`with_text`](Self::with_text).
    ///
    /// # Examples
    ///
    /// ```
    /// let visits: Vec<Option<u64>> = vec![Some(3), None];
    /// let table = newp::Table::new().with_numbers("visits", &visits)?.with_numbers("score", [0.5f32, 1.0])?;
    /// assert_eq!(table.numbers("visits")?, [Some(3.0), None]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn with_numbers(self, name: &str, cells: impl IntoIterator<Item: NumberValue>) -> Result<Self> {
        self.with_column(name, cells, push_number)
    }

    /// Adds a column of cells as a CSV file would have them: categories, free text, dates or numbers.
    /// `None` is a missing value.
    ///
    /// # Errors
    ///
    /// If the table has a column of that name, or a different number of rows.
    ///
    /// # Examples
    ///
    /// ```
    /// let table = newp::Table::new().with_text("plan", [Some("basic"), None])?;
    /// assert_eq!(table.text("plan")?, [Some("basic"), None]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn with_text<Form>(
        self,
        name: &str,
        cells: impl IntoIterator<Item: TextValue<Form>>,
    ) -> Result<Self> {
        self.with_column(name, cells, |cells, value| push_text(cells, sealed::TextValue::as_text(&value)))
    }

    fn with_column<T>(
        mut self,
        name: &str,
        values: impl IntoIterator<Item = T>,
        push: impl Fn(&mut Cells, T) -> Result<(), CellError>,
    ) -> Result<Self> {
        let name = name.trim().to_owned();
        if !self.name_index.get_exact(&name).is_empty() {
            return Err(TableError::DuplicateColumn { name }.into());
        }
        let mut cells = Cells::default();
        let pushed = values.into_iter().try_for_each(|value| push(&mut cells, value));
        let column = TableColumn::new(name.clone(), self.columns.len(), Arc::default(), cells);
        pushed.map_err(|cause| self.locate(&column)((column.cells.len(), cause)))?;
        if self.columns.is_empty() {
            self.lines = memory::try_collect("rows", (0..column.cells.len()).map(|row| row as u64 + 1))?;
            self.blank_columns.clear();
        }
        check_length("the column", column.cells.len(), self.rows())?;
        Arc::make_mut(&mut self.name_index).push(name);
        self.columns.push(column);
        Ok(self)
    }
}
