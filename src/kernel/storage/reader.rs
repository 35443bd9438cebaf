//! [`SampleReader`]: buffered access to the columns of a [`SampleMatrix`] as `f64`.

use std::ops::Range;

use super::samples::{Sample, SampleMatrix, Storage};
use super::selection::Selection;
use crate::kernel::simd::{LANES, TILE_SIZE, prefetch_line, prefetch_slice};
use crate::kernel::tuning::PREFETCH_DISTANCE;

/// Reads samples as `f64`. It copies them only if they must be converted or scaled.
pub struct SampleReader<'a> {
    pub matrix: SampleMatrix<'a>,
    /// All values, if they can be read without a copy.
    direct: Option<&'a [f64]>,
    /// The converted values of `buffered_columns`.
    buffer: Vec<f64>,
    buffered_columns: Range<usize>,
    /// The result of the last [`Self::gather_columns`] or [`Self::read_with_zeros`].
    scratch: Vec<f64>,
}

impl<'a> SampleMatrix<'a> {
    #[inline(always)]
    pub fn reader(self) -> SampleReader<'a> {
        let direct = match (self.storage, self.scaling) {
            (Storage::Slice(values), None) => Some(values),
            _ => None,
        };
        SampleReader { matrix: self, direct, buffer: Vec::new(), buffered_columns: 0..0, scratch: Vec::new() }
    }
}

impl SampleReader<'_> {
    #[inline(always)]
    pub fn read_sample(&mut self, column: usize) -> Sample<'_> {
        let Some(pattern) = self.matrix.scaled_pattern() else {
            return Sample::dense(self.read_dense(column));
        };
        let indices = &pattern.row_indices[self.matrix.value_range(column..column + 1)];
        Sample { indices: Some(indices), values: self.read_values(column..column + 1) }
    }

    /// Returns every input of one sample, including the implicit zeros of a sparse one.
    #[inline(always)]
    pub fn read_with_zeros(&mut self, column: usize) -> &[f64] {
        if self.matrix.is_sparse() { self.densify_column(column) } else { self.read_dense(column) }
    }

    fn densify_column(&mut self, column: usize) -> &[f64] {
        let mut values = std::mem::take(&mut self.scratch);
        values.clear();
        values.resize(self.matrix.input_count, 0.0);
        self.read_sample(column).entries().for_each(|(input, value)| values[input] = value);
        self.scratch = values;
        &self.scratch
    }

    /// Returns one sample of a dense matrix.
    #[inline(always)]
    pub(in crate::kernel) fn read_dense(&mut self, column: usize) -> &[f64] {
        let input_count = self.matrix.input_count;
        match self.direct {
            Some(values) => &values[column * input_count..][..input_count],
            None => &self.fill_buffer(column..column + 1)[..input_count],
        }
    }

    /// Returns the concatenated values of `columns`.
    #[inline(always)]
    pub fn read_values(&mut self, columns: Range<usize>) -> &[f64] {
        let range = self.matrix.value_range(columns.clone());
        match self.direct {
            Some(values) => &values[range],
            None => &self.fill_buffer(columns)[..range.len()],
        }
    }

    /// Returns `count` concatenated dense samples. If `columns` has fewer, its last sample is repeated.
    /// [`LANES`] arbitrary values follow, so that a vector can be loaded at any position.
    #[inline(always)]
    pub(in crate::kernel) fn read_concatenated(&mut self, columns: Selection, count: usize) -> &[f64] {
        let len = self.matrix.input_count * count + LANES;
        if let (Some(values), Some(start)) = (self.direct, columns.range_start())
            && let Some(block) = values[start * self.matrix.input_count..].get(..len)
            && columns.len == count
        {
            return block;
        }
        self.gather_columns(columns, count)
    }

    /// Returns a dense sample as whole vectors. The last vector is padded with arbitrary values.
    #[inline(always)]
    pub(in crate::kernel) fn read_padded(&mut self, column: usize) -> &[[f64; LANES]] {
        let start = column * self.matrix.input_count;
        let len = self.matrix.input_count.next_multiple_of(LANES);
        match self.direct.and_then(|values| values.get(start..start + len)) {
            Some(values) => values.as_chunks().0,
            None => self.fill_buffer(column..column + 1)[..len].as_chunks().0,
        }
    }

    /// The address to prefetch for a dense sample. If samples are converted, it is one that is already cached.
    #[inline(always)]
    pub(in crate::kernel) fn prefetch_address(&self, column: usize) -> *const f64 {
        self.direct_address(column).unwrap_or(self.buffer.as_ptr())
    }

    /// The address of a dense sample, if it is read without a copy. `column` may be out of range.
    #[inline(always)]
    pub(in crate::kernel) fn direct_address(&self, column: usize) -> Option<*const f64> {
        Some(self.direct?.as_ptr().wrapping_add(column * self.matrix.input_count))
    }

    /// Prefetches the [lookahead](Selection::lookahead) of shuffled `columns`.
    #[inline(always)]
    pub(in crate::kernel) fn prefetch_lookahead(&self, columns: Selection) {
        let input_count = self.matrix.input_count;
        match self.direct {
            Some(values) if input_count <= LANES && !self.matrix.is_sparse() => {
                for &column in columns.lookahead() {
                    prefetch_line(values.as_ptr().wrapping_add(column * input_count));
                    prefetch_line(values.as_ptr().wrapping_add(column * input_count + input_count - 1));
                }
            }
            _ => columns.lookahead().iter().for_each(
                #[inline(always)]
                |&column| self.prefetch_sample(column),
            ),
        }
    }

    #[inline(always)]
    fn prefetch_sample(&self, column: usize) {
        if let Storage::Bits { bits, .. } = self.matrix.storage {
            return prefetch_slice(bits.column(column));
        }
        let range = self.matrix.value_range(column..column + 1);
        self.matrix.scaled_pattern().inspect(|pattern| prefetch_slice(&pattern.row_indices[range.clone()]));
        self.direct.inspect(|values| prefetch_slice(&values[range]));
    }

    /// Prefetches a tile of short samples after `position` in `columns`, if they are consecutive.
    #[inline(always)]
    pub(in crate::kernel) fn prefetch_later_tile(&self, columns: Selection, position: usize) {
        if let Some(address) = columns.range_start().and_then(|start| self.direct_address(start + position)) {
            let mut address = address.wrapping_add(PREFETCH_DISTANCE);
            let end = address.wrapping_add(TILE_SIZE * self.matrix.input_count);
            while address < end {
                prefetch_line(address);
                address = address.wrapping_add(LANES);
            }
        }
    }

    /// The copying case of [`Self::read_concatenated`].
    #[inline(never)]
    fn gather_columns(&mut self, columns: Selection, count: usize) -> &[f64] {
        let input_count = self.matrix.input_count;
        let mut block = std::mem::take(&mut self.scratch);
        block.resize(input_count * count + LANES, 0.0);
        self.prefetch_lookahead(columns);
        match columns.range_start().filter(|_| columns.len == count) {
            Some(start) if self.matrix.block_size() <= 2 * count => {
                self.matrix.copy_columns(start..start + count, &mut block[..count * input_count]);
            }
            Some(start) => {
                block[..count * input_count].copy_from_slice(self.read_values(start..start + count))
            }
            // For short samples, this order is faster than one call of `memcpy` per sample.
            None if let Some(values) = self.direct
                && input_count <= LANES / 2
                && columns.len == count =>
            {
                for input in 0..input_count {
                    for position in 0..count {
                        block[position * input_count + input] =
                            values[columns.column(position) * input_count + input];
                    }
                }
            }
            None => {
                for (position, sample) in block.chunks_exact_mut(input_count).take(count).enumerate() {
                    sample.copy_from_slice(self.read_dense(columns.column_or_last(position)));
                }
            }
        }
        self.scratch = block;
        &self.scratch
    }

    /// Ensures that `buffer` holds `columns`. Returns the buffer from their first value, with at least
    /// [`LANES`] values after their last.
    #[inline(never)]
    fn fill_buffer(&mut self, columns: Range<usize>) -> &[f64] {
        if columns.start < self.buffered_columns.start || columns.end > self.buffered_columns.end {
            let is_sequential = columns.start == self.buffered_columns.end;
            let read_ahead_end = if is_sequential { columns.start + self.matrix.block_size() } else { 0 };
            self.buffered_columns =
                columns.start..read_ahead_end.clamp(columns.end, self.matrix.sample_count);
            let len = self.matrix.value_range(self.buffered_columns.clone()).len();
            self.buffer.resize(len + LANES, 0.0);
            self.matrix.copy_columns(self.buffered_columns.clone(), &mut self.buffer[..len]);
        }
        let offset = self.matrix.value_range(self.buffered_columns.start..columns.start).len();
        &self.buffer[offset..]
    }
}
