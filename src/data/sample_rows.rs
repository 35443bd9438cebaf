//! [`SampleRows`]: a view of data that has one sample in each row.

use std::ops::Range;

use super::argument::MatrixArgument;
use super::samples::{Element, sealed};
use crate::error::{Error, Result, check_not_empty};
use crate::kernel::{ConvertColumns, SampleMatrix, Storage, convert_slice};

/// A view of data with one sample in each row, as in ndarray and NumPy. It goes wherever a matrix does, as samples
/// or as targets, and is read in place.
///
/// Q rows of R values are the R × Q matrix that has those samples in its columns. Results and errors refer to that
/// matrix, so their column index is the index of the sample.
///
/// # Examples
///
/// ```
/// use newp::{Perceptron, SampleRows};
///
/// let rows = vec![vec![0.0, 0.0], vec![0.0, 1.0], vec![1.0, 0.0], vec![1.0, 1.0]];
/// let p = SampleRows::from_rows(&rows)?;
/// let t = SampleRows::new(&[0, 0, 0, 1], 1)?;
/// let mut net = Perceptron::from_data(&p, &t)?;
/// net.train(&p, &t)?;
/// assert_eq!(net.classify(&SampleRows::new(&[1.0, 1.0, /**/ 0.0, 1.0], 2)?)?, [1, 0]);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "ndarray", alias = "row_major")]
pub struct SampleRows<'a, T = f64, Row = Vec<T>> {
    input_count: usize,
    layout: Layout<'a, T, Row>,
}

#[derive(Clone, Debug)]
enum Layout<'a, T, Row> {
    Contiguous(&'a [T]),
    Nested(&'a [Row]),
}

impl<'a, T: Element> SampleRows<'a, T> {
    /// Views `values` as consecutive samples of `input_count` values each.
    ///
    /// # Errors
    ///
    /// If `input_count` is 0, or does not divide the length of `values`.
    pub fn new(values: &'a [T], input_count: usize) -> Result<Self> {
        check_not_empty("inputs", input_count)?;
        if !values.len().is_multiple_of(input_count) {
            return Err(Error::IncompleteRow { value_count: values.len(), input_count });
        }
        Ok(Self { input_count, layout: Layout::Contiguous(values) })
    }
}

impl<'a, T: Element, Row: AsRef<[T]> + Sync> SampleRows<'a, T, Row> {
    /// Views each of `rows` as a sample. A row is a `Vec`, an array or a slice.
    ///
    /// # Errors
    ///
    /// If there are no rows, or the rows are empty or differ in length.
    pub fn from_rows(rows: &'a [Row]) -> Result<Self> {
        check_not_empty("samples", rows.len())?;
        let input_count = rows[0].as_ref().len();
        if let Some(row) = rows.iter().position(|row| row.as_ref().len() != input_count) {
            return Err(Error::RowLengthMismatch {
                row,
                expected: input_count,
                actual: rows[row].as_ref().len(),
            });
        }
        check_not_empty("inputs", input_count)?;
        Ok(Self { input_count, layout: Layout::Nested(rows) })
    }
}

impl<T: Element, Row: AsRef<[T]> + Sync> ConvertColumns for SampleRows<'_, T, Row> {
    fn convert_columns(&self, columns: Range<usize>, output: &mut [f64]) {
        match self.layout {
            Layout::Contiguous(values) => convert_slice(&values[columns.start * self.input_count..], output),
            Layout::Nested(rows) => {
                for (row, output) in rows[columns].iter().zip(output.chunks_mut(self.input_count)) {
                    convert_slice(row.as_ref(), output);
                }
            }
        }
    }
}

impl<T: Element, Row: AsRef<[T]> + Sync> sealed::Samples for SampleRows<'_, T, Row> {
    fn as_argument(&self, name: &'static str) -> MatrixArgument<'_> {
        let (sample_count, direct_values) = match self.layout {
            Layout::Contiguous(values) => (values.len() / self.input_count, T::downcast_slice(values)),
            Layout::Nested(rows) => (rows.len(), None),
        };
        let storage = direct_values.map_or(Storage::Convertible(self), Storage::Slice);
        MatrixArgument::new(name, SampleMatrix::dense(self.input_count, sample_count, storage))
    }
}
