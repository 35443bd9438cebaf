//! A feed-forward net as a sequence of steps: its description, and its evaluation.

// Only the MAT-file loader builds a graph with every operation.
#[cfg_attr(not(feature = "mat"), allow(dead_code))]
mod description;
#[cfg(feature = "mat")]
mod inference;
#[cfg(feature = "mat")]
mod steps;

pub use description::{Graph, LayerTransfer, Operation, Source, Step};
