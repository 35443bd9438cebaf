//! The total loss on a labeled set, from which `perf` is computed.

use std::sync::atomic::{AtomicU64, Ordering};

use fearless_simd::dispatch;

use super::scorer::Inference;
use crate::kernel::config::FastPath;
use crate::kernel::decision::DecisionRule;
use crate::kernel::overflow::OverflowAt;
use crate::kernel::parallel::Task;
use crate::kernel::prepared::LabeledSamples;
use crate::kernel::simd::detect_level;
use crate::kernel::storage::{Targets, Weights};

/// The loss of one output, as a function of its error.
#[derive(Clone, Copy, Debug)]
pub enum Loss {
    Absolute,
    Squared,
}

impl Loss {
    #[inline(always)]
    pub fn apply(self, error: f64) -> f64 {
        match self {
            Self::Absolute => error.abs(),
            Self::Squared => error * error,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct LossSum {
    /// The sum over the samples, in order, of the sample weight times the loss of all outputs.
    pub total_loss: f64,
    /// The sum of the sample weights.
    pub total_weight: f64,
}

/// Sums `loss` over `set`. `sample_losses` is a scratch buffer that repeated calls can share.
///
/// The threads that compute the sum first run `tasks`, even if the sum fails.
pub fn sum_loss(
    weights: &Weights,
    set: LabeledSamples,
    margin: Option<f64>,
    loss: Loss,
    sample_losses: &mut Vec<f64>,
    tasks: Vec<Task>,
) -> Result<LossSum, OverflowAt> {
    let decision_rule = DecisionRule::for_targets(set.targets, margin);
    if let (Some(decision_rule), None) = (decision_rule, set.sample_weights)
        && FastPath::ErrorCount.is_enabled()
    {
        // Every wrong output has the same small integer loss, so the sum is exact in any order.
        let error_count = count_errors(weights, set, decision_rule, tasks)?;
        let total_loss = loss.apply(decision_rule.error_magnitude) * error_count as f64;
        return Ok(LossSum { total_loss, total_weight: set.columns.len as f64 });
    }

    let neuron_count = weights.neuron_count;
    sample_losses.resize(set.columns.len, 0.0);
    if let Targets::Smooth { values: targets, activation, .. } = set.targets {
        Inference::exact(weights, set.samples).for_each_chunk_after_tasks(
            tasks,
            set.columns,
            1,
            sample_losses,
            |scorer, columns, losses| {
                for (position, net_inputs) in
                    scorer.compute_net_inputs(columns)?.chunks_exact(neuron_count).enumerate()
                {
                    let pairs = net_inputs.iter().zip(&targets[columns.column(position) * neuron_count..]);
                    let errors = pairs.map(|(&net_input, target)| target - activation.apply(net_input));
                    losses[position] = errors.fold(0.0, |sum, error| sum + loss.apply(error));
                }
                Ok(())
            },
        )?;
    } else if let Some(decision_rule) = decision_rule {
        let word_count = decision_rule.words_per_sample(neuron_count);
        let loss_per_error = loss.apply(decision_rule.error_magnitude);
        Inference::new(weights, set.samples).for_each_chunk_after_tasks(
            tasks,
            set.columns,
            1,
            sample_losses,
            |scorer, columns, losses| {
                let outputs = scorer.compute_outputs(decision_rule, columns)?;
                for (position, outputs) in outputs.chunks_exact(word_count).enumerate() {
                    let error_count =
                        decision_rule.count_errors(columns.column(position), word_count, outputs);
                    losses[position] = loss_per_error * error_count as f64;
                }
                Ok(())
            },
        )?;
    }

    let mut sum = LossSum { total_loss: 0.0, total_weight: 0.0 };
    for (position, sample_loss) in sample_losses.iter().enumerate() {
        let sample_weight = set.sample_weight(set.columns.column(position));
        sum.total_loss += sample_weight * sample_loss;
        sum.total_weight += sample_weight;
    }
    Ok(sum)
}

/// Counts the wrong outputs of all samples.
fn count_errors(
    weights: &Weights,
    set: LabeledSamples,
    decision_rule: DecisionRule,
    tasks: Vec<Task>,
) -> Result<u64, OverflowAt> {
    let word_count = decision_rule.words_per_sample(weights.neuron_count);
    let total = AtomicU64::new(0);
    let unit_results = &mut vec![(); set.columns.len];
    let inference = Inference::new(weights, set.samples);
    inference.for_each_chunk_after_tasks(tasks, set.columns, 1, unit_results, |scorer, columns, _| {
        let outputs = scorer.compute_outputs(decision_rule, columns)?;
        let count = dispatch!(detect_level(), _ => match columns.range_start() {
            Some(start) => decision_rule.count_errors(start, word_count, outputs),
            None => (outputs.chunks_exact(word_count).enumerate())
                .map(|(position, outputs)| decision_rule.count_errors(columns.column(position), word_count, outputs))
                .sum(),
        });
        total.fetch_add(count, Ordering::Relaxed);
        Ok(())
    })?;
    Ok(total.into_inner())
}
