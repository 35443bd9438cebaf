//! The ONNX nodes for each operation of a [`Graph`](crate::kernel::Graph).
//!
//! Every matrix has one column per sample, so that `Gather` copies whole rows. Scalers and sparse layers keep the
//! reference order of operations. Transfer functions are written as the toolbox's formulas, so that they saturate
//! where the crate's do. ONNX Runtime has no `Softsign` or `Hardmax` for doubles.

use std::cmp::Reverse;
use std::mem::discriminant;

use super::builder::{GraphBuilder, Tensor};
use super::proto::DataType;
use crate::export::description::{list_sparse_row, split_source};
use crate::kernel::{Activation, Affine, Layer, LayerTransfer, Scaling, Source, Transfer};

impl GraphBuilder {
    pub fn add_scaling(&mut self, mut values: Tensor, scaling: &Scaling) -> Tensor {
        let functions = scaling.functions();
        if functions.iter().any(|function| function.as_affine().is_none()) {
            for (side, operator) in ["Max", "Min"].into_iter().enumerate() {
                let limits: Vec<_> = functions.iter().map(|function| function.clip_range[side]).collect();
                values = self.add_column_node(operator, values, &limits);
            }
        }
        let segments: Vec<_> = functions.iter().flat_map(|function| function.segments().copied()).collect();
        let parameters = transpose_maps(&segments);
        let [input_offsets, gains, output_offsets] = if segments.len() == functions.len() {
            parameters.map(|column| self.add_column(&column))
        } else {
            let tables = parameters.map(|table| self.add_vector(&table));
            let indices = self.add_segment_search(values, scaling, tables[0]);
            tables.map(|table| self.add_node("Gather", &[table, indices]))
        };
        let values = self.add_node("Sub", &[values, input_offsets]);
        let values = self.add_node("Mul", &[values, gains]);
        self.add_node("Add", &[values, output_offsets])
    }

    /// A binary search in `starts`, which has the segments of all functions. Returns the index of each value's segment.
    fn add_segment_search(&mut self, values: Tensor, scaling: &Scaling, starts: Tensor) -> Tensor {
        let mut first_indices = Vec::new();
        let mut last_indices = Vec::new();
        let mut max_distance = 0;
        for function in scaling.functions() {
            let first = last_indices.last().map_or(0, |last| last + 1);
            let distance = function.later_segments.len() as i64;
            first_indices.push(first);
            last_indices.push(first + distance);
            max_distance = max_distance.max(distance);
        }
        let last_indices = self.add_column(&last_indices);
        let mut indices = self.add_column(&first_indices);
        for bit in (0..=max_distance.ilog2()).rev() {
            let candidates = self.add_column_node("Add", indices, &[1i64 << bit]);
            let candidates = self.add_node("Min", &[candidates, last_indices]);
            let candidate_starts = self.add_node("Gather", &[starts, candidates]);
            let is_below = self.add_node("Less", &[values, candidate_starts]);
            indices = self.add_node("Where", &[is_below, indices, candidates]);
        }
        indices
    }

    pub fn add_inverse_scaling(&mut self, values: Tensor, maps: &[Affine]) -> Tensor {
        let [input_offsets, gains, output_offsets] = transpose_maps(maps);
        let values = self.add_column_node("Sub", values, &output_offsets);
        let values = self.add_column_node("Div", values, &gains);
        self.add_column_node("Add", values, &input_offsets)
    }

    /// Each kind of source is computed for all rows, and then selected for the rows of that kind.
    pub fn add_sources(&mut self, input: Tensor, sources: &[Source]) -> Tensor {
        let (indices, constants): (Vec<_>, Vec<_>) =
            sources.iter().map(split_source).map(|(index, constant)| (index as i64, constant)).collect();
        let values = self.add_vector_node("Gather", input, &indices);
        let mut results = values;
        let mut finished_kinds = Vec::new();
        for source in sources {
            let kind = discriminant(source);
            if finished_kinds.contains(&kind) {
                continue;
            }
            finished_kinds.push(kind);
            let is_selected: Vec<_> = sources.iter().map(|other| discriminant(other) == kind).collect();
            let replacements = match source {
                Source::Value(_) => continue,
                Source::Constant(_) => self.add_column(&constants),
                Source::ValueOr { .. } => self.add_nan_replacement(values, &constants),
                Source::IsKnown(_) => {
                    let is_known = self.add_node("Equal", &[values, values]);
                    self.add_cast(is_known, DataType::Double)
                }
                Source::ValueIfKnown(_) => {
                    let flag_indices =
                        Vec::from_fn(sources.len(), |row| indices[row] + i64::from(is_selected[row]));
                    let flags = self.add_vector_node("Gather", input, &flag_indices);
                    let is_unknown = self.add_column_node("Less", flags, &[0.5]);
                    let nan = self.add_column(&[f64::NAN]);
                    self.add_node("Where", &[is_unknown, nan, values])
                }
            };
            let is_selected = self.add_column(&is_selected);
            results = self.add_node("Where", &[is_selected, replacements, results]);
        }
        results
    }

    /// Replaces NaN by the element of `defaults` for its row.
    pub fn add_nan_replacement(&mut self, values: Tensor, defaults: &[f64]) -> Tensor {
        let is_nan = self.add_node("IsNaN", &[values]);
        let defaults = self.add_column(defaults);
        self.add_node("Where", &[is_nan, defaults, values])
    }

    pub fn add_net_inputs(&mut self, input: Tensor, layer: &Layer) -> Tensor {
        let sums = match layer {
            Layer::Dense(weights) => {
                let matrix =
                    self.add_constant(&[weights.input_count, weights.neuron_count], weights.as_slice());
                self.add_node_with("Gemm", &[matrix, input], &[("transA", 1)])
            }
            Layer::Sparse(..) => self.add_sparse_sums(input, layer),
        };
        self.add_column_node("Add", sums, layer.biases())
    }

    /// Multiplies by sparse weights in jagged diagonal storage, because a runtime expands ONNX's sparse tensors.
    ///
    /// The neurons are sorted by descending weight count, and their rows are aligned at the end. Each pass adds one
    /// term to the neurons that have at least `remaining_count` weights, so no intermediate result has more than one
    /// row per neuron.
    fn add_sparse_sums(&mut self, input: Tensor, layer: &Layer) -> Tensor {
        let mut rows = Vec::from_fn(layer.neuron_count(), |neuron| (neuron, list_sparse_row(layer, neuron)));
        rows.sort_by_key(|(_, row)| Reverse(row.len()));
        let mut sums = None;
        let mut sum_count = 0;
        for remaining_count in (1..=rows[0].1.len()).rev() {
            let (indices, weights): (Vec<_>, Vec<_>) = (rows.iter())
                .map_while(|(_, row)| row.len().checked_sub(remaining_count).map(|position| row[position]))
                .map(|(index, weight)| (index as i64, weight))
                .collect();
            let values = self.add_vector_node("Gather", input, &indices);
            let mut terms = self.add_column_node("Mul", values, &weights);
            if let Some(mut previous) = sums {
                if let new_count @ 1.. = (indices.len() - sum_count) as i64 {
                    previous = self.add_vector_node("Pad", previous, &[0, 0, new_count, 0]);
                }
                terms = self.add_node("Add", &[previous, terms]);
            }
            sums = Some(terms);
            sum_count = indices.len();
        }
        let mut positions = vec![0; rows.len()];
        rows.iter().zip(0..).for_each(|(&(neuron, _), position)| positions[neuron] = position);
        self.add_vector_node("Gather", sums.expect("no row is empty"), &positions)
    }

    pub fn add_transfer(
        &mut self,
        net_inputs: Tensor,
        neuron_count: usize,
        transfer: LayerTransfer,
    ) -> Tensor {
        match transfer {
            LayerTransfer::Trainable(Transfer::Smooth(Activation::Linear)) => net_inputs,
            LayerTransfer::Trainable(Transfer::Smooth(Activation::Logistic)) => {
                self.add_logistic(net_inputs, 1.0)
            }
            LayerTransfer::Trainable(Transfer::Smooth(Activation::Tanh)) => {
                let values = self.add_logistic(net_inputs, 2.0);
                self.add_column_node("Sub", values, &[1.0])
            }
            LayerTransfer::Trainable(Transfer::Threshold { low }) => {
                let is_active = self.add_column_node("GreaterOrEqual", net_inputs, &[0.0]);
                if low == 0.0 {
                    return self.add_cast(is_active, DataType::Double);
                }
                let [high, low] = [1.0, low].map(|output| self.add_column(&[output]));
                self.add_node("Where", &[is_active, high, low])
            }
            LayerTransfer::Trainable(Transfer::Competitive) => {
                let winners = self.add_node("ArgMax", &[net_inputs]);
                let is_winner =
                    self.add_column_node("Equal", winners, &Vec::from_iter(0..neuron_count as i64));
                self.add_cast(is_winner, DataType::Double)
            }
            LayerTransfer::Softmax => self.add_softmax(net_inputs, 1.0),
            LayerTransfer::Clamp { min, max } => {
                let values = self.add_column_node("Max", net_inputs, &[min]);
                self.add_column_node("Min", values, &[max])
            }
            LayerTransfer::Elliott => {
                let magnitudes = self.add_node("Abs", &[net_inputs]);
                let divisors = self.add_column_node("Add", magnitudes, &[1.0]);
                self.add_node("Div", &[net_inputs, divisors])
            }
        }
    }

    /// Computes `scale / (1 + exp(−scale · value))`.
    fn add_logistic(&mut self, values: Tensor, scale: f64) -> Tensor {
        let exponents = self.add_column_node("Mul", values, &[-scale]);
        let powers = self.add_node("Exp", &[exponents]);
        let divisors = self.add_column_node("Add", powers, &[1.0]);
        let scale = self.add_column(&[scale]);
        self.add_node("Div", &[scale, divisors])
    }

    /// The maximum is subtracted first, so that the division by `temperature` cannot give +∞.
    pub fn add_softmax(&mut self, logits: Tensor, temperature: f64) -> Tensor {
        let maxima = self.add_vector_node("ReduceMax", logits, &[0]);
        let logits = self.add_node("Sub", &[logits, maxima]);
        let logits = self.add_column_node("Div", logits, &[temperature]);
        let powers = self.add_node("Exp", &[logits]);
        let sums = self.add_vector_node("ReduceSum", powers, &[0]);
        self.add_node("Div", &[powers, sums])
    }
}

/// Returns the input offsets, the gains and the output offsets.
fn transpose_maps(maps: &[Affine]) -> [Vec<f64>; 3] {
    std::array::from_fn(|parameter| maps.iter().map(|map| map.to_array()[parameter]).collect())
}
