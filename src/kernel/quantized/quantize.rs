//! Symmetric linear quantization: `value ≈ scale · q`, where `q` is a 15-bit signed integer in an `i16`.

use fearless_simd::{f32x16, f64x8, i32x16, mask64x8, prelude::*, u32x16};

use crate::kernel::config::FastPath;
use crate::kernel::overflow::find_max_magnitude;
use crate::kernel::simd::{LANES, load, prefetch_line};
use crate::kernel::tuning::PREFETCH_DISTANCE;

/// The maximum magnitude of a quantized value.
pub const MAX_QUANTIZED: f32 = 16383.0;

/// The scale of small integers, which are quantized exactly. [`choose_scale`] never returns it.
pub const INTEGER_SCALE: f32 = 1.0;

/// The range of the maximum magnitude from which a scale is computed. It ensures that no sum of products
/// overflows `f32`, and that no product of two scales underflows.
const MAX_MAGNITUDE: f64 = 1e13;
const MIN_MAGNITUDE: f64 = 1e-14;

/// The fraction of the quantized range that a new scale uses. The rest is headroom for reusing the scale.
const RANGE_UTILIZATION: f64 = 0.6;

/// Whether all values are integers of at most [`MAX_QUANTIZED`] in magnitude. It usually returns `false` early.
#[inline(always)]
pub fn are_small_integers<S: Simd>(simd: S, values: &[[f64; LANES]]) -> bool {
    let mut is_integer = mask64x8::splat(simd, FastPath::ExactIntegers.is_enabled());
    for (index, values) in values.iter().enumerate() {
        prefetch_line(values.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        let magnitudes = load(simd, values).abs();
        is_integer &= magnitudes.min(f64::from(MAX_QUANTIZED)).round_ties_even().simd_eq(magnitudes);
        if index % 8 == 0 && is_integer.any_false() {
            break;
        }
    }
    is_integer.all_true()
}

/// Returns a scale for `values`. It is infinite if they are too large or not finite; the quantized values
/// are then arbitrary, and the error bound is not finite.
#[inline(always)]
pub fn choose_scale(values: &[[f64; LANES]]) -> f32 {
    let max_magnitude = find_max_magnitude(values.as_flattened());
    let scale = (max_magnitude.max(MIN_MAGNITUDE) / (RANGE_UTILIZATION * f64::from(MAX_QUANTIZED))) as f32;
    // Setting the lowest mantissa bit ensures that the scale differs from `INTEGER_SCALE`.
    if max_magnitude < MAX_MAGNITUDE { f32::from_bits(scale.to_bits() | 1) } else { f32::INFINITY }
}

/// A bound on |x − x̂| / scale for one value: 0.5 from rounding to an integer, and 0.01 for `f32` rounding.
pub const MAX_ERROR_PER_SCALE: f32 = 0.51;

/// Returns a bound on ‖x − x̂‖ / scale.
#[inline(always)]
pub fn bound_error_per_scale(input_count: usize) -> f32 {
    MAX_ERROR_PER_SCALE * (input_count as f32).sqrt()
}

/// Per-lane statistics of the values that [`quantize`] produced.
pub struct QuantizationStats<S: Simd> {
    /// The bit pattern of the maximum magnitude. It sorts like the value, with NaN above infinity.
    max_magnitude_bits: u32x16<S>,
    pub sum_of_squares: f32x16<S>,
}

impl<S: Simd> QuantizationStats<S> {
    /// Whether no value exceeded [`MAX_QUANTIZED`]. Otherwise the quantized values are invalid.
    #[inline(always)]
    pub fn is_in_range(&self) -> bool {
        self.max_magnitude_bits.simd_le(MAX_QUANTIZED.to_bits()).all_true()
    }

    /// Whether a new scale would improve the resolution by less than a factor of two.
    #[inline(always)]
    pub fn has_adequate_resolution(&self) -> bool {
        self.max_magnitude_bits.simd_gt((0.5 * RANGE_UTILIZATION as f32 * MAX_QUANTIZED).to_bits()).any_true()
    }
}

/// Writes `round(value · inverse_scale)` for each value. With `PREFETCH`, it prefetches the memory after `values`.
#[inline(always)]
pub fn quantize<S: Simd, const PREFETCH: bool>(
    simd: S,
    values: &[[f64; LANES]],
    inverse_scale: f32,
    output: &mut [[i16; LANES]],
) -> QuantizationStats<S> {
    let mut stats = QuantizationStats {
        max_magnitude_bits: u32x16::splat(simd, 0),
        sum_of_squares: f32x16::splat(simd, 0.0),
    };
    let mut quantize_two_vectors = {
        #[inline(always)]
        |first: f64x8<S>, second: f64x8<S>| {
            let scaled = first.narrow(second) * inverse_scale;
            stats.max_magnitude_bits = stats.max_magnitude_bits.max(scaled.abs().bitcast::<u32x16<S>>());
            stats.sum_of_squares = scaled.mul_add(scaled, stats.sum_of_squares);
            // Adding 1.5·2²³ rounds to an integer, and leaves it in the low mantissa bits. `narrow`
            // truncates to those bits.
            let (first, second) = (scaled + (3 << 22) as f32).bitcast::<i32x16<S>>().split();
            first.narrow(second)
        }
    };
    let (output_chunks, output_remainder) = output[..values.len()].as_chunks_mut::<2>();
    let (chunks, remainder) = values.as_chunks();
    for ([first, second], output) in chunks.iter().zip(output_chunks) {
        if PREFETCH {
            prefetch_line(first.as_ptr().wrapping_add(PREFETCH_DISTANCE));
            prefetch_line(second.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        }
        quantize_two_vectors(load(simd, first), load(simd, second)).store_slice(output.as_flattened_mut());
    }
    if let ([last], [output]) = (remainder, output_remainder) {
        quantize_two_vectors(load(simd, last), f64x8::splat(simd, 0.0)).split().0.store_array(output);
    }
    stats
}
