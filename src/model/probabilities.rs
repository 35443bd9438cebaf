//! Class probabilities for a batch: `probabilities` and `calibrate`.

use nalgebra::DMatrix;

use super::any_model::{AsAnyModel, ModelRef};
use super::calibration::{Logits, WeightedLabel};
use super::cascade::Cascade;
use super::perceptron::Perceptron;
use crate::data::argument::MatrixArgument;
use crate::data::labels::check_labels;
use crate::data::samples::Samples;
use crate::error::{Result, check_length, check_not_empty};

impl Perceptron {
    /// Computes the probability of each class for each sample, as a classes × Q matrix whose columns sum to 1.
    /// It is the softmax of the net inputs divided by the net's temperature.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if the net has no temperature. `fit` and [`calibrate`](Self::calibrate)
    /// set the temperature, and any change to the weights or the scaler resets it.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::fit(&dmatrix![1., 2., 3., 4., 6., 7., 8., 9.], &[0, 0, 0, 0, 1, 1, 1, 1])?;
    /// assert!(net.probabilities(&dmatrix![9.])?[1] > 0.8);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "predict_proba", alias = "softmax")]
    pub fn probabilities(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        self.as_model_ref().probabilities(&p.as_argument("p"))
    }

    /// Sets the temperature that minimizes the log loss on these samples (temperature scaling). Use held-out
    /// samples: training samples give overconfident probabilities.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if `p` is empty, or `labels` lacks one valid class per sample.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[-1.0, 1.0]], 1)?;
    /// net.train(&dmatrix![-1., 1.], &dmatrix![0., 1.])?;
    /// assert!(net.probabilities(&dmatrix![0.5]).is_err());
    /// net.calibrate(&dmatrix![-0.9, -0.2, 0.1, 0.8, 1.0], &[0, 0, 0, 1, 1])?;
    /// assert_eq!(net.probabilities(&dmatrix![0.5])?.shape(), (2, 1));
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn calibrate(&mut self, p: &impl Samples, labels: &[usize]) -> Result<()> {
        let temperature = self.as_model_ref().fit_temperature(&p.as_argument("p"), labels)?;
        self.parameters.metadata.temperature = Some(temperature);
        Ok(())
    }
}

impl Cascade {
    /// Computes the probability of each class for each sample. See [`Perceptron::probabilities`].
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if the net has no temperature.
    #[doc(alias = "predict_proba", alias = "softmax")]
    pub fn probabilities(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        self.as_model_ref().probabilities(&p.as_argument("p"))
    }

    /// Sets the temperature that minimizes the log loss on held-out samples. See [`Perceptron::calibrate`].
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if `p` is empty, or `labels` lacks one valid class per sample.
    pub fn calibrate(&mut self, p: &impl Samples, labels: &[usize]) -> Result<()> {
        let temperature = self.as_model_ref().fit_temperature(&p.as_argument("p"), labels)?;
        self.output.parameters.metadata.temperature = Some(temperature);
        Ok(())
    }
}

impl ModelRef<'_> {
    pub(crate) fn probabilities(self, p: &MatrixArgument) -> Result<DMatrix<f64>> {
        let temperature = self.output_layer().temperature()?;
        Ok(self.compute_logits(p)?.into_probabilities(temperature))
    }

    fn fit_temperature(self, p: &MatrixArgument, labels: &[usize]) -> Result<f64> {
        let mut logits = self.compute_logits(p)?;
        check_length("labels", labels.len(), p.column_count())?;
        check_not_empty("samples", labels.len())?;
        check_labels(labels, self.output_layer().classes())?;
        let labels: Vec<_> = labels.iter().map(|&class| WeightedLabel { class, weight: 1.0 }).collect();
        Ok(1.0 / logits.calibrate(&labels, None)?.coefficients[0])
    }

    fn compute_logits(self, p: &MatrixArgument) -> Result<Logits> {
        self.output_layer().check_transfer_fcn()?;
        Logits::from_net_inputs(self.net_input(p)?)
    }
}
