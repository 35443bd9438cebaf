//! The reference implementation, which defines every result.
//!
//! It is all `f64`, from left to right, with no fused multiply-add. It shares no code with the rest
//! of the crate, and reads only a net's public settings. The tests and the benchmarks compare every
//! fast path with it, bit for bit. `None` stands for an overflow: a value that is not finite.

use newp::rand::rngs::Xoshiro256PlusPlus;
use newp::rand::{Rng, SeedableRng};
use newp::{LearnFcn, Perceptron, PerformFcn, Stop, TrainFcn, TransferFcn};

/// Each neuron's weights, with its bias last.
pub type Weights = Vec<Vec<f64>>;

/// (input, value) pairs in the order of the inputs. Zeros may be omitted.
pub type Sample = Vec<(usize, f64)>;

pub struct LabeledSet<'a> {
    pub sample: &'a dyn Fn(usize) -> Sample,
    /// A column-major matrix with one row per neuron.
    pub targets: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

#[derive(Debug, PartialEq)]
pub struct TrainingResult {
    pub weights: Weights,
    pub perf: Vec<f64>,
    pub vperf: Vec<f64>,
    pub stop: Stop,
    pub kept_epoch: usize,
}

pub fn collect_weights(net: &Perceptron) -> Weights {
    let row = |neuron| net.iw().row(neuron).iter().copied().chain([net.b()[neuron]]).collect();
    Vec::from_fn(net.neurons(), row)
}

fn check_finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// `(((0 + w₁p₁) + w₂p₂) + … + wᵣpᵣ) + b`, for each neuron.
pub fn compute_net_inputs(weights: &Weights, sample: &Sample) -> Option<Vec<f64>> {
    let net_input = |row: &Vec<f64>| {
        let mut sum = 0.0;
        for &(input, value) in sample {
            sum += row[input] * value;
        }
        check_finite(sum + row[row.len() - 1])
    };
    weights.iter().map(net_input).collect()
}

/// Returns the index of the maximum, or the first on a tie, ignoring the index `except`.
pub fn find_argmax(values: &[f64], except: Option<usize>) -> usize {
    let others = (0..values.len()).filter(|&index| Some(index) != except);
    others.reduce(|best, index| if values[index] > values[best] { index } else { best }).unwrap()
}

fn to_threshold_output(transfer_fcn: TransferFcn, is_active: bool) -> f64 {
    match (is_active, transfer_fcn) {
        (true, _) => 1.0,
        (false, TransferFcn::Hardlims) => -1.0,
        (false, _) => 0.0,
    }
}

pub fn compute_outputs(transfer_fcn: TransferFcn, net_inputs: &[f64]) -> Vec<f64> {
    let winner = find_argmax(net_inputs, None);
    let output = |(neuron, &n): (usize, &f64)| match transfer_fcn {
        TransferFcn::Purelin => n,
        TransferFcn::Logsig => 1.0 / (1.0 + libm::exp(-n)),
        TransferFcn::Tansig => 2.0 / (1.0 + libm::exp(-2.0 * n)) - 1.0,
        TransferFcn::Compet => to_threshold_output(transfer_fcn, neuron == winner),
        _ => to_threshold_output(transfer_fcn, n >= 0.0),
    };
    net_inputs.iter().enumerate().map(output).collect()
}

/// Returns the targets minus the outputs. An output that is correct by no more than `margin` counts as wrong.
pub fn compute_errors(
    transfer_fcn: TransferFcn,
    margin: Option<f64>,
    net_inputs: &[f64],
    targets: &[f64],
) -> Vec<f64> {
    let mut outputs = compute_outputs(transfer_fcn, net_inputs);
    match (margin, transfer_fcn) {
        (None, _) => {}
        (Some(margin), TransferFcn::Compet) => {
            let class = find_argmax(targets, None);
            let best_other_class = find_argmax(net_inputs, Some(class));
            let winner = if net_inputs[class] - net_inputs[best_other_class] > margin {
                class
            } else {
                best_other_class
            };
            outputs.fill(0.0);
            outputs[winner] = 1.0;
        }
        (Some(margin), _) => {
            for (neuron, &net_input) in net_inputs.iter().enumerate() {
                let is_active =
                    if targets[neuron] == 1.0 { net_input > margin } else { net_input >= -margin };
                outputs[neuron] = to_threshold_output(transfer_fcn, is_active);
            }
        }
    }
    targets.iter().zip(outputs).map(|(target, output)| target - output).collect()
}

impl LabeledSet<'_> {
    /// Returns the columns whose sample weight is not zero.
    fn select_columns(&self, neurons: usize) -> Vec<usize> {
        (0..self.targets.len() / neurons).filter(|&column| self.weight(column) != 0.0).collect()
    }

    fn weight(&self, column: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[column])
    }

    fn compute_errors(
        &self,
        net: &Perceptron,
        weights: &Weights,
        margin: Option<f64>,
        column: usize,
    ) -> Option<Vec<f64>> {
        let targets = &self.targets[column * weights.len()..][..weights.len()];
        Some(compute_errors(
            net.transfer_fcn,
            margin,
            &compute_net_inputs(weights, &(self.sample)(column))?,
            targets,
        ))
    }

    fn compute_perf(&self, net: &Perceptron, weights: &Weights, margin: Option<f64>) -> Option<f64> {
        let loss = |error: &f64| if net.perform_fcn == PerformFcn::Mae { error.abs() } else { error * error };
        let mut total = 0.0;
        let mut count = 0.0;
        for column in self.select_columns(weights.len()) {
            let errors = self.compute_errors(net, weights, margin, column)?;
            total += self.weight(column) * errors.iter().map(loss).sum::<f64>();
            count += self.weight(column);
        }
        let count = if net.perform_fcn == PerformFcn::Sse { 1.0 } else { weights.len() as f64 * count };
        Some(check_finite(total)? / check_finite(count)?)
    }
}

/// The learning rule: adds a multiple of the sample to one neuron's weights, and of 1 to its bias.
/// `coefficient` gives that multiple for a learning rate.
fn apply_update(
    net: &Perceptron,
    row: &mut [f64],
    coefficient: impl Fn(f64) -> f64,
    sample: &Sample,
) -> Option<()> {
    let rate = |learn_fcn| if let LearnFcn::Learnwh { lr } = learn_fcn { lr } else { 1.0 };
    let norm = match net.learn_fcn {
        LearnFcn::Learnpn => {
            check_finite((1.0 + sample.iter().map(|(_, value)| value * value).sum::<f64>()).sqrt())?
        }
        _ => 1.0,
    };
    for &(input, value) in sample {
        row[input] = check_finite(row[input] + coefficient(rate(net.learn_fcn)) * (value / norm))?;
    }
    let bias_input = if net.bias_learn_fcn == LearnFcn::Learnpn { 1.0 / 2f64.sqrt() } else { 1.0 };
    let bias = row.last_mut()?;
    *bias = check_finite(*bias + coefficient(rate(net.bias_learn_fcn)) * bias_input)?;
    Some(())
}

/// The order of one epoch's samples.
fn compute_epoch_order(train_fcn: TrainFcn, mut columns: Vec<usize>, epoch: usize) -> Vec<usize> {
    if let TrainFcn::Trainr { seed } = train_fcn {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64((epoch as u64) << 32 | u64::from(seed));
        for last in 0..columns.len() {
            columns.swap(last, ((u128::from(rng.next_u64()) * (last as u128 + 1)) >> 64) as usize);
        }
    }
    columns
}

fn zip_weights(a: &Weights, b: &Weights, combine: impl Fn(f64, f64) -> f64) -> Option<Weights> {
    let row = |(a, b): (&Vec<f64>, &Vec<f64>)| {
        a.iter().zip(b).map(|(&a, &b)| check_finite(combine(a, b))).collect()
    };
    a.iter().zip(b).map(row).collect()
}

/// Trains a net that has not been trained before.
pub fn train(net: &Perceptron, set: &LabeledSet, validation: Option<&LabeledSet>) -> Option<TrainingResult> {
    let param = net.train_param;
    let zeros = vec![vec![0.0; net.inputs() + 1]; net.neurons()];
    let mut weights = collect_weights(net);
    // The mean of the weights after each of `sample_count` samples is `weights − weighted_update_sum / sample_count`.
    let mut weighted_update_sum = zeros.clone();
    let mut sample_count = 0.0;
    let mut perf = Vec::new();
    let mut vperf = Vec::new();
    let mut best = None;
    let mut best_score = f64::INFINITY;
    let mut failure_count = 0;

    for epoch in 0.. {
        let evaluated = match param.average && epoch > 0 {
            true => zip_weights(&weights, &weighted_update_sum, |weight, sum| weight - sum / sample_count)?,
            false => weights.clone(),
        };
        perf.push(set.compute_perf(net, &evaluated, param.margin)?);
        if net.transfer_fcn == TransferFcn::Purelin && perf[0] > 0.0 && perf[epoch] > 1e20 * perf[0] {
            return None; // it has diverged
        }
        if let Some(validation) = validation {
            vperf.push(validation.compute_perf(net, &evaluated, None)?);
        }
        let score = *vperf.last().unwrap_or(&perf[epoch]);
        let is_untrained = epoch == 0 && evaluated == zeros && perf[0] > 0.0;
        if score < best_score && !is_untrained {
            best = Some((epoch, evaluated.clone()));
            best_score = score;
            failure_count = 0;
        } else if score > best_score {
            failure_count += 1;
        }

        let stop = if perf[epoch] <= param.goal {
            Some(Stop::GoalMet)
        } else if epoch == param.epochs {
            Some(Stop::MaxEpochs)
        } else {
            (validation.is_some() && Some(failure_count) == param.max_fail).then_some(Stop::Validation)
        };
        if let Some(stop) = stop {
            let kept = best.filter(|_| param.keep_best || stop == Stop::Validation);
            let (kept_epoch, weights) = kept.unwrap_or((epoch, evaluated));
            return Some(TrainingResult { weights, perf, vperf, stop, kept_epoch });
        }

        let mut batch_sum = zeros.clone();
        for column in compute_epoch_order(net.train_fcn, set.select_columns(net.neurons()), epoch) {
            let sample = (set.sample)(column);
            let errors = set.compute_errors(net, &weights, param.margin, column)?;
            for (neuron, error) in errors.into_iter().enumerate().filter(|&(_, error)| error != 0.0) {
                let coefficient = |rate| error * (rate * set.weight(column));
                let target = if net.train_fcn == TrainFcn::Trainb { &mut batch_sum } else { &mut weights };
                apply_update(net, &mut target[neuron], coefficient, &sample)?;
                if param.average {
                    apply_update(
                        net,
                        &mut weighted_update_sum[neuron],
                        |rate| sample_count * coefficient(rate),
                        &sample,
                    )?;
                }
            }
            sample_count += 1.0;
        }
        weights = zip_weights(&weights, &batch_sum, |weight, change| weight + change)?;
    }
    None
}
