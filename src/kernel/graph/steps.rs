//! The arithmetic of each step of a [`Graph`], for `N` samples at once.
//!
//! A value is an array with one lane per sample. Lanes are independent, so `N` does not affect a result.

use std::array;

use fearless_simd::Simd;

use super::description::{Graph, LayerTransfer, Operation, Source};
use crate::kernel::net_input::{neuron_lanes, sample_lanes};
use crate::kernel::overflow::Overflow;
use crate::kernel::storage::Sample;
use crate::kernel::transfer::{Activation, Transfer, apply_softmax};

/// Runs every step. `values` starts with the samples, and has one element per value of `graph`. `N` is 1 or a multiple of
/// [`LANES`](crate::kernel::simd::LANES).
///
/// Fails if, in any lane, an input is invalid, a net input is not finite, or an output is infinite.
#[inline(always)]
pub fn run_steps<S: Simd, const N: usize>(
    simd: S,
    graph: &Graph,
    values: &mut [[f64; N]],
) -> Result<(), Overflow> {
    let samples = values[..graph.input_count].as_flattened();
    if !Sample::dense(samples).is_finite()
        && !samples.iter().enumerate().all(|(index, &value)| graph.accepts_input(index / N, value))
    {
        return Err(Overflow);
    }
    for step in &graph.steps {
        let (earlier_values, output) = values[..step.output.end].split_at_mut(step.output.start);
        let input = &earlier_values[step.input.clone()];
        match &step.operation {
            Operation::Scale(scaling) => {
                for ((output, input), function) in output.iter_mut().zip(input).zip(scaling.functions()) {
                    match function.as_affine() {
                        Some(affine) => map_lanes(input, output, |value| affine.apply(value)),
                        None => map_lanes(input, output, |value| function.apply(value)),
                    }
                }
            }
            Operation::Unscale(functions) => {
                for ((output, input), function) in output.iter_mut().zip(input).zip(functions) {
                    map_lanes(input, output, |value| function.invert(value));
                }
            }
            Operation::Gather(sources) => {
                for (output, &source) in output.iter_mut().zip(sources) {
                    *output = gather_value(source, input);
                }
            }
            Operation::Layer(layer, transfer) => {
                let weights = layer.weights().as_ref();
                if N == 1 {
                    let sample = Sample::dense(input.as_flattened());
                    neuron_lanes::compute_net_inputs(simd, weights, sample, output.as_flattened_mut())?;
                } else {
                    sample_lanes::compute_transposed_net_inputs(simd, weights, input, output)?;
                }
                apply_transfer(*transfer, output);
            }
        }
    }
    let outputs = values[graph.output_range()].as_flattened();
    if outputs.iter().fold(false, |any, value| any | value.is_infinite()) { Err(Overflow) } else { Ok(()) }
}

/// Unlike `array::map`, this is always inlined, and so is compiled for the SIMD level.
#[inline(always)]
fn map_lanes<const N: usize>(input: &[f64; N], output: &mut [f64; N], function: impl Fn(f64) -> f64) {
    for (output, &value) in output.iter_mut().zip(input) {
        *output = function(value);
    }
}

#[inline(always)]
fn gather_value<const N: usize>(source: Source, input: &[[f64; N]]) -> [f64; N] {
    match source {
        Source::Value(index) => input[index],
        Source::Constant(value) => [value; N],
        Source::ValueOr { index, default } => {
            input[index].map(|value| if value.is_nan() { default } else { value })
        }
        Source::IsKnown(index) => input[index].map(|value| f64::from(!value.is_nan())),
        Source::ValueIfKnown(index) => {
            array::from_fn(|lane| if input[index + 1][lane] < 0.5 { f64::NAN } else { input[index][lane] })
        }
    }
}

/// Replaces finite net inputs by outputs.
#[inline(always)]
fn apply_transfer<const N: usize>(transfer: LayerTransfer, neurons: &mut [[f64; N]]) {
    let values = neurons.as_flattened_mut();
    match transfer {
        LayerTransfer::Trainable(Transfer::Smooth(Activation::Linear)) => {}
        // A loop per activation has no branch, so it is vectorized.
        LayerTransfer::Trainable(Transfer::Smooth(Activation::Logistic)) => {
            for value in values {
                *value = Activation::Logistic.apply(*value);
            }
        }
        LayerTransfer::Trainable(Transfer::Smooth(Activation::Tanh)) => {
            for value in values {
                *value = Activation::Tanh.apply(*value);
            }
        }
        LayerTransfer::Trainable(Transfer::Threshold { low }) => {
            values.iter_mut().for_each(|value| *value = if *value >= 0.0 { 1.0 } else { low });
        }
        LayerTransfer::Trainable(Transfer::Competitive) => {
            for lane in 0..N {
                let winner = (1..neurons.len()).fold(0, |best, index| {
                    if neurons[index][lane] > neurons[best][lane] { index } else { best }
                });
                for (index, neuron) in neurons.iter_mut().enumerate() {
                    neuron[lane] = f64::from(index == winner);
                }
            }
        }
        LayerTransfer::Softmax => apply_softmax(neurons, 1.0),
        LayerTransfer::Clamp { min, max } => {
            values.iter_mut().for_each(|value| *value = value.clamp(min, max))
        }
        LayerTransfer::Elliott => values.iter_mut().for_each(|value| *value /= 1.0 + value.abs()),
    }
}
