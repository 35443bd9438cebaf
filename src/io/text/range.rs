//! The colon operator.

use crate::error::{Result, check_limit};

/// The maximum number of elements that a text may describe without listing them: those of its ranges, or of a
/// diagonal or sparse matrix.
const MAX_IMPLICIT_ELEMENTS: usize = 1 << 26;

pub fn check_implicit_count(count: usize) -> Result<()> {
    let name = "the number of elements in ranges, or in a diagonal or sparse matrix";
    check_limit(name, count, MAX_IMPLICIT_ELEMENTS)
}

/// The elements of `start:step:limit`.
pub struct NumberRange {
    start: f64,
    step: f64,
    last: f64,
    pub len: usize,
}

impl NumberRange {
    /// Returns `None` if an operand is not finite. An element that misses `limit` by a rounding error is `limit`.
    pub fn new(start: f64, step: f64, limit: f64) -> Option<Self> {
        let tolerance = 2.0 * f64::EPSILON * start.abs().max(limit.abs());
        let compute_excess = |step_count: f64| step.signum() * (start + step_count * step - limit);
        let nearest_count = ((limit - start) / step).round();
        let step_count =
            nearest_count - f64::from(nearest_count.is_finite() && compute_excess(nearest_count) > tolerance);
        let last = if compute_excess(step_count) > -tolerance { limit } else { start + step_count * step };
        let len = if step == 0.0 || (limit - start) * step.signum() < 0.0 {
            0
        } else {
            (step_count + 1.0) as usize
        };
        [start, step, limit].iter().all(|value| value.is_finite()).then_some(Self { start, step, last, len })
    }

    /// MATLAB computes each half of the elements from its own end.
    pub fn compute_matlab_element(&self, index: usize) -> f64 {
        let remaining_count = self.len - 1 - index;
        match index.cmp(&remaining_count) {
            std::cmp::Ordering::Less => self.start + index as f64 * self.step,
            std::cmp::Ordering::Equal => self.start.midpoint(self.last),
            std::cmp::Ordering::Greater => self.last - remaining_count as f64 * self.step,
        }
    }

    /// Octave computes every element from the start, and does not pass the limit.
    pub fn compute_octave_element(&self, index: usize) -> f64 {
        let value = self.start + index as f64 * self.step;
        if self.step > 0.0 { value.min(self.last) } else { value.max(self.last) }
    }
}
