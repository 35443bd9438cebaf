//! The weights of a hidden layer in which most are zero.

use std::ops::Range;

use super::weights::Weights;
use crate::error::Result;
use crate::kernel::simd::LANES;
use crate::kernel::tuning::prefers_sparse_weights;
use crate::memory;

/// A nonzero weight of one neuron.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SparseEntry {
    pub input: u32,
    pub weight: f64,
}

/// The k-th entry of each neuron in a [`LaneGroup`]. A neuron with fewer entries has a zero weight.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct EntryVector {
    pub inputs: [u32; LANES],
    pub weights: [f64; LANES],
}

/// [`LANES`] consecutive neurons. Padding lanes have a negative bias, so they are never active.
#[derive(Clone, Debug, PartialEq)]
pub struct LaneGroup {
    pub biases: [f64; LANES],
    /// The group's range in [`SparseWeights::entry_vectors`].
    vector_range: Range<usize>,
}

/// Sparse weights and dense biases, stored in two formats.
#[derive(Clone, Debug, PartialEq)]
pub struct SparseWeights {
    input_count: usize,
    // Compressed sparse rows, with one row per neuron, sorted by input. Batches use this format.
    entries: Vec<SparseEntry>,
    row_offsets: Vec<usize>,
    biases: Vec<f64>,
    // Sliced ELLPACK, with one neuron per lane. Single samples use this format.
    entry_vectors: Vec<EntryVector>,
    groups: Vec<LaneGroup>,
}

impl SparseWeights {
    /// Creates a layer with no neurons.
    pub fn new(input_count: usize) -> Self {
        Self {
            input_count,
            entries: Vec::new(),
            row_offsets: vec![0],
            biases: Vec::new(),
            entry_vectors: Vec::new(),
            groups: Vec::new(),
        }
    }

    /// Converts input-major weights. Returns `None` if dense storage is faster.
    pub fn from_dense(weights: &Weights) -> Result<Option<Self>> {
        let nonzero_count = weights.as_slice().iter().filter(|&&weight| weight != 0.0).count();
        if !prefers_sparse_weights(nonzero_count, weights.neuron_count, weights.input_count) {
            return Ok(None);
        }
        let mut sparse = Self::new(weights.input_count);
        for (neuron, &bias) in weights.biases().iter().enumerate() {
            sparse.push_neuron(
                (0..weights.input_count).map(|input| (input, weights.weight(neuron, input))),
                bias,
            )?;
        }
        Ok(Some(sparse))
    }

    /// Converts a valid compressed sparse column matrix that has one row per bias.
    #[cfg(feature = "mat")]
    pub fn from_csc(
        column_offsets: &[usize],
        row_indices: &[usize],
        values: &[f64],
        biases: &[f64],
    ) -> Result<Self> {
        let find_input = |position| column_offsets.partition_point(|&offset| offset <= position) - 1;
        let mut positions = memory::try_collect("weights", 0..row_indices.len())?;
        positions.sort_unstable_by_key(|&position| row_indices[position]);
        let mut positions = positions.into_iter().peekable();
        let mut sparse = Self::new(column_offsets.len() - 1);
        for (neuron, &bias) in biases.iter().enumerate() {
            let row = std::iter::from_fn(|| positions.next_if(|&position| row_indices[position] == neuron));
            sparse.push_neuron(row.map(|position| (find_input(position), values[position])), bias)?;
        }
        Ok(sparse)
    }

    /// Appends a neuron. `weights` has (input, finite weight) pairs with distinct inputs, in any order.
    pub fn push_neuron(&mut self, weights: impl IntoIterator<Item = (usize, f64)>, bias: f64) -> Result<()> {
        let start = self.entries.len();
        for (input, weight) in weights.into_iter().filter(|&(_, weight)| weight != 0.0) {
            memory::try_reserve("weights", &mut self.entries, 1)?;
            self.entries.push(SparseEntry { input: input as u32, weight });
        }
        self.entries[start..].sort_unstable_by_key(|entry| entry.input);
        memory::try_reserve("neurons", &mut self.row_offsets, 1)?;
        memory::try_reserve("neurons", &mut self.biases, 1)?;
        self.append_to_group(start, bias)?;
        self.row_offsets.push(self.entries.len());
        self.biases.push(bias + 0.0);
        Ok(())
    }

    /// Copies the new neuron, whose entries are `entries[start..]`, to the next lane of the ELLPACK format.
    fn append_to_group(&mut self, start: usize, bias: f64) -> Result<()> {
        let group_index = self.neuron_count() / LANES;
        let lane = self.neuron_count() % LANES;
        if lane == 0 {
            let end = self.entry_vectors.len();
            memory::try_reserve("neurons", &mut self.groups, 1)?;
            self.groups.push(LaneGroup { biases: [-1.0; LANES], vector_range: end..end });
        }
        let entries = &self.entries[start..];
        let LaneGroup { biases, vector_range } = &mut self.groups[group_index];
        biases[lane] = bias;
        vector_range.end = vector_range.end.max(vector_range.start + entries.len());
        memory::try_reserve("weights", &mut self.entry_vectors, entries.len())?;
        self.entry_vectors.resize(vector_range.end, EntryVector::default());
        for (vector, entry) in self.entry_vectors[vector_range.clone()].iter_mut().zip(entries) {
            vector.inputs[lane] = entry.input;
            vector.weights[lane] = entry.weight;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn input_count(&self) -> usize {
        self.input_count
    }

    #[inline(always)]
    pub fn neuron_count(&self) -> usize {
        self.biases.len()
    }

    /// The entries of all neurons, concatenated.
    pub fn entries(&self) -> &[SparseEntry] {
        &self.entries
    }

    /// The entries of `neuron`, sorted by input.
    #[inline(always)]
    pub fn row(&self, neuron: usize) -> &[SparseEntry] {
        &self.entries[self.row_offsets[neuron]..self.row_offsets[neuron + 1]]
    }

    #[inline(always)]
    pub fn biases(&self) -> &[f64] {
        &self.biases
    }

    #[inline(always)]
    pub(in crate::kernel) fn groups(&self) -> &[LaneGroup] {
        &self.groups
    }

    #[inline(always)]
    pub(in crate::kernel) fn group_entries(&self, group: &LaneGroup) -> &[EntryVector] {
        &self.entry_vectors[group.vector_range.clone()]
    }

    pub(super) fn to_dense(&self) -> Weights {
        let mut weights = Weights::zeros(self.neuron_count(), self.input_count);
        for (neuron, &bias) in self.biases.iter().enumerate() {
            weights.set_bias(neuron, bias);
            for entry in self.row(neuron) {
                weights.set_weight(neuron, entry.input as usize, entry.weight);
            }
        }
        weights
    }
}
