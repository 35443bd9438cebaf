//! One net input, summed sequentially as in the reference implementation.

use crate::kernel::overflow::Overflow;
use crate::kernel::storage::Value;

/// Sums `products` from left to right, and then adds `bias`.
#[inline(always)]
pub fn sum_in_reference_order(products: impl Iterator<Item = f64>, bias: f64) -> Result<f64, Overflow> {
    let net_input = products.fold(0.0, |sum, product| sum + product) + bias;
    if net_input.is_finite() { Ok(net_input) } else { Err(Overflow) }
}

/// Computes the reference net input of one neuron for a dense sample.
#[inline(always)]
pub fn compute_reference_net_input<T: Value>(
    weights: &[f64],
    sample: &[T],
    bias: f64,
) -> Result<f64, Overflow> {
    sum_in_reference_order(weights.iter().zip(sample).map(|(weight, &value)| weight * value.into()), bias)
}
