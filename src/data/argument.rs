//! Validation of the matrices and single samples that a caller passes.

use std::fmt;

use nalgebra::{DMatrix, DMatrixView, Dyn, U1};

use crate::error::{Error, Result, check_length};
use crate::kernel::{Sample, SampleMatrix, Storage, Value, Weights, vectorize};
use crate::memory::try_zero_matrix;

pub type StridedView<'a, T> = DMatrixView<'a, T, Dyn, Dyn>;

/// A borrowed matrix argument, with the name that error messages use for it.
pub struct MatrixArgument<'a> {
    pub(crate) name: &'static str,
    matrix: SampleMatrix<'a>,
    /// The same matrix, if it is contiguous `f64`. nalgebra lends the slice only for the lifetime of the view.
    contiguous: Option<StridedView<'a, f64>>,
}

impl fmt::Debug for MatrixArgument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({} × {})", self.name, self.row_count(), self.column_count())
    }
}

impl<'a> MatrixArgument<'a> {
    pub(crate) fn new(name: &'static str, matrix: SampleMatrix<'a>) -> Self {
        Self { name, matrix, contiguous: None }
    }

    pub(super) fn with_contiguous_view(self, view: StridedView<'a, f64>) -> Self {
        Self { contiguous: Some(view), ..self }
    }

    pub(crate) fn shape(&self) -> (usize, usize) {
        self.matrix.shape()
    }

    pub(crate) fn row_count(&self) -> usize {
        self.matrix.input_count
    }

    pub(crate) fn column_count(&self) -> usize {
        self.matrix.sample_count
    }

    /// The kernel's view of the matrix.
    pub(crate) fn matrix(&self) -> SampleMatrix<'_> {
        let Some(view) = &self.contiguous else { return self.matrix };
        let values =
            view.as_view::<Dyn, Dyn, U1, Dyn>().reshape_generic(Dyn(view.len()), U1).data.into_slice();
        SampleMatrix { storage: Storage::Slice(values), ..self.matrix }
    }

    /// Checks that the matrix has one row per input of a model.
    pub(crate) fn check_input_count(&self, input_count: usize) -> Result<()> {
        if self.row_count() != input_count {
            return Err(Error::InputCountMismatch { argument: self.name, shape: self.shape(), input_count });
        }
        Ok(())
    }

    /// Calls `visit` with each column, and fails at the first value that is not finite.
    pub(crate) fn for_each_finite(&self, mut visit: impl FnMut(usize, Sample)) -> Result<()> {
        match self.row_count() {
            0 => return Ok(()),
            // No layer has this many inputs or neurons, and the reader might have to copy a column.
            count if count > Weights::MAX_PARAMETER_COUNT => {
                return Err(Error::TooLarge { name: "values", shape: self.shape() });
            }
            _ => {}
        }
        let mut reader = self.matrix().reader();
        vectorize(
            #[inline(always)]
            || {
                for column in 0..self.column_count() {
                    let sample = reader.read_sample(column);
                    check_finite(self.name, column, sample)?;
                    visit(column, sample);
                }
                Ok(())
            },
        )
    }

    pub(crate) fn check_finite(&self) -> Result<()> {
        self.for_each_finite(|_, _| ())
    }

    /// Copies the matrix to dense `f64` storage, and checks that it is finite.
    pub(crate) fn to_dense(&self) -> Result<DMatrix<f64>> {
        let mut matrix = try_zero_matrix("values", self.row_count(), self.column_count())?;
        self.for_each_finite(|column, sample| {
            sample.entries().for_each(|(row, value)| matrix[(row, column)] = value)
        })?;
        Ok(matrix)
    }

    /// Replaces a kernel `overflow` by [`Error::NotFinite`] if this matrix caused it. The kernel reports both
    /// causes as overflow, which saves a validation pass over valid input.
    #[cold]
    pub(crate) fn diagnose_overflow(&self, overflow: impl Into<Error>) -> Error {
        self.check_finite().err().unwrap_or(overflow.into())
    }
}

/// Checks the length of the dense sample `x`, or the indices of the sparse sample `x`.
#[inline]
pub fn check_sample_shape<T>(x: Sample<T>, input_count: usize) -> Result<()> {
    let Some(indices) = x.indices else { return check_length("x", x.values.len(), input_count) };
    check_length("x.values", x.values.len(), indices.len())?;
    let mut min_index = 0;
    for (position, &index) in indices.iter().enumerate() {
        if !(min_index..input_count).contains(&index) {
            return Err(if index < input_count {
                Error::IndicesNotAscending { position, index }
            } else {
                Error::IndexOutOfRange { name: "input", index, count: input_count }
            });
        }
        min_index = index + 1;
    }
    Ok(())
}

/// Like [`MatrixArgument::diagnose_overflow`], for the single sample `x`.
#[cold]
pub fn diagnose_sample_overflow<T: Value>(x: Sample<T>) -> Error {
    check_finite("x", 0, x).err().unwrap_or(Error::Overflow { column: None })
}

/// Checks that `sample`, which is `column` of `argument`, is finite.
#[inline(always)]
pub fn check_finite<T: Value>(argument: &'static str, column: usize, sample: Sample<T>) -> Result<()> {
    if sample.is_finite() {
        return Ok(());
    }
    let first_invalid = sample.entries().find(|(_, value)| !value.is_finite());
    first_invalid.map_or(Ok(()), |(row, value)| Err(Error::NotFinite { argument, row, column, value }))
}
