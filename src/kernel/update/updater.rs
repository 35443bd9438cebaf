//! [`Updater`], and the state that it writes to.

use super::rule::LearningRule;
use crate::error::Result;
use crate::kernel::simd::LANES;
use crate::kernel::storage::{Weights, WeightsMut};

/// When updates are applied, and which weights are the result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpdateMode {
    /// After each sample. The result is the final weights.
    Immediate,
    /// After each sample. The result is the mean of the weights after each sample: the averaged perceptron.
    Averaged,
    /// Summed, and applied at the end of the epoch.
    Batch,
}

/// When an update that overflows is detected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OverflowCheck {
    /// Before the update of a sample is added, so that no destination becomes infinite. It disables the quantized strategy.
    Eager,
    /// When the infinite weight is next used, in a net input, an average or a copy.
    Lazy,
}

/// The sum of updates that an [`UpdateMode`] maintains, in the layout of the weights.
#[derive(Clone, Debug, PartialEq)]
pub enum Accumulator<W = Weights> {
    /// For [`UpdateMode::Immediate`].
    None,
    /// For [`UpdateMode::Averaged`]: the sum of each update times the number of samples before it. After K
    /// samples, the mean of the weights is `weights − sum / K`.
    WeightedUpdateSum(W),
    /// For [`UpdateMode::Batch`]: the sum of the updates of the current epoch.
    BatchSum(W),
}

impl Accumulator {
    pub fn new(mode: UpdateMode, weights: &Weights) -> Result<Self> {
        Ok(match mode {
            UpdateMode::Immediate => Self::None,
            UpdateMode::Averaged => Self::WeightedUpdateSum(weights.try_zeros_like()?),
            UpdateMode::Batch => Self::BatchSum(weights.try_zeros_like()?),
        })
    }

    #[inline(always)]
    pub fn as_mut(&mut self) -> Accumulator<WeightsMut<'_>> {
        match self {
            Self::None => Accumulator::None,
            Self::WeightedUpdateSum(sum) => Accumulator::WeightedUpdateSum(sum.as_mut()),
            Self::BatchSum(sum) => Accumulator::BatchSum(sum.as_mut()),
        }
    }
}

/// Preallocated buffers for an update.
#[derive(Clone, Debug)]
pub struct UpdateScratch {
    /// The normalized sample of `learnpn`, padded to whole vectors.
    pub(super) normalized: Vec<f64>,
    /// One coefficient per neuron, for an outer product.
    pub(super) coefficients: Vec<f64>,
}

impl UpdateScratch {
    pub fn new(rule: LearningRule, weights: &Weights) -> Self {
        let normalized_len =
            if rule.normalizes_sample { weights.input_count.next_multiple_of(LANES) } else { 0 };
        Self { normalized: vec![0.0; normalized_len], coefficients: vec![0.0; weights.neuron_count] }
    }
}

/// Applies updates. It borrows the weights and the accumulator once for a whole loop.
pub struct Updater<'a> {
    pub rule: LearningRule,
    pub overflow_check: OverflowCheck,
    pub weights: WeightsMut<'a>,
    pub accumulator: Accumulator<WeightsMut<'a>>,
    pub scratch: &'a mut UpdateScratch,
}

impl Updater<'_> {
    /// With `SINGLE_NEURON`, makes the neuron count a constant that the optimizer propagates.
    #[inline(always)]
    pub fn specialize<const SINGLE_NEURON: bool>(self) -> Self {
        if SINGLE_NEURON { Self { weights: self.weights.assume_single_neuron(), ..self } } else { self }
    }

    /// Whether updates go to the batch sum, so that the weights stay constant during the epoch.
    #[inline(always)]
    pub fn is_batch(&self) -> bool {
        matches!(self.accumulator, Accumulator::BatchSum(_))
    }
}
