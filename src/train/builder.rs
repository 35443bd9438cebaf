//! `train`, and the [`Training`] builder, which validates and prepares the arguments.

use std::fmt;
use std::ops::ControlFlow;

use super::epoch_loop::{Evaluator, attribute_to_validation, train_model};
use super::record::TrainRecord;
use crate::data::argument::MatrixArgument;
use crate::data::samples::Samples;
use crate::error::{Error, Result, check_length, check_not_empty};
use crate::kernel::{AccessOrder, LabeledSamples, PreparedSamples, Scaling, Selection, Targets};
use crate::model::{AsAnyModel, Cascade, HiddenOutputs, ModelRef, Perceptron};
use crate::toolbox::settings::TrainFcn;

impl Perceptron {
    /// Trains the net on samples `p` and targets `t`, starting from its current weights, until one of the
    /// [`Stop`](crate::Stop) conditions holds. Reaching the epoch limit is not an error.
    ///
    /// # Errors
    ///
    /// If the shapes do not match, `p` is empty or not finite, `t` contains a value that the net cannot output, a
    /// setting is invalid or unsupported, the arithmetic overflows, or a smooth layer diverges. The net is then
    /// unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let p = dmatrix![0., 0., 1., 1.; 0., 1., 0., 1.];
    /// let t = dmatrix![0., 0., 0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// net.train(&p, &t)?;
    /// assert_eq!(net.iw(), dmatrix![2., 1.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn train(&mut self, p: &impl Samples, t: &impl Samples) -> Result<TrainRecord> {
        self.train_with(p, t).run()
    }

    /// Creates a [`Training`] builder, which adds a validation set, sample weights and a callback.
    pub fn train_with<'a>(&'a mut self, p: &'a impl Samples, t: &'a impl Samples) -> Training<'a, Self> {
        Training::new(self, p, t)
    }
}

impl Cascade {
    /// Computes the hidden outputs once, stores them as bits, and trains the output layer on them as
    /// [`Perceptron::train`] does.
    ///
    /// # Errors
    ///
    /// The same as [`Perceptron::train`] and [`sim`](Self::sim). The net is then unchanged.
    pub fn train(&mut self, p: &impl Samples, t: &impl Samples) -> Result<TrainRecord> {
        self.train_with(p, t).run()
    }

    /// Creates a [`Training`] builder, which adds a validation set, sample weights and a callback.
    pub fn train_with<'a>(&'a mut self, p: &'a impl Samples, t: &'a impl Samples) -> Training<'a, Self> {
        Training::new(self, p, t)
    }
}

type EpochCallback<'a, Net> = Box<dyn FnMut(usize, f64, &Net) -> ControlFlow<()> + 'a>;

/// A builder for a training run of a [`Perceptron`] or a [`Cascade`], created by `train_with`. Every setting is optional.
///
/// # Examples
///
/// ```
/// use std::ops::ControlFlow;
/// use newp::nalgebra::{self, dmatrix};
///
/// let p = dmatrix![1., 2., 3., 4., 5.];
/// let t = dmatrix![0., 0., 1., 0., 1.];
/// let pv = dmatrix![1.5, 4.5];
/// let tv = dmatrix![0., 1.];
/// let mut net = newp::Perceptron::from_data(&p, &t)?;
/// net.train_param.keep_best = true;
/// let tr = net
///     .train_with(&p, &t)
///     .validation(&pv, &tv)
///     .sample_weights(&[1.0, 1.0, 2.0, 0.5, 1.0])
///     .on_epoch(|epoch, perf, net| {
///         println!("{epoch}: {perf} with b = {}", net.b()[0]);
///         if epoch < 20 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
///     })
///     .run()?;
/// assert_eq!((tr.stop, tr.vperf[tr.kept_epoch]), (newp::Stop::Cancelled, 0.0));
/// # Ok::<(), newp::Error>(())
/// ```
#[must_use = "nothing is trained until `run` is called"]
pub struct Training<'a, Net> {
    net: &'a mut Net,
    training: SetArguments<'a>,
    validation: Option<SetArguments<'a>>,
    sample_weights: Option<&'a [f64]>,
    on_epoch: Option<EpochCallback<'a, Net>>,
}

impl<Net> fmt::Debug for Training<'_, Net> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Training")
            .field("p", &self.training.p)
            .field("t", &self.training.t)
            .finish_non_exhaustive()
    }
}

impl<'a, Net: AsAnyModel> Training<'a, Net> {
    pub(crate) fn new(net: &'a mut Net, p: &'a impl Samples, t: &'a impl Samples) -> Self {
        let training = SetArguments { p: p.as_argument("p"), t: t.as_argument("t") };
        Self { net, training, validation: None, sample_weights: None, on_epoch: None }
    }

    /// Sets the validation set. Its performance is recorded as `vperf`, which `max_fail` and `keep_best` use.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![1., 2.];
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// let tr = net.train_with(&p, &t).validation(&dmatrix![0.], &dmatrix![0.]).run()?;
    /// assert_eq!(tr.vperf.len(), tr.perf.len());
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn validation(self, p: &'a impl Samples, t: &'a impl Samples) -> Self {
        let validation = SetArguments { p: p.as_argument("validation p"), t: t.as_argument("validation t") };
        Self { validation: Some(validation), ..self }
    }

    /// Sets one non-negative weight per sample. It multiplies the sample's updates and its contribution to `perf`.
    /// A weight of zero is equivalent to omitting the sample.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![1., 2.];
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// assert_eq!(net.train_with(&p, &t).sample_weights(&[3.0, 1.0]).run()?.perf[0], 0.75);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn sample_weights(self, weights: &'a [f64]) -> Self {
        Self { sample_weights: Some(weights), ..self }
    }

    /// Calls `callback(epoch, perf, net)` for each epoch, starting at 0. `Break` cancels the run.
    ///
    /// # Examples
    ///
    /// ```
    /// # use newp::nalgebra::{self, dmatrix};
    /// let p = dmatrix![1., 2.];
    /// let t = dmatrix![0., 1.];
    /// let mut net = newp::Perceptron::from_data(&p, &t)?;
    /// let tr = net.train_with(&p, &t).on_epoch(|_, _, _| std::ops::ControlFlow::Break(())).run()?;
    /// assert_eq!(tr.stop, newp::Stop::Cancelled);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn on_epoch(self, callback: impl FnMut(usize, f64, &Net) -> ControlFlow<()> + 'a) -> Self {
        Self { on_epoch: Some(Box::new(callback)), ..self }
    }

    /// Runs the training.
    ///
    /// # Errors
    ///
    /// The same as [`Perceptron::train`], for the validation set too, or if the sample weights are negative, not
    /// finite, all zero, or not one per sample.
    pub fn run(self) -> Result<TrainRecord> {
        let Self { net, training, validation, sample_weights, mut on_epoch } = self;
        let model = net.as_model_ref();
        let layer = model.output_layer();
        model.check_settings()?;
        layer.to_update_mode()?; // rejects an unsupported `train_fcn` before the data is read
        let training = ValidatedSet::new(model, &training, "samples")?;
        sample_weights.map_or(Ok(()), |weights| check_sample_weights(weights, training.p.column_count()))?;
        let validation = validation.as_ref().map(|set| ValidatedSet::new(model, set, "validation samples"));
        let validation = validation.transpose().map_err(attribute_to_validation)?;

        // Samples with a weight of zero are skipped, but they must still be valid.
        let nonzero_columns =
            sample_weights.filter(|weights| weights.contains(&0.0)).map(find_nonzero_columns);
        if nonzero_columns.is_some() {
            training.p.check_finite()?;
        }
        let columns =
            nonzero_columns.as_deref().map_or(training.p.matrix().select_all(), Selection::from_indices);
        let is_sequential = nonzero_columns.is_none() && !matches!(layer.train_fcn, TrainFcn::Trainr { .. });
        let order = if is_sequential { AccessOrder::Sequential } else { AccessOrder::Random };

        // The samples need their own copy of the scaling, because training borrows the net mutably.
        let scaling = model.scaling().cloned();
        let prepare_samples = |set, order| {
            ValidatedSet::prepare_samples(set, scaling.as_ref(), layer.train_param.epochs, order)
        };
        let training_samples = prepare_samples(&training, order);
        let training_set = LabeledSamples {
            sample_weights,
            columns,
            ..LabeledSamples::new(&training_samples, &training.targets)
        };
        let validation = validation.as_ref().map(|set| (set, prepare_samples(set, AccessOrder::Sequential)));
        let validation = validation
            .as_ref()
            .map(|(set, samples)| Evaluator::new(LabeledSamples::new(samples, &set.targets), set.p));

        train_model(net, Evaluator::new(training_set, training.p), validation, |epoch, perf, net| {
            on_epoch.as_mut().map_or(ControlFlow::Continue(()), |callback| callback(epoch, perf, net))
        })
    }
}

/// The samples and the targets of a training or validation set, as the caller passed them.
struct SetArguments<'a> {
    p: MatrixArgument<'a>,
    t: MatrixArgument<'a>,
}

/// A set whose shapes and targets are valid. It owns the data that the kernel's [`LabeledSamples`] borrows.
struct ValidatedSet<'a> {
    p: &'a MatrixArgument<'a>,
    targets: Targets,
    /// For a cascade, these are the samples of the output layer.
    hidden_outputs: Option<HiddenOutputs>,
}

impl<'a> ValidatedSet<'a> {
    /// `name` identifies the samples in [`Error::Empty`].
    fn new(model: ModelRef, SetArguments { p, t }: &'a SetArguments, name: &'static str) -> Result<Self> {
        let targets = model.prepare_targets(p, t)?;
        check_not_empty(name, p.column_count())?;
        Ok(Self { p, targets, hidden_outputs: model.compute_hidden_outputs(p)? })
    }

    fn prepare_samples(
        &'a self,
        scaling: Option<&'a Scaling>,
        epoch_count: usize,
        order: AccessOrder,
    ) -> PreparedSamples<'a> {
        let samples = match &self.hidden_outputs {
            Some(outputs) => outputs.as_samples(),
            None => self.p.matrix().with_scaling(scaling),
        };
        PreparedSamples::for_training(samples, &self.targets, epoch_count, order)
    }
}

fn find_nonzero_columns(sample_weights: &[f64]) -> Vec<usize> {
    (0..sample_weights.len()).filter(|&column| sample_weights[column] != 0.0).collect()
}

fn check_sample_weights(weights: &[f64], sample_count: usize) -> Result<()> {
    check_length("sample_weights", weights.len(), sample_count)?;
    match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        Some(position) => Err(Error::InvalidSampleWeight { position, value: weights[position] }),
        None if weights.iter().all(|&weight| weight == 0.0) => Err(Error::AllSampleWeightsZero),
        None => Ok(()),
    }
}
