//! The kernel's only failure: the reference computation produces a value that is not finite.

use crate::error::Error;

/// A value is NaN or infinite, because of invalid input or arithmetic overflow.
#[derive(Clone, Copy, Debug)]
pub struct Overflow;

/// An [`Overflow`], with the column of the sample that caused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OverflowAt(pub usize);

impl From<Overflow> for Error {
    fn from(_: Overflow) -> Self {
        Self::Overflow { column: None }
    }
}

impl From<OverflowAt> for Error {
    fn from(OverflowAt(column): OverflowAt) -> Self {
        Self::Overflow { column: Some(column) }
    }
}

/// Adding a term below this magnitude cannot overflow a finite sum: it is under half an ulp of `f64::MAX`.
pub const OVERFLOW_SAFE_LIMIT: f64 = 1e291;

/// Returns the maximum absolute value, or NaN if any value is NaN.
#[inline(always)]
pub fn find_max_magnitude(values: &[f64]) -> f64 {
    // The bit patterns of non-negative floats sort like their values, with NaN above infinity.
    f64::from_bits(values.iter().fold(0, |max, value| value.abs().to_bits().max(max)))
}
