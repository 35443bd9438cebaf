//! The class of one sample in a cascade, estimated from the quantized output layer.
//!
//! Each weight is within 0.51·scale of its dequantized value, the hidden outputs are 0 or ±1, and the integer
//! sums are exact. With K nonzero hidden outputs, an estimate is therefore within 0.51·K·scale of the true
//! sum. The rounding error of the reference sum is at most K²·ε·2¹⁴·scale. For K ≤ 2¹⁶, an allowance of
//! 0.01·K·scale covers that, the rounding of the scaled sum, and any underflow of the `f32` maximum bias. Adding
//! the bias rounds both the estimate and the reference sum once more.

use fearless_simd::{dispatch, i16x32, i32x16, mask16x32, prelude::*};

use super::hidden::HiddenLayer;
use super::sample::ScaledSample;
use crate::kernel::overflow::Overflow;
use crate::kernel::quantized::{MAX_ERROR_PER_SCALE, QuantizedWeights};
use crate::kernel::simd::{chunk_starts, detect_level};
use crate::kernel::storage::{Value, WORD_BITS, Word};

/// Up to this size, the sums fit in `i32` and the hidden outputs fit on the stack.
const MAX_HIDDEN_NEURONS: usize = 1 << 16;

/// The number of output neurons in one pass over the hidden outputs.
const NEURONS_PER_PASS: usize = 4;

/// Returns the class, or `None` if the estimate is uncertain or the hidden layer is too large.
pub fn try_classify<T: Value>(
    hidden: HiddenLayer,
    weights: &QuantizedWeights,
    biases: &[f64],
    sample: ScaledSample<T>,
) -> Result<Option<usize>, Overflow> {
    let hidden_count = hidden.layer.neuron_count();
    let word_count = hidden_count.div_ceil(WORD_BITS);
    // Zeroing the large buffer would take longer than computing a small layer.
    let mut small_buffer;
    let mut large_buffer;
    let words = if word_count <= 128 {
        small_buffer = [0; 128];
        &mut small_buffer[..word_count]
    } else if hidden_count <= MAX_HIDDEN_NEURONS {
        large_buffer = [0; MAX_HIDDEN_NEURONS / WORD_BITS];
        &mut large_buffer[..word_count]
    } else {
        return Ok(None);
    };
    hidden.visit_bits(sample, &mut |first_neuron, block| {
        words[first_neuron / WORD_BITS..][..block.len()].copy_from_slice(block);
    })?;

    // A single neuron represents class 1, and competes with a constant 0 for class 0.
    let is_single_neuron = biases.len() == 1;
    let mut class = 0;
    let mut highest = if is_single_neuron { 0.0 } else { f64::NEG_INFINITY };
    let mut second_highest = f64::NEG_INFINITY;
    let scale = weights.scale();
    dispatch!(detect_level(), simd => for first_neuron in chunk_starts(biases.len(), NEURONS_PER_PASS) {
        // A partial pass repeats the last neuron.
        let mut rows = [&[][..]; NEURONS_PER_PASS];
        for (neuron, row) in (first_neuron..).zip(&mut rows) {
            *row = weights.row_with_arbitrary_padding(neuron.min(biases.len() - 1), word_count);
        }
        let sums = compute_integer_sums(simd, rows, words, hidden_count, hidden.low);
        for (neuron, (sum, &bias)) in (first_neuron..).zip(sums.into_iter().zip(&biases[first_neuron..])) {
            let estimate = f64::from(sum) * scale + bias;
            if estimate > highest {
                class = neuron + usize::from(is_single_neuron);
                second_highest = highest;
                highest = estimate;
            } else if estimate > second_highest {
                second_highest = estimate;
            }
        }
    });
    let active_count = words.iter().map(|word| word.count_ones()).sum();
    let nonzero_count = if hidden.low == 0.0 { active_count } else { hidden_count as u32 };
    // If the scale is infinite, the bound is infinite or NaN, and the comparison is false.
    let error_bound = (f64::from(MAX_ERROR_PER_SCALE) + 0.01) * scale * f64::from(nonzero_count)
        + 4.0 * f64::EPSILON * weights.max_bias();
    Ok((highest - second_highest > 2.0 * error_bound).then_some(class))
}

/// Computes the dot product of each row with the hidden outputs: 1 for a set bit of `words`, `low` for a clear bit.
#[inline(always)]
fn compute_integer_sums<S: Simd>(
    simd: S,
    rows: [&[[i16; WORD_BITS]]; NEURONS_PER_PASS],
    words: &[Word],
    hidden_count: usize,
    low: f64,
) -> [i32; NEURONS_PER_PASS] {
    let mut sums = [i32x16::splat(simd, 0); NEURONS_PER_PASS];
    let mut accumulate_word = {
        #[inline(always)]
        |index: usize, if_clear: i16x32<S>| {
            let outputs =
                mask16x32::from_bitmask(simd, words[index].into()).select(i16x32::splat(simd, 1), if_clear);
            for (sum, row) in sums.iter_mut().zip(rows) {
                *sum += outputs.pairwise_dot_product(i16x32::load_array_ref(simd, &row[index]));
            }
        }
    };
    let low = i16x32::splat(simd, low as i16);
    let last_word = words.len() - 1;
    for index in 0..last_word {
        accumulate_word(index, low);
    }
    // The bits past the last hidden neuron are clear, and must contribute 0 because the rows are arbitrary there.
    let is_neuron = mask16x32::from_bitmask(simd, (1 << (hidden_count - last_word * WORD_BITS)) - 1);
    accumulate_word(last_word, is_neuron.select(low, i16x32::splat(simd, 0)));

    // A horizontal sum of all four vectors: each step adds adjacent lanes.
    let add_adjacent = {
        #[inline(always)]
        |a: i32x16<S>, b: i32x16<S>| a.unzip_low(b) + a.unzip_high(b)
    };
    let four_per_row = add_adjacent(add_adjacent(sums[0], sums[1]), add_adjacent(sums[2], sums[3]));
    let two_per_row = add_adjacent(four_per_row, four_per_row);
    let [a, b, c, d, ..] = add_adjacent(two_per_row, two_per_row).to_array();
    [a, b, c, d]
}
