//! Inference on one sample, without allocation: `sim_one`, `classify_one`, `net_input_one` and `probabilities_one`.

use super::any_model::{AsAnyModel, ModelRef};
use super::calibration::apply_softmax;
use super::cascade::Cascade;
use super::perceptron::Perceptron;
use crate::data::argument::{check_sample_shape, diagnose_sample_overflow};
use crate::data::samples::{Element, OneSample};
use crate::error::{Result, check_length};
use crate::kernel::{
    HiddenLayer, Overflow, Sample, ScaledSample, SinglePredictor, Transfer, Value, WeightAverage,
    select_branchless,
};

impl Perceptron {
    /// Writes the S outputs for one dense or [sparse](OneSample) sample to `a`, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if `a` does not have S elements. `a` may then be partly written.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 3], 2)?;
    /// let mut a = [0.0; 2];
    /// net.sim_one(&[0.5, 0.0, 1.0], &mut a)?;
    /// assert_eq!(a, [1.0, 1.0]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[inline]
    pub fn sim_one<T: Element>(&self, x: impl OneSample<T>, a: &mut [f64]) -> Result<()> {
        SingleInference::new(self).sim(x.as_sample(), a)
    }

    /// Predicts the class of one sample, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim).
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 255.0]; 3], 1)?;
    /// assert_eq!(net.classify_one(&[0u8, 128, 255])?, 1);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[inline]
    pub fn classify_one<T: Element>(&self, x: impl OneSample<T>) -> Result<usize> {
        SingleInference::new(self).classify(x.as_sample())
    }

    /// Writes the S net inputs for one sample to `n`, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`sim_one`](Self::sim_one).
    ///
    /// # Examples
    ///
    /// ```
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// net.set_iw(&newp::nalgebra::RowVector2::new(1.0, -1.0))?;
    /// let mut n = [0.0];
    /// net.net_input_one(&[2.0, 5.0], &mut n)?;
    /// assert_eq!(n, [-3.0]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[inline]
    pub fn net_input_one<T: Element>(&self, x: impl OneSample<T>, n: &mut [f64]) -> Result<()> {
        SingleInference::new(self).net_input(x.as_sample(), n)
    }

    /// Writes the probability of each class for one sample to `probabilities`, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`probabilities`](Self::probabilities), or if the slice does not have one element per class.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let net = newp::Perceptron::fit(&dmatrix![1., 2., 3., 4., 6., 7., 8., 9.], &[0, 0, 0, 0, 1, 1, 1, 1])?;
    /// let mut probabilities = [0.0; 2];
    /// net.probabilities_one(&[9.0], &mut probabilities)?;
    /// assert!(probabilities[1] > 0.8);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[inline]
    pub fn probabilities_one<T: Element>(
        &self,
        x: impl OneSample<T>,
        probabilities: &mut [f64],
    ) -> Result<()> {
        SingleInference::new(self).probabilities(x.as_sample(), probabilities)
    }
}

impl Cascade {
    /// Writes the S outputs for one dense or [sparse](OneSample) sample to `a`, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim), or if `a` does not have S elements. `a` may then be partly written.
    #[inline]
    pub fn sim_one<T: Element>(&self, x: impl OneSample<T>, a: &mut [f64]) -> Result<()> {
        SingleInference::new(self).sim(x.as_sample(), a)
    }

    /// Predicts the class of one sample, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim).
    #[inline]
    pub fn classify_one<T: Element>(&self, x: impl OneSample<T>) -> Result<usize> {
        SingleInference::new(self).classify(x.as_sample())
    }

    /// Writes the S net inputs of the output layer for one sample to `n`, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`sim_one`](Self::sim_one).
    #[inline]
    pub fn net_input_one<T: Element>(&self, x: impl OneSample<T>, n: &mut [f64]) -> Result<()> {
        SingleInference::new(self).net_input(x.as_sample(), n)
    }

    /// Writes the probability of each class for one sample to `probabilities`, without allocating.
    ///
    /// # Errors
    ///
    /// The same as [`probabilities`](Self::probabilities), or if the slice does not have one element per class.
    #[inline]
    pub fn probabilities_one<T: Element>(
        &self,
        x: impl OneSample<T>,
        probabilities: &mut [f64],
    ) -> Result<()> {
        SingleInference::new(self).probabilities(x.as_sample(), probabilities)
    }
}

impl<'a> ModelRef<'a> {
    /// The kernel's view of the hidden layer.
    #[inline]
    pub(crate) fn kernel_hidden_layer(self) -> Option<HiddenLayer<'a>> {
        self.hidden_layer()
            .map(|hidden| HiddenLayer { layer: hidden.layer(), low: hidden.transfer_fcn.low() })
    }

    /// Checks the layers and the shape of `x`, and attaches the model's scaling to it.
    #[inline]
    pub(crate) fn prepare_sample<T: Value>(self, x: Sample<'a, T>) -> Result<ScaledSample<'a, T>> {
        self.check_layers()?;
        check_sample_shape(x, self.input_count())?;
        Ok(ScaledSample { raw: x, scaling: self.scaling() })
    }
}

/// Validates the arguments of single-sample inference, and calls the kernel.
#[derive(Clone, Copy)]
pub struct SingleInference<'a> {
    model: ModelRef<'a>,
    average: Option<WeightAverage<'a>>,
}

impl<'a> SingleInference<'a> {
    #[inline]
    pub fn new(model: &'a impl AsAnyModel) -> Self {
        Self { model: model.as_model_ref(), average: None }
    }

    /// Uses the running mean of the output weights, which `Online` maintains, instead of their current values.
    #[inline]
    pub fn with_average(self, average: Option<WeightAverage<'a>>) -> Self {
        Self { average, ..self }
    }

    #[inline]
    fn to_predictor(self) -> SinglePredictor<'a> {
        let parameters = &self.model.output_layer().parameters;
        SinglePredictor {
            hidden: self.model.kernel_hidden_layer(),
            output: parameters.layer(),
            quantized_output: parameters.quantized_weights(),
            average: self.average,
        }
    }

    #[inline]
    pub fn net_input<T: Value>(self, x: Sample<T>, n: &mut [f64]) -> Result<()> {
        check_length("n", n.len(), self.model.output_layer().neurons())?;
        let sample = self.model.prepare_sample(x)?;
        self.to_predictor().compute_net_inputs(sample, n).map_err(|Overflow| diagnose_sample_overflow(x))
    }

    #[inline]
    pub fn classify<T: Value>(self, x: Sample<T>) -> Result<usize> {
        self.model.output_layer().check_transfer_fcn()?;
        let sample = self.model.prepare_sample(x)?;
        self.to_predictor().classify(sample).map_err(|Overflow| diagnose_sample_overflow(x))
    }

    #[inline]
    pub fn sim<T: Value>(self, x: Sample<T>, a: &mut [f64]) -> Result<()> {
        check_length("a", a.len(), self.model.output_layer().neurons())?;
        match self.model.output_layer().transfer()? {
            Transfer::Smooth(activation) => {
                self.net_input(x, a)?;
                a.iter_mut().for_each(|value| *value = activation.apply(*value));
            }
            Transfer::Competitive => {
                a.fill(0.0);
                a[self.classify(x)?] = 1.0;
            }
            Transfer::Threshold { low } if a.len() == 1 => {
                a[0] = select_branchless(self.classify(x)? == 1, 1.0, low)
            }
            Transfer::Threshold { low } => {
                self.net_input(x, a)?;
                a.iter_mut().for_each(|value| *value = select_branchless(*value >= 0.0, 1.0, low));
            }
        }
        Ok(())
    }

    pub fn probabilities<T: Value>(self, x: Sample<T>, probabilities: &mut [f64]) -> Result<()> {
        let output = self.model.output_layer();
        let temperature = output.temperature()?;
        output.check_transfer_fcn()?;
        check_length("probabilities", probabilities.len(), output.classes())?;
        // The net input of a single neuron is the logit of class 1, and class 0 has logit 0.
        probabilities[0] = 0.0;
        self.net_input(x, &mut probabilities[output.classes() - output.neurons()..])?;
        apply_softmax(probabilities, temperature);
        Ok(())
    }
}
