//! [`Model`]: the methods that both models have, for generic code.

use std::fmt;
#[cfg(feature = "mat")]
use std::path::Path;

use nalgebra::DMatrix;

use crate::data::samples::{Element, OneSample, Samples};
use crate::error::Result;
use crate::export::Language;
use crate::model::{AnyModel, AsAnyModel, Cascade, Perceptron};
use crate::toolbox::metrics::Metrics;
use crate::toolbox::scaler::Scaler;
use crate::train::{TrainRecord, Training};

/// Evaluates `$call` with `$net` bound to the `Perceptron` or the `Cascade` in `$model`.
macro_rules! delegate {
    ($model:expr, |$net:ident| $call:expr) => {
        match $model {
            AnyModel::Perceptron($net) => $call,
            AnyModel::Cascade($net) => $call,
        }
    };
}

/// A [`Perceptron`] or a [`Cascade`], for code that works with either. The trait is sealed.
///
/// Each method delegates to the model's inherent method of the same name, which has the full documentation. With R
/// inputs, S output neurons and Q samples, `p` is R × Q and `t` is S × Q: samples are columns.
///
/// # Examples
///
/// ```
/// use newp::nalgebra::{self, DMatrix, dmatrix};
/// use newp::{Cascade, Model, Perceptron};
///
/// fn can_learn(mut net: impl Model, p: &DMatrix<f64>, labels: &[usize]) -> newp::Result<bool> {
///     net.train(p, &net.targets(labels)?)?;
///     Ok(net.classify(p)? == labels)
/// }
///
/// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
/// let xor = [0, 1, 1, 0];
/// let ranges = [[0.0, 1.0]; 2];
/// assert!(!can_learn(Perceptron::new_p(&ranges, 1)?, &p, &xor)?);
/// assert!(can_learn(Cascade::new(&ranges, 30, 1, &mut newp::rng(0))?, &p, &xor)?);
/// # Ok::<(), newp::Error>(())
/// ```
pub trait Model: AsAnyModel + fmt::Debug + fmt::Display + PartialEq + 'static {
    /// The layer that is trained, which holds the training settings and the class names: a `Perceptron`
    /// itself, or the `output` of a `Cascade`.
    #[inline]
    fn output_layer(&self) -> &Perceptron {
        self.as_model_ref().output_layer()
    }

    /// Returns the [`output_layer`](Self::output_layer) mutably, to change its settings.
    #[inline]
    fn output_layer_mut(&mut self) -> &mut Perceptron {
        self.as_model_mut().into_output_layer()
    }

    /// The number of inputs, R.
    fn inputs(&self) -> usize {
        delegate!(self.as_model_ref(), |net| net.inputs())
    }

    /// The number of classes.
    fn classes(&self) -> usize {
        delegate!(self.as_model_ref(), |net| net.classes())
    }

    /// The scaler that every method applies to its samples, if there is one.
    fn scaler(&self) -> Option<&Scaler> {
        delegate!(self.as_model_ref(), |net| net.scaler())
    }

    /// Sets or removes the scaler.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::set_scaler`] and [`Cascade::set_scaler`].
    fn set_scaler(&mut self, scaler: Option<Scaler>) -> Result<()> {
        delegate!(self.as_model_mut(), |net| net.set_scaler(scaler))
    }

    /// Converts class indices to targets.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::targets`] and [`Cascade::targets`].
    fn targets(&self, labels: &[usize]) -> Result<DMatrix<f64>> {
        delegate!(self.as_model_ref(), |net| net.targets(labels))
    }

    /// Trains the output layer, starting from its current weights.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::train`] and [`Cascade::train`].
    fn train(&mut self, p: &impl Samples, t: &impl Samples) -> Result<TrainRecord> {
        delegate!(self.as_model_mut(), |net| net.train(p, t))
    }

    /// Creates a [`Training`] builder, which adds a validation set, sample weights and a callback.
    fn train_with<'a>(&'a mut self, p: &'a impl Samples, t: &'a impl Samples) -> Training<'a, Self> {
        Training::new(self, p, t)
    }

    /// Computes the outputs for each sample.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::sim`] and [`Cascade::sim`].
    fn sim(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        delegate!(self.as_model_ref(), |net| net.sim(p))
    }

    /// Computes the net inputs of the output layer for each sample.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::net_input`] and [`Cascade::net_input`].
    fn net_input(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        delegate!(self.as_model_ref(), |net| net.net_input(p))
    }

    /// Predicts the class of each sample.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::classify`] and [`Cascade::classify`].
    fn classify(&self, p: &impl Samples) -> Result<Vec<usize>> {
        delegate!(self.as_model_ref(), |net| net.classify(p))
    }

    /// Computes the probability of each class for each sample.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::probabilities`] and [`Cascade::probabilities`].
    fn probabilities(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        delegate!(self.as_model_ref(), |net| net.probabilities(p))
    }

    /// Fits the temperature of the probabilities to held-out samples.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::calibrate`] and [`Cascade::calibrate`].
    fn calibrate(&mut self, p: &impl Samples, labels: &[usize]) -> Result<()> {
        delegate!(self.as_model_mut(), |net| net.calibrate(p, labels))
    }

    /// Evaluates the probabilities and the predicted classes against the true `labels`.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::compute_metrics`] and [`Cascade::compute_metrics`].
    fn compute_metrics(&self, p: &impl Samples, labels: &[usize]) -> Result<Metrics> {
        delegate!(self.as_model_ref(), |net| net.compute_metrics(p, labels))
    }

    /// Writes the outputs for one sample to `a`, without allocating.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::sim_one`] and [`Cascade::sim_one`].
    #[inline]
    fn sim_one<T: Element>(&self, x: impl OneSample<T>, a: &mut [f64]) -> Result<()> {
        delegate!(self.as_model_ref(), |net| net.sim_one(x, a))
    }

    /// Predicts the class of one sample, without allocating.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::classify_one`] and [`Cascade::classify_one`].
    #[inline]
    fn classify_one<T: Element>(&self, x: impl OneSample<T>) -> Result<usize> {
        delegate!(self.as_model_ref(), |net| net.classify_one(x))
    }

    /// Writes the net inputs for one sample to `n`, without allocating.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::net_input_one`] and [`Cascade::net_input_one`].
    #[inline]
    fn net_input_one<T: Element>(&self, x: impl OneSample<T>, n: &mut [f64]) -> Result<()> {
        delegate!(self.as_model_ref(), |net| net.net_input_one(x, n))
    }

    /// Writes the probability of each class for one sample, without allocating.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::probabilities_one`] and [`Cascade::probabilities_one`].
    #[inline]
    fn probabilities_one<T: Element>(&self, x: impl OneSample<T>, probabilities: &mut [f64]) -> Result<()> {
        delegate!(self.as_model_ref(), |net| net.probabilities_one(x, probabilities))
    }

    /// Exports the net as one file of C or Rust.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::to_source`] and [`Cascade::to_source`].
    fn to_source(&self, language: Language, name: &str) -> Result<String> {
        delegate!(self.as_model_ref(), |net| net.to_source(language, name))
    }

    /// Exports the net as an ONNX file.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::to_onnx`] and [`Cascade::to_onnx`].
    #[cfg(feature = "onnx")]
    fn to_onnx(&self) -> Result<Vec<u8>> {
        delegate!(self.as_model_ref(), |net| net.to_onnx())
    }

    /// Saves the net as the variable `net` of a MAT-file.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::save`] and [`Cascade::save`].
    #[cfg(feature = "mat")]
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        delegate!(self.as_model_ref(), |net| net.save(path))
    }

    /// Returns the bytes that [`save`](Self::save) writes.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::to_bytes`] and [`Cascade::to_bytes`].
    #[cfg(feature = "mat")]
    fn to_bytes(&self) -> Result<Vec<u8>> {
        delegate!(self.as_model_ref(), |net| net.to_bytes())
    }

    /// Loads the only net in a MAT-file.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::load`] and [`Cascade::load`].
    #[cfg(feature = "mat")]
    fn load(path: impl AsRef<Path>) -> Result<Self>;

    /// Loads the only net in the bytes of a MAT-file.
    ///
    /// # Errors
    ///
    /// See [`Perceptron::from_bytes`] and [`Cascade::from_bytes`].
    #[cfg(feature = "mat")]
    fn from_bytes(bytes: &[u8]) -> Result<Self>;
}

impl Model for Perceptron {
    #[cfg(feature = "mat")]
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(path)
    }

    #[cfg(feature = "mat")]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes(bytes)
    }
}

impl Model for Cascade {
    #[cfg(feature = "mat")]
    fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load(path)
    }

    #[cfg(feature = "mat")]
    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes(bytes)
    }
}
