//! Per-sample results: activations, threshold outputs and classes.

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};

use super::scorer::Inference;
use crate::kernel::decision::DecisionRule;
use crate::kernel::net_input::sparse_layer;
use crate::kernel::overflow::OverflowAt;
use crate::kernel::prepared::PreparedSamples;
use crate::kernel::simd::{LANES, chunk_starts, detect_level};
use crate::kernel::storage::{BitMatrix, Layer, SampleMatrix, Selection, WORD_BITS, Weights, Word};
use crate::kernel::transfer::{Activation, Transfer};

/// Writes `activation` of each net input of `columns`. [`Activation::Linear`] gives the net inputs.
pub fn compute_activations(
    weights: &Weights,
    samples: &PreparedSamples,
    columns: Selection,
    activation: Activation,
    outputs: &mut [f64],
) -> Result<(), OverflowAt> {
    let inference = Inference::exact(weights, samples);
    inference.for_each_chunk(columns, weights.neuron_count, outputs, |scorer, columns, outputs| {
        outputs.copy_from_slice(scorer.compute_net_inputs(columns)?);
        if activation != Activation::Linear {
            outputs.iter_mut().for_each(|output| *output = activation.apply(*output));
        }
        Ok(())
    })
}

/// Writes the outputs of all samples. `outputs` must be zeroed.
pub fn compute_outputs(
    weights: &Weights,
    samples: SampleMatrix,
    transfer: Transfer,
    outputs: &mut [f64],
) -> Result<(), OverflowAt> {
    let neuron_count = weights.neuron_count;
    let columns = samples.select_all();
    let samples = &PreparedSamples::for_inference(samples, neuron_count);
    match transfer {
        Transfer::Smooth(activation) => compute_activations(weights, samples, columns, activation, outputs),
        Transfer::Competitive => Inference::new(weights, samples).for_each_chunk(
            columns,
            neuron_count,
            outputs,
            |scorer, columns, outputs| {
                let winners = scorer.compute_outputs(DecisionRule::ARGMAX, columns)?;
                for (outputs, &winner) in outputs.chunks_exact_mut(neuron_count).zip(winners) {
                    outputs[winner as usize] = 1.0;
                }
                Ok(())
            },
        ),
        Transfer::Threshold { low } => Inference::new(weights, samples).for_each_chunk(
            columns,
            neuron_count,
            outputs,
            |scorer, columns, outputs| {
                let words = scorer.compute_outputs(DecisionRule::THRESHOLD, columns)?;
                dispatch!(detect_level(), simd => unpack_outputs(simd, words, neuron_count, low, outputs));
                Ok(())
            },
        ),
    }
}

/// Writes 1 for each set bit and `low` for each clear bit, with `neuron_count` values per sample.
#[inline(always)]
fn unpack_outputs<S: Simd>(simd: S, words: &[Word], neuron_count: usize, low: f64, outputs: &mut [f64]) {
    if neuron_count == 1 {
        return outputs
            .iter_mut()
            .zip(words)
            .for_each(|(output, &word)| *output = if word == 0 { low } else { 1.0 });
    }
    for (position, words) in words.chunks_exact(neuron_count.div_ceil(WORD_BITS)).enumerate() {
        for neuron in chunk_starts(neuron_count, LANES) {
            let is_active =
                mask64x8::from_bitmask(simd, (words[neuron / WORD_BITS] >> (neuron % WORD_BITS)).into());
            let values = is_active.select(f64x8::splat(simd, 1.0), f64x8::splat(simd, low));
            // A full vector may extend into the outputs of later samples, which are overwritten afterwards.
            let remaining = &mut outputs[position * neuron_count + neuron..];
            match remaining.first_chunk_mut() {
                Some(outputs) => values.store_array(outputs),
                None => {
                    remaining.iter_mut().zip(values.to_array()).for_each(|(output, value)| *output = value)
                }
            }
        }
    }
}

/// Writes the class of each sample: the neuron with the highest net input, or the output of a single neuron.
pub fn classify(weights: &Weights, samples: SampleMatrix, classes: &mut [usize]) -> Result<(), OverflowAt> {
    let decision_rule = if weights.neuron_count > 1 { DecisionRule::ARGMAX } else { DecisionRule::THRESHOLD };
    let prepared = PreparedSamples::for_inference(samples, weights.neuron_count);
    Inference::new(weights, &prepared).for_each_chunk(
        samples.select_all(),
        1,
        classes,
        |scorer, columns, classes| {
            let words = scorer.compute_outputs(decision_rule, columns)?;
            classes.iter_mut().zip(words).for_each(|(class, &word)| *class = word as usize);
            Ok(())
        },
    )
}

/// Sets the bit of each neuron whose net input is at least 0. `bits` has one column per element of `columns`.
pub fn compute_threshold_bits(
    layer: &Layer,
    samples: SampleMatrix,
    columns: Selection,
    bits: &mut BitMatrix,
) -> Result<(), OverflowAt> {
    let weights = match layer {
        Layer::Sparse(weights, _) => {
            return sparse_layer::compute_threshold_bits(weights, samples, columns, bits.words_mut());
        }
        Layer::Dense(weights) => weights,
    };
    let samples = PreparedSamples::for_inference(samples, weights.neuron_count);
    let word_count = weights.neuron_count.div_ceil(WORD_BITS);
    Inference::new(weights, &samples).for_each_chunk(
        columns,
        word_count,
        bits.words_mut(),
        |scorer, columns, words| {
            words.copy_from_slice(scorer.compute_outputs(DecisionRule::THRESHOLD, columns)?);
            Ok(())
        },
    )
}
