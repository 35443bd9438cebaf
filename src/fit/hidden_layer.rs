//! [`CandidateLayer`]: a hidden layer, its outputs on the data, and the importance of its neurons.

use nalgebra::DVectorView;

use super::labeled_data::LabeledData;
use super::output_layer::OutputTrainer;
use super::sampler::Neuron;
use crate::data::argument::MatrixArgument;
use crate::error::Result;
use crate::kernel::{AccessOrder, PreparedSamples, Selection, SparseWeights};
use crate::model::{HiddenOutputs, Perceptron};
use crate::toolbox::scaler::Scaler;

pub struct CandidateLayer<'a> {
    data: &'a LabeledData,
    outputs: HiddenOutputs,
    /// The estimated fraction of samples for which each neuron is active.
    activation_rates: Vec<f64>,
}

impl<'a> CandidateLayer<'a> {
    /// Builds the layer, and computes its outputs for `columns` of `p`, which `data` describes.
    pub fn new(
        neurons: &[Neuron],
        p: &MatrixArgument,
        scaler: &Scaler,
        columns: Selection,
        data: &'a LabeledData,
    ) -> Result<Self> {
        let mut weights = SparseWeights::new(p.row_count());
        for neuron in neurons {
            weights.push_neuron(neuron.weights.iter().copied(), neuron.bias)?;
        }
        let mut layer = Perceptron::from_layer(scaler.ranges(), weights.into())?;
        layer.scaler = Some(scaler.clone());
        let outputs = HiddenOutputs::compute(&layer, p, columns)?;

        let subsample = data.take_columns(1000);
        let rate_per_sample = 1.0 / subsample.len() as f64;
        let mut activation_rates = vec![0.0; neurons.len()];
        for &column in subsample {
            outputs.bits.iter_set_rows(column).for_each(|neuron| activation_rates[neuron] += rate_per_sample);
        }
        Ok(Self { data, outputs, activation_rates })
    }

    /// Calls `function` with a trainer whose samples are the outputs of this layer.
    pub fn with_output_trainer<T>(&self, function: impl FnOnce(&OutputTrainer) -> Result<T>) -> Result<T> {
        // The preparation of bit-packed samples does not depend on the number of epochs.
        let samples = PreparedSamples::for_training(
            self.outputs.as_samples(),
            &self.data.targets,
            usize::MAX,
            AccessOrder::Random,
        );
        let ranges = vec![[0.0, 1.0]; self.activation_rates.len()];
        let squared_norm = 1.0 + self.activation_rates.iter().sum::<f64>();
        function(&OutputTrainer { data: self.data, samples: &samples, ranges: &ranges, squared_norm })
    }

    /// Sorts this layer's `neurons` by their effect on the net inputs of `output`, and keeps the top half.
    pub fn keep_most_important_half(&self, neurons: Vec<Neuron>, output: &Perceptron) -> Vec<Neuron> {
        let compute_importance = |(weights, &rate): (DVectorView<f64>, &f64)| {
            let squared_norm = weights.iter().map(|weight| weight * weight).sum::<f64>();
            let standard_deviation = (rate * (1.0 - rate)).max(1e-4).sqrt();
            squared_norm * standard_deviation
        };
        let mut ranked: Vec<_> = output
            .iw()
            .column_iter()
            .zip(&self.activation_rates)
            .map(compute_importance)
            .zip(neurons)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.truncate(ranked.len().div_ceil(2));
        ranked.into_iter().map(|(_, neuron)| neuron).collect()
    }
}
