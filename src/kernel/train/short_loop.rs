//! Training one threshold neuron on short, dense samples.
//!
//! The weights stay in registers while `f64` dot products find the next sample that is not certainly correct. The
//! error bound comes from the largest weight and the largest input of a block of samples, so it costs nothing per sample.

use fearless_simd::{dispatch, prelude::*, u32x16, u64x8};

use super::state::TrainerState;
use crate::kernel::decision::DecisionRule;
use crate::kernel::net_input::Refiner;
use crate::kernel::net_input::dot_product::bound_error;
use crate::kernel::overflow::{Overflow, OverflowAt, find_max_magnitude};
use crate::kernel::prepared::LabeledSamples;
use crate::kernel::simd::{LANES, chunk_starts, detect_level, load, prefetch_line};
use crate::kernel::storage::{SampleMatrix, Storage, Weights, WeightsRef, Word};
use crate::kernel::tuning::{MAX_SHORT_LOOP_INPUTS, PREFETCH_DISTANCE, compute_short_loop_block_size};
use crate::kernel::update::PendingUpdate;

/// Trains one neuron with at most [`MAX_SHORT_LOOP_INPUTS`] inputs on each sample of `set` once. See
/// `Trainer::train_epoch` for `recorded_outputs`.
pub fn train_short_samples(
    state: &mut TrainerState,
    weights: &mut Weights,
    set: &LabeledSamples,
    rule: DecisionRule,
    recorded_outputs: Option<&mut [f64]>,
) -> Result<(), OverflowAt> {
    dispatch!(detect_level(), simd => run_loop(simd, state, weights, set, rule.assume_independent(), recorded_outputs))
}

#[inline(always)]
fn run_loop<S: Simd>(
    simd: S,
    state: &mut TrainerState,
    weights: &mut Weights,
    set: &LabeledSamples,
    decision_rule: DecisionRule,
    mut recorded_outputs: Option<&mut [f64]>,
) -> Result<(), OverflowAt> {
    let (updater, counters, _) = state.split_mut(weights);
    let mut updater = updater.specialize::<true>();
    let input_count = updater.weights.input_count;
    let mut targets = Vec::new();
    let margin = decision_rule.margin.unwrap_or(0.0);
    let mut reader = set.samples.matrix().reader();

    // A sample changes a weight by at most `max_coefficient` times its input. Batch training changes none.
    let max_sample_weight = set.sample_weights.map_or(1.0, find_max_magnitude);
    let max_coefficient = decision_rule.error_magnitude * updater.rule.max_coefficient() * max_sample_weight;
    let max_coefficient = if updater.is_batch() { 0.0 } else { max_coefficient };

    let block_size = compute_short_loop_block_size(input_count, set.columns.range_start().is_some());
    for block_start in chunk_starts(set.columns.len, block_size) {
        let columns = set.columns.slice(block_start, block_size);
        decision_rule.prefetch_lookahead(columns);
        decision_rule.gather_tile_targets(columns, 1, &mut targets);
        let block = Block {
            values: reader.read_concatenated(columns, columns.len),
            targets: &bytemuck::cast_slice(&targets)[..columns.len],
        };
        let mut block_reader =
            SampleMatrix::dense(input_count, columns.len, Storage::Slice(block.values)).reader();
        let error_bound = block.bound_error(simd, updater.weights.as_ref(), max_coefficient);

        let mut start = 0;
        while let Some((position, signed_estimate)) =
            block.find_candidate(simd, updater.weights.as_ref(), start, margin + error_bound)
        {
            start = position + 1;
            let column = columns.column(position);
            let target = block.targets[position] & 1;
            // A comparison with NaN is false, so a NaN estimate or bound is uncertain.
            let is_certain_mistake = margin - signed_estimate > error_bound;
            if !is_certain_mistake {
                std::hint::cold_path();
                counters.recomputed_count += 1;
                let sample = block_reader.read_sample(position);
                let refiner = Refiner { decision_rule, weights: updater.weights.as_ref(), sample, column };
                let mut output = [0];
                refiner
                    .resolve_outputs(&mut [0.0], f64::INFINITY, &mut output)
                    .map_err(|Overflow| OverflowAt(column))?;
                if output == [target] {
                    continue;
                }
            }

            let error = decision_rule.compute_error(target ^ 1);
            let coefficients = updater.rule.rates.scale_by(set.sample_weight(column)).to_coefficients(error);
            let preceding_sample_count = counters.sample_count + position as u64;
            let update = PendingUpdate { neuron: 0, column: position, coefficients, preceding_sample_count };
            updater
                .apply_pending_updates(simd, &[update], &mut block_reader)
                .map_err(|_| OverflowAt(column))?;
            if let Some(recorded) = &mut recorded_outputs {
                recorded[column] -= error; // output = target − error
            }
            counters.mistake_count += 1;
        }
        counters.sample_count += columns.len as u64;
    }
    Ok(())
}

/// Consecutive samples with their targets.
#[derive(Clone, Copy)]
struct Block<'a> {
    /// The concatenated samples, and then [`LANES`] arbitrary values.
    values: &'a [f64],
    targets: &'a [Word],
}

impl Block<'_> {
    /// Bounds the error of every estimate, even if every sample is a mistake.
    #[inline(always)]
    fn bound_error<S: Simd>(self, simd: S, weights: WeightsRef, max_coefficient: f64) -> f64 {
        let input_count = weights.input_count;
        let vector_count = (self.targets.len() * input_count).div_ceil(LANES);
        let max_input = bound_magnitude(simd, &self.values.as_chunks().0[..vector_count]);
        let max_change = self.targets.len() as f64 * max_coefficient;
        let max_weight = bound_magnitude(simd, weights.padded_row(0)) + max_change * max_input;
        // A fused product that underflows differs from the reference by less than ε times `MIN_POSITIVE`.
        let max_sum = input_count as f64 * max_weight * max_input + f64::MIN_POSITIVE;
        bound_error(input_count, max_sum + weights.biases()[0].abs() + max_change)
    }

    /// Finds the first sample from `start` whose signed estimate does not exceed `threshold`, and returns its position
    /// and that estimate. The signed estimate is the net input, negated if the target is low.
    #[inline(always)]
    fn find_candidate<S: Simd>(
        self,
        simd: S,
        weights: WeightsRef,
        start: usize,
        threshold: f64,
    ) -> Option<(usize, f64)> {
        match weights.input_count.div_ceil(LANES) {
            1 => self.scan::<S, 1>(simd, weights, start, threshold),
            2 => self.scan::<S, 2>(simd, weights, start, threshold),
            _ => self.scan::<S, { MAX_SHORT_LOOP_INPUTS.div_ceil(LANES) }>(simd, weights, start, threshold),
        }
    }

    /// [`Self::find_candidate`] for samples of `VECTORS` vectors.
    #[inline(always)]
    fn scan<S: Simd, const VECTORS: usize>(
        self,
        simd: S,
        weights: WeightsRef,
        start: usize,
        threshold: f64,
    ) -> Option<(usize, f64)> {
        let row = &weights.padded_row(0)[..VECTORS];
        let bias = weights.biases()[0];
        let mut offset = start * weights.input_count;
        for position in start..self.targets.len() {
            // The values after the sample are multiplied by zero weights. If one is not finite, the estimate is NaN.
            let sample = self.values[offset..offset + VECTORS * LANES].as_chunks::<LANES>().0;
            offset += weights.input_count;
            let mut sums = load(simd, &sample[0]) * load(simd, &row[0]);
            for index in 1..VECTORS {
                sums = load(simd, &sample[index]).mul_add(load(simd, &row[index]), sums);
            }
            // This distance is one block, so that the next block's error bound finds its samples in the cache.
            for values in sample {
                prefetch_line(values.as_ptr().wrapping_add(2 * PREFETCH_DISTANCE));
            }
            let signed_estimate =
                (sums.reduce_sum() + bias) * [-1.0, 1.0][self.targets[position] as usize & 1];
            let is_certainly_correct = signed_estimate > threshold;
            if !is_certainly_correct {
                return Some((position, signed_estimate));
            }
        }
        None
    }
}

/// Returns a tight upper bound on the absolute values. It is NaN if a value is not finite.
#[inline(always)]
fn bound_magnitude<S: Simd>(simd: S, values: &[[f64; LANES]]) -> f64 {
    // Unlike 64-bit lanes, 32-bit lanes have a maximum instruction on every CPU. Only the high halves are compared.
    let mut max = u32x16::splat(simd, 0);
    for values in values {
        let high_halves = load(simd, values).bitcast::<u64x8<S>>() & 0x7fff_ffff_0000_0000;
        max = max.max(high_halves.bitcast::<u32x16<S>>());
    }
    f64::from_bits(u64::from(max.reduce_max()) << 32 | u64::from(u32::MAX))
}
