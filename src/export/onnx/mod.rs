//! The back end for ONNX.

mod builder;
mod model;
mod operations;
mod proto;

pub use model::encode_model;
