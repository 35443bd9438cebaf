//! Training one sample at a time: compute the net inputs, compare the outputs with the targets, and update.

use fearless_simd::{dispatch, prelude::*};

use super::state::{SampleWorkspace, TrainerState};
use crate::kernel::config::FastPath;

use crate::kernel::net_input::{Refiner, compute_net_inputs};
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::prepared::LabeledSamples;
use crate::kernel::simd::{LANES, TILE_SIZE, detect_level};
use crate::kernel::storage::{Targets, Weights};
use crate::kernel::update::NeuronError;

/// Trains on each sample of `set` once. See `Trainer::train_epoch` for `recorded_outputs`.
pub fn train_by_samples(
    state: &mut TrainerState,
    weights: &mut Weights,
    set: &LabeledSamples,
    recorded_outputs: Option<&mut [f64]>,
) -> Result<(), OverflowAt> {
    // For a single neuron, the compiler removes every loop over neurons.
    if weights.neuron_count == 1 && FastPath::SingleNeuron.is_enabled() {
        dispatch!(detect_level(), simd => run_loop::<_, true>(simd, state, weights, set, recorded_outputs))
    } else {
        dispatch!(detect_level(), simd => run_loop::<_, false>(simd, state, weights, set, recorded_outputs))
    }
}

#[inline(always)]
fn run_loop<S: Simd, const SINGLE_NEURON: bool>(
    simd: S,
    state: &mut TrainerState,
    weights: &mut Weights,
    set: &LabeledSamples,
    mut recorded_outputs: Option<&mut [f64]>,
) -> Result<(), OverflowAt> {
    let decision_rule = state.create_decision_rule(set.targets, weights);
    let (updater, counters, SampleWorkspace { net_inputs, outputs, errors }) = state.split_mut(weights);
    let mut updater = updater.specialize::<SINGLE_NEURON>();
    let neuron_count = updater.weights.neuron_count;
    let net_inputs = &mut net_inputs[..neuron_count];
    let mut reader = set.samples.matrix().reader();

    // A prefetch waits for its TLB miss. Those of short samples overlap only if they are issued together.
    let prefetch_count = if reader.matrix.input_count <= LANES { TILE_SIZE } else { 1 };

    for position in 0..set.columns.len {
        if position & (prefetch_count - 1) == 0 {
            let columns = set.columns.slice(position, prefetch_count);
            reader.prefetch_lookahead(columns);
            decision_rule.inspect(|rule| rule.prefetch_lookahead(columns));
        }
        let column = set.columns.column(position);
        let locate_overflow = |Overflow| OverflowAt(column);
        let sample = reader.read_sample(column);
        let weights = updater.weights.as_ref();
        let error_bound = compute_net_inputs(simd, set.samples.strategy, weights, sample, net_inputs)
            .map_err(locate_overflow)?;

        let mut error_count = 0;
        let mut push_error = |neuron: usize, error: f64| {
            errors[error_count] = NeuronError { neuron, error };
            error_count += 1;
        };
        let mut recorded_outputs = recorded_outputs.as_mut().map(|all| &mut all[column * neuron_count..]);
        if let Targets::Smooth { values: targets, activation, .. } = set.targets {
            for (neuron, &target) in targets[column * neuron_count..][..neuron_count].iter().enumerate() {
                let output = activation.apply(net_inputs[neuron]);
                if target != output {
                    push_error(neuron, target - output);
                    if let Some(recorded) = &mut recorded_outputs {
                        recorded[neuron] = output;
                    }
                }
            }
        } else if let Some(decision_rule) = decision_rule {
            let decision_rule =
                if SINGLE_NEURON { decision_rule.assume_independent() } else { decision_rule };

            let refiner = Refiner { decision_rule, weights, sample, column };
            refiner.resolve_outputs(net_inputs, error_bound, outputs).map_err(locate_overflow)?;
            for (word, &output) in outputs[..decision_rule.words_per_sample(neuron_count)].iter().enumerate()
            {
                let target = decision_rule.read_target(column, word);
                decision_rule.for_each_error(word, target, output, |neuron, error| {
                    push_error(neuron, error);
                    if let Some(recorded) = &mut recorded_outputs {
                        recorded[neuron] -= error; // output = target − error
                    }
                });
            }
        }

        if error_count > 0 {
            updater
                .apply_sample_update(
                    simd,
                    &errors[..error_count],
                    sample,
                    set.sample_weight(column),
                    counters.sample_count,
                )
                .map_err(locate_overflow)?;
            counters.mistake_count += 1;
        }
        counters.sample_count += 1;
    }
    Ok(())
}
