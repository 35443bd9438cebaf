//! [`Architecture`]: the connections and functions of a saved net, checked for features that no model supports.

use nalgebra::DMatrix;

use super::array::ArrayData;
use super::format::{Limit, MAX_REPORTED_NAMES};
use super::net_struct::NetStruct;
use super::processing::ProcessFcn;
use crate::error::{MatError, NetFeature, Result, ValueType};
use crate::kernel::LayerTransfer;
use crate::toolbox::settings::TransferFcn;

pub const TRAINABLE_TRANSFER_FCNS: [TransferFcn; 6] = {
    use TransferFcn::{Compet, Hardlim, Hardlims, Logsig, Purelin, Tansig};
    [Hardlim, Hardlims, Compet, Purelin, Logsig, Tansig]
};

/// Indices of inputs and layers count from 0. Processing functions that have no effect are omitted.
pub struct Architecture {
    /// The processing functions of each input port.
    pub inputs: Vec<Vec<ProcessFcn>>,
    pub layers: Vec<LayerSpec>,
    pub outputs: Vec<OutputSpec>,
    /// The layer indices, with each layer after its sources.
    pub layer_order: Vec<usize>,
}

pub struct LayerSpec {
    pub transfer_name: String,
    pub transfer: LayerTransfer,
    pub has_bias: bool,
    /// The ascending indices of the connected input ports.
    pub input_sources: Vec<usize>,
    /// The ascending indices of the connected layers.
    pub layer_sources: Vec<usize>,
}

pub struct OutputSpec {
    pub layer: usize,
    pub processing: Vec<ProcessFcn>,
}

impl Architecture {
    /// A missing connection matrix defaults to that of a sequence of layers with biases.
    pub fn read(saved: &mut NetStruct) -> Result<Self> {
        let mut reader = Reader { saved, unsupported: Vec::new() };
        let layer_count = match reader.saved.get_data(".layers") {
            Some(ArrayData::Cells(layers)) if !layers.is_empty() => layers.len(),
            _ => {
                reader.report_if_opaque(".layers");
                reader.check_supported()?;
                return Err(reader.saved.unconfigured_error());
            }
        };
        Limit::LAYER_COUNT.check(layer_count)?;
        // The parser limits the number of cells, and so the number of connections.
        let (row_count, input_count) = match reader.saved.get_array(".IW") {
            Some(weights) if weights.value_type() == ValueType::CellArray => weights.shape,
            _ => (layer_count, 1),
        };
        reader.saved.check_shape(".IW", (row_count, input_count), (layer_count, input_count))?;
        let bias_connect = reader.read_connections(".biasConnect", (layer_count, 1), |_, _| true)?;
        let input_connect =
            reader.read_connections(".inputConnect", (layer_count, input_count), |to, _| to == 0)?;
        let layer_connect =
            reader
                .read_connections(".layerConnect", (layer_count, layer_count), |to, from| to == from + 1)?;
        let output_connect =
            reader.read_connections(".outputConnect", (1, layer_count), |_, from| from + 1 == layer_count)?;

        let inputs = (1..=input_count)
            .map(|number| {
                reader.read_processing(&format!(".inputs{{{number}}}"), NetFeature::InputProcessing)
            })
            .collect::<Result<_>>()?;
        let mut layers = Vec::new();
        for index in 0..layer_count {
            let (transfer_name, transfer) = reader.read_layer_functions(index);
            let input_sources = reader.read_sources(".inputWeights", &input_connect, index);
            let layer_sources = reader.read_sources(".layerWeights", &layer_connect, index);
            let has_bias = bias_connect[index];
            layers.push(LayerSpec { transfer_name, transfer, has_bias, input_sources, layer_sources });
        }
        let mut outputs = Vec::new();
        for layer in (0..layer_count).filter(|&layer| output_connect[layer]) {
            let field = format!(".outputs{{{}}}", layer + 1);
            outputs.push(OutputSpec {
                layer,
                processing: reader.read_processing(&field, NetFeature::OutputProcessing)?,
            });
        }
        let layer_order = sort_topologically(&layers);
        if layer_order.len() < layer_count {
            reader.report(NetFeature::Feedback);
        }
        reader.check_supported()?;
        if input_count == 0 || outputs.is_empty() {
            return Err(reader.saved.unconfigured_error());
        }
        Ok(Self { inputs, layers, outputs, layer_order })
    }
}

/// Kahn's algorithm. The result omits the layers that are in a cycle or depend on one.
fn sort_topologically(layers: &[LayerSpec]) -> Vec<usize> {
    let mut pending_counts: Vec<_> = layers.iter().map(|layer| layer.layer_sources.len()).collect();
    let mut order = Vec::new();
    while let Some(ready) = pending_counts.iter().position(|&count| count == 0) {
        order.push(ready);
        pending_counts[ready] = usize::MAX;
        for (count, layer) in pending_counts.iter_mut().zip(layers) {
            *count -= usize::from(layer.layer_sources.binary_search(&ready).is_ok());
        }
    }
    order
}

fn find_transfer(name: &str) -> Option<LayerTransfer> {
    Some(match name {
        "softmax" => LayerTransfer::Softmax,
        "satlin" => LayerTransfer::Clamp { min: 0.0, max: 1.0 },
        "satlins" => LayerTransfer::Clamp { min: -1.0, max: 1.0 },
        "poslin" => LayerTransfer::Clamp { min: 0.0, max: f64::MAX },
        "elliotsig" => LayerTransfer::Elliott,
        _ => {
            let function =
                TRAINABLE_TRANSFER_FCNS.into_iter().find(|function| function.to_string() == name)?;
            LayerTransfer::Trainable(function.to_transfer())
        }
    })
}

/// Reads the parts of an [`Architecture`], and collects the unsupported features among them.
struct Reader<'a, 'b> {
    saved: &'a mut NetStruct<'b>,
    unsupported: Vec<NetFeature>,
}

impl Reader<'_, '_> {
    fn report(&mut self, feature: NetFeature) {
        if self.unsupported.len() < MAX_REPORTED_NAMES && !self.unsupported.contains(&feature) {
            self.unsupported.push(feature);
        }
    }

    /// An opaque object would otherwise read as a struct without fields, whose settings are the defaults.
    fn report_if_opaque(&mut self, field: &str) -> bool {
        let is_opaque =
            self.saved.get_array(field).is_some_and(|array| array.value_type() == ValueType::Opaque);
        if is_opaque {
            self.report(NetFeature::OpaqueObject(format!("{}{field}", self.saved.path)));
        }
        is_opaque
    }

    fn check_supported(&mut self) -> Result<()> {
        if self.unsupported.is_empty() {
            return Ok(());
        }
        let features = std::mem::take(&mut self.unsupported);
        Err(MatError::UnsupportedNet { path: self.saved.path.to_owned(), features }.into())
    }

    /// Reads a connection matrix. If it is missing, element (to, from) is `is_connected_by_default(to, from)`.
    fn read_connections(
        &mut self,
        field: &str,
        shape: (usize, usize),
        is_connected_by_default: impl Fn(usize, usize) -> bool,
    ) -> Result<DMatrix<bool>> {
        let Some(actual) = self.saved.get_array(field).map(|array| array.shape) else {
            return Ok(DMatrix::from_fn(shape.0, shape.1, is_connected_by_default));
        };
        // A vector may be a row or a column.
        let is_transposed_vector = shape.0.min(shape.1) == 1 && actual == (shape.1, shape.0);
        self.saved.check_shape(field, if is_transposed_vector { shape } else { actual }, shape)?;
        let flags = self.saved.take_matrix(field)?;
        Ok(DMatrix::from_iterator(shape.0, shape.1, flags.iter().map(|&flag| flag != 0.0)))
    }

    /// Returns the name and the kernel's form of a layer's transfer function, and checks its net input function.
    fn read_layer_functions(&mut self, index: usize) -> (String, LayerTransfer) {
        let field = format!(".layers{{{}}}", index + 1);
        let name = self.saved.get_function_name(&format!("{field}.transferFcn"));
        let name = name.unwrap_or_else(|| "missing".to_owned());
        let transfer = find_transfer(&name);
        if !self.report_if_opaque(&field) && transfer.is_none() {
            self.report(NetFeature::TransferFcn(name.clone()));
        }
        self.check_function(&format!("{field}.netInputFcn"), "netsum", NetFeature::NetInputFcn);
        // An unsupported function makes `read` fail, so its placeholder is never used.
        (name, transfer.unwrap_or(LayerTransfer::Softmax))
    }

    fn check_function(&mut self, field: &str, supported_name: &str, to_feature: fn(String) -> NetFeature) {
        self.report_if_opaque(field);
        if let Some(name) = self.saved.get_function_name(field).filter(|name| name != supported_name) {
            self.report(to_feature(name));
        }
    }

    /// Returns the sources of `layer` in a connection matrix, and checks their settings in the cell array `field`.
    fn read_sources(&mut self, field: &str, connections: &DMatrix<bool>, layer: usize) -> Vec<usize> {
        let sources: Vec<_> =
            (0..connections.ncols()).filter(|&source| connections[(layer, source)]).collect();
        for source in &sources {
            let field = format!("{field}{{{},{}}}", layer + 1, source + 1);
            self.report_if_opaque(&field);
            if self.saved.get_numbers(&format!("{field}.delays")).is_some_and(|delays| delays != [0.0]) {
                self.report(NetFeature::Delays);
            }
            self.check_function(&format!("{field}.weightFcn"), "dotprod", NetFeature::WeightFcn);
        }
        sources
    }

    /// Reads the `processFcns` of the input or output at `field`, without those that have no effect.
    fn read_processing(
        &mut self,
        field: &str,
        to_feature: fn(String) -> NetFeature,
    ) -> Result<Vec<ProcessFcn>> {
        self.report_if_opaque(field);
        let mut functions = Vec::new();
        for (number, name) in (1u32..).zip(self.saved.get_strings(&format!("{field}.processFcns"))?) {
            let function =
                ProcessFcn { name, settings_field: format!("{field}.processSettings{{{number}}}") };
            self.report_if_opaque(&function.settings_field);
            if function.has_effect(self.saved) {
                if !function.is_supported() {
                    self.report(to_feature(function.name.clone()));
                }
                functions.push(function);
            }
        }
        Ok(functions)
    }
}
