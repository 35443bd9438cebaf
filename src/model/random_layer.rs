//! The default hidden layer: random hyperplanes on pairs of inputs, positioned within the input ranges.

use rand::{Rng, RngExt};

use super::perceptron::Perceptron;
use crate::data::rng::draw_index;
use crate::error::{RangeConstraint, Result, check_ranges};
use crate::kernel::SparseWeights;

/// Draws the layer that [`Cascade::new`](super::Cascade::new) describes.
pub fn draw_random_layer<R: Rng + ?Sized>(
    ranges: &[[f64; 2]],
    neuron_count: usize,
    rng: &mut R,
) -> Result<SparseWeights> {
    Perceptron::check_dimensions(ranges, neuron_count)?;
    // With this constraint, no weight or bias can overflow.
    check_ranges(ranges, RangeConstraint::Normal)?;

    // A constant input cannot separate samples.
    let mut candidates: Vec<_> =
        (0..ranges.len()).filter(|&input| ranges[input][0] < ranges[input][1]).collect();
    if candidates.is_empty() {
        candidates.extend(0..ranges.len());
    }
    let mut layer = SparseWeights::new(ranges.len());
    for neuron in 0..neuron_count {
        let first = draw_index(candidates.len(), rng);
        let second = (first + 1 + draw_index(candidates.len() - 1, rng)) % candidates.len();
        // The hyperplane has these slopes, and passes through the point at these fractions of the two ranges.
        let mut slopes = [(); 2].map(|()| 2.0 * rng.random::<f64>() - 1.0);
        let mut fractions = [(); 2].map(|()| rng.random::<f64>());
        let is_comparison = neuron.is_multiple_of(2) && first != second;
        if is_comparison {
            slopes[1] = -slopes[0];
            fractions = fractions.map(|fraction| 0.4 + 0.2 * fraction);
        }

        let mut weights = Vec::with_capacity(2);
        let mut bias = 0.0;
        for (index, input) in
            [candidates[first], candidates[second]].into_iter().enumerate().take(candidates.len())
        {
            let [min, max] = ranges[input];
            let width = if min < max { max - min } else { 1.0 };
            weights.push((input, slopes[index] / width));
            bias -= slopes[index] / width * (min + fractions[index] * width);
        }
        layer.push_neuron(weights, bias)?;
    }
    Ok(layer)
}
