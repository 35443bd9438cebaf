//! The public traits for matrices and single samples, and their conversion to the kernel's views.

use std::ops::Range;

use nalgebra::{Dim, Dyn, Matrix, RawStorage};

use super::argument::{MatrixArgument, StridedView};
use crate::kernel::{ConvertColumns, Sample, SampleMatrix, Storage, convert_matrix};

/// A number that converts to `f64` exactly: `f64`, `f32`, integers of up to 32 bits, and `bool`.
pub trait Element: nalgebra::Scalar + Copy + Into<f64> + Send + Sync + sealed::Element {}

/// A matrix that is read in place: any nalgebra matrix or view of [`Element`]s, with any strides. With the
/// `sparse` feature, a `CscMatrix` of them is one too. For data with one sample in each row, use
/// [`SampleRows`](crate::SampleRows).
///
/// # Examples
///
/// A buffer of concatenated samples can be viewed without a copy:
///
/// ```
/// use newp::nalgebra::DMatrixView;
///
/// let pixels: Vec<u8> = vec![0, 9, 200, /**/ 255, 3, 17];
/// let p = DMatrixView::from_slice(&pixels, 3, 2);
/// assert_eq!(newp::minmax(&p)?, [[0.0, 255.0], [3.0, 9.0], [17.0, 200.0]]);
/// # Ok::<(), newp::Error>(())
/// ```
pub trait Samples: sealed::Samples {}

impl<M: sealed::Samples> Samples for M {}

/// One sample that is read in place. A dense sample is a reference to its R values, such as `&[f64]`,
/// `&[u8; 64]` or `&Vec<f32>`. A sparse sample is a pair of references: to its indices and to its values.
///
/// The indices count from 0 and must be strictly ascending. Both forms give the same bits.
///
/// # Examples
///
/// ```
/// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]; 5], 3)?;
/// net.init(newp::init::rands, newp::init::rands, &mut newp::rng(0))?;
/// assert_eq!(net.classify_one((&[1, 4], &[0.5, 2.0]))?, net.classify_one(&[0.0, 0.5, 0.0, 0.0, 2.0])?);
/// # Ok::<(), newp::Error>(())
/// ```
pub trait OneSample<T>: sealed::OneSample<T> {}

impl<T, X: sealed::OneSample<T>> OneSample<T> for X {}

pub(crate) mod sealed {
    use super::{MatrixArgument, Sample, StridedView};

    /// The methods return `Some` only for `f64`, which is read without conversion.
    pub trait Element: Sized {
        fn downcast_slice(_: &[Self]) -> Option<&[f64]> {
            None
        }

        fn downcast_view(_: StridedView<Self>) -> Option<StridedView<f64>> {
            None
        }
    }

    pub trait OneSample<T> {
        fn as_sample(&self) -> Sample<'_, T>;
    }

    pub trait Samples {
        /// Borrows the matrix as the argument that error messages call `name`.
        fn as_argument(&self, name: &'static str) -> MatrixArgument<'_>;
    }
}

impl<T, V: AsRef<[T]> + ?Sized> sealed::OneSample<T> for &V {
    #[inline(always)]
    fn as_sample(&self) -> Sample<'_, T> {
        Sample { indices: None, values: (**self).as_ref() }
    }
}

impl<T, V: AsRef<[T]> + ?Sized> sealed::OneSample<T> for &mut V {
    #[inline(always)]
    fn as_sample(&self) -> Sample<'_, T> {
        Sample { indices: None, values: (**self).as_ref() }
    }
}

impl<T, I: AsRef<[usize]> + ?Sized, V: AsRef<[T]> + ?Sized> sealed::OneSample<T> for (&I, &V) {
    #[inline(always)]
    fn as_sample(&self) -> Sample<'_, T> {
        Sample { indices: Some(self.0.as_ref()), values: self.1.as_ref() }
    }
}

impl Element for f64 {}

impl sealed::Element for f64 {
    fn downcast_slice(values: &[f64]) -> Option<&[f64]> {
        Some(values)
    }

    fn downcast_view(view: StridedView<f64>) -> Option<StridedView<f64>> {
        Some(view)
    }
}

macro_rules! impl_element {
    ($($element:ty),*) => {$(
        impl Element for $element {}
        impl sealed::Element for $element {}
    )*};
}
impl_element!(f32, i32, u32, i16, u16, i8, u8, bool);

fn view_columns<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C>>(
    matrix: &Matrix<T, R, C, S>,
    columns: Range<usize>,
) -> StridedView<'_, T> {
    matrix.generic_view_with_steps((0, columns.start), (Dyn(matrix.nrows()), Dyn(columns.len())), (0, 0))
}

impl<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C> + Sync> ConvertColumns for Matrix<T, R, C, S> {
    fn convert_columns(&self, columns: Range<usize>, output: &mut [f64]) {
        if !output.is_empty() {
            convert_matrix(view_columns(self, columns), output);
        }
    }

    fn is_row_major(&self) -> bool {
        self.strides().0 > self.strides().1
    }
}

impl<T: Element, R: Dim, C: Dim, S: RawStorage<T, R, C> + Sync> sealed::Samples for Matrix<T, R, C, S> {
    fn as_argument(&self, name: &'static str) -> MatrixArgument<'_> {
        let (row_count, column_count) = self.shape();
        let is_contiguous = self.strides() == (1, row_count) && !self.is_empty();
        let argument = MatrixArgument::new(
            name,
            SampleMatrix::dense(row_count, column_count, Storage::Convertible(self)),
        );
        match is_contiguous.then(|| T::downcast_view(view_columns(self, 0..column_count))).flatten() {
            Some(view) => argument.with_contiguous_view(view),
            None => argument,
        }
    }
}

#[cfg(feature = "sparse")]
mod sparse {
    use nalgebra_sparse::CscMatrix;

    use super::{ConvertColumns, Element, MatrixArgument, Range, SampleMatrix, Storage, sealed};
    use crate::kernel::{SparsityPattern, convert_slice};

    impl<T: Element> ConvertColumns for CscMatrix<T> {
        fn convert_columns(&self, columns: Range<usize>, output: &mut [f64]) {
            convert_slice(&self.values()[self.col_offsets()[columns.start]..], output);
        }
    }

    impl<T: Element> sealed::Samples for CscMatrix<T> {
        fn as_argument(&self, name: &'static str) -> MatrixArgument<'_> {
            let storage = T::downcast_slice(self.values()).map_or(Storage::Convertible(self), Storage::Slice);
            let pattern =
                SparsityPattern { column_offsets: self.col_offsets(), row_indices: self.row_indices() };
            MatrixArgument::new(name, SampleMatrix::sparse(self.nrows(), pattern, storage))
        }
    }
}
