//! [`Selection`]: an ordered subset of the columns of a matrix.

use std::ops::Range;

/// A range of columns, or a slice of a list of column indices.
#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    /// The whole list, so that [`Self::lookahead`] can read past this slice. `None` for a range.
    indices: Option<&'a [usize]>,
    /// The first position in `indices`, or the first column of the range.
    start: usize,
    pub len: usize,
}

impl<'a> Selection<'a> {
    #[inline]
    pub fn from_range(columns: Range<usize>) -> Self {
        Self { indices: None, start: columns.start, len: columns.len() }
    }

    pub fn from_indices(columns: &'a [usize]) -> Self {
        Self { indices: Some(columns), start: 0, len: columns.len() }
    }

    /// The column index at `position` in the selection.
    #[inline(always)]
    pub fn column(self, position: usize) -> usize {
        self.indices.map_or(self.start + position, |indices| indices[self.start + position])
    }

    /// Like [`Self::column`], but a position past the end gives the last column. This pads a partial tile.
    #[inline(always)]
    pub(in crate::kernel) fn column_or_last(self, position: usize) -> usize {
        self.column(position.min(self.len - 1))
    }

    /// Selects up to `max_len` columns, starting at `position`.
    #[inline(always)]
    pub fn slice(self, position: usize, max_len: usize) -> Self {
        Self { start: self.start + position, len: max_len.min(self.len.saturating_sub(position)), ..self }
    }

    /// The first column, if the selection is a range.
    #[inline(always)]
    pub(in crate::kernel) fn range_start(self) -> Option<usize> {
        self.indices.is_none().then_some(self.start)
    }

    /// The columns to prefetch: a later slice of the list, with the same length. It is empty for a
    /// range, which the hardware prefetcher handles.
    #[inline(always)]
    pub(in crate::kernel) fn lookahead(self) -> &'a [usize] {
        const MIN_DISTANCE: usize = 8;
        let start = self.start + (2 * self.len).max(MIN_DISTANCE);
        self.indices.and_then(|indices| indices.get(start..start + self.len)).unwrap_or_default()
    }
}
