//! Transfer functions, which map net inputs to outputs.
//!
//! To add a smooth function, add an [`Activation`] here and a `TransferFcn` in `toolbox/settings.rs`. List the
//! latter in `io/mat/architecture.rs` and `kernel/tests/case.rs`.

use std::ops::RangeInclusive;

use super::exp::exp;

/// The transfer function of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transfer {
    /// Each neuron outputs 1 if its net input is at least 0, and `low` otherwise.
    Threshold { low: f64 },
    /// The neuron with the highest net input outputs 1 (the first on a tie), and the others output 0.
    Competitive,
    /// Each neuron outputs a real number. Every bit of a net input matters, so estimates cannot be used.
    Smooth(Activation),
}

impl Transfer {
    /// The target of a neuron that does not represent the sample's class. A net input of 0 maps halfway
    /// between this value and 1.
    #[inline]
    pub fn low(self) -> f64 {
        match self {
            Self::Threshold { low } => low,
            Self::Competitive | Self::Smooth(Activation::Logistic) => 0.0,
            Self::Smooth(Activation::Linear | Activation::Tanh) => -1.0,
        }
    }
}

/// A smooth transfer function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Linear,
    Logistic,
    Tanh,
}

impl Activation {
    /// Evaluates the toolbox's formula.
    #[inline(always)]
    pub fn apply(self, net_input: f64) -> f64 {
        match self {
            Self::Linear => net_input,
            Self::Logistic => 1.0 / (1.0 + exp(-net_input)),
            Self::Tanh => 2.0 / (1.0 + exp(-2.0 * net_input)) - 1.0,
        }
    }

    #[inline]
    pub fn output_range(self) -> RangeInclusive<f64> {
        match self {
            Self::Linear => f64::MIN..=f64::MAX,
            Self::Logistic => 0.0..=1.0,
            Self::Tanh => -1.0..=1.0,
        }
    }
}

/// Replaces finite `logits` by `softmax(logits / temperature)`. Each element has one lane per sample.
#[inline(always)]
pub fn apply_softmax<const N: usize>(logits: &mut [[f64; N]], temperature: f64) {
    let mut maxima = [f64::NEG_INFINITY; N];
    for logit in logits.iter() {
        maxima = std::array::from_fn(|lane| maxima[lane].max(logit[lane]));
    }
    for logit in logits.iter_mut() {
        *logit = std::array::from_fn(|lane| (logit[lane] - maxima[lane]) / temperature);
    }
    for value in logits.as_flattened_mut() {
        *value = exp(*value);
    }
    let mut sums = [0.0; N];
    for value in logits.iter() {
        sums = std::array::from_fn(|lane| sums[lane] + value[lane]);
    }
    for value in logits {
        *value = std::array::from_fn(|lane| value[lane] / sums[lane]);
    }
}
