//! Samples that are prepared for a layer: with a selected strategy, and the caches that it benefits from.

use std::convert::Infallible;

use super::config::{FastPath, Strategy};
use super::parallel::run_jobs;
use super::quantized::QuantizedSamples;
use super::storage::{AlignedBuffer, Layout, SampleMatrix, Selection, Storage, Targets, Weights};
use super::tuning::{AccessOrder, SampleFormat, Workload, compute_job_size};
use crate::error::Result;

/// A sample matrix, its [`Strategy`], and optional cached `f64` and quantized copies.
pub struct PreparedSamples<'a> {
    source: SampleMatrix<'a>,
    neuron_count: usize,
    /// The scaled, column-major `f64` values, if converting `source` in every epoch would be slow.
    converted: Option<AlignedBuffer<f64>>,
    pub(super) strategy: Strategy,
    pub(super) quantized: Option<QuantizedSamples>,
}

impl<'a> PreparedSamples<'a> {
    #[inline]
    fn new(source: SampleMatrix<'a>, neuron_count: usize, strategy: Strategy) -> Self {
        Self { source, neuron_count, converted: None, strategy, quantized: None }
    }

    /// Prepares samples for one inference pass through a layer of `neuron_count` neurons.
    pub fn for_inference(samples: SampleMatrix<'a>, neuron_count: usize) -> Self {
        Self::new(samples, neuron_count, samples.to_workload(neuron_count).select_inference_strategy())
    }

    /// Prepares samples for one epoch on input-major weights. It does not allocate.
    #[inline]
    pub(super) fn for_in_place_training(samples: SampleMatrix<'a>, targets: &Targets) -> Self {
        let strategy = match targets {
            Targets::Smooth { .. } => Strategy::Exact,
            _ => samples.to_workload(targets.neuron_count()).select_in_place_strategy(),
        };
        Self::new(samples, targets.neuron_count(), strategy)
    }

    /// Prepares samples for up to `epoch_count` epochs. A cache is skipped if its allocation fails.
    pub fn for_training(
        samples: SampleMatrix<'a>,
        targets: &Targets,
        epoch_count: usize,
        order: AccessOrder,
    ) -> Self {
        let workload = samples.to_workload(targets.neuron_count());
        let strategy = match targets {
            Targets::Smooth { .. } => Strategy::Exact,
            _ => workload.select_training_strategy(epoch_count, order),
        };
        let mut prepared = Self::new(samples, workload.neuron_count, strategy);
        if epoch_count <= 1 {
            return prepared;
        }
        if (samples.is_row_major() || samples.scaling.is_some()) && FastPath::SampleCache.is_enabled() {
            prepared.converted = convert_all(samples).ok();
        }
        let is_cheap_to_quantize = workload.format == SampleFormat::Bits
            || order == AccessOrder::Random && workload.has_short_samples();
        if strategy == Strategy::Quantized && !is_cheap_to_quantize && FastPath::QuantizedCache.is_enabled() {
            prepared.quantized = match order {
                AccessOrder::Sequential => QuantizedSamples::new_tiles(prepared.matrix()),
                AccessOrder::Random => QuantizedSamples::new_records(prepared.matrix()),
            };
        }
        prepared
    }

    /// The samples, from the `f64` cache if there is one.
    #[inline]
    pub fn matrix(&self) -> SampleMatrix<'_> {
        let Some(values) = &self.converted else { return self.source };
        let pattern = self.source.scaled_pattern();
        SampleMatrix { storage: Storage::Slice(values), pattern, scaling: None, ..self.source }
    }

    pub fn workload(&self) -> Workload {
        self.source.to_workload(self.neuron_count)
    }

    /// Copies `weights` to the layout that training on these samples requires.
    pub fn copy_weights_for_training(&self, weights: &Weights) -> Result<Weights> {
        weights.to_layout(self.training_layout())
    }

    pub(super) fn training_layout(&self) -> Layout {
        match self.strategy {
            Strategy::Exact => Layout::InputMajor,
            Strategy::DotProduct | Strategy::Quantized => Layout::NeuronMajor,
        }
    }
}

/// Converts all samples to scaled, column-major `f64` values.
fn convert_all(samples: SampleMatrix) -> Result<AlignedBuffer<f64>> {
    let mut converted = AlignedBuffer::try_zeros("values", samples.value_count())?;
    let mut remaining = &mut converted[..];
    let job_size = samples.block_size().max(compute_job_size(samples.sample_count, samples.input_count));
    let jobs = (0..samples.sample_count).step_by(job_size).map_while(|start| {
        let columns = start..samples.sample_count.min(start + job_size);
        Some((columns.clone(), remaining.split_off_mut(..samples.value_range(columns).len())?))
    });
    let Ok(()) =
        run_jobs::<_, Infallible>(samples.value_count().saturating_mul(4), jobs, |(columns, values)| {
            samples.copy_columns(columns, values);
            Ok(())
        });
    Ok(converted)
}

/// A training or validation set: samples with their targets.
#[derive(Clone, Copy)]
pub struct LabeledSamples<'a> {
    pub samples: &'a PreparedSamples<'a>,
    pub targets: &'a Targets,
    /// One weight per column of `samples`. `None` means that every weight is 1.
    pub sample_weights: Option<&'a [f64]>,
    /// The columns that belong to the set, in the order in which they are processed.
    pub columns: Selection<'a>,
}

impl<'a> LabeledSamples<'a> {
    /// Selects every sample, in column order and with a weight of 1.
    #[inline]
    pub fn new(samples: &'a PreparedSamples, targets: &'a Targets) -> Self {
        Self { samples, targets, sample_weights: None, columns: samples.source.select_all() }
    }

    #[inline(always)]
    pub(super) fn sample_weight(&self, column: usize) -> f64 {
        self.sample_weights.map_or(1.0, |weights| weights[column])
    }
}
