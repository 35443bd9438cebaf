//! Softmax regression by stochastic gradient descent (SGD), for the output layer of a fitted model.
//!
//! The outputs of a hidden layer are strongly correlated. A step that is large enough to learn a rare pattern then
//! adds noise to every prediction. [`AveragedLearner`] removes that noise in two ways: it centers the inputs, and
//! it predicts with a moving average of the weights (Polyak averaging).

use crate::error::Result;
use crate::kernel::Weights;
use crate::memory;
use crate::model::apply_softmax;

/// The limit on a step size times a class weight. A larger step can increase the loss of its own sample.
const MAX_STEP_SIZE: f64 = 2.0;

/// The step size of an [`AveragedLearner`] is `INITIAL_STEP_SIZE / √(1 + row_count / DECAY_ROW_COUNT)`. It stays
/// above `MIN_STEP_SIZE`, so that the model follows drift.
const INITIAL_STEP_SIZE: f64 = 0.6;
const DECAY_ROW_COUNT: f64 = 2000.0;
const MIN_STEP_SIZE: f64 = 0.08;

/// Centered inputs cannot shift the logits of all samples, so the biases also take this fraction of a step.
const BIAS_STEP_FRACTION: f64 = 0.1;

/// The time constant of the moving averages of the weights and the inputs, in rows.
const AVERAGING_ROW_COUNT: f64 = 1000.0;

/// The number of rows between two updates of the moving averages, each of which visits every weight.
const BLOCK_SIZE: usize = 64;

/// SGD with steps that are normalized by the squared norm of the centered sample.
pub struct LogisticLearner<'a> {
    /// The weights of each input, and then the biases. A true weight is this minus `step_sums[class] * means[input]`,
    /// so a step visits only the nonzero inputs of its sample.
    parameters: Vec<f64>,
    step_sums: Vec<f64>,
    means: Vec<f64>,
    squared_mean_norm: f64,
    bias_step_fraction: f64,
    temperature: f64,
    /// It is empty if all are 1.
    class_weights: &'a [f64],
    steps: Vec<f64>,
}

impl<'a> LogisticLearner<'a> {
    /// Creates a learner that does not center its inputs.
    pub fn new(weights: &Weights, temperature: f64, class_weights: &'a [f64]) -> Result<Self> {
        let mut parameters = Vec::new();
        memory::try_reserve("weights", &mut parameters, weights.neuron_count * (weights.input_count + 1))?;
        parameters.extend([weights.as_slice(), weights.biases()].into_iter().flatten());
        Ok(Self {
            parameters,
            step_sums: vec![0.0; weights.neuron_count],
            means: vec![0.0; weights.input_count],
            squared_mean_norm: 0.0,
            bias_step_fraction: 0.0,
            temperature,
            class_weights,
            steps: Vec::new(),
        })
    }

    /// `step_size` is the change in the sample's own logits for a gradient of 1.
    pub fn learn(
        &mut self,
        sample: impl Iterator<Item = (usize, f64)> + Clone,
        class: usize,
        step_size: f64,
    ) {
        let Self { parameters, step_sums, steps, .. } = self;
        let class_count = step_sums.len();
        let (weights, biases) = parameters.split_at_mut(self.means.len() * class_count);
        steps.clear();
        steps.extend_from_slice(biases);
        let mut squared_norm = 1.0 + self.squared_mean_norm;
        let mut mean_product = 0.0;
        for (input, value) in sample.clone() {
            let weights = &weights[input * class_count..][..class_count];
            steps.iter_mut().zip(weights).for_each(|(net_input, weight)| *net_input += weight * value);
            squared_norm += value * value;
            mean_product += value * self.means[input];
        }
        squared_norm -= 2.0 * mean_product;
        steps.iter_mut().zip(&*step_sums).for_each(|(net_input, sum)| *net_input -= sum * mean_product);

        apply_softmax(steps, self.temperature);
        steps[class] -= 1.0;
        if let [first, second] = &mut steps[..] {
            *second = -*first; // Exactly opposite neurons are served faster.
        }
        let step_size = (step_size * self.class_weights.get(class).unwrap_or(&1.0)).min(MAX_STEP_SIZE);
        let bias_factor =
            1.0 + self.squared_mean_norm - mean_product + self.bias_step_fraction * squared_norm;
        for ((step, sum), bias) in steps.iter_mut().zip(step_sums).zip(biases) {
            *step *= -step_size * self.temperature / squared_norm;
            *sum += *step;
            *bias += *step * bias_factor;
        }
        for (input, value) in sample {
            let weights = &mut weights[input * class_count..][..class_count];
            weights.iter_mut().zip(&*steps).for_each(|(weight, step)| *weight += step * value);
        }
    }

    /// Returns the weights of a learner that does not center its inputs.
    pub fn to_weights(&self) -> Result<Weights> {
        create_weights(&self.parameters, self.step_sums.len())
    }

    /// Replaces the means, without changing the true weights.
    fn set_means(&mut self, compute_mean: impl Fn(usize, f64) -> f64) {
        let weights = self.parameters.chunks_mut(self.step_sums.len());
        for ((input, mean), weights) in self.means.iter_mut().enumerate().zip(weights) {
            weights.iter_mut().zip(&self.step_sums).for_each(|(weight, sum)| *weight -= sum * *mean);
            *mean = compute_mean(input, *mean);
        }
        self.step_sums.fill(0.0);
        self.squared_mean_norm = self.means.iter().map(|mean| mean * mean).sum();
    }
}

/// What an [`AveragedLearner`] needs to resume, in addition to the averaged weights.
#[derive(Clone, PartialEq)]
pub struct LearnerState {
    /// The rows that the model has learned from, including those of the fit.
    pub row_count: f64,
    /// The moving average of each input.
    pub means: Vec<f64>,
    /// The latest weights minus their average, input by input, and then the same for the biases.
    pub offsets: Vec<f64>,
}

impl LearnerState {
    /// Returns the state of `weights` that were fitted to `row_count` rows.
    pub fn new(weights: &Weights, row_count: f64) -> Result<Self> {
        let offsets = memory::try_zeros("weights", weights.neuron_count, weights.input_count + 1)?;
        Ok(Self { row_count, means: vec![0.0; weights.input_count], offsets })
    }
}

/// Centered and averaged SGD on binary inputs.
pub struct AveragedLearner<'a> {
    learner: LogisticLearner<'a>,
    /// The moving average of `learner.parameters`.
    average: Vec<f64>,
    max_step_size: f64,
    row_count: f64,
    /// The number of rows in the current block, and in how many of them each input was 1.
    block_row_count: usize,
    active_counts: Vec<u32>,
}

impl<'a> AveragedLearner<'a> {
    /// `learner` holds the averaged weights.
    pub fn new(mut learner: LogisticLearner<'a>, state: &LearnerState) -> Result<Self> {
        let average = memory::try_collect("weights", learner.parameters.iter().copied())?;
        learner.parameters.iter_mut().zip(&state.offsets).for_each(|(value, offset)| *value += offset);
        learner.set_means(|input, _| state.means[input]);
        learner.bias_step_fraction = BIAS_STEP_FRACTION;
        // If `MAX_STEP_SIZE` limited the steps of a rare class, the classes would no longer be balanced.
        let max_step_size = MAX_STEP_SIZE / learner.class_weights.iter().copied().fold(1.0, f64::max);
        let active_counts = vec![0; state.means.len()];
        Ok(Self {
            learner,
            average,
            max_step_size,
            row_count: state.row_count,
            block_row_count: 0,
            active_counts,
        })
    }

    /// Learns from a sample whose `active_inputs` are 1.
    pub fn learn(&mut self, active_inputs: &[usize], class: usize) {
        let step_size = INITIAL_STEP_SIZE / (1.0 + self.row_count / DECAY_ROW_COUNT).sqrt();
        let step_size = step_size.min(self.max_step_size).max(MIN_STEP_SIZE);
        self.learner.learn(active_inputs.iter().map(|&input| (input, 1.0)), class, step_size);
        active_inputs.iter().for_each(|&input| self.active_counts[input] += 1);
        self.row_count += 1.0;
        self.block_row_count += 1;
        if self.block_row_count == BLOCK_SIZE {
            self.update_averages();
        }
    }

    /// Returns the averaged weights, and the state that goes with them.
    pub fn finish(mut self) -> Result<(Weights, LearnerState)> {
        self.update_averages();
        let LogisticLearner { parameters: mut offsets, means, step_sums, .. } = self.learner;
        offsets.iter_mut().zip(&self.average).for_each(|(value, average)| *value -= average);
        let state = LearnerState { row_count: self.row_count, means, offsets };
        Ok((create_weights(&self.average, step_sums.len())?, state))
    }

    fn update_averages(&mut self) {
        let rate = std::mem::take(&mut self.block_row_count) as f64 / AVERAGING_ROW_COUNT;
        self.learner.set_means(|input, mean| {
            (1.0 - rate) * mean + f64::from(self.active_counts[input]) / AVERAGING_ROW_COUNT
        });
        self.active_counts.fill(0);
        for (average, value) in self.average.iter_mut().zip(&self.learner.parameters) {
            *average += rate * (value - *average);
        }
    }
}

/// `parameters` has the weights of each input, and then the biases.
fn create_weights(parameters: &[f64], class_count: usize) -> Result<Weights> {
    let (values, biases) = parameters.split_at(parameters.len() - class_count);
    let mut weights = Weights::try_zeros(class_count, values.len() / class_count)?;
    for (input, values) in values.chunks(class_count).enumerate() {
        values.iter().enumerate().for_each(|(class, &value)| weights.set_weight(class, input, value));
    }
    biases.iter().enumerate().for_each(|(class, &bias)| weights.set_bias(class, bias));
    Ok(weights)
}
