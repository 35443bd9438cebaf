//! Connects the steps of a [`Description`], and adds the outputs and the metadata of the ONNX model.
//!
//! A graph cannot return an error. It computes a row of *error flags* instead: NaN for a sample that the crate
//! rejects, and 0 for any other. Adding that row to the results marks them as invalid.

use prost::Message;

use super::builder::{GraphBuilder, Tensor};
use super::proto::{DataType, GraphProto, ModelProto, OperatorSetIdProto, StringStringEntryProto};
use crate::error::{Result, check_limit};
use crate::export::description::{Description, Scores, Slice};
use crate::kernel::Operation;

/// The operator set of ONNX 1.13, and the file format version of that release.
const OPSET_VERSION: i64 = 18;
const IR_VERSION: i64 = 8;

pub fn encode_model(description: &Description) -> Result<Vec<u8>> {
    // The weights and the output biases are a lower bound that is known before anything is copied.
    let graph = &description.graph;
    check_file_size((graph.weight_count() + graph.output_range().len()).saturating_mul(size_of::<f64>()))?;

    let names = [("class_names", description.class_names), ("input_names", description.input_names)];
    let to_entry = |(key, names): (&str, &[String])| StringStringEntryProto {
        key: key.to_owned(),
        value: serde_json::to_string(names).expect("strings are serializable"),
    };
    let model = ModelProto {
        ir_version: IR_VERSION,
        producer_name: "newp".to_owned(),
        producer_version: env!("CARGO_PKG_VERSION").to_owned(),
        graph: build_graph(description),
        opset_import: vec![OperatorSetIdProto { domain: String::new(), version: OPSET_VERSION }],
        metadata_props: names.into_iter().filter(|(_, names)| !names.is_empty()).map(to_entry).collect(),
    };
    check_file_size(model.encoded_len())?;
    Ok(model.encode_to_vec())
}

/// Protocol Buffers limits a message to less than 2 GiB.
fn check_file_size(size: usize) -> Result<()> {
    check_limit("the size of the ONNX model in bytes", size, i32::MAX as usize)
}

fn build_graph(description: &Description) -> GraphProto {
    let graph = &description.graph;
    let mut builder = GraphBuilder::new(graph.input_count);
    let samples = builder.add_node("Transpose", &[Tensor::SAMPLES]);

    // The tensors that must be finite.
    let mut checked = vec![samples];
    if !graph.nullable_inputs.is_empty() {
        let get_default = |input| if graph.accepts_input(input, f64::NAN) { 0.0 } else { f64::NAN };
        checked[0] = builder.add_nan_replacement(samples, &Vec::from_fn(graph.input_count, get_default));
    }
    let mut results: Vec<Tensor> = Vec::new();
    let mut net_inputs = samples;
    for (index, step) in graph.steps.iter().enumerate() {
        let input = add_step_input(&mut builder, &description.list_input_slices(index), samples, &results);
        results.push(match &step.operation {
            Operation::Scale(scaling) => builder.add_scaling(input, scaling),
            Operation::Unscale(maps) => builder.add_inverse_scaling(input, maps),
            Operation::Gather(sources) => builder.add_sources(input, sources),
            Operation::Layer(layer, transfer) => {
                net_inputs = builder.add_net_inputs(input, layer);
                // A scaled value that overflows may have no weight in a sparse layer.
                checked.extend((index > 0 && layer.as_sparse().is_some()).then_some(input));
                checked.push(net_inputs);
                builder.add_transfer(net_inputs, layer.neuron_count(), *transfer)
            }
        });
    }
    let outputs = results[results.len() - 1];
    let scores = match description.scores {
        Scores::NetInputs => net_inputs,
        Scores::Outputs => {
            checked.push(builder.add_nan_replacement(outputs, &[0.0]));
            outputs
        }
    };
    let error_flags: Vec<_> =
        checked.into_iter().map(|values| add_error_flags(&mut builder, values)).collect();
    let error_flags = builder.add_node("Sum", &error_flags);

    let output_count = graph.output_range().len();
    add_matrix_output(&mut builder, "outputs", outputs, output_count, error_flags);
    let scores = builder.add_node("Add", &[scores, error_flags]);
    add_class_output(&mut builder, description, scores);
    if let Some(temperature) = description.temperature {
        let logits =
            if output_count == 1 { builder.add_vector_node("Pad", scores, &[1, 0, 0, 0]) } else { scores };
        let probabilities = builder.add_softmax(logits, temperature);
        add_matrix_output(&mut builder, "probabilities", probabilities, output_count.max(2), error_flags);
    }
    builder.into_graph()
}

/// Concatenates `slices` of `samples` and of the `results` of earlier steps.
fn add_step_input(
    builder: &mut GraphBuilder,
    slices: &[Slice],
    samples: Tensor,
    results: &[Tensor],
) -> Tensor {
    let add_slice = |Slice { step, range, is_whole }: &Slice| {
        let source = step.map_or(samples, |step| results[step]);
        if *is_whole {
            return source;
        }
        let [start, end] = [range.start, range.end].map(|row| builder.add_vector(&[row as i64]));
        builder.add_node("Slice", &[source, start, end])
    };
    match slices.iter().map(add_slice).collect::<Vec<_>>()[..] {
        [input] => input,
        ref parts => builder.add_node_with("Concat", parts, &[("axis", 0)]),
    }
}

/// Returns NaN for each column of `values` that is not finite, and 0 for the others.
fn add_error_flags(builder: &mut GraphBuilder, values: Tensor) -> Tensor {
    let differences = builder.add_node("Sub", &[values, values]);
    builder.add_vector_node("ReduceSum", differences, &[0])
}

fn add_matrix_output(
    builder: &mut GraphBuilder,
    name: &str,
    values: Tensor,
    row_count: usize,
    error_flags: Tensor,
) {
    let values = builder.add_node("Add", &[values, error_flags]);
    let rows = builder.add_node("Transpose", &[values]);
    builder.add_output(name, rows, DataType::Double, &[row_count]);
}

/// The class is −1 if a score is NaN.
fn add_class_output(builder: &mut GraphBuilder, description: &Description, scores: Tensor) {
    let classes = if description.graph.output_range().len() == 1 {
        let is_class_1 = builder.add_column_node("GreaterOrEqual", scores, &[description.class_threshold]);
        builder.add_cast(is_class_1, DataType::Int64)
    } else {
        builder.add_node("ArgMax", &[scores])
    };
    let error_flags = add_error_flags(builder, scores);
    let is_invalid = builder.add_node("IsNaN", &[error_flags]);
    let invalid_class = builder.add_column(&[-1i64]);
    let classes = builder.add_node("Where", &[is_invalid, invalid_class, classes]);
    let classes = builder.add_vector_node("Squeeze", classes, &[0]);
    builder.add_output("class", classes, DataType::Int64, &[]);
}
