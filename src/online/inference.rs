//! Inference during online learning. Each method gives the same bits and errors as it does on [`Online::net`].

use nalgebra::DMatrix;

use super::learning::Online;
use crate::data::samples::{Element, OneSample, Samples};
use crate::error::{Error, Result};
use crate::kernel::{OverflowAt, Sample};
use crate::memory;
use crate::model::SingleInference;
use crate::model_trait::Model;
use crate::toolbox::metrics::Metrics;

impl<Net: Model> Online<Net> {
    /// Predicts the class of one sample with [`net`](Self::net), without a copy or an allocation.
    ///
    /// # Errors
    ///
    /// The same as [`Model::classify_one`].
    pub fn classify_one<T: Element>(&self, x: impl OneSample<T>) -> Result<usize> {
        self.single_inference().classify(x.as_sample())
    }

    /// Writes the outputs of [`net`](Self::net) for one sample to `a`, without a copy or an allocation.
    ///
    /// # Errors
    ///
    /// The same as [`Model::sim_one`].
    pub fn sim_one<T: Element>(&self, x: impl OneSample<T>, a: &mut [f64]) -> Result<()> {
        self.single_inference().sim(x.as_sample(), a)
    }

    /// Writes the net inputs of [`net`](Self::net) for one sample to `n`, without a copy or an allocation.
    ///
    /// # Errors
    ///
    /// The same as [`Model::net_input_one`].
    pub fn net_input_one<T: Element>(&self, x: impl OneSample<T>, n: &mut [f64]) -> Result<()> {
        self.single_inference().net_input(x.as_sample(), n)
    }

    /// Predicts the class of each sample with [`net`](Self::net). The net is copied only if it has fewer
    /// weights than `p` has values.
    ///
    /// # Errors
    ///
    /// The same as [`Model::classify`].
    pub fn classify(&self, p: &impl Samples) -> Result<Vec<usize>> {
        self.predict(p, 1, Net::classify, |x, result| {
            self.single_inference().classify(x).map(|class| result[0] = class)
        })
    }

    /// Computes the outputs of [`net`](Self::net) for each sample. It copies the net when
    /// [`classify`](Self::classify) does.
    ///
    /// # Errors
    ///
    /// The same as [`Model::sim`].
    pub fn sim(&self, p: &impl Samples) -> Result<DMatrix<f64>> {
        let neuron_count = self.current().output_layer().neurons();
        let sim_batch = |net: &Net, p: &_| Ok(net.sim(p)?.data.into());
        let outputs = self.predict(p, neuron_count, sim_batch, |x, a| self.single_inference().sim(x, a))?;
        Ok(DMatrix::from_vec(neuron_count, outputs.len() / neuron_count, outputs))
    }

    /// Evaluates a copy of [`net`](Self::net) against the true `labels`. If the copy is not calibrated, as after any
    /// update, it is first calibrated on these samples, which makes the log loss slightly optimistic.
    ///
    /// # Errors
    ///
    /// The same as [`Model::calibrate`].
    pub fn compute_metrics(&self, p: &impl Samples, labels: &[usize]) -> Result<Metrics> {
        let mut net = self.net();
        if net.output_layer().parameters.metadata.temperature.is_none() {
            net.calibrate(p, labels)?;
        }
        net.compute_metrics(p, labels)
    }

    fn single_inference(&self) -> SingleInference<'_> {
        SingleInference::new(self.current()).with_average(self.nonempty_average())
    }

    /// Calls `predict_batch` on the averaged net if computing that net is cheap, and otherwise
    /// `predict_sample` on each sample.
    fn predict<P: Samples, T: bytemuck::Zeroable>(
        &self,
        p: &P,
        results_per_sample: usize,
        predict_batch: impl Fn(&Net, &P) -> Result<Vec<T>>,
        predict_sample: impl Fn(Sample, &mut [T]) -> Result<()>,
    ) -> Result<Vec<T>> {
        let argument = p.as_argument("p");
        argument.check_input_count(self.current().inputs())?;
        if self.nonempty_average().is_none() {
            return predict_batch(self.current(), p);
        }
        if argument.matrix().value_count() > self.current().as_model_ref().weight_count() {
            return predict_batch(&self.net(), p);
        }
        let mut results = memory::try_zeros("outputs", results_per_sample, argument.column_count())?;
        let mut reader = argument.matrix().reader();
        for (column, results) in results.chunks_exact_mut(results_per_sample).enumerate() {
            predict_sample(reader.read_sample(column), results).map_err(|error| match error {
                Error::NotFinite { .. } | Error::Overflow { .. } => {
                    argument.diagnose_overflow(OverflowAt(column))
                }
                error => error,
            })?;
        }
        Ok(results)
    }
}
