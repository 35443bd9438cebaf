//! Argument checks that return an [`Error`].

use super::{Constraint, Error, RangeConstraint, Result};

pub fn check_value(name: &'static str, value: f64, constraint: Constraint) -> Result<()> {
    if constraint.is_satisfied_by(value) {
        Ok(())
    } else {
        Err(Error::InvalidValue { name, value, constraint })
    }
}

pub fn check_ranges(ranges: &[[f64; 2]], constraint: RangeConstraint) -> Result<()> {
    match ranges.iter().enumerate().find(|&(_, &range)| !constraint.is_satisfied_by(range)) {
        Some((input, &[min, max])) => Err(Error::InvalidRange { input, min, max, constraint }),
        None => Ok(()),
    }
}

#[inline]
pub fn check_not_empty(name: &'static str, count: usize) -> Result<()> {
    if count == 0 { Err(Error::Empty { name }) } else { Ok(()) }
}

pub fn check_limit(name: &'static str, actual: usize, limit: usize) -> Result<()> {
    if actual <= limit {
        Ok(())
    } else {
        Err(Error::LimitExceeded { name, actual: actual as u64, limit: limit as u64 })
    }
}

#[inline]
pub fn check_length(argument: &'static str, actual: usize, expected: usize) -> Result<()> {
    if actual == expected { Ok(()) } else { Err(Error::LengthMismatch { argument, expected, actual }) }
}

#[inline]
pub fn check_shape(argument: &'static str, actual: (usize, usize), expected: (usize, usize)) -> Result<()> {
    if actual == expected { Ok(()) } else { Err(Error::ShapeMismatch { argument, expected, actual }) }
}
