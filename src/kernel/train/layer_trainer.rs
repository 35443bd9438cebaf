//! [`LayerTrainer`]: trains a working copy of a layer, with its neurons split among threads.
//!
//! An independent neuron's updates depend only on its own weights and targets. Groups of neurons can therefore run
//! a whole epoch without synchronization, and no result depends on the grouping.

use std::ops::Range;

use super::state::TrainerSettings;
use super::trainer::Trainer;
use crate::error::Result;
use crate::kernel::parallel::{Task, choose_thread_count, map_jobs};
use crate::kernel::prepared::LabeledSamples;
use crate::kernel::storage::{Targets, WORD_BITS, Weights};
use crate::kernel::tuning::{AccessOrder, Counters};
use crate::kernel::update::OverflowCheck;

pub struct LayerTrainer {
    settings: TrainerSettings,
    groups: Vec<NeuronGroup>,
    /// The number of threads that the neurons may be split among.
    thread_count: usize,
    epoch_cycles: usize,
}

/// The alignment keeps the counters of two threads out of one pair of cache lines.
#[repr(align(128))]
struct NeuronGroup {
    first_neuron: usize,
    weights: Weights,
    /// Created in the first epoch, so that its small buffers come from the heap arena of the thread that uses them.
    trainer: Option<Trainer>,
}

impl NeuronGroup {
    fn train_epoch(&mut self, settings: TrainerSettings, set: LabeledSamples) -> Result<()> {
        let trainer = match &mut self.trainer {
            Some(trainer) => trainer,
            empty => empty.insert(Trainer::for_neurons(settings, &self.weights, self.first_neuron)?),
        };
        trainer.train_epoch(&mut self.weights, set, None)
    }
}

impl LayerTrainer {
    /// Copies `weights`, for training on `set` or on a permutation of it.
    pub fn new(settings: TrainerSettings, weights: &Weights, set: LabeledSamples) -> Result<Self> {
        let epoch_cycles = set.samples.workload().estimate_cycles(set.columns.len);
        // An eager check must find the first sample that overflows in any neuron.
        let thread_count = match (set.targets, settings.overflow_check) {
            (Targets::Threshold { .. }, OverflowCheck::Lazy) => choose_thread_count(epoch_cycles),
            _ => 1,
        };
        let group_count = select_group_count(set, thread_count, Counters::default());
        Ok(Self { settings, groups: create_groups(weights, group_count, set)?, thread_count, epoch_cycles })
    }

    /// Whether an epoch uses several threads.
    pub fn is_parallel(&self) -> bool {
        self.groups.len() > 1
    }

    /// Trains on each sample of `set` once. After an error, the working copy is invalid.
    pub fn train_epoch(&mut self, set: LabeledSamples) -> Result<()> {
        let cycles = self.epoch_cycles;
        let [group] = &mut self.groups[..] else {
            return self.train_epoch_as_tasks(set, |tasks| map_jobs(cycles, tasks, |task| task())).0;
        };
        group.train_epoch(self.settings, set)?;
        // Unless it averages, a trainer has no state that affects the next epoch's result, so it can be replaced.
        if let Some(trainer) = group.trainer.as_ref().filter(|trainer| trainer.average().is_none()) {
            let group_count = select_group_count(set, self.thread_count, trainer.counters());
            // After a failed allocation one group gives the same result, and `write_weights` reports an overflow.
            if group_count > 1
                && let Ok(groups) = create_groups(&group.weights, group_count, set)
            {
                self.groups = groups;
            }
        }
        Ok(())
    }

    /// Like [`Self::train_epoch`], but passes one task per group to `run_tasks`, which must run them all.
    pub fn train_epoch_as_tasks<T>(
        &mut self,
        set: LabeledSamples,
        run_tasks: impl FnOnce(Vec<Task>) -> T,
    ) -> (Result<()>, T) {
        let settings = self.settings;
        let mut results = Vec::from_fn(self.groups.len(), |_| Ok(()));
        let tasks = (self.groups.iter_mut().zip(&mut results))
            .map(|(group, result)| -> Task { Box::new(move || *result = group.train_epoch(settings, set)) });
        let output = run_tasks(tasks.collect());
        (results.into_iter().collect(), output)
    }

    /// Copies the working weights, or their mean, to `destination`. Returns the number of samples in the mean, if
    /// there is one. After an overflow error, `destination` is invalid.
    pub fn write_weights(&self, destination: &mut Weights) -> Result<Option<u64>> {
        let mut averaged_count = None;
        for NeuronGroup { first_neuron, weights, trainer } in &self.groups {
            destination.zip_neurons(*first_neuron, weights, |_, weight| weight)?;
            let average = trainer.as_ref().and_then(Trainer::average);
            if let Some(average) = average.filter(|average| average.sample_count > 0) {
                let compute_mean = |weight, sum| average.compute_mean(weight, sum);
                destination.zip_neurons(*first_neuron, average.weighted_update_sum, compute_mean)?;
                averaged_count = Some(average.sample_count);
            }
        }
        Ok(averaged_count)
    }
}

fn select_group_count(set: LabeledSamples, thread_count: usize, counters: Counters) -> usize {
    let order = set.columns.range_start().map_or(AccessOrder::Random, |_| AccessOrder::Sequential);
    set.samples.workload().select_group_count(thread_count, order, counters)
}

fn create_groups(weights: &Weights, group_count: usize, set: LabeledSamples) -> Result<Vec<NeuronGroup>> {
    let create_group = |neurons: Range<usize>| {
        let first_neuron = neurons.start;
        let weights = weights.copy_neurons(neurons, set.samples.training_layout())?;
        Ok(NeuronGroup { first_neuron, weights, trainer: None })
    };
    split_neurons(weights.neuron_count, group_count).into_iter().map(create_group).collect()
}

/// Splits the neurons into about `group_count` ranges of similar length. If there are several, each lies within
/// one word of packed targets.
fn split_neurons(neuron_count: usize, group_count: usize) -> Vec<Range<usize>> {
    if group_count == 1 {
        return vec![Range { start: 0, end: neuron_count }];
    }
    let split_word = |start: usize| {
        let len = WORD_BITS.min(neuron_count - start);
        let count = (len * group_count).div_ceil(neuron_count).min(len);
        (0..count).map(move |group| start + len * group / count..start + len * (group + 1) / count)
    };
    (0..neuron_count).step_by(WORD_BITS).flat_map(split_word).collect()
}

#[cfg(test)]
mod tests {
    use super::split_neurons;

    #[test]
    fn groups_are_balanced_and_do_not_cross_a_word() {
        assert_eq!(split_neurons(70, 1), [std::ops::Range { start: 0, end: 70 }]);
        assert_eq!(split_neurons(3, 8), [0..1, 1..2, 2..3]);
        assert_eq!(split_neurons(10, 4), [0..2, 2..5, 5..7, 7..10]);
        assert_eq!(split_neurons(40, 2), [0..16, 16..32, 32..40]);
        assert_eq!(split_neurons(70, 2), [0..32, 32..64, 64..70]);
    }
}
