//! Exact net inputs for one sample, with one neuron per lane, for input-major weights.
//!
//! Each input value is broadcast and multiplied by a vector of weights, so every lane sums in the reference order.

use fearless_simd::{f64x8, prelude::*};

use super::exact::{compute_reference_net_input, sum_in_reference_order};
use crate::kernel::config::FastPath;
use crate::kernel::overflow::Overflow;
use crate::kernel::simd::{LANES, chunk_starts, load, prefetch_line};
use crate::kernel::storage::{Sample, WeightsRef};
use crate::kernel::tuning::{MAX_CACHED_VALUES, PREFETCH_DISTANCE};

/// The number of accumulator vectors, and of neurons, in one pass over a sample. More would spill registers.
const VECTORS_PER_PASS: usize = 4;
const NEURONS_PER_PASS: usize = VECTORS_PER_PASS * LANES;

/// Writes the net input of every neuron.
#[inline(always)]
pub fn compute_net_inputs<S: Simd>(
    simd: S,
    weights: WeightsRef,
    sample: Sample,
    net_inputs: &mut [f64],
) -> Result<(), Overflow> {
    // A single neuron would use only one lane.
    if let [net_input] = net_inputs {
        let row = weights.row(0);
        let bias = weights.biases()[0];
        *net_input = match sample.indices {
            Some(indices) => compute_sparse_net_input(row, indices, sample.values, bias)?,
            None => compute_reference_net_input(row, sample.values, bias)?,
        };
        return Ok(());
    }
    let mut all_finite = true;
    for (pass, net_inputs) in net_inputs.chunks_mut(NEURONS_PER_PASS).enumerate() {
        let first_neuron = pass * NEURONS_PER_PASS;
        let mut buffer = [0.0; NEURONS_PER_PASS];
        let sums = &mut buffer[..net_inputs.len().next_multiple_of(LANES)];
        let values = sample.values.iter().copied();
        match sample.indices {
            Some(indices) => {
                if weights.input_count * weights.neuron_count > MAX_CACHED_VALUES
                    && FastPath::SparsePrefetch.is_enabled()
                {
                    prefetch_weights(weights, first_neuron, net_inputs.len(), indices);
                }
                accumulate_products(simd, weights, first_neuron, indices.iter().copied().zip(values), sums)
            }
            None => accumulate_products(simd, weights, first_neuron, values.enumerate(), sums),
        }
        for ((net_input, sum), bias) in
            net_inputs.iter_mut().zip(buffer).zip(&weights.biases()[first_neuron..])
        {
            *net_input = sum + bias;
            all_finite &= net_input.is_finite();
        }
    }
    if all_finite { Ok(()) } else { Err(Overflow) }
}

/// Computes the net input of one neuron for a sparse sample. It prefetches the later entries, because the scattered
/// reads of `weights` defeat the hardware prefetcher.
#[inline(always)]
fn compute_sparse_net_input(
    weights: &[f64],
    indices: &[usize],
    values: &[f64],
    bias: f64,
) -> Result<f64, Overflow> {
    let (index_lines, index_tail) = indices.as_chunks::<LANES>();
    let (value_lines, value_tail) = values.as_chunks::<LANES>();
    let mut partial_sum = 0.0;
    for (indices, values) in index_lines.iter().zip(value_lines) {
        prefetch_line(indices.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        prefetch_line(values.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        for lane in 0..LANES {
            partial_sum += weights[indices[lane]] * values[lane];
        }
    }
    let tail_products = index_tail.iter().zip(value_tail).map(|(&input, value)| weights[input] * value);
    sum_in_reference_order(std::iter::once(partial_sum).chain(tail_products), bias)
}

/// Prefetches the weights of `neuron_count` neurons from `first_neuron`, for the inputs of a sparse sample.
#[inline(always)]
fn prefetch_weights(weights: WeightsRef, first_neuron: usize, neuron_count: usize, indices: &[usize]) {
    let first_weight = weights.slice_from(first_neuron).as_ptr();
    for input in indices {
        // These offsets cover every cache line. Repeating a line costs less than a loop of variable length.
        for neuron in [0, LANES, 2 * LANES, 3 * LANES, NEURONS_PER_PASS] {
            prefetch_line(
                first_weight.wrapping_add(input * weights.input_stride + neuron.min(neuron_count - 1)),
            );
        }
    }
}

/// For each (input, value) in `entries`, adds `weight(first_neuron + i, input) · value` to `sums[i]`.
///
/// The length of `sums` is a multiple of [`LANES`]. Elements past the last neuron receive arbitrary values.
#[inline(always)]
pub fn accumulate_products<S: Simd>(
    simd: S,
    weights: WeightsRef,
    first_neuron: usize,
    entries: impl Iterator<Item = (usize, f64)> + Clone,
    sums: &mut [f64],
) {
    for offset in chunk_starts(sums.len(), NEURONS_PER_PASS) {
        let neuron = first_neuron + offset;
        let sums = &mut sums[offset..];
        let entries = entries.clone();
        // A constant vector count keeps the accumulators in registers.
        match sums.len() / LANES {
            1 => accumulate_vectors::<S, 1>(simd, weights, neuron, entries, sums),
            2 => accumulate_vectors::<S, 2>(simd, weights, neuron, entries, sums),
            3 => accumulate_vectors::<S, 3>(simd, weights, neuron, entries, sums),
            _ => accumulate_vectors::<S, VECTORS_PER_PASS>(simd, weights, neuron, entries, sums),
        }
    }
}

#[inline(always)]
fn accumulate_vectors<S: Simd, const N: usize>(
    simd: S,
    weights: WeightsRef,
    first_neuron: usize,
    entries: impl Iterator<Item = (usize, f64)>,
    sums: &mut [f64],
) {
    // The last vector is shifted to end at the last neuron, so that it reads no extra cache line. The
    // lanes that overlap the previous vector compute the same sums.
    let last_start = (weights.neuron_count - first_neuron).saturating_sub(LANES).min((N - 1) * LANES);
    let get_start = |vector: usize| if vector + 1 < N { vector * LANES } else { last_start };
    let mut accumulators = [f64x8::splat(simd, 0.0); N];
    for (vector, accumulator) in accumulators.iter_mut().enumerate() {
        *accumulator = load(simd, &sums[get_start(vector)..]);
    }
    let matrix = weights.slice_from(first_neuron);
    for (input, value) in entries {
        let input_weights = &matrix[input * weights.input_stride..][..N * LANES];
        for (vector, accumulator) in accumulators.iter_mut().enumerate() {
            *accumulator += load(simd, &input_weights[get_start(vector)..]) * value;
        }
    }
    for (vector, accumulator) in accumulators.into_iter().enumerate() {
        accumulator.store_slice(&mut sums[get_start(vector)..][..LANES]);
    }
}
