//! [`RandomFeatures`]: a layer of random threshold neurons, whose less important half is repeatedly resampled.

use super::hidden_layer::CandidateLayer;
use super::labeled_data::{Fold, LabeledData};
use super::output_layer::{MarginSearch, MarginSelection, TrainingBudget};
use super::sampler::{Neuron, NeuronSampler};
use crate::data::argument::MatrixArgument;
use crate::error::Result;
use crate::kernel::Selection;
use crate::memory;
use crate::model::Perceptron;
use crate::toolbox::scaler::Scaler;

const SEARCH: MarginSearch = MarginSearch {
    margins: &[0.4, 2.0, 10.0],
    budget: TrainingBudget { epoch_count: 4, min_sample_visits: 6000 },
    max_fold_samples: 8000,
    min_trial_samples: 0,
};
const RANKING_BUDGET: TrainingBudget = TrainingBudget { epoch_count: 1, min_sample_visits: 4000 };
const MIN_FINAL_SAMPLE_VISITS: usize = 15_000;

pub struct RandomFeatures<'a> {
    p: &'a MatrixArgument<'a>,
    scaler: &'a Scaler,
    sampler: NeuronSampler<'a>,
    pub neurons: Vec<Neuron>,
}

impl<'a> RandomFeatures<'a> {
    /// Creates an empty layer. Its neurons will prefer the inputs that have high `input_gains`.
    pub fn new(
        p: &'a MatrixArgument,
        scaler: &'a Scaler,
        data: &'a LabeledData,
        input_gains: &[f64],
    ) -> Result<Self> {
        let scaled = p.matrix().with_scaling(Some(scaler.scaling()));
        let sampler = NeuronSampler::new(scaled, scaler.ranges(), data, input_gains)?;
        Ok(Self { p, scaler, sampler, neurons: Vec::new() })
    }

    /// Draws or removes neurons until there are `neuron_count`.
    pub fn resize(&mut self, neuron_count: usize) -> Result<()> {
        memory::try_reserve("neurons", &mut self.neurons, neuron_count)?;
        self.neurons.resize_with(neuron_count, || self.sampler.draw_random());
        Ok(())
    }

    /// Cross-validates the output layer. `data` and `folds` describe `columns`.
    pub fn select_margin(
        &self,
        columns: &[usize],
        data: &LabeledData,
        folds: &[Fold],
    ) -> Result<MarginSelection> {
        // The trees see every sample, so on a large data set a small trial would lose the blend to them.
        let max_fold_samples = SEARCH.max_fold_samples.max(columns.len().saturating_sub(48_000));
        let search = MarginSearch { max_fold_samples, ..SEARCH };
        CandidateLayer::new(&self.neurons, self.p, self.scaler, Selection::from_indices(columns), data)?
            .with_output_trainer(|trainer| trainer.select_margin(&search, folds))
    }

    /// Replaces the less important half of the neurons by mutations of the best, which concentrates the layer on
    /// the inputs and the kinds of neuron that suit the data. `data` describes `columns`.
    pub fn resample(&mut self, columns: &[usize], data: &LabeledData, margin: f64) -> Result<()> {
        let neuron_count = self.neurons.len();
        let candidate =
            CandidateLayer::new(&self.neurons, self.p, self.scaler, Selection::from_indices(columns), data)?;
        let output = candidate
            .with_output_trainer(|trainer| trainer.train(&data.order, margin, RANKING_BUDGET, |_| Ok(())))?;
        self.neurons = candidate.keep_most_important_half(std::mem::take(&mut self.neurons), &output);
        let parent_count = self.neurons.len().div_ceil(3);
        while self.neurons.len() < neuron_count {
            self.neurons.push(self.sampler.draw_mutation(&self.neurons[..parent_count]));
        }
        Ok(())
    }

    /// Trains the output layer on all samples. `on_epoch` receives the completed fraction.
    pub fn train_output(
        &mut self,
        data: &LabeledData,
        margin: f64,
        epoch_count: usize,
        on_epoch: impl FnMut(f64) -> Result<()>,
    ) -> Result<Perceptron> {
        let budget = TrainingBudget { epoch_count, min_sample_visits: MIN_FINAL_SAMPLE_VISITS };
        // Inference is faster if adjacent neurons have the same number of weights.
        self.neurons.sort_by_key(|neuron| neuron.weights.len());
        CandidateLayer::new(&self.neurons, self.p, self.scaler, self.p.matrix().select_all(), data)?
            .with_output_trainer(|trainer| trainer.train(&data.order, margin, budget, on_epoch))
    }
}
