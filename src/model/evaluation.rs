//! `compute_metrics` for both models.

use super::any_model::{AsAnyModel, ModelRef};
use super::cascade::Cascade;
use super::perceptron::Perceptron;
use crate::data::argument::MatrixArgument;
use crate::data::samples::Samples;
use crate::error::Result;
use crate::toolbox::metrics::Metrics;

impl Perceptron {
    /// Evaluates [`probabilities`](Self::probabilities) and [`classify`](Self::classify) against the true `labels`.
    /// The result has the net's class names.
    ///
    /// # Errors
    ///
    /// The same as [`probabilities`](Self::probabilities), or if `p` is empty, or `labels` lacks one valid class
    /// per sample.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::fit(&dmatrix![1., 2., 3., 4., 6., 7., 8., 9.], &[0, 0, 0, 0, 1, 1, 1, 1])?;
    /// assert_eq!(net.compute_metrics(&dmatrix![2.5, 7.5], &[0, 1])?.roc_auc(1), Some(1.0));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn compute_metrics(&self, p: &impl Samples, labels: &[usize]) -> Result<Metrics> {
        self.as_model_ref().compute_metrics(&p.as_argument("p"), labels)
    }
}

impl Cascade {
    /// Evaluates the net against the true `labels`. See [`Perceptron::compute_metrics`].
    ///
    /// # Errors
    ///
    /// The same as [`probabilities`](Self::probabilities), or if `p` is empty, or `labels` lacks one valid class
    /// per sample.
    pub fn compute_metrics(&self, p: &impl Samples, labels: &[usize]) -> Result<Metrics> {
        self.as_model_ref().compute_metrics(&p.as_argument("p"), labels)
    }
}

impl ModelRef<'_> {
    fn compute_metrics(self, p: &MatrixArgument, labels: &[usize]) -> Result<Metrics> {
        // Distinct net inputs can round to equal probabilities, so `classify` provides the predictions.
        Metrics::from_predictions(labels, self.probabilities(p)?, &self.classify(p)?)?
            .with_names(&self.output_layer().class_names)
    }
}
