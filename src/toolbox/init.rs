//! Initialization functions for [`Perceptron::init`](crate::Perceptron::init).
//!
//! Each takes the number of neurons, the inputs' ranges and a generator, and returns a matrix with a
//! row for each neuron and a column for each range. For biases, the only range is \[1, 1\]. A closure with
//! the same signature works too:
//!
//! ```
//! use newp::{Perceptron, init};
//!
//! let mut net = Perceptron::new_p(&[[0.0, 1.0]; 2], 3)?;
//! net.init(|neurons, ranges, rng| rng.rand(neurons, ranges.len()) * 5.0, init::zeros, &mut newp::rng(0))?;
//! assert!(net.iw().max() > 1.0);
//! # Ok::<(), newp::Error>(())
//! ```
//!
//! # Panics
//!
//! If called directly with a size that is too large to allocate, these functions panic as nalgebra's
//! constructors do. `init` checks the size first.

use nalgebra::DMatrix;
use rand::Rng;

use crate::data::rng::{draw_normal_matrix, draw_uniform_matrix};

/// All zeros, like the weights of a new net.
///
/// # Examples
///
/// ```
/// assert_eq!(newp::init::zeros(2, &[[0.0, 1.0]], &mut newp::rng(0)).as_slice(), [0.0, 0.0]);
/// ```
#[doc(alias = "initzero")]
pub fn zeros<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], _: &mut R) -> DMatrix<f64> {
    DMatrix::zeros(neurons, ranges.len())
}

/// Uniform between −1 and 1.
///
/// # Examples
///
/// ```
/// let w = newp::init::rands(1, &[[0.0, 1.0]], &mut newp::rng(0));
/// assert_eq!(w[0], 2.0 * 0.8147236863931789 - 1.0);
/// ```
pub fn rands<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], rng: &mut R) -> DMatrix<f64> {
    draw_uniform_matrix(neurons, ranges.len(), rng).apply_into(|u| *u = 2.0 * *u - 1.0)
}

/// Uniform between −0.01 and 0.01.
///
/// # Examples
///
/// ```
/// assert!(newp::init::randsmall(9, &[[0.0, 1.0]; 9], &mut newp::rng(0)).amax() <= 0.01);
/// ```
pub fn randsmall<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], rng: &mut R) -> DMatrix<f64> {
    draw_uniform_matrix(neurons, ranges.len(), rng).apply_into(|u| *u = 0.02 * *u - 0.01)
}

/// [`rands`], with each row scaled to unit norm.
///
/// # Examples
///
/// ```
/// let w = newp::init::randnr(2, &[[0.0, 1.0]; 3], &mut newp::rng(0));
/// assert!((w.row(1).norm() - 1.0).abs() < 1e-15);
/// ```
pub fn randnr<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], rng: &mut R) -> DMatrix<f64> {
    normalize_columns(rands(neurons, ranges, rng).transpose()).transpose()
}

/// [`rands`], with each column scaled to unit norm.
///
/// # Examples
///
/// ```
/// let w = newp::init::randnc(2, &[[0.0, 1.0]; 3], &mut newp::rng(0));
/// assert!((w.column(1).norm() - 1.0).abs() < 1e-15);
/// ```
pub fn randnc<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], rng: &mut R) -> DMatrix<f64> {
    normalize_columns(rands(neurons, ranges, rng))
}

/// Every row at the center of the ranges, which must be finite.
///
/// # Examples
///
/// ```
/// let w = newp::init::midpoint(1, &[[0.0, 1.0], [-4.0, 2.0]], &mut newp::rng(0));
/// assert_eq!(w.as_slice(), [0.5, -1.0]);
/// ```
pub fn midpoint<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], _: &mut R) -> DMatrix<f64> {
    DMatrix::from_fn(neurons, ranges.len(), |_, input| ranges[input][0].midpoint(ranges[input][1]))
}

/// Standard normal. Unlike the others, these draws are not MATLAB's, and may differ between platforms.
///
/// # Examples
///
/// ```
/// let w = newp::init::randn(100, &[[0.0, 1.0]; 100], &mut newp::rng(0));
/// assert!(w.mean().abs() < 0.05 && (w.variance() - 1.0).abs() < 0.05);
/// ```
pub fn randn<R: Rng + ?Sized>(neurons: usize, ranges: &[[f64; 2]], rng: &mut R) -> DMatrix<f64> {
    draw_normal_matrix(neurons, ranges.len(), rng)
}

/// Scales each column to unit norm. It sums in order and divides, so that it rounds as the toolbox does.
fn normalize_columns(mut matrix: DMatrix<f64>) -> DMatrix<f64> {
    for mut column in matrix.column_iter_mut() {
        let norm = column.iter().map(|value| value * value).sum::<f64>().sqrt();
        if norm > 0.0 {
            column /= norm;
        }
    }
    matrix
}
