//! The exact net inputs of a dense layer for one sample.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::sample::ScaledSample;
use crate::kernel::net_input::neuron_lanes;
use crate::kernel::overflow::Overflow;
use crate::kernel::simd::{LANES, chunk_starts, detect_level, load};
use crate::kernel::storage::{Value, Weights};

/// The maximum number of neurons in a block.
pub const BLOCK_SIZE: usize = 256;

/// Receives the index of the first neuron of each block, and one result per neuron or per word of neurons.
pub type BlockVisitor<'a, T> = &'a mut dyn FnMut(usize, &[T]);

/// The state of the averaged perceptron. The mean of a weight is `weight − weighted_update_sum / sample_count`.
#[derive(Clone, Copy, PartialEq)]
pub struct WeightAverage<'a> {
    pub weighted_update_sum: &'a Weights,
    pub sample_count: u64,
}

impl WeightAverage<'_> {
    /// Computes the mean of one weight. The result can overflow only by rounding.
    #[inline(always)]
    pub fn compute_mean(self, weight: f64, weighted_update_sum: f64) -> f64 {
        weight - weighted_update_sum / self.sample_count as f64
    }

    /// Like [`Self::compute_mean`], but saturates instead of overflowing.
    #[inline(always)]
    pub fn compute_finite_mean(self, weight: f64, weighted_update_sum: f64) -> f64 {
        self.compute_mean(weight, weighted_update_sum).clamp(f64::MIN, f64::MAX)
    }
}

/// Input-major weights. With `average`, each weight is replaced by its mean when it is loaded.
#[derive(Clone, Copy)]
pub struct DenseLayer<'a> {
    pub weights: &'a Weights,
    pub average: Option<WeightAverage<'a>>,
}

impl DenseLayer<'_> {
    /// Calls `visit` with the net inputs of each block for `sample`.
    pub fn visit_net_inputs<T: Value>(
        self,
        sample: ScaledSample<T>,
        visit: BlockVisitor<f64>,
    ) -> Result<(), Overflow> {
        self.for_each_block(visit, |first_neuron, sums| {
            if let Some(values) = sample.as_plain_slice() {
                self.accumulate_products(
                    first_neuron,
                    values.iter().map(|&value| value.into()).enumerate(),
                    sums,
                );
            } else if sample.is_densified() {
                let entries = (0..self.weights.input_count).map(|input| (input, sample.read_input(input)));
                self.accumulate_products(first_neuron, entries, sums);
            } else {
                self.accumulate_products(first_neuron, sample.entries(), sums);
            }
            Ok(())
        })
    }

    /// For each block, calls `accumulate(first_neuron, sums)` on zeroed sums, adds the biases, and calls `visit`.
    pub fn for_each_block(
        self,
        visit: BlockVisitor<f64>,
        mut accumulate: impl FnMut(usize, &mut [f64]) -> Result<(), Overflow>,
    ) -> Result<(), Overflow> {
        let Self { weights, average } = self;
        // Zeroing a full block would take longer than computing a small layer.
        let mut small_buffer;
        let mut large_buffer;
        let sums: &mut [f64] = if weights.neuron_count <= 2 * LANES {
            small_buffer = [0.0; 2 * LANES];
            &mut small_buffer
        } else {
            large_buffer = [0.0; BLOCK_SIZE];
            &mut large_buffer
        };
        for first_neuron in chunk_starts(weights.neuron_count, BLOCK_SIZE) {
            let block_len = BLOCK_SIZE.min(weights.neuron_count - first_neuron);
            if first_neuron > 0 {
                sums.fill(0.0);
            }
            accumulate(first_neuron, &mut sums[..block_len.next_multiple_of(LANES)])?;
            let mut all_finite = true;
            let biases = &weights.biases()[first_neuron..];
            for (neuron, (sum, &bias)) in (first_neuron..).zip(sums[..block_len].iter_mut().zip(biases)) {
                *sum += match average {
                    Some(average) => {
                        average.compute_finite_mean(bias, average.weighted_update_sum.biases()[neuron])
                    }
                    None => bias,
                };
                all_finite &= sum.is_finite();
            }
            if !all_finite {
                return Err(Overflow);
            }
            visit(first_neuron, &sums[..block_len]);
        }
        Ok(())
    }

    /// See [`neuron_lanes::accumulate_products`].
    #[inline]
    pub fn accumulate_products(
        self,
        first_neuron: usize,
        entries: impl Iterator<Item = (usize, f64)> + Clone,
        sums: &mut [f64],
    ) {
        let Some(average) = self.average else {
            return dispatch!(detect_level(), simd => {
                neuron_lanes::accumulate_products(simd, self.weights.as_ref(), first_neuron, entries, sums);
            });
        };
        let weights = self.weights.as_ref().slice_from(first_neuron);
        let update_sums = average.weighted_update_sum.as_ref().slice_from(first_neuron);
        let sample_count = average.sample_count as f64;
        dispatch!(detect_level(), simd => for (offset, sums) in (0..).step_by(LANES).zip(sums.as_chunks_mut().0) {
            let mut accumulator = f64x8::load_array(simd, *sums);
            for (input, value) in entries.clone() {
                let start = input * self.weights.input_stride + offset;
                // The vector form of `compute_finite_mean`.
                let means = load(simd, &weights[start..]) - load(simd, &update_sums[start..]) / sample_count;
                accumulator += means.max(f64::MIN).min(f64::MAX) * value;
            }
            accumulator.store_array(sums);
        });
    }
}
