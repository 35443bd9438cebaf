//! Calibration: probabilities are the softmax of a weighted sum of logits, with the weights fitted to held-out
//! samples. With one set of logits, this is temperature scaling.

use nalgebra::DMatrix;

use crate::error::{Error, Result};
use crate::memory;

/// One logit per class and sample, in column-major order.
#[derive(Clone)]
pub struct Logits {
    pub class_count: usize,
    pub values: Vec<f64>,
}

/// The true class of a sample, and the number of samples that it represents.
#[derive(Clone, Copy)]
pub struct WeightedLabel {
    pub class: usize,
    pub weight: f64,
}

/// One summand of a blend. Its coefficient has a Gaussian prior, and a lower limit.
#[derive(Clone, Copy)]
pub struct BlendTerm<'a> {
    /// They are repeated if they have fewer samples than there are labels.
    pub logits: &'a Logits,
    pub prior_mean: f64,
    pub prior_deviation: f64,
    pub min_coefficient: f64,
}

/// A fitted coefficient for each term, and the total log loss.
pub struct Blend {
    pub coefficients: Vec<f64>,
    pub loss: f64,
}

impl Logits {
    /// Uses net inputs as logits. The net input of a single neuron is the logit of class 1, and class 0 has logit 0.
    pub fn from_net_inputs(net_inputs: DMatrix<f64>) -> Result<Self> {
        if net_inputs.nrows() > 1 {
            return Ok(Self { class_count: net_inputs.nrows(), values: net_inputs.data.into() });
        }
        let pairs = memory::try_collect("outputs", net_inputs.iter().map(|&net_input| [0.0, net_input]))?;
        Ok(Self { class_count: 2, values: pairs.into_flattened() })
    }

    /// Returns the probabilities, with one row per class.
    pub fn into_probabilities(mut self, temperature: f64) -> DMatrix<f64> {
        self.values.chunks_mut(self.class_count).for_each(|logits| apply_softmax(logits, temperature));
        DMatrix::from_vec(self.class_count, self.values.len() / self.class_count, self.values)
    }

    /// Finds the coefficient of these logits, which is 1 / temperature, and then that of `class_offsets` if given.
    /// It first scales down the logits of outliers, because one of them could otherwise determine the result.
    pub fn calibrate(&mut self, labels: &[WeightedLabel], class_offsets: Option<&Self>) -> Result<Blend> {
        let classes = list_observed_classes(labels, self.class_count);
        let compute_range = |logits: &[f64]| {
            find_max(logits) - classes.iter().map(|&class| logits[class]).fold(f64::INFINITY, f64::min)
        };
        let mut ranges: Vec<_> =
            self.values.chunks(self.class_count).map(compute_range).filter(|&range| range > 0.0).collect();
        ranges.sort_unstable_by(f64::total_cmp);
        let typical_range =
            ranges.get(ranges.len().saturating_sub(1) * 9 / 10).map_or(1.0, |range| range.max(1e-290));
        if ranges.last().is_some_and(|&range| range > 1e300) {
            return Err(Error::Overflow { column: None });
        }
        // In units of the typical range, no product of two logits overflows.
        let mut normalized = self.clone();
        for (logits, normalized) in
            self.values.chunks_mut(self.class_count).zip(normalized.values.chunks_mut(self.class_count))
        {
            let max = find_max(logits);
            let factor = (16.0 * typical_range / compute_range(logits)).min(1.0);
            for (logit, normalized) in logits.iter_mut().zip(normalized) {
                *logit = (*logit - max) * factor;
                *normalized = *logit / typical_range;
            }
        }
        let term =
            BlendTerm { logits: &normalized, prior_mean: 3.0, prior_deviation: 100.0, min_coefficient: 0.02 };
        let terms: Vec<_> =
            std::iter::once(term).chain(class_offsets.map(BlendTerm::from_class_offsets)).collect();
        let mut blend = fit_blend(&terms, labels);
        blend.coefficients[0] /= typical_range;
        Ok(blend)
    }
}

impl<'a> BlendTerm<'a> {
    /// A term that is the same for every sample. With two classes, it is the intercept of Platt scaling.
    pub fn from_class_offsets(logits: &'a Logits) -> Self {
        Self { logits, prior_mean: 0.0, prior_deviation: 1.0, min_coefficient: f64::NEG_INFINITY }
    }
}

/// Minimizes the weighted log loss, which is convex in the coefficients, by Newton's method with backtracking.
pub fn fit_blend(terms: &[BlendTerm], labels: &[WeightedLabel]) -> Blend {
    let mut coefficients: Vec<_> = terms.iter().map(|term| term.prior_mean).collect();
    let mut current = QuadraticModel::new(terms, labels, &coefficients);
    let mut step_size = 1.0;
    for _ in 0..60 {
        // Coordinate descent on the quadratic model respects the lower limits.
        let mut step = vec![0.0; terms.len()];
        for index in (0..terms.len()).cycle().take(500 * terms.len()) {
            let row = &current.hessian[index * terms.len()..][..terms.len()];
            let slope = current.gradient[index] + compute_dot_product(row, &step);
            step[index] =
                (step[index] - slope / row[index]).max(terms[index].min_coefficient - coefficients[index]);
        }
        if -step_size * compute_dot_product(&current.gradient, &step) <= 1e-5 * current.loss {
            break;
        }
        let candidate: Vec<_> =
            coefficients.iter().zip(step).map(|(value, step)| value + step_size * step).collect();
        let next = QuadraticModel::new(terms, labels, &candidate);
        if next.loss < current.loss {
            coefficients = candidate;
            current = next;
            step_size = 1.0;
        } else {
            step_size /= 4.0;
        }
    }
    Blend { coefficients, loss: current.loss }
}

/// The penalized loss of a blend, with its first and second derivatives with respect to the coefficients.
struct QuadraticModel {
    loss: f64,
    gradient: Vec<f64>,
    hessian: Vec<f64>,
}

impl QuadraticModel {
    fn new(terms: &[BlendTerm], labels: &[WeightedLabel], coefficients: &[f64]) -> Self {
        let term_count = terms.len();
        let class_count = terms[0].logits.class_count;
        let mut sums =
            Self { loss: 0.0, gradient: vec![0.0; term_count], hessian: vec![0.0; term_count * term_count] };
        for (index, (term, coefficient)) in terms.iter().zip(coefficients).enumerate() {
            let precision = 1.0 / (term.prior_deviation * term.prior_deviation);
            sums.gradient[index] = precision * (coefficient - term.prior_mean);
            sums.loss += sums.gradient[index] * (coefficient - term.prior_mean) / 2.0;
            sums.hessian[index * (term_count + 1)] = precision;
        }
        let classes = list_observed_classes(labels, class_count);
        let mut class_weights = vec![0.0; class_count];
        labels.iter().for_each(|label| class_weights[label.class] += label.weight);

        let mut columns: Vec<_> =
            terms.iter().map(|term| term.logits.values.chunks(class_count).cycle()).collect();
        let mut logits: Vec<&[f64]> = Vec::new();
        let mut probabilities = vec![0.0; class_count];
        let mut means = vec![0.0; term_count];
        for &WeightedLabel { class, weight } in labels {
            logits.clear();
            logits.extend(columns.iter_mut().filter_map(Iterator::next));
            // Label smoothing, as in Platt scaling, keeps the coefficients finite if every prediction is correct.
            let smoothing = 1.0 / (class_count as f64 * class_weights[class] + 4.0);
            let compute_target_logit = |logits: &[f64]| {
                let sum = classes.iter().map(|&class| logits[class]).sum::<f64>();
                let other_mean = (sum - logits[class]) / (classes.len() - 1) as f64;
                logits[class] + smoothing * (other_mean - logits[class])
            };
            for (other, sum) in probabilities.iter_mut().enumerate() {
                *sum = logits
                    .iter()
                    .zip(coefficients)
                    .map(|(logits, coefficient)| logits[other] * coefficient)
                    .sum();
            }
            let target_logit = compute_target_logit(&probabilities);
            let max_logit = find_max(&probabilities);
            apply_softmax(&mut probabilities, 1.0);
            sums.loss += weight * (max_logit - libm::log(find_max(&probabilities)) - target_logit);
            for (a, &logits_a) in logits.iter().enumerate() {
                means[a] = compute_dot_product(logits_a, &probabilities);
                sums.gradient[a] += weight * (means[a] - compute_target_logit(logits_a));
                for (b, &logits_b) in logits[..=a].iter().enumerate() {
                    let products =
                        logits_a.iter().zip(logits_b).map(|(x, y)| (x - means[a]) * (y - means[b]));
                    let covariance =
                        products.zip(&probabilities).map(|(product, p)| product * p).sum::<f64>();
                    sums.hessian[a * term_count + b] += weight * covariance;
                    sums.hessian[b * term_count + a] = sums.hessian[a * term_count + b];
                }
            }
        }
        sums
    }
}

/// Lists the classes that occur in `labels`, or all if only one does. The others may have had no training samples,
/// and their logits are then a large penalty, which must not affect the temperature.
fn list_observed_classes(labels: &[WeightedLabel], class_count: usize) -> Vec<usize> {
    let mut is_observed = vec![false; class_count];
    labels.iter().for_each(|label| is_observed[label.class] = true);
    let classes: Vec<_> = (0..class_count).filter(|&class| is_observed[class]).collect();
    if classes.len() > 1 { classes } else { Vec::from_iter(0..class_count) }
}

fn compute_dot_product(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn find_max(logits: &[f64]) -> f64 {
    logits.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// Replaces `logits` by `softmax(logits / temperature)`.
pub fn apply_softmax(logits: &mut [f64], temperature: f64) {
    crate::kernel::apply_softmax::<1>(logits.as_chunks_mut().0, temperature);
}
