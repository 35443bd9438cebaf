//! The exact outputs of [`SparseWeights`] for one sample, with one neuron per lane.

use fearless_simd::{dispatch, f64x8, prelude::*};

use super::dense::{BLOCK_SIZE, BlockVisitor};
use super::sample::ScaledSample;
use crate::kernel::config::FastPath;
use crate::kernel::net_input::sum_in_reference_order;
use crate::kernel::overflow::Overflow;
use crate::kernel::simd::{LANES, detect_level, load};
use crate::kernel::storage::{Sample, SparseWeights, Value, WORD_BITS, Word};

/// The sizes of the stack buffers for the scaled sample. A copy scales each input once instead of at every use.
const SMALL_BUFFER_SIZE: usize = 64;
const LARGE_BUFFER_SIZE: usize = 1024;

/// Calls `visit` with the packed threshold outputs of each block.
pub fn visit_threshold_bits<T: Value>(
    weights: &SparseWeights,
    sample: ScaledSample<T>,
    visit: BlockVisitor<Word>,
) -> Result<(), Overflow> {
    let input_count = weights.input_count();
    // `%` removes the bounds checks of the gathers.
    dispatch!(detect_level(), simd => {
        if input_count <= SMALL_BUFFER_SIZE && FastPath::SingleSampleCopy.is_enabled() {
            let values = copy_to_stack::<T, SMALL_BUFFER_SIZE>(sample, input_count)?;
            return compute_blocks(simd, weights, |input| values[input % SMALL_BUFFER_SIZE], visit);
        }
        if input_count <= LARGE_BUFFER_SIZE {
            let values = copy_to_stack::<T, LARGE_BUFFER_SIZE>(sample, input_count)?;
            return compute_blocks(simd, weights, |input| values[input % LARGE_BUFFER_SIZE], visit);
        }
        check_finite(sample, input_count)?;
        match sample.as_plain_slice() {
            Some(values) => compute_blocks(simd, weights, |input| values[input].into(), visit),
            None => compute_blocks(simd, weights, |input| sample.read_input(input), visit),
        }
    })
}

/// Calls `visit` with each net input. This is for a hidden layer that is used as a standalone model.
pub fn visit_net_inputs<T: Value>(
    weights: &SparseWeights,
    sample: ScaledSample<T>,
    visit: BlockVisitor<f64>,
) -> Result<(), Overflow> {
    check_finite(sample, weights.input_count())?;
    for (neuron, &bias) in weights.biases().iter().enumerate() {
        let products =
            weights.row(neuron).iter().map(|entry| entry.weight * sample.read_input(entry.input as usize));
        visit(neuron, &[sum_in_reference_order(products, bias)?]);
    }
    Ok(())
}

/// Checks every input, used or not, because the reference implementation multiplies every input.
fn check_finite<T: Value>(sample: ScaledSample<T>, input_count: usize) -> Result<(), Overflow> {
    let is_finite = if sample.is_densified() {
        (0..input_count).all(|input| sample.read_input(input).is_finite())
    } else {
        sample.entries().fold(true, |all, (_, value)| all & value.is_finite())
    };
    is_finite.then_some(()).ok_or(Overflow)
}

#[inline(always)]
fn copy_to_stack<T: Value, const N: usize>(
    sample: ScaledSample<T>,
    input_count: usize,
) -> Result<[f64; N], Overflow> {
    let mut values = [0.0; N];
    sample.write_dense(&mut values[..input_count]);
    if Sample::dense(&values[..input_count]).is_finite() { Ok(values) } else { Err(Overflow) }
}

/// Computes the outputs from the sliced ELLPACK format. `get_value(input)` returns a scaled input.
#[inline(always)]
fn compute_blocks<S: Simd>(
    simd: S,
    weights: &SparseWeights,
    get_value: impl Fn(usize) -> f64,
    visit: BlockVisitor<Word>,
) -> Result<(), Overflow> {
    let zero = f64x8::splat(simd, 0.0);
    for (block, groups) in weights.groups().chunks(BLOCK_SIZE / LANES).enumerate() {
        let mut output_bytes = [0; BLOCK_SIZE / LANES];
        let mut zero_if_finite = zero;
        for (group, output_byte) in groups.iter().zip(&mut output_bytes) {
            let mut sums = zero;
            for entries in weights.group_entries(group) {
                let values = f64x8::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| get_value(entries.inputs[lane] as usize),
                );
                sums += load(simd, &entries.weights) * values;
            }
            sums += load(simd, &group.biases);
            // x · 0 is NaN if x is NaN or infinite.
            zero_if_finite = sums.mul_add(zero, zero_if_finite);
            *output_byte = sums.simd_ge(zero).to_bitmask() as u8;
        }
        if zero_if_finite.reduce_sum() != 0.0 {
            return Err(Overflow);
        }
        let words = bytemuck::cast::<_, [Word; BLOCK_SIZE / WORD_BITS]>(output_bytes).map(Word::from_le);
        visit(block * BLOCK_SIZE, &words[..(groups.len() * LANES).div_ceil(WORD_BITS)]);
    }
    Ok(())
}
