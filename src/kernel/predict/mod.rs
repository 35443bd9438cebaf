//! Inference on a batch of samples, for input-major weights. Results are column-major, with one column per sample.

mod loss;
mod outputs;
mod scorer;

pub use loss::{Loss, LossSum, sum_loss};
pub use outputs::{classify, compute_activations, compute_outputs, compute_threshold_bits};
