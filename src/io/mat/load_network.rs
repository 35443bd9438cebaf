//! Builds a [`Network`] from a net that MATLAB or this crate saved.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::Range;

use super::architecture::{Architecture, LayerSpec};
use super::format::Limit;
use super::net_struct::NetStruct;
use super::processing::{Direction, ProcessFcn, Processing};
use super::scaler::read_scaler;
use crate::data::samples::sealed::Samples as _;
use crate::error::Result;
use crate::kernel::{Affine, Graph, Layer, Operation, Scaling, Source, Weights};
use crate::model::network::{LayerSummary, Network, PortSummary, Summary};

pub fn load_network(saved: &mut NetStruct) -> Result<Network> {
    let architecture = Architecture::read(saved)?;
    let Architecture { inputs, layers, outputs, layer_order } = &architecture;
    let neuron_counts = (0..layers.len())
        .map(|index| read_neuron_count(saved, index, &layers[index]))
        .collect::<Result<Vec<_>>>()?;

    let mut input_ports = Vec::new();
    let mut input_count = 0;
    for (index, functions) in inputs.iter().enumerate() {
        let declared_size = saved.get_usize(&format!(".inputs{{{}}}.size", index + 1));
        let size = declared_size
            .or_else(|| infer_input_size(saved, &architecture, index).filter(|_| functions.is_empty()));
        let port = Port::read(saved, functions.iter(), Direction::Forward, size)?;
        Limit::NET_VALUE_COUNT.check(port.size.saturating_add(input_count))?;
        input_count += port.size;
        input_ports.push(port);
    }
    let summarize_port = |index, size, functions: &[ProcessFcn]| PortSummary {
        index,
        size,
        process_names: functions.iter().map(|function| function.name.clone()).collect(),
    };
    let input_summaries =
        Vec::from_fn(inputs.len(), |index| summarize_port(index, input_ports[index].size, &inputs[index]));

    let mut graph = Graph::new(input_count);
    if let Some(scaler) = read_scaler(saved)? {
        saved.check_shape(".scaler.range", (scaler.ranges().len(), 2), (input_count, 2))?;
        graph.push_step(0..input_count, Operation::Scale(Cow::Owned(scaler.scaling().clone())));
    }
    let has_scaler = !graph.steps.is_empty();
    let input_ranges = push_processing(&mut graph, &mut input_ports, Direction::Forward)?;

    let mut layer_ranges = vec![0..0; layers.len()];
    for &index in layer_order {
        let spec = &layers[index];
        let sources = spec.input_sources.iter().map(|&source| input_ranges[source].clone());
        let sources: Vec<_> =
            sources.chain(spec.layer_sources.iter().map(|&source| layer_ranges[source].clone())).collect();
        // A small file can declare many large sparse matrices.
        let weight_count = neuron_counts[index].saturating_mul(sources.iter().map(Range::len).sum());
        Limit::WEIGHT_COUNT.check(weight_count.saturating_add(graph.weight_count()))?;
        let weights = read_weights(saved, index, spec, neuron_counts[index], &sources)?;
        let input = push_concatenation(&mut graph, &sources)?;
        let operation = Operation::Layer(Cow::Owned(Layer::Dense(weights)), spec.transfer);
        layer_ranges[index] = push_step(&mut graph, input, operation)?;
    }

    let mut output_ports = Vec::new();
    for output in outputs {
        let size = Some(neuron_counts[output.layer]);
        output_ports.push(Port::read(saved, output.processing.iter().rev(), Direction::Reverse, size)?);
    }
    let sources: Vec<_> = outputs.iter().map(|output| layer_ranges[output.layer].clone()).collect();
    let concatenation = push_concatenation(&mut graph, &sources)?;
    if concatenation != graph.output_range() {
        let identity = (0..concatenation.len()).map(Source::Value).collect();
        push_step(&mut graph, concatenation, Operation::Gather(identity))?;
    }
    push_processing(&mut graph, &mut output_ports, Direction::Reverse)?;
    graph.mark_nullable_inputs();

    let summarize_layer = |(spec, neuron_count): (&LayerSpec, usize)| LayerSummary {
        neuron_count,
        transfer_name: spec.transfer_name.clone(),
        has_bias: spec.has_bias,
        input_sources: spec.input_sources.clone(),
        layer_sources: spec.layer_sources.clone(),
    };
    let summary = Summary {
        name: saved.get_function_name(".name").unwrap_or_default(),
        has_scaler,
        inputs: input_summaries,
        layers: layers.iter().zip(neuron_counts).map(summarize_layer).collect(),
        outputs: (outputs.iter().zip(&output_ports))
            .map(|(output, port)| summarize_port(output.layer, port.size, &output.processing))
            .collect(),
    };
    let last_layer = outputs[outputs.len() - 1].layer;
    let target_range @ [min, max] = read_target_range(saved, last_layer, &layers[last_layer]);
    Ok(Network { graph, class_threshold: min.midpoint(max), target_range, summary })
}

/// The fields of the weight matrices of the layer `index`: those of its input ports, then those of its layers.
fn list_weight_fields(index: usize, spec: &LayerSpec) -> impl Iterator<Item = String> {
    let format_field = move |name: &str, source: &usize| format!(".{name}{{{},{}}}", index + 1, source + 1);
    let input_fields = spec.input_sources.iter().map(move |source| format_field("IW", source));
    input_fields.chain(spec.layer_sources.iter().map(move |source| format_field("LW", source)))
}

/// Returns the declared size of a layer, or else the row count of its weights. Fails if they are all empty.
fn read_neuron_count(saved: &mut NetStruct, index: usize, spec: &LayerSpec) -> Result<usize> {
    // A missing matrix is reported when the weights are read.
    let get_shape = |field: String| saved.get_array(&field).map_or((1, 1), |weights| weights.shape);
    let shape = list_weight_fields(index, spec).map(get_shape).find(|shape| shape.0 > 0 && shape.1 > 0);
    let (row_count, _) = shape.ok_or_else(|| saved.unconfigured_error())?;
    Ok(saved.get_usize(&format!(".layers{{{}}}.size", index + 1)).unwrap_or(row_count))
}

/// Returns the column count of the first weight matrix that is connected to the input port `index`.
fn infer_input_size(saved: &mut NetStruct, architecture: &Architecture, index: usize) -> Option<usize> {
    let layer =
        architecture.layers.iter().position(|layer| layer.input_sources.binary_search(&index).is_ok())?;
    Some(saved.get_array(&format!(".IW{{{},{}}}", layer + 1, index + 1))?.shape.1)
}

/// Reads the biases of the layer `index`, and concatenates its weight matrices, which apply to `sources`.
fn read_weights(
    saved: &mut NetStruct,
    index: usize,
    spec: &LayerSpec,
    neuron_count: usize,
    sources: &[Range<usize>],
) -> Result<Weights> {
    let mut read_matrix = |field: &str, name, column_count| -> Result<_> {
        let matrix = saved.take_matrix(field)?;
        saved.check_shape(field, matrix.shape(), (neuron_count, column_count))?;
        matrix.as_argument(name).check_finite()?;
        Ok(matrix)
    };
    let matrices = (list_weight_fields(index, spec).zip(sources))
        .map(|(field, source)| read_matrix(&field, "a weight matrix of the net", source.len()))
        .collect::<Result<Vec<_>>>()?;
    let mut weights = Weights::try_zeros(neuron_count, sources.iter().map(Range::len).sum())?;
    for (position, &weight) in matrices.iter().flatten().enumerate() {
        weights.set_weight(position % neuron_count, position / neuron_count, weight);
    }
    if spec.has_bias {
        let biases = read_matrix(&format!(".b{{{}}}", index + 1), "a bias vector of the net", 1)?;
        biases.iter().enumerate().for_each(|(neuron, &bias)| weights.set_bias(neuron, bias));
    }
    Ok(weights)
}

/// Returns the targets of the two classes of a net with one output. See `Network::classify`.
fn read_target_range(saved: &mut NetStruct, layer_index: usize, spec: &LayerSpec) -> [f64; 2] {
    match saved.get_numbers(&format!(".outputs{{{}}}.range", layer_index + 1)) {
        Some(&[min, max]) if min < max && (max - min).is_finite() => [min, max],
        _ if matches!(spec.transfer_name.as_str(), "tansig" | "hardlims" | "satlins" | "elliotsig") => {
            [-1.0, 1.0]
        }
        _ => [0.0, 1.0],
    }
}

/// An input or output, with the processing that has not been added to the graph yet.
struct Port {
    /// The number of values before `pending`.
    size: usize,
    pending: VecDeque<Processing>,
}

impl Port {
    /// Reads `functions` in the order in which they apply, and checks that each accepts the results of the
    /// previous one. If `size` is unknown, the first function determines it.
    fn read<'a>(
        saved: &mut NetStruct,
        functions: impl Iterator<Item = &'a ProcessFcn>,
        direction: Direction,
        size: Option<usize>,
    ) -> Result<Self> {
        let mut pending = VecDeque::new();
        for function in functions {
            let processing = function.read(saved, direction)?;
            let expected = pending.back().map(Processing::output_count).or(size);
            if expected.is_some_and(|expected| expected != processing.input_count()) {
                return Err(function.to_settings_error(saved));
            }
            pending.push_back(processing);
        }
        Ok(Self { size: pending.front().map(Processing::input_count).or(size).unwrap_or(0), pending })
    }
}

fn push_step(
    graph: &mut Graph<'static>,
    input: Range<usize>,
    operation: Operation<'static>,
) -> Result<Range<usize>> {
    let output = graph.push_step(input, operation);
    Limit::NET_VALUE_COUNT.check(output.end)?;
    Ok(output)
}

/// Returns a range with the values of all `sources` in order. It adds a step unless they are already adjacent.
fn push_concatenation(graph: &mut Graph<'static>, sources: &[Range<usize>]) -> Result<Range<usize>> {
    let start = sources.iter().map(|source| source.start).min().unwrap_or(0);
    let span = start..sources.iter().map(|source| source.end).max().unwrap_or(0);
    if sources.array_windows().all(|[first, second]| first.end == second.start) {
        return Ok(span);
    }
    let values = sources.iter().cloned().flatten().map(|index| Source::Value(index - start));
    push_step(graph, span, Operation::Gather(values.collect()))
}

/// Adds the pending processing of `ports`, whose values are the current outputs of `graph`. Returns the range of
/// each port's results.
///
/// Each step processes all ports at once, so that the number of steps does not grow with the number of ports. A
/// port whose next function is of another kind passes through the step unchanged.
fn push_processing(
    graph: &mut Graph<'static>,
    ports: &mut [Port],
    direction: Direction,
) -> Result<Vec<Range<usize>>> {
    let is_affine = |processing: &Processing| matches!(processing, Processing::Affine(_));
    while let Some(is_affine_step) = ports.iter().find_map(|port| port.pending.front()).map(is_affine) {
        let mut step_maps = Vec::new();
        let mut step_sources = Vec::new();
        let mut offset = 0;
        for port in ports.iter_mut() {
            let processing = port.pending.pop_front_if(|next| is_affine(next) == is_affine_step);
            let output_count = processing.as_ref().map_or(port.size, Processing::output_count);
            match processing {
                Some(Processing::Affine(maps)) => step_maps.extend(maps),
                Some(Processing::Gather { sources, .. }) => {
                    step_sources.extend(sources.into_iter().map(|source| source.shift_index(offset)))
                }
                None if is_affine_step => step_maps.resize(offset + port.size, Affine::IDENTITY),
                None => step_sources.extend((offset..offset + port.size).map(Source::Value)),
            }
            offset += std::mem::replace(&mut port.size, output_count);
        }
        let operation = match direction {
            _ if !is_affine_step => Operation::Gather(step_sources),
            Direction::Forward => {
                Operation::Scale(Cow::Owned(Scaling::new(step_maps.into_iter().map(Into::into).collect())))
            }
            Direction::Reverse => Operation::Unscale(step_maps),
        };
        // Empty ports add no values, so they count separately, to bound the time of this loop.
        Limit::NET_VALUE_COUNT.check(graph.steps.len().saturating_mul(ports.len()))?;
        push_step(graph, graph.output_range(), operation)?;
    }
    let mut end = graph.output_range().start;
    let to_range = |port: &Port| {
        end += port.size;
        end - port.size..end
    };
    Ok(ports.iter().map(to_range).collect())
}
