//! Exact net inputs for dense samples, with one sample per lane, for input-major weights.
//!
//! The samples are transposed, so that a vector holds one input of [`LANES`] samples. Each weight is
//! broadcast and multiplied by that vector, so every lane sums in the reference order.

use fearless_simd::{f64x8, prelude::*};

use crate::kernel::config::FastPath;
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::simd::{LANES, chunk_starts, load, prefetch_line, transpose};
use crate::kernel::storage::{AlignedBuffer, SampleReader, Selection, WeightsRef};
use crate::kernel::tuning::{INPUTS_PER_PANEL, PREFETCH_DISTANCE};

/// The number of neurons in one pass over the inputs. More would spill registers.
const NEURONS_PER_PASS: usize = 6;

/// Writes the net inputs of `columns` as a column-major matrix with one row per neuron.
#[inline(always)]
pub fn compute_net_inputs<S: Simd>(
    simd: S,
    weights: WeightsRef,
    reader: &mut SampleReader,
    columns: Selection,
    net_inputs: &mut [f64],
) -> Result<(), OverflowAt> {
    let neuron_count = weights.neuron_count;
    if neuron_count == 1 && FastPath::SingleNeuron.is_enabled() {
        return compute_single_net_inputs(simd, weights, reader, columns, net_inputs);
    }
    let mut buffer = AlignedBuffer::zeros((weights.input_count + LANES + neuron_count) * LANES);
    let (sums, inputs) = buffer.as_chunks_mut::<LANES>().0.split_at_mut(neuron_count);
    for (block, net_inputs) in net_inputs.chunks_mut(LANES * neuron_count).enumerate() {
        let block_columns = columns.slice(block * LANES, LANES);
        transpose_samples(
            simd,
            reader.read_concatenated(block_columns, LANES),
            weights.input_count,
            inputs,
            0,
        );
        if let Err(Overflow) =
            compute_transposed_net_inputs(simd, weights, &inputs[..weights.input_count], sums)
        {
            let lane = (0..LANES).position(|lane| sums.iter().any(|sum| !sum[lane].is_finite()));
            return Err(OverflowAt(block_columns.column_or_last(lane.unwrap_or(0))));
        }
        for (lane, net_inputs) in (0..LANES).zip(net_inputs.chunks_exact_mut(neuron_count)) {
            net_inputs.iter_mut().zip(&*sums).for_each(|(net_input, sum)| *net_input = sum[lane]);
        }
    }
    Ok(())
}

/// Like [`compute_net_inputs`], for one neuron. Each value is used once, so gathering it is faster than a transpose.
#[inline(always)]
fn compute_single_net_inputs<S: Simd>(
    simd: S,
    weights: WeightsRef,
    reader: &mut SampleReader,
    columns: Selection,
    net_inputs: &mut [f64],
) -> Result<(), OverflowAt> {
    let row = weights.row(0);
    let bias = weights.biases()[0];
    for (block, net_inputs) in net_inputs.chunks_mut(LANES).enumerate() {
        let block_columns = columns.slice(block * LANES, LANES);
        let values = reader.read_concatenated(block_columns, LANES);
        let mut samples = [row; LANES];
        for (lane, sample) in samples.iter_mut().enumerate() {
            *sample = &values[lane * row.len()..][..row.len()];
        }
        let later_values = values.as_ptr().wrapping_add((LANES * row.len()).max(PREFETCH_DISTANCE));
        let mut sums = f64x8::splat(simd, 0.0);
        for (input, &weight) in row.iter().enumerate() {
            prefetch_line(later_values.wrapping_add(input * LANES));
            sums += f64x8::from_fn(
                simd,
                #[inline(always)]
                |lane| samples[lane][input],
            ) * weight;
        }
        sums += bias;
        let is_finite = sums.abs().simd_lt(f64::INFINITY);
        if is_finite.any_false() {
            return Err(OverflowAt(
                block_columns.column_or_last(is_finite.to_bitmask().trailing_ones() as usize),
            ));
        }
        match net_inputs.first_chunk_mut() {
            Some(net_inputs) => sums.store_array(net_inputs),
            None => net_inputs.copy_from_slice(&sums.to_array()[..block_columns.len]),
        }
    }
    Ok(())
}

/// Transposes [`LANES`] concatenated samples to the lanes from `first_lane` of one row per input. It also writes
/// arbitrary values to further rows, up to the next multiple of [`LANES`].
#[inline(always)]
pub fn transpose_samples<S: Simd, const WIDTH: usize>(
    simd: S,
    values: &[f64],
    input_count: usize,
    output: &mut [[f64; WIDTH]],
    first_lane: usize,
) {
    let output = &mut output.as_chunks_mut::<LANES>().0[..input_count.div_ceil(LANES)];
    let mut samples = [&[][..]; LANES];
    for (lane, sample) in samples.iter_mut().enumerate() {
        *sample = &values[lane * input_count..].as_chunks::<LANES>().0[..output.len()];
    }
    for (index, output) in output.iter_mut().enumerate() {
        let mut square = [f64x8::splat(simd, 0.0); LANES];
        for (vector, sample) in square.iter_mut().zip(samples) {
            *vector = load(simd, &sample[index]);
            prefetch_line(sample[index].as_ptr().wrapping_add((LANES * input_count).max(PREFETCH_DISTANCE)));
        }
        for (output, vector) in output.iter_mut().zip(transpose(square)) {
            vector.store_slice(&mut output[first_lane..][..LANES]);
        }
    }
}

/// Writes one row of net inputs per neuron, from one row per input. A row has `WIDTH` samples, which is a multiple of
/// [`LANES`]. All rows are written, even after an overflow.
#[inline(always)]
pub fn compute_transposed_net_inputs<S: Simd, const WIDTH: usize>(
    simd: S,
    weights: WeightsRef,
    inputs: &[[f64; WIDTH]],
    net_inputs: &mut [[f64; WIDTH]],
) -> Result<(), Overflow> {
    let mut zero_if_finite = f64x8::splat(simd, 0.0);
    // Each pass over a panel of inputs finds them in the L1 cache. The sums continue in the next panel.
    for (panel, inputs) in inputs.chunks(INPUTS_PER_PANEL).enumerate() {
        for (pass, sums) in net_inputs.chunks_mut(NEURONS_PER_PASS).enumerate() {
            for first_lane in chunk_starts(WIDTH, LANES) {
                let first_neuron = pass * NEURONS_PER_PASS;
                let position =
                    BlockPosition { first_neuron, first_input: panel * INPUTS_PER_PANEL, first_lane };
                // A constant neuron count keeps the accumulators in registers.
                zero_if_finite += match sums.len() {
                    1 => accumulate_block::<S, 1, WIDTH>(simd, weights, position, inputs, sums),
                    2 => accumulate_block::<S, 2, WIDTH>(simd, weights, position, inputs, sums),
                    3 => accumulate_block::<S, 3, WIDTH>(simd, weights, position, inputs, sums),
                    4 => accumulate_block::<S, 4, WIDTH>(simd, weights, position, inputs, sums),
                    5 => accumulate_block::<S, 5, WIDTH>(simd, weights, position, inputs, sums),
                    _ => {
                        accumulate_block::<S, NEURONS_PER_PASS, WIDTH>(simd, weights, position, inputs, sums)
                    }
                };
            }
        }
    }
    if zero_if_finite.simd_eq(0.0).all_true() { Ok(()) } else { Err(Overflow) }
}

/// The position of a block of the weight matrix, and of one vector of samples.
#[derive(Clone, Copy)]
struct BlockPosition {
    first_neuron: usize,
    first_input: usize,
    first_lane: usize,
}

/// Adds the products of `inputs` to the `sums` of `N` neurons. The first panel starts from zero, and the last adds
/// the biases. Returns NaN in the lanes where a completed sum is not finite, and zero in the others.
#[inline(always)]
fn accumulate_block<S: Simd, const N: usize, const WIDTH: usize>(
    simd: S,
    weights: WeightsRef,
    BlockPosition { first_neuron, first_input, first_lane }: BlockPosition,
    inputs: &[[f64; WIDTH]],
    sums: &mut [[f64; WIDTH]],
) -> f64x8<S> {
    let zero = f64x8::splat(simd, 0.0);
    let sums = &mut sums[..N];
    let stride = weights.input_stride;
    let matrix = &weights.slice_from(first_neuron)[first_input * stride..];
    let mut accumulators = [zero; N];
    if first_input > 0 {
        for (accumulator, sum) in accumulators.iter_mut().zip(&*sums) {
            *accumulator = load(simd, &sum[first_lane..]);
        }
    }
    for (input, values) in inputs.iter().enumerate() {
        let values = load(simd, &values[first_lane..]);
        let start = input * stride;
        // With many neurons, the weights of each input are on a different cache line. The next pass reads this one.
        if N == NEURONS_PER_PASS {
            prefetch_line(matrix.as_ptr().wrapping_add(start + 2 * N - 1));
        }
        for (accumulator, &weight) in accumulators.iter_mut().zip(&matrix[start..start + N]) {
            *accumulator += values * weight;
        }
    }
    let mut zero_if_finite = zero;
    if first_input + inputs.len() == weights.input_count {
        for (accumulator, &bias) in accumulators.iter_mut().zip(&weights.biases()[first_neuron..][..N]) {
            *accumulator += bias;
            // x · 0 is NaN if x is NaN or infinite.
            zero_if_finite = accumulator.mul_add(zero, zero_if_finite);
        }
    }
    for (sum, accumulator) in sums.iter_mut().zip(accumulators) {
        accumulator.store_slice(&mut sum[first_lane..][..LANES]);
    }
    zero_if_finite
}
