//! Metrics of class probabilities: the log loss, and those that sweep a decision threshold.

use std::fmt;

use nalgebra::DMatrix;

use super::confusion::Confusion;
use crate::data::labels::{argmax, check_labels};
use crate::data::samples::Samples;
use crate::error::{Constraint, Error, Result, check_length, check_not_empty, check_value};

/// The tolerance on the sum of one sample's probabilities. It admits `f32` values and rounded decimals.
const SUM_TOLERANCE: f64 = 1e-3;

/// The metrics of a classifier on labeled samples. It prints as a report.
///
/// A metric of one class compares that class with all others (one-vs-rest), and takes O(Q log Q) time. A threshold
/// predicts its class for each sample whose probability of that class is at least the threshold.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
///
/// let probabilities = dmatrix![0.9, 0.6, 0.65, 0.2; 0.1, 0.4, 0.35, 0.8];
/// let metrics = newp::Metrics::new(&[0, 0, 1, 1], &probabilities)?.with_names(&["ham", "spam"])?;
/// assert_eq!(metrics.roc_auc(1), Some(0.75));
/// assert_eq!(metrics.confusion().recall(1), Some(0.5));
/// println!("{metrics}");
///
/// let threshold = metrics.find_threshold(1, 0.9)?;
/// assert_eq!(threshold, 0.35);
/// assert_eq!(metrics.with_threshold(1, threshold)?.confusion().recall(1), Some(1.0));
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Metrics {
    labels: Vec<usize>,
    /// Classes × Q.
    probabilities: DMatrix<f64>,
    confusion: Confusion,
}

/// A decision threshold on the probability of one class.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Threshold {
    pub class: usize,
    pub min_probability: f64,
}

impl Threshold {
    pub fn new(class: usize, min_probability: f64, class_count: usize) -> Result<Self> {
        check_class(class, class_count)?;
        check_value("threshold", min_probability, Constraint::Probability)?;
        Ok(Self { class, min_probability })
    }

    /// Returns `class` if its probability is at least `min_probability`. Otherwise, returns the most probable other
    /// class, or the first on a tie.
    pub fn classify(self, probabilities: &[f64]) -> usize {
        if probabilities[self.class] >= self.min_probability {
            return self.class;
        }
        (0..probabilities.len())
            .filter(|&class| class != self.class)
            .reduce(|best, class| if probabilities[class] > probabilities[best] { class } else { best })
            .unwrap_or(self.class)
    }
}

/// The numbers of samples that one threshold predicts as its class.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperatingPoint {
    threshold: f64,
    pub true_positives: usize,
    pub false_positives: usize,
}

/// The operating points of one class, by descending threshold.
#[derive(Clone, Debug)]
pub(crate) struct ThresholdSweep {
    /// One point that predicts no sample, followed by one for each distinct probability.
    pub points: Vec<OperatingPoint>,
    pub positive_count: usize,
    pub negative_count: usize,
}

impl ThresholdSweep {
    /// Integrates by the trapezoidal rule. The sum is an integer, so it has no rounding error.
    pub fn compute_roc_auc(&self) -> Option<f64> {
        let compute_doubled_area = |[previous, point]: &[OperatingPoint; 2]| {
            (point.false_positives - previous.false_positives) as u128
                * (point.true_positives + previous.true_positives) as u128
        };
        let doubled_area: u128 = self.points.array_windows().map(compute_doubled_area).sum();
        let pair_count = self.positive_count as u128 * self.negative_count as u128;
        (pair_count > 0).then(|| doubled_area as f64 / (2 * pair_count) as f64)
    }

    fn compute_average_precision(&self) -> Option<f64> {
        let compute_term = |[previous, point]: &[OperatingPoint; 2]| {
            let precision =
                point.true_positives as f64 / (point.true_positives + point.false_positives) as f64;
            (point.true_positives - previous.true_positives) as f64 * precision
        };
        let sum: f64 = self.points.array_windows().map(compute_term).sum();
        (self.positive_count > 0).then(|| sum / self.positive_count as f64)
    }
}

impl Metrics {
    /// Evaluates `probabilities`, which is classes × Q, against the Q true `labels`. The predicted class of a sample
    /// is the most probable one, or the first on a tie.
    ///
    /// # Errors
    ///
    /// If `labels` is empty or lacks one valid class per column, a column has a value outside 0 to 1 or does not
    /// sum to 1 within 0.001, or there are over 16,384 classes.
    pub fn new(labels: &[usize], probabilities: &impl Samples) -> Result<Self> {
        let probabilities = probabilities.as_argument("probabilities");
        check_not_empty("samples", labels.len())?;
        if labels.len() != probabilities.column_count() && labels.len() == probabilities.row_count() {
            return Err(Error::SamplesInRows { shape: probabilities.shape() });
        }
        let probabilities = probabilities.to_dense()?;
        let predictions = argmax(&probabilities)?;
        Self::from_predictions(labels, probabilities, &predictions)
    }

    /// Like [`Self::new`], but the confusion matrix counts `predictions`.
    pub(crate) fn from_predictions(
        labels: &[usize],
        probabilities: DMatrix<f64>,
        predictions: &[usize],
    ) -> Result<Self> {
        check_length("labels", labels.len(), probabilities.ncols())?;
        for (column, values) in probabilities.column_iter().enumerate() {
            values
                .iter()
                .try_for_each(|&value| check_value("a probability", value, Constraint::Probability))?;
            let sum: f64 = values.iter().sum();
            if (sum - 1.0).abs() > SUM_TOLERANCE {
                return Err(Error::ProbabilitiesNotNormalized { column, sum });
            }
        }
        check_labels(labels, probabilities.nrows())?;
        let confusion = Confusion::new(labels, predictions)?
            .with_names(&Vec::from_fn(probabilities.nrows(), |class| class.to_string()))?;
        Ok(Self { labels: labels.to_vec(), probabilities, confusion })
    }

    /// Names the classes. An empty list changes nothing.
    ///
    /// # Errors
    ///
    /// If `names` is not empty, and lacks exactly one name per class.
    pub fn with_names(self, names: &[impl AsRef<str>]) -> Result<Self> {
        if !names.is_empty() {
            check_length("names", names.len(), self.names().len())?;
        }
        Ok(Self { confusion: self.confusion.with_names(names)?, ..self })
    }

    /// Recounts the confusion matrix with a `threshold` for `class`. A sample below the threshold is predicted as
    /// the most probable other class. The metrics of the probabilities do not change.
    ///
    /// # Errors
    ///
    /// If `class` is out of range, or `threshold` is outside 0 to 1.
    pub fn with_threshold(self, class: usize, threshold: f64) -> Result<Self> {
        let class_count = self.names().len();
        let threshold = Threshold::new(class, threshold, class_count)?;
        let columns = self.probabilities.as_slice().chunks(class_count);
        let predictions: Vec<_> = columns.map(|column| threshold.classify(column)).collect();
        Ok(Self { confusion: Confusion::new(&self.labels, &predictions)?.with_names(self.names())?, ..self })
    }

    /// A name for each class. The default is its index.
    pub fn names(&self) -> &[String] {
        self.confusion.names()
    }

    /// The confusion matrix, which has the precision, recall and F1 score of each class.
    pub fn confusion(&self) -> &Confusion {
        &self.confusion
    }

    /// The fraction of samples that were classified correctly.
    pub fn accuracy(&self) -> f64 {
        self.confusion.accuracy()
    }

    /// The mean of −ln(probability of the true class). A probability is raised to at least `f64::EPSILON`, so the
    /// result is finite.
    #[doc(alias = "crossentropy")]
    pub fn log_loss(&self) -> f64 {
        let total = self.labels.iter().enumerate().fold(0.0, |total, (column, &label)| {
            total - libm::log(self.probabilities[(label, column)].max(f64::EPSILON))
        });
        total / self.labels.len() as f64
    }

    /// The area under the ROC curve of `class`: the probability that one of its samples ranks above a sample of
    /// another class, where a tie counts as half. `None` if no sample or every sample has that class.
    #[doc(alias = "roc", alias = "perfcurve", alias = "roc_auc_score")]
    pub fn roc_auc(&self, class: usize) -> Option<f64> {
        self.sweep_thresholds(class).ok()?.compute_roc_auc()
    }

    /// The mean [`roc_auc`](Self::roc_auc) of the classes that have one. `None` if all labels are equal.
    pub fn macro_roc_auc(&self) -> Option<f64> {
        let areas: Vec<_> = (0..self.names().len()).filter_map(|class| self.roc_auc(class)).collect();
        (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
    }

    /// The precision of `class` at each threshold, weighted by the increase in recall there, without
    /// interpolation. `None` if no sample has that class.
    #[doc(alias = "average_precision_score", alias = "pr_auc")]
    pub fn average_precision(&self, class: usize) -> Option<f64> {
        self.sweep_thresholds(class).ok()?.compute_average_precision()
    }

    /// Returns the highest threshold at which the recall of `class` is at least `min_recall`. It is the
    /// probability of one of the samples.
    ///
    /// # Errors
    ///
    /// If `class` is out of range or has no samples, or `min_recall` is outside 0 to 1.
    pub fn find_threshold(&self, class: usize, min_recall: f64) -> Result<f64> {
        check_value("min_recall", min_recall, Constraint::Probability)?;
        let ThresholdSweep { points, positive_count, .. } = self.sweep_thresholds(class)?;
        // Without positive samples, the recall is NaN, and no point matches.
        let point = points[1..]
            .iter()
            .find(|point| point.true_positives as f64 / positive_count as f64 >= min_recall);
        point
            .map(|point| point.threshold)
            .ok_or_else(|| Error::ClassWithoutSamples { name: self.names()[class].clone() })
    }

    /// Fails if `class` is out of range.
    pub(crate) fn sweep_thresholds(&self, class: usize) -> Result<ThresholdSweep> {
        check_class(class, self.names().len())?;
        let mut ranking: Vec<_> =
            self.probabilities.row(class).iter().copied().zip(self.labels.iter().copied()).collect();
        ranking.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut point = OperatingPoint { threshold: f64::INFINITY, true_positives: 0, false_positives: 0 };
        let mut points = vec![point];
        for ties in ranking.chunk_by(|a, b| a.0 == b.0) {
            let positive_count = ties.iter().filter(|&&(_, label)| label == class).count();
            point.threshold = ties[0].0;
            point.true_positives += positive_count;
            point.false_positives += ties.len() - positive_count;
            points.push(point);
        }
        Ok(ThresholdSweep {
            points,
            positive_count: point.true_positives,
            negative_count: point.false_positives,
        })
    }
}

fn check_class(index: usize, count: usize) -> Result<()> {
    if index < count { Ok(()) } else { Err(Error::IndexOutOfRange { name: "class", index, count }) }
}

impl fmt::Display for Metrics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format_score = |score: Option<f64>| score.map_or("-".to_owned(), |score| format!("{score:.4}"));
        let name_width = self.names().iter().map(|name| name.chars().count()).fold("class".len(), usize::max);
        // Padded by hand, because a format width above 65,535 panics.
        let pad_name = |name: &str| name.to_owned() + &" ".repeat(name_width - name.chars().count());
        writeln!(f, "{}    samples  ROC AUC  average precision", pad_name("class"))?;
        for (class, name) in self.names().iter().enumerate() {
            let sweep = self.sweep_thresholds(class).map_err(|_| fmt::Error)?;
            writeln!(
                f,
                "{}  {:>9}  {:>7}  {:>17}",
                pad_name(name),
                sweep.positive_count,
                format_score(sweep.compute_roc_auc()),
                format_score(sweep.compute_average_precision())
            )?;
        }
        write!(f, "log loss {:.4}\n\n{}", self.log_loss(), self.confusion)
    }
}
