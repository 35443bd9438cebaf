//! Conversion of matrices with any element type and strides to column-major `f64`.

use std::ops::Range;

use fearless_simd::dispatch;
use nalgebra::{DMatrixView, Dyn, Scalar, U1};

use crate::kernel::simd::{LANES, chunk_starts, detect_level, prefetch_line};

/// A matrix that must be copied, a few columns at a time, to be read as column-major `f64`.
pub trait ConvertColumns: Sync {
    /// Writes the stored values of `columns` to `output`, which has exactly their length.
    fn convert_columns(&self, columns: Range<usize>, output: &mut [f64]);

    /// Whether a cache line holds values of several columns.
    fn is_row_major(&self) -> bool {
        false
    }
}

/// Converts the first `output.len()` elements of `values`.
pub fn convert_slice<T: Copy + Into<f64>>(values: &[T], output: &mut [f64]) {
    dispatch!(detect_level(), _ => for (output, &value) in output.iter_mut().zip(values) {
        *output = value.into();
    });
}

/// Writes a nonempty `matrix` to `output` in column-major order.
pub fn convert_matrix<T: Scalar + Copy + Into<f64>>(matrix: DMatrixView<T, Dyn, Dyn>, output: &mut [f64]) {
    let (row_count, column_count) = matrix.shape();
    if matrix.strides() == (1, row_count) {
        let flat = matrix.as_view::<Dyn, Dyn, U1, Dyn>().reshape_generic(Dyn(matrix.len()), U1);
        return convert_slice(flat.data.into_slice(), output);
    }
    if matrix.strides().0 == 1 {
        for (column, output) in matrix.column_iter().zip(output.chunks_mut(row_count)) {
            convert_slice(column.as_view::<Dyn, U1, U1, Dyn>().as_slice(), output);
        }
        return;
    }
    // Transposing `LANES` rows at a time writes each output cache line only once.
    let strip_row_count = row_count - row_count % LANES;
    for first_row in chunk_starts(strip_row_count, LANES) {
        let strip = matrix.fixed_rows::<LANES>(first_row);
        for row in first_row + 2 * LANES..row_count.min(first_row + 3 * LANES) {
            chunk_starts(column_count, LANES)
                .take(4)
                .for_each(|column| prefetch_line(&matrix[(row, column)]));
        }
        for (column, output) in strip.column_iter().zip(output.chunks_mut(row_count)) {
            let output = &mut output[first_row..][..LANES];
            (0..LANES).for_each(|row| output[row] = column[row].into());
        }
    }
    for row in strip_row_count..row_count {
        (0..column_count).for_each(|column| output[column * row_count + row] = matrix[(row, column)].into());
    }
}
