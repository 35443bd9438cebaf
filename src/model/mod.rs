//! [`Perceptron`] and [`Cascade`], with inference and calibration, and the inference-only `Network`.
//!
//! Each operation is implemented once, on [`ModelRef`]. The public methods of both models are in the same file.

mod any_model;
mod approx_eq;
mod calibration;
mod cascade;
mod display;
mod evaluation;
mod inference;
#[cfg(feature = "mat")]
pub mod network;
mod parameters;
mod perceptron;
mod probabilities;
mod random_layer;
mod scaler;
mod single;

pub use any_model::{AnyModel, AsAnyModel, ModelRef};
pub use calibration::{Blend, BlendTerm, Logits, WeightedLabel, fit_blend};
#[cfg(feature = "csv")]
pub use calibration::{apply_softmax, find_max};
pub use cascade::Cascade;
pub use inference::HiddenOutputs;
#[cfg(feature = "mat")]
pub use network::Network;
pub use parameters::{Parameters, WeightMetadata};
pub use perceptron::Perceptron;
pub use random_layer::draw_random_layer;
pub use single::SingleInference;
