//! Loads the rows of a file into columns.
//!
//! Rows are read in batches, and each batch is converted one column at a time, which keeps branches predictable.
//! While the calling thread reads the next batch, a worker converts the previous one; then they share the rest of it.

use std::cell::LazyCell;
use std::io::Read;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, RwLock};

use super::cell::Cell;
use super::column::RowError;
use super::format::{Field, Record};
use super::parse::number::Literal;
use super::parse::text::has_graphic_ends;
use super::rows::Rows;
use super::storage::Cells;
use crate::error::{CellError, Result};
use crate::kernel::with_background_worker;
use crate::memory;

/// A batch has this many rows, which amortizes the cache misses of each column, unless its cell count would be outside
/// `BATCH_CELL_COUNTS` or its text would exceed `MAX_BATCH_BYTES`.
const BATCH_ROW_COUNT: usize = 512;
const BATCH_CELL_COUNTS: [usize; 2] = [1 << 15, 1 << 19];
const MAX_BATCH_BYTES: usize = 8 << 20;

/// In a wide table, a thread takes up to this many adjacent columns at a time, because they share cache lines.
const MAX_GROUP_SIZE: usize = 8;

/// A [`Field`] in a third of the space, because each is passed to another core.
#[derive(Clone, Copy, Default)]
struct PackedField {
    /// An offset in the batch's bytes, or the index of a field that is not packed.
    start: u32,
    length: u16,
    kind: FieldKind,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum FieldKind {
    #[default]
    Bare,
    Quoted,
    NotPacked,
}

#[derive(Default)]
struct Batch {
    /// The bytes of all rows, and the fields that cannot be packed.
    contents: Record,
    /// The selected fields, row by row.
    fields: Vec<PackedField>,
    /// The next column that no thread has started to convert.
    next_column: AtomicUsize,
}

/// A column's cells, and its first error. The alignment keeps two threads from writing to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct ColumnState {
    cells: Cells,
    error: Option<RowError>,
}

/// Reads at most `max_row_count` rows. Returns the selected columns, and the line of each row.
pub fn load_columns(rows: &mut Rows<impl Read>, max_row_count: usize) -> Result<(Vec<Cells>, Vec<u64>)> {
    let columns = Vec::from_fn(rows.selected.len(), |_| Mutex::new(ColumnState::default()));
    let batches: [RwLock<Batch>; 2] = Default::default();
    let mut lines = Vec::new();
    let mut fill = |index: usize| {
        batches[index].write().unwrap_or_else(PoisonError::into_inner).fill(rows, &mut lines, max_row_count)
    };
    let convert =
        |index: usize| batches[index].read().unwrap_or_else(PoisonError::into_inner).convert(&columns);

    let mut has_more = fill(0);
    let cycles = if matches!(has_more, Ok(true)) { usize::MAX / 2 } else { 0 };
    with_background_worker(cycles, convert, |worker| {
        let mut current = 0;
        let mut is_valid = true;
        while is_valid && matches!(has_more, Ok(true)) {
            let is_worker_part_valid = worker.run_concurrently(current, || {
                has_more = fill(1 - current);
                is_valid = convert(current);
            });
            is_valid &= is_worker_part_valid;
            current = 1 - current;
        }
        worker.run_concurrently(current, || _ = convert(current));
    });

    let columns: Vec<_> = columns
        .into_iter()
        .map(|column| column.into_inner().unwrap_or_else(PoisonError::into_inner))
        .collect();
    // An invalid cell is in an earlier row than an error in reading.
    let errors = columns
        .iter()
        .zip(&rows.selected)
        .filter_map(|(column, &position)| Some((column.error.as_ref()?, position)));
    if let Some(((row, cause), position)) = errors.min_by_key(|((row, _), position)| (*row, *position)) {
        return Err(rows.make_error(lines[*row], position, cause.clone()).into());
    }
    has_more?;
    Ok((columns.into_iter().map(|column| column.cells).collect(), lines))
}

impl Batch {
    /// Replaces the rows by the next ones, and adds their lines. Returns whether more rows may follow.
    fn fill(
        &mut self,
        rows: &mut Rows<impl Read>,
        lines: &mut Vec<u64>,
        max_row_count: usize,
    ) -> Result<bool> {
        let [min_cell_count, max_cell_count] = BATCH_CELL_COUNTS;
        let cell_count = (BATCH_ROW_COUNT * rows.selected.len()).clamp(min_cell_count, max_cell_count);
        *self.next_column.get_mut() = 0;
        self.contents.clear(0);
        self.fields.clear();
        while self.fields.len() < cell_count && self.contents.bytes.len() < MAX_BATCH_BYTES {
            if lines.len() == max_row_count || !rows.advance()? {
                return Ok(false);
            }
            rows.check_length()?;
            memory::try_reserve("rows", lines, 1)?;
            lines.push(rows.record.line);
            self.push_row(&rows.record, &rows.selected);
        }
        Ok(true)
    }

    fn push_row(&mut self, record: &Record, positions: &[usize]) {
        let Record { fields: other_fields, bytes, .. } = &mut self.contents;
        let offset = bytes.len();
        bytes.extend_from_slice(&record.bytes);
        let max_length = if u32::try_from(bytes.len()).is_ok() { 1 << u16::BITS } else { 0 };
        self.fields.extend(positions.iter().map(|&position| match record.fields.get(position) {
            Some(field @ (Field::Bare(range) | Field::Quoted(range)))
                if range.end - range.start < max_length =>
            {
                PackedField {
                    start: (offset + range.start) as u32,
                    length: (range.end - range.start) as u16,
                    kind: if matches!(field, Field::Bare(_)) { FieldKind::Bare } else { FieldKind::Quoted },
                }
            }
            Some(field) => {
                other_fields.push(field.with_offset(offset));
                PackedField { start: other_fields.len() as u32 - 1, length: 0, kind: FieldKind::NotPacked }
            }
            None => PackedField::default(),
        }));
    }

    /// Appends the rows to each column that no other thread has taken. Returns whether their cells are valid.
    fn convert(&self, columns: &[Mutex<ColumnState>]) -> bool {
        let utf8 = LazyCell::new(|| str::from_utf8(&self.contents.bytes).unwrap_or_default());
        let group_size = (columns.len() / 32).clamp(1, MAX_GROUP_SIZE);
        let get_fields = |index| self.fields.chunks_exact(columns.len()).map(move |row| row[index]);
        let mut is_valid = true;
        loop {
            let start = self.next_column.fetch_add(group_size, Ordering::Relaxed);
            let group = start..columns.len().min(start + group_size);
            if group.is_empty() {
                return is_valid;
            }
            for index in group {
                let ColumnState { cells, error } =
                    &mut *columns[index].lock().unwrap_or_else(PoisonError::into_inner);
                if let Err(cause) = self.convert_column(get_fields(index), &utf8, cells) {
                    error.get_or_insert((cells.len(), cause));
                    is_valid = false;
                }
            }
        }
    }

    /// `utf8` is the batch's bytes, or is empty if they are not valid. A literal and unpadded text have the same cell
    /// whether or not they are quoted. A field that is not packed has the length 0, so it is neither.
    #[inline(never)]
    fn convert_column(
        &self,
        fields: impl Iterator<Item = PackedField>,
        utf8: &str,
        cells: &mut Cells,
    ) -> Result<(), CellError> {
        for field in fields {
            let range = field.start as usize..field.start as usize + usize::from(field.length);
            let buffer = self.contents.bytes.get(range.start..).unwrap_or_default();
            if let Some(literal) = Literal::parse_prefix(buffer, field.length.into()) {
                cells.push(Cell::Literal(literal))?;
            } else if let Some(text) = utf8.get(range.clone()).filter(|text| has_graphic_ends(text)) {
                cells.push_text(text, buffer)?;
            } else {
                self.push_field(field.kind, range, cells)?;
            }
        }
        Ok(())
    }

    /// Appends a field of any kind. It is not inlined, which keeps the loop over the usual ones short.
    #[inline(never)]
    fn push_field(&self, kind: FieldKind, range: Range<usize>, cells: &mut Cells) -> Result<(), CellError> {
        let field = match kind {
            FieldKind::Bare => &Field::Bare(range),
            FieldKind::Quoted => &Field::Quoted(range),
            FieldKind::NotPacked => &self.contents.fields[range.start],
        };
        cells.push(self.contents.decode_field(field)?)
    }
}
