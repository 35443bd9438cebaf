//! [`Refiner`]: recomputes uncertain estimates until the outputs of a sample are certain.

use fearless_simd::Simd;

use super::dot_product::estimate_net_input;
use super::exact::compute_reference_net_input;
use crate::kernel::decision::DecisionRule;
use crate::kernel::overflow::Overflow;
use crate::kernel::simd::TileVector;
use crate::kernel::storage::{Sample, WeightsRef, Word};

/// The inputs that are needed to recompute the net inputs of the sample in `column`.
#[derive(Clone, Copy)]
pub struct Refiner<'a> {
    pub decision_rule: DecisionRule<'a>,
    pub weights: WeightsRef<'a>,
    pub sample: Sample<'a>,
    pub column: usize,
}

impl Refiner<'_> {
    /// Writes the reference outputs, given `estimates` within `error_bound`. Uncertain estimates are
    /// replaced by exact sums.
    #[inline(always)]
    pub fn resolve_outputs(
        self,
        estimates: &mut [f64],
        error_bound: f64,
        outputs: &mut [Word],
    ) -> Result<(), Overflow> {
        let Self { decision_rule, weights, sample, column } = self;
        if error_bound != 0.0 {
            decision_rule.for_each_uncertain(
                column,
                estimates,
                error_bound,
                #[inline(always)]
                |neuron, estimate| {
                    recompute_in_reference_order(weights, neuron, sample).map(|exact| *estimate = exact)
                },
            )?;
        }
        decision_rule.compute_outputs(column, estimates, outputs);
        Ok(())
    }

    /// Like [`Self::resolve_outputs`], for quantized estimates. It first replaces the uncertain ones by dot
    /// products, which resolve nearly all of them. Returns the number of dot products.
    #[cold]
    #[inline(never)]
    pub fn resolve_quantized_outputs<S: Simd>(
        self,
        simd: S,
        estimates: &mut [f64],
        error_bound: f32,
        outputs: &mut [Word],
    ) -> Result<usize, Overflow> {
        let Self { decision_rule, weights, sample, column } = self;
        let mut refined_error_bound = 0.0;
        let mut recomputed_count = 0;
        simd.vectorize(
            #[inline(always)]
            || {
                decision_rule.for_each_uncertain(
                    column,
                    estimates,
                    error_bound.into(),
                    #[inline(always)]
                    |neuron, estimate| {
                        let refined = estimate_net_input(
                            simd,
                            weights.row(neuron),
                            sample.values,
                            weights.biases()[neuron],
                        );
                        *estimate = refined.value;
                        refined_error_bound = f64::max(refined_error_bound, refined.error_bound);
                        recomputed_count += 1;
                        Ok(())
                    },
                )?;
                self.resolve_outputs(estimates, refined_error_bound, outputs)
            },
        )?;
        Ok(recomputed_count)
    }

    /// Copies the estimates of the sample in `lane` out of a tile's estimates.
    #[inline(always)]
    pub fn extract_lane<S: Simd>(simd: S, tile_estimates: &[TileVector], lane: usize, estimates: &mut [f64]) {
        for (estimate, vector) in estimates.iter_mut().zip(tile_estimates) {
            *estimate = vector.load_f32(simd)[lane].into();
        }
    }
}

/// Not inlined, because it is rarely called from hot loops.
#[inline(never)]
fn recompute_in_reference_order(weights: WeightsRef, neuron: usize, sample: Sample) -> Result<f64, Overflow> {
    compute_reference_net_input(weights.row(neuron), sample.values, weights.biases()[neuron])
}
