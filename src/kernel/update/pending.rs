//! Queued updates by dense samples, applied to neuron-major weights in whole vectors.

use fearless_simd::{f64x8, mask64x8, prelude::*, u64x8};

use super::rule::{LearningRule, UpdateCoefficients, normalize_sample};
use super::updater::{Accumulator, Updater};
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::simd::{LANES, load};
use crate::kernel::storage::{Sample, SampleReader, WeightsMut};

/// The update of one neuron by one sample. The alignment keeps a queue out of the cache lines of other threads.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
#[repr(align(64))]
pub struct PendingUpdate {
    pub neuron: usize,
    pub column: usize,
    pub coefficients: UpdateCoefficients,
    /// The number of samples that the trainer processed before this one.
    pub preceding_sample_count: u64,
}

impl Updater<'_> {
    /// Applies `updates` in order. Overflow in a weight is not detected here.
    #[inline(always)]
    pub fn apply_pending_updates<S: Simd>(
        &mut self,
        simd: S,
        updates: &[PendingUpdate],
        reader: &mut SampleReader,
    ) -> Result<(), OverflowAt> {
        let mut applier = PendingUpdateApplier {
            simd,
            rule: self.rule,
            updates,
            reader,
            normalized: &mut self.scratch.normalized,
        };
        match &mut self.accumulator {
            Accumulator::None => applier.add_update_to(&mut self.weights, |_| 1.0),
            Accumulator::WeightedUpdateSum(sum) => {
                applier.add_update_to(&mut self.weights, |_| 1.0)?;
                applier.add_update_to(sum, |update| update.preceding_sample_count as f64)
            }
            Accumulator::BatchSum(sum) => applier.add_update_to(sum, |_| 1.0),
        }
    }
}

struct PendingUpdateApplier<'a, 'r, S> {
    simd: S,
    rule: LearningRule,
    updates: &'a [PendingUpdate],
    reader: &'a mut SampleReader<'r>,
    normalized: &'a mut [f64],
}

impl<S: Simd> PendingUpdateApplier<'_, '_, S> {
    /// Adds `get_multiplier(update)` times each update to `destination`.
    #[inline(always)]
    fn add_update_to(
        &mut self,
        destination: &mut WeightsMut,
        get_multiplier: impl Fn(&PendingUpdate) -> f64,
    ) -> Result<(), OverflowAt> {
        let Self { simd, rule, .. } = *self;
        // The padding of a row's last vector must stay zero. A masked store would defeat store-to-load
        // forwarding, so the sample is masked instead.
        let last_vector_index = (destination.input_count - 1) / LANES;
        let vector_count = last_vector_index + 1;
        let tail_mask =
            mask64x8::from_bitmask(simd, (1 << (destination.input_count - last_vector_index * LANES)) - 1);
        let tail_mask: u64x8<S> = tail_mask.to_vector().bitcast();
        let mut normalized_column = None;

        for update in self.updates {
            let column = update.column;
            if rule.normalizes_sample && normalized_column.replace(column) != Some(column) {
                let sample = Sample::dense(self.reader.read_dense(column));
                normalize_sample(sample, self.normalized).map_err(|Overflow| OverflowAt(column))?;
            }
            let sample = if rule.normalizes_sample {
                &self.normalized.as_chunks().0[..vector_count]
            } else {
                &self.reader.read_padded(column)[..vector_count]
            };
            let UpdateCoefficients { sample_coefficient, bias_coefficient } =
                update.coefficients.scale_by(get_multiplier(update));
            // For a single neuron, the constant index lets the compiler hoist the row address out of the loop.
            let neuron = if destination.neuron_count == 1 { 0 } else { update.neuron };

            *destination.bias_mut(neuron) += bias_coefficient * rule.bias_input();
            let row = &mut destination.slice_from_mut(neuron).as_chunks_mut::<LANES>().0[..vector_count];
            for (weights, values) in row[..last_vector_index].iter_mut().zip(&sample[..last_vector_index]) {
                (load(simd, weights) + load(simd, values) * sample_coefficient).store_array(weights);
            }
            let tail: f64x8<S> =
                (load(simd, &sample[last_vector_index]).bitcast::<u64x8<S>>() & tail_mask).bitcast();
            (load(simd, &row[last_vector_index]) + tail * sample_coefficient)
                .store_array(&mut row[last_vector_index]);
        }
        Ok(())
    }
}
