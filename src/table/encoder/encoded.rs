//! The inputs of a table's rows, stored column by column.

use std::ops::Range;

use nalgebra::DMatrix;

use super::numeric::NumericInputs;
use crate::data::argument::MatrixArgument;
use crate::data::csc::CscSamples;
use crate::data::samples::sealed;
use crate::error::Result;
use crate::kernel::{ConvertColumns, InputSource, SampleMatrix, Selection, Storage};
use crate::memory;

/// The inputs of each distinct value of a column.
#[derive(Default)]
pub struct CodedInputs {
    /// The index of each row's distinct value.
    pub codes: Vec<u32>,
    entries: Vec<(usize, f64)>,
    /// Where the entries of each value end.
    ends: Vec<usize>,
}

impl CodedInputs {
    /// Reserves `entry_count` inputs for each of `value_count` values.
    pub fn try_with_capacity(codes: Vec<u32>, value_count: usize, entry_count: usize) -> Result<Self> {
        let mut entries = Vec::new();
        memory::try_reserve("inputs", &mut entries, value_count.saturating_mul(entry_count))?;
        Ok(Self { codes, entries, ends: Vec::new() })
    }

    pub fn value_count(&self) -> usize {
        self.ends.len()
    }

    /// Adds a value, whose inputs `write` appends.
    pub fn push_value(&mut self, write: impl FnOnce(&mut Vec<(usize, f64)>)) {
        write(&mut self.entries);
        self.ends.push(self.entries.len());
    }

    #[inline]
    pub fn get(&self, code: u32) -> &[(usize, f64)] {
        let code = code as usize;
        &self.entries[code.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[code]]
    }
}

/// The inputs of one column, for every row of a table.
pub enum EncodedColumn {
    Numeric(NumericInputs),
    Coded(CodedInputs),
}

impl EncodedColumn {
    /// Calls `add` with each input of `row` and its value, in ascending order. Other inputs are 0.
    #[inline(always)]
    pub fn for_each(&self, row: usize, mut add: impl FnMut(usize, f64)) {
        match self {
            Self::Numeric(inputs) => inputs.for_each(row, add),
            Self::Coded(inputs) => {
                inputs.get(inputs.codes[row]).iter().for_each(|&(input, value)| add(input, value))
            }
        }
    }
}

/// A dense matrix with a sample for each row. It is converted a few samples at a time, when it is read.
pub struct EncodedTable {
    pub row_count: usize,
    pub input_count: usize,
    /// The inputs of each column, with the index of the first.
    pub columns: Vec<(usize, EncodedColumn)>,
}

impl EncodedTable {
    pub fn new(row_count: usize) -> Self {
        Self { row_count, input_count: 0, columns: Vec::new() }
    }

    /// Creates a table of one row, from its inputs in ascending order and their values.
    pub fn from_row(entries: Vec<(usize, f64)>, input_count: usize) -> Self {
        let inputs = CodedInputs { codes: vec![0], ends: vec![entries.len()], entries };
        Self { row_count: 1, input_count, columns: vec![(0, EncodedColumn::Coded(inputs))] }
    }

    pub fn push_column(&mut self, column: EncodedColumn, input_count: usize) {
        self.columns.push((self.input_count, column));
        self.input_count += input_count;
    }

    /// Calls `write(position in rows, input, value)` for the inputs of `rows` that may not be 0.
    #[inline(always)]
    pub fn visit_inputs(&self, rows: Selection, mut write: impl FnMut(usize, usize, f64)) {
        for (first_input, column) in &self.columns {
            for position in 0..rows.len {
                column.for_each(rows.column(position), |input, value| {
                    write(position, first_input + input, value)
                });
            }
        }
    }

    /// Returns a dense copy, whose samples are contiguous.
    pub fn to_dense(&self) -> Result<DMatrix<f64>> {
        let mut p = memory::try_zero_matrix("values", self.input_count, self.row_count)?;
        self.convert_columns(0..self.row_count, p.as_mut_slice());
        Ok(p)
    }

    /// Returns a sparse copy, which suits the terms of a text.
    pub fn to_sparse(&self) -> Result<CscSamples> {
        let mut samples = CscSamples::new(self.input_count);
        let mut entries = Vec::new();
        for row in 0..self.row_count {
            self.visit_inputs(Selection::from_range(row..row + 1), |_, input, value| {
                entries.push((input, value))
            });
            samples.push(&entries)?;
            entries.clear();
        }
        Ok(samples)
    }
}

impl ConvertColumns for EncodedTable {
    fn convert_columns(&self, rows: Range<usize>, output: &mut [f64]) {
        output.fill(0.0);
        self.visit_inputs(Selection::from_range(rows), |position, input, value| {
            output[position * self.input_count + input] = value
        });
    }
}

impl InputSource for EncodedTable {
    fn write_block(&self, rows: Selection, lane_count: usize, block: &mut [f64]) {
        self.visit_inputs(rows, |position, input, value| block[input * lane_count + position] = value);
    }
}

impl sealed::Samples for EncodedTable {
    fn as_argument(&self, name: &'static str) -> MatrixArgument<'_> {
        MatrixArgument::new(
            name,
            SampleMatrix::dense(self.input_count, self.row_count, Storage::Convertible(self)),
        )
    }
}
