//! Construction and inference of the models.

mod cascade;
mod inference;
#[cfg(feature = "mat")]
mod network;
mod perceptron;
