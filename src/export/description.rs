//! [`Description`]: any model, in the one form that every back end translates.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::Result;
use crate::kernel::{Graph, Layer, LayerTransfer, Operation, Source};
use crate::model::ModelRef;

pub struct Description<'a> {
    /// The steps from a sample to the outputs of `sim`.
    pub graph: Cow<'a, Graph<'a>>,
    pub scores: Scores,
    /// With a single score, the lowest score of class 1. Otherwise the class is the index of the first maximum.
    pub class_threshold: f64,
    /// If set, the probabilities are the softmax of the scores divided by this. A single score is that of class 1,
    /// and class 0 has the score 0.
    pub temperature: Option<f64>,
    pub class_names: &'a [String],
    pub input_names: &'a [String],
}

/// The values that determine the class.
#[derive(Clone, Copy, PartialEq)]
pub enum Scores {
    /// The net inputs of the last step, which is a layer.
    NetInputs,
    /// The outputs of the last step.
    Outputs,
}

/// A part of the input of a step.
pub struct Slice {
    /// The index of the step that computed the values, or `None` for the sample.
    pub step: Option<usize>,
    /// The range within the results of that step.
    pub range: Range<usize>,
    /// Whether `range` has all those results.
    pub is_whole: bool,
}

impl<'a> Description<'a> {
    pub fn from_model(model: ModelRef<'a>) -> Result<Self> {
        model.check_settings()?;
        let output = model.output_layer();
        let mut graph = Graph::new(model.input_count());
        if let Some(scaling) = model.scaling() {
            graph.push_step(graph.output_range(), Operation::Scale(Cow::Borrowed(scaling)));
        }
        for layer in model.hidden_layer().into_iter().chain([output]) {
            let transfer = LayerTransfer::Trainable(layer.transfer()?);
            graph.push_step(graph.output_range(), Operation::Layer(Cow::Borrowed(layer.layer()), transfer));
        }
        Ok(Self {
            graph: Cow::Owned(graph),
            scores: Scores::NetInputs,
            class_threshold: 0.0,
            temperature: output.parameters.metadata.temperature,
            class_names: &output.class_names,
            input_names: model.input_names(),
        })
    }

    #[cfg(feature = "mat")]
    pub fn from_network(net: &'a crate::model::Network) -> Self {
        Self {
            graph: Cow::Borrowed(&net.graph),
            scores: Scores::Outputs,
            class_threshold: net.class_threshold,
            temperature: None,
            class_names: &[],
            input_names: &[],
        }
    }

    /// Returns the slices whose concatenation is the input of the step `index`.
    pub fn list_input_slices(&self, index: usize) -> Vec<Slice> {
        let Graph { input_count, steps, .. } = &*self.graph;
        let input = &steps[index].input;
        let first = steps.partition_point(|step| step.output.end <= input.start);
        let results = (first..index).map(|step| (Some(step), steps[step].output.clone()));
        let vectors =
            (input.start < *input_count).then_some((None, 0..*input_count)).into_iter().chain(results);
        let to_slice = |(step, vector): (Option<usize>, Range<usize>)| {
            let range =
                input.start.max(vector.start) - vector.start..input.end.min(vector.end) - vector.start;
            Slice { step, is_whole: range.len() == vector.len(), range }
        };
        vectors.take_while(|(_, vector)| vector.start < input.end).map(to_slice).collect()
    }
}

/// Returns the stored weights of `neuron` as (input index, weight) pairs. A neuron without any gets one zero weight,
/// because C has no empty arrays.
pub fn list_sparse_row(layer: &Layer, neuron: usize) -> Vec<(usize, f64)> {
    match layer.as_sparse().map(|weights| weights.row(neuron)) {
        Some([]) => vec![(0, 0.0)],
        Some(entries) => entries.iter().map(|entry| (entry.input as usize, entry.weight)).collect(),
        None => Vec::from_fn(layer.input_count(), |input| (input, layer.weights().weight(neuron, input))),
    }
}

/// Returns the index and the constant of `source`, with 0 for one that it does not have.
pub fn split_source(source: &Source) -> (usize, f64) {
    match *source {
        Source::Constant(value) => (0, value),
        Source::ValueOr { index, default } => (index, default),
        Source::Value(index) | Source::IsKnown(index) | Source::ValueIfKnown(index) => (index, 0.0),
    }
}
