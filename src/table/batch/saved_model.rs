//! [`SavedModel`]: a model whose type is known only from its file.

use std::fmt;
use std::path::Path;

use crate::error::{Error, MatError, Result};
use crate::export::Language;
use crate::io::mat::MatFile;
use crate::model::{AnyModel, Cascade, Network, Perceptron};
use crate::table::classifier::TableClassifier;

/// Any model that a MAT-file can hold.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SavedModel {
    /// A net with the encoders of a table's columns.
    Table(Box<TableClassifier>),
    /// One trainable layer.
    Perceptron(Box<Perceptron>),
    /// A trainable layer behind a layer of threshold neurons.
    Cascade(Box<Cascade>),
    /// Any other feed-forward net.
    Network(Box<Network>),
}

impl SavedModel {
    /// Loads the only model in a MAT-file.
    ///
    /// # Errors
    ///
    /// The errors of [`Network::load`] or [`TableClassifier::load`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_selected(path.as_ref(), None)
    }

    /// Loads the model at the path `variable` in a workspace, such as `net2` or `runs(3).net`.
    ///
    /// # Errors
    ///
    /// The errors of [`MatFile::open`] and [`MatFile::network`].
    pub fn load_variable(path: impl AsRef<Path>, variable: &str) -> Result<Self> {
        Self::load_selected(path.as_ref(), Some(variable))
    }

    fn load_selected(path: &Path, variable: Option<&str>) -> Result<Self> {
        let file = MatFile::open(path)?;
        let variable = match (file.find_single_net(), variable) {
            (Err(Error::Mat(MatError::NetOfTableClassifier)), None | Some("net")) => {
                return Ok(Self::Table(Box::new(TableClassifier::load(path)?)));
            }
            (_, Some(variable)) => variable.to_owned(),
            (single_net, None) => single_net?,
        };
        file.model(&variable)
    }

    /// The number of values in a sample. For a table model, it is the number of its columns without the label.
    pub fn input_count(&self) -> usize {
        match self {
            Self::Table(model) => model.columns().len(),
            Self::Perceptron(net) => net.inputs(),
            Self::Cascade(net) => net.inputs(),
            Self::Network(net) => net.inputs(),
        }
    }

    /// Exports the net as [`Perceptron::to_source`] does. A table model's net takes
    /// [encoded](TableClassifier::encode) columns, and its encoders are not exported.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::to_source`].
    pub fn to_source(&self, language: Language, name: &str) -> Result<String> {
        match self {
            Self::Table(model) => Self::from_net(model.net.clone()).to_source(language, name),
            Self::Perceptron(net) => net.to_source(language, name),
            Self::Cascade(net) => net.to_source(language, name),
            Self::Network(net) => net.to_source(language, name),
        }
    }

    /// Exports the net as [`Perceptron::to_onnx`] does. A table model's encoders are not exported.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::to_onnx`].
    #[cfg(feature = "onnx")]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        match self {
            Self::Table(model) => Self::from_net(model.net.clone()).to_onnx(),
            Self::Perceptron(net) => net.to_onnx(),
            Self::Cascade(net) => net.to_onnx(),
            Self::Network(net) => net.to_onnx(),
        }
    }

    fn from_net(net: AnyModel) -> Self {
        match net {
            AnyModel::Perceptron(net) => Self::Perceptron(net),
            AnyModel::Cascade(net) => Self::Cascade(net),
        }
    }
}

impl MatFile {
    /// Reads the net at `path` as a `Perceptron` or a `Cascade` if it is one, and otherwise as a `Network`.
    ///
    /// # Errors
    ///
    /// The errors of [`network`](Self::network).
    pub fn model(&self, path: &str) -> Result<SavedModel> {
        Ok(match self.perceptron(path) {
            Err(Error::Mat(MatError::LayerCountMismatch { .. })) => {
                SavedModel::Cascade(Box::new(self.cascade(path)?))
            }
            Err(Error::Mat(MatError::RequiresNetwork { .. })) => {
                SavedModel::Network(Box::new(self.network(path)?))
            }
            net => SavedModel::Perceptron(Box::new(net?)),
        })
    }
}

impl fmt::Display for SavedModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Table(model) => model.fmt(f),
            Self::Perceptron(net) => net.fmt(f),
            Self::Cascade(net) => net.fmt(f),
            Self::Network(net) => net.fmt(f),
        }
    }
}
