//! The toolbox's `adapt`: one epoch that returns its outputs and errors.

use nalgebra::DMatrix;

use super::settings::build_learning_rule;
use crate::data::argument::MatrixArgument;
use crate::data::samples::Samples;
use crate::error::{Error, Result, check_not_empty};
use crate::kernel::{
    AccessOrder, LabeledSamples, OverflowCheck, PreparedSamples, Trainer, TrainerSettings, UpdateMode,
};
use crate::model::{AsAnyModel, Perceptron};

/// The outputs and errors of [`adapt`](Perceptron::adapt), each from before the corresponding update.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Adapted {
    /// The outputs, S × Q.
    pub y: DMatrix<f64>,
    /// The errors t − y, S × Q.
    pub e: DMatrix<f64>,
}

impl Perceptron {
    /// Applies one update, summed over all samples: the toolbox's `adapt` on a matrix.
    ///
    /// As in the toolbox, it uses the learning functions, and ignores `train_fcn` and `train_param`.
    ///
    /// # Errors
    ///
    /// The same as [`train`](Self::train).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 2.0]], 1)?;
    /// assert_eq!(net.adapt(&dmatrix![1., 2.], &dmatrix![0., 0.])?.e, dmatrix![-1., -1.]);
    /// assert_eq!(net.iw()[0], -3.0);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn adapt(&mut self, p: &impl Samples, t: &impl Samples) -> Result<Adapted> {
        self.run_adaptation(&p.as_argument("p"), &t.as_argument("t"), UpdateMode::Batch)
    }

    /// Applies an update after each column: the toolbox's `adapt` on a cell array.
    ///
    /// # Errors
    ///
    /// The same as [`train`](Self::train).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 2.0]], 1)?;
    /// assert_eq!(net.adapt_sequence(&dmatrix![1., 2.], &dmatrix![0., 0.])?.y, dmatrix![1., 0.]);
    /// assert_eq!(net.iw()[0], -1.0);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "con2seq", alias = "trains")]
    pub fn adapt_sequence(&mut self, p: &impl Samples, t: &impl Samples) -> Result<Adapted> {
        self.run_adaptation(&p.as_argument("p"), &t.as_argument("t"), UpdateMode::Immediate)
    }

    fn run_adaptation(
        &mut self,
        p: &MatrixArgument,
        t: &MatrixArgument,
        mode: UpdateMode,
    ) -> Result<Adapted> {
        let model = self.as_model_ref();
        let targets = model.prepare_targets(p, t)?;
        check_not_empty("samples", p.column_count())?;
        let rule = build_learning_rule(self.learn_fcn, self.bias_learn_fcn)?;
        let samples = PreparedSamples::for_training(
            p.matrix().with_scaling(model.scaling()),
            &targets,
            1,
            AccessOrder::Sequential,
        );
        let run_epoch = |overflow_check| {
            let mut weights = samples.copy_weights_for_training(self.weights())?;
            let settings =
                TrainerSettings { rule, mode, margin: None, overflow_check, initial_sample_count: 0 };
            // The trainer overwrites only the wrong outputs. Adding +0.0 turns a target of −0.0 into the output +0.0.
            let mut y = t.to_dense()?;
            y.add_scalar_mut(0.0);
            Trainer::new(settings, &weights)?
                .train_epoch(&mut weights, LabeledSamples::new(&samples, &targets), Some(y.as_mut_slice()))
                .map_err(|overflow| p.diagnose_overflow(overflow))?;
            weights.is_finite().then_some((weights, y)).ok_or(Error::Overflow { column: None })
        };
        // Lazy checks are faster, but only eager checks identify the first sample that overflows.
        let (new_weights, y) = run_epoch(OverflowCheck::Lazy)
            .or_else(|_| run_epoch(OverflowCheck::Eager))
            .map_err(|error| self.diagnose_divergence(error))?;
        let e = t.to_dense()? - &y;
        drop(samples);
        self.parameters.modify_weights(|weights| weights.zip_apply(&new_weights, |_, weight| weight))?;
        Ok(Adapted { y, e })
    }
}
