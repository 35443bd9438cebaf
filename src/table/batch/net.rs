//! A saved model by the inputs that it takes: a table's cells, or a matrix of numbers.

use nalgebra::DMatrix;

use super::saved_model::SavedModel;
use crate::data::samples::sealed::Samples as _;
use crate::error::Result;
use crate::model::{AsAnyModel, ModelRef, Network};
use crate::table::classifier::TableClassifier;
use crate::toolbox::settings::TransferFcn;

pub enum ModelView<'a> {
    Table(&'a TableClassifier),
    Net(Net<'a>),
}

/// A model that takes a matrix of numbers.
#[derive(Clone, Copy)]
pub enum Net<'a> {
    Trainable(ModelRef<'a>),
    Network(&'a Network),
}

impl SavedModel {
    pub(super) fn as_view(&self) -> ModelView<'_> {
        match self {
            Self::Table(model) => ModelView::Table(model),
            Self::Perceptron(net) => ModelView::Net(Net::Trainable(net.as_model_ref())),
            Self::Cascade(net) => ModelView::Net(Net::Trainable(net.as_model_ref())),
            Self::Network(net) => ModelView::Net(Net::Network(net)),
        }
    }
}

impl<'a> Net<'a> {
    pub fn input_names(self) -> &'a [String] {
        if let Self::Trainable(net) = self { net.input_names() } else { &[] }
    }

    pub fn output_count(self) -> usize {
        match self {
            Self::Trainable(net) => net.output_layer().neurons(),
            Self::Network(net) => net.outputs(),
        }
    }

    /// Returns the saved names. Without them, the classes of a single output are named by its targets, and those of
    /// several outputs count from 1, as MATLAB's `vec2ind` does.
    pub fn list_class_names(self) -> Vec<String> {
        let targets = match self {
            Self::Trainable(net) if !net.output_layer().class_names.is_empty() => {
                return net.output_layer().class_names.clone();
            }
            Self::Trainable(net) if net.output_layer().transfer_fcn.low() < 0.0 => [-1.0, 1.0],
            Self::Trainable(_) => [0.0, 1.0],
            Self::Network(net) => net.target_range,
        };
        match self.output_count() {
            1 => targets.iter().map(f64::to_string).collect(),
            output_count => Vec::from_fn(output_count, |class| (class + 1).to_string()),
        }
    }

    /// Returns whether the outputs select one class. Linear outputs are usually a regression, and several threshold
    /// neurons are often a binary code.
    pub fn is_classifier(self) -> bool {
        match self {
            Self::Trainable(net) => {
                let layer = net.output_layer();
                let selects_class = match layer.transfer_fcn {
                    TransferFcn::Purelin => false,
                    TransferFcn::Hardlim | TransferFcn::Hardlims => layer.neurons() == 1,
                    _ => true,
                };
                selects_class || self.is_calibrated() || !layer.class_names.is_empty()
            }
            Self::Network(net) => match get_output_transfer(net) {
                None | Some("purelin" | "poslin") => false,
                Some("hardlim" | "hardlims") => net.outputs() == 1,
                Some(_) => true,
            },
        }
    }

    pub fn is_calibrated(self) -> bool {
        matches!(self, Self::Trainable(net) if net.output_layer().temperature().is_ok())
    }

    pub fn has_softmax_output(self) -> bool {
        matches!(self, Self::Network(net) if get_output_transfer(net) == Some("softmax"))
    }

    pub fn sim(self, p: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        match self {
            Self::Trainable(net) => net.sim(&p.as_argument("p")),
            Self::Network(net) => net.sim(p),
        }
    }

    /// Returns the probabilities of a calibrated net, and the outputs of any other.
    pub fn compute_values(self, p: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        match self {
            Self::Trainable(net) if self.is_calibrated() => net.probabilities(&p.as_argument("p")),
            _ => self.sim(p),
        }
    }

    pub fn classify(self, p: &DMatrix<f64>) -> Result<Vec<usize>> {
        match self {
            Self::Trainable(net) => net.classify(&p.as_argument("p")),
            Self::Network(net) => net.classify(p),
        }
    }
}

/// Returns the name of the output layer's transfer function, unless there are several output layers.
fn get_output_transfer(net: &Network) -> Option<&str> {
    let [output] = &net.summary.outputs[..] else { return None };
    Some(&net.summary.layers[output.index].transfer_name)
}
