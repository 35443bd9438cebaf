//! Builds a [`Perceptron`] or a [`Cascade`] from a net that this crate or MATLAB saved.

use std::fmt::Display;
use std::time::Duration;

use nalgebra::DMatrix;

use super::architecture::{Architecture, LayerSpec, TRAINABLE_TRANSFER_FCNS};
use super::array::ArrayData;
use super::net_struct::NetStruct;
use super::scaler::{collect_ranges, read_scaler};
use crate::data::argument::check_finite;
use crate::error::{MatError, NetFeature, Result, check_shape};
use crate::kernel::{Layer, PiecewiseLinear, Sample, SparseWeights};
use crate::memory;
use crate::model::{AsAnyModel, Cascade, Perceptron, WeightMetadata};
use crate::toolbox::scaler::Scaler;
use crate::toolbox::settings::{FcnName, LearnFcn, PerformFcn, TrainFcn, TransferFcn};

/// The fields that describe one layer of a net.
struct LayerFields {
    /// The layer's subscript in `layers`, `biases` and `b`, from 1.
    number: usize,
    weights: &'static str,
    weight_settings: &'static str,
    input_ranges: &'static str,
}

const FIRST_LAYER: LayerFields = LayerFields {
    number: 1,
    weights: ".IW{1,1}",
    weight_settings: ".inputWeights{1,1}",
    input_ranges: ".inputs{1}.range",
};

const SECOND_LAYER: LayerFields = LayerFields {
    number: 2,
    weights: ".LW{2,1}",
    weight_settings: ".layerWeights{2,1}",
    input_ranges: ".hidden.range",
};

pub fn load_perceptron(saved: &mut NetStruct) -> Result<Perceptron> {
    let architecture = read_architecture(saved, 1)?;
    let mut net = read_first_layer(saved, &architecture)?;
    read_settings(saved, "", &mut net)?;
    net.as_model_ref().check_settings()?;
    Ok(net)
}

pub fn load_cascade(saved: &mut NetStruct) -> Result<Cascade> {
    let architecture = read_architecture(saved, 2)?;
    let mut hidden = read_first_layer(saved, &architecture)?;
    let mut output = read_layer(saved, &SECOND_LAYER, &architecture.layers[1])?;
    output.input_names = saved.get_strings(".hidden.outputNames")?;
    read_settings(saved, ".hidden", &mut hidden)?;
    read_settings(saved, "", &mut output)?;
    let net = Cascade::from_layers(hidden, output)?;
    net.as_model_ref().check_settings()?;
    Ok(net)
}

/// Loads a `Cascade` if the net has a second layer, and otherwise a `Perceptron`.
#[cfg(feature = "csv")]
pub fn load_any_model(saved: &mut NetStruct) -> Result<crate::model::AnyModel> {
    use crate::model::AnyModel;

    Ok(if saved.get_array(".layers{2}").is_some() {
        AnyModel::Cascade(Box::new(load_cascade(saved)?))
    } else {
        AnyModel::Perceptron(Box::new(load_perceptron(saved)?))
    })
}

/// Reads the architecture, and checks that it is that of the requested model.
fn read_architecture(saved: &mut NetStruct, expected_layer_count: usize) -> Result<Architecture> {
    let architecture = Architecture::read(saved)?;
    let path = saved.path.to_owned();
    match (find_network_feature(&architecture), architecture.layers.len()) {
        (Some(feature), _) => Err(MatError::RequiresNetwork { path, feature }.into()),
        (None, actual) if actual != expected_layer_count => {
            Err(MatError::LayerCountMismatch { path, expected: expected_layer_count, actual }.into())
        }
        _ => Ok(architecture),
    }
}

/// Returns a feature that neither a `Perceptron` nor a `Cascade` can have.
fn find_network_feature(architecture: &Architecture) -> Option<NetFeature> {
    let Architecture { inputs, layers, outputs, .. } = architecture;
    let (output_layer, hidden_layers) = layers.split_last()?;
    let is_sequential = inputs.len() == 1
        && matches!(&outputs[..], [output] if output.layer == hidden_layers.len())
        && layers.iter().enumerate().all(|(index, layer)| match index {
            0 => layer.input_sources == [0] && layer.layer_sources.is_empty(),
            _ => layer.input_sources.is_empty() && layer.layer_sources == [index - 1],
        });
    match hidden_layers {
        [_, _, ..] => return Some(NetFeature::LayerCount(layers.len())),
        [hidden]
            if !matches!(find_transfer_fcn(hidden), Some(TransferFcn::Hardlim | TransferFcn::Hardlims)) =>
        {
            return Some(NetFeature::HiddenTransferFcn(hidden.transfer_name.clone()));
        }
        _ if find_transfer_fcn(output_layer).is_none() => {
            return Some(NetFeature::TransferFcn(output_layer.transfer_name.clone()));
        }
        _ if !is_sequential => return Some(NetFeature::Topology),
        _ => {}
    }
    // A scaler represents one `mapminmax` or `mapstd` on the input.
    let input_function = inputs[0].iter().find(|function| !function.is_affine()).or(inputs[0].get(1));
    let input_feature = input_function.map(|function| NetFeature::InputProcessing(function.name.clone()));
    input_feature.or_else(|| Some(NetFeature::OutputProcessing(outputs[0].processing.first()?.name.clone())))
}

fn find_transfer_fcn(layer: &LayerSpec) -> Option<TransferFcn> {
    find_by_name(TRAINABLE_TRANSFER_FCNS, &layer.transfer_name)
}

/// Reads the first layer, with the input names and the scaler.
fn read_first_layer(saved: &mut NetStruct, architecture: &Architecture) -> Result<Perceptron> {
    let mut layer = read_layer(saved, &FIRST_LAYER, &architecture.layers[0])?;
    layer.input_names = saved.get_strings(".inputNames")?;
    let scaler = match (read_scaler(saved)?, architecture.inputs[0].first()) {
        (None, Some(function)) => {
            let maps = function.read_affine_maps(saved).filter(|maps| maps.len() == layer.inputs());
            let maps = maps.ok_or_else(|| function.to_settings_error(saved))?;
            // A scaler's ranges must be finite. They do not affect its results.
            let ranges =
                layer.ranges().iter().map(|range| range.map(|bound| bound.clamp(f64::MIN, f64::MAX)));
            let functions = memory::try_collect("scaler", maps.into_iter().map(PiecewiseLinear::from))?;
            Some(Scaler::from_functions(memory::try_collect("ranges", ranges)?, functions)?)
        }
        (scaler, _) => scaler,
    };
    layer.set_scaler(scaler)?;
    Ok(layer)
}

/// Reads a layer's weights, biases, transfer function and learning functions.
fn read_layer(saved: &mut NetStruct, fields: &LayerFields, spec: &LayerSpec) -> Result<Perceptron> {
    let &LayerFields { number, weight_settings, .. } = fields;
    let biases = spec.has_bias.then(|| saved.take_matrix(&format!(".b{{{number}}}"))).transpose()?;
    let mut layer = read_weights(saved, fields, biases)?;
    layer.transfer_fcn = find_transfer_fcn(spec).unwrap_or_default();
    layer.learn_fcn = read_learn_fcn(saved, weight_settings);
    layer.bias_learn_fcn = if spec.has_bias {
        read_learn_fcn(saved, &format!(".biases{{{number}}}"))
    } else {
        // Training would make the zero biases non-zero, so it fails until the user sets this function.
        LearnFcn::Lacking(FcnName::new(""))
    };
    Ok(layer)
}

/// Builds a layer with default settings. Sparse weights stay sparse if the layer has `biases`.
fn read_weights(
    saved: &mut NetStruct,
    fields: &LayerFields,
    biases: Option<DMatrix<f64>>,
) -> Result<Perceptron> {
    // If the field is missing, `take_matrix` reports that below.
    let (neuron_count, input_count) = saved.get_array(fields.weights).map_or((1, 1), |weights| weights.shape);
    if neuron_count == 0 || input_count == 0 {
        return Err(saved.unconfigured_error());
    }
    // The weights must be known to be a matrix before `input_count` sizes an allocation.
    let is_sparse = matches!(saved.get_data(fields.weights), Some(ArrayData::Sparse(_)));
    let dense_weights = if is_sparse { None } else { Some(saved.take_matrix(fields.weights)?) };
    let ranges = read_ranges(saved, fields.input_ranges, input_count)?;

    if let Some(ArrayData::Sparse(sparse)) = saved.get_data(fields.weights)
        && let Some(biases) = &biases
    {
        check_shape("b", biases.shape(), (neuron_count, 1))?;
        check_finite("b", 0, Sample::dense(biases.as_slice()))?;
        check_finite("iw", 0, Sample::dense(&sparse.values))?;
        let sparse_weights = SparseWeights::from_csc(
            &sparse.column_offsets,
            &sparse.row_indices,
            &sparse.values,
            biases.as_slice(),
        )?;
        return Perceptron::from_layer(&ranges, Layer::from(sparse_weights));
    }
    let weights = dense_weights.map_or_else(|| saved.take_matrix(fields.weights), Ok)?;
    let mut layer = Perceptron::new_p(&ranges, neuron_count)?;
    layer.set_iw(&weights)?;
    if let Some(biases) = biases {
        layer.set_b(&biases)?;
    }
    Ok(layer)
}

/// Reads the range of each input. The default is `[0, 1]`.
fn read_ranges(saved: &mut NetStruct, field: &str, input_count: usize) -> Result<Vec<[f64; 2]>> {
    if saved.get_array(field).is_none() {
        return memory::try_collect("ranges", std::iter::repeat_n([0.0, 1.0], input_count));
    }
    let ranges = saved.take_matrix(field)?;
    check_shape("the saved range", ranges.shape(), (input_count, 2))?;
    collect_ranges(&ranges)
}

/// Reads the learning function from the weight or bias settings at `settings_field`.
fn read_learn_fcn(saved: &mut NetStruct, settings_field: &str) -> LearnFcn {
    let lr = match saved.get_numbers(&format!("{settings_field}.learnParam.lr")) {
        Some(&[lr, ..]) => lr,
        _ => LearnFcn::DEFAULT_LEARNING_RATE,
    };
    let supported = [LearnFcn::Learnp, LearnFcn::Learnpn, LearnFcn::Learnwh { lr }];
    read_function(saved, &format!("{settings_field}.learnFcn"), supported, LearnFcn::Lacking)
}

/// Returns the `supported` function that `field` names, or `wrap_unsupported` of any other name. A
/// missing field gives the default.
fn read_function<F: Display + Default>(
    saved: &mut NetStruct,
    field: &str,
    supported: impl IntoIterator<Item = F>,
    wrap_unsupported: fn(FcnName) -> F,
) -> F {
    let Some(name) = saved.get_function_name(field) else { return F::default() };
    find_by_name(supported, &name).unwrap_or_else(|| wrap_unsupported(FcnName::new(&name)))
}

fn find_by_name<F: Display>(functions: impl IntoIterator<Item = F>, name: &str) -> Option<F> {
    functions.into_iter().find(|function| function.to_string() == name)
}

/// Reads the training settings in the struct at `prefix` into `layer`. Missing fields keep their defaults.
fn read_settings(saved: &mut NetStruct, prefix: &str, layer: &mut Perceptron) -> Result<()> {
    let param_field = |name: &str| format!("{prefix}.trainParam.{name}");
    let seed = saved.get_number(&param_field("seed")).map_or(0, |seed| seed as u32);
    let train_fcns = [TrainFcn::Trainc, TrainFcn::Trainr { seed }, TrainFcn::Trainb];
    layer.train_fcn = read_function(saved, &format!("{prefix}.trainFcn"), train_fcns, TrainFcn::Lacking);
    let perform_fcns = [PerformFcn::Mae, PerformFcn::Mse, PerformFcn::Sse];
    layer.perform_fcn =
        read_function(saved, &format!("{prefix}.performFcn"), perform_fcns, PerformFcn::Lacking);
    layer.class_names = saved.get_strings(&format!("{prefix}.classNames"))?;
    layer.shuffled_epochs = saved.get_u64(&param_field("shuffled_epochs")).unwrap_or(0);
    let averaged_count = saved.get_u64(&format!("{prefix}.averagedSamples")).unwrap_or(0);
    layer.parameters.metadata =
        WeightMetadata::from_saved(averaged_count, saved.get_number(&format!("{prefix}.temperature")))?;

    let param = &mut layer.train_param;
    param.epochs = saved.get_usize(&param_field("epochs")).unwrap_or(param.epochs);
    param.goal = saved.get_number(&param_field("goal")).unwrap_or(param.goal);
    param.time = read_duration(saved, &param_field("time"));
    let prints_progress = saved.get_bool(&param_field("showCommandLine"));
    param.show = saved.get_usize(&param_field("show")).filter(|&interval| interval > 0 && prints_progress);
    // MATLAB's `trainc` has a `max_fail`, but ignores it.
    let uses_max_fail = saved.is_saved_by_newp || layer.train_fcn != TrainFcn::Trainc;
    param.max_fail = saved.get_usize(&param_field("max_fail")).filter(|&count| count > 0 && uses_max_fail);
    param.margin = saved.get_number(&param_field("margin"));
    param.average = saved.get_bool(&param_field("average"));
    param.keep_best = saved.get_bool(&param_field("keep_best"));
    Ok(())
}

/// Reads seconds as a double, or nanoseconds as decimal text. A value out of range, such as `Inf`, gives `None`.
fn read_duration(saved: &mut NetStruct, field: &str) -> Option<Duration> {
    match saved.get_text(field).and_then(|digits| digits.parse::<u128>().ok()) {
        Some(nanos) => (nanos <= Duration::MAX.as_nanos()).then(|| Duration::from_nanos_u128(nanos)),
        None => Duration::try_from_secs_f64(saved.get_number(field)?).ok(),
    }
}
