//! The toolbox's transfer functions, as scalar functions.

use crate::kernel::Activation;

/// 1 where `n` is at least 0, and 0 elsewhere. NaN stays NaN. For a matrix, `n.map(hardlim)`.
///
/// # Examples
///
/// ```
/// assert_eq!([-0.5, 0.0, 3.0].map(newp::hardlim), [0.0, 1.0, 1.0]);
/// ```
pub fn hardlim(n: f64) -> f64 {
    if n.is_nan() { n } else { f64::from(n >= 0.0) }
}

/// 1 where `n` is at least 0, and −1 elsewhere. NaN stays NaN. For a matrix, `n.map(hardlims)`.
///
/// # Examples
///
/// ```
/// assert_eq!([-0.5, 0.0, 3.0].map(newp::hardlims), [-1.0, 1.0, 1.0]);
/// ```
pub fn hardlims(n: f64) -> f64 {
    2.0 * hardlim(n) - 1.0
}

/// `n` itself.
pub fn purelin(n: f64) -> f64 {
    Activation::Linear.apply(n)
}

/// 1/(1 + e⁻ⁿ), with the same bits as a net. For a matrix, `n.map(logsig)`.
///
/// # Examples
///
/// ```
/// assert_eq!([-1e9, 0.0, 1e9].map(newp::logsig), [0.0, 0.5, 1.0]);
/// ```
#[doc(alias = "sigmoid")]
pub fn logsig(n: f64) -> f64 {
    Activation::Logistic.apply(n)
}

/// 2/(1 + e⁻²ⁿ) − 1, with the same bits as a net. For a matrix, `n.map(tansig)`.
///
/// # Examples
///
/// ```
/// assert_eq!([-1e9, 0.0, 1e9].map(newp::tansig), [-1.0, 0.0, 1.0]);
/// ```
pub fn tansig(n: f64) -> f64 {
    Activation::Tanh.apply(n)
}
