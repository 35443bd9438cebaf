//! [`Inference`] splits a batch into parallel jobs, and a [`Scorer`] computes the net inputs or outputs of one job.

use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::{dispatch, prelude::*};

use crate::kernel::config::{FastPath, Strategy};
use crate::kernel::decision::DecisionRule;
use crate::kernel::net_input::{Refiner, compute_net_inputs, neuron_lanes, sample_lanes};
use crate::kernel::overflow::{Overflow, OverflowAt};
use crate::kernel::parallel::{Task, run_tasks_and_jobs};
use crate::kernel::prepared::PreparedSamples;
use crate::kernel::quantized::{QuantizedWeights, ScalePolicy, TileSource};
use crate::kernel::simd::{TILE_SIZE, TileVector, detect_level};
use crate::kernel::storage::{
    Layout, Sample, SampleReader, Selection, Weights, WeightsRef, Word, iter_set_bits,
};
use crate::kernel::tuning::{
    MIN_SAMPLES_FOR_SAMPLE_LANES, compute_inference_chunk_size, compute_job_size, prefers_exact_inference,
};

/// One inference pass: the samples, and the weights in each form that their strategy needs.
pub struct Inference<'a> {
    samples: &'a PreparedSamples<'a>,
    input_major: &'a Weights,
    /// `None` if it is not needed, or if `input_major` has one neuron and so is neuron-major too.
    neuron_major: Option<Weights>,
    quantized: Option<QuantizedWeights>,
    /// Whether to use exact sums instead of estimates. A job sets it if too many estimates are uncertain.
    uses_exact_sums: AtomicBool,
}

impl<'a> Inference<'a> {
    /// Prepares a pass that uses only exact sums.
    pub fn exact(weights: &'a Weights, samples: &'a PreparedSamples) -> Self {
        Self {
            samples,
            input_major: weights,
            neuron_major: None,
            quantized: None,
            uses_exact_sums: true.into(),
        }
    }

    /// Prepares a pass with the strategy of `samples`. It uses exact sums if an allocation fails.
    pub fn new(weights: &'a Weights, samples: &'a PreparedSamples) -> Self {
        let mut inference = Self::exact(weights, samples);
        inference.uses_exact_sums =
            (samples.strategy == Strategy::Exact || inference.copy_weights().is_err()).into();
        inference
    }

    fn copy_weights(&mut self) -> crate::error::Result<()> {
        if !self.input_major.is_neuron_major() {
            self.neuron_major = Some(self.input_major.to_layout(Layout::NeuronMajor)?);
        }
        if self.samples.strategy == Strategy::Quantized {
            let mut quantized = QuantizedWeights::allocate(self.input_major)?;
            let weights = self.neuron_major_weights();
            dispatch!(detect_level(), simd => quantized.quantize_all(simd, weights, ScalePolicy::UnscaledIfInteger));
            self.quantized = Some(quantized);
        }
        Ok(())
    }

    #[inline(always)]
    fn neuron_major_weights(&self) -> WeightsRef<'_> {
        self.neuron_major.as_ref().unwrap_or(self.input_major).as_ref()
    }

    /// Splits `columns` into cache-sized chunks, and calls `process(scorer, chunk, chunk_results)` on them in
    /// parallel. `results` has `results_per_sample` elements per column.
    pub fn for_each_chunk<'s, T: Send>(
        &'s self,
        columns: Selection<'s>,
        results_per_sample: usize,
        results: &mut [T],
        process: impl Fn(&mut Scorer<'s>, Selection<'s>, &mut [T]) -> Result<(), OverflowAt> + Sync,
    ) -> Result<(), OverflowAt> {
        self.for_each_chunk_after_tasks(Vec::new(), columns, results_per_sample, results, process)
    }

    /// Like [`Self::for_each_chunk`], but its threads first run `tasks`.
    pub fn for_each_chunk_after_tasks<'s, T: Send>(
        &'s self,
        tasks: Vec<Task>,
        columns: Selection<'s>,
        results_per_sample: usize,
        results: &mut [T],
        process: impl Fn(&mut Scorer<'s>, Selection<'s>, &mut [T]) -> Result<(), OverflowAt> + Sync,
    ) -> Result<(), OverflowAt> {
        let cycles_per_sample = self.samples.workload().estimate_cycles_per_sample();
        let job_size = compute_job_size(columns.len, cycles_per_sample).next_multiple_of(TILE_SIZE);
        let chunk_size = compute_inference_chunk_size(self.input_major.neuron_count);
        let jobs = results.chunks_mut(job_size * results_per_sample).enumerate();
        run_tasks_and_jobs(
            self.samples.workload().estimate_cycles(columns.len),
            tasks,
            jobs,
            |(job, results)| {
                let job_columns = columns.slice(job * job_size, job_size);
                let mut scorer = Scorer::new(self);
                for (chunk, results) in results.chunks_mut(chunk_size * results_per_sample).enumerate() {
                    process(&mut scorer, job_columns.slice(chunk * chunk_size, chunk_size), results)?;
                }
                Ok(())
            },
        )
    }
}

/// Computes net inputs or packed outputs for the samples of one job.
pub struct Scorer<'a> {
    inference: &'a Inference<'a>,
    reader: SampleReader<'a>,
    tile_source: TileSource<'a>,
    // Buffers that grow on demand.
    net_inputs: Vec<f64>,
    outputs: Vec<Word>,
    tile_vectors: Vec<TileVector>,
    tile_targets: Vec<TileVector>,
}

impl<'a> Scorer<'a> {
    fn new(inference: &'a Inference) -> Self {
        Self {
            inference,
            reader: inference.samples.matrix().reader(),
            tile_source: TileSource::new(
                inference.samples.quantized.as_ref(),
                inference.input_major.input_count,
            ),
            net_inputs: Vec::new(),
            outputs: Vec::new(),
            tile_vectors: Vec::new(),
            tile_targets: Vec::new(),
        }
    }

    /// Returns the exact net inputs of `columns`.
    pub fn compute_net_inputs(&mut self, columns: Selection) -> Result<&[f64], OverflowAt> {
        let weights = self.inference.input_major.as_ref();
        let Self { reader, net_inputs, .. } = self;
        net_inputs.resize(columns.len * weights.neuron_count, 0.0);
        if !reader.matrix.is_sparse()
            && columns.len >= MIN_SAMPLES_FOR_SAMPLE_LANES
            && FastPath::SampleLanes.is_enabled()
        {
            dispatch!(detect_level(), simd => sample_lanes::compute_net_inputs(simd, weights, reader, columns, net_inputs))?;
            return Ok(net_inputs);
        }
        let sample_net_inputs = net_inputs.chunks_exact_mut(weights.neuron_count);
        dispatch!(detect_level(), simd => {
            for (position, net_inputs) in sample_net_inputs.enumerate() {
                let column = columns.column(position);
                neuron_lanes::compute_net_inputs(simd, weights, reader.read_sample(column), net_inputs)
                    .map_err(|Overflow| OverflowAt(column))?;
            }
            Ok(())
        })?;
        Ok(net_inputs)
    }

    /// Returns the packed outputs of `columns`, which equal those of the reference implementation.
    pub fn compute_outputs(
        &mut self,
        rule: DecisionRule,
        columns: Selection<'a>,
    ) -> Result<&[Word], OverflowAt> {
        let neuron_count = self.inference.input_major.neuron_count;
        let word_count = rule.words_per_sample(neuron_count);
        // For a single neuron, the compiler removes every loop over neurons.
        let is_single_neuron = neuron_count == 1 && FastPath::SingleNeuron.is_enabled();
        self.outputs.resize(columns.len.next_multiple_of(TILE_SIZE) * word_count, 0);
        if self.inference.uses_exact_sums.load(Ordering::Relaxed) {
            self.compute_net_inputs(columns)?;
            dispatch!(detect_level(), _ => self.decide_from_exact_sums(rule, neuron_count, columns));
        } else if let Some(weights) = &self.inference.quantized {
            let recomputed_count = if is_single_neuron {
                dispatch!(detect_level(), simd => self.decide_from_tiles(simd, rule.assume_independent(), weights, 1, columns))
            } else {
                dispatch!(detect_level(), simd => self.decide_from_tiles(simd, rule, weights, neuron_count, columns))
            }?;
            if prefers_exact_inference(recomputed_count, columns.len * neuron_count) {
                self.inference.uses_exact_sums.store(true, Ordering::Relaxed);
            }
        } else if is_single_neuron {
            dispatch!(detect_level(), simd => self.decide_from_dot_products(simd, rule.assume_independent(), 1, columns))?;
        } else {
            dispatch!(detect_level(), simd => self.decide_from_dot_products(simd, rule, neuron_count, columns))?;
        }
        Ok(&self.outputs[..columns.len * word_count])
    }

    /// Fills `self.outputs` from the exact `self.net_inputs`.
    #[inline(always)]
    fn decide_from_exact_sums(
        &mut self,
        decision_rule: DecisionRule,
        neuron_count: usize,
        columns: Selection,
    ) {
        // This common case is one loop, which is auto-vectorized.
        if neuron_count == 1 && decision_rule.margin.is_none() {
            let pairs = self.net_inputs.iter().zip(&mut self.outputs);
            return pairs.for_each(|(&net_input, output)| *output = Word::from(net_input >= 0.0));
        }
        let word_count = decision_rule.words_per_sample(neuron_count);
        for position in 0..columns.len {
            let net_inputs = &self.net_inputs[position * neuron_count..][..neuron_count];
            let outputs = &mut self.outputs[position * word_count..];
            decision_rule.compute_outputs(columns.column(position), net_inputs, outputs);
        }
    }

    /// Fills `self.outputs` with [`Strategy::DotProduct`].
    #[inline(always)]
    fn decide_from_dot_products<S: Simd>(
        &mut self,
        simd: S,
        decision_rule: DecisionRule,
        neuron_count: usize,
        columns: Selection,
    ) -> Result<(), OverflowAt> {
        self.net_inputs.resize(neuron_count, 0.0);
        let estimates = &mut self.net_inputs[..neuron_count];
        let weights = self.inference.neuron_major_weights();
        let sample_outputs = self.outputs.chunks_exact_mut(decision_rule.words_per_sample(neuron_count));
        for (position, outputs) in sample_outputs.take(columns.len).enumerate() {
            let column = columns.column(position);
            let locate_overflow = |Overflow| OverflowAt(column);
            let sample = self.reader.read_sample(column);
            let error_bound = compute_net_inputs(simd, Strategy::DotProduct, weights, sample, estimates)
                .map_err(locate_overflow)?;
            let refiner = Refiner { decision_rule, weights, sample, column };
            refiner.resolve_outputs(estimates, error_bound, outputs).map_err(locate_overflow)?;
        }
        Ok(())
    }

    /// Fills `self.outputs` with [`Strategy::Quantized`]. Returns the number of estimates that were recomputed.
    #[inline(always)]
    fn decide_from_tiles<S: Simd>(
        &mut self,
        simd: S,
        decision_rule: DecisionRule,
        quantized_weights: &QuantizedWeights,
        neuron_count: usize,
        columns: Selection<'a>,
    ) -> Result<usize, OverflowAt> {
        let word_count = decision_rule.words_per_sample(neuron_count);
        self.net_inputs.resize(neuron_count, 0.0);
        self.tile_vectors.resize(neuron_count + word_count, TileVector::default());
        let (estimates, tile_outputs) =
            self.tile_vectors[..neuron_count + word_count].split_at_mut(neuron_count);
        if decision_rule.margin.is_some() {
            decision_rule.gather_tile_targets(columns, word_count, &mut self.tile_targets);
        }
        self.tile_source.select_columns(columns);
        let mut recomputed_count = 0;
        for (index, outputs) in self.outputs.chunks_exact_mut(TILE_SIZE * word_count).enumerate() {
            // Only a margin needs the targets.
            let targets =
                if decision_rule.margin.is_some() { &self.tile_targets[index * word_count..] } else { &[] };
            let tile = self.tile_source.load_next_tile(simd, &mut self.reader);
            let error_bound = quantized_weights.estimate_tile(&tile, 0.0, estimates).per_lane;
            let uncertain_lanes =
                decision_rule.compute_tile_outputs(estimates, error_bound, targets, tile_outputs);
            // Transpose the outputs from one vector per word to `word_count` words per sample.
            if let [vector] = tile_outputs {
                vector.load_u32(simd).store_slice(&mut outputs[..TILE_SIZE]);
            } else {
                for (word, TileVector(lanes)) in tile_outputs.iter().enumerate() {
                    (0..TILE_SIZE).for_each(|lane| outputs[lane * word_count + word] = lanes[lane]);
                }
            }
            for lane in
                iter_set_bits(uncertain_lanes & ((1 << TILE_SIZE.min(columns.len - index * TILE_SIZE)) - 1))
            {
                std::hint::cold_path();
                let column = columns.column(index * TILE_SIZE + lane);
                let weights = self.inference.neuron_major_weights();
                let refiner = Refiner {
                    decision_rule,
                    weights,
                    sample: Sample::dense(self.reader.read_dense(column)),
                    column,
                };
                let outputs = &mut outputs[lane * word_count..][..word_count];
                Refiner::extract_lane(simd, estimates, lane, &mut self.net_inputs);
                recomputed_count += refiner
                    .resolve_quantized_outputs(simd, &mut self.net_inputs, error_bound[lane], outputs)
                    .map_err(|Overflow| OverflowAt(column))?;
            }
        }
        Ok(recomputed_count)
    }
}
