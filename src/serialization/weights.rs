//! The saved form of a layer's weights and biases.

use serde::{Deserialize, Serialize};

use crate::data::argument::check_finite;
use crate::error::{Result, SavedModelError, check_length, check_not_empty};
use crate::kernel::{Sample, SparseWeights, Weights};
use crate::lossless_float::LosslessFloat;
use crate::memory;

#[derive(Serialize, Deserialize)]
#[serde(rename = "LayerForm")]
pub struct WeightsForm {
    /// The weights in row-major order. A sparse layer stores only its non-zero weights.
    weights: Vec<LosslessFloat>,
    pub biases: Vec<LosslessFloat>,
}

impl WeightsForm {
    pub fn from_dense(layer: &Weights) -> Result<Self> {
        let get_weight =
            |index: usize| LosslessFloat(layer.weight(index / layer.input_count, index % layer.input_count));
        Ok(Self {
            weights: memory::try_collect(
                "weights",
                (0..layer.neuron_count * layer.input_count).map(get_weight),
            )?,
            biases: memory::try_collect("biases", layer.biases().iter().copied().map(LosslessFloat))?,
        })
    }

    /// Stores the values only. [`collect_sparse_indices`] returns their input indices.
    pub fn from_sparse(layer: &SparseWeights) -> Result<Self> {
        Ok(Self {
            weights: memory::try_collect(
                "weights",
                layer.entries().iter().map(|entry| LosslessFloat(entry.weight)),
            )?,
            biases: memory::try_collect("biases", layer.biases().iter().copied().map(LosslessFloat))?,
        })
    }

    pub fn into_dense(self, input_count: usize) -> Result<Weights> {
        check_not_empty("inputs", input_count)?;
        check_length("weights", self.weights.len(), self.biases.len().saturating_mul(input_count))?;
        self.check_values()?;
        let mut layer = Weights::try_zeros(self.biases.len(), input_count)?;
        for (neuron, (row, bias)) in self.weights.chunks(input_count).zip(&self.biases).enumerate() {
            layer.set_bias(neuron, bias.0);
            row.iter().enumerate().for_each(|(input, weight)| layer.set_weight(neuron, input, weight.0));
        }
        Ok(layer)
    }

    /// `sparse_indices` lists, for each neuron, the input indices of its stored weights.
    pub fn into_sparse(self, input_count: usize, sparse_indices: &[Vec<u32>]) -> Result<SparseWeights> {
        check_length("wiring", sparse_indices.len(), self.biases.len())?;
        check_length("weights", self.weights.len(), sparse_indices.iter().map(Vec::len).sum())?;
        self.check_values()?;
        let mut layer = SparseWeights::new(input_count);
        let mut weights = self.weights.into_iter().map(f64::from);
        for (neuron, (indices, bias)) in sparse_indices.iter().zip(self.biases).enumerate() {
            let is_in_range = indices.last().is_none_or(|&last| (last as usize) < input_count);
            if !is_in_range || !indices.is_sorted_by(|a, b| a < b) {
                return Err(SavedModelError::InvalidSparseIndices { neuron, input_count }.into());
            }
            layer.push_neuron(indices.iter().map(|&input| input as usize).zip(&mut weights), bias.0)?;
        }
        Ok(layer)
    }

    fn check_values(&self) -> Result<()> {
        check_not_empty("neurons", self.biases.len())?;
        check_finite("weights", 0, Sample::dense(&self.weights))?;
        check_finite("biases", 0, Sample::dense(&self.biases))
    }
}

/// Returns, for each neuron, the input indices of its non-zero weights.
pub fn collect_sparse_indices(layer: &SparseWeights) -> Vec<Vec<u32>> {
    Vec::from_fn(layer.neuron_count(), |neuron| layer.row(neuron).iter().map(|entry| entry.input).collect())
}
