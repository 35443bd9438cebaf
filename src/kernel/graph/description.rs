//! [`Graph`]: the description of a net that `Network` evaluates, and that every exporter translates.

use std::borrow::Cow;
use std::ops::Range;

use crate::kernel::storage::{Affine, Layer, Scaling};
use crate::kernel::transfer::Transfer;

/// A computation on one vector of *values*. The vector starts as the sample. Each step reads a range of it, and
/// appends its results. The results of the last step are the outputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Graph<'a> {
    pub input_count: usize,
    /// The ascending indices of the inputs in which NaN means "unknown". All other inputs must be finite.
    pub nullable_inputs: Vec<usize>,
    pub steps: Vec<Step<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step<'a> {
    /// The values that the step reads. They may span the results of several earlier steps.
    pub input: Range<usize>,
    /// The values that the step appends.
    pub output: Range<usize>,
    pub operation: Operation<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operation<'a> {
    /// Applies one function to each value.
    Scale(Cow<'a, Scaling>),
    /// Applies [`Affine::invert`] to each value.
    Unscale(Vec<Affine>),
    /// Selects, inserts or reorders values, with one [`Source`] per result.
    Gather(Vec<Source>),
    /// Computes net inputs, which must be finite, and applies the transfer function.
    Layer(Cow<'a, Layer>, LayerTransfer),
}

/// One result of [`Operation::Gather`]. Indices are relative to the input of the step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Value(usize),
    Constant(f64),
    /// The value, or `default` if it is NaN.
    ValueOr {
        index: usize,
        default: f64,
    },
    /// 0 if the value is NaN, and 1 otherwise.
    IsKnown(usize),
    /// The value, or NaN if the next value is less than 0.5.
    ValueIfKnown(usize),
}

/// The transfer function of a layer that is not trained.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LayerTransfer {
    /// A function that a trained layer can have too.
    Trainable(Transfer),
    Softmax,
    /// The net input, limited to finite bounds.
    Clamp {
        min: f64,
        max: f64,
    },
    /// n / (1 + |n|).
    Elliott,
}

impl Source {
    /// Adds `offset` to the index.
    pub fn shift_index(self, offset: usize) -> Self {
        match self {
            Self::Value(index) => Self::Value(index + offset),
            Self::Constant(_) => self,
            Self::ValueOr { index, default } => Self::ValueOr { index: index + offset, default },
            Self::IsKnown(index) => Self::IsKnown(index + offset),
            Self::ValueIfKnown(index) => Self::ValueIfKnown(index + offset),
        }
    }
}

impl Operation<'_> {
    pub fn output_count(&self) -> usize {
        match self {
            Self::Scale(scaling) => scaling.functions().len(),
            Self::Unscale(functions) => functions.len(),
            Self::Gather(sources) => sources.len(),
            Self::Layer(layer, _) => layer.neuron_count(),
        }
    }
}

impl<'a> Graph<'a> {
    pub fn new(input_count: usize) -> Self {
        Self { input_count, nullable_inputs: Vec::new(), steps: Vec::new() }
    }

    /// The results of the last step, or the sample if there is none. Its end is the number of values.
    #[inline]
    pub fn output_range(&self) -> Range<usize> {
        self.steps.last().map_or(0..self.input_count, |step| step.output.clone())
    }

    /// Appends a step, and returns the range of its results.
    pub fn push_step(&mut self, input: Range<usize>, operation: Operation<'a>) -> Range<usize> {
        let start = self.output_range().end;
        self.steps.push(Step { input, output: start..start + operation.output_count(), operation });
        self.output_range()
    }

    /// The number of stored weights in all layers.
    pub fn weight_count(&self) -> usize {
        let count_weights = |step: &Step| match &step.operation {
            Operation::Layer(layer, _) => layer.weight_count(),
            _ => 0,
        };
        self.steps.iter().map(count_weights).sum()
    }

    /// Sets `nullable_inputs` to the inputs that reach a [`Source::ValueOr`].
    pub fn mark_nullable_inputs(&mut self) {
        let mut is_nullable = vec![false; self.output_range().end];
        for Step { input, output, operation } in self.steps.iter().rev() {
            for (position, result) in output.clone().enumerate() {
                let index = match operation {
                    Operation::Scale(_) if is_nullable[result] => position,
                    Operation::Gather(sources) => match sources[position] {
                        Source::ValueOr { index, .. } => index,
                        Source::Value(index) if is_nullable[result] => index,
                        _ => continue,
                    },
                    _ => continue,
                };
                is_nullable[input.start + index] = true;
            }
        }
        self.nullable_inputs = (0..self.input_count).filter(|&input| is_nullable[input]).collect();
    }

    /// Whether `value` is a valid value of the input `index`.
    #[inline]
    pub fn accepts_input(&self, index: usize, value: f64) -> bool {
        value.is_finite() || value.is_nan() && self.nullable_inputs.binary_search(&index).is_ok()
    }
}
