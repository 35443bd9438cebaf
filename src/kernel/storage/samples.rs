//! Borrowed views of one sample and of a matrix of samples.

use std::ops::Range;

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::bits::{BitMatrix, WORD_BITS, Word};
use super::convert::ConvertColumns;
use super::scaling::Scaling;
use super::selection::Selection;
use crate::kernel::simd::{LANES, detect_level};
use crate::kernel::tuning::{SampleFormat, Workload, compute_block_size, compute_row_major_block_size};

/// A number that converts to `f64` exactly.
pub trait Value: Copy + Into<f64> {}

impl<T: Copy + Into<f64>> Value for T {}

/// One dense or sparse sample.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a, T = f64> {
    /// For a sparse sample, the input index of each value, in ascending order.
    pub indices: Option<&'a [usize]>,
    pub values: &'a [T],
}

impl<'a, T: Value> Sample<'a, T> {
    #[inline(always)]
    pub fn dense(values: &'a [T]) -> Self {
        Self { indices: None, values }
    }

    /// The stored values as (input index, value) pairs, in input order.
    #[inline(always)]
    pub fn entries(self) -> impl Iterator<Item = (usize, f64)> + Clone + 'a {
        let get_input = move |position: usize| self.indices.map_or(position, |indices| indices[position]);
        self.values.iter().enumerate().map(move |(position, &value)| (get_input(position), value.into()))
    }

    #[inline(always)]
    pub fn is_finite(self) -> bool {
        // A loop without an early exit is auto-vectorized.
        self.values.iter().fold(true, |all, &value| all & value.into().is_finite())
    }
}

/// The source of the stored values of a [`SampleMatrix`].
#[derive(Clone, Copy)]
pub enum Storage<'a> {
    /// Column-major `f64` values, which are read without a copy.
    Slice(&'a [f64]),
    /// Any other element type or layout.
    Convertible(&'a dyn ConvertColumns),
    /// A set bit means 1, and a clear bit means `low`.
    Bits { bits: &'a BitMatrix, low: f64 },
}

/// The structure of a compressed sparse column (CSC) matrix.
#[derive(Clone, Copy)]
pub struct SparsityPattern<'a> {
    pub column_offsets: &'a [usize],
    pub row_indices: &'a [usize],
}

/// A matrix with one sample per column.
#[derive(Clone, Copy)]
pub struct SampleMatrix<'a> {
    pub input_count: usize,
    pub sample_count: usize,
    pub storage: Storage<'a>,
    /// `None` for a dense matrix.
    pub pattern: Option<SparsityPattern<'a>>,
    /// Applied to each sample when it is read.
    pub scaling: Option<&'a Scaling>,
}

impl<'a> SampleMatrix<'a> {
    #[inline]
    pub fn dense(input_count: usize, sample_count: usize, storage: Storage<'a>) -> Self {
        Self { input_count, sample_count, storage, pattern: None, scaling: None }
    }

    #[inline]
    pub fn sparse(input_count: usize, pattern: SparsityPattern<'a>, storage: Storage<'a>) -> Self {
        Self { pattern: Some(pattern), ..Self::dense(input_count, pattern.column_offsets.len() - 1, storage) }
    }

    /// Views threshold outputs as samples. A clear bit means `low`.
    pub fn from_bits(bits: &'a BitMatrix, low: f64) -> Self {
        let (input_count, sample_count) = bits.shape();
        Self::dense(input_count, sample_count, Storage::Bits { bits, low })
    }

    pub fn with_scaling(self, scaling: Option<&'a Scaling>) -> Self {
        Self { scaling, ..self }
    }

    pub fn shape(&self) -> (usize, usize) {
        (self.input_count, self.sample_count)
    }

    #[inline]
    pub fn select_all(&self) -> Selection<'static> {
        Selection::from_range(0..self.sample_count)
    }

    /// The sparsity pattern after scaling. A scaling that maps zero to nonzero makes the samples dense.
    #[inline(always)]
    pub(in crate::kernel) fn scaled_pattern(&self) -> Option<SparsityPattern<'a>> {
        self.pattern.filter(|_| self.scaling.is_none_or(Scaling::preserves_zeros))
    }

    /// Whether the samples are sparse after scaling.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        self.scaled_pattern().is_some()
    }

    pub(in crate::kernel) fn is_row_major(&self) -> bool {
        matches!(self.storage, Storage::Convertible(source) if source.is_row_major())
    }

    /// The number of values after scaling, without implicit zeros.
    #[inline]
    pub fn value_count(&self) -> usize {
        match self.scaled_pattern() {
            Some(pattern) => pattern.column_offsets[self.sample_count],
            None => self.input_count.saturating_mul(self.sample_count),
        }
    }

    #[inline]
    pub(in crate::kernel) fn to_workload(self, neuron_count: usize) -> Workload {
        let format = match self.storage {
            Storage::Bits { .. } => SampleFormat::Bits,
            _ if self.is_sparse() => SampleFormat::Sparse,
            _ => SampleFormat::Dense,
        };
        let Self { input_count, sample_count, .. } = self;
        Workload { format, input_count, sample_count, value_count: self.value_count(), neuron_count }
    }

    /// The range that the values of `columns` occupy among all values after scaling.
    #[inline(always)]
    pub fn value_range(&self, columns: Range<usize>) -> Range<usize> {
        match self.scaled_pattern() {
            Some(pattern) => pattern.column_offsets[columns.start]..pattern.column_offsets[columns.end],
            None => columns.start * self.input_count..columns.end * self.input_count,
        }
    }

    /// The number of columns to convert at once.
    pub(in crate::kernel) fn block_size(&self) -> usize {
        if self.is_row_major() {
            compute_row_major_block_size(self.input_count)
        } else {
            compute_block_size(self.input_count)
        }
    }

    /// Writes the scaled values of `columns` to `output`, which has the length of their [`Self::value_range`].
    pub(in crate::kernel) fn copy_columns(&self, columns: Range<usize>, output: &mut [f64]) {
        match self.pattern {
            Some(pattern) if !self.is_sparse() => self.densify_columns(pattern, columns.clone(), output),
            _ => self.copy_unscaled(columns.clone(), output),
        }
        let Some(functions) = self.scaling.map(Scaling::functions) else { return };
        if let Some(pattern) = self.scaled_pattern() {
            for (value, &input) in output.iter_mut().zip(&pattern.row_indices[self.value_range(columns)]) {
                *value = functions[input].apply(*value);
            }
            return;
        }
        for sample in output.chunks_mut(self.input_count) {
            sample.iter_mut().zip(functions).for_each(|(value, function)| *value = function.apply(*value));
        }
    }

    fn copy_unscaled(&self, columns: Range<usize>, output: &mut [f64]) {
        match self.storage {
            Storage::Slice(values) => {
                output.copy_from_slice(&values[self.with_scaling(None).value_range(columns)])
            }
            Storage::Convertible(source) => source.convert_columns(columns, output),
            Storage::Bits { bits, low } => {
                for (column, sample) in columns.zip(output.chunks_mut(self.input_count)) {
                    dispatch!(detect_level(), simd => unpack_bits(simd, bits.column(column), low, sample));
                }
            }
        }
    }

    /// Writes the unscaled values of sparse `columns`, including their zeros.
    fn densify_columns(&self, pattern: SparsityPattern, columns: Range<usize>, output: &mut [f64]) {
        let mut values = Vec::new();
        output.fill(0.0);
        for (column, sample) in columns.zip(output.chunks_mut(self.input_count)) {
            let indices =
                &pattern.row_indices[pattern.column_offsets[column]..pattern.column_offsets[column + 1]];
            values.resize(indices.len(), 0.0);
            self.copy_unscaled(column..column + 1, &mut values);
            indices.iter().zip(&values).for_each(|(&input, &value)| sample[input] = value);
        }
    }
}

/// Writes 1 for each set bit and `low` for each clear bit.
#[inline(always)]
fn unpack_bits<S: Simd>(simd: S, words: &[Word], low: f64, output: &mut [f64]) {
    let (chunks, remainder) = output.as_chunks_mut::<WORD_BITS>();
    for (chunk, word) in chunks.iter_mut().zip(words) {
        for (values, byte) in chunk.as_chunks_mut::<LANES>().0.iter_mut().zip(word.to_le_bytes()) {
            let is_set = mask64x8::from_bitmask(simd, byte.into());
            is_set.select(f64x8::splat(simd, 1.0), f64x8::splat(simd, low)).store_array(values);
        }
    }
    for (bit, value) in remainder.iter_mut().enumerate() {
        *value = [low, 1.0][(words[chunks.len()] >> bit & 1) as usize];
    }
}
