//! The arithmetic of training and inference. The submodules are private, and this file is their facade.
//!
//! # The algorithm
//!
//! `reference.rs`, the *reference implementation*, defines every result. Its training loop is:
//!
//! ```text
//! for each sample p, with targets t:
//!     for each neuron:  n = (((0 + w₁p₁) + w₂p₂) + … + wᵣpᵣ) + b     net_input/, quantized/
//!     e = t − transfer(n)                                           decision/, transfer.rs
//!     for each neuron with e ≠ 0:  w += e·p,  b += e                update/
//! ```
//!
//! [`Trainer::train_epoch`] runs that loop. [`predict`] computes outputs for a batch of samples, and
//! [`single`] for one sample without allocating. A sample is a matrix column, so `column` is a sample index.
//!
//! A *threshold* neuron has two possible outputs (`hardlim`, `hardlims`, `compet`), and is *active* when
//! it outputs 1. A *smooth* neuron has a real output (`purelin`, `logsig`, `tansig`). A *mistake* is a
//! sample with at least one nonzero error. *Exact* means bit-identical to the reference implementation.
//!
//! # The optimizations
//!
//! A threshold can turn the last bit of a sum into a different class, and so into a different training
//! run. No optimization may change a bit, and `tests/` compares each with the reference implementation.
//!
//! 1. **Net inputs are computed with SIMD**, by one of three strategies that [`tuning`] selects.
//!
//!    | [`Strategy`](config::Strategy) | used for | accuracy |
//!    | --- | --- | --- |
//!    | `Quantized`: 16-bit weights and samples | most dense samples | about four digits |
//!    | `DotProduct`: a vectorized `f64` dot product per neuron | long samples and few neurons | all but the last bits |
//!    | `Exact`: one neuron or one sample per SIMD lane | sparse samples, smooth neurons, few samples | exact |
//!
//! 2. **An estimate is used only if it is farther from the decision threshold than its error bound.**
//!    Otherwise the sample is *uncertain*, and a [`Refiner`](net_input::Refiner) recomputes the affected
//!    net inputs: first as dot products, then in the reference order.
//! 3. **The quantized strategy processes a *tile* of 16 samples at once**, one per lane. After a mistake
//!    it corrects the estimates of the tile, and applies the weight update when the tile ends. One neuron on many short
//!    samples trains faster without tiles, in a loop of its own.
//! 4. **Input is not validated in advance.** NaN, infinite and huge values have no finite error bound, so
//!    they reach the exact sum, which reports an overflow. The caller then searches the input for the cause.
//! 5. **Zero terms are skipped** in sparse samples and [`SparseWeights`]. That is exact, because weights
//!    are finite and never −0.0.
//! 6. **Threads** ([`parallel`]) split inference by sample, and training by neuron ([`LayerTrainer`]). No sum is split.
//!
//! # Extension points
//!
//! | to add | edit |
//! | --- | --- |
//! | a learning rule | [`update`] and `reference.rs` |
//! | a transfer function | [`transfer`], [`decision`] if it is a threshold, and `reference.rs` |
//! | a strategy | [`net_input`] and [`tuning`] |
//! | a step of a feed-forward net | [`graph`] |
//! | a per-sample result | [`predict`] |
//! | a matrix format or a weight layout | [`storage`] |
//!
//! Inside `fearless_simd::dispatch!`, only inlined code is compiled with the target features of the SIMD level. So
//! SIMD functions are `#[inline(always)]`, or else enable those features again with `simd.vectorize`.

mod config;
mod decision;
mod exp;
mod graph;
mod net_input;
mod overflow;
mod parallel;
mod predict;
mod prepared;
mod quantized;
#[cfg(test)]
mod reference;
mod simd;
mod single;
mod storage;
#[cfg(test)]
mod tests;
mod train;
mod transfer;
mod tuning;
mod update;

// Training
pub use prepared::{LabeledSamples, PreparedSamples};
pub use train::{LayerTrainer, Trainer, TrainerSettings, sum_updates};
pub use tuning::AccessOrder;
pub use update::{LearningRule, OverflowCheck, Rates, UpdateMode};

// Inference
pub use graph::{Graph, LayerTransfer, Operation, Source, Step};
pub use net_input::condition::Condition;
#[cfg(feature = "csv")]
pub use net_input::rule_layer::{InputSource, RuleLayer};
pub use predict::{
    Loss, LossSum, classify, compute_activations, compute_outputs, compute_threshold_bits, sum_loss,
};
pub use quantized::QuantizedWeights;
pub use single::{HiddenLayer, ScaledSample, SinglePredictor, WeightAverage};
pub use transfer::{Activation, Transfer, apply_softmax};

// Data views
#[cfg(any(feature = "csv", feature = "sparse"))]
pub use storage::SparsityPattern;
pub use storage::{
    Affine, BitMatrix, ConvertColumns, Layer, PiecewiseLinear, Sample, SampleMatrix, SampleReader, Scaling,
    Selection, SparseWeights, Storage, Targets, Value, WORD_BITS, Weights, Word, convert_matrix,
    convert_slice, pack_column, pack_dense_columns,
};

// Execution
pub use config::{FastPath, KernelConfig};
pub use overflow::{Overflow, OverflowAt};
pub use parallel::{BackgroundWorker, Task, map_jobs, run_jobs, with_background_worker};
pub use simd::{select_branchless, vectorize};
pub use tuning::compute_job_size;
