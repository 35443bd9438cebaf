//! Keeps the decimal mark and the date order of a column the same in every chunk of a file.
//!
//! A column is parsed by what its own cells show, so two chunks could read `1,234` or `01/02/2024` differently.
//! The notation of the earlier chunks decides such cells, and a chunk that contradicts it is an error.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::error::{CellError, Result};
use crate::table::column::TableColumn;
use crate::table::frame::Table;
use crate::table::parse::date::DateOrder;
use crate::table::parse::number::Mark;
use crate::table::values::{ColumnParser, DateScan, NumberScan};

/// The notations so far, by the position of the column.
#[derive(Clone, Debug, Default)]
pub struct Notations {
    decimal_marks: HashMap<usize, Mark>,
    date_orders: HashMap<usize, DateOrder>,
    is_mark_used: [bool; 2],
}

impl Notations {
    /// Gives the columns of `chunk` the decimal marks of the earlier chunks.
    pub fn apply_decimal_marks(&mut self, chunk: &mut Table) {
        for column in &mut chunk.columns {
            let marks = &mut Arc::make_mut(&mut column.options).marks;
            self.is_mark_used = [0, 1].map(|mark| self.is_mark_used[mark] || marks.is_used[mark]);
            marks.is_used = self.is_mark_used;
            marks.specified = self.decimal_marks.get(&column.position).copied().or(marks.specified);
        }
    }

    /// Records the decimal mark of `column`. Other errors in it are left to the call that converts its values.
    pub fn record_decimal_mark(
        &mut self,
        chunk: &Table,
        column: &TableColumn,
        saved: Option<&ColumnParser>,
    ) -> Result<()> {
        // Most chunks have no cell that could contradict the recorded mark, and need not be parsed twice.
        if let Some(mark) = self.decimal_marks.get(&column.position)
            && !column.cells.uses_decimal_mark(mark.opposite())
            && !column.cells.strings().iter().any(|text| text.contains(|c: char| c.is_numeric()))
        {
            return Ok(());
        }
        let format = NumberScan::new(column, saved).finish(column, saved).ok();
        record(&mut self.decimal_marks, format.and_then(|(_, format)| format.decimal_mark), chunk, column)
    }

    /// Records the date order of `column`, and returns the one to parse it with.
    pub fn record_date_order(
        &mut self,
        chunk: &Table,
        column: &TableColumn,
        saved: &ColumnParser,
    ) -> Result<Option<DateOrder>> {
        let order = DateScan::new(column, Some(saved)).finish(column, Some(saved)).ok();
        record(&mut self.date_orders, order.and_then(|(_, order)| order), chunk, column)?;
        Ok(self.date_orders.get(&column.position).copied().or(saved.date_order))
    }
}

fn record<T: Copy + PartialEq>(
    notations: &mut HashMap<usize, T>,
    notation: Option<T>,
    chunk: &Table,
    column: &TableColumn,
) -> Result<()> {
    if notation.is_some_and(|notation| *notations.entry(column.position).or_insert(notation) != notation) {
        return Err(chunk.locate(column)((0, CellError::ChangedNotation)).into());
    }
    Ok(())
}
