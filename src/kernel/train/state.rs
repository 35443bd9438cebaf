//! The state that both training loops share.

use crate::error::Result;
use crate::kernel::decision::DecisionRule;
use crate::kernel::storage::{Targets, WORD_BITS, Weights, Word};
use crate::kernel::tuning::Counters;
use crate::kernel::update::{
    Accumulator, LearningRule, NeuronError, OverflowCheck, UpdateMode, UpdateScratch, Updater,
};

#[derive(Clone, Copy, Debug)]
pub struct TrainerSettings {
    pub rule: LearningRule,
    pub mode: UpdateMode,
    /// See `TrainParam::margin`.
    pub margin: Option<f64>,
    pub overflow_check: OverflowCheck,
    /// The initial value of [`Counters::sample_count`]. With [`UpdateMode::Averaged`], the initial weights
    /// count as the mean over this many samples.
    pub initial_sample_count: u64,
}

/// Preallocated buffers for one sample, so that online learning never allocates.
#[derive(Clone, Debug)]
pub struct SampleWorkspace {
    pub net_inputs: Vec<f64>,
    pub outputs: Vec<Word>,
    pub errors: Vec<NeuronError>,
}

#[derive(Clone, Debug)]
pub struct TrainerState {
    pub settings: TrainerSettings,
    pub accumulator: Accumulator,
    pub counters: Counters,
    /// The index, in the targets, of the first neuron that is trained.
    first_neuron: usize,
    workspace: SampleWorkspace,
    update_scratch: UpdateScratch,
}

impl TrainerState {
    pub fn new(settings: TrainerSettings, weights: &Weights, first_neuron: usize) -> Result<Self> {
        let neuron_count = weights.neuron_count;
        Ok(Self {
            settings,
            accumulator: Accumulator::new(settings.mode, weights)?,
            counters: Counters { sample_count: settings.initial_sample_count, ..Counters::default() },
            first_neuron,
            workspace: SampleWorkspace {
                net_inputs: vec![0.0; neuron_count],
                outputs: vec![0; neuron_count.div_ceil(WORD_BITS)],
                errors: vec![NeuronError::default(); neuron_count],
            },
            update_scratch: UpdateScratch::new(settings.rule, weights),
        })
    }

    /// Returns the decision rule for the neurons in `weights`, or `None` for smooth neurons.
    #[inline(always)]
    pub fn create_decision_rule<'a>(
        &self,
        targets: &'a Targets,
        weights: &Weights,
    ) -> Option<DecisionRule<'a>> {
        let rule = DecisionRule::for_targets(targets, self.settings.margin)?;
        let is_whole_layer = weights.neuron_count == targets.neuron_count();
        Some(if is_whole_layer { rule } else { rule.select_neurons(self.first_neuron, weights.neuron_count) })
    }

    /// Splits the state into disjoint borrows for a training loop over `weights`.
    #[inline(always)]
    pub fn split_mut<'a>(
        &'a mut self,
        weights: &'a mut Weights,
    ) -> (Updater<'a>, &'a mut Counters, &'a mut SampleWorkspace) {
        let updater = Updater {
            rule: self.settings.rule,
            overflow_check: self.settings.overflow_check,
            weights: weights.as_mut(),
            accumulator: self.accumulator.as_mut(),
            scratch: &mut self.update_scratch,
        };
        (updater, &mut self.counters, &mut self.workspace)
    }
}
