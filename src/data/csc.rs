//! [`CscSamples`]: a sparse matrix that the crate builds one sample at a time.

use super::argument::MatrixArgument;
use super::samples::sealed;
use crate::error::Result;
use crate::kernel::{SampleMatrix, SparsityPattern, Storage};
use crate::memory;

/// Samples in compressed sparse column format.
pub struct CscSamples {
    input_count: usize,
    column_offsets: Vec<usize>,
    row_indices: Vec<usize>,
    values: Vec<f64>,
}

impl CscSamples {
    pub fn new(input_count: usize) -> Self {
        Self { input_count, column_offsets: vec![0], row_indices: Vec::new(), values: Vec::new() }
    }

    /// Appends a sample, given as (input index, value) pairs in ascending input order.
    pub fn push(&mut self, entries: &[(usize, f64)]) -> Result<()> {
        memory::try_reserve("values", &mut self.row_indices, entries.len())?;
        memory::try_reserve("values", &mut self.values, entries.len())?;
        memory::try_reserve("samples", &mut self.column_offsets, 1)?;
        self.row_indices.extend(entries.iter().map(|&(input, _)| input));
        self.values.extend(entries.iter().map(|&(_, value)| value));
        self.column_offsets.push(self.row_indices.len());
        Ok(())
    }
}

impl sealed::Samples for CscSamples {
    fn as_argument(&self, name: &'static str) -> MatrixArgument<'_> {
        let pattern =
            SparsityPattern { column_offsets: &self.column_offsets, row_indices: &self.row_indices };
        MatrixArgument::new(
            name,
            SampleMatrix::sparse(self.input_count, pattern, Storage::Slice(&self.values)),
        )
    }
}
