//! Estimates of net inputs from 16-bit quantized weights and samples.
//!
//! They take a quarter of the memory traffic of `f64`, and one instruction computes four times as many
//! products. If the quantized samples are cached, training never reads the `f64` values of a sample that
//! is certainly classified correctly.
//!
//! A vector holds a *pair* of consecutive inputs for each of 16 samples, and is multiplied by a broadcast
//! pair of weights. The products of a *block* of 8 inputs are summed in `i32`, and the blocks in `f32`.
//!
//! | file | contents |
//! | --- | --- |
//! | [`quantize`] | rounding `f64` values to `i16` |
//! | [`tile`] | the format of a tile, and its correction after a weight update |
//! | [`encoder`] | from 16 samples to a tile |
//! | [`samples`] | the cache of quantized samples, and access to any tile |
//! | [`weights`] | quantized weights, and the estimates |
//!
//! # The error bound
//!
//! Let ŵ and x̂ be the dequantized weights and sample. By the Cauchy–Schwarz inequality,
//!
//! |w·x − ŵ·x̂| = |w·(x − x̂) + (w − ŵ)·x̂| ≤ ‖w‖·‖x − x̂‖ + ‖w − ŵ‖·‖x̂‖.
//!
//! The remaining error is floating-point rounding. Each of the K blocks is summed exactly. Between that and
//! a decision, a sum is rounded to `f32` fewer than K + 64 times, including corrections, and each rounding
//! loses at most 2⁻²⁴ of the magnitude ‖w‖·‖x‖ + |b|. The bound allows twice that, which also covers the
//! higher-order terms and all rounding in `f64`.
//!
//! If the weights, samples and updates are integers and the magnitude is small enough, nothing is rounded and
//! the error bound is zero. The frequent ties of binary inputs and of
//! zero weights are therefore never uncertain.

mod encoder;
mod quantize;
mod samples;
mod tile;
mod weights;

pub use quantize::MAX_ERROR_PER_SCALE;
pub use samples::{QuantizedSamples, TileSource};
pub use tile::{Tile, UpdatePerUnitError};
pub use weights::{QuantizedWeights, ScalePolicy, TileErrorBound};
