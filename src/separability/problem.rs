//! The input of a separability test.

use crate::kernel::{BitMatrix, SampleMatrix};

/// Samples with binary targets.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub samples: SampleMatrix<'a>,
    pub targets: &'a BitMatrix,
}

impl Problem<'_> {
    /// Returns the label y of a sample: 1 for class 1, and −1 for class 0.
    pub fn get_sign(&self, column: usize) -> f64 {
        if self.targets.get(0, column) { 1.0 } else { -1.0 }
    }
}
