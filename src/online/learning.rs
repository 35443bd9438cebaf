//! [`Online`], and its methods that learn.

use super::state::OnlineState;
use crate::data::argument::{MatrixArgument, diagnose_sample_overflow};
use crate::data::samples::{Element, OneSample, Samples};
use crate::data::targets::{pack_labels, pack_sample_targets};
use crate::error::{Result, check_length};
use crate::kernel::{Overflow, Targets, Trainer, WeightAverage, Weights};
use crate::model::{Parameters, Perceptron, WeightMetadata};
use crate::model_trait::Model;
use crate::toolbox::scaler::Scaler;

/// A [`Perceptron`] or a [`Cascade`](crate::Cascade) that learns from a stream, in constant memory.
///
/// It updates after each sample, in order of arrival, using the net's transfer and learning functions, `margin`
/// and `average`. However the stream is split into calls, the result has the same bits as one epoch of `Trainc`
/// on all samples. With the `serde` feature it can be checkpointed and resumed.
///
/// # Examples
///
/// ```
/// let mut net = newp::Perceptron::new_p(&[[-1.0, 1.0]], 1)?;
/// net.train_param.average = true;
/// let mut online = newp::Online::new(net);
/// online.learn_class(&[1.0], 1)?;
/// online.learn_class(&[-1.0], 0)?;
/// assert_eq!((online.current().iw()[0], online.net().iw()[0]), (1.0, 0.5));
/// assert_eq!(online.classify_one(&[2.0])?, 1);
/// # Ok::<(), newp::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "partial_fit")]
pub struct Online<Net = Perceptron> {
    /// The net with the current, unaveraged weights.
    pub(super) net: Net,
    /// The number of samples that this instance has learned.
    pub(super) sample_count: u64,
    /// `None` if the settings of the net are invalid. Each call that learns then returns the error.
    pub(super) state: Option<OnlineState>,
}

impl<Net: Model> Online<Net> {
    /// Starts from the current weights of `net`. If they are a mean, averaging continues that mean. Invalid
    /// settings, such as `Trainb`, are reported by the first call that learns.
    pub fn new(mut net: Net) -> Self {
        // Learning must not allocate, so a sparse layer is converted now.
        net.output_layer_mut().parameters.make_dense();
        Self { state: OnlineState::new(net.as_model_ref()).ok(), sample_count: 0, net }
    }

    /// Learns from one sample and its S targets, without allocating. Returns whether it was a
    /// mistake, and so changed the weights.
    ///
    /// # Errors
    ///
    /// The same as [`Model::train`]. The net is then unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut online = newp::Online::new(newp::Perceptron::new_p(&[[0.0, 9.0]; 2], 1)?);
    /// assert!(online.learn_one(&[2.0, 2.0], &[0.0])?);
    /// assert!(!online.learn_one(&[2.0, 2.0], &[0.0])?);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[inline]
    pub fn learn_one<X: Element, T: Element>(&mut self, x: impl OneSample<X>, t: &[T]) -> Result<bool> {
        self.learn_sample(x, |output, targets| {
            check_length("t", t.len(), output.neurons())?;
            pack_sample_targets(t, output.transfer_fcn.to_transfer(), targets)
        })
    }

    /// Like [`learn_one`](Self::learn_one), but takes a class index instead of targets.
    ///
    /// # Errors
    ///
    /// The same as [`learn_one`](Self::learn_one), or if `class` is out of range: see [`add_class`](Self::add_class).
    #[inline]
    pub fn learn_class<X: Element>(&mut self, x: impl OneSample<X>, class: usize) -> Result<bool> {
        self.learn_sample(x, |_, targets| pack_labels(&[class], targets))
    }

    /// Learns from each column, in order. An empty chunk changes nothing.
    ///
    /// # Errors
    ///
    /// The same as [`Model::train`]. Invalid input is detected before any update. If the trained layer overflows or
    /// diverges, the preceding samples stay learned, and [`presented`](Self::presented) counts them.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut online = newp::Online::new(newp::Perceptron::new_p(&[[0.0, 2.0]], 1)?);
    /// online.learn(&dmatrix![1., 2.], &dmatrix![0., 0.])?;
    /// assert_eq!((online.presented(), online.net().iw()[0]), (2, -1.0));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn learn(&mut self, p: &impl Samples, t: &impl Samples) -> Result<()> {
        let p = p.as_argument("p");
        let model = self.net.as_model_ref();
        OnlineState::get_or_try_init(&mut self.state, model)?;
        self.learn_chunk(&p, &model.prepare_targets(&p, &t.as_argument("t"))?)
    }

    /// Like [`learn`](Self::learn), but takes class indices instead of targets.
    ///
    /// # Errors
    ///
    /// The same as [`learn`](Self::learn), or if `labels` lacks one valid class per sample.
    pub fn learn_classes(&mut self, p: &impl Samples, labels: &[usize]) -> Result<()> {
        let p = p.as_argument("p");
        let output = self.net.output_layer();
        p.check_input_count(self.net.inputs())?;
        check_length("labels", labels.len(), p.column_count())?;
        let mut targets =
            Targets::try_zeros(output.transfer_fcn.to_transfer(), output.neurons(), labels.len())?;
        pack_labels(labels, &mut targets)?;
        self.learn_chunk(&p, &targets)
    }

    /// Returns a copy of the trained net. With `average` set, its weights are the mean over all samples.
    ///
    /// # Examples
    ///
    /// ```
    /// let mut online = newp::Online::new(newp::Perceptron::new_p(&[[0.0, 9.0]], 1)?);
    /// online.learn_one(&[2.0], &[0.0])?;
    /// assert_eq!(online.net().iw()[0], -2.0);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn net(&self) -> Net {
        let mut net = self.net.clone();
        let parameters = &mut net.output_layer_mut().parameters;
        let metadata = parameters.metadata;
        if let Some(average) = self.nonempty_average() {
            // The mean saturates, so this cannot fail.
            let compute_mean = |weight, sum| average.compute_finite_mean(weight, sum);
            let _ = parameters.weights_mut().zip_apply(average.weighted_update_sum, compute_mean);
            // A temperature survives only while there has been no update, and the mean then equals the weights.
            parameters.metadata = WeightMetadata { averaged_count: average.sample_count, ..metadata };
        }
        parameters.refresh_quantized_cache();
        net
    }

    /// The net with its current, unaveraged weights. Unlike [`net`](Self::net), this makes no copy.
    pub fn current(&self) -> &Net {
        &self.net
    }

    /// The number of samples that have been learned.
    pub fn presented(&self) -> u64 {
        self.sample_count
    }

    /// Learns `x`, whose targets `write_targets(output layer, buffer)` provides. Returns whether `x` was a mistake.
    #[inline]
    fn learn_sample<X: Element>(
        &mut self,
        x: impl OneSample<X>,
        write_targets: impl FnOnce(&Perceptron, &mut Targets) -> Result<()>,
    ) -> Result<bool> {
        let x = x.as_sample();
        let model = self.net.as_model_ref();
        let OnlineState { trainer, sample_buffer, target_buffer } =
            OnlineState::get_or_try_init(&mut self.state, model)?;
        let sample = sample_buffer.transform_sample(model, x)?;
        write_targets(model.output_layer(), target_buffer)?;
        let output = self.net.output_layer_mut();
        update_in_place(&mut output.parameters, trainer, &mut self.sample_count, |trainer, weights| {
            trainer.train_sample(weights, sample, target_buffer)
        })
        .map_err(|Overflow| output.diagnose_divergence(diagnose_sample_overflow(x)))
    }

    fn learn_chunk(&mut self, p: &MatrixArgument, targets: &Targets) -> Result<()> {
        let model = self.net.as_model_ref();
        let OnlineState { trainer, .. } = OnlineState::get_or_try_init(&mut self.state, model)?;
        p.check_finite()?;
        let hidden_outputs = model.compute_hidden_outputs(p)?;
        let output = self.net.output_layer_mut();
        let samples = match &hidden_outputs {
            Some(outputs) => outputs.as_samples(),
            None => p.matrix().with_scaling(output.scaler.as_ref().map(Scaler::scaling)),
        };
        update_in_place(&mut output.parameters, trainer, &mut self.sample_count, |trainer, weights| {
            trainer.train_in_place(weights, samples, targets)
        })
        .map(drop)
        .map_err(|at| output.diagnose_divergence(at.into()))
    }

    /// Returns the error that learning would return because of the net's settings.
    #[cfg(feature = "serde")]
    pub(crate) fn check_settings(&self) -> Result<()> {
        if self.state.is_some() { Ok(()) } else { OnlineState::new(self.net.as_model_ref()).map(drop) }
    }

    /// Restores a checkpoint. `weighted_update_sum` and `averaged_count` are the fields of [`Self::average`].
    #[cfg(feature = "serde")]
    pub(crate) fn from_saved(
        net: Net,
        sample_count: u64,
        weighted_update_sum: Option<Weights>,
        averaged_count: u64,
    ) -> Result<Self> {
        let mut state = OnlineState::new(net.as_model_ref())?;
        match (state.trainer.average(), weighted_update_sum) {
            (Some(_), Some(sum)) => state.trainer.restore_average(sum, averaged_count),
            (None, None) => {}
            _ => return Err(crate::error::SavedModelError::AveragingStateMismatch.into()),
        }
        Ok(Self { net, sample_count, state: Some(state) })
    }
}

impl<Net> Online<Net> {
    /// The state of weight averaging, if `average` is set.
    #[inline]
    pub(crate) fn average(&self) -> Option<WeightAverage<'_>> {
        self.state.as_ref()?.trainer.average()
    }

    /// Like [`Self::average`], but `None` until it covers a sample.
    #[inline]
    pub(super) fn nonempty_average(&self) -> Option<WeightAverage<'_>> {
        self.average().filter(|average| average.sample_count > 0)
    }
}

impl<Net: PartialEq> PartialEq for Online<Net> {
    fn eq(&self, other: &Self) -> bool {
        self.net == other.net && self.sample_count == other.sample_count && self.average() == other.average()
    }
}

/// Calls `train` on the weights of `parameters`, and adds the number of samples that it learned to `sample_count`.
/// Returns whether any was a mistake.
#[inline]
fn update_in_place<E>(
    parameters: &mut Parameters,
    trainer: &mut Trainer,
    sample_count: &mut u64,
    train: impl FnOnce(&mut Trainer, &mut Weights) -> Result<(), E>,
) -> Result<bool, E> {
    let metadata = parameters.metadata;
    let before = trainer.counters();
    let result = train(trainer, parameters.weights_mut());
    let learned_count = trainer.counters().sample_count - before.sample_count;
    let has_mistake = trainer.counters().mistake_count > before.mistake_count;
    *sample_count += learned_count;
    // `weights_mut` reset the metadata. Restore the parts that still hold.
    if !has_mistake {
        parameters.metadata.temperature = metadata.temperature;
    }
    if learned_count == 0 {
        parameters.metadata.averaged_count = metadata.averaged_count;
    }
    result.map(|()| has_mistake)
}
