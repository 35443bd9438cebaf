//! Training with the quantized strategy, one tile of 16 samples at a time.
//!
//! The net inputs of a tile are estimated once. A mistake on sample x adds c·x to the weights of a neuron, which
//! adds c·(x·y) to its net input for each later sample y. The tile gives all 16 products x·y at once, so the
//! loop *corrects* the estimates and continues without waiting for the weights.
//!
//! The weight updates are queued while their `f64` samples are prefetched. They are applied at the end of the
//! tile, or earlier if an uncertain sample needs the current weights.

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::state::{SampleWorkspace, TrainerState};
use crate::error::Result;
use crate::kernel::config::FastPath;
use crate::kernel::decision::DecisionRule;
use crate::kernel::net_input::Refiner;
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::prepared::LabeledSamples;
use crate::kernel::quantized::{
    QuantizedWeights, ScalePolicy, Tile, TileErrorBound, TileSource, UpdatePerUnitError,
};
use crate::kernel::simd::{LaneMask, TILE_SIZE, TileVector, detect_level};
use crate::kernel::storage::{Sample, SampleReader, Selection, WORD_BITS, Weights, Word, iter_set_bits};
use crate::kernel::tuning::Counters;
use crate::kernel::update::{PendingUpdate, Updater};
use crate::memory;

/// The buffers of a [`TileLoop`].
#[derive(Clone, Debug)]
pub struct TileWorkspace {
    quantized_weights: QuantizedWeights,
    /// The concatenated `estimates` and `outputs`.
    vectors: Vec<TileVector>,
    /// The `targets` of every tile of a chunk.
    chunk_targets: Vec<TileVector>,
    update_queue: Vec<PendingUpdate>,
}

impl TileWorkspace {
    pub fn new(decision_rule: DecisionRule, weights: &Weights) -> Result<Self> {
        let word_count = decision_rule.words_per_sample(weights.neuron_count);
        let max_errors_per_sample = if decision_rule.is_competitive { 2 } else { weights.neuron_count };
        Ok(Self {
            quantized_weights: QuantizedWeights::allocate(weights)?,
            vectors: memory::try_zeros("neurons", weights.neuron_count + word_count, 1)?,
            chunk_targets: Vec::new(),
            update_queue: memory::try_zeros("neurons", max_errors_per_sample, TILE_SIZE)?,
        })
    }
}

/// Trains on each sample of `chunk` once. See `Trainer::train_epoch` for `recorded_outputs`.
pub fn train_by_tiles(
    state: &mut TrainerState,
    workspace: &mut TileWorkspace,
    weights: &mut Weights,
    chunk: &LabeledSamples,
    rule: DecisionRule,
    recorded_outputs: Option<&mut [f64]>,
) -> Result<(), OverflowAt> {
    let arguments = LoopArguments { state, workspace, weights, chunk, recorded_outputs };
    let level = detect_level();
    // The loop is compiled once per kind of layer. The const argument is `MAX_NEURONS`.
    match arguments.weights.neuron_count {
        _ if rule.is_competitive => {
            dispatch!(level, simd => run_loop::<_, { usize::MAX }>(simd, arguments, rule.assume_competitive()))
        }
        1 if FastPath::SingleNeuron.is_enabled() => {
            dispatch!(level, simd => run_loop::<_, 1>(simd, arguments, rule.assume_independent()))
        }
        ..=WORD_BITS => {
            dispatch!(level, simd => run_loop::<_, WORD_BITS>(simd, arguments, rule.assume_independent()))
        }
        _ => {
            dispatch!(level, simd => run_loop::<_, { usize::MAX }>(simd, arguments, rule.assume_independent()))
        }
    }
}

/// The arguments of [`train_by_tiles`] that are the same for every kind of layer.
struct LoopArguments<'a> {
    state: &'a mut TrainerState,
    workspace: &'a mut TileWorkspace,
    weights: &'a mut Weights,
    chunk: &'a LabeledSamples<'a>,
    recorded_outputs: Option<&'a mut [f64]>,
}

#[inline(always)]
fn run_loop<S: Simd, const MAX_NEURONS: usize>(
    simd: S,
    arguments: LoopArguments,
    decision_rule: DecisionRule,
) -> Result<(), OverflowAt> {
    let LoopArguments { state, workspace, weights, chunk, recorded_outputs } = arguments;
    let (updater, counters, SampleWorkspace { net_inputs, outputs: sample_outputs, .. }) =
        state.split_mut(weights);
    let updater = if MAX_NEURONS == 1 { updater.specialize::<true>() } else { updater };
    let neuron_count = updater.weights.neuron_count.clamp(1, MAX_NEURONS);
    let word_count = if MAX_NEURONS <= WORD_BITS { 1 } else { decision_rule.words_per_sample(neuron_count) };
    // The vectors of a single neuron are local, so that they stay in registers.
    let mut local_vectors = [TileVector::default(); 2];
    let vectors = if MAX_NEURONS == 1 { &mut local_vectors } else { &mut workspace.vectors[..] };
    let (estimates, outputs) = vectors.split_at_mut(neuron_count);
    decision_rule.gather_tile_targets(chunk.columns, word_count, &mut workspace.chunk_targets);
    let samples = chunk.samples.matrix();
    let tile_loop = TileLoop::<S, MAX_NEURONS> {
        simd,
        decision_rule,
        columns: chunk.columns,
        reader: &mut samples.reader(),
        prefetches_samples: chunk.samples.workload().prefers_sample_prefetch(),
        sample_weights: chunk.sample_weights,
        constant_update: updater.rule.compute_update_per_unit_error(simd, updater.rule.rates, None),
        updater,
        counters,
        recorded_outputs,
        quantized_weights: &mut workspace.quantized_weights,
        tile_start: 0,
        estimates,
        error_bound: TileErrorBound { per_lane: f32x16::splat(simd, 0.0), has_no_rounding: false },
        targets: &[],
        outputs: &mut outputs[..word_count],
        update_queue: &mut workspace.update_queue,
        pending_count: 0,
        dirty_neurons: 0,
        sample_net_inputs: net_inputs,
        sample_outputs: &mut sample_outputs[..word_count],
    };
    let mut source = TileSource::new(chunk.samples.quantized.as_ref(), samples.input_count);
    source.select_columns(chunk.columns);
    tile_loop.run(&mut source, &workspace.chunk_targets)
}

struct TileLoop<'a, 'r, S: Simd, const MAX_NEURONS: usize> {
    simd: S,
    decision_rule: DecisionRule<'a>,
    columns: Selection<'a>,
    reader: &'a mut SampleReader<'r>,
    /// Whether to prefetch the `f64` values of every sample, and not only those of mistakes.
    prefetches_samples: bool,
    sample_weights: Option<&'a [f64]>,
    /// The update for every sample, if there are no sample weights and `normalizes_sample` is false.
    constant_update: UpdatePerUnitError,
    updater: Updater<'a>,
    counters: &'a mut Counters,
    recorded_outputs: Option<&'a mut [f64]>,
    quantized_weights: &'a mut QuantizedWeights,

    /// The position in `columns` of the current tile.
    tile_start: usize,
    /// The net inputs of the current tile, with one vector per neuron, corrected for all mistakes so far.
    estimates: &'a mut [TileVector],
    error_bound: TileErrorBound<S>,
    /// The packed targets and outputs of the current tile, with one vector per word of a sample.
    targets: &'a [TileVector],
    outputs: &'a mut [TileVector],

    /// The first `pending_count` elements have not been applied to the weights yet.
    update_queue: &'a mut [PendingUpdate],
    pending_count: usize,
    /// Bit `neuron % WORD_BITS` is set for each neuron that has had an update queued since it was quantized.
    dirty_neurons: Word,

    /// Buffers for resolving one uncertain sample.
    sample_net_inputs: &'a mut [f64],
    sample_outputs: &'a mut [Word],
}

impl<'a, S: Simd, const MAX_NEURONS: usize> TileLoop<'a, '_, S, MAX_NEURONS> {
    #[inline(always)]
    fn run(mut self, source: &mut TileSource, chunk_targets: &'a [TileVector]) -> Result<(), OverflowAt> {
        // Each sample corrects a neuron at most once. Batch training makes no corrections.
        let is_batch = self.updater.is_batch();
        let max_coefficient = self.decision_rule.error_magnitude * self.updater.rule.max_coefficient();
        let max_coefficient_sum = if is_batch { 0.0 } else { max_coefficient as f32 * TILE_SIZE as f32 };
        self.quantize_all_neurons();

        for targets in chunk_targets.chunks_exact(self.outputs.len()) {
            if self.prefetches_samples {
                self.reader.prefetch_later_tile(self.columns, self.tile_start);
            }
            let tile = source.load_next_tile(self.simd, self.reader);
            self.error_bound =
                self.quantized_weights.estimate_tile(&tile, max_coefficient_sum, self.estimates);
            self.targets = targets;

            let mut remaining_lanes: LaneMask = (1 << TILE_SIZE.min(self.columns.len - self.tile_start)) - 1;
            while let Some(lane) = self.find_next_mistake(&mut remaining_lanes)? {
                self.correct_and_queue_updates(&tile, lane);
            }
            if self.dirty_neurons != 0 {
                self.apply_pending_updates()?;
                if !is_batch {
                    self.requantize_dirty_neurons(&tile);
                }
            }
            self.tile_start += TILE_SIZE;
        }
        self.counters.sample_count += self.columns.len as u64;
        Ok(())
    }

    /// Returns the first of `remaining_lanes` that is a mistake, and clears that mask up to and including it.
    #[inline(always)]
    fn find_next_mistake(&mut self, remaining_lanes: &mut LaneMask) -> Result<Option<usize>, OverflowAt> {
        let uncertain = self.decision_rule.compute_tile_outputs(
            self.estimates,
            self.error_bound.per_lane,
            self.targets,
            self.outputs,
        );
        let mistakes = DecisionRule::find_tile_mistakes(self.simd, self.targets, self.outputs);
        while (uncertain | mistakes) & *remaining_lanes != 0 {
            // `% TILE_SIZE` removes bounds checks, and `&= !1 << lane` clears `lane` and all lower lanes.
            let lane = ((uncertain | mistakes) & *remaining_lanes).trailing_zeros() as usize % TILE_SIZE;
            *remaining_lanes &= !1 << lane;
            if uncertain >> lane & 1 == 0 || self.resolve_uncertain_lane(lane)? {
                return Ok(Some(lane));
            }
        }
        Ok(None)
    }

    /// Writes the reference outputs of the sample in `lane` to `self.outputs`. Returns whether it is a mistake.
    #[inline(always)]
    fn resolve_uncertain_lane(&mut self, lane: usize) -> Result<bool, OverflowAt> {
        std::hint::cold_path();
        let column = self.columns.column(self.tile_start + lane);
        self.apply_pending_updates()?;
        Refiner::extract_lane(self.simd, self.estimates, lane, self.sample_net_inputs);
        let refiner = Refiner {
            decision_rule: self.decision_rule,
            weights: self.updater.weights.as_ref(),
            sample: Sample::dense(self.reader.read_dense(column)),
            column,
        };
        let error_bound = self.error_bound.per_lane.to_array()[lane];
        let recomputed_count = refiner
            .resolve_quantized_outputs(self.simd, self.sample_net_inputs, error_bound, self.sample_outputs)
            .map_err(|Overflow| OverflowAt(column))?;
        self.counters.recomputed_count += recomputed_count as u64;

        let mut is_mistake = false;
        for (word, &output) in self.sample_outputs.iter().enumerate() {
            self.outputs[word].0[lane] = output;
            is_mistake |= output != self.targets[word].0[lane];
        }
        Ok(is_mistake)
    }

    /// For each wrong neuron of the mistake in `lane`, corrects its estimates and queues its weight update.
    #[inline(always)]
    fn correct_and_queue_updates(&mut self, tile: &Tile<S>, lane: usize) {
        let position = self.tile_start + lane;
        let column = self.columns.column(position);
        let rule = self.updater.rule;
        let preceding_sample_count = self.counters.sample_count + position as u64;
        let mut rates = rule.rates;
        let mut update_per_unit_error = self.constant_update;
        if rule.normalizes_sample || self.sample_weights.is_some() {
            rates = rates.scale_by(self.sample_weights.map_or(1.0, |weights| weights[column]));
            let sample = if rule.normalizes_sample { Some(self.reader.read_dense(column)) } else { None };
            update_per_unit_error = rule.compute_update_per_unit_error(self.simd, rates, sample);
        }
        let mut changes = f32x16::splat(self.simd, 0.0);
        if !self.updater.is_batch() {
            let correction =
                tile.compute_correction(lane, update_per_unit_error, self.reader.prefetch_address(column));
            let bound_multiplier = if self.error_bound.has_no_rounding {
                0.0
            } else {
                self.decision_rule.error_magnitude as f32
            };
            self.error_bound.per_lane =
                correction.error_bound.mul_add(bound_multiplier, self.error_bound.per_lane);
            changes = correction.changes;
        }
        for word in 0..self.outputs.len() {
            let target = self.targets[word].0[lane] & if MAX_NEURONS == 1 { 1 } else { Word::MAX };
            // The wrong output of a single neuron follows from its target, which shortens the dependency chain.
            let output = if MAX_NEURONS == 1 { !target & 1 } else { self.outputs[word].0[lane] };
            self.decision_rule.for_each_error(
                word,
                target,
                output,
                #[inline(always)]
                |neuron, error| {
                    let estimates = &mut self.estimates[neuron];
                    estimates.store_f32(changes.mul_add(error as f32, estimates.load_f32(self.simd)));
                    let coefficients = rates.to_coefficients(error);
                    self.update_queue[self.pending_count] =
                        PendingUpdate { neuron, column, coefficients, preceding_sample_count };
                    self.pending_count += 1;
                    self.dirty_neurons |= 1 << (neuron % WORD_BITS);
                    if let Some(recorded) = &mut self.recorded_outputs {
                        recorded[column * self.estimates.len() + neuron] -= error; // output = target − error
                    }
                },
            );
        }
        self.counters.mistake_count += 1;
    }

    #[inline(always)]
    fn apply_pending_updates(&mut self) -> Result<(), OverflowAt> {
        let updates = &self.update_queue[..std::mem::take(&mut self.pending_count)];
        self.updater.apply_pending_updates(self.simd, updates, self.reader)
    }

    /// Updates the quantized weights after the mistakes of `tile`. A new scale is chosen if a weight is out
    /// of range, or if integer weights were updated with samples that are not integers.
    #[inline(always)]
    fn requantize_dirty_neurons(&mut self, tile: &Tile<S>) {
        let mut is_scale_valid = tile.is_integer() || !self.quantized_weights.is_integer();
        let dirty_neurons = std::mem::take(&mut self.dirty_neurons);
        for mut neuron in iter_set_bits(if MAX_NEURONS == 1 { 1 } else { dirty_neurons }) {
            while neuron < self.estimates.len() {
                let weights = self.updater.weights.as_ref();
                is_scale_valid &= self.quantized_weights.quantize_neuron(self.simd, weights, neuron).is_ok();
                neuron += WORD_BITS;
            }
        }
        if !is_scale_valid {
            self.quantize_all_neurons();
        }
    }

    #[inline(always)]
    fn quantize_all_neurons(&mut self) {
        let has_integer_updates = self.updater.rule.preserves_integers() && self.sample_weights.is_none();
        let scale_policy =
            if has_integer_updates { ScalePolicy::UnscaledIfInteger } else { ScalePolicy::Scaled };
        self.quantized_weights.quantize_all(self.simd, self.updater.weights.as_ref(), scale_policy);
    }
}
