//! [`EpochRunner`]: trains a working copy of a layer's weights, one epoch at a time.

use crate::data::rng::fill_permutation;
use crate::error::Result;
use crate::kernel::{LabeledSamples, LayerTrainer, OverflowCheck, Selection, Task};
use crate::model::Perceptron;
use crate::toolbox::settings::TrainFcn;

pub struct EpochRunner<'a> {
    set: LabeledSamples<'a>,
    trainer: LayerTrainer,
    shuffle: Option<Shuffle>,
}

/// The state of `Trainr`.
struct Shuffle {
    seed: u32,
    permutation_index: u64,
    columns: Vec<usize>,
}

impl<'a> EpochRunner<'a> {
    /// Starts from the weights and the settings of `net`.
    pub fn new(net: &Perceptron, set: LabeledSamples<'a>, overflow_check: OverflowCheck) -> Result<Self> {
        let settings = net.to_trainer_settings(overflow_check)?;
        let shuffle = match net.train_fcn {
            TrainFcn::Trainr { seed } => Some(Shuffle {
                seed,
                permutation_index: net.shuffled_epochs,
                columns: vec![0; set.columns.len],
            }),
            TrainFcn::Trainc | TrainFcn::Trainb | TrainFcn::Lacking(_) => None,
        };
        Ok(Self { set, trainer: LayerTrainer::new(settings, net.weights(), set)?, shuffle })
    }

    /// Whether an epoch uses several threads.
    pub fn is_parallel(&self) -> bool {
        self.trainer.is_parallel()
    }

    /// Trains the working copy on every sample once.
    pub fn run_epoch(&mut self) -> Result<()> {
        self.trainer.train_epoch(select_next_order(self.set, &mut self.shuffle))
    }

    /// Like [`Self::run_epoch`], but passes the work to `run_tasks`, which must run every task.
    pub fn run_epoch_as_tasks<T>(&mut self, run_tasks: impl FnOnce(Vec<Task>) -> T) -> (Result<()>, T) {
        self.trainer.train_epoch_as_tasks(select_next_order(self.set, &mut self.shuffle), run_tasks)
    }

    /// Copies the working weights, or their mean, to `net`. After an overflow error, the weights of `net` are invalid.
    pub fn write_weights(&self, net: &mut Perceptron) -> Result<()> {
        if let Some(averaged_count) = self.trainer.write_weights(net.parameters.weights_mut())? {
            net.parameters.metadata.averaged_count = averaged_count;
        }
        if let Some(shuffle) = &self.shuffle {
            net.shuffled_epochs = shuffle.permutation_index;
        }
        Ok(())
    }
}

/// Returns `set` in the order of the next epoch, and advances `shuffle`.
fn select_next_order<'a>(set: LabeledSamples<'a>, shuffle: &'a mut Option<Shuffle>) -> LabeledSamples<'a> {
    let Some(Shuffle { seed, permutation_index, columns }) = shuffle else { return set };
    fill_permutation(columns, |position| set.columns.column(position), *seed, *permutation_index);
    *permutation_index = permutation_index.wrapping_add(1);
    LabeledSamples { columns: Selection::from_indices(columns), ..set }
}
