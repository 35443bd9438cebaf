//! Exports a net as one C or Rust source file, with [`to_source`](crate::Perceptron::to_source). The
//! code needs no library, heap allocation or I/O, so it runs on a microcontroller. For other languages, the `onnx`
//! feature adds `to_onnx` to each model.
//!
//! For the name `gate`, R inputs, S outputs and K classes, the file defines:
//!
//! | C | Rust | value | for |
//! | --- | --- | --- | --- |
//! | `int gate(const double *x)` | `gate(x: &[f64; R]) -> usize` | the class index | every model |
//! | `int gate_net_input(const double *x, double *y)` | `gate_net_input(x: &[f64; R]) -> Option<[f64; S]>` | the net inputs | `Perceptron`, `Cascade` |
//! | `int gate_probabilities(const double *x, double *y)` | `gate_probabilities(x: &[f64; R]) -> Option<[f64; K]>` | the probabilities | those, if calibrated |
//! | `int gate_sim(const double *x, double *y)` | `gate_sim(x: &[f64; R]) -> Option<[f64; S]>` | the outputs | `Network` |
//! | `GATE_INPUTS`, `GATE_OUTPUTS`, `GATE_CLASSES` | the same | R, S and K | every model |
//! | `gate_class_names`, `gate_input_names` | the same, in upper case | the names | a net that has them |
//!
//! Every result is bit-identical to this crate's: classes, net inputs, probabilities and outputs. That includes
//! `tansig`, `logsig` and `softmax`, because the file has its own `exp`. Only the sign and payload of a NaN, which
//! is an unknown output of a `Network`, may differ. For a sample that the crate rejects, the C functions return −1,
//! and the Rust functions return `usize::MAX` and `None`.
//!
//! The C code is C99. It prevents fused multiply-add contraction. It fails to compile with `-ffast-math`,
//! `/fp:fast` or `-fsingle-precision-constant`, and on a target that does not evaluate `double` in 64 bits. The Rust
//! code uses only `core`: add it as a module, or `include!` it.
//!
//! Each call uses 8 bytes of stack per output and, in a cascade, per input. A `Network` also uses 8 bytes per neuron
//! and per processed value, and a layer with several sources uses 8 per input.

mod arrays;
mod description;
mod language;
#[cfg(feature = "onnx")]
mod onnx;
mod source;
mod template;

pub use language::Language;

use self::description::Description;
use self::source::render_source;
use crate::error::Result;
use crate::model::{AsAnyModel, Cascade, Perceptron};

impl Perceptron {
    /// Returns one self-contained source file with the net's weights, scaler and names.
    ///
    /// The file defines a function `name` that returns the same class as
    /// [`classify_one`](Self::classify_one). The [`export`](crate::export) module lists its other items.
    ///
    /// # Errors
    ///
    /// - [`Error::Export`](crate::Error::Export) if `name` is not a valid function name in `language`.
    /// - [`Error::LimitExceeded`](crate::Error::LimitExceeded) if the net has more than 2²⁴ weights.
    /// - Another [`Error`](crate::Error) if a setting of the net is invalid.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// assert!(net.to_source(newp::export::Language::C, "gate")?.contains("int gate(const double *x)"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "genFunction", alias = "codegen")]
    pub fn to_source(&self, language: Language, name: &str) -> Result<String> {
        render_source(&Description::from_model(self.as_model_ref())?, language, name)
    }

    /// Returns the contents of an ONNX file with the net's weights, scaler and names.
    ///
    /// The model uses only standard operators of operator set 18. For N samples, R inputs, S neurons and K classes, it
    /// has these tensors:
    ///
    /// | name | type | value |
    /// | --- | --- | --- |
    /// | `samples` | N × R doubles | the input, with one sample in each **row** |
    /// | `outputs` | N × S doubles | as [`sim`](Self::sim) |
    /// | `class` | N 64-bit integers | as [`classify`](Self::classify) |
    /// | `probabilities` | N × K doubles | as [`probabilities`](Self::probabilities), if the net is calibrated |
    ///
    /// A sample that the crate rejects has the class −1, and NaN in the other results. The metadata entries
    /// `class_names` and `input_names` are JSON arrays, if the net has those names.
    ///
    /// A runtime may sum in another order, so results agree with the crate's only up to rounding error. A sample
    /// exactly on a threshold may get another class.
    ///
    /// # Errors
    ///
    /// - [`Error::LimitExceeded`](crate::Error::LimitExceeded) if the file would have 2 GiB or more, which is the
    ///   limit of the format.
    /// - Another [`Error`](crate::Error) if a setting of the net is invalid.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Perceptron::new_p(&[[0.0, 1.0]; 2], 1)?;
    /// std::fs::write(std::env::temp_dir().join("gate.onnx"), net.to_onnx()?)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "onnx")]
    #[doc(alias = "exportONNXNetwork")]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        onnx::encode_model(&Description::from_model(self.as_model_ref())?)
    }
}

impl Cascade {
    /// Returns one self-contained source file with both layers. See the [`export`](crate::export) module.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::to_source`].
    pub fn to_source(&self, language: Language, name: &str) -> Result<String> {
        render_source(&Description::from_model(self.as_model_ref())?, language, name)
    }

    /// Returns the contents of an ONNX file with both layers, and the tensors that [`Perceptron::to_onnx`] lists. A
    /// sparse hidden layer stays sparse.
    ///
    /// # Errors
    ///
    /// The errors of [`Perceptron::to_onnx`].
    #[cfg(feature = "onnx")]
    #[doc(alias = "exportONNXNetwork")]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        onnx::encode_model(&Description::from_model(self.as_model_ref())?)
    }
}

#[cfg(feature = "mat")]
impl crate::model::Network {
    /// Returns one self-contained source file with the net's layers and processing. Its function `{name}_sim` has
    /// the bits of [`sim_one`](Self::sim_one). See the [`export`](crate::export) module.
    ///
    /// # Errors
    ///
    /// - [`Error::Export`](crate::Error::Export) if `name` is not a valid function name in `language`.
    /// - [`Error::LimitExceeded`](crate::Error::LimitExceeded) if the net has more than 2²⁴ weights.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Network::load("examples/data/patternnet.mat")?;
    /// let source = net.to_source(newp::export::Language::C, "iris")?;
    /// assert!(source.contains("int iris_sim(const double *x, double *y)"));
    /// # Ok::<(), newp::Error>(())
    /// ```
    #[doc(alias = "genFunction", alias = "codegen")]
    pub fn to_source(&self, language: Language, name: &str) -> Result<String> {
        render_source(&Description::from_network(self), language, name)
    }

    /// Returns the contents of an ONNX file with the net's layers and processing, and the tensors that
    /// [`Perceptron::to_onnx`] lists, except `probabilities`. A sample with an unknown output has the class −1.
    ///
    /// # Errors
    ///
    /// [`Error::LimitExceeded`](crate::Error::LimitExceeded) if the file would have 2 GiB or more.
    ///
    /// # Examples
    ///
    /// ```
    /// let net = newp::Network::load("examples/data/patternnet.mat")?;
    /// std::fs::write(std::env::temp_dir().join("patternnet.onnx"), net.to_onnx()?)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "onnx")]
    #[doc(alias = "exportONNXNetwork")]
    pub fn to_onnx(&self) -> Result<Vec<u8>> {
        onnx::encode_model(&Description::from_network(self))
    }
}
