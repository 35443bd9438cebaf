//! The range of each input.

use super::argument::MatrixArgument;
use super::samples::Samples;
use crate::error::{Result, check_not_empty};
use crate::memory::{try_collect, try_zeros};

/// Returns the `[min, max]` of each row: the ranges that [`new_p`](crate::Perceptron::new_p) takes.
///
/// # Errors
///
/// If `p` is empty, or contains a value that is not finite.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// assert_eq!(newp::minmax(&dmatrix![2., -1., 0.; 5., 5., 7.])?, [[-1.0, 2.0], [5.0, 7.0]]);
/// # Ok::<(), newp::Error>(())
/// ```
pub fn minmax(p: &impl Samples) -> Result<Vec<[f64; 2]>> {
    compute_ranges(&p.as_argument("p"))
}

pub(crate) fn compute_ranges(p: &MatrixArgument) -> Result<Vec<[f64; 2]>> {
    let (input_count, sample_count) = p.shape();
    check_not_empty("inputs", input_count)?;
    check_not_empty("samples", sample_count)?;
    // A sparse matrix from a file can declare any number of rows.
    let mut minima = try_collect("ranges", std::iter::repeat_n(f64::INFINITY, input_count))?;
    let mut maxima = try_collect("ranges", std::iter::repeat_n(f64::NEG_INFINITY, input_count))?;
    let mut stored_counts =
        try_zeros::<usize>("ranges", if p.matrix().is_sparse() { input_count } else { 0 }, 1)?;
    // The values are finite, so plain comparisons suffice. They are faster than `f64::min`.
    let extend_range = |min: &mut f64, max: &mut f64, value: f64| {
        *min = if value < *min { value } else { *min };
        *max = if value > *max { value } else { *max };
    };
    p.for_each_finite(
        #[inline(always)]
        |_, sample| match sample.indices {
            None => {
                for ((min, max), &value) in minima.iter_mut().zip(&mut maxima).zip(sample.values) {
                    extend_range(min, max, value);
                }
            }
            Some(_) => sample.entries().for_each(|(row, value)| {
                extend_range(&mut minima[row], &mut maxima[row], value);
                stored_counts[row] += 1;
            }),
        },
    )?;
    // Include the implicit zeros of a sparse matrix.
    for row in (0..stored_counts.len()).filter(|&row| stored_counts[row] < sample_count) {
        extend_range(&mut minima[row], &mut maxima[row], 0.0);
    }
    // Adding +0.0 turns −0.0 into +0.0.
    try_collect("ranges", minima.into_iter().zip(maxima).map(|(min, max)| [min + 0.0, max + 0.0]))
}
