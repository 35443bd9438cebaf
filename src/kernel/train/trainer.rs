//! [`Trainer`]: the kernel's entry point for training.

use fearless_simd::dispatch;

use super::sample_loop::train_by_samples;
use super::short_loop::train_short_samples;
use super::state::{TrainerSettings, TrainerState};
use super::tile_loop::{TileWorkspace, train_by_tiles};
use crate::error::Result;
use crate::kernel::config::{ChunkMode, KernelConfig, Strategy};
use crate::kernel::decision::DecisionRule;
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::prepared::{LabeledSamples, PreparedSamples};
use crate::kernel::simd::{chunk_starts, detect_level};
use crate::kernel::single::WeightAverage;
use crate::kernel::storage::{Sample, SampleMatrix, SparsityPattern, Storage, Targets, Weights};
use crate::kernel::tuning::{Counters, TRAINING_CHUNK_SIZE, Workload};
use crate::kernel::update::{Accumulator, LearningRule, NeuronError, OverflowCheck, UpdateScratch, Updater};

/// Trains one layer. It holds all state that persists between samples, except for the weights.
#[derive(Clone, Debug)]
pub struct Trainer {
    state: TrainerState,
    chunk_mode: ChunkMode,
    /// Allocated when the quantized strategy is first used.
    tile_workspace: Option<TileWorkspace>,
}

impl Trainer {
    /// Creates a trainer for weights with the shape and the layout of `weights`.
    pub fn new(settings: TrainerSettings, weights: &Weights) -> Result<Self> {
        Self::for_neurons(settings, weights, 0)
    }

    /// Like [`Self::new`], if `weights` holds only the neurons of the layer from `first_neuron`.
    pub(super) fn for_neurons(
        settings: TrainerSettings,
        weights: &Weights,
        first_neuron: usize,
    ) -> Result<Self> {
        let state = TrainerState::new(settings, weights, first_neuron)?;
        Ok(Self { state, chunk_mode: ChunkMode::Tiles, tile_workspace: None })
    }

    #[inline]
    pub fn counters(&self) -> Counters {
        self.state.counters
    }

    /// The state of the averaged perceptron, if the mode is `Averaged`.
    #[inline]
    pub fn average(&self) -> Option<WeightAverage<'_>> {
        let Accumulator::WeightedUpdateSum(weighted_update_sum) = &self.state.accumulator else {
            return None;
        };
        Some(WeightAverage { weighted_update_sum, sample_count: self.state.counters.sample_count })
    }

    /// Restores the state that [`Self::average`] returned. The mode must be `Averaged`.
    #[cfg(feature = "serde")]
    pub fn restore_average(&mut self, weighted_update_sum: Weights, sample_count: u64) {
        self.state.accumulator = Accumulator::WeightedUpdateSum(weighted_update_sum);
        self.state.counters.sample_count = sample_count;
    }

    /// Trains on each sample of `set` once. `weights` must come from [`PreparedSamples::copy_weights_for_training`].
    ///
    /// `recorded_outputs` is for `adapt`. It must be initialized to the target matrix, and receives each
    /// output that differs from its target.
    ///
    /// The only error is `Error::Overflow`. With [`OverflowCheck::Eager`] and a mode other than `Batch`, exactly
    /// the samples before the failing one have then been learned.
    pub fn train_epoch(
        &mut self,
        weights: &mut Weights,
        set: LabeledSamples,
        recorded_outputs: Option<&mut [f64]>,
    ) -> Result<()> {
        let decision_rule = self.state.create_decision_rule(set.targets, weights);
        match (set.samples.strategy, decision_rule, self.state.settings.overflow_check) {
            (Strategy::Quantized, Some(decision_rule), OverflowCheck::Lazy) => {
                self.train_quantized(weights, set, decision_rule, recorded_outputs)?;
            }
            (Strategy::Exact, Some(decision_rule), OverflowCheck::Lazy)
                if set.samples.workload().fits_short_loop() =>
            {
                train_short_samples(&mut self.state, weights, &set, decision_rule, recorded_outputs)?;
            }
            _ => train_by_samples(&mut self.state, weights, &set, recorded_outputs)?,
        }
        if let Accumulator::BatchSum(sum) = &mut self.state.accumulator {
            weights.zip_apply(sum, |weight, change| weight + change)?;
            sum.fill_zeros();
        }
        Ok(())
    }

    /// Trains in chunks, and selects a [`ChunkMode`] for each chunk from the statistics of the previous one.
    fn train_quantized(
        &mut self,
        weights: &mut Weights,
        set: LabeledSamples,
        decision_rule: DecisionRule,
        mut recorded_outputs: Option<&mut [f64]>,
    ) -> Result<(), OverflowAt> {
        if self.tile_workspace.is_none() {
            // If the allocation fails, the sample loop gives the same result.
            self.tile_workspace = TileWorkspace::new(decision_rule, weights).ok();
        }
        let workload = Workload { neuron_count: weights.neuron_count, ..set.samples.workload() };
        for start in chunk_starts(set.columns.len, TRAINING_CHUNK_SIZE) {
            let chunk = LabeledSamples { columns: set.columns.slice(start, TRAINING_CHUNK_SIZE), ..set };
            let mode = KernelConfig::current().chunk_mode.unwrap_or(self.chunk_mode);
            let counters_before = self.state.counters;
            let outputs = recorded_outputs.as_deref_mut();
            match (mode, &mut self.tile_workspace) {
                (ChunkMode::SampleLoop { .. }, _) | (_, None) => {
                    train_by_samples(&mut self.state, weights, &chunk, outputs)?
                }
                (ChunkMode::Tiles, Some(workspace)) => {
                    train_by_tiles(&mut self.state, workspace, weights, &chunk, decision_rule, outputs)?;
                }
            }
            self.chunk_mode = workload.select_chunk_mode(mode, counters_before, self.state.counters);
        }
        Ok(())
    }

    /// Trains input-major `weights` on each of `samples` once, without copying either. The mode must not be `Batch`.
    #[inline]
    pub fn train_in_place(
        &mut self,
        weights: &mut Weights,
        samples: SampleMatrix,
        targets: &Targets,
    ) -> Result<(), OverflowAt> {
        let samples = PreparedSamples::for_in_place_training(samples, targets);
        train_by_samples(&mut self.state, weights, &LabeledSamples::new(&samples, targets), None)
    }

    /// Like [`Self::train_in_place`], for one sample. It does not allocate.
    #[inline]
    pub fn train_sample(
        &mut self,
        weights: &mut Weights,
        sample: Sample,
        targets: &Targets,
    ) -> Result<(), Overflow> {
        let column_offsets = &[0, sample.values.len()];
        let storage = Storage::Slice(sample.values);
        let samples = match sample.indices {
            Some(row_indices) => SampleMatrix::sparse(
                weights.input_count,
                SparsityPattern { column_offsets, row_indices },
                storage,
            ),
            None => SampleMatrix::dense(weights.input_count, 1, storage),
        };
        self.train_in_place(weights, samples, targets).map_err(|_| Overflow)
    }
}

/// Sums the updates of `rule` for `samples` and their `errors`, which have one row per neuron.
pub fn sum_updates(rule: LearningRule, samples: SampleMatrix, errors: SampleMatrix) -> Result<Weights> {
    let mut sum = Weights::try_zeros(errors.input_count, samples.input_count)?;
    let mut scratch = UpdateScratch::new(rule, &sum);
    let mut updater = Updater {
        rule,
        overflow_check: OverflowCheck::Eager,
        weights: sum.as_mut(),
        accumulator: Accumulator::None,
        scratch: &mut scratch,
    };
    let mut sample_reader = samples.reader();
    let mut error_reader = errors.reader();
    for column in 0..samples.sample_count {
        let sample = sample_reader.read_sample(column);
        let entries = error_reader.read_sample(column).entries();
        let errors: Vec<_> = entries.map(|(neuron, error)| NeuronError { neuron, error }).collect();
        dispatch!(detect_level(), simd => updater.apply_sample_update(simd, &errors, sample, 1.0, 0))
            .map_err(|Overflow| OverflowAt(column))?;
    }
    Ok(sum)
}
