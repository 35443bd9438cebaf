//! The weights of a layer as a model stores them: dense or sparse.

use std::fmt;
use std::sync::OnceLock;

use super::sparse_weights::SparseWeights;
use super::weights::Weights;

#[derive(Clone)]
pub enum Layer {
    /// Input-major weights.
    Dense(Weights),
    /// Sparse weights, and a dense copy that is created on first use.
    Sparse(SparseWeights, OnceLock<Weights>),
}

impl From<SparseWeights> for Layer {
    fn from(weights: SparseWeights) -> Self {
        Self::Sparse(weights, OnceLock::new())
    }
}

impl Layer {
    #[inline]
    pub fn neuron_count(&self) -> usize {
        match self {
            Self::Dense(weights) => weights.neuron_count,
            Self::Sparse(weights, _) => weights.neuron_count(),
        }
    }

    #[inline]
    pub fn input_count(&self) -> usize {
        match self {
            Self::Dense(weights) => weights.input_count,
            Self::Sparse(weights, _) => weights.input_count(),
        }
    }

    /// The shape of the weight matrix: (neurons, inputs).
    #[inline]
    pub fn shape(&self) -> (usize, usize) {
        (self.neuron_count(), self.input_count())
    }

    /// The number of stored weights.
    pub fn weight_count(&self) -> usize {
        self.as_sparse().map_or(self.neuron_count() * self.input_count(), |weights| weights.entries().len())
    }

    pub fn biases(&self) -> &[f64] {
        match self {
            Self::Dense(weights) => weights.biases(),
            Self::Sparse(weights, _) => weights.biases(),
        }
    }

    #[inline]
    pub fn as_sparse(&self) -> Option<&SparseWeights> {
        match self {
            Self::Dense(_) => None,
            Self::Sparse(weights, _) => Some(weights),
        }
    }

    /// Returns the nonzero weights of `neuron`, each with its input, in input order.
    #[cfg(feature = "csv")]
    pub fn list_nonzero_weights(&self, neuron: usize) -> Vec<(usize, f64)> {
        match self {
            Self::Dense(weights) => (0..weights.input_count)
                .map(|input| (input, weights.weight(neuron, input)))
                .filter(|&(_, weight)| weight != 0.0)
                .collect(),
            Self::Sparse(weights, _) => {
                weights.row(neuron).iter().map(|entry| (entry.input as usize, entry.weight)).collect()
            }
        }
    }

    /// The dense, input-major weights.
    #[inline]
    pub fn weights(&self) -> &Weights {
        match self {
            Self::Dense(weights) => weights,
            Self::Sparse(sparse, dense) => dense.get_or_init(|| sparse.to_dense()),
        }
    }

    /// Converts the layer to dense storage if it is sparse, and returns the weights mutably.
    #[inline]
    pub fn make_dense(&mut self) -> &mut Weights {
        if let Self::Sparse(weights, _) = self {
            *self = Self::Dense(weights.to_dense());
        }
        let Self::Dense(weights) = self else { unreachable!("the layer was just converted") };
        weights
    }
}

/// Prints one row of weights per neuron, without padding, because users see it in failed assertions.
impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (neuron_count, input_count) = self.shape();
        let mut output = f.debug_struct("Layer");
        match self {
            Self::Dense(weights) => {
                let collect_row = |neuron| Vec::from_fn(input_count, |input| weights.weight(neuron, input));
                output.field("iw", &Vec::from_fn(neuron_count, collect_row))
            }
            Self::Sparse(weights, _) => {
                output.field("iw", &Vec::from_fn(neuron_count, |neuron| weights.row(neuron)))
            }
        };
        output.field("b", &self.biases()).finish()
    }
}

impl PartialEq for Layer {
    fn eq(&self, other: &Self) -> bool {
        match (self.as_sparse(), other.as_sparse()) {
            (Some(weights), Some(other_weights)) => weights == other_weights,
            _ => self.weights() == other.weights(),
        }
    }
}
