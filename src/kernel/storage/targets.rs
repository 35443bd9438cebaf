//! Targets, packed in the same form as the outputs that they are compared with.

use super::bits::{BitMatrix, Word};
use crate::error::Result;
use crate::kernel::transfer::{Activation, Transfer};
use crate::memory;

/// The expected outputs for each sample. There is one variant per variant of [`Transfer`].
#[derive(Clone, Debug)]
pub enum Targets {
    /// One bit per neuron and sample. A set bit means 1, and a clear bit means `low`.
    Threshold { bits: BitMatrix, low: f64 },
    /// For each sample, the index of the neuron that should win.
    Competitive { classes: Vec<Word>, neuron_count: usize },
    /// A column-major matrix with one row per neuron.
    Smooth { values: Vec<f64>, neuron_count: usize, activation: Activation },
}

impl Targets {
    /// Allocates zeroed targets for a layer with the function `transfer`.
    pub fn try_zeros(transfer: Transfer, neuron_count: usize, sample_count: usize) -> Result<Self> {
        Ok(match transfer {
            Transfer::Threshold { low } => {
                Self::Threshold { bits: BitMatrix::try_zeros("targets", neuron_count, sample_count)?, low }
            }
            Transfer::Competitive => {
                Self::Competitive { classes: memory::try_zeros("targets", 1, sample_count)?, neuron_count }
            }
            Transfer::Smooth(activation) => {
                let values = memory::try_zeros("targets", neuron_count, sample_count)?;
                Self::Smooth { values, neuron_count, activation }
            }
        })
    }

    #[inline]
    pub fn neuron_count(&self) -> usize {
        match *self {
            Self::Threshold { ref bits, .. } => bits.row_count(),
            Self::Competitive { neuron_count, .. } | Self::Smooth { neuron_count, .. } => neuron_count,
        }
    }
}
