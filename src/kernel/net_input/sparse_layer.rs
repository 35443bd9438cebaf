//! The threshold outputs of [`SparseWeights`] for a batch, with one sample per lane.
//!
//! Every lane sums in the reference order, and skips only the zero weights.

use fearless_simd::{dispatch, f64x8, prelude::*, u64x8};

use crate::kernel::overflow::OverflowAt;
use crate::kernel::parallel::run_jobs;
use crate::kernel::simd::{LANES, LaneMask, chunk_starts, detect_level};
use crate::kernel::storage::{SampleMatrix, SampleReader, Selection, SparseWeights, WORD_BITS, Word};
use crate::kernel::tuning::compute_job_size;

/// The number of vectors, and of samples, that each loaded weight is multiplied with.
const VECTORS_PER_BLOCK: usize = 4;
const BLOCK_SIZE: usize = VECTORS_PER_BLOCK * LANES;

/// One input of every sample in a block.
type InputRow<S> = [f64x8<S>; VECTORS_PER_BLOCK];

/// Writes the outputs for `columns` to the words of a `BitMatrix` with one row per neuron.
pub fn compute_threshold_bits(
    weights: &SparseWeights,
    samples: SampleMatrix,
    columns: Selection,
    words: &mut [Word],
) -> Result<(), OverflowAt> {
    let layer = CompactLayer::new(weights);
    let words_per_sample = weights.neuron_count().div_ceil(WORD_BITS);
    let cycles_per_sample =
        weights.entries().len() / 4 + 2 * samples.value_count() / samples.sample_count.max(1);
    let job_size = compute_job_size(columns.len, cycles_per_sample).next_multiple_of(BLOCK_SIZE);
    let jobs = (0..).step_by(job_size).zip(words.chunks_mut(job_size * words_per_sample));
    run_jobs(columns.len.saturating_mul(cycles_per_sample), jobs, |(job_start, words)| {
        dispatch!(detect_level(), simd => {
            let mut reader = samples.reader();
            let mut block = vec![[f64x8::splat(simd, 0.0); VECTORS_PER_BLOCK]; layer.used_inputs.len()];
            let blocks = (job_start..).step_by(BLOCK_SIZE).zip(words.chunks_mut(BLOCK_SIZE * words_per_sample));
            for (start, words) in blocks {
                let block_columns = columns.slice(start, words.len() / words_per_sample);
                let invalid_samples = layer.transpose_samples(simd, &mut reader, block_columns, &mut block);
                let overflowed_samples = layer.compute_block(simd, &block, words);
                let failed = (invalid_samples | overflowed_samples) & LaneMask::MAX >> (BLOCK_SIZE - block_columns.len);
                if failed != 0 {
                    return Err(OverflowAt(block_columns.column(failed.trailing_zeros() as usize)));
                }
            }
            Ok(())
        })
    })
}

/// Sparse weights with renumbered inputs, so that a block holds only the inputs that have a nonzero weight.
struct CompactLayer<'a> {
    weights: &'a SparseWeights,
    /// The input of each row of a block, in ascending order.
    used_inputs: Vec<usize>,
    /// For each entry of `weights`, the position of its input in `used_inputs`.
    entry_rows: Vec<u32>,
}

impl<'a> CompactLayer<'a> {
    fn new(weights: &'a SparseWeights) -> Self {
        let entry_inputs = weights.entries().iter().map(|entry| entry.input);
        if weights.input_count() <= weights.entries().len() {
            let used_inputs = (0..weights.input_count()).collect();
            return Self { weights, used_inputs, entry_rows: entry_inputs.collect() };
        }
        let mut used_inputs: Vec<_> = entry_inputs.clone().map(|input| input as usize).collect();
        used_inputs.sort_unstable();
        used_inputs.dedup();
        let find_row = |input| used_inputs.partition_point(|&used| used < input as usize) as u32;
        Self { weights, entry_rows: entry_inputs.map(find_row).collect(), used_inputs }
    }

    /// Fills `block` with one sample per lane. Returns the samples that are not finite in any input, used
    /// or not, because the reference implementation multiplies every input.
    #[inline(always)]
    fn transpose_samples<S: Simd>(
        &self,
        simd: S,
        reader: &mut SampleReader,
        columns: Selection,
        block: &mut [InputRow<S>],
    ) -> LaneMask {
        if reader.matrix.is_sparse() {
            block.fill([f64x8::splat(simd, 0.0); VECTORS_PER_BLOCK]);
        }
        let mut invalid_samples = 0;
        for position in 0..columns.len {
            let sample = reader.read_sample(columns.column(position));
            invalid_samples |= LaneMask::from(!sample.is_finite()) << position;
            let vector = position / LANES % VECTORS_PER_BLOCK;
            let lane = position % LANES;
            if sample.indices.is_none() {
                for (row, &input) in block.iter_mut().zip(&self.used_inputs) {
                    row[vector][lane] = sample.values[input];
                }
                continue;
            }
            for (input, value) in sample.entries() {
                if let Ok(row) = self.used_inputs.binary_search(&input) {
                    block[row][vector][lane] = value;
                }
            }
        }
        invalid_samples
    }

    /// Writes the output bits of a block. Returns the samples for which a net input is not finite.
    #[inline(always)]
    fn compute_block<S: Simd>(&self, simd: S, block: &[InputRow<S>], words: &mut [Word]) -> LaneMask {
        let neuron_count = self.weights.neuron_count();
        let zero = f64x8::splat(simd, 0.0);
        let mut entry_rows = self.entry_rows.iter();
        let mut zero_if_finite = [zero; VECTORS_PER_BLOCK];
        for first_neuron in chunk_starts(neuron_count, WORD_BITS) {
            // One output word per sample.
            let mut active = [u64x8::splat(simd, 0); VECTORS_PER_BLOCK];
            for neuron in first_neuron..neuron_count.min(first_neuron + WORD_BITS) {
                let mut sums = [zero; VECTORS_PER_BLOCK];
                for (entry, &row) in self.weights.row(neuron).iter().zip(&mut entry_rows) {
                    for (sum, &values) in sums.iter_mut().zip(&block[row as usize]) {
                        *sum += values * entry.weight;
                    }
                }
                let bit_mask = u64x8::splat(simd, 1 << (neuron - first_neuron));
                for (vector, sum) in sums.into_iter().enumerate() {
                    let net_input = sum + self.weights.biases()[neuron];
                    active[vector] |= net_input.simd_ge(zero).select(bit_mask, u64x8::splat(simd, 0));
                    // x · 0 is NaN if x is NaN or infinite.
                    zero_if_finite[vector] = net_input.mul_add(zero, zero_if_finite[vector]);
                }
            }
            for (position, words) in words.chunks_mut(neuron_count.div_ceil(WORD_BITS)).enumerate() {
                words[first_neuron / WORD_BITS] = active[position / LANES][position % LANES] as Word;
            }
        }
        let mut finite_samples = 0;
        for (vector, values) in zero_if_finite.into_iter().enumerate() {
            finite_samples |= (values.simd_eq(zero).to_bitmask() as LaneMask) << (vector * LANES);
        }
        !finite_samples
    }
}
