//! Net inputs in `f64`: exact sums, dot product estimates, and the refinement of uncertain estimates.
//!
//! To add a strategy:
//!
//! 1. Implement it in a file here, add a `Strategy` variant, and select it in `tuning.rs`. A strategy that
//!    estimates requires dense samples and neuron-major weights, because [`Refiner`] does.
//! 2. If it processes one sample at a time, call it from [`compute_net_inputs`]. Otherwise call it from
//!    `Trainer::train_epoch` and `Scorer::compute_outputs`, as the quantized strategy is.
//! 3. Add it to `for_each_config` in `tests/support.rs`, and test its error bound in `tests/bounds.rs`.

pub mod condition;
pub mod dot_product;
mod exact;
pub mod neuron_lanes;
mod refine;
#[cfg(feature = "csv")]
pub mod rule_layer;
pub mod sample_lanes;
pub mod sparse_layer;

pub use exact::{compute_reference_net_input, sum_in_reference_order};
use fearless_simd::Simd;
pub use refine::Refiner;

use super::config::Strategy;
use super::overflow::Overflow;
use super::storage::{Sample, WeightsRef};

/// Writes the net inputs of one sample, and returns a bound on their distance from the reference values.
///
/// The bound is zero if they are exact, and infinite if a reference value might not be finite.
#[inline(always)]
pub fn compute_net_inputs<S: Simd>(
    simd: S,
    strategy: Strategy,
    weights: WeightsRef,
    sample: Sample,
    net_inputs: &mut [f64],
) -> Result<f64, Overflow> {
    match strategy {
        Strategy::Exact => neuron_lanes::compute_net_inputs(simd, weights, sample, net_inputs).map(|()| 0.0),
        // Quantization needs a tile, so one sample falls back to dot products, which use the same layout.
        Strategy::DotProduct | Strategy::Quantized => {
            Ok(dot_product::estimate_net_inputs(simd, weights, sample.values, net_inputs))
        }
    }
}
