//! [`Fit`], and the `fit` constructors of both models.

use std::fmt;
use std::ops::ControlFlow;

use super::cascade::{CascadeInputs, fit_cascade};
use super::labeled_data::{ClassWeighting, LabeledData};
use super::perceptron::fit_perceptron;
use super::progress::Progress;
use crate::data::argument::MatrixArgument;
use crate::data::folds::group_duplicates;
use crate::data::samples::Samples;
use crate::error::{Constraint, Error, Result, check_length, check_not_empty, check_value};
use crate::model::{Cascade, Perceptron};

/// A builder for the options of [`Perceptron::fit`] and [`Cascade::fit`].
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, dmatrix};
/// use std::ops::ControlFlow;
///
/// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
/// let xor = [0, 1, 1, 0];
/// let print_progress = |progress: f64| {
///     eprint!("\r{:.0}%", 100.0 * progress);
///     ControlFlow::Continue(())
/// };
/// let net = newp::Fit::new().seed(7).balanced().hidden(512).on_progress(print_progress).cascade(&p, &xor)?;
/// assert_eq!(net.classify(&p)?, xor);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Fit<'a> {
    pub(crate) seed: u32,
    weighting: ClassWeighting,
    sample_weights: Option<&'a [f64]>,
    pub(crate) hidden: Option<usize>,
    pub(crate) progress: Progress<'a>,
}

impl<'a> Fit<'a> {
    /// The defaults, which `fit` uses.
    pub fn new() -> Self {
        Self::default()
    }

    /// The seed of every random selection, 0 by default. The same data, seed and release give the same
    /// bits everywhere.
    pub fn seed(self, seed: u32) -> Self {
        Self { seed, ..self }
    }

    /// Weights each class inversely to its frequency, up to a ratio of 1000 to 1. This raises the recall of rare
    /// classes, at some cost in accuracy. The probabilities then assume equally frequent classes.
    #[doc(alias = "class_weight")]
    pub fn balanced(self) -> Self {
        Self { weighting: ClassWeighting::Balanced, ..self }
    }

    /// A weight for each sample, or each row of a table. Only their ratios matter. A sample with weight 0 is not
    /// trained on, though it still affects how inputs are scaled and encoded.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::DMatrix;
    ///
    /// let p = DMatrix::from_element(1, 40, 1.0);
    /// let labels = [0, 1].repeat(20);
    /// let net = newp::Fit::new().sample_weights(&[1.0, 9.0].repeat(20)).perceptron(&p, &labels)?;
    /// assert!(net.probabilities(&p)?[1] > 0.8);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "sample_weight")]
    pub fn sample_weights(self, weights: &'a [f64]) -> Self {
        Self { sample_weights: Some(weights), ..self }
    }

    /// The exact number of a cascade's hidden neurons, of which up to half are rules. By default, held-out samples
    /// determine it. Fewer neurons predict faster, and are less accurate.
    pub fn hidden(self, neurons: usize) -> Self {
        Self { hidden: Some(neurons), ..self }
    }

    /// Calls `callback`, on the caller's thread, with the completed fraction of the work, from 0 to 1.
    /// `Break` ends the fit with [`Error::Cancelled`].
    pub fn on_progress(self, callback: impl FnMut(f64) -> ControlFlow<()> + 'a) -> Self {
        Self { progress: Progress { callback: Some(Box::new(callback)), range: [0.0, 1.0] }, ..self }
    }

    /// Runs [`Perceptron::fit`] with these options.
    ///
    /// # Errors
    ///
    /// The same as [`Perceptron::fit`], if a sample weight is invalid, or if it is cancelled.
    pub fn perceptron(mut self, p: &impl Samples, labels: &[usize]) -> Result<Perceptron> {
        let p = p.as_argument("p");
        let data = self.label_matrix(&p, labels)?;
        fit_perceptron(&p, data, &mut self.progress)
    }

    /// Runs [`Cascade::fit`] with these options.
    ///
    /// # Errors
    ///
    /// The same as [`Cascade::fit`], if a sample weight is invalid, or if it is cancelled.
    pub fn cascade(mut self, p: &impl Samples, labels: &[usize]) -> Result<Cascade> {
        let p = p.as_argument("p");
        let data = self.label_matrix(&p, labels)?;
        Ok(fit_cascade(&p, &data, CascadeInputs::Matrix, self.hidden, &mut self.progress)?.0)
    }

    fn label_matrix(&self, p: &MatrixArgument, labels: &[usize]) -> Result<LabeledData> {
        let (input_count, sample_count) = p.shape();
        if labels.len() != sample_count && labels.len() == input_count {
            return Err(Error::SamplesInRows { shape: p.shape() });
        }
        check_length("labels", labels.len(), sample_count)?;
        check_not_empty("samples", sample_count)?;
        check_not_empty("inputs", input_count)?;
        let weights = self.copy_sample_weights(sample_count)?;
        let mut reader = p.matrix().reader();
        let groups = group_duplicates(sample_count, |column, cells| {
            let nonzero = reader.read_sample(column).entries().filter(|&(_, value)| value != 0.0);
            cells.extend(nonzero.map(|(input, value)| (input, value.to_bits())));
        });
        self.create_data(labels, weights, &groups)
    }

    /// Returns the validated sample weights, which are all 1 by default.
    pub(crate) fn copy_sample_weights(&self, sample_count: usize) -> Result<Vec<f64>> {
        let weights = self.sample_weights.map_or_else(|| vec![1.0; sample_count], <[f64]>::to_vec);
        check_length("sample_weights", weights.len(), sample_count)?;
        weights
            .iter()
            .try_for_each(|&weight| check_value("a sample weight", weight, Constraint::NonNegative))?;
        Ok(weights)
    }

    /// Returns a function that copies these options without the callback. Unlike `self`, threads can share it.
    #[cfg(feature = "csv")]
    pub(crate) fn share_options(&self) -> impl Fn() -> Fit<'a> + Sync + use<'a> {
        let Self { seed, weighting, sample_weights, hidden, .. } = *self;
        move || Fit { seed, weighting, sample_weights, hidden, progress: Progress::default() }
    }

    pub(crate) fn create_data(
        &self,
        labels: &[usize],
        weights: Vec<f64>,
        groups: &[usize],
    ) -> Result<LabeledData> {
        LabeledData::new(labels, weights, self.weighting, groups, self.seed)
    }
}

impl fmt::Debug for Fit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, weighting, hidden, .. } = self;
        f.debug_struct("Fit")
            .field("seed", seed)
            .field("weighting", weighting)
            .field("hidden", hidden)
            .finish_non_exhaustive()
    }
}

impl Perceptron {
    /// Trains a linear classifier, and chooses every setting from the data. [`Fit`] has the options.
    ///
    /// `p` has a sample in each column, in any units, and may be sparse. Classes count from 0, and a
    /// class without samples is never predicted. The result is an ordinary net, with a competing neuron
    /// for each class, a [robust scaler](crate::maprobust) inside it, and
    /// [`probabilities`](Self::probabilities).
    ///
    /// # Errors
    ///
    /// If `p` is empty or not finite, there is not a label for each sample, the labels are all equal,
    /// or one is over 65,535. Also if there are over 1000 classes with under two samples each, or a
    /// layer would have over 2²⁸ weights.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::fit(&dmatrix![100., 101., 105., 106.], &[0, 0, 1, 1])?;
    /// assert_eq!(net.classify(&dmatrix![99., 107.])?, [0, 1]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn fit(p: &impl Samples, labels: &[usize]) -> Result<Self> {
        Fit::new().perceptron(p, labels)
    }
}

impl Cascade {
    /// Trains a nonlinear classifier, and chooses the hidden layer and every setting from the data. Otherwise it
    /// behaves like [`Perceptron::fit`].
    ///
    /// # Errors
    ///
    /// The same as [`Perceptron::fit`].
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
    /// let xor = [0, 1, 1, 0];
    /// assert_eq!(newp::Cascade::fit(&p, &xor)?.classify(&p)?, xor);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn fit(p: &impl Samples, labels: &[usize]) -> Result<Self> {
        Fit::new().cascade(p, labels)
    }
}
