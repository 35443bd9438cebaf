//! The update for one sample, added without queueing to weights in either layout.

use fearless_simd::prelude::*;

use super::rule::{Rates, UpdateCoefficients, normalize_sample};
use super::updater::{Accumulator, OverflowCheck, UpdateScratch, Updater};
use crate::kernel::overflow::{OVERFLOW_SAFE_LIMIT, Overflow, find_max_magnitude};
use crate::kernel::simd::{LANES, load};
use crate::kernel::storage::{Sample, WeightsMut};
use crate::kernel::tuning::prefers_outer_product;

#[derive(Clone, Copy, Debug, Default)]
pub struct NeuronError {
    pub neuron: usize,
    /// The target minus the output.
    pub error: f64,
}

impl Updater<'_> {
    /// Updates the neurons in `errors`. `preceding_sample_count` is the number of samples processed before `sample`.
    #[inline(always)]
    pub fn apply_sample_update<S: Simd>(
        &mut self,
        simd: S,
        errors: &[NeuronError],
        sample: Sample,
        sample_weight: f64,
        preceding_sample_count: u64,
    ) -> Result<(), Overflow> {
        let UpdateScratch { normalized, coefficients } = self.scratch;
        let update = SampleUpdate {
            errors,
            sample: if self.rule.normalizes_sample { normalize_sample(sample, normalized)? } else { sample },
            bias_input: self.rule.bias_input(),
            rates: self.rule.rates.scale_by(sample_weight),
            overflow_check: self.overflow_check,
        };
        match &mut self.accumulator {
            Accumulator::None => {
                update.check_overflow(&self.weights, 1.0)?;
                update.add_update_to(simd, &mut self.weights, 1.0, coefficients);
            }
            Accumulator::WeightedUpdateSum(sum) => {
                update.check_overflow(&self.weights, 1.0)?;
                update.check_overflow(sum, preceding_sample_count as f64)?;
                update.add_update_to(simd, &mut self.weights, 1.0, coefficients);
                update.add_update_to(simd, sum, preceding_sample_count as f64, coefficients);
            }
            Accumulator::BatchSum(sum) => {
                update.check_overflow(sum, 1.0)?;
                update.add_update_to(simd, sum, 1.0, coefficients);
            }
        }
        Ok(())
    }
}

/// The update of all wrong neurons by one sample.
#[derive(Clone, Copy)]
struct SampleUpdate<'a> {
    errors: &'a [NeuronError],
    sample: Sample<'a>,
    bias_input: f64,
    rates: Rates,
    overflow_check: OverflowCheck,
}

impl SampleUpdate<'_> {
    #[inline(always)]
    fn compute_coefficients(&self, error: f64, multiplier: f64) -> UpdateCoefficients {
        self.rates.to_coefficients(error).scale_by(multiplier)
    }

    /// Adds `multiplier` times the update to `destination`. The elements are independent, so vectorization is exact.
    #[inline(always)]
    fn add_update_to<S: Simd>(
        self,
        simd: S,
        destination: &mut WeightsMut,
        multiplier: f64,
        coefficients: &mut [f64],
    ) {
        let stride = destination.input_stride;
        let neuron_count = destination.neuron_count;
        let is_input_major = stride == neuron_count;
        if is_input_major && neuron_count > 2 && prefers_outer_product(self.errors.len(), neuron_count) {
            coefficients.fill(0.0);
            for &NeuronError { neuron, error } in self.errors {
                let UpdateCoefficients { sample_coefficient, bias_coefficient } =
                    self.compute_coefficients(error, multiplier);
                coefficients[neuron] = sample_coefficient;
                *destination.bias_mut(neuron) += bias_coefficient * self.bias_input;
            }
            return add_outer_product(simd, destination.slice_from_mut(0), coefficients, self.sample);
        }
        for &NeuronError { neuron, error } in self.errors {
            let UpdateCoefficients { sample_coefficient, bias_coefficient } =
                self.compute_coefficients(error, multiplier);
            *destination.bias_mut(neuron) += bias_coefficient * self.bias_input;
            let weights = destination.slice_from_mut(neuron);
            let values = self.sample.values;
            match self.sample.indices {
                Some(indices) => {
                    for (input, value) in indices.iter().zip(values) {
                        weights[input * stride] += sample_coefficient * value;
                    }
                }
                None if stride == 1 && values.len() >= LANES => {
                    add_scaled(simd, &mut weights[..values.len()], sample_coefficient, values);
                }
                None => {
                    for (input, value) in values.iter().enumerate() {
                        weights[input * stride] += sample_coefficient * value;
                    }
                }
            }
        }
    }

    /// With [`OverflowCheck::Eager`], fails if [`Self::add_update_to`] would make a value of `destination` infinite.
    #[inline(always)]
    fn check_overflow(self, destination: &WeightsMut, multiplier: f64) -> Result<(), Overflow> {
        if self.overflow_check == OverflowCheck::Lazy {
            return Ok(());
        }
        let max_magnitude = find_max_magnitude(self.sample.values);
        for &NeuronError { neuron, error } in self.errors {
            let UpdateCoefficients { sample_coefficient, bias_coefficient } =
                self.compute_coefficients(error, multiplier);
            let bias_change = bias_coefficient * self.bias_input;
            if sample_coefficient.abs() * max_magnitude + bias_change.abs() < OVERFLOW_SAFE_LIMIT {
                continue;
            }
            let new_bias = destination.biases()[neuron] + bias_change;
            let mut new_weights = self
                .sample
                .entries()
                .map(|(input, value)| destination.weight(neuron, input) + sample_coefficient * value);
            if !(new_bias.is_finite() && new_weights.all(f64::is_finite)) {
                return Err(Overflow);
            }
        }
        Ok(())
    }
}

/// Computes `weights += coefficients · sampleᵀ` for input-major weights.
#[inline(always)]
fn add_outer_product<S: Simd>(simd: S, weights: &mut [f64], coefficients: &[f64], sample: Sample) {
    const TWO_VECTORS: usize = 2 * LANES;
    let neuron_count = coefficients.len();
    match (neuron_count, sample.indices) {
        // Two overlapping vectors cover all neurons, so the coefficients stay in registers.
        (LANES..TWO_VECTORS, None) => {
            let tail_start = neuron_count - LANES;
            let head_coefficients = load(simd, coefficients);
            let tail_coefficients = load(simd, &coefficients[tail_start..]);
            for (input_weights, &value) in weights.chunks_exact_mut(neuron_count).zip(sample.values) {
                let head = load(simd, input_weights) + head_coefficients * value;
                let tail = load(simd, &input_weights[tail_start..]) + tail_coefficients * value;
                head.store_slice(&mut input_weights[..LANES]);
                tail.store_slice(&mut input_weights[tail_start..]);
            }
        }
        (LANES.., _) => {
            for (input, value) in sample.entries() {
                add_scaled(simd, &mut weights[input * neuron_count..][..neuron_count], value, coefficients);
            }
        }
        (..LANES, _) => {
            for (input, value) in sample.entries() {
                let input_weights = weights[input * neuron_count..].iter_mut();
                input_weights
                    .zip(coefficients)
                    .for_each(|(weight, coefficient)| *weight += coefficient * value);
            }
        }
    }
}

/// Computes `destination += coefficient · values` (axpy), for at least [`LANES`] values.
#[inline(always)]
fn add_scaled<S: Simd>(simd: S, destination: &mut [f64], coefficient: f64, values: &[f64]) {
    // The last vector may overlap the previous one. It is computed first, so both store the same values.
    let tail_start = values.len() - LANES;
    let tail = load(simd, &destination[tail_start..]) + load(simd, &values[tail_start..]) * coefficient;
    for (destination, values) in
        destination.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks::<LANES>().0)
    {
        (load(simd, destination) + load(simd, values) * coefficient).store_array(destination);
    }
    tail.store_slice(&mut destination[tail_start..]);
}
