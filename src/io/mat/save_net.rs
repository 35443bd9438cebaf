//! Encodes nets and training records as structs with the toolbox's field names.

use std::time::Duration;

use nalgebra::DMatrix;

use super::array::{Array, ArrayData, SparseColumns};
use super::scaler::encode_scaler;
use crate::error::Result;
use crate::io::FORMAT_VERSION;
use crate::kernel::{Layer, SparseWeights};
use crate::memory;
use crate::model::{ModelRef, Perceptron};
use crate::toolbox::settings::{LearnFcn, TrainFcn};
use crate::train::TrainRecord;

/// An `f64` represents every integer up to this one exactly.
const MAX_EXACT_INTEGER: u64 = 1 << f64::MANTISSA_DIGITS;

/// Encodes a net in the layout that docs/files.md describes.
pub fn encode_net(model: ModelRef) -> Result<Array> {
    let first = model.first_layer();
    let output = model.output_layer();
    let layers: Vec<_> = model.hidden_layer().into_iter().chain([output]).collect();
    let second = layers.get(1).copied();
    let layer_count = layers.len();

    // In the connection matrices and the weight cell arrays, element (i, j) describes the connection to
    // layer i from input j or from layer j.
    let input_shape = (layer_count, 1);
    let layer_shape = (layer_count, layer_count);
    let bias_connect = DMatrix::from_element(layer_count, 1, 1.0);
    let input_connect = DMatrix::from_fn(layer_count, 1, |to, _| f64::from(to == 0));
    let layer_connect = DMatrix::from_fn(layer_count, layer_count, |to, from| f64::from(to == from + 1));
    let input = Array::from_fields([
        ("size", encode_integer(first.inputs() as u64)),
        ("range", Array::from_rows(first.ranges())?),
    ]);

    let mut fields = vec![
        ("newpVersion", encode_integer(FORMAT_VERSION.into())),
        ("numInputs", Array::scalar(1.0)),
        ("numLayers", encode_integer(layer_count as u64)),
        ("biasConnect", Array::from_matrix(bias_connect)),
        ("inputConnect", Array::from_matrix(input_connect)),
        ("layerConnect", Array::from_matrix(layer_connect)),
        ("outputConnect", Array::from_row((1..=layer_count).map(|number| f64::from(number == layer_count)))),
        ("inputs", Array::from_cells([input])),
        ("layers", Array::from_cells(layers.iter().copied().map(encode_layer_properties))),
        ("biases", Array::from_cells(layers.iter().map(|layer| encode_learn_fcn(layer.bias_learn_fcn)))),
        ("inputWeights", build_weight_cells(input_shape, 0, Some(encode_learn_fcn(first.learn_fcn)))),
        (
            "layerWeights",
            build_weight_cells(layer_shape, 1, second.map(|layer| encode_learn_fcn(layer.learn_fcn))),
        ),
        ("IW", build_weight_cells(input_shape, 0, Some(encode_weights(first)?))),
        ("LW", build_weight_cells(layer_shape, 1, second.map(encode_weights).transpose()?)),
        ("b", Array::from_cells(layers.iter().map(|layer| Array::from_matrix(layer.b().into_owned())))),
        ("inputNames", encode_strings(model.input_names())),
        ("scaler", first.scaler.as_ref().map_or_else(|| Ok(Array::empty()), encode_scaler)?),
    ];
    fields.extend(encode_settings(output));
    if let Some(hidden) = model.hidden_layer() {
        let output_fields = [
            ("range", Array::from_rows(output.ranges())?),
            ("outputNames", encode_strings(&output.input_names)),
        ];
        fields.push(("hidden", Array::from_fields(encode_settings(hidden).into_iter().chain(output_fields))));
    }
    Ok(Array::from_fields(fields))
}

/// Builds a cell array with `value` in the first column of row `layer_index`, and `[]` in the other cells.
fn build_weight_cells(shape: (usize, usize), layer_index: usize, mut value: Option<Array>) -> Array {
    let indices = 0..shape.0 * shape.1;
    let cells = indices.map(|index| value.take_if(|_| index == layer_index).unwrap_or_else(Array::empty));
    Array { shape, data: ArrayData::Cells(cells.collect()) }
}

fn encode_layer_properties(layer: &Perceptron) -> Array {
    Array::from_fields([
        ("size", encode_integer(layer.neurons() as u64)),
        ("transferFcn", Array::from_text(layer.transfer_fcn)),
    ])
}

fn encode_learn_fcn(learn_fcn: LearnFcn) -> Array {
    let learn_param = match learn_fcn {
        LearnFcn::Learnwh { lr } => Array::from_fields([("lr", Array::scalar(lr))]),
        LearnFcn::Learnp | LearnFcn::Learnpn | LearnFcn::Lacking(_) => Array::empty(),
    };
    Array::from_fields([("learnFcn", Array::from_text(learn_fcn)), ("learnParam", learn_param)])
}

/// Encodes the weights as a dense or a sparse matrix, according to the layer's storage.
fn encode_weights(net: &Perceptron) -> Result<Array> {
    let data = match net.layer() {
        Layer::Dense(weights) => {
            ArrayData::Numeric(memory::try_collect("weights", weights.as_slice().iter().copied())?)
        }
        Layer::Sparse(sparse_weights, _) => ArrayData::Sparse(Box::new(convert_to_columns(sparse_weights)?)),
    };
    Ok(Array { shape: net.layer().shape(), data })
}

/// Converts weights that are stored by neuron (CSR) to storage by input (CSC).
fn convert_to_columns(sparse_weights: &SparseWeights) -> Result<SparseColumns> {
    struct Entry {
        input: usize,
        neuron: usize,
        weight: f64,
    }
    let mut entries = Vec::new();
    memory::try_reserve("weights", &mut entries, sparse_weights.entries().len())?;
    for neuron in 0..sparse_weights.neuron_count() {
        let row = sparse_weights.row(neuron).iter();
        entries.extend(row.map(|entry| Entry { input: entry.input as usize, neuron, weight: entry.weight }));
    }
    entries.sort_unstable_by_key(|entry| (entry.input, entry.neuron));
    let find_column_start = |column| entries.partition_point(|entry| entry.input < column);
    Ok(SparseColumns {
        column_offsets: memory::try_collect(
            "weights",
            (0..sparse_weights.input_count() + 1).map(find_column_start),
        )?,
        row_indices: memory::try_collect("weights", entries.iter().map(|entry| entry.neuron))?,
        values: memory::try_collect("weights", entries.iter().map(|entry| entry.weight))?,
    })
}

/// Encodes a training record with the field names of the toolbox's `tr`.
pub fn encode_train_record(record: &TrainRecord) -> Array {
    Array::from_fields([
        ("stop", Array::from_text(record.stop)),
        ("num_epochs", encode_integer(record.epochs as u64)),
        ("kept_epoch", encode_integer(record.kept_epoch as u64)),
        ("best_epoch", encode_integer(record.best_epoch() as u64)),
        ("best_perf", Array::scalar(record.best_perf())),
        ("best_vperf", Array::scalar(record.best_vperf().unwrap_or(f64::NAN))),
        ("goal", Array::scalar(record.goal)),
        ("performFcn", Array::from_text(record.perform_fcn)),
        ("epoch", Array::from_row((0..record.perf.len()).map(|epoch| epoch as f64))),
        ("perf", Array::from_row(record.perf.iter().copied())),
        ("vperf", Array::from_row(record.vperf.iter().copied())),
    ])
}

/// Encodes the settings that the toolbox stores per net, and this crate per layer.
fn encode_settings(layer: &Perceptron) -> [(&'static str, Array); 6] {
    let param = &layer.train_param;
    let encode_optional =
        |count: Option<usize>| count.map_or_else(Array::empty, |count| encode_integer(count as u64));
    let seed = match layer.train_fcn {
        TrainFcn::Trainr { seed } => encode_integer(seed.into()),
        _ => Array::empty(),
    };
    let train_param = Array::from_fields([
        ("epochs", encode_integer(param.epochs as u64)),
        ("goal", Array::scalar(param.goal)),
        ("time", param.time.map_or_else(|| Array::scalar(f64::INFINITY), encode_duration)),
        ("show", encode_optional(param.show)),
        ("showCommandLine", Array::scalar(param.show.is_some().into())),
        ("max_fail", encode_optional(param.max_fail)),
        ("margin", Array::from_row(param.margin)),
        ("average", Array::scalar(param.average.into())),
        ("keep_best", Array::scalar(param.keep_best.into())),
        ("seed", seed),
        ("shuffled_epochs", encode_integer(layer.shuffled_epochs)),
    ]);
    [
        ("classNames", encode_strings(&layer.class_names)),
        ("trainFcn", Array::from_text(layer.train_fcn)),
        ("performFcn", Array::from_text(layer.perform_fcn)),
        ("trainParam", train_param),
        ("averagedSamples", encode_integer(layer.parameters.metadata.averaged_count)),
        ("temperature", Array::from_row(layer.parameters.metadata.temperature)),
    ]
}

/// Encodes `value` as a double if that is exact, and as decimal text otherwise.
fn encode_integer(value: u64) -> Array {
    if value <= MAX_EXACT_INTEGER { Array::scalar(value as f64) } else { Array::from_text(value) }
}

/// Encodes `duration` as seconds in a double if that round-trips, and as nanoseconds in text otherwise.
fn encode_duration(duration: Duration) -> Array {
    let seconds = duration.as_secs_f64();
    if Duration::try_from_secs_f64(seconds) == Ok(duration) {
        Array::scalar(seconds)
    } else {
        Array::from_text(duration.as_nanos())
    }
}

fn encode_strings(strings: &[String]) -> Array {
    Array::from_cells(strings.iter().map(Array::from_text))
}
