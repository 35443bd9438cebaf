//! [`SinglePredictor`]: the kernel's entry point for inference on one sample.

use fearless_simd::dispatch;

use super::dense::{BLOCK_SIZE, BlockVisitor, DenseLayer, WeightAverage};
use super::hidden::HiddenLayer;
use super::sample::ScaledSample;
use super::{quantized, sparse};
use crate::kernel::config::FastPath;
use crate::kernel::net_input::compute_reference_net_input;
use crate::kernel::net_input::dot_product::estimate_net_input;
use crate::kernel::overflow::Overflow;
use crate::kernel::quantized::QuantizedWeights;
use crate::kernel::simd::detect_level;
use crate::kernel::storage::{Layer, Value, Weights};
use crate::kernel::tuning::MIN_DOT_PRODUCT_INPUTS;

/// The borrowed layers of a model. No method allocates.
#[derive(Clone, Copy)]
pub struct SinglePredictor<'a> {
    pub hidden: Option<HiddenLayer<'a>>,
    pub output: &'a Layer,
    /// A quantized copy of `output`, which speeds up [`Self::classify`] behind a hidden layer.
    pub quantized_output: Option<&'a QuantizedWeights>,
    /// If set, the mean of the weights of `output` is used instead of their current values.
    pub average: Option<WeightAverage<'a>>,
}

impl SinglePredictor<'_> {
    /// Writes the exact net inputs of the output layer.
    #[inline]
    pub fn compute_net_inputs<T: Value>(
        &self,
        sample: ScaledSample<T>,
        output: &mut [f64],
    ) -> Result<(), Overflow> {
        self.visit_net_inputs(sample, &mut |first_neuron, net_inputs| {
            output[first_neuron..][..net_inputs.len()].copy_from_slice(net_inputs);
        })
    }

    /// Returns the neuron with the highest net input, or the output of a single neuron.
    #[inline]
    pub fn classify<T: Value>(&self, sample: ScaledSample<T>) -> Result<usize, Overflow> {
        let is_single_neuron = self.output.neuron_count() == 1;
        match (self.hidden, self.output, self.quantized_output) {
            _ if self.average.is_some() => {}
            (None, Layer::Dense(weights), _)
                if is_single_neuron && FastPath::SingleSampleDot.is_enabled() =>
            {
                if let Some(values) = sample.as_plain_slice() {
                    return is_neuron_active(weights, values).map(usize::from);
                }
            }
            (Some(hidden), _, Some(weights)) if FastPath::SingleSampleQuantized.is_enabled() => {
                if let Some(class) = quantized::try_classify(hidden, weights, self.output.biases(), sample)? {
                    return Ok(class);
                }
            }
            _ => {}
        }
        let mut best_neuron = 0;
        let mut highest = f64::NEG_INFINITY;
        self.visit_net_inputs(sample, &mut |first_neuron, net_inputs| {
            for (neuron, &net_input) in (first_neuron..).zip(net_inputs) {
                best_neuron = std::hint::select_unpredictable(net_input > highest, neuron, best_neuron);
                highest = highest.max(net_input);
            }
        })?;
        Ok(if is_single_neuron { usize::from(highest >= 0.0) } else { best_neuron })
    }

    #[inline]
    fn visit_net_inputs<T: Value>(
        &self,
        sample: ScaledSample<T>,
        visit: BlockVisitor<f64>,
    ) -> Result<(), Overflow> {
        if let (None, Some(weights), None) = (self.hidden, self.output.as_sparse(), self.average) {
            return sparse::visit_net_inputs(weights, sample, visit);
        }
        let output = DenseLayer { weights: self.output.weights(), average: self.average };
        match self.hidden {
            Some(hidden) => visit_cascade_net_inputs(hidden, output, sample, visit),
            None => output.visit_net_inputs(sample, visit),
        }
    }
}

/// Computes the hidden outputs a block at a time, once per block of output neurons, so that they fit on the stack.
fn visit_cascade_net_inputs<T: Value>(
    hidden: HiddenLayer,
    output: DenseLayer,
    sample: ScaledSample<T>,
    visit: BlockVisitor<f64>,
) -> Result<(), Overflow> {
    let mut entries = [(0, 0.0); BLOCK_SIZE];
    output.for_each_block(visit, |first_output_neuron, sums| {
        hidden.visit_bits(sample, &mut |first_hidden_neuron, words| {
            let mut entry_count = 0;
            hidden.unpack_nonzero(first_hidden_neuron, words, |neuron, value| {
                entries[entry_count % BLOCK_SIZE] = (neuron, value); // `%` removes a bounds check
                entry_count += 1;
            });
            output.accumulate_products(first_output_neuron, entries[..entry_count].iter().copied(), sums);
        })
    })
}

/// Whether the net input of a single-neuron layer is at least 0. It uses a dot product unless that is uncertain.
#[inline]
fn is_neuron_active<T: Value>(weights: &Weights, sample: &[T]) -> Result<bool, Overflow> {
    let row = weights.as_ref().row(0);
    let bias = weights.biases()[0];
    if sample.len() >= MIN_DOT_PRODUCT_INPUTS {
        let estimate = dispatch!(detect_level(), simd => estimate_net_input(simd, row, sample, bias));
        if estimate.value.abs() > estimate.error_bound {
            return Ok(estimate.value >= 0.0);
        }
    }
    Ok(compute_reference_net_input(row, sample, bias)? >= 0.0)
}
