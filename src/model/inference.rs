//! Inference on a batch of samples: `sim`, `net_input` and `classify`.

use bytemuck::Zeroable;
use nalgebra::DMatrix;

use super::any_model::{AsAnyModel, ModelRef};
use super::cascade::Cascade;
use super::perceptron::Perceptron;
use crate::data::argument::MatrixArgument;
use crate::data::samples::Samples;
use crate::error::Result;
use crate::kernel::{self, Activation, BitMatrix, OverflowAt, SampleMatrix, Selection, Transfer};
use crate::memory;

/// The maximum number of hidden outputs that inference stores at once. They take 8 MiB.
const MAX_HIDDEN_OUTPUTS: usize = 1 << 26;

impl Perceptron {
    /// Computes the outputs for each sample, as an S × Q matrix.
    ///
    /// # Errors
    ///
    /// If `p` does not have R rows or is not finite, a net input overflows, or a single neuron is set to `Compet`.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// net.set_iw(&dmatrix![1., -1.])?;
    /// assert_eq!(net.sim(&dmatrix![2., 1.; 1., 2.])?, dmatrix![1., 0.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "predict")]
    pub fn sim(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        self.as_model_ref().sim(&p.as_argument("p"))
    }

    /// Computes the net inputs W·p + b, as an S × Q matrix. Each is summed from left to right.
    ///
    /// # Errors
    ///
    /// If `p` does not have R rows or is not finite, or a net input overflows.
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// net.set_iw(&dmatrix![1., -1.])?;
    /// assert_eq!(net.net_input(&dmatrix![2.; 5.])?, dmatrix![-3.]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "decision_function")]
    pub fn net_input(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        self.as_model_ref().net_input(&p.as_argument("p"))
    }

    /// Predicts the class of each sample: the neuron with the highest net input, or the first on a tie. A single
    /// neuron predicts 1 if its net input is at least 0, and 0 otherwise.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim).
    ///
    /// # Examples
    ///
    /// ```
    /// use newp::nalgebra::{self, dmatrix};
    ///
    /// let mut net = newp::Perceptron::new_p(&[[-1.0, 1.0]], 2)?;
    /// net.set_iw(&dmatrix![-1.; 1.])?;
    /// assert_eq!(net.classify(&dmatrix![-3., 0., 3.])?, [0, 0, 1]);
    /// # Ok::<(), newp::Error>(())
    /// ```
    pub fn classify(&self, p: &impl Samples) -> Result<Vec<usize>> {
        self.as_model_ref().classify(&p.as_argument("p"))
    }
}

impl Cascade {
    /// Computes the outputs of the output layer for each sample, as an S × Q matrix.
    ///
    /// # Errors
    ///
    /// The same as [`Perceptron::sim`], or if `output` has a scaler or lacks one input per hidden neuron.
    #[doc(alias = "predict")]
    pub fn sim(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        self.as_model_ref().sim(&p.as_argument("p"))
    }

    /// Computes the net inputs of the output layer, as an S × Q matrix.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim).
    #[doc(alias = "decision_function")]
    pub fn net_input(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        self.as_model_ref().net_input(&p.as_argument("p"))
    }

    /// Predicts the class of each sample from the output layer, as [`Perceptron::classify`] does.
    ///
    /// # Errors
    ///
    /// The same as [`sim`](Self::sim).
    pub fn classify(&self, p: &impl Samples) -> Result<Vec<usize>> {
        self.as_model_ref().classify(&p.as_argument("p"))
    }
}

impl ModelRef<'_> {
    pub(crate) fn sim(self, p: &MatrixArgument) -> Result<DMatrix<f64>> {
        self.compute_outputs(p, self.output_layer().transfer()?)
    }

    pub(crate) fn net_input(self, p: &MatrixArgument) -> Result<DMatrix<f64>> {
        self.compute_outputs(p, Transfer::Smooth(Activation::Linear))
    }

    pub(crate) fn classify(self, p: &MatrixArgument) -> Result<Vec<usize>> {
        self.output_layer().check_transfer_fcn()?;
        let weights = self.output_layer().weights();
        self.run_inference(p, 1, |samples, classes| kernel::classify(weights, samples, classes))
    }

    fn compute_outputs(self, p: &MatrixArgument, transfer: Transfer) -> Result<DMatrix<f64>> {
        let weights = self.output_layer().weights();
        let outputs = self.run_inference(p, weights.neuron_count, |samples, outputs| {
            kernel::compute_outputs(weights, samples, transfer, outputs)
        })?;
        Ok(DMatrix::from_vec(weights.neuron_count, p.column_count(), outputs))
    }

    /// Passes `p` through the scaler and the hidden layer, and calls `predict(inputs of the output layer, results)`.
    fn run_inference<T: Zeroable>(
        self,
        p: &MatrixArgument,
        results_per_sample: usize,
        predict: impl Fn(SampleMatrix, &mut [T]) -> Result<(), OverflowAt>,
    ) -> Result<Vec<T>> {
        self.check_layers()?;
        p.check_input_count(self.input_count())?;
        let mut results = memory::try_zeros("outputs", results_per_sample, p.column_count())?;
        let Some(hidden) = self.hidden_layer() else {
            predict(p.matrix().with_scaling(self.scaling()), &mut results)
                .map_err(|at| p.diagnose_overflow(at))?;
            return Ok(results);
        };
        let chunk_size = (MAX_HIDDEN_OUTPUTS / hidden.neurons().max(64)).max(1);
        for (start, results) in
            (0..).step_by(chunk_size).zip(results.chunks_mut(chunk_size * results_per_sample))
        {
            let outputs =
                HiddenOutputs::compute(hidden, p, p.matrix().select_all().slice(start, chunk_size))?;
            predict(outputs.as_samples(), results)
                .map_err(|OverflowAt(column)| p.diagnose_overflow(OverflowAt(start + column)))?;
        }
        Ok(results)
    }

    /// Computes the hidden outputs for all of `p`, which must have one row per input. `None` without a hidden layer.
    pub(crate) fn compute_hidden_outputs(self, p: &MatrixArgument) -> Result<Option<HiddenOutputs>> {
        self.hidden_layer()
            .map(|hidden| HiddenOutputs::compute(hidden, p, p.matrix().select_all()))
            .transpose()
    }
}

/// The bit-packed outputs of a hidden layer, with one column per sample.
pub struct HiddenOutputs {
    pub bits: BitMatrix,
    /// The output that a clear bit represents.
    low: f64,
}

impl HiddenOutputs {
    /// Passes `columns` of `p` through the scaler and the weights of `hidden`.
    pub fn compute(hidden: &Perceptron, p: &MatrixArgument, columns: Selection) -> Result<Self> {
        let samples = p.matrix().with_scaling(hidden.as_model_ref().scaling());
        let mut bits = BitMatrix::try_zeros("hidden outputs", hidden.neurons(), columns.len)?;
        kernel::compute_threshold_bits(hidden.layer(), samples, columns, &mut bits)
            .map_err(|at| p.diagnose_overflow(at))?;
        Ok(Self { bits, low: hidden.transfer_fcn.low() })
    }

    /// Views the outputs as the samples of the output layer.
    pub fn as_samples(&self) -> SampleMatrix<'_> {
        SampleMatrix::from_bits(&self.bits, self.low)
    }
}
