//! Out-of-fold class scores, which summarize many sparse inputs: target encoding for categories, and a linear model
//! for text. A training sample gets the scores of a model that has not seen its fold, so they do not leak its label.

use super::labeled_data::LabeledData;
use super::output_layer::{OutputTrainer, get_class_weight};
use super::perceptron::LINEAR_SEARCH;
use crate::error::Result;
use crate::kernel::{AccessOrder, PreparedSamples, SampleMatrix, map_jobs};
use crate::memory;

pub const SCORE_FOLD_COUNT: usize = 6;

/// The number of samples of the class priors that are mixed into each category's class frequencies.
const PRIOR_SAMPLE_COUNT: f64 = 4.0;

/// Linear models of the class logits. Each has the weights of every input, class by class, and then the biases.
pub struct ScoreModels {
    /// The model that was fitted without each fold.
    pub out_of_fold: Vec<Vec<f64>>,
    pub overall: Vec<f64>,
}

impl ScoreModels {
    /// Returns whether the out-of-fold scores of `samples` favor their own classes by more than chance explains.
    pub fn is_significant(&self, samples: SampleMatrix, data: &LabeledData) -> bool {
        const MIN_Z_SCORE: f64 = 3.0;
        let priors: Vec<_> = data.compute_log_priors().values.into_iter().map(libm::exp).collect();
        let mut reader = samples.reader();
        let mut sums = vec![0.0; priors.len()];
        let mut scores = sums.clone();
        let mut total = 0.0;
        let mut variance = 0.0;
        for &column in &data.order {
            let weights = &self.out_of_fold[data.slots[column].to_fold(SCORE_FOLD_COUNT)];
            scores.fill(0.0);
            for (input, value) in reader.read_sample(column).entries() {
                scores
                    .iter_mut()
                    .zip(&weights[input * priors.len()..])
                    .for_each(|(score, weight)| *score += value * weight);
            }
            let weight = data.sample_weights[column];
            let mean = scores.iter().zip(&priors).map(|(score, prior)| score * prior).sum::<f64>();
            total += weight * (scores[data.classes[column]] - mean);
            variance += weight
                * weight
                * scores
                    .iter()
                    .zip(&priors)
                    .map(|(score, prior)| prior * (score - mean) * (score - mean))
                    .sum::<f64>();
            sums.iter_mut().zip(&scores).for_each(|(sum, score)| *sum += weight * (score - mean));
        }
        // The class totals are fixed, so the mean score of each class contributes no variance.
        let total_weight = data.class_weights.iter().sum::<f64>();
        variance -=
            sums.iter().zip(&priors).map(|(sum, prior)| prior * sum * sum / total_weight).sum::<f64>();
        total > MIN_Z_SCORE * variance.max(0.0).sqrt()
    }
}

/// Fits the smoothed class frequencies of each input. A sample has at most one nonzero input.
pub fn fit_category_scores(samples: SampleMatrix, data: &LabeledData) -> Result<ScoreModels> {
    let class_count = data.class_count();
    let log_priors = data.compute_log_priors().values;
    let prior_counts: Vec<_> =
        log_priors.iter().map(|&logit| PRIOR_SAMPLE_COUNT * libm::exp(logit)).collect();
    let fit_without = |fold: usize| -> Result<Vec<f64>> {
        let mut weights = memory::try_zeros::<f64>("weights", class_count, samples.input_count)?;
        let mut reader = samples.reader();
        for column in
            (0..samples.sample_count).filter(|&column| data.slots[column].to_fold(SCORE_FOLD_COUNT) != fold)
        {
            for (input, _) in reader.read_sample(column).entries() {
                weights[input * class_count + data.classes[column]] += data.sample_weights[column];
            }
        }
        for (weight, prior_count) in weights.iter_mut().zip(prior_counts.iter().cycle()) {
            *weight = libm::log1p(*weight / prior_count);
        }
        weights.extend(&log_priors);
        Ok(weights)
    };
    let out_of_fold = (0..SCORE_FOLD_COUNT).map(fit_without).collect::<Result<_>>()?;
    Ok(ScoreModels { out_of_fold, overall: fit_without(SCORE_FOLD_COUNT)? })
}

/// Fits a calibrated perceptron without each fold. The overall model is their mean. Samples have a norm of about 1.
pub fn fit_text_scores(samples: SampleMatrix, data: &LabeledData) -> Result<ScoreModels> {
    let prepared = PreparedSamples::for_training(
        samples,
        &data.targets,
        LINEAR_SEARCH.budget.epoch_count,
        AccessOrder::Random,
    );
    let ranges = vec![[0.0, 1.0]; samples.input_count];
    let trainer = OutputTrainer { data, samples: &prepared, ranges: &ranges, squared_norm: 2.0 };
    let selection = trainer.select_margin(&LINEAR_SEARCH, &data.create_folds())?;
    let scale = selection.calibration.coefficients[0] / (selection.margin * trainer.squared_norm);
    let class_offsets = data.compute_class_offsets().values;

    let cycles = samples
        .value_count()
        .saturating_mul(SCORE_FOLD_COUNT * LINEAR_SEARCH.budget.epoch_count * data.class_count());
    let out_of_fold = map_jobs(cycles, 0..SCORE_FOLD_COUNT, |fold| {
        let is_training = |&column: &usize| {
            data.slots[column].to_fold(SCORE_FOLD_COUNT) != fold || data.slots[column].is_whole_stratum
        };
        let columns: Vec<_> = data.order.iter().copied().filter(is_training).collect();
        let net = trainer.train(&columns, selection.margin, LINEAR_SEARCH.budget, |_| Ok(()))?;
        let mut weights = Vec::new();
        for input in (0..samples.input_count).map(Some).chain([None]) {
            let offset = if input.is_none() { selection.calibration.coefficients[1] } else { 0.0 };
            weights.extend(class_offsets.iter().enumerate().map(|(class, class_offset)| {
                scale * get_class_weight(&net, class, input) + offset * class_offset
            }));
        }
        Ok(weights)
    });
    let out_of_fold = out_of_fold.into_iter().collect::<Result<Vec<_>>>()?;
    let compute_mean =
        |index| out_of_fold.iter().map(|weights| weights[index]).sum::<f64>() / SCORE_FOLD_COUNT as f64;
    let overall = Vec::from_fn(out_of_fold[0].len(), compute_mean);
    Ok(ScoreModels { out_of_fold, overall })
}
