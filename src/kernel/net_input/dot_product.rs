//! Estimates of net inputs by vectorized `f64` dot products, for neuron-major weights.
//!
//! The products are summed in a different order than in the reference implementation, and may be fused. Let R be
//! the input count, ε be `f64::EPSILON`, and M be the sum of the magnitudes of the products and the bias. To
//! first order, a sum in any order is within (R + 1)·ε·M/2 of the true value (Higham, *Accuracy and Stability
//! of Numerical Algorithms*, §3.1), so two sums differ by at most (R + 1)·ε·M. The error bound is more than
//! twice that, which covers the higher-order terms and the rounding of M and of the comparison.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::exact::compute_reference_net_input;
use crate::kernel::overflow::{OVERFLOW_SAFE_LIMIT, Overflow};
use crate::kernel::simd::{LANES, load, prefetch_line};
use crate::kernel::storage::{Value, WeightsRef};
use crate::kernel::tuning::{MIN_DOT_PRODUCT_INPUTS, PREFETCH_DISTANCE};

/// An approximate net input.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub value: f64,
    /// The maximum distance from the reference value. It is infinite if that value might not be finite.
    pub error_bound: f64,
}

/// Writes the estimate of every neuron for a dense sample, and returns the largest error bound.
#[inline(always)]
pub fn estimate_net_inputs<S: Simd>(
    simd: S,
    weights: WeightsRef,
    sample: &[f64],
    estimates: &mut [f64],
) -> f64 {
    let mut max_error_bound = 0.0;
    for (neuron, estimate) in estimates.iter_mut().enumerate() {
        let Estimate { value, error_bound } =
            estimate_net_input(simd, weights.row(neuron), sample, weights.biases()[neuron]);
        *estimate = value;
        max_error_bound = if error_bound > max_error_bound { error_bound } else { max_error_bound };
    }
    max_error_bound
}

/// Estimates `weights · sample + bias`.
#[inline(always)]
pub fn estimate_net_input<S: Simd, T: Value>(simd: S, weights: &[f64], sample: &[T], bias: f64) -> Estimate {
    let weights = &weights[..sample.len()];
    if sample.len() < MIN_DOT_PRODUCT_INPUTS {
        return match compute_reference_net_input(weights, sample, bias) {
            Ok(value) => Estimate { value, error_bound: 0.0 },
            Err(Overflow) => Estimate { value: 0.0, error_bound: f64::INFINITY },
        };
    }
    let (vectors, remainder) = sample.as_chunks::<LANES>();
    // The remainder is loaded as the last `LANES` values, with the lanes that overlap `vectors` masked out.
    let tail_start = sample.len() - LANES;
    let is_remainder = mask64x8::from_bitmask(simd, 0xff00 >> remainder.len());
    let tail_products = load(simd, &weights[tail_start..]) * load_as_f64(simd, &sample[tail_start..]);
    let mut sums = is_remainder.select(tail_products, f64x8::splat(simd, 0.0));
    let mut magnitudes = sums.abs();
    for (weights, values) in weights.as_chunks::<LANES>().0.iter().zip(vectors) {
        prefetch_line(values.as_ptr().wrapping_add(PREFETCH_DISTANCE));
        let products = load(simd, weights) * load_as_f64(simd, values);
        sums += products;
        magnitudes += products.abs();
    }
    let error_bound = bound_error(weights.len(), magnitudes.reduce_sum() + bias.abs());
    Estimate { value: sums.reduce_sum() + bias, error_bound }
}

/// Returns the error bound of an estimate whose M is at most `magnitude`.
#[inline(always)]
pub fn bound_error(input_count: usize, magnitude: f64) -> f64 {
    let error_bound = 2.0 * f64::EPSILON * f64::from(input_count as u32 + 2) * magnitude;
    // Below the limit, no summation order overflows. NaN and infinite inputs fail the comparison.
    if magnitude < OVERFLOW_SAFE_LIMIT { error_bound } else { f64::INFINITY }
}

#[inline(always)]
fn load_as_f64<S: Simd, T: Value>(simd: S, values: &[T]) -> f64x8<S> {
    let values = &values[..LANES];
    f64x8::from_fn(
        simd,
        #[inline(always)]
        |lane| values[lane].into(),
    )
}
