//! Learning rules: how the errors of one sample change the weights.
//!
//! Every rule adds a multiple of `error · sample` to the weights of a neuron. To add a rule:
//!
//! 1. Define it in `kernel/reference.rs`.
//! 2. Add its fields to [`LearningRule`], and review each method there. The quantized strategy uses those
//!    methods to predict the effect of an update before it is applied.
//! 3. Apply it in [`immediate`], for one sample, and in [`pending`], for queued updates.
//! 4. Add a `LearnFcn` in `toolbox/settings.rs`, and convert it in `train/settings.rs`. List it in
//!    `io/mat/load_net.rs` and `kernel/tests/case.rs`.

mod immediate;
mod pending;
mod rule;
mod updater;

pub use immediate::NeuronError;
pub use pending::PendingUpdate;
pub use rule::{LearningRule, Rates};
pub use updater::{Accumulator, OverflowCheck, UpdateMode, UpdateScratch, Updater};
