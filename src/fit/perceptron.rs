//! The fitting procedure for a [`Perceptron`].

use super::labeled_data::LabeledData;
use super::output_layer::{
    MarginSearch, MarginSelection, OutputTrainer, TrainingBudget, create_calibrated_layer, get_class_weight,
};
use super::progress::Progress;
use crate::data::argument::MatrixArgument;
use crate::error::Result;
use crate::kernel::{AccessOrder, PreparedSamples, SampleMatrix, Weights};
use crate::model::Perceptron;
use crate::toolbox::robust::{fit_robust_scaler, unclip_constant_inputs};

pub const LINEAR_SEARCH: MarginSearch = MarginSearch {
    margins: &[0.25, 1.5, 9.0, 54.0],
    budget: TrainingBudget { epoch_count: 8, min_sample_visits: 50_000 },
    max_fold_samples: 12_000,
    min_trial_samples: 2000,
};
const FINAL_BUDGET: TrainingBudget = TrainingBudget { epoch_count: 20, min_sample_visits: 100_000 };

/// With this many samples per input, a linear model fits its training samples no better than new ones.
const MIN_SAMPLES_PER_INPUT: usize = 500;

pub fn fit_perceptron(
    p: &MatrixArgument,
    mut data: LabeledData,
    progress: &mut Progress,
) -> Result<Perceptron> {
    progress.report(0.0)?;
    Weights::check_size(data.label_count(), p.row_count())?;
    let scaler = fit_robust_scaler(p)?;
    let scaled = p.matrix().with_scaling(Some(scaler.scaling()));
    let samples =
        PreparedSamples::for_training(scaled, &data.targets, FINAL_BUDGET.epoch_count, AccessOrder::Random);
    let squared_norm = downweight_large_samples(samples.matrix(), &mut data);
    progress.report(0.1)?;

    let trainer = OutputTrainer { data: &data, samples: &samples, ranges: scaler.ranges(), squared_norm };
    let folds = data.create_folds();
    let MarginSelection { margin, mut calibration, .. } = trainer.select_margin(&LINEAR_SEARCH, &folds)?;
    let trained = trainer
        .train(&data.order, margin, FINAL_BUDGET, |fraction| progress.report(1.0 - 0.6 * (1.0 - fraction)))?;
    // The final layer can differ from those of the folds. If it cannot overfit, its own net inputs calibrate it better.
    if data.order.len() / p.row_count() >= MIN_SAMPLES_PER_INPUT {
        let columns: Vec<_> = folds.iter().flat_map(|fold| fold.validation.iter().copied()).collect();
        calibration =
            trainer.calibrate(margin, &folds, trainer.compute_net_inputs(&trained, &columns)?)?.calibration;
    }
    drop(samples);

    let temperature = margin * squared_norm / calibration.coefficients[0];
    let class_offsets = data.compute_class_offsets();
    let mut net = create_calibrated_layer(&data, scaler.ranges(), &trained, temperature, |class, input| {
        let offset =
            if input.is_none() { calibration.coefficients[1] * class_offsets.values[class] } else { 0.0 };
        get_class_weight(&trained, class, input) / temperature + offset
    })?;
    net.scaler = Some(unclip_constant_inputs(&scaler)?);
    Ok(net)
}

/// Lowers the weight of each sample whose norm is far above the median, because its update could undo many
/// others. Returns the median of ‖p‖² + 1.
fn downweight_large_samples(samples: SampleMatrix, data: &mut LabeledData) -> f64 {
    let mut reader = samples.reader();
    let squared_norms = Vec::from_fn(samples.sample_count, |column| {
        reader.read_sample(column).values.iter().fold(1.0, |sum, value| sum + value * value)
    });
    let mut subsample: Vec<f64> =
        data.take_columns(1000).iter().map(|&column| squared_norms[column]).collect();
    subsample.sort_unstable_by(f64::total_cmp);
    let median = subsample[subsample.len() / 2];
    for (weight, squared_norm) in data.sample_weights.iter_mut().zip(squared_norms) {
        *weight *= f64::min(1.0, 8.0 * median / squared_norm);
    }
    median
}
