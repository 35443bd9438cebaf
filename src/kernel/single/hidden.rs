//! The outputs of a cascade's hidden layer for one sample.

use super::dense::{BLOCK_SIZE, BlockVisitor, DenseLayer};
use super::sample::ScaledSample;
use super::sparse;
use crate::kernel::overflow::Overflow;
use crate::kernel::storage::{Layer, Value, WORD_BITS, Word, iter_set_bits};

/// A frozen threshold layer, whose outputs are 1 or `low`.
#[derive(Clone, Copy)]
pub struct HiddenLayer<'a> {
    pub layer: &'a Layer,
    pub low: f64,
}

impl HiddenLayer<'_> {
    /// Calls `visit` with the packed outputs of each block.
    pub(super) fn visit_bits<T: Value>(
        self,
        sample: ScaledSample<T>,
        visit: BlockVisitor<Word>,
    ) -> Result<(), Overflow> {
        let weights = match self.layer {
            Layer::Sparse(weights, _) => return sparse::visit_threshold_bits(weights, sample, visit),
            Layer::Dense(weights) => weights,
        };
        DenseLayer { weights, average: None }.visit_net_inputs(sample, &mut |first_neuron, net_inputs| {
            let mut words = [0; BLOCK_SIZE / WORD_BITS];
            for (neuron, &net_input) in net_inputs.iter().enumerate() {
                words[neuron / WORD_BITS] |= Word::from(net_input >= 0.0) << (neuron % WORD_BITS);
            }
            visit(first_neuron, &words[..net_inputs.len().div_ceil(WORD_BITS)]);
        })
    }

    /// Calls `visit(neuron, output)` for each nonzero output in the packed `words` of one block.
    #[inline(always)]
    pub(super) fn unpack_nonzero(
        self,
        first_neuron: usize,
        words: &[Word],
        mut visit: impl FnMut(usize, f64),
    ) {
        for (first_neuron, &word) in (first_neuron..).step_by(WORD_BITS).zip(words) {
            let bit_count = WORD_BITS.min(self.layer.neuron_count() - first_neuron);
            let nonzero_bits = if self.low == 0.0 { word } else { Word::MAX >> (WORD_BITS - bit_count) };
            for bit in iter_set_bits(nonzero_bits) {
                visit(first_neuron + bit, [self.low, 1.0][(word >> bit & 1) as usize]);
            }
        }
    }

    /// Calls `visit(neuron, output)` for each nonzero output, in neuron order.
    #[inline]
    pub fn for_each_nonzero_output<T: Value>(
        self,
        sample: ScaledSample<T>,
        mut visit: impl FnMut(usize, f64),
    ) -> Result<(), Overflow> {
        self.visit_bits(sample, &mut |first_neuron, words| {
            self.unpack_nonzero(first_neuron, words, &mut visit)
        })
    }
}
