//! [`LearningRule`]: the parameters that express `learnp`, `learnpn` and `learnwh`.

use std::f64::consts::SQRT_2;

use fearless_simd::Simd;

use crate::kernel::net_input::dot_product::estimate_net_input;
use crate::kernel::overflow::Overflow;
use crate::kernel::quantized::UpdatePerUnitError;
use crate::kernel::storage::Sample;

/// The learning rates of the weights and of the bias.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub weight_rate: f64,
    pub bias_rate: f64,
}

impl Rates {
    /// Returns the rates for a sample with `sample_weight`.
    #[inline(always)]
    pub(in crate::kernel) fn scale_by(self, sample_weight: f64) -> Self {
        Self { weight_rate: self.weight_rate * sample_weight, bias_rate: self.bias_rate * sample_weight }
    }

    /// Returns the update of a neuron whose target minus output is `error`.
    #[inline(always)]
    pub(in crate::kernel) fn to_coefficients(self, error: f64) -> UpdateCoefficients {
        UpdateCoefficients {
            sample_coefficient: self.weight_rate * error,
            bias_coefficient: self.bias_rate * error,
        }
    }
}

/// The update of one neuron: `w += sample_coefficient · p` and `b += bias_coefficient · bias_input`.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
pub struct UpdateCoefficients {
    pub sample_coefficient: f64,
    pub bias_coefficient: f64,
}

impl UpdateCoefficients {
    #[inline(always)]
    pub(super) fn scale_by(self, multiplier: f64) -> Self {
        Self {
            sample_coefficient: self.sample_coefficient * multiplier,
            bias_coefficient: self.bias_coefficient * multiplier,
        }
    }
}

/// The update `w += rates.weight_rate · error · p` and `b += rates.bias_rate · error`, with optional normalization.
#[derive(Clone, Copy, Debug)]
pub struct LearningRule {
    /// The rates of `learnwh`. They are 1 for the other rules.
    pub rates: Rates,
    /// `learnpn` for the weights: the sample p is divided by √(1 + ‖p‖²).
    pub normalizes_sample: bool,
    /// `learnpn` for the bias: its constant input of 1 is divided by √2.
    pub normalizes_bias: bool,
}

impl LearningRule {
    /// Whether integer errors and samples give integer updates.
    pub(in crate::kernel) fn preserves_integers(self) -> bool {
        let Self { rates, normalizes_sample, normalizes_bias } = self;
        rates.weight_rate.fract() == 0.0
            && rates.bias_rate.fract() == 0.0
            && !normalizes_sample
            && !normalizes_bias
    }

    /// A bound on both coefficients of a [`UpdatePerUnitError`], for a sample weight of 1.
    #[inline(always)]
    pub(in crate::kernel) fn max_coefficient(self) -> f64 {
        self.rates.weight_rate.max(self.rates.bias_rate)
    }

    /// The constant input that the bias is a weight of.
    #[inline(always)]
    pub(super) fn bias_input(self) -> f64 {
        if self.normalizes_bias { 1.0 / SQRT_2 } else { 1.0 }
    }

    /// Approximates the update for an error of 1. `sample_to_normalize` must be `Some` if `normalizes_sample`
    /// is set.
    #[inline(always)]
    pub(in crate::kernel) fn compute_update_per_unit_error<S: Simd>(
        self,
        simd: S,
        rates: Rates,
        sample_to_normalize: Option<&[f64]>,
    ) -> UpdatePerUnitError {
        // The dot product computes 1 + ‖sample‖².
        let norm = match sample_to_normalize {
            Some(sample) => estimate_net_input(simd, sample, sample, 1.0).value.sqrt(),
            None => 1.0,
        };
        UpdatePerUnitError::new(rates.weight_rate / norm, rates.bias_rate * self.bias_input())
    }
}

/// Writes `sample / √(1 + ‖sample‖²)` to `buffer`, and returns it.
#[inline(always)]
pub fn normalize_sample<'a>(sample: Sample<'a>, buffer: &'a mut [f64]) -> Result<Sample<'a>, Overflow> {
    let norm = (sample.values.iter().fold(0.0, |sum, value| sum + value * value) + 1.0).sqrt();
    if !norm.is_finite() {
        return Err(Overflow);
    }
    let buffer = &mut buffer[..sample.values.len()];
    for (normalized, value) in buffer.iter_mut().zip(sample.values) {
        *normalized = value / norm;
    }
    Ok(Sample { values: buffer, ..sample })
}
