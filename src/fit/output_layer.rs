//! [`OutputTrainer`]: trains an averaged margin perceptron, and selects its margin by cross-validation.

use nalgebra::DMatrix;

use super::labeled_data::{Fold, LabeledData};
use crate::error::{Error, Result};
use crate::kernel::{
    Activation, LabeledSamples, OverflowCheck, PreparedSamples, Selection, compute_activations, map_jobs,
};
use crate::memory;
use crate::model::{Blend, Logits, Perceptron, WeightMetadata};
use crate::toolbox::settings::{TrainFcn, TransferFcn};
use crate::train::EpochRunner;

/// More epochs do not help even a tiny data set.
const MAX_EPOCHS: usize = 200;

/// A large data set gets fewer epochs than its budget's, to stay near this many sample visits.
const MAX_SAMPLE_VISITS: usize = 3_000_000;

/// The length of training. A small data set gets more epochs, to reach about `min_sample_visits`.
#[derive(Clone, Copy)]
pub struct TrainingBudget {
    pub epoch_count: usize,
    pub min_sample_visits: usize,
}

/// The candidates and the training budget for selecting a margin.
pub struct MarginSearch {
    /// In units of [`OutputTrainer::squared_norm`], in ascending order.
    pub margins: &'static [f64],
    pub budget: TrainingBudget,
    /// The maximum number of training samples of a fold.
    pub max_fold_samples: usize,
    /// The margins are compared on half of the folds, or on more if they have fewer validation samples than this.
    pub min_trial_samples: usize,
}

/// The result of cross-validating a margin. The values are relative, so they transfer to a layer of another size.
pub struct MarginSelection {
    /// In units of [`OutputTrainer::squared_norm`].
    pub margin: f64,
    /// The net inputs of the validation samples, in units of the absolute margin.
    pub logits: Logits,
    /// The coefficients of `logits` and of the class offsets.
    pub calibration: Blend,
}

/// The inputs of the output layer, with their labels.
pub struct OutputTrainer<'a> {
    pub data: &'a LabeledData,
    pub samples: &'a PreparedSamples<'a>,
    pub ranges: &'a [[f64; 2]],
    /// The typical ‖p‖² + 1, which is how much one update changes the net input of its own sample.
    pub squared_norm: f64,
}

impl OutputTrainer<'_> {
    /// Trains a new layer on `columns` with a relative `margin`. `on_epoch` receives the completed fraction.
    pub fn train(
        &self,
        columns: &[usize],
        margin: f64,
        budget: TrainingBudget,
        mut on_epoch: impl FnMut(f64) -> Result<()>,
    ) -> Result<Perceptron> {
        let LabeledData { targets, sample_weights, .. } = self.data;
        let epoch_count = (budget.min_sample_visits / columns.len())
            .clamp(budget.epoch_count, MAX_EPOCHS)
            .min(MAX_SAMPLE_VISITS.div_ceil(columns.len()));
        let mut net =
            create_layer(self.data, self.ranges, targets.neuron_count(), margin * self.squared_norm)?;
        net.transfer_fcn = self.data.transfer_fcn();
        net.train_param.epochs = epoch_count;

        let columns = Selection::from_indices(columns);
        let set =
            LabeledSamples { samples: self.samples, targets, sample_weights: Some(sample_weights), columns };
        let mut runner = EpochRunner::new(&net, set, OverflowCheck::Lazy)?;
        for epoch in 1..=epoch_count {
            runner.run_epoch()?;
            on_epoch(epoch as f64 / epoch_count as f64)?;
        }
        runner.write_weights(&mut net)?;
        Ok(net)
    }

    /// Selects the margin with the lowest log loss on some of the folds, and then validates it on the others too.
    pub fn select_margin(&self, search: &MarginSearch, folds: &[Fold]) -> Result<MarginSelection> {
        let validate = |margin: f64, fold: &Fold| {
            let train = &fold.train[..fold.train.len().min(search.max_fold_samples)];
            self.compute_net_inputs(&self.train(train, margin, search.budget, |_| Ok(()))?, &fold.validation)
        };
        let trial_count = search
            .min_trial_samples
            .div_ceil(folds[0].validation.len())
            .clamp(folds.len().div_ceil(2), folds.len());
        let (trial_folds, other_folds) = folds.split_at(trial_count);
        let cycles = search
            .budget
            .min_sample_visits
            .saturating_mul(self.samples.workload().estimate_cycles_per_sample());
        // The largest margins cause the most updates, so they start first.
        let trials =
            map_jobs(cycles.saturating_mul(search.margins.len()), search.margins.iter().rev(), |&margin| {
                let net_inputs = trial_folds
                    .iter()
                    .map(|fold| validate(margin, fold))
                    .collect::<Result<Vec<_>>>()?
                    .concat();
                Ok((
                    self.calibrate(margin, trial_folds, net_inputs.clone())?.calibration.loss,
                    margin,
                    net_inputs,
                ))
            });
        let best = trials
            .into_iter()
            .rev()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, margin, mut net_inputs) = best.ok_or(Error::Empty { name: "margins" })?;
        for fold_inputs in
            map_jobs(cycles.saturating_mul(other_folds.len()), other_folds, |fold| validate(margin, fold))
        {
            net_inputs.extend(fold_inputs?);
        }
        self.calibrate(margin, folds, net_inputs)
    }

    /// Calibrates the `net_inputs` of the validation samples of `folds`.
    pub fn calibrate(&self, margin: f64, folds: &[Fold], net_inputs: Vec<f64>) -> Result<MarginSelection> {
        let labels = self.data.collect_validation_labels(folds);
        let mut logits = Logits::from_net_inputs(DMatrix::from_vec(
            net_inputs.len() / labels.len(),
            labels.len(),
            net_inputs,
        ))?;
        let calibration = logits.calibrate(&labels, Some(&self.data.compute_class_offsets()))?;
        Ok(MarginSelection { margin, logits, calibration })
    }

    /// Returns the net inputs of a layer from [`train`](Self::train) for `columns`, in units of its margin.
    pub fn compute_net_inputs(&self, net: &Perceptron, columns: &[usize]) -> Result<Vec<f64>> {
        let mut outputs = memory::try_zeros("outputs", net.neurons(), columns.len())?;
        compute_activations(
            net.weights(),
            self.samples,
            Selection::from_indices(columns),
            Activation::Linear,
            &mut outputs,
        )
        .map_err(|_| Error::Overflow { column: None })?;
        outputs.iter_mut().for_each(|output| *output /= net.train_param.margin.unwrap_or(1.0));
        Ok(outputs)
    }
}

fn create_layer(
    data: &LabeledData,
    ranges: &[[f64; 2]],
    neuron_count: usize,
    margin: f64,
) -> Result<Perceptron> {
    let mut net = Perceptron::new_p(ranges, neuron_count)?;
    net.transfer_fcn = TransferFcn::Compet;
    net.train_fcn = TrainFcn::Trainr { seed: data.seed };
    net.train_param.average = true;
    net.train_param.margin = Some(margin);
    Ok(net)
}

/// Returns the weight of `input`, or the bias, for one class of a layer from [`OutputTrainer::train`].
pub fn get_class_weight(trained: &Perceptron, class: usize, input: Option<usize>) -> f64 {
    let weights = trained.weights();
    let get_weight = |neuron| input.map_or(weights.biases()[neuron], |input| weights.weight(neuron, input));
    if weights.neuron_count == 1 { (class as f64 - 0.5) * get_weight(0) } else { get_weight(class) }
}

/// Creates a calibrated layer with a competing neuron for each label, which can be trained further as `trained` was.
/// `get_logit_weight(class, input)` returns a weight, or the bias if `input` is `None`, for a temperature of 1.
pub fn create_calibrated_layer(
    data: &LabeledData,
    ranges: &[[f64; 2]],
    trained: &Perceptron,
    temperature: f64,
    get_logit_weight: impl Fn(usize, Option<usize>) -> f64,
) -> Result<Perceptron> {
    let mut net = create_layer(data, ranges, data.label_count(), 1.0)?;
    net.train_param = trained.train_param;
    net.shuffled_epochs = trained.shuffled_epochs;
    // A label without samples copies class 0, with a bias penalty that makes its probability 0.
    let find_class = |label| data.labels.binary_search(&label).map_or((0, 1000.0), |class| (class, 0.0));
    let classes = Vec::from_fn(data.label_count(), find_class);
    let weights = net.parameters.weights_mut();
    for input in 0..ranges.len() {
        for (label, &(class, _)) in classes.iter().enumerate() {
            weights.set_weight(label, input, temperature * get_logit_weight(class, Some(input)));
        }
    }
    for (label, &(class, penalty)) in classes.iter().enumerate() {
        weights.set_bias(label, temperature * (get_logit_weight(class, None) - penalty));
    }
    net.parameters.metadata =
        WeightMetadata { temperature: Some(temperature), ..trained.parameters.metadata };
    Ok(net)
}
