//! Inference on one sample, without allocation. Neurons are processed in blocks whose sums fit on the stack.

mod dense;
mod hidden;
mod predictor;
mod quantized;
mod sample;
mod sparse;

pub use dense::WeightAverage;
pub use hidden::HiddenLayer;
pub use predictor::SinglePredictor;
#[cfg(test)]
pub use quantized::try_classify;
pub use sample::ScaledSample;
